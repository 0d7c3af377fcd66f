//! The pass that sums a [`Flux`] through the contacts into a column.

use super::collision::{End, Found, Manifold, Pair};
use super::simd::Real;
use super::solver::Solved;
use super::step::Step;
use super::tiling::TILE;
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use scree_core::Halo;
use scree_core::model::Flux;

/// What a neighbour's grain gains from a contact that was solved here.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Share {
    slot: u64,
    gain: f64,
}

impl<T: Real> Step<'_, T> {
    pub(super) fn sum_flux(&mut self, flux: &Flux, halo: &mut dyn Halo) {
        let law = self.lane_law();
        let (store, ghosts, solver, substep) =
            (&*self.store, &self.collision.ghosts, &*self.solver, self.law.substep);
        let (seconds, width) = (substep * f64::from(solver.substeps()), store.names.len());
        let potential = |values: &[f64], row: usize| values[row * width + flux.potential as usize];
        // What the two ends of a contact gain.
        let gains_of = |slot: usize, partner: End, rubbing: f64, normal_force: &dyn Fn() -> f64| {
            let other = match partner {
                _ if flux.conductance == 0.0 => None,
                End::Grain(other) => Some(potential(&store.columns, other)),
                End::Ghost(ghost) => Some(potential(&ghosts.columns, ghost)),
                End::Wall(_) => None,
            };
            let conducted = other.map_or(0.0, |other| {
                seconds * flux.conducted(normal_force(), other - potential(&store.columns, slot))
            });
            let rubbed = flux.rubbing * rubbing * seconds;
            (rubbed != 0.0 || conducted != 0.0).then_some((
                slot,
                partner,
                [rubbed + conducted, rubbed - conducted],
            ))
        };
        let plain = |slot: usize, partner: End, solved: Solved<T>| {
            gains_of(slot, partner, solved.wear_rate().unwrap_or(0.0), &|| solved.normal_force())
        };
        let through_tile = |(tile, found): (usize, &Found)| -> Vec<_> {
            let slot = |pair: &Pair| tile * TILE + usize::from(pair.holder);
            let of_pair =
                |pair: &Pair| plain(slot(pair), pair.partner(), solver.solved(tile, pair, substep));
            let of_manifold = |manifold: &Manifold| {
                let rubbing = solver.wear_rate(tile, manifold, substep);
                gains_of(slot(&manifold.pair), manifold.pair.partner(), rubbing, &|| {
                    let points = found.manifolds.points[manifold.points.clone()].iter();
                    let pasts = points.zip(solver.pasts(tile, manifold, &law));
                    pasts.map(|(point, past)| past.force.dot(&point.normal)).sum()
                })
            };
            let general = found.manifolds.list.iter().filter_map(of_manifold);
            found.pairs.iter().filter_map(of_pair).chain(general).collect()
        };
        let in_graph = solver.solved_in_graph(substep).map(|pairs| {
            pairs
                .filter_map(|([a, b], solved)| plain(a as usize, End::Grain(b as usize), solved))
                .collect()
        });
        let tiles = self.collision.found.par_iter().enumerate().map(through_tile);
        let gains: Vec<Vec<_>> = tiles.chain(in_graph).collect();

        let mut shares = vec![Vec::new(); halo.links().len()];
        let mut add =
            |slot: usize, gain: f64| self.store.columns[slot * width + flux.into as usize] += gain;
        for (slot, partner, [own, gain]) in gains.into_iter().flatten() {
            add(slot, own);
            match partner {
                End::Grain(other) => add(other, gain),
                End::Ghost(ghost) => {
                    let (link, slot) = ghosts.sources[ghost];
                    shares[link].extend(bytemuck::bytes_of(&Share { slot: slot.into(), gain }));
                }
                End::Wall(_) => {}
            }
        }
        if !shares.is_empty() {
            let received =
                bytemuck::pod_collect_to_vec::<u8, Share>(&halo.exchange(shares).concat());
            received.into_iter().for_each(|share| add(share.slot as usize, share.gain));
        }
    }
}
