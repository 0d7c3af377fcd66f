//! Runs across ranks, under a real `mpirun`.

mod api;
mod balance;
mod command;
mod contacts;
mod flow;
mod general;
mod graph;
mod seams;
mod world;

use crate::common::{Exit, mpirun, rerun_with};
use scree_core::{Grain, Model, Vec3};
use scree_driver::World;
use scree_formats::scene::Scene;
use scree_simulation::{Advance, Simulation};
use std::sync::Arc;

/// What every scene here begins with: the material `m`.
const HEAD: &str = "format = 1\nmaterials.m = { density = 1750, friction = 0.3 }\n";

const FLOOR: &str = r#"
walls.floor = { material = "m", shape = "plane", point = [0, 0, 0], normal = [0, 0, 1] }
"#;

/// Set in the processes that [`launch`] starts.
const WORKER: &str = "SCREE_TEST_WORKER";

/// Those with several grains, whose contacts the cuts between ranks go through.
#[test]
fn cases_with_known_answers_pass_on_three_ranks() {
    let cases = [
        "unequal_spheres_part_at_the_share",
        "a_glancing_impact_keeps_angular_momentum",
        "a_column_stands_and_each_contact_carries",
        "a_pyramid_stands_by_friction",
        "a_box_bears_one_a_thousand_times_heavier",
        "compliant_grains_sag_by_their_load",
        "a_blow_on_a_row_that_touches",
        "with_nothing_driving_it",
    ];
    rerun_with(&cases, |command| _ = command.env("SCREE_TEST_RANKS", "3"));
}

/// Runs `work`, which must be a closure in a test, on each of these numbers of ranks.
fn on_ranks<F: Fn(&World) + Sync>(counts: &[usize], work: F) {
    for &ranks in counts {
        let Some(exit) = launch(ranks, &work) else { return };
        assert_eq!(exit.code, Some(0), "on {ranks} ranks:\n{}", exit.stderr);
        assert_eq!(exit.stdout.matches("1 passed").count(), ranks, "{}", exit.stdout);
    }
}

/// Starts the calling test again under `mpirun`. There this runs `work`, and returns nothing.
fn launch<F: Fn(&World) + Sync>(ranks: usize, work: &F) -> Option<Exit> {
    if std::env::var_os(WORKER).is_some() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        pool.install(|| work(&World::start().unwrap()));
        return None;
    }
    let closure = std::any::type_name::<F>().split_once("::").unwrap().1;
    Some(workers(ranks, closure.trim_end_matches("::{{closure}}")).output().unwrap().into())
}

/// The test of this name under `mpirun`, not yet started.
fn workers(ranks: usize, test: &str) -> std::process::Command {
    let mut command = mpirun(ranks);
    command.arg(std::env::current_exe().unwrap()).args(["--exact", test, "--nocapture"]);
    command.env(WORKER, "1").stdin(std::process::Stdio::null());
    command
}

fn model(scene: &str) -> Arc<Model> {
    Scene::parse(&format!("{HEAD}{scene}"), "scene.toml".as_ref(), &[]).unwrap().model
}

fn start(scene: &str, world: &World) -> Simulation {
    let model = model(scene);
    let backend = match std::env::var("SCREE_TEST_BACKEND").as_deref() {
        Ok("cuda") => scree_gpu::backend(model.clone(), &scree_gpu::Gpu::all().unwrap()[0]),
        _ => scree_cpu::backend(model.clone()),
    };
    Simulation::start(model, world, backend.unwrap()).unwrap()
}

fn step(simulation: &mut Simulation) -> Advance {
    let advance = simulation.advance().unwrap();
    assert_eq!(advance.stuck, None);
    advance
}

/// The bodies of all ranks in id order. Each must be on one rank, and in that rank's box.
fn gather(simulation: &Simulation, world: &World) -> Vec<Grain> {
    let mine = simulation.bodies().unwrap();
    assert!(mine.iter().all(|body| simulation.home().contains(&body.position)));
    let mut all = world.comm().all_gather(&mine);
    all.sort_by_key(|body| body.id);
    assert!(all.windows(2).all(|pair| pair[0].id != pair[1].id));
    assert_eq!(all.len() as u64, simulation.totals().bodies);
    all
}

/// The gap between the nearest images of two bodies, m.
fn gap(model: &Model, a: &Grain, b: &Grain) -> f64 {
    let (apart, size) = (a.position - b.position, model.domain.bounds.size());
    let laps =
        |axis: usize| (apart[axis] / size[axis]).round() * f64::from(model.domain.periodic[axis]);
    (apart - Vec3::from_fn(|axis, _| laps(axis) * size[axis])).norm() - a.radius - b.radius
}

/// A scene's line that cuts space along this axis only.
fn cut_along(axis: usize, world: &World) -> String {
    let mut grid = [1; 3];
    grid[axis] = world.comm().size();
    format!("parallel.grid = {grid:?}\n")
}
