//! A result folder, opened for analysis.

use bytemuck::Zeroable;
use scree_core::{Error, Result};
use scree_formats::results::{
    EventKind, EventRow, FrameEntry, Lost, Names, Readings, Results, SeriesRow,
};
use scree_formats::scene::Surroundings;
use std::ops::Range;

/// A result folder as it was when opened, with what one pass over its steps has told.
pub struct Run {
    pub(crate) results: Results,
    pub(crate) scene: Surroundings,
    /// For each frame, the last record of the series by then.
    pub(crate) records: Vec<SeriesRow>,
    /// For each frame, how many bodies had left through outlets.
    pub(crate) removed_by: Vec<u64>,
    pub(crate) lost: Vec<Lost>,
    pub(crate) gaps: Vec<Gap>,
    /// Those that have begun, in order. A stage with a gap in it has a span on each side.
    pub(crate) stages: Vec<StageSpan>,
    pub(crate) removed: u64,
    /// Reactor days; 0 unless the scene maps pebbles to days.
    pub(crate) days: f64,
    /// The mean number of bodies present while they were being removed; NaN if none were.
    pub(crate) inventory: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct StageSpan {
    pub stage: usize,
    pub last_step: u64,
    /// Simulated seconds.
    pub start: f64,
    pub end: f64,
    pub removed: u64,
    /// At its end.
    pub bodies: u64,
}

/// Steps whose records and events were lost, with some after them that were not.
pub(crate) struct Gap {
    /// Simulated.
    pub seconds: Range<f64>,
    /// That of the first record after it.
    pub next_step: u64,
    /// Whether no grain entered or left.
    pub is_quiet: bool,
}

impl Run {
    /// Passes over lost segments, with a warning.
    pub fn of(mut results: Results) -> Result<Self> {
        let (mut scene, lost) = (Surroundings::parse(results.scene())?, results.pass_over_lost());
        let frames = results.catalog().frames();
        let (mut records, mut stages) = (Vec::new(), Vec::<StageSpan>::new());
        let (mut before, mut gaps, mut present) = (SeriesRow::zeroed(), Vec::new(), 0.0);
        results.visit_series(|row, _| {
            while frames.get(records.len()).is_some_and(|frame| frame.step < row.step) {
                records.push(before);
            }
            let (stage, start) = (row.stage as usize, row.time - row.duration);
            let after_gap = lost.iter().any(|it| before.step < it.step && it.step <= row.step);
            if after_gap {
                let passages = |row: &SeriesRow| [row.inserted, row.removed, row.escaped];
                let is_quiet = passages(&before) == passages(row);
                gaps.push(Gap { seconds: before.time..start, next_step: row.step, is_quiet });
                lose_moved_walls(&mut scene, before.stage as usize..stage);
            }
            let more = if after_gap { 0 } else { row.removed.saturating_sub(before.removed) };
            present += more as f64 * row.bodies as f64;
            let earlier = stages.pop_if(|span| span.stage == stage && !after_gap);
            stages.push(StageSpan {
                stage,
                last_step: row.step,
                start: earlier.map_or(start, |span| span.start),
                end: row.time,
                removed: more + earlier.map_or(0, |span| span.removed),
                bodies: row.bodies,
            });
            before = *row;
            Ok(())
        })?;
        let SeriesRow { removed, day: days, .. } = before;
        records.resize(frames.len(), before);
        let removed_by = records.iter().map(|record| record.removed).collect();
        let inventory = present / stages.iter().map(|span| span.removed as f64).sum::<f64>();
        let run = Self {
            results,
            scene,
            records,
            removed_by,
            lost,
            gaps,
            stages,
            removed,
            days,
            inventory,
        };
        run.loss().inspect(|loss| tracing::warn!("{loss}, so part of the run is left out"));
        Ok(run)
    }

    /// What is lost, in words.
    pub(crate) fn loss(&self) -> Option<String> {
        let (first, count) = (self.lost.first()?.path.display(), self.lost.len());
        Some(format!("{first} is missing or damaged (segments that are: {count})"))
    }

    pub(crate) fn visit_series(&self, mut each: impl FnMut(&SeriesRow, Readings)) -> Result<()> {
        self.results.visit_series(|row, readings| {
            each(row, readings);
            Ok(())
        })
    }

    /// Passes over those within a gap, and the kinds that this version does not know.
    pub(crate) fn visit_events(&self, mut each: impl FnMut(EventKind, &EventRow)) -> Result<()> {
        self.results.visit_events(|event| {
            let in_gap =
                |Gap { seconds, .. }: &Gap| seconds.start < event.time && event.time < seconds.end;
            if let Some(kind) = event.event_kind().filter(|_| !self.gaps.iter().any(in_gap)) {
                each(kind, event);
            }
            Ok(())
        })
    }

