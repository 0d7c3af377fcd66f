//! What one step did.

use crate::mechanism::Readings;
use crate::pass::{Motion, WallLoad, Work};
use crate::touch::TriangleLoad;

/// Over all ranks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StepReport {
    /// Simulated seconds. Exactly the limit that the step was given, if it reached it.
    pub duration: f64,
    pub substeps: u32,
    pub sweeps: u64,
    /// Those that were found, open ones included.
    pub contacts: u64,
    /// See [`crate::backend::Trial::spared`].
    pub spared: u64,
    /// Those that this rank found in the last search.
    pub own_contacts: u64,
    /// Of those, how many were on standby in the mean sweep.
    pub own_standby: u64,
    /// Of this rank's clock, in finding the contacts and setting them up.
    pub search_seconds: f64,
    /// Likewise, in the substeps.
    pub sweep_seconds: f64,
    /// The worst, over the smaller diameter, leaving out what came with the input.
    pub overlap: f64,
    /// The worst that is left of what came with the input.
    pub inherited_overlap: f64,
    /// Of the last substep; relative, without units.
    pub residual: f64,
    /// Substeps that did not meet the tolerance.
    pub unconverged: u32,
    /// Those of them that stalled. The others ran out of iterations.
    pub stalled: u32,
    /// How many times the step was started again to keep its accuracy.
    pub retries: u32,
    /// How many times contacts were searched for anew within a step of the user's length.
    pub splits: u32,
    /// At the end of the step.
    pub motion: Motion,
    /// Averaged over the step, for each of the model's walls.
    pub wall_loads: Vec<WallLoad>,
    /// Of the whole step. A triangle may be listed more than once.
    pub triangle_loads: Vec<TriangleLoad>,
    pub mechanism: Readings,
    pub work: Work,
    /// What the user should know.
    pub warning: Option<String>,
}
