//! Bodies that come and go between steps.
//!
//! Every rank keeps the same counters and makes the same choices; only the looking is shared out.

mod context;
mod fuel;
mod inlet;
mod mix;
mod outlet;
mod routing;
#[cfg(test)]
mod tests;
mod turnstile;

pub use context::StepContext;
pub use fuel::{expose_until, has_come, removals_until};
pub use routing::{Choice, Router};
pub use turnstile::Turnstile;

use crate::periodic;
use fuel::Calendar;
use inlet::Queue;
use mix::{MixCounter, ShareCounter};
use outlet::Meter;
use routing::Unrouted;
use scree_core::model::Columns;
use scree_core::record::{Event, Passage, Totals};
use scree_core::state::{Entry, QueuedGrain};
use scree_core::{Error, Grain, Model, Result};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, VecDeque};

/// The state of all inlets and outlets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Flow {
    meters: Vec<Meter>,
    queues: Vec<Queue>,
    /// For each outlet and each of its routes.
    replacements: Vec<Vec<MixCounter>>,
    /// Likewise.
    #[serde(default)]
    splits: Vec<Vec<ShareCounter>>,
    #[serde(default)]
    unrouted: VecDeque<Unrouted>,
    next_id: u64,
    #[serde(flatten)]
    calendar: Calendar,
    /// The digest of the burnups that were loaded last.
    pub burnups: Option<u64>,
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
    /// Why a program's router has left bodies without a route.
    pub unrouted: Option<Error>,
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
    /// At the start of a run, which goes on with the ids, the day and the queues of a stored bed.
    pub fn new(model: &Model) -> Self {
        let mut flow = Self {
            meters: vec![Meter::default(); model.outlets.len()],
            queues: vec![Queue::default(); model.inlets.len()],
            next_id: model.kinds.iter().map(|kind| kind.id_end()).max().unwrap_or(0),
            ..Self::default()
        };
        let Some(bed) = &model.bed else { return flow };
        (flow.next_id, flow.calendar.first_day) = (flow.next_id.max(bed.next_id()), bed.day());
        for (inlet, queue) in flow.queues.iter_mut().enumerate() {
            let (mut waiting, ready) = bed.waiting(inlet);
            model.columns.impose_on(&mut waiting);
            waiting.iter().zip(ready).for_each(|(entry, day)| queue.receive(entry, day));
        }
        flow
    }

    /// Those of a run that starts with so many bodies.
    pub fn first_totals(&self, bodies: u64) -> Totals {
        let day = self.calendar.first_day;
        Totals { bodies, waiting: self.due(day), day, ..Totals::default() }
    }

    /// Whether this could be the state of that model's inlets and outlets.
    pub fn suits(&self, model: &Model) -> bool {
        self.meters.len() == model.outlets.len()
            && self.queues.len() == model.inlets.len()
            && self.queues.iter().all(|queue| queue.suits(model))
    }

    /// Each grain that has left through an outlet and may come back, with its id.
    pub fn waiting(&self) -> impl Iterator<Item = (u64, &QueuedGrain)> {
        let all = self.queues.iter().flat_map(Queue::returned);
        all.chain(self.unrouted.iter().map(|it| &it.grain)).filter_map(|it| Some((it.id?, it)))
    }

    /// Likewise their columns.
    pub fn waiting_mut(&mut self) -> impl Iterator<Item = (u64, &mut Vec<f64>)> {
        let all = self.queues.iter_mut().flat_map(Queue::returned_mut);
        let all = all.chain(self.unrouted.iter_mut().map(|it| &mut it.grain));
        all.filter_map(|grain| Some((grain.id?, &mut grain.columns)))
    }

    /// How many bodies are due at the inlets on this day, and have not entered.
    pub fn due(&self, day: f64) -> u64 {
        self.queues.iter().map(|queue| queue.waiting(day)).fold(0, u64::saturating_add)
    }

    /// How many of those that may come back are not due yet.
    pub fn held(&self, day: f64) -> u64 {
        let ready: usize = self.queues.iter().map(|queue| queue.ready(day)).sum();
        (self.waiting().count() - ready) as u64
    }

    /// Takes out what has left, puts in what is due, and counts both in `totals`. Collective.
    pub fn pass(&mut self, context: &mut StepContext, totals: &mut Totals) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        self.drain(context, totals, &mut outcome)?;
        for (index, queue) in self.queues.iter_mut().enumerate() {
            let inlet = &context.model.inlets[index];
            if context.stage.inlets[index] {
                let entered = queue.admit(context, index, totals, &mut self.next_id)?;
                for entry in entered.iter() {
                    outcome.log(totals, Passage::Inlet(index), &entry.body, entry.columns);
                }
                totals.inserted += entered.bodies.len() as u64;
                totals.bodies += entered.bodies.len() as u64;
                outcome.feeding |= queue.is_feeding(inlet, totals.day);
                outcome.warnings.extend(queue.backlog_warning(context.model, inlet, totals.time));
            }
        }
        totals.waiting = self.due(totals.day);
        Ok(outcome)
    }

    fn drain(
        &mut self,
        context: &mut StepContext,
        totals: &mut Totals,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let model = context.model;
        let exits = outlet::exits(context, &mut self.meters)?;
        (outcome.draining, outcome.removed) = (exits.draining, exits.taken.len() as u64);
        let today = self.calendar.day_after(&model.fuel, totals, outcome.removed);
        let today = context.day.unwrap_or(today);
        totals.removed += outcome.removed;
        let exposes = today > totals.day && model.fuel.exposure.is_some();
        let exposed = fuel::expose_until(today, &model.fuel, context.storage, totals);
        if exposes {
            context.comm.agree(exposed)?;
        }
        let gone: Vec<Grain> =
            exits.taken.iter().map(|(_, body)| body).chain(&exits.escaped).copied().collect();
        let columns = take_out(context, &gone)?;
        totals.bodies -= gone.len() as u64;
        for (index, body) in exits.taken {
            let body = Grain { passes: body.passes.saturating_add(1), ..body };
            let columns = outcome.log(totals, Passage::Outlet(index), &body, &columns[&body.id]);
            self.send(model, (index, Entry::new(body, &columns)), context.router.is_some(), totals);
        }
        outcome.unrouted =
            self.ask(model, context.comm, context.router.as_deref_mut(), totals).err();
        for body in exits.escaped {
            outcome.log(totals, Passage::Escape, &body, &columns[&body.id]);
            totals.escaped += 1;
            // The log has every one; a warning for each would bury all other messages.
            if totals.escaped == 10u64.pow(totals.escaped.ilog10()) {
                outcome.warnings.push(escape_warning(model, &body, totals));
            }
        }
        Ok(())
    }
}

/// Removes grains from whichever ranks have them, and gives every rank their columns by id.
fn take_out(context: &mut StepContext, gone: &[Grain]) -> Result<HashMap<u64, Vec<f64>>> {
    if gone.is_empty() {
        return Ok(HashMap::new());
    }
    let mine = context.comm.agree(context.storage.remove(gone))?;
    let ids = context.comm.all_gather(&mine.bodies.iter().map(|body| body.id).collect::<Vec<_>>());
    let columns = context.comm.all_gather(&mine.columns);
    Ok(ids.into_iter().zip(columns.chunks(context.columns.0.len()).map(Vec::from)).collect())
}

fn escape_warning(model: &Model, body: &Grain, totals: &Totals) -> String {
    let at = periodic::wrap(&model.domain, body.position);
    format!(
        "particle {} escaped from the domain at ({:.4}, {:.4}, {:.4}) m after {:.4} s, which makes \
         {} so far; look for a gap in the walls, or add an outlet or enlarge [domain]",
        body.id, at.x, at.y, at.z, totals.time, totals.escaped
    )
}
