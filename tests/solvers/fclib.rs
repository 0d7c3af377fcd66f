//! `scree fclib`, and saving a step for it.

use super::scenes::ball;
use crate::common::*;
use scree_core::model::Method;
use std::collections::BTreeMap;

#[derive(Clone)]
enum Data {
    Whole(Vec<i32>),
    Real(Vec<f64>),
    /// So many reals, which take no room in the file.
    Unwritten(usize),
}

use Data::{Real, Unwritten, Whole};

/// An HDF5 file in the making.
#[derive(Clone, Default)]
struct Datasets(BTreeMap<String, Data>);

impl Datasets {
    fn with(mut self, path: &str, data: Data) -> Self {
        self.0.insert(path.into(), data);
        self
    }

    /// `storage` is -1 for columns, -2 for rows and 0 for triplets, each of which comes in halves.
    fn matrix(self, name: &str, rows: &[&[f64]], storage: i32) -> Self {
        let (m, n) = (rows.len() as i32, rows[0].len() as i32);
        let places = (0..m).flat_map(|row| (0..n).map(move |column| (row, column)));
        let mut entries: Vec<_> =
            places.map(|(i, j)| (i, j, rows[i as usize][j as usize])).collect();
        entries.retain(|entry| entry.2 != 0.0);
        if storage == -2 {
            entries.iter_mut().for_each(|(i, j, _)| std::mem::swap(i, j));
        }
        entries.sort_by_key(|&(_, line, _)| line);
        let before = |line| entries.iter().filter(|entry| entry.1 < line).count() as i32;
        let mut p: Vec<i32> = (0..=if storage == -2 { m } else { n }).map(before).collect();
        if storage == 0 {
            entries = entries.repeat(2).into_iter().map(|(i, j, x)| (i, j, 0.5 * x)).collect();
            p = entries.iter().map(|entry| entry.1).collect();
        }
        let nz = if storage == 0 { entries.len() as i32 } else { storage };
        let at = |part: &str| format!("{name}/{part}");
        let sizes = [("m", m), ("n", n), ("nz", nz), ("nzmax", 1000)].into_iter();
        sizes
            .fold(self, |all, (part, size)| all.with(&at(part), Whole(vec![size])))
            .with(&at("p"), Whole(p))
            .with(&at("i"), Whole(entries.iter().map(|entry| entry.0).collect()))
            .with(&at("x"), Real(entries.iter().map(|entry| entry.2).collect()))
    }

    fn save(&self, case: &Case, root: &str) {
        let file = hdf5::File::create(case.path("problem.hdf5")).unwrap();
        for (name, data) in &self.0 {
            let (builder, path) = (file.new_dataset_builder(), format!("{root}/{name}"));
            match data {
                Whole(numbers) => builder.with_data(numbers).create(&*path).unwrap(),
                Real(numbers) => builder.with_data(numbers).create(&*path).unwrap(),
                Unwritten(count) => builder.empty::<f64>().shape(*count).create(&*path).unwrap(),
            };
        }
        // Until it is closed, a process that another test starts may inherit its lock.
        file.close().unwrap();
        std::fs::copy(case.path("problem.hdf5"), case.path("copy")).unwrap();
        std::fs::rename(case.path("copy"), case.path("problem.hdf5")).unwrap();
    }
}

/// A contact that sticks. `W` is not symmetric, so that rows and columns cannot be mixed up.
fn local(storage: i32) -> Datasets {
    let w: [&[f64]; 3] = [&[2.0, 0.5, 0.0], &[0.25, 3.0, 0.0], &[0.0, 0.125, 4.0]];
    (Datasets::default().matrix("W", &w, storage).with("spacedim", Whole(vec![3])))
        .with("vectors/q", Real(vec![-4.25, -2.0, 0.9375]))
        .with("vectors/mu", Real(vec![0.5]))
}

const STUCK: [f64; 3] = [2.0, 0.5, -0.25];

/// The sliding ball, with velocities `v_x + v_z`, `v_z`, `v_y` and two spins: `M` is not diagonal.
fn global(storage: i32) -> Datasets {
    let mass: [&[f64]; 5] = [
        &[1.0, -1.0, 0.0, 0.0, 0.0],
        &[-1.0, 2.0, 0.0, 0.0, 0.0],
        &[0.0, 0.0, 1.0, 0.0, 0.0],
        &[0.0, 0.0, 0.0, 0.4, 0.0],
        &[0.0, 0.0, 0.0, 0.0, 0.4],
    ];
    let h: [&[f64]; 5] =
        [&[0.0, 1.0, 0.0], &[1.0, -1.0, 0.0], &[0.0, 0.0, 1.0], &[0.0, 1.0, 0.0], &[0.0, 0.0, 1.0]];
    (Datasets::default().matrix("M", &mass, storage).matrix("H", &h, storage))
        .with("spacedim", Whole(vec![3]))
        .with("vectors/f", Real(vec![2.0, -2.05, 0.0, 0.0, 0.0]))
        .with("vectors/w", Real(vec![-0.0481, 0.0, 0.0]))
        .with("vectors/mu", Real(vec![0.2]))
}

