//! Parts of space that are filled, fed or drained.

use super::profile::nearest_on_segment;
use super::{Aabb, Prism, Profile};
use crate::Vec3;
use nalgebra::Vector2;

#[derive(Clone, Debug, PartialEq)]
pub enum Region {
    /// Everything under a height is a box too, with five faces infinitely far.
    Box(Aabb),
    /// The solid that a polygon sweeps out; its last point joins its first.
    /// A cylinder or an annulus is a turned rectangle.
    Revolved(Profile),
    /// That of an inlet with a face.
    Prism(Box<Prism>),
}

impl Region {
    pub fn bounds(&self) -> Aabb {
        match self {
            Self::Box(bounds) => *bounds,
            Self::Revolved(profile) => profile.bounds(),
            Self::Prism(prism) => prism.bounds(),
        }
    }

    /// Whether the sphere lies wholly inside. With `radius` 0, whether the point does.
    pub fn holds(&self, center: &Vec3, radius: f64) -> bool {
        match self {
            Self::Box(bounds) => bounds.grown(-radius).contains(center),
            Self::Revolved(profile) => {
                // An edge along the axis is not a surface of the solid.
                let edges = profile.closed_segments().filter(|it| it[0].x != 0.0 || it[1].x != 0.0);
                encloses(edges, &profile.meridian(center), radius)
            }
            Self::Prism(prism) => prism.holds(center, radius),
        }
    }

    /// Maps the unit cube evenly onto a space with all centres of the spheres of this radius that it
    /// holds. `bounds` may be fewer than its own.
    pub fn place(&self, bounds: &Aabb, radius: f64, share: &Vec3) -> Vec3 {
        if let Self::Prism(prism) = self {
            return prism.place(radius, share);
        }
        let centers = bounds.grown(-radius);
        centers.min + centers.size().component_mul(share)
    }
}

/// Whether a circle lies wholly inside the polygons that these edges make.
pub(super) fn encloses(
    edges: impl Iterator<Item = [Vector2<f64>; 2]>,
    center: &Vector2<f64>,
    radius: f64,
) -> bool {
    let mut inside = false;
    for edge @ [from, to] in edges {
        if (nearest_on_segment(&edge, center) - center).norm() < radius {
            return false;
        }
        // Count crossings of a ray along the first axis.
        if (from.y > center.y) != (to.y > center.y) {
            let share = (center.y - from.y) / (to.y - from.y);
            inside ^= center.x < from.x + share * (to.x - from.x);
        }
    }
    inside
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turned_polygon_holds_spheres_up_to_its_surface_and_across_its_axis() {
        let points = vec![[0.0, 0.0], [1.0, 1.0], [1.0, 2.0], [0.0, 2.0]];
        let funnel = Region::Revolved(Profile { points, axis_at: [5.0, 0.0] });
        let on_axis = Vec3::new(5.0, 0.0, 1.0);
        assert!(funnel.holds(&on_axis, 0.707));
        assert!(!funnel.holds(&on_axis, 0.708));
        assert!(funnel.holds(&Vec3::new(5.0, 0.49, 0.5), 0.0));
        assert!(!funnel.holds(&Vec3::new(5.0, 0.51, 0.5), 0.0));
        assert!(!funnel.holds(&Vec3::new(5.0, 0.0, 2.1), 0.0));
    }
}
