//! A stored run in the formats of neutronics, thermal and viewing codes.
//!
//! Frames count from 0. Lengths are written in metres times `scale`.

pub mod continuum;
pub mod dump;
pub mod grid;
pub mod hxf;
mod inventory;
mod landing;
pub mod monte_carlo;
pub mod paraview;
mod separate;
pub mod triangles;
mod universes;

use crate::run::Run;
use scree_core::{Error, Result};

/// Passes a run on if it suits a format that holds nothing but spheres.
pub fn of_spheres(run: Run) -> Result<Run> {
    if let Some(kind) = run.scene.shaped_kind() {
        return Err(Error::BadInput(format!(
            "this format holds only spheres, and the grains of `{}` have a `shape`; use --format \
             csv or paraview",
            kind.escape_debug()
        )));
    }
    if !run.names().parts.is_empty() {
        tracing::warn!("this format leaves out the scene's parts, which the pebbles may overlap");
    }
    if !run.names().plates.is_empty() {
        tracing::warn!("this format leaves out the scene's plates");
    }
    Ok(run)
}
