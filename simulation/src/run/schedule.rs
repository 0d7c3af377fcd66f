//! When to store, checkpoint and stop. None of it changes a step.

use super::{Options, signals};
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

/// What comes before the next step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Duty {
    Stop(Reason),
    Checkpoint,
    Publish,
}

/// Duties that go by the wall clock.
pub(super) struct Schedule {
    launched: Instant,
    walltime: Option<Duration>,
    max_steps: Option<u64>,
    checkpoint_seconds: f64,
    steps: u64,
    checkpointed: Instant,
    published: Instant,
    /// The longest that a step with its output has taken.
    longest_step: Duration,
    longest_checkpoint: Duration,
}

impl Schedule {
    pub fn new(options: &Options, checkpoint_seconds: f64) -> Self {
        Self {
            launched: options.launched,
            walltime: options.walltime,
            max_steps: options.max_steps,
            checkpoint_seconds,
            steps: 0,
            checkpointed: Instant::now(),
            published: Instant::now(),
            longest_step: Duration::ZERO,
            longest_checkpoint: Duration::ZERO,
        }
    }

    /// The most pressing duty of any rank, since signals and clocks differ between them.
    pub fn next(&self, bytes_held: usize, comm: &dyn Comm) -> Option<Duty> {
        let elapsed = self.launched.elapsed();
        let winding_up = self.longest_step + self.longest_checkpoint;
        // Every invocation takes a step, or a job that requeues itself might never end.
        let stepped = self.steps > 0;
        let late = stepped && self.walltime.is_some_and(|limit| elapsed + winding_up >= limit);
        let unsaved = self.checkpointed.elapsed().as_secs_f64() >= self.checkpoint_seconds;
        let unseen = self.published.elapsed() >= FIRST_PUBLISHING_INTERVAL.max(elapsed / 10);
        let duties = [
            (Duty::Stop(Reason::Signal), signals::received()),
            (Duty::Stop(Reason::MaxSteps), self.max_steps == Some(self.steps)),
            (Duty::Stop(Reason::Walltime), late),
            (Duty::Checkpoint, stepped && unsaved),
            (Duty::Publish, unseen || bytes_held >= MOST_BYTES_HELD),
        ];
        let mut due = [duties.iter().rfold(0, |bits, &(_, due)| bits << 1 | u64::from(due))];
        comm.union(&mut due);
        duties.get(due[0].trailing_zeros() as usize).map(|&(duty, _)| duty)
    }

    pub fn stepped(&mut self, took: Duration) {
        self.steps += 1;
        self.longest_step = self.longest_step.max(took);
    }

    pub fn checkpointed(&mut self, took: Duration) {
        self.checkpointed = Instant::now();
        self.longest_checkpoint = self.longest_checkpoint.max(took);
    }

    pub fn published(&mut self) {
        self.published = Instant::now();
    }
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
