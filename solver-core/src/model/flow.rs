//! Inlets, outlets and the stages that switch them.

use super::mechanism::Switches;
use super::{Mix, Model, Operation, Route};
use crate::geometry::Region;
use crate::{Origin, Vec3};
use std::sync::Arc;

/// Where bodies enter: those that outlets send to it first, then fresh ones.
#[derive(Clone, Debug)]
pub struct Inlet {
    pub name: String,
    pub origin: Origin,
    /// New bodies lie wholly inside it.
    pub region: Region,
    /// Of a new body, m/s.
    pub velocity: Vec3,
    /// The most bodies a second, returned and fresh together; unset, as fast as there is room.
    pub rate: Option<f64>,
    /// The same in kg/s, in place of that.
    pub mass_rate: Option<f64>,
    pub feed: Option<Feed>,
}

impl Inlet {
    /// About the fewest bodies a second that its rate allows, if it has one.
    pub fn least_rate(&self, model: &Model) -> Option<f64> {
        self.rate.or_else(|| Some(self.mass_rate? / model.greatest_mass()))
    }
}

/// An inlet's supply of fresh bodies. The inlet has a rate, or the feed a count, or both.
#[derive(Clone, Debug)]
pub struct Feed {
    pub mix: Mix,
    /// How many in all; unset, there is no end to them.
    pub count: Option<u64>,
}

/// Where bodies leave.
#[derive(Clone, Debug)]
pub struct Outlet {
    pub name: String,
    pub origin: Origin,
    /// It takes bodies whose centres are in here.
    pub region: Region,
    /// Bodies a second, those farthest along [`crate::Model::pull_in`] it first; unset, all that arrive.
    pub rate: Option<f64>,
    /// A body takes the first that suits it. If none does, it is gone.
    pub routes: Vec<Route>,
    /// The standard deviation of the burnup and exposure that the routes see, over the true value.
    pub measurement_error: f64,
}

impl Outlet {
    /// The inlets that it may send bodies to.
    pub fn destinations(&self) -> impl Iterator<Item = usize> {
        self.routes.iter().flat_map(|route| &route.to).map(|&(inlet, _)| inlet)
    }
}

/// A part of the run. It has a duration, a condition or both, and ends at the first of them.
#[derive(Clone, Debug)]
pub struct Stage {
    pub name: String,
    pub origin: Origin,
    /// Simulated seconds.
    pub duration: Option<f64>,
    pub until: Option<Until>,
    /// Which of the model's walls are on.
    pub walls: Vec<bool>,
    /// Which of its inlets.
    pub inlets: Vec<bool>,
    /// Which of its outlets.
    pub outlets: Vec<bool>,
    /// Which of its movements.
    pub movements: Vec<bool>,
    pub mechanism: Switches,
    /// Where [`Until::Packed`] is measured.
    pub gauge: Option<Gauge>,
    /// What holds from this stage on, if it changes anything.
    pub operation: Option<Arc<Operation>>,
    /// The index of the earlier stage whose flow it replays.
    pub fast_forward: Option<usize>,
}

impl Stage {
    /// Whether bodies can leave through an outlet.
    pub fn drains(&self) -> bool {
        self.outlets.contains(&true)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Until {
    /// The rms speed has stayed under this, m/s; unset, under a speed scaled to the grains.
    Settled { speed: Option<f64> },
    /// This many bodies have left through outlets since the stage began.
    Removed { count: u64 },
    /// The bodies fill this share of the stage's gauge. Friction is lowered until they do.
    Packed { fraction: f64 },
    /// This reactor day has come.
    Day { day: f64 },
    /// This many reactor days have passed since the stage began.
    Days { days: f64 },
}

impl Until {
    /// The reactor day on which it ends a stage that began on `first_day`, if it goes by days.
    pub fn last_day(self, first_day: f64) -> Option<f64> {
        match self {
            Self::Day { day } => Some(day),
            Self::Days { days } => Some(first_day + days),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Gauge {
    pub region: Region,
    /// m³.
    pub volume: f64,
}
