//! How many pebbles of each kind and pass were in the bed, through the run.
//!
//! Frames may be a turnover apart, and a young core's passes swing about that fast. So the counts
//! are those of the last frame, with the events taken back.

use crate::run::Run;
use scree_core::Result;
use scree_formats::results::EventKind;
use std::collections::BTreeMap;

/// Counts in a turnover.
const COUNTS: f64 = 8.0;

pub struct Population {
    pub turnovers: f64,
    pub day: f64,
    /// By kind and by the passes completed.
    pub counts: BTreeMap<(u32, u32), i64>,
}

/// From the start, or from the last gap in the events, to the last frame.
pub fn history(run: &Run) -> Result<Vec<Population>> {
    let last = run.last_frame();
    let since = run.gaps.iter().rfind(|gap| !gap.is_quiet).map_or(0.0, |gap| gap.seconds.end);
    let (until, interval) = (run.frames()[last].time, (run.inventory / COUNTS).max(1.0) as u64);
    // The exits, the day and the net entries since `since`.
    let (mut earlier, mut exits, mut net) = (Vec::new(), 0, BTreeMap::new());
    run.visit_events(|kind, event| {
        if !(since..=until).contains(&event.time) {
            return;
        }
        if kind == EventKind::Outlet {
            earlier.extend((exits % interval == 0).then(|| (exits, event.day, net.clone())));
            exits += 1;
        }
        let passes = event.passes.saturating_sub((kind == EventKind::Outlet).into());
        *net.entry((event.kind, passes)).or_default() +=
            if kind == EventKind::Inlet { 1 } else { -1 };
    })?;
    earlier.push((exits, run.records[last].day, net.clone()));
    let mut first: BTreeMap<_, i64> =
        net.into_iter().map(|(key, net): (_, i64)| (key, -net)).collect();
    run.results.visit_frame(last, |point| {
        *first.entry((point.kind, point.passes)).or_default() += 1;
        Ok(())
    })?;
    let before = run.removed_by[last].saturating_sub(exits);
    let population = |(exits, day, net): (u64, f64, BTreeMap<_, i64>)| {
        let counts = first.iter().map(|(key, count)| (*key, count + net.get(key).unwrap_or(&0)));
        let counts = counts.filter(|&(_, count)| count > 0).collect();
        Population { turnovers: (before + exits) as f64 / run.inventory, day, counts }
    };
    Ok(earlier.into_iter().map(population).collect())
}
