//! Mechanisms under the implicit integrators.

use super::chains::{chain, with_specks};
use super::*;
use crate::common::Case;

/// Their keys and their orders.
const INTEGRATORS: [(&str, f64); 6] = [
    ("integrator = 'hht'", 2.0),
    ("integrator = 'newmark'", 2.0),
    ("integrator = 'trapezoidal'", 2.0),
    ("integrator = 'newmark', gamma = 0.6", 1.0),
    ("integrator = 'implicit-euler'", 1.0),
    ("integrator = 'linearised-euler'", 1.0),
];

const SOLVERS: [&str; 2] = ["integrator = 'hht'", "integrator = 'hht', linear_solver = 'minres'"];

/// Of 1 m, hinged at its end and level.
const ROD: &str = "
    bodies.rod = { mass = 12, inertia = [0.001, 1, 1], position = [0.5, 0, 0] }
    joints.hinge = { type = 'revolute', body = 'rod', at = [0, 0, 0], axis = [0, 1, 0] }";

/// It has every kind of joint and of force, and moves in three dimensions.
const LINKAGE: &str = "
    motions.shake = { shift = ['0.06 * sin(5 * t)', 0, 0] }
    bodies.base = { motion = 'shake' }
    bodies.a = { mass = 2, inertia = [0.02, 0.03, 0.04], position = [0.2, 0, 0], spin = [1, 2, 3] }
    bodies.b = { mass = 1, inertia = [0.03, 0.02, 0.015], position = [0.5, 0.1, 0] }
    bodies.c = { mass = 1, inertia = [0.01, 0.02, 0.025], position = [0.6, 0.3, 0.1] }
    bodies.d = { mass = 1, inertia = [0.02, 0.02, 0.01], position = [0.6, 0.5, 0.1] }
    bodies.e = { mass = 1, inertia = [0.02, 0.01, 0.02], position = [0.6, 0.7, 0] }
    bodies.f = { mass = 1, inertia = [0.02, 0.01, 0.02], position = [0.8, 0.7, 0] }
    joints.ball = { type = 'spherical', body = 'a', to = 'base', at = [0, 0, 0] }
    joints.hinge = { type = 'revolute', body = 'b', to = 'a', at = [0.4, 0, 0], axis = [0, 1, 1], stiffness = 3, damping = 0.1 }
    joints.slide = { type = 'prismatic', body = 'c', to = 'b', axis = [1, 1, 0] }
    joints.cross = { type = 'universal', body = 'd', to = 'c', at = [0.6, 0.4, 0.1], axis = [1, 0, 0], to_axis = [0, 0, 1] }
    joints.screw = { type = 'cylindrical', body = 'e', to = 'd', axis = [0, 1, 0], coordinate = 'angle' }
    joints.rail = { type = 'point_on_line', body = 'f', to = 'e', at = [0.7, 0.7, 0], axis = [1, 0, 0], stiffness = 50 }
    joints.gear = { type = 'gear', joints = ['hinge', 'screw'], ratio = -2 }
    joints.bar = { type = 'distance', body = 'e', to = 'a', to_at = [0.2, 0.1, 0.1] }
    joints.spring = { type = 'distance', body = 'd', at = [0.6, 0.5, 0.2], to_at = [0, 0, 1], stiffness = 60, damping = 2 }
    motors.push = { joint = 'slide', position = '0.05 * sin(6 * t)' }
    motors.twist = { joint = 'hinge', force = '2 * cos(4 * t)' }
    loads.wind = { body = 'f', at = [0.9, 0.7, 0], force = [0, '5 * t', 3], torque = [0.1, 0, 0.2] }";

/// In so many equal steps.
fn stepped(scene: &str, keys: &str, seconds: f64, steps: u32) -> Trace {
    let step = seconds / f64::from(steps);
    run(&format!("solver = {{ {keys}, step = {step}, substeps = 1 }}\n{scene}"), seconds)
}

fn period() -> f64 {
    4.0 * (2.0 / (3.0 * G)).sqrt() * elliptic(0.5f64.sqrt())
}

#[test]
fn each_integrator_swings_the_rod_to_its_order() {
    for (keys, order) in INTEGRATORS {
        let errors = [200, 400].map(|steps| {
            let end = stepped(ROD, keys, 0.25 * period(), steps).last_joint("hinge");
            (end.coordinate - 0.5 * std::f64::consts::PI).hypot(end.speed / (3.0 * G).sqrt() - 1.0)
        });
        println!("{keys}: order {:.3}, {:.1e}", (errors[0] / errors[1]).log2(), errors[1]);
        assert_near((errors[0] / errors[1]).log2(), order, 0.05);
    }
}

