//! Moving the cuts when the ranks' loads have drifted apart, and dealing the bodies out anew.

use super::{Partition, choose};
use scree_core::step::StepReport;
use scree_core::{Comm, Model, Result, Snapshot, Storage};
use serde::{Deserialize, Serialize};

/// Steps between looks at the load. Dealing costs about as much as three steps.
const LOOK_EVERY: u64 = 20;

/// Steps between tries when the last one left the load uneven and it has got no worse.
const RETRY_EVERY: u64 = 25 * LOOK_EVERY;

/// The factor by which the busiest rank's load must have grown, and must promise to shrink.
const WORTHWHILE: f64 = 1.03;

/// What a body costs, and a pair on standby, over what a contact that is swept does.
const BODY: f64 = 2.0;
const STANDBY: f64 = 0.35;

/// Work is shared out in whole numbers, this many to a contact.
const UNIT: f64 = 16.0;

/// The partition in use, and how well it has done. Work is measured by what the last step swept,
/// and by no clock, so runs repeat.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Balance {
    pub partition: Partition,
    /// The least imbalance since the last try: the busiest rank's work over the mean, less 1.
    best: f64,
}

impl Balance {
    pub fn new(partition: Partition) -> Self {
        Self { partition, best: 0.0 }
    }

    /// Moves the cuts, and the bodies with them, if that is due and pays. Says whether it did.
    pub fn review(
        &mut self,
        model: &Model,
        comm: &dyn Comm,
        storage: &mut dyn Storage,
        steps: u64,
        step: &StepReport,
    ) -> Result<bool> {
        if comm.size() == 1 || step.motion.bodies == 0 || !steps.is_multiple_of(LOOK_EVERY) {
            return Ok(false);
        }
        let bodies = comm.agree(storage.summary())?.motion.bodies as f64;
        let contacts =
            (step.own_contacts as f64 - (1.0 - STANDBY) * step.own_standby as f64).max(0.0);
        let [mut most, mut all] = [[BODY * bodies + contacts]; 2];
        comm.max(&mut most);
        comm.sum(&mut all);
        let mean = all[0] / comm.size() as f64;
        let load = if mean > 0.0 { most[0] / mean } else { 1.0 };
        self.best = self.best.min(load - 1.0);
        let tolerated = if steps.is_multiple_of(RETRY_EVERY) { 1.0 } else { 1.0 + self.best };
        if load < WORTHWHILE * tolerated {
            return Ok(false);
        }
        let snapshot = comm.agree(storage.save())?;
        let work = work_of(&snapshot, Some(contacts));
        let partition =
            choose(model, comm, (&snapshot.bodies, &work), Some(self.partition.grid()))?;
        let mut shares = vec![0; comm.size()];
        snapshot
            .bodies
            .iter()
            .zip(work)
            .for_each(|(body, work)| shares[partition.owner(&body.position)] += work);
        comm.sum_counts(&mut shares);
        let (most, all) = (shares.iter().max().copied().unwrap_or(0), shares.iter().sum::<u64>());
        let promised = most as f64 * comm.size() as f64 / all.max(1) as f64;
        if load < WORTHWHILE * promised {
            self.best = load - 1.0;
            return Ok(false);
        }
        comm.agree(storage.load(deal(comm, &partition, snapshot)))?;
        *self = Self { partition, best: promised - 1.0 };
        Ok(true)
    }
}

/// The work of each body. The rank's `contacts`, if it has counted them, are shared out by the
/// histories that the bodies hold.
pub fn work_of(held: &Snapshot, contacts: Option<f64>) -> Vec<u64> {
    // Some contacts carry no force, and so have no history.
    let shares =
        || held.iter().map(|entry| 0.5 + (entry.contacts.len() + entry.points.len()) as f64);
    let each = contacts.map_or(1.0, |contacts| contacts / shares().sum::<f64>());
    shares().map(|share| (UNIT * (BODY + each * share)).round() as u64).collect()
}

/// Sends every body, with all that it carries, to the rank whose box it is in. Collective.
pub fn deal(comm: &dyn Comm, partition: &Partition, held: Snapshot) -> Snapshot {
    if comm.size() == 1 {
        return Snapshot { layout: Vec::new(), ..held };
    }
    let mut hands = vec![Snapshot::default(); comm.size()];
    held.iter().for_each(|entry| hands[partition.owner(&entry.body.position)].push(entry));
    let mut mine =
        Snapshot { names: held.names.clone(), ..std::mem::take(&mut hands[comm.rank()]) };
    drop(held);
    for message in comm.all_to_all(hands.into_iter().map(|hand| hand.to_message(&[])).collect()) {
        mine.extend(Snapshot::from_message(&message).0.iter());
    }
    mine
}
