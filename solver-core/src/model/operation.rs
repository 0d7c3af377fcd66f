//! What may change while a run goes on.

use super::{Coolant, Field, Inlet, Materials, Model, Outlet};
use crate::Vec3;

/// The parts of a [`Model`] that a stage can change. Each is whole, with all earlier changes.
#[derive(Clone, Debug)]
pub struct Operation {
    gravity: Vec3,
    coolant: Option<Coolant>,
    materials: Materials,
    /// For each wall.
    surface_velocities: Vec<Vec3>,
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
            surface_velocities: self.surface_velocities(),
            inlets: self.inlets.clone(),
            outlets: self.outlets.clone(),
            pebbles_per_day: self.fuel.pebbles_per_day,
            exposure: self.fuel.exposure.clone(),
        }
    }

    /// A copy that has another operation.
    pub fn under(&self, operation: &Operation) -> Self {
        let Operation {
            gravity,
            coolant,
            materials,
            inlets,
            outlets,
            pebbles_per_day,
            exposure,
            ..
        } = operation.clone();
        let mut model = Self { gravity, coolant, materials, inlets, outlets, ..self.clone() };
        (model.fuel.pebbles_per_day, model.fuel.exposure) = (pebbles_per_day, exposure);
        let walls = model.walls.iter_mut().zip(&operation.surface_velocities);
        walls.for_each(|(wall, velocity)| wall.surface_velocity = *velocity);
        model
    }

    /// Whether a back end that was made for this model will do for a changed one.
    pub fn shares_backend_with(&self, changed: &Self) -> bool {
        (self.gravity, &self.coolant, &self.materials, &self.solver)
            == (changed.gravity, &changed.coolant, &changed.materials, &changed.solver)
            && self.surface_velocities() == changed.surface_velocities()
    }
}
