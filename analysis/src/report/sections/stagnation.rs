//! Where pebbles stay long.

use crate::measure::flow::Flow;
use crate::report::content::{Section, table};
use crate::report::picture::Cut;
use crate::report::snapshot::Snapshot;
use crate::statistics::quantiles;
use scree_core::Result;
use scree_formats::results::{EventKind, Point};
use std::collections::HashMap;

/// A pebble is overdue after this many turnovers of one pass.
const OVERDUE: f64 = 3.0;

/// A cell is stagnant under this share of the median speed.
const SLOW: f64 = 0.1;

/// How many of the longest stays are listed.
const LISTED: usize = 5;

pub fn section(
    Snapshot { run, bed, frame, map, .. }: &Snapshot,
    flow: Option<&Flow>,
) -> Result<Section> {
    let method = "A pebble is overdue when its present pass has lasted three turnovers; one of the \
        first bed counts from the start of the run. A cell of the flow's map is stagnant under a \
        tenth of the pebbles' median speed.";
    let mut section = Section::new("stagnation", "Longest residence and stagnant zones", method);
    let (now, mut removed, mut entries) = (run.frames()[*frame].time, 0, HashMap::new());
    let mut longest = None;
    run.visit_events(|kind, event| match kind {
        _ if event.time > now => {}
        EventKind::Inlet => drop(entries.insert(event.id, removed)),
        EventKind::Outlet => {
            removed += 1_u64;
            longest = longest.max(Some(removed - entries.remove(&event.id).unwrap_or(0)));
        }
        EventKind::Escape => drop(entries.remove(&event.id)),
    })?;
    let age = |it: &Point| (removed - entries.get(&it.id).unwrap_or(&0)) as f64 / run.inventory;
    let (turnovers, days) = (removed as f64 / run.inventory, run.turnover_days());
    if !run.gaps.is_empty() {
        section.note("Events are lost, so these times may be wrong.");
    } else if turnovers <= OVERDUE {
        section.note("No pebble can be overdue until three turnovers have left.");
    }
    let mut oldest = Vec::from_iter(bed.points.iter().filter(|_| removed > 0));
    oldest.sort_by(|a, b| age(b).total_cmp(&age(a)));
    let overdue = oldest.iter().take_while(|point| age(point) > OVERDUE).count();
    let longest = longest.map_or(f64::NAN, |count| count as f64 / run.inventory);
    let inside = oldest.first().map_or(f64::NAN, |point| age(point));
    section.fact("longest_pass", "Longest pass that has ended (turnovers)", longest);
    section.fact("longest_inside", "Longest pass under way (turnovers)", inside);
    section.fact(
        "longest_days",
        "The longer of the two in reactor days",
        longest.max(inside) * days,
    );
    section.fact("overdue", "Overdue pebbles", (turnovers > OVERDUE).then_some(overdue));
    table!(section.oldest "Longest passes under way", for it in oldest.iter().take(LISTED) =>
        id: it.id, turnovers: age(it), r: bed.radial(it), z: it.position[2]);

    let cells = flow.map_or(Vec::new(), |flow| {
        let cell = |at: usize| (flow.grid.middle(at), flow.speed(at), flow.grains(at));
        (0..flow.grid.cells()).map(cell).filter(|it| it.1.is_finite()).collect()
    });
    let [median] = quantiles(cells.iter().flat_map(|it| vec![it.1; it.2.ceil() as usize]), [0.5]);
    let stagnant = || cells.iter().filter(|(_, speed, _)| *speed < SLOW * median);
    let share = stagnant().map(|it| it.2).sum::<f64>() / cells.iter().map(|it| it.2).sum::<f64>();
    section.fact("stagnant_share", "Share of the pebbles in stagnant cells", share + 0.0);
    table!(section.cells, for &([r, z], speed, pebbles) in stagnant() =>
        r, z, speed_over_median: speed / median, pebbles);
    if !oldest.is_empty() {
        let cut = Cut::of_vessel(bed, &map.grid);
        section.pictures.push(cut.by_value("Turnovers since entering", age));
    }
    if let Some(flow) = flow.filter(|_| share > 0.0) {
        let slow =
            |cell| Some(flow.speed(cell) / median).filter(|&it| it < SLOW).unwrap_or(f64::NAN);
        let title = "Stagnant cells: speed over the median";
        section.pictures.push(Cut::meridian(bed, &flow.grid).map(title, &flow.grid, slow, &[]));
    }
    Ok(section)
}
