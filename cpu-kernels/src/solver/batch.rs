//! Constraints in batches whose lanes share no grain.

use super::bounce::{Bounce, Rebounds};
use super::colouring::Colouring;
use super::gather::EndList;
use super::law::Law;
use super::records::{MOBILITY, Records};
use super::wall_motion::WallMotion;
use crate::collision::PlainContact;
use crate::simd::{END_SCALE, LANES, Lanes, Real};
use crate::tiling::make_room;
use scree_core::Vec3;
use scree_core::contact::follow::MovingWall;

/// The most batches that are gathered, solved and scattered together, so that the waits of one
/// overlap with the work of the others.
pub(super) const RUN: usize = 4;

/// The gap of a lane that only pads a batch, m.
pub(super) const FAR: f64 = 1e15;

/// With its ends, a constraint takes 40 bytes in single precision.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(super) struct Batch<T> {
    pub normal: [Lanes<T>; 3],
    /// At the start of the step.
    pub gap: Lanes<T>,
    pub friction: Lanes<T>,
    /// On the partner, over the effective mass, in world axes. Until the warm start, per second.
    pub impulse: [Lanes<T>; 3],
}

/// Constraints that one thread sweeps in order.
#[derive(Debug, Default)]
pub(super) struct Group<T> {
    pub batches: Vec<Batch<T>>,
    pub ends: EndList,
    /// For each batch, or none.
    pub bounces: Vec<Bounce<T>>,
    /// For each batch of wall contacts, the sum of its impulses before the current substep.
    pub earlier: Vec<[Lanes<T>; 3]>,
    /// For each batch of wall contacts, if any of those walls moves.
    pub wall_motions: Vec<WallMotion<T>>,
    /// The lengths of the runs. A run has one colour.
    pub runs: Vec<u8>,
    /// Those that have padding.
    open_runs: Vec<OpenRun>,
    bouncy: bool,
}

/// The last run of a colour.
#[derive(Clone, Copy, Debug, Default)]
struct OpenRun {
    first_batch: u32,
    /// Its first free constraint, and the end of them.
    next: u32,
    end: u32,
}

impl<T: Real> Group<T> {
    /// Gives each of the colouring's contacts a constraint, which must then be filled, and pads the
    /// batches. `used` has a word for each record from `first` on that the group may reach.
    #[inline(always)]
    pub fn arrange(
        &mut self,
        colouring: &mut Colouring,
        used: &mut [u32],
        first: usize,
        kind: Kind,
    ) {
        colouring.colour(used, first);
        let batches: usize =
            colouring.counts.iter().map(|&count| (count as usize).div_ceil(LANES)).sum();
        make_room(&mut self.batches, batches);
        self.batches.resize(batches, Batch::default());
        self.ends.reset(first..first + used.len());
        self.ends.grow_to(batches);
        self.bounces.clear();
        self.bounces.resize(if kind.bouncy { batches } else { 0 }, Bounce::default());
        self.wall_motions.clear();
        self.earlier.clear();
        self.earlier.resize(if kind.walls { batches } else { 0 }, Default::default());

        // A run takes its place when its first contact comes. The sweep then moves through the
        // grains once, not once for each colour, and finds them in the first-level cache.
        self.runs.clear();
        self.bouncy = kind.bouncy;
        self.open_runs.clear();
        self.open_runs.resize(colouring.counts.len(), OpenRun::default());
        let mut taken = 0;
        for (&[a, b], constraint) in colouring.ends.iter().zip(&mut colouring.constraints) {
            let run = &mut self.open_runs[*constraint as usize];
            if run.next == run.end {
                let left = &mut colouring.counts[*constraint as usize];
                let length = (*left as usize).div_ceil(LANES).min(RUN);
                self.runs.push(length as u8);
                let end = taken + (length * LANES) as u32;
                *run = OpenRun { first_batch: taken / LANES as u32, next: taken, end };
                (*left, taken) = (left.saturating_sub(end - taken), end);
            }
            (*constraint, run.next) = (run.next, run.next + 1);
            self.ends.set(*constraint as usize, [a as usize, b as usize]);
        }
        self.open_runs.retain(|run| run.next < run.end);
        for run in 0..self.open_runs.len() {
            self.pad_from(self.open_runs[run].next as usize);
        }
    }

    /// Pads the rest of a batch. Padding repeats the grains of real lanes, and adds nothing to them.
    #[inline(always)]
    fn pad_from(&mut self, constraint: usize) {
        let (batch, filled) = (&mut self.batches[constraint / LANES], constraint % LANES);
        for (constraint, lane) in (constraint..).zip(filled..LANES) {
            self.ends.set(constraint, self.ends.get(constraint - filled));
            batch.normal.iter_mut().for_each(|part| part[lane] = T::ZERO);
            batch.impulse.iter_mut().for_each(|part| part[lane] = T::ZERO);
            (batch.gap[lane], batch.friction[lane]) = (T::of(FAR), T::ZERO);
        }
    }

