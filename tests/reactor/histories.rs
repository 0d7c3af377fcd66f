//! What the first pebbles have been through, and the greatest load on each.

use super::{FLOOR, G, MASS, case, refuses};
use crate::common::*;

fn listed(file: &str) -> Case {
    let case = case(
        "gravity = [0, 0, 0]
        fields.fuel_temperature = 300
        particles.a = { material = 'm', radius = 0.03, file = 'bed.csv' }
        stages = [{ duration = 0.01 }]",
    );
    case.write("bed.csv", file);
    case
}

#[test]
fn a_files_columns_give_passes_burnup_and_fields() {
    let header = "id;x;y;z;Passes;Burnup (MWd/kg);Fuel temperature [K];residence (min);days";
    let case = listed(&format!("{header}\n7;0;0;0;3;41,5;900;2;648\n2;1;0;0;0;0;-1,25;0;0\n"));
    assert_eq!(case.run(&[])["warnings"].to_string(), "[]");
    let columns = ["passes", "burnup", "fuel_temperature", "residence", "days"];
    let expected = [[0.0, 3.0], [0.0, 41.5], [-1.25, 900.0], [0.0, 120.0], [0.0, 648.0]];
    assert_eq!(columns.map(|name| case.frame(0).numbers(name)), expected);

    let export = case.scree(&["export", OUT, "--format", "csv", "--output", "-"]).expect(0).stdout;
    let again = listed(&export);
    again.run(&[]);
    assert_eq!(again.frame(0), case.bodies());

    let bare = listed("0 0 0 4 12.5\n");
    bare.run(&["--set", "particles.a.columns=['x', 'y', 'z', 'passes', 'burnup']"]);
    assert_eq!(columns.map(|name| bare.frame(0).numbers(name)[0]), [4.0, 12.5, 300.0, 0.0, 0.0]);
}

#[test]
fn a_bad_cell_is_named_with_its_line() {
    for (row, message) in [
        ("1.5,1,1", "bed.csv:3: `passes` is `1.5`; it must be a whole number"),
        ("1,-2,1", "`burnup` is `-2`; it must be a finite number from 0"),
        ("1,,1", "`burnup` is empty"),
        ("1,1,nan", "`fuel_temperature` is `nan`"),
    ] {
        let case =
            listed(&format!("x,y,z,passes,burnup,fuel_temperature\n0,0,0,1,1,1\n1,0,0,{row}\n"));
        case.scree(&["check", SCENE]).expect(2).says(&[message]);
    }
    listed("x,y,z,burnup,Burnup\n0,0,0,1,2\n")
        .scree(&["check", SCENE])
        .expect(2)
        .says(&["column 5 repeats"]);
}

const SPREAD: &str = "
    gravity = [0, 0, 0]
    fields.temperature = 300
    stages = [{ duration = 0.001 }]
    regions.room = { shape = 'box', min = [0, 0, 0], max = [1, 1, 2] }
    particles.b = { material = 'm', radius = 0.03, count = 10, region = 'room' }
    particles.a = { material = 'm', radius = 0.03, count = 500, region = 'room', history = {
        burnup = { per_pass = 16, z = [2, 0] },
        passes = { between = [0, 4] },
        exposure = { between = [10, 20] },
        days = 3,
        temperature = { r = [0], z = [0, 2], values = [[900], [500]] },
    } }";

fn spreads_by_its_rules(case: &Case) {
    case.run(&[]);
    let (first, mut counts, mut exposures) = (case.frame(0), [0; 5], Vec::new());
    for row in first.rows().filter(|row| row.text("kind") == "a") {
        let (passes, z) = (row.number("passes"), row.number("z"));
        counts[passes as usize] += 1;
        exposures.push(row.number("exposure"));
        assert_near(row.number("burnup"), 16.0 * (passes + 1.0 - z / 2.0), 1e-4);
        assert_near(row.number("temperature"), 900.0 - 200.0 * z, 1e-9);
        assert_eq!(row.number("days"), 3.0);
    }
    assert_eq!(counts, [100; 5]);
    exposures.sort_by(f64::total_cmp);
    (0..).zip(exposures).for_each(|(n, it)| assert_near(it, 10.01 + 0.02 * f64::from(n), 1e-9));
    let mut others = first.rows().filter(|row| row.text("kind") == "b");
    assert!(others.all(|row| [row.number("burnup"), row.number("temperature")] == [0.0, 300.0]));
}

#[test]
fn rules_spread_histories_over_a_kind() {
    let case = case(SPREAD);
    spreads_by_its_rules(&case);
    refuses(
        &case,
        &[
            ("particles.a.history.burnpu=1", "`burnup`"),
            ("particles.a.history.days=-1", "`particles.a.history.days`"),
            ("particles.a.history.days=nan", "`particles.a.history.days`"),
            ("particles.a.history.passes=1.5", "a whole number"),
            ("particles.a.history.passes.between=[4, 0]", "[least, greatest]"),
            ("particles.a.history.burnup.z=[1, 1]", "two different heights"),
        ],
    );
}

#[cfg(feature = "mpi")]
#[test]
fn so_they_do_on_three_ranks() {
    spreads_by_its_rules(&case(SPREAD).on_ranks(3));
}

/// A column stands, and then loses its top pebble. Each contact has borne all above it.
fn bears_its_column(case: impl Fn(Case) -> Case) {
    let case = case(super::case(&format!(
        "{FLOOR}
        particles.a = {{ material = 'm', radius = 0.03, positions = [[0, 0, 0.03], [0, 0, 0.09], [0, 0, 0.15]] }}
        outlets.lid.above = 0.12
        fuel.peak_load = true
        stages = [{{ duration = 0.3, without = ['lid'] }}, {{ duration = 0.3 }}]"
    )));
    let stored = case.run(&[]);
    assert_near(number(&stored["wall_forces"]["floor"][2]), -2.0 * MASS * G, 0.01 * MASS * G);
    // A load that comes at once overshoots, to at most twice itself.
    for (peak, pebbles) in case.bodies().numbers("peak_load").into_iter().zip([3.0, 2.0]) {
        assert!((0.999..2.0).contains(&(peak / (pebbles * MASS * G))), "{peak}");
    }
}

#[test]
fn a_pebble_keeps_its_peak_load() {
    bears_its_column(|case| case);
}

#[cfg(feature = "mpi")]
#[test]
fn so_it_does_across_two_ranks() {
    bears_its_column(|case| {
        let scene = std::fs::read_to_string(case.path(SCENE)).unwrap();
        case.write(SCENE, scene + "\nparallel.grid = [1, 1, 2]");
        case.on_ranks(2)
    });
}
