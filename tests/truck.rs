//! The starter `truck`. Its whole crossings are checked by `scripts/validate.sh`.

use crate::common::{Case, OUT, SCENE, assert_near, number};
use serde_json::Value;

fn truck() -> Case {
    let case = Case::new("");
    case.scree(&["init", "truck"]).expect(0);
    std::fs::rename(case.path("truck.toml"), case.path(SCENE)).unwrap();
    case
}

fn options<'a>(sets: &[&'a str]) -> Vec<&'a str> {
    let small = ["include.ditch.file=truck/small-ditch.toml", "stages.fill.duration=0.01"];
    small.iter().chain(sets).flat_map(|set| ["--set", set]).collect()
}

/// It is beyond the ditch, which is empty.
const ON_ROAD: [&str; 2] = ["particles.gravel.count=0", "include.truck.position=[5, 0, 0.449]"];

fn reading(summary: &Value, joint: &str, field: &str) -> f64 {
    number(&summary["joints"][format!("truck_{joint}")][field])
}

#[test]
fn it_stands_on_its_tyres_as_placed() {
    let parked = [
        "joints.truck_gearbox.gear=0",
        "motors.truck_steering.position=0",
        "stages.drive.duration=3",
    ];
    let summary = truck().run(&options(&[&ON_ROAD[..], &parked].concat()));
    for corner in ["fl", "fr", "rl", "rr"] {
        assert_near(
            reading(&summary, &format!("{corner}_tyre"), "passive"),
            2580.0 * 9.81 / 4.0,
            60.0,
        );
    }
    assert_near(number(&summary["wall_forces"]["exit"][2]), -2580.0 * 9.81, 10.0);
    assert_near(number(&summary["parts"]["truck_chassis"]["position"][2]), 0.699, 0.01);
}

#[test]
fn on_the_road_it_turns_as_it_is_steered() {
    let steered = ["motors.truck_steering.position=[[0, 0], [1, 0.02]]", "stages.drive.duration=4"];
    let summary = truck().run(&options(&[&ON_ROAD[..], &steered].concat()));
    let chassis = &summary["parts"]["truck_chassis"];
    let speed = number(&chassis["velocity"][0]).hypot(number(&chassis["velocity"][1]));
    assert_near(
        speed,
        reading(&summary, "turbine", "speed") / (2.48 * 2.72 * 5.24) * 0.449,
        0.02 * speed,
    );
    // The rack moves steering arms of 0.2 m, and the wheelbase is 3.3 m.
    let yaw = number(&chassis["spin"][2]);
    assert_near(yaw, speed * 0.1 / 3.3, 0.1 * yaw);
    let outer = reading(&summary, "rr_axle", "speed") - reading(&summary, "rl_axle", "speed");
    assert_near(outer, yaw * 1.82 / 0.449, 0.25 * outer);
}

#[test]
fn it_drives_into_soil_and_resumes_to_the_same_bits() {
    let case = truck();
    let sets = options(&[
        "particles.gravel.count=60",
        "particles.gravel.region={ shape = 'box', min = [0, 0.6, -0.2], max = [0.6, 1.2, 0] }",
        "include.truck.position=[-1.3, 0, 0.55]",
        "stages.drive.duration=0.3",
    ]);
    let whole = case.run(&sets);
    assert!(
        case.series().numbers("grain_force_z.truck_fl_wheel").iter().any(|force| *force > 100.0)
    );
    case.scree(&["report", OUT]).expect(0);
    let half = (number(&whole["steps"]) * 0.8).round().to_string();
    case.run(&[&sets[..], &["--force", "--max-steps", &half]].concat());
    assert_eq!(case.run(&["--resume"])["state_hash"], whole["state_hash"]);
}
