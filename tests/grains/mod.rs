//! Grains of any shape and size, from the scene to the results.

mod fills;
mod hoppers;
mod refusals;
mod results;
pub mod springs;
mod starters;

use crate::common::Case;

const HEAD: &str = "format = 1\nmaterials.m = { density = 1000, friction = 0.4 }\n";

const FLOOR: &str = r#"
walls.floor = { material = "m", shape = "plane", point = [0, 0, 0], normal = [0, 0, 1] }
"#;

fn case(scene: &str) -> Case {
    Case::new(&format!("{HEAD}{scene}"))
}
