//! The reactor's calendar, and what the pebbles gather in the core as its days pass.

use scree_core::model::{Columns, Fuel};
use scree_core::record::Totals;
use scree_core::{Result, Storage};
use serde::{Deserialize, Serialize};

/// A count of days may fall short of a date by this share of it in rounding.
const ROUNDING: f64 = 1e-12;

/// Whether `day` has come.
pub fn has_come(day: f64, today: f64) -> bool {
    today >= day * (1.0 - ROUNDING)
}

/// Turns the bodies that have left into days. It counts on from one date, so no rounding adds up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calendar {
    #[serde(default)]
    pub first_day: f64,
    /// How many had left by then.
    #[serde(default)]
    first_removed: u64,
}

impl Calendar {
    /// The day once `more` bodies have left.
    pub fn day_after(&mut self, fuel: &Fuel, now: &Totals, more: u64) -> f64 {
        let Some(daily) = fuel.pebbles_per_day else { return now.day };
        let day = |from: &Self, removed: u64| {
            from.first_day + (removed - from.first_removed) as f64 / daily
        };
        // The pebbles of a day have changed, or days have passed without any.
        if day(self, now.removed) != now.day {
            *self = Self { first_day: now.day, first_removed: now.removed };
        }
        day(self, now.removed + more)
    }
}

/// How many more bodies must leave for `day` to come, if they make the days pass.
pub fn removals_until(day: f64, fuel: &Fuel, today: f64) -> Option<u64> {
    let days = day * (1.0 - 0.5 * ROUNDING) - today;
    let count = |daily: f64| if has_come(day, today) { 0 } else { (days * daily).ceil() as u64 };
    fuel.pebbles_per_day.map(count)
}

/// Moves on to the day `today`, and exposes this rank's grains for the days that have passed.
pub fn expose_until(
    today: f64,
    fuel: &Fuel,
    storage: &mut dyn Storage,
    totals: &mut Totals,
) -> Result<()> {
    let days = today - std::mem::replace(&mut totals.day, today);
    let Some(rate) = fuel.exposure.as_ref().filter(|_| days > 0.0) else { return Ok(()) };
    storage.add_field(Columns::EXPOSURE, rate, days)
}
