//! Hertz-Mindlin contact and the tangential spring, against closed forms (Johnson 1985).

use super::lab::*;
use crate::common::*;

const YOUNG: f64 = 1e8;
const POISSON: f64 = 0.25;

/// `E*` and `G*` of `stuff` on itself.
const MODULUS: f64 = YOUNG / (2.0 * (1.0 - POISSON * POISSON));
const SHEAR_MODULUS: f64 = YOUNG / (4.0 * (2.0 - POISSON) * (1.0 + POISSON));

fn hertzian(friction: f64, restitution: f64) -> Lab {
    let keys = ["contact='hertz'".into(), format!("young={YOUNG:e}"), format!("poisson={POISSON}")];
    keys.iter().fold(Lab::new(friction, restitution), |lab, key| {
        lab.set(&format!("materials.stuff.{key}"))
    })
}

fn depth(load: f64, modulus: f64, radius: f64) -> f64 {
    (0.75 * load / (modulus * radius.sqrt())).powf(2.0 / 3.0)
}

/// Of an elastic impact at 1 m/s.
fn duration(mass: f64, radius: f64) -> f64 {
    2.8683 * (mass * mass / (radius * MODULUS * MODULUS)).powf(0.2)
}

fn ball_part(lab: Lab, position: [f64; 3], velocity: [f64; 3]) -> Lab {
    let shape = format!("material = 'stuff'\nshape = 'sphere'\nradius = {RADIUS}");
    lab.table("bodies.ball", &format!("{shape}\nposition = {position:?}\nvelocity = {velocity:?}"))
}

#[test]
fn unlike_balls_sink_by_their_load_into_each_other_and_a_rigid_floor() {
    let lab = hertzian(0.5, 0.1).material("rigid", 0.5, 0.1).material("soft", 0.5, 0.1);
    let lab = lab
        .set("materials.soft.young=2e7")
        .set("materials.soft.poisson=0.45")
        .table("walls.floor", &format!("material = 'rigid'\n{FLOOR}"))
        .ball([0.0, 0.0, RADIUS], [0.0; 3])
        .balls("top", "soft", 2.0 * RADIUS, &[[[0.0, 0.0, 4.0 * RADIUS], [0.0; 3]]]);
    let mixed = 1.0 / (0.5 / MODULUS + (1.0 - 0.45 * 0.45) / 2e7);
    let below = depth(9.0 * WEIGHT, 2.0 * MODULUS, RADIUS);
    let between = depth(8.0 * WEIGHT, mixed, RADIUS / 1.5);
    for run in lab.run(0.6) {
        assert_near(RADIUS - run.position(0).z, below, 1e-3 * below);
        assert_near(3.0 * RADIUS + run.position(0).z - run.position(1).z, between, 1e-3 * between);
        assert_vector(run.force("floor"), [0.0, 0.0, -9.0 * WEIGHT], 1e-3 * WEIGHT);
    }
}

#[test]
fn a_shape_sinks_by_its_curvature() {
    // A spheroid on its pole, and a clump on two spheres.
    let shapes = [
        ("shape = 'ellipsoid'\nradii = [0.04, 0.04, 0.02]", 0.02, 0.08, 1.0),
        ("shape = 'clump'\nspheres = [[-0.03, 0, 0, 0.03], [0.03, 0, 0, 0.03]]", 0.03, 0.03, 2.0),
    ];
    for (shape, height, radius, points) in shapes {
        let keys = format!("material = 'stuff'\n{shape}\npositions = [[0, 0, {height}]]");
        for run in hertzian(0.5, 0.1).wall("floor", FLOOR).table("particles.a", &keys).run(0.1) {
            let sunk = depth(-run.force("floor").z / points, MODULUS, radius);
            assert_near(height - run.position(0).z, sunk, 1e-3 * sunk);
        }
    }
}

#[test]
fn an_elastic_impact_lasts_as_hertz_says() {
    // It would be back where it began at the end, but for the time that it was in contact.
    let lab = hertzian(0.0, 1.0).set("gravity=[0,0,0]");
    let (start, down) = ([0.0, 0.0, RADIUS + 0.01], [0.0, 0.0, -1.0]);
    let on_wall = duration(MASS, RADIUS);
    for run in lab.clone().wall("floor", FLOOR).ball(start, down).run(0.02) {
        assert_near(start[2] - run.position(0).z, on_wall, 0.005 * on_wall);
    }
    for run in ball_part(lab.clone().wall("floor", FLOOR), start, down).run(0.02) {
        assert_near(start[2] - run.part_position("ball").z, on_wall, 0.005 * on_wall);
    }
    let (pair, apart) = ([[start, down], [[0.0, 0.0, -RADIUS], [0.0; 3]]], 2.0 * RADIUS + 0.01);
    let in_pair = duration(0.5 * MASS, 0.5 * RADIUS);
    for run in lab.balls("ball", "stuff", RADIUS, &pair).run(0.02) {
        assert_near(apart - (run.position(0) - run.position(1)).z, in_pair, 0.005 * in_pair);
    }
}

