//! Tells the user how far a run has come: by a bar on a terminal, or by lines for a log.

use crate::Simulation;
use indicatif::{ProgressBar, ProgressStyle};
use scree_core::Model;
use scree_core::record::Sample;
use scree_formats::results::VERSION;
use scree_formats::summary::{Reason, Summary};
use std::path::Path;
use std::time::{Duration, Instant};

const BAR_LENGTH: u64 = 1000;
const BAR_INTERVAL: Duration = Duration::from_millis(200);
/// Lines come this often at first, then at a twentieth of the run so far.
const FIRST_LINE_INTERVAL: Duration = Duration::from_secs(10);

pub(super) struct Progress {
    bar: Option<ProgressBar>,
    began: Instant,
    shown: Instant,
    stage: Option<usize>,
    /// When the stage was first seen to be how far.
    baseline: Option<(Instant, f64)>,
}

impl Progress {
    pub fn new(as_bar: bool) -> Self {
        let style = ProgressStyle::with_template("{prefix} [{bar:20}] {wide_msg}").ok();
        let bar = style.map(|style| style.progress_chars("=> ")).filter(|_| as_bar);
        let bar = bar.map(|style| ProgressBar::new(BAR_LENGTH).with_style(style));
        // A terminal that cannot redraw a line gets the log.
        let bar = bar.filter(|bar| !bar.is_hidden());
        Self { bar, began: Instant::now(), shown: Instant::now(), stage: None, baseline: None }
    }

    /// Runs something that logs, with the bar out of its way.
    pub fn aside<T>(&self, log: impl FnOnce() -> T) -> T {
        match &self.bar {
            Some(bar) => bar.suspend(log),
            None => log(),
        }
    }

    /// Says so if the next step is this invocation's first in its stage.
    pub fn enter(&mut self, stage: usize, time: f64, model: &Model) {
        if self.stage.replace(stage) == Some(stage) {
            return;
        }
        self.baseline = None;
        let name = model.stages.get(stage).map_or("", |stage| &stage.name);
        let title = format!("stage {}/{} {name:?}", stage + 1, model.stages.len());
        self.aside(|| tracing::info!("{title} from {time:.3} s"));
        if let Some(bar) = &self.bar {
            bar.set_prefix(title);
            bar.set_message("");
            bar.set_position(0);
        }
    }

    /// `done` is the share of the stage that has passed, where that can be known.
    pub fn show(&mut self, sample: &Sample, done: Option<f64>) {
        let now = Instant::now();
        self.baseline = self.baseline.or(done.filter(|&done| done > 0.0).map(|done| (now, done)));
        let interval = match self.bar {
            Some(_) => BAR_INTERVAL,
            None => FIRST_LINE_INTERVAL.max((now - self.began) / 20),
        };
        if now - self.shown < interval {
            return;
        }
        self.shown = now;

        let outlook = match (done, self.baseline) {
            (Some(done), Some((then, before))) if done > before => {
                let left = (now - then).as_secs_f64() * (1.0 - done) / (done - before);
                format!("{:.0} %, {} left in the stage", 100.0 * done, in_words(left))
            }
            _ => format!("rms speed {:.1e} m/s", sample.step.motion.rms_speed()),
        };
        let Sample { totals, step } = sample;
        let line = format!(
            "{outlook}; time {:.3} s, {} bodies, {} removed, overlap {:.1e}",
            totals.time, totals.bodies, totals.removed, step.overlap
        );
        match &self.bar {
            Some(bar) => {
                bar.set_position((done.unwrap_or(0.0) * BAR_LENGTH as f64) as u64);
                bar.set_message(line);
            }
            None => tracing::info!("{line}"),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

/// `backend` is its description.
pub(super) fn log_start(simulation: &Simulation, backend: &str, automatic: bool) {
    let (bodies, [x, y, z]) = (simulation.totals().bodies, simulation.grid());
    let threads = rayon::current_num_threads();
    tracing::info!("scree {VERSION}: {bodies} bodies, ranks {x} x {y} x {z}, threads {threads}");
    tracing::info!("{} {backend}", if automatic { "--backend auto chose" } else { "back end" });
}

pub(super) fn log_end(summary: &Summary, folder: Option<&Path>) {
    let Summary { time, steps, max_overlap, .. } = summary;
    let (how, next) = match summary.reason {
        Reason::MaxSteps => ("stopped by --max-steps", "; go on with --resume"),
        Reason::Walltime => ("stopped by --walltime", "; go on with --resume"),
        Reason::Signal => ("stopped by a signal", "; go on with --resume"),
        _ => ("finished", ""),
    };
    tracing::info!(
        "{how} at {time:.3} s after {steps} steps in {}, with a worst overlap of {max_overlap:.1e}",
        in_words(summary.timing.wall_seconds)
    );
    if let Some(folder) = folder {
        tracing::info!("results are in {}{next}", folder.display());
    }
}

/// A span of wall-clock time, as roughly as a person would say it.
pub fn in_words(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match whole {
        0..10 => format!("{:.1} s", seconds.max(0.0)),
        10..60 => format!("{whole} s"),
        60..3600 => format!("{} min {} s", whole / 60, whole % 60),
        _ => format!("{} h {} min", whole / 3600, whole % 3600 / 60),
    }
}

pub fn size_in_words(bytes: f64) -> String {
    let units = [("TB", 1e12), ("GB", 1e9), ("MB", 1e6)];
    let (unit, size) = units.into_iter().find(|&(_, size)| bytes >= size).unwrap_or(("kB", 1e3));
    format!("{:.1} {unit}", bytes / size)
}
