//! One node's share of the contact graph: the pairs of this rank's plain spheres, kept from step
//! to step in the lanes that they are swept in.
//!
//! A step finds their normals and gaps anew where they are. A pair that has opened leaves its lane
//! for standby, and one that has closed takes a lane of padding. The lanes are dealt out again
//! only when that costs less than the padding has.

use super::batch::{Batch, FAR, Group, Kind, filled};
use super::colouring::{Colouring, Span};
use super::geometry::{LaneSurvey, PairGeometry};
use super::groups::Groups;
use super::kept::{Kept, KeptHistories};
use super::law::each_axis;
use super::records::Records;
use super::standby::{CHECKS, Standby, is_safe};
use super::tracking::TrackedPair;
use crate::collision::{NarrowPhase, Slots, each_bit};
use crate::simd::{END_SCALE, LANES, Lanes, Real, Simd, prefetch};
use scree_core::backend::Survey;
use scree_core::contact::impact::{Impact, energy_of};

/// A pair keeps its lane until its gap is this many times that at which it would be given one.
const HYSTERESIS: f64 = 1.3;

/// Dealing out the lanes costs about as much as this many sweeps of them.
const DEALING: u64 = 12;

/// They are dealt out at once if one in this many pairs is new.
const MANY_NEW: usize = 6;

/// What a node's graph has besides its lanes and its standby.
#[derive(Clone, Debug, Default)]
pub(super) struct Graph<T> {
    pub histories: KeptHistories<T>,
    /// The pairs that have come within reach. Once the graph is refreshed, those that have left it.
    pub traded: Vec<Slots>,
    /// The lanes of padding that the last dealing left.
    pub tidy_padding: u64,
    /// The updates that have gone on further padding since.
    pub waste: u64,
}

/// One thread's working lists.
#[derive(Default)]
pub(super) struct Scratch<T> {
    pub colouring: Colouring,
    pairs: Vec<Slots>,
    joining: Vec<(Slots, Kept<T>)>,
}

/// What a refresh reads.
struct Refresh<'a, T> {
    narrow: &'a NarrowPhase<'a>,
    records: &'a Records<T>,
    /// A pair is given a lane if its gap is under this share of its reach.
    share: f64,
    /// The friction and the restitution, if all pairs have the same.
    sole: Option<[Lanes<T>; 2]>,
    bouncy: bool,
    simd: Simd,
}

impl<T: Real> Groups<T> {
    /// Brings the graph up to the start of a step.
    #[inline(always)]
    pub fn refresh(
        &mut self,
        narrow: &NarrowPhase,
        records: &Records<T>,
        span: &mut Span,
        scratch: &mut Scratch<T>,
        simd: Simd,
    ) -> Survey {
        let Self { spheres: group, standby, graph, .. } = self;
        let Scratch { colouring, pairs, joining } = scratch;
        let refresh = Refresh {
            narrow,
            records,
            share: if is_safe(narrow) { 1.0 / CHECKS } else { 1.0 },
            sole: narrow
                .sole_surface()
                .map(|it| [it.friction, it.restitution].map(|it| [T::of(it); LANES])),
            bouncy: narrow.model.materials.liveliest() > 0.0,
            simd,
        };
        group.ends.widen(span.first_record..span.first_record + span.used.len());
        pairs.clear();
        pairs.append(&mut graph.traded);
        graph.traded.shrink_to(4 * LANES);
        standby.list(pairs, simd);
        standby.open(narrow.horizon);
        let mut survey = LaneSurvey::default();
        joining.clear();
        refresh.sort_out(pairs, standby, Some(joining), &mut graph.traded, &mut survey);
        pairs.clear();
        if standby.is_sparse() {
            standby.list(pairs, simd);
            standby.open(narrow.horizon);
            survey = LaneSurvey::default();
            refresh.sort_out(pairs, standby, None, &mut graph.traded, &mut survey);
            pairs.clear();
        }

        group.set_bouncy(refresh.bouncy);
        graph.histories.grow_to(group.batches.len());
        let held = group.batches.len() * LANES - group.padding();
        if joining.len() * MANY_NEW > held + LANES || graph.waste > DEALING * held as u64 {
            graph.deal(group, joining, colouring, span, refresh.bouncy);
        } else {
            joining.sort_unstable_by_key(|(slots, _)| *slots);
            for (slots, kept) in &*joining {
                let constraint = group.add(slots.map(|slot| slot as usize), simd);
                graph.histories.grow_to(group.batches.len());
                graph.histories.set(constraint, kept);
            }
        }
        refresh.fill(group, &mut graph.histories, &mut standby.tracked, pairs, &mut survey);
        refresh.sort_out(pairs, standby, None, &mut graph.traded, &mut survey);
        standby.trim();
        survey.whole()
    }
}

