//! What a scene needs for the handling of bulk solids: belts, chutes, feeds and their loads.

mod belts;
mod files;
mod inlets;
mod stress;
mod triangles;

use crate::common::*;
use std::f64::consts::PI;

const G: f64 = 9.81;
const FRICTION: f64 = 0.3;
const DENSITY: f64 = 2000.0;

const FLOOR: &str =
    "walls.floor = { material = 'm', shape = 'plane', point = [0, 0, 0], normal = [0, 0, 1] }\n";

/// The options that give `m` Hertz contact.
const HERTZ: [&str; 6] = [
    "--set",
    "materials.m.contact='hertz'",
    "--set",
    "materials.m.young=1e8",
    "--set",
    "materials.m.poisson=0.3",
];

/// Those that say as much on any back end and number of ranks.
const EVERYWHERE: [&str; 4] = [
    "handling::belts::",
    "handling::stress::",
    "handling::triangles::",
    "an_inlet_delivers_its_mass",
];

fn ball_mass(radius: f64) -> f64 {
    DENSITY * 4.0 / 3.0 * PI * radius.powi(3)
}

/// A scene with the material `m`.
fn case(scene: &str) -> Case {
    let material = format!("materials.m = {{ density = {DENSITY}, friction = {FRICTION} }}");
    let case = Case::new(&format!("format = 1\n{material}\n{scene}"));
    match std::env::var("SCREE_TEST_RANKS") {
        Ok(ranks) => case.on_ranks(ranks.parse().unwrap()),
        Err(_) => case,
    }
}

/// An OBJ file of a level strip from the origin along x, of `count` rectangles of two triangles each.
fn strip(count: usize, [length, width]: [f64; 2]) -> String {
    let line =
        |at: usize| [-0.5, 0.5].map(|y| format!("v {} {} 0\n", at as f64 * length, y * width));
    let faces = |at: usize| {
        let [a, b, c, d] = [1, 2, 3, 4].map(|corner| 2 * at + corner);
        [format!("f {a} {c} {d}\n"), format!("f {a} {d} {b}\n")]
    };
    (0..=count).flat_map(line).chain((0..count).flat_map(faces)).collect()
}

/// Asserts that a finished run has the same end and the same export with a resume on the way.
#[track_caller]
fn resumes(case: &Case, steps: u64, format: &str) {
    let end = || (case.summary()["state_hash"].clone(), case.export(&["--format", format]));
    let whole = end();
    assert_eq!(case.run(&["--force", "--max-steps", &steps.to_string()])["reason"], "max_steps");
    case.run(&["--resume"]);
    assert_eq!(end(), whole);
}

#[cfg(feature = "mpi")]
#[test]
fn all_this_holds_on_two_ranks() {
    rerun_with(&EVERYWHERE, |command| _ = command.env("SCREE_TEST_RANKS", "2"));
}

#[test]
fn all_this_holds_on_the_gpu() {
    crate::gpu::rerun(crate::gpu::StandIn::Plain, &EVERYWHERE);
}
