//! Stages that replay the flow of an earlier one.

use super::{G, MASS, case, refuses, repeats};
use crate::common::*;
use scree::{Route, Run, Span};
use std::collections::{BTreeSet, HashMap};

/// A tube that is drawn over its whole floor. Each pebble is replaced after three passes.
const TUBE: &str = "
    walls.tube = { material = 'm', shape = 'revolved', profile = [[0, 0], [0.2, 0], [0.2, 2]] }
    regions.fill = { shape = 'cylinder', radius = 0.2, z = [0, 1] }
    particles.a = { material = 'm', radius = 0.03, count = 300, region = 'fill' }
    inlets.top.region = { shape = 'cylinder', radius = 0.2, z = [0.6, 0.8] }
    fuel = { pebbles_per_day = 10, exposure = 2, wear = true }
    fields.temperature = 300
    output.every = 1000
    [outlets.out]
    region = { shape = 'cylinder', radius = 0.2, z = [0, 0.1] }
    rate = 150
    to = 'top'
    routes = [{ passes = 3, to = 'top', replace = 'a' }]
";

/// With these stages after `fill`, and after `refuel`, which draws so many.
fn tube_of(scene: &str, drawn: u32, stages: &str) -> Case {
    case(&format!(
        "stages = [
            {{ name = 'fill', duration = 0.6, without = ['out', 'top'] }},
            {{ name = 'refuel', until.removed = {drawn} }},
            {stages}
        ]
        {scene}"
    ))
}

fn tube(drawn: u32, stages: &str) -> Case {
    tube_of(TUBE, drawn, stages)
}

fn replay(until: &str) -> String {
    format!("{{ name = 'again', fast_forward = 'refuel', until.{until} }},")
}

/// Follows every pebble through the events, and finds just those in the bed that it should.
/// Returns the length of each pass, in exits, with whether it was replayed throughout.
fn follow(case: &Case) -> Vec<(f64, bool)> {
    let first = case.frame(0);
    let mut inside: HashMap<_, _> =
        first.rows().map(|it| (it.text("id"), (0.0, 0.0, false))).collect();
    let (events, mut exits, mut time, mut lengths) = (case.events(), 0.0, 0.0, Vec::new());
    for event in events.rows() {
        assert!(event.number("time") >= std::mem::replace(&mut time, event.number("time")));
        let (id, passes) = (event.text("id"), event.number("passes"));
        if event.text("event") == "inlet" {
            assert_eq!(inside.insert(id, (exits, passes, event.text("replayed") == "1")), None);
        } else {
            let (entered, before, replayed) = inside.remove(id).unwrap();
            exits += 1.0;
            assert_eq!(passes, before + 1.0);
            lengths.push((exits - entered, replayed));
        }
    }
    let bodies = case.bodies();
    assert_eq!(bodies.len(), inside.len());
    assert!(bodies.rows().all(|body| inside[body.text("id")].1 == body.number("passes")));
    lengths
}

#[test]
fn a_replay_keeps_the_books_and_the_length_of_a_pass() {
    let case = tube(900, &replay("day = 700.05"));
    let exit = case.try_run(&[]).expect(0);
    assert!(!exit.stderr.contains("its record"), "{}", exit.stderr);
    let summary = case.summary();
    assert_eq!([&summary["removed"], &summary["replayed"]], [7001, 6101]);
    assert_eq!(number(&summary["bodies"]) + number(&summary["waiting"]), 300.0);
    assert_near(number(&summary["day"]), 700.1, 1e-9);
    // The replay keeps the recorded pace.
    assert_near(number(&summary["time"]), 0.6 + 7001.0 / 150.0, 0.1);

    let replayed = follow(&case).into_iter().filter(|(_, replayed)| *replayed);
    let lengths: Vec<f64> = replayed.map(|(length, _)| length).collect();
    // By Little's law, a pass lasts as many exits as there are pebbles inside.
    assert_near(lengths.iter().sum::<f64>() / lengths.len() as f64, 300.0, 6.0);
    // A tube has plug flow. A bed that was stirred would have passes of any length.
    assert!(
        lengths.iter().filter(|&&it| !(200.0..450.0).contains(&it)).count() < lengths.len() / 20
    );

    let (events, mut worn) = (case.events(), [[0.0; 2]; 2]);
    for event in events.rows().filter(|it| it.text("event") == "outlet" && it.number("day") > 60.0)
    {
        assert!(event.number("passes") <= 3.0);
        assert_near(event.number("exposure"), 2.0 * event.number("days"), 0.01);
        let sums = &mut worn[event.number("replayed") as usize];
        *sums = [sums[0] + event.number("wear"), sums[1] + event.number("passes")];
    }
    let [simulated, replayed] = worn.map(|[wear, passes]| wear / passes);
    assert_near(replayed / simulated, 1.0, 0.15);
    assert_eq!(case.bodies().numbers("temperature")[0], 300.0);
}

