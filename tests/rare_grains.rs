//! A few broken pebbles do not set the pace of a core.

use crate::common::*;

const CORE: &str = r#"
format = 1
materials.m = { density = 1750, friction = 0.33 }
walls.vessel = { material = "m", shape = "revolved", profile = [[0, -0.2], [0.18, -0.2], [0.18, 0], [0.3, 0.08], [0.3, 3]] }
regions.fill = { shape = "cylinder", radius = 0.3, z = [0.08, 1.3] }
particles.fuel = { material = "m", radius = 0.03, count = 800, region = "fill" }
outlets.discharge = { region = { shape = "cylinder", radius = 0.18, z = [-0.2, 0] }, rate = 80, to = "top" }
inlets.top = { region = { shape = "cylinder", radius = 0.2, z = [0.8, 1] }, velocity = [0, 0, -1] }
stages = [{ duration = 0.8, without = ["discharge"] }, { duration = 2 }]
"#;

#[test]
fn thin_or_shaped_ones_add_few_steps_and_keep_the_overlap() {
    let whole = Case::new(CORE).run(&[]);
    // Steps that went by their thickness would be 2 and 3.2 times as many. A shape that is struck
    // also shortens some by its turning.
    let ellipsoid = "shape = 'ellipsoid', radii = [0.03, 0.03, 0.015]";
    for (shape, most) in [("radius = 0.015", 1.4), (ellipsoid, 2.4)] {
        let pieces =
            format!("particles.piece = {{ material = 'm', {shape}, count = 4, region = 'fill' }}");
        let broken = Case::new(&format!("{CORE}{pieces}")).run(&[]);
        assert!(number(&broken["steps"]) < most * number(&whole["steps"]), "{broken} {whole}");
        assert!(number(&broken["max_overlap"]) < 0.01 && broken["escaped"] == 0, "{broken}");
    }
}