#[test]
fn a_rebound_has_the_restitution_at_any_speed_and_wherever_a_step_ends() {
    for (restitution, speed) in [(0.9, 0.05), (0.5, 1.0), (0.2, 5.0)] {
        // Each strikes a little later, a wall or a heavier ball.
        let start = |nth: u32| [f64::from(nth), 0.0, RADIUS + speed * 4.3e-4 * f64::from(nth + 1)];
        let balls: Vec<_> = (0..24).map(|nth| [start(nth), [0.0, 0.0, -speed]]).collect();
        let targets: Vec<_> = (0..24).map(|x| [[x.into(), 0.0, -2.0 * RADIUS], [0.0; 3]]).collect();
        let lab = hertzian(0.3, restitution).set("gravity=[0,0,0]");
        let lab = lab.balls("ball", "stuff", RADIUS, &balls);
        let (rebound, tolerance) = (restitution * speed, 0.01 * restitution * speed);
        for run in lab.clone().wall("floor", FLOOR).run(0.03) {
            (0..24).for_each(|id| assert_near(run.velocity(id).z, rebound, tolerance));
        }
        for run in lab.balls("target", "stuff", 2.0 * RADIUS, &targets).run(0.03) {
            for id in 0..24 {
                assert_near((run.velocity(id) - run.velocity(24 + id)).z, rebound, tolerance);
            }
        }
    }
}

#[test]
fn a_face_that_lands_on_several_points_rebounds_by_its_restitution() {
    let sphere = |nth: u32| [0.01 * f64::from(nth % 10), 0.01 * f64::from(nth / 10), 0.0, 0.006];
    let raft = format!("'clump'\nspheres = {:?}", (0..100).map(sphere).collect::<Vec<_>>());
    for shape in ["'box'\nsize = [0.04, 0.04, 0.012]", &raft] {
        let lab = hertzian(0.3, 0.5).set("gravity=[0,0,0]").wall("floor", FLOOR);
        let keys = format!("material = 'stuff'\nshape = {shape}");
        let grain = format!("{keys}\npositions = [[0, 0, 0.007]]\nvelocities = [[0, 0, -1]]");
        let part = format!("{keys}\nposition = [0, 1, 0.007]\nvelocity = [0, 0, -1]");
        for run in lab.table("particles.a", &grain).table("bodies.b", &part).run(0.004) {
            assert_near(run.velocity(0).z, 0.5, 0.01);
            assert_near(number(&run.summary["parts"]["b"]["velocity"][2]), 0.5, 0.01);
        }
    }
}

#[test]
fn a_capsule_that_lands_askew_keeps_its_energy() {
    let capsule =
        "material = 'stuff'\nshape = 'capsule'\nradius = 0.01\nlength = 0.05\naxis = [1, 0, 0]
        positions = [[0, 0, 0.013]]\nvelocities = [[0, 0, -1.4]]
        orientations = [{ axis = [0, 1, 0], angle = 0.075 }]";
    let lab = hertzian(0.0, 1.0).set("gravity=[0,0,0]").set("materials.stuff.young=1e7");
    for run in lab.wall("floor", FLOOR).table("particles.a", capsule).run(0.02) {
        let energies = run.energies();
        assert_near(energies[energies.len() - 1], energies[0], 0.01 * energies[0]);
    }
}

#[test]
fn an_overlap_of_the_input_is_a_load_from_the_start() {
    let lid = format!("shape = 'plane'\npoint = [0, 0, {}]\nnormal = [0, 0, -1]", 1.9 * RADIUS);
    let lab = hertzian(0.3, 0.5).set("gravity=[0,0,0]").wall("floor", FLOOR).wall("lid", &lid);
    let load = 4.0 / 3.0 * MODULUS * RADIUS.sqrt() * (0.05 * RADIUS).powf(1.5);
    for run in lab.ball([0.0, 0.0, 0.95 * RADIUS], [0.0; 3]).run(0.001) {
        assert_near(run.force("lid").z, load, 1e-3 * load);
        assert_eq!(run.summary["warnings"], serde_json::json!([]));
    }
}

