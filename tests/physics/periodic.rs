//! Walls and parts repeat across periodic faces.

use super::lab::*;
use super::solids::*;
use crate::common::*;
use scree_core::Vec3;

const PERIOD: f64 = 0.2;

const DOMAIN: &str = "min = [0, 0, -1]\nmax = [0.2, 1, 1]\nperiodic = [true, true, false]";

fn cell(friction: f64, restitution: f64) -> Lab {
    Lab::new(friction, restitution).table("domain", DOMAIN)
}

/// Each solid, side by side.
fn in_a_row(x: f64, z: f64, velocity: Vec3) -> Vec<(Solid, Throw)> {
    let throw = |nth: usize| Throw {
        position: Vec3::new(x, 0.1 + 0.15 * nth as f64, z),
        turn: Turn::NONE,
        velocity,
    };
    solids().into_iter().enumerate().map(|(nth, solid)| (solid, throw(nth))).collect()
}

/// Their velocities after a run with them as grains, in each precision, and then as parts.
fn velocities(lab: &Lab, row: &[(Solid, Throw)], seconds: f64) -> Vec<Vec3> {
    let grains = row.iter().fold(lab.clone(), |lab, (solid, throw)| lab.grains(solid, &[*throw]));
    let parts = row.iter().fold(lab.clone(), |lab, (it, throw)| lab.part(it.name, &it.keys, throw));
    let mut all = Vec::new();
    grains.run(seconds).for_each(|run| all.extend((0..row.len()).map(|id| run.velocity(id))));
    for run in parts.run(seconds).take(1) {
        all.extend(row.iter().map(|(solid, _)| run.part_velocity(solid.name)));
    }
    all
}

/// It stands 1 mm within the low face, and they come at it through the high one.
#[test]
fn a_baffle_of_any_form_throws_back_what_comes_through_the_face() {
    for form in ["box", "mesh", "fixed box", "fixed mesh"] {
        let corners = [Vec3::new(0.001, 0.0, -0.5), Vec3::new(0.05, 1.0, 0.5)];
        let lab = cell(0.0, 1.0).set("gravity=[0,0,0]").block_as(form, "baffle", corners);
        for velocity in velocities(&lab, &in_a_row(0.18, 0.0, Vec3::new(0.5, 0.1, 0.0)), 0.04) {
            assert_vector(velocity, [-0.5, 0.1, 0.0], 0.005);
        }
    }
}

#[test]
fn an_elastic_ball_turns_at_the_image_of_a_baffle() {
    let lab =
        cell(0.0, 1.0).set("gravity=[0,0,0]").block("baffle", [0.001, 0.0, -0.5], [0.05, 1.0, 0.5]);
    for run in lab.balls("ball", "stuff", 0.01, &[[[0.15, 0.1, 0.0], [0.1, 0.0, 0.0]]]).run(0.8) {
        assert_vector(run.velocity(0), [-0.1, 0.0, 0.0], 1e-5);
        assert_near(run.position(0).x, 0.191 - 0.1 * (0.8 - 0.41), 2e-4);
    }
}

#[test]
fn a_floor_has_no_seam_at_the_face_however_long_it_is() {
    for (form, from, to) in [("box", 0.0, PERIOD), ("fixed box", 0.05, 0.25), ("mesh", -0.3, 0.7)] {
        let corners = [Vec3::new(from, 0.0, -0.1), Vec3::new(to, 1.0, 0.0)];
        let (lab, speed) =
            (cell(0.0, 0.0).block_as(form, "floor", corners), Vec3::new(1.5, 0.5, 0.0));
        for velocity in velocities(&lab, &in_a_row(0.1, HALF, speed), 0.3) {
            assert_vector(velocity, speed, 1e-3);
        }
    }
}

/// It starts three periods on, and strikes them through the face as it does in open space.
#[test]
fn a_moving_blade_comes_round_again() {
    let size = "shape = 'box'\nsize = [0.02, 1, 0.1]\nmotion = 'push'\nmaterial = 'stuff'";
    for (header, place) in [("walls.blade", "center"), ("bodies.blade", "position")] {
        let struck = |lab: Lab, x: f64| {
            let lab = lab.set("gravity=[0,0,0]").table("motions.push", "velocity = [0.5, 0, 0]");
            let lab = lab.table(header, &format!("{size}\n{place} = [{x}, 0.5, 0]"));
            velocities(&lab, &in_a_row(0.01, 0.0, Vec3::zeros()), 0.06)
        };
        let (found, open) = (struck(cell(0.0, 1.0), 0.57), struck(Lab::new(0.0, 1.0), -0.03));
        assert_vector(found[0], [1.0, 0.0, 0.0], 1e-3);
        found.iter().zip(open).for_each(|(found, open)| assert_vector(*found, open, 1e-3));
    }
}

