//! Parts, joints and motors against closed forms.
//!
//! `SCREE_TEST_BACKEND` names the back end, as for the runs of the command.

mod api;
pub mod beds;
mod bounds;
pub mod chains;
mod contacts;
mod cosimulation;
mod drivelines;
mod integrators;
mod joints;
mod loops;
mod methods;
mod motors;
mod refusals;
mod shapes;
mod sharing;
mod tyres;

use crate::common::assert_near;
use scree_core::mechanism::{JointReading, PartReading};
use scree_core::record::Sample;
use scree_core::{Model, Result, Vec3};
use scree_driver::World;
use scree_formats::scene::Scene;
use scree_simulation::Simulation;
use std::sync::Arc;

const G: f64 = 9.81;

const WEIGHTLESS: &str = "gravity = [0, 0, 0]\n";

/// Every step of a run.
struct Trace {
    model: Arc<Model>,
    samples: Vec<Sample>,
}

/// Runs a scene, which gets its `format` here, through all its stages.
fn try_run(scene: &str, overrides: &[&str]) -> Result<Trace> {
    let text =
        if scene.contains("format = 1") { scene.into() } else { format!("format = 1\n{scene}") };
    let overrides: Vec<String> = overrides.iter().map(|it| it.to_string()).collect();
    let (model, world) =
        (Scene::parse(&text, "scene.toml".as_ref(), &overrides)?.model, World::alone());
    let backend = match std::env::var("SCREE_TEST_BACKEND").as_deref() {
        Ok("cuda") => scree_gpu::backend(model.clone(), &scree_gpu::Gpu::all().unwrap()[0]),
        _ => scree_cpu::backend(model.clone()),
    };
    let (mut simulation, mut samples) =
        (Simulation::start(model.clone(), &world, backend?)?, Vec::new());
    while !simulation.finished() {
        samples.push(simulation.advance()?.sample);
        assert!(samples.len() < 200_000, "the run is getting nowhere");
    }
    Ok(Trace { model, samples })
}

/// Runs a scene that has no stages for this long.
#[track_caller]
fn run(scene: &str, seconds: f64) -> Trace {
    try_run(&format!("stages = [{{ duration = {seconds} }}]\n{scene}"), &[]).unwrap()
}

impl Trace {
    /// Each reading with the time at the end of its step.
    fn joint(&self, name: &str) -> Vec<(f64, JointReading)> {
        let index = self.model.mechanism.joints.iter().position(|it| it.name == name).unwrap();
        self.samples.iter().map(|it| (it.totals.time, it.step.mechanism.joints[index])).collect()
    }

    fn part(&self, name: &str) -> Vec<(f64, PartReading)> {
        let index = self.model.mechanism.parts.iter().position(|it| it.name == name).unwrap();
        self.samples.iter().map(|it| (it.totals.time, it.step.mechanism.parts[index])).collect()
    }

    fn last_joint(&self, name: &str) -> JointReading {
        self.joint(name).pop().unwrap().1
    }

    fn last_part(&self, name: &str) -> PartReading {
        self.part(name).pop().unwrap().1
    }

    /// Kinetic and potential, after each step, J.
    fn energies(&self) -> Vec<f64> {
        let motions = self.samples.iter().map(|sample| sample.step.motion);
        motions.map(|motion| motion.kinetic_energy() + motion.potential_energy).collect()
    }

    /// Of all parts about the origin, after each step.
    fn angular_momenta(&self) -> Vec<Vec3> {
        let total = |sample: &Sample| {
            let parts = self.model.mechanism.parts.iter().zip(&sample.step.mechanism.parts);
            let each = parts.map(|(part, PartReading { state, .. })| {
                let own = part.inertia * state.orientation.inverse_transform_vector(&state.spin);
                state.orientation * own + state.position.cross(&state.velocity) * part.mass
            });
            each.sum()
        };
        self.samples.iter().map(total).collect()
    }

    fn worst_drift(&self) -> f64 {
        greatest(self.samples.iter().flat_map(|it| &it.step.mechanism.joints).map(|it| it.drift))
    }
}

/// In size.
fn greatest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap()
}

/// The times at which a series passes through zero.
fn crossings(series: impl IntoIterator<Item = (f64, f64)>) -> Vec<f64> {
    let series: Vec<_> = series.into_iter().collect();
    let pairs = series.windows(2).filter(|pair| pair[0].1 * pair[1].1 < 0.0);
    pairs.map(|it| it[0].0 + (it[1].0 - it[0].0) * it[0].1 / (it[0].1 - it[1].1)).collect()
}

/// The complete elliptic integral of the first kind, by Gauss's arithmetic-geometric mean.
fn elliptic(modulus: f64) -> f64 {
    let start = (1.0, (1.0 - modulus * modulus).sqrt());
    let (mean, _) = (0..20).fold(start, |(a, b): (f64, f64), _| (0.5 * (a + b), (a * b).sqrt()));
    std::f64::consts::FRAC_PI_2 / mean
}

#[track_caller]
fn assert_vector(found: Vec3, expected: [f64; 3], tolerance: f64) {
    (0..3).for_each(|axis| assert_near(found[axis], expected[axis], tolerance));
}
