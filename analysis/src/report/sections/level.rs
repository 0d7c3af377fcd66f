//! The bed's height and packing through the run.

use crate::measure::evolution;
use crate::report::content::{Section, table};
use crate::report::snapshot::Snapshot;
use crate::statistics::mean;
use scree_core::Result;

pub fn section(Snapshot { run, bed, straight, .. }: &Snapshot) -> Result<Section> {
    let method = "The bed's top and bottom are where it fills half of the cross-section of its \
        straight part. The packing is of what it fills of that part.";
    let mut section = Section::new("level", "Bed height and packing", method);
    let moments =
        straight.as_ref().map_or(Ok(Vec::new()), |it| evolution::moments(run, bed, it))?;
    let known = || moments.iter().filter(|it| it.ends[0].is_finite());
    let last = known().next_back();
    section.fact("top", "Top at the end, z (m)", last.map(|it| it.ends[1]));
    section.fact("height", "Height from the bottom (m)", last.map(|it| it.ends[1] - it.ends[0]));
    section.fact("packing", "Packing fraction at the end", last.map(|it| it.packing));
    let flowing = known().filter(|it| it.turnovers > 0.0).map(|it| it.packing);
    section.fact("flowing_packing", "Its mean since the first exit", mean(flowing));
    table!(section.history, for it in known() =>
        time: it.time, day: (run.days > 0.0).then_some(it.day), turnovers: it.turnovers,
        bottom: it.ends[0], top: it.ends[1], packing: it.packing);
    let heights = known().map(|it| [run.simulated_by(it.time), it.ends[1] - it.ends[0]]);
    section.chart("Height of the bed", run.simulated_label(), "m").curve(None, heights);
    let packings = known().map(|it| [run.simulated_by(it.time), it.packing]);
    section
        .chart("Packing of the straight part", run.simulated_label(), "packing fraction")
        .curve(None, packings);
    Ok(section)
}
