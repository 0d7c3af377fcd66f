//! What a run tells about itself, apart from the bodies.

use crate::Vec3;
use crate::step::StepReport;

pub use crate::model::Totals;

/// How a body came or went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passage {
    /// Through this index into [`crate::Model::inlets`].
    Inlet(usize),
    /// Through this index into [`crate::Model::outlets`].
    Outlet(usize),
    /// Out of the domain.
    Escape,
}

/// One entry or exit.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// Simulated seconds.
    pub time: f64,
    /// Reactor days.
    pub day: f64,
    pub passage: Passage,
    pub id: u64,
    pub kind: u32,
    /// The body's pass count after the event.
    pub passes: u32,
    pub position: Vec3,
    /// Its values in the model's columns.
    pub columns: Vec<f64>,
}

/// One row of the time series: a step, and the totals after it.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub totals: Totals,
    pub step: StepReport,
}
