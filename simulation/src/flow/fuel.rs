//! What the pebbles gather in the core, and what they are told from outside.

use super::{Flow, Turn};
use crate::arrays::Change;
use rayon::prelude::*;
use scree_core::backend::Quantity;
use scree_core::model::Columns;
use scree_core::record::Totals;
use scree_core::{Comm, Model, Result, Storage, Vec3};

/// Moves the calendar on to the grains that have been removed, and exposes all that are in the
/// storage for the days that have passed. Collective.
pub fn pass_days(turn: &mut Turn, totals: &mut Totals) -> Result<()> {
    let fuel = &turn.model.fuel;
    let today = fuel.pebbles_per_day.map_or(0.0, |daily| totals.removed as f64 / daily);
    let days = today - std::mem::replace(&mut totals.day, today);
    let Some(rate) = fuel.exposure.as_ref().filter(|_| days > 0.0) else { return Ok(()) };
    let mut expose = || {
        let column = Quantity::column(Columns::EXPOSURE);
        let (places, mut exposures) =
            (turn.storage.read(&Quantity::Position)?, turn.storage.read(&column)?);
        let all = (&mut exposures, bytemuck::cast_slice::<_, Vec3>(&places)).into_par_iter();
        all.with_min_len(1024).for_each(|(exposure, at)| *exposure += days * rate.at(at));
        turn.storage.write(&column, &exposures)
    };
    turn.comm.agree(expose())
}

impl Flow {
    /// Gives the scene's burnups to the grains, inside or waiting, unless they have had these
    /// already. Returns a warning if some are for no grain. Collective.
    pub fn load_burnups(
        &mut self,
        model: &Model,
        comm: &dyn Comm,
        storage: &mut dyn Storage,
    ) -> Result<Option<String>> {
        let new = model.fuel.burnups.as_ref().filter(|new| Some(new.digest) != self.burnups);
        let Some(burnups) = new else { return Ok(None) };
        let (ids, values): (Vec<u64>, Vec<f64>) =
            burnups.values.iter().map(|&(id, burnup)| (id, f64::from(burnup))).unzip();
        let change = Change::new(Quantity::column(Columns::BURNUP), &ids, &values)?;
        let strangers = change.strangers(storage, self, comm)?.len();
        comm.agree(change.apply(storage, self, &Totals::default()))?;
        self.burnups = Some(burnups.digest);
        let (source, listed) = (&burnups.source, ids.len());
        Ok((strangers > 0).then(|| {
            format!("{source}: {strangers} of its {listed} ids are of no particle that is here now, and were passed over")
        }))
    }
}
