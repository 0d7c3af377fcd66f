//! The time that patience is measured in.

use scree_core::Model;

/// `sqrt(d / g)` for the largest grain, or without any for the thinnest part, s.
pub fn grain_time(model: &Model) -> f64 {
    (2.0 * model.largest_radius.max(model.smallest_radius) / model.reference_gravity()).sqrt()
}
