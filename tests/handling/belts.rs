//! Walls whose surface runs.

use super::*;

/// A ball, a brick and a part, each of 1 kg but for the ball, at rest on the floor.
const LOADS: &str = "
particles.ball = { material = 'm', radius = 0.03, positions = [[0, 0, 0.03]] }
particles.brick = { material = 'm', shape = 'box', size = [0.1, 0.1, 0.05], positions = [[0, 0.3, 0.025]] }
bodies.block = { material = 'm', shape = 'box', size = [0.1, 0.1, 0.05], position = [0, -0.3, 0.025] }
";

#[test]
fn a_block_reaches_the_speed_of_a_belt_in_v_over_mu_g_and_the_belt_does_twice_its_energy() {
    let (speed, ball) = (1.5, ball_mass(0.03));
    let time = speed / (FRICTION * G);
    let case = case(&format!(
        "{FLOOR}{LOADS}fuel.wear = true
        # Wear is sampled once in a step, and the ball slides for only 0.15 s.
        solver.step = 2e-3
        [[stages]]
        duration = 0.1
        [[stages]]
        duration = {}
        set.walls.floor.surface_velocity = [{speed}, 0, 0]
        [[stages]]
        duration = {}",
        0.8 * time,
        0.5 * time
    ));
    assert_eq!(case.run(&[])["warnings"].as_array().unwrap().len(), 0);
    let (series, grains) = (case.series(), case.bodies());
    for step in series.rows() {
        let expected = (FRICTION * G * (step.number("time") - 0.1)).clamp(0.0, speed);
        assert_near(step.number("vx.block"), expected, 0.005 * speed);
    }
    assert_near(grains.row(1).number("vx"), speed, 1e-3);
    // It has gone as far as if it had taken up the belt's speed at once, after half of that time.
    assert_near(grains.row(1).number("x"), speed * 0.8 * time, 0.005 * speed * time);
    assert_near(grains.row(0).number("vx"), 2.0 / 7.0 * speed, 1e-3);

    let work = (2.0 + 2.0 / 7.0 * ball) * speed * speed;
    assert_near(series.numbers("wall_work").iter().sum(), work, 1e-3 * work);
    // Half of it is lost in sliding.
    for (grain, lost) in [(0, ball * speed * speed / 7.0), (1, 0.5 * speed * speed)] {
        assert_near(FRICTION * grains.row(grain).number("wear"), lost, 0.04 * lost);
    }
    resumes(&case, 40, "csv");
}

#[test]
fn with_hertz_contact_a_belt_does_the_same_work_and_wear() {
    let belt = FLOOR.replace("shape", "surface_velocity = [1, 0, 0], shape");
    let case = case(&format!(
        "{belt}{LOADS}fuel.wear = true\nsolver.step = 2e-3\nstages = [{{ duration = 0.45 }}]"
    ));
    case.run(&HERTZ);
    let (series, grains) = (case.series(), case.bodies());
    for step in series.rows() {
        assert_near(step.number("vx.block"), (FRICTION * G * step.number("time")).min(1.0), 0.01);
    }
    assert_near(grains.row(0).number("vx"), 2.0 / 7.0, 1e-3);
    assert_near(grains.row(1).number("vx"), 1.0, 1e-3);
    assert_near(FRICTION * grains.row(1).number("wear"), 0.5, 0.02);
    let work = 2.0 + 2.0 / 7.0 * ball_mass(0.03);
    assert_near(series.numbers("wall_work").iter().sum(), work, 1e-3 * work);
}

#[test]
fn a_belt_that_has_been_turned_into_a_slope_lifts_at_its_full_speed() {
    let (slope, time) = (0.15_f64, 0.9);
    let (sine, cosine) = slope.sin_cos();
    let turn = format!("{{ axis = [0, 1, 0], angle = {} }}", -slope);
    let start = [0.2 * cosine - 0.025 * sine, 0.0, 1.0 + 0.2 * sine + 0.025 * cosine];
    let case = case(&format!(
        "stages = [{{ duration = {time} }}]
        [walls.belt]
        material = 'm'
        shape = 'mesh'
        file = 'belt.obj'
        position = [0, 0, 1]
        orientation = {turn}
        surface_velocity = [0.8, 0, 0]
        [particles.brick]
        material = 'm'
        shape = 'box'
        size = [0.1, 0.1, 0.05]
        positions = [{start:?}]
        orientations = [{turn}]"
    ));
    case.write("belt.obj", strip(5, [0.3, 0.5]));
    case.run(&[]);
    let (grains, gain) = (case.bodies(), G * (FRICTION * cosine - sine));
    let way = 0.8 * time - 0.5 * 0.8 * 0.8 / gain;
    for (axis, along) in [cosine, 0.0, sine].into_iter().enumerate() {
        assert_near(grains.row(0).vector("v")[axis], 0.8 * along, 2e-3);
        assert_near(grains.row(0).vector("")[axis], start[axis] + way * along, 3e-3);
    }
}

#[test]
fn a_belt_turns_with_its_wall_and_drags_plain_spheres_by_any_method() {
    let floor = FLOOR.replace("shape", "motion = 'turn', surface_velocity = [0.7, 0, 0], shape");
    let case = case(&format!(
        "{floor}motions.turn.table = [[0, 0, 0, 0, 0], [0.05, 0, 0, 0, {}]]
        particles.ball = {{ material = 'm', radius = 0.03, positions = [[0, 0, 0.08]] }}
        stages = [{{ duration = 0.3 }}]",
        0.5 * PI
    ));
    for method in ["solver.method=pgs", "solver.method=apgd"] {
        case.run(&["--force", "--set", method]);
        let velocity = case.bodies().row(0).vector("v");
        (0..3).for_each(|axis| assert_near(velocity[axis], [0.0, 0.2, 0.0][axis], 1e-3));
    }
}
