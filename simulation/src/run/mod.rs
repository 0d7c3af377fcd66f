//! The run loop: from a scene file to a result folder.
//!
//! Everything here is collective, and an error is the same on every rank. Rank 0 alone writes
//! frames, series and the summary; every rank writes its own part of a checkpoint.

mod begin;
mod checkpoints;
mod gather;
mod gpus;
mod hardware;
mod problem;
mod progress;
mod recorder;
mod schedule;
mod session;
mod signals;
mod tally;

pub use hardware::{BackendChoice, MemoryNeed};
pub use progress::{in_words, size_in_words};
pub use signals::catch_stop_signals;

use crate::Simulation;
use scree_core::Result;
use scree_core::step::Plan;
use scree_driver::World;
use scree_formats::scene::Scene;
use scree_formats::summary::Summary;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// What `scree run` is told.
#[derive(Clone, Debug)]
pub struct Options {
    pub scene: PathBuf,
    /// The texts of `--set` options.
    pub overrides: Vec<String>,
    pub out: PathBuf,
    pub earlier: Earlier,
    pub backend: BackendChoice,
    /// Counts this invocation's steps.
    pub max_steps: Option<u64>,
    pub walltime: Option<Duration>,
    /// Where to write the contact problem of the step after the last.
    pub save_fclib: Option<PathBuf>,
    /// What `walltime` counts from.
    pub launched: Instant,
    /// Whether to draw a bar on standard error instead of logging progress.
    pub progress_bar: bool,
}

/// What to do about results that are in the folder already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Earlier {
    Refuse,
    Resume,
    Replace,
}

/// Runs a scene, on the rayon pool that it is called from, until it ends or is stopped.
/// Bad input is refused before anything in the folder is touched.
pub fn run(options: &Options, world: &World) -> Result<Summary> {
    let scene = world.comm().agree(Scene::load(&options.scene, &options.overrides))?;
    if let Some(path) = &options.save_fclib {
        problem::check(path, &options.out, &scene.model, world.comm())?;
    }
    let beginning = begin::begin(&scene, options, world)?;
    session::Session::open(&scene, options, world.comm(), beginning)?.run(options)
}

/// What a scene would start as.
#[derive(Clone, Debug)]
pub struct Preview {
    pub scene: Scene,
    pub bodies: u64,
    pub plan: Plan,
    /// Over the smaller diameter.
    pub input_overlap: f64,
    pub memory: MemoryNeed,
    pub grid: [usize; 3],
}

/// Does all that [`run`] does before its first step, and writes nothing.
pub fn check(scene: &Path, overrides: &[String], world: &World) -> Result<Preview> {
    let scene = world.comm().agree(Scene::load(scene, overrides))?;
    let memory = MemoryNeed::at_start(&scene.model, world)?;
    let backend = BackendChoice::Cpu.create(&scene.model, world)?;
    let simulation = Simulation::start(scene.model.clone(), world, backend)?;
    Ok(Preview {
        bodies: simulation.totals().bodies,
        plan: simulation.plan(),
        input_overlap: simulation.input_overlap(),
        grid: simulation.grid(),
        memory,
        scene,
    })
}

/// Does `work` on rank 0, and tells all ranks if it failed.
fn on_root<T>(comm: &dyn scree_core::Comm, work: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
    comm.agree((comm.rank() == 0).then(work).transpose())
}

/// Rank 0's answer to `ask`, on every rank.
fn ask_root<T: bytemuck::Pod>(
    comm: &dyn scree_core::Comm,
    ask: impl FnOnce() -> Result<Vec<T>>,
) -> Result<Vec<T>> {
    Ok(comm.all_gather(&on_root(comm, ask)?.unwrap_or_default()))
}
