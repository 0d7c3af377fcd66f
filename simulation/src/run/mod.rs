//! From a scene file to a result folder: the [`Session`], and the loop that `scree run` is.
//!
//! Everything here is collective, and an error is the same on every rank. Rank 0 alone writes
//! frames, series and the summary; every rank writes its own part of a checkpoint.

mod checkpoints;
mod energy;
mod frames;
mod gather;
mod gpus;
mod hardware;
mod open;
mod options;
mod output;
mod pace;
mod problem;
mod progress;
mod recorder;
mod schedule;
mod session;
mod signals;
mod statistics;

pub(crate) use hardware::backend_like;
pub use hardware::{BackendChoice, MemoryNeed};
pub use options::{Earlier, Options};
pub use progress::{in_words, size_in_words};
pub use session::Session;
pub use signals::catch_stop_signals;

use crate::Simulation;
use progress::Progress;
use schedule::Limits;
use scree_core::step::Plan;
use scree_core::{Error, Result};
use scree_driver::World;
use scree_formats::scene::Scene;
use scree_formats::summary::{Reason, Summary};
use std::path::Path;
use std::time::Instant;

/// Runs a scene, on the rayon pool that it is called from, until it ends or is stopped.
pub fn run(options: &Options, world: &World) -> Result<Summary> {
    let mut session = Session::open(options, world)?;
    log(session.take_warnings());
    let (reason, stuck) = step_until_stopped(&mut session, options)?;
    let summary = session.save(reason, stuck)?;
    log(session.take_warnings());
    if let Some(path) = &options.save_fclib {
        session.save_problem(path)?;
    }
    if let Some(stuck) = summary.error {
        return Err(Error::Failed(stuck));
    }
    progress::log_end(&summary, options.out.as_deref());
    Ok(summary)
}

/// Returns why it stopped, and the message of a stage that will never end.
fn step_until_stopped(
    session: &mut Session,
    options: &Options,
) -> Result<(Reason, Option<String>)> {
    let (world, model) =
        (session.simulation().world().clone(), session.simulation().model().clone());
    let mut progress = Progress::new(options.progress_bar && world.comm().rank() == 0);
    let mut limits = Limits::new(options);
    while !session.simulation().finished() {
        if let Some(reason) = limits.reached(world.comm()) {
            return Ok((reason, None));
        }
        if let Err(refusal) = session.simulation().check_replay() {
            return Ok((Reason::Stuck, Some(refusal.to_string())));
        }
        let (before, began) = (session.simulation().totals(), Instant::now());
        progress.enter(before.stage, before.time, &model);
        let advance = session.step(f64::INFINITY)?;
        limits.stepped(began.elapsed());
        if let warnings @ [_, ..] = &session.take_warnings()[..] {
            progress.aside(|| log(warnings));
        }
        if advance.sample.totals.stage == before.stage {
            progress.show(&advance.sample, session.simulation().stage_progress());
        }
        if advance.stuck.is_some() {
            return Ok((Reason::Stuck, advance.stuck));
        }
    }
    Ok((Reason::LastStageEnded, None))
}

fn log(warnings: impl AsRef<[String]>) {
    warnings.as_ref().iter().for_each(|warning| tracing::warn!("{warning}"));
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
