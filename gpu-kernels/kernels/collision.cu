// The module that finds the points of general contacts. Scenes of plain spheres never load it.
#include "collision/manifolds.cu"
#include "collision/points.cu"
#include "collision/report.cu"
