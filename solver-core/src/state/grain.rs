//! The motion and the identity of one grain.

use crate::Vec3;
use bytemuck::{Pod, Zeroable};
use nalgebra::Quaternion;
use std::f64::consts::PI;

/// Ids are below this, which leaves the top bit to mark walls and parts in a [`super::PartnerKey`].
pub const ID_LIMIT: u64 = 1 << 63;

/// A grain: a solid sphere, or of its kind's shape.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Grain {
    /// Of the centre, m.
    pub position: Vec3,
    /// Of the least sphere about the centre that holds it, m.
    pub radius: f64,
    /// m/s.
    pub velocity: Vec3,
    /// kg.
    pub mass: f64,
    /// Permanent, and below [`ID_LIMIT`].
    pub id: u64,
    /// Index into [`crate::Model::kinds`].
    pub kind: u32,
    /// How many times it has left through an outlet.
    pub passes: u32,
    /// In world axes, rad/s.
    pub spin: Vec3,
    /// The unit quaternion `[w, x, y, z]` that turns body axes into world axes.
    pub orientation: [f64; 4], // as Quaternion
}

impl Grain {
    /// A sphere at rest.
    pub fn sphere(id: u64, kind: u32, position: Vec3, radius: f64, density: f64) -> Self {
        Self {
            position,
            radius,
            velocity: Vec3::zeros(),
            mass: density * 4.0 / 3.0 * PI * radius.powi(3),
            id,
            kind,
            passes: 0,
            spin: Vec3::zeros(),
            orientation: [1.0, 0.0, 0.0, 0.0],
        }
    }

    /// Kinetic energy of the centre's motion, J.
    pub fn translational_energy(&self) -> f64 {
        0.5 * self.mass * self.velocity.norm_squared()
    }

    /// Moves and turns the body as a step of `seconds` has, after which it has these rates.
    #[inline(always)]
    pub fn advance(&mut self, shift: Vec3, velocity: Vec3, spin: Vec3, seconds: f64) {
        let half_turn = 0.25 * seconds * (self.spin + spin);
        let squared = half_turn.norm_squared();
        // For the small turns of nearly all bodies, these series are exact to rounding.
        let (w, axis) = if squared < 1e-3 {
            let series = |[a, b, c]: [f64; 3]| 1.0 - squared * (a - squared * (b - squared * c));
            (
                series([1.0 / 2.0, 1.0 / 24.0, 1.0 / 720.0]),
                half_turn * series([1.0 / 6.0, 1.0 / 120.0, 1.0 / 5040.0]),
            )
        } else {
            let (sine, cosine) = squared.sqrt().sin_cos();
            (cosine, half_turn * (sine / squared.sqrt()))
        };
        let [a, b, c, d] = self.orientation;
        let turned = Quaternion::from_parts(w, axis) * Quaternion::new(a, b, c, d);
        // Its length is 1 but for rounding, which one step of Newton's method takes out.
        let turned = turned * (1.5 - 0.5 * turned.norm_squared());
        self.orientation = [turned.w, turned.i, turned.j, turned.k];
        self.position += shift;
        (self.velocity, self.spin) = (velocity, spin);
    }

    /// Kinetic energy of the spin, J.
    pub fn rotational_energy(&self) -> f64 {
        0.2 * self.mass * self.radius * self.radius * self.spin.norm_squared()
    }
}
