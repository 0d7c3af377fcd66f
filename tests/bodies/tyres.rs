//! Tyres on hard ground.

use super::{G, assert_near, run, try_run};

const PACEJKA: &str =
    "model = 'pacejka'\nlongitudinal = [10, 1.65, 0.9, 0.6]\nlateral = [7, 1.3, 0.8, -0.5]";
const LUGRE: &str = "model = 'lugre'\nfriction = 0.6\nstatic_friction = 0.9\nstribeck_speed = 4
    bristle_stiffness = 150\nbristle_damping = 1\nviscosity = 0.002\nrenewal = 5";

/// The wheel's centre is this high under its 400 kg, m.
const HEIGHT: f64 = 0.5 - 400.0 * G / 2e5;

/// A wheel on a carriage that runs at an angle to its heading, with these `motors`.
fn rig(model: &str, angle: f64, motors: &str) -> String {
    let (sine, cosine) = angle.sin_cos();
    format!(
        "materials.tar = {{ friction = 1 }}
        walls.road = {{ material = 'tar', shape = 'plane', point = [0, 0, 0], normal = [0, 0, 1] }}
        domain = {{ min = [-100, -100, -1], max = [100, 100, 9] }}
        [bodies]
        carriage = {{ mass = 50, inertia = [9, 9, 9], position = [0, 0, 1] }}
        fork = {{ mass = 350, inertia = [9, 9, 9], position = [0, 0, {HEIGHT}] }}
        wheel = {{ mass = 50, inertia = [3, 5, 3], position = [0, 0, {HEIGHT}] }}
        [joints]
        track = {{ type = 'prismatic', body = 'carriage', axis = [{cosine}, {sine}, 0] }}
        lift = {{ type = 'prismatic', body = 'fork', to = 'carriage', axis = [0, 0, 1] }}
        axle = {{ type = 'revolute', body = 'wheel', to = 'fork', axis = [0, 1, 0] }}
        [motors]
        {motors}
        [tyres.tyre]
        body = 'wheel'
        axis = [0, 1, 0]
        ground = 'road'
        radius = 0.5
        stiffness = 2e5
        damping = 2000
        {model}"
    )
}

/// The steady force over the load, at 10 m/s with this slip ratio and slip angle.
fn grip(model: &str, slip: f64, angle: f64) -> [f64; 2] {
    let spin = 10.0 * angle.cos() * (1.0 + slip) / HEIGHT;
    let motors = format!(
        "tow = {{ joint = 'track', speed = 10 }}\nturn = {{ joint = 'axle', speed = {spin} }}"
    );
    let trace = run(&rig(model, angle, &motors), 1.0);
    let (tyre, load) = (trace.last_joint("tyre"), 400.0 * G);
    assert_near(tyre.passive / load, 1.0, 1e-4);
    assert_near(tyre.coordinate, 0.5 - HEIGHT, 1e-5);
    assert_near(trace.last_joint("axle").motor / load, tyre.reaction.force.x * HEIGHT / load, 1e-3);
    let road = trace.samples.last().unwrap().step.wall_loads[0];
    assert!((road.force + tyre.reaction.force).norm() < 1e-6);
    [tyre.reaction.force.x / load, tyre.reaction.force.y / load]
}

#[test]
fn a_pacejka_tyre_follows_the_magic_formula() {
    let formula = |[b, c, d, e]: [f64; 4], s: f64| {
        d * (c * (b * s - e * (b * s - (b * s).atan())).atan()).sin()
    };
    for slip in [-1.0, -0.1, 0.02, 0.15, 0.8] {
        let [along, across] = grip(PACEJKA, slip, 0.0);
        assert_near(along, formula([10.0, 1.65, 0.9, 0.6], slip), 1e-3);
        assert_near(across, 0.0, 1e-9);
    }
    for angle in [0.02, -0.2, 0.7] {
        assert_near(grip(PACEJKA, 0.0, angle)[1], -formula([7.0, 1.3, 0.8, -0.5], angle), 1e-3);
    }
    let [along, across] = grip(PACEJKA, 0.2, 0.2);
    assert!(along > 0.3 && across < -0.3 && (along / 0.9).hypot(across / 0.8) <= 1.0);
}

#[test]
fn a_lugre_tyre_reaches_its_steady_curve() {
    for (slip, angle) in [(-1.0, 0.0), (-0.1, 0.0), (0.01, 0.0), (0.3, 0.0), (0.1, 0.1f64)] {
        let sliding = [-10.0 * angle.cos() * slip, 10.0 * angle.sin()];
        let (speed, tread) = (sliding[0].hypot(sliding[1]), 10.0 * angle.cos() * (1.0 + slip));
        let friction = 0.6 + 0.3 * (-(speed / 4.0).sqrt()).exp();
        let gain = 150.0 / (150.0 * speed / friction + 5.0 * tread) + 0.002;
        for (found, sliding) in grip(LUGRE, slip, angle).into_iter().zip(sliding) {
            assert_near(found, -gain * sliding, 1e-3);
        }
    }
}

