//! Frames for HxF, which knows a pebble by its row and wants every row in every file.

use super::inventory::Inventory;
use super::monte_carlo::warn_of_sizes;
use crate::run::Run;
use scree_core::{Error, Result};
use scree_formats::output::{Sink, deliver, make_folder};
use scree_formats::results::{EventKind, Point};
use std::collections::{HashMap, HashSet, VecDeque};
use std::path::Path;

pub(super) fn write(points: &[Point], scale: f64, sink: &mut Sink) -> Result<()> {
    sink.table(|csv| {
        csv.row(["x", "y", "z"])?;
        points.iter().try_for_each(|point| csv.row(point.position.map(|x| x * scale)))
    })
}

/// A file to be written, and what has happened to the rows since the one before.
#[derive(Default)]
struct Step {
    frame: usize,
    time: f64,
    /// A discarded pebble's id, and that of the fresh one that takes its row.
    replaced: Vec<(u64, u64)>,
    /// Pebbles between an outlet and an inlet, by where they will enter.
    under_way: HashMap<u64, [f64; 3]>,
}

/// Writes `step0.csv`, `step1.csv` and so on, from the last frame before any pebble has left.
/// With `as_is`, pebbles stay in the air.
pub fn steps(run: &Run, every: u64, scale: f64, as_is: bool, folder: &Path) -> Result<()> {
    if let Some(loss) = run.loss() {
        return Err(Error::Failed(format!("{loss}, and HxF's rows follow every entry and exit")));
    }
    let mut steps = choose(run, every)?;
    follow_events(run, &mut steps)?;
    let path = |number: usize| folder.join(format!("step{number}.csv"));
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    let old = names.find(|name| name.starts_with("step") && name.ends_with(".csv"));
    if folder == Path::new("-") || old.is_some() {
        return Err(Error::BadInput(format!(
            "--output {}: with --every, name a folder that has no step0.csv or other step*.csv \
             yet; HxF would read old steps along with the new",
            folder.display()
        )));
    }
    let first = run.results.frame(steps[0].frame)?;
    warn_of_sizes(&first);
    drop_incomplete(run, &mut steps, first.clone())?;
    let mut rows = first;
    for (number, step) in steps.iter().enumerate() {
        fill(&mut rows, step, &run.results.frame(step.frame)?);
        let under_way = (0..rows.len()).filter(|&at| step.under_way.contains_key(&rows[at].id));
        let arriving = (!as_is).then(|| Vec::from_iter(under_way));
        let Inventory { points, .. } =
            Inventory::of_points(run, step.frame, rows.clone(), arriving.as_deref())?;
        make_folder(folder)?;
        deliver(run.results.folder(), &path(number), |sink| write(&points, scale, sink))?;
    }
    let miss = |(number, step): (u64, &Step)| run.removed_by[step.frame].abs_diff(number * every);
    tracing::info!(
        "wrote {} steps of {} rows, each within {} pebbles of a multiple of {every}; up to {} \
         pebbles between outlet and inlet come from where they next enter",
        steps.len(),
        rows.len(),
        (0..).zip(&steps).map(miss).max().unwrap_or(0),
        steps.iter().map(|step| step.under_way.len()).max().unwrap_or(0)
    );
    Ok(())
}

/// Goes through the steps without writing, so that a run that will not do is refused first.
fn drop_incomplete(run: &Run, steps: &mut Vec<Step>, mut rows: Vec<Point>) -> Result<()> {
    for (number, step) in steps.iter().enumerate() {
        if fill(&mut rows, step, &run.results.frame(step.frame)?) {
            continue;
        }
        // A run that has just stopped has pebbles under way that it will never be seen to place.
        if number + 1 == steps.len() && number > 1 {
            tracing::warn!("the last step is left out, since not all of its rows have a pebble");
            steps.pop();
            break;
        }
        return Err(Error::BadInput(format!(
            "frame {} does not have the first step's {} pebbles, and HxF needs a constant number; \
             send every pebble that leaves to an inlet, or replace it with a fresh one",
            step.frame,
            rows.len()
        )));
    }
    Ok(())
}

/// The frame that is nearest to each multiple of `every` removed pebbles.
fn choose(run: &Run, every: u64) -> Result<Vec<Step>> {
    let removed = &run.removed_by;
    let first = removed.iter().rposition(|&removed| removed == 0).unwrap_or(0);
    let mut frames = vec![first];
    for target in (1..=removed.last().unwrap_or(&0) / every).map(|number| number * every) {
        let after = removed.partition_point(|&removed| removed < target);
        let nearest =
            (after.saturating_sub(1)..=after).min_by_key(|&at| removed[at].abs_diff(target));
        let Some(frame) = nearest.filter(|&at| 4 * removed[at].abs_diff(target) <= every) else {
            return Err(Error::BadInput(format!(
                "--every {every}: no frame was stored near {target} pebbles removed; raise \
                 --every, or run with a lower output.every"
            )));
        };
        frames.push(frame);
    }
    if frames.len() < 2 {
        return Err(Error::BadInput(format!(
            "--every {every}: only {} pebbles have been removed; lower it",
            removed.last().unwrap_or(&0)
        )));
    }
    let step = |frame: usize| Step { frame, time: run.frames()[frame].time, ..Step::default() };
    Ok(frames.into_iter().map(step).collect())
}

/// Gives each fresh pebble the row of the one that has been discarded longest.
fn follow_events(run: &Run, steps: &mut [Step]) -> Result<()> {
    let mut last_exits = HashMap::new();
    run.visit_events(|kind, event| match kind {
        EventKind::Inlet => drop(last_exits.remove(&event.id)),
        _ => drop(last_exits.insert(event.id, event.time)),
    })?;
    let (mut discarded, mut returning, start) = (VecDeque::new(), HashMap::new(), steps[0].time);
    run.visit_events(|kind, event| {
        if event.time <= start {
            return;
        } else if kind != EventKind::Inlet {
            return match last_exits.get(&event.id) == Some(&event.time) {
                true => discarded.push_back((event.id, event.time)),
                false => drop(returning.insert(event.id, event.time)),
            };
        }
        let own = returning.remove(&event.id).map(|left| (event.id, left));
        if let Some((id, left)) = own.or_else(|| discarded.pop_front()) {
            let since = steps.partition_point(|step| step.time < left);
            if let Some(step) = steps.get_mut(since).filter(|_| id != event.id) {
                step.replaced.push((id, event.id));
            }
            for step in steps[since..].iter_mut().take_while(|step| step.time < event.time) {
                step.under_way.insert(event.id, event.position);
            }
        }
    })
}

/// Brings `rows` up to a step, and tells whether its pebbles and the rows matched one to one.
fn fill(rows: &mut [Point], step: &Step, present: &[Point]) -> bool {
    let heirs: HashMap<u64, u64> = step.replaced.iter().copied().collect();
    let mut seen = HashSet::new();
    for row in rows {
        while let Some(&heir) = heirs.get(&row.id) {
            row.id = heir;
        }
        if let Ok(at) = present.binary_search_by_key(&row.id, |point| point.id) {
            *row = present[at];
            seen.insert(at);
        } else if let Some(&position) = step.under_way.get(&row.id) {
            row.position = position;
        } else {
            return false;
        }
    }
    seen.len() == present.len()
}
