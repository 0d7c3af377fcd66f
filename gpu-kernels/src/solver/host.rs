//! The grains and parts that the host has contacts of its own with, between sweeps.

use super::law::Real;
use super::{Solver, Sweeping};
use crate::device::{Array, Device};
use scree_core::Halo;

#[derive(Default)]
pub(super) struct Shared {
    /// Whether the host has had the warm start run.
    pub is_warm: bool,
    slots: Array<u32>,
    /// Six numbers for each of those.
    twists: Array<f64>,
}

impl<T: Real> Solver<T> {
    /// See [`scree_core::backend::Substeps::warm_start`], and the two calls after that.
    pub fn warm_start(&mut self, on: Sweeping<T>, slots: &[u32], halo: &mut dyn Halo) {
        self.shared.is_warm = true;
        self.shared.slots.assign(on.device, slots);
        self.shared.twists.resize(on.device, 6 * slots.len());
        self.warm(on, halo);
        self.coupling.read_back(on.device, 0, || on.device.wait());
    }

    pub fn twists(&mut self, device: &Device) -> Vec<[f64; 6]> {
        let Shared { slots, twists, .. } = &self.shared;
        device.run("read_twists", slots.len(), &[&self.records, slots, twists]);
        let twists = self.coupling.read_back(device, self.substeps, || twists.to_vec(device));
        twists.as_chunks().0.to_vec()
    }

    /// The rig has been read back since the last sweep.
    pub fn kick(
        &mut self,
        device: &Device,
        grains: &[[f64; 6]],
        parts: &[[f64; 6]],
        bounds: &[f64],
    ) {
        let Shared { slots, twists, .. } = &mut self.shared;
        twists.write(device, 0, grains.as_flattened());
        device.run("add_twists", slots.len(), &[&self.records, slots, twists]);
        if !parts.is_empty() {
            self.coupling.push(device, parts, bounds);
        }
    }
}
