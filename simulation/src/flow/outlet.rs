//! Which bodies leave: through outlets, at their rates, or out of the domain.

use super::context::StepContext;
use crate::periodic;
use scree_core::backend::Place;
use scree_core::{Grain, Model, Result};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

/// What a metered outlet has earned and not yet taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Meter {
    /// In bodies.
    credit: f64,
}

impl Meter {
    /// How many bodies may leave after `duration` more seconds.
    fn earn(&mut self, rate: f64, duration: f64) -> u64 {
        self.credit = (self.credit + rate * duration).min(u64::MAX as f64);
        whole(self.credit)
    }

    /// A starved outlet saves up for one body only, so that no burst follows.
    fn spend(&mut self, taken: u64) {
        self.credit = (self.credit - taken as f64).min(1.0);
    }
}

/// The whole bodies in a sum of rates times steps, which rounding may have left just short.
pub fn whole(credit: f64) -> u64 {
    (credit + 1e-9) as u64
}

/// The same on every rank.
#[derive(Default)]
pub struct Exits {
    /// Each with the index of its outlet.
    pub taken: Vec<(usize, Grain)>,
    pub escaped: Vec<Grain>,
    /// Whether any body is at an open outlet.
    pub draining: bool,
}

/// Collective. A step in which nothing leaves costs one reduction.
pub fn exits(context: &StepContext, meters: &mut [Meter]) -> Result<Exits> {
    let (model, comm) = (context.model, context.comm);
    let open = (0..model.outlets.len()).filter(|&index| context.stage.outlets[index]);
    let quotas: Vec<(usize, u64)> = open
        .map(|index| {
            let earned = model.outlets[index].rate.map(|r| meters[index].earn(r, context.duration));
            (index, earned.unwrap_or(u64::MAX).min(context.allowance))
        })
        .collect();
    let found = candidates_here(context, &quotas);
    let mut news = match &found {
        Ok((bodies, draining)) => [0, bodies.len() as u64, u64::from(*draining)],
        Err(_) => [1, 0, 0],
    };
    comm.union(&mut news);
    let (mine, _) = if news[0] == 0 { found? } else { comm.agree(found)? };
    let mut candidates = if news[1] == 0 { Vec::new() } else { comm.all_gather(&mine) };

    let mut exits = Exits { draining: news[2] != 0, ..Exits::default() };
    let mut gone = HashSet::new();
    for (index, quota) in quotas {
        lowest_first(model, index, &mut candidates);
        let before = exits.taken.len();
        let most = quota.min(context.allowance - before as u64) as usize;
        let inside = candidates.iter().copied().filter(is_at_outlet(model, index));
        let new = inside.filter(|body| gone.insert(body.id)).take(most);
        exits.taken.extend(new.map(|body| (index, body)));
        if model.outlets[index].rate.is_some() {
            meters[index].spend((exits.taken.len() - before) as u64);
        }
    }
    let confines = periodic::confines(&model.domain);
    candidates.sort_unstable_by_key(|body| body.id);
    candidates.retain(|body| !confines.contains(&body.position) && gone.insert(body.id));
    Ok(Exits { escaped: candidates, ..exits })
}

/// This rank's bodies that may leave, and whether it has any at an outlet.
fn candidates_here(context: &StepContext, quotas: &[(usize, u64)]) -> Result<(Vec<Grain>, bool)> {
    let model = context.model;
    let mut candidates =
        context.storage.select(Place::Outside(periodic::confines(&model.domain)))?;
    let (mut draining, mut so_far) = (false, 0u64);
    for &(index, quota) in quotas {
        let bounds = periodic::cover(&model.domain, model.outlets[index].region.bounds());
        let mut inside = context.storage.select(Place::Inside(bounds))?;
        inside.retain(is_at_outlet(model, index));
        draining |= !inside.is_empty();
        // Where outlets overlap, the earlier ones may take this one's first choices.
        so_far = so_far.saturating_add(quota);
        if quota > 0 {
            lowest_first(model, index, &mut inside);
            candidates.extend(inside.into_iter().take(so_far as usize));
        }
    }
    Ok((candidates, draining))
}

fn is_at_outlet(model: &Model, index: usize) -> impl Fn(&Grain) -> bool {
    let (region, shifts) = (&model.outlets[index].region, periodic::shifts(&model.domain));
    move |body| shifts.iter().any(|shift| region.holds(&(body.position + shift), 0.0))
}

/// As the bodies fall at an outlet, which in a floating bed is upward.
fn lowest_first(model: &Model, outlet: usize, bodies: &mut [Grain]) {
    let pull = model.pull_in(&model.outlets[outlet].region.bounds());
    let depth = |body: &Grain| body.position.dot(&pull) + 0.0;
    bodies.sort_unstable_by(|a, b| depth(b).total_cmp(&depth(a)).then(a.id.cmp(&b.id)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_meter_keeps_its_rate_and_does_not_make_up_for_starvation() {
        let mut meter = Meter::default();
        let mut run = |steps: u32, supply: u64| -> u64 {
            let mut step = || {
                let taken = meter.earn(70.0, 0.001).min(supply);
                meter.spend(taken);
                taken
            };
            (0..steps).map(|_| step()).sum()
        };
        assert_eq!(run(1000, u64::MAX), 70);
        assert_eq!(run(1000, 0), 0);
        assert_eq!(run(1, u64::MAX), 1);
        assert_eq!(run(999, u64::MAX), 70);
    }
}
