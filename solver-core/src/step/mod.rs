//! The time step: find contacts, sweep substeps, check, and keep the result or try again.

mod advance;
mod coupled;
mod dial;
mod implicit;
mod passes;
mod reduce;
mod refusals;
mod report;
mod walls;

pub use crate::pass::Plan;
pub use dial::Dial;
pub use refusals::check;
pub use report::StepReport;

use crate::backend::{Contact, Contacts, Environment, Motion, Search, WallLoad};
use crate::mechanism::{Clock, Implicit, PartState, Readings, Rig, State};
use crate::model::{Pose, Stage};
use crate::plates::{PlateState, Plates};
use crate::solver::Row;
use crate::{Backend, Error, Halo, Model, Result};
use advance::Step;
use coupled::{Coupled, CoupledMechanism};
use dial::{Scales, SubstepLimits};
use std::sync::Arc;
use walls::Walls;
pub(crate) use walls::first_clocks;

/// What moves besides the grains, as a checkpoint has it.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Drive {
    /// For each movement.
    clocks: Vec<Clock>,
    mechanism: State,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    plates: Vec<PlateState>,
}

impl Drive {
    /// At the start of a run.
    pub fn new(model: &Model) -> Self {
        let clocks = first_clocks(model);
        Self { clocks, mechanism: State::new(model), plates: Vec::new() }
    }

    pub fn parts(&self) -> &[PartState] {
        &self.mechanism.parts
    }

    pub fn mechanism(&self) -> &State {
        &self.mechanism
    }

    pub fn poses(&self, movements: &[crate::model::Movement]) -> Vec<Pose> {
        walls::poses(movements, &self.clocks)
    }
}

/// Steps a back end's grains, and is the one owner of the dial and the drive. The calls that take
/// a [`Halo`] are collective.
pub struct Stepper {
    model: Arc<Model>,
    scales: Scales,
    dial: Dial,
    walls: Walls,
    mechanism: CoupledMechanism,
    plates: Plates,
    implicit: Option<Implicit>,
}

impl Stepper {
    /// Begins a run on a back end that is loaded, and notes the overlaps as the input's own. Also
    /// returns the worst of them over all ranks, if anything overlaps.
    pub fn start(
        model: Arc<Model>,
        backend: &mut dyn Backend,
        halo: &mut dyn Halo,
    ) -> Result<(Self, Option<Contact>)> {
        let (count, extent) = reduce::bed(backend.storage().summary(), halo.comm())?;
        let size = extent.size().map(|length| length.max(0.0));
        let depth = size.dot(&model.pull_in(&extent).abs()) / model.reference_gravity();
        let layers = (0.5 * depth / model.largest_radius).min(count as f64).max(0.0);
        let (dial, drive) = (Dial::for_layers(layers, &Scales::of(&model)), Drive::new(&model));
        let mut stepper = Self::resume(model, dial, drive);
        let contacts = stepper.contacts(backend, halo)?;
        let deepest = reduce::deepest(contacts.deepest(), halo.comm())?;
        halo.comm().agree(contacts.inherit_overlaps())?;
        // This refuses what goes through a plate.
        stepper.plates_overlap(backend, halo)?;
        Ok((stepper, deepest))
    }

    /// Goes on from a checkpoint, with this model's solver settings and its first stage's walls.
    pub fn resume(model: Arc<Model>, mut dial: Dial, drive: Drive) -> Self {
        let (scales, mut environment) = (Scales::of(&model), Environment::of(&model));
        dial.fit(&dial.felt(&scales));
        if let Some(stage) = model.stages.first() {
            environment.walls_on.clone_from(&stage.walls);
        }
        let mechanism = CoupledMechanism::new(model.clone(), drive.mechanism);
        let plates = Plates::new(model.clone(), drive.plates);
        Self {
            implicit: model.solver.implicit_mechanism.map(Implicit::new),
            model,
            scales,
            dial,
            walls: Walls { clocks: drive.clocks, environment },
            mechanism,
            plates,
        }
    }

    pub fn dial(&self) -> &Dial {
        &self.dial
    }

    pub fn drive(&self) -> Drive {
        Drive {
            clocks: self.walls.clocks.clone(),
            mechanism: self.mechanism.state.clone(),
            plates: self.plates.states(),
        }
    }

    pub fn parts(&self) -> &[PartState] {
        &self.mechanism.state.parts
    }

    /// For a program to load parts, or to move those that no joint holds.
    pub fn mechanism_mut(&mut self) -> &mut State {
        &mut self.mechanism.state
    }

    pub fn plates(&self) -> &Plates {
        &self.plates
    }

    /// Of the model's movements.
    pub fn poses(&self) -> Vec<Pose> {
        walls::poses(&self.model.movements, &self.walls.clocks)
    }

    /// Says which walls are on.
    pub fn switch_walls(&mut self, on: &[bool]) {
        self.walls.environment.walls_on.copy_from_slice(on);
    }

    /// Says which walls, movements, parts, joints, motors and loads are on.
    pub fn switch(&mut self, stage: &Stage) -> Result<()> {
        self.switch_walls(&stage.walls);
        self.walls.switch(&stage.movements);
        if self.model.mechanism.is_empty() {
            return Ok(());
        }
        self.mechanism.switch(stage, &self.walls.clocks)
    }

    /// Multiplies all friction of the grains by `factor`, from the next step on.
    pub fn scale_friction(&mut self, factor: f64) {
        self.walls.environment.friction_scale = factor;
    }

