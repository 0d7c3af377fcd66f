//! Every version must open the scene, results and checkpoint of `tests/format-1`.
//!
//! If a test here fails, mend the reader and leave the files alone.

use crate::common::*;
use serde_json::Value;
use std::f64::consts::PI;
use std::fs;
use std::path::Path;

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/format-1");

/// N.
const BRICK: f64 = 9.81 * 1750.0 * 0.1 * 0.08 * 0.06;
const BALL: f64 = 9.81 * 2000.0 * 4.0 / 3.0 * PI * 0.03 * 0.03 * 0.03;

fn copy() -> Case {
    Case::copy_of("format-1")
}

/// `found` may have more columns. Numbers may differ by `tolerance`.
#[track_caller]
fn assert_as_stored(found: &Table, name: &str, tolerance: f64) {
    let stored = Table::parse(&fs::read_to_string(format!("{STORED}/expected/{name}")).unwrap());
    assert!(!stored.is_empty() && found.len() == stored.len(), "{name}: {} rows", found.len());
    for (found, row) in found.rows().zip(stored.rows()) {
        for column in stored.columns() {
            match row.text(column).parse() {
                Ok(number) => assert_near(found.number(column), number, tolerance),
                Err(_) => assert_eq!(found.text(column), row.text(column), "{name}: {column}"),
            }
        }
    }
}

fn assert_at_rest(summary: &Value) {
    assert_near(number(&summary["wall_forces"]["table"][2]), -BRICK, 1e-3 * BRICK);
    assert_near(number(&summary["wall_forces"]["pad"][2]), -BALL, 1e-3 * BALL);
}

/// What holds at the scene's end, whatever the order of the sweeps.
fn assert_finished(case: &Case, summary: &Value) {
    assert_eq!(summary["status"], "finished");
    assert_eq!(summary["escaped"], 0);
    assert_near(number(&summary["time"]), 1.2, 1e-9);
    assert_near(number(&summary["removed"]), 40.0, 2.0);
    assert_near(number(&summary["bodies"]) + number(&summary["waiting"]), 19.0, 0.0);
    assert_near(number(&summary["joints"]["axle"]["coordinate"]), 0.5 * 1.2 * 1.2, 1e-6);
    assert_at_rest(summary);
    let bodies = case.bodies();
    let only = |kind| bodies.rows().find(|body| body.text("kind") == kind).unwrap();
    assert_near(only("brick").number("y"), 0.01 * 1.2, 2e-4);
    // The spring bears the cohesion too.
    assert_near(only("ball").number("z"), 0.13 - (BALL + 0.05) / 2e4, 1e-6);
    assert_near(only("rider").number("x"), 0.05 * 0.72_f64.cos(), 2e-3);
}

#[test]
fn its_results_are_described_exported_and_reported() {
    let case = copy();
    let info = case.scree(&["info", OUT]).expect(0).stdout;
    for part in ["0.760308 s in 110 steps", "at step 110", "22 inserted, 22 removed", "axle"] {
        assert!(info.contains(part), "no {part:?} in:\n{info}");
    }
    assert_as_stored(&case.frame(1), "frame-1.csv", 0.0);
    assert_as_stored(&case.bodies(), "frame-4.csv", 0.0);
    assert_as_stored(&case.events(), "events.csv", 0.0);
    assert_as_stored(&case.series(), "series.csv", 0.0);
    // Points and normals are computed from the checkpoint.
    assert_as_stored(&case.export(&["--format", "contacts"]), "contacts.csv", 1e-6);

    case.scree(&["report", OUT]).expect(0);
    let report = fs::read(case.path(OUT).join("report.json")).unwrap();
    let report: Value = serde_json::from_slice(&report).unwrap();
    assert_eq!(report["run"]["steps"], 110);
    assert_eq!(report["bed"]["pebbles"], 19);
    assert_eq!(report["contacts"]["step"], 110);
    assert_eq!(report["mechanism"]["joint_count"], 1);
    assert_eq!(report["plots"]["curves"]["plot"][0], "Tray");
}

fn resume(case: &Case) {
    // The last frame is written again from the checkpoint.
    let before = case.summary();
    let after = case.run(&["--resume", "--max-steps", "0"]);
    for key in ["time", "steps", "day", "inserted", "removed", "discarded", "state_hash"] {
        assert_eq!(after[key], before[key], "{key}");
    }
    assert_as_stored(&case.bodies(), "frame-4.csv", 0.0);
    assert_at_rest(&case.run(&["--resume", "--max-steps", "1"]));
    let summary = case.run(&["--resume"]);
    assert_finished(case, &summary);
    assert_as_stored(&case.frame(1), "frame-1.csv", 0.0);
    assert_eq!(case.frame_times().len(), 6);
}

#[test]
fn its_checkpoint_resumes() {
    resume(&copy());
}

#[cfg(feature = "mpi")]
#[test]
fn its_checkpoint_resumes_on_two_ranks() {
    resume(&copy().on_ranks(2));
}

#[test]
fn its_scene_runs_as_written_and_as_resolved() {
    for scene in [SCENE, "out/resolved-scene.toml"] {
        let case = Case::new(&fs::read_to_string(Path::new(STORED).join(scene)).unwrap());
        assert_finished(&case, &case.run(&[]));
    }
}
