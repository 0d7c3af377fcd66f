//! What a contact of plain spheres has come to: how hard it presses and how fast it slides.

use super::batch::Group;
use super::law::Law;
use super::records::Records;
use crate::simd::{LANES, Lanes, Real};
use scree_core::Vec3;
use scree_core::touch::slides;

pub(crate) struct Solved<'a, T> {
    pub(super) group: &'a Group<T>,
    pub(super) records: &'a Records<T>,
    pub(super) constraint: usize,
    /// Seconds.
    pub(super) substep: f64,
}

impl<T: Real> Solved<'_, T> {
    /// On the partner in the last substep, N.
    #[inline(always)]
    pub fn force(&self) -> Vec3 {
        self.group.force(self.constraint, self.records, self.substep)
    }

    /// The energy that an impact has still to give back, J.
    #[inline(always)]
    pub fn owed(&self, law: &Law<T>) -> f64 {
        self.group.owed(self.constraint, self.records, law)
    }

    /// On a wall, over all substeps, N s.
    pub fn whole_impulse(&self) -> Vec3 {
        self.group.whole_impulse(self.constraint, self.records)
    }

    /// In the last substep, N.
    pub fn normal_force(&self) -> f64 {
        let (batch, lane) = (&self.group.batches[self.constraint / LANES], self.constraint % LANES);
        self.force().dot(&Vec3::from_fn(|axis, _| batch.normal[axis][lane].wide()))
    }

    /// Normal force times speed of slip in the last substep, W, if the contact slides.
    pub fn wear_rate(&self) -> Option<f64> {
        let Self { group, records, constraint, .. } = *self;
        let (batch, lane) = (&group.batches[constraint / LANES], constraint % LANES);
        let vector = |parts: &[Lanes<T>; 3]| Vec3::from_fn(|axis, _| parts[axis][lane].wide());
        let (normal, impulse) = (vector(&batch.normal), vector(&batch.impulse));
        if !slides(&impulse, &normal, batch.friction[lane].wide()) {
            return None;
        }
        let drift = group.wall_motions.get(constraint / LANES);
        let [holder, partner] = group.records_at(constraint);
        let [_, velocity, spin] = records.motion_of(holder, self.substep);
        let [_, other_velocity, other_spin] = match partner == holder {
            true => [
                Vec3::zeros(),
                drift.map_or(Vec3::zeros(), |wall| wall.velocity(lane)),
                Vec3::zeros(),
            ],
            false => records.motion_of(partner, self.substep),
        };
        let slip = other_velocity - velocity - (spin + other_spin).cross(&normal);
        Some(self.normal_force() * slip.cross(&normal).norm())
    }
}
