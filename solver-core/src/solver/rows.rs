//! From the contacts of grains to a [`Problem`].

use super::{Cone, Problem};
use crate::Vec3;
use bytemuck::{Pod, Zeroable};
use nalgebra_sparse::{CooMatrix, CsrMatrix};

/// In place of a partner that is a wall.
pub const WALL: u64 = u64::MAX;

/// A part is this plus its number. No grain has so great a one.
const PARTS: u64 = WALL - u32::MAX as u64;

/// Mass times radius squared, over the moment of inertia.
const TURNING: f64 = 2.5;

/// One contact in one substep. Its vectors are in the contact's own axes.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Row {
    /// The holder and the partner, by any numbers that tell the bodies apart.
    pub bodies: [u64; 2],
    /// Their inverse masses.
    pub mobilities: [f64; 2],
    /// The normal towards the partner, and two tangents that make a right-handed frame with it.
    pub axes: [Vec3; 3],
    /// For each end and axis, the moment of a unit impulse along that. A grain's is times a root of
    /// its inverse inertia.
    pub turns: [[Vec3; 3]; 2],
    pub friction: f64,
    /// The separation speed that a unit of normal impulse is worth; 0 for a rigid contact.
    pub compliance: f64,
    /// The velocity without any impulses, with the gap's term added.
    pub free: Vec3,
    /// On the partner, N s.
    pub impulse: Vec3,
}

impl Row {
    /// [`Self::turns`] of solid spheres.
    pub fn turns_of_spheres(axes: &[Vec3; 3], mobilities: [f64; 2]) -> [[Vec3; 3]; 2] {
        mobilities.map(|mobility| axes.map(|it| it.cross(&axes[0]) * (TURNING * mobility).sqrt()))
    }

    /// What stands for a part among [`Self::bodies`].
    pub fn body_of_part(part: usize) -> u64 {
        PARTS + part as u64
    }

    /// Its partner, if that is a part.
    pub fn part(&self) -> Option<usize> {
        (PARTS..WALL).contains(&self.bodies[1]).then(|| (self.bodies[1] - PARTS) as usize)
    }
}

impl Problem {
    /// With the parts standing still.
    pub fn of_grains(rows: &[Row]) -> Self {
        let ends = rows.iter().flat_map(|row| row.bodies);
        let mut bodies: Vec<u64> = ends.filter(|&body| body < PARTS).collect();
        bodies.sort_unstable();
        bodies.dedup();
        // `M^-1/2 H`, whose square is exactly symmetric, on velocities and surface spins.
        let mut root = CooMatrix::new(6 * bodies.len(), 3 * rows.len());
        let mut compliance = CooMatrix::new(3 * rows.len(), 3 * rows.len());
        for (contact, row) in rows.iter().enumerate() {
            compliance.push(3 * contact, 3 * contact, row.compliance);
            for (end, sign) in [-1.0, 1.0].into_iter().enumerate() {
                let Ok(body) = bodies.binary_search(&row.bodies[end]) else { continue };
                for (part, axis) in row.axes.iter().enumerate() {
                    let linear = axis * (sign * row.mobilities[end].sqrt());
                    root.push_matrix(6 * body, 3 * contact + part, &linear);
                    root.push_matrix(6 * body + 3, 3 * contact + part, &row.turns[end][part]);
                }
            }
        }
        let root = CsrMatrix::from(&root);
        Self {
            delassus: root.transpose() * &root + CsrMatrix::from(&compliance),
            free: rows.iter().map(|row| row.free).collect(),
            cones: rows.iter().map(|row| Cone::with_friction(row.friction)).collect(),
        }
    }
}