/// The default step is another code, and its error is extrapolated away.
#[test]
fn each_integrator_moves_a_spatial_linkage_to_its_order() {
    let end = |keys: &str, steps| stepped(LINKAGE, keys, 0.3, steps).last_part("f").state.position;
    let [coarse, fine] = [6000, 12000].map(|steps| end("integrator = 'half-implicit'", steps));
    for (keys, order) in INTEGRATORS {
        let errors = [100, 200].map(|steps| (end(keys, steps) - (2.0 * fine - coarse)).norm());
        println!("{keys}: order {:.3}, {:.1e} m", (errors[0] / errors[1]).log2(), errors[1]);
        assert_near((errors[0] / errors[1]).log2(), order, 0.1);
    }
    assert_vector(end(SOLVERS[1], 100), end(SOLVERS[0], 100).into(), 1e-7);
}

#[test]
fn the_rod_has_its_period_and_pulls_on_its_hinge_at_steps_of_its_own() {
    assert_near(period(), 1.93333, 1e-5);
    for keys in
        ["integrator = 'hht'", "integrator = 'trapezoidal'", "integrator = 'hht', step = 0.002"]
    {
        let swing = run(&format!("solver = {{ {keys} }}\n{ROD}"), 10.0).joint("hinge");
        let times = crossings(swing.iter().map(|(time, it)| (*time, it.coordinate.cos())));
        println!("{keys}: {:.6} s", (times[8] - times[0]) / 4.0);
        assert_near((times[8] - times[0]) / 4.0 / period(), 1.0, 1e-3);
        assert_near(greatest(swing.iter().map(|it| it.1.reaction.force.z)) / (12.0 * G), 2.5, 0.01);
    }
}

#[test]
fn a_spring_dies_down_by_the_spectral_radius() {
    for (keys, phase, radius) in [
        ("integrator = 'hht'", 1.0, 0.990607),
        ("integrator = 'hht'", 1e4, 0.8 / 1.2),
        ("integrator = 'hht', alpha = -0.1, linear_solver = 'minres'", 1e4, 0.9 / 1.1),
        ("integrator = 'trapezoidal'", 1.0, 1.0),
        ("integrator = 'implicit-euler'", 1.0, 0.5f64.sqrt()),
        ("integrator = 'linearised-euler'", 1.0, 0.5f64.sqrt()),
    ] {
        let scene = format!(
            "{WEIGHTLESS}bodies.m = {{ mass = 1, inertia = [1, 1, 1], velocity = [1, 0, 0] }}
            joints.spring = {{ type = 'prismatic', body = 'm', axis = [1, 0, 0], stiffness = {} }}",
            1e4 * phase * phase
        );
        let x: Vec<_> = stepped(&scene, keys, 0.4, 40)
            .joint("spring")
            .iter()
            .map(|it| it.1.coordinate)
            .collect();
        // For a pair of roots this falls by their product in each step.
        let area = |n: usize| x[n] * x[n] - x[n - 1] * x[n + 1];
        println!("{keys}, {phase}: {:.7}", (area(38) / area(37)).sqrt());
        assert_near((area(38) / area(37)).sqrt(), radius, 1e-6);
    }
}

#[test]
fn both_linear_solvers_bear_redundant_joints() {
    let twin =
        "\njoints.twin = { type = 'revolute', body = 'rod', at = [0, 0, 0], axis = [0, 1, 0] }";
    let door = "
        bodies.door = { mass = 10, inertia = [1, 1, 1], position = [0.5, -0.5, 0] }
        joints.low = { type = 'revolute', body = 'door', at = [0, 0, 0], axis = [1, 2, 3] }
        joints.high = { type = 'revolute', body = 'door', at = [0.2673, 0.5345, 0.8018], axis = [1, 2, 3] }
        motors.open = { joint = 'high', speed = 2 }";
    for keys in SOLVERS {
        let [one, two] = [ROD, &format!("{ROD}{twin}")]
            .map(|it| stepped(it, keys, 1.0, 100).last_joint("hinge"));
        assert_near(two.coordinate, one.coordinate, 1e-9);
        assert_vector(2.0 * two.reaction.force, one.reaction.force.into(), 1e-6);
        assert_near(stepped(door, keys, 4.0, 100).last_joint("low").coordinate, 8.0, 1e-6);
    }
}

