//! One try at scattering grains over a slab without overlap.

use super::filling::Filling;
use crate::obstacles::way_out;
use crate::random::{self, Stream};
use crate::sphere_grid::{Sphere, SphereGrid};
use rand::RngExt;
use scree_core::geometry::{Aabb, Profile, Region, WallShape};
use scree_core::model::Narrow;
use scree_core::shape::{Placed, collide, collide_walls};
use scree_core::{Grain, Vec3};

/// How often a grain is nudged before it tries another place.
const NUDGES: usize = 8;

/// A nudge is this many times the overlap, plus this share of the grain's thickness.
const OVERSHOOT: f64 = 1.4;
const CLEARANCE: f64 = 0.01;

/// Once recent grains have tried this many places each, the rest are put among them to be pushed
/// apart later. So many grains count as recent.
const PATIENCE: f64 = 6.0;
const RECENT: f64 = 30.0;

/// The places that a grain tries for one that is clear of walls and parts.
const MOST_TRIES: usize = 100_000;

/// Pushing goes on while this many rounds leave under this share of the overlapping grains.
const ROUNDS: usize = 100;
const PROGRESS: f64 = 0.8;

/// A push is at most this share of the grain's thickness, so that no centre passes a wall.
const LONGEST_PUSH: f64 = 0.45;

pub(super) struct Heap<'a> {
    filling: &'a Filling<'a>,
    slab: Aabb,
    /// The surface of a revolved region.
    outline: Vec<WallShape>,
    /// How many of `bodies` were there before, and stay where they are.
    earlier: usize,
    /// As `grid` numbers them.
    bodies: Vec<Grain>,
    grid: SphereGrid,
    stream: Stream,
}

/// An edge along the axis is not a surface.
fn outline(region: &Region) -> Vec<WallShape> {
    let Region::Revolved(Profile { points, axis_at }) = region else { return Vec::new() };
    let edges = points.iter().zip(points.iter().cycle().skip(1));
    let edges = edges.filter(|(from, to)| from != to && from[0] + to[0] > 0.0);
    let wall =
        |(&from, &to)| WallShape::Revolved(Profile { points: vec![from, to], axis_at: *axis_at });
    edges.map(wall).collect()
}

impl<'a> Heap<'a> {
    pub fn new(filling: &'a Filling<'a>, slab: Aabb, earlier: &[Grain]) -> Self {
        Self {
            filling,
            slab,
            outline: outline(filling.region),
            earlier: earlier.len(),
            bodies: earlier.to_vec(),
            grid: earlier.iter().map(Sphere::from).collect(),
            stream: random::stream(filling.seed, [0; 3]),
        }
    }

    /// The grains in their places, or else how many of the first found room with ease.
    pub fn take(mut self, grains: &[Grain]) -> Result<Vec<Grain>, usize> {
        let (mut effort, mut fitted) = (0.0, 0);
        for grain in grains {
            let placed = loop {
                let mut grain = self.strew(*grain).ok_or(fitted)?;
                if effort > PATIENCE {
                    break grain;
                }
                if (0..NUDGES).any(|_| !self.nudge(&mut grain, usize::MAX)) {
                    (effort, fitted) = (effort * (1.0 - 1.0 / RECENT), fitted + 1);
                    break grain;
                }
                effort += 1.0 / RECENT;
            };
            self.grid.add(Sphere::from(&placed));
            self.bodies.push(placed);
        }
        match fitted == grains.len() || self.push_apart(fitted) {
            true => Ok(self.bodies.split_off(self.earlier)),
            false => Err(fitted),
        }
    }

    /// Turned at random, at a random place that is clear of all but grains.
    fn strew(&mut self, mut grain: Grain) -> Option<Grain> {
        (0..MOST_TRIES).find_map(|_| {
            if self.filling.model.shape_of(&grain).is_some() {
                grain.orientation = random::orientation(&mut self.stream);
            }
            let centers = Some(self.centers(&grain)).filter(|centers| !centers.is_empty())?;
            let share = Vec3::from_fn(|_, _| self.stream.random());
            grain.position = centers.min + centers.size().component_mul(&share);
            let inside = self.filling.region.holds(&grain.position, 0.0);
            (inside && self.way_out_of_walls(&grain).is_none()).then_some(grain)
        })
    }

