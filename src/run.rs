//! Runs a scene file within the calling process.

use crate::Error;
use scree_driver::World;
use scree_formats::summary::Status;
use scree_simulation::run::{self, BackendChoice, Earlier, Options};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

/// A scene file and a folder for its results. It runs on one rank, leaves signals alone, and
/// reports through the `tracing` crate.
#[derive(Clone, Debug)]
#[must_use]
pub struct Run {
    options: Options,
    threads: Option<NonZeroUsize>,
}

/// Where a run stands. `summary.json` in its folder tells more.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// Whether the last stage has ended. If not, the run can be resumed.
    pub finished: bool,
    /// Simulated seconds.
    pub time: f64,
    /// Over all resumes.
    pub steps: u64,
    /// Present now.
    pub bodies: u64,
}

impl Run {
    /// Nothing is read or written until [`Self::execute`].
    pub fn new(scene: impl Into<PathBuf>, out: impl Into<PathBuf>) -> Self {
        let options = Options {
            scene: scene.into(),
            overrides: Vec::new(),
            out: out.into(),
            earlier: Earlier::Refuse,
            backend: BackendChoice::Auto,
            max_steps: None,
            walltime: None,
            save_fclib: None,
            launched: Instant::now(),
            progress_bar: false,
        };
        Self { options, threads: None }
    }

    /// Overrides a key of the scene, as `--set KEY=VALUE` does.
    pub fn set(mut self, assignment: impl Into<String>) -> Self {
        self.options.overrides.push(assignment.into());
        self
    }

    /// The default is one for each core.
    pub fn threads(mut self, threads: NonZeroUsize) -> Self {
        self.threads = Some(threads);
        self
    }

    /// Stops with a checkpoint after this many more steps.
    pub fn max_steps(mut self, steps: u64) -> Self {
        self.options.max_steps = Some(steps);
        self
    }

    /// Goes on from the folder's newest sound checkpoint. Otherwise a folder that holds results
    /// is refused.
    pub fn resume(mut self) -> Self {
        self.options.earlier = Earlier::Resume;
        self
    }

    /// Runs until the last stage ends, or for [`Self::max_steps`].
    pub fn execute(&self) -> Result<Outcome, Error> {
        let options = Options { launched: Instant::now(), ..self.options.clone() };
        let threads = World::alone().threads(self.threads.map(usize::from));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(|error| Error::Failed(format!("cannot start threads: {error}")))?;
        let summary = pool.install(|| run::run(&options, &World::alone())).map_err(Error::of)?;
        Ok(Outcome {
            finished: summary.status == Status::Finished,
            time: summary.time,
            steps: summary.steps,
            bodies: summary.bodies,
        })
    }
}
