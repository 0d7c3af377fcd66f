//! Mechanisms among grains: on several ranks, and across a resume.

use super::*;
use crate::common::{Case, number};
use serde_json::Value;

/// Two layers of 36 spheres in a square lattice, under a lid that is wider than any rank's box.
/// The lid is pressed through a lever, whose other end has a motor.
pub fn press(mass: f64) -> String {
    let site = |n: i32| [n % 6, n / 6 % 6, n / 36].map(|at| 0.01 + 0.02 * f64::from(at));
    let positions: Vec<_> = (0..72).map(site).collect();
    format!(
        "format = 1
        materials.m = {{ density = 2500, friction = 0.4 }}
        walls.floor = {{ material = 'm', shape = 'plane', point = [0, 0, 0], normal = [0, 0, 1] }}
        particles.balls = {{ material = 'm', radius = 0.01, positions = {positions:?} }}
        bodies.lid = {{ material = 'm', shape = 'box', size = [0.2, 0.2, 0.02], position = [0.06, 0.06, 0.05], mass = {mass} }}
        bodies.lever = {{ mass = 0.001, inertia = [1e-6, 1e-6, 1e-6], position = [0.26, 0.06, 0.1] }}
        joints.guide = {{ type = 'prismatic', body = 'lid', axis = [0, 0, 1] }}
        joints.pivot = {{ type = 'revolute', body = 'lever', axis = [0, -1, 0] }}
        joints.link = {{ type = 'distance', body = 'lid', to = 'lever', to_at = [0.06, 0.06, 0.1] }}
        motors.press = {{ joint = 'pivot', force = [[0, 0], [0.05, 8]] }}
        stages = [{{ duration = 0.05, without = ['press'] }}, {{ duration = 0.35 }}]
        "
    )
}

#[test]
fn a_bed_carries_a_pressed_lid_of_any_mass() {
    let bed = 72.0 * 2500.0 * 4.0 / 3.0 * std::f64::consts::PI * 1e-6 * G;
    for mass in [0.001, 0.5, 50.0] {
        let (trace, load) = (try_run(&press(mass), &[]).unwrap(), 40.0 + mass * G);
        let last = &trace.samples.last().unwrap().step;
        assert_near(trace.last_part("lid").grains.force.z / load, 1.0, 2e-3);
        assert_near(last.wall_loads[0].force.z / (load + bed), -1.0, 2e-3);
        assert_near(trace.last_joint("link").reaction.force.z, -40.0, 0.02);
        assert!(last.overlap < 0.005, "{}", last.overlap);
    }
}

#[test]
fn a_grain_that_strikes_a_hinged_bar_keeps_their_angular_momentum() {
    let scene = format!(
        "{WEIGHTLESS}materials.m = {{ density = 1000, friction = 0 }}
        particles.ball = {{ material = 'm', radius = 0.02, positions = [[0.3, -0.05, 0]], velocities = [[0, 1, 0]] }}
        bodies.bar = {{ material = 'm', shape = 'box', size = [0.4, 0.02, 0.05], position = [0.2, 0, 0], mass = 0.1 }}
        joints.hinge = {{ type = 'revolute', body = 'bar', at = [0, 0, 0], axis = [0, 0, 1] }}"
    );
    let (ball, bar) = (4000.0 / 3.0 * std::f64::consts::PI * 8e-6, 0.1 * (0.1604 / 12.0 + 0.04));
    let spin = run(&scene, 0.03).last_joint("hinge").speed;
    assert_near(spin * (bar + ball * 0.09) / (ball * 0.3), 1.0, 0.02);
}

#[test]
fn a_body_that_comes_on_through_grains_eases_them_out() {
    let case = Case::new(
        "format = 1
        materials.m = { density = 2500, friction = 0.4 }
        walls.floor = { material = 'm', shape = 'plane', point = [0, 0, 0], normal = [0, 0, 1] }
        particles.ball = { material = 'm', radius = 0.01, positions = [[0, 0, 0.01]] }
        bodies.gate = { material = 'm', shape = 'box', size = [0.02, 1, 1], position = [0.015, 0, 0], fixed = true }
        stages = [{ duration = 0.05, without = ['gate'] }, { duration = 0.2 }]",
    );
    case.try_run(&[]).expect(0).says(&["1 in `gate`"]);
    assert!(number(&case.summary()["max_overlap"]) < 0.005);
    assert!((-0.02..0.0).contains(&case.bodies().row(0).number("vx")));
}

