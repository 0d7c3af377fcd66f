//! What flies close by an edge or another grain is not struck, and what is on course is.

use super::lab::*;
use super::solids::*;
use crate::common::assert_near;
use scree_core::Vec3;

/// Twice the overlap that is allowed, m.
const CLEARANCE: f64 = 1e-4;

const SECONDS: f64 = 0.04;

/// Of each solid.
const THROWS: usize = 8;

const FORMS: [&str; 4] = ["box", "mesh", "fixed box", "fixed mesh"];

fn weightless(friction: f64, restitution: f64) -> Lab {
    Lab::new(friction, restitution).set("gravity=[0,0,0]")
}

/// Its upper edge at x = 0 is the one that is passed.
fn ledge(lab: Lab, form: &str) -> Lab {
    lab.block_as(form, "ledge", [Vec3::new(0.0, -1.0, -0.2), Vec3::new(0.2, 9.0, 0.0)])
}

/// Along `way`, so that halfway through the run it clears `point` by [`CLEARANCE`] along `side`.
fn past(solid: &Solid, point: Vec3, [side, way]: [Vec3; 2], draws: &mut Draws) -> Throw {
    let turn = if draws.between(0.0, 3.0) < 1.0 { Turn::NONE } else { draws.turn() };
    let velocity = way.normalize() * draws.between(1.0, 2.0);
    let nearest = point + side * (solid.extent(&turn, &-side) + CLEARANCE);
    Throw { position: nearest - velocity * (0.5 * SECONDS), turn, velocity }
}

/// `throws` makes those of the nth grain.
fn none_is_struck(mut lab: Lab, mut throws: impl FnMut(&Solid, f64) -> Vec<Throw>) {
    let mut all = Vec::new();
    for solid in solids() {
        let first = all.len();
        (first..first + THROWS).for_each(|nth| all.extend(throws(&solid, nth as f64)));
        lab = lab.grains(&solid, &all[first..]);
    }
    for run in lab.run(SECONDS) {
        for (id, throw) in all.iter().enumerate() {
            assert_vector(run.velocity(id), throw.velocity, 1e-6);
        }
    }
}

#[test]
fn shapes_clear_a_ledge_of_any_form() {
    let mut draws = Draws(1);
    for form in FORMS {
        none_is_struck(ledge(weightless(0.5, 0.0), form), |solid, nth| {
            let angle = draws.between(-0.5, 2.0).clamp(0.0, std::f64::consts::FRAC_PI_2);
            let (sine, cosine) = angle.sin_cos();
            let way = Vec3::new(sine, draws.between(-0.3, 0.3), cosine);
            let way = way * draws.between(-1.0, 1.0).signum();
            vec![past(
                solid,
                Vec3::y() * 0.1 * nth,
                [Vec3::new(-cosine, 0.0, sine), way],
                &mut draws,
            )]
        });
    }
}

#[test]
fn shapes_clear_a_round_post() {
    let mut draws = Draws(2);
    none_is_struck(
        weightless(0.5, 0.0).revolved("post", &[[0.02, -1.0], [0.02, 9.0]]),
        |solid, nth| {
            let side = draws.direction().xy().normalize().push(0.0);
            let point = 0.02 * side + Vec3::z() * 0.1 * nth;
            vec![past(solid, point, [side, Vec3::z().cross(&side)], &mut draws)]
        },
    );
}

#[test]
fn shapes_clear_each_other() {
    let mut draws = Draws(3);
    none_is_struck(weightless(0.5, 0.0), |solid, nth| {
        let (side, position, turn) = (draws.direction(), Vec3::y() * 0.2 * nth, draws.turn());
        let (tip, way) =
            (position + side * solid.extent(&turn, &side), side.cross(&draws.direction()));
        vec![
            Throw { position, turn, velocity: Vec3::zeros() },
            past(solid, tip, [side, way], &mut draws),
        ]
    });
}

#[test]
fn shapes_slide_past_the_foot_of_a_ramp() {
    for rise in [0.01, 0.06] {
        let (mut lab, mut all, mut ramps) =
            (Lab::new(0.0, 0.0).wall("floor", FLOOR), Vec::new(), Vec::new());
        for solid in solids() {
            let first = all.len();
            for nth in first..first + THROWS {
                let (foot, up) = (Vec3::y() * 0.1 * nth as f64, Vec3::new(0.1, 0.0, rise));
                let far = foot + Vec3::y() * 0.03;
                ramps.extend([[foot, foot + up, far + up], [foot, far + up, far]]);
                let aside = solid.extent(&Turn::NONE, &Vec3::y()) + CLEARANCE;
                let position =
                    foot + Vec3::new(-0.02 - 0.0003 * (nth - first) as f64, -aside, HALF);
                all.push(Throw { position, turn: Turn::NONE, velocity: Vec3::x() });
            }
            lab = lab.grains(&solid, &all[first..]);
        }
        let lab = lab.file("ramps.obj", obj(&ramps, exact));
        for run in lab.wall("ramps", "shape = 'mesh'\nfile = 'ramps.obj'").run(SECONDS) {
            (0..all.len()).for_each(|id| assert_near(run.velocity(id).x, 1.0, 1e-5));
        }
    }
}

#[test]
fn parts_clear_a_ledge() {
    for form in FORMS {
        let (mut lab, mut draws, mut all) =
            (ledge(weightless(0.5, 0.0), form), Draws(4), Vec::new());
        for (nth, solid) in solids().iter().enumerate() {
            let throw =
                past(solid, Vec3::y() * 0.1 * nth as f64, [-Vec3::x(), -Vec3::z()], &mut draws);
            lab = lab.part(solid.name, &solid.keys, &throw);
            all.push((solid.name, throw.velocity));
        }
        for run in lab.run(SECONDS) {
            all.iter().for_each(|(name, velocity)| {
                assert_vector(run.part_velocity(name), *velocity, 1e-6)
            });
        }
    }
}

/// Without friction it leaves with the part of its velocity that is across the normal at the impact.
#[test]
fn a_sphere_that_clips_an_edge_turns_by_the_normal_there() {
    for form in FORMS {
        let (normal, velocity) = (Vec3::new(-0.8, 0.0, 0.6), Vec3::new(0.0, 0.0, -2.0));
        let throw = |nth: usize| {
            let position =
                normal * HALF + Vec3::new(0.0, 0.1, 0.0004) * nth as f64 - velocity * 0.01;
            Throw { position, turn: Turn::NONE, velocity }
        };
        let throws: Vec<_> = (0..THROWS).map(throw).collect();
        for run in ledge(weightless(0.0, 1.0), form).grains(&solids()[0], &throws).run(SECONDS) {
            for id in 0..THROWS {
                assert_vector(
                    run.velocity(id),
                    velocity - 2.0 * normal * normal.dot(&velocity),
                    0.02,
                );
            }
        }
    }
}
