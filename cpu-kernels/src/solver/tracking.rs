//! Pairs of spheres that move so fast round each other that their normals must follow.
//!
//! On the tangent plane of the step's start they would lift, and drop again in the next step. That
//! is a drag in proportion to the step, and would slow a hopper by 5 %.

use super::batch::{FAR, Group};
use super::geometry::{TRACKED_TURN, aim};
use super::law::{Law, TURNING, Triple, dot, each_axis};
use super::records::{MOBILITY, Window};
use crate::collision::{NarrowPhase, Pair};
use crate::simd::{LANES, Real};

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

    /// Before the first sweep of a substep, aims the pair from where its grains are now, for the
    /// next `horizon` seconds.
    #[inline(always)]
    pub fn follow(&self, group: &mut Group<T>, records: &mut Window<T>, horizon: T, law: &Law<T>) {
        let (at, lane) = (self.constraint as usize / LANES, self.constraint as usize % LANES);
        let [a, b] = group.records_at(self.constraint as usize);
        let [a, b] = [a - records.first, b - records.first];
        let (batch, bounce) = (&mut group.batches[at], group.bounces.get_mut(at));
        // A blow that has begun is ended along the same line.
        let [normal, impulse] =
            [&batch.normal, &batch.impulse].map(|it| each_axis(|axis| it[axis][lane]));
        let push = dot(normal, impulse, T::ZERO);
        if push != T::ZERO && bounce.as_ref().is_some_and(|it| it.impacts.get(lane).is_open(push)) {
            return;
        }
        let [own, other] = [&records.before[a].0, &records.before[b].0];
        let [from, to] = [&records.shift[a].0, &records.shift[b].0];
        let moved = each_axis(|axis| to[axis] - from[axis]);
        let apart = each_axis(|axis| self.apart[axis] + moved[axis]);
        let velocity = each_axis(|axis| other[axis] - own[axis]);
        let excess = dot(apart, apart, -(self.touching * self.touching));
        let (normal, gap, _) = aim(apart, velocity, self.touching, excess, horizon);

        let old_gap = dot(each_axis(|axis| batch.normal[axis][lane]), moved, batch.gap[lane]);
        let turn = each_axis(|axis| normal[axis] - batch.normal[axis][lane]);
        (0..3).for_each(|axis| batch.normal[axis][lane] = normal[axis]);
        batch.gap[lane] = gap - dot(normal, moved, T::ZERO);

        // The warm start has given the grains this impulse, but at the old point of contact.
        let mass = T::of(TURNING) / (own[MOBILITY] + other[MOBILITY]);
        let impulse = each_axis(|axis| batch.impulse[axis][lane] * mass);
        for (record, mobility) in [(a, own[MOBILITY]), (b, other[MOBILITY])] {
            for (axis, spin) in records.now[record].0[4..7].iter_mut().enumerate() {
                let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
                *spin += (impulse[next] * turn[last] - impulse[last] * turn[next]) * mobility;
            }
        }
        if let Some(bounce) = bounce {
            // A pair that has just joined has no gaps behind it. A seam's velocities are guesses.
            let is_new = old_gap > T::of(0.5 * FAR);
            let opened = if is_new {
                dot(normal, velocity, T::ZERO) * law.substep
            } else {
                dot(turn, velocity, T::ZERO).fma(law.substep, old_gap - bounce.last_gap[lane])
            };
            bounce.last_gap[lane] = gap - opened;
        }
    }
}
