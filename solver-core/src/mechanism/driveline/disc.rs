//! Where a thin disc meets a wall.
//!
//! The wall's nearest point to the hub gives a plane, which the disc meets along a line. Beside an edge
//! the wall is not there, so more planes are found, until their lines close in on it.

use crate::Vec3;
use crate::geometry::{WallPoint, WallShape, wall_points};

/// A point within this share of the radius of a wall is on it.
const ON_WALL: f64 = 1e-3;

const MOST_PLANES: usize = 8;

pub(super) struct Disc {
    pub hub: Vec3,
    pub axle: Vec3,
    pub radius: f64,
}

/// The wall is behind this plane.
#[derive(Clone, Copy)]
pub(super) struct Face {
    pub normal: Vec3,
    /// From the hub, m.
    pub distance: f64,
}

impl Disc {
    /// The part of a vector that is in its plane.
    fn upright(&self, vector: &Vec3) -> Vec3 {
        vector - self.axle * self.axle.dot(vector)
    }

    /// How far its rim is behind a plane, m.
    pub fn depth(&self, face: &Face) -> f64 {
        self.radius * self.upright(&face.normal).norm() - face.distance
    }

    /// What it meets of the piece of `wall` that is `near` its hub. None if that is not in its plane
    /// within `reach` of its rim.
    pub fn meets(&self, wall: &WallShape, near: &WallPoint, reach: f64) -> Option<Face> {
        let mut faces = vec![Face { normal: near.normal, distance: near.distance }];
        // A disc that lies flat still meets a plane.
        if matches!(wall, WallShape::Plane { .. }) || near.distance <= 0.0 {
            return faces.pop();
        }
        let (lift, mut found) = (ON_WALL * self.radius, Vec::new());
        for _ in 0..MOST_PLANES {
            let (arm, face) =
                self.nearest_behind(&faces).filter(|it| it.0.norm() < self.radius + reach)?;
            let probe = arm + face.normal * lift;
            wall_points([(0, wall)], &(self.hub + probe), lift, self.radius + reach, &mut found);
            let WallPoint { normal, distance, .. } = *found.first()?;
            if distance < 2.0 * lift {
                return Some(face);
            }
            faces.push(Face { normal, distance: distance - normal.dot(&probe) });
        }
        None
    }

    /// The arm to the nearest point of its plane that is behind all these, and the face there.
    fn nearest_behind(&self, faces: &[Face]) -> Option<(Vec3, Face)> {
        let (last, others) = faces.split_last()?;
        let (up, slack) = (self.upright(&last.normal), 1e-9 * self.radius);
        let (foot, along) = (up * (-last.distance / up.norm_squared()), self.axle.cross(&up));
        let height = |face: &Face, arm: &Vec3| face.distance + face.normal.dot(arm);
        let corner = |face: &Face| foot - along * (height(face, &foot) / face.normal.dot(&along));
        let corners = others.iter().map(corner);
        let corners = corners.map(|at| (at, Face { normal: -at.normalize(), distance: at.norm() }));
        let points = corners.chain([(foot, *last)]).filter(|(arm, _)| arm.norm().is_finite());
        let behind = points.filter(|(arm, _)| others.iter().all(|it| height(it, arm) < slack));
        behind.min_by(|a, b| a.0.norm().total_cmp(&b.0.norm()))
    }
}
