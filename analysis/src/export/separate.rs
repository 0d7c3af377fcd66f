//! Takes all overlap out of a bed. A Monte Carlo code loses neutrons where two cells claim a point.
//!
//! A frictional bed is looser than a jammed frictionless one, so its pebbles can make room for each
//! other nearby. They are moved rather than shrunk, since most formats have no radius.

use crate::bed::neighbours::Neighbours;
use crate::bed::{Bed, center};
use scree_core::geometry::WallPoint;
use scree_core::{Error, Result, Vec3};
use std::fmt;

/// In diameters: every gap ends up at least `CLEARANCE`, which outlasts single precision, and a
/// narrower one is opened to `AIM`. Aiming beyond what is needed lets the pushing come to an end.
const CLEARANCE: f64 = 2e-5;
const AIM: f64 = 1e-4;

/// Pairs within this many diameters of touching are listed.
const SKIN: f64 = 0.1;

/// The share of its last move that a pebble goes on with, which carries room across the bed faster.
const MOMENTUM: f64 = 0.9;

const MOST_SWEEPS: usize = 5000;

/// Pebbles that cannot move apart are shrunk by at most this share of their radius.
const MOST_SHRINKAGE: f64 = 0.05;

/// What was done to a bed. Lengths are in m.
#[derive(Clone, Copy, Debug, Default)]
pub struct Adjustment {
    pub pebbles: usize,
    pub deepest_overlap: f64,
    pub moved: usize,
    pub longest_move: f64,
    /// Over the pebbles that were moved.
    pub mean_move: f64,
    /// The share by which every radius was reduced.
    pub shrinkage: f64,
}

impl fmt::Display for Adjustment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { pebbles, moved, shrinkage, .. } = *self;
        let [deepest, longest, mean] =
            [self.deepest_overlap, self.longest_move, self.mean_move].map(|m| 1e3 * m);
        if moved == 0 && shrinkage == 0.0 {
            return write!(f, "none of {pebbles} pebbles overlapped; nothing was adjusted");
        }
        write!(
            f,
            "to remove overlaps of up to {deepest:.4} mm, {moved} of {pebbles} pebbles were moved, \
             by {mean:.4} mm on average and {longest:.4} mm at most; "
        )?;
        match shrinkage {
            0.0 => write!(f, "radii are unchanged"),
            _ => write!(
                f,
                "they were too confined for that, so every radius is {:.5} of the run's",
                1.0 - shrinkage
            ),
        }
    }
}

/// What may touch while no centre has moved by half the skin.
struct Near {
    listed_at: Vec<Vec3>,
    /// With what takes the second to its image beside the first.
    pairs: Vec<(u32, u32, [i8; 3])>,
    at_walls: Vec<usize>,
}

struct Separation<'a> {
    bed: &'a Bed,
    centers: Vec<Vec3>,
    radii: Vec<f64>,
    points: Vec<WallPoint<'a>>,
}

/// Leaves `bed` with no pebble in another or in a wall. Its neighbours are then out of date.
pub fn separate(bed: &mut Bed) -> Result<Adjustment> {
    let mut work = Separation {
        bed,
        centers: bed.points.iter().map(center).collect(),
        radii: bed.points.iter().map(|point| point.radius).collect(),
        points: Vec::new(),
    };
    let deepest_overlap = work.sweep(&work.near(), false).0;
    let mut shrinkage = 0.0;
    while let needed @ f64::MIN_POSITIVE.. = work.relax() {
        // The worst overlap overstates it, since the others would even out.
        let kept = 1.0 - (0.6 * needed).max(AIM);
        work.radii.iter_mut().for_each(|radius| *radius *= kept);
        shrinkage = 1.0 - (1.0 - shrinkage) * kept;
        if shrinkage > MOST_SHRINKAGE {
            return Err(Error::Failed(format!(
                "the pebbles have no room to move apart, and would have to shrink by over {:.0} %; \
                 export a later frame, or run with a lower solver.max_overlap",
                100.0 * MOST_SHRINKAGE
            )));
        }
    }
    let centers = work.centers;
    let mut done =
        Adjustment { pebbles: centers.len(), deepest_overlap, shrinkage, ..Adjustment::default() };
    for (point, moved_to) in bed.points.iter_mut().zip(centers) {
        let way = (moved_to - center(point)).norm();
        done.moved += usize::from(way > 0.0);
        done.mean_move += way;
        done.longest_move = done.longest_move.max(way);
        (point.position, point.radius) = (moved_to.into(), point.radius * (1.0 - shrinkage));
    }
    done.mean_move /= done.moved.max(1) as f64;
    Ok(done)
}

