//! The frame that is pictured and measured.

use crate::bed::Bed;
use crate::measure::porosity::{Map, StraightPart};
use crate::run::Run;
use scree_core::Result;

pub struct Snapshot<'a> {
    pub run: &'a Run,
    /// What the page calls one: in a vessel, a pebble.
    pub grain: &'static str,
    pub frame: usize,
    pub bed: Bed,
    pub map: Map,
    pub straight: Option<StraightPart>,
}

impl<'a> Snapshot<'a> {
    pub fn of(run: &'a Run, frame: usize) -> Result<Self> {
        let bed = Bed::of_frame(run, frame)?;
        let map = Map::of(&bed);
        let grain = if run.is_rig() { "grain" } else { "pebble" };
        Ok(Self { run, grain, frame, straight: StraightPart::of(&bed, &map), bed, map })
    }
}