#[test]
fn one_that_no_bed_would_have_throws_nothing_far() {
    let lab = hertzian(0.3, 1.0).set("materials.stuff.young=1e10").wall("floor", FLOOR);
    for run in lab.ball([0.0, 0.0, 0.8 * RADIUS], [0.0; 3]).run(0.003) {
        assert!(run.velocity(0).z.powi(2) < 2.0 * G * 10.0 * (2.0 * RADIUS));
    }
}

#[test]
fn a_material_too_soft_for_its_load_is_warned_of() {
    let lab = hertzian(0.3, 0.5).set("materials.stuff.young=70").wall("floor", FLOOR);
    for run in lab.ball([0.0, 0.0, RADIUS], [0.0; 3]).run(0.07) {
        assert!(run.summary["warnings"].to_string().contains("raise `young`"), "{}", run.summary);
    }
}

#[test]
fn a_moving_wall_and_a_free_part_pass_on_their_speed() {
    let lab = hertzian(0.3, 0.6).set("gravity=[0,0,0]").ball([0.0, 0.0, RADIUS + 0.004], [0.0; 3]);
    let rising = lab.clone().table("motions.up", "velocity = [0, 0, 1]");
    for run in rising.wall("floor", &format!("{FLOOR}\nmotion = 'up'")).run(0.02) {
        assert_near(run.velocity(0).z, 1.6, 0.006);
    }
    for run in ball_part(lab, [0.0, 0.0, -RADIUS], [0.0, 0.0, 1.0]).run(0.02) {
        assert_near(run.velocity(0).z, 0.8, 0.003);
    }
}

#[test]
fn a_glancing_blow_slides_throughout() {
    let lab = hertzian(0.2, 1.0).set("gravity=[0,0,0]").wall("floor", FLOOR);
    for run in lab.ball([0.0, 0.0, RADIUS + 0.003], [3.0, 0.0, -1.0]).run(0.01) {
        assert_vector(run.velocity(0), [2.6, 0.0, 1.0], 0.003);
        assert_vector(run.spin(0) * RADIUS, [0.0, 1.0, 0.0], 0.003);
    }
}

/// The impulse of the force's pushing part over the momentum that comes in, by small steps of the
/// impact's equation without units.
fn pushed(restitution: f64) -> f64 {
    let damping = -(5f64.sqrt()) * restitution.ln() / restitution.ln().hypot(std::f64::consts::PI);
    let (step, mut depth, mut speed, mut sum) = (1e-4, 1e-9_f64, 1.0, 0.0);
    while depth > 0.0 {
        let force = depth.powf(1.5) + damping * depth.powf(0.25) * speed;
        (speed, sum) = (speed - force * step, sum + force.max(0.0) * step);
        depth += speed * step;
    }
    assert_near(-speed, restitution, 1e-3);
    sum
}

#[test]
fn a_dashpot_that_pulls_gives_no_friction() {
    let (lab, lost) = (hertzian(0.2, 0.3).set("gravity=[0,0,0]"), 0.2 * pushed(0.3));
    let (start, throw) = ([0.0, 0.0, RADIUS + 0.003], [3.0, 0.0, -1.0]);
    let lab = ball_part(lab.wall("floor", FLOOR).ball(start, throw), [0.0, 0.1, start[2]], throw);
    for run in lab.run(0.01) {
        assert_near(3.0 - run.velocity(0).x, lost, 0.01 * lost);
        assert_near(3.0 - number(&run.summary["parts"]["ball"]["velocity"][0]), lost, 0.01 * lost);
    }
}

#[test]
fn a_contact_that_sticks_gives_way_as_mindlin_says_and_does_not_creep() {
    // Rolling resistance holds the ball upright under a sideways pull of a third of its weight.
    let lab = hertzian(2.0, 0.1).wall("floor", FLOOR).set("materials.stuff.rolling_resistance=1");
    let lab = lab.set(&format!("gravity=[{},0,{}]", G / 3.0, -G)).set("solver.iterations=8");
    let stiffness = 8.0 * SHEAR_MODULUS * (RADIUS * depth(WEIGHT, MODULUS, RADIUS)).sqrt();
    let (start, stretch) = ([0.0, 0.0, RADIUS], WEIGHT / 3.0 / stiffness);
    for run in lab.clone().ball(start, [0.0; 3]).run(0.5) {
        assert_near(run.position(0).x, stretch, 0.01 * stretch);
    }
    for run in ball_part(lab, start, [0.0; 3]).run(0.5) {
        assert_near(run.part_position("ball").x, stretch, 0.01 * stretch);
    }
}

