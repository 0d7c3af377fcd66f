//! The contact problem of a run's next step, as an FCLIB file.

use crate::Simulation;
use scree_core::solver::{Problem, Row};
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
        } else if let Some(feature) = model.general_features().first() {
            refuse(&format!("only plain spheres can be saved, and the scene has {feature}"))
        } else {
            Ok(())
        }
    };
    comm.on_root(check).map(drop)
}

/// Rank 0 assembles the whole matrix.
pub(super) fn save(simulation: &mut Simulation, path: &Path) -> Result<()> {
    let (mine, substep) = simulation.next_rows()?;
    let comm = simulation.world().comm();
    let mut outgoing = vec![Vec::new(); comm.size()];
    outgoing[0] = bytemuck::cast_slice(&mine).to_vec();
    let rows: Vec<Row> = bytemuck::pod_collect_to_vec(&comm.all_to_all(outgoing).concat());
    let totals = simulation.totals();
    let description = format!(
        "The first substep, of {substep:e} s, of step {} at {:e} s, with {} spheres. Impulses are \
         in N s and velocities in m/s.",
        totals.steps + 1,
        totals.time,
        totals.bodies
    );
    comm.on_root(|| fclib::write(&Problem::of_spheres(&rows), &description, path))?;
    tracing::info!("the next step's {} contacts are in {}", rows.len(), path.display());
    Ok(())
}
