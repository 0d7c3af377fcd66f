//! Flexible plates as users run them. `flexible/tests` has the element and the integrators.

mod alone;
mod beds;
mod contacts;
mod ties;

use crate::common::*;
use serde_json::Value;

const G: f64 = 9.81;

/// Its rigidity is 2e11 times 0.1 times 0.01 cubed over 12, and it weighs 76.518 N.
const STRIP: &str = r#"
format = 1
materials.steel = { density = 7800, friction = 0.3, young = 2e11, poisson = 0 }
stages = [{ duration = 1.5 }]

[plates.strip]
material = "steel"
size = [1, 0.1]
thickness = 0.01
elements = [8, 1]
clamped = ["x-"]
damping = 0.01
"#;

const RIGIDITY: f64 = 2e11 * 0.1 * 1e-6 / 12.0;
const WEIGHT: f64 = 7800.0 * 0.001 * G;

fn vector(value: &Value) -> [f64; 3] {
    [0, 1, 2].map(|axis| number(&value[axis]))
}

fn tip(summary: &Value) -> [f64; 3] {
    vector(&summary["plates"]["strip"]["corners"][1])
}

fn options<'a>(sets: &[&'a str]) -> Vec<&'a str> {
    sets.iter().flat_map(|set| ["--set", set]).collect()
}

/// Runs a scene with these assignments, and sees that it has no warning.
#[track_caller]
fn run(scene: &str, sets: &[&str]) -> (Case, Value) {
    let case = Case::new(scene);
    let summary = case.run(&options(sets));
    assert_eq!(summary["warnings"], serde_json::json!([]));
    (case, summary)
}

/// The last value of a column of the series.
fn last(case: &Case, column: &str) -> f64 {
    *case.series().numbers(column).last().unwrap()
}
