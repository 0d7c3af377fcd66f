//! Driving a simulation from Rust.

use crate::common::*;
use scree::{Backend, Error, Passage, Run, Simulation, Span};
use std::num::NonZeroUsize;

/// Ends [`REFUELLING`] after 0.5 s.
pub const SHORT: &str = "stages.refuel.duration=0.3";

pub fn run_of(case: &Case) -> Run {
    on_test_backend(Run::new(case.path(SCENE), case.path(OUT)))
}

fn in_memory(case: &Case) -> Run {
    on_test_backend(Run::in_memory(case.path(SCENE)))
}

fn on_test_backend(run: Run) -> Run {
    let gpu = std::env::var("SCREE_TEST_BACKEND").is_ok_and(|backend| backend == "cuda");
    run.backend(if gpu { Backend::Cuda } else { Backend::Cpu }).threads(NonZeroUsize::MIN)
}

#[track_caller]
fn refusal<T: std::fmt::Debug>(result: Result<T, Error>) -> String {
    match result {
        Err(Error::BadInput(text)) => text,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_driven_scene_leaves_the_command_lines_results() {
    let (command, driven) = (Case::new(REFUELLING), Case::new(REFUELLING));
    let summary = command.run(&["--set", SHORT]);
    let mut simulation = run_of(&driven).set(SHORT).start().unwrap();
    let mut events = Vec::new();
    for span in
        [Span::Steps(3), Span::Stage, Span::Seconds(0.05), Span::Removed(2), Span::AllStages]
    {
        assert!(!simulation.outcome().finished);
        let advance = move || simulation.advance_by(span).map(|()| simulation);
        simulation = std::thread::spawn(advance).join().unwrap().unwrap();
        events.extend_from_slice(simulation.events());
        let now = simulation.outcome();
        match span {
            Span::Steps(steps) => assert_eq!(now.steps, steps),
            Span::Stage => assert_eq!(now.time, 0.2),
            Span::Seconds(_) => assert!((0.25..0.27).contains(&now.time)),
            Span::Removed(_) => {
                let exit = Passage::Outlet("discharge".into());
                assert_eq!(simulation.events().iter().filter(|it| it.passage == exit).count(), 2);
            }
            _ => assert!(now.finished),
        }
    }
    assert_eq!(simulation.state_hash().unwrap(), summary["state_hash"]);
    assert_eq!(simulation.backend(), summary["backend"]);
    assert!(matches!(simulation.advance_by(Span::Steps(1)), Err(Error::Failed(_))));
    simulation.save().unwrap();
    driven.record().assert_same(&command.record());

    let (ids, frame) = (simulation.ids().unwrap(), command.bodies());
    for (array, columns) in [
        ("position", &["x", "y", "z"][..]),
        ("spin", &["wx", "wy", "wz"]),
        ("orientation", &["qw", "qx", "qy", "qz"]),
        ("radius", &["radius"]),
        ("passes", &["passes"]),
        ("residence", &["residence"]),
    ] {
        let stored = frame.rows().flat_map(|row| columns.iter().map(move |name| row.number(name)));
        assert_eq!(simulation.read(array, &ids).unwrap(), stored.collect::<Vec<_>>(), "{array}");
    }

    let logged = command.events();
    assert_eq!(events.len(), logged.len());
    for (event, row) in events.iter().zip(logged.rows()) {
        assert_eq!((event.time, event.id as f64), (row.number("time"), row.number("id")));
        assert_eq!((event.kind.as_str(), event.position), (row.text("kind"), row.vector("")));
        assert_eq!(event.value("residence"), Some(row.number("residence")));
    }
}

#[test]
fn a_program_and_the_command_resume_each_others_checkpoints() {
    let case = Case::new(REFUELLING);
    case.run(&["--max-steps", "25"]);
    let mut simulation = run_of(&case).resume().start().unwrap();
    for _ in 0..2 {
        simulation.advance_by(Span::Steps(10)).unwrap();
        simulation.save().unwrap();
    }
    assert_eq!(case.summary()["reason"], "saved");
    case.try_run(&["--resume"]).expect(2).says(&["another"]);
    drop(simulation);
    let summary = case.run(&["--resume", "--max-steps", "10"]);

    let mut unbroken = in_memory(&case).start().unwrap();
    unbroken.advance_by(Span::Steps(55)).unwrap();
    assert_eq!(unbroken.state_hash().unwrap(), summary["state_hash"]);
    assert!(refusal(unbroken.save()).contains("result folder"));
    assert!(refusal(in_memory(&case).resume().start()).contains("result folder"));
    assert!(refusal(run_of(&case).start()).contains("already holds results"));
    assert_eq!(run_of(&case).force().max_steps(2).execute().unwrap().steps, 2);
}

/// Three spheres afloat, far apart. Number 2 leaves in the first step, for an inlet that is off.
pub const AFLOAT: &str = "format = 1
    gravity = [0, 0, 0]
    fields.temperature = 300
    materials.m = { density = 1750, friction = 0.3 }
    particles.a = { material = 'm', radius = 0.03, positions = [[0, 0, 1], [0, 1, 1], [0, 0, -1]] }
    outlets.out = { below = -0.5, to = 'top' }
    inlets.top.region = { shape = 'box', min = [1, 1, 1], max = [2, 2, 2] }
    stages = [{ duration = 0.5, without = ['top'] }, { duration = 0.5 }]";

/// `start` resumes [`AFLOAT`], or starts it the first time.
pub fn write_save_and_resume(start: impl Fn() -> Simulation) {
    let mut simulation = start();
    simulation.advance(0.1).unwrap();
    assert_eq!((simulation.ids().unwrap(), simulation.waiting_ids()), (vec![0, 1], vec![2]));
    let mass = simulation.read("mass", &[1]).unwrap()[0];
    // What is written after a checkpoint replaces it, though no step lies between.
    simulation.save().unwrap();
    simulation.write("temperature", &[2, 0], &[900.0, 450.0]).unwrap();
    simulation.write("velocity", &[0], &[0.0, 0.0, 0.5]).unwrap();
    simulation.apply_forces(&[1], &[[3.0 * mass, 0.0, 0.0]]).unwrap();
    simulation.save().unwrap();
    drop(simulation);

    let mut simulation = start();
    assert_eq!(simulation.read("temperature", &[2, 1, 0]).unwrap(), [900.0, 300.0, 450.0]);
    simulation.advance_by(Span::AllStages).unwrap();
    assert!(matches!(simulation.events(), [entry] if entry.value("temperature") == Some(900.0)));
    let velocities = simulation.read("velocity", &[1, 0]).unwrap();
    for (found, expected) in velocities.into_iter().zip([3.0 * 0.9, 0.0, 0.0, 0.0, 0.0, 0.5]) {
        assert_near(found, expected, 1e-4);
    }
    assert_near(simulation.read("position", &[0]).unwrap()[2], 1.45, 1e-5);
}

#[test]
fn what_is_written_by_id_acts_and_is_kept() {
    let case = Case::new(AFLOAT);
    write_save_and_resume(|| run_of(&case).resume().start().unwrap());
}

#[test]
fn bad_arguments_are_named_and_change_nothing() {
    let case = Case::new(AFLOAT);
    let [mut tried, mut untouched] = [0; 2].map(|_| in_memory(&case).start().unwrap());
    [&mut tried, &mut untouched].into_iter().for_each(|it| it.advance(0.1).unwrap());
    for (result, cause) in [
        (tried.read("temprature", &[0]).map(drop), "no array `temprature`"),
        (tried.read("radius", &[0, 7]).map(drop), "no particle with the id 7"),
        (tried.read("position", &[2]).map(drop), "particle 2 is waiting"),
        (tried.write("heat", &[0], &[1.0]), "no array `heat`"),
        (tried.write("radius", &[0], &[1.0]), "`radius` can only be read"),
        (tried.write("temperature", &[0, 7], &[1.0; 2]), "no particle with the id 7"),
        (tried.write("temperature", &[0, 0], &[1.0; 2]), "particle 0 is given twice"),
        (tried.write("temperature", &[0, 1], &[1.0, f64::NAN]), "particle 1 is not finite"),
        (tried.write("velocity", &[0, 1], &[1.0; 2]), "`velocity`: 2 ids take 6 values, not 2"),
        (tried.write("spin", &[0, 2], &[1.0; 6]), "particle 2 is waiting"),
        (tried.apply_forces(&[0, 1], &[[1.0; 3]]), "2 ids take as many forces, not 1"),
        (tried.apply_forces(&[0, 1], &[[1.0; 3], [f64::INFINITY; 3]]), "not finite"),
        (tried.apply_forces(&[0, 7], &[[1.0; 3]; 2]), "no particle with the id 7"),
        (tried.advance_by(Span::Seconds(f64::NAN)), "NaN"),
        (tried.advance_by(Span::Days(1.0)), "pebbles_per_day"),
    ] {
        let text = refusal(result);
        assert!(text.contains(cause), "{text}");
    }
    [&mut tried, &mut untouched].into_iter().for_each(|it| it.advance(0.6).unwrap());
    assert_eq!(tried.state_hash(), untouched.state_hash());
}

#[test]
fn a_failed_simulation_stores_nothing_more() {
    let case = Case::new(AFLOAT);
    let mut simulation = run_of(&case).start().unwrap();
    simulation.save().unwrap();
    simulation.write("velocity", &[0], &[1e200; 3]).unwrap();
    let failure = simulation.advance(0.1).unwrap_err();
    assert!(matches!(failure, Error::Failed(_)), "{failure}");
    assert_eq!(simulation.save(), Err(failure));
    drop(simulation);
    assert_eq!(case.run(&["--resume"])["kinetic_energy"], 0.0);
}

#[test]
fn a_stall_has_its_own_kind_and_warnings_are_returned() {
    let case = Case::new(
        "format = 1
        materials.m = { density = 1750, friction = 0.3 }
        domain = { min = [-1, -1, 0], max = [1, 1, 1] }
        particles.a = { material = 'm', radius = 0.03, positions = [[0, 0, 0.1]] }
        outlets.far.region = { shape = 'box', min = [0.5, 0.5, 0.5], max = [1, 1, 1] }
        stages = [{ until = { removed = 1 } }]",
    );
    let mut simulation = run_of(&case).start().unwrap();
    let stalled = simulation.advance_by(Span::AllStages);
    assert!(matches!(stalled, Err(Error::Stalled(why)) if why.contains("no particle is left")));
    assert!(matches!(simulation.events(), [event] if event.passage == Passage::Escape));
    assert!(matches!(simulation.warnings(), [text] if text.contains("particle 0 escaped")));
    simulation.save().unwrap();
    assert_eq!(case.summary()["escaped"], 1);
}

#[test]
fn the_public_types_cross_threads() {
    fn shared<T: Send + Sync + Unpin + 'static>() {}
    fn plain<T: Clone + std::panic::UnwindSafe + std::panic::RefUnwindSafe>() {}
    shared::<Simulation>();
    shared::<scree::World>();
    shared::<Run>();
    plain::<Run>();
}
