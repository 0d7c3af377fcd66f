//! Where a body goes that has left through an outlet: by the scene's routes, or as a program says.

use super::Flow;
use super::mix::{self, MixCounter, ShareCounter};
use crate::random;
use scree_core::model::{Outlet, Route};
use scree_core::record::{Event, Totals};
use scree_core::state::{Entry, QueuedGrain};
use scree_core::{Comm, Error, Grain, Model, Result, Vec3};
use serde::{Deserialize, Serialize};

/// A program's choice for one body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    /// The inlet; unset, it is gone.
    pub to: Option<usize>,
    /// It is gone, and a fresh body of this kind goes to the inlet in its place.
    pub replace: Option<usize>,
    /// Reactor days.
    pub wait: f64,
}

/// Is asked about each exit, and gives no choice for one that the scene's routes are to decide.
pub type Router = Box<dyn FnMut(&Event, &Model) -> Result<Option<Choice>> + Send>;

/// A body that has left, and about which the router has failed. It is asked again after the next step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unrouted {
    outlet: usize,
    /// Of its exit.
    time: f64,
    day: f64,
    position: [f64; 3],
    pub grain: QueuedGrain,
}

impl Unrouted {
    fn exit(&self) -> Event {
        let Self { outlet, time, day, position, ref grain } = *self;
        let (id, kind, passes) = (grain.id.unwrap_or_default(), grain.kind, grain.passes);
        let (passage, columns) = (super::Passage::Outlet(outlet), grain.columns.clone());
        Event { time, day, passage, id, kind, passes, position: Vec3::from(position), columns }
    }
}

impl Flow {
    /// Sends on a body that has left through an outlet, or keeps it for [`Self::ask`] if a program
    /// `chooses` its way.
    pub(super) fn send(
        &mut self,
        model: &Model,
        (outlet, body): (usize, Entry),
        chooses: bool,
        totals: &mut Totals,
    ) {
        if chooses {
            let (Totals { time, day, .. }, position) = (*totals, body.body.position.into());
            let grain = QueuedGrain::new(Some(body.body.id), body);
            self.unrouted.push_back(Unrouted { outlet, time, day, position, grain });
        } else {
            totals.discarded += u64::from(!self.route(model, outlet, body, totals));
        }
    }

    /// Sends on the bodies that were kept, up to the first about which the router fails on any
    /// rank. Every rank asks, and the answer of the first holds. Collective.
    pub(super) fn ask(
        &mut self,
        model: &Model,
        comm: &dyn Comm,
        mut router: Option<&mut Router>,
        totals: &mut Totals,
    ) -> Result<()> {
        while let Some(next) = self.unrouted.front().cloned() {
            let exit = next.exit();
            let choice =
                comm.agree(router.as_mut().map_or(Ok(None), |router| router(&exit, model)))?;
            let text = |error: serde_json::Error| Error::Failed(error.to_string());
            let first = comm.broadcast(|| serde_json::to_vec(&choice).map_err(text))?;
            let choice: Option<Choice> = serde_json::from_slice(&first).map_err(text)?;
            self.unrouted.pop_front();
            let body = Entry::new(next.grain.body(exit.id), &exit.columns);
            let returned = match choice {
                None => self.route(model, next.outlet, body, totals),
                Some(Choice { to: None, .. }) => false,
                Some(Choice { to: Some(inlet), replace, wait }) => {
                    let fresh = replace.map(|kind| mix::fresh(model, kind, self.next_id));
                    self.enqueue(model, inlet, body, fresh, exit.day + wait)
                }
            };
            totals.discarded += u64::from(!returned);
        }
        Ok(())
    }

    /// Sends a body on by the scene's routes, and tells whether it will come back.
    fn route(&mut self, model: &Model, outlet: usize, body: Entry, now: &Totals) -> bool {
        let Outlet { routes, measurement_error, .. } = &model.outlets[outlet];
        let reading = reading(model.seed, *measurement_error, &body.body);
        let suits = |route: &Route| route.suits(&body.body, body.columns, reading);
        let Some(index) = routes.iter().position(suits) else { return false };
        let route = &routes[index];
        let split: &mut ShareCounter = counter(&mut self.splits, outlet, index);
        let Some((inlet, _)) = split.draw(&route.to) else { return false };
        let kinds: &mut MixCounter = counter(&mut self.replacements, outlet, index);
        let fresh = route.replace.as_ref().map(|mix| kinds.draw(model, mix, now));
        self.enqueue(model, inlet, body, fresh, now.day + route.wait)
    }

    /// Has the body wait at an inlet until the day `ready`, or else its `replacement`. Tells whether
    /// it is the body itself.
    fn enqueue(
        &mut self,
        model: &Model,
        inlet: usize,
        body: Entry,
        replacement: Option<Option<Grain>>,
        ready: f64,
    ) -> bool {
        match replacement {
            None => self.queues[inlet].receive(body, ready),
            Some(None) => {}
            Some(Some(fresh)) => {
                let (fresh, firsts) = (Grain { id: self.next_id, ..fresh }, model.columns.firsts());
                self.queues[inlet].receive(Entry::new(fresh, &firsts), ready);
                self.next_id += 1;
            }
        }
        replacement.is_none()
    }
}

/// That of a route. A change of operation may bring more routes.
fn counter<T: Default>(all: &mut Vec<Vec<T>>, outlet: usize, route: usize) -> &mut T {
    all.resize_with(all.len().max(outlet + 1), Vec::new);
    let own = &mut all[outlet];
    own.resize_with(own.len().max(route + 1), T::default);
    &mut own[route]
}

/// What is measured of a body at the end of this pass, over the true value.
fn reading(seed: u64, error: f64, body: &Grain) -> f64 {
    if error == 0.0 {
        return 1.0;
    }
    let mut stream = random::stream(seed, [3, body.id, body.passes.into()]);
    (1.0 + error * random::normal(&mut stream)).max(0.0)
}
