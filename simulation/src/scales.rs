//! The time that patience is measured in.

use scree_core::Model;

/// `sqrt(d / g)` for the largest grain, or without any for the thinnest part, s.
pub fn grain_time(model: &Model) -> f64 {
    (2.0 * model.largest_radius.max(model.smallest_radius) / model.reference_gravity()).sqrt()
}

/// Whether the search and the step are made for a grain of this radius.
pub fn allows(model: &Model, radius: f64) -> bool {
    const ROUNDING: f64 = 1e-9;
    (model.smallest_radius * (1.0 - ROUNDING)..=model.largest_radius * (1.0 + ROUNDING))
        .contains(&radius)
}
