//! The force and the wear of each triangle of a mesh.

use super::*;

const CHUTE: &str =
    "walls.chute = { material = 'm', shape = 'mesh', file = 'chute.obj', triangle_loads = true }\n";

fn triangles(case: &Case) -> Table {
    case.export(&["--format", "triangles"])
}

/// Archard's wear is the load times the distance slid.
#[test]
fn a_slide_wears_each_triangle_by_its_load_times_the_way_over_it() {
    // Each stops after a metre. The four corners of a block share its weight, and lie either side of
    // its centre, so a stretch that all have crossed has the whole weight times its length.
    let speed = (2.0 * FRICTION * G).sqrt();
    let shape = "material = 'm', shape = 'box', size = [0.1, 0.1, 0.05]";
    let brick = format!(
        "particles.brick = {{ {shape}, positions = [[0.1, 0, 0.025]], velocities = [[{speed}, 0, 0]] }}"
    );
    let block = format!(
        "bodies.block = {{ {shape}, position = [0.1, 0, 0.025], velocity = [{speed}, 0, 0] }}"
    );
    for (slider, law) in [(&brick, &[][..]), (&block, &[]), (&brick, &HERTZ), (&block, &HERTZ)] {
        let case =
            case(&format!("{CHUTE}{slider}\nsolver.step = 1e-3\nstages = [{{ duration = 0.9 }}]"));
        case.write("chute.obj", strip(8, [0.2, 0.3]));
        case.run(law);
        let wear = triangles(&case).numbers("wear");
        assert_near(wear.iter().sum(), G, 0.005 * G);
        for stretch in wear[2..10].chunks(2) {
            assert_near(stretch.iter().sum(), G * 0.2, 0.01 * G * 0.2);
        }
        assert_eq!(wear[12..], [0.0; 4]);
    }
}

#[test]
fn a_triangle_is_known_by_its_place_in_the_file_wherever_its_wall_has_gone() {
    let chute = CHUTE.replace("shape", "motion = 'go', shape");
    let case = case(&format!(
        "{chute}motions.go.velocity = [-2.1, 0, 0]
        particles.ball = {{ material = 'm', radius = 0.03, positions = [[0.1, 0.07, 0.03]] }}
        fuel.wear = true
        output.every = 0.3
        stages = [{{ duration = 0.32 }}]"
    ));
    case.write("chute.obj", strip(8, [0.2, 0.3]));
    case.run(&[]);
    let (all, ball, weight) = (triangles(&case), case.bodies(), ball_mass(0.03) * G);
    // It is 0.641 m along the strip, in the second triangle of the fourth rectangle.
    assert_near(ball.row(0).number("x") + 2.1 * 0.32, 0.641, 0.003);
    for row in all.rows() {
        let load = if row.number("triangle") == 7.0 { -weight } else { 0.0 };
        assert_near(row.number("fz"), load, 1e-3 * weight);
        assert_near(row.number("area"), 0.03, 1e-12);
    }
    assert_near(all.row(7).number("x"), 0.6 + 0.2 / 3.0 - 2.1 * 0.32, 1e-9);
    assert_near(all.row(7).number("pressure"), weight / 0.03, 1e-3 * weight / 0.03);
    // It slid until it rolled, and lost a seventh of m v² by that.
    let (wear, lost) = (all.numbers("wear").iter().sum(), ball_mass(0.03) * 2.1 * 2.1 / 7.0);
    assert_near(FRICTION * wear, lost, 0.04 * lost);
    assert_near(wear, ball.row(0).number("wear"), 1e-6 * wear);
}

#[test]
fn the_forces_of_the_triangles_sum_to_those_of_their_walls_in_a_pour() {
    let case = case(&format!(
        "{CHUTE}output.every = 0.05
        stages = [{{ duration = 0.3 }}]
        regions.above = {{ shape = 'box', min = [0.1, -0.15, 0.01], max = [0.5, 0.15, 0.25] }}
        particles.balls = {{ material = 'm', radius = 0.02, count = 40, region = 'above' }}
        particles.stones = {{ material = 'm', shape = 'ellipsoid', radii = [0.03, 0.02, 0.02], count = 20, region = 'above' }}
        bodies.block = {{ material = 'm', shape = 'box', size = [0.1, 0.1, 0.05], position = [0.7, 0, 0.1], ignores = 'side' }}
        [walls.side]
        material = 'm'
        shape = 'mesh'
        file = 'chute.obj'
        orientation = {{ axis = [1, 0, 0], angle = 0.8 }}
        position = [0, 0.05, 0]
        surface_velocity = [0.5, 0, 0]
        triangle_loads = true
        groups = 'side'"
    ));
    case.write("chute.obj", strip(8, [0.1, 0.6]));
    case.run(&[]);
    let (series, times) = (case.series(), case.frame_times());
    for frame in [3, times.len() - 1] {
        let all = case.export(&["--format", "triangles", "--frame", &frame.to_string()]);
        let since = |step: &Row| {
            step.number("time") > times[frame - 1] && step.number("time") <= times[frame]
        };
        let steps: Vec<_> = series.rows().filter(since).collect();
        for (wall, axis) in
            ["chute", "side"].into_iter().flat_map(|it| ["x", "y", "z"].map(|axis| (it, axis)))
        {
            let sum = |column: String| -> f64 {
                all.rows()
                    .filter(|row| row.text("wall") == wall)
                    .map(|row| row.number(&column))
                    .sum()
            };
            let force = |step: &Row| step.number(&format!("force_{axis}.{wall}"));
            let impulse: f64 = steps.iter().map(|step| force(step) * step.number("duration")).sum();
            assert!(impulse != 0.0);
            assert_near(sum(format!("f{axis}")), force(steps.last().unwrap()), 1e-3);
            assert_near(
                sum(format!("mean_f{axis}")),
                impulse / (times[frame] - times[frame - 1]),
                1e-3,
            );
        }
    }
    resumes(&case, 60, "triangles");
}

#[test]
fn a_plate_that_a_belt_brings_up_to_speed_loads_and_wears_its_triangles() {
    let belt = CHUTE.replace("shape", "surface_velocity = [0.5, 0, 0], shape");
    let case = case(&format!(
        "{belt}materials.rubber = {{ density = 1000, friction = 0.3, young = 1e7, poisson = 0.3 }}
        stages = [{{ duration = 0.25 }}]
        [plates.mat]
        material = 'rubber'
        size = [0.2, 0.1]
        thickness = 0.01
        elements = [2, 1]
        position = [0.1, -0.05, 0.005]"
    ));
    case.write("chute.obj", strip(4, [0.2, 0.3]));
    case.run(&[]);
    let (all, mass) = (triangles(&case), 0.2);
    let work = mass * 0.5 * 0.5;
    assert_near(all.numbers("fz").iter().sum(), -mass * G, 0.01 * mass * G);
    assert_near(case.series().numbers("wall_work").iter().sum(), work, 0.01 * work);
    assert_near(FRICTION * all.numbers("wear").iter().sum::<f64>(), 0.5 * work, 0.01 * work);
}
