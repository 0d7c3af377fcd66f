//! From a run to the sections of its report.

mod equilibrium;
mod forces;
mod fuel;
mod history;
mod level;
mod mechanism;
mod movement;
mod overview;
mod pace;
mod plates;
mod plots;
mod stagnation;
mod structure;

use super::content::Section;
use super::snapshot::Snapshot;
use crate::Channels;
use crate::measure::flow::Flow;
use scree_core::Result;
use scree_formats::scene::Plot;

pub fn of(snapshot: &Snapshot, channels: &Channels, plots: &[Plot]) -> Result<Vec<Section>> {
    let [walls, contacts] = forces::sections(snapshot)?;
    let [discharge, solver] = history::sections(snapshot)?;
    let (Snapshot { run, straight, .. }, names) = (snapshot, snapshot.run.names());
    let no_grains = names.kinds.is_empty().then_some("The scene has no grains.");
    let lacks = |lack: bool, reason| no_grains.or(lack.then_some(reason));
    let no_outlet = lacks(names.outlets.is_empty(), "The scene has no outlet.");
    let no_inlet = lacks(names.inlets.is_empty() && run.is_rig(), "The scene has no inlet.");
    let one_kind = lacks(names.kinds.len() == 1, "There is one kind.");
    let shaped = lacks(run.scene.shaped_kind().is_some(), "It is measured only for spheres.");
    let sparse = lacks(straight.is_none() && run.is_rig(), "This frame has no dense bed.");
    let is_core = run.scene.has("fuel") || (no_outlet.is_none() && !run.is_rig());
    let no_fuel = lacks(!is_core, "The scene has no [fuel].");
    let flow = Flow::of(run)?;
    let no_cycle = no_outlet.or(lacks(names.inlets.is_empty(), "The scene has no inlet."));
    Ok(vec![
        overview::run(snapshot),
        plots::section(snapshot, plots)?,
        overview::bed(snapshot),
        mechanism::section(run)?,
        plates::section(run)?.unless(names.plates.is_empty().then_some("The scene has no plates.")),
        equilibrium::section(snapshot)?.unless(no_cycle),
        fuel::burnup(snapshot).unless(no_fuel),
        level::section(snapshot)?.unless(lacks(straight.is_none(), "This frame has no dense bed.")),
        structure::porosity(snapshot).unless(sparse),
        movement::flow(snapshot, flow.as_ref(), channels)?
            .unless(no_outlet.or(no_inlet.and(sparse))),
        movement::residence(snapshot)?.unless(no_outlet.or(no_inlet)),
        stagnation::section(snapshot, flow.as_ref())?.unless(no_outlet.or(no_inlet)),
        pace::section(snapshot).unless(no_outlet.or(no_inlet)),
        structure::mixing(snapshot).unless(one_kind.or(sparse)),
        structure::crystallinity(snapshot).unless(shaped.or(sparse)),
        walls.unless(lacks(names.walls.is_empty(), "The scene has no walls.")),
        contacts.unless(no_grains),
        forces::peak_loads(snapshot)?.unless(no_fuel),
        fuel::wear(snapshot, flow.as_ref())?.unless(no_fuel),
        discharge.unless(no_outlet.filter(|_| names.inlets.is_empty())),
        solver,
    ])
}
