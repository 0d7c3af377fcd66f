//! Pairs of spheres that could meet within the step, but not for a while.
//!
//! They are a third of all pairs, and most never do meet. So they have no constraints: their gaps are
//! looked at a few times a step, and a pair is called into the sweep when its bodies, at the pace
//! that the search allowed them, could close its gap before the next look. Its normal is found
//! then, so bodies that only pass each other are not turned aside.

use super::batch::Group;
use super::course::Course;
use super::law::{Law, dot, each_axis};
use super::records::{END_SCALE, Ends, RADIUS, Records, Relative, Shared, gather, gather_quads};
use crate::collision::NarrowPhase;
use crate::simd::{LANES, Lanes, Real, Simd};
use crate::tiling::make_room;
use scree_core::Model;

/// In a step. More cost more than the constraints that they save.
pub(super) const LOOKS: f64 = 10.0;

/// Whether pairs may stand by. A moving wall can knock a body faster than the search allowed. The
/// step is then tried again with every pair set up, unless the user has fixed the substep.
pub(super) fn is_safe(narrow: &NarrowPhase) -> bool {
    let Model { solver, movements, .. } = narrow.model;
    let fixed = solver.step.is_some() && solver.substeps.is_some();
    !narrow.again && solver.tolerance.is_none() && (movements.is_empty() || !fixed)
}

/// Pairs as the step found them. Unlike the lanes of a batch, these may share bodies.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(super) struct Sightings<T> {
    pub ends: Ends,
    /// From the holder's centre to the partner's, m.
    pub apart: [Lanes<T>; 3],
    /// The sum of the radii.
    pub touching: Lanes<T>,
    /// The sum of the bodies' reaches, m. Minus infinity where no pair is waiting.
    pub reach: Lanes<T>,
}

impl<T: Real> Sightings<T> {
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

/// What is read of a pair only if it is called.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ticket<T> {
    /// Among the pairs of its holder's tile.
    pub pair: u32,
    pub friction: T,
    pub restitution: T,
}

/// A pair that has been given a constraint.
#[derive(Clone, Copy, Debug)]
pub(super) struct Call {
    pub holder: u32,
    /// See [`Ticket::pair`].
    pub pair: u32,
    pub constraint: u32,
}

#[derive(Debug, Default)]
pub(super) struct Standby<T> {
    sightings: Vec<Sightings<T>>,
    tickets: Vec<Ticket<T>>,
    pub calls: Vec<Call>,
    /// How many updates of a contact have been saved.
    pub spared: u64,
    /// Seconds.
    horizon: f64,
    /// For so many seconds more, none can meet.
    safe: f64,
    /// Of the horizon, before the current substep.
    left: f64,
    looks: u32,
}

impl<T: Real> Standby<T> {
    /// Empties it, with room for `count` pairs that are safe until the first look.
    pub fn open(&mut self, count: usize, horizon: f64) {
        self.sightings.clear();
        self.tickets.clear();
        self.calls.clear();
        (self.spared, self.looks) = (0, 0);
        make_room(&mut self.sightings, count.div_ceil(LANES));
        make_room(&mut self.tickets, count);
        let vacant = Sightings { reach: [T::of(f64::NEG_INFINITY); LANES], ..Default::default() };
        self.sightings.resize(count.div_ceil(LANES), vacant);
        (self.horizon, self.left, self.safe) = (horizon, horizon, horizon / LOOKS);
    }

    #[inline(always)]
    pub fn add(&mut self, from: &Sightings<T>, lane: usize, ticket: Ticket<T>) {
        let (to, place) =
            (&mut self.sightings[self.tickets.len() / LANES], self.tickets.len() % LANES);
        (0..2).for_each(|end| to.ends[end][place] = from.ends[end][lane]);
        (0..3).for_each(|axis| to.apart[axis][place] = from.apart[axis][lane]);
        (to.touching[place], to.reach[place]) = (from.touching[lane], from.reach[lane]);
        self.tickets.push(ticket);
    }

    /// Gives the vacant lanes bodies that the group may read.
    pub fn close(&mut self) {
        let filled = self.tickets.len() % LANES;
        if let Some(last) = self.sightings.last_mut().filter(|_| filled > 0) {
            for ends in &mut last.ends {
                let first = ends[0];
                ends[filled..].fill(first);
            }
        }
    }

    /// How many have not been called.
    pub fn waiting(&self) -> usize {
        self.tickets.len() - self.calls.len()
    }

