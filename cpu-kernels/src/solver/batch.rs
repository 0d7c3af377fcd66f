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
    seat: u32,
}

/// One thread's working lists for colouring.
#[derive(Default)]
pub(super) struct Palette {
    /// The records at the two ends of each contact. A wall contact names its body twice.
    pub ends: Vec<[u32; 2]>,
    /// For each contact, once [`Group::arrange`] has run.
    pub seats: Vec<u32>,
    left: Vec<u32>,
    /// For each colour, its contacts.
    counts: Vec<u32>,
    /// For each colour, the seats that are left in its last run.
    free: Vec<Range<u32>>,
}

impl Palette {
    /// Gives each contact, in `seats`, the first colour that neither of its bodies has. `used`
    /// has a word for each record from `first` on. A body with more contacts than a word has bits
    /// takes further rounds.
    #[inline(always)]
    fn colour(&mut self, used: &mut [u32], first: usize) {
        self.counts.clear();
        self.seats.resize(self.ends.len(), 0);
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
                self.seats[contact as usize] = base + free.trailing_zeros();
                counts[free.trailing_zeros() as usize] += 1;
            }
            self.left.truncate(waiting);
            self.counts.extend(counts);
        }
    }

    /// Seats the contacts colour by colour, in their order within each, and returns how many
    /// batches that takes. `used` is as for [`Group::arrange`].
    pub fn seat_by_colour(&mut self, used: &mut [u32], first: usize) -> usize {
        self.colour(used, first);
        let mut taken = 0;
        for count in &mut self.counts {
            taken += std::mem::replace(count, taken).next_multiple_of(LANES as u32);
        }
        for seat in &mut self.seats {
            let next = &mut self.counts[*seat as usize];
            (*seat, *next) = (*next, *next + 1);
        }
        taken as usize / LANES
    }
}

impl<T: Real> Group<T> {
    /// Seats the palette's contacts, and pads the batches. Each seat must then be filled.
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
        self.vacancies.resize(palette.counts.len(), Vacancy { first_batch: 0, seat: 0 });
        palette.free.clear();
        palette.free.resize(palette.counts.len(), 0..0);
        let mut taken = 0;
        for (ends, seat) in palette.ends.iter().zip(&mut palette.seats) {
            let (free, unseated) =
                (&mut palette.free[*seat as usize], &mut palette.counts[*seat as usize]);
            if free.start == free.end {
                let length = (*unseated as usize).div_ceil(LANES).min(RUN);
                self.runs.push(length as u8);
                self.vacancies[*seat as usize].first_batch = taken / LANES as u32;
                *free = taken..taken + (length * LANES) as u32;
                *unseated = unseated.saturating_sub(free.end - free.start);
                taken = free.end;
            }
            *seat = free.start;
            free.start += 1;
            let (batch, lane) = (&mut self.batches[*seat as usize / LANES], *seat as usize % LANES);
            batch.ends[0][lane] = ends[0] * END_SCALE as u32;
            batch.ends[1][lane] = ends[1] * END_SCALE as u32;
        }
        self.vacancies.iter_mut().zip(&palette.free).for_each(|(run, free)| run.seat = free.start);
        self.vacancies.retain(|run| run.seat % LANES as u32 > 0);
        for run in &self.vacancies {
            self.batches[run.seat as usize / LANES].pad_from(run.seat as usize % LANES);
        }
    }

    /// Finds a seat for one more pair of bodies, with no impulse: in the padding of a run that has
    /// neither body, or else in a new batch.
    #[inline(always)]
    pub fn seat_late(&mut self, ends: [u32; 2]) -> usize {
        let has_neither = |run: &Vacancy| {
            let batches = &self.batches[run.first_batch as usize..=run.seat as usize / LANES];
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
            self.vacancies.push(Vacancy { first_batch, seat: first_batch * LANES as u32 });
            self.vacancies.len() - 1
        });
        let seat = self.vacancies[at].seat as usize;
        self.vacancies[at].seat += 1;
        if seat % LANES == LANES - 1 {
            self.vacancies.remove(at);
        }
        (0..2).for_each(|end| self.batches[seat / LANES].ends[end][seat % LANES] = ends[end]);
        seat
    }

    #[inline(always)]
    pub fn fill(&mut self, seat: usize, meeting: &Meeting, records: &Records<T>) {
        let mobility = self.mobility(seat, records);
        let (batch, lane) = (&mut self.batches[seat / LANES], seat % LANES);
        for axis in 0..3 {
            batch.normal[axis][lane] = T::of(meeting.normal[axis]);
            batch.impulse[axis][lane] = T::of(meeting.memory.force[axis] * mobility);
        }
        batch.gap[lane] = T::of(meeting.gap);
        batch.friction[lane] = T::of(meeting.surface.friction);
        if let Some(bounce) = self.bounces.get_mut(seat / LANES) {
            bounce.restitution[lane] = T::of(meeting.surface.restitution);
            bounce.last_gap[lane] = T::of(meeting.parting);
            bounce.armed[lane] = T::of(meeting.memory.rebound.into());
        }
    }

    /// Gives the wall in a seat a velocity and an acceleration.
    pub fn set_drift(&mut self, seat: usize, rates: [Vec3; 2]) {
        self.drifts.resize(self.batches.len(), Drift::default());
        self.drifts[seat / LANES].set(seat % LANES, rates);
    }

    /// For a batch, the speeds of separation that impacts have earned.
    #[inline(always)]
    pub fn rebounds(&self, batch: usize) -> Lanes<T> {
        self.bounces.get(batch).map_or([T::ZERO; LANES], |bounce| bounce.rebound)
    }

    /// One over the effective mass.
    #[inline(always)]
    pub fn mobility(&self, seat: usize, records: &Records<T>) -> f64 {
        let [a, b] = self.records_at(seat);
        let of = |record: usize| records.now[record].0[MOBILITY];
        (if a == b { of(a) } else { of(a) + of(b) }).wide()
    }

    #[inline(always)]
    pub fn records_at(&self, seat: usize) -> [usize; 2] {
        let ends = &self.batches[seat / LANES].ends;
        [ends[0][seat % LANES] as usize / END_SCALE, ends[1][seat % LANES] as usize / END_SCALE]
    }

    #[inline(always)]
    pub fn force_and_rebound(
        &self,
        seat: usize,
        records: &Records<T>,
        substep: f64,
    ) -> (Vec3, f32) {
        let impulse = in_lane(&self.batches[seat / LANES].impulse, seat);
        let armed = self.bounces.get(seat / LANES).map(|bounce| bounce.armed[seat % LANES].wide());
        let force = impulse * (self.mobility(seat, records) * substep).recip();
        (force, armed.unwrap_or(0.0) as f32)
    }

    /// Over all substeps, for a wall contact, N s.
    pub fn whole_impulse(&self, seat: usize, records: &Records<T>) -> Vec3 {
        let last = in_lane(&self.batches[seat / LANES].impulse, seat);
        (in_lane(&self.earlier[seat / LANES], seat) + last) / self.mobility(seat, records)
    }
}

/// Which of the optional arrays a group needs.
#[derive(Clone, Copy)]
pub(super) struct Kind {
    pub walls: bool,
    pub bouncy: bool,
}

#[inline(always)]
fn in_lane<T: Real>([x, y, z]: &[Lanes<T>; 3], seat: usize) -> Vec3 {
    Vec3::new(x[seat % LANES].wide(), y[seat % LANES].wide(), z[seat % LANES].wide())
}
