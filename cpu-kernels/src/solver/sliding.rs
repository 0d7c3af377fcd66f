//! How hard a contact presses and how fast it slides, once it has been solved.

use super::Outcomes;
use crate::collision::Pair;
use crate::simd::{LANES, Lanes, Real};
use scree_core::Vec3;

/// A contact slides if it uses this share of its friction. What slip a sticking one has is the
/// sweep's error, and under a deep bed's load that would outweigh the real wear.
const MOBILISED: f64 = 0.999;

/// Whether a push uses all of its friction.
pub(super) fn slides(push: &Vec3, normal: &Vec3, friction: f64) -> bool {
    let pressing = push.dot(normal);
    pressing > 0.0
        && (push - normal * pressing).norm_squared() >= (MOBILISED * friction * pressing).powi(2)
}

impl<T: Real> Outcomes<'_, T> {
    /// In the last substep, N.
    pub fn normal_force(&self, pair: &Pair) -> f64 {
        let (group, at) = (self.groups[usize::from(pair.bucket)].0, pair.constraint as usize);
        let normal =
            Vec3::from_fn(|axis, _| group.batches[at / LANES].normal[axis][at % LANES].wide());
        self.force(pair).dot(&normal)
    }

    /// Normal force times speed of slip in the last substep, W, if the contact slides.
    pub fn wear_rate(&self, pair: &Pair) -> Option<f64> {
        let (group, records) = self.groups[usize::from(pair.bucket)];
        let (batch, lane) =
            (&group.batches[pair.constraint as usize / LANES], pair.constraint as usize % LANES);
        let vector = |parts: &[Lanes<T>; 3]| Vec3::from_fn(|axis, _| parts[axis][lane].wide());
        let (normal, impulse) = (vector(&batch.normal), vector(&batch.impulse));
        if !slides(&impulse, &normal, batch.friction[lane].wide()) {
            return None;
        }
        let drift = group.wall_motions.get(pair.constraint as usize / LANES);
        let [holder, partner] = group.records_at(pair.constraint as usize);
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
        Some(self.normal_force(pair) * slip.cross(&normal).norm())
    }
}