impl Separation<'_> {
    /// Returns the share of their radii that the pebbles must still lose.
    fn relax(&mut self) -> f64 {
        let (mut near, mut before) = (self.near(), self.centers.clone());
        let mut pushed = vec![false; before.len()];
        for _ in 0..MOST_SWEEPS {
            let start = self.centers.clone();
            if self.sweep(&near, true).1 == 0.0 && self.sweep(&self.near(), false).1 == 0.0 {
                return 0.0;
            }
            let mut farthest = 0.0_f64;
            for (index, center) in self.centers.iter_mut().enumerate() {
                // Only while it is being pushed: a free pebble would coast into the next.
                let again = std::mem::replace(&mut pushed[index], *center != start[index]);
                let last = std::mem::replace(&mut before[index], *center);
                if again && pushed[index] {
                    *center += (*center - last) * MOMENTUM;
                }
                farthest = farthest.max((*center - near.listed_at[index]).norm_squared());
            }
            if farthest.sqrt() > 0.4 * SKIN * self.bed.diameter {
                near = self.near();
            }
        }
        self.centers = before;
        self.sweep(&self.near(), false).1
    }

    fn near(&self) -> Near {
        let (skin, period) = (SKIN * self.bed.diameter, self.bed.domain.bounds.size());
        let neighbours = Neighbours::new(&self.centers, self.bed.diameter + skin, &self.bed.domain);
        let mut near =
            Near { listed_at: self.centers.clone(), pairs: Vec::new(), at_walls: Vec::new() };
        for (first, (here, radius)) in self.centers.iter().zip(&self.radii).enumerate() {
            neighbours.visit(here, radius + self.bed.largest_radius + skin, |second, apart| {
                if first < second && apart.norm() < radius + self.radii[second] + skin {
                    let shift = (here + apart - self.centers[second]).component_div(&period);
                    let image = shift.map(|by| by.round() as i8).into();
                    near.pairs.push((first as u32, second as u32, image));
                }
            });
            if self.bed.has_wall_within(here, radius + skin) {
                near.at_walls.push(first);
            }
        }
        near
    }

    /// Finds the gaps that are too narrow, and if `push` opens them. Returns the deepest overlap
    /// in m, and the share of their radii that the pebbles would have to lose instead.
    fn sweep(&mut self, near: &Near, push: bool) -> (f64, f64) {
        let [clearance, aim] = [CLEARANCE, AIM].map(|share| share * self.bed.diameter);
        let (mut deepest, mut shrinkage, period) =
            (0.0_f64, 0.0_f64, self.bed.domain.bounds.size());
        let mut way_to_open = |distance: f64, touching: f64| {
            let gap = distance - touching;
            if gap >= clearance {
                return None;
            }
            (deepest, shrinkage) = (deepest.max(-gap), shrinkage.max((clearance - gap) / touching));
            push.then_some(aim - gap)
        };
        for &(first, second, image) in &near.pairs {
            let (first, second) = (first as usize, second as usize);
            let shift = Vec3::from(image.map(f64::from)).component_mul(&period);
            let apart = self.centers[second] + shift - self.centers[first];
            if let Some(way) = way_to_open(apart.norm(), self.radii[first] + self.radii[second]) {
                let half = apart.try_normalize(0.0).unwrap_or(Vec3::z()) * (0.5 * way);
                self.centers[first] -= half;
                self.centers[second] += half;
            }
        }
        for &index in &near.at_walls {
            let radius = self.radii[index];
            self.bed.walls_near(&self.centers[index], radius + clearance, &mut self.points);
            for point in &self.points {
                if let Some(way) = way_to_open(point.distance, radius) {
                    self.centers[index] += point.normal * way;
                }
            }
        }
        (deepest, shrinkage)
    }
}
