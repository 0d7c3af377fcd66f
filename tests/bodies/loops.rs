//! Closed loops, and the scenes that come with the program.

use super::*;
use crate::common::Case;
use std::f64::consts::PI;

const SLIDER_CRANK: &str = include_str!("../../configs/mechanisms/slider-crank.toml");
const FOUR_BAR: &str = include_str!("../../configs/mechanisms/four-bar.toml");
const HEXAPOD: &str = include_str!("../../configs/mechanisms/hexapod.toml");

#[test]
fn a_slider_crank_moves_and_takes_torque_as_in_the_books() {
    let (crank, rod, rate) = (0.1, 0.3, 4.0 * PI);
    let masses = [0.1 * 0.02 * 0.03, 0.3 * 0.02 * 0.02, 0.08 * 0.05 * 0.05].map(|it| it * 7800.0);
    let slider =
        |angle: f64| crank * angle.cos() + (rod * rod - (crank * angle.sin()).powi(2)).sqrt();
    let slope = |of: &dyn Fn(f64) -> f64, angle: f64| (of(angle + 1e-4) - of(angle - 1e-4)) / 2e-4;
    // At a steady speed the torque is the slope of the energy.
    let energy = |angle: f64| {
        let along = slope(&|it| 0.5 * (crank * it.cos() + slider(it)), angle);
        let (up, tilt) =
            (0.5 * crank * angle.cos(), slope(&|it| (crank / rod * it.sin()).asin(), angle));
        let of_rod = along * along + up * up + (rod * rod + 0.02 * 0.02) / 12.0 * tilt * tilt;
        let inertia = masses[1] * of_rod + masses[2] * slope(&slider, angle).powi(2);
        0.5 * inertia * rate * rate + (masses[0] + masses[1]) * G * 0.5 * crank * angle.sin()
    };
    let trace = try_run(SLIDER_CRANK, &[]).unwrap();
    let travel =
        trace.joint("guide").into_iter().map(|(t, it)| it.coordinate + 0.4 - slider(rate * t));
    let (shaft, travel) = (trace.joint("shaft"), greatest(travel));
    let torques = shaft.windows(2).map(|pair| {
        let [from, to] = [pair[0].0, pair[1].0].map(|time| rate * time);
        (pair[1].1.motor, (energy(to) - energy(from)) / (to - from))
    });
    let errors = torques.clone().map(|(found, exact)| found - exact);
    let torque = greatest(errors) / greatest(torques.map(|it| it.1));
    println!("travel {travel:.1e} m, torque {torque:.1e} of its peak");
    assert!(travel < 1e-5 && torque < 0.01);
}

#[test]
fn a_redundant_four_bar_follows_its_geometry_and_is_held_by_its_brake() {
    let trace = try_run(FOUR_BAR, &[]).unwrap();
    let (shaft, pivot) = (trace.joint("shaft"), trace.joint("pivot"));
    for ((time, crank), (_, rocker)) in shaft.iter().zip(&pivot) {
        // The rocker's tip is where two circles meet.
        let (x, z) = (0.1 * crank.coordinate.sin() - 0.4, 0.1 * crank.coordinate.cos() + 0.15);
        let inner = ((x * x + z * z + 0.25 * 0.25 - 0.4 * 0.4) / (0.5 * x.hypot(z))).acos();
        assert_near(rocker.coordinate, x.atan2(z) + inner, 1e-4);
        if *time <= 2.0 {
            let exact = if *time < 1.0 { 6.0 * time * time } else { 12.0 * time - 6.0 };
            assert_near(crank.coordinate, exact, 1e-6);
        }
    }
    assert_near(shaft.last().unwrap().1.speed, 0.0, 1e-9);
    // At rest, the ground carries the whole weight.
    let carried = shaft.last().unwrap().1.reaction.force + pivot.last().unwrap().1.reaction.force;
    assert_vector(carried, [0.0, 0.0, 7800.0 * 0.02 * 0.02 * 0.75 * G], 1e-6);
}

#[test]
fn the_drift_of_joints_falls_at_least_as_the_square_of_the_step() {
    for substeps in [1, 10] {
        let drifts = [0.002, 0.001, 0.0005].map(|step| {
            let settings = [format!("solver.step={step}"), format!("solver.substeps={substeps}")];
            let trace =
                try_run(SLIDER_CRANK, &[&settings[0], &settings[1], "stages.0.duration=0.5"])
                    .unwrap();
            assert!(trace.samples.iter().all(|sample| sample.step.splits == 0));
            trace.worst_drift()
        });
        println!("{substeps} substeps: {drifts:?}");
        assert!(drifts[0] < 1e-5 && drifts[1] < drifts[0] / 4.0 && drifts[2] < drifts[1] / 4.0);
    }
}

#[test]
fn a_tumbling_loop_stays_free_and_keeps_its_energy_and_momentum() {
    let corners = [[0.0, 0.0], [0.5, 0.0], [0.55, 0.35], [0.0, 0.15]];
    let mut scene = WEIGHTLESS.to_string();
    for (bar, [x, y]) in corners.into_iter().enumerate() {
        let ([u, v], before) = (corners[(bar + 1) % 4], (bar + 3) % 4);
        let spin = if bar == 0 { [6, 2, 9] } else { [0; 3] };
        scene += &format!(
            "bodies.b{bar} = {{ mass = 1, inertia = [0.02, 0.025, 0.03], position = [{}, {}, 0], spin = {spin:?} }}
             joints.j{bar} = {{ type = 'revolute', body = 'b{bar}', to = 'b{before}', at = [{x}, {y}, 0], axis = [0, 0, 1] }}\n",
            0.5 * (x + u),
            0.5 * (y + v)
        );
    }
    let trace = run(&scene, 30.0);
    let (energies, momenta) = (trace.energies(), trace.angular_momenta());
    let energy = greatest(energies.iter().map(|it| it / energies[0] - 1.0));
    let momentum = greatest(momenta.iter().map(|it| (it - momenta[0]).norm())) / momenta[0].norm();
    println!("energy {energy:.1e}, momentum {momentum:.1e}");
    assert!(energy < 2e-3 && momentum < 2e-3);
    assert!(greatest(trace.joint("j0").iter().map(|(_, it)| it.coordinate)) > 1.0);
}

