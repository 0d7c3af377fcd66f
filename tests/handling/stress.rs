//! The stress of each grain, and its mean over the cells of a grid.

use super::*;

fn tensor(row: Row, name: &str) -> [f64; 6] {
    ["xx", "yy", "zz", "xy", "yz", "xz"].map(|part| row.number(&format!("{name}_{part}")))
}

#[test]
fn each_grain_of_a_column_has_the_stress_of_the_weight_above_its_middle() {
    let column = |x: f64| Vec::from_iter((0..6).map(|at| [x, 0.0, 0.025 + 0.05 * f64::from(at)]));
    let case = case(&format!(
        "{FLOOR}output.stress = true
        particles.balls = {{ material = 'm', radius = 0.025, positions = {:?} }}
        particles.cubes = {{ material = 'm', shape = 'box', size = [0.05, 0.05, 0.05], positions = {:?} }}
        stages = [{{ duration = 0.3 }}]",
        column(0.0),
        column(0.1)
    ));
    let beds = [&[][..], &HERTZ].map(|law| {
        case.run(&[&["--force"], law].concat());
        case.bodies()
    });
    for (id, grain) in beds.iter().flat_map(|bed| bed.rows().enumerate()) {
        // Its two forces are half a thickness from its centre, and its volume cancels.
        let load = DENSITY * G * 0.05 * (5.5 - (id % 6) as f64);
        let expected = [0.0, 0.0, -load, 0.0, 0.0, 0.0];
        for part in if id < 6 { 0..6 } else { 2..3 } {
            assert_near(tensor(grain, "stress")[part], expected[part], 0.01 * load);
        }
    }
}

/// The floor has no rolling resistance, whose torques would make the stress lopsided.
#[test]
fn a_bed_on_a_slope_has_the_normal_and_the_shear_stress_of_its_weight() {
    let case = case(&format!(
        "{FLOOR}output.stress = true
        gravity = [1, 0, -9]
        materials.rough = {{ density = 2000, friction = 0.8, rolling_resistance = 0.005 }}
        domain = {{ min = [0, 0, -1], max = [0.25, 0.2, 2], periodic = [true, true, false] }}
        stages = [{{ duration = 1 }}]
        [particles.bed]
        material = 'rough'
        radius = 0.02
        count = 200
        region = {{ shape = 'box', min = [0, 0, 0], max = [0.25, 0.2, 0.45] }}"
    ));
    case.run(&[]);
    let (grains, area) = (case.bodies(), 0.25 * 0.2);
    let grid = |z: &str| case.export(&["--format", "grid", "--x", "1", "--y", "1", "--z", z]);
    // Over the whole bed, the stress sums to the moment of its weight.
    let moment = ball_mass(0.02) * grains.numbers("z").iter().sum::<f64>() / (area * 0.5);
    let whole = grid("-0.1,0.4");
    let [_, _, zz, _, _, xz] = tensor(whole.row(0), "stress");
    assert_near(zz, -9.0 * moment, 0.01 * 9.0 * moment);
    assert_near(xz, moment, 0.05 * moment);
    assert_near(whole.row(0).number("density") * area * 0.5, 200.0 * ball_mass(0.02), 1e-9);
    // A layer bears what lies above it.
    let layers = grid("0.04,0.12,0.5");
    let [own, above] =
        [(0, 0.08), (1, 0.38)].map(|(at, depth)| layers.row(at).number("density") * depth);
    let load = 9.0 * (0.5 * own + above);
    assert_near(layers.row(0).number("stress_zz"), -load, 0.03 * load);
    resumes(&case, 50, "csv");
}

#[test]
fn grains_that_fly_through_each_others_cell_have_a_kinetic_stress() {
    let case = case(
        "gravity = [0, 0, 0]
        output.stress = true
        stages = [{ duration = 0.01 }]
        [particles.balls]
        material = 'm'
        radius = 0.03
        positions = [[0, 0, 0], [0, 0.1, 0]]
        velocities = [[3, 0, 1], [-1, 0, -1]]",
    );
    case.run(&[]);
    let grid = case.export(&["--format", "grid", "--x", "-1,1", "--y", "-1,1", "--z", "-1,1"]);
    assert_eq!(grid.row(0).vector("v").map(f64::round), [1.0, 0.0, 0.0]);
    for (found, products) in
        tensor(grid.row(0), "kinetic").into_iter().zip([4.0, 0.0, 1.0, 0.0, 0.0, 2.0])
    {
        assert_near(found, -2.0 * ball_mass(0.03) * products / 8.0, 1e-6);
    }
    case.try_run(&["--resume", "--set", "output.stress=false"])
        .expect(2)
        .says(&["`output.stress`"]);
}