#[test]
fn on_a_slope_a_locked_lugre_tyre_holds_and_a_free_wheel_rolls() {
    let slope = |model: &str, motors| {
        run(&format!("gravity = [1, 0, -{G}]\n{}", rig(model, 0.0, motors)), 3.0)
    };
    let held = slope(LUGRE, "brake = { joint = 'axle', speed = 0 }").last_joint("track");
    assert!(held.speed.abs() < 1e-6 && held.coordinate < 2e-3, "{held:?}");
    let rolled = slope(&format!("{PACEJKA}\nrolling_resistance = 0.01"), "").last_joint("track");
    let gain = (450.0 - 0.01 * 400.0 * G / HEIGHT) / (450.0 + 5.0 / HEIGHT.powi(2));
    assert_near(rolled.speed, 3.0 * gain, 2e-3);
}

#[test]
fn bad_tyres_are_refused_by_name() {
    let scene = format!("stages = [{{ duration = 0.1 }}]\n{}", rig(PACEJKA, 0.0, ""));
    let shaped = "bodies.wheel={ material = 'tar', shape = 'sphere', radius = 0.5, mass = 9 }";
    for (sets, part) in [
        (&["tyres.tyre.ground='raod'"][..], "did you mean `road`"),
        (&["tyres.tyre.lateral.1=3"], "tyres.tyre.lateral.1"),
        (&["tyres.tyre.friction=1"], "unknown key `tyres.tyre.friction`"),
        (&["motions.m.velocity=[1, 0, 0]", "walls.road.motion='m'"], "must be still"),
        (&[shaped], "the shape of `wheel` touches too"),
    ] {
        let error = try_run(&scene, sets).err().unwrap().to_string();
        assert!(error.contains(part), "{sets:?}: {error}");
    }
}

/// A wheel of 400 kg that rolls at 1 m/s, and a kerb between these corners.
fn by_kerb(min: [f64; 3], max: [f64; 3]) -> String {
    let rig = rig(PACEJKA, 0.0, "tow = { joint = 'track', speed = 1 }");
    let kerb = format!("material = 'tar', shape = 'box', min = {min:?}, max = {max:?}");
    format!("walls.kerb = {{ {kerb} }}\n{}", rig.replace("= 'road'", "= ['road', 'kerb']"))
}

#[test]
fn a_tyre_passes_a_kerb_beside_it_and_climbs_one_across_it() {
    let beside = run(&by_kerb([0.7, 0.05, 0.0], [9.0, 1.0, 0.1]), 2.5);
    assert!(beside.part("wheel").iter().all(|(_, it)| (it.state.position.z - HEIGHT).abs() < 1e-4));
    let across = run(&by_kerb([0.7, -0.05, 0.0], [9.0, 1.0, 0.1]), 2.5);
    assert_near(across.last_part("wheel").state.position.z, HEIGHT + 0.1, 1e-3);
    let edge = scree_core::Vec3::new(0.7, 0.0, 0.1);
    assert!(across.part("wheel").iter().all(|(_, it)| (it.state.position - edge).norm() > 0.42));
}

#[test]
fn a_stage_cannot_make_its_ground_run() {
    let stages = "stages = [{ duration = 1 }, { duration = 1, set.walls.road.surface_velocity = [3, 0, 0] }]";
    let error = try_run(&format!("{stages}\n{}", rig(PACEJKA, 0.0, "")), &[]).err().unwrap();
    assert!(error.to_string().contains("a tyre's ground"), "{error}");
}

/// A bevelled kerb of 0.1 m, which runs 30° off the heading.
#[test]
fn a_tyre_climbs_a_slanting_kerb_of_a_mesh_without_a_jolt() {
    let line = |(x, z): (f64, f64)| [-2.0, 2.0].map(|y| format!("v {} {y} {z}\n", x + 1.732 * y));
    let lines = [(-9.0, 0.0), (0.7, 0.0), (0.8, 0.1), (9.0, 0.1)].into_iter().flat_map(line);
    let faces = [1, 3, 5].map(|at| format!("f {at} {} {} {}\n", at + 2, at + 3, at + 1));
    let case = crate::common::Case::new("");
    case.write("road.obj", lines.chain(faces).collect::<String>());
    let road = format!("'mesh', file = '{}'", case.path("road.obj").display());
    let rig = rig(PACEJKA, 0.0, "tow = { joint = 'track', speed = 0.3 }");
    let trace = run(&rig.replace("'plane', point = [0, 0, 0], normal = [0, 0, 1]", &road), 5.0);
    assert_near(trace.last_part("wheel").state.position.z, HEIGHT + 0.1, 1e-3);
    let depths: Vec<_> = trace.joint("tyre").iter().map(|(_, it)| it.coordinate).collect();
    assert!(depths.iter().all(|&depth| depth > 0.005));
    assert!(depths.windows(2).all(|it| (it[1] - it[0]).abs() < 0.005));
}
