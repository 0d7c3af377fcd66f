//! A result folder, opened for analysis.

use scree_core::Result;
use scree_formats::results::{
    EventKind, EventRow, FrameEntry, Names, Readings, Results, SeriesRow,
};
use scree_formats::scene::Surroundings;

/// A result folder as it was when opened, with what one pass over its steps has told.
pub struct Run {
    pub(crate) results: Results,
    pub(crate) scene: Surroundings,
    /// For each frame, how many bodies had left through outlets.
    pub(crate) removed_by: Vec<u64>,
    /// Those that have begun, in order.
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

impl Run {
    pub fn of(results: Results) -> Result<Self> {
        let scene = Surroundings::parse(results.scene())?;
        let frames = results.catalog().frames();
        let (mut removed_by, mut stages) = (Vec::new(), Vec::<StageSpan>::new());
        let (mut removed, mut present, mut days) = (0, 0.0, 0.0);
        results.visit_series(|row, _| {
            while frames.get(removed_by.len()).is_some_and(|frame| frame.step < row.step) {
                removed_by.push(removed);
            }
            let more = row.removed.saturating_sub(removed);
            (removed, days) = (removed + more, row.day);
            present += more as f64 * row.bodies as f64;
            let stage = row.stage as usize;
            let earlier = stages.pop_if(|span| span.stage == stage);
            stages.push(StageSpan {
                stage,
                last_step: row.step,
                start: earlier.map_or(row.time - row.duration, |span| span.start),
                end: row.time,
                removed: more + earlier.map_or(0, |span| span.removed),
                bodies: row.bodies,
            });
            Ok(())
        })?;
        removed_by.resize(frames.len(), removed);
        let inventory = present / removed as f64;
        Ok(Self { results, scene, removed_by, stages, removed, days, inventory })
    }

    pub(crate) fn visit_series(&self, mut each: impl FnMut(&SeriesRow, Readings)) -> Result<()> {
        self.results.visit_series(|row, readings| {
            each(row, readings);
            Ok(())
        })
    }

    /// Passes over the kinds of event that this version does not know.
    pub(crate) fn visit_events(&self, mut each: impl FnMut(EventKind, &EventRow)) -> Result<()> {
        self.results.visit_events(|event| {
            event.event_kind().into_iter().for_each(|kind| each(kind, event));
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

    pub(crate) fn last_frame(&self) -> usize {
        self.frames().len().saturating_sub(1)
    }

    pub(crate) fn frames(&self) -> &[FrameEntry] {
        self.results.catalog().frames()
    }

    /// The stage that a step was taken in. The state before the first step belongs to the first.
    pub(crate) fn span_of(&self, step: u64) -> Option<&StageSpan> {
        self.stages.iter().find(|span| step <= span.last_step).or(self.stages.last())
    }

    /// Whether the scene is other than a vessel of pebbles: it has shapes, parts or its own plots.
    pub(crate) fn is_rig(&self) -> bool {
        self.scene.shaped_kind().is_some() || self.scene.has("bodies") || self.scene.has("plots")
    }

    /// Fails if a file of the scene's walls or shapes can no longer be read.
    pub(crate) fn require_geometry(&self) -> Result<()> {
        let Surroundings { walls, shapes, parts, .. } = &self.scene;
        walls.as_ref().and(shapes.as_ref()).and(parts.as_ref()).map(drop).map_err(Clone::clone)
    }

    /// The largest diameter in the fullest frame, m; NaN if no frame has a body.
    pub(crate) fn any_diameter(&self) -> Result<f64> {
        let fullest = (0..self.frames().len()).max_by_key(|&frame| self.frames()[frame].bodies);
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
