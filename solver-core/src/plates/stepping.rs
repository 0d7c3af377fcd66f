//! The plates through the stages of a step.

use super::alone::SHORTEST;
use super::search::{Near, Surroundings, search};
use super::state::{Moving, Other, PlateState};
use super::substeps::{Coupling, Failure};
use crate::backend::{Substeps, WallLoad};
use crate::mechanism::{Readings, Rig};
use crate::model::Trajectory;
use crate::pass::{Plan, Search, SubstepLaw, Survey, Trial};
use crate::touch::Touch;
use crate::{Error, Halo, Model, Result};
use scree_flexible::Integrator;
use std::sync::Arc;

/// The error that Newton's method may leave in a plate that is alone, over `max_overlap` times the
/// thickness.
const CONVERGENCE: f64 = 1e-4;

/// Each try at a step calls `search`, `begin`, `sweep` and `respond` in turn, and the try that is kept
/// ends in `advance`.
pub struct Plates {
    pub(super) model: Arc<Model>,
    pub(super) all: Vec<Moving>,
    /// Once they have been needed.
    integrators: Vec<Integrator>,
    /// The rest is of the present try.
    near: Near,
    coupling: Option<Coupling>,
    failure: Option<Failure>,
    /// Where it leads, with the most substeps that a plate took alone.
    outcome: (Vec<Moving>, u32),
    /// For each plate, the speed that its reach must allow for, m/s.
    reached: Vec<f64>,
    /// Newton's method has failed with substeps twice as long, s.
    finest: f64,
}

impl Plates {
    /// Those that have no state yet are as they start.
    pub fn new(model: Arc<Model>, states: Vec<PlateState>) -> Self {
        let mut states = states.into_iter();
        let moving = |named| Moving::new(&model, named, states.next().unwrap_or_default());
        Self {
            all: model.plates.iter().map(moving).collect(),
            model,
            integrators: Vec::new(),
            near: Near::default(),
            coupling: None,
            failure: None,
            outcome: (Vec::new(), 0),
            reached: Vec::new(),
            finest: f64::INFINITY,
        }
    }

    pub fn states(&self) -> Vec<PlateState> {
        self.all.iter().map(Moving::stored).collect()
    }

    /// A further try at a step allows for the speeds of those before. Collective.
    pub(crate) fn search(&mut self, around: Surroundings, how: &Search) -> Result<Survey> {
        if !how.again {
            (self.reached, self.finest) = (Vec::new(), f64::INFINITY);
        }
        self.near = search((&self.model, &self.all), around, how, &self.reached)?;
        Ok(self.near.survey)
    }

    /// That which the plates with contacts or ties allow in a step of `seconds`. If there are any, it is
    /// at `most` that.
    pub(crate) fn longest_substep(&mut self, seconds: f64, most: f64) -> Result<f64> {
        let (model, mut longest) = (&self.model, self.finest);
        for (index, (named, moving)) in model.plates.iter().zip(&self.all).enumerate() {
            if index == self.integrators.len() {
                let (super::Integration { method, solver }, plate) =
                    (model.solver.integration, &named.plate);
                let tolerance = CONVERGENCE * model.solver.max_overlap * plate.section.thickness;
                let integrator = Integrator::new(plate.clone(), method, solver, tolerance);
                self.integrators
                    .push(integrator.map_err(|fault| named.failure(moving.time, fault, ""))?);
            }
            if self.near.engages(model, index) {
                longest = longest.min(most).min(moving.stable_substep(
                    named,
                    model,
                    &self.integrators[index],
                    seconds,
                )?);
            }
        }
        Ok(longest)
    }

    /// Counts the plates as one more contact with each part that they may push.
    pub(crate) fn count_on_parts(&self, counts: &mut [u64]) {
        for solid in &self.near.solids {
            if let Other::Part(part) = solid.name {
                counts[part] += 1;
            }
        }
    }

