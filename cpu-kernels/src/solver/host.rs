//! The grains and parts that the host has contacts of its own with, between sweeps.

use super::records::{RADIUS, Record};
use super::{Law, Solver};
use crate::simd::{Real, Simd};
use scree_core::Halo;
use scree_core::backend::Pass;
use std::array::from_fn;

/// Where a [`Record`] has each part of a twist, and what that has been multiplied by.
fn part_of<T: Real>(record: &Record<T>, part: usize) -> (usize, f64) {
    if part < 3 { (part, 1.0) } else { (part + 1, record.0[RADIUS].wide()) }
}

impl<T: Real> Solver<T> {
    /// See [`scree_core::backend::Substeps::warm_start`], and the two calls after that.
    pub fn warm_start(&mut self, law: &Law<T>, slots: &[u32], simd: Simd, halo: &mut dyn Halo) {
        self.shared = Some(slots.to_vec());
        self.run(&[Pass::Warm], law, simd, halo);
    }

    pub fn twists(&self) -> Vec<[f64; 6]> {
        let twist = |&slot: &u32| {
            let record = &self.records.now[slot as usize];
            from_fn(|part| part_of(record, part)).map(|(at, scale)| record.0[at].wide() / scale)
        };
        self.shared.iter().flatten().map(twist).collect()
    }

    pub fn kick(&mut self, grains: &[[f64; 6]], parts: &[[f64; 6]], bounds: &[f64]) {
        for (&slot, twist) in self.shared.iter().flatten().zip(grains) {
            let record = &mut self.records.now[slot as usize];
            for (part, change) in twist.iter().enumerate() {
                let (at, scale) = part_of(record, part);
                record.0[at] += T::of(change * scale);
            }
        }
        self.anchors.loads.rig.push(parts);
        self.anchors.loads.rig.set_bound_impulses(bounds);
    }
}
