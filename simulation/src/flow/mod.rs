//! Bodies that come and go between steps.
//!
//! Every rank keeps the same counters and makes the same choices; only the looking is shared out.

mod dealer;
mod fuel;
mod inlet;
mod outlet;
#[cfg(test)]
mod tests;

use crate::periodic;
use dealer::Dealer;
use inlet::Queue;
use outlet::Meter;
use scree_core::mechanism::PartState;
use scree_core::model::{Outlet, Pose, Stage};
use scree_core::record::{Event, Passage, Totals};
use scree_core::{Backend, Comm, Grain, Model, Result};
use scree_driver::Partition;
use serde::{Deserialize, Serialize};

/// The state of all inlets and outlets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Flow {
    meters: Vec<Meter>,
    queues: Vec<Queue>,
    /// For each outlet and each of its routes.
    replacements: Vec<Vec<Dealer>>,
    next_id: u64,
    /// The digest of those that were loaded last.
    burnups: Option<u64>,
}

/// The step that has just been taken, and the rank that took it.
pub struct Turn<'a> {
    pub model: &'a Model,
    pub stage: &'a Stage,
    pub comm: &'a dyn Comm,
    pub partition: &'a Partition,
    pub backend: &'a mut dyn Backend,
    /// Of the model's movements, after the step.
    pub poses: &'a [Pose],
    /// Likewise.
    pub parts: &'a [PartState],
    /// The step's length, s.
    pub duration: f64,
    /// The most bodies that the outlets may take together.
    pub allowance: u64,
}

/// What the inlets and outlets did after a step.
#[derive(Debug, Default)]
pub struct Outcome {
    pub events: Vec<Event>,
    pub warnings: Vec<String>,
    /// How many bodies left through outlets.
    pub removed: u64,
    /// Whether any body is at an outlet, taken or waiting for its turn.
    pub draining: bool,
    /// Whether an inlet that has room has more to give.
    pub feeding: bool,
}

impl Outcome {
    /// `body` is as a back end holds it.
    fn log(&mut self, now: &Totals, passage: Passage, body: &Grain) {
        let Totals { time, day, .. } = *now;
        let Grain { id, kind, passes, position, history, .. } = body.aged(time, day);
        self.events.push(Event { time, day, passage, id, kind, passes, position, history });
    }
}

impl Flow {
    pub fn new(model: &Model) -> Self {
        let dealers = |outlet: &Outlet| vec![Dealer::default(); outlet.routes.len()];
        Self {
            meters: vec![Meter::default(); model.outlets.len()],
            queues: vec![Queue::default(); model.inlets.len()],
            replacements: model.outlets.iter().map(dealers).collect(),
            burnups: None,
            next_id: model.kinds.iter().map(|kind| kind.id_end()).max().unwrap_or(0),
        }
    }

    /// Whether this could be the state of that model's inlets and outlets.
    pub fn suits(&self, model: &Model) -> bool {
        self.meters.len() == model.outlets.len()
            && self.queues.len() == model.inlets.len()
            && self.queues.iter().all(|queue| queue.suits(model))
            && self
                .replacements
                .iter()
                .map(Vec::len)
                .eq(model.outlets.iter().map(|o| o.routes.len()))
    }

    /// Takes out what has left, puts in what is due, and counts both in `totals`. Collective.
    pub fn pass(&mut self, turn: &mut Turn, totals: &mut Totals) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        self.drain(turn, totals, &mut outcome)?;
        totals.waiting = 0;
        for (index, queue) in self.queues.iter_mut().enumerate() {
            let inlet = &turn.model.inlets[index];
            if turn.stage.inlets[index] {
                let entered = queue.admit(turn, index, totals, &mut self.next_id)?;
                entered.iter().for_each(|body| outcome.log(totals, Passage::Inlet(index), body));
                totals.inserted += entered.len() as u64;
                totals.bodies += entered.len() as u64;
                outcome.feeding |= queue.is_feeding(inlet);
                outcome.warnings.extend(queue.complaint(turn.model, inlet, totals.time));
            }
            totals.waiting = totals.waiting.saturating_add(queue.waiting());
        }
        Ok(outcome)
    }

    fn drain(&mut self, turn: &mut Turn, totals: &mut Totals, outcome: &mut Outcome) -> Result<()> {
        let model = turn.model;
        let mut leavers = outlet::leavers(turn, &mut self.meters)?;
        (outcome.draining, outcome.removed) = (leavers.draining, leavers.taken.len() as u64);
        totals.removed += outcome.removed;
        fuel::pass_days(turn, totals, leavers.taken.iter_mut().map(|(_, body)| body))?;
        let mut gone = Vec::new();
        for (index, body) in leavers.taken {
            gone.push(body);
            let body = Grain { passes: body.passes.saturating_add(1), ..body };
            outcome.log(totals, Passage::Outlet(index), &body);
            let returned = self.route(model, index, body.aged(totals.time, totals.day), totals);
            totals.discarded += u64::from(!returned);
        }
        for body in leavers.escaped {
            gone.push(body);
            outcome.log(totals, Passage::Escape, &body);
            totals.escaped += 1;
            // The log has every one; a warning for each would bury all other messages.
            if totals.escaped == 10u64.pow(totals.escaped.ilog10()) {
                outcome.warnings.push(escape_warning(model, &body, totals));
            }
        }
        if !gone.is_empty() {
            turn.comm.agree(turn.backend.remove(&gone))?;
            totals.bodies -= gone.len() as u64;
        }
        Ok(())
    }

    /// Sends on a body that has left through an outlet, and tells whether it will come back.
    fn route(&mut self, model: &Model, outlet: usize, body: Grain, now: &Totals) -> bool {
        let mut routes = model.outlets[outlet].routes.iter().zip(&mut self.replacements[outlet]);
        let Some((route, dealer)) = routes.find(|(route, _)| route.suits(&body)) else {
            return false;
        };
        let Some(inlet) = route.to else { return false };
        let Some(mix) = &route.replace else {
            self.queues[inlet].receive(&body);
            return true;
        };
        if let Some(fresh) = dealer.draw(model, mix, now) {
            self.queues[inlet].receive(&Grain { id: self.next_id, ..fresh });
            self.next_id += 1;
        }
        false
    }
}

fn escape_warning(model: &Model, body: &Grain, totals: &Totals) -> String {
    let at = periodic::wrap(&model.domain, body.position);
    format!(
        "particle {} escaped from the domain at ({:.4}, {:.4}, {:.4}) m after {:.4} s, which makes \
         {} so far; look for a gap in the walls, or add an outlet or enlarge [domain]",
        body.id, at.x, at.y, at.z, totals.time, totals.escaped
    )
}

/// The whole bodies in a sum of rates times steps, which rounding may have left just short.
fn whole(credit: f64) -> u64 {
    (credit + 1e-9) as u64
}
