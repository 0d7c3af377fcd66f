//! Shapes where they lie: those of grains and of parts.

use nalgebra::{Quaternion, UnitQuaternion};
use scree_core::Vec3;
use scree_core::geometry::Aabb;
use scree_core::shape::{Placed, Shape};
use scree_formats::results::PoseRow;
use std::sync::Arc;

/// A part that is on and has a shape.
#[derive(Clone, Debug)]
pub struct Part {
    /// Among the scene's parts.
    pub index: usize,
    pub shape: Arc<Shape>,
    pub pose: PoseRow,
}

pub fn turn([w, x, y, z]: [f64; 4]) -> UnitQuaternion<f64> {
    UnitQuaternion::new_unchecked(Quaternion::new(w, x, y, z))
}

/// Whether a point that is `offset` from the centre is inside.
pub fn holds(solid: &Placed, offset: &Vec3) -> bool {
    let own = || solid.orientation.inverse_transform_vector(offset) / solid.scale;
    offset.norm() < solid.scale * solid.shape.radius && solid.shape.contains(&own())
}

pub fn bounds(solid: &Placed) -> Aabb {
    let [min, max] = [-1.0, 1.0].map(|side| {
        let own = |axis| solid.orientation.inverse_transform_vector(&Vec3::ith(axis, side));
        solid.position
            + Vec3::from_fn(|axis, _| side * solid.scale * solid.shape.extent(&own(axis)))
    });
    Aabb { min, max }
}

impl Part {
    pub fn placed(&self) -> Placed<'_> {
        let (position, orientation) = (self.pose.position.into(), turn(self.pose.orientation));
        Placed { shape: &self.shape, scale: 1.0, position, orientation }
    }
}
