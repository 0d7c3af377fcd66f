//! The walls, parts and plates that a new grain must keep clear of.

use crate::periodic;
use crate::sphere_grid::Sphere;
use scree_core::geometry::{Aabb, Region};
use scree_core::mechanism::PartState;
use scree_core::model::{Filter, Narrow, Pose, Stage, Wall};
use scree_core::plates::PlateObstacles;
use scree_core::shape::{BALL, Placed, Point, collide, collide_walls};
use scree_core::{Model, Vec3};

#[derive(Clone, Copy)]
pub struct Obstacles<'a> {
    pub model: &'a Model,
    /// Says which are on.
    pub stage: &'a Stage,
    /// Of the model's movements.
    pub poses: &'a [Pose],
    pub parts: &'a [PartState],
    pub plates: &'a PlateObstacles<'a>,
}

/// The way out of the deepest overlap among the points of a first body, if there is any, m.
pub fn way_out<'a>(points: impl IntoIterator<Item = &'a Point>) -> Option<Vec3> {
    let deepest = points.into_iter().min_by(|a, b| a.gap.total_cmp(&b.gap))?;
    (deepest.gap < 0.0).then(|| deepest.normal * deepest.gap)
}

impl Obstacles<'_> {
    /// Whether a sphere is inside `region`, and clear of all that it would meet.
    pub fn spare(&self, sphere: &Sphere, filter: &Filter, region: &Region) -> bool {
        // A region exactly one diameter wide holds a sphere, however its faces were rounded.
        let scale = sphere.radius * (1.0 - 1e-9);
        let position = periodic::wrap(&self.model.domain, sphere.center);
        let ball = Placed { shape: &BALL, scale, position, orientation: Default::default() };
        region.holds(&sphere.center, scale)
            && self.walls_near(&ball, filter).is_empty()
            && self.way_out_of_parts(&ball, filter).is_none()
            && self.plates.way_out(&ball, filter).is_none()
    }

    /// What would take a grain out of one of those that it overlaps, m.
    pub fn way_out(&self, grain: &Placed, filter: &Filter) -> Option<Vec3> {
        let position = periodic::wrap(&self.model.domain, grain.position);
        let grain = Placed { position, ..*grain };
        let out_of_wall =
            self.walls_near(&grain, filter).into_iter().find_map(|(wall, pose, position)| {
                let orientation = pose.rotation.inverse() * grain.orientation;
                let (seen, mut found) = (Placed { position, orientation, ..grain }, Vec::new());
                collide_walls(&seen, &[(0, &wall.shape)], 0.0, &mut found);
                way_out(found.iter().map(|(_, point)| point)).map(|shift| pose.rotation * shift)
            });
        out_of_wall
            .or_else(|| self.way_out_of_parts(&grain, filter))
            .or_else(|| self.plates.way_out(&grain, filter))
    }

    /// The images of walls that a grain's bounding sphere overlaps, with their poses and its centre in
    /// their axes.
    fn walls_near(&self, grain: &Placed, filter: &Filter) -> Vec<(&Wall, Pose, Vec3)> {
        let (center, radius) = (grain.position, grain.scale * grain.shape.radius);
        let (walls, mut near) = (self.model.walls.iter().zip(&self.stage.walls), Vec::new());
        for (wall, _) in walls.filter(|(wall, on)| **on && wall.filter.meets(filter)) {
            let moved = wall.movement.map(|at| (&self.model.movements[at], &self.poses[at]));
            let pose = moved.map_or(Pose::identity(), |(_, pose)| *pose);
            let images = self.model.domain.wall_images(&wall.shape, moved);
            images.visit(&Aabb::around([center]).grown(radius), |shift| {
                let seen = pose.inverse_transform_point(&(center - shift).into()).coords;
                near.extend(wall.shape.is_within(&seen, radius).then_some((wall, pose, seen)));
            });
        }
        near
    }

    fn way_out_of_parts(&self, grain: &Placed, filter: &Filter) -> Option<Vec3> {
        let parts =
            self.model.mechanism.parts.iter().zip(self.parts).zip(&self.stage.mechanism.parts);
        parts.filter(|((part, _), on)| **on && part.filter.meets(filter)).find_map(
            |((part, state), _)| {
                let (placed, reach) = (part.placed(state)?, grain.scale * grain.shape.radius);
                let (near, mut found) = (Aabb::around([grain.position]).grown(reach), Vec::new());
                self.model.part_images(part.role, &placed).visit(&near, |shift| {
                    let image = Placed { position: placed.position + shift, ..placed };
                    if (image.position - grain.position).norm() < image.shape.radius + reach {
                        collide(grain, &image, 0.0, Narrow::Gjk, &mut found);
                    }
                });
                way_out(&found)
            },
        )
    }
}
