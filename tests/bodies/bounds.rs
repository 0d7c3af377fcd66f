//! Springs, limits, brakes and couplings that act in a row, and those that are stiff.

use super::chains::{chain, with_specks};
use super::*;

/// The moment of the weight of so many level links, N m.
fn moment(links: usize) -> f64 {
    0.05 * G * (links * links) as f64
}

fn cantilever(links: usize) -> String {
    chain(links, "", ", stiffness = 1e6, damping = 3e4") + "stages = [{ duration = 0.6 }]\n"
}

#[test]
fn a_chain_of_stiff_springs_bends_by_its_moments() {
    let sag = |beyond: usize| moment(beyond) / 1e6 * (0.1 * beyond as f64 - 0.05);
    for (links, scene) in [(30, cantilever(30)), (12, with_specks(&cantilever(12)))] {
        let (trace, sag) = (try_run(&scene, &[]).unwrap(), (1..=links).map(sag).sum::<f64>());
        let tip = trace.last_part(&format!("b{}", links - 1));
        assert_near(tip.state.position.z, -sag, 0.002 * sag);
    }
}

#[test]
fn brakes_in_a_row_hold_and_stops_in_a_row_are_not_passed() {
    let held = run(&chain(20, "", ", brake = 1e4"), 0.3);
    assert_near(held.last_part("b19").state.position.z, 0.0, 1e-6);
    assert_near(held.last_joint("j0").passive, -moment(20), 1e-4);

    let hung = run(&chain(20, "", ", limits = [-0.05, 0.05]"), 1.5);
    (0..20).for_each(|n| assert_near(hung.last_joint(&format!("j{n}")).coordinate, 0.05, 1e-4));
}

#[test]
fn a_clutch_sticks_on_a_light_shaft_between_heavy_ones() {
    let scene = "
        shafts = { a = { inertia = 10 }, b = { inertia = 1e-4 }, c = { inertia = 100 } }
        joints.clutch = { type = 'clutch', joints = ['a', 'b'], torque = 1000 }
        joints.box = { type = 'gearbox', joints = ['b', 'c'], reductions = [1] }
        motors.drive = { joint = 'a', force = 500 }";
    let trace = run(scene, 1.0);
    for shaft in ["a", "b", "c"] {
        assert_near(trace.last_joint(shaft).speed, 500.0 / 110.0001, 1e-6);
    }
}

#[test]
fn a_gearbox_that_is_made_to_slip_is_named() {
    let scene = "
        shafts = { a = { inertia = 1 }, b = { inertia = 4 } }
        joints.box = { type = 'gearbox', joints = ['a', 'b'], reductions = [2] }
        motors.drive = { joint = 'a', speed = 10 }
        stages = [{ duration = 1 }]";
    for other in ["shafts.b.limits=[-1, 1]", "motors.brake={ joint = 'b', speed = 1 }"] {
        let error = try_run(scene, &[other]).err().unwrap().to_string();
        assert!(error.contains("gearbox `box`") && error.contains("`drive`"), "{error}");
    }
}

#[test]
fn a_fast_spring_without_a_damper_keeps_its_swing() {
    for start in ["speed = 10", "rest = 0.01"] {
        let trace = run(&format!("shafts.a = {{ inertia = 1, stiffness = 1e6, {start} }}"), 0.02);
        let (end, rest) = (trace.last_joint("a"), trace.model.mechanism.joints[0].rest);
        // The speed is that of the middle of the last substep.
        let last = &trace.samples.last().unwrap().step;
        let middle = end.coordinate - 0.5 * end.speed * last.duration / f64::from(last.substeps);
        assert_near(end.speed.hypot(1e3 * (middle - rest)), 10.0, 0.2);
    }
}

#[test]
fn a_gear_that_comes_on_shares_the_momentum() {
    let scene = "
        shafts = { a = { inertia = 1, speed = 100 }, b = { inertia = 4 } }
        joints.gear = { type = 'gear', joints = ['a', 'b'], ratio = 0.5 }
        stages = [{ duration = 0.1, without = ['gear'] }, { duration = 0.1 }]";
    let trace = try_run(scene, &[]).unwrap();
    assert_near(trace.last_joint("a").speed, 50.0, 1e-9);
    assert_near(trace.last_joint("b").coordinate, 2.5, 1e-6);
}

#[test]
fn a_mechanism_at_rest_warns_of_nothing() {
    let scene =
        format!("format = 1\nstages = [{{ duration = 3 }}]\n{}", chain(5, "", ", brake = 1e4"));
    assert_eq!(crate::common::Case::new(&scene).run(&[])["warnings"], serde_json::json!([]));
}

#[test]
fn shafts_alone_take_an_implicit_integrator_but_no_method_of_contact() {
    let scene = "shafts.a = { inertia = 1, stiffness = 4, speed = 1 }
        solver.integrator = 'trapezoidal'\nstages = [{ duration = 1 }]";
    assert_near(try_run(scene, &[]).unwrap().last_joint("a").speed, 2f64.cos(), 1e-3);
    let error = try_run(scene, &["solver.tolerance=1e-3"]).err().unwrap().to_string();
    assert!(error.contains("`solver.tolerance` is for contacts"), "{error}");
}
