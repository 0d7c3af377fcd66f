//! How far to advance.

use scree_core::model::Stage;
use scree_core::record::Totals;
use scree_simulation::{Aim, Simulation};

/// How far [`crate::Simulation::advance_by`] goes. It stops after the first step that reaches this.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Span {
    /// This many steps.
    Steps(u64),
    /// This much simulated time.
    Seconds(f64),
    /// Just this much, as for [`crate::Simulation::advance`].
    Exactly(f64),
    /// Until this many more particles have left through outlets.
    Removed(u64),
    /// This many reactor days. The scene must have `fuel.pebbles_per_day`, or a stage that waits for days.
    Days(f64),
    /// To the end of the stage under way.
    Stage,
    /// To the end of the last stage.
    AllStages,
}

/// A sum of steps may fall short of a span by this share of it in rounding.
pub(super) const ROUNDING: f64 = 1e-9;

/// In seconds or days: the largest number that a scene may hold.
pub(super) const LONGEST: f64 = 1e15;

const NO_CALENDAR: &str = "cannot advance by days, since the scene has no `fuel.pebbles_per_day`";
const NO_OUTLET: &str = "cannot advance until particles have left, since no outlet is on in the \
    last stage; add a stage in which one is";

impl Span {
    /// Why it can never be reached, if that is plain.
    pub(super) fn check(self, simulation: &Simulation, open_ended: bool) -> Result<(), String> {
        let (model, finite) = (simulation.model(), |amount: f64| (0.0..=LONGEST).contains(&amount));
        // After the last stage, its settings go on.
        let stages = &model.stages[simulation.totals().stage.min(model.stages.len() - 1)..];
        let burns = |stage: &Stage| stage.until.and_then(|it| it.last_day(0.0)).is_some();
        let has_days = model.fuel.pebbles_per_day.is_some() || model.stages.iter().any(burns);
        Err(match self {
            Self::Seconds(seconds) | Self::Exactly(seconds) if !finite(seconds) => {
                format!("cannot advance by {seconds} s; give a finite time, 0 or more")
            }
            Self::Days(days) if !finite(days) => {
                format!("cannot advance by {days} days; give a finite time, 0 or more")
            }
            Self::Days(_) if !has_days => NO_CALENDAR.into(),
            Self::Removed(_) if model.outlets.is_empty() => {
                "cannot advance until particles have left, since the scene has no outlet".into()
            }
            Self::Removed(_) if open_ended && !stages.iter().any(Stage::drains) => NO_OUTLET.into(),
            _ if open_ended => return self.check_sequel(simulation),
            _ => return Ok(()),
        })
    }

    /// Likewise once the last stage has ended.
    pub(super) fn check_sequel(self, simulation: &Simulation) -> Result<(), String> {
        let model = simulation.model();
        match (self, model.stages.last().filter(|_| simulation.finished()).map(Stage::drains)) {
            (Self::Removed(_), Some(false)) => Err(NO_OUTLET.into()),
            (Self::Days(_), Some(true)) if model.fuel.pebbles_per_day.is_none() => {
                Err(NO_CALENDAR.into())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn aim(self, start: &Totals, open_ended: bool) -> Aim {
        Aim {
            open_ended: open_ended && !matches!(self, Self::Stage | Self::AllStages),
            counts_removals: matches!(self, Self::Removed(_) | Self::Days(_)),
            day: if let Self::Days(days) = self { Some(start.day + days) } else { None },
            time: if let Self::Seconds(seconds) = self { Some(start.time + seconds) } else { None },
            removed: if let Self::Removed(n) = self { start.removed.checked_add(n) } else { None },
        }
    }

    pub(super) fn lies_between(self, start: &Totals, now: &Totals) -> bool {
        match self {
            Self::Steps(steps) => now.steps - start.steps >= steps,
            Self::Seconds(seconds) | Self::Exactly(seconds) => {
                now.time - start.time >= seconds * (1.0 - ROUNDING)
            }
            Self::Removed(count) => now.removed - start.removed >= count,
            Self::Days(days) => now.day >= start.day + days * (1.0 - ROUNDING),
            Self::Stage => now.stage > start.stage,
            Self::AllStages => false,
        }
    }
}
