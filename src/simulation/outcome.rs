//! Where a run stands.

use scree_core::record::Totals;
use scree_formats::summary::{Status, Summary};

/// Where a run stands. `summary.json` in its folder tells more.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// Whether the last stage has ended. If not, the run can be resumed.
    pub finished: bool,
    /// Simulated seconds.
    pub time: f64,
    /// Reactor days.
    pub day: f64,
    /// Over all resumes.
    pub steps: u64,
    /// Present now.
    pub bodies: u64,
    /// The particles that have left through outlets.
    pub removed: u64,
}

impl Outcome {
    pub(super) fn new(
        finished: bool,
        Totals { time, day, steps, bodies, removed, .. }: Totals,
    ) -> Self {
        Self { finished, time, day, steps, bodies, removed }
    }

    pub(crate) fn of(Summary { status, time, day, steps, bodies, removed, .. }: Summary) -> Self {
        Self { finished: status == Status::Finished, time, day, steps, bodies, removed }
    }
}
