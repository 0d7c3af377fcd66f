//! A validated scene, which every rank holds whole. A change of operation makes a new one.

mod arithmetic;
mod belt;
mod columns;
mod coolant;
pub mod driveline;
mod field;
mod flow;
mod fuel;
mod history;
mod laws;
mod material;
pub mod mechanism;
mod movement;
mod operation;
mod particles;
mod periodic;
mod settings;
mod signal;
mod sizes;
mod spline;
pub mod tyre;

pub use crate::shape::Narrow;
pub use arithmetic::Arithmetic;
pub use belt::along_surface;
pub use columns::{Column, Columns, Flux};
pub use coolant::Coolant;
pub use field::Field;
pub use flow::{Feed, Gauge, Inlet, Outlet, Stage, Until};
pub use fuel::{Burnups, Fuel, Mix, Moment, Phase, Route, Shares, Totals};
pub use history::{HistoryPart, Rule};
pub use laws::{Filter, Hertz, Laws};
pub use material::{Material, Materials, Surface};
pub use movement::{Movement, Pose, Trajectory};
pub use operation::Operation;
pub use particles::{BodyList, Kind, ListedBody, Placement, StoredBed};
pub use settings::{FrictionLaw, Method, Output, Parallel, Precision, SolverSettings};
pub use signal::{FINEST_TIME, Signal};
pub use sizes::Sizes;
pub use spline::Spline;

use crate::geometry::{Aabb, WallShape};
use crate::{Origin, Vec3};
use mechanism::Mechanism;
use std::sync::Arc;

/// Earth's gravity, m/s².
pub const EARTH: f64 = 9.81;

/// Everything that a run is told. Items refer to each other by index.
#[derive(Clone, Debug)]
pub struct Model {
    /// m/s².
    pub gravity: Vec3,
    pub coolant: Option<Coolant>,
    pub seed: u64,
    pub solver: SolverSettings,
    pub parallel: Parallel,
    pub domain: Domain,
    pub materials: Materials,
    pub walls: Vec<Wall>,
    pub movements: Vec<Movement>,
    pub mechanism: Mechanism,
    pub plates: Vec<crate::plates::NamedPlate>,
    pub kinds: Vec<Kind>,
    /// Where the bodies of the kinds with [`Placement::Stored`] come from.
    pub bed: Option<Arc<dyn StoredBed>>,
    pub inlets: Vec<Inlet>,
    pub outlets: Vec<Outlet>,
    pub fuel: Fuel,
    pub columns: Columns,
    pub fluxes: Vec<Flux>,
    pub stages: Vec<Stage>,
    pub output: Output,
    /// Half the least thickness that any body or part can have, m. A sphere's is its radius.
    pub smallest_radius: f64,
    /// The greatest radius that a body can have, m.
    pub largest_radius: f64,
    /// If a few grains are unlike the rest, what the rest is like.
    pub bulk: Option<Bulk>,
}

/// All but the rare kinds of grain. It sets the pace of a run, and the rare ones slow only the steps
/// in which they are struck.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bulk {
    /// As [`Model::smallest_radius`] is of all, m.
    pub radius: f64,
    /// Whether its contacts are all of plain spheres.
    pub plain: bool,
}

impl Model {
    /// The greatest distance between the centres of two bodies that can touch within a step, m.
    pub fn ghost_width(&self) -> f64 {
        2.0 * (self.largest_radius + self.bulk_radius())
    }

    /// Whether open pairs may be left out of the sweep until they could close, in a step's first try.
    /// A moving wall can knock a grain faster than the search allowed. The step is then tried again,
    /// unless the user has fixed the substep.
    pub fn allows_standby(&self) -> bool {
        let fixed = self.solver.step.is_some() && self.solver.substeps.is_some();
        let plain = self.solver.tolerance.is_none() && !self.materials.friction_varies();
        plain && (!fixed || self.movements.is_empty() && !self.has_belts())
    }

    /// See [`Bulk::radius`].
    pub fn bulk_radius(&self) -> f64 {
        self.bulk.map_or(self.smallest_radius, |bulk| bulk.radius)
    }

    /// That any grain can have, kg.
    pub fn greatest_mass(&self) -> f64 {
        let heaviest = |it: &Kind| it.density * it.volume(it.radius.unwrap_or(self.largest_radius));
        self.kinds.iter().map(heaviest).fold(0.0, f64::max)
    }

    /// The strongest acceleration that any body can have in free flight, m/s².
    pub fn strongest_pull(&self) -> f64 {
        self.coolant.as_ref().map_or(self.gravity.norm(), |coolant| coolant.strongest)
    }

    /// The one that sets the scene's time scales: that, or Earth's gravity without any.
    pub fn reference_gravity(&self) -> f64 {
        Some(self.strongest_pull()).filter(|&pull| pull > 0.0).unwrap_or(EARTH)
    }

    /// The acceleration in free flight at `point` of a body as dense as the bed, m/s².
    pub fn pull_at(&self, point: &Vec3) -> Vec3 {
        let Some(coolant) = &self.coolant else { return self.gravity };
        let weight = |kind: &Kind| kind.count() as f64 + 1e-9;
        let density = self.kinds.iter().map(|kind| weight(kind) * kind.density).sum::<f64>()
            / self.kinds.iter().map(weight).sum::<f64>();
        self.gravity + coolant.force(&self.gravity, point) / density
    }

    /// That in the middle of a box, or on the face of one that is endless.
    pub fn pull_in(&self, bounds: &Aabb) -> Vec3 {
        let middle = |low: f64, high: f64| {
            [low.midpoint(high), low, high].into_iter().find(|x| x.is_finite()).unwrap_or(0.0)
        };
        self.pull_at(&bounds.min.zip_map(&bounds.max, middle))
    }
}

/// The space that bodies may be in.
#[derive(Clone, Debug)]
pub struct Domain {
    /// A centre that leaves it through a face that is not periodic has escaped.
    pub bounds: Aabb,
    /// A periodic axis is at least twice [`Model::ghost_width`] long.
    pub periodic: [bool; 3],
}

/// An obstacle that the bodies cannot move.
#[derive(Clone, Debug)]
pub struct Wall {
    pub name: String,
    pub origin: Origin,
    pub material: usize,
    /// Before any movement.
    pub shape: WallShape,
    /// Index into [`Model::movements`].
    pub movement: Option<usize>,
    /// That of a belt, before any movement, m/s. See [`Self::velocity_at`].
    pub surface_velocity: Vec3,
    /// Whether it is a mesh whose triangles each keep their force and their wear.
    pub triangle_loads: bool,
    pub filter: Filter,
    /// Whether it, or a wall that moves with it, comes up to a part that moves with them. Seams with
    /// such parts are then hidden, and none of its contacts is plain.
    pub joins_parts: bool,
}
