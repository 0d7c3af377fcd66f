//! Choosing a GPU, and what is said when one cannot be used. The stand-in plays each machine.

use super::rig::StandIn;
use crate::common::*;

fn run(case: &Case, backend: &str, machine: &[(&str, &str)]) -> Exit {
    let mut command = case.run_command(&["--backend", backend, "--max-steps", "3", "--force"]);
    StandIn::Plain.serve(&mut command);
    for (setting, value) in machine {
        command.env(format!("SCREE_STAND_IN_{setting}"), value);
    }
    command.output().unwrap().into()
}

#[test]
fn auto_takes_a_gpu_and_the_summary_tells_the_stand_in_from_a_real_one() {
    let case = Case::new(REFUELLING);
    let exit = run(&case, "auto", &[]).expect(0).says(&["auto chose", "GPU 0", "stand-in"]);
    assert!(!exit.stderr.contains("idle"));
    assert_eq!(case.summary()["backend"], "cuda-stand-in");
    run(&case, "cuda", &[("DEVICES", "4")]).expect(0).says(&["1 of 4 GPUs", "mpirun -n 4"]);
}

#[test]
fn a_machine_that_cannot_run_the_kernels_is_refused_with_the_remedy() {
    for (machine, remedy) in [
        (("DEVICES", "0"), "CUDA_VISIBLE_DEVICES"),
        (("VERSION", "11080"), "install driver 525"),
        (("CAPABILITY", "6"), "use a newer GPU"),
    ] {
        let case = Case::new(REFUELLING);
        run(&case, "cuda", &[machine]).expect(2).says(&["--backend cuda", remedy]);
        assert!(!case.path(OUT).exists());
        run(&case, "auto", &[machine]).expect(0).says(&[remedy]);
        assert_eq!(case.summary()["backend"], "cpu");
    }
}

#[test]
fn the_stand_in_has_no_device_unless_it_is_asked_for() {
    let case = Case::new(REFUELLING);
    let mut command = case.run_command(&["--backend", "auto", "--max-steps", "1"]);
    StandIn::Plain.serve(&mut command).env_remove("SCREE_STAND_IN_DEVICES");
    Exit::from(command.output().unwrap()).expect(0);
    assert_eq!(case.summary()["backend"], "cpu");
}

#[test]
fn a_scene_that_does_not_fit_is_refused_by_its_line() {
    let case = Case::new(REFUELLING);
    run(&case, "cuda", &[("KILOBYTES", "50")]).expect(2).says(&[
        "scene.toml:",
        "80 bodies",
        "more GPUs",
    ]);
    assert!(!case.path(OUT).exists());
}

#[test]
fn running_out_of_memory_later_is_an_error_too() {
    let case = Case::new(&REFUELLING.replace("rate = 3\ncount = 40", "rate = 3000\ncount = 4000"));
    let mut command = case.run_command(&["--backend", "cuda", "--max-steps", "1000"]);
    StandIn::Plain.serve(&mut command).env("SCREE_STAND_IN_KILOBYTES", "130");
    Exit::from(command.output().unwrap()).expect(1).says(&["out of memory", "more GPUs"]);
    assert_eq!(case.summary()["status"], "failed");
}

#[test]
fn a_gpu_that_fails_at_any_launch_ends_the_run_with_an_error() {
    let case = Case::new(&format!(
        "{REFUELLING}[domain]\nmin = [-0.2, -1, -1]\nmax = [0.2, 1, 2]\nperiodic = [true, false, false]"
    ));
    for launch in 1..=70 {
        let exit = run(&case, "cuda", &[("FAILING_LAUNCH", &launch.to_string())]);
        exit.expect(1).says(&["CUDA error 719", "nvidia-smi"]);
    }
}

#[cfg(feature = "mpi")]
#[test]
fn ranks_take_a_gpu_each_or_are_told_that_they_share() {
    let case = Case::new(REFUELLING).on_ranks(2);
    let exit = run(&case, "cuda", &[("DEVICES", "2")]).expect(0);
    assert!(!exit.stderr.contains("idle") && !exit.stderr.contains("share"), "{}", exit.stderr);
    run(&case, "cuda", &[]).expect(0).says(&["2 ranks share 1"]);
}

/// The ranks launch different numbers of kernels, so they fail at different points of a step.
#[cfg(feature = "mpi")]
#[test]
fn a_gpu_that_fails_leaves_no_rank_waiting() {
    let case = Case::new(REFUELLING).on_ranks(2);
    for launch in ["9", "50", "100"] {
        run(&case, "cuda", &[("FAILING_LAUNCH", launch)]).expect(1).says(&["CUDA error 719"]);
    }
}
