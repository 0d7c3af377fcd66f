//! Lays the pebbles that are falling from an inlet on the bed.
//!
//! A run that is sped up has hundreds in the air at once, where a reactor has none.

use crate::bed::{Bed, center};
use scree_core::Vec3;
use scree_core::geometry::WallPoint;

/// Pebbles with a gap of under this many diameters hold each other up.
const TOUCHING: f64 = 0.05;

/// A wall holds a pebble up if its normal has this much against the pull.
const SLOPE: f64 = 0.05;

/// A pebble is lowered by this many of its radii at a time, and rests once that gains it under
/// `STILL` of the way.
const STRIDE: f64 = 0.2;
const STILL: f64 = 0.01;
const MOST_STRIDES: usize = 5000;

/// Rounds of pushing a pebble out of those that it has been lowered into.
const PUSHES: usize = 30;

/// Lowers every pebble that nothing holds up along `down`, and lets it roll into a hollow. Those of
/// `arriving` stand at an inlet, where they may overlap others. Returns the indices of those moved.
/// The bed's neighbours are then out of date.
pub fn land(bed: &mut Bed, arriving: &[usize], down: Vec3) -> Vec<usize> {
    let held = held_up(bed, arriving, &down);
    let mut falling = Vec::from_iter((0..held.len()).filter(|&at| !held[at]));
    let depth = |at: usize| center(&bed.points[at]).dot(&down);
    falling.sort_by(|&a, &b| depth(b).total_cmp(&depth(a)));
    let mut heap =
        Heap { bed, held, down, landed: Vec::new(), near: Vec::new(), walls: Vec::new() };
    let mut moves = Vec::new();
    for at in falling {
        let (start, radius) = (center(&bed.points[at]), bed.points[at].radius);
        // One that has nothing under it stays where it is.
        let end = heap.lower(start, radius).unwrap_or(start);
        heap.landed.push((end, radius));
        moves.extend((end != start).then_some((at, end)));
    }
    moves.iter().for_each(|&(at, end)| bed.points[at].position = end.into());
    moves.into_iter().map(|(at, _)| at).collect()
}

/// For each pebble, whether a chain of touching ones joins it to a wall that bears weight.
fn held_up(bed: &Bed, arriving: &[usize], down: &Vec3) -> Vec<bool> {
    let (gap, mut walls) = (TOUCHING * bed.diameter, Vec::new());
    let mut seen = vec![false; bed.points.len()];
    arriving.iter().for_each(|&at| seen[at] = true);
    let mut front = Vec::new();
    for (at, point) in bed.points.iter().enumerate() {
        if !seen[at] && bed.has_wall_within(&center(point), point.radius + gap) {
            bed.walls_near(&center(point), point.radius + gap, &mut walls);
            seen[at] = walls.iter().any(|wall| wall.normal.dot(down) < -SLOPE);
            front.extend(seen[at].then_some(at));
        }
    }
    while let Some(at) = front.pop() {
        let reach = bed.points[at].radius + gap;
        bed.neighbours.visit(&center(&bed.points[at]), reach + bed.largest_radius, |other, way| {
            if !seen[other] && way.norm() < reach + bed.points[other].radius {
                seen[other] = true;
                front.push(other);
            }
        });
    }
    arriving.iter().for_each(|&at| seen[at] = false);
    seen
}

/// What a pebble may land on.
struct Heap<'a> {
    bed: &'a Bed,
    held: Vec<bool>,
    down: Vec3,
    /// Centres and radii.
    landed: Vec<(Vec3, f64)>,
    /// Those of all that lie near the pebble being lowered.
    near: Vec<(Vec3, f64)>,
    walls: Vec<WallPoint<'a>>,
}

impl Heap<'_> {
    /// Where a pebble comes to rest, if it does.
    fn lower(&mut self, start: Vec3, radius: f64) -> Option<Vec3> {
        let (mut at, stride) = (start, STRIDE * radius);
        let mut listed_at = self.list_near(at, radius);
        let mut rising = true;
        for _ in 0..MOST_STRIDES {
            if (at - listed_at).norm() > radius {
                listed_at = self.list_near(at, radius);
            }
            // The heap may have grown up to the inlet.
            let buried = |(other, size): &(Vec3, f64)| (at - other).norm() < 0.98 * (radius + size);
            rising &= self.near.iter().any(buried);
            if rising {
                at -= self.down * stride;
                continue;
            }
            let next = self.pushed_out(at + self.down * stride, radius);
            match next.filter(|next| (next - at).dot(&self.down) > STILL * stride) {
                Some(next) => at = next,
                None => return Some(at),
            }
        }
        None
    }

    fn list_near(&mut self, at: Vec3, radius: f64) -> Vec3 {
        let Self { bed, held, near, .. } = self;
        let range = 3.0 * radius + bed.largest_radius;
        near.clear();
        bed.neighbours.visit(&at, range, |other, way| {
            near.extend(held[other].then_some((at + way, bed.points[other].radius)));
        });
        let images =
            self.landed.iter().map(|(other, size)| (bed.domain.nearest_image(other - at), *size));
        near.extend(
            images.filter(|(way, _)| way.norm() < range).map(|(way, size)| (at + way, size)),
        );
        at
    }

    /// The nearest place that overlaps nothing; none if the pebble is wedged.
    fn pushed_out(&mut self, mut at: Vec3, radius: f64) -> Option<Vec3> {
        for _ in 0..PUSHES {
            let mut deepest = 0.0_f64;
            for (other, size) in &self.near {
                let overlap = radius + size - (at - other).norm();
                if overlap > 0.0 {
                    at += (at - other).try_normalize(0.0)? * overlap;
                    deepest = deepest.max(overlap);
                }
            }
            self.bed.walls_near(&at, radius, &mut self.walls);
            for wall in self.walls.iter().filter(|wall| wall.distance < radius) {
                at += wall.normal * (radius - wall.distance);
                deepest = deepest.max(radius - wall.distance);
            }
            if deepest < 1e-3 * radius {
                return Some(at);
            }
        }
        None
    }
}
