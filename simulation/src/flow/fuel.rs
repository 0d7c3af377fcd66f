//! What the pebbles gather in the core.

use super::context::StepContext;
use rayon::prelude::*;
use scree_core::backend::Quantity;
use scree_core::model::Columns;
use scree_core::record::Totals;
use scree_core::{Result, Vec3};

/// Moves the calendar on to the grains that have been removed, and exposes all that are in the
/// storage for the days that have passed. Collective.
pub fn pass_days(context: &mut StepContext, first_day: f64, totals: &mut Totals) -> Result<()> {
    let fuel = &context.model.fuel;
    let today = first_day + fuel.pebbles_per_day.map_or(0.0, |daily| totals.removed as f64 / daily);
    let days = today - std::mem::replace(&mut totals.day, today);
    let Some(rate) = fuel.exposure.as_ref().filter(|_| days > 0.0) else { return Ok(()) };
    let mut expose = || {
        let column = Quantity::column(Columns::EXPOSURE);
        let (places, mut exposures) =
            (context.storage.read(&Quantity::Position)?, context.storage.read(&column)?);
        let all = (&mut exposures, bytemuck::cast_slice::<_, Vec3>(&places)).into_par_iter();
        all.with_min_len(1024).for_each(|(exposure, at)| *exposure += days * rate.at(at));
        context.storage.write(&column, &exposures)
    };
    context.comm.agree(expose())
}
