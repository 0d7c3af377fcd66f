//! The bed in some frames through the run: its ends and its packing.

use super::porosity::StraightPart;
use crate::bed::Bed;
use crate::run::Run;
use crate::statistics::{crowded_range, longest_stretch, mean};
use scree_core::Result;
use scree_formats::results::Point;
use std::collections::BTreeSet;
use std::f64::consts::PI;
use std::ops::Range;

/// Frames are chosen at so many even steps of simulated time, since a replay leaves the bed as it
/// is. So is the last one in each of as many stages.
const STEPS: u32 = 40;

/// The packing leaves out so many diameters at a free surface.
const END_EFFECT: f64 = 1.5;

const MOST_SLICES: f64 = 10_000.0;

pub struct Moment {
    pub time: f64,
    pub day: f64,
    pub turnovers: f64,
    /// The heights between which the bed fills at least half of its straight part's cross-section.
    pub ends: [f64; 2],
    /// Of what it fills of that part.
    pub packing: f64,
}

/// The `bed` and its `straight` part are of the report's frame, and give the vessel's cross-section.
pub fn moments(run: &Run, bed: &Bed, straight: &StraightPart) -> Result<Vec<Moment>> {
    let mut frames = BTreeSet::new();
    for share in (0..=STEPS).map(|step| f64::from(step) / f64::from(STEPS)) {
        let time = share * run.simulated_by(run.seconds());
        frames
            .extend(run.kept_frames().find(|&at| run.simulated_by(run.frames()[at].time) >= time));
    }
    for span in run.stages.iter().rev().take(STEPS as usize) {
        frames.extend(run.kept_frames().rfind(|&frame| run.frames()[frame].step <= span.last_step));
    }
    let moment = |frame: usize| {
        let points = run.results.frame(frame)?;
        let (ends, packing) = shape(&points, bed, straight);
        let (time, day) = (run.frames()[frame].time, run.records[frame].day);
        let turnovers = run.removed_by[frame] as f64 / run.inventory;
        Ok(Moment { time, day, turnovers, ends, packing })
    };
    frames.into_iter().map(moment).collect()
}

/// The volume of a sphere that lies under a height above its centre, m³.
fn under(radius: f64, height: f64) -> f64 {
    let cap = (height + radius).clamp(0.0, 2.0 * radius);
    PI * cap * cap * (radius - cap / 3.0)
}

/// Between two heights, for each metre of them, m². A shaped grain counts as its equal sphere.
fn solid_area(points: &[Point], bed: &Bed, Range { start, end }: Range<f64>) -> f64 {
    let part = |point: &Point| {
        let (radius, z) = (bed.equal_radius(point), point.position[2]);
        under(radius, end - z) - under(radius, start - z)
    };
    points.iter().map(part).sum::<f64>() / (end - start)
}

fn shape(points: &[Point], bed: &Bed, straight: &StraightPart) -> ([f64; 2], f64) {
    let full = solid_area(&bed.points, bed, straight.heights.clone());
    let [low, high] = crowded_range(points.iter().map(|point| point.position[2]));
    let thickness = (2.0 * bed.largest_radius).max((high - low) / MOST_SLICES);
    // Two empty slices lie at each end.
    let bottom = low - 2.5 * thickness;
    let mut areas = vec![0.0; ((high - low) / thickness) as usize + 6];
    for point in points.iter().filter(|point| (low..=high).contains(&point.position[2])) {
        let (radius, height) = (bed.equal_radius(point), point.position[2] - bottom);
        let upper = (height / thickness).round();
        let below = under(radius, upper * thickness - height);
        areas[upper as usize - 1] += below / thickness;
        areas[upper as usize] += (under(radius, radius) - below) / thickness;
    }
    let dense = longest_stretch(areas.len(), |slice| areas[slice] > 0.5 * full);
    // A cloud that has yet to settle is about half as dense as a bed.
    if dense.is_empty() || mean(areas[dense.clone()].iter().copied()) < 0.75 * full {
        return ([f64::NAN; 2], f64::NAN);
    }
    let ends = [dense.start, dense.end].map(|next| {
        let share = (0.5 * full - areas[next - 1]) / (areas[next] - areas[next - 1]);
        bottom + (next as f64 - 0.5 + share) * thickness
    });
    let (margin, Range { start, end }) = (END_EFFECT * bed.diameter, straight.heights.clone());
    let filled = start.max(ends[0] + margin)..end.min(ends[1] - margin);
    let is_deep = filled.end - filled.start > bed.diameter;
    let packing = (1.0 - straight.porosity) * solid_area(points, bed, filled) / full;
    (ends, if is_deep { packing } else { f64::NAN })
}
