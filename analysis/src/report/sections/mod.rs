//! From a run to the sections of its report.

mod forces;
mod fuel;
mod history;
mod mechanism;
mod movement;
mod overview;
mod plots;
mod structure;

use super::content::Section;
use super::snapshot::Snapshot;
use crate::Channels;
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
    Ok(vec![
        overview::run(snapshot),
        plots::section(snapshot, plots)?,
        overview::bed(snapshot),
        mechanism::section(run)?,
        structure::porosity(snapshot).unless(sparse),
        movement::flow(snapshot, channels)?.unless(no_outlet.or(no_inlet.and(sparse))),
        movement::residence(snapshot)?.unless(no_outlet.or(no_inlet)),
        structure::mixing(snapshot).unless(one_kind.or(sparse)),
        structure::crystallinity(snapshot).unless(shaped.or(sparse)),
        walls.unless(lacks(names.walls.is_empty(), "The scene has no walls.")),
        contacts.unless(no_grains),
        fuel::wear(snapshot)?.unless(lacks(!is_core, "The scene has no [fuel].")),
        discharge.unless(no_outlet.filter(|_| names.inlets.is_empty())),
        solver,
    ])
}
