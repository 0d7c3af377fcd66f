//! Pairs of spheres that move so fast round each other that their normals must follow.
//!
//! On the tangent plane of the step's start they would lift, and drop again in the next step. That
//! is a drag in proportion to the step, and would slow a hopper by 5 %.

use super::batch::{FAR, Group};
use super::geometry::aim;
use super::law::{Law, TURNING, Triple, dot, each_axis};
use super::records::{MOBILITY, Shared};
use crate::collision::{NarrowPhase, Pair};
use crate::simd::{LANES, Real};

/// A pair is followed if it would turn by this many radians in the step.
pub(super) const FOLLOWED_TURN: f64 = 0.01;

/// A swept pair as the step found it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Course<T> {
    pub constraint: u32,
    /// From the holder's centre to the partner's, m.
    pub apart: Triple<T>,
    /// The sum of the radii.
    pub touching: T,
}

impl<T: Real> Course<T> {
    /// Of the swept pair of spheres that a slot holds, if it must be followed.
    pub fn of(narrow: &NarrowPhase, slot: usize, pair: &Pair) -> Option<Self> {
        let (body, other) = (&narrow.store.bodies[slot], narrow.other(pair));
        let (travel, touching) =
            ((other.velocity - body.velocity).norm() * narrow.horizon, body.radius + other.radius);
        (travel > FOLLOWED_TURN * touching && narrow.model.solver.tolerance.is_none()).then(|| {
            Self {
                constraint: pair.constraint,
                apart: <[f64; 3]>::from(other.position - body.position).map(T::of),
                touching: T::of(touching),
            }
        })
    }
}

impl<T: Real> Group<T> {
    /// Before the first sweep of a substep, aims a pair from where its bodies are now, for the next
    /// `horizon` seconds.
    ///
    /// # Safety
    /// As for [`Self::run`].
    #[inline(always)]
    unsafe fn follow(&mut self, course: &Course<T>, records: Shared<T>, horizon: T, law: &Law<T>) {
        let [a, b] = self.records_at(course.constraint as usize);
        // SAFETY: the caller vouches for the ends.
        let ([own, other], [from, to]) = unsafe {
            (
                [&(*records.before.add(a)).0, &(*records.before.add(b)).0],
                [&(*records.shift.add(a)).0, &(*records.shift.add(b)).0],
            )
        };
        let moved = each_axis(|axis| to[axis] - from[axis]);
        let apart = each_axis(|axis| course.apart[axis] + moved[axis]);
        let velocity = each_axis(|axis| other[axis] - own[axis]);
        let sizes = (course.touching, dot(apart, apart, -(course.touching * course.touching)));
        let (normal, gap, _) = aim((apart, velocity), sizes, horizon);

        let (batch, lane) = (
            &mut self.batches[course.constraint as usize / LANES],
            course.constraint as usize % LANES,
        );
        let seen = dot(each_axis(|axis| batch.normal[axis][lane]), moved, batch.gap[lane]);
        let turn = each_axis(|axis| normal[axis] - batch.normal[axis][lane]);
        (0..3).for_each(|axis| batch.normal[axis][lane] = normal[axis]);
        batch.gap[lane] = gap - dot(normal, moved, T::ZERO);

        // The warm start has given the bodies this impulse, but at the old point of contact.
        let mass = T::of(TURNING) / (own[MOBILITY] + other[MOBILITY]);
        let impulse = each_axis(|axis| batch.impulse[axis][lane] * mass);
        for (record, mobility) in [(a, own[MOBILITY]), (b, other[MOBILITY])] {
            // SAFETY: likewise, and no other thread touches those.
            let spin = unsafe { &mut (&mut (*records.now.add(record)).0)[4..] };
            for (axis, spin) in spin[..3].iter_mut().enumerate() {
                let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
                *spin += (impulse[next] * turn[last] - impulse[last] * turn[next]) * mobility;
            }
        }
        if let Some(bounce) = self.bounces.get_mut(course.constraint as usize / LANES) {
            // A pair that has just been called has no gaps behind it. A seam's velocities are guesses.
            let called = seen > T::of(0.5 * FAR);
            let opened = if called {
                dot(normal, velocity, T::ZERO) * law.substep
            } else {
                seen - bounce.last_gap[lane]
            };
            bounce.last_gap[lane] = gap - opened;
        }
    }

    /// [`Self::follow`] for all of the group's courses from this one on.
    ///
    /// # Safety
    /// As for [`Self::run`].
    #[inline(always)]
    pub unsafe fn follow_from(
        &mut self,
        first: usize,
        records: Shared<T>,
        horizon: T,
        law: &Law<T>,
    ) {
        for index in first..self.courses.len() {
            let course = self.courses[index];
            let (at, lane) =
                (course.constraint as usize / LANES, course.constraint as usize % LANES);
            // A blow that has begun is ended along the same line.
            let pushes = || self.batches[at].impulse.iter().any(|part| part[lane] != T::ZERO);
            if self.bounces.get(at).is_some_and(|bounce| bounce.armed[lane] > T::ZERO && pushes()) {
                continue;
            }
            // SAFETY: the caller vouches for the same.
            unsafe { self.follow(&course, records, horizon, law) };
        }
    }
}
