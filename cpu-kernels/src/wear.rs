//! Normal force times distance slid, to which wear is proportional (Archard 1953).

use super::Cpu;
use super::collision::{End, Found};
use super::simd::Real;
use super::tiling::TILE;
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use scree_core::{Halo, Result};

/// What a body of a neighbour gets from a contact that was solved here.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Share {
    slot: u64,
    wear: f64,
}

impl<T: Real> Cpu<T> {
    /// Adds the step's wear to both bodies of every sliding contact. The last substep stands for
    /// all, which keeps this out of the sweeps.
    pub(super) fn add_wear(&mut self, substep: f64, halo: &mut dyn Halo) -> Result<()> {
        let (narrow, solver) = (self.narrow_phase()?, &self.solver);
        let seconds = substep * f64::from(solver.substeps());
        let sliding = |(tile, found): (usize, &Found)| {
            let outcomes = solver.outcomes(tile, substep);
            let rubs = found.pairs.iter().filter_map(|pair| {
                let slot = tile * TILE + usize::from(pair.holder);
                let rate = outcomes.wear_rate(pair)?;
                Some((slot, pair.partner(), rate * seconds))
            });
            let general = found.manifolds.list.iter().map(|manifold| {
                let slot = tile * TILE + usize::from(manifold.pair.holder);
                (slot, manifold.pair.partner(), solver.wear_rate(tile, manifold, substep) * seconds)
            });
            rubs.chain(general).collect::<Vec<_>>()
        };
        let rubs: Vec<_> = self.collision.found.par_iter().enumerate().map(sliding).collect();
        let mut shares = vec![Vec::new(); halo.links().len()];
        for &(_, partner, wear) in rubs.iter().flatten() {
            if let End::Ghost(ghost) = partner {
                let (link, slot) = narrow.ghosts.sources[ghost];
                shares[link].extend(bytemuck::bytes_of(&Share { slot: slot.into(), wear }));
            }
        }
        let bodies = &mut self.store.bodies;
        for (slot, partner, wear) in rubs.into_iter().flatten() {
            bodies[slot].history.wear += wear;
            if let End::Grain(other) = partner {
                bodies[other].history.wear += wear;
            }
        }
        if !shares.is_empty() {
            for share in bytemuck::pod_collect_to_vec::<u8, Share>(&halo.exchange(shares).concat())
            {
                bodies[share.slot as usize].history.wear += share.wear;
            }
        }
        Ok(())
    }
}
