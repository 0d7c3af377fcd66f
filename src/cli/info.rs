//! `scree info`.

use super::text::{aligned, shown};
use scree_core::{Error, Result};
use scree_formats::results::Results;
use scree_formats::summary::{Reason, Summary};
use scree_formats::{Folder, checkpoint};
use scree_simulation::run::in_words;
use std::path::Path;

pub fn describe(dir: &Path) -> Result<String> {
    let folder = Folder::new(dir)?;
    let results = Results::open(&folder)?;
    let missing = results.catalog().missing(&folder);
    if let Some(first) = missing.first() {
        return Err(Error::Failed(format!(
            "{} is missing or damaged (segments that are: {}); copy a result folder whole, with \
             frames/ in it",
            first.display(),
            missing.len()
        )));
    }
    let frames = results.catalog().frames();
    let last = frames.last().map_or(0.0, |frame| frame.time);
    let steps: Vec<_> = checkpoint::list(&folder)?.iter().map(|one| one.step.to_string()).collect();
    let stored = [
        ("frames", format!("{}, from 0 to {last:.6} s", frames.len())),
        (
            "checkpoints",
            if steps.is_empty() { "none".into() } else { format!("at step {}", steps.join(", ")) },
        ),
    ];
    let mut rows = if folder.summary().exists() {
        rows_of(&Summary::read(&folder)?, folder.in_use())
    } else {
        vec![("status", "unknown: there is no summary.json".into())]
    };
    rows.splice(1..1, stored);
    Ok(aligned(&rows))
}

fn rows_of(summary: &Summary, running: bool) -> Vec<(&'static str, String)> {
    let Summary { time, steps, bodies, inserted, removed, escaped, waiting, .. } = summary;
    let Summary { max_overlap, input_overlap, backend, ranks, threads, version, .. } = summary;
    let status = match summary.reason {
        Reason::InProgress if running => "running",
        Reason::InProgress => "stopped without warning; go on with --resume",
        Reason::LastStageEnded => "finished",
        Reason::MaxSteps => "stopped by --max-steps; go on with --resume",
        Reason::Walltime => "stopped by --walltime; go on with --resume",
        Reason::Signal => "stopped by a signal; go on with --resume",
        Reason::Saved => "saved by the program that drove it; go on with --resume",
        Reason::Stuck | Reason::Error => "failed",
    };
    let mut rows =
        vec![("status", status.into()), ("time", format!("{time:.6} s in {steps} steps"))];
    rows.extend(summary.stage.iter().map(|stage| ("stage", shown(stage))));
    rows.extend([
        ("bodies", bodies.to_string()),
        (
            "flow",
            format!("{inserted} inserted, {removed} removed, {escaped} escaped, {waiting} waiting"),
        ),
        (
            "overlap",
            format!("{max_overlap:.2e} of a diameter at worst; {input_overlap:.2e} in the input"),
        ),
        ("kinetic energy", format!("{:.4e} J", summary.kinetic_energy)),
    ]);
    for (wall, force) in &summary.wall_forces {
        let [x, y, z] = [0, 1, 2].map(|axis| force[axis].as_f64().unwrap_or(f64::NAN));
        rows.push(("wall force", format!("[{x:.4e}, {y:.4e}, {z:.4e}] N on {}", shown(wall))));
    }
    if !summary.parts.is_empty() {
        rows.push(("parts", summary.parts.len().to_string()));
    }
    if !summary.plates.is_empty() {
        rows.push(("plates", summary.plates.len().to_string()));
    }
    for (name, joint) in &summary.joints {
        let [coordinate, speed, motor] =
            ["coordinate", "speed", "motor"].map(|key| joint[key].as_f64().unwrap_or(f64::NAN));
        let name = shown(name);
        rows.push((
            "joint",
            format!("at {coordinate:.4e}, speed {speed:.4e}, motor {motor:.4e}: {name}"),
        ));
    }
    rows.extend(summary.state_hash.iter().map(|hash| ("state hash", shown(hash))));
    rows.extend([
        (
            "ran with",
            format!("scree {version}, back end {backend}, ranks {ranks}, threads {threads}"),
        ),
        ("wall time", in_words(summary.timing.wall_seconds)),
    ]);
    rows.extend(summary.warnings.iter().map(|warning| ("warning", shown(warning))));
    rows.extend(summary.error.iter().map(|error| ("error", shown(error))));
    rows
}
