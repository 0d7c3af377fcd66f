//! What the commands print and write.

use crate::common::*;
use std::fs;

/// One ball rests on the floor, and one falls beside it. Their names are hard on CSV.
const BALLS: &str = r#"
format = 1

[materials.steel]
density = 7800
friction = 0.3

[walls."=floor, \"east\""]
material = "steel"
shape = "box"
min = [0, -1, -1]
max = [3, 1, 0]

[particles."=SUM(A1)"]
material = "steel"
radius = 0.05
positions = [[2, 0, 0.05]]

[particles."a \"b\", c"]
material = "steel"
radius = 0.03
positions = [[-0.30000000000000004, 0, 0]]
velocities = [[0, 0.5, 0]]
spins = [[1, 2, 3]]

[outlets."@sink"]
below = -0.5

[[stages]]
name = "+drop"
duration = 0.5

[output]
every = 0.11
"#;

fn balls() -> Case {
    let case = Case::new(BALLS);
    case.run(&[]);
    case
}

#[test]
fn the_summary_series_and_events_tell_what_happened() {
    let case = balls();
    let summary = case.summary();
    assert_eq!(summary["status"], "finished");
    for (key, value) in
        [("bodies", 1), ("inserted", 0), ("removed", 1), ("escaped", 0), ("ranks", 1)]
    {
        assert_eq!(summary[key], value, "{key}");
    }
    assert_near(number(&summary["time"]), 0.5, 1e-12);
    let weight = 7800.0 * 4.0 / 3.0 * std::f64::consts::PI * 0.05_f64.powi(3) * 9.81;
    let floor = "=floor, \"east\"";
    assert_near(number(&summary["wall_forces"][floor][2]), -weight, 0.01 * weight);
    assert_near(number(&summary["wall_torques"][floor][1]), 2.0 * weight, 0.02 * weight);

    let series = case.series();
    let last = series.rows().next_back().unwrap();
    assert_eq!(series.len() as f64, number(&summary["steps"]));
    assert_eq!(last.number(&format!("force_z.{floor}")), number(&summary["wall_forces"][floor][2]));
    assert_eq!(last.number("kinetic_energy"), number(&summary["kinetic_energy"]));
    let worst = series.numbers("overlap").into_iter().fold(0.0, f64::max);
    assert_eq!(worst, number(&summary["max_overlap"]));

    let events = case.events();
    let exit = events.row(0);
    assert_eq!((events.len(), exit.text("event"), exit.text("id")), (1, "outlet", "1"));
    assert_near(exit.number("time"), (2.0 * 0.5 / 9.81_f64).sqrt(), 0.02);
}

#[test]
fn a_frame_is_taken_at_the_first_step_that_reaches_its_time() {
    let case = balls();
    let steps = case.series().numbers("time");
    let first_after = |time: f64| *steps.iter().find(|&&step| step >= time - 1e-12).unwrap();
    let later = [0.11, 0.22, 0.33, 0.44, 0.5].map(first_after);
    assert_eq!(case.frame_times(), [&[0.0], &later[..]].concat());
}

#[test]
fn csv_has_full_precision_and_either_unit() {
    let case = balls();
    let frame = case.frame(0);
    assert_eq!(frame.numbers("id"), [0.0, 1.0]);
    assert_eq!(frame.row(1).vector(""), [-0.30000000000000004, 0.0, 0.0]);
    assert_eq!(frame.row(1).vector("w"), [1.0, 2.0, 3.0]);

    let frame = case.export(&["--format", "csv", "--frame", "0", "--units", "cm"]);
    let ball = frame.row(1);
    assert_eq!((ball.number("radius"), ball.number("vy"), ball.number("wz")), (3.0, 50.0, 3.0));
    assert_eq!(frame.row(0).number("x"), 200.0);
}