impl<T: Real> Graph<T> {
    /// Gives the pairs that have lanes, and those that are `joining`, new lanes in order of place.
    #[inline(always)]
    fn deal(
        &mut self,
        group: &mut Group<T>,
        joining: &mut Vec<(Slots, Kept<T>)>,
        colouring: &mut Colouring,
        span: &mut Span,
        bouncy: bool,
    ) {
        joining.extend(
            group.pairs().map(|(constraint, slots)| (slots, self.histories.get(constraint))),
        );
        let mut order: Vec<(u64, u32)> = (0..)
            .zip(&*joining)
            .map(|(at, ([a, b], _))| (u64::from(*a) << 32 | u64::from(*b), at))
            .collect();
        order.sort_unstable_by_key(|(key, _)| *key);
        colouring.ends.clear();
        colouring.ends.extend(order.iter().map(|&(_, at)| joining[at as usize].0));
        group.arrange(colouring, span.used, span.first_record, Kind { walls: false, bouncy });
        self.histories.clear();
        self.histories.grow_to(group.batches.len());
        for (&(_, at), &constraint) in order.iter().zip(&colouring.constraints) {
            self.histories.set(constraint as usize, &joining[at as usize].1);
        }
        (self.tidy_padding, self.waste) = (group.padding() as u64, 0);
    }
}

