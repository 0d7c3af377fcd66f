//! A group in which every pair is two spheres with a [`Spring`] and no other law, as in most beds
//! with Hertz contact.
//!
//! Their normals and gaps come straight from the centres, and their masses are those of plain
//! spheres. A batch in which nothing touches sleeps, and only its gaps are watched.

mod set_up;
mod sweep;

pub(super) use set_up::{nearness, suit};

use super::Vectors;
use super::sides::{get, put, vector};
use crate::simd::{LANES, Lanes, Real, Relative, Simd};
use crate::solver::gather::EndList;
use crate::solver::records::Records;
use scree_core::Vec3;
use scree_core::contact::law::Substep;
use scree_core::contact::scalar::{Triple, dot, plus, plus_cross, times};
use scree_core::contact::spring::Spring;
use scree_core::touch::slides;
use std::ops::Range;

/// What tells the gaps of a batch.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
struct Centres<T> {
    /// From the holder's to the partner's at the start of the step, m.
    apart: Vectors<T>,
    /// The square of that, less that of the sum of the radii. Taken apart, they would lose its digits.
    excess: Lanes<T>,
    /// The same when it was last watched.
    watched: Lanes<T>,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
struct Batch<T> {
    /// The sum of the radii.
    touching: Lanes<T>,
    /// See [`scree_core::state::Past::inherited`].
    inherited: Lanes<T>,
    friction: Lanes<T>,
    /// The reduced mass, kg.
    unit: Lanes<T>,
    stiffness: [Lanes<T>; 2],
    dashpots: [Lanes<T>; 2],
    hertzian: Lanes<T>,
    stretch: Vectors<T>,
    /// That at which the impulse acts.
    normal: Vectors<T>,
    /// On the partner, over the reduced mass. Until the warm start, per second.
    impulse: Vectors<T>,
}

#[derive(Debug, Default)]
pub(in crate::solver) struct Balls<T> {
    ends: EndList,
    centres: Vec<Centres<T>>,
    batches: Vec<Batch<T>>,
    /// For each batch, whether any of its pairs touches or has an impulse.
    awake: Vec<bool>,
    /// Batches that share no grain.
    runs: Vec<Range<usize>>,
    /// For each batch, the forces for the histories, N.
    kept: Vec<Vectors<T>>,
}

impl<T: Real> Centres<T> {
    #[inline(always)]
    fn excess_after(&self, lane: usize, moved: Triple<T>) -> T {
        dot(moved, plus(moved, T::of(2.0), get(&self.apart, lane)), self.excess[lane])
    }

    /// A pair's normal, and its gap as the law sees it.
    #[inline(always)]
    fn plane(&self, batch: &Batch<T>, lane: usize, moved: Triple<T>) -> (Triple<T>, T) {
        let apart = plus(get(&self.apart, lane), T::ONE, moved);
        let distance = dot(apart, apart, T::TINY).sqrt();
        let sum = distance + batch.touching[lane];
        let scale = T::ONE / (distance * sum);
        let gap = self.excess_after(lane, moved).fma(scale * distance, batch.inherited[lane]);
        (times(scale * sum, apart), gap)
    }
}

#[inline(always)]
fn slip<T: Real>(relative: &Relative<T>, lane: usize, normal: Triple<T>) -> Triple<T> {
    plus_cross(get(&relative.velocity, lane), normal, get(&relative.spin, lane))
}

impl<T: Real> Batch<T> {
    #[inline(always)]
    fn spring(&self, lane: usize, velocity: Triple<T>) -> Spring<T> {
        Spring {
            stiffness: [self.stiffness[0][lane], self.stiffness[1][lane]],
            dashpots: [self.dashpots[0][lane], self.dashpots[1][lane]],
            hertzian: self.hertzian[lane],
            stretch: get(&self.stretch, lane),
            velocity,
        }
    }
}

impl<T: Real> Balls<T> {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    /// Finds what the histories would keep if the step ended with the current substep.
    pub fn conclude(&mut self, records: &Records<T>, law: &Substep<T>, simd: Simd) {
        self.kept.resize(self.batches.len(), Default::default());
        simd.run(
            #[inline(always)]
            |simd| {
                let mut now = Relative::default();
                for (at, (batch, kept)) in self.batches.iter().zip(&mut self.kept).enumerate() {
                    records.view().gather::<false>(&self.ends.batches()[at], &mut now, simd);
                    let (centres, mut forces) = (&self.centres[at], Vectors::default());
                    for lane in 0..LANES {
                        let moved =
                            plus(get(&now.shift, lane), law.substep, get(&now.velocity, lane));
                        let (normal, gap) = centres.plane(batch, lane, moved);
                        let mut spring = batch.spring(lane, slip(&now, lane, normal));
                        spring.take_up(normal, times(law.substep, spring.velocity), gap, law);
                        let pressing =
                            dot(get(&batch.normal, lane), get(&batch.impulse, lane), T::ZERO);
                        let force = spring.kept(normal, pressing, gap, law);
                        put(&mut forces, lane, times(batch.unit[lane], force));
                    }
                    *kept = forces;
                }
            },
        )
    }

    /// Of a constraint, as [`Self::conclude`] has found it.
    #[inline(always)]
    pub fn kept(&self, constraint: usize) -> Vec3 {
        vector(&self.kept[constraint / LANES], constraint % LANES)
    }

    /// See [`super::GeneralConstraints::wear_rate`].
    pub fn wear_rate(&self, constraint: usize, records: &Records<T>, substep: f64) -> f64 {
        let (batch, lane) = (&self.batches[constraint / LANES], constraint % LANES);
        let (normal, impulse) = (vector(&batch.normal, lane), vector(&batch.impulse, lane));
        if !slides(&impulse, &normal, batch.friction[lane].wide()) {
            return 0.0;
        }
        let [own, other] = self.ends.get(constraint).map(|at| records.motion_of(at, substep));
        let slip = other[1] - own[1] + normal.cross(&(own[2] + other[2]));
        batch.unit[lane].wide() * impulse.dot(&normal) / substep * slip.cross(&normal).norm()
    }
}
