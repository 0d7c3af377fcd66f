//! Whole runs on the GPU: the cases with known answers, refuelling, resuming and ranks.

use super::rig::StandIn::{Plain, Races};
use super::rig::{on_gpu, rerun};
use crate::common::*;
use scree_core::Vec3;

#[test]
fn the_cases_with_known_answers_pass() {
    rerun(Plain, &["physics::"]);
}

#[test]
fn moving_walls_dimples_coolant_and_wear_pass() {
    let cases = [
        "a_ball_on_a_belt",
        "a_ball_on_a_turntable",
        "a_shaken_floor_carries",
        "a_floor_follows_its_table",
        "each_kind_accelerates",
        "friction_is_the_tables",
        "wear_is_normal_force",
        "both_pebbles_of_a_contact_wear",
        "a_pebble_keeps_its_peak_load",
        "a_stored_replay_goes_on",
        "stages_change_gravity_coolant_and_friction",
        "a_stage_a_resume_and_a_program_make_the_same_change",
    ];
    rerun(Plain, &cases);
}

#[test]
fn a_program_drives_it() {
    rerun(Plain, &["api::"]);
}

#[test]
fn the_matrix_free_methods_pass() {
    rerun(Plain, &["every_method_slides", "every_method_bounces"]);
}

/// Under the convex law a bed's velocities are unique.
fn agree_with_the_cpu(case: &Case, keys: &[&str]) {
    let velocities = |backend: &str, key: &str| {
        let sets = ["solver.friction_law=convex", "solver.tolerance=1e-5", key];
        let options: Vec<_> = sets.iter().flat_map(|set| ["--set", set]).collect();
        let summary = case
            .run(&[&options[..], &["--force", "--max-steps", "1", "--backend", backend]].concat());
        assert_eq!(summary["unconverged_substeps"], 0);
        case.bodies().rows().flat_map(|row| [row.vector("v"), row.vector("w")]).flatten().collect()
    };
    let expected: Vec<f64> = velocities("cpu", "solver.method=pgs");
    for key in keys {
        let found: Vec<f64> = velocities("cuda", key);
        found.iter().zip(&expected).for_each(|(&found, &cpu)| assert_near(found, cpu, 1e-3));
    }
}

#[test]
fn the_matrix_free_methods_solve_a_periodic_bed() {
    let keys = ["solver.relaxation=1.3", "solver.method=jacobi", "solver.method=spg"];
    on_gpu(Plain, || agree_with_the_cpu(&Case::new(&crate::solvers::crystal(4, 2)), &keys));
}

#[cfg(feature = "mpi")]
#[test]
fn the_matrix_free_methods_solve_it_on_two_ranks() {
    let case = || Case::new(&crate::solvers::crystal(4, 2)).on_ranks(2);
    on_gpu(Plain, || agree_with_the_cpu(&case(), &["solver.method=ssor", "solver.method=apgd"]));
}

#[test]
fn the_matrix_free_methods_have_no_races() {
    on_gpu(Races, || {
        let case = Case::new(&crate::solvers::crystal(4, 3));
        for method in ["solver.method=ssor", "solver.method=apgd"] {
            let summary = case.run(&["--force", "--set", method, "--set", "solver.iterations=3"]);
            assert!(summary["backend"].as_str().unwrap().starts_with("cuda"));
            assert_eq!(summary["timing"]["sweeps"], 6);
        }
    });
}

#[test]
fn what_needs_a_matrix_takes_the_cpu_or_is_refused() {
    on_gpu(Plain, || {
        let case = Case::new(&crate::solvers::crystal(4, 1));
        for (options, name) in [
            (["--set", "solver.method=admm"], "admm"),
            (["--save-fclib", "a.hdf5"], "--save-fclib"),
        ] {
            case.try_run(&options).expect(2).says(&["--backend cuda", name]);
            let summary = case.run(&[&options[..], &["--force", "--backend", "auto"]].concat());
            assert_eq!(summary["backend"], "cpu");
            std::fs::remove_dir_all(case.path(OUT)).unwrap();
        }
    });
}

