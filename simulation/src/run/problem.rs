//! The contact problem of a run's next step, as an FCLIB file.

use crate::Simulation;
use scree_core::solver::Row;
use scree_core::{Comm, Error, Model, Result};
use scree_formats::{fclib, folder_of};
use std::path::Path;

/// Refuses what could not be written when the run is over. `out` may not exist yet.
pub(super) fn check(path: &Path, out: &Path, model: &Model, comm: &dyn Comm) -> Result<()> {
    let refuse =
        |why: &str| Err(Error::BadInput(format!("--save-fclib {}: {why}", path.display())));
    let folder = folder_of(path);
    let check = || {
        // No other file of a run ends so, and neither does a scene.
        if path.extension().is_none_or(|extension| extension != "hdf5") {
            refuse("the name must end in .hdf5, as FCLIB's do")
        } else if path.exists() && !path.is_file() {
            refuse("this is not a file")
        } else if !folder.is_dir() && folder != out {
            refuse("its folder does not exist; create it first")
        } else if !model.materials.all_laws().is_empty() {
            refuse("FCLIB has only friction, and the scene has contact laws beyond it")
        } else if let Some(joint) =
            model.mechanism.joints.iter().find(|it| it.is_restrained() || it.slips())
        {
            refuse(&format!(
                "FCLIB has only contacts, and joint `{}` slips, or has limits, a brake, a spring or a damper",
                joint.name
            ))
        } else if let Some(motor) = model.mechanism.motors.iter().find(|it| it.strength.is_finite())
        {
            refuse(&format!(
                "FCLIB has only contacts, and motor `{}` has a `max_force`",
                motor.name
            ))
        } else {
            Ok(())
        }
    };
    comm.on_root(check).map(drop)
}

/// Rank 0 assembles the whole matrix.
pub(super) fn save(simulation: &mut Simulation, path: &Path) -> Result<()> {
    let (mine, rig, substep) = simulation.next_rows()?;
    let comm = simulation.world().comm();
    let mut outgoing = vec![Vec::new(); comm.size()];
    outgoing[0] = bytemuck::cast_slice(&mine).to_vec();
    let rows: Vec<Row> = bytemuck::pod_collect_to_vec(&comm.all_to_all(outgoing).concat());
    let totals = simulation.totals();
    let description = format!(
        "The first substep, of {substep:e} s, of step {} at {:e} s, with {} particles. Impulses are \
         in N s and velocities in m/s.",
        totals.steps + 1,
        totals.time,
        totals.bodies
    );
    let count = rows.len() + rig.points.len();
    comm.on_root(|| fclib::write(&rig.into_problem(&rows)?, &description, path))?;
    tracing::info!("the next step's {count} contacts are in {}", path.display());
    Ok(())
}
