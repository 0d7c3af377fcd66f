//! Changes of operation: by a stage, on a resume and from a program.

use super::{FLOOR, G, case, refuses, repeats};
use crate::api::run_of;
use crate::common::*;
use scree::Span;

/// One pebble falls freely, and another slides on the floor without ever coming to roll.
#[test]
fn stages_change_gravity_coolant_and_friction() {
    let case = case(&format!(
        "{FLOOR}
        particles.a = {{ material = 'm', radius = 0.03, positions = [[0, 5, 9], [0, 0, 0.03]], velocities = [[0, 0, 0], [4, 0, 0]] }}
        stages = [
            {{ duration = 0.1 }},
            {{ duration = 0.1, set.gravity = [0, 0, -4] }},
            {{ duration = 0.1, set = {{ coolant.density = 875, 'materials.m.friction' = 0.6 }} }},
            {{ duration = 0.1 }},
        ]"
    ));
    case.run(&[]);
    let bodies = case.bodies();
    assert_near(bodies.row(0).number("vz"), -0.1 * (G + 4.0 + 2.0 + 2.0), 1e-4);
    assert_near(bodies.row(1).number("vx"), 4.0 - 0.1 * (0.3 * (G + 4.0) + 0.6 * 4.0), 0.01);
    let third = case.series().rows().position(|row| row.number("stage") == 2.0).unwrap();
    [third, third + 1].into_iter().for_each(|steps| repeats(&case, steps as u64));
}

const CHANGES: [&str; 6] = [
    "gravity=[0.5, 0, -8]",
    "materials.graphite.friction={ r = [0, 0.2], z = [0], values = [[0.1, 0.5]] }",
    "coolant.drag_z=-900",
    "outlets.discharge.rate=90",
    "inlets.fresh.mix='moderator'",
    "outlets.discharge.routes=[{ kind = 'moderator' }]",
];

/// [`REFUELLING`] with a short second stage, and a third that has these keys.
fn in_three_stages(keys: &str) -> String {
    let stages = format!("duration = 0.1\n[[stages]]\nduration = 0.15\n{keys}");
    REFUELLING.replace("duration = 100000", &stages)
}

/// Changes by the third stage, and by a resume just before it. Returns the hash that both end with.
fn change_by_stage_and_resume(on_ranks: impl Fn(Case) -> Case) -> serde_json::Value {
    let keys: Vec<_> = CHANGES.iter().map(|change| format!("set.{change}\n")).collect();
    let staged = on_ranks(Case::new(&in_three_stages(&keys.concat())));
    let hash = staged.run(&[])["state_hash"].clone();
    let before = staged.series().rows().filter(|row| row.number("stage") < 2.0).count();

    let resumed = on_ranks(Case::new(&in_three_stages("")));
    let day = resumed.run(&["--max-steps", &before.to_string()])["time"].clone();
    let options = CHANGES.map(|change| ["--set", change]).concat();
    resumed.run(&[&options[..], &["--resume", "--max-steps", "3"]].concat());
    let summary = resumed.run(&["--resume"]);
    assert_eq!(summary["state_hash"], hash);
    assert_eq!(resumed.events(), staged.events());
    assert_eq!(summary["changes"].as_array().unwrap().len(), CHANGES.len());
    assert_eq!(
        (&summary["changes"][3]["change"], &summary["changes"][3]["time"]),
        (&CHANGES[3].into(), &day)
    );
    hash
}

#[test]
fn a_stage_a_resume_and_a_program_make_the_same_change() {
    let hash = change_by_stage_and_resume(|case| case);
    let case = Case::new(&in_three_stages(""));
    assert_ne!(case.run(&[])["state_hash"], hash);
    let mut simulation = run_of(&case).force().start().unwrap();
    (0..2).for_each(|_| simulation.advance_by(Span::Stage).unwrap());
    simulation.set(&CHANGES).unwrap();
    simulation.advance_by(Span::Steps(4)).unwrap();
    simulation.save().unwrap();
    simulation.advance_by(Span::AllStages).unwrap();
    assert_eq!(simulation.state_hash().unwrap(), hash);
    drop(simulation);
    assert_eq!(case.run(&["--resume"])["state_hash"], hash);
}

#[cfg(feature = "mpi")]
#[test]
fn a_stage_and_a_resume_make_the_same_change_on_two_ranks() {
    change_by_stage_and_resume(|case| case.on_ranks(2));
}

/// Pebble 0 stays where it is, and fresh ones leave as soon as they have entered.
const METERED: &str = "gravity = [0, 0, 0]
    particles.a = { material = 'm', radius = 0.03, positions = [[0.3, 0.4, 1]] }
    inlets.in = { region = { shape = 'box', min = [0, 0, -5], max = [1, 1, -4] }, mix = 'a', rate = 400 }
    outlets.out = { below = -1, rate = 100 }
    fuel = { pebbles_per_day = 4, exposure = 1 }
";

