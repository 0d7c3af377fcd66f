//! The scene's flexible plates. Every rank holds them whole, and steps them on the host.
//! `docs/plates.md` has the method.

mod stepping;
mod surface;

pub use scree_flexible::{
    Edge, Fault, LinearSolver, Mesh, Method, Place, Plate, Section, Support, profile_nodes,
};
pub use stepping::{PlateReading, PlateState, Plates};
pub use surface::{SurfaceGrid, SurfacePoint};

use crate::model::Signal;
use crate::{Origin, Vec3};
use scree_flexible::Loads;
use std::sync::Arc;

/// One `[plates.NAME]` table.
#[derive(Clone, Debug)]
pub struct NamedPlate {
    pub name: String,
    pub origin: Origin,
    pub material: usize,
    pub plate: Arc<Plate>,
    /// At the start, m/s.
    pub velocity: Vec3,
    /// Pa.
    pub pressure: Option<Signal>,
    /// Each acts at a place, along a vector that the signal multiplies, N.
    pub forces: Vec<(Place, Signal, Vec3)>,
}

/// How plates are stepped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Integration {
    pub method: Method,
    pub solver: LinearSolver,
}

impl Integration {
    pub const ALPHA: f64 = -0.2;
}

impl Default for Integration {
    fn default() -> Self {
        Self { method: Method::Hht { alpha: Self::ALPHA }, solver: LinearSolver::Direct }
    }
}

impl NamedPlate {
    fn signals(&self) -> impl Iterator<Item = &Signal> {
        self.pressure.iter().chain(self.forces.iter().map(|(_, signal, _)| signal))
    }

    fn loads(&self, gravity: Vec3, time: f64) -> Loads {
        Loads {
            gravity,
            pressure: self.pressure.as_ref().map_or(0.0, |signal| signal.at(time)),
            forces: self
                .forces
                .iter()
                .map(|(place, signal, force)| (*place, force * signal.at(time)))
                .collect(),
        }
    }
}
