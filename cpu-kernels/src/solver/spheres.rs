//! Setting up the pairs of this rank's spheres, which is most of the work between sweeps.

use super::batch::Kind;
use super::colouring::{Colouring, Span};
use super::geometry::PairGeometry;
use super::groups::Groups;
use super::law::each_axis;
use super::records::Records;
use super::standby::{CHECKS, WaitingPair, is_safe};
use super::tracking::TrackedPair;
use crate::collision::{NarrowPhase, list_bits};
use crate::simd::{END_SCALE, LANES, Real, Simd};
use crate::tiling::TILE;
use scree_core::backend::Survey;
use scree_core::contact::impact::energy_of;

/// One thread's working lists for a group.
#[derive(Default)]
pub(super) struct PairList<T> {
    /// For each pair, its two slots and its index among the pairs of its holder's tile.
    pub pairs: Vec<[u32; 3]>,
    pub colouring: Colouring,
    geometry: Vec<PairGeometry<T>>,
    /// Indices into `pairs`, of those that get constraints and of those that stand by.
    near: Vec<u32>,
    far: Vec<u32>,
}

impl<T: Real> PairList<T> {
    /// Finds the geometry of the pairs, and which of them are near.
    #[inline(always)]
    fn find_geometry(&mut self, narrow: &NarrowPhase, records: &Records<T>, simd: Simd) {
        let chunks = self.pairs.len().div_ceil(LANES);
        self.geometry.resize(self.geometry.len().max(chunks), PairGeometry::default());
        let reaches = narrow.reach.as_flattened();
        let share = if is_safe(narrow) { 1.0 / CHECKS } else { f64::INFINITY };
        let (mut near, mut far) = (0, 0);
        self.near.resize((chunks + 1) * LANES, 0);
        self.far.resize((chunks + 1) * LANES, 0);
        let all = self.pairs.chunks(LANES).zip(&mut self.geometry);
        for (first, (pairs, chunk)) in (0..).step_by(LANES).zip(all) {
            for lane in 0..LANES {
                let [a, b, _] = pairs[lane.min(pairs.len() - 1)];
                chunk.start.reach[lane] = T::of((reaches[a as usize] + reaches[b as usize]).into());
                chunk.start.ends[0][lane] = a * END_SCALE as u32;
                chunk.start.ends[1][lane] = b * END_SCALE as u32;
            }
            chunk.place(narrow, records, simd);
            chunk.overlap[pairs.len()..].fill(T::ZERO);
            chunk.impact_rate[pairs.len()..].fill(T::ZERO);
            let mut limits = chunk.start.reach;
            limits.iter_mut().for_each(|limit| *limit = *limit * T::of(share));
            let (mut apart, real) =
                (T::less(&limits, &chunk.true_gap, simd), (1 << pairs.len()) - 1);
            if narrow.model.materials.liveliest() > 0.0 {
                // A rebound that is due is not lost, whatever the gap.
                for (lane, &[a, b, _]) in pairs.iter().enumerate() {
                    let due = apart >> lane & 1 == 1
                        && narrow.recall_slots(a as usize, b as usize).rebound != 0.0;
                    apart &= !(u32::from(due) << lane);
                }
            }
            near = list_bits(!apart & real, first, &mut self.near, near);
            far = list_bits(apart & real, first, &mut self.far, far);
        }
        self.near.truncate(near);
        self.far.truncate(far);
    }

    #[inline(always)]
    fn survey(&self) -> Survey {
        let [mut overlap, mut impact_rate] = [[T::ZERO; LANES]; 2];
        for chunk in &self.geometry[..self.pairs.len().div_ceil(LANES)] {
            for lane in 0..LANES {
                overlap[lane] = overlap[lane].at_least(chunk.overlap[lane]);
                impact_rate[lane] = impact_rate[lane].at_least(chunk.impact_rate[lane]);
            }
        }
        let [overlap, impact_rate] = [overlap, impact_rate]
            .map(|lanes| lanes.iter().fold(0.0, |all, one| one.wide().max(all)));
        Survey { overlap, impact_rate, contacts: self.pairs.len() as u64, ..Survey::default() }
    }

    /// Gives the pairs constraints with their histories, or puts them on standby. Those that have
    /// inherited an overlap stay in the list, unsurveyed, and their constraints must still be filled.
    #[inline(always)]
    pub fn set_up(
        &mut self,
        Groups { spheres: group, standby, .. }: &mut Groups<T>,
        narrow: &NarrowPhase,
        records: &Records<T>,
        span: &mut Span,
        simd: Simd,
    ) -> Survey {
        self.find_geometry(narrow, records, simd);
        let kind = Kind { walls: false, bouncy: narrow.model.materials.liveliest() > 0.0 };
        let sole_surface = narrow.sole_surface();
        let surface = |a: u32, b: u32| {
            let surface = sole_surface.unwrap_or_else(|| narrow.surface(a as usize, b as usize));
            [T::of(surface.friction * narrow.friction_scale), T::of(surface.restitution)]
        };

        standby.open(self.far.len(), narrow.horizon);
        for &at in &self.far {
            let [a, b, pair] = self.pairs[at as usize];
            let [friction, restitution] = surface(a, b);
            let start = &self.geometry[at as usize / LANES].start;
            standby.add(start, at as usize % LANES, WaitingPair { pair, friction, restitution });
        }
        standby.close();

        self.colouring.ends.clear();
        self.colouring.ends.extend(self.near.iter().map(|&at| {
            let [a, b, _] = self.pairs[at as usize];
            [a, b]
        }));
        group.arrange(&mut self.colouring, span.used, span.first_record, kind);
        let (mut inheriting, tracks) = (Vec::new(), narrow.model.solver.tolerance.is_none());
        for (&at, &constraint) in self.near.iter().zip(&self.colouring.constraints) {
            let [a, b, index] = self.pairs[at as usize];
            span.found[a as usize / TILE - span.first_tile].pairs[index as usize].constraint =
                constraint;
            let (history, [friction, restitution]) =
                (narrow.recall_slots(a as usize, b as usize), surface(a, b));
            let (chunk, from) = (&mut self.geometry[at as usize / LANES], at as usize % LANES);
            let (batch, lane) =
                (&mut group.batches[constraint as usize / LANES], constraint as usize % LANES);
            for axis in 0..3 {
                batch.normal[axis][lane] = chunk.normal[axis][from];
                batch.impulse[axis][lane] = T::of(history.force[axis]) * chunk.mobility[from];
            }
            (batch.gap[lane], batch.friction[lane]) = (chunk.gap[from], friction);
            if let Some(bounce) = group.bounces.get_mut(constraint as usize / LANES) {
                bounce.fill(
                    lane,
                    restitution,
                    chunk.parting[from],
                    T::of(energy_of(history.rebound)),
                );
            }
            if history.inherited > 0.0 {
                (chunk.overlap[from], chunk.impact_rate[from]) = (T::ZERO, T::ZERO);
                inheriting.push([a, b, index]);
            } else if tracks & (chunk.excess_turn[from] > T::ZERO) {
                let apart = each_axis(|axis| chunk.start.apart[axis][from]);
                standby.tracked.push(TrackedPair {
                    constraint,
                    apart,
                    touching: chunk.start.touching[from],
                });
            }
        }
        let mut survey = self.survey();
        survey.contacts -= inheriting.len() as u64;
        self.pairs.clear();
        self.pairs.append(&mut inheriting);
        survey
    }
}
