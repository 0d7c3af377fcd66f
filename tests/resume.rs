//! Stopping and going on changes nothing, and what cannot go on is refused.

use crate::common::*;
use std::fs;

fn stopped_after(steps: &[&str]) -> Case {
    let case = Case::new(REFUELLING);
    for steps in steps {
        case.run(&["--resume", "--max-steps", steps]);
    }
    case
}

#[track_caller]
fn assert_refused_untouched(case: &Case, options: &[&str], says: &[&str]) {
    let before = case.files();
    case.try_run(&[options, &["--max-steps", "1"]].concat()).expect(2).says(says);
    assert!(case.files() == before, "the refused run changed the folder");
}

#[test]
fn two_thousand_refuelling_steps_equal_two_times_a_thousand() {
    let case = stopped_after(&["1000"]);
    let halfway = case.summary();
    assert_eq!((&halfway["status"], &halfway["steps"]), (&"stopped".into(), &1000.into()));
    assert_eq!(case.frame_times().last(), Some(&number(&halfway["time"])));

    let end = case.run(&["--resume", "--max-steps", "1000"]);
    assert_eq!(end["steps"], 2000);
    for count in ["inserted", "removed"] {
        assert!(0.0 < number(&halfway[count]) && number(&halfway[count]) < number(&end[count]));
    }
    case.assert_as_if_unbroken();
}

#[test]
fn a_run_can_stop_after_any_step() {
    let series = stopped_after(&["200"]).series();
    let filling = series.rows().filter(|row| row.text("stage_name") == "fill").count();
    assert!(2 < filling && filling < 200);
    // At the start, and just before, at and after the change of stage.
    stopped_after(&["0", "1", &(filling - 2).to_string(), "1", "0", "1", "30"])
        .assert_as_if_unbroken();
}

#[test]
fn output_settings_do_not_change_the_trajectory() {
    let sparse = stopped_after(&["150"]);
    let dense = Case::new(REFUELLING);
    let every_step = ["--set", "output.every=1e-9", "--set", "output.checkpoint_seconds=0.01"];
    dense.run(&[&every_step[..], &["--max-steps", "150"]].concat());
    assert_eq!(dense.frame_times().len(), 151);
    assert_eq!(dense.summary()["state_hash"], sparse.summary()["state_hash"]);
    assert!(dense.series() == sparse.series());
}

#[test]
fn a_finished_run_stays_finished_until_it_gets_another_stage() {
    let short = ["--set", "stages.refuel.duration=0.1"];
    let case = Case::new(REFUELLING);
    assert_eq!(case.run(&short)["status"], "finished");
    let (finished, last) = (case.record(), case.bodies());
    case.run(&[&short[..], &["--resume"]].concat());
    case.record().assert_same(&finished);

    let longer = [&short[..], &["--set", "stages.2={ duration = 0.1 }"]].concat();
    assert_near(number(&case.run(&[&longer[..], &["--resume"]].concat())["time"]), 0.4, 1e-12);
    let unbroken = Case::new(REFUELLING);
    unbroken.run(&longer);
    assert_eq!(case.summary()["state_hash"], unbroken.summary()["state_hash"]);
    assert!(case.series() == unbroken.series() && case.events() == unbroken.events());
    // It keeps the frame with which it had finished.
    let mut times = unbroken.frame_times();
    times.insert(5, 0.2 + 0.1);
    assert_eq!(case.frame_times(), times);
    assert!(case.frame(5) == last);
}

#[test]
fn solver_and_output_settings_may_change_and_the_bodies_and_walls_may_not() {
    let case = stopped_after(&["10"]);
    for (change, name) in [
        ("materials.graphite.density=900", "density"),
        ("outlets.discharge.region.radius=0.1", "discharge"),
        ("outlets.dischrage.rate=5", "did you mean `discharge`"),
        ("outlets.discharge.rate=-5", "positive"),
        ("stages.fill.duration=0.3", "duration"),
    ] {
        assert_refused_untouched(&case, &["--resume", "--set", change], &[name]);
    }
    let changes = ["--set", "solver.max_overlap=0.004", "--set", "output.every=1"];
    assert_eq!(case.run(&[&changes[..], &["--resume", "--max-steps", "5"]].concat())["steps"], 15);
    let resolved = fs::read_to_string(case.path("out/resolved-scene.toml")).unwrap();
    assert!(resolved.contains("max_overlap = 0.004"), "{resolved}");
}