fn fclib(case: &Case, options: &[&str]) -> Exit {
    case.scree(&[&["fclib", "problem.hdf5", "--output", "r.txt"], options].concat())
}

fn reactions(case: &Case) -> Vec<f64> {
    let text = std::fs::read_to_string(case.path("r.txt")).unwrap();
    text.lines().map(|line| line.parse().unwrap()).collect()
}

#[track_caller]
fn assert_reactions(case: &Case, expected: [f64; 3]) {
    let found = reactions(case);
    assert_eq!(found.len(), 3);
    found
        .into_iter()
        .zip(expected)
        .for_each(|(found, expected)| assert_near(found, expected, 1e-6));
}

fn reported(exit: &Exit, label: &str) -> String {
    exit.stdout.lines().find_map(|line| line.strip_prefix(label)).unwrap().trim().into()
}

#[test]
fn every_storage_of_both_forms_is_solved_by_every_method() {
    let case = Case::new("");
    let forms = [
        ("fclib_local", local as fn(_) -> _, STUCK),
        ("fclib_global", global, [0.0981, -0.01962, 0.0]),
    ];
    for (root, problem, expected) in forms {
        for storage in [-1, -2, 0] {
            problem(storage).save(&case, root);
            assert_eq!(reported(&fclib(&case, &[]).expect(0), "status"), "converged");
            assert_reactions(&case, expected);
        }
        for method in Method::ALL {
            fclib(&case, &["--method", method.name()]).expect(0);
            assert_reactions(&case, expected);
        }
    }
}

#[test]
fn a_missed_tolerance_fails_with_the_best_reactions_and_their_standard_error() {
    let case = Case::new("");
    local(-1).save(&case, "fclib_local");
    let options = ["--method", "jacobi", "--iterations", "2", "--history", "history.csv"];
    let exit = fclib(&case, &options).expect(1).says(&["out of iterations", "--iterations"]);
    // So near a contact that sticks, the natural map is the velocity with De Saxcé's term.
    let [n, s, t] = reactions(&case)[..] else { panic!() };
    let u = [2.0 * n + 0.5 * s - 4.25, 0.25 * n + 3.0 * s - 2.0, 0.125 * s + 4.0 * t + 0.9375];
    let slip = u[1].hypot(u[2]);
    let error = (u[0] + 0.5 * slip).hypot(slip) / 4.25_f64.hypot(2.0).hypot(0.9375);
    assert_near(reported(&exit, "error").parse().unwrap(), error, 1e-6 * error);
    let history = Table::parse(&std::fs::read_to_string(case.path("history.csv")).unwrap());
    assert_near(history.rows().last().unwrap().number("error"), error, 1e-9);

    fclib(&case, &["--time-limit", "1e-9"]).expect(1).says(&["out of time"]);
}

#[test]
fn a_bad_file_is_refused_by_its_dataset() {
    let case = Case::new("");
    case.write("r.txt", "kept");
    let locals = [
        (-1, "spacedim", Whole(vec![2])),
        (-1, "V", Whole(vec![0])),
        (-1, "vectors/mu", Real(vec![-0.1])),
        (-1, "vectors/q", Real(vec![0.0, f64::NAN, 0.0])),
        (-1, "vectors/q", Real(vec![0.0; 4])),
        (-1, "W/m", Whole(vec![i32::MAX])),
        (-1, "W/n", Whole(vec![3, 3])),
        (-1, "W/nz", Whole(vec![-3])),
        (-1, "W/p", Whole(vec![0, 5, 2, 6])),
        (-2, "W/p", Whole(vec![0, 2, 4, i32::MAX])),
        (-2, "W/p", Whole(vec![0, 2])),
        (-1, "W/i", Whole(vec![0, 1, 0, 1, 3, 2])),
        (-1, "W/i", Real(vec![0.5; 6])),
        (0, "W/p", Whole(vec![-1; 12])),
        (0, "W/x", Real(vec![1.0; 11])),
        (-1, "W/x", Real(vec![-1.0; 6])),
        (-1, "W/x", Real(vec![f64::INFINITY; 6])),
    ];
    let refused = |problem: Datasets, root: &str, name: &str| {
        problem.save(&case, root);
        fclib(&case, &[]).expect(2).says(&["problem.hdf5", &format!("/{root}{name}")]);
    };
    for (storage, name, data) in locals {
        refused(local(storage).with(name, data), "fclib_local", &format!("/{name}"));
    }
    for (name, _) in global(0).0.into_iter().filter(|(name, _)| !name.ends_with("nzmax")) {
        let mut problem = global(0);
        problem.0.remove(&name);
        refused(problem, "fclib_global", &format!("/{name}: is missing"));
    }
    let masses = |values: [f64; 7]| global(-1).with("M/x", Real(values.into()));
    refused(masses([1.0, -1.0, -1.0, 2.0, 0.0, 0.4, 0.4]), "fclib_global", "/M: is not positive");
    refused(masses([1.0, -1.0, 0.0, 2.0, 1.0, 0.4, 0.4]), "fclib_global", "/M: is not symmetric");
    refused(global(-1), "fclib_global_rolling", ": rolling friction");
    case.write("problem.hdf5", "not HDF5");
    fclib(&case, &[]).expect(2).says(&["problem.hdf5", "HDF5"]);
    assert_eq!(std::fs::read(case.path("r.txt")).unwrap(), b"kept");
}

