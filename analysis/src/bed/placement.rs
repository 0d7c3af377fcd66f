//! Where a step left the walls and the parts.

use super::solids::Part;
use crate::run::Run;
use scree_core::Result;
use scree_core::model::Wall;
use scree_formats::results::{FrameEntry, PartRow, PoseRow};
use serde_json::{Value, from_value};

pub struct Placement {
    /// That the step was taken in.
    stage: usize,
    /// How long each of the scene's motions has run, s.
    clocks: Vec<f64>,
    poses: Vec<PoseRow>,
}

impl Placement {
    pub fn of_frame(run: &Run, frame: usize) -> Result<Self> {
        let FrameEntry { step, time: now, .. } = run.frames()[frame];
        let clock = |motion: &str| {
            // A gap counts with the stage after it.
            let starts = [0.0].into_iter().chain(run.stages.iter().map(|span| span.end));
            let spans = starts.zip(&run.stages).filter(|(_, it)| run.scene.is_on(motion, it.stage));
            spans.map(|(start, span)| (span.end.min(now) - start).max(0.0)).sum()
        };
        let has_parts = run.scene.parts.as_ref().is_ok_and(|parts| !parts.is_empty());
        Ok(Self {
            stage: run.span_of(step).map_or(0, |span| span.stage),
            clocks: run.scene.movements.iter().map(|motion| clock(&motion.name)).collect(),
            poses: if has_parts { run.results.poses(frame)? } else { Vec::new() },
        })
    }

    /// From a checkpoint's head alone, since the results of a live or killed run may end before
    /// it. None if the head is not of this scene.
    pub fn of_checkpoint(run: &Run, head: &Value) -> Option<Self> {
        let state = &head["state"];
        let clocks: Vec<(f64, bool)> = from_value(state["drive"]["clocks"].clone()).ok()?;
        let parts: Vec<PartRow> = from_value(head["tally"]["parts"].clone()).ok()?;
        let next = state["totals"]["stage"].as_u64()? as usize;
        let unbegun = state["progress"]["steps"].as_u64()? == 0;
        (clocks.len() >= run.scene.movements.len()).then(|| Self {
            stage: next.saturating_sub(unbegun.into()),
            clocks: clocks.into_iter().map(|(seconds, _)| seconds).collect(),
            poses: parts.iter().map(PartRow::pose).collect(),
        })
    }

    /// Those that are on. There are none if the scene's cannot be read.
    pub fn walls(&self, run @ Run { scene, .. }: &Run) -> Vec<Wall> {
        let on = scene.walls.iter().flatten().filter(|wall| scene.is_on(&wall.name, self.stage));
        on.map(|wall| self.posed(run, wall)).collect()
    }

    pub fn posed(&self, run: &Run, wall: &Wall) -> Wall {
        run.scene.posed(wall, &self.clocks)
    }

    /// Those that are on and have a shape. There are none if the scene's shapes cannot be read.
    pub fn parts(&self, run: &Run) -> Vec<Part> {
        let shapes = run.scene.parts.as_deref().unwrap_or_default();
        let parts = run.names().parts.iter().zip(shapes).zip(&self.poses).enumerate();
        let on = parts.filter(|(_, ((name, _), _))| run.scene.is_on(name, self.stage));
        on.filter_map(|(index, ((_, shape), &pose))| {
            Some(Part { index, shape: shape.clone()?, pose })
        })
        .collect()
    }
}