    /// Finds a constraint for one more pair, with no impulse: in the padding of a run that has
    /// neither of its grains, or else in a new batch.
    #[inline(always)]
    pub fn add_late(&mut self, records: [usize; 2]) -> usize {
        let [a, b] = records.map(|record| (record * END_SCALE) as u32);
        let has_neither = |run: &OpenRun| {
            let batches = &self.ends.batches()[run.first_batch as usize..run.end as usize / LANES];
            let all = batches.as_flattened().as_flattened().iter();
            !all.fold(false, |any, &end| any | (end == a) | (end == b))
        };
        let at = self.open_runs.iter().rposition(has_neither).unwrap_or_else(|| {
            let (first_batch, first) = (self.batches.len(), self.batches.len() * LANES);
            make_room(&mut self.batches, first_batch + 1);
            self.batches.push(Batch { gap: [T::of(FAR); LANES], ..Batch::default() });
            self.ends.grow_to(first_batch + 1);
            (first..first + LANES).for_each(|constraint| self.ends.set(constraint, records));
            self.bounces.extend(self.bouncy.then(Bounce::default));
            self.runs.push(1);
            let [first_batch, next, end] = [first_batch, first, first + LANES].map(|n| n as u32);
            self.open_runs.push(OpenRun { first_batch, next, end });
            self.open_runs.len() - 1
        });
        let constraint = self.open_runs[at].next as usize;
        self.open_runs[at].next += 1;
        if constraint % LANES == LANES - 1 {
            self.open_runs.remove(at);
        }
        self.ends.set(constraint, records);
        constraint
    }

    #[inline(always)]
    pub fn fill(&mut self, constraint: usize, contact: &PlainContact, records: &Records<T>) {
        let mobility = self.mobility(constraint, records);
        let (batch, lane) = (&mut self.batches[constraint / LANES], constraint % LANES);
        for axis in 0..3 {
            batch.normal[axis][lane] = T::of(contact.normal[axis]);
            batch.impulse[axis][lane] = T::of(contact.history.force[axis] * mobility);
        }
        batch.gap[lane] = T::of(contact.gap);
        batch.friction[lane] = T::of(contact.surface.friction);
        if let Some(bounce) = self.bounces.get_mut(constraint / LANES) {
            bounce.fill(lane, T::of(contact.surface.restitution), T::of(contact.parting), T::ZERO);
        }
    }

    /// Gives a constraint the energy that its impact has still to give back, J.
    pub fn owe(&mut self, constraint: usize, energy: f64, records: &Records<T>) {
        let owed = T::of(energy * self.mobility(constraint, records));
        if let Some(bounce) = self.bounces.get_mut(constraint / LANES) {
            bounce.change(constraint % LANES, |impact| impact.owed = owed);
        }
    }

    /// The same after the last substep.
    #[inline(always)]
    pub fn owed(&self, constraint: usize, records: &Records<T>, law: &Law<T>) -> f64 {
        let (at, lane) = (constraint / LANES, constraint % LANES);
        let (batch, mut impact) = (&self.batches[at], self.bounces[at].impacts.get(lane));
        let normal = in_lane(&batch.normal, constraint);
        let push = T::of(normal.dot(&in_lane(&batch.impulse, constraint)));
        if !impact.is_open(push) {
            return 0.0;
        }
        let ([a, b], velocity) = (self.records_at(constraint), |at| records.motion_of(at, 0.0)[1]);
        let wall = self.wall_motions.get(at).map_or(Vec3::zeros(), |wall| wall.velocity(lane));
        let speed = normal.dot(&(if a == b { wall } else { velocity(b) } - velocity(a)));
        impact.settle(T::of(speed), push, T::ONE, &law.general);
        impact.owed.wide() / self.mobility(constraint, records)
    }

    pub fn move_wall(&mut self, constraint: usize, wall: MovingWall<T>) {
        self.wall_motions.resize(self.batches.len(), WallMotion::default());
        self.wall_motions[constraint / LANES].0.set(constraint % LANES, wall);
    }

    /// For a batch, what impacts demand of the current substep.
    #[inline(always)]
    pub fn rebounds(&self, batch: usize) -> Rebounds<T> {
        self.bounces.get(batch).map(Bounce::rebounds).unwrap_or_default()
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
        self.ends.get(constraint)
    }

    #[inline(always)]
    pub fn force(&self, constraint: usize, records: &Records<T>, substep: f64) -> Vec3 {
        let impulse = in_lane(&self.batches[constraint / LANES].impulse, constraint);
        impulse * (self.mobility(constraint, records) * substep).recip()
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
    let lane = constraint % LANES;
    Vec3::new(x[lane].wide(), y[lane].wide(), z[lane].wide())
}
