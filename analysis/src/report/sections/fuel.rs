//! What the grains have gathered on their way: wear, exposure and burnup.

use crate::bed::Bed;
use crate::measure::flow::Flow;
use crate::measure::trace::Average;
use crate::report::chart::Scale;
use crate::report::content::{Section, table};
use crate::report::picture::Cut;
use crate::report::snapshot::Snapshot;
use crate::statistics::{BinnedMeans, histogram, mean};
use scree_core::Result;
use scree_formats::results::{EventKind, Point};
use std::collections::BTreeMap;

const BINS: usize = 30;

type Gathered = fn(&Point) -> f64;
const WEAR: Gathered = |point| point.wear;
const EXPOSURE: Gathered = |point| point.exposure;
const BURNUP: Gathered = |point| point.burnup.into();
const PASSES: Gathered = |point| point.passes.into();

pub fn burnup(Snapshot { bed, map, .. }: &Snapshot) -> Section {
    let method = "Means over the pebbles of each ring, of all kinds, in the report's frame.";
    let (mut section, grid) = (Section::new("burnup", "Burnup map", method), &map.grid);
    let quantities = [("Burnup", BURNUP), ("Exposure", EXPOSURE), ("Passes completed", PASSES)];
    let maps = quantities.map(|(_, value)| {
        let (mut means, mut cells) = (BinnedMeans::new(grid.cells()), vec![f64::NAN; grid.cells()]);
        for point in &bed.points {
            grid.cell_of(bed.radial(point), point.position[2])
                .into_iter()
                .for_each(|at| means.add(at, value(point)));
        }
        means.filled(1.0).for_each(|(cell, mean)| cells[cell] = mean);
        cells
    });
    let peak =
        |value: Gathered| bed.points.iter().map(value).reduce(f64::max).filter(|&it| it > 0.0);
    if peak(BURNUP).or(peak(EXPOSURE)).is_none() {
        section.note("No pebble has a burnup or an exposure. Load burnups, or set fuel.exposure.");
    }
    section.fact("peak_burnup", "Greatest burnup of a pebble", peak(BURNUP));
    section.fact("peak_exposure", "Greatest exposure", peak(EXPOSURE));
    table!(section.map, for (at, [r, z]) in grid.middles().enumerate() =>
        r, z, burnup: maps[0][at], exposure: maps[1][at], passes: maps[2][at]);
    for ((title, value), cells) in quantities.into_iter().zip(&maps) {
        let picture =
            peak(value).map(|_| Cut::meridian(bed, grid).map(title, grid, |at| cells[at], &[]));
        section.pictures.extend(picture);
    }
    section
}

pub fn wear(Snapshot { run, bed, map, .. }: &Snapshot, flow: Option<&Flow>) -> Result<Section> {
    let method = "Wear is normal force times distance slid, over a whole life. Multiply \
        it by the material's loss per N m for a mass of dust. Where it arises is found between frames, \
        which misses what a pebble wears between its last frame and the outlet.";
    let mut section = Section::new("wear", "Wear and exposure", method);
    let all = |value: Gathered| bed.points.iter().map(value);
    let peak = |value: Gathered| all(value).reduce(f64::max).filter(|&peak| peak > 0.0);
    let average = |value: Gathered| peak(value).map(|_| mean(all(value)));
    if peak(WEAR).is_none() {
        section.note("No wear was gathered. The scene asks for it with fuel.wear = true.");
    }
    let total = peak(WEAR).map(|_| all(WEAR).sum::<f64>());
    section.fact("total", "Total wear in the bed (N m)", total);
    section.fact("mean", "Mean wear (N m)", average(WEAR));
    section.fact("peak", "Greatest wear (N m)", peak(WEAR));
    section.fact("mean_exposure", "Mean exposure", average(EXPOSURE));
    section.fact("mean_burnup", "Mean burnup", average(BURNUP));

    let mut by_pass = BTreeMap::<u32, Average>::new();
    run.visit_events(|kind, it| {
        if kind == EventKind::Outlet {
            let values = [it.residence, it.days.into(), it.wear, it.exposure, it.burnup.into()];
            by_pass.entry(it.passes).or_default().add(&values, 1.0);
        }
    })?;
    let rows = by_pass.iter().map(|(&pass, Average { weight, means, .. })| {
        (pass, *weight as u64, std::array::from_fn(|at| Some(means[at]).filter(|&it| it != 0.0)))
    });
    table!(section.at_discharge "Means on leaving, after each pass",
        for (pass, pebbles, [seconds, days, wear, exposure, burnup]) in rows =>
        pass, pebbles as "count", seconds, days, wear, exposure, burnup);

    // The last bin takes in the greatest.
    let bin = peak(WEAR).map(|peak| peak * (1.0 + 1e-12) / BINS as f64);
    let shares = bin.map_or(Vec::new(), |bin| histogram(all(WEAR), bin, BINS));
    table!(section.distribution, for &[wear, share] in &shares => wear, share);
    let chart = section.chart("Wear in the bed", "N m", "share");
    chart.scale(Scale::Logarithmic).curve(None, shares);
    by_place(&mut section, bed, flow.filter(|_| peak(WEAR).is_some()));
    for (title, value) in [("Wear (N m)", WEAR), ("Exposure", EXPOSURE), ("Burnup", BURNUP)] {
        let picture = peak(value).map(|_| Cut::of_vessel(bed, &map.grid).by_value(title, value));
        section.pictures.extend(picture);
    }
    Ok(section)
}

/// Where the wear arises, for each pebble that is drawn.
fn by_place(section: &mut Section, bed: &Bed, flow: Option<&Flow>) {
    let each = |flow: &Flow, cell: usize| flow.wear(cell) / flow.removed as f64;
    let cells = flow.map_or(Vec::new(), |flow| {
        flow.grid.middles().enumerate().map(|(at, middle)| (middle, each(flow, at))).collect()
    });
    let total = flow.map(|_| cells.iter().map(|(_, wear)| wear).sum::<f64>());
    section.fact("for_each_drawn", "Wear of the bed for each pebble drawn (N m)", total);
    table!(section.map, for &([r, z], wear) in &cells => r, z, wear_for_each_drawn: wear);
    let rows = cells.chunk_by(|a, b| a.0[1] == b.0[1]);
    let height = flow.map_or(f64::NAN, |flow| flow.grid.cell);
    let profile = rows.map(|row| [row[0].0[1], row.iter().map(|it| it.1).sum::<f64>() / height]);
    section
        .chart("Where wear arises", "z (m)", "N m per m, for each pebble drawn")
        .curve(None, profile);
    section.pictures.extend(flow.map(|flow @ Flow { grid, .. }| {
        let density =
            |at| if flow.speed(at).is_nan() { f64::NAN } else { each(flow, at) / grid.volume(at) };
        Cut::meridian(bed, grid).map("Wear for each pebble drawn (N m per m³)", grid, density, &[])
    }));
}