#[cfg(feature = "mpi")]
#[test]
fn the_cases_that_cross_ranks_pass() {
    let cases = [
        "ranks::contacts::",
        "a_pyramid_stays_put",
        "a_crowded_inlet_across",
        "two_pebbles_collide",
        "an_elastic_gas_keeps_its_energy_where",
    ];
    rerun(Plain, &cases);
}

/// The second half has its threads in another order.
fn refuel_in_two_halves(case: &Case) {
    case.run(&["--max-steps", "60"]);
    let mut second = case.run_command(&["--max-steps", "60", "--resume"]);
    Exit::from(second.env("SCREE_STAND_IN_SEED", "2").output().unwrap()).expect(0);
    case.assert_as_if_unbroken();
    let summary = case.summary();
    let [bodies, inserted, removed] =
        ["bodies", "inserted", "removed"].map(|key| number(&summary[key]));
    assert!(summary["backend"].as_str().unwrap().starts_with("cuda"));
    assert!(inserted > 5.0 && removed > 5.0 && summary["escaped"] == 0, "{summary}");
    assert_eq!(bodies, 80.0 + inserted - removed);
    assert!(number(&summary["max_overlap"]) < 2.0 * 0.005);
}

#[test]
fn refuelling_resumes_bit_for_bit() {
    on_gpu(Plain, || refuel_in_two_halves(&Case::new(REFUELLING)));
}

#[cfg(feature = "mpi")]
#[test]
fn refuelling_resumes_bit_for_bit_on_two_ranks() {
    on_gpu(Plain, || refuel_in_two_halves(&Case::new(REFUELLING).on_ranks(2)));
}

/// The stand-in's memory is the host's, so any MPI can take it.
#[cfg(feature = "mpi")]
#[test]
fn handing_mpi_the_devices_memory_changes_no_bit() {
    let case = Case::new(REFUELLING).on_ranks(2);
    let [staged, direct] = ["false", "true"].map(|aware| {
        let key = format!("parallel.cuda_aware={aware}");
        let mut run =
            case.run_command(&["--force", "--backend", "cuda", "--max-steps", "60", "--set", &key]);
        let counts = case.path(aware);
        Exit::from(Plain.serve(&mut run).env("SCREE_STAND_IN_COUNTS", &counts).output().unwrap())
            .expect(0);
        let copies =
            |rank: &str| number(&rank.parse::<serde_json::Value>().unwrap()["queued_copies"]);
        (case.summary(), std::fs::read_to_string(counts).unwrap().lines().map(copies).sum::<f64>())
    });
    assert_eq!(staged.0["state_hash"], direct.0["state_hash"]);
    let swaps = number(&staged.0["traffic"][0]["sweep_swaps"]);
    assert!(
        swaps > 100.0 && staged.1 - direct.1 == 4.0 * swaps,
        "{swaps}: {}, {}",
        staged.1,
        direct.1
    );
}

/// A frame is copied and written during the steps that follow it. That of a stop is not.
#[test]
fn a_frame_is_of_its_own_step() {
    on_gpu(Plain, || {
        let ranks = [1, 2].into_iter().filter(|&ranks| ranks == 1 || cfg!(feature = "mpi"));
        for ranks in ranks {
            let case = Case::new(REFUELLING);
            let case = if ranks > 1 { case.on_ranks(ranks) } else { case };
            let frame = |steps: &str| {
                case.run(&["--force", "--max-steps", steps, "--set", "output.every=1e-6"]);
                let export = ["export", OUT, "--output", "-", "--format", "csv", "--frame", "7"];
                case.scree(&export).expect(0).stdout
            };
            let (stopped, passed) = (frame("7"), frame("12"));
            assert!(stopped.lines().count() > 50 && stopped == passed);
        }
    });
}

