//! What clusters do differently, played by small libraries and by variables.

use super::{FLOOR, case};
use crate::common::*;
use std::process::Command;

fn ball() -> Case {
    let ball = "particles.p = { material = 'm', radius = 0.03, positions = [[0, 0, 0.03]] }";
    case(&format!("{FLOOR}{ball}"), &[])
}

/// Compiles C into a shared library in the case's folder.
fn library(case: &Case, name: &str, source: &str) {
    case.write("library.c", source);
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "library.c", "-o", name]).current_dir(case.path(""));
    Exit::from(cc.output().unwrap()).expect(0);
}

#[test]
fn every_command_works_on_a_file_system_without_locks() {
    // What NFS without its lock daemon, Lustre without `flock`, and Cray's DVS answer.
    for error in ["ENOLCK", "ENOSYS", "EOPNOTSUPP", "524"] {
        let case = ball();
        let source = format!(
            "#include <errno.h>\nint flock(int f, int o) {{ errno = {error}; return -1; }}"
        );
        library(&case, "locks.so", &source);
        for line in [
            "run scene.toml --out out --backend cpu --max-steps 1 --save-fclib p.hdf5",
            "run scene.toml --out out --backend cpu --resume",
            "info out",
            "export out --format paraview --output out.vtkhdf",
            "fclib p.hdf5 --output reactions.txt",
        ] {
            let mut command = case.command(&line.split(' ').collect::<Vec<_>>());
            command.env("LD_PRELOAD", case.path("locks.so")).env_remove("HDF5_USE_FILE_LOCKING");
            Exit::from(command.output().unwrap()).expect(0);
        }
        assert_eq!(case.summary()["status"], "finished");
    }
}

#[test]
fn the_driver_is_preferred_to_the_toolkits_stub() {
    let case = ball();
    let run = || {
        let mut command = case.run_command(&["--backend", "cuda"]);
        let others = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let folders = [case.path("")].into_iter().chain(std::env::split_paths(&others));
        command.env("LD_LIBRARY_PATH", std::env::join_paths(folders).unwrap());
        Exit::from(command.output().unwrap()).expect(2)
    };
    let stub = "int cuDriverGetVersion(int *version) { return 34; }";
    library(&case, "libcuda.so", stub);
    library(
        &case,
        "libcuda.so.1",
        "int cuDriverGetVersion(int *version) { *version = 11020; return 0; }",
    );
    run().says(&["driver is for CUDA 11.2"]);
    library(&case, "libcuda.so.1", stub);
    run().says(&["the toolkit's stub", "LD_LIBRARY_PATH"]);
}

/// With only the variables of `srun --mpi=pmix`, in a job that an interactive shell submitted.
#[cfg(feature = "mpi")]
#[test]
fn ranks_join_under_the_variables_of_an_interactive_slurm_shell() {
    let case = ball();
    let scree = case.command(&[]).get_program().to_owned();
    let task = "unset OMPI_COMM_WORLD_SIZE; SLURM_TASK_PID=$$ exec \"$@\"";
    let mut command = mpirun(2);
    command.args(["sh", "-c", task, "sh"]).arg(scree).args(["run", SCENE, "--out", OUT]);
    command
        .args(["--backend", "cpu"])
        .envs([("SLURM_PTY_PORT", "4000"), ("SLURM_STEP_NUM_TASKS", "2")]);
    Exit::from(command.current_dir(case.path("")).output().unwrap()).expect(0);
    assert_eq!(case.summary()["ranks"], 2);
}
