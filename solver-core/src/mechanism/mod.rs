//! Parts, the named bodies that every rank holds, and the joints between them.
//!
//! A step lets the parts fly freely (`prediction`), finds the changes of velocity that the joints
//! allow (`reduction`), and sweeps contacts and bounds in those (`rig`). Many joined parts are
//! cut into small islands (`dissection`), and those are joined again (`frontal`, `windows`).
//! `docs/mechanisms.md` has the method.

mod added_mass;
mod additions;
mod assembly;
mod block;
mod bounds;
mod build;
mod conjugate;
mod dissection;
mod driveline;
mod echelon;
mod fault;
mod finish;
mod flight;
mod frontal;
mod implicit;
mod imposed;
mod joint;
mod layout;
mod machine;
mod near;
mod neighbours;
mod points;
mod prediction;
mod problem;
mod reactions;
mod readings;
mod reduction;
mod rig;
mod rows;
mod saved;
mod sharing;
mod state;
mod swings;
mod wide;
mod windows;
mod work;

pub use crate::model::mechanism::{
    Control, Joint, JointKind, Load, Mechanism, Motor, Mount, Part, Role, Switches,
};
pub use crate::state::PartState;
pub use added_mass::AddedMass;
pub use assembly::assemble;
pub(crate) use build::Setup;
pub use conjugate::Unknown;
pub(crate) use finish::Outcome;
pub(crate) use implicit::{Implicit, Taken, check_integrator};
pub use joint::Six;
pub(crate) use joint::{halves, six};
pub(crate) use machine::{Machine, Now};
pub(crate) use near::Near;
pub use problem::{Bed, NoBed};
pub use readings::{JointReading, PartReading, Readings, Wrench};
pub use rig::{Coordinate, PartMotion, Rig, RigPart};
pub use rows::{Bound, RigPoint, Row, Span};
pub use state::{Clock, State};
pub use windows::{Window, Windows};

use crate::Vec3;
use crate::model::Filter;
use crate::shape::Shape;
use nalgebra::UnitQuaternion;
use std::sync::Arc;

/// A part as the grains meet it, at the start of a step.
#[derive(Clone, Debug)]
pub struct Tool {
    /// Its number in the [`Rig`].
    pub part: usize,
    pub shape: Arc<Shape>,
    pub material: usize,
    pub filter: Filter,
    /// Of the centre of mass, m.
    pub position: Vec3,
    pub orientation: UnitQuaternion<f64>,
    /// m/s.
    pub velocity: Vec3,
    /// In world axes, rad/s.
    pub spin: Vec3,
    /// The farthest that its surface may advance within the step, m.
    pub reach: f64,
}
