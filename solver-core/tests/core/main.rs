//! The core on its own: shapes against an independent code, and the solvers against closed forms.

mod cones;
mod shapes;
