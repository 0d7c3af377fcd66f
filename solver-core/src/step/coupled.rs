//! The seam between the step and whatever is coupled to the bed, and the mechanism behind it.

use crate::mechanism::{
    Clock, Machine, Near, Now, Outcome, Readings, Rig, Setup, State, Taken, Tool,
};
use crate::model::Stage;
use crate::pass::{Motion, Plan, Search, SubstepLaw, Survey, WallLoad, Work};
use crate::touch::Touch;
use crate::{Error, Model, Result};
use std::sync::Arc;

/// Something that needs a shorter step than this has come to a dead end, s.
pub(super) const SHORTEST_STEP: f64 = 1e-9;

/// Something that the grains touch and move, and that every rank holds whole. Each try at a step
/// calls `surface`, `mobility` and `respond` in turn, and the try that is kept ends in `advance`.
/// `clocks` are those of the model's movements.
pub(super) trait Coupled {
    /// What it allows of a step of at most `longest` seconds.
    fn limits(&self, clocks: &[Clock], longest: f64) -> Result<Limits>;

    /// Seconds.
    fn longest_substep(&self) -> f64;
    /// Where the grains can meet it. If `outran`, the last try went beyond some reach, and its
    /// speeds are to be allowed for.
    fn surface(&mut self, clocks: &[Clock], search: &Search, outran: bool) -> Surface;
    /// How impulses move it through the substeps. `sharers` counts the grains' contacts with each
    /// of its tools, over all ranks.
    fn mobility(
        &mut self,
        clocks: &[Clock],
        sharers: &[u64],
        plan: &Plan,
        law: &SubstepLaw,
    ) -> Result<Rig>;
    /// Takes that rig back with the impulses on it, and works out where they lead.
    fn respond(&mut self, clocks: &[Clock], rig: &Rig) -> Response;
    /// Goes there.
    fn advance(&mut self) -> Result<Advanced>;
    fn motion(&self) -> Motion;
}

/// In seconds.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub longest: f64,
    /// Until something changes its speed at once.
    pub to_corner: f64,
}

pub(super) struct Surface {
    pub tools: Vec<Tool>,
    /// Of its contacts with itself and with walls.
    pub survey: Survey,
}

#[derive(Default)]
pub(super) struct Response {
    /// See [`crate::pass::Trial::overshoot`].
    pub overshoot: f64,
    /// Why a shorter step is needed, if it is.
    pub fault: Option<Error>,
}

#[derive(Default)]
pub(super) struct Advanced {
    pub wall_loads: Vec<WallLoad>,
    pub touches: Vec<Touch>,
    pub readings: Readings,
    pub work: Work,
    pub warning: Option<String>,
}

/// The model's mechanism, with its state.
pub(super) struct CoupledMechanism {
    model: Arc<Model>,
    machine: Machine,
    pub state: State,
    /// These three are of the present try.
    near: Near,
    setup: Option<Setup>,
    outcome: Option<Outcome>,
    /// For each part, the speed that its reach must allow for, m/s.
    reached: Vec<f64>,
}

impl CoupledMechanism {
    pub fn new(model: Arc<Model>, state: State) -> Self {
        let machine = Machine::new(&model, &state);
        Self {
            model,
            machine,
            state,
            near: Near::default(),
            setup: None,
            outcome: None,
            reached: Vec::new(),
        }
    }

    pub fn now<'a>(&'a self, clocks: &'a [Clock]) -> Now<'a> {
        self.machine.now(&self.model, &self.state, clocks)
    }

    /// Goes to where an implicit step has led.
    pub fn keep(&mut self, Taken { setup, outcome, .. }: Taken) -> Result<Advanced> {
        (self.setup, self.outcome) = (Some(setup), Some(outcome));
        self.advance()
    }

    pub fn switch(&mut self, stage: &Stage, clocks: &[Clock]) -> Result<()> {
        self.machine.switch(&self.model, stage, &mut self.state, clocks)
    }
}

impl Coupled for CoupledMechanism {
    fn limits(&self, clocks: &[Clock], longest: f64) -> Result<Limits> {
        let (shorter, to_corner, fault) = self.now(clocks).limits(longest);
        if shorter < longest.min(SHORTEST_STEP) {
            return Err(fault.error(&self.model.mechanism, " any further"));
        }
        Ok(Limits { longest: shorter, to_corner })
    }

    fn longest_substep(&self) -> f64 {
        self.state.longest_substep.unwrap_or(f64::INFINITY)
    }

    fn surface(&mut self, clocks: &[Clock], search: &Search, outran: bool) -> Surface {
        match self.outcome.take() {
            Some(outcome) if outran => self.reached = outcome.reached,
            _ if !search.again => self.reached.clear(),
            _ => {}
        }
        self.near = self.now(clocks).search(search, &self.reached);
        Surface { tools: self.near.tools.clone(), survey: self.near.survey }
    }

    fn mobility(
        &mut self,
        clocks: &[Clock],
        sharers: &[u64],
        plan: &Plan,
        law: &SubstepLaw,
    ) -> Result<Rig> {
        let (rig, setup) = self.now(clocks).build(&self.near, sharers, plan, law)?;
        self.setup = Some(setup);
        Ok(rig)
    }

    fn respond(&mut self, clocks: &[Clock], rig: &Rig) -> Response {
        self.outcome =
            self.setup.as_ref().map(|setup| self.now(clocks).finish(&self.near, setup, rig));
        self.outcome.as_ref().map_or_else(Response::default, |outcome| Response {
            overshoot: outcome.overshoot,
            fault: outcome.fault.map(|fault| fault.error(&self.model.mechanism, " any further")),
        })
    }

    fn advance(&mut self) -> Result<Advanced> {
        let (Some(mut outcome), Some(setup)) = (self.outcome.take(), &self.setup) else {
            return Ok(Advanced::default());
        };
        let warning = self.machine.singular_pose(&self.model, setup);
        self.machine.keep(&self.model, &mut self.state, &mut outcome)?;
        Ok(Advanced {
            wall_loads: outcome.wall_loads,
            touches: outcome.touches,
            readings: outcome.readings,
            work: outcome.work,
            warning,
        })
    }

    fn motion(&self) -> Motion {
        self.now(&[]).motion()
    }
}
