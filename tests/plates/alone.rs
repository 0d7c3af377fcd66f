//! Plates that nothing touches.

use super::{RIGIDITY, STRIP, WEIGHT, tip};
use crate::common::*;

#[test]
fn a_strip_comes_to_rest_where_beam_theory_has_it() {
    let drop = WEIGHT / (8.0 * RIGIDITY);
    for solver in [
        "solver={}",
        "solver={ integrator = 'newmark', gamma = 0.6, step = 0.005 }",
        "solver={ integrator = 'implicit-euler', linear_solver = 'minres', step = 0.1 }",
        "solver={ integrator = 'linearised-euler', step = 0.01, substeps = 2 }",
    ] {
        let summary = Case::new(STRIP).run(&["--set", solver]);
        assert_near(tip(&summary)[2], -drop, 1e-3 * drop);
        assert_near(number(&summary["plates"]["strip"]["reaction"][2]), WEIGHT, 1e-4 * WEIGHT);
        assert_eq!(summary["warnings"], serde_json::json!([]));
    }
}

#[test]
fn a_stage_can_last_until_it_has_settled() {
    let summary = Case::new(STRIP).run(&["--set", "stages=[{ until = 'settled' }]"]);
    assert_near(tip(&summary)[2], -WEIGHT / (8.0 * RIGIDITY), 0.05 * WEIGHT / (8.0 * RIGIDITY));
}

#[test]
fn a_load_at_its_tip_bends_it_to_the_elastica() {
    let load = format!("loads = [{{ at = [1, 0.5], force = [0, 0, {}] }}]", -2.0 * RIGIDITY);
    let [x, _, z] = tip(&Case::new(&format!("gravity = [0, 0, 0]{STRIP}{load}")).run(&[]));
    assert_near(z, -0.49346, 0.002);
    assert_near(1.0 - x, 0.16064, 0.001);
}

/// A soft one is let go undamped. Its lowest mode has nearly all of its sag, so the tip is lowest after
/// half of that mode's period.
#[test]
fn with_the_substeps_that_it_chooses_a_strip_swings_on_time() {
    let (rigidity, mass) = (RIGIDITY / 100.0, 7.8);
    let half = std::f64::consts::PI / (3.516 * (rigidity / mass).sqrt());
    let soft = STRIP
        .replace("2e11", "2e9")
        .replace("damping = 0.01", "")
        .replace("1.5", &half.to_string());
    for integrator in ["hht", "trapezoidal", "half-implicit"] {
        let case =
            Case::new(&format!("gravity = [0, 0, -0.5]\nsolver.integrator = '{integrator}'{soft}"));
        let drop = 2.0 * 0.5 * mass / (8.0 * rigidity);
        assert_near(tip(&case.run(&[]))[2], -drop, 0.03 * drop);
    }
}

/// The hoop strain is `p r / E t`.
#[test]
fn a_profile_makes_a_cylinder_that_swells_under_pressure() {
    let scene =
        STRIP.replace("size = [1, 0.1]", "profile = [[0.5, 0], [0.5, 0.1]]\npressure = 1e5");
    let scene =
        scene.replace("[8, 1]", "[24, 1]").replace("clamped = [\"x-\"]", "").replace("1.5", "0.2");
    let [.., radius] = tip(&Case::new(&format!("gravity = [0, 0, 0]{scene}")).run(&[]));
    assert_near(radius / 0.5 - 1.0, 2.5e-5, 5e-7);
}

#[test]
fn a_resume_goes_on_bit_for_bit() {
    let (whole, broken) = (Case::new(STRIP).run(&["--max-steps", "12"]), Case::new(STRIP));
    assert_ne!(broken.run(&["--max-steps", "5"])["state_hash"], whole["state_hash"]);
    #[cfg(feature = "mpi")]
    let broken = broken.on_ranks(2);
    assert_eq!(broken.run(&["--resume", "--max-steps", "7"])["state_hash"], whole["state_hash"]);
}

#[test]
fn the_stored_sample_resumes() {
    let (case, drop) = (Case::copy_of("plates-1"), WEIGHT / (8.0 * RIGIDITY));
    let stored = case.summary();
    assert_eq!(case.run(&["--resume", "--max-steps", "0"])["state_hash"], stored["state_hash"]);
    assert_near(tip(&case.run(&["--resume"]))[2], -drop, 1e-3 * drop);
}

#[test]
fn bad_input_names_its_cause() {
    for (option, code, words) in [
        ("materials.steel.poisson=0.7", 2, "materials.steel.poisson"),
        ("materials.steel={ density = 1, friction = 0, poisson = 0 }", 2, "young"),
        ("plates.strip.pins=[[0.3, 0]]", 2, "not at a node"),
        ("plates.strip.clamped=['z-']", 2, "edge"),
        ("plates.strip.elements=[1000, 1000]", 2, "elements"),
        ("plates.strip.pressure='1 / t'", 2, "no finite value"),
        (
            "solver={ integrator = 'half-implicit', step = 0.001, substeps = 1 }",
            2,
            "is stable under",
        ),
        ("solver={ integrator = 'newmark', alpha = -0.1 }", 2, "only for the integrator"),
    ] {
        Case::new(STRIP).try_run(&["--set", option]).expect(code).says(&[words]);
    }
    let folded = STRIP
        .replace("size = [1, 0.1]", "profile = [[1, 0], [1, 1], [1, 0.2]]")
        .replace("x-", "y-");
    Case::new(&folded).try_run(&[]).expect(2).says(&["degenerate"]);
    let crushed =
        Case::new(&format!("solver = {{ step = 1, substeps = 1 }}{STRIP}pressure = 1e10"));
    crushed.try_run(&[]).expect(1).says(&["plate `strip`", "Newton"]);
}
