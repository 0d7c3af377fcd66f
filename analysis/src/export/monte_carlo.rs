//! Beds without overlap, for Serpent, OpenMC and kugelpy.

use super::separate::{Adjustment, separate};
use crate::bed::Bed;
use crate::run::Run;
use scree_core::Result;
use scree_formats::output::Sink;
use scree_formats::results::Point;

/// Separates the pebbles of `bed`, and logs what that took.
pub(super) fn cleared(run: &Run, mut bed: Bed) -> Result<(Vec<Point>, Adjustment)> {
    // Without the walls there is no telling whether a pebble is in one.
    run.scene.walls.as_ref().map_err(Clone::clone)?;
    let adjustment = separate(&mut bed)?;
    if adjustment.shrinkage > 0.0 {
        tracing::warn!("{adjustment}");
    } else {
        tracing::info!("{adjustment}");
    }
    Ok((bed.points, adjustment))
}

/// `x y z r universe`, where the universe is named after the kind.
pub fn serpent(run: &Run, frame: usize, scale: f64, sink: &mut Sink) -> Result<()> {
    let kinds = &run.names().kinds;
    let universes = universes(kinds);
    for (kind, universe) in kinds.iter().zip(&universes).filter(|(kind, name)| kind != name) {
        tracing::info!("kind {kind:?} is written as universe {universe}");
    }
    cleared(run, Bed::of_frame(run, frame)?)?.0.iter().try_for_each(|point| {
        let ([x, y, z], radius) = (point.position.map(|x| x * scale), point.radius * scale);
        let universe = universes.get(point.kind as usize).map_or("unknown", String::as_str);
        sink.line(format_args!("{x} {y} {z} {radius} {universe}"))
    })
}

/// Names that Serpent reads as one word each. Universe 0 is its whole geometry.
fn universes(kinds: &[String]) -> Vec<String> {
    let plain = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '_' };
    let mut names: Vec<String> = Vec::new();
    for kind in kinds {
        let mut name: String = kind.chars().map(plain).collect();
        while name == "0" || names.contains(&name) || name != *kind && kinds.contains(&name) {
            name.push('_');
        }
        names.push(name);
    }
    names
}

/// A Python module with the list `pebbles`.
pub fn openmc(run: &Run, frame: usize, scale: f64, sink: &mut Sink) -> Result<()> {
    let (points, adjustment) = cleared(run, Bed::of_frame(run, frame)?)?;
    let unit = if scale == 1.0 { "m" } else { "cm" };
    sink.line(format_args!(
        "# A bed from Scree, frame {frame}, in {unit}.\n# Overlaps: {adjustment}."
    ))?;
    // A JSON list of strings is a Python one too, whatever the names hold.
    sink.line(format_args!("kinds = {}", serde_json::json!(run.names().kinds)))?;
    sink.line("# id, kind, (x, y, z), radius\npebbles = [")?;
    for Point { id, kind, position, radius, .. } in &points {
        let ([x, y, z], radius) = (position.map(|x| x * scale), radius * scale);
        sink.line(format_args!("    ({id}, {kind}, ({x:?}, {y:?}, {z:?}), {radius:?}),"))?;
    }
    sink.line("]\ncenters = [pebble[2] for pebble in pebbles]")
}

/// `x y z`.
pub fn kugelpy(run: &Run, frame: usize, scale: f64, sink: &mut Sink) -> Result<()> {
    let (points, _) = cleared(run, Bed::of_frame(run, frame)?)?;
    warn_of_sizes(&points);
    points.iter().try_for_each(|point| {
        let [x, y, z] = point.position.map(|x| x * scale);
        sink.line(format_args!("{x} {y} {z}"))
    })
}

/// For a format that has no radii.
pub(super) fn warn_of_sizes(points: &[Point]) {
    if points.iter().any(|point| point.radius != points[0].radius) {
        tracing::warn!("the pebbles differ in size, and this format has no radii; `serpent` has");
    }
}