#[test]
fn refuelling_has_no_races() {
    on_gpu(Races, || {
        let summary = Case::new(REFUELLING).run(&[
            "--max-steps",
            "12",
            "--set",
            "stages.0.duration=0.01",
            "--set",
            "outlets.discharge.region.z=[0, 0.2]",
        ]);
        assert!(
            number(&summary["removed"]) > 0.0 && number(&summary["inserted"]) > 0.0,
            "{summary}"
        );
    });
}

/// Without its contact forces the column would drop, and the floor's load swing by its weight.
#[test]
fn a_still_column_moves_between_cpu_and_gpu_without_a_jolt() {
    on_gpu(Plain, || {
        let positions: Vec<_> =
            (0..20).map(|layer| [0.0, 0.0, 0.03 + 0.06 * f64::from(layer)]).collect();
        let case = Case::new(&format!(
            "format = 1\n[materials.m]\ndensity = 1750\nfriction = 0.3\n\
             [walls.floor]\nmaterial = 'm'\nshape = 'plane'\npoint = [0, 0, 0]\nnormal = [0, 0, 1]\n\
             [particles.p]\nmaterial = 'm'\nradius = 0.03\npositions = {positions:?}\n\
             [[stages]]\nduration = 1000"
        ));
        let weight = 20.0 * 9.81 * 1750.0 * 4.0 / 3.0 * std::f64::consts::PI * 0.03f64.powi(3);
        case.run(&["--backend", "cpu", "--max-steps", "400"]);
        for backend in ["cuda", "cuda", "cpu", "cpu", "cuda"] {
            let summary = case.run(&["--backend", backend, "--resume", "--max-steps", "1"]);
            assert_near(number(&summary["wall_forces"]["floor"][2]), -weight, 1e-3 * weight);
        }
    });
}

/// Coulomb friction leaves a bed's forces undecided, so only sums over the flow can agree. Between
/// runs on the CPU that differ by rounding they spread by 5 %, and a friction of 0.2 lets 20 % more
/// out. So three beds are summed.
#[test]
fn a_hopper_drains_as_on_the_cpu_under_coulomb_friction() {
    on_gpu(Plain, || {
        let drain = |backend: &str, seed: u32| {
            let scene = "format = 1
                materials.m = { density = 1750, friction = 0.3 }
                outlets.out.below = -0.05
                stages = [{ duration = 0.8 }, { duration = 0.4, without = ['plug'] }]
                regions.fill = { shape = 'cylinder', radius = 0.24, z = [0, 1] }
                particles.pebble = { material = 'm', radius = 0.03, count = 400, region = 'fill' }
                [walls]
                plug = { material = 'm', shape = 'plane', point = [0, 0, 0], normal = [0, 0, 1] }
                hopper = { material = 'm', shape = 'revolved', profile = [[0.15, 0], [0.24, 0.2], [0.24, 2]] }";
            let case = Case::new(&format!("seed = {seed}\n{scene}"));
            case.run(&["--backend", "cpu", "--set", "stages=[{ duration = 0.8 }]"]);
            let summary = case.run(&["--backend", backend, "--resume"]);
            assert!(summary["backend"].as_str().unwrap().starts_with(backend));
            assert!(number(&summary["final_overlap"]) < 0.005 && summary["escaped"] == 0);
            let series = case.series();
            let integral = |column: &str| -> f64 {
                let draining = series.rows().filter(|step| step.number("stage") == 1.0);
                draining.map(|step| step.number(column) * step.number("duration")).sum()
            };
            Vec3::new(
                number(&summary["removed"]),
                integral("kinetic_energy"),
                integral("force_z.hopper"),
            )
        };
        let [cpu, gpu] =
            ["cpu", "cuda"].map(|it| (1..=3).map(|seed| drain(it, seed)).sum::<Vec3>());
        assert!(cpu[0] > 150.0, "{cpu:?}");
        for (index, tolerance) in [0.1, 0.12, 0.05].into_iter().enumerate() {
            assert_near(gpu[index] / cpu[index], 1.0, tolerance);
        }
    });
}
