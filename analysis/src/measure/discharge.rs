//! What each outlet delivered, and when it did not.

use crate::run::{Run, StageSpan};
use scree_core::Result;
use scree_formats::results::{EventKind, EventRow};

/// An outlet has jammed when it has delivered nothing for this many times `sqrt(d / g)`, and for
/// `MISSED` of the grains that a metered one would have.
const JAMMING: f64 = 20.0;
const MISSED: f64 = 10.0;

/// No more jams than this are listed for an outlet. All are counted.
const MOST_LISTED: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct Outlet<'a> {
    pub name: &'a str,
    /// Per second.
    pub metered_rate: Option<f64>,
    /// That is not a jam, s.
    longest_pause: f64,
    pub removed: u64,
    /// In which it was on and expected to deliver.
    pub seconds: f64,
    pub jam_count: u64,
    pub jams: Vec<Jam>,
}

#[derive(Clone, Copy, Debug)]
pub struct Jam {
    /// Simulated seconds.
    pub start: f64,
    pub seconds: f64,
    /// Whether the outlet delivered again in that stage.
    pub cleared: bool,
}

impl Outlet<'_> {
    fn pause(&mut self, jam: Jam) {
        if jam.seconds > self.longest_pause {
            self.jam_count += 1;
            self.jams.extend((self.jams.len() < MOST_LISTED).then_some(jam));
        }
    }
}

/// For each of the scene's outlets.
pub fn outlets(run: &Run, diameter: f64) -> Result<Vec<Outlet<'_>>> {
    let gravity = Some(run.scene.gravity.norm()).filter(|&g| g > 0.0).unwrap_or(9.81);
    let mut outlets = Vec::new();
    for name in &run.names().outlets {
        let metered_rate = run.scene.number(&["outlets", name, "rate"]);
        let missed = metered_rate.map_or(0.0, |rate| MISSED / rate);
        let longest_pause = missed.max(JAMMING * (diameter / gravity).sqrt());
        outlets.push(Outlet { name, metered_rate, longest_pause, ..Outlet::default() });
    }
    // By outlet and stage.
    let mut last_exits = vec![vec![None; run.stages.len()]; outlets.len()];
    run.visit_events(|kind, &EventRow { time, place, .. }| {
        let (place, stage) = (place as usize, run.stages.partition_point(|span| span.end < time));
        let last = last_exits.get_mut(place).and_then(|stages| stages.get_mut(stage));
        if let (EventKind::Outlet, Some(last)) = (kind, last) {
            outlets[place].removed += 1;
            // The wait for the first grain of a stage may be no more than its way there.
            if let Some(start) = last.replace(time) {
                outlets[place].pause(Jam { start, seconds: time - start, cleared: true });
            }
        }
    })?;
    for (outlet, last_exits) in outlets.iter_mut().zip(last_exits) {
        for (span, last) in run.stages.iter().zip(last_exits) {
            let StageSpan { stage, start, end, removed, bodies, .. } = *span;
            let awaited = removed == 0 && run.scene.awaits_removal(stage);
            if last.is_some() || awaited && run.scene.is_on(outlet.name, stage) {
                outlet.seconds += end - start;
                let start = last.unwrap_or(start);
                let seconds = if bodies > 0 { end - start } else { 0.0 };
                outlet.pause(Jam { start, seconds, cleared: false });
            }
        }
    }
    Ok(outlets)
}
