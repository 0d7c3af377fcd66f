//! Whole runs with Hertz contact beside the other kinds.

use crate::common::*;
use scree_core::model::{Hertz, Laws};

/// Beads, eggs and a block in a shaking tray, with some grains of a linear spring among them.
pub const TRAY: &str = r#"
format = 1
domain = { min = [0, 0, -1], max = [0.24, 0.24, 1], periodic = [true, true, false] }
materials.glass = { density = 2500, friction = 0.4, restitution = 0.6, contact = "hertz", young = 1e7, poisson = 0.2 }
materials.foam = { density = 2000, friction = 0.5, stiffness = 2e4, tangential_stiffness = 1e4, damping = 3e-4 }
motions.shake = { amplitude = [0.002, 0, 0.001], frequency = 8 }
walls.floor = { material = "glass", motion = "shake", shape = "plane", point = [0, 0, 0], normal = [0, 0, 1] }
regions.bed = { shape = "box", min = [0, 0, 0], max = [0.24, 0.24, 0.1] }
particles.bead = { material = "glass", radius = 0.016, count = 50, region = "bed" }
particles.lump = { material = "foam", radius = 0.016, count = 10, region = "bed" }
bodies.block = { material = "glass", shape = "box", size = [0.06, 0.06, 0.03], position = [0.12, 0.12, 0.016] }
stages = [{ duration = 100 }]
"#;

const EGGS: &str = "particles.egg={ material = 'glass', shape = 'ellipsoid', \
    radii = [0.02, 0.016, 0.016], count = 8, region = 'bed' }";

/// With spheres alone, which the CPU sweeps in a way of their own, and with shapes.
pub fn resumes_bit_for_bit(case: &Case) {
    for scene in [&[][..], &["--set", EGGS]] {
        let run = |options: &[&str]| case.run(&[scene, options].concat());
        let whole = run(&["--force", "--max-steps", "30"]);
        run(&["--force", "--max-steps", "22"]);
        assert_eq!(run(&["--resume", "--max-steps", "8"])["state_hash"], whole["state_hash"]);
        assert!(
            whole["escaped"] == 0 && number(&whole["wall_forces"]["floor"][2]) < -1.0,
            "{whole}"
        );
    }
}

#[test]
fn a_shaken_tray_resumes_bit_for_bit() {
    resumes_bit_for_bit(&Case::new(TRAY));
}

#[cfg(feature = "mpi")]
#[test]
fn a_shaken_tray_resumes_bit_for_bit_on_two_ranks() {
    resumes_bit_for_bit(&Case::new(TRAY).on_ranks(2));
}

#[test]
fn a_pair_is_hertzian_if_either_material_is_and_nothing_else_is_said() {
    let others = r#"
        materials.steel = { friction = 1, restitution = 1 }
        materials.wood = { friction = 1, young = 1e9, poisson = 0.3 }
        material_pairs = [
            { between = ["glass", "wood"], contact = "complementarity" },
            { between = ["foam", "wood"], contact = "hertz", restitution = 1 },
        ]
    "#;
    let scene = scree_formats::scene::Scene::parse(&format!("{TRAY}{others}"), SCENE.as_ref(), &[]);
    let materials = scene.unwrap().model.materials.clone();
    let index = |name| materials.list().iter().position(|it| it.name == name).unwrap();
    let laws = |a, b| *materials.laws(index(a), index(b));
    assert_eq!(laws("glass", "foam"), laws("foam", "foam"));
    assert_eq!([laws("glass", "wood"), laws("steel", "wood")], [Laws::NONE; 2]);
    assert_near(laws("steel", "glass").hertz.unwrap().modulus, 1e7 / 0.96, 1e-3);
    let hertz = Some(Hertz::new(&[[1e9, 0.3]], 1.0));
    assert_eq!(laws("wood", "foam"), Laws { hertz, ..Laws::NONE });
}

#[test]
fn a_stored_bed_keeps_its_load_however_soft_it_is() {
    let scene = "format = 1
        materials.m = { density = 2500, friction = 0.3, contact = 'hertz', young = 1e5, poisson = 0.2 }
        walls.floor = { material = 'm', shape = 'plane', point = [0, 0, 0], normal = [0, 0, 1] }
        particles.a = { material = 'm', radius = 0.01";
    let column = "positions = [[0, 0, 0.01], [0, 0, 0.03], [0, 0, 0.05]]";
    let first = Case::new(&format!("{scene}, {column} }}\nstages = [{{ duration = 1 }}]"));
    let settled = first.run(&[]);
    assert!(number(&settled["final_overlap"]) > 0.02);
    let bed = format!("bed.from = '{}'", first.path("out").display());
    let next = Case::new(&format!("{scene} }}\n{bed}\nstages = [{{ duration = 0.001 }}]")).run(&[]);
    let [before, after] = [&settled, &next].map(|it| number(&it["wall_forces"]["floor"][2]));
    assert_near(after, before, 1e-3 * before.abs());
    assert_eq!(next["warnings"], serde_json::json!([]));
}