    /// The worst overlap of those at the end of the substep, over the smaller diameter. There is
    /// none unless a knock has been harder than the search expected.
    #[inline(always)]
    pub fn overlap(&self, records: &Records<T>, law: &Law<T>, simd: Simd) -> f64 {
        let (mut relative, mut worst) = (Relative::default(), 0.0);
        for seen in &self.sightings {
            let arrays = (records.now.as_ptr(), records.shift.as_ptr());
            // SAFETY: the solver sights its pairs anew whenever it resizes their records.
            unsafe { gather::<T, false>(arrays, &seen.ends, &mut relative, simd) };
            let moves = relative.shift.as_flattened_mut().iter_mut();
            for (moved, velocity) in moves.zip(relative.velocity.as_flattened()) {
                *moved = velocity.fma(law.substep, *moved);
            }
            let gaps = seen.gaps(&relative.shift);
            let mut closed = T::less(&gaps, &[T::ZERO; LANES], simd)
                & T::less(&[T::ZERO; LANES], &seen.reach, simd);
            while closed != 0 {
                let lane = closed.trailing_zeros() as usize;
                closed &= closed - 1;
                let [a, b] =
                    seen.ends.map(|ends| records.now[ends[lane] as usize / END_SCALE].0[RADIUS]);
                worst = worst.at_least(-0.5 * gaps[lane].wide() / a.at_most(b).wide());
            }
        }
        worst
    }
}

impl<T: Real> Group<T> {
    pub fn is_watched(&self) -> bool {
        self.standby.waiting() > 0 || !self.courses.is_empty()
    }

    /// Before the first sweep of a substep, takes a look if one is due. Every other look follows
    /// all courses.
    ///
    /// # Safety
    /// As for [`Self::run`].
    #[inline(always)]
    pub unsafe fn keep_watch(&mut self, records: Shared<T>, law: &Law<T>, simd: Simd) {
        let (substep, &Standby { horizon, left, looks, .. }) = (law.substep.wide(), &self.standby);
        if self.standby.safe < substep {
            let interval = substep * (horizon / LOOKS / substep).round().max(1.0);
            let first = if looks % 2 == 1 { 0 } else { self.courses.len() };
            // SAFETY: the caller vouches for the same.
            unsafe {
                self.call(records, interval / horizon, simd);
                self.follow_from(first, records, T::of(left), law);
            }
            (self.standby.safe, self.standby.looks) = (interval + 0.5 * substep, looks + 1);
        }
        self.standby.safe -= substep;
        self.standby.left -= substep;
    }

    /// Calls every pair. The records have their last velocities in `before`.
    pub fn call_everyone(&mut self, records: &mut Records<T>, law: &Law<T>, simd: Simd) {
        let (first, horizon) = (self.courses.len(), T::of(self.standby.horizon));
        // SAFETY: the solver arranges its groups anew whenever it resizes their records.
        unsafe {
            self.call(records.shared(), f64::INFINITY, simd);
            self.follow_from(first, records.shared(), horizon, law);
        }
    }

    /// Gives constraints and courses to the pairs whose gaps are under `share` of their reach. They must
    /// then be followed.
    ///
    /// # Safety
    /// As for [`Self::run`].
    #[inline(always)]
    unsafe fn call(&mut self, records: Shared<T>, share: f64, simd: Simd) {
        for index in 0..self.standby.sightings.len() {
            let seen = &self.standby.sightings[index];
            let mut shifts = [[[T::ZERO; LANES]; 4]; 2];
            for (ends, shift) in seen.ends.iter().zip(&mut shifts) {
                // SAFETY: the caller vouches for the ends.
                unsafe { gather_quads::<T, 1>(records.shift.cast(), ends, shift, simd) };
            }
            let (mut moved, mut limits) = ([[T::ZERO; LANES]; 3], seen.reach);
            for lane in 0..LANES {
                (0..3).for_each(|axis| {
                    moved[axis][lane] = shifts[1][axis][lane] - shifts[0][axis][lane]
                });
                limits[lane] = limits[lane] * T::of(share);
            }
            let gaps = seen.gaps(&moved);
            let mut due = T::less(&gaps, &limits, simd);
            while due != 0 {
                let lane = due.trailing_zeros() as usize;
                due &= due - 1;
                self.admit(index, lane);
            }
        }
    }

    #[inline(always)]
    fn admit(&mut self, index: usize, lane: usize) {
        let seen = &mut self.standby.sightings[index];
        seen.reach[lane] = T::of(f64::NEG_INFINITY);
        let (ends, touching) = ([seen.ends[0][lane], seen.ends[1][lane]], seen.touching[lane]);
        let apart = each_axis(|axis| seen.apart[axis][lane]);
        let Ticket { pair, friction, restitution } = self.standby.tickets[index * LANES + lane];
        let constraint = self.add_late(ends);
        self.batches[constraint / LANES].friction[constraint % LANES] = friction;
        if let Some(bounce) = self.bounces.get_mut(constraint / LANES) {
            bounce.restitution[constraint % LANES] = restitution;
        }
        let (holder, constraint) = (ends[0] / END_SCALE as u32, constraint as u32);
        self.standby.calls.push(Call { holder, pair, constraint });
        self.courses.push(Course { constraint, apart, touching });
    }
}
