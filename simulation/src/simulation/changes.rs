//! Changes of operation between two steps, and what else a program may ask of the next ones.

use super::Simulation;
use crate::flow::{self, Router};
use crate::run::backend_like;
use crate::stage::{self, Progress};
use scree_core::mechanism::{PartState, Wrench};
use scree_core::model::Stage;
use scree_core::record::Totals;
use scree_core::step::{self, Dial, Drive};
use scree_core::{Error, Model, Result, Stepper};
use std::sync::Arc;

/// What a program is advancing to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Aim {
    /// Whether steps go on after the last stage, with its settings.
    pub open_ended: bool,
    /// Whether it waits for bodies to leave, so that those steps stall if none does.
    pub counts_removals: bool,
    /// A core with no outlet on burns no further than this day.
    pub day: Option<f64>,
    /// A replay's long steps end by that day, by this time, and by this count of bodies removed.
    pub time: Option<f64>,
    pub removed: Option<u64>,
}

impl Aim {
    /// What stands for a stage once the last has ended.
    pub(super) fn sequel(&self, model: &Model, now: &Totals) -> Option<Stage> {
        let last =
            model.stages.last().filter(|_| self.open_ended && now.stage >= model.stages.len())?;
        Some(stage::sequel(last, self.counts_removals && last.drains()))
    }

    /// The day after a step with no outlet on, if days pass in it. The stage's `own` would be that.
    pub(super) fn day_at_rest(
        &self,
        stage: &Stage,
        own: Option<f64>,
        is_sequel: bool,
    ) -> Option<f64> {
        match (own, self.day) {
            _ if is_sequel => self.day.filter(|_| !stage.drains()),
            (Some(own), Some(aim)) if stage.duration.is_none() && !flow::has_come(own, aim) => {
                Some(aim)
            }
            _ => own,
        }
    }
}

impl Simulation {
    /// Holds for the steps from now on.
    pub fn aim(&mut self, aim: Aim) {
        if std::mem::replace(&mut self.aim, aim).counts_removals != aim.counts_removals {
            self.sequel = Progress::default();
        }
    }

    pub fn can_step(&self) -> bool {
        self.aim.open_ended || !self.finished()
    }

    /// Has a program choose the routes, or else the scene again. All ranks have a router, or none.
    pub fn route_with(&mut self, router: Option<Router>) {
        self.router = router;
    }

    pub fn stages_begun(&self) -> usize {
        self.state.stages_begun()
    }

    /// For how long a motor has been on, s.
    pub fn motor_time(&self, motor: usize) -> f64 {
        self.stepper.drive().mechanism().motor_time(motor)
    }

    /// See [`scree_core::mechanism::State::impose_load`].
    pub fn load_part(&mut self, part: usize, load: &Wrench) -> Result<()> {
        self.stepper.mechanism_mut().impose_load(&self.model.mechanism, part, load)
    }

    /// See [`scree_core::mechanism::State::impose_motion`].
    pub fn move_part(&mut self, part: usize, to: &PartState) -> Result<()> {
        let mut plates = self.model.plates.iter();
        if let Some(plate) = plates.find(|plate| plate.ties.iter().any(|tie| tie.part == part)) {
            return Err(Error::BadInput(format!(
                "cannot move body `{}`: plate `{}` is tied to it",
                self.model.mechanism.parts[part].name, plate.name
            )));
        }
        self.stepper.mechanism_mut().impose_motion(&self.model.mechanism, part, to)
    }

    /// Lets reactor days pass without a step, and without refuelling.
    pub fn burn(&mut self, days: f64) -> Result<()> {
        let (totals, storage) = (&mut self.state.totals, self.backend.storage_mut());
        let exposed = flow::expose_until(totals.day + days, &self.model.fuel, storage, totals);
        totals.waiting = self.state.flow.due(totals.day);
        self.world.comm().agree(exposed)
    }

    /// Goes on with another operation, other settings or other stages to come, just as a resume
    /// with that model would. Bad input changes nothing.
    pub fn change(&mut self, model: Arc<Model>) -> Result<()> {
        check(&model, self.world.comm().size())?;
        self.check_records(&model)?;
        let motors = model.mechanism.motors.iter().zip(&self.model.mechanism.motors);
        if motors.into_iter().any(|(new, old)| new.signal != old.signal) {
            self.refuse_jumps(&model)?;
        }
        self.adopt(model)?;
        self.load_burnups()
    }

    /// See [`scree_core::mechanism::State::refuse_jumps`].
    pub fn refuse_jumps(&self, model: &Model) -> Result<()> {
        self.stepper.drive().mechanism().refuse_jumps(model)
    }

    /// Takes up what a stage sets, if the next step is its first. The model has that of the first.
    pub(super) fn take_up_operation(&mut self) -> Result<()> {
        let index = self.state.totals.stage;
        let stage =
            self.model.stages.get(index).filter(|_| index > 0 && self.state.progress.steps == 0);
        match stage.and_then(|stage| stage.operation.as_ref()) {
            Some(operation) => self.adopt(Arc::new(self.model.under(operation))),
            None => Ok(()),
        }
    }

    fn adopt(&mut self, model: Arc<Model>) -> Result<()> {
        if !self.model.shares_backend_with(&model) {
            let (comm, empty) =
                (self.world.comm(), backend_like(&*self.backend, &model, &self.world)?);
            let snapshot = comm.agree(self.backend.storage().save())?;
            self.backend = empty;
            let loaded = comm.agree(self.backend.storage_mut().load(snapshot));
            // The old back end is gone, so this is never mere bad input.
            loaded.map_err(|error| Error::Failed(error.to_string()))?;
        }
        let (dial, drive) = (self.stepper.dial().clone(), self.stepper.drive());
        self.stepper = stepper(&model, dial, drive, self.state.stages_begun());
        self.model = model;
        Ok(())
    }
}

/// Refuses solver settings that cannot solve the model, under its own operation or a stage's.
pub(super) fn check(model: &Model, ranks: usize) -> Result<()> {
    step::check(model, ranks)?;
    let mut operations = model.stages.iter().filter_map(|stage| stage.operation.as_ref());
    operations.try_for_each(|operation| step::check(&model.under(operation), ranks))
}

/// One that goes on after so many stages have begun, with the walls of the last step on.
pub(super) fn stepper(
    model: &Arc<Model>,
    dial: Dial,
    drive: Drive,
    stages_begun: usize,
) -> Stepper {
    let mut stepper = Stepper::resume(model.clone(), dial, drive);
    if let Some(stage) = model.stages.get(stages_begun.saturating_sub(1)) {
        stepper.switch_walls(&stage.walls);
    }
    stepper
}
