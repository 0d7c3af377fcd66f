//! Constraints in batches whose lanes share no grain.

use super::bounce::{Bounce, Rebounds};
use super::colouring::Colouring;
use super::gather::EndList;
use super::law::Law;
use super::records::{MOBILITY, Records};
use super::wall_motion::WallMotion;
use crate::collision::{PlainContact, Slots};
use crate::simd::{END_SCALE, Ends, LANES, Lanes, Real, Simd};
use crate::tiling::make_room;
use scree_core::Vec3;
use scree_core::contact::follow::MovingWall;
use std::ops::Range;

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

impl<T: Real> Batch<T> {
    pub fn padding() -> Self {
        Self { gap: [T::of(FAR); LANES], ..Self::default() }
    }
}

/// A bit for each lane of a batch of spheres that is not padding.
#[inline(always)]
pub(super) fn filled([holders, partners]: &Ends, simd: Simd) -> u32 {
    let mut marks = [0.0; LANES];
    for lane in 0..LANES {
        marks[lane] = if holders[lane] == partners[lane] { 0.0 } else { 1.0 };
    }
    simd.less(&[0.0; LANES], &marks)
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
    pub runs: Vec<Run>,
    bouncy: bool,
}

/// Batches that follow each other, and share no grain.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Run {
    pub batches: u8,
    /// How many of its lanes are padding. Those have one record at both ends, and add nothing to it.
    pub free: u8,
    /// Whether its first batch is known to share no grain with the last of the run before. Then
    /// the two can be worked on at once, which changes no result.
    pub follows: bool,
}

