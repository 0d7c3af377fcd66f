//! What only some scenes have: a coolant, and fluxes.

use super::Solver;
use super::law::Real;
use super::materials::Fields;
use crate::device::{Array, Device, arguments};
use crate::search::Found;
use crate::store::Store;
use scree_core::model::Flux;
use scree_core::{Halo, Model, Vec3};
use std::collections::BTreeMap;

#[repr(C)]
pub(super) struct Coolant {
    /// Its density, and its drag away from the z axis and along it.
    fields: Fields,
    kind_densities: Array<f64>,
    gravity: Vec3,
}

arguments!(Coolant);

impl Coolant {
    pub fn of(device: &Device, model: &Model) -> Option<Self> {
        let coolant = model.coolant.as_ref()?;
        let densities: Vec<f64> = model.kinds.iter().map(|kind| kind.density).collect();
        Some(Self {
            fields: Fields::of(device, &[&coolant.density, &coolant.drag_r, &coolant.drag_z]),
            kind_densities: Array::of(device, &densities),
            gravity: model.gravity,
        })
    }
}

/// One flux through the contacts of one step.
#[derive(Default)]
#[repr(C)]
pub(super) struct FluxSums {
    flux: Flux,
    seconds: f64,
    /// For each record, its value in the flux's potential, and what it gains.
    potentials: Array<f64>,
    gains: Array<f64>,
    /// Gains on their way between ghosts and their owners, and the owners' slots.
    passing: Array<f64>,
    slots: Array<u32>,
}

arguments!(FluxSums);

impl<T: Real> Solver<T> {
    /// Adds the step's flux to both grains of every contact.
    pub fn sum_flux(
        &mut self,
        device: &Device,
        store: &Store,
        found: &Found,
        flux: &Flux,
        substep: f64,
        halo: &mut dyn Halo,
    ) {
        let Self { contacts, records, substeps, flux: sums, general, .. } = self;
        let Found { sorted, wall_contacts, plain, touching, manifolds, seam, ghosts, .. } = found;
        (sums.flux, sums.seconds) = (*flux, substep * f64::from(*substeps));
        sums.gains.reset(device, records.now.len(), 0);
        sums.potentials.resize(device, if flux.conductance == 0.0 { 0 } else { records.now.len() });
        device.run("gather_potentials", sums.potentials.len(), &[store, sorted, seam, &*sums]);
        device.run_together(
            "sum_flux",
            sorted.len(),
            &[
                &*contacts,
                &*records,
                &plain.group_starts,
                &wall_contacts.starts,
                &*substeps,
                &*sums,
            ],
        );
        if found.points > 0 {
            device.run_together(
                "sum_general_flux",
                sorted.len(),
                &[
                    &*general,
                    &*records,
                    &touching.group_starts,
                    &manifolds.anchored_of_grain,
                    &substep,
                    &*substeps,
                    &*sums,
                ],
            );
        }
        sums.passing.resize(device, store.slots() - store.owned());
        device.run("keep_flux", store.slots(), &[store, sorted, seam, &*sums]);
        let Some(ghosts) = ghosts else { return };

        let (theirs, first) = (sums.passing.to_vec(device), store.owned());
        let messages = ghosts.received.iter().map(|slots| match slots.is_empty() {
            true => Vec::new(),
            false => bytemuck::pod_collect_to_vec(
                &theirs[slots.start as usize - first..slots.end as usize - first],
            ),
        });
        let mut mine = BTreeMap::<u32, f64>::new();
        for (message, slots) in halo.exchange(messages.collect()).iter().zip(&ghosts.sent) {
            for (&slot, amount) in slots.iter().zip(bytemuck::pod_collect_to_vec::<_, f64>(message))
            {
                *mine.entry(slot).or_default() += amount;
            }
        }
        let (slots, amounts): (Vec<u32>, Vec<f64>) = mine.into_iter().unzip();
        sums.slots.assign(device, &slots);
        sums.passing.assign(device, &amounts);
        device.run("add_flux", slots.len(), &[store, &*sums]);
    }
}