/// The lid is driven sideways too, so that the balls roll across the ranks' faces.
pub fn roller() -> String {
    let guide =
        "joints.guide = { type = 'prismatic', body = 'lid', to = 'carriage', axis = [0, 0, 1] }
        bodies.carriage = { mass = 1, inertia = [1, 1, 1] }
        joints.rail = { type = 'prismatic', body = 'carriage', axis = [1, 1, 0] }
        motors.drive = { joint = 'rail', speed = '0.4 * t', max_force = 0.5 }";
    let site = |n: i32| [0.03 * f64::from(n % 4), 0.03 * f64::from(n / 4), 0.01];
    format!(
        "format = 1
        materials.m = {{ density = 2500, friction = 0.4 }}
        walls.floor = {{ material = 'm', shape = 'plane', point = [0, 0, 0], normal = [0, 0, 1] }}
        particles.balls = {{ material = 'm', radius = 0.01, positions = {:?} }}
        bodies.lid = {{ material = 'm', shape = 'box', size = [0.3, 0.3, 0.02], position = [0.06, 0.06, 0.03], mass = 2 }}
        bodies.rider = {{ material = 'm', shape = 'box', size = [0.04, 0.04, 0.04], position = [0.06, 0.06, 0.06], mass = 0.5 }}
        {guide}
        stages = [{{ duration = 0.1, without = ['drive'] }}, {{ duration = 0.6 }}]
        ",
        (0..16).map(site).collect::<Vec<_>>()
    )
}

/// The balls roll at half the lid's speed, so each adds 0.35 of its mass to what the motor drives.
pub fn check_roller(summary: &Value) {
    let mass = 3.5 + 0.35 * 16.0 * 2500.0 * 4.0 / 3.0 * std::f64::consts::PI * 1e-6;
    assert_near(number(&summary["joints"]["rail"]["speed"]) * mass / 0.3, 1.0, 2e-3);
    assert_near(number(&summary["parts"]["lid"]["grain_force"][2]) / (2.5 * G), 1.0, 2e-3);
}

#[cfg(feature = "mpi")]
#[test]
fn a_mechanism_in_a_bed_gives_the_same_answer_on_one_rank_and_on_four() {
    let one = Case::new(&roller()).run(&[]);
    let four = Case::new(&roller()).on_ranks(4).run(&["--set", "parallel.grid=[2, 2, 1]"]);
    assert_eq!(four["ranks"], 4);
    [&one, &four].into_iter().for_each(check_roller);
    for axis in 0..3 {
        let [one, four] = [&one, &four].map(|it| number(&it["parts"]["rider"]["position"][axis]));
        println!("{:.1e} m apart", one - four);
        assert_near(one, four, 1e-5);
    }
}

#[test]
fn a_resume_and_the_thread_count_change_no_bit() {
    let hexapod = include_str!("../../configs/mechanisms/hexapod.toml").replace("20.0", "1.5");
    let four_bar = include_str!("../../configs/mechanisms/four-bar.toml");
    for (scene, stops) in [(roller(), [7, 40]), (hexapod, [1, 100]), (four_bar.into(), [300, 200])]
    {
        let (whole, broken) = (Case::new(&scene).run(&[]), Case::new(&scene));
        for steps in stops {
            assert_eq!(
                broken.run(&["--resume", "--max-steps", &steps.to_string()])["status"],
                "stopped"
            );
        }
        let resumed = broken.run(&["--resume", "--threads", "2"]);
        for key in ["state_hash", "steps", "parts", "joints"] {
            assert_eq!(whole[key], resumed[key], "{key}");
        }
        if whole["bodies"] != 0 {
            check_roller(&whole);
        }
    }
}

#[test]
fn a_body_without_a_shape_falls_beside_spheres_on_one_thread() {
    let case = Case::new(
        "format = 1
        materials.m = { density = 2500, friction = 0.4 }
        particles.ball = { material = 'm', radius = 0.01, positions = [[0, 0, 0]] }
        bodies.weight = { mass = 1, inertia = [1, 1, 1] }
        stages = [{ duration = 0.2 }]",
    );
    case.run(&[]);
    assert_near(*case.series().numbers("z.weight").last().unwrap(), -0.5 * G * 0.04, 1e-3);
}
