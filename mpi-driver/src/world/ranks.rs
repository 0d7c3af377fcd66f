//! Collective operations through MPI.

use super::swap::{Route, Swap};
use bytemuck::Pod;
use mpi::collective::SystemOperation;
use mpi::datatype::PartitionMut;
use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Equivalence, Source};
use mpi::{Threading, point_to_point};
use scree_core::{Comm, Error, Result};
use std::time::{Duration, Instant};

/// Above the tags of a halo's links. Sums use the default tag, 0, which is below them.
const ALL_TO_ALL_TAG: i32 = 100;

/// How long a rank that has ended waits for the others before it takes them to be stuck on it.
const FINALIZE_TIMEOUT: Duration = Duration::from_secs(120);

/// MPI, from its start to its end.
pub(super) struct Ranks {
    universe: Universe,
    rank: usize,
    size: usize,
}

impl Ranks {
    pub fn join() -> Result<Self> {
        // The step may run on a thread of the pool, but never on two at once.
        let (universe, threading) = mpi::initialize_with_threading(Threading::Serialized)
            .ok_or_else(|| Error::Failed("MPI has already been started in this process".into()))?;
        if threading < Threading::Serialized {
            return Err(Error::Failed(
                "this MPI library does not allow threads; use one with MPI_THREAD_SERIALIZED"
                    .into(),
            ));
        }
        let (rank, size) = (universe.world().rank() as usize, universe.world().size() as usize);
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            report(panic);
            if !mpi::environment::is_finalized() {
                abort(&format!("rank {rank} failed"));
            }
        }));
        Ok(Self { universe, rank, size })
    }

    /// This rank's place among those on its node, and what each of them gave.
    pub fn gather_on_node<T: Pod>(&self, mine: &T) -> (usize, Vec<T>) {
        let node = self.universe.world().split_shared(self.rank as i32);
        let mut all = vec![*mine; node.size() as usize];
        node.all_gather_into(bytemuck::bytes_of(mine), bytemuck::cast_slice_mut::<T, u8>(&mut all));
        (node.rank() as usize, all)
    }

    fn reduce<T: Equivalence + Copy>(&self, values: &mut [T], operation: SystemOperation) {
        let mine = values.to_vec();
        self.universe.world().all_reduce_into(&mine[..], values, operation);
    }
}

impl Comm for Ranks {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn all_gather_bytes(&self, mine: &[u8]) -> Vec<Vec<u8>> {
        let world = self.universe.world();
        let mut lengths = vec![0u64; self.size];
        world.all_gather_into(&(mine.len() as u64), &mut lengths[..]);
        let total: u64 = lengths.iter().sum();
        if total == 0 {
            return vec![Vec::new(); self.size];
        }
        if total > i32::MAX as u64 {
            return self.all_to_all(vec![mine.to_vec(); self.size]);
        }
        let counts: Vec<i32> = lengths.iter().map(|&length| length as i32).collect();
        let starts: Vec<i32> = counts
            .iter()
            .scan(0, |end, count| Some(std::mem::replace(end, *end + count)))
            .collect();
        let mut all = vec![0u8; total as usize];
        let mut parts = PartitionMut::new(&mut all[..], &counts[..], &starts[..]);
        world.all_gather_varcount_into(mine, &mut parts);
        let part =
            |(&start, &count): (&i32, &i32)| all[start as usize..][..count as usize].to_vec();
        starts.iter().zip(&counts).map(part).collect()
    }

    fn all_to_all(&self, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        let sent: Vec<usize> = outgoing.iter().map(Vec::len).collect();
        let mut lengths = vec![0usize; self.size];
        self.universe.world().all_to_all_into(&sent[..], &mut lengths[..]);
        let route = |rank| match rank == self.rank {
            true => Route::Local(rank),
            false => Route::Remote { rank, send_tag: ALL_TO_ALL_TAG, receive_tag: ALL_TO_ALL_TAG },
        };
        Swap::new((0..self.size).map(route).collect()).exchange(outgoing, &lengths)
    }

    fn max(&self, values: &mut [f64]) {
        self.reduce(values, SystemOperation::max());
    }

    /// MPI does not promise the order of a reduction, so this one has its own: recursive doubling
    /// over the greatest power of two, with each rank beyond it folded into one within.
    fn sum(&self, values: &mut [f64]) {
        let world = self.universe.world();
        let process = |rank: usize| world.process_at_rank(rank as i32);
        let doubled = 1 << self.size.ilog2();
        if self.rank >= doubled {
            process(self.rank - doubled).send(&*values);
            process(self.rank - doubled).receive_into_with_tag(values, 0);
            return;
        }
        let mut theirs = vec![0.0; values.len()];
        let add = |sums: &mut [f64], terms: &[f64]| {
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        };
        let folded = (self.rank + doubled < self.size).then(|| process(self.rank + doubled));
        if let Some(folded) = &folded {
            folded.receive_into_with_tag(&mut theirs[..], 0);
            add(values, &theirs);
        }
        for level in 0..doubled.ilog2() {
            let partner = process(self.rank ^ (1 << level));
            let into = &mut theirs[..];
            point_to_point::send_receive_into_with_tags(&*values, &partner, 0, into, &partner, 0);
            add(values, &theirs);
        }
        if let Some(folded) = &folded {
            folded.send(&*values);
        }
    }

    fn sum_counts(&self, values: &mut [u64]) {
        self.reduce(values, SystemOperation::sum());
    }

    fn union(&self, words: &mut [u64]) {
        self.reduce(words, SystemOperation::bitwise_or());
    }
}

impl Drop for Ranks {
    /// A rank that leaves alone would otherwise wait in `MPI_Finalize` for ranks that wait for it.
    fn drop(&mut self) {
        let since = Instant::now();
        let mut barrier = self.universe.world().immediate_barrier();
        while let Err(pending) = barrier.test() {
            if since.elapsed() > FINALIZE_TIMEOUT {
                abort(&format!("rank {} ended while others were still at work", self.rank));
            }
            barrier = pending;
            std::thread::sleep(Duration::from_micros(200));
        }
    }
}

fn abort(reason: &str) -> ! {
    eprintln!("error: {reason}, so all ranks stop; `--resume` goes on from the last checkpoint");
    SimpleCommunicator::world().abort(1)
}
