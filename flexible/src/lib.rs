//! Thin flexible plates in absolute nodal coordinates (ANCF), and the integrators that move them.
//!
//! A node has three *coordinates*, each a vector in metres: its position, and its slopes along the
//! mesh's two directions times an element's length in each.

mod element;
mod face;
mod gauss_point;
mod integrator;
mod linear;
mod matrix;
mod mesh;
mod nonsmooth;
mod plate;
mod profile;
mod shape_functions;

pub use element::{Section, Strains};
pub use face::{FacePoint, Frame};
pub use integrator::{Integrator, Method, State};
pub use linear::LinearSolver;
pub use matrix::Matrix;
pub use mesh::{Edge, Mesh, Place};
pub use nonsmooth::{Carried, Nonsmooth};
pub use plate::{Loads, Plate, Support, Weights};
pub use profile::profile_nodes;

pub type Vec3 = nalgebra::Vector3<f64>;
pub type Block = nalgebra::Matrix3<f64>;

/// Why a plate cannot be made, or cannot take a step.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    #[error(
        "its material is impossible: the density and Young's modulus must be positive, and \
         Poisson's ratio over -1 and at most 0.5"
    )]
    Material,
    #[error("its element {0:?} is degenerate: it has no area, or is folded over")]
    Degenerate([usize; 2]),
    #[error("Newton's method has not converged in {0} iterations")]
    NotConverged(u32),
    #[error("its linear system has no solution that the solver can find")]
    Singular,
    #[error("it needs substeps of {0:.1e} s, with which a run would take for ever")]
    TooFine(f64),
}
