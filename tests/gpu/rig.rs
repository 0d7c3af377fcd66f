//! Builds the stand-in, and starts processes that find it in place of NVIDIA's driver.

use crate::common::{Exit, rerun_with};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Marks a process that has a GPU, or the stand-in for one.
const BACKEND: &str = "SCREE_TEST_BACKEND";

#[derive(Clone, Copy, Debug)]
pub enum StandIn {
    Plain,
    /// Slower, and also finds data races.
    Races,
}

impl StandIn {
    /// It holds `libcuda.so.1` and `planted`.
    pub fn folder(self) -> PathBuf {
        let out = Path::new(env!("CARGO_TARGET_TMPDIR")).join("stand-in");
        std::fs::create_dir_all(&out).unwrap();
        let lock = File::create(out.join("lock")).unwrap();
        lock.lock().unwrap();
        let mut make = Command::new("make");
        make.args(["-j2", "-C", concat!(env!("CARGO_MANIFEST_DIR"), "/gpu-kernels/stand-in")]);
        Exit::from(make.arg(format!("OUT={}", out.display())).output().unwrap()).expect(0);
        out.join(format!("{self:?}").to_lowercase())
    }

    /// Makes a command see one imitation GPU, and no real one.
    pub fn serve(self, command: &mut Command) -> &mut Command {
        let others = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let folders = [self.folder()].into_iter().chain(std::env::split_paths(&others));
        command.env("LD_LIBRARY_PATH", std::env::join_paths(folders).unwrap());
        command.env("SCREE_STAND_IN_DEVICES", "1")
    }
}

fn gpu_is_real() -> bool {
    std::env::var("SCREE_TEST_GPU").is_ok_and(|which| which == "real")
}

/// Runs tests, named as for [`rerun_with`], in a process whose runs are on the GPU.
#[track_caller]
pub fn rerun(stand_in: StandIn, names: &[&str]) {
    rerun_with(names, |command| {
        command.env(BACKEND, "cuda");
        if !gpu_is_real() {
            stand_in.serve(command);
        }
    });
}

/// Runs the body of the current test in such a process. The library path is read only when a
/// process starts, and a fault that the stand-in finds ends it.
#[track_caller]
pub fn on_gpu(stand_in: StandIn, test: impl FnOnce()) {
    if std::env::var(BACKEND).is_ok_and(|backend| backend == "cuda") {
        return test();
    }
    rerun(stand_in, &[std::thread::current().name().unwrap()]);
}
