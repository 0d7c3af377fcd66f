//! When to store, checkpoint and stop. None of it changes a step.

use super::options::Options;
use super::signals;
use scree_core::Comm;
use scree_formats::summary::Reason;
use std::time::{Duration, Instant};

/// Readers see new results after this long, or after a tenth of the run so far if that is longer,
/// which keeps the segments of a long run few.
const FIRST_PUBLISHING_INTERVAL: Duration = Duration::from_secs(5);

/// Rows are sealed early rather than held beyond this many bytes.
const MOST_BYTES_HELD: usize = 16 << 20;

/// Time is a sum of steps, so it may fall short of a frame's time by this fraction in rounding.
const ROUNDING: f64 = 1e-11;

/// Whether a step between two simulated times is the first to reach some frame's time.
pub(super) fn frame_is_due(every: Option<f64>, from: f64, to: f64) -> bool {
    every.is_some_and(|every| {
        let frames_by = |time: f64| (time * (1.0 + ROUNDING) / every).floor();
        to - from >= 2.0 * every || frames_by(to) > frames_by(from)
    })
}

/// What is to be stored before the next step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Due {
    /// And then publish.
    Checkpoint,
    /// The index and the summary.
    Publish,
}

/// Output that goes by the wall clock.
pub(super) struct Schedule {
    pub checkpoint_seconds: f64,
    opened: Instant,
    checkpointed: Instant,
    /// None if the summary does not tell of a run in progress.
    published: Option<Instant>,
}

impl Schedule {
    pub fn new(checkpoint_seconds: f64) -> Self {
        let now = Instant::now();
        Self { checkpoint_seconds, opened: now, checkpointed: now, published: None }
    }

    pub fn due(&self, bytes_held: usize, comm: &dyn Comm) -> Option<Due> {
        let unsaved = self.checkpointed.elapsed().as_secs_f64() >= self.checkpoint_seconds;
        let interval = FIRST_PUBLISHING_INTERVAL.max(self.opened.elapsed() / 10);
        let unseen = self.published.is_none_or(|then| then.elapsed() >= interval);
        let candidates = [
            (Due::Checkpoint, unsaved && self.published.is_some()),
            (Due::Publish, unseen || bytes_held >= MOST_BYTES_HELD),
        ];
        first_on_any_rank(&candidates, comm)
    }

    pub fn done(&mut self, due: Due) {
        self.published = Some(Instant::now());
        if due == Due::Checkpoint {
            self.checkpointed = Instant::now();
        }
    }

    /// Notes a checkpoint whose summary says that the run has stopped.
    pub fn saved(&mut self) {
        *self = Self { opened: self.opened, ..Self::new(self.checkpoint_seconds) };
    }
}

/// What stops a run before its last stage ends.
pub(super) struct Limits<'a> {
    options: &'a Options,
    steps: u64,
    /// The longest that a step has taken, with any frame and checkpoint before it.
    longest_step: Duration,
}

impl<'a> Limits<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self { options, steps: 0, longest_step: Duration::ZERO }
    }

    pub fn reached(&self, comm: &dyn Comm) -> Option<Reason> {
        let Options { launched, walltime, max_steps, .. } = self.options;
        let late = walltime.is_some_and(|limit| launched.elapsed() + self.longest_step >= limit);
        let candidates = [
            (Reason::Signal, signals::received()),
            (Reason::MaxSteps, *max_steps == Some(self.steps)),
            // Every invocation takes a step, or a job that requeues itself might never end.
            (Reason::Walltime, late && self.steps > 0),
        ];
        first_on_any_rank(&candidates, comm)
    }

    pub fn stepped(&mut self, took: Duration) {
        self.steps += 1;
        self.longest_step = self.longest_step.max(took);
    }
}

/// The first candidate that holds on any rank, since signals and clocks differ between them.
fn first_on_any_rank<T: Copy>(candidates: &[(T, bool)], comm: &dyn Comm) -> Option<T> {
    let mut bits = [candidates.iter().rfold(0, |bits, &(_, holds)| bits << 1 | u64::from(holds))];
    comm.union(&mut bits);
    candidates.get(bits[0].trailing_zeros() as usize).map(|&(candidate, _)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps_with_frames(every: Option<f64>, step: f64, steps: u32) -> Vec<u32> {
        let mut time = 0.0;
        let due = |_: &u32| {
            let from = time;
            time += step;
            frame_is_due(every, from, time)
        };
        (1..=steps).filter(due).collect()
    }

    #[test]
    fn a_frame_goes_to_the_first_step_that_reaches_it() {
        assert_eq!(steps_with_frames(Some(0.1), 0.03, 11), [4, 7, 10]);
        assert_eq!(steps_with_frames(None, 0.03, 11), [0; 0]);
    }

    #[test]
    fn rounding_does_not_make_frames_late() {
        let every_twentieth: Vec<u32> = (1..=1000).map(|frame| 20 * frame).collect();
        assert_eq!(steps_with_frames(Some(0.1), 0.005, 20_000), every_twentieth);
    }

    #[test]
    fn a_step_gets_one_frame_however_many_it_passes() {
        for every in [0.02, 1e-320] {
            assert_eq!(steps_with_frames(Some(every), 0.03, 4), [1, 2, 3, 4]);
        }
    }
}