#[test]
fn a_tangential_spring_in_tune_with_the_normal_one_reverses_the_slip() {
    // At two sevenths of the stiffness it swings as fast, and is half way through at the end.
    let lab = Lab::new(2.0, 0.0).set("gravity=[0,0,0]").set("materials.stuff.stiffness=7e7");
    let lab = lab.set("materials.stuff.tangential_stiffness=2e7");
    let lab = lab.set("solver.step=1e-4").set("solver.substeps=50");
    let ball = [[0.0, 0.0, RADIUS + 0.001], [0.7, 0.0, -1.0]];
    for run in lab.clone().wall("floor", FLOOR).ball(ball[0], ball[1]).run(0.002) {
        assert_vector(run.velocity(0), [0.3, 0.0, 1.0], 0.002);
        assert_vector(run.spin(0) * RADIUS, [0.0, 1.0, 0.0], 0.002);
    }
    let pair = [ball, [[7e-4, 0.0, -RADIUS], [0.0; 3]]];
    for run in lab.balls("ball", "stuff", RADIUS, &pair).run(0.002) {
        assert_vector(run.velocity(1), [0.2, 0.0, -1.0], 0.003);
        assert_vector(run.spin(1) * RADIUS, [0.0, 0.5, 0.0], 0.003);
    }
}

#[test]
fn a_belt_brings_a_grain_and_a_part_to_roll_on_it() {
    let belt = format!("{FLOOR}\nsurface_velocity = [0.35, 0, 0]");
    let lab = hertzian(0.5, 0.1).wall("floor", &belt).ball([0.0, 0.0, RADIUS], [0.0; 3]);
    for run in ball_part(lab, [0.0, 0.1, RADIUS], [0.0; 3]).run(0.1) {
        assert_vector(run.velocity(0), [0.1, 0.0, 0.0], 1e-4);
        assert_near(number(&run.summary["parts"]["ball"]["velocity"][0]), 0.1, 1e-4);
        assert_near(run.position(0).x, run.part_position("ball").x, 1e-5);
    }
}

#[test]
fn a_grain_in_a_column_has_the_stress_of_its_two_loads() {
    let column = [1.0, 3.0, 5.0].map(|z| [[0.0, 0.0, z * RADIUS], [0.0; 3]]);
    let lab = hertzian(0.5, 0.0).wall("floor", FLOOR).balls("ball", "stuff", RADIUS, &column);
    for run in lab.set("output.stress=true").run(0.2) {
        for (grain, loads) in run.case.bodies().rows().zip([5.0, 3.0, 1.0]) {
            let stress = loads * DENSITY * G * RADIUS;
            assert_near(grain.number("stress_zz"), -stress, 0.005 * stress);
        }
    }
}

#[test]
fn a_lid_far_lighter_than_its_grains_comes_to_rest() {
    let site = |k: u32| [k % 5, k / 5].map(|cell| 0.07 * (f64::from(cell) - 2.0));
    let layer: Vec<_> = (0..25).map(site).map(|[x, y]| [[x, y, RADIUS], [0.0; 3]]).collect();
    let lid = "material = 'stuff'\nshape = 'box'\nsize = [0.4, 0.4, 0.06]\nposition = [0, 0, 0.09]";
    let lab = hertzian(0.5, 0.3).wall("floor", FLOOR).balls("ball", "stuff", RADIUS, &layer);
    let lab = lab.table("bodies.lid", &format!("{lid}\nmass = 0.02"));
    let lab = lab.table("loads.press", "body = 'lid'\nforce = [0, 0, -500]");
    let each = (500.0 + 0.02 * G) / 25.0;
    let sunk = depth(each, MODULUS, RADIUS) + depth(each + WEIGHT, MODULUS, RADIUS);
    for run in lab.run(0.15) {
        assert_near(0.09 - run.part_position("lid").z, sunk, 0.002 * sunk);
    }
}

#[test]
fn an_elastic_gas_keeps_its_energy() {
    let site = |k: usize| [k % 4, k / 4 % 4, k / 16].map(|cell| 0.01 + 0.075 * cell as f64);
    let throw = |k: usize| [0, 1, 2].map(|axis| ((3 * k + axis).pow(2) as f64).sin());
    let balls: Vec<_> = (0..64).map(|k| [site(k), throw(k)]).collect();
    let domain = "min = [0, 0, 0]\nmax = [0.3, 0.3, 0.3]\nperiodic = [true, true, true]";
    let lab = hertzian(0.0, 1.0).set("gravity=[0,0,0]").table("domain", domain);
    let energy: f64 = (0..64).flat_map(throw).map(|part| 0.5 * MASS * part * part).sum();
    for run in lab.balls("ball", "stuff", RADIUS, &balls).run(0.2) {
        // Some of it is always in the contacts.
        let energies = run.energies();
        let late = energies[energies.len() / 2..].iter().copied().fold(0.0, f64::max);
        assert_near(late, energy, 0.01 * energy);
    }
}
