//! How far to advance.

use crate::Error;
use scree_core::Model;
use scree_core::record::Totals;

/// How far [`crate::Simulation::advance_by`] goes. It stops after the first step that reaches this.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Span {
    /// This many steps.
    Steps(u64),
    /// This much simulated time.
    Seconds(f64),
    /// Until this many more particles have left through outlets.
    Removed(u64),
    /// This many reactor days. The scene must have `fuel.pebbles_per_day`.
    Days(f64),
    /// To the end of the stage under way.
    Stage,
    /// To the end of the last stage.
    AllStages,
}

/// A sum of steps may fall short of a span by this share of it in rounding.
pub(super) const ROUNDING: f64 = 1e-9;

impl Span {
    pub(super) fn check(self, model: &Model) -> Result<(), Error> {
        let finite = |amount: f64| (0.0..f64::INFINITY).contains(&amount);
        Err(Error::BadInput(match self {
            Self::Seconds(seconds) if !finite(seconds) => {
                format!("cannot advance by {seconds} s; give a finite time, 0 or more")
            }
            Self::Days(days) if !finite(days) => {
                format!("cannot advance by {days} days; give a finite time, 0 or more")
            }
            Self::Days(_) if model.fuel.pebbles_per_day.is_none() => {
                "cannot advance by days, since the scene has no `fuel.pebbles_per_day`".into()
            }
            Self::Days(_) | Self::Removed(_) if model.outlets.is_empty() => {
                "cannot advance until particles have left, since the scene has no outlet".into()
            }
            _ => return Ok(()),
        }))
    }

    pub(super) fn lies_between(self, start: &Totals, now: &Totals) -> bool {
        match self {
            Self::Steps(steps) => now.steps - start.steps >= steps,
            Self::Seconds(seconds) => now.time - start.time >= seconds * (1.0 - ROUNDING),
            Self::Removed(count) => now.removed - start.removed >= count,
            Self::Days(days) => now.day - start.day >= days * (1.0 - ROUNDING),
            Self::Stage => now.stage > start.stage,
            Self::AllStages => false,
        }
    }
}
