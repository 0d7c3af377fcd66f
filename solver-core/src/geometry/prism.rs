//! The room behind a flat face, from which bodies come that pass through it.

use super::Aabb;
use super::region::encloses;
use crate::Vec3;
use nalgebra::Vector2;

#[derive(Clone, Debug, PartialEq)]
pub struct Prism {
    /// A point of the face.
    origin: Vec3,
    /// The face's, on the side to which the bodies go.
    normal: Vec3,
    /// How far a body goes while it comes a metre nearer to the face.
    way: Vec3,
    /// Along the normal, m.
    depth: f64,
    /// Of unit length, at right angles to `way` and to each other.
    axes: [Vec3; 2],
    /// The face's edges in those axes.
    outline: Vec<[Vector2<f64>; 2]>,
    /// The corners of the box around those.
    ends: [Vector2<f64>; 2],
    bounds: Aabb,
    /// m³.
    pub volume: f64,
}

impl Prism {
    /// `across` is the face's normal times its area, and `velocity` must cross it. There is an edge.
    pub fn new(edges: &[[Vec3; 2]], across: &Vec3, velocity: &Vec3, depth: f64) -> Self {
        let normal = across.normalize() * across.dot(velocity).signum();
        let (origin, way) = (edges[0][0], velocity / velocity.dot(&normal));
        let sides = edges.iter().map(|[from, to]| (to - from).cross(&way));
        let first = sides.fold(Vec3::zeros(), |a, b| if b.norm() > a.norm() { b } else { a });
        let axes = [first, first.cross(&way)].map(|axis| axis.normalize());
        let seen = |at: Vec3| Vector2::from(axes.map(|axis| axis.dot(&(at - origin))));
        let outline: Vec<_> = edges.iter().map(|edge| edge.map(seen)).collect();
        let around = Aabb::around(outline.as_flattened().iter().map(|at| at.push(0.0)));
        let corners = edges.as_flattened().iter().flat_map(|at| [*at, at - way * depth]);
        let (ends, bounds) = ([around.min.xy(), around.max.xy()], Aabb::around(corners));
        Self {
            origin,
            normal,
            way,
            depth,
            axes,
            outline,
            ends,
            bounds,
            volume: across.norm() * depth,
        }
    }

    pub fn bounds(&self) -> Aabb {
        self.bounds
    }

    /// No wider sphere fits into it, m.
    pub fn width(&self) -> f64 {
        (self.ends[1] - self.ends[0]).min().min(self.depth)
    }

    pub(super) fn holds(&self, center: &Vec3, radius: f64) -> bool {
        let offset = center - self.origin;
        let seen = Vector2::from(self.axes.map(|axis| axis.dot(&offset)));
        (radius..=self.depth - radius).contains(&-offset.dot(&self.normal))
            && encloses(self.outline.iter().copied(), &seen, radius)
    }

    /// See [`super::Region::place`].
    pub(super) fn place(&self, radius: f64, share: &Vec3) -> Vec3 {
        let [low, high] = [self.ends[0].push(0.0), self.ends[1].push(self.depth)];
        let own = Aabb { min: low, max: high }.grown(-radius);
        let own = own.min + own.size().component_mul(share);
        let offset = self.axes[0] * own.x + self.axes[1] * own.y;
        self.origin + offset - self.way * (own.z + offset.dot(&self.normal))
    }
}
