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
use scree_core::model::{Columns, Outlet, Pose, Stage};
use scree_core::record::{Event, Passage, Totals};
use scree_core::state::Entry;
use scree_core::{Comm, Grain, Model, Result, Storage};
use scree_driver::Partition;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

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
    pub storage: &'a mut dyn Storage,
    /// Those that the storage has.
    pub columns: &'a Columns,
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
    /// `held` is its columns as a back end holds them. Returns them with the true residence.
    fn log(&mut self, now: &Totals, passage: Passage, body: &Grain, held: &[f64]) -> Vec<f64> {
        let (Totals { time, day, .. }, Grain { id, kind, passes, position, .. }) = (*now, *body);
        let mut columns = held.to_vec();
        Columns::age(&mut columns, time, day);
        self.events.push(Event {
            time,
            day,
            passage,
            id,
            kind,
            passes,
            position,
            columns: columns.clone(),
        });
        columns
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

    /// The id and the columns of each grain that has been sent to an inlet and waits there.
    pub fn waiting(&mut self) -> impl Iterator<Item = (u64, &mut Vec<f64>)> {
        self.queues.iter_mut().flat_map(Queue::returned)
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
                for entry in entered.iter() {
                    outcome.log(totals, Passage::Inlet(index), &entry.body, entry.columns);
                }
                totals.inserted += entered.bodies.len() as u64;
                totals.bodies += entered.bodies.len() as u64;
                outcome.feeding |= queue.is_feeding(inlet);
                outcome.warnings.extend(queue.complaint(turn.model, inlet, totals.time));
            }
            totals.waiting = totals.waiting.saturating_add(queue.waiting());
        }
        Ok(outcome)
    }

    fn drain(&mut self, turn: &mut Turn, totals: &mut Totals, outcome: &mut Outcome) -> Result<()> {
        let model = turn.model;
        let leavers = outlet::leavers(turn, &mut self.meters)?;
        (outcome.draining, outcome.removed) = (leavers.draining, leavers.taken.len() as u64);
        totals.removed += outcome.removed;
        fuel::pass_days(turn, totals)?;
        let gone: Vec<Grain> =
            leavers.taken.iter().map(|(_, body)| body).chain(&leavers.escaped).copied().collect();
        let columns = take_out(turn, &gone)?;
        totals.bodies -= gone.len() as u64;
        for (index, body) in leavers.taken {
            let body = Grain { passes: body.passes.saturating_add(1), ..body };
            let columns = outcome.log(totals, Passage::Outlet(index), &body, &columns[&body.id]);
            let returned = self.route(model, index, Entry::new(body, &columns), totals);
            totals.discarded += u64::from(!returned);
        }
        for body in leavers.escaped {
            outcome.log(totals, Passage::Escape, &body, &columns[&body.id]);
            totals.escaped += 1;
            // The log has every one; a warning for each would bury all other messages.
            if totals.escaped == 10u64.pow(totals.escaped.ilog10()) {
                outcome.warnings.push(escape_warning(model, &body, totals));
            }
        }
        Ok(())
    }

    /// Sends on a body that has left through an outlet, and tells whether it will come back.
    fn route(&mut self, model: &Model, outlet: usize, body: Entry, now: &Totals) -> bool {
        let mut routes = model.outlets[outlet].routes.iter().zip(&mut self.replacements[outlet]);
        let Some((route, dealer)) = routes.find(|(route, _)| route.suits(&body.body, body.columns))
        else {
            return false;
        };
        let Some(inlet) = route.to else { return false };
        let Some(mix) = &route.replace else {
            self.queues[inlet].receive(body);
            return true;
        };
        if let Some(fresh) = dealer.draw(model, mix, now) {
            self.queues[inlet]
                .receive(Entry::new(Grain { id: self.next_id, ..fresh }, &model.columns.firsts()));
            self.next_id += 1;
        }
        false
    }
}

/// Removes grains from whichever ranks have them, and gives every rank their columns by id.
fn take_out(turn: &mut Turn, gone: &[Grain]) -> Result<HashMap<u64, Vec<f64>>> {
    if gone.is_empty() {
        return Ok(HashMap::new());
    }
    let mine = turn.comm.agree(turn.storage.remove(gone))?;
    let ids = turn.comm.all_gather(&mine.bodies.iter().map(|body| body.id).collect::<Vec<_>>());
    let columns = turn.comm.all_gather(&mine.columns);
    Ok(ids.into_iter().zip(columns.chunks(turn.columns.0.len()).map(Vec::from)).collect())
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