#[test]
fn a_door_swings_on_two_hinges_whose_points_were_rounded() {
    let scene = "
        bodies.door = { mass = 10, inertia = [1, 1, 1], position = [0.5, -0.5, 0] }
        joints.low = { type = 'revolute', body = 'door', at = [0, 0, 0], axis = [1, 2, 3] }
        joints.high = { type = 'revolute', body = 'door', at = [0.2673, 0.5345, 0.8018], axis = [1, 2, 3] }
        motors.open = { joint = 'high', position = '0.5 + 2 * t' }";
    let trace = run(scene, 4.0);
    assert_near(trace.last_joint("low").coordinate, 8.5, 1e-6);
    assert!(trace.worst_drift() < 1e-4);
}

#[test]
fn a_parallelogram_passes_its_dead_centres() {
    let scene = "
        bodies.left = { mass = 1, inertia = [0.01, 0.01, 0.01], position = [0, 0, 0.1] }
        bodies.right = { mass = 1, inertia = [0.01, 0.01, 0.01], position = [0.5, 0, 0.1] }
        bodies.bar = { mass = 1, inertia = [0.01, 0.01, 0.01], position = [0.25, 0, 0.2] }
        joints.a = { type = 'revolute', body = 'left', at = [0, 0, 0], axis = [0, 1, 0] }
        joints.b = { type = 'revolute', body = 'right', at = [0.5, 0, 0], axis = [0, 1, 0] }
        joints.c = { type = 'revolute', body = 'left', to = 'bar', at = [0, 0, 0.2], axis = [0, 1, 0] }
        joints.d = { type = 'revolute', body = 'right', to = 'bar', at = [0.5, 0, 0.2], axis = [0, 1, 0] }
        motors.drive = { joint = 'a', speed = 5 }";
    assert_near(run(scene, 40.0).last_joint("b").coordinate, 200.0, 1e-4);
}

#[test]
fn parts_that_are_placed_apart_are_drawn_together_before_the_run() {
    // The crank starts a quarter of a turn on from where it was drawn.
    let scene = SLIDER_CRANK.replace("speed = \"4 * pi\"", "position = \"pi / 2 + t\"");
    let model = try_run(&scene, &["stages.0.duration=0.01"]).unwrap().model;
    let slider = model.mechanism.parts[2].start;
    assert_vector(slider.position, [0.08f64.sqrt(), 0.005, 0.0], 1e-10);
    assert_vector(slider.velocity, [-0.1, 0.0, 0.0], 1e-6);
}

#[test]
fn the_hexapod_walks_at_the_pace_of_its_strides() {
    let trace = try_run(HEXAPOD, &["stages.0.duration=8"]).unwrap();
    let mechanism = &trace.model.mechanism;
    assert_eq!((mechanism.parts.len(), mechanism.motors.len(), trace.samples.len()), (37, 12, 800));
    // In each second a tripod sweeps its feet, 0.35 m from their hips, through half a radian.
    let (trunk, stride) = (trace.last_part("trunk").state, 2.0 * 0.35 * 0.25f64.sin());
    assert_near(trunk.position.x / (8.0 * stride), 1.0, 0.03);
    assert_near(trunk.position.z, 0.35, 1e-3);
    assert!(trunk.position.y.abs() < 0.05 && trunk.orientation.angle() < 0.05);
    assert!(
        trace.worst_drift() < 1e-4
            && greatest(trace.samples.iter().map(|it| it.step.overlap)) < 0.005
    );
}

#[test]
fn a_parallelogram_warns_of_its_flat_pose_and_other_loops_do_not() {
    let parallelogram = r#"
        format = 1
        bodies.a = { mass = 1, inertia = [0.01, 0.01, 0.01], position = [0, 0, 0.15] }
        bodies.b = { mass = 1, inertia = [0.01, 0.01, 0.01], position = [0.5, 0, 0.3] }
        bodies.c = { mass = 1, inertia = [0.01, 0.01, 0.01], position = [1, 0, 0.15] }
        joints.left = { type = "revolute", body = "a", at = [0, 0, 0], axis = [0, 1, 0] }
        joints.ab = { type = "revolute", body = "b", to = "a", at = [0, 0, 0.3], axis = [0, 1, 0] }
        joints.bc = { type = "revolute", body = "c", to = "b", at = [1, 0, 0.3], axis = [0, 1, 0] }
        joints.right = { type = "revolute", body = "c", at = [1, 0, 0], axis = [0, 1, 0] }
        motors.crank = { joint = "left", speed = 1 }
        stages = [{ duration = 1.3 }]
    "#;
    let warnings =
        |scene: &str, options: &[&str]| Case::new(scene).run(options)["warnings"].to_string();
    // It lies flat after a quarter of a turn.
    for speed in ["motors.crank.speed=1.5", "motors.crank.speed=40"] {
        assert!(warnings(parallelogram, &["--set", speed]).contains("singular pose"));
    }
    for scene in [parallelogram, SLIDER_CRANK, FOUR_BAR] {
        assert_eq!(warnings(scene, &[]), "[]");
    }
}
