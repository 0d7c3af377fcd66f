//! The fuel cycle as the events show it: who leaves for good, and with what.

use super::trace::Average;
use crate::run::Run;
use scree_core::Result;
use scree_formats::results::{EventKind, EventRow};
use std::collections::{BTreeMap, HashMap};

/// The odds of coming back after a pass are taken from at least so many of its latest exits.
const ENOUGH: u64 = 500;

/// The steady shares are known once all but this share of the pebbles is seen to leave for good.
const LAST_FEW: f64 = 0.005;

/// What left in one turnover.
#[derive(Clone, Debug, Default)]
pub struct Turnover {
    /// Of its last exit.
    pub day: f64,
    /// The passes, days, exposure and burnup of those that did not come back.
    pub discharged: Average,
    /// By kind and by the passes completed: how many were discharged, and how many came back.
    fates: BTreeMap<(u32, u32), [u64; 2]>,
}

#[derive(Default)]
pub struct Cycle {
    pub turnovers: Vec<Turnover>,
    /// By id, those that have left and not come back, each with the number of its exit.
    outside: HashMap<u64, (u64, EventRow)>,
    /// The number of the latest exit that has come back.
    returned: Option<u64>,
    inventory: f64,
}

impl Cycle {
    pub fn of(run: &Run) -> Result<Self> {
        let (mut cycle, mut exits) = (Self { inventory: run.inventory, ..Self::default() }, 0);
        if run.inventory.is_nan() || run.inventory < 1.0 {
            return Ok(cycle);
        }
        run.visit_events(|kind, event| match kind {
            EventKind::Outlet => {
                if cycle.turnover_of(exits) == cycle.turnovers.len() {
                    cycle.discharge_before(exits.saturating_sub(run.inventory as u64));
                    cycle.turnovers.push(Turnover::default());
                }
                cycle.turnovers.last_mut().into_iter().for_each(|it| it.day = event.day);
                cycle.outside.insert(event.id, (exits, *event));
                exits += 1;
            }
            EventKind::Inlet => {
                if let Some((number, exit)) = cycle.outside.remove(&event.id) {
                    cycle.returned = cycle.returned.max(Some(number));
                    cycle.count(number, &exit, true);
                }
            }
            EventKind::Escape => {}
        })?;
        // Those that left after the last to come back may yet follow it.
        let discarded = run.records.last().map_or(0, |record| record.discarded);
        cycle.discharge_before(cycle.returned.unwrap_or(discarded));
        // The few pebbles of a turnover that has hardly begun would make a trend by chance.
        let whole = ((exits as f64 / run.inventory).round() as usize).max(1);
        cycle.turnovers.truncate(whole);
        Ok(cycle)
    }

    fn turnover_of(&self, exit: u64) -> usize {
        (exit as f64 / self.inventory) as usize
    }

    fn discharge_before(&mut self, exit: u64) {
        let mut gone = Vec::from_iter(self.outside.extract_if(|_, it| it.0 < exit).map(|it| it.1));
        gone.sort_unstable_by_key(|(number, _)| *number);
        gone.iter().for_each(|(number, exit)| self.count(*number, exit, false));
    }

    fn count(&mut self, number: u64, exit: &EventRow, came_back: bool) {
        let at = self.turnover_of(number);
        let Turnover { fates, discharged, .. } = &mut self.turnovers[at];
        fates.entry((exit.kind, exit.passes)).or_default()[usize::from(came_back)] += 1;
        if !came_back {
            let EventRow { passes, days, exposure, burnup, .. } = *exit;
            discharged.add(&[passes.into(), days.into(), exposure, burnup.into()], 1.0);
        }
    }

    /// The kinds of which some have been discharged. The others circulate for ever.
    pub fn kinds(&self) -> Vec<u32> {
        let fates = self.turnovers.iter().flat_map(|turnover| &turnover.fates);
        let mut kinds = Vec::from_iter(fates.filter(|it| it.1[0] > 0).map(|((kind, _), _)| *kind));
        kinds.sort_unstable();
        kinds.dedup();
        kinds
    }

    /// For each count of completed passes, the share of those kinds' pebbles in a core that went on
    /// like this for ever. Empty if the run does not show a whole life.
    pub fn steady_shares(&self) -> Vec<f64> {
        let (kinds, mut shares, mut left) = (self.kinds(), Vec::new(), 1.0);
        while left > LAST_FEW {
            shares.push(left);
            let (pass, mut seen) = (shares.len() as u32, [0; 2]);
            for turnover in self.turnovers.iter().rev() {
                for fates in kinds.iter().filter_map(|&kind| turnover.fates.get(&(kind, pass))) {
                    seen = [seen[0] + fates[0], seen[1] + fates[1]];
                }
                if seen[0] + seen[1] >= ENOUGH {
                    break;
                }
            }
            if seen == [0; 2] {
                return Vec::new();
            }
            left *= seen[1] as f64 / (seen[0] + seen[1]) as f64;
        }
        let all: f64 = shares.iter().sum();
        shares.into_iter().map(|share| share / all).collect()
    }
}
