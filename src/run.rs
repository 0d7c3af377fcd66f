//! Runs a scene file within the calling process.

use crate::{Error, Outcome, Simulation, World};
use rayon::{ThreadPool, ThreadPoolBuilder};
use scree_simulation::run::{self, BackendChoice, Earlier, Options, Session};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

/// A scene file, a folder for its results, and the options of `scree run`. It leaves signals alone,
/// and logs through the `tracing` crate.
#[derive(Clone, Debug)]
#[must_use]
pub struct Run {
    options: Options,
    threads: Option<NonZeroUsize>,
    open_ended: bool,
}

/// What to compute on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// A GPU if every rank has one, and otherwise the CPU.
    #[default]
    Auto,
    /// The CPU.
    Cpu,
    /// A GPU, or else an error.
    Cuda,
}

impl Run {
    /// Nothing is read or written until [`Self::execute`] or [`Self::start`].
    pub fn new(scene: impl Into<PathBuf>, out: impl Into<PathBuf>) -> Self {
        Self {
            options: Options::new(scene.into(), Some(out.into())),
            threads: None,
            open_ended: false,
        }
    }

    /// A run that writes no file.
    pub fn in_memory(scene: impl Into<PathBuf>) -> Self {
        Self { options: Options::new(scene.into(), None), threads: None, open_ended: false }
    }

    /// Takes this TOML in place of the scene's file, which need not exist. Paths still count from
    /// that file's folder.
    pub fn text(mut self, toml: impl Into<String>) -> Self {
        self.options.text = Some(toml.into());
        self
    }

    /// Lets the [`Simulation`] advance beyond the end of the last stage, whose settings go on.
    pub fn open_ended(mut self) -> Self {
        self.open_ended = true;
        self
    }

    /// As `--backend`.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.options.backend = match backend {
            Backend::Auto => BackendChoice::Auto,
            Backend::Cpu => BackendChoice::Cpu,
            Backend::Cuda => BackendChoice::Cuda,
        };
        self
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

    /// Makes [`Self::execute`] stop with a checkpoint after this many more steps.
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

    /// Replaces any results in the folder, as `--force` does.
    pub fn force(mut self) -> Self {
        self.options.earlier = Earlier::Replace;
        self
    }

    /// Runs on one rank until the last stage ends, or for [`Self::max_steps`].
    pub fn execute(&self) -> Result<Outcome, Error> {
        let (options, world) = (self.options(), scree_driver::World::alone());
        self.pool(&world)?
            .install(|| run::run(&options, &world))
            .map(Outcome::of)
            .map_err(Error::of)
    }

    /// Loads the scene or the checkpoint on one rank, and leaves the steps to the caller.
    pub fn start(&self) -> Result<Simulation, Error> {
        self.start_on(&World(scree_driver::World::alone()))
    }

    /// The same on all ranks of `world`, each of which calls this.
    pub fn start_on(&self, World(world): &World) -> Result<Simulation, Error> {
        let (options, pool) = (Options { for_program: true, ..self.options() }, self.pool(world)?);
        let session = pool.install(|| Session::open(&options, world)).map_err(Error::of)?;
        Ok(Simulation::new(session, Some(pool), self.open_ended))
    }

    fn options(&self) -> Options {
        Options { launched: Instant::now(), ..self.options.clone() }
    }

    fn pool(&self, world: &scree_driver::World) -> Result<ThreadPool, Error> {
        let pool =
            ThreadPoolBuilder::new().num_threads(world.threads(self.threads.map(usize::from)));
        let failed = |error| scree_core::Error::Failed(format!("cannot start threads: {error}"));
        world.comm().agree(pool.build().map_err(failed)).map_err(Error::of)
    }
}
