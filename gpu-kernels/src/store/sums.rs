//! What is known of some grains without fetching them.

use bytemuck::{Pod, Zeroable};
use scree_core::backend::{Motion, Summary};
use scree_core::geometry::Aabb;
use scree_core::grain::Inertias;
use scree_core::{Grain, Vec3};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Sums {
    /// These three are energies, J.
    translational: f64,
    rotational: f64,
    potential: f64,
    speed_squared: f64,
    top_speed_squared: f64,
    /// The greatest speed with its share of spin, m/s.
    pub top_drive: f64,
    /// Around the centres.
    bounds: [Vec3; 2], // as Aabb
}

impl Sums {
    /// As `sums_of` in the kernels. The extremes bear on the next step, so they have its bits.
    pub(super) fn of(grain: &Grain, inertias: &Inertias, gravity: &Vec3) -> Self {
        let (speed_squared, share) = (grain.velocity.norm_squared(), 2.0 / 7.0 * grain.radius);
        let (rotational, top_speed_squared, drive) = match inertias.get(grain) {
            Some(inertia) => {
                let speed = grain.surface_speed();
                (inertia.rotational_energy(grain), speed * speed, speed)
            }
            None => {
                let drive = (speed_squared + grain.spin.norm_squared() * (share * share)).sqrt();
                (grain.rotational_energy(), speed_squared, drive)
            }
        };
        let height = -gravity.dot(&grain.position);
        Self {
            translational: grain.translational_energy() + 0.0 * height,
            rotational,
            potential: grain.mass * height,
            speed_squared,
            top_speed_squared,
            top_drive: f64::from(drive as f32),
            bounds: [grain.position; 2],
        }
    }

    pub(super) fn and(self, other: Self) -> Self {
        let Aabb { min, max } = self.bounds().union(&other.bounds());
        Self {
            translational: self.translational + other.translational,
            rotational: self.rotational + other.rotational,
            potential: self.potential + other.potential,
            speed_squared: self.speed_squared + other.speed_squared,
            top_speed_squared: self.top_speed_squared.max(other.top_speed_squared),
            top_drive: self.top_drive.max(other.top_drive),
            bounds: [min, max],
        }
    }

    pub fn bounds(&self) -> Aabb {
        Aabb { min: self.bounds[0], max: self.bounds[1] }
    }

    /// If they are of so many bodies.
    pub fn summary(&self, bodies: usize) -> Summary {
        let motion = Motion {
            bodies: bodies as u64,
            translational_energy: self.translational,
            rotational_energy: self.rotational,
            potential_energy: self.potential,
            speed_squared: self.speed_squared,
            top_speed: self.top_speed_squared.sqrt(),
        };
        Summary { motion, bounds: self.bounds() }
    }
}
