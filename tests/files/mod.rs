//! Users' files and machines: what they state is honoured or questioned, and never dropped.

mod machines;
mod meshes;
mod motions;
mod particles;

use crate::common::*;

/// With a material `m` and a short stage.
fn case(keys: &str, files: &[(&str, &str)]) -> Case {
    let stages = if keys.contains("stages") { "" } else { "stages = [{ duration = 0.01 }]" };
    let material = "materials.m = { density = 1000, friction = 0.5 }";
    let case = Case::new(&format!("format = 1\n{material}\n{stages}\n{keys}"));
    files.iter().for_each(|(name, content)| case.write(name, content));
    case
}

const FLOOR: &str = "walls.floor.material = 'm'\nwalls.floor.shape = 'plane'\nwalls.floor.point = [0, 0, 0]\nwalls.floor.normal = [0, 0, 1]\n";

#[track_caller]
fn assert_quiet(exit: Exit) {
    assert!(exit.code == Some(0) && !exit.stderr.contains("warning"), "{}", exit.stderr);
}
