//! What a run is told besides its scene.

use super::hardware::BackendChoice;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// What `scree run` is told.
#[derive(Clone, Debug)]
pub struct Options {
    pub scene: PathBuf,
    /// Stands for that file's contents.
    pub text: Option<String>,
    /// Whether a program takes the steps, and may choose routes.
    pub for_program: bool,
    /// The texts of `--set` options.
    pub overrides: Vec<String>,
    /// The result folder. Without one, nothing is written.
    pub out: Option<PathBuf>,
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

impl Options {
    /// As `scree run` without any option.
    pub fn new(scene: PathBuf, out: Option<PathBuf>) -> Self {
        Self {
            scene,
            text: None,
            for_program: false,
            overrides: Vec::new(),
            out,
            earlier: Earlier::Refuse,
            backend: BackendChoice::Auto,
            max_steps: None,
            walltime: None,
            save_fclib: None,
            launched: Instant::now(),
            progress_bar: false,
        }
    }
}

/// What to do about results that are in the folder already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Earlier {
    Refuse,
    Resume,
    Replace,
}