#[test]
fn names_stay_text_in_csv() {
    let case = balls();
    let frame = case.frame(0);
    assert_eq!([0, 1].map(|row| frame.row(row).text("kind")), ["'=SUM(A1)", "a \"b\", c"]);
    assert_eq!(case.events().row(0).text("place"), "'@sink");
    assert_eq!(case.series().row(0).text("stage_name"), "'+drop");
}

#[test]
fn a_failed_export_leaves_the_old_file_and_the_results() {
    let case = balls();
    let export =
        |options: &[&str]| case.scree(&[&["export", OUT, "--format", "csv"], options].concat());
    export(&["--output", "bed.csv"]).expect(0);
    let written = fs::read_to_string(case.path("bed.csv")).unwrap();
    assert_eq!(Table::parse(&written), case.bodies());

    export(&["--output", "bed.csv", "--frame", "6"]).expect(2).says(&["no frame 6", "0 to 5"]);
    export(&["--output", "out/results.vtkhdf"]).expect(2).says(&["one of the results"]);
    export(&["--output", "nowhere/bed.csv"]).expect(2).says(&["does not exist"]);
    export(&["--output", OUT]).expect(2).says(&["is a folder"]);

    let lost = case.segments().pop().unwrap();
    fs::remove_file(&lost).unwrap();
    let name = lost.file_name().unwrap().to_str().unwrap();
    export(&["--output", "bed.csv"]).expect(1).says(&[name, "missing"]);
    case.scree(&["info", OUT]).expect(1).says(&[name, "missing"]);
    assert_eq!(fs::read_to_string(case.path("bed.csv")).unwrap(), written);
    assert_eq!(case.frame(0).len(), 2);
}

#[test]
fn export_adds_to_a_stream_and_stops_quietly_when_its_reader_does() {
    let case = balls();
    let export = |output| case.command(&["export", OUT, "--format", "csv", "--output", output]);
    case.write("log", "before\n");
    let log = fs::File::options().append(true).open(case.path("log")).unwrap();
    assert!(export("/dev/stdout").stdout(log).status().unwrap().success());
    assert!(fs::read_to_string(case.path("log")).unwrap().starts_with("before\nid,kind,"));

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(Exit::from(export("-").stdout(writer).output().unwrap()).expect(0).stderr, "");
}

#[test]
fn info_and_check_describe_and_check_writes_nothing() {
    let case = Case::new(REFUELLING);
    let check = case.scree(&["check", SCENE]).expect(0).stdout;
    for part in ["80 (50 fuel, 30 moderator)", "substeps", "memory"] {
        assert!(check.contains(part), "{check}");
    }
    assert_eq!(case.path("").read_dir().unwrap().count(), 1);
    case.scree(&["info", OUT]).expect(2).says(&["no results"]);

    let summary = case.run(&["--max-steps", "3"]);
    let info = case.scree(&["info", OUT]).expect(0).stdout;
    for part in ["stopped by --max-steps", "in 3 steps", summary["state_hash"].as_str().unwrap()] {
        assert!(info.contains(part), "{info}");
    }
}

#[test]
fn every_starter_is_valid_and_init_overwrites_nothing() {
    let case = Case::new("");
    let list = case.scree(&["init"]).expect(0).stdout;
    let names: Vec<_> = list.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert!(names.contains(&"htr10"), "{list}");
    for name in names {
        case.scree(&["init", name, "new folder"]).expect(0);
        // Strewing all of the truck's grains takes minutes.
        let fewer: &[&str] =
            if name == "truck" { &["--set", "particles.gravel.count=100"] } else { &[] };
        case.scree(&[&["check", &format!("new folder/{name}.toml")], fewer].concat()).expect(0);
    }
    case.write("htr10.toml", "mine");
    case.scree(&["init", "htr10"]).expect(2).says(&["htr10.toml exists"]);
    assert_eq!(fs::read(case.path("htr10.toml")).unwrap(), b"mine");
    case.scree(&["init", "htr11"]).expect(2).says(&["htr10"]);
}

