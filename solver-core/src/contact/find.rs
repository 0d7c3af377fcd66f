//! The points at which a grain meets another, a part or walls.

use super::ContactPoint;
use crate::geometry::{Aabb, WallShape};
use crate::mechanism::Tool;
use crate::model::Trajectory;
use crate::shape::{Placed, Point, collide, collide_walls};
use crate::{Grain, Model, Vec3};

/// Spheres that pass each other by less than this share of their distance in a step keep the
/// normal that they start with.
pub const SLIGHT_TURN: f64 = 0.01;

/// One thread's working lists. Each search adds the points that are nearer than `margin`.
#[derive(Debug, Default)]
pub struct Finder {
    found: Vec<Point>,
    on_walls: Vec<(usize, Point)>,
}

#[inline]
fn with_arms(point: &Point, [holder, partner]: [&Vec3; 2]) -> ContactPoint {
    let Point { normal, at, gap, .. } = *point;
    let arms = [at - holder, at + normal * gap - partner];
    ContactPoint { normal, arms, gap, true_gap: gap, ..ContactPoint::default() }
}

impl Finder {
    /// Two spheres always get their one point.
    #[inline]
    pub fn grains(
        &mut self,
        model: &Model,
        [a, b]: [&Grain; 2],
        (margin, horizon): (f64, f64),
        points: &mut Vec<ContactPoint>,
    ) {
        if model.shape_of(a).is_none() && model.shape_of(b).is_none() {
            let (normal, gap, true_gap) = spheres(a, b, horizon);
            let arms = [normal * a.radius, -normal * b.radius];
            return points.push(ContactPoint {
                normal,
                arms,
                gap,
                true_gap,
                ..ContactPoint::default()
            });
        }
        self.solids(model, [&model.placed(a), &model.placed(b)], margin, points);
    }

    /// The tool's own reach is added to the margin.
    #[inline]
    pub fn tool(
        &mut self,
        model: &Model,
        (body, tool): (&Grain, &Tool),
        margin: f64,
        points: &mut Vec<ContactPoint>,
    ) {
        let (&Tool { position, orientation, .. }, margin) = (tool, margin + tool.reach);
        let range = body.radius + tool.shape.radius + margin;
        if (position - body.position).norm_squared() < range * range {
            let placed = Placed { shape: &tool.shape, scale: 1.0, position, orientation };
            self.solids(model, [&model.placed(body), &placed], margin, points);
        }
    }

    #[inline]
    fn solids(
        &mut self,
        model: &Model,
        [a, b]: [&Placed; 2],
        margin: f64,
        points: &mut Vec<ContactPoint>,
    ) {
        self.found.clear();
        collide(a, b, margin, model.solver.narrow_phase, &mut self.found);
        points.extend(self.found.iter().map(|point| with_arms(point, [&a.position, &b.position])));
    }

    /// For a grain with a shape, against walls that stand still or share one trajectory. The points
    /// come with their walls' numbers.
    pub fn walls(
        &mut self,
        model: &Model,
        (body, margin): (&Grain, f64),
        (walls, trajectory): (&[(usize, &WallShape)], Option<&Trajectory>),
        points: &mut Vec<(usize, ContactPoint)>,
    ) {
        let mut placed = model.placed(body);
        if let Some(Trajectory { pose, .. }) = trajectory {
            placed.position = pose.inverse_transform_point(&placed.position.into()).coords;
            placed.orientation = pose.rotation.inverse() * placed.orientation;
        }
        self.on_walls.clear();
        collide_walls(&placed, walls, margin, &mut self.on_walls);
        for (wall, point) in &mut self.on_walls {
            if let Some(Trajectory { pose, .. }) = trajectory {
                point.at = pose.transform_point(&point.at.into()).coords;
                point.normal = pose.rotation * point.normal;
            }
            let pivot = trajectory.map_or(Vec3::zeros(), |trajectory| trajectory.pivot);
            points.push((*wall, with_arms(point, [&body.position, &pivot])));
        }
    }
}

/// The normal from one sphere to another, their gap along it, and their true gap.
#[inline(always)]
pub fn spheres(body: &Grain, other: &Grain, horizon: f64) -> (Vec3, f64, f64) {
    let (apart, velocity) = (other.position - body.position, other.velocity - body.velocity);
    let touching = body.radius + other.radius;
    let (normal, distance) = direction(&apart);
    let true_gap = distance - touching;
    let brisk = velocity.norm_squared() * horizon.powi(2) > (SLIGHT_TURN * touching).powi(2);
    let (normal, gap) = if brisk && true_gap > 0.0 && apart.dot(&velocity) < 0.0 {
        aimed(&apart, &velocity, touching, horizon)
    } else {
        (normal, true_gap)
    };
    (normal, gap, true_gap)
}

/// Coincident centres get some direction, not NaN.
#[inline(always)]
pub fn direction(apart: &Vec3) -> (Vec3, f64) {
    let distance = apart.norm();
    (if distance > 0.0 { apart * distance.recip() } else { Vec3::z() }, distance)
}

/// The normal at which two approaching spheres that move straight on would strike or pass each
/// other within `horizon`, and their gap along it now. Any plane between them keeps them apart,
/// but the nearest one would turn them too early and the wrong way.
fn aimed(apart: &Vec3, velocity: &Vec3, touching: f64, horizon: f64) -> (Vec3, f64) {
    let (closing, speed_squared) = (-apart.dot(velocity), velocity.norm_squared());
    let discriminant =
        closing * closing - speed_squared * (apart.norm_squared() - touching * touching);
    let time = (closing - discriminant.max(0.0).sqrt()) / speed_squared;
    let (normal, _) = direction(&(apart + velocity * time.min(horizon)));
    (normal, normal.dot(apart) - touching)
}

impl Tool {
    /// Around all that it can reach within the step.
    pub fn bounds(&self) -> Aabb {
        Aabb::around([self.position]).grown(self.shape.radius + self.reach)
    }
}