    pub(crate) fn begin(
        &mut self,
        plan: &Plan,
        law: &SubstepLaw,
        rig: Option<&Rig>,
        trajectories: &[Trajectory],
    ) -> Result<()> {
        let Self { model, all, integrators, near, .. } = self;
        (self.coupling, self.failure) = (None, None);
        if !(0..all.len()).any(|plate| near.engages(model, plate)) {
            return Ok(());
        }
        for (named, moving) in
            model.plates.iter().zip(&*all).filter(|it| it.0.signals().next().is_some())
        {
            let mut times =
                (0..=plan.substeps).map(|nth| moving.time + f64::from(nth) * law.substep);
            times.try_for_each(|time| named.finite_loads(model.gravity, time).map(drop))?;
        }
        let coupling =
            Coupling::new((model, all, integrators), near, (plan, law), (rig, trajectories));
        self.coupling =
            Some(coupling.map_err(|(plate, fault)| {
                model.plates[plate].failure(all[plate].time, fault, "")
            })?);
        Ok(())
    }

    /// What [`Substeps::sweep`] does, with the plates.
    pub(crate) fn sweep(
        &mut self,
        bed: &mut dyn Substeps,
        count: u32,
        sweeps: u32,
        halo: &mut dyn Halo,
    ) {
        match &mut self.coupling {
            None => bed.sweep(count, sweeps, halo),
            Some(_) if self.failure.is_some() => {}
            Some(it) => {
                self.failure = it.sweep(&mut self.integrators, (bed, halo), [count, sweeps]).err()
            }
        }
    }

    /// How good their contacts are so far.
    pub(crate) fn trial(&mut self) -> Trial {
        let trial = self.coupling.as_mut().filter(|_| self.failure.is_none()).map(Coupling::trial);
        trial
            .and_then(|it| it.map_err(|failure| self.failure = Some(failure)).ok())
            .unwrap_or_default()
    }

    /// Works out where the try leads. Returns the farthest that a plate has gone beyond its reach, in
    /// metres, or why the step has to be taken again with shorter substeps.
    pub(crate) fn respond(&mut self, plan: &Plan) -> Result<std::result::Result<f64, Error>> {
        let (model, mut next) = (&self.model, self.all.clone());
        let finish = || self.coupling.as_mut().and_then(|it| it.finish(&mut next).err());
        if let Some((plate, fault)) = self.failure.or_else(finish) {
            let failure = |advice| model.plates[plate].failure(self.all[plate].time, fault, advice);
            self.finest = 0.5 * plan.substep();
            return match model.solver.substeps {
                Some(_) => Err(failure("; shorten the substeps, or leave `solver.substeps` out")),
                None if self.finest < SHORTEST * 0.1 => {
                    Err(failure(", however short the substep; check its loads"))
                }
                None => Ok(Err(failure(""))),
            };
        }
        let (mut overshoot, mut most) = (0.0f64, 0);
        self.reached.resize(next.len(), 0.0);
        for (index, (named, next)) in model.plates.iter().zip(&mut next).enumerate() {
            let (reach, mut seconds) = (self.near.reaches[index], plan.step);
            if !self.coupling.as_ref().is_some_and(|it| it.has(index)) {
                let flight =
                    next.fly(named, model, &mut self.integrators[index], [plan.step, 2.0 * reach])?;
                (seconds, most) = (flight.0, most.max(flight.1));
            }
            (next.time, next.present) = (next.time + plan.step, self.near.present.clone());
            let travel = next.distance_from(&self.all[index].state.coordinates);
            self.reached[index] = self.reached[index].max(travel / seconds);
            overshoot = overshoot.max(travel - reach);
        }
        self.outcome = (next, most);
        Ok(Ok(overshoot))
    }

    /// Goes there, and adds their loads to those on the walls and the parts. If all of them were alone,
    /// it returns the most substeps that any took.
    pub(crate) fn advance(
        &mut self,
        walls: &mut [WallLoad],
        readings: &mut Readings,
        touches: &mut Vec<Touch>,
    ) -> Option<u32> {
        self.all = std::mem::take(&mut self.outcome.0);
        let Some(coupling) = self.coupling.take() else { return Some(self.outcome.1) };
        touches.extend(&coupling.touches);
        for (name, [force, torque]) in coupling.loads_on_solids() {
            match name {
                Other::Wall(wall) => walls[wall] += WallLoad { force, torque },
                // The rig has taken them for the grains'.
                Other::Part(part) => {
                    let own = &mut readings.parts[part];
                    (own.grains.force, own.grains.torque) =
                        (own.grains.force - force, own.grains.torque - torque);
                    (own.contacts.force, own.contacts.torque) =
                        (own.contacts.force + force, own.contacts.torque + torque);
                }
                Other::Grain(_) | Other::Plate(_) => {}
            }
        }
        None
    }
}
