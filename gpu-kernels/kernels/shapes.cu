// The module that finds the points of any two shapes. It follows solver-core's shape/collision/,
// whose files of the same names explain the methods and the constants.
#include "shapes/points.cu"
