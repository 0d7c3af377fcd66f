//! Routes that split, wait and measure with an error.

use super::{case, refuses, repeats};
use crate::common::*;
use std::collections::HashMap;

/// Weightless pebbles, which leave as soon as they have entered. `outlet` has the outlet's routes.
fn circuit(count: u32, outlet: &str, stages: &str) -> Case {
    case(&format!(
        "gravity = [0, 0, 0]
        regions.room = {{ shape = 'box', min = [0, 0, -5], max = [4, 4, -1] }}
        particles.a = {{ material = 'm', radius = 0.03, count = {count}, region = 'room' }}
        inlets = {{ inner.region = 'room', outer.region = 'room' }}
        outlets.out = {{ below = 0, {outlet} }}
        fuel.pebbles_per_day = 10
        stages = [{stages}]"
    ))
}

fn entries(case: &Case, inlet: &str) -> usize {
    case.events().rows().filter(|event| event.text("place") == inlet).count()
}

#[test]
fn a_route_splits_by_its_shares_and_by_new_ones_from_the_moment_they_change() {
    let stages = "{ until.removed = 200 }, { until.removed = 100, set.outlets.out.to = { inner = 9, outer = 1 } }";
    let case = circuit(30, "to = { inner = 30, outer = 70 }", stages);
    case.run(&[]);
    assert_eq!(["inner", "outer"].map(|inlet| entries(&case, inlet)), [60 + 90, 140 + 10]);
    repeats(&case, 8);
}

#[test]
fn pebbles_wait_outside_for_their_days_also_across_a_resume_and_a_stored_bed() {
    let outlet =
        "rate = 100, to = 'inner', wait = 0.5, routes = [{ passes = 2, to = 'outer', wait = 2 }]";
    let case = circuit(40, outlet, "{ until.day = 12 }");
    let summary = case.run(&[]);
    let (events, mut left) = (case.events(), HashMap::new());
    for event in events.rows() {
        let (id, day) = (event.text("id"), event.number("day"));
        match event.text("place") {
            "out" => assert_eq!(left.insert(id, day), None),
            // Several may leave in a step, which then spans more than a tenth of a day.
            "inner" => assert!((0.499..0.8).contains(&(day - left.remove(id).unwrap()))),
            _ => assert!((1.999..2.3).contains(&(day - left.remove(id).unwrap()))),
        }
    }
    assert!(entries(&case, "outer") > 20 && left.len() > 10);
    let counts = ["bodies", "held", "waiting"].map(|key| number(&summary[key]) as usize);
    assert_eq!(counts, [40 - left.len(), left.len(), 0]);
    repeats(&case, number(&summary["steps"]) as u64 - 10);

    let from = format!("bed.from='{}'", case.path(OUT).display());
    let next = circuit(40, outlet, "{ until.days = 2, without = ['out'] }");
    assert_eq!(next.run(&["--set", &from, "--max-steps", "0"])["held"], summary["held"]);
    assert_eq!(next.run(&["--resume"])["bodies"], 40);
}

/// The limit is one standard deviation above the true burnup, so 15.87 % are found to be over it.
#[test]
fn burnup_is_measured_with_a_normal_error_and_stays_what_it_is() {
    let outlet = "measurement_error = 0.1, to = 'inner', routes = [{ burnup = 88, to = 'outer' }]";
    let case = circuit(1000, outlet, "{ until.removed = 10000 }");
    let rows: String = (0..1000).map(|id| format!("{id},80\n")).collect();
    case.write("burnup.csv", format!("id,burnup\n{rows}"));
    case.run(&["--set", "fuel.burnup.file=burnup.csv"]);
    // Four binomial standard deviations.
    assert_near(entries(&case, "outer") as f64, 1587.0, 4.0 * (1587.0f64 * 0.8413).sqrt());
    assert_eq!(case.bodies().numbers("burnup"), [80.0; 1000]);
}

#[test]
fn mistakes_in_routes_are_refused() {
    refuses(
        &circuit(3, "to = { inner = 1, outer = 1 }", "{ duration = 1 }"),
        &[
            ("outlets.out.to.outr=1", "did you mean `outer`"),
            ("outlets.out.to={ inner = 0 }", "at least one inlet a positive share"),
            ("outlets.out.wait=-1", "0 or more"),
            ("outlets.out.routes=[{ passes = 3, wait = 1 }]", "name their inlet"),
            ("outlets.out.measurement_error=5", "a share of the true value"),
        ],
    );
}
