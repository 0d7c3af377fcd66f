//! Runs the `scree` binary as a user would, and reads what it leaves.
//!
//! `SCREE_TEST_BACKEND` names the back end for runs that do not choose one; the default is `cpu`.

mod refuelling;
mod rerun;
mod table;

pub use refuelling::{REFUELLING, Record, send};
pub use rerun::rerun_with;
pub use table::{Row, Table};

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use tempfile::TempDir;

/// The scene's file in a [`Case`].
pub const SCENE: &str = "scene.toml";
/// The result folder in a [`Case`].
pub const OUT: &str = "out";

/// A temporary folder that holds a scene, and in which commands run.
pub struct Case {
    folder: TempDir,
    ranks: Option<usize>,
}

impl Case {
    pub fn new(scene: &str) -> Self {
        let case = Self { folder: TempDir::new().unwrap(), ranks: None };
        case.write(SCENE, scene);
        case
    }

    /// With the files of a folder under `tests/`.
    pub fn copy_of(folder: &str) -> Self {
        let (case, mut cp) = (Self::new(""), Command::new("cp"));
        let all = format!("{}/tests/{folder}/.", env!("CARGO_MANIFEST_DIR"));
        assert!(cp.arg("-R").arg(all).arg(case.path("")).status().unwrap().success());
        case
    }

    /// Puts later `run` and `check` commands under `mpirun`.
    pub fn on_ranks(mut self, ranks: usize) -> Self {
        self.ranks = Some(ranks);
        self
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    /// `scree ARGUMENTS`, not yet started.
    pub fn command(&self, arguments: &[&str]) -> Command {
        // A bundle for another machine has the command elsewhere.
        let scree = std::env::var("SCREE").unwrap_or(env!("CARGO_BIN_EXE_scree").into());
        let mut command = match (self.ranks, arguments.first()) {
            (Some(ranks), Some(&"run" | &"check")) => {
                let mut command = mpirun(ranks);
                command.arg(scree);
                command
            }
            _ => Command::new(scree),
        };
        command.args(arguments).current_dir(self.folder.path());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// `scree run scene.toml --out out OPTIONS`, on one thread unless told, not yet started.
    pub fn run_command(&self, options: &[&str]) -> Command {
        let mut command = self.command(&["run", SCENE, "--out", OUT]);
        command.args(options);
        if !options.contains(&"--threads") {
            command.args(["--threads", "1"]);
        }
        if !options.contains(&"--backend") {
            command.arg("--backend");
            command.arg(std::env::var("SCREE_TEST_BACKEND").unwrap_or("cpu".into()));
        }
        command
    }

    /// Runs `scree ARGUMENTS` to its end.
    pub fn scree(&self, arguments: &[&str]) -> Exit {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs the scene, whatever comes of it.
    pub fn try_run(&self, options: &[&str]) -> Exit {
        self.run_command(options).output().unwrap().into()
    }

    /// Runs the scene, which must exit with status 0, and returns the summary.
    #[track_caller]
    pub fn run(&self, options: &[&str]) -> Value {
        self.try_run(options).expect(0);
        self.summary()
    }

    #[track_caller]
    pub fn summary(&self) -> Value {
        serde_json::from_slice(&std::fs::read(self.path(OUT).join("summary.json")).unwrap())
            .unwrap()
    }

    /// The last frame: `id,kind,x,y,z,vx,vy,vz,wx,wy,wz,radius,qw,qx,qy,qz,passes` and the history.
    #[track_caller]
    pub fn bodies(&self) -> Table {
        self.export(&["--format", "csv"])
    }

    #[track_caller]
    pub fn frame(&self, number: usize) -> Table {
        self.export(&["--format", "csv", "--frame", &number.to_string()])
    }

    /// `time,event,place,id,kind,passes,x,y,z`, where `event` is `inlet`, `outlet` or `escape`.
    #[track_caller]
    pub fn events(&self) -> Table {
        self.export(&["--format", "events"])
    }

    /// A row for each step: `time,step,...,force_x.WALL,...,torque_z.WALL`.
    #[track_caller]
    pub fn series(&self) -> Table {
        self.export(&["--format", "series"])
    }

    #[track_caller]
    pub fn export(&self, options: &[&str]) -> Table {
        let exit = self.scree(&[&["export", OUT, "--output", "-"], options].concat());
        Table::parse(&exit.expect(0).stdout)
    }

    /// The simulated time of each frame, as ParaView sees it.
    pub fn frame_times(&self) -> Vec<f64> {
        let index = hdf5::File::open(self.path(OUT).join("results.vtkhdf")).unwrap();
        index.dataset("VTKHDF/Steps/Values").unwrap().read_raw().unwrap()
    }
}

/// The back end for a simulation in this process.
pub fn backend(model: &std::sync::Arc<scree_core::Model>) -> Box<dyn scree_core::Backend> {
    match std::env::var("SCREE_TEST_BACKEND").as_deref() {
        Ok("cuda") => scree_gpu::backend(model.clone(), &scree_gpu::Gpu::all().unwrap()[0]),
        _ => scree_cpu::backend(model.clone()),
    }
    .unwrap()
}

/// Open MPI's launcher, set for more ranks than cores. It ends a run that hangs.
pub fn mpirun(ranks: usize) -> Command {
    let mut command = Command::new("mpirun");
    command.args(["-n", &ranks.to_string(), "--oversubscribe", "--bind-to", "none"]);
    command.args(["--timeout", "600"]);
    command.envs([
        ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
        ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
        ("OMPI_MCA_mpi_yield_when_idle", "1"),
        // Shared memory alone: looking for a network takes longer than most tests.
        ("OMPI_MCA_pml", "ob1"),
        ("OMPI_MCA_btl", "self,vader"),
    ]);
    command
}

/// How a command ended.
#[derive(Debug)]
pub struct Exit {
    /// None if a signal killed it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Exit {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }
}

impl Exit {
    #[track_caller]
    pub fn expect(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        self
    }

    /// Asserts that the messages hold each of `parts`.
    #[track_caller]
    pub fn says(self, parts: &[&str]) -> Self {
        for part in parts {
            assert!(self.stderr.contains(part), "no {part:?} in:\n{}", self.stderr);
        }
        self
    }
}

/// A number of the summary.
#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} ± {tolerance}");
}
