//! Scenes that include and place other files.

use crate::common::{Case, OUT, SCENE, assert_near, number};
use scree_core::Vec3;
use serde_json::Value;

/// A lopsided thing on a slanting hinge, which is pushed and driven until it strikes its own wall.
const ARM: &str = "
materials.oak = { density = 700, friction = 0.4 }
walls.stop = { material = 'oak', shape = 'plane', point = [0, 0, -0.35], normal = [0.1, 0.2, 1] }
bodies.bob = { mass = 1, inertia = [[0.2, 0.05, 0], [0.05, 0.3, 0.02], [0, 0.02, 0.4]], position = [1, 0.3, 0], spin = [1, 2, 3] }
[bodies.arm]
material = 'oak'
shape = 'compound'
position = [0.5, 0.1, 0]
orientation = { axis = [1, 2, 3], angle = 0.4 }
velocity = [0, 0, -1]
pieces = [
    { shape = 'capsule', radius = 0.05, length = 0.4, axis = [1, 1, 0] },
    { shape = 'clump', spheres = [[0, 0.1, 0, 0.08], [0.1, 0, 0, 0.06]], position = [0.1, 0.1, 0] },
    { shape = 'hull', vertices = [[0, 0, 0], [0.2, 0, 0], [0, 0.3, 0], [0, 0, 0.1]], orientation = [1, 0.2, 0.3, 0] },
]
[joints]
hinge = { type = 'revolute', body = 'arm', at = [0, 0, 0], axis = [0.2, 1, 0.1] }
slide = { type = 'prismatic', body = 'bob', to = 'arm', axis = [1, 0.5, 0], stiffness = 50 }
[motors.drive]
joint = 'hinge'
force = 3
[loads]
push = { body = 'bob', force = [1, '2 * t', -3], torque = [0.5, 0, 1], at = [1, 0.4, 0.1] }
press = { body = 'arm', pressure = 20, area = 0.1 }
";

const MAIN: &str = "format = 1
gravity = [0, 0, 0]
stages = [{ duration = 0.6 }]
solver.step = 0.002
include.a.file = 'parts/arm.toml'
";

fn with_arm(scene: &str) -> Case {
    let case = Case::new(scene);
    std::fs::create_dir(case.path("parts")).unwrap();
    case.write("parts/arm.toml", ARM);
    case
}

fn vector(value: &Value) -> Vec3 {
    Vec3::from_fn(|axis, _| number(&value[axis]))
}

#[test]
fn a_mirrored_and_turned_include_moves_as_the_image_of_a_plain_one() {
    let case = with_arm(MAIN);
    let plain = case.run(&[]);
    assert!(case.series().numbers("force_z.a_stop").iter().any(|force| *force < -1.0));
    let turn = nalgebra::Rotation3::new(Vec3::new(2.0, -1.0, 2.0) / 3.0 * 0.9);
    for (axis, mirror) in ["x", "y", "z"].into_iter().enumerate() {
        let place = format!(
            "include.a={{ file = 'parts/arm.toml', mirror = '{mirror}', position = [3, 2, 1], \
             orientation = {{ axis = [2, -1, 2], angle = 0.9 }} }}"
        );
        let placed = case.run(&["--force", "--set", &place]);
        for body in ["a_arm", "a_bob"] {
            let mut expected = vector(&plain["parts"][body]["position"]);
            expected[axis] *= -1.0;
            let found = vector(&placed["parts"][body]["position"]) - Vec3::new(3.0, 2.0, 1.0);
            assert_near((found - turn * expected).norm(), 0.0, 1e-5);
        }
        for joint in ["a_hinge", "a_slide"] {
            let [found, expected] =
                [&placed, &plain].map(|it| number(&it["joints"][joint]["coordinate"]));
            assert_near(found, expected, 1e-5);
        }
    }
}

#[test]
fn nested_includes_resume_and_resolve() {
    let case = with_arm(MAIN);
    case.write("parts/blade.obj", "v 0 0 5\nv 1 0 5\nv 0 1 5\nf 1 2 3\n");
    case.write(
        "parts/pair.toml",
        "walls.blade = { material = 'one_oak', shape = 'mesh', file = 'blade.obj' }
        include.one.file = 'arm.toml'
        include.two = { file = 'arm.toml', position = [0, 10, -2], set.motors.drive.force = 1 }",
    );
    let sets = ["--set", "include.a.file=parts/pair.toml", "--set", "bodies.a_two_bob.mass=1.5"];
    let whole = case.run(&sets);
    assert_eq!(whole["joints"]["a_one_hinge"]["motor"], 3.0);
    assert_eq!(whole["joints"]["a_two_hinge"]["motor"], 1.0);

    let resolved = std::fs::read_to_string(case.path(OUT).join("resolved-scene.toml")).unwrap();
    assert_eq!(Case::new(&resolved).run(&[])["state_hash"], whole["state_hash"]);

    case.run(&[&sets[..], &["--force", "--max-steps", "100"]].concat());
    case.write("parts/arm.toml", ARM.replace("stiffness = 50", "stiffness = 60"));
    case.try_run(&["--resume"])
        .expect(2)
        .says(&["`joints.a_one_slide.stiffness` was 50 and is now 60"]);
    case.write("parts/arm.toml", ARM);
    assert_eq!(case.run(&["--resume"])["state_hash"], whole["state_hash"]);
}

#[test]
fn errors_name_the_included_file_and_its_line() {
    let placed = format!("{MAIN}include.a.mirror = 'y'");
    let twice = format!("{MAIN}include.b = {{ file = 'parts/arm.toml', prefix = 'a_' }}");
    let unmatched = MAIN.replace("0.6", "0.6, without = ['b_*']");
    for (scene, file, parts) in [
        (MAIN, ARM.replace("force = 3", "froce = 3"), &["arm.toml:21", "motors.a_drive.froce"][..]),
        (&placed, ARM.replace("[0.2, 1, 0.1]", "[0, 1]"), &["arm.toml:17", "joints.hinge.axis"]),
        (&placed, ARM.replace("[0.2, 1, 0.1]", "[0, 0, 0]"), &["arm.toml:17", "has no direction"]),
        (MAIN, "\nbodies = [".into(), &["arm.toml:2", "not valid TOML"]),
        (MAIN, "gravity = [0, 0, 1]".into(), &["arm.toml:1", "cannot be in an included file"]),
        (MAIN, "include.b.file = '../parts/arm.toml'".into(), &["arm.toml:1", "include itself"]),
        (MAIN, "include.b.file = '../scene.toml'".into(), &["include itself"]),
        (MAIN, "include.b.file = 'leg.toml'".into(), &["arm.toml:1", "is not a file"]),
        (&placed, "particles.p.radius = 1".into(), &["`particles.p` cannot be moved"]),
        (&placed, "bodies.b = { shape = 'mesh', file = 'b.stl' }".into(), &["cannot be mirrored"]),
        (&twice, ARM.into(), &["scene.toml:6", "a second of the materials named `a_oak`"]),
        (&unmatched, ARM.into(), &["matches nothing"]),
    ] {
        let case = with_arm(scene);
        case.write("parts/arm.toml", file);
        case.scree(&["check", SCENE]).expect(2).says(parts);
    }
}
