//! Inlets, outlets and the stages that switch them.

use super::mechanism::Switches;
use super::{Mix, Route};
use crate::geometry::Region;
use crate::{Origin, Vec3};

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
    pub feed: Option<Feed>,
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
}

impl Outlet {
    /// The inlets that it may send bodies to.
    pub fn destinations(&self) -> impl Iterator<Item = usize> {
        self.routes.iter().filter_map(|route| route.to)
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
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Until {
    /// The rms speed has stayed under this, m/s; unset, under a speed scaled to the grains.
    Settled { speed: Option<f64> },
    /// This many bodies have left through outlets since the stage began.
    Removed { count: u64 },
    /// The bodies fill this share of the stage's gauge. Friction is lowered until they do.
    Packed { fraction: f64 },
}

#[derive(Clone, Debug)]
pub struct Gauge {
    pub region: Region,
    /// m³.
    pub volume: f64,
}
