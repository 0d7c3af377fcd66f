//! What a scene needs to be a reactor core.

mod beds;
mod coolant;
mod fast_forward;
mod fuel;
mod histories;
mod operation;
mod pace;
mod routes;
mod walls;

use crate::common::*;

const G: f64 = 9.81;
const MASS: f64 = 1750.0 * 4.0 / 3.0 * std::f64::consts::PI * 0.03 * 0.03 * 0.03;

const FLOOR: &str =
    "walls.floor = { material = 'm', shape = 'plane', point = [0, 0, 0], normal = [0, 0, 1] }\n";

/// A scene with the material `m`.
fn case(scene: &str) -> Case {
    Case::new(&format!("format = 1\nmaterials.m = {{ density = 1750, friction = 0.3 }}\n{scene}"))
}

/// Asserts that each override is refused with its message.
#[track_caller]
fn refuses(case: &Case, faults: &[(&str, &str)]) {
    for (option, message) in faults {
        case.scree(&["check", SCENE, "--set", option]).expect(2).says(&[message]);
    }
}

/// Asserts that a run ends in the same state on two threads and with a resume on the way.
#[track_caller]
fn repeats(case: &Case, steps: u64) {
    let (hash, events) = (case.summary()["state_hash"].clone(), case.events());
    let stopped = case.run(&["--force", "--threads", "2", "--max-steps", &steps.to_string()]);
    assert_eq!(stopped["reason"], "max_steps");
    assert_eq!(case.run(&["--resume"])["state_hash"], hash);
    assert_eq!(case.events(), events);
}
