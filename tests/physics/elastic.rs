//! Elastic impacts keep their energy, and the work that is done is on record.

use super::lab::*;
use super::solids::*;
use crate::common::*;
use scree_core::Vec3;

/// Eight grains at about a metre a second between six walls.
fn gas(solid: &Solid, side: f64, seed: u64) -> Lab {
    let mut draws = Draws(seed);
    let throw = |at: usize| Throw {
        position: Vec3::from_fn(|axis, _| if at >> axis & 1 == 1 { 0.25 } else { -0.25 }) * side,
        turn: draws.turn(),
        velocity: draws.direction(),
    };
    let throws: Vec<_> = (0..8).map(throw).collect();
    let lab = Lab::new(0.0, 1.0).set("gravity=[0, 0, 0]").grains(solid, &throws);
    (0..6).fold(lab, |lab, at| {
        let normal = Vec3::ith(at % 3, if at < 3 { 1.0 } else { -1.0 });
        lab.plane(&format!("side{at}"), normal * (-0.5 * side), normal)
    })
}

/// An impact that is under way holds some of it back.
#[track_caller]
fn late_energy(run: &Run) -> f64 {
    assert_eq!(run.summary["warnings"], serde_json::json!([]));
    let energies = run.energies();
    let mut late = energies[energies.len() * 9 / 10..].to_vec();
    late.sort_by(f64::total_cmp);
    late[late.len() / 2]
}

#[track_caller]
fn assert_kept(run: &Run, share: f64) {
    let first = run.energies()[..3].iter().copied().fold(0.0, f64::max);
    assert_near(late_energy(run) / first, 1.0, share);
}

/// The error comes from rare impacts of many spheres at once, so one gas says little.
#[test]
fn a_dense_gas_of_spheres_keeps_its_energy() {
    let first = 8.0 * 0.5 * MASS * (HALF / RADIUS).powi(3);
    for rolling in [0.0, 1e-9] {
        let lab = |seed| {
            gas(&solids()[0], 0.024, seed)
                .set(&format!("materials.stuff.rolling_resistance={rolling}"))
        };
        let errors: Vec<_> = (5..11)
            .flat_map(|seed| lab(seed).run(0.3))
            .map(|run| (late_energy(&run) / first - 1.0).abs())
            .collect();
        assert!(errors.iter().sum::<f64>() < 0.01 * errors.len() as f64, "{errors:?}");
    }
}

#[test]
fn a_gas_of_any_shape_keeps_its_energy() {
    for solid in &solids()[1..] {
        gas(solid, 0.05, 5).run(0.3).for_each(|run| assert_kept(&run, 0.01));
    }
}

#[test]
fn a_ball_bounces_back_to_its_height_forty_times() {
    let (ball, position) = (&solids()[0], Vec3::z() * (0.02 + HALF));
    let throw = Throw { position, turn: Turn::NONE, velocity: Vec3::zeros() };
    let lab = Lab::new(0.4, 1.0).wall("floor", FLOOR);
    for lab in [lab.clone().grains(ball, &[throw]), lab.part("ball", &ball.keys, &throw)] {
        lab.run(5.0).for_each(|run| assert_kept(&run, 0.005));
    }
}

#[test]
fn a_tumbling_grain_or_part_bounces_without_gain() {
    let mut draws = Draws(3);
    for solid in &solids()[1..5] {
        let throw =
            Throw { position: Vec3::z() * 0.03, turn: draws.turn(), velocity: Vec3::zeros() };
        let lab = Lab::new(0.0, 1.0).wall("floor", FLOOR);
        for lab in [lab.clone().grains(solid, &[throw]), lab.part("it", &solid.keys, &throw)] {
            lab.run(1.0).for_each(|run| assert_kept(&run, 0.01));
        }
    }
}

#[test]
fn a_part_that_lands_flat_rebounds_flat() {
    let throw = Throw { position: Vec3::z() * 0.0123, turn: Turn::NONE, velocity: -Vec3::z() };
    for solid in &solids() {
        let lab = Lab::new(0.0, 0.6).set("gravity=[0, 0, 0]").wall("floor", FLOOR);
        for run in lab.part("it", &solid.keys, &throw).run(0.02) {
            assert_vector(run.part_velocity("it"), [0.0, 0.0, 0.6], 0.003);
        }
    }
}

#[test]
fn a_blow_on_a_row_that_touches_keeps_its_energy() {
    let ball = |x: f64, speed: f64| [[x, 0.0, 0.0], [speed, 0.0, 0.0]];
    let row = [ball(-0.07, 1.0), ball(0.0, 0.0), ball(0.06, 0.0), ball(0.12, 0.0)];
    for run in
        Lab::new(0.0, 1.0).set("gravity=[0, 0, 0]").balls("row", "stuff", RADIUS, &row).run(0.1)
    {
        assert_kept(&run, 0.01);
    }
}

#[test]
fn a_slow_impact_rebounds_where_there_is_no_gravity() {
    let pair = [[[0.0; 3], [0.006, 0.0, 0.0]], [[0.062, 0.0, 0.0], [-0.006, 0.0, 0.0]]];
    let lab = Lab::new(0.4, 0.9).set("gravity=[0, 0, 0]").balls("pair", "stuff", RADIUS, &pair);
    for run in lab.run(0.4) {
        assert_vector(run.velocity(0), [-0.0054, 0.0, 0.0], 1e-6);
        assert_vector(run.velocity(1), [0.0054, 0.0, 0.0], 1e-6);
    }
}

/// Each lifts a ball by `a t² / 2`, and so does the work `m (g + a)` times that.
#[test]
fn the_work_of_a_wall_a_driven_part_a_motor_and_a_load_is_in_the_series() {
    let (gain, seconds) = (2.0, 0.3);
    let lab = Lab::new(0.4, 0.0).ball([0.0, 0.0, RADIUS], [0.0; 3]).set("output.series_every=0.1");
    let driven = lab.clone().table("motions.lift", "shift = [0, 0, 't * t']");
    let plate = "material = 'stuff'\nshape = 'box'\nsize = [0.2, 0.2, 0.1]\nposition = [0, 0, -0.05]\nmass = 1";
    let guided = lab
        .table("bodies.plate", plate)
        .table("joints.guide", "type = 'prismatic'\nbody = 'plate'\naxis = [0, 0, 1]");
    let force = (1.0 + MASS) * (G + gain);
    let lifts = [
        ("wall_work", MASS, driven.clone().wall("floor", &format!("{FLOOR}\nmotion = 'lift'"))),
        ("wall_work", MASS, driven.table("bodies.plate", &format!("{plate}\nmotion = 'lift'"))),
        (
            "motor_work",
            1.0 + MASS,
            guided.clone().table("motors.jack", "joint = 'guide'\nposition = 't * t'"),
        ),
        (
            "motor_work",
            1.0 + MASS,
            guided.table("loads.jack", &format!("body = 'plate'\nforce = [0, 0, {force}]")),
        ),
    ];
    for (column, mass, lab) in lifts {
        for run in lab.run(seconds) {
            let expected = mass * (G + gain) * 0.5 * gain * seconds * seconds;
            let sum = |column| run.case.series().numbers(column).iter().sum::<f64>();
            assert_near(sum(column), expected, 0.005 * expected);
            assert_eq!(sum("wall_work") + sum("motor_work"), sum(column));
        }
    }
}