    pub(crate) fn names(&self) -> &Names {
        self.results.names()
    }

    /// Simulated.
    pub(crate) fn seconds(&self) -> f64 {
        self.stages.last().map_or(0.0, |span| span.end)
    }

    pub(crate) fn has_frame(&self, frame: usize) -> bool {
        !self.lost.iter().any(|lost| lost.frames.contains(&frame))
    }

    /// The numbers of those that are not lost.
    pub(crate) fn kept_frames(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.frames().len()).filter(|&frame| self.has_frame(frame))
    }

    /// For each kind, kg/m³.
    pub(crate) fn densities(&self) -> Result<Vec<f64>> {
        let density = |kind: &String| {
            let lacking = || Error::Failed(format!("the stored scene has no density for `{kind}`"));
            self.scene.density(kind).ok_or_else(lacking)
        };
        self.names().kinds.iter().map(density).collect()
    }

    pub(crate) fn last_frame(&self) -> usize {
        self.kept_frames().next_back().unwrap_or(0)
    }

    pub(crate) fn frames(&self) -> &[FrameEntry] {
        self.results.catalog().frames()
    }

    /// The stage that a step was taken in. The state before the first step belongs to the first.
    pub(crate) fn span_of(&self, step: u64) -> Option<&StageSpan> {
        self.stages.iter().find(|span| step <= span.last_step).or(self.stages.last())
    }

    /// Whether its steps were replayed, and not simulated.
    pub(crate) fn is_replay(&self, span: &StageSpan) -> bool {
        self.names().replayed.contains(&span.stage)
    }

    /// How much of the time until then was simulated, and not replayed, s.
    pub(crate) fn simulated_by(&self, time: f64) -> f64 {
        let replays = self.stages.iter().filter(|span| self.is_replay(span));
        time - replays.map(|span| (span.end.min(time) - span.start).max(0.0)).sum::<f64>()
    }

    /// What a chart calls that.
    pub(crate) fn simulated_label(&self) -> &'static str {
        if self.names().replayed.is_empty() { "time (s)" } else { "time without replays (s)" }
    }

    /// The reactor days in which the bed is turned over once; NaN without a calendar.
    pub(crate) fn turnover_days(&self) -> f64 {
        if self.days > 0.0 { self.days * self.inventory / self.removed as f64 } else { f64::NAN }
    }

    /// Whether the scene is other than a vessel of pebbles: it has shapes, parts, plates or its own plots.
    pub(crate) fn is_rig(&self) -> bool {
        self.scene.shaped_kind().is_some()
            || ["bodies", "plates", "plots"].iter().any(|key| self.scene.has(key))
    }

    /// Fails if a file of the scene's walls or shapes can no longer be read.
    pub(crate) fn require_geometry(&self) -> Result<()> {
        let Surroundings { walls, shapes, parts, .. } = &self.scene;
        walls.as_ref().and(shapes.as_ref()).and(parts.as_ref()).map(drop).map_err(Clone::clone)
    }

    /// The largest diameter in the fullest frame, m; NaN if no frame has a body.
    pub(crate) fn any_diameter(&self) -> Result<f64> {
        let fullest = self.kept_frames().max_by_key(|&frame| self.frames()[frame].bodies);
        let points = self.results.frame(fullest.unwrap_or(0))?;
        Ok(points.iter().map(|point| 2.0 * point.radius).fold(f64::NAN, f64::max))
    }

    pub(crate) fn kind_name(&self, kind: usize) -> &str {
        self.names().kinds.get(kind).map_or("unknown", String::as_str)
    }

    pub(crate) fn stage_name(&self, span: &StageSpan) -> &str {
        self.names().stages.get(span.stage).map_or("unknown", String::as_str)
    }
}

/// It is not known when these stages ended. If that started or stopped a motion, its walls are lost.
fn lose_moved_walls(scene: &mut Surroundings, mut stages: Range<usize>) {
    let motions = scene.walls.iter().flatten().filter_map(|wall| wall.movement);
    let names: Vec<&str> = motions.map(|motion| scene.movements[motion].name.as_str()).collect();
    if stages.any(|at| names.iter().any(|name| scene.is_on(name, at) != scene.is_on(name, at + 1)))
    {
        let why = "a lost segment told how long a wall has moved";
        scene.walls = Err(Error::Failed(why.into()));
    }
}
