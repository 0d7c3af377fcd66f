// The module for general contacts and mechanisms in single precision.
using Real = float;
constexpr bool GENERAL = true;
#include "general/set_up.cu"
#include "general/curvature.cu"
#include "general/springs.cu"
#include "general/sweep.cu"
#include "general/outcome.cu"
