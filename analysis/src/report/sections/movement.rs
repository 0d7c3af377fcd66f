//! How the grains move: the mean flow and residence times.

use crate::measure::flow::{Channel, Channels, Flow};
use crate::measure::residence::{Distribution, Residence};
use crate::report::chart::Scale;
use crate::report::content::{Section, table};
use crate::report::picture::Cut;
use crate::report::snapshot::Snapshot;
use crate::report::svg::shown;
use scree_core::Result;

/// Frames are far apart if more than this share of the bed leaves between them.
const COARSE: f64 = 0.05;

pub fn flow(
    Snapshot { run, bed, grain, .. }: &Snapshot,
    flow: Option<&Flow>,
    choice: &Channels,
) -> Result<Section> {
    let method = &format!(
        "Averaged over the simulated stages that discharge, from how far each {grain} moves between \
        frames. The channels have their radii where the bed is widest, and each keeps its share of \
        the flow along its length. A transit time is the {grain}s in a channel over its flow."
    );
    let mut section = Section::new("flow", "Flow", method);
    let channels = flow.map_or(Ok(Vec::new()), |flow| flow.channels(choice))?;
    let turnovers = flow.map_or(f64::NAN, |flow| flow.removed as f64 / run.inventory);
    let between_frames = flow.map_or(f64::NAN, |flow| turnovers / flow.intervals as f64);
    if run.removed == 0 {
        section.note(format!("No {grain} has been discharged."));
    } else if flow.is_none() {
        section.note(format!(
            "No two frames lie close together while {grain}s leave. Set output.every."
        ));
    } else if channels.is_empty() {
        section.note(format!("Too few {grain}s have moved to trace streamlines."));
    } else if between_frames > COARSE {
        section.note(format!(
            "{:.0} % of the bed leaves between frames, which blurs the map and cuts the \
             streamlines short of the outlet. Lower output.every.",
            100.0 * between_frames
        ));
    }
    section.fact("intervals", "Intervals between frames", flow.map(|flow| flow.intervals));
    section.fact("seconds", "Their time (s)", flow.map(|flow| flow.seconds));
    section.fact("turnovers", "Turnovers in them", turnovers);

    let area = |Channel { radii: [inner, outer], .. }: &Channel| outer * outer - inner * inner;
    let whole: f64 = channels.iter().map(area).sum();
    let transit = |channel: &Channel| channel.grains / (channel.fraction * run.inventory);
    table!(section.channels "Channels (radii in m, times in turnovers)",
        for (channel, it) in (1..).zip(&channels) =>
        channel, inner: it.radii[0], outer: it.radii[1], area_fraction: area(it) / whole,
        flow_fraction: it.fraction, pebbles as "count": it.grains, transit_time: transit(it));
    let levels = (1..).zip(&channels).flat_map(|(number, channel)| {
        (0..channel.middle.len()).map(move |level| (number, channel, level))
    });
    table!(section.streamlines, for (channel, it, at) in levels =>
        channel, z: it.middle[at][1], inner: it.inner[at][0], middle: it.middle[at][0],
        outer: it.outer[at][0]);
    let cells = flow.iter().flat_map(|it| it.grid.middles().zip((0..).map(|at| it.velocity(at))));
    table!(section.map, for ([r, z], [radial_velocity, axial_velocity]) in cells =>
        r, z, radial_velocity, axial_velocity);

    let times = channels.iter().map(|it| [it.radii[0].midpoint(it.radii[1]), transit(it)]);
    section.chart("Transit time of each channel", "r (m)", "turnovers").curve(None, times);
    if let Some(flow @ Flow { grid, .. }) = flow {
        let cut = Cut::meridian(bed, grid);
        let edges: Vec<_> = channels.iter().skip(1).map(|channel| &channel.inner[..]).collect();
        let speed = |cell| flow.speed(cell).log10();
        section.pictures = vec![
            cut.map("Speed (log₁₀ of m/s) and channels", grid, speed, &edges),
            cut.map("Axial velocity (m/s)", grid, |cell| flow.velocity(cell)[1], &[]),
            cut.map("Radial velocity (m/s)", grid, |cell| flow.velocity(cell)[0], &[]),
        ];
    }
    Ok(section)
}