#[test]
fn a_dissected_mechanism_takes_the_same_implicit_steps() {
    let scene = chain(10, "", ", stiffness = 1e5, damping = 10")
        + "joints.prop = { type = 'point_on_line', body = 'b9', at = [1, 0, 0], axis = [1, 0, 0] }
        solver = { integrator = 'implicit-euler', step = 0.05 }
        stages = [{ duration = 1 }]\n";
    let [dense, cut] = [&scene, &with_specks(&scene)].map(|it| try_run(it, &[]).unwrap());
    assert_vector(
        cut.last_part("b5").state.position,
        dense.last_part("b5").state.position.into(),
        1e-10,
    );
    // By virtual work, for equal springs at 0.1 m to 1 m from the prop.
    let sum = |power: i32| (1..=10).map(|n| (0.1 * f64::from(n)).powi(power)).sum::<f64>();
    assert_near(cut.last_joint("prop").reaction.force.z, 5.0 * G * sum(3) / sum(2), 1e-5);
}

#[test]
fn an_implicit_run_keeps_its_bits_across_a_resume_and_on_ranks() {
    for keys in SOLVERS {
        let scene = format!(
            "format = 1\nsolver = {{ {keys} }}\nstages = [{{ duration = 0.2 }}]\n{LINKAGE}"
        );
        let (whole, broken) = (Case::new(&scene).run(&[]), Case::new(&scene));
        broken.run(&["--max-steps", "5"]);
        let resumed = broken.run(&["--resume"]);
        assert_eq!(
            (&whole["state_hash"], &whole["joints"]),
            (&resumed["state_hash"], &resumed["joints"])
        );
        assert_eq!(whole["warnings"].to_string(), "[]");
        if cfg!(feature = "mpi") {
            assert_eq!(whole["parts"], Case::new(&scene).on_ranks(2).run(&[])["parts"]);
        }
    }
}

#[test]
fn what_an_implicit_step_cannot_do_is_refused_by_name() {
    let case = Case::new(&format!(
        "format = 1\nsolver.integrator = 'hht'\nstages = [{{ duration = 1 }}]\n{ROD}
        materials.m = {{ density = 1000, friction = 0.3 }}
        walls.floor = {{ material = 'm', shape = 'plane', point = [0, 0, -2], normal = [0, 0, 1] }}"
    ));
    for (key, status, words) in [
        ("joints.hinge.limits=[-1, 1]", 2, &["`hinge`", "`limits`"][..]),
        ("joints.hinge.brake=1", 2, &["`hinge`", "`brake`"]),
        ("motors.m={ joint = 'hinge', speed = 1, max_force = 2 }", 2, &["`m`", "`max_force`"]),
        (
            "bodies.b={ material = 'm', shape = 'sphere', radius = 0.1 }",
            2,
            &["`b`", "wall `floor`"],
        ),
        (
            "particles.p={ material = 'm', radius = 0.1, positions = [[0, 0, 1]] }",
            2,
            &["particles"],
        ),
        ("solver={ linear_solver = 'minres' }", 2, &["linear_solver", "implicit `integrator`"]),
        (
            "loads.l={ body = 'rod', force = [0, 0, 'sqrt(0.1 - t)'] }",
            2,
            &["`l`", "no finite value"],
        ),
    ] {
        case.try_run(&["--force", "--set", key]).expect(status).says(words);
    }
    // The bar cannot reach as far as the motor would have it.
    let bar =
        "joints.bar={ type = 'distance', body = 'rod', at = [1, 0, 0], to_at = [3, 0, 0.01] }";
    let ram =
        "joints.hinge={ type = 'point_on_line', body = 'rod', at = [0, 0, 0], axis = [1, 0, 0] }";
    let keys = [
        bar,
        ram,
        "motors.m={ joint = 'hinge', speed = -5 }",
        "solver.step=0.01",
        "solver.substeps=1",
    ];
    let options: Vec<_> = keys.iter().flat_map(|key| ["--set", key]).chain(["--force"]).collect();
    case.try_run(&options).expect(1).says(&[
        "Newton's method has not converged",
        "`rod`",
        "solver.step",
    ]);
}
