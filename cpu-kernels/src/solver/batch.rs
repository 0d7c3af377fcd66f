//! Contacts in batches whose lanes share no body, and the colouring that finds them.

use super::course::Course;
use super::drift::Drift;
use super::records::{END_SCALE, Ends, MOBILITY, Records};
use super::standby::Standby;
use crate::collision::Meeting;
use crate::simd::{LANES, Lanes, Real};
use crate::tiling::make_room;
use scree_core::Vec3;
use std::ops::Range;

/// The most batches that are gathered, solved and scattered together, so that the waits of one
/// overlap with the work of the others.
pub(super) const RUN: usize = 4;

/// The gap of a lane that only pads a batch, m.
pub(super) const FAR: f64 = 1e15;

/// Each contact takes 40 bytes in single precision.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(super) struct Batch<T> {
    pub ends: Ends,
    pub normal: [Lanes<T>; 3],
    /// At the start of the step.
    pub gap: Lanes<T>,
    pub friction: Lanes<T>,
    /// On the partner, over the effective mass, in world axes. Until the warm start, per second.
    pub impulse: [Lanes<T>; 3],
}

impl<T: Real> Batch<T> {
    /// Padding repeats the bodies of real lanes, and adds nothing to them.
    #[inline(always)]
    fn pad_from(&mut self, filled: usize) {
        for lane in filled..LANES {
            self.ends.iter_mut().for_each(|ends| ends[lane] = ends[lane - filled]);
            self.normal.iter_mut().for_each(|part| part[lane] = T::ZERO);
            self.impulse.iter_mut().for_each(|part| part[lane] = T::ZERO);
            (self.gap[lane], self.friction[lane]) = (T::of(FAR), T::ZERO);
        }
    }
}

/// What a batch needs besides in a scene with restitution. A gap has slowed a body by the time
/// that it closes, so the speed of impact is read from the substep before.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(super) struct Bounce<T> {
    pub restitution: Lanes<T>,
    /// The gap one substep ago. Until the warm start, the speed of separation.
    pub last_gap: Lanes<T>,
    /// The rebound for the next substep, should the contact close in this one.
    pub armed: Lanes<T>,
    pub rebound: Lanes<T>,
}

/// Contacts that one thread sweeps in order.
#[derive(Debug, Default)]
pub(super) struct Group<T> {
    pub batches: Vec<Batch<T>>,
    /// For each batch, or none.
    pub bounces: Vec<Bounce<T>>,
    /// For each batch of wall contacts, the sum of its impulses before the current substep.
    pub earlier: Vec<[Lanes<T>; 3]>,
    /// For each batch of wall contacts, if any of those walls moves.
    pub drifts: Vec<Drift<T>>,
    /// The lengths of the runs. A run has one colour.
    pub runs: Vec<u8>,
    pub standby: Standby<T>,
    pub courses: Vec<Course<T>>,
    vacancies: Vec<Vacancy>,
    bouncy: bool,
}

/// A run whose last batch has padding.
#[derive(Clone, Copy, Debug)]
struct Vacancy {
    first_batch: u32,
    /// The first that is free.
    constraint: u32,
}

/// One thread's working lists for colouring.
#[derive(Default)]
pub(super) struct Palette {
    /// The records at the two ends of each contact. A wall contact names its body twice.
    pub ends: Vec<[u32; 2]>,
    /// For each contact, once [`Group::arrange`] has run.
    pub constraints: Vec<u32>,
    left: Vec<u32>,
    /// For each colour, its contacts.
    counts: Vec<u32>,
    /// For each colour, the constraints that are left in its last run.
    free: Vec<Range<u32>>,
}

impl Palette {
    /// Gives each contact, in `constraints`, the first colour that neither of its bodies has. `used`
    /// has a word for each record from `first` on. A body with more contacts than a word has bits
    /// takes further rounds.
    #[inline(always)]
    fn colour(&mut self, used: &mut [u32], first: usize) {
        self.counts.clear();
        self.constraints.resize(self.ends.len(), 0);
        self.left.clear();
        self.left.extend(0..self.ends.len() as u32);
        while !self.left.is_empty() {
            used.fill(0);
            let (base, mut counts, mut waiting) = (self.counts.len() as u32, [0; 32], 0);
            for index in 0..self.left.len() {
                let contact = self.left[index];
                let [a, b] = self.ends[contact as usize].map(|end| end as usize - first);
                let free = !(used[a] | used[b]);
                if free == 0 {
                    self.left[waiting] = contact;
                    waiting += 1;
                    continue;
                }
                used[a] |= free & free.wrapping_neg();
                used[b] |= free & free.wrapping_neg();
                self.constraints[contact as usize] = base + free.trailing_zeros();
                counts[free.trailing_zeros() as usize] += 1;
            }
            self.left.truncate(waiting);
            self.counts.extend(counts);
        }
    }

