//! Pairs of spheres that could meet within the step, but not for a while.
//!
//! They are a third of all pairs, and most never do meet. So they have no constraints: their gaps
//! are checked a few times a step, and a pair joins the sweep when its grains, at the pace that
//! the search allowed them, could close its gap before the next check. Its normal is found then,
//! so grains that only pass each other are not turned aside.

use super::batch::Group;
use super::geometry::{PairGeometry, Separations};
use super::law::{Law, dot, each_axis};
use super::records::{RADIUS, Records, Window};
use super::tracking::TrackedPair;
use crate::collision::{NarrowPhase, Slots, each_bit};
use crate::simd::{END_SCALE, LANES, Lanes, Real, Relative, Scalar, Simd, prefetch};
use crate::tiling::make_room;
use scree_core::backend::Pass;

/// In a step. More cost more than the constraints that they save.
pub(super) const CHECKS: f64 = 10.0;

/// Whether pairs may stand by.
pub(super) fn is_safe(narrow: &NarrowPhase) -> bool {
    !narrow.again && narrow.model.allows_standby()
}

impl<T: Real> Separations<T> {
    /// The square of a pair's distance, once the partners have moved so far from the holders.
    #[inline(always)]
    fn squared(&self, moved: &[Lanes<T>; 3], lane: usize) -> T {
        let apart = each_axis(
            #[inline(always)]
            |axis| self.apart[axis][lane] + moved[axis][lane],
        );
        dot(apart, apart, T::ZERO)
    }