/// In plug flow a pebble is at every height for as long, so it gathers the bed's mean rate.
#[test]
fn exposure_follows_a_table_that_is_new_in_the_replay() {
    let table = "{ r = [0], z = [0, 0.25, 0.5], values = [[0], [3], [0]] }";
    let case = tube(600, &replay(&format!("removed = 3000, set.fuel.exposure = {table}")));
    case.run(&[]);
    let heights = case.bodies().numbers("z");
    let rates = heights.iter().map(|z| 3.0 * (1.0 - (z / 0.25 - 1.0).abs()).max(0.0));
    let (events, mean) = (case.events(), rates.sum::<f64>() / heights.len() as f64);
    let late = events.rows().filter(|it| it.text("event") == "outlet" && it.number("day") > 200.0);
    let [exposure, days] =
        late.fold([0.0; 2], |[a, b], it| [a + it.number("exposure"), b + it.number("days")]);
    assert_near(exposure / days, mean, 0.03 * mean);
}

#[test]
fn the_solver_goes_on_from_a_replayed_bed_without_a_jolt() {
    let rest = "{ until = 'settled', without = ['out'] },";
    let case = tube(
        450,
        &format!(
            "{rest} {} {{ duration = 0.05, without = ['out', 'top'] }}",
            replay("removed = 1000")
        ),
    );
    let summary = case.run(&[]);
    assert!(number(&summary["max_overlap"]) < 0.01);
    let series = case.series();
    let after: Vec<_> = series.rows().filter(|row| row.number("stage") == 4.0).collect();
    // Only contact forces that have followed their places bear the whole weight at once.
    assert_near(-after[0].number("force_z.tube"), 300.0 * MASS * G, 0.02 * 300.0 * MASS * G);
    assert!(after.iter().all(|row| row.number("rms_speed") < 0.005));
    follow(&case);
}

#[test]
fn a_run_resumes_bit_for_bit_while_it_records_and_while_it_replays() {
    let case = tube(350, &format!("{} {{ duration = 0.1 }}", replay("removed = 1500")));
    case.run(&[]);
    let series = case.series();
    let replayed = series.rows().find(|row| row.text("stage_name") == "again").unwrap();
    for steps in [-60.0, -1.0, 1.0] {
        repeats(&case, (replayed.number("step") + steps) as u64);
    }
}

#[test]
fn kinds_of_two_sizes_keep_to_their_own_places_and_inlets() {
    let scene = TUBE.replace("count = 300", "count = 170").replace(
        "routes = [{ passes = 3, to = 'top', replace = 'a' }]",
        "routes = [{ kind = 'b', to = 'side' }]
        [particles.b]
        material = 'm'
        radius = 0.025
        count = 130
        region = 'fill'
        [inlets.side]
        region = { shape = 'cylinder', radius = 0.2, z = [0.8, 0.95] }",
    );
    let case = tube_of(&scene, 700, &replay("removed = 3333"));
    assert!(number(&case.run(&[])["final_overlap"]) < 0.01);
    follow(&case);
    let events = case.events();
    let mut entries = events.rows().filter(|event| event.text("event") == "inlet");
    assert!(
        entries
            .all(|it| (it.text("kind") == "b")
                == (it.text("place") == "side" && it.number("z") > 0.8))
    );
}

#[test]
fn pebbles_wait_outside_and_a_feed_fills_the_places_of_those_that_are_gone() {
    let waiting =
        TUBE.replace("rate = 150", "rate = 150\nwait = 3").replace("'a' }]", "'a', wait = 3 }]");
    let case = tube_of(&waiting, 900, &replay("removed = 2000"));
    assert_near(number(&case.run(&[])["held"]), 30.0, 1.0);
    follow(&case);

    let once = TUBE.replace("to = 'top'\n", "\n").replace("routes =", "#").replace(
        "fields.temperature",
        "inlets.top.mix = 'a'\ninlets.top.rate = 150\nfields.temperature",
    );
    let case = tube_of(&once, 600, &replay("removed = 1000"));
    assert_eq!(case.run(&[])["discarded"], 1600);
    follow(&case);
}

#[test]
fn it_says_when_its_record_is_short_or_early_or_of_another_operation() {
    let case = tube(60, &replay("removed = 100, set.materials.m.friction = 0.5"));
    case.try_run(&[]).expect(0).says(&[
        "stage `again` replays `refuel`, but its record is too short: 0.20 of a turnover",
        "not yet steady: only 0.00 turnovers had been drawn",
        "which a replay does not feel",
    ]);
    assert_eq!(case.summary()["warnings"].to_string().matches("too short").count(), 1);
}