    /// Sets up the contacts colour by colour, in their order within each, and returns how many
    /// batches that takes. `used` is as for [`Group::arrange`].
    pub fn order_by_colour(&mut self, used: &mut [u32], first: usize) -> usize {
        self.colour(used, first);
        let mut taken = 0;
        for count in &mut self.counts {
            taken += std::mem::replace(count, taken).next_multiple_of(LANES as u32);
        }
        for constraint in &mut self.constraints {
            let next = &mut self.counts[*constraint as usize];
            (*constraint, *next) = (*next, *next + 1);
        }
        taken as usize / LANES
    }
}

impl<T: Real> Group<T> {
    /// Sets up the palette's contacts, and pads the batches. Each constraint must then be filled.
    /// It panics unless every end has a word in `used`, which starts at record `first`.
    #[inline(always)]
    pub fn arrange(&mut self, palette: &mut Palette, used: &mut [u32], first: usize, kind: Kind) {
        palette.colour(used, first);
        let batches: usize =
            palette.counts.iter().map(|&count| (count as usize).div_ceil(LANES)).sum();
        make_room(&mut self.batches, batches);
        self.batches.resize(batches, Batch::default());
        self.bounces.clear();
        self.bounces.resize(if kind.bouncy { batches } else { 0 }, Bounce::default());
        self.drifts.clear();
        self.earlier.clear();
        self.earlier.resize(if kind.walls { batches } else { 0 }, Default::default());

        // A run takes its place when its first contact comes. The sweep then moves through the
        // bodies once, not once for each colour, and finds them in the first-level cache.
        self.runs.clear();
        self.courses.clear();
        self.bouncy = kind.bouncy;
        self.vacancies.clear();
        self.vacancies.resize(palette.counts.len(), Vacancy { first_batch: 0, constraint: 0 });
        palette.free.clear();
        palette.free.resize(palette.counts.len(), 0..0);
        let mut taken = 0;
        for (ends, constraint) in palette.ends.iter().zip(&mut palette.constraints) {
            let (free, unswept) = (
                &mut palette.free[*constraint as usize],
                &mut palette.counts[*constraint as usize],
            );
            if free.start == free.end {
                let length = (*unswept as usize).div_ceil(LANES).min(RUN);
                self.runs.push(length as u8);
                self.vacancies[*constraint as usize].first_batch = taken / LANES as u32;
                *free = taken..taken + (length * LANES) as u32;
                *unswept = unswept.saturating_sub(free.end - free.start);
                taken = free.end;
            }
            *constraint = free.start;
            free.start += 1;
            let (batch, lane) =
                (&mut self.batches[*constraint as usize / LANES], *constraint as usize % LANES);
            batch.ends[0][lane] = ends[0] * END_SCALE as u32;
            batch.ends[1][lane] = ends[1] * END_SCALE as u32;
        }
        self.vacancies
            .iter_mut()
            .zip(&palette.free)
            .for_each(|(run, free)| run.constraint = free.start);
        self.vacancies.retain(|run| run.constraint % LANES as u32 > 0);
        for run in &self.vacancies {
            self.batches[run.constraint as usize / LANES].pad_from(run.constraint as usize % LANES);
        }
    }

