//! Every version must resume the checkpoints of `tests/checkpoint-2` and `tests/contact-graph`.
//!
//! If a test here fails, mend the reader and leave the files alone.

use crate::common::*;
use std::f64::consts::PI;

/// Of the sphere and the brick, N.
const WEIGHT: f64 = 9.81 * 1750.0 * (4.0 / 3.0 * PI * 0.03 * 0.03 * 0.03 + 0.1 * 0.08 * 0.06);

fn resume(case: &Case) {
    let stored = case.summary();
    assert_eq!(case.bodies().numbers("temperature"), [300.0; 2]);
    let same = case.run(&["--resume", "--max-steps", "0"]);
    for key in ["time", "steps", "day", "waiting", "state_hash"] {
        assert_eq!(same[key], stored[key], "{key}");
    }
    // Only stored contact forces bear the whole weight in the first step.
    let next = case.run(&["--resume", "--max-steps", "1"]);
    assert_near(number(&next["wall_forces"]["floor"][2]), -WEIGHT, 1e-3 * WEIGHT);

    assert_eq!(case.run(&["--resume"])["status"], "finished");
    let bodies = case.bodies();
    assert_eq!(bodies.numbers("passes"), [0.0, 1.0, 0.0]);
    assert_eq!(bodies.numbers("temperature"), [300.0; 3]);
    assert_eq!(bodies.numbers("days"), [0.5; 3]);
    assert_eq!(bodies.numbers("exposure"), [5.0; 3]);
    assert_near(bodies.numbers("residence")[0], 1.05, 1e-12);
}

#[test]
fn it_resumes() {
    resume(&Case::copy_of("checkpoint-2"));
}

#[cfg(feature = "mpi")]
#[test]
fn it_resumes_on_two_ranks() {
    resume(&Case::copy_of("checkpoint-2").on_ranks(2));
}

/// Its layout has the lanes of the CPU's contact graph.
#[test]
fn one_with_a_contact_graph_resumes_with_its_forces() {
    let case = Case::copy_of("contact-graph");
    let stored = case.summary();
    assert_eq!(case.run(&["--resume", "--max-steps", "0"])["state_hash"], stored["state_hash"]);
    let weight = 5.0 * 9.81 * 1750.0 * 4.0 / 3.0 * PI * 0.03f64.powi(3);
    let next = case.run(&["--resume", "--max-steps", "1"]);
    assert_near(number(&next["wall_forces"]["floor"][2]), -weight, 1e-3 * weight);
    assert!(number(&next["rms_speed"]) < 1e-5, "{next}");
}
