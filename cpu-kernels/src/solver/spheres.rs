//! Setting up the pairs of this rank's spheres, which is most of the work between sweeps.

use super::batch::{Group, Kind, Palette};
use super::course::Course;
use super::geometry::PairGeometry;
use super::law::each_axis;
use super::records::{END_SCALE, Records};
use super::standby::{LOOKS, Ticket, is_safe};
use crate::collision::{Found, NarrowPhase, Pair, list_bits};
use crate::simd::{LANES, Real, Simd};
use crate::tiling::TILE;
use scree_core::backend::Survey;

/// One thread's working lists for a group.
#[derive(Default)]
pub(super) struct Lobby<T> {
    /// For each pair, its two slots and its index among the pairs of its holder's tile.
    pub pairs: Vec<[u32; 3]>,
    geometry: Vec<PairGeometry<T>>,
    /// Indices into `pairs`, of those that get constraints and of those that stand by.
    near: Vec<u32>,
    far: Vec<u32>,
}

impl<T: Real> Lobby<T> {
    /// Finds the geometry of the pairs, and which of them are near.
    #[inline(always)]
    fn sight(&mut self, narrow: &NarrowPhase, records: &Records<T>, simd: Simd) {
        assert_eq!(records.now.len(), narrow.store.bodies.len());
        let chunks = self.pairs.len().div_ceil(LANES);
        self.geometry.resize(self.geometry.len().max(chunks), PairGeometry::default());
        let reaches = &narrow.reach.as_flattened()[..records.now.len()];
        let share = if is_safe(narrow) { 1.0 / LOOKS } else { f64::INFINITY };
        let (mut near, mut far) = (0, 0);
        self.near.resize((chunks + 1) * LANES, 0);
        self.far.resize((chunks + 1) * LANES, 0);
        let all = self.pairs.chunks(LANES).zip(&mut self.geometry);
        for (first, (pairs, met)) in (0..).step_by(LANES).zip(all) {
            for lane in 0..LANES {
                let [a, b, _] = pairs[lane.min(pairs.len() - 1)];
                met.seen.reach[lane] = T::of((reaches[a as usize] + reaches[b as usize]).into());
                met.seen.ends[0][lane] = a * END_SCALE as u32;
                met.seen.ends[1][lane] = b * END_SCALE as u32;
            }
            // SAFETY: the slots have just been checked.
            unsafe { met.place(narrow, records, simd) };
            met.overlap[pairs.len()..].fill(T::ZERO);
            met.impact_rate[pairs.len()..].fill(T::ZERO);
            let mut limits = met.seen.reach;
            limits.iter_mut().for_each(|limit| *limit = *limit * T::of(share));
            let (mut apart, real) = (T::less(&limits, &met.true_gap, simd), (1 << pairs.len()) - 1);
            if narrow.model.materials.liveliest() > 0.0 {
                // A rebound that is due is not lost, whatever the gap.
                for (lane, &[a, b, _]) in pairs.iter().enumerate() {
                    let due = apart >> lane & 1 == 1
                        && narrow.recall_slots(a as usize, b as usize).rebound > 0.0;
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
        for met in &self.geometry[..self.pairs.len().div_ceil(LANES)] {
            for lane in 0..LANES {
                overlap[lane] = overlap[lane].at_least(met.overlap[lane]);
                impact_rate[lane] = impact_rate[lane].at_least(met.impact_rate[lane]);
            }
        }
        let [overlap, impact_rate] = [overlap, impact_rate]
            .map(|lanes| lanes.iter().fold(0.0, |all, one| one.wide().max(all)));
        Survey { overlap, impact_rate, contacts: self.pairs.len() as u64, ..Survey::default() }
    }
}

impl<T: Real> Group<T> {
    /// Sets up the lobby's pairs with their histories, or puts them on standby. Those that have
    /// inherited an overlap are left in the lobby, unsurveyed, and their constraints must still be filled.
    #[inline(always)]
    pub fn set_up_spheres(
        &mut self,
        (narrow, records): (&NarrowPhase, &Records<T>),
        (lobby, palette): (&mut Lobby<T>, &mut Palette),
        (found, used): (&mut [Found], &mut [u32]),
        (first_tile, kind): (usize, Kind),
        simd: Simd,
    ) -> Survey {
        lobby.sight(narrow, records, simd);
        let sole_surface = narrow.sole_surface();
        let surface = |a: u32, b: u32| {
            let surface = sole_surface.unwrap_or_else(|| narrow.surface(a as usize, b as usize));
            [T::of(surface.friction * narrow.friction_scale), T::of(surface.restitution)]
        };

        self.standby.open(lobby.far.len(), narrow.horizon);
        for &at in &lobby.far {
            let [a, b, pair] = lobby.pairs[at as usize];
            let [friction, restitution] = surface(a, b);
            let seen = &lobby.geometry[at as usize / LANES].seen;
            self.standby.add(seen, at as usize % LANES, Ticket { pair, friction, restitution });
        }
        self.standby.close();

        palette.ends.clear();
        palette.ends.extend(lobby.near.iter().map(|&at| {
            let [a, b, _] = lobby.pairs[at as usize];
            [a, b]
        }));
        self.arrange(palette, used, first_tile * TILE, kind);
        let (mut heirs, follows) = (Vec::new(), narrow.model.solver.tolerance.is_none());
        for (&at, &constraint) in lobby.near.iter().zip(&palette.constraints) {
            let [a, b, index] = lobby.pairs[at as usize];
            let pair: &mut Pair = &mut found[a as usize / TILE - first_tile].pairs[index as usize];
            pair.constraint = constraint;
            let (memory, [friction, restitution]) =
                (narrow.recall_slots(a as usize, b as usize), surface(a, b));
            let (met, from) = (&mut lobby.geometry[at as usize / LANES], at as usize % LANES);
            let (batch, lane) =
                (&mut self.batches[constraint as usize / LANES], constraint as usize % LANES);
            for axis in 0..3 {
                batch.normal[axis][lane] = met.normal[axis][from];
                batch.impulse[axis][lane] = T::of(memory.force[axis]) * met.mobility[from];
            }
            (batch.gap[lane], batch.friction[lane]) = (met.gap[from], friction);
            if let Some(bounce) = self.bounces.get_mut(constraint as usize / LANES) {
                (bounce.restitution[lane], bounce.last_gap[lane]) =
                    (restitution, met.parting[from]);
                bounce.armed[lane] = T::of(memory.rebound.into());
            }
            if memory.inherited > 0.0 {
                (met.overlap[from], met.impact_rate[from]) = (T::ZERO, T::ZERO);
                heirs.push([a, b, index]);
            } else if follows & (met.haste[from] > T::ZERO) {
                let apart = each_axis(|axis| met.seen.apart[axis][from]);
                self.courses.push(Course { constraint, apart, touching: met.seen.touching[from] });
            }
        }
        let mut survey = lobby.survey();
        survey.contacts -= heirs.len() as u64;
        lobby.pairs.clear();
        lobby.pairs.append(&mut heirs);
        survey
    }
}
