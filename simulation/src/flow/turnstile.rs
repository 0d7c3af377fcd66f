//! Exits and entries one at a time, for a replay, which knows who leaves and where there is room.

use super::{Flow, Outcome, Router};
use scree_core::model::Columns;
use scree_core::record::{Passage, Totals};
use scree_core::state::{Entry, QueuedGrain};
use scree_core::{Comm, Grain, Model, Vec3};

/// The inlets and outlets during one replayed step. Its calls are collective.
pub struct Turnstile<'a> {
    pub model: &'a Model,
    pub comm: &'a dyn Comm,
    pub flow: &'a mut Flow,
    pub router: Option<&'a mut Router>,
    /// How many columns the back end has.
    pub width: usize,
    pub totals: Totals,
    pub outcome: Outcome,
}

impl Turnstile<'_> {
    /// Comes before [`Self::leave`], and returns the day of that exit.
    pub fn count_exit(&mut self) -> f64 {
        let totals = &mut self.totals;
        totals.day = self.flow.calendar.day_after(&self.model.fuel, totals, 1);
        (totals.removed, totals.bodies) = (totals.removed + 1, totals.bodies - 1);
        self.outcome.removed += 1;
        totals.day
    }

    /// The grain has its columns as a back end holds them.
    pub fn leave(&mut self, outlet: usize, Entry { body, columns, .. }: Entry) {
        let Self { model, comm, flow, router, totals, outcome, .. } = self;
        let body = Grain { passes: body.passes.saturating_add(1), ..body };
        let columns = outcome.log(totals, Passage::Outlet(outlet), &body, columns);
        flow.send(model, (outlet, Entry::new(body, &columns)), router.is_some(), totals);
        outcome.unrouted = flow.ask(model, *comm, router.as_deref_mut(), totals).err();
    }

    /// Takes the first grain that `fits` from those that may enter at an inlet now, or if it `feeds`
    /// from its fresh ones too.
    pub fn next_at(
        &mut self,
        inlet: usize,
        feeds: bool,
        fits: impl Fn(&QueuedGrain) -> bool,
    ) -> Option<QueuedGrain> {
        let feed = self.model.inlets[inlet].feed.as_ref().filter(|_| feeds);
        self.flow.queues[inlet].take(self.model, feed, &self.totals, fits)
    }

    /// Returns the grain with its columns as a back end holds them.
    pub fn enter(&mut self, inlet: usize, grain: QueuedGrain, position: Vec3) -> (Grain, Vec<f64>) {
        let Self { flow: Flow { next_id, .. }, totals, .. } = self;
        let id = grain.id.unwrap_or_else(|| std::mem::replace(next_id, *next_id + 1));
        let (body, mut columns) = (Grain { position, ..grain.body(id) }, grain.columns);
        columns.resize(self.width, 0.0);
        Columns::age(&mut columns, -totals.time, -totals.day);
        self.outcome.log(totals, Passage::Inlet(inlet), &body, &columns);
        (totals.inserted, totals.bodies) = (totals.inserted + 1, totals.bodies + 1);
        (body, columns)
    }
}
