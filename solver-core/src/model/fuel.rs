//! Fuel management: what is known of each pebble, and where that sends it.

use super::{Columns, Field};
use crate::Grain;

#[derive(Clone, Debug, Default)]
pub struct Fuel {
    /// A reactor day passes for this many bodies that leave through outlets.
    pub pebbles_per_day: Option<f64>,
    /// What a body's exposure gains in a reactor day, by where its centre is.
    pub exposure: Option<Field>,
    /// Whether [`Columns::WEAR`] is counted.
    pub wear: bool,
    /// Whether the model's last column has the greatest force of any one contact so far, N.
    pub peak_load: bool,
    pub burnups: Option<Burnups>,
}

/// A neutronics code's results.
#[derive(Clone, Debug)]
pub struct Burnups {
    /// The file, for messages.
    pub source: String,
    /// Tells it from those that were loaded before.
    pub digest: u64,
    /// Ids, rising, with their burnups.
    pub values: Vec<(u64, f32)>,
}

/// What an outlet does with the bodies that meet all of its conditions.
#[derive(Clone, Debug, Default)]
pub struct Route {
    /// Indices into [`crate::Model::kinds`]; unset, any.
    pub kinds: Option<Vec<usize>>,
    /// The least, counting the pass that has just ended.
    pub passes: u32,
    /// The least.
    pub exposure: f64,
    /// The least.
    pub burnup: f32,
    /// The inlets; without any, they are gone.
    pub to: Shares,
    /// The reactor days that they spend outside before they may enter.
    pub wait: f64,
    /// Each is gone, and a fresh body of this mix goes to the inlet in its place.
    pub replace: Option<Mix>,
}

impl Route {
    /// `reading` is what is measured of the body's exposure and burnup, over their true values.
    pub fn suits(&self, body: &Grain, columns: &[f64], reading: f64) -> bool {
        self.kinds.as_ref().is_none_or(|kinds| kinds.contains(&(body.kind as usize)))
            && body.passes >= self.passes
            && reading * columns[Columns::EXPOSURE] >= self.exposure
            && reading * columns[Columns::BURNUP] >= self.burnup.into()
    }
}

/// Indices, rising, with shares that are positive and sum to 1.
pub type Shares = Vec<(usize, f64)>;

/// The kinds of fresh bodies. The first phase begins at once, and each ends the one before.
#[derive(Clone, Debug, PartialEq)]
pub struct Mix(pub Vec<Phase>);

#[derive(Clone, Debug, PartialEq)]
pub struct Phase {
    pub from: Moment,
    /// Of [`crate::Model::kinds`].
    pub shares: Shares,
}

/// Where a run stands. The same on every rank.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Totals {
    /// Simulated seconds.
    pub time: f64,
    /// Reactor days. They pass as bodies leave, or as a stage without an outlet waits for them.
    pub day: f64,
    pub steps: u64,
    /// Index into [`crate::Model::stages`]; their count once all have ended.
    pub stage: usize,
    /// Present now.
    pub bodies: u64,
    /// Through inlets.
    pub inserted: u64,
    /// Through outlets.
    pub removed: u64,
    /// Those of them that were not sent back.
    pub discarded: u64,
    /// Lost any other way.
    pub escaped: u64,
    /// Due at an inlet that has had no room for them yet.
    pub waiting: u64,
}

/// A point in a run, by one of its clocks.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Moment {
    /// Simulated seconds.
    Time(f64),
    /// Bodies that have left through outlets.
    Removed(u64),
    /// Reactor days.
    Day(f64),
}

impl Mix {
    /// The index of the phase that holds now.
    pub fn phase_at(&self, now: &Totals) -> usize {
        let begun = |phase: &Phase| match phase.from {
            Moment::Time(time) => now.time >= time,
            Moment::Removed(count) => now.removed >= count,
            Moment::Day(day) => now.day >= day,
        };
        self.0.iter().rposition(begun).unwrap_or(0)
    }

    /// Every kind that it may bring.
    pub fn kinds(&self) -> impl Iterator<Item = usize> {
        self.0.iter().flat_map(|phase| &phase.shares).map(|&(kind, _)| kind)
    }
}
