//! Bodies, collision, contact solvers and the time step.
//!
//! This crate knows nothing of files, MPI or CUDA. It meets them at two seams: a
//! [`Backend`] owns the arrays and runs whole passes over them, and a [`Halo`] joins one
//! subdomain to its neighbours. [`Stepper`] is the step, written once above both.

pub mod backend;
pub mod comm;
pub mod contact;
mod denormals;
pub mod error;
pub mod geometry;
pub mod grain;
pub mod halo;
pub mod mechanism;
pub mod migration;
pub mod model;
mod pass;
pub mod plates;
pub mod record;
pub mod shape;
pub mod solver;
pub mod state;
pub mod step;
pub mod touch;

pub use backend::{Backend, Storage};
pub use comm::Comm;
pub use denormals::without_denormals;
pub use error::{Error, Origin, Result};
pub use halo::Halo;
pub use model::Model;
pub use state::{Grain, Snapshot};
pub use step::Stepper;

/// A vector in world axes, in SI units.
pub type Vec3 = nalgebra::Vector3<f64>;
