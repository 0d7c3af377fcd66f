//! What the pebbles gather in the core, and what they are told from outside.

use super::{Flow, Turn};
use scree_core::geometry::Aabb;
use scree_core::record::Totals;
use scree_core::{Backend, Comm, Grain, History, Model, Result};

/// Moves the calendar on to the bodies that have been removed, and exposes those that are inside,
/// and the `leavers`, for the days that have passed. Collective.
pub fn pass_days<'a>(
    turn: &mut Turn,
    totals: &mut Totals,
    leavers: impl Iterator<Item = &'a mut Grain>,
) -> Result<()> {
    let fuel = &turn.model.fuel;
    let today = fuel.pebbles_per_day.map_or(0.0, |daily| totals.removed as f64 / daily);
    let days = today - std::mem::replace(&mut totals.day, today);
    let Some(rate) = fuel.exposure.as_ref().filter(|_| days > 0.0) else { return Ok(()) };
    let exposed = |body: &Grain| History {
        exposure: body.history.exposure + days * rate.at(&body.position),
        ..body.history
    };
    leavers.for_each(|body| body.history = exposed(body));
    turn.comm.agree(turn.backend.revise(&exposed))
}

impl Flow {
    /// Gives the scene's burnups to the bodies, inside or waiting, unless they have had these
    /// already. Returns a warning if some are for no body. Collective.
    pub fn load_burnups(
        &mut self,
        model: &Model,
        comm: &dyn Comm,
        backend: &mut dyn Backend,
    ) -> Result<Option<String>> {
        let new = model.fuel.burnups.as_ref().filter(|new| Some(new.digest) != self.burnups);
        let Some(burnups) = new else { return Ok(None) };
        let inside = comm.agree(backend.select(&Aabb::EVERYWHERE))?;
        let mut known = [inside.iter().filter_map(|body| burnups.of(body.id)).count() as u64];
        drop(inside);
        comm.sum_counts(&mut known);
        for (id, history) in self.queues.iter_mut().flat_map(|queue| queue.histories()) {
            if let Some(burnup) = burnups.of(id) {
                history.burnup = burnup;
                known[0] += 1;
            }
        }
        comm.agree(backend.revise(&|body| History {
            burnup: burnups.of(body.id).unwrap_or(body.history.burnup),
            ..body.history
        }))?;
        self.burnups = Some(burnups.digest);
        let listed = burnups.values.len() as u64;
        Ok((known[0] < listed).then(|| {
            format!(
                "{}: {} of its {listed} ids are of no particle that is here now, and were passed \
                 over",
                burnups.source,
                listed - known[0]
            )
        }))
    }
}
