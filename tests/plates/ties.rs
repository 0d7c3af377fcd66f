//! Plates that are tied to bodies.

use super::*;
use scree::{Body, Edge, Joint, Mechanism, Plate};

const TIED: [&str; 2] =
    ["plates.strip.clamped=[]", "plates.strip.ties=[{ body = 'root', clamped = ['x-'] }]"];

#[test]
fn a_strip_on_a_body_sags_as_if_clamped_and_loads_that_body() {
    let root = "bodies.root={ mass = 0.01, inertia = [1e-5, 1e-5, 1e-5], position = [0, 0.05, 0] }";
    let (case, summary) =
        run(STRIP, &[TIED[0], TIED[1], root, "joints.weld={ type = 'fixed', body = 'root' }"]);
    let drop = WEIGHT / (8.0 * RIGIDITY);
    assert_near(tip(&summary)[2], -drop, 1e-3 * drop);
    assert_near(last(&case, "torque_y.root"), 0.5 * WEIGHT, 1e-3 * WEIGHT);
    assert_near(number(&summary["plates"]["strip"]["reaction"][2]), WEIGHT, 1e-3 * WEIGHT);
}

/// A rod of 1 m that is let go level has a period of 1.93333 s.
#[test]
fn a_stiff_strip_on_a_light_hinge_swings_as_a_rod() {
    let mut swing = Mechanism::new()
        .elastic_material("steel", 7800.0, 0.3, 2e11, 0.0)
        .body("root", Body::new(1e-3, [1e-6; 3]).position([0.0, 0.05, 0.0]))
        .joint("hinge", Joint::revolute("root", [0.0; 3], [0.0, 1.0, 0.0]))
        .plate(
            "strip",
            Plate::flat("steel", [1.0, 0.1], 0.02, [4, 1]).clamped_to("root", &[Edge::XMin]),
        )
        .start()
        .unwrap();
    swing.advance(1.93333 / 4.0).unwrap();
    let strip = swing.plate("strip").unwrap();
    assert_eq!(strip.points, [9, 3]);
    assert_near(strip.position[8][0], 0.0, 0.005);
    assert_near(strip.kinetic_energy, WEIGHT, 0.005 * WEIGHT);
    swing.advance(1.93333 / 4.0).unwrap();
    assert_near(swing.joint("hinge").unwrap().coordinate, std::f64::consts::PI, 0.01);
    assert!(swing.plate("stripe").unwrap_err().to_string().contains("no plate named `stripe`"));
}

#[test]
fn a_strip_on_a_driven_body_starts_with_it() {
    let driven = [
        "bodies.root.motion='along'",
        "motions.along.velocity=[0, 0, 2]",
        "gravity=[0, 0, 0]",
        "stages.0.duration=0.02",
    ];
    let (_, summary) = run(STRIP, &[&TIED[..], &driven].concat());
    assert_near(tip(&summary)[2], 0.04, 1e-6);
}

/// Its two ends are on bodies that one joint keeps together.
#[test]
fn a_strip_between_two_joined_bodies_sags_as_a_clamped_beam() {
    let sets = [
        TIED[0],
        "bodies.a={ mass = 0.01, inertia = [1e-5, 1e-5, 1e-5], position = [0, 0.05, 0] }",
        "bodies.b={ mass = 0.01, inertia = [1e-5, 1e-5, 1e-5], position = [1, 0.05, 0] }",
        "joints.bar={ type = 'fixed', body = 'b', to = 'a' }",
        "joints.guide={ type = 'prismatic', body = 'a', axis = [0, 0, 1], stiffness = 1e4, damping = 500 }",
        "plates.strip.ties=[{ body = 'a', clamped = ['x-'] }, { body = 'b', clamped = ['x+'] }]",
        "stages.0.duration=0.6",
    ];
    let (case, summary) = run(STRIP, &sets);
    assert_near(tip(&summary)[2], -(WEIGHT + 0.02 * G) / 1e4, 1e-5);
    assert_near(last(&case, "torque_y.a"), WEIGHT / 12.0, 0.005 * WEIGHT / 12.0);
}

#[test]
fn the_tyre_pulls_by_its_friction_and_brakes_when_it_is_towed() {
    let tyre = include_str!("../../configs/plates/tyre.toml");
    let short = [
        "plates.tyre.elements=[8, 4]",
        "stages.0.duration=0.8",
        "stages.1.duration=0.6",
        "plates.tyre.damping=0.03",
    ];
    for (tow, sign) in [("motors.tow.speed=0", 1.0), ("motors.tow.speed=0.18", -1.0)] {
        let (case, summary) = run(tyre, &[&short[..], &[tow]].concat());
        let load = -number(&summary["wall_forces"]["ground"][2]);
        assert_near(-last(&case, "motor.rail"), sign * 0.25 * load, 0.01 * load);
        assert!(sign * last(&case, "motor.axle") > 0.0);
    }
}

/// The strip on a light hinge, after a while with these keys.
fn hinged(sets: &[&str]) -> (Case, Value) {
    let root = "bodies.root={ mass = 1, inertia = [1e-4, 1e-4, 1e-4], position = [0, 0.05, 0] }";
    let hinge = "joints.hinge={ type = 'revolute', body = 'root', axis = [0, 1, 0] }";
    let brief =
        ["plates.strip.elements=[4, 1]", "plates.strip.damping=0.04", "stages.0.duration=0.5"];
    run(STRIP, &[&TIED[..], &[root, hinge], &brief, sets].concat())
}

#[test]
fn springs_brakes_and_gearboxes_hold_a_heavy_strip_on_a_light_hinge() {
    let angle = |sets: &[&str]| last(&hinged(sets).0, "coordinate.hinge");
    let sprung = angle(&["joints.hinge.stiffness=1e4", "joints.hinge.damping=300"]);
    assert_near(sprung, 0.5 * WEIGHT / 1e4, 0.01 * sprung);
    assert_near(angle(&["joints.hinge.brake=1e3"]), 0.0, 1e-6);
    assert_near(angle(&["joints.hinge.limits=[-1, 0]"]), 0.0, 1e-6);
    let geared = [
        "shafts.input={ inertia = 1e-4 }",
        "joints.box={ type = 'gearbox', joints = ['input', 'hinge'], reductions = [2] }",
        "motors.hold={ joint = 'input', speed = 0 }",
    ];
    assert_near(angle(&geared), 0.0, 1e-6);
}

#[test]
fn a_weak_brake_slips_at_its_torque() {
    let (case, _) = hinged(&["joints.hinge.brake=20", "stages.0.duration=0.15"]);
    let gain = (0.5 * WEIGHT - 20.0) / (WEIGHT / G / 3.0);
    assert_near(last(&case, "passive.hinge"), -20.0, 1e-9);
    assert_near(last(&case, "speed.hinge"), gain * 0.15, 0.02 * gain * 0.15);
}
