//! What inlets, outlets and stages see of a step.

use super::Router;
use scree_core::mechanism::PartState;
use scree_core::model::{Columns, Pose, Stage};
use scree_core::plates::Plates;
use scree_core::{Comm, Model, Storage};
use scree_driver::Partition;

/// The step that has just been taken, and the rank that took it.
pub struct StepContext<'a> {
    pub model: &'a Model,
    pub stage: &'a Stage,
    pub comm: &'a dyn Comm,
    pub partition: &'a Partition,
    pub storage: &'a mut dyn Storage,
    /// Those that the storage has.
    pub columns: &'a Columns,
    /// Of the model's movements, after the step.
    pub poses: &'a [Pose],
    /// Likewise.
    pub parts: &'a [PartState],
    /// Likewise.
    pub plates: &'a Plates,
    /// The step's length, s.
    pub duration: f64,
    /// The most bodies that the outlets may take together.
    pub allowance: u64,
    /// The day after the step, if days pass in it while no outlet is on.
    pub day: Option<f64>,
    /// A program's choice of routes.
    pub router: Option<&'a mut Router>,
}
