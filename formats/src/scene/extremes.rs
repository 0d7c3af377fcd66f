//! The extremes of size and speed among a scene's bodies, which set its steps and its domain.

use scree_core::model::Kind;
use scree_core::shape::Shape;

pub(super) struct Extremes {
    pub smallest_radius: f64,
    pub largest_radius: f64,
    /// The greatest speed of a centre plus that of its surface about it, m/s.
    pub fastest: f64,
}

impl Extremes {
    pub const NONE: Self =
        Self { smallest_radius: f64::INFINITY, largest_radius: 0.0, fastest: 0.0 };

    pub fn include(&mut self, radius: f64, shape: Option<&Shape>) {
        self.include_width(radius * shape.map_or(2.0, |shape| shape.thickness / shape.radius));
        self.largest_radius = self.largest_radius.max(radius);
    }

    /// A body's least width, m.
    pub fn include_width(&mut self, width: f64) {
        self.smallest_radius = self.smallest_radius.min(0.5 * width);
    }

    /// Every size that a fill or an inlet can make of a kind.
    pub fn include_kind(&mut self, kind: &Kind) {
        let least = kind.sizes.as_ref().map(|all| all.smallest());
        for radius in [least, kind.radius].into_iter().flatten() {
            self.include(radius, kind.shape.as_deref());
        }
    }
}
