//! The seam between the step and the hardware.
//!
//! A [`Backend`] finds [`Contacts`], those begin [`Substeps`], and those are committed. Each
//! borrows the one before, so the calls come in that order or do not compile. Dropping either
//! leaves the grains as they were, so a step can be taken again.
//!
//! Calls are coarse so that the state can stay on a device. Those that take a [`Halo`] are
//! collective; all that they return is this rank's share, which the step then reduces. Results
//! must not depend on the thread count.

mod storage;

pub use crate::pass::*;
pub use storage::{Copying, Place, Quantity, Storage, Summary};

use crate::geometry::Aabb;
use crate::mechanism::{Rig, Tool};
use crate::model::Trajectory;
use crate::solver::{Report, Row, Task};
use crate::touch::Touch;
use crate::{Grain, Halo, Model, Result};

/// Owns one rank's grains and contacts, and runs whole passes over them.
pub trait Backend: Send {
    /// What is really running, for the summary.
    fn name(&self) -> String;
    /// The hardware and the precision, for the log.
    fn description(&self) -> String;
    fn storage(&self) -> &dyn Storage;
    fn storage_mut(&mut self) -> &mut dyn Storage;
    /// Gives every contact that can close within the step. Whether that takes a new search, new
    /// ghosts or a new order of the grains is for the back end to decide.
    fn find_contacts(
        &mut self,
        environment: &Environment,
        search: &Search,
        halo: &mut dyn Halo,
    ) -> Result<Box<dyn Contacts + '_>>;
}

/// What the grains meet in one step, besides each other.
#[derive(Clone, Debug)]
pub struct Environment {
    /// For each of the model's walls.
    pub walls_on: Vec<bool>,
    /// For each of the model's movements.
    pub trajectories: Vec<Trajectory>,
    /// The surface of what is coupled to the bed.
    pub tools: Vec<Tool>,
    /// Multiplies all friction.
    pub friction_scale: f64,
    /// Whether no step has been taken yet. Springs then take up their
    /// [`crate::contact::spring::preload`].
    pub is_cold: bool,
}

impl Environment {
    /// With every wall on and still, and no tool.
    pub fn of(model: &Model) -> Self {
        Self {
            walls_on: vec![true; model.walls.len()],
            trajectories: model
                .movements
                .iter()
                .map(|movement| movement.trajectory(0.0, 0.0))
                .collect(),
            tools: Vec::new(),
            friction_scale: 1.0,
            is_cold: false,
        }
    }
}

/// The contacts that this rank owns, as just found.
pub trait Contacts {
    fn survey(&self) -> Survey;
    /// Adds to each part's count how often a sweep on this rank will solve a point on it.
    fn count_on_parts(&self, counts: &mut [u64]);
    /// This rank's grains whose centres are in a box, with the slots that they have through the step.
    fn grains_in(&self, bounds: &Aabb) -> Result<Vec<(u32, Grain)>>;
    fn list(&self) -> Result<Vec<Contact>>;
    /// The one with the greatest [`Contact::overlap`].
    fn deepest(&self) -> Result<Option<Contact>>;
    /// Notes their overlaps as the input's own, in place of any contact history.
    fn inherit_overlaps(self: Box<Self>) -> Result<()>;
    /// As the first substep would meet them.
    fn rows(self: Box<Self>, law: &SubstepLaw, halo: &mut dyn Halo) -> Result<Vec<Row>>;
    /// `rig` is the mobility of what is coupled to the bed, if anything is.
    fn begin<'a>(self: Box<Self>, law: &SubstepLaw, rig: Option<Rig>) -> Box<dyn Substeps + 'a>
    where
        Self: 'a;
}

/// The substeps of one try at a step.
pub trait Substeps {
    /// Runs `count` more, each of `sweeps` sweeps. With `count` 0, sweeps the last one further.
    /// A device may return before it has done so.
    fn sweep(&mut self, count: u32, sweeps: u32, halo: &mut dyn Halo);
    /// Runs one more, of rigid contact, by the task's method and from the impulses of the one
    /// before. The report is that of all ranks.
    fn solve(&mut self, task: &Task, halo: &mut dyn Halo) -> Result<Report>;
    /// Runs the warm start ahead of the first sweep, for a host that has contacts of its own with the
    /// grains in these slots and with parts.
    fn warm_start(&mut self, slots: &[u32], halo: &mut dyn Halo);
    /// The velocities and spins of those grains as they stand, and the rig. A failure is left for
    /// [`Self::measure`] to report.
    fn twists(&mut self) -> (Vec<[f64; 6]>, &Rig);
    /// Adds to those twists, and [pushes](Rig::push) the parts if any are given. Like a contact's
    /// impulse, that acts again in each later substep. With the parts come any
    /// [new impulses](Rig::set_bound_impulses) of the bounds.
    fn kick(&mut self, grains: &[[f64; 6]], parts: &[[f64; 6]], bounds: &[f64]);
    /// How good they are so far.
    fn measure(&mut self, halo: &mut dyn Halo) -> Result<Trial>;
    /// Whether [`Self::measure`] is where the sweeps are waited for.
    fn is_deferred(&self) -> bool {
        false
    }
    /// The rig that they began with, and the impulses on it so far.
    fn rig(&mut self) -> Result<&Rig>;
    /// Moves the grains, keeps the contact histories, sums the model's fluxes, and hands grains
    /// that have left the home box to its neighbours.
    fn commit(self: Box<Self>, halo: &mut dyn Halo) -> Result<Committed>;
}

/// What a step has left.
#[derive(Clone, Debug, Default)]
pub struct Committed {
    pub motion: Motion,
    /// The mean load on each of the model's walls.
    pub wall_loads: Vec<WallLoad>,
    /// In an order that does not depend on the threads.
    pub touches: Vec<Touch>,
}
