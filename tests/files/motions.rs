//! Tables of motions, and the other tables.

use super::{FLOOR, assert_quiet, case};
use crate::common::*;
use std::f64::consts::{PI, TAU};

/// A part that follows a table for a second.
fn driven(keys: &str, table: &str) -> Case {
    let part = "bodies.b = { material = 'm', shape = 'sphere', radius = 1, motion = 'q' }";
    let motion = format!("[motions.q]\nfile = 'q.csv'\n{keys}");
    case(&format!("stages = [{{ duration = 1 }}]\n{part}\n{motion}"), &[("q.csv", table)])
}

#[track_caller]
fn assert_ends_at(case: &Case, x: f64, angle: f64) {
    case.run(&[]);
    let last = |column| *case.series().numbers(column).last().unwrap();
    assert_near(last("x.b"), x, 1e-9);
    assert_near(last("qz.b"), (0.5 * angle).sin(), 1e-9);
}

#[test]
fn a_motion_is_in_the_units_of_its_header() {
    assert_ends_at(
        &driven("", "time (ms),x (mm),angle [deg]\n0,0,0\n1000,500,9\n"),
        0.5,
        PI / 20.0,
    );
    let speeds = "time,vx,spin\ns,cm/s,rpm\n0,0,0\n1,100,3\n";
    assert_ends_at(&driven("quantity = 'velocity'", speeds), 0.5, PI / 20.0);
    let record = "time ax(g)\n0 0.1\n1 0.1\n";
    assert_ends_at(&driven("quantity = 'acceleration'", record), 0.5 * 0.980665, 0.0);
    driven("quantity = 'acceleration'", record).try_run(&[]).says(&["does not end at rest"]);
    driven("", record).try_run(&[]).expect(2).says(&["moves nothing", "`quantity`"]);
    driven("", "time,x (g)\n0,0\n1,1\n").try_run(&[]).expect(2).says(&["`x (g)` is in `g`"]);
    driven("", "time,dx,z\n0,0,0\n1,0.5,0.1\n").try_run(&[]).expect(0).says(&["`dx` is not read"]);
    driven("", "time,x (mm),z\n0,0,0\n1,5,1\n").try_run(&[]).says(&["`z` has no unit"]);
}

#[test]
fn an_r_z_table_is_in_the_units_of_its_header() {
    // Half the ball's density at its height, so it falls at half of gravity.
    let table = "r (cm),z (cm),value (g/cm3)\n0,0,0\n0,20000,1\n";
    let ball = "particles.p = { material = 'm', radius = 0.03, positions = [[0, 0, 100]] }";
    let case = case(&format!("{ball}\ncoolant.density.file = 'c.csv'"), &[("c.csv", table)]);
    assert_quiet(case.try_run(&[]));
    assert_near(case.bodies().numbers("vz")[0], -0.5 * 9.81 * 0.01, 1e-6);
}

/// A ball on a floor that is shaken up and down at 5 Hz, given as 50 rows a second.
fn quake(keys: &str, column: &str, value: impl Fn(f64) -> f64) -> Case {
    let rows = (0..=60).map(|row| f64::from(row) / 50.0);
    let rows: String = rows.map(|time| format!("{time},{}\n", value(5.0 * TAU * time))).collect();
    let scene = format!(
        "{FLOOR}walls.floor.motion = 'q'\nstages = [{{ duration = 1.2 }}]
        particles.p = {{ material = 'm', radius = 0.03, positions = [[0, 0, 0.03]] }}
        [motions.q]\nfile = 'q.csv'\n{keys}"
    );
    case(&scene, &[("q.csv", &format!("time,{column}\n{rows}"))])
}

#[test]
fn a_sampled_quake_gives_the_load_of_the_smooth_motion() {
    let (amplitude, weight) = (0.004, 1000.0 * 4.0 / 3.0 * PI * 0.03f64.powi(3) * 9.81);
    let peak = amplitude * (5.0 * TAU).powi(2);
    let height = |phase: f64| amplitude * phase.sin();
    let start = format!("quantity = 'acceleration'\nvelocity = [0, 0, {}]", 5.0 * TAU * amplitude);
    for case in
        [quake("interpolation = 'smooth'", "z", height), quake(&start, "az", |it| -peak * it.sin())]
    {
        assert_quiet(case.try_run(&[]));
        let series = case.series();
        let loads = series.numbers("time").into_iter().zip(series.numbers("force_z.floor"));
        let swing = loads.filter(|it| it.0 > 0.5).map(|(_, load)| (load / weight + 1.0).abs());
        // Rows at a tenth of a cycle miss a crest by 5 %, and a step's mean misses a little more.
        assert_near(swing.fold(0.0, f64::max), peak / 9.81, 0.04);
    }
    let check = |keys| quake(keys, "z", height).scree(&["check", SCENE]);
    check("").expect(0).says(&["warning", "`motions.q` jolts the bed", "smooth"]);
    assert_quiet(check("interpolation = 'linear'"));
}