pub fn residence(Snapshot { run, bed, grain, .. }: &Snapshot) -> Result<Section> {
    let method = &format!(
        "The length of a pass from inlet to outlet, in turnovers: the {grain}s removed \
        meanwhile over the {grain}s in the bed. Those that are still inside count for as long as \
        they have been there (Kaplan and Meier), so a curve ends at the longest time seen. Errors \
        are standard errors that take the passes to be independent."
    );
    let mut section = Section::new("residence", "Residence time", method);
    let Residence { all, by_radius, by_kind, by_method, first_bed } =
        Residence::of(run, &bed.axis)?;
    let (all, first_bed) = (all.distribution(), first_bed.distribution());
    if all.entered() == 0 {
        section
            .note(format!("No {grain} has entered through an inlet while others were discharged."));
    } else if all.left == 0 {
        section
            .note(format!("No {grain} that entered has left yet. Run for two turnovers or more."));
    } else if all.mean.is_nan() {
        section.note(format!(
            "The run shows only the fastest {:.1} % of the passes, so there is no mean yet. Run \
             for two turnovers or more.",
            100.0 * all.reach
        ));
    }
    section.fact("inventory", &format!("One turnover: the {grain}s in the bed"), run.inventory);
    section.fact("turnovers", "Turnovers run", run.removed as f64 / run.inventory);
    section.fact("turnover_days", "Reactor days in a turnover", run.turnover_days());
    section.fact("entered", "Passes begun at an inlet", all.entered());
    section.fact("left", "Of those, ended", all.left);
    section.fact("inside", "Of those, still inside or escaped", all.unfinished);
    section.fact("share_seen", "Share of the distribution seen", all.reach);
    section.fact("mean", "Mean (turnovers)", all.mean);
    section.fact("mean_error", "Its standard error", all.mean_error);
    section.fact("p10", "10 % have left after", all.quantile(0.1));
    section.fact("p50", "50 % have left after", all.quantile(0.5));
    section.fact("p90", "90 % have left after", all.quantile(0.9));
    section.fact("p99", "99 % have left after", all.quantile(0.99));

    let mut groups = vec![("all".to_owned(), all.clone())];
    for (radii, passes) in &by_radius {
        let [inner, outer] = radii.map(|radius| shown((radius * 1e3).round() / 1e3));
        groups.push((format!("inlet r {inner} to {outer} m"), passes.distribution()));
    }
    let shares =
        |it: &Distribution| Vec::from_iter(it.curve.iter().map(|at| [at.length, at.share]));
    let chart = section.chart("Passes that have ended", "turnovers", "share");
    for (name, seen) in groups.iter().filter(|_| all.left > 0) {
        chart.scale(Scale::FromZero).curve(Some(name), shares(seen));
    }
    let chart = section.chart("What has left of the first bed", "turnovers", "share");
    chart.scale(Scale::FromZero).curve(None, shares(&first_bed));

    let kinds = run.names().kinds.iter().zip(&by_kind);
    let kinds = kinds.map(|(kind, passes)| (format!("kind {kind}"), passes.distribution()));
    groups.extend(kinds.filter(|(_, seen)| seen.entered() < all.entered()));
    let methods = ["simulated", "replayed"].map(String::from).into_iter().zip(&by_method);
    let methods = methods.map(|(name, passes)| (name, passes.distribution()));
    groups.extend(methods.filter(|_| !run.names().replayed.is_empty()));
    groups.push(("first bed".into(), first_bed));
    groups.retain(|(_, seen)| seen.entered() > 0);
    table!(section.groups "By group (turnovers)", for (name, seen) in &groups =>
        group: name.as_str(), left: seen.left, inside: seen.unfinished, mean: seen.mean,
        p10: seen.quantile(0.1), p50: seen.quantile(0.5), p90: seen.quantile(0.9),
        p99: seen.quantile(0.99));
    let points = groups.iter().flat_map(|(name, seen)| seen.curve.iter().map(move |at| (name, at)));
    table!(section.curves, for (name, at) in points =>
        group: name.as_str(), turnovers: at.length, share_left: at.share, error: at.error);
    Ok(section)
}
