//! The run step by step: discharge, and the solver's health.

use crate::measure::discharge::{self, Jam};
use crate::report::chart::Scale::Logarithmic;
use crate::report::content::{Section, table};
use crate::report::snapshot::Snapshot;
use crate::run::Run;
use scree_core::Result;
use scree_formats::results::SeriesRow;

/// The run's time is cut into this many stretches.
const STRETCHES: f64 = 300.0;

/// The rate of discharge is a mean over this many of them.
const SMOOTHING: usize = 5;

pub fn sections(snapshot @ Snapshot { run, .. }: &Snapshot) -> Result<[Section; 2]> {
    let all = stretches(run, true)?;
    let simulated =
        if run.names().replayed.is_empty() { all.clone() } else { stretches(run, false)? };
    Ok([outflow(snapshot, &all)?, solver(run, &simulated)])
}

/// A row for each. Totals are those at its end, and all else is its worst or its sum.
fn stretches(run: &Run, with_replays: bool) -> Result<Vec<SeriesRow>> {
    let clock = |time: f64| if with_replays { time } else { run.simulated_by(time) };
    let whole = clock(run.seconds());
    let (mut rows, mut last_step) = (Vec::<SeriesRow>::new(), 0);
    let stretch = |row: &SeriesRow| (clock(row.time) / whole * STRETCHES).ceil();
    run.visit_series(|record, _| {
        // A record may stand for several steps. After a gap it is not known for how many.
        let steps = record.step.saturating_sub(std::mem::replace(&mut last_step, record.step));
        let mut row = SeriesRow { duration: record.duration / steps.max(1) as f64, ..*record };
        if run.gaps.iter().any(|gap| gap.next_step == record.step) {
            row.duration = f64::NAN;
        }
        if !with_replays && run.names().replayed.contains(&(record.stage as usize)) {
            return;
        }
        if let Some(so_far) = rows.pop_if(|so_far| stretch(so_far) == stretch(record)) {
            row.overlap = row.overlap.max(so_far.overlap);
            row.residual = row.residual.max(so_far.residual);
            row.kinetic_energy = row.kinetic_energy.max(so_far.kinetic_energy);
            row.duration = row.duration.min(so_far.duration);
            row.waiting = row.waiting.max(so_far.waiting);
            row.retries = row.retries.saturating_add(so_far.retries);
            row.unconverged = row.unconverged.saturating_add(so_far.unconverged);
        }
        rows.push(row);
    })?;
    Ok(rows)
}

fn outflow(Snapshot { run, bed, grain, .. }: &Snapshot, rows: &[SeriesRow]) -> Result<Section> {
    let method = &format!(
        "A jam is a pause of over 20 √(d/g), and of over ten {grain}s at a metered outlet, \
        while {grain}s remain. Those may also be lying out of the outlet's reach."
    );
    let mut section = Section::new("discharge", "Discharge", method);
    let diameter = if bed.points.is_empty() { run.any_diameter()? } else { bed.diameter };
    let outlets = discharge::outlets(run, diameter)?;
    let inserted = rows.last().map_or(0, |row| row.inserted);
    section.fact("removed", &format!("Removed {grain}s"), run.removed);
    section.fact("inserted", &format!("Inserted {grain}s"), inserted);
    section.fact("most_waiting", "Most waiting at inlets", rows.iter().map(|it| it.waiting).max());
    section.fact("jam_count", "Jams", outlets.iter().map(|outlet| outlet.jam_count).sum::<u64>());
    table!(section.outlets "Outlets (rates per s)", for it in &outlets =>
        outlet: it.name, removed: it.removed, rate: it.removed as f64 / it.seconds,
        metered_rate: it.metered_rate, jams: it.jam_count);
    let jams = outlets.iter().flat_map(|outlet| outlet.jams.iter().map(|jam| (outlet.name, jam)));
    table!(section.jams "Jams", for (outlet, &Jam { start, seconds, cleared }) in jams =>
        outlet, start, seconds, cleared: if cleared { "yes" } else { "no" });
    table!(section.history, for row in rows => time: row.time, pebbles: row.bodies,
        inserted: row.inserted, removed: row.removed, waiting: row.waiting);

    let rows = if run.removed + inserted > 0 { rows } else { &[] };
    let chart = section.chart("Through outlets and inlets", "time (s)", "count");
    chart.curve(Some("removed"), rows.iter().map(|row| [row.time, row.removed as f64]));
    chart.curve(Some("inserted"), rows.iter().map(|row| [row.time, row.inserted as f64]));
    let rate = rows.iter().zip(rows.iter().skip(SMOOTHING)).map(|(from, to)| {
        let removed = to.removed as f64 - from.removed as f64;
        [from.time.midpoint(to.time), removed / (to.time - from.time)]
    });
    section.chart("Rate of discharge", "time (s)", "count a second").curve(None, rate);
    Ok(section)
}

fn solver(run: &Run, rows: &[SeriesRow]) -> Section {
    let method = "Overlap is the solver's error, over the smaller diameter. A settled or steadily \
        flowing bed should stay under the target, and a transient under twice it. Each point is \
        the worst of the steps that it stands for.";
    let mut section = Section::new("solver", "Solver health", method);
    let target = run.scene.number(&["solver", "max_overlap"]).unwrap_or(f64::NAN);
    let overlap = rows.iter().map(|row| row.overlap).fold(f64::NAN, f64::max);
    let retries: u64 = rows.iter().map(|row| u64::from(row.retries)).sum();
    let unconverged: u64 = rows.iter().map(|row| u64::from(row.unconverged)).sum();
    if overlap > 2.0 * target {
        section.note("The overlap has been more than twice its target.");
    }
    if unconverged > 0 {
        section.note("Some substeps did not meet solver.tolerance.");
    }
    section.fact("target_overlap", "Target overlap", target);
    section.fact("max_overlap", "Worst overlap", overlap);
    section.fact("retried_steps", "Steps started again", retries);
    section.fact("unconverged_substeps", "Substeps short of the tolerance", unconverged);
    table!(section.history, for row in rows =>
        time: row.time, overlap: row.overlap, residual: row.residual,
        kinetic_energy: row.kinetic_energy, step: row.duration);

    let over_time = |value: fn(&SeriesRow) -> f64| {
        rows.iter().map(move |it| [run.simulated_by(it.time), value(it)])
    };
    let chart = section.chart("Worst overlap", run.simulated_label(), "% of a diameter");
    chart.curve(Some("measured"), over_time(|row| 100.0 * row.overlap));
    chart.reference(
        Some("target"),
        [0.0, run.simulated_by(run.seconds())].map(|time| [time, 100.0 * target]),
    );
    let chart = section.chart("Kinetic energy", run.simulated_label(), "J").scale(Logarithmic);
    chart.curve(None, over_time(|row| row.kinetic_energy));
    let chart = section.chart("Residual", run.simulated_label(), "relative").scale(Logarithmic);
    chart.curve(None, over_time(|row| row.residual));
    let chart = section.chart("Length of a step", run.simulated_label(), "ms");
    chart.curve(None, over_time(|row| 1e3 * row.duration));
    section
}
