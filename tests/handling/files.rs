//! Clumps from files, and the meshes that cannot meet.

use super::*;

#[test]
fn a_clump_from_a_file_is_the_clump_of_those_spheres() {
    let case = case(&format!(
        "{FLOOR}stages = [{{ duration = 0.15 }}]
        [particles.stone]
        material = 'm'
        shape = 'clump'
        spheres = [[0, 0, 0, 0.03125], [0.0625, 0, 0, 0.03125], [0.125, 0, 0, 0.015625]]
        positions = [[0, 0, 0.04]]"
    ));
    let listed = case.run(&[]);
    // The spheres only touch, so their masses add.
    let (series, mass) = (case.series(), 2.125 * ball_mass(0.03125));
    let first = series.row(0);
    let speed = first.number("top_speed");
    assert_near(first.number("kinetic_energy") / (0.5 * speed * speed), mass, 1e-3 * mass);
    for (text, more) in [
        ("# a stone\n0 0 0 0.5\n1 0 0 0.5\n\n2 0 0 0.25\n", ", scale = 0.0625"),
        (
            "\u{feff}r (mm);x (mm);y (mm);z (mm)\r\n31,25;0;0;0\r\n31,25;62,5;0;0\r\n15,625;125;0;0",
            "",
        ),
        ("x,y,z,diameter\n0,0,0,6.25\n6.25,0,0,6.25\n12.5,0,0,3.125\n", ", units = 'cm'"),
    ] {
        case.write("stone.txt", text);
        let spheres = format!("particles.stone.spheres={{ file = 'stone.txt'{more} }}");
        let exit = case.try_run(&["--force", "--set", &spheres]).expect(0);
        assert!(!exit.stderr.contains("warning"), "{}", exit.stderr);
        assert_eq!(case.summary()["state_hash"], listed["state_hash"]);
    }
    case.write("stone.txt", "x,y,z,diameter\n0,0,0,6.25\n6.25,0,0,6.25\n12.5,0,0,3.2\n");
    case.try_run(&["--resume"]).expect(2).says(&["particles.stone.spheres"]);
    case.write("stone.txt", "0 0 0 10\n12 0 0 8\n");
    let (spheres, high) = ("spheres={ file = 'stone.txt' }", "positions=[[0, 0, 11]]");
    let [spheres, high] = [spheres, high].map(|key| format!("particles.stone.{key}"));
    case.scree(&["check", SCENE, "--set", &spheres, "--set", &high]).says(&["units look wrong"]);
    for (text, message) in [
        ("0 0 0\n1 0 0\n", "gives no radii"),
        ("0 0 0 1\n1 0 0 -1\n", "stone.txt:2"),
        ("0 0 0 0\n", "no sphere"),
    ] {
        case.write("stone.txt", text);
        let spheres = "particles.stone.spheres={ file = 'stone.txt' }";
        case.scree(&["check", SCENE, "--set", spheres]).expect(2).says(&[message]);
    }
}

#[test]
fn a_mesh_part_is_refused_by_name_with_each_wall_that_it_would_pass_through() {
    let case = case(
        "bodies.lid = { material = 'm', shape = 'mesh', file = 'sheet.obj', mass = 1, position = [0, 0, 1] }
        stages = [{ duration = 0.1 }]",
    );
    case.write("sheet.obj", strip(1, [0.2, 0.2]));
    let tube = "shape = 'revolved', profile = [[0, 0], [1, 0], [1, 2]]";
    for shape in [
        "shape = 'mesh', file = 'sheet.obj'".into(),
        tube.into(),
        format!("{tube}, copies = 2, axis_at = [1, 0]"),
        format!("{tube}, dimples = {{ diameter = 0.3, depth = 0.01, spacing = 0.4, z = [0, 2] }}"),
    ] {
        let wall = format!("walls.bin={{ material = 'm', {shape} }}");
        case.scree(&["check", SCENE, "--set", &wall]).expect(2).says(&["`lid` would meet `bin`"]);
    }
}

#[test]
fn keys_that_mean_nothing_for_a_wall_are_refused() {
    let case = case(&format!(
        "{FLOOR}particles.ball = {{ material = 'm', radius = 0.03, positions = [[0, 0, 1]] }}
        stages = [{{ duration = 0.01 }}]"
    ));
    for (option, message) in [
        ("walls.floor.surface_velocity=[0, 0, 1]", "along the plane's normal"),
        ("walls.floor.triangle_loads=true", "unknown key `walls.floor.triangle_loads`"),
        ("stages.0.set.walls.flor.surface_velocity=[1, 0, 0]", "did you mean `floor`"),
    ] {
        case.scree(&["check", SCENE, "--set", option]).expect(2).says(&[message]);
    }
    case.run(&[]);
    for (format, key) in [("triangles", "triangle_loads = true"), ("grid", "stress = true")] {
        case.scree(&["export", OUT, "--format", format, "--output", "-"]).expect(2).says(&[key]);
    }
}
