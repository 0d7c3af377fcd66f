//! Beds that are stirred or spun cost the same from start to end, whatever gravity is.

use crate::common::*;

/// A box with a paddle turns about the y axis.
const MILL: &str = r#"
format = 1
materials.m = { density = 2500, friction = 0.4, restitution = 0.5 }
motions.turn = { spin = 7, axis = [0, 1, 0] }
particles.p = { material = "m", radius = 0.004, count = 150, region = { shape = "box", min = [-0.06, 0, -0.06], max = [0.03, 0.03, 0.06] } }
stages = [{ duration = 2 }]
[walls]
left = { material = "m", motion = "turn", shape = "plane", point = [-0.07, 0, 0], normal = [1, 0, 0] }
right = { material = "m", motion = "turn", shape = "plane", point = [0.07, 0, 0], normal = [-1, 0, 0] }
bottom = { material = "m", motion = "turn", shape = "plane", point = [0, 0, -0.07], normal = [0, 0, 1] }
top = { material = "m", motion = "turn", shape = "plane", point = [0, 0, 0.07], normal = [0, 0, -1] }
front = { material = "m", motion = "turn", shape = "plane", point = [0, 0, 0], normal = [0, 1, 0] }
back = { material = "m", motion = "turn", shape = "plane", point = [0, 0.03, 0], normal = [0, -1, 0] }
paddle = { material = "m", motion = "turn", shape = "box", min = [0.04, -0.01, -0.002], max = [0.08, 0.04, 0.002] }
"#;

/// The sweeps of each half of the run.
fn sweeps(options: &[&str]) -> [f64; 2] {
    let case = Case::new(MILL);
    let options: Vec<_> = options.iter().flat_map(|option| ["--set", option]).collect();
    let summary = case.run(&options);
    assert!(summary["escaped"] == 0 && number(&summary["max_overlap"]) < 0.01, "{summary}");
    assert_eq!(summary["warnings"], serde_json::json!([]));
    let (series, half) = (case.series(), 0.5 * number(&summary["time"]));
    let sum = |late| {
        series
            .rows()
            .filter(|row| (row.number("time") > half) == late)
            .map(|row| row.number("sweeps"))
            .sum()
    };
    [sum(false), sum(true)]
}

#[test]
fn a_mill_and_a_centrifuge_keep_their_pace() {
    for options in [&[][..], &["motions.turn.spin=100", "stages.0.duration=0.6"]] {
        let [early, late] = sweeps(options);
        assert!(late < 1.5 * early, "{early} and then {late} sweeps with {options:?}");
    }
}

#[test]
fn little_gravity_costs_what_none_does() {
    let [none, little, least] =
        [0.0, 1e-3, 1e-9].map(|pull| sweeps(&[&format!("gravity=[0, 0, -{pull:e}]")]));
    for found in [little, least] {
        assert!(found[0] + found[1] < 1.5 * (none[0] + none[1]), "{found:?} beside {none:?}");
    }
}
