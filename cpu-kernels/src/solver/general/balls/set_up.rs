//! From manifolds to the lanes of [`Balls`].

use super::{Balls, Batch, Centres};
use crate::collision::{End, Manifold, NarrowPhase};
use crate::simd::{LANES, Real};
use crate::solver::batch::{FAR, RUN};
use crate::solver::colouring::Colouring;
use crate::solver::general::{set_up, sides};
use scree_core::Vec3;
use scree_core::contact::ContactPoint;
use scree_core::contact::spring::Meeting;
use scree_core::model::Laws;
use std::ops::Range;

/// Whether a slot's manifold, which has springs and no torque, can be swept as [`Balls`]. The copies
/// on a seam do not have the velocities of the substep before.
#[inline]
pub(in crate::solver) fn suit(narrow: &NarrowPhase, slot: usize, manifold: &Manifold) -> bool {
    let (End::Grain(other), laws) = (manifold.pair.partner(), narrow.laws(manifold)) else {
        return false;
    };
    let (store, Laws { cohesion, crushing, .. }) = (narrow.store, *laws);
    let is_ball = |slot: usize| store.inertias.get(&store.bodies[slot]).is_none();
    cohesion == 0.0
        && crushing.is_infinite()
        && (store.inertias.is_empty() || is_ball(slot) && is_ball(other))
}

/// Greatest for a pair that touches. Those that are about as far apart can sleep together.
#[inline]
pub(in crate::solver) fn nearness(point: &ContactPoint, diameter: f64) -> u32 {
    u32::MAX - ((point.gap / diameter).max(0.0).sqrt() * 16.0).ceil() as u32
}

impl<T: Real> Balls<T> {
    pub fn clear(&mut self) {
        self.centres.clear();
        self.batches.clear();
        self.awake.clear();
        self.runs.clear();
    }

    /// Makes batches of padding for contacts that are ordered by colour, and whose grains are among
    /// `records`.
    #[inline(always)]
    pub fn arrange(&mut self, colouring: &Colouring, batches: usize, records: Range<usize>) {
        self.ends.reset(records);
        self.ends.grow_to(batches);
        for (&constraint, ends) in colouring.constraints.iter().zip(&colouring.ends) {
            self.ends.set(constraint as usize, ends.map(|end| end as usize));
        }
        let mut first = 0;
        for end in colouring.counts.iter().map(|&end| (end as usize).div_ceil(LANES)) {
            self.runs.extend((first..end).step_by(RUN).map(|at| at..end.min(at + RUN)));
            first = end;
        }
        let (apart, far) = ([[T::ONE; LANES]; 3], [T::of(FAR); LANES]);
        self.centres.resize(batches, Centres { apart, excess: far, watched: far });
        self.batches.resize(batches, Batch::default());
        self.awake.resize(batches, true);
    }

    /// Sets up the manifold that a slot holds, and raises `springiness` to its own.
    #[inline(always)]
    pub fn fill(
        &mut self,
        narrow: &NarrowPhase,
        slot: usize,
        manifold: &Manifold,
        point: &ContactPoint,
        springiness: &mut f64,
    ) {
        let constraint = manifold.pair.constraint as usize;
        let (at, lane) = (constraint / LANES, constraint % LANES);
        let (centres, batch) = (&mut self.centres[at], &mut self.batches[at]);
        let (grain, other) = (&narrow.store.bodies[slot], narrow.other(&manifold.pair));
        let (touching, unit) =
            (grain.radius + other.radius, grain.mass * other.mass / (grain.mass + other.mass));
        let (radius, per_mass) = (grain.radius * other.radius / touching, unit.recip());
        let (laws, slip) = (narrow.laws(manifold), Vec3::zeros());
        let meeting = Meeting { point, laws, radius, per_mass, mobility: per_mass, slip };
        meeting.survey(manifold.diameter, springiness);
        let spring = meeting.spring(per_mass);

        set_up::put(&mut centres.apart, lane, point.normal * (touching + point.gap));
        centres.excess[lane] = T::of(point.gap * (2.0 * touching + point.gap));
        batch.touching[lane] = T::of(touching);
        batch.inherited[lane] = T::of(point.past.inherited.into());
        batch.friction[lane] = T::of(manifold.surface.friction);
        batch.unit[lane] = T::of(unit);
        [batch.stiffness[0][lane], batch.stiffness[1][lane]] = spring.stiffness;
        [batch.dashpots[0][lane], batch.dashpots[1][lane]] = spring.dashpots;
        batch.hertzian[lane] = spring.hertzian;
        sides::put(&mut batch.stretch, lane, spring.stretch);
        set_up::put(&mut batch.normal, lane, point.normal);
        set_up::put(&mut batch.impulse, lane, point.past.force * per_mass);
    }
}
