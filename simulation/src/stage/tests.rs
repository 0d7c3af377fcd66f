use crate::fixture::{FLOOR, run, start};
use crate::{Advance, Simulation};

/// One pebble over a floor.
fn pebble(state: &str, more: &str) -> (Simulation, Vec<Advance>) {
    let particles = format!("particles.a = {{ material = 'm', radius = 0.03, {state} }}");
    let mut simulation = start(&format!("{FLOOR}{particles}\n{more}")).unwrap();
    let steps = run(&mut simulation);
    (simulation, steps)
}

const ALOFT: &str = "positions = [[0, 0, 1]]";
const ROLLING: &str = "positions = [[0, 0, 0.03]], velocities = [[0.1, 0, 0]]";

fn stuck(steps: &[Advance]) -> &str {
    steps.last().unwrap().stuck.as_deref().unwrap()
}

#[test]
fn stages_end_exactly_on_time_and_switch_their_walls() {
    let stages = "stages = [{ duration = 0.1234 }, { duration = 0.3, without = ['floor'] }]";
    let (simulation, steps) = pebble("positions = [[0, 0, 0.03]]", stages);
    let switch = steps.iter().find(|step| step.sample.totals.stage == 1).unwrap();
    assert_eq!((switch.sample.totals.time, simulation.totals().time), (0.1234, 0.1234 + 0.3));
    assert!((simulation.bodies().unwrap()[0].velocity.z + 9.81 * 0.3).abs() < 0.01);
}

#[test]
fn a_pebble_that_starts_at_rest_in_the_air_has_not_settled() {
    for until in ["'settled'", "{ settled = 1.5 }"] {
        let (simulation, _) = pebble(ALOFT, &format!("stages = [{{ until = {until} }}]"));
        assert!((simulation.bodies().unwrap()[0].position.z - 0.03).abs() < 1e-3);
        assert!(simulation.totals().time < 1.0);
    }
}

#[test]
fn a_slow_feed_is_not_taken_for_a_settled_bed() {
    let more = "inlets.top = { region = 'r', mix = 'a', rate = 0.5, count = 2 }
        regions.r = { shape = 'box', center = [50, 0, 0.1], size = [9, 9, 0.1] }
        stages = [{ until = 'settled' }]";
    let (simulation, _) = pebble(ALOFT, more);
    assert!(simulation.finished());
    assert_eq!(simulation.totals().bodies, 3);
}

#[test]
fn a_jam_stops_an_endless_stage_and_is_warned_of_in_a_timed_one() {
    let scene = |limit: &str| {
        format!("outlets.sink.below = -1\nstages = [{{ until = {{ removed = 1 }}{limit} }}]")
    };
    let (simulation, steps) = pebble(ALOFT, &scene(""));
    assert!(stuck(&steps).contains("0 of 1 removed: outlet `sink` is jammed"));
    assert!(simulation.totals().time < 3.0);
    let (simulation, steps) = pebble(ALOFT, &scene(", duration = 5"));
    assert!(simulation.finished());
    assert_eq!(steps.iter().flat_map(|step| &step.warnings).count(), 1);
}

#[test]
fn waiting_for_a_slow_meter_is_not_a_jam() {
    let more = "outlets.sink = { below = 1, rate = 0.2 }\nstages = [{ until = { removed = 1 } }]";
    assert!(pebble(ALOFT, more).0.finished());
}

#[test]
fn a_pebble_that_rolls_for_ever_or_is_lost_stops_an_endless_stage() {
    let (_, steps) = pebble(ROLLING, "stages = [{ until = 'settled' }]");
    assert!(stuck(&steps).contains("not settling"));
    let draining = "outlets.sink.below = -1\nstages = [{ until = { removed = 1 } }]";
    assert!(stuck(&pebble(ROLLING, draining).1).contains("none has reached an outlet"));
    let fenced = format!("{draining}\ndomain = {{ min = [-1, -1, -2], max = [0.1, 1, 1] }}");
    assert!(stuck(&pebble(ROLLING, &fenced).1).contains("no particle is left"));
}

#[test]
fn a_wall_that_comes_on_through_a_pebble_eases_it_out() {
    // It falls 0.0123 m, a fifth of its diameter, before the floor comes on.
    let stages = "stages = [{ duration = 0.05, without = ['floor'] }, { until = 'settled' }]";
    let (simulation, steps) = pebble("positions = [[0, 0, 0.03]]", stages);
    let warnings: Vec<_> = steps.iter().flat_map(|step| &step.warnings).collect();
    assert!(warnings.len() == 1 && warnings[0].contains("1 in `floor`"));
    assert!(steps.iter().all(|step| step.sample.step.overlap < 0.01));
    assert!((simulation.bodies().unwrap()[0].position.z - 0.03).abs() < 3e-4);
}