    /// Of the parts and joints as they stand, without any forces.
    pub fn readings(&self) -> Readings {
        self.mechanism.now(&self.walls.clocks).readings()
    }

    /// Of the parts and the plates.
    pub fn parts_motion(&self) -> Motion {
        self.mechanism.motion().and(self.plates.motion())
    }

    /// The worst overlap of a part with another or with a wall, over the lesser thickness.
    pub fn parts_overlap(&self) -> f64 {
        self.mechanism.now(&self.walls.clocks).search(&self.instant_search(), &[]).deepest()
    }

    /// The same for the plates, with anything.
    pub fn plates_overlap(
        &mut self,
        backend: &mut dyn Backend,
        halo: &mut dyn Halo,
    ) -> Result<f64> {
        if self.model.plates.is_empty() {
            return Ok(0.0);
        }
        let (search, contacts) = (self.instant_search(), self.contacts(backend, halo)?);
        let survey = self.stages(halo).search_plates(&*contacts, &search)?;
        Ok(survey.overlap.max(survey.inherited_overlap))
    }

    /// A search that looks no time ahead.
    fn instant_search(&self) -> Search {
        self.scales.search(&Plan { step: 0.0, substeps: 1 }, false)
    }

    /// What the next step would be if nothing moved fast.
    pub fn plan(&self) -> Plan {
        let (given, scales) = (self.model.solver.step, self.dial.felt(&self.scales));
        let longest = given.unwrap_or(scales.longest_step(0.0));
        self.dial.plan(&scales, longest, given.unwrap_or(f64::INFINITY), SubstepLimits::NONE)
    }

    fn stages<'a>(&'a mut self, halo: &'a mut dyn Halo) -> Step<'a> {
        let Self { model, scales, dial, walls, mechanism, plates, .. } = self;
        let plates = (!model.plates.is_empty()).then_some(plates);
        let parts = if plates.is_some() { mechanism.state.parts.clone() } else { Vec::new() };
        let coupled = (!model.mechanism.is_empty()).then_some(mechanism as _);
        Step { model, scales: dial.felt(scales), dial, walls, coupled, plates, parts, halo }
    }

    /// This rank's contacts as the grains stand, narrow gaps included.
    pub fn contacts<'b>(
        &mut self,
        backend: &'b mut dyn Backend,
        halo: &mut dyn Halo,
    ) -> Result<Box<dyn Contacts + 'b>> {
        let search = self.instant_search();
        Ok(self.stages(halo).search(backend, &search, false)?.0)
    }

    /// The worst overlap over all ranks as the grains stand, inherited or not.
    pub fn deepest_overlap(
        &mut self,
        backend: &mut dyn Backend,
        halo: &mut dyn Halo,
    ) -> Result<Option<Contact>> {
        reduce::deepest(self.contacts(backend, halo)?.deepest(), halo.comm())
    }

    /// This rank's contacts in the first substep of the next step, the mechanism with its own, and
    /// that substep in seconds.
    pub fn next_rows(
        &mut self,
        backend: &mut dyn Backend,
        halo: &mut dyn Halo,
    ) -> Result<(Vec<Row>, Rig, f64)> {
        if !self.model.plates.is_empty() {
            return Err(Error::BadInput(
                "a step with `plates` cannot be saved as a problem".into(),
            ));
        }
        let top_speed = reduce::motion(backend.storage().summary(), halo.comm())?.top_speed;
        let limits = self.stages(halo).limits(top_speed)?;
        let left = self.model.solver.step.unwrap_or(f64::INFINITY).min(limits.to_corner);
        let scales = self.dial.felt(&self.scales);
        let plan = self.dial.plan(&scales, limits.longest, left, SubstepLimits::NONE);
        let (search, law) = (scales.search(&plan, false), self.dial.law(&scales, plan.substep()));
        // This search is not followed by its step, so the back end is put back as it was.
        let before = halo.comm().agree(backend.storage().save())?;
        let rows = self.stages(halo).search(backend, &search, false)?.0.rows(&law, halo);
        halo.comm().agree(backend.storage_mut().load(before))?;
        let rig = match self.model.mechanism.is_empty() {
            true => Rig::default(),
            false => self.mechanism.mobility(&self.walls.clocks, &[], &plan, &law)?,
        };
        Ok((halo.comm().agree(rows)?, rig, plan.substep()))
    }

    /// Takes one step of at most `limit` seconds. An error is the same on every rank.
    pub fn step(
        &mut self,
        backend: &mut dyn Backend,
        halo: &mut dyn Halo,
        limit: f64,
    ) -> Result<StepReport> {
        if let Some(mut implicit) = self.implicit.take() {
            let report = self.step_implicitly(&mut implicit, limit);
            self.implicit = Some(implicit);
            return report;
        }
        let mut report = StepReport {
            motion: reduce::motion(backend.storage().summary(), halo.comm())?
                .and(self.parts_motion()),
            wall_loads: vec![WallLoad::default(); self.model.walls.len()],
            ..StepReport::default()
        };
        let Some(step) = self.model.solver.step else {
            self.stages(halo).advance(backend, limit, &mut report)?;
            return Ok(report);
        };
        // A step of the user's length can be too long for one search.
        let whole = if limit < step * (1.0 + 1e-6) { limit } else { step };
        let mut left = whole;
        loop {
            left -= self.stages(halo).advance(backend, left, &mut report)?;
            if left == 0.0 {
                return Ok(StepReport { duration: whole, ..report });
            }
            report.splits += 1;
        }
    }
}
