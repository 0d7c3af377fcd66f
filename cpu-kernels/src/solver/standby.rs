//! Pairs of spheres that could meet within the step, but not for a while.
//!
//! They are a third of all pairs, and most never do meet. So they have no constraints: their gaps
//! are checked a few times a step, and a pair joins the sweep when its grains, at the pace that
//! the search allowed them, could close its gap before the next check. Its normal is found then,
//! so grains that only pass each other are not turned aside.

use super::batch::Group;
use super::gather::Quad;
use super::geometry::Separations;
use super::law::{Law, dot, each_axis};
use super::records::{RADIUS, Records, Window};
use super::tracking::TrackedPair;
use crate::collision::NarrowPhase;
use crate::simd::{END_SCALE, LANES, Lanes, Real, Relative, Scalar, Simd};
use crate::tiling::make_room;
use scree_core::Model;
use scree_core::backend::Pass;

/// In a step. More cost more than the constraints that they save.
pub(super) const CHECKS: f64 = 10.0;

/// Whether pairs may stand by. A moving wall can knock a grain faster than the search allowed. The
/// step is then tried again with every pair set up, unless the user has fixed the substep.
pub(super) fn is_safe(narrow: &NarrowPhase) -> bool {
    let Model { solver, movements, .. } = narrow.model;
    let fixed = solver.step.is_some() && solver.substeps.is_some();
    !narrow.again && solver.tolerance.is_none() && (movements.is_empty() || !fixed)
}

impl<T: Real> Separations<T> {
    /// The true gaps, once the partners have moved so far from the holders.
    #[inline(always)]
    fn gaps(&self, moved: &[Lanes<T>; 3]) -> Lanes<T> {
        let mut gaps = [T::ZERO; LANES];
        for (lane, gap) in gaps.iter_mut().enumerate() {
            let apart = each_axis(
                #[inline(always)]
                |axis| self.apart[axis][lane] + moved[axis][lane],
            );
            *gap = dot(apart, apart, T::ZERO).sqrt() - self.touching[lane];
        }
        gaps
    }
}

/// What is read of a pair only if it joins the sweep.
#[derive(Clone, Copy, Debug)]
pub(super) struct WaitingPair<T> {
    /// Among the pairs of its holder's tile.
    pub pair: u32,
    pub friction: T,
    pub restitution: T,
}

/// A pair that has been given a constraint.
#[derive(Clone, Copy, Debug)]
pub(super) struct AdmittedPair {
    pub holder: u32,
    /// See [`WaitingPair::pair`].
    pub pair: u32,
    pub constraint: u32,
}

#[derive(Debug, Default)]
pub(super) struct Standby<T> {
    separations: Vec<Separations<T>>,
    pairs: Vec<WaitingPair<T>>,
    pub admitted: Vec<AdmittedPair>,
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
    /// Empties it, with room for `count` pairs that are safe until the first check.
    pub fn open(&mut self, count: usize, horizon: f64) {
        self.separations.clear();
        self.pairs.clear();
        self.admitted.clear();
        self.tracked.clear();
        (self.spared, self.checks) = (0, 0);
        make_room(&mut self.separations, count.div_ceil(LANES));
        make_room(&mut self.pairs, count);
        let unused = Separations { reach: [T::of(f64::NEG_INFINITY); LANES], ..Default::default() };
        self.separations.resize(count.div_ceil(LANES), unused);
        (self.horizon, self.left, self.safe) = (horizon, horizon, horizon / CHECKS);
    }

    #[inline(always)]
    pub fn add(&mut self, from: &Separations<T>, lane: usize, pair: WaitingPair<T>) {
        let (to, place) =
            (&mut self.separations[self.pairs.len() / LANES], self.pairs.len() % LANES);
        (0..2).for_each(|end| to.ends[end][place] = from.ends[end][lane]);
        (0..3).for_each(|axis| to.apart[axis][place] = from.apart[axis][lane]);
        (to.touching[place], to.reach[place]) = (from.touching[lane], from.reach[lane]);
        self.pairs.push(pair);
    }

    /// Gives the unused lanes grains that the group may read.
    pub fn close(&mut self) {
        let filled = self.pairs.len() % LANES;
        if let Some(last) = self.separations.last_mut().filter(|_| filled > 0) {
            for ends in &mut last.ends {
                let first = ends[0];
                ends[filled..].fill(first);
            }
        }
    }

    /// How many have not joined.
    pub fn waiting(&self) -> usize {
        self.pairs.len() - self.admitted.len()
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
            let gaps = start.gaps(&relative.shift);
            let mut closed = T::less(&gaps, &[T::ZERO; LANES], simd)
                & T::less(&[T::ZERO; LANES], &start.reach, simd);
            while closed != 0 {
                let lane = closed.trailing_zeros() as usize;
                closed &= closed - 1;
                let [a, b] =
                    start.ends.map(|ends| records.now[ends[lane] as usize / END_SCALE].0[RADIUS]);
                worst = worst.at_least(-0.5 * gaps[lane].wide() / a.at_most(b).wide());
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
                for pair in &self.tracked[first..] {
                    pair.follow(group, records, T::of(self.left), law);
                }
                (self.safe, self.checks) = (interval + 0.5 * substep, self.checks + 1);
            }
            self.safe -= substep;
            self.left -= substep;
        }
        if pass != Pass::Warm {
            self.spared += self.waiting() as u64;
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
        for pair in &self.tracked[first..] {
            pair.follow(group, records, T::of(self.horizon), law);
        }
    }

    /// Admits the pairs whose gaps are under `share` of their reach. They must then be followed.
    #[inline(always)]
    fn check(&mut self, group: &mut Group<T>, records: &Window<T>, share: f64, simd: Simd) {
        for index in 0..self.separations.len() {
            let start = &self.separations[index];
            let mut shifts = [[[T::ZERO; LANES]; 4]; 2];
            for (ends, shift) in start.ends.iter().zip(&mut shifts) {
                records.view().gather_quad(Quad::Shift, ends, shift, simd);
            }
            let (mut moved, mut limits) = ([[T::ZERO; LANES]; 3], start.reach);
            for lane in 0..LANES {
                (0..3).for_each(|axis| {
                    moved[axis][lane] = shifts[1][axis][lane] - shifts[0][axis][lane]
                });
                limits[lane] = limits[lane] * T::of(share);
            }
            let mut due = T::less(&start.gaps(&moved), &limits, simd);
            while due != 0 {
                self.admit(group, index, due.trailing_zeros() as usize);
                due &= due - 1;
            }
        }
    }

    #[inline(always)]
    fn admit(&mut self, group: &mut Group<T>, index: usize, lane: usize) {
        let start = &mut self.separations[index];
        start.reach[lane] = T::of(f64::NEG_INFINITY);
        let [holder, partner] = [0, 1].map(|end| start.ends[end][lane] as usize / END_SCALE);
        let WaitingPair { pair, friction, restitution } = self.pairs[index * LANES + lane];
        let constraint = group.add_late([holder, partner]);
        group.batches[constraint / LANES].friction[constraint % LANES] = friction;
        if let Some(bounce) = group.bounces.get_mut(constraint / LANES) {
            bounce.fill(constraint % LANES, restitution, T::ZERO, T::ZERO);
        }
        let (holder, constraint) = (holder as u32, constraint as u32);
        self.admitted.push(AdmittedPair { holder, pair, constraint });
        let apart = each_axis(|axis| start.apart[axis][lane]);
        self.tracked.push(TrackedPair { constraint, apart, touching: start.touching[lane] });
    }
}