    /// Finds a constraint for one more pair of bodies, with no impulse: in the padding of a run that has
    /// neither body, or else in a new batch.
    #[inline(always)]
    pub fn add_late(&mut self, ends: [u32; 2]) -> usize {
        let has_neither = |run: &Vacancy| {
            let batches = &self.batches[run.first_batch as usize..=run.constraint as usize / LANES];
            let taken = |batch: &Batch<T>| {
                let all = batch.ends.as_flattened().iter();
                all.fold(false, |any, &end| any | (end == ends[0]) | (end == ends[1]))
            };
            !batches.iter().any(taken)
        };
        let at = self.vacancies.iter().rposition(has_neither).unwrap_or_else(|| {
            let (first_batch, mut batch) = (self.batches.len() as u32, Batch::default());
            (batch.ends[0][0], batch.ends[1][0], batch.gap[0]) = (ends[0], ends[1], T::of(FAR));
            batch.pad_from(1);
            make_room(&mut self.batches, first_batch as usize + 1);
            self.batches.push(batch);
            self.bounces.extend(self.bouncy.then(Bounce::default));
            self.runs.push(1);
            self.vacancies.push(Vacancy { first_batch, constraint: first_batch * LANES as u32 });
            self.vacancies.len() - 1
        });
        let constraint = self.vacancies[at].constraint as usize;
        self.vacancies[at].constraint += 1;
        if constraint % LANES == LANES - 1 {
            self.vacancies.remove(at);
        }
        (0..2).for_each(|end| {
            self.batches[constraint / LANES].ends[end][constraint % LANES] = ends[end]
        });
        constraint
    }

    #[inline(always)]
    pub fn fill(&mut self, constraint: usize, meeting: &Meeting, records: &Records<T>) {
        let mobility = self.mobility(constraint, records);
        let (batch, lane) = (&mut self.batches[constraint / LANES], constraint % LANES);
        for axis in 0..3 {
            batch.normal[axis][lane] = T::of(meeting.normal[axis]);
            batch.impulse[axis][lane] = T::of(meeting.memory.force[axis] * mobility);
        }
        batch.gap[lane] = T::of(meeting.gap);
        batch.friction[lane] = T::of(meeting.surface.friction);
        if let Some(bounce) = self.bounces.get_mut(constraint / LANES) {
            bounce.restitution[lane] = T::of(meeting.surface.restitution);
            bounce.last_gap[lane] = T::of(meeting.parting);
            bounce.armed[lane] = T::of(meeting.memory.rebound.into());
        }
    }

    /// Gives the wall in a constraint a velocity and an acceleration.
    pub fn set_drift(&mut self, constraint: usize, rates: [Vec3; 2]) {
        self.drifts.resize(self.batches.len(), Drift::default());
        self.drifts[constraint / LANES].set(constraint % LANES, rates);
    }

    /// For a batch, the speeds of separation that impacts have earned.
    #[inline(always)]
    pub fn rebounds(&self, batch: usize) -> Lanes<T> {
        self.bounces.get(batch).map_or([T::ZERO; LANES], |bounce| bounce.rebound)
    }

    /// One over the effective mass.
    #[inline(always)]
    pub fn mobility(&self, constraint: usize, records: &Records<T>) -> f64 {
        let [a, b] = self.records_at(constraint);
        let of = |record: usize| records.now[record].0[MOBILITY];
        (if a == b { of(a) } else { of(a) + of(b) }).wide()
    }

    #[inline(always)]
    pub fn records_at(&self, constraint: usize) -> [usize; 2] {
        let ends = &self.batches[constraint / LANES].ends;
        [
            ends[0][constraint % LANES] as usize / END_SCALE,
            ends[1][constraint % LANES] as usize / END_SCALE,
        ]
    }

    #[inline(always)]
    pub fn force_and_rebound(
        &self,
        constraint: usize,
        records: &Records<T>,
        substep: f64,
    ) -> (Vec3, f32) {
        let impulse = in_lane(&self.batches[constraint / LANES].impulse, constraint);
        let armed = self
            .bounces
            .get(constraint / LANES)
            .map(|bounce| bounce.armed[constraint % LANES].wide());
        let force = impulse * (self.mobility(constraint, records) * substep).recip();
        (force, armed.unwrap_or(0.0) as f32)
    }

    /// Over all substeps, for a wall contact, N s.
    pub fn whole_impulse(&self, constraint: usize, records: &Records<T>) -> Vec3 {
        let last = in_lane(&self.batches[constraint / LANES].impulse, constraint);
        (in_lane(&self.earlier[constraint / LANES], constraint) + last)
            / self.mobility(constraint, records)
    }
}

/// Which of the optional arrays a group needs.
#[derive(Clone, Copy)]
pub(super) struct Kind {
    pub walls: bool,
    pub bouncy: bool,
}

#[inline(always)]
fn in_lane<T: Real>([x, y, z]: &[Lanes<T>; 3], constraint: usize) -> Vec3 {
    Vec3::new(
        x[constraint % LANES].wide(),
        y[constraint % LANES].wide(),
        z[constraint % LANES].wide(),
    )
}