#[test]
fn a_small_file_that_claims_a_large_dataset_is_refused_unread() {
    let case = Case::new("");
    for (count, fault) in [(250_000_000, "cannot hold"), (1 << 40, "limit of 300000000")] {
        local(-1).with("W/x", Unwritten(count)).save(&case, "fclib_local");
        fclib(&case, &[]).expect(2).says(&["/fclib_local/W/x", fault]);
    }
}

#[test]
fn bad_options_are_refused_and_the_problem_is_never_overwritten() {
    let case = Case::new("");
    local(-1).save(&case, "fclib_local");
    for options in [
        ["--output", "./problem.hdf5"],
        ["--history", "problem.hdf5"],
        ["--history", "r.txt"],
        ["--output", "nowhere/r.txt"],
        ["--tolerance", "nan"],
        ["--time-limit", "0"],
        ["--method", "newton"],
        ["--relaxation", "1.5"],
        ["--krylov", "--method=admm"],
    ] {
        fclib(&case, &options).expect(2).says(&options[..1]);
        assert!(!case.path("r.txt").exists());
    }
    fclib(&case, &[]).expect(0);
}

const SAVE: [&str; 5] = ["--backend", "cpu", "--force", "--save-fclib", "problem.hdf5"];

#[test]
fn a_saved_step_of_the_ball_has_its_impulse() {
    let case = Case::new(&ball());
    case.try_run(&["--save-fclib", "scene.toml"]).expect(2).says(&["--save-fclib", ".hdf5"]);
    case.try_run(&["--save-fclib", "nowhere/a.hdf5"]).expect(2).says(&["folder"]);
    let sticky = Case::new(include_str!("../../configs/soil/repose.toml"));
    sticky.try_run(&SAVE).expect(2).says(&["--save-fclib", "laws beyond"]);
    assert!(!case.path(OUT).exists());
    // In the thirtieth step it stops slipping.
    let last = 2.0 - 29.0 * 0.01962 - 10.0 / 7.0;
    for (steps, friction) in [("0", 0.01962), ("29", last), ("35", 0.0)] {
        case.run(&[&SAVE[..], &["--max-steps", steps]].concat());
        fclib(&case, &[]).expect(0);
        let [normal, s, t] = reactions(&case)[..] else { panic!() };
        assert_near(normal, 0.0981, 1e-7);
        assert_near(s.hypot(t), friction, 1e-7);
    }
}

#[cfg(feature = "mpi")]
#[test]
fn a_step_saved_from_four_ranks_is_that_of_one() {
    // Under the convex law the objective, r·q / 2, is unique.
    let [one, four] = [Case::new(""), Case::new("").on_ranks(4)].map(|case| {
        case.write(SCENE, super::scenes::crystal(6, 3));
        case.run(&[&SAVE[..], &["--max-steps", "0"]].concat());
        fclib(&case, &["--friction-law", "convex"]).expect(0);
        let file = hdf5::File::open(case.path("problem.hdf5")).unwrap();
        let q: Vec<f64> = file.dataset("fclib_local/vectors/q").unwrap().read_raw().unwrap();
        (q.len(), reactions(&case).iter().zip(q).map(|(r, q)| r * q).sum::<f64>())
    });
    assert!(one.1 < -1.0 && one.0 == four.0, "{one:?} {four:?}");
    assert_near(four.1, one.1, -1e-6 * one.1);
}
