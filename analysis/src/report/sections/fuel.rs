//! What the grains have gathered on their way: wear, exposure and burnup.

use crate::measure::trace::Average;
use crate::report::chart::Scale;
use crate::report::content::{Section, table};
use crate::report::picture::Cut;
use crate::report::snapshot::Snapshot;
use crate::statistics::{histogram, mean};
use scree_core::Result;
use scree_formats::results::{EventKind, Point};
use std::collections::BTreeMap;

const BINS: usize = 30;

type Gathered = fn(&Point) -> f64;
const WEAR: Gathered = |point| point.wear;
const EXPOSURE: Gathered = |point| point.exposure;
const BURNUP: Gathered = |point| point.burnup.into();

pub fn wear(Snapshot { run, bed, map, .. }: &Snapshot) -> Result<Section> {
    let method = "Wear is normal force times distance slid, over a whole life. Multiply \
        it by the material's loss per N m for a mass of dust.";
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
    for (title, value) in [("Wear (N m)", WEAR), ("Exposure", EXPOSURE), ("Burnup", BURNUP)] {
        let picture = peak(value).map(|_| Cut::of_vessel(bed, &map.grid).by_value(title, value));
        section.pictures.extend(picture);
    }
    Ok(section)
}
