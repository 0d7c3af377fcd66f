//! Small scenes, built and run without files or a driver.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use scree_core::geometry::{Aabb, WallShape};
use scree_core::halo::NoNeighbours;
use scree_core::model::{
    Domain, Kind, Material, Materials, Placement, SolverSettings, Surface, Wall,
};
use scree_core::step::StepReport;
use scree_core::{Backend, Grain, Model, Stepper, Vec3};
use std::sync::Arc;

pub const RADIUS: f64 = 0.03;
pub const DENSITY: f64 = 1750.0;
pub const G: f64 = 9.81;

pub fn pebble(id: usize, position: Vec3) -> Grain {
    Grain::sphere(id as u64, 0, position, RADIUS, DENSITY)
}

pub fn plane(point: Vec3, normal: Vec3) -> WallShape {
    WallShape::Plane { point, normal }
}

/// A floor, and four walls `half` from the vertical axis.
pub fn bin(half: f64) -> Vec<WallShape> {
    let sides =
        [Vec3::x(), -Vec3::x(), Vec3::y(), -Vec3::y()].map(|normal| plane(-half * normal, normal));
    [plane(Vec3::zeros(), Vec3::z())].into_iter().chain(sides).collect()
}

/// Of one material, with friction 0.3, on Earth.
pub fn model(walls: Vec<WallShape>, bodies: &[Grain]) -> Model {
    let surface = Surface { friction: 0.3, restitution: 0.0 };
    let wall = |shape| Wall {
        filter: Default::default(),
        name: String::new(),
        origin: Default::default(),
        material: 0,
        shape,
        movement: None,
        surface_velocity: Vec3::zeros(),
        triangle_loads: false,
        joins_parts: false,
    };
    let radii = || bodies.iter().map(|body| body.radius);
    Model {
        gravity: -G * Vec3::z(),
        coolant: None,
        movements: Vec::new(),
        mechanism: Default::default(),
        bed: None,
        seed: 1,
        solver: SolverSettings::default(),
        parallel: Default::default(),
        domain: Domain { bounds: Aabb::EVERYWHERE, periodic: [false; 3] },
        materials: Materials::new(vec![Material {
            name: String::new(),
            density: Some(DENSITY),
            surface,
        }]),
        walls: walls.into_iter().map(wall).collect(),
        kinds: vec![Kind {
            history: Vec::new(),
            sizes: None,
            shape: None,
            filter: Default::default(),
            name: String::new(),
            origin: Default::default(),
            material: 0,
            density: DENSITY,
            radius: None,
            first_id: 0,
            placement: Placement::None,
        }],
        inlets: Vec::new(),
        outlets: Vec::new(),
        fuel: Default::default(),
        columns: Default::default(),
        fluxes: Vec::new(),
        stages: Vec::new(),
        output: Default::default(),
        bulk: None,
        plates: Vec::new(),
        smallest_radius: radii().fold(f64::INFINITY, f64::min),
        largest_radius: radii().fold(0.0, f64::max),
    }
}

pub struct Rig {
    pub model: Arc<Model>,
    pub backend: Box<dyn Backend>,
    pub stepper: Stepper,
}

impl Rig {
    pub fn new(model: Model, bodies: Vec<Grain>) -> Self {
        let model = Arc::new(model);
        Self::on(scree_cpu::backend(model.clone()).unwrap(), model, bodies)
    }

    pub fn on(mut backend: Box<dyn Backend>, model: Arc<Model>, bodies: Vec<Grain>) -> Self {
        backend.storage_mut().load(model.columns.snapshot_of(&bodies)).unwrap();
        let (stepper, _) = Stepper::start(model.clone(), &mut *backend, &mut NoNeighbours).unwrap();
        Self { model, backend, stepper }
    }

    pub fn step(&mut self, limit: f64) -> StepReport {
        self.stepper.step(&mut *self.backend, &mut NoNeighbours, limit).unwrap()
    }

    /// Every step's report.
    pub fn run(&mut self, mut seconds: f64) -> Vec<StepReport> {
        let mut reports = Vec::new();
        while seconds > 0.0 {
            reports.push(self.step(seconds));
            seconds -= reports[reports.len() - 1].duration;
        }
        reports
    }

    /// In id order.
    pub fn bodies(&self) -> Vec<Grain> {
        let mut bodies = self.backend.storage().save().unwrap().bodies;
        bodies.sort_by_key(|body| body.id);
        bodies
    }
}

/// A loose, jittered block of pebbles over the floor, `side` wide and `layers` high.
pub fn block(side: usize, layers: usize) -> Vec<Grain> {
    let mut random = Pcg64::seed_from_u64(7);
    let place = |id: usize| {
        let cell = [id % side, id / side % side, id / side / side].map(|index| index as f64 + 0.5);
        let corner = Vec3::new(-0.5, -0.5, 0.0) * side as f64;
        let jitter = Vec3::from_fn(|_, _| random.random_range(-0.04..0.04));
        pebble(id, (corner + Vec3::from(cell) + jitter) * PITCH)
    };
    (0..side * side * layers).map(place).collect()
}

/// From one pebble of a [`block`] to the next, m.
pub const PITCH: f64 = 2.2 * RADIUS;

pub fn with_surface(model: Model, friction: f64, restitution: f64) -> Model {
    let mut materials = model.materials.clone();
    materials.set_pair(0, 0, Surface { friction, restitution });
    Model { materials, ..model }
}
