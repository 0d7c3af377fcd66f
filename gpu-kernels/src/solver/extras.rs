//! What only some scenes have: a coolant, and wear.

use super::Solver;
use super::law::Real;
use super::materials::Fields;
use crate::device::{Array, Device, arguments};
use crate::search::Found;
use crate::store::Store;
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

/// A step's normal force times distance slid, N m.
#[derive(Default)]
pub(super) struct Wear {
    of_record: Array<f64>,
    /// On its way between a ghost and its owner.
    passing: Array<f64>,
    slots: Array<u32>,
}

impl<T: Real> Solver<T> {
    /// Adds the step's wear to both bodies of every sliding contact.
    pub fn add_wear(
        &mut self,
        device: &Device,
        (store, found): (&Store, &Found),
        substep: f64,
        halo: &mut dyn Halo,
    ) {
        let Self { contacts, records, substeps, wear, general, .. } = self;
        let Found { sorted, wall_contacts, plain, touching, manifolds, seam, ghosts, .. } = found;
        wear.of_record.reset(device, records.now.len(), 0);
        device.run_together(
            "sum_wear",
            sorted.len(),
            &[
                &*contacts,
                &*records,
                &plain.group_starts,
                &wall_contacts.starts,
                &*substeps,
                &wear.of_record,
            ],
        );
        if found.points > 0 {
            device.run_together(
                "sum_general_wear",
                sorted.len(),
                &[
                    &*general,
                    &*records,
                    &touching.group_starts,
                    &manifolds.anchored_of_grain,
                    &substep,
                    &*substeps,
                    &wear.of_record,
                ],
            );
        }
        wear.passing.resize(device, store.slots() - store.owned());
        device.run(
            "keep_wear",
            store.slots(),
            &[store, sorted, seam, &wear.of_record, &wear.passing],
        );
        let Some(ghosts) = ghosts else { return };

        let (theirs, first) = (wear.passing.to_vec(device), store.owned());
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
        wear.slots.assign(device, &slots);
        wear.passing.assign(device, &amounts);
        device.run("add_wear", slots.len(), &[store, &wear.slots, &wear.passing]);
    }
}
