//! What only some scenes have: a coolant, applied forces, gyration and fluxes.

use super::law::Real;
use super::materials::Fields;
use super::{Solver, Sweeping};
use crate::device::{Array, Device, arguments};
use crate::search::Found;
use scree_core::model::Flux;
use scree_core::{Model, Vec3};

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
    /// For each record.
    gains: Array<f64>,
}

arguments!(FluxSums);

impl<T: Real> Solver<T> {
    fn has_shapes(&self) -> bool {
        self.model.kinds.iter().any(|kind| kind.shape.is_some())
    }

    /// Whether the grains have any acceleration besides gravity's.
    pub(super) fn accelerates(&self) -> bool {
        self.has_shapes() || self.coolant.is_some() || self.forces.is_some()
    }

    /// Follows the warm start, after which every substep gets the same push.
    pub(super) fn accelerate(&self, Sweeping { device, store, law, .. }: Sweeping<T>) {
        if self.has_shapes() {
            device.run("add_gyration", store.owned(), &[store, &self.records, law]);
        }
        if let Some(coolant) = &self.coolant {
            device.run("add_lift", store.owned(), &[store, &self.records, coolant, law]);
        }
        if let Some(first) = &self.forces {
            device.run("add_forces", store.owned(), &[store, &self.records, first, law]);
        }
    }

    /// Adds the step's flux to both grains of every contact.
    pub fn sum_flux(
        &mut self,
        Sweeping { device, store, found, substep, .. }: Sweeping<T>,
        flux: &Flux,
    ) {
        let Found { wall_contacts, plain, touching, manifolds, seam, tally, .. } = found;
        (self.flux.flux, self.flux.seconds) = (*flux, substep * f64::from(self.substeps));
        self.flux.gains.resize(device, store.slots());
        let Self { contacts, records, substeps, flux: sums, general, .. } = &*self;
        device.run_together(
            "sum_flux",
            store.slots(),
            &[store, contacts, records, &plain.colours, &wall_contacts.starts, substeps, sums],
        );
        if tally.points > 0 {
            let (groups, anchored) = (&touching.colours.group_starts, &manifolds.anchored_of_grain);
            device.run_together(
                "sum_general_flux",
                store.slots(),
                &[store, general, records, groups, anchored, &substep, substeps, sums],
            );
        }
        device.run("keep_flux", store.owned(), &[store, seam, sums]);
    }
}
