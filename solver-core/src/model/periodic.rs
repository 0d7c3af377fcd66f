//! How walls and parts repeat across the periodic faces.

use super::mechanism::Role;
use super::{Domain, Model, Movement, Pose};
use crate::Vec3;
use crate::geometry::{Aabb, Images, WallShape};
use crate::shape::Placed;

impl Domain {
    /// m; 0 on an axis that is not periodic.
    pub fn period(&self) -> Vec3 {
        Vec3::from_fn(|axis, _| if self.periodic[axis] { self.bounds.size()[axis] } else { 0.0 })
    }

    /// The shortest vector between two points that are so far `apart`, across periodic faces.
    pub fn nearest_image(&self, mut apart: Vec3) -> Vec3 {
        for axis in (0..3).filter(|&axis| self.periodic[axis]) {
            let period = self.bounds.size()[axis];
            apart[axis] -= period * (apart[axis] / period).round();
        }
        apart
    }

    /// Of a wall, with its movement and where that has it. A plane is its own image.
    pub fn wall_images(&self, shape: &WallShape, moved: Option<(&Movement, &Pose)>) -> Images {
        if self.periodic == [false; 3] || matches!(shape, WallShape::Plane { .. }) {
            return Images::ALONE;
        }
        let mut bounds = shape.bounds();
        if let Some((_, pose)) = moved {
            let center = pose.transform_point(&bounds.center().into()).coords;
            let half = pose.rotation.to_rotation_matrix().matrix().abs() * (0.5 * bounds.size());
            bounds = Aabb { min: center - half, max: center + half };
        }
        self.held_images(bounds, moved.map(|(movement, _)| movement))
    }

    /// Of something that is longer than the period, only the stretch in the domain repeats, unless it
    /// turns out of that direction.
    fn held_images(&self, bounds: Aabb, movement: Option<&Movement>) -> Images {
        let (period, mut images) = (self.period(), Images::new(bounds, self.period()));
        for axis in (0..3).filter(|&axis| self.periodic[axis] && bounds.size()[axis] > period[axis])
        {
            if !movement.is_some_and(|it| it.turns_away(&Vec3::ith(axis, 1.0))) {
                images.cut(axis, self.bounds.min[axis]);
            }
        }
        images
    }
}

impl Model {
    /// Of a part with this role and place. All of a free one repeats.
    pub fn part_images(&self, role: Role, placed: &Placed) -> Images {
        if self.domain.periodic == [false; 3] {
            return Images::ALONE;
        }
        match role {
            Role::Free => Images::new(placed.bounds(), self.domain.period()),
            Role::Fixed => self.domain.held_images(placed.bounds(), None),
            Role::Driven(at) => self.domain.held_images(placed.bounds(), Some(&self.movements[at])),
        }
    }
}
