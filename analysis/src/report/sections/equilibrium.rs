//! Whether the core has reached its equilibrium.

use crate::measure::cycle::{Cycle, Turnover};
use crate::measure::population::{self, Population};
use crate::report::chart::Scale;
use crate::report::content::{Section, table};
use crate::report::snapshot::Snapshot;
use scree_core::Result;

/// At equilibrium, each pass is within this of its steady share.
const SHARE: f64 = 0.02;

/// And what is discharged has changed by less than this share from one life to the next.
const TREND: f64 = 0.02;

/// No more passes than this get a curve.
const MOST_CURVES: usize = 8;

/// Indices into [`Turnover::discharged`].
const PASSES: usize = 0;
const DAYS: usize = 1;
const EXPOSURE: usize = 2;
const BURNUP: usize = 3;

/// The mean of those that were discharged in some turnovers.
fn discharged(turnovers: &[Turnover], quantity: usize) -> f64 {
    let filled = || turnovers.iter().map(|it| &it.discharged).filter(|it| it.weight > 0.0);
    let sum: f64 = filled().map(|it| it.weight * it.means[quantity]).sum();
    sum / filled().map(|it| it.weight).sum::<f64>()
}

/// For each count of passes, its share of the pebbles of these kinds, or without any of all.
fn shares(population: &Population, kinds: &[u32], count: usize) -> Vec<f64> {
    let own = || {
        population.counts.iter().filter(|((kind, _), _)| kinds.is_empty() || kinds.contains(kind))
    };
    let (all, mut shares) = (own().map(|(_, &count)| count as f64).sum::<f64>(), vec![0.0; count]);
    own().for_each(|(&(_, passes), &n)| shares[(passes as usize).min(count - 1)] += n as f64 / all);
    shares
}

pub fn section(Snapshot { run, .. }: &Snapshot) -> Result<Section> {
    let method = "A core is at equilibrium when, for a whole turnover, each pass has been within 2 \
        points of its steady share, and the burnup, exposure and days of what is discharged have \
        changed by under 2 % from one life to the next. A life is the passes of a pebble, in \
        turnovers. The steady shares follow from how many come back after each pass. Kinds that \
        are never discharged are left out.";
    let mut section = Section::new("equilibrium", "Equilibrium", method);
    let (cycle, populations) = (Cycle::of(run)?, population::history(run)?);
    let (kinds, steady, turnovers) = (cycle.kinds(), cycle.steady_shares(), &cycle.turnovers[..]);
    let most = populations
        .iter()
        .flat_map(|it| it.counts.keys())
        .map(|&(_, passes)| passes as usize)
        .max();
    // The last takes in all beyond it.
    let count = steady.len().max(most.unwrap_or(0).min(99) + 1);
    let steady_share =
        |passes: usize| (!steady.is_empty()).then(|| *steady.get(passes).unwrap_or(&0.0));
    let departure = |population: &Population| {
        let all = shares(population, &kinds, count).into_iter().enumerate();
        all.filter_map(|(passes, share)| Some((share - steady_share(passes)?).abs()))
            .fold(f64::NAN, f64::max)
    };
    let now = populations.last();
    let from = populations
        .iter()
        .rposition(|it| now.is_some_and(|now| it.turnovers <= now.turnovers - 1.0));
    let worst = populations[from.unwrap_or(0)..].iter().map(departure).fold(f64::NAN, f64::max);

    let life = steady.first().map_or(1, |fresh| fresh.recip().round() as usize);
    let last_life = &turnovers[turnovers.len().saturating_sub(life)..];
    let life_before =
        turnovers.len().checked_sub(2 * life).map_or(&[][..], |at| &turnovers[at..at + life]);
    let change =
        |quantity| discharged(last_life, quantity) / discharged(life_before, quantity) - 1.0;
    let trend = [BURNUP, EXPOSURE, DAYS, PASSES]
        .map(|it| change(it).abs())
        .into_iter()
        .fold(f64::NAN, f64::max);
    let doubt = if kinds.is_empty() {
        Some("No pebble has been discharged for good yet, so there is no steady share.".into())
    } else if steady.is_empty() {
        Some("The run does not show a pebble's whole life yet.".into())
    } else if worst > SHARE {
        Some(format!(
            "In the last turnover a pass was {:.1} points from its steady share.",
            100.0 * worst
        ))
    } else if trend.is_nan() {
        Some(format!(
            "The trend of the discharge takes two lives to show, which is {} turnovers.",
            2 * life
        ))
    } else if trend > TREND {
        Some(format!("What is discharged has changed by {:.1} % in the last life.", 100.0 * trend))
    } else {
        None
    };
    let answer = if doubt.is_some() { "no" } else { "yes" };
    section.notes.extend(doubt.map(|doubt: String| {
        format!("{doubt} A fast_forward stage and a spread of starting passes shorten the wait.")
    }));
    let known = |quantity| Some(discharged(last_life, quantity)).filter(|&mean| mean != 0.0);
    section.fact("reached", "At equilibrium", answer);
    section.fact(
        "worst_departure",
        "Greatest departure from a steady share, in the last turnover",
        worst,
    );
    section.fact("trend", "Greatest change of the discharge from one life to the next", trend);
    section.fact(
        "discharge_passes",
        "Mean passes of those discharged in the last life",
        known(PASSES),
    );
    section.fact("discharge_days", "Their days in the core", known(DAYS));
    section.fact("discharge_exposure", "Their exposure", known(EXPOSURE));
    section.fact("discharge_burnup", "Their burnup", known(BURNUP));
    let present = now.map_or(Vec::new(), |now| shares(now, &kinds, count));
    table!(section.passes "Shares in the last frame", for (passes, share) in present.into_iter().enumerate() =>
        pass: passes + 1, share, steady_share: steady_share(passes));
    let history = populations
        .iter()
        .flat_map(|it| (1..).zip(shares(it, &kinds, count)).map(move |one| (it, one)));
    table!(section.history, for (it, (pass, share)) in history =>
        turnovers: it.turnovers, day: it.day, pass, share);
    let each =
        || (1_u32..).zip(turnovers.chunks(1)).filter(|(_, it)| it[0].discharged.weight > 0.0);
    table!(section.discharge, for (turnover, it) in each() =>
        turnover, day: it[0].day, pebbles: it[0].discharged.weight as u64,
        passes: discharged(it, PASSES), days: discharged(it, DAYS),
        exposure: discharged(it, EXPOSURE), burnup: discharged(it, BURNUP));

    let chart = section.chart("Share of each pass", "turnovers", "share");
    for passes in (0..count).step_by(count.div_ceil(MOST_CURVES)) {
        let curve = populations.iter().map(|it| [it.turnovers, shares(it, &kinds, count)[passes]]);
        chart.scale(Scale::FromZero).curve(Some(&format!("pass {}", passes + 1)), curve);
    }
    let chart = section.chart("Greatest departure from a steady share", "turnovers", "share");
    chart
        .scale(Scale::FromZero)
        .curve(None, populations.iter().map(|it| [it.turnovers, departure(it)]));
    chart.reference(Some("2 points"), populations.iter().map(|it| [it.turnovers, SHARE]));
    for (title, quantity) in [
        ("Discharge burnup", BURNUP),
        ("Discharge exposure", EXPOSURE),
        ("Days in the core at discharge", DAYS),
    ] {
        let curve = each().map(|(turnover, it)| [turnover.into(), discharged(it, quantity)]);
        let curve = curve.filter(|_| known(quantity).is_some());
        section.chart(title, "turnovers", "mean").scale(Scale::FromZero).curve(None, curve);
    }
    Ok(section)
}
