//! The search for walls that move. It is done in their own frame, where they stand still.

use super::walls::{WallContact, met_by};
use scree_core::geometry::{Aabb, WallPoint, WallShape, touches};
use scree_core::model::Stride;
use scree_core::{Grain, Model, Vec3};

/// The walls that share one movement.
pub(super) struct Convoy<'a> {
    pub stride: &'a Stride,
    pub walls: Vec<(usize, &'a WallShape)>,
    /// Whether any may be near the cluster that is being searched.
    pub near: bool,
}

impl<'a> Convoy<'a> {
    pub fn all(model: &'a Model, on: &[bool], strides: &'a [Stride]) -> Vec<Self> {
        let convoy = |(movement, stride)| {
            let walls = model.walls.iter().enumerate();
            let walls = walls.filter(|&(index, wall)| on[index] && wall.movement == Some(movement));
            Self {
                stride,
                walls: walls.map(|(index, wall)| (index, &wall.shape)).collect(),
                near: false,
            }
        };
        strides.iter().enumerate().map(convoy).collect()
    }

    pub fn enter_cluster(&mut self, bounds: &Aabb, horizon: f64) {
        let (center, radius) = (bounds.center(), 0.5 * bounds.size().norm());
        let range = radius + self.stride.travel(&center, 2.0 * radius, horizon);
        let around = Aabb::around([self.at_rest(&center)]).grown(range);
        self.near =
            !bounds.is_empty() && self.walls.iter().any(|(_, shape)| shape.may_meet(&around));
    }

    fn at_rest(&self, point: &Vec3) -> Vec3 {
        self.stride.pose.inverse_transform_point(&(*point).into()).coords
    }

    #[inline(never)]
    pub fn search(
        &self,
        model: &Model,
        (body, reach, horizon): (&Grain, f64, f64),
        scratch: &mut Vec<WallPoint<'a>>,
        found: &mut Vec<WallContact>,
    ) {
        let (center, turn) = (self.at_rest(&body.position), self.stride.pose.rotation);
        let reach = reach + self.stride.travel(&body.position, body.radius, horizon);
        touches(met_by(model, body, &self.walls), &center, body.radius, reach, scratch);
        let relative = body.velocity - self.stride.rates_at(&body.position)[0];
        let [relative, own] = [relative, body.velocity].map(|v| turn.inverse_transform_vector(&v));
        found.extend(scratch.iter().map(|touch| {
            let contact = WallContact::new(touch, (&center, body.radius), &relative, horizon);
            // A body that a turning drum carries round swerves too.
            let swerve = contact.swerve.max(touch.swerve(&own));
            WallContact { normal: turn * contact.normal, swerve, ..contact }
        }));
    }
}
