//! Small scenes for this crate's tests.

use crate::{Advance, Simulation, periodic};
use scree_core::{Grain, Model, Result};
use scree_driver::World;
use scree_formats::scene::Scene;
use std::sync::Arc;

/// What every scene here begins with: the material `m`.
const HEAD: &str = "format = 1\nmaterials.m = { density = 1750, friction = 0.3 }\n";

pub const FLOOR: &str = r#"
walls.floor = { material = "m", shape = "plane", point = [0, 0, 0], normal = [0, 0, 1] }
"#;

pub const ONE_PEBBLE: &str = r#"
particles.a = { material = "m", radius = 0.03, positions = [[0, 0, 1]] }
stages = [{ duration = 1 }]
"#;

pub fn model(scene: &str) -> Arc<Model> {
    Scene::parse(&format!("{HEAD}{scene}"), "scene.toml".as_ref(), &[]).unwrap().model
}

pub fn start(scene: &str) -> Result<Simulation> {
    let model = model(scene);
    Simulation::start(model.clone(), &World::alone(), scree_cpu::backend(model)?)
}

/// Every step until the last stage ends or one is stuck.
pub fn run(simulation: &mut Simulation) -> Vec<Advance> {
    let mut steps: Vec<Advance> = Vec::new();
    while !simulation.finished() && steps.last().is_none_or(|last| last.stuck.is_none()) {
        assert!(steps.len() < 200_000, "the run does not end");
        steps.push(simulation.advance().unwrap());
    }
    steps
}

/// The least gap between any of `some` and any other of `all`, periodic images included, m.
pub fn least_gap(model: &Model, some: &[Grain], all: &[Grain]) -> f64 {
    let mut least = f64::INFINITY;
    for shift in periodic::shifts(&model.domain) {
        for a in some {
            for b in all.iter().filter(|b| b.id != a.id) {
                least = least.min((a.position + shift - b.position).norm() - a.radius - b.radius);
            }
        }
    }
    least
}
