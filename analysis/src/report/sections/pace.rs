//! Whether the bed was drawn slowly enough to stand for a reactor's.

use crate::report::content::{Section, table};
use crate::report::snapshot::Snapshot;
use scree_formats::summary::Summary;
use std::f64::consts::PI;

const DAY: f64 = 86_400.0;

pub fn section(Snapshot { run, bed, straight, .. }: &Snapshot) -> Section {
    let method = "The inertial number is the time that a pebble takes to fall into a hole, over the \
        time in which the flow shears it past another. A reactor's is next to 0. It is mostly greatest at \
        an outlet, where the run warns over 0.05. Replayed stages have that of their record.";
    let mut section = Section::new("speed_up", "Speed-up", method);
    let draws = Summary::read(run.results.folder()).map_or(Vec::new(), |summary| summary.draws);
    if draws.is_empty() && run.removed > 0 {
        section.note("The run's summary does not tell how fast its outlets drew.");
    }
    let simulated = || run.stages.iter().filter(|span| span.removed > 0 && !run.is_replay(span));
    let seconds: f64 = simulated().map(|span| span.end - span.start).sum();
    let rate = simulated().map(|span| span.removed as f64).sum::<f64>() / seconds;
    let in_bed = straight.as_ref().zip(draws.last()).and_then(|(part, draw)| {
        let [inner, outer] = part.walls?;
        let half_width = if inner > 0.0 { 0.5 * (outer - inner) } else { outer };
        let solid = (1.0 - part.porosity) * PI * (outer * outer - inner * inner);
        let speed = rate * PI / 6.0 * bed.diameter.powi(3) / solid;
        Some(speed * bed.diameter / (half_width * (draw.pull * half_width).sqrt()))
    });
    let greatest = draws.iter().filter_map(|draw| draw.inertial_number).reduce(f64::max);
    let factor = rate * run.turnover_days() / run.inventory * DAY;
    section.fact("factor", "Reactor seconds in a simulated second", factor);
    section.fact("inertial_number", "Greatest inertial number at an outlet", greatest);
    section.fact("bed_inertial_number", "Inertial number in the straight part", in_bed);
    table!(section.outlets "Outlets by stage (rates per s)", for it in &draws =>
        stage: it.stage.as_str(), outlet: it.outlet.as_str(), asked: it.asked,
        delivered: it.delivered, inertial_number: it.inertial_number);
    section
}
