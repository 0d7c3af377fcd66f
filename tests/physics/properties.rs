//! What must hold for any shapes, poses and walls. These are drawn from fixed seeds.

use super::lab::*;
use super::solids::*;
use scree_core::Vec3;

/// One of each solid is thrown into a trough of three slanting walls.
#[test]
fn with_nothing_driving_it_the_energy_never_rises() {
    for seed in 0..6 {
        let mut draws = Draws(seed);
        let (friction, restitution) = (draws.between(0.0, 1.0), [0.0, 0.4, 0.8][seed as usize % 3]);
        let mut lab = Lab::new(friction, restitution);
        for at in 0..3 {
            let tilt = Turn::about(Vec3::x(), draws.between(0.1, 0.8));
            let normal = Turn::about(Vec3::z(), 2.1 * f64::from(at)).after(&tilt).apply(&Vec3::z());
            lab = lab.plane(&format!("side{at}"), Vec3::zeros(), normal);
        }
        for (at, solid) in solids().iter().enumerate() {
            let position = Vec3::z() * (0.02 + 0.025 * at as f64) + 0.001 * draws.direction();
            let throw = Throw { position, turn: draws.turn(), velocity: 0.2 * draws.direction() };
            lab = match (at as u64 + seed) % 3 {
                0 => lab.part(solid.name, &solid.keys, &throw),
                _ => lab.grains(solid, &[throw]),
            };
        }
        for run in lab.run(0.6) {
            // That of lifting them all by twice the allowed overlap.
            let stored = solids().iter().map(Solid::weight).sum::<f64>() * 2.0 * 0.005 * 2.0 * HALF;
            assert!(run.rise() < stored, "seed {seed}: {} of what is allowed", run.rise() / stored);
            assert_eq!(run.summary["warnings"], serde_json::json!([]));
        }
    }
}

/// How a scene is seen: turned, shifted, carried along, and with other units of length and time.
#[derive(Clone, Copy)]
struct View {
    turn: Turn,
    shift: Vec3,
    velocity: Vec3,
    length: f64,
    time: f64,
}

/// A solid falls on a slope, and bounces or tumbles a little. Returns its shift, velocity and spin
/// in the plain view.
fn fall(solid: &Solid, seed: u64, view: View) -> Vec<[Vec3; 3]> {
    let (View { turn, shift, velocity, length, time }, mut draws, seconds) =
        (view, Draws(seed), 0.05);
    let (normal, pose) = ((Vec3::z() + 0.3 * draws.direction()).normalize(), draws.turn());
    let start = normal * (solid.extent(&pose, &-normal) + 0.002);
    let thrown = 0.2 * (draws.direction() - normal);
    let throw = Throw {
        position: turn.apply(&start) * length + shift,
        turn: turn.after(&pose),
        velocity: turn.apply(&thrown) * (length / time) + velocity,
    };
    let gravity = turn.apply(&Vec3::z()) * (-G * length / (time * time));
    let lab = Lab::new(draws.between(0.1, 0.6), draws.between(0.0, 0.5))
        .plane("slope", shift, turn.apply(&normal))
        .grains(&solid.scaled(length), &[throw])
        .set(&format!("gravity={}", list(gravity)))
        .table("motions.carry", &format!("velocity = {}", list(velocity)))
        .set("walls.slope.motion='carry'")
        .set("solver.max_overlap=0.001");
    let outcome = |run: Run| {
        let moved = (run.position(0) - throw.position - velocity * (seconds * time)) / length;
        let rates = [(run.velocity(0) - velocity) * (time / length), run.spin(0) * time];
        [moved, rates[0], rates[1]].map(|it| turn.inverse().apply(&it))
    };
    lab.run(seconds * time).map(outcome).collect()
}

#[test]
fn the_outcome_is_the_same_turned_shifted_carried_or_scaled() {
    let plain = View {
        turn: Turn::NONE,
        shift: Vec3::zeros(),
        velocity: Vec3::zeros(),
        length: 1.0,
        time: 1.0,
    };
    for (seed, solid) in (10..).zip(&solids()) {
        let (expected, mut draws) = (fall(solid, seed, plain)[1], Draws(seed + 100));
        // A carried scene takes other steps, and so differs by their error. So does one in single
        // precision, where rounding changes the order in which a face's corners land.
        let views = [
            (View { turn: draws.turn(), shift: 30.0 * draws.direction(), ..plain }, 0.002),
            (View { length: 100.0, time: 300.0, ..plain }, 0.002),
            (View { length: 0.01, time: 0.02, ..plain }, 0.002),
            (View { velocity: 2.0 * draws.direction(), ..plain }, 0.03),
        ];
        for (view, share) in views {
            for (found, share) in fall(solid, seed, view).into_iter().zip([0.03, share]) {
                // A thickness, the speed of the impact, and the spin of rolling at that speed.
                for (at, scale) in [2.0 * HALF, 0.4, 0.4 / HALF].into_iter().enumerate() {
                    assert_vector(found[at], expected[at], share * scale);
                }
            }
        }
    }
}
