//! Where the run stands, and what its bed looks like.

use crate::report::content::{Section, table};
use crate::report::picture::Cut;
use crate::report::snapshot::Snapshot;
use crate::report::view;
use crate::statistics::mean;
use scree_core::Vec3;
use scree_formats::results::Point;
use scree_formats::summary::{Reason, Status, Summary};
use serde_json::json;

pub fn run(Snapshot { run, grain, .. }: &Snapshot) -> Section {
    let mut section = Section::new("run", "Run", "");
    let summary = &Summary::read(run.results.folder()).ok();
    let status = match summary.as_ref().map(|summary| summary.reason) {
        None => json!("unknown"),
        Some(Reason::InProgress) if run.results.folder().in_use() => json!("running"),
        Some(reason) => json!(reason.status()),
    };
    if let Some(summary) = summary {
        if summary.reason.status() == Status::Stopped {
            section.note("The run has not ended. This is what it has stored so far.");
        }
        section.notes.extend(summary.error.iter().chain(&summary.warnings).cloned());
    }
    if let Some(loss) = run.loss() {
        section.note(format!("{loss}. Totals are the whole run's; all else is from what is left."));
    }
    if let Err(error) = &run.scene.walls {
        section.note(format!("The walls are left out, so porosity near them is too high: {error}"));
    }
    for (what, shapes) in [("grains", &run.scene.shapes), ("parts", &run.scene.parts)] {
        if let Err(error) = shapes {
            section.note(format!("The {what} are left out of pictures and of the bed: {error}"));
        }
    }
    if run.scene.gravity.xy().norm() > 1e-6 * run.scene.gravity.norm() {
        section.note("Gravity is not along z. Heights and radii here still refer to the z axis.");
    }
    let replays = || run.stages.iter().filter(|span| run.is_replay(span));
    if replays().next().is_some() {
        section.note(
            "Some stages were replayed from a record, and not simulated. Their events count as any \
             others; the flow's map and the solver's health leave them out.",
        );
    }
    section.fact("status", "Status", status);
    section.fact("time", "Simulated time (s)", run.seconds());
    section.fact("days", "Reactor days", (run.days > 0.0).then_some(run.days));
    section.fact("steps", "Steps", run.stages.last().map_or(0, |span| span.last_step));
    section.fact("frames", "Frames", run.kept_frames().count());
    section.fact("removed", &format!("Removed {grain}s"), run.removed);
    section.fact(
        "replayed",
        "Of those, replayed",
        replays().map(|span| span.removed).reduce(|a, b| a + b),
    );
    section.fact(
        "escaped",
        &format!("Escaped {grain}s"),
        summary.as_ref().map(|summary| summary.escaped),
    );
    let seconds = summary.as_ref().map(|summary| summary.timing.wall_seconds);
    section.fact("wall_seconds", "Wall-clock time (s)", seconds);
    table!(section.stages "Stages (s)", for span in &run.stages =>
        stage: run.stage_name(span), start: span.start, end: span.end, removed: span.removed,
        pebbles as "count": span.bodies, method: if run.is_replay(span) { "replayed" } else { "simulated" });
    section
}

pub fn bed(Snapshot { run, frame, bed, map, grain, .. }: &Snapshot) -> Section {
    let method = "One frame, cut by the vertical plane through the axis that runs along x. \
        Porosity, mixing, crystallinity and wear are of this frame too.";
    let (has_grains, is_empty) = (!run.names().kinds.is_empty(), bed.points.is_empty());
    let (title, method) = if has_grains { ("Bed", method) } else { ("Scene", "") };
    let mut section = Section::new("bed", title, method);
    section.fact("frame", "Frame", *frame);
    section.fact("time", "Its time (s)", run.frames()[*frame].time);
    section.fact("pebbles", &format!("Number of {grain}s"), has_grains.then_some(bed.points.len()));
    section.fact("diameter", "Mean diameter d (m)", (!is_empty).then_some(bed.diameter));
    section.fact("axis_x", "Axis at x (m)", has_grains.then_some(bed.axis.x));
    section.fact("axis_y", "Axis at y (m)", has_grains.then_some(bed.axis.y));
    let kind = |point: &Point| point.kind as usize;
    let members = |index: usize| bed.points.iter().filter(move |point| kind(point) == index);
    table!(section.kinds "Kinds", for index in 0..run.names().kinds.len() =>
        kind: run.kind_name(index), pebbles as "count": members(index).count(),
        mean_radius: mean(members(index).map(|point| bed.equal_radius(point))),
        mean_passes: mean(members(index).map(|point| point.passes.into())));
    section.pictures.extend(run.is_rig().then(|| view::draw(run, bed)).flatten());
    if !is_empty {
        let cut = if run.is_rig() { Cut::of_rig(bed) } else { Cut::of_vessel(bed, &map.grid) };
        section.pictures.push(cut.by_category("Kind", kind, |kind| run.kind_name(kind)));
        if !run.names().outlets.is_empty() {
            section.pictures.push(cut.by_count("Passes completed", |point| point.passes as usize));
        }
        section.pictures.push(cut.by_value("Speed (m/s)", |it| Vec3::from(it.velocity).norm()));
    } else if has_grains {
        section.note(format!("This frame has no {grain}s. Choose another with --frame."));
    }
    section
}