#[test]
fn stages_end_on_days_and_a_core_burns_without_refuelling() {
    let case = case(&format!(
        "{METERED}
        output.every = 0.05
        stages = [
            {{ until.day = 2.6 }},
            {{ until.day = 10, without = ['out'], set.fuel.exposure = {{ file = 'flux.csv' }} }},
            {{ until.days = 2, set.fuel.pebbles_per_day = 10, set.fuel.exposure = 100 }},
            {{ until.days = 8, duration = 0.2, without = ['out'] }},
            {{ until.day = 1 }},
        ]"
    ));
    case.write("flux.csv", "r,z,value\n0,0,0\n1,0,20\n");
    let summary = case.run(&[]);
    assert_eq!((number(&summary["day"]), number(&summary["removed"])), (20.0, 11.0 + 20.0));
    let pebble = case.bodies();
    assert_near(pebble.row(0).number("exposure"), 2.75 + 7.25 * 10.0 + 10.0 * 100.0, 1e-9);
    assert_eq!(pebble.row(0).number("days"), 20.0);
    let series = case.series();
    let in_stage = |stage: f64| series.rows().filter(move |row| row.number("stage") == stage);
    assert_eq!([1.0, 4.0].map(|stage| in_stage(stage).count()), [1, 1]);
    let start = in_stage(2.0).next_back().unwrap().number("time");
    for row in in_stage(3.0) {
        assert_near(row.number("day"), 12.0 + 40.0 * (row.number("time") - start), 1e-9);
    }
    repeats(&case, in_stage(0.0).count() as u64 + 3);

    // The stored scene names the stage's file in full.
    let copy = Case::new(&std::fs::read_to_string(case.path("out/resolved-scene.toml")).unwrap());
    assert_eq!(copy.run(&[])["state_hash"], summary["state_hash"]);
}

#[test]
fn a_resume_keeps_earlier_overrides_and_the_latest_change_holds() {
    let stages = "stages = [{ until.days = 1 }, { until.days = 20, set.fuel.exposure = 10 }]";
    let scene = |exposure: &str| format!("{}{stages}", METERED.replace("exposure = 1", exposure));
    let case = case(&scene("exposure = 1"));
    // Pebble 0 gains this much in a day, during the 30 steps of a resume with these options.
    let rate = |options: &[&str]| {
        let now = || (case.bodies().row(0).number("exposure"), number(&case.summary()["day"]));
        let (before, day) = now();
        case.run(&[options, &["--resume", "--max-steps", "3"]].concat());
        assert!(now().1 > day);
        (now().0 - before) / (now().1 - day)
    };
    let first = ["--set", "seed=7", "--set", "fuel.exposure=2", "--set", "solver.step=0.005"];
    case.run(&[&first[..], &["--max-steps", "0"]].concat());
    assert_eq!(rate(&[]), 2.0);
    case.try_run(&["--resume", "--max-steps", "10"]).expect(0).says(&["keeping --set seed=7"]);
    assert_eq!(rate(&first), 10.0, "a repeated option does not undo the stage's");
    assert_eq!(rate(&["--set", "fuel.exposure=3"]), 3.0);
    assert_eq!(rate(&[]), 3.0);
    assert_eq!(rate(&["--set", "fuel.exposure=2"]), 2.0);
    let text = std::fs::read_to_string(case.path(SCENE)).unwrap();
    case.write(
        SCENE,
        text.replace("exposure = 1 ", "exposure = 5 ").replace("exposure = 10", "exposure = 6"),
    );
    assert_eq!(rate(&[]), 6.0, "an edit of the file is the later word");

    // Each cycle adds a stage and a file of burnups, and names nothing else.
    for (stage, burnup) in [(2, 30.0), (3, 40.0)] {
        case.write("cycle.csv", format!("id,burnup\n0,{burnup}\n"));
        let more = format!("stages.{stage}={{ until.days = 1 }}");
        case.run(&["--resume", "--set", &more, "--set", "fuel.burnup.file=cycle.csv"]);
        assert_eq!(case.bodies().row(0).number("burnup"), burnup);
    }
    std::fs::remove_file(case.path("cycle.csv")).unwrap();
    assert_eq!(case.run(&["--resume"])["day"], 23.0);
}

#[test]
fn what_cannot_change_is_refused_by_name() {
    let case = case(&format!(
        "{METERED}particles.b = {{ material = 'm', radius = 0.05 }}\nstages = [{{ until.day = 1 }}]"
    ));
    refuses(
        &case,
        &[
            ("stages.0.set.seed=2", "`stages.0.set.seed` cannot change between stages"),
            ("stages.0.set.materials.m.density=2", "`stages.0.set.materials.m.density` cannot"),
            ("stages.0.set.outlets.ot.rate=2", "did you mean `out`"),
            ("stages.1={ duration = 1, set.outlets.out.rate = nan }", "a finite number"),
            ("stages.0.set.inlets.in.mix=b", "larger or smaller"),
            ("fuel={}", "`stages.0.until` counts in reactor days"),
            ("stages.0.until.days=2", "{ day = DAY }"),
        ],
    );
    // The pebbles of the checkpoint would be too large for the search.
    case.run(&["--set", "inlets.in.mix=b", "--max-steps", "3"]);
    let text = std::fs::read_to_string(case.path(SCENE)).unwrap();
    case.write(SCENE, text.replace("mix = 'a'", "mix = { a = 1 }"));
    case.try_run(&["--resume"]).expect(2).says(&["larger or smaller"]);
}
