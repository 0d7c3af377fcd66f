//! What may change while a run goes on.

use super::{Coolant, Field, Inlet, Materials, Model, Outlet};
use crate::Vec3;

/// The parts of a [`Model`] that a stage can change. Each is whole, with all earlier changes.
#[derive(Clone, Debug)]
pub struct Operation {
    gravity: Vec3,
    coolant: Option<Coolant>,
    materials: Materials,
    inlets: Vec<Inlet>,
    outlets: Vec<Outlet>,
    pebbles_per_day: Option<f64>,
    exposure: Option<Field>,
}

impl Model {
    pub fn operation(&self) -> Operation {
        Operation {
            gravity: self.gravity,
            coolant: self.coolant.clone(),
            materials: self.materials.clone(),
            inlets: self.inlets.clone(),
            outlets: self.outlets.clone(),
            pebbles_per_day: self.fuel.pebbles_per_day,
            exposure: self.fuel.exposure.clone(),
        }
    }

    /// A copy that has another operation.
    pub fn under(&self, operation: &Operation) -> Self {
        let Operation { gravity, coolant, materials, inlets, outlets, pebbles_per_day, exposure } =
            operation.clone();
        let mut model = Self { gravity, coolant, materials, inlets, outlets, ..self.clone() };
        (model.fuel.pebbles_per_day, model.fuel.exposure) = (pebbles_per_day, exposure);
        model
    }

    /// Whether a back end that was made for this model will do for a changed one.
    pub fn shares_backend_with(&self, changed: &Self) -> bool {
        (self.gravity, &self.coolant, &self.materials, &self.solver)
            == (changed.gravity, &changed.coolant, &changed.materials, &changed.solver)
    }
}
