//! What a simulation tells of its plates.

use super::readings::find;
use crate::Error;
use scree_core::plates::{SurfaceGrid, SurfacePoint};

/// In world axes and SI units. Its points are the nodes and the places halfway between them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlateState {
    /// How many lie along its x, which counts first, and along its y.
    pub points: [usize; 2],
    /// Of each point of the middle surface.
    pub position: Vec<[f64; 3]>,
    /// Likewise.
    pub velocity: Vec<[f64; 3]>,
    /// Green's: along x, along y, and twice that between them.
    pub strain: Vec<[f64; 3]>,
    /// Beyond that at rest, in the same order.
    pub curvature: Vec<[f64; 3]>,
    /// The force of its supports and ties on it.
    pub reaction: [f64; 3],
    /// That of all that touches it, as a mean over the last step.
    pub contact_force: [f64; 3],
    /// J.
    pub kinetic_energy: f64,
    /// J.
    pub elastic_energy: f64,
}

pub(super) fn state(
    simulation: &scree_simulation::Simulation,
    name: &str,
) -> Result<PlateState, Error> {
    let (named, plates) = (&simulation.model().plates, simulation.plates());
    let index = find(named.iter().map(|plate| &plate.name), "plate", name)?;
    let (points, reading): (Vec<_>, _) =
        (plates.surface(index).collect(), &plates.readings()[index]);
    let each = |of: fn(&SurfacePoint) -> [f64; 3]| points.iter().map(of).collect();
    Ok(PlateState {
        points: SurfaceGrid::of(&named[index]).points,
        position: each(|point| point.position),
        velocity: each(|point| point.velocity),
        strain: each(|point| point.strain),
        curvature: each(|point| point.curvature),
        reaction: reading.reaction,
        contact_force: reading.contact_force,
        kinetic_energy: reading.kinetic_energy,
        elastic_energy: reading.elastic_energy,
    })
}
