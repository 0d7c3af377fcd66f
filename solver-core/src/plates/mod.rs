//! The scene's flexible plates. Every rank holds them whole, and steps them on the host.
//! `docs/plates.md` has the method.

mod alone;
mod cells;
mod find;
mod nearest;
mod point;
mod readings;
mod search;
mod solids;
mod state;
mod stepping;
mod substeps;
mod surface;
mod ties;

pub use readings::{PlateObstacles, PlateReading};
pub use scree_flexible::{
    Edge, Fault, LinearSolver, Mesh, Method, Place, Plate, Section, Support, profile_nodes,
};
pub(crate) use search::Surroundings;
pub use state::{OnGrain, PlateState};
pub use stepping::Plates;
pub use surface::{SurfaceGrid, SurfacePoint};

use crate::geometry::Aabb;
use crate::model::{Filter, Signal};
use crate::{Error, Model, Origin, Result, Vec3};
use cells::Middle;
use scree_flexible::Loads;
use std::sync::Arc;

/// One `[plates.NAME]` table.
#[derive(Clone, Debug)]
pub struct NamedPlate {
    pub name: String,
    pub origin: Origin,
    pub material: usize,
    pub filter: Filter,
    pub plate: Arc<Plate>,
    pub ties: Vec<Tie>,
    /// At the start, m/s.
    pub velocity: Vec3,
    /// Pa.
    pub pressure: Option<Signal>,
    /// Each acts at a place, along a vector that the signal multiplies, N.
    pub forces: Vec<(Place, Signal, Vec3)>,
}

/// Coordinates of a plate that a part carries along. The plate has them as [`Support::Driven`].
#[derive(Clone, Debug)]
pub struct Tie {
    pub part: usize,
    pub coordinates: Vec<usize>,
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

/// Of the model's plates, with these coordinates.
fn middles<'a>(
    model: &'a Model,
    all: impl Iterator<Item = &'a [Vec3]>,
) -> impl Iterator<Item = Middle<'a>> {
    model
        .plates
        .iter()
        .zip(all)
        .map(|(named, coordinates)| Middle { plate: &named.plate, coordinates })
}

impl NamedPlate {
    /// Around its nodes at rest.
    pub fn bounds(&self) -> Aabb {
        Aabb::around(self.plate.mesh.rest.iter().step_by(3).copied())
    }

    /// What stands for its diameter in the choice of a step, m: a tenth of its size.
    pub fn scale(&self) -> f64 {
        0.1 * self.bounds().size().max()
    }

    fn failure(&self, time: f64, fault: Fault, advice: &str) -> Error {
        let Self { origin, name, .. } = self;
        Error::Failed(format!(
            "{origin}: plate `{name}` cannot go on at {time:.6} s: {fault}{advice}"
        ))
    }

    fn finite_loads(&self, gravity: Vec3, time: f64) -> Result<Loads> {
        match self.signals().all(|signal| signal.at(time).is_finite()) {
            true => Ok(self.loads(gravity, time)),
            false => Err(self.origin.error(format!(
                "a load on plate `{}` has no finite value at t = {time:.6}",
                self.name
            ))),
        }
    }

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