/// The paddle's axis is at the low face, and its image strikes a ball near the high one.
#[test]
fn an_image_turns_about_its_own_axis_and_loads_the_wall() {
    let (spin, arm) = (2.0, 0.05);
    let paddle =
        "shape = 'box'\nmin = [-0.07, 0.49, -0.1]\nmax = [0.07, 0.5, 0.1]\nmotion = 'turn'";
    for law in ["cohesion=0", "rolling_resistance=1e-9"] {
        let lab = cell(0.0, 0.0).set("gravity=[0,0,0]").set(&format!("materials.stuff.{law}"));
        let lab = lab.table("motions.turn", &format!("spin = {}\nabout = [0, 0.5, 0]", -spin));
        let ball = [[PERIOD - arm, 0.5 + HALF + 1e-4, 0.0], [0.0; 3]];
        for run in lab.wall("paddle", paddle).balls("ball", "stuff", HALF, &[ball]).run(0.01) {
            assert_near(run.velocity(0).y, spin * arm, 0.01 * spin * arm);
            let series = run.case.series();
            let sum = |name| {
                series
                    .rows()
                    .map(|it| load(it, name, "paddle") * it.number("duration"))
                    .sum::<Vec3>()
            };
            let lever = (sum("torque").z + 0.5 * sum("force").x) / sum("force").y;
            assert_near(lever, -arm, 0.01 * arm);
        }
    }
}

/// An elastic ball stops dead against its like.
#[test]
fn free_parts_meet_each_other_and_grains_across_the_face() {
    let ball = &solids()[0];
    let throw =
        |x: f64, velocity| Throw { position: Vec3::new(x, 0.5, 0.0), turn: Turn::NONE, velocity };
    let lab =
        cell(0.0, 1.0).set("gravity=[0,0,0]").part("first", &ball.keys, &throw(0.58, Vec3::x()));
    let target = throw(0.002, Vec3::zeros());
    for lab in [lab.clone().part("second", &ball.keys, &target), lab.grains(ball, &[target])] {
        lab.run(0.03).for_each(|run| assert_vector(run.part_velocity("first"), [0.0; 3], 0.005));
    }
}

#[test]
fn a_pipe_of_one_period_is_endless() {
    let domain = "min = [-1, -1, 0]\nmax = [1, 1, 0.2]\nperiodic = [false, false, true]";
    let lab = Lab::new(0.0, 0.0).table("domain", domain).set(&format!("gravity=[{G},0,0]"));
    for solid in solids().iter().filter(|it| matches!(it.name, "sphere" | "box" | "ellipsoid")) {
        let turn = Turn::about(Vec3::y(), std::f64::consts::FRAC_PI_2);
        // The box stands on its corners.
        let drop =
            if solid.name == "box" { 0.05_f64.powi(2) - 0.006_f64.powi(2) } else { 0.05 * 0.05 };
        let throw =
            Throw { position: Vec3::new(drop.sqrt() - HALF, 0.0, 0.1), turn, velocity: Vec3::z() };
        let lab = lab.clone().revolved("pipe", &[[0.05, 0.0], [0.05, PERIOD]]);
        for run in lab.grains(solid, &[throw]).run(0.35) {
            assert_vector(run.velocity(0), [0.0, 0.0, 1.0], 1e-4);
        }
    }
}

#[test]
fn what_cannot_repeat_is_refused_by_name() {
    let refused = |wall: &str, why: &str| {
        let scene = format!(
            "format = 1\nstages = [{{ duration = 1 }}]\nmaterials.m = {{ density = 1000, friction = 0 }}\n\
             particles.a = {{ material = 'm', radius = 0.01, positions = [[0.1, 0.1, 0.5]] }}\n\
             [domain]\n{DOMAIN}\n[walls.odd]\nmaterial = 'm'\n{wall}"
        );
        Case::new(&scene).try_run(&[]).expect(2).says(&["`odd`", why]);
    };
    let turning = |axis| format!("motion = 'turn'\n[motions.turn]\nspin = 1\naxis = {axis}");
    refused("shape = 'plane'\npoint = [0, 0, 0]\nnormal = [1, 0, 3]", "periodic axis x");
    refused(&format!("{FLOOR}\n{}", turning("[1, 0, 0]")), "tilts the plane");
    refused(
        &format!("shape = 'box'\nmin = [-9, -9, -1]\nmax = [9, 9, 0]\n{}", turning("[0, 0, 1]")),
        "images",
    );
}