#[test]
fn a_folder_with_results_is_refused_without_resume_or_force() {
    assert_refused_untouched(&stopped_after(&["5"]), &[], &["--resume", "--force"]);
}

#[test]
fn force_replaces_our_files_and_keeps_all_others() {
    let case = stopped_after(&["30", "30"]);
    assert_refused_untouched(&case, &["--force", "--set", "gravity=1"], &["gravity"]);
    let others = ["out/notes.txt", "out/frames/1-2.h5", "out/checkpoints/step-one"];
    others.iter().for_each(|name| case.write(name, "mine"));
    assert_eq!(case.run(&["--force", "--max-steps", "7"])["steps"], 7);
    for name in others {
        assert_eq!(fs::read(case.path(name)).unwrap(), b"mine");
        fs::remove_file(case.path(name)).unwrap();
    }
    let fresh = stopped_after(&["7"]);
    assert_eq!(case.files().len(), fresh.files().len());
    case.record().assert_same(&fresh.record());
}

#[test]
fn a_damaged_newest_checkpoint_gives_way_to_the_one_before() {
    let damages: [fn(&std::path::Path); 4] = [
        |newest| fs::write(newest.join("head"), "").unwrap(),
        |newest| fs::remove_file(newest.join("part-00000")).unwrap(),
        |newest| {
            let mut part = fs::read(newest.join("part-00000")).unwrap();
            part[1000] ^= 1;
            fs::write(newest.join("part-00000"), part).unwrap();
        },
        |newest| {
            let older = newest.with_file_name("step-000000000080");
            fs::copy(older.join("part-00000"), newest.join("part-00000")).unwrap();
        },
    ];
    for damage in damages {
        let case = stopped_after(&["40", "40", "40"]);
        let [_, newest] = &case.checkpoints()[..] else { panic!("two should be kept") };
        damage(newest);
        case.try_run(&["--resume", "--max-steps", "60"]).expect(0).says(&["step 120 was damaged"]);
        assert_eq!(case.summary()["steps"], 140);
        case.assert_as_if_unbroken();
    }
}

#[test]
fn lost_or_damaged_checkpoints_are_refused() {
    let case = stopped_after(&["20", "20"]);
    for checkpoint in case.checkpoints() {
        fs::write(checkpoint.join("part-00000"), "").unwrap();
    }
    assert_refused_untouched(&case, &["--resume"], &["damaged", "--force"]);
    fs::remove_dir_all(case.path("out/checkpoints")).unwrap();
    assert_refused_untouched(&case, &["--resume"], &["gone", "--force"]);
    fs::remove_file(case.path("out/summary.json")).unwrap();
    assert_refused_untouched(&case, &["--resume"], &["gone", "--force"]);
}

#[test]
fn resume_rebuilds_a_lost_index_and_summary() {
    let case = stopped_after(&["50"]);
    case.write("out/results.vtkhdf", "not HDF5");
    fs::remove_file(case.path("out/summary.json")).unwrap();
    case.scree(&["info", OUT]).expect(1).says(&["results.vtkhdf", "--resume"]);
    case.run(&["--resume", "--max-steps", "0"]);
    case.assert_as_if_unbroken();
}

#[test]
fn a_moved_folder_reads_and_resumes() {
    let (first, moved) = (stopped_after(&["60"]), Case::new(REFUELLING));
    let record = first.record();
    fs::rename(first.path(OUT), moved.path(OUT)).unwrap();
    moved.record().assert_same(&record);
    moved.run(&["--resume", "--max-steps", "20"]);
    moved.assert_as_if_unbroken();
}

#[test]
fn results_do_not_depend_on_the_thread_count() {
    // Enough bodies that every pass is really shared out.
    let wide = REFUELLING
        .replace("[[0.1, 0], [0.2, 0.1], [0.2, 1.5]]", "[[1.3, 0], [1.3, 1.5]]")
        .replace("radius = 0.2, z = [0.1, 0.45]", "radius = 1.3, z = [0, 0.45]")
        .replace("count = 50", "count = 5000");
    let run_on = |threads| {
        let case = Case::new(&wide);
        let options = ["--set", "stages.fill.duration=0.15", "--set", "stages.refuel.duration=0.1"];
        let summary = case.run(&[&options[..], &["--threads", threads]].concat());
        assert_eq!(summary["threads"].to_string(), threads);
        case.record()
    };
    let one = run_on("1");
    run_on("2").assert_same(&one);
    run_on("3").assert_same(&one);
}
