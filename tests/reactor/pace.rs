//! The warnings of an outlet that starves, and of a speed-up that is too high.

use super::{G, case};
use crate::common::*;
use std::f64::consts::PI;

/// A chute of six diameters passes about 350 pebbles a second.
fn silo(rate: u32, drawn: u32) -> Case {
    case(&format!(
        "walls.silo = {{ material = 'm', shape = 'revolved', profile = [[0, -0.3], [0.18, -0.3], [0.18, 0], [0.3, 0.1], [0.3, 2]] }}
        particles.a = {{ material = 'm', radius = 0.03, count = 600, region = {{ shape = 'cylinder', radius = 0.3, z = [0.1, 1] }} }}
        inlets.top.region = {{ shape = 'cylinder', radius = 0.3, z = [0.6, 1] }}
        outlets.out = {{ below = -0.2, rate = {rate}, to = 'top' }}
        stages = [{{ duration = 0.8, without = ['out'] }}, {{ name = 'draw', until.removed = {drawn} }}]"
    ))
}

#[test]
fn a_slow_outlet_gets_its_inertial_number_and_no_warning() {
    let summary = silo(70, 250).run(&[]);
    assert_eq!(summary["warnings"].to_string(), "[]");
    let draw = &summary["draws"][0];
    assert_near(number(&draw["delivered"]), 70.0, 0.5);
    let speed = 70.0 * PI / 6.0 * 0.06_f64.powi(3) / (0.55 * PI * 0.18 * 0.18);
    let expected = speed * 0.06 / (0.18 * (G * 0.18).sqrt());
    // Pebbles line the chute's wall, which makes the stream seem up to a tenth wider.
    assert!((0.7..1.0).contains(&(number(&draw["inertial_number"]) / expected)), "{draw}");
}

#[test]
fn a_fast_one_is_warned_of_and_one_that_starves_too() {
    let exit =
        silo(200, 450).try_run(&[]).expect(0).says(&["the speed-up is too high in stage `draw`"]);
    assert!(!exit.stderr.contains("starved"));
    silo(800, 1200)
        .try_run(&[])
        .expect(0)
        .says(&["outlet `out` is starved in stage `draw`", "of the 800"]);
}