#[test]
fn bad_options_are_refused_before_the_folder_is_made() {
    let case = Case::new(BALLS);
    for (options, says) in [
        (&["--backend", "tpu"][..], "cuda"),
        (&["--threads", "0"], "--threads"),
        (&["--walltime", "1:30"], "HH:MM:SS"),
        (&["--resume", "--force"], "--force"),
    ] {
        case.try_run(options).expect(2).says(&[says]);
        assert!(!case.path(OUT).exists());
    }
    case.scree(&["run", SCENE, "--out", "scene.toml/out"])
        .expect(2)
        .says(&["a file is in the way"]);
    case.try_run(&["--backend", "auto"]).expect(0).says(&["auto chose"]);
}

#[test]
fn a_scene_too_large_for_memory_is_refused() {
    let case = Case::new(REFUELLING);
    let region = "particles.fuel.region={ shape = 'box', min = [1, 1, 1], max = [900, 900, 900] }";
    let options = ["--set", "particles.fuel.count=100000000000", "--set", region];
    case.try_run(&options).expect(2).says(&["scene.toml:", "memory"]);
    assert!(!case.path(OUT).exists());
}

#[test]
fn a_missed_overlap_target_is_reported() {
    let case = Case::new(REFUELLING);
    let crude = ["--set", "solver={ max_overlap = 1e-6, step = 0.005, substeps = 1 }"];
    let exit = case.try_run(&[&crude[..], &["--max-steps", "100"]].concat()).expect(0);
    exit.says(&["warning", "more than twice solver.max_overlap"]);
    let summary = case.summary();
    assert!(number(&summary["max_overlap"]) > 2e-6);
    assert!(summary["warnings"].to_string().contains("max_overlap"));
}

#[test]
fn the_rust_api_runs_as_the_command_does() {
    let case = Case::new(REFUELLING);
    let run = scree::Run::new(case.path(SCENE), case.path(OUT)).threads(1.try_into().unwrap());
    let run = run.max_steps(20);
    assert_eq!(run.execute().map(|outcome| (outcome.finished, outcome.steps)), Ok((false, 20)));
    assert!(matches!(run.execute(), Err(scree::Error::BadInput(_))));
    assert_eq!(run.resume().set("output.checkpoint_seconds=5").execute().unwrap().steps, 40);
    case.assert_as_if_unbroken();
}

#[cfg(feature = "mpi")]
#[test]
fn a_state_reads_the_same_from_any_rank_count() {
    // More bodies than go to rank 0 at once, with ids that are neither dense nor in any order.
    let count = 40_000_u64;
    let rows = (0..count).map(|n| {
        let [x, y, z] = [n % 40, n / 40 % 40, n / 1600].map(|cell| cell as f64 * 0.1);
        format!("{},{x},{y},{z}\n", (n * 7919 % count).pow(3))
    });
    let bed = format!("id,x,y,z\n{}", rows.collect::<String>());
    let scene = "format = 1
        materials.graphite = { density = 1750, friction = 0.3 }
        particles.bed = { material = 'graphite', radius = 0.03, file = 'bed.csv' }
        stages = [{ duration = 1 }]";
    let stopped = |case: Case| {
        case.write("bed.csv", &bed);
        (case.run(&["--max-steps", "0"])["state_hash"].clone(), case.bodies(), case)
    };
    let (hash, bodies, alone) = stopped(Case::new(scene));
    assert!(bodies.numbers("id").into_iter().eq((0..count).map(|n| n.pow(3) as f64)));
    let (shared_hash, shared_bodies, _) = stopped(Case::new(scene).on_ranks(3));
    assert_eq!(shared_hash, hash);
    assert!(shared_bodies == bodies);
    assert_eq!(alone.on_ranks(3).run(&["--resume", "--max-steps", "0"])["state_hash"], hash);
}
