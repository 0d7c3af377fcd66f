//! Signs that a file is not in the unit that it was read in.

use super::columns::UNITS;
use super::options::Options;
use scree_core::geometry::Aabb;
use scree_core::model::ListedBody;
use std::f64::consts::PI;

/// Fewer bodies than this may well be meant to lie far apart.
const FEWEST: u64 = 20;

/// The share of its bounding box that anything from a loose cloud to a dense bed fills.
const LIKELY_FILL: std::ops::Range<f64> = 0.01..0.8;

/// Grains are smaller than this, m. The same number of cm or mm is an ordinary pebble.
pub(crate) const LARGEST_LIKELY_RADIUS: f64 = 0.5;

/// The sizes in a file, as they were read.
pub(super) struct Sizes {
    count: u64,
    extent: Aabb,
    solid: f64,
    largest_radius: f64,
}

impl Sizes {
    pub const NONE: Self = Self { count: 0, extent: Aabb::EMPTY, solid: 0.0, largest_radius: 0.0 };

    pub fn add(&mut self, body: &ListedBody) {
        self.count += 1;
        self.extent = self.extent.union(&Aabb::around([body.position]));
        self.solid += 4.0 / 3.0 * PI * body.radius.powi(3);
        self.largest_radius = self.largest_radius.max(body.radius);
    }

    /// What looks wrong, and the remedy. `per_metre` is the unit that the file was read in.
    pub fn unit_mismatch(&self, options: &Options, per_metre: f64, stated: bool) -> Option<String> {
        let radius = self.largest_radius;
        let others = || {
            UNITS
                .iter()
                .filter(|unit| unit.1 != per_metre)
                .map(|&(name, other)| (name, per_metre / other))
        };
        let is_scenes = |factor: f64| {
            options.radius.is_some_and(|given| (radius * factor / given - 1.0).abs() < 0.05)
        };
        if let Some((unit, _)) = others().find(|&(_, factor)| is_scenes(factor)) {
            return Some(format!(
                "its radius reads as {radius} m, but would be the scene's in {unit}; if so, set units = \"{unit}\""
            ));
        }
        if !stated
            && options.radius.is_none()
            && radius >= LARGEST_LIKELY_RADIUS
            && self.count >= FEWEST
        {
            return Some(format!(
                "its radii read as up to {radius} m; set units = \"cm\" or \"mm\", or \"m\" if that is right"
            ));
        }
        let fill = |factor: f64| {
            self.solid / (self.extent.size() * factor).add_scalar(2.0 * radius).product()
        };
        let odd = self.count >= FEWEST && !(1e-4..1.0).contains(&fill(1.0));
        others().find(|&(_, factor)| odd && LIKELY_FILL.contains(&fill(factor))).map(|(unit, _)| {
            format!(
                "its bodies are spread over {:.3} m and fill {:.1e} of that space; if the positions \
                 are in {unit}, set units = \"{unit}\"",
                self.extent.size().max(),
                fill(1.0)
            )
        })
    }
}
