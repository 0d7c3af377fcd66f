//! Bodies and joints that are built and stepped in memory.

mod items;
mod plate;

pub use items::{Body, Joint, Load, Motor, Signal, Vector};
pub use plate::{Edge, Plate};

use crate::{Error, Simulation};
use items::table;
use scree_formats::scene::{NamedTable, Scene, Source, Start};
use scree_simulation::run::Session;
use std::panic::Location;

/// Bodies, joints and motors under names, with what a scene file would have around them.
///
/// Nothing is checked until [`Self::start`], which applies a scene file's checks. Its errors name
/// the key at fault, and the line of the program that added the item.
///
/// ```
/// use scree::{Body, Joint, Mechanism};
///
/// let mut pendulum = Mechanism::new()
///     .body("bob", Body::new(1.0, [0.001; 3]).position([1.0, 0.0, 0.0]))
///     .joint("pivot", Joint::revolute("bob", [0.0; 3], [0.0, 1.0, 0.0]))
///     .start()?;
/// pendulum.advance(0.5)?;
/// assert!(pendulum.body("bob")?.position[2] < -0.9);
/// # Ok::<(), scree::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Mechanism {
    tables: Vec<NamedTable>,
    overrides: Vec<String>,
}

impl Mechanism {
    /// An empty one, in Earth's gravity along -z.
    pub fn new() -> Self {
        Self::default()
    }

    #[track_caller]
    fn with(mut self, group: &'static str, name: &str, keys: toml::Table) -> Self {
        self.tables.push(NamedTable { group, name: name.into(), keys, call: Location::caller() });
        self
    }

    /// `density` is in kg/m³.
    #[track_caller]
    pub fn material(self, name: &str, density: f64, friction: f64) -> Self {
        self.with("materials", name, table!(density: density, friction: friction))
    }

    /// One for plates, with Young's modulus in Pa and Poisson's ratio.
    #[track_caller]
    pub fn elastic_material(
        self,
        name: &str,
        density: f64,
        friction: f64,
        young: f64,
        poisson: f64,
    ) -> Self {
        self.with(
            "materials",
            name,
            table!(density: density, friction: friction, young: young, poisson: poisson),
        )
    }

    /// Adds a plate.
    #[track_caller]
    pub fn plate(self, name: &str, plate: Plate) -> Self {
        self.with("plates", name, plate.0)
    }

    /// A wall: all that is behind a plane.
    #[track_caller]
    pub fn plane(self, name: &str, material: &str, point: Vector, normal: Vector) -> Self {
        let (point, normal) = (point.to_vec(), normal.to_vec());
        let keys = table!(shape: "plane", material: material, point: point, normal: normal);
        self.with("walls", name, keys)
    }

    /// Adds a body, which joints and loads know by `name`.
    #[track_caller]
    pub fn body(self, name: &str, body: Body) -> Self {
        self.with("bodies", name, body.0)
    }

    /// Adds a joint, which motors and gears know by `name`.
    #[track_caller]
    pub fn joint(self, name: &str, joint: Joint) -> Self {
        self.with("joints", name, joint.0)
    }

    /// Adds a motor.
    #[track_caller]
    pub fn motor(self, name: &str, motor: Motor) -> Self {
        self.with("motors", name, motor.0)
    }

    /// Adds a load.
    #[track_caller]
    pub fn load(self, name: &str, load: Load) -> Self {
        self.with("loads", name, load.0)
    }

    /// Sets any key of a scene, as `--set KEY=VALUE` does: `gravity=[0, 0, 0]`, `solver.step=0.01`,
    /// or a whole table of particles.
    pub fn set(mut self, assignment: impl Into<String>) -> Self {
        self.overrides.push(assignment.into());
        self
    }

    /// Checks and assembles it. It then runs on the CPU, and writes no file.
    pub fn start(&self) -> Result<Simulation, Error> {
        let scene = Scene::read(Source::tables(&self.tables), &self.overrides, Start::Program);
        let session = scene.and_then(Session::of_scene).map_err(Error::of)?;
        Ok(Simulation::new(session, None, false))
    }
}
