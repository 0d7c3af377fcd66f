//! Pairs of spheres that move so fast round each other that their normals must follow.
//!
//! On the tangent plane of the step's start they would lift, and drop again in the next step. That
//! is a drag in proportion to the step, and would slow a hopper by 5 %.

use super::batch::{FAR, Group};
use super::geometry::{TRACKED_TURN, aim};
use super::kernel::across;
use super::law::{Law, TURNING, Triple, dot};
use super::records::{MOBILITY, View, Window};
use crate::collision::{NarrowPhase, Pair};
use crate::simd::{END_SCALE, Ends, LANES, Lanes, Real, Simd};

/// A swept pair as the step found it.
#[derive(Clone, Copy, Debug)]
pub(super) struct TrackedPair<T> {
    pub constraint: u32,
    /// From the holder's centre to the partner's, m.
    pub apart: Triple<T>,
    /// The sum of the radii.
    pub touching: T,
}

impl<T: Real> TrackedPair<T> {
    /// Of the pair of spheres that a slot holds, if it must be tracked.
    pub fn of(narrow: &NarrowPhase, slot: usize, pair: &Pair) -> Option<Self> {
        let (body, other) = (&narrow.store.bodies[slot], narrow.other(pair));
        let (travel, touching) =
            ((other.velocity - body.velocity).norm() * narrow.horizon, body.radius + other.radius);
        (travel > TRACKED_TURN * touching && narrow.model.solver.tolerance.is_none()).then(|| {
            Self {
                constraint: pair.constraint,
                apart: <[f64; 3]>::from(other.position - body.position).map(T::of),
                touching: T::of(touching),
            }
        })
    }
}

/// Some tracked pairs, one to a lane.
#[derive(Default)]
struct Followed<T> {
    ends: Ends,
    apart: [Lanes<T>; 3],
    touching: Lanes<T>,
    normal: [Lanes<T>; 3],
    impulse: [Lanes<T>; 3],
    gap: Lanes<T>,
}

impl<T: Real> Group<T> {
    /// Before the first sweep of a substep, aims pairs from where their grains are now, for the
    /// next `horizon` seconds.
    #[inline(always)]
    pub fn follow(
        &mut self,
        pairs: &[TrackedPair<T>],
        records: &mut Window<T>,
        horizon: T,
        law: &Law<T>,
        simd: Simd,
    ) {
        for pairs in pairs.chunks(LANES) {
            let place = |pair: &TrackedPair<T>| {
                (pair.constraint as usize / LANES, pair.constraint as usize % LANES)
            };
            let mut old = Followed {
                ends: [[(records.first * END_SCALE) as u32; LANES]; 2],
                ..Followed::default()
            };
            for (to, pair) in pairs.iter().enumerate().take(LANES) {
                let (at, lane) = place(pair);
                let (batch, ends) = (&self.batches[at], &self.ends.batches()[at]);
                for axis in 0..3 {
                    old.apart[axis][to] = pair.apart[axis];
                    old.normal[axis][to] = batch.normal[axis][lane];
                    old.impulse[axis][to] = batch.impulse[axis][lane];
                }
                (old.ends[0][to], old.ends[1][to]) = (ends[0][lane], ends[1][lane]);
                (old.touching[to], old.gap[to]) = (pair.touching, batch.gap[lane]);
            }
            let moves = records.view().moved(&old.ends, simd);
            let motions = View { now: records.before, ..records.view() }.motions(&old.ends, simd);

            let [mut normals, mut spins] = [[[T::ZERO; LANES]; 3]; 2];
            let [mut gaps, mut last_gaps, mut carried, mut pushes] = [[T::ZERO; LANES]; 4];
            for lane in 0..LANES {
                let (moved, was) = (across(&moves, lane), across(&old.normal, lane));
                let velocity = [motions[0][lane], motions[1][lane], motions[2][lane]];
                let [x, y, z] = across(&old.apart, lane);
                let (apart, touching) =
                    ([x + moved[0], y + moved[1], z + moved[2]], old.touching[lane]);
                let excess = dot(apart, apart, -(touching * touching));
                let (normal, gap, _) = aim(apart, velocity, touching, excess, horizon);
                let turn = [normal[0] - was[0], normal[1] - was[1], normal[2] - was[2]];
                // The warm start has given the grains this impulse, but at the old point of contact.
                let (impulse, mass) =
                    (across(&old.impulse, lane), T::of(TURNING) / motions[MOBILITY][lane]);
                for axis in 0..3 {
                    let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
                    normals[axis][lane] = normal[axis];
                    spins[axis][lane] =
                        impulse[next] * mass * turn[last] - impulse[last] * mass * turn[next];
                }
                (gaps[lane], pushes[lane]) =
                    (gap - dot(normal, moved, T::ZERO), dot(was, impulse, T::ZERO));
                // A pair that has just joined has no gaps behind it. A seam's velocities are guesses.
                let old_gap = dot(was, moved, old.gap[lane]);
                let turning = dot(turn, velocity, T::ZERO).fma(law.substep, old_gap);
                let is_new = old_gap > T::of(0.5 * FAR);
                last_gaps[lane] = gap
                    - if is_new { dot(normal, velocity, T::ZERO) * law.substep } else { turning };
                carried[lane] = if is_new { T::ZERO } else { T::ONE };
            }

            for (from, pair) in pairs.iter().enumerate().take(LANES) {
                let (at, lane) = place(pair);
                if let Some(bounce) = self.bounces.get_mut(at) {
                    // A blow that has begun is ended along the same line.
                    if pushes[from] != T::ZERO && bounce.impacts.get(lane).is_open(pushes[from]) {
                        continue;
                    }
                    bounce.last_gap[lane] =
                        bounce.last_gap[lane].fma(carried[from], last_gaps[from]);
                }
                let batch = &mut self.batches[at];
                (0..3).for_each(|axis| batch.normal[axis][lane] = normals[axis][from]);
                batch.gap[lane] = gaps[from];
                for ends in &old.ends {
                    let record =
                        &mut records.now[ends[from] as usize / END_SCALE - records.first].0;
                    let mobility = record[MOBILITY];
                    (0..3).for_each(|axis| record[4 + axis] += spins[axis][from] * mobility);
                }
            }
        }
    }
}