impl<T: Real> Refresh<'_, T> {
    /// Of pairs without lanes, puts on standby those that are within reach and not `joining`. The
    /// others are `gone`.
    #[inline(always)]
    fn sort_out(
        &self,
        pairs: &[Slots],
        standby: &mut Standby<T>,
        mut joining: Option<&mut Vec<(Slots, Kept<T>)>>,
        gone: &mut Vec<Slots>,
        survey: &mut LaneSurvey<T>,
    ) {
        let (narrow, simd, mut placed) = (self.narrow, self.simd, PairGeometry::default());
        for pairs in pairs.chunks(LANES) {
            let mut padded = [[pairs[0][0]; 2]; LANES];
            let all = <&Lanes<Slots>>::try_from(pairs).unwrap_or_else(|_| {
                padded[..pairs.len()].copy_from_slice(pairs);
                &padded
            });
            let mut ends = [[0; LANES]; 2];
            for lane in 0..LANES {
                (0..2).for_each(|end| ends[end][lane] = all[lane][end] * END_SCALE as u32);
            }
            placed.place(&ends, narrow, self.records, simd);
            let mut waiting = placed.within(T::ONE, simd);
            each_bit(!waiting & ((1 << pairs.len()) - 1), |lane| gone.push(pairs[lane]));
            if let Some(joining) = &mut joining {
                let close = placed.within(T::of(self.share), simd);
                // A rebound that is due is not lost, whatever the gap.
                each_bit(if self.bouncy { waiting } else { close }, |lane| {
                    let history = narrow.recall_slots(pairs[lane]);
                    if close & 1 << lane != 0 || history.rebound != 0.0 {
                        joining.push((pairs[lane], Kept::of(&history)));
                        waiting &= !(1 << lane);
                    }
                });
            }
            survey.add(&placed, waiting, &[T::ZERO; LANES], T::of(narrow.horizon));
            standby.add(&placed, waiting, narrow, self.sole.as_ref());
        }
    }

    /// Fills the lanes for this step, and makes padding of those whose pairs are `leaving`.
    #[inline(always)]
    fn fill(
        &self,
        group: &mut Group<T>,
        histories: &mut KeptHistories<T>,
        tracked: &mut Vec<TrackedPair<T>>,
        leaving: &mut Vec<Slots>,
        survey: &mut LaneSurvey<T>,
    ) {
        let (narrow, simd, mut placed) = (self.narrow, self.simd, PairGeometry::default());
        let (tracks, mut first) = (narrow.model.solver.tolerance.is_none(), 0);
        for run in &mut group.runs {
            for at in first..first + usize::from(run.batches) {
                prefetch(group.ends.batches().as_ptr().wrapping_add(at + 4));
                prefetch(histories.forces.as_ptr().wrapping_add(at + 4));
                prefetch(group.batches.as_ptr().wrapping_add(at + 2));
                placed.place(&group.ends.batches()[at], narrow, self.records, simd);
                let mut stays = placed.within(T::of((HYSTERESIS * self.share).min(1.0)), simd);
                let (mut inherited, mut inheriting) = ([T::ZERO; LANES], 0);
                let rebounds = histories.extras.get(at).map_or([0.0; LANES], |it| it.rebound);
                if let Some(extras) = histories.extras.get_mut(at) {
                    let due = simd.less(&[0.0; LANES], &rebounds.map(f32::abs));
                    stays |= due & placed.within(T::ONE, simd);
                    for (lane, left) in extras.inherited.iter_mut().enumerate() {
                        *left = left.min((-placed.true_gap[lane]).at_least(T::ZERO).wide() as f32);
                        inherited[lane] = T::of((*left).into());
                        placed.gap[lane] += inherited[lane];
                    }
                    inheriting = simd.less(&[0.0; LANES], &extras.inherited);
                }
                each_bit(filled(&placed.start.ends, simd) & !stays, |lane| {
                    let slots = placed.start.slots(lane);
                    leaving.push(slots);
                    group.ends.set(at * LANES + lane, [slots[0] as usize; 2]);
                    histories.set(at * LANES + lane, &Kept::default());
                    run.free += 1;
                });
                survey.add(&placed, stays, &inherited, T::of(narrow.horizon));
                let [friction, restitution] =
                    self.sole.unwrap_or_else(|| placed.surfaces(narrow, stays));
                group.batches[at] = placed.batch(stays, &histories.forces[at], &friction);
                if let Some(bounce) = group.bounces.get_mut(at) {
                    for lane in 0..LANES {
                        let kept = |value: T| if stays & 1 << lane != 0 { value } else { T::ZERO };
                        let owed = kept(T::of(energy_of(rebounds[lane])));
                        bounce.last_gap[lane] = kept(placed.parting[lane]);
                        bounce.impacts.set(lane, Impact::new(kept(restitution[lane]), owed));
                    }
                }
                let turning = T::less(&[T::ZERO; LANES], &placed.excess_turn, simd);
                each_bit(if tracks { turning & stays & !inheriting } else { 0 }, |lane| {
                    let apart = each_axis(|axis| placed.start.apart[axis][lane]);
                    let (constraint, touching) =
                        ((at * LANES + lane) as u32, placed.start.touching[lane]);
                    tracked.push(TrackedPair { constraint, apart, touching });
                });
            }
            first += usize::from(run.batches);
        }
    }
}

impl<T: Real> PairGeometry<T> {
    /// A bit for each pair whose gap is under this share of its reach.
    #[inline(always)]
    fn within(&self, share: T, simd: Simd) -> u32 {
        let mut limits = self.start.reach;
        limits.iter_mut().for_each(|limit| *limit = *limit * share);
        T::less(&self.true_gap, &limits, simd)
    }

    /// With the pairs in some lanes, and padding in the others.
    #[inline(always)]
    fn batch(&self, lanes: u32, forces: &[Lanes<T>; 3], friction: &Lanes<T>) -> Batch<T> {
        let mut batch = Batch::default();
        for lane in 0..LANES {
            let or = |value: T, padding: T| if lanes & 1 << lane != 0 { value } else { padding };
            for (axis, force) in forces.iter().enumerate() {
                batch.normal[axis][lane] = or(self.normal[axis][lane], T::ZERO);
                batch.impulse[axis][lane] = force[lane] * self.mobility[lane];
            }
            batch.gap[lane] = or(self.gap[lane], T::of(FAR));
            batch.friction[lane] = or(friction[lane], T::ZERO);
        }
        batch
    }
}
