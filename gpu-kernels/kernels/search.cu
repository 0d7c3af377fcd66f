// The module that does not depend on the precision of the sweep.
#include "store/pack.cu"
#include "store/sort.cu"
#include "store/look.cu"
#include "search/reach.cu"
#include "search/pairs.cu"
#include "search/walls.cu"
#include "search/report.cu"
