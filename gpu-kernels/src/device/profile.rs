//! The time that each kernel takes, for a run with `SCREE_CUDA_PROFILE` set.

use super::context::Context;
use super::pinned::Event;
use std::collections::HashMap;

/// So many launches are timed before the host waits to sum them.
const BATCH: usize = 4096;

#[derive(Default)]
pub(super) struct Profile {
    /// Each launch that has not been summed, between two events.
    pending: Vec<(&'static str, [Event; 2])>,
    /// For each kernel, its launches and their seconds.
    sums: HashMap<&'static str, (u64, f64)>,
}

impl Profile {
    pub fn if_asked_for() -> Option<Self> {
        std::env::var_os("SCREE_CUDA_PROFILE").map(|_| Self::default())
    }

    pub fn time(&mut self, device: &Context, kernel: &'static str, launch: impl FnOnce()) {
        let events = [(); 2].map(|()| Event::timed(device));
        events[0].mark(device);
        launch();
        events[1].mark(device);
        self.pending.push((kernel, events));
        if self.pending.len() == BATCH {
            self.sum(device);
        }
    }

    fn sum(&mut self, device: &Context) {
        device.wait();
        for (kernel, [start, end]) in self.pending.drain(..) {
            let (launches, seconds) = self.sums.entry(kernel).or_default();
            (*launches, *seconds) = (*launches + 1, *seconds + end.seconds_since(device, &start));
        }
    }

    /// A line for each kernel, the slowest first.
    pub fn report(mut self, device: &Context) -> String {
        self.sum(device);
        let mut rows = Vec::from_iter(self.sums);
        rows.sort_by(|(_, a), (_, b)| b.1.total_cmp(&a.1));
        let whole: f64 = rows.iter().map(|(_, (_, seconds))| seconds).sum();
        let line = |(kernel, (launches, seconds)): (&str, (u64, f64))| {
            let (share, each) = (100.0 * seconds / whole, 1e6 * seconds / launches as f64);
            format!(
                "kernel {kernel:30} {seconds:9.4} s {share:5.1} % {launches:8} launches \
                 {each:10.1} us each\n"
            )
        };
        rows.into_iter().map(line).collect()
    }
}
