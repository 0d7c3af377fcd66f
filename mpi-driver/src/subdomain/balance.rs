//! Moving the cuts when the ranks' loads have drifted apart, and dealing the bodies out anew.

use super::{Partition, choose};
use scree_core::{Comm, Model, Result, Snapshot, Storage};
use serde::{Deserialize, Serialize};

/// Steps between looks at the load. Dealing costs about as much as one step.
const LOOK_EVERY: u64 = 20;

/// Steps between tries when the last one left the load uneven and it has got no worse.
const RETRY_EVERY: u64 = 25 * LOOK_EVERY;

/// The factor by which the busiest rank's load must have grown, and must promise to shrink.
const WORTHWHILE: f64 = 1.03;

/// The partition in use, and how well it has done. It depends on no clock, so runs repeat.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Balance {
    pub partition: Partition,
    /// The least imbalance since the last try: the busiest rank's bodies over the mean, less 1.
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
        bodies: u64,
    ) -> Result<bool> {
        if comm.size() == 1 || bodies == 0 || !steps.is_multiple_of(LOOK_EVERY) {
            return Ok(false);
        }
        let mean = bodies as f64 / comm.size() as f64;
        let mut most = [comm.agree(storage.summary())?.motion.bodies as f64];
        comm.max(&mut most);
        let load = most[0] / mean;
        self.best = self.best.min(load - 1.0);
        let tolerated = if steps.is_multiple_of(RETRY_EVERY) { 1.0 } else { 1.0 + self.best };
        if load < WORTHWHILE * tolerated {
            return Ok(false);
        }
        let snapshot = comm.agree(storage.save())?;
        let partition = choose(model, comm, &snapshot.bodies, Some(self.partition.grid()))?;
        let mut counts = vec![0; comm.size()];
        snapshot.bodies.iter().for_each(|body| counts[partition.owner(&body.position)] += 1);
        comm.sum_counts(&mut counts);
        let promised = counts.into_iter().max().unwrap_or(0) as f64 / mean;
        if load < WORTHWHILE * promised {
            self.best = load - 1.0;
            return Ok(false);
        }
        comm.agree(storage.load(deal(comm, &partition, snapshot)))?;
        *self = Self { partition, best: promised - 1.0 };
        Ok(true)
    }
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
