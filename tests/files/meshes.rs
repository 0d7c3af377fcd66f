//! Mesh files of parts.

use super::{FLOOR, assert_quiet, case};
use crate::common::*;

const CORNERS: &str = "v 0 0 0\nv 0.1 0 0\nv 0 0.1 0\nv 0 0 0.1\n";
const OUTWARDS: &str = "f -4 -2 -3\nf -4 -3 -1\nf -4 -1 -2\nf -3 -2 -1\n";
const INWARDS: &str = "f -4 -3 -2\nf -4 -1 -3\nf -4 -2 -1\nf -3 -1 -2\n";

fn part(keys: &str, mesh: &str) -> Case {
    let scene =
        format!("{FLOOR}stages = [{{ duration = 0.3 }}]\n[bodies.b]\nmaterial = 'm'\n{keys}");
    case(&scene, &[("a.obj", mesh)])
}

const MESH: &str = "shape = 'mesh'\nfile = 'a.obj'\n";

#[test]
fn a_watertight_part_has_its_weight_however_its_triangles_face() {
    let flipped = format!("{CORNERS}{}", OUTWARDS.replace("-3 -2 -1", "-3 -1 -2"));
    let beside = "v 0.2 0 0\nv 0.3 0 0\nv 0.2 0.1 0\nv 0.2 0 0.1\n";
    let within = "v 0.01 0.01 0.01\nv 0.06 0.01 0.01\nv 0.01 0.06 0.01\nv 0.01 0.01 0.06\n";
    for (keys, mesh, tetrahedra) in [
        (MESH, flipped.clone(), 1.0),
        ("shape = 'hull'\nvertices.file = 'a.obj'", flipped.clone(), 1.0),
        (MESH, format!("{flipped}{beside}{INWARDS}"), 2.0),
        (MESH, format!("{flipped}{within}{INWARDS}"), 0.875),
    ] {
        let load = number(&part(keys, &mesh).run(&[])["wall_forces"]["floor"][2]);
        assert_near(-load, tetrahedra * 1.635, 1e-3);
    }
}

#[test]
fn a_hole_and_a_unit_are_named() {
    let open = format!("{CORNERS}f 1 3 2\nf 1 2 4\nf 1 4 3\n");
    part(MESH, &open).try_run(&[]).expect(2).says(&["open surface", "[0.1, 0.0, 0.0]", "`mass`"]);
    let drawn = format!("# Units: millimeters\n{CORNERS}{OUTWARDS}");
    part(MESH, &drawn).scree(&["check", SCENE]).expect(0).says(&["warning", "scale = 0.001"]);
    assert_quiet(part(&format!("{MESH}scale = 1"), &drawn).scree(&["check", SCENE]));
}
