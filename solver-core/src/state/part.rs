//! The motion of one part of the mechanism.

use crate::Vec3;
use bytemuck::{Pod, Zeroable};
use nalgebra::UnitQuaternion;

/// Where a part is and how it moves, in world axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct PartState {
    /// Of the centre of mass, m.
    pub position: Vec3,
    /// Turns its own axes into the world's.
    pub orientation: UnitQuaternion<f64>,
    /// m/s.
    pub velocity: Vec3,
    /// rad/s.
    pub spin: Vec3,
}