#[test]
fn what_cannot_be_replayed_is_refused_by_name() {
    refuses(
        &tube(10, &replay("removed = 10")),
        &[
            ("stages.again.fast_forward='fill'", "names `fill`, which has no flow"),
            ("stages.again.fast_forward='refule'", "`refuel`"),
            ("stages.again.fast_forward='again'", "earlier stage"),
            ("stages.fill.fast_forward='refuel'", "this is the first"),
            ("stages.refuel.without=['top']", "no inlet is on in it"),
            ("stages.again.without=['tube']", "must be that of the stage that is replayed"),
            ("stages.again.until='settled'", "is never met in a replay"),
        ],
    );
}

#[test]
fn a_stage_that_left_no_record_or_a_bad_one_stops_the_run_and_keeps_its_state() {
    let case = tube(40, "");
    case.run(&[]);
    let files = case.files();
    case.write(SCENE, std::fs::read(tube(40, &replay("removed = 10")).path(SCENE)).unwrap());
    case.try_run(&["--resume"]).expect(2).says(&["cannot replay `refuel`", "it has no record"]);
    assert!(case.files() == files);

    let drained = ["--force", "--set", "outlets.out.routes=[{ passes = 1 }]"];
    case.try_run(&drained)
        .expect(1)
        .says(&["cannot replay `refuel`: particles left in it, and none came back"]);
    let summary = case.summary();
    assert_eq!([&summary["bodies"], &summary["checkpoint_step"]], [&260.into(), &summary["steps"]]);
}

#[test]
fn a_replay_stops_when_its_bed_empties_and_goes_on_with_other_routes() {
    let case = tube(300, &replay("removed = 600, set.outlets.out.routes = [{ passes = 1 }]"));
    case.try_run(&[]).expect(1).says(&["places are vacant"]);
    follow(&case);
    let summary = case.run(&[
        "--resume",
        "--set",
        "outlets.out.routes=[{ passes = 9 }]",
        "--set",
        "inlets.top.mix='a'",
        "--set",
        "inlets.top.rate=150",
    ]);
    assert_eq!(summary["removed"], 900);
    assert!(number(&summary["bodies"]) > 290.0);
    follow(&case);
}

#[test]
fn a_program_advances_a_replay_by_counts_and_days_and_writes_and_routes_in_it() {
    let case = tube(300, &replay("removed = 50"));
    let run = Run::in_memory(case.path(SCENE)).threads(1.try_into().unwrap()).open_ended();
    let mut simulation = run.start().unwrap();
    simulation.advance_by(Span::AllStages).unwrap();
    let exits = |simulation: &scree::Simulation| simulation.outcome().removed;
    simulation.advance_by(Span::Removed(7)).unwrap();
    simulation.advance_by(Span::Days(2.0)).unwrap();
    assert_eq!(exits(&simulation), 377);

    let ids = simulation.ids().unwrap();
    let marks: Vec<f64> = ids.iter().map(|&id| id as f64).collect();
    simulation.write("temperature", &ids, &marks).unwrap();
    simulation.route_with(|_| Ok(Some(Route::to("top"))));
    simulation.advance_by(Span::Removed(2000)).unwrap();
    assert_eq!(simulation.read("temperature", &ids).unwrap(), marks);
    let all = simulation.ids().unwrap().into_iter().chain(simulation.waiting_ids());
    assert_eq!(BTreeSet::from_iter(all).len(), 300);
}

#[cfg(feature = "mpi")]
#[test]
fn three_ranks_record_and_replay_and_two_go_on() {
    let case = tube(350, &format!("{} {{ duration = 0.1 }}", replay("removed = 1500"))).on_ranks(3);
    case.run(&[]);
    follow(&case);
    let steps =
        case.series().rows().find(|row| row.text("stage_name") == "again").unwrap().number("step");
    repeats(&case, steps as u64);
    case.run(&["--force", "--max-steps", &steps.to_string()]);
    let case = case.on_ranks(2);
    assert!(number(&case.run(&["--resume"])["max_overlap"]) < 0.01);
    follow(&case);
}

/// If this fails, mend the reader and leave the files alone.
#[test]
fn a_stored_replay_goes_on() {
    let case = Case::copy_of("replay-1");
    let summary = case.run(&["--resume"]);
    assert_eq!([&summary["removed"], &summary["replayed"], &summary["bodies"]], [240, 200, 40]);
    assert!(number(&summary["final_overlap"]) < 0.01);
    follow(&case);
}