    /// Whether all overlaps could be undone. The first `clear` of the grains have none among them.
    fn push_apart(&mut self, clear: usize) -> bool {
        let mut restless: Vec<usize> = (self.earlier + clear..self.bodies.len()).collect();
        let (mut fewest, mut waited) = (f64::INFINITY, 0);
        while !restless.is_empty() && waited < ROUNDS {
            restless.retain(|&index| {
                let mut grain = self.bodies[index];
                let moved = self.nudge(&mut grain, index);
                self.bodies[index] = grain;
                moved
            });
            waited += 1;
            if (restless.len() as f64) < PROGRESS * fewest {
                (fewest, waited) = (restless.len() as f64, 0);
            }
            // Only those near a grain that has moved can overlap now.
            self.grid = self.bodies.iter().map(Sphere::from).collect();
            let mut near = vec![false; self.bodies.len()];
            for &index in &restless {
                self.grid.any(&Sphere::from(&self.bodies[index]), |_, other| {
                    near[other] = true;
                    false
                });
            }
            restless = (self.earlier..near.len()).filter(|&index| near[index]).collect();
        }
        restless.is_empty()
    }

    /// Where the centre may be for the grain to lie in the slab.
    fn centers(&self, grain: &Grain) -> Aabb {
        let Placed { shape, scale, orientation, .. } = self.filling.model.placed(grain);
        let reach = |side: f64| {
            let along = |axis| orientation.inverse_transform_vector(&Vec3::ith(axis, side));
            Vec3::from_fn(|axis, _| (1.0 - 1e-9) * scale * shape.extent(&along(axis)))
        };
        Aabb { min: self.slab.min + reach(-1.0), max: self.slab.max - reach(1.0) }
    }

    /// Moves a grain out of something that it overlaps, and tells whether there was anything.
    /// `own` is its number, if it is among the bodies.
    fn nudge(&mut self, grain: &mut Grain, own: usize) -> bool {
        let at_wall = self.way_out_of_walls(grain).map(|way| (way, Vec3::zeros()));
        let Some((way, arm)) = at_wall.or_else(|| self.way_out_of_grains(grain, own)) else {
            return false;
        };
        let (model, thickness) = (self.filling.model, self.filling.model.thickness_of(grain));
        let length = (OVERSHOOT * way.norm() + CLEARANCE * thickness).min(LONGEST_PUSH * thickness);
        // It moves and turns as a blow at the point of overlap would make it.
        let (Placed { shape, scale, orientation, .. }, normal) =
            (model.placed(grain), way.normalize());
        let lever = orientation.inverse_transform_vector(&arm.cross(&normal));
        let turning = (shape.inertia * (scale * scale)).try_inverse().unwrap_or_default() * lever;
        let blow = length / (1.0 + lever.dot(&turning));
        let mut moved = Grain { position: grain.position + normal * blow, ..*grain };
        if model.shape_of(grain).is_some() {
            let to = orientation.append_axisangle_linearized(&(orientation * turning * blow));
            moved.orientation = [to.w, to.i, to.j, to.k];
        }
        let centers = self.centers(&moved);
        moved.position = moved.position.sup(&centers.min).inf(&centers.max);
        if !centers.is_empty() && self.filling.region.holds(&moved.position, 0.0) {
            *grain = moved;
        }
        true
    }

    /// What would take a grain out of one of the others, and where from its centre they meet, m.
    fn way_out_of_grains(&mut self, grain: &Grain, own: usize) -> Option<(Vec3, Vec3)> {
        let (model, mut near) = (self.filling.model, Vec::new());
        self.grid.any(&grain.into(), |other, number| {
            near.push(((other.center - grain.position).norm() - other.radius, number));
            false
        });
        near.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let (placed, mut points) = (model.placed(grain), Vec::new());
        near.iter().filter(|(_, number)| *number != own).find_map(|&(_, number)| {
            points.clear();
            collide(&placed, &model.placed(&self.bodies[number]), 0.0, Narrow::Gjk, &mut points);
            let middle = points.iter().map(|point| point.at * point.gap).sum::<Vec3>()
                / points.iter().map(|point| point.gap).sum::<f64>();
            way_out(&points).map(|way| (way, middle - grain.position))
        })
    }

    /// What would take it out of a wall or a part, or back into the region, m.
    fn way_out_of_walls(&self, grain: &Grain) -> Option<Vec3> {
        let Filling { model, region, obstacles, .. } = *self.filling;
        let (placed, cut) = (model.placed(grain), !region.holds(&grain.position, grain.radius));
        let into_region = self.outline.iter().filter(|_| cut).find_map(|face| {
            let mut found = Vec::new();
            collide_walls(&placed, &[(0, face)], 0.0, &mut found);
            way_out(found.iter().map(|(_, point)| point))
        });
        into_region.or_else(|| obstacles.way_out(&placed, &model.kinds[grain.kind as usize].filter))
    }
}