    /// A bit for each waiting pair whose gap is then under a positive share of its reach.
    #[inline(always)]
    fn within(&self, moved: &[Lanes<T>; 3], share: T, simd: Simd) -> u32 {
        let [mut squares, mut limits] = [[T::ZERO; LANES]; 2];
        for lane in 0..LANES {
            let limit = self.reach[lane].fma(share, self.touching[lane]).at_least(T::ZERO);
            (squares[lane], limits[lane]) = (self.squared(moved, lane), limit * limit);
        }
        T::less(&squares, &limits, simd)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Standby<T> {
    separations: Vec<Separations<T>>,
    /// For each of those, the friction and the restitution; or one for all.
    surfaces: Vec<[Lanes<T>; 2]>,
    /// How many have not joined.
    waiting: usize,
    /// The swept pairs whose normals the checks renew.
    pub tracked: Vec<TrackedPair<T>>,
    /// How many updates of a contact have been saved.
    pub spared: u64,
    /// Seconds.
    horizon: f64,
    /// For so many seconds more, none can meet.
    safe: f64,
    /// Of the horizon, before the current substep.
    left: f64,
    checks: u32,
}

impl<T: Real> Standby<T> {
    /// Empties it, for a step of at most `horizon` seconds.
    pub fn open(&mut self, horizon: f64) {
        self.separations.clear();
        self.surfaces.clear();
        self.tracked.clear();
        (self.waiting, self.spared, self.checks) = (0, 0, 0);
        (self.horizon, self.left, self.safe) = (horizon, horizon, horizon / CHECKS);
    }

    /// Takes the pairs in some lanes, which are safe until the first check.
    #[inline(always)]
    pub fn add(
        &mut self,
        pairs: &PairGeometry<T>,
        lanes: u32,
        narrow: &NarrowPhase,
        sole: Option<&[Lanes<T>; 2]>,
    ) {
        if lanes == 0 {
            return;
        }
        let mut start = pairs.start;
        for (lane, reach) in start.reach.iter_mut().enumerate() {
            *reach = if lanes & 1 << lane != 0 { *reach } else { T::of(f64::NEG_INFINITY) };
        }
        if self.separations.len() == self.separations.capacity() {
            self.separations.reserve_exact(4 + self.separations.len() / 8);
        }
        self.separations.push(start);
        match sole {
            None => self.surfaces.push(pairs.surfaces(narrow, lanes)),
            Some(sole) => self.surfaces.resize(1, *sole),
        }
        self.waiting += lanes.count_ones() as usize;
    }

    /// Adds those that have not joined to a list, in no order.
    #[inline(always)]
    pub fn list(&self, pairs: &mut Vec<Slots>, simd: Simd) {
        pairs.reserve(self.waiting);
        for start in &self.separations {
            prefetch(std::ptr::from_ref(start).wrapping_add(3));
            let mut slots = [[0; 2]; LANES];
            for (lane, slots) in slots.iter_mut().enumerate() {
                *slots = start.slots(lane);
            }
            // The last lanes fill the places of those that do not wait.
            let (mut count, waits) =
                (LANES, T::less(&[T::of(f64::NEG_INFINITY); LANES], &start.reach, simd));
            let mut gaps = !waits & ((1 << LANES) - 1);
            while gaps != 0 {
                count -= 1;
                slots[gaps.ilog2() as usize] = slots[count];
                gaps ^= 1 << gaps.ilog2();
            }
            pairs.extend_from_slice(&slots);
            pairs.truncate(pairs.len() - (LANES - count));
        }
    }

    /// Whether most of its lanes are unused.
    pub fn is_sparse(&self) -> bool {
        self.separations.len() * LANES > 2 * (self.waiting + LANES)
    }

    /// Gives back the room that it has not needed.
    pub fn trim(&mut self) {
        let count = self.separations.len();
        make_room(&mut self.separations, count);
    }

    /// The worst overlap of those at the end of the substep, over the smaller diameter. There is
    /// none unless a knock has been harder than the search expected.
    #[inline(always)]
    pub fn overlap(&self, records: &Records<T>, law: &Law<T>, simd: Simd) -> f64 {
        let (mut relative, mut worst) = (Relative::default(), 0.0);
        for start in &self.separations {
            records.view().gather::<false>(&start.ends, &mut relative, simd);
            let moves = relative.shift.as_flattened_mut().iter_mut();
            for (moved, velocity) in moves.zip(relative.velocity.as_flattened()) {
                *moved = velocity.fma(law.substep, *moved);
            }
            let mut closed = start.within(&relative.shift, T::TINY, simd);
            while closed != 0 {
                let lane = closed.trailing_zeros() as usize;
                closed &= closed - 1;
                let [a, b] =
                    start.ends.map(|ends| records.now[ends[lane] as usize / END_SCALE].0[RADIUS]);
                let gap = start.squared(&relative.shift, lane).sqrt() - start.touching[lane];
                worst = worst.at_least(-0.5 * gap.wide() / a.at_most(b).wide());
            }
        }
        worst
    }

    /// Comes before `pass` goes over the group, and checks the gaps if that is due. Every other
    /// check follows all tracked pairs.
    #[inline(always)]
    pub fn prepare(
        &mut self,
        group: &mut Group<T>,
        records: &mut Window<T>,
        law: &Law<T>,
        pass: Pass,
        simd: Simd,
    ) {
        if matches!(pass, Pass::First | Pass::Next) {
            let (substep, horizon) = (law.substep.wide(), self.horizon);
            if self.safe < substep {
                let interval = substep * (horizon / CHECKS / substep).round().max(1.0);
                let first = if self.checks % 2 == 1 { 0 } else { self.tracked.len() };
                self.check(group, records, interval / horizon, simd);
                group.follow(&self.tracked[first..], records, T::of(self.left), law, simd);
                (self.safe, self.checks) = (interval + 0.5 * substep, self.checks + 1);
            }
            self.safe -= substep;
            self.left -= substep;
        }
        if pass != Pass::Warm {
            self.spared += self.waiting as u64;
        }
    }

    /// Lets every pair join. The records have their last velocities in `before`.
    pub fn admit_all(
        &mut self,
        group: &mut Group<T>,
        records: &mut Window<T>,
        law: &Law<T>,
        simd: Simd,
    ) {
        let first = self.tracked.len();
        self.check(group, records, f64::INFINITY, simd);
        group.follow(&self.tracked[first..], records, T::of(self.horizon), law, simd);
    }

    /// Admits the pairs whose gaps are under `share` of their reach. They must then be followed.
    #[inline(always)]
    fn check(&mut self, group: &mut Group<T>, records: &Window<T>, share: f64, simd: Simd) {
        let mut due = Vec::new();
        for (index, start) in self.separations.iter().enumerate() {
            prefetch(self.separations.as_ptr().wrapping_add(index + 3));
            let moved = records.view().moved(&start.ends, simd);
            each_bit(start.within(&moved, T::of(share), simd), |lane| {
                due.push((start.slots(lane), index as u32, lane as u32));
            });
        }
        // The order in which they wait is no part of the state.
        due.sort_unstable();
        for (slots, index, lane) in due {
            let (start, lane) = (&mut self.separations[index as usize], lane as usize);
            start.reach[lane] = T::of(f64::NEG_INFINITY);
            self.waiting -= 1;
            let [friction, restitution] =
                &self.surfaces[(index as usize).min(self.surfaces.len() - 1)];
            let constraint = group.add(slots.map(|slot| slot as usize), simd);
            group.batches[constraint / LANES].friction[constraint % LANES] = friction[lane];
            if let Some(bounce) = group.bounces.get_mut(constraint / LANES) {
                bounce.fill(constraint % LANES, restitution[lane], T::ZERO, T::ZERO);
            }
            let (apart, touching) =
                (each_axis(|axis| start.apart[axis][lane]), start.touching[lane]);
            self.tracked.push(TrackedPair { constraint: constraint as u32, apart, touching });
        }
    }
}
