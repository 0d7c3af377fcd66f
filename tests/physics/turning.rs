//! Bodies that rock, and bodies that ride on turning walls.

use super::lab::*;
use super::solids::*;
use crate::common::*;
use scree_core::Vec3;
use std::f64::consts::TAU;

/// Its centre of curvature is `a² / c` above the floor, so it rocks at `ω² = m g (a² / c - c) / I`
/// about the point of contact.
#[test]
fn an_ellipsoid_rocks_at_its_natural_frequency_and_gains_no_energy() {
    let ([a, c], tilt) = ([0.008f64, HALF], 0.02);
    let rate = (G * (a * a / c - c) / ((a * a + c * c) / 5.0 + c * c)).sqrt();
    let (solid, turn) = (&solids()[3], Turn::about(Vec3::y(), tilt));
    let position = Vec3::z() * solid.extent(&turn, &-Vec3::z());
    let throw = Throw { position, turn, velocity: Vec3::zeros() };
    let lab = Lab::new(0.5, 0.0).wall("floor", FLOOR);
    for lab in [lab.clone().grains(solid, &[throw]), lab.part("egg", &solid.keys, &throw)] {
        for run in lab.run(2.0) {
            let (series, rocking) = (run.case.series(), position.z - c);
            let (kinetic, times) = (series.numbers("kinetic_energy"), series.numbers("time"));
            let weight = series.row(0).number("potential_energy") / position.z;
            assert!(run.rise() < 0.02 * weight * rocking, "{}", run.rise() / weight / rocking);
            let peaks = (1..times.len() - 1)
                .filter(|&at| kinetic[at] > kinetic[at - 1].max(kinetic[at + 1]));
            let peaks: Vec<_> = peaks.map(|at| times[at]).filter(|&time| time > 0.2).collect();
            let half_period = (peaks[peaks.len() - 1] - peaks[0]) / (peaks.len() - 1) as f64;
            assert_near(TAU / (2.0 * half_period), rate, 0.01 * rate);
        }
    }
}

/// It needs a friction of 0.255.
#[test]
fn a_block_keeps_its_place_on_a_turntable() {
    let (spin, seconds) = (5.0, 1.0);
    let table = "material = 'stuff'\nshape = 'box'\nsize = [0.5, 0.5, 0.02]";
    let lab = Lab::new(0.8, 0.0).table("motions.turn", &format!("spin = {spin}"));
    let tables = [
        lab.clone().wall("table", &format!("{FLOOR}\nmotion = 'turn'")),
        // Its centre is off the axis, and so goes round.
        lab.table(
            "bodies.table",
            &format!("{table}\nposition = [0.05, 0, -0.01]\nmotion = 'turn'"),
        ),
        Lab::new(0.8, 0.0)
            .table("bodies.table", &format!("{table}\nposition = [0, 0, -0.01]"))
            .table("joints.axle", "type = 'revolute'\nbody = 'table'\naxis = [0, 0, 1]")
            .table("motors.drive", &format!("joint = 'axle'\nspeed = {spin}")),
    ];
    let block = "material = 'stuff'\nshape = 'box'\nsize = [0.02, 0.02, 0.02]";
    let grain = format!(
        "{block}\npositions = [[0.1, 0, 0.01]]\nvelocities = [[0, 0.5, 0]]\nspins = [[0, 0, 5]]"
    );
    let part =
        format!("{block}\nposition = [0.1, 0, 0.01]\nvelocity = [0, 0.5, 0]\nspin = [0, 0, 5]");
    let end = Turn::about(Vec3::z(), spin * seconds).apply(&Vec3::new(0.1, 0.0, 0.01));
    let rigid = tables[0].clone().set("solver.tolerance=1e-6");
    for lab in tables.into_iter().chain([rigid]) {
        for run in lab.clone().table("particles.block", &grain).run(seconds) {
            assert_vector(run.position(0), end, 1e-4);
        }
        for run in lab.table("bodies.block", &part).run(seconds) {
            assert_vector(run.part_position("block"), end, 1e-4);
        }
    }
}

/// At 230 times Earth's gravity, in the Moon's.
#[test]
fn a_sphere_rides_round_a_fast_drum_without_sinking_in() {
    let (spin, radius, wall, seconds) = (150.0, 0.004, 0.1, 0.05);
    let corner = |at: i32, z: f64| {
        let angle = TAU * f64::from(at) / 48.0;
        // The sphere sits in a corner, at the same place as in the smooth drum.
        let far = wall - radius + radius / (TAU / 96.0).cos();
        [far * angle.cos(), far * angle.sin(), z]
    };
    let facet = |at| {
        [
            [corner(at, -0.1), corner(at + 1, -0.1), corner(at, 0.1)],
            [corner(at + 1, -0.1), corner(at + 1, 0.1), corner(at, 0.1)],
        ]
    };
    let facets: Vec<_> = (0..48).flat_map(facet).collect();
    let start = Vec3::x() * (wall - radius);
    let lab = Lab::new(0.4, 0.0)
        .set("gravity=[-1.62, 0, 0]")
        .table("motions.turn", &format!("spin = {spin}"))
        .set("walls.drum.motion='turn'")
        .balls("ball", "stuff", radius, &[[start.into(), [0.0, spin * start.x, 0.0]]])
        .set(&format!("particles.ball.spins=[[0, 0, {spin}]]"));
    let smooth = lab.clone().revolved("drum", &[[wall, -0.1], [wall, 0.1]]);
    let rolling = smooth.clone().set("materials.stuff.rolling_resistance=1e-4");
    for lab in [lab.mesh("drum", &facets), smooth, rolling] {
        for run in lab.run(seconds) {
            assert!(number(&run.summary["max_overlap"]) < 0.005, "{}", run.summary["max_overlap"]);
            let end = Turn::about(Vec3::z(), -spin * seconds).apply(&run.position(0));
            assert_near(end.norm(), start.x, 0.005 * 2.0 * radius);
            // It is free to roll, and its normal leads by the turn of half a substep.
            let substep = seconds / run.case.series().numbers("substeps").iter().sum::<f64>();
            let drag = spin * spin * start.x * (0.5 * spin * substep);
            assert_near(end.y, 0.0, 0.5 * drag * seconds * seconds);
        }
    }
}

#[test]
fn a_smooth_bowl_that_turns_in_itself_does_not_stir_what_is_in_it() {
    let (rate, ring) = ((G / 0.1).sqrt(), 0.1);
    let height = ring + RADIUS * 2f64.sqrt();
    let lab = Lab::new(0.0, 0.0)
        .revolved("bowl", &[[0.0, 0.0], [0.4, 0.4]])
        .ball([ring, 0.0, height], [0.0, rate * ring, 0.0])
        .table("motions.turn", "spin = 20")
        .set("walls.bowl.motion='turn'");
    for run in lab.run(0.5) {
        assert_near(run.velocity(0).norm(), rate * ring, 0.01 * rate * ring);
        assert_vector(run.spin(0), [0.0; 3], 1e-3 * rate);
    }
}