/// Whether a pair in the batch has either of these ends. With `walls`, no lane is taken as padding.
#[inline(always)]
fn meets([holders, partners]: &Ends, [a, b]: [u32; 2], walls: bool) -> bool {
    let mut clashes = [0u32; LANES];
    for lane in 0..LANES {
        let (x, y) = (holders[lane], partners[lane]);
        clashes[lane] = u32::from(((x == a) | (x == b) | (y == a) | (y == b)) & ((x != y) | walls));
    }
    clashes.iter().fold(0, |any, clash| any | clash) != 0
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
        self.ends.reset(first..first + used.len());
        self.ends.grow_to(batches);
        self.clear_lanes(kind);

        // A run takes its place when its first contact comes. The sweep then moves through the
        // grains once, not once for each colour, and finds them in the first-level cache.
        self.runs.clear();
        let (mut open, mut taken) = (vec![0..0; colouring.counts.len()], 0);
        for (&[a, b], constraint) in colouring.ends.iter().zip(&mut colouring.constraints) {
            let free = &mut open[*constraint as usize];
            if Range::is_empty(free) {
                let left = &mut colouring.counts[*constraint as usize];
                let batches = (*left as usize).div_ceil(LANES).min(RUN);
                let lanes = (batches * LANES) as u32;
                self.runs.push(Run {
                    batches: batches as u8,
                    free: lanes.saturating_sub(*left) as u8,
                    follows: false,
                });
                (*left, *free) = (left.saturating_sub(lanes), taken..taken + lanes);
                taken += lanes;
            }
            (*constraint, free.start) = (free.start, free.start + 1);
            self.ends.set(*constraint as usize, [a as usize, b as usize]);
        }
        for free in open {
            let filled = free.start as usize % LANES;
            for constraint in free.map(|constraint| constraint as usize) {
                self.ends.set(constraint, [self.ends.get(constraint - filled)[0]; 2]);
            }
        }
        colouring.spare.clear();
        colouring.spare.resize(batches * LANES, u32::MAX);
        (0..)
            .zip(&colouring.constraints)
            .for_each(|(contact, &at)| colouring.spare[at as usize] = contact);
        self.link_runs(kind.walls, |[a, b]| {
            colouring.spare.swap(a, b);
            for at in [a, b] {
                if let Some(constraint) =
                    colouring.constraints.get_mut(colouring.spare[at] as usize)
                {
                    *constraint = at as u32;
                }
            }
            true
        });
    }

    /// Finds out which runs [follow](Run::follows) the one before. It helps them to by swapping two
    /// lanes of a run, wherever `swap` agrees.
    #[inline(always)]
    pub fn link_runs(&mut self, walls: bool, mut swap: impl FnMut([usize; 2]) -> bool) {
        let mut first = 0;
        for run in &mut self.runs {
            let mut spare = (first + 1) * LANES..(first + usize::from(run.batches)) * LANES;
            let clashes = |ends: &EndList, at: usize| {
                let [a, b] = ends.get(at).map(|record| (record * END_SCALE) as u32);
                (a != b || walls) && meets(&ends.batches()[first - 1], [a, b], walls)
            };
            run.follows = first > 0;
            for at in first * LANES..(first + 1) * LANES {
                if run.follows && clashes(&self.ends, at) {
                    let other = spare
                        .find(|&other| !clashes(&self.ends, other))
                        .filter(|&other| swap([at, other]));
                    other.into_iter().for_each(|other| self.ends.swap(at, other));
                    run.follows = other.is_some();
                }
            }
            first += usize::from(run.batches);
        }
    }

    /// Makes as many batches as there are ends, all of padding.
    pub fn clear_lanes(&mut self, kind: Kind) {
        let batches = self.ends.batches().len();
        self.batches.clear();
        make_room(&mut self.batches, batches);
        self.batches.resize(batches, Batch::padding());
        self.bounces.clear();
        self.set_bouncy(kind.bouncy);
        self.wall_motions.clear();
        self.earlier.clear();
        self.earlier.resize(if kind.walls { batches } else { 0 }, Default::default());
    }

    /// Says whether it has [`Self::bounces`].
    pub fn set_bouncy(&mut self, bouncy: bool) {
        self.bounces.resize(if bouncy { self.batches.len() } else { 0 }, Bounce::default());
        self.bouncy = bouncy;
    }

    /// How many of its lanes are padding.
    pub fn padding(&self) -> usize {
        self.runs.iter().map(|run| usize::from(run.free)).sum()
    }

    /// Its pairs of spheres, each with its constraint.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, Slots)> {
        let all = (0..self.ends.batches().len() * LANES).map(|at| (at, self.records_at(at)));
        all.filter(|(_, [a, b])| a != b).map(|(at, ends)| (at, ends.map(|end| end as u32)))
    }

    /// Each run's batches.
    #[inline(always)]
    pub fn run_ranges(runs: &[Run]) -> impl Iterator<Item = Range<usize>> {
        runs.iter().scan(0, |first, run| {
            *first += usize::from(run.batches);
            Some(*first - usize::from(run.batches)..*first)
        })
    }

    /// The longest ranges of batches in which no two neighbours share a grain.
    #[inline(always)]
    pub fn chains(runs: &[Run]) -> impl Iterator<Item = Range<usize>> {
        runs.chunk_by(|_, next| next.follows).scan(0, |end, runs| {
            let first = *end;
            *end += runs.iter().map(|run| usize::from(run.batches)).sum::<usize>();
            Some(first..*end)
        })
    }

    /// Finds a constraint for one more pair of spheres: in the padding of the first run that has
    /// neither of its grains, or else in a new batch. It stays padding until it is filled.
    #[inline(always)]
    pub fn add(&mut self, records: [usize; 2], simd: Simd) -> usize {
        let (pair, ends) = (records.map(|record| (record * END_SCALE) as u32), self.ends.batches());
        let has_room = |(run, batches): &(usize, Range<usize>)| {
            self.runs[*run].free > 0
                && !ends[batches.clone()].iter().any(|it| meets(it, pair, false))
        };
        let found = Self::run_ranges(&self.runs).enumerate().find(has_room);
        let (run, batches) = found.unwrap_or_else(|| {
            let at = self.batches.len();
            make_room(&mut self.batches, at + 1);
            self.batches.push(Batch::padding());
            self.bounces.extend(self.bouncy.then(Bounce::default));
            self.runs.push(Run { batches: 1, free: LANES as u8, follows: at > 0 });
            self.ends.grow_to(at + 1);
            (0..LANES).for_each(|lane| self.ends.set(at * LANES + lane, [records[lane % 2]; 2]));
            (self.runs.len() - 1, at..at + 1)
        });
        let ends = self.ends.batches();
        let padding =
            |at: usize| Some((at, !filled(&ends[at], simd) as u16)).filter(|it| it.1 != 0);
        let (at, free) = batches.clone().find_map(padding).expect("the run has padding");
        self.runs[run].free -= 1;
        if at == batches.start && at > 0 {
            self.runs[run].follows &= !meets(&ends[at - 1], pair, false);
        }
        if let Some(next) = self.runs.get_mut(run + 1).filter(|_| at + 1 == batches.end) {
            next.follows &= !meets(&ends[at + 1], pair, false);
        }
        let constraint = at * LANES + free.trailing_zeros() as usize;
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
