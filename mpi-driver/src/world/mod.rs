//! The processes of a run.

mod cores;
mod launcher;
#[cfg(feature = "mpi")]
mod ranks;
#[cfg(feature = "mpi")]
mod requests;
mod swap;

pub(crate) use swap::{Route, Swap};

use cores::Cores;
use launcher::Launch;
use scree_core::comm::Alone;
use scree_core::{Comm, Error, Result};
use std::sync::Arc;

/// The processes of a run.
///
/// Dropping its last clone waits for the other ranks. A launcher ends them all at the first exit
/// status that is not 0, so say what there is to say first.
#[derive(Clone)]
pub struct World {
    comm: Arc<dyn Comm>,
    cores: Cores,
}

fn wrong_launcher(started: usize, joined: usize) -> Error {
    Error::BadInput(format!(
        "the launcher started {started} processes, but MPI joined {joined}; use the launcher of \
         the MPI library that scree was built with"
    ))
}

impl World {
    /// Joins the other ranks, if a launcher started this process. From then on a panic on any
    /// rank ends them all.
    pub fn start() -> Result<Self> {
        match Launch::detect(|name| std::env::var(name).ok()) {
            Launch::Direct => Ok(Self::alone()),
            Launch::Ranks(Some(1)) => Ok(Self { comm: Arc::new(Alone), cores: Cores::of_rank() }),
            Launch::Ranks(count) => Self::join(count),
            Launch::Copies(count) => Err(Error::BadInput(format!(
                "srun started {count} tasks that cannot reach each other, and each would run the \
                 whole scene; use `srun --mpi=pmix` (`srun --mpi=list` shows the choices) or mpirun"
            ))),
            Launch::AtLeast(count) => match Self::join(None)? {
                world if world.comm.size() >= count => Ok(world),
                world => Err(wrong_launcher(count, world.comm.size())),
            },
        }
    }

    #[cfg(feature = "mpi")]
    fn join(launched: Option<usize>) -> Result<Self> {
        let ranks = ranks::Ranks::join()?;
        if let Some(count) = launched.filter(|&count| count != ranks.size()) {
            return Err(wrong_launcher(count, ranks.size()));
        }
        let mut cores = Cores::of_rank();
        let (place, masks) = ranks.gather_on_node(&cores.mask());
        cores.share(place, &masks);
        Ok(Self { comm: Arc::new(ranks), cores })
    }

    #[cfg(not(feature = "mpi"))]
    fn join(_: Option<usize>) -> Result<Self> {
        Err(Error::BadInput(
            "this scree was built without MPI, so every process that the launcher started would \
             run the whole scene; run it without the launcher, or build it with the `mpi` feature"
                .into(),
        ))
    }

    /// This process by itself, whatever started it.
    pub fn alone() -> Self {
        Self { comm: Arc::new(Alone), cores: Cores::of_process() }
    }

    pub fn comm(&self) -> &dyn Comm {
        &*self.comm
    }

    pub fn ranks_on_node(&self) -> usize {
        self.cores.ranks_on_node
    }

    pub fn rank_on_node(&self) -> usize {
        self.cores.rank_on_node
    }

    /// How many threads this rank should run: as many as were asked for, or its share of the
    /// node's cores. The first rank warns if the launcher's core binding leaves them too few.
    pub fn threads(&self, requested: Option<usize>) -> usize {
        if let Some(warning) =
            self.cores.binding_warning(requested).filter(|_| self.comm.rank() == 0)
        {
            tracing::warn!("{warning}");
        }
        requested.unwrap_or_else(|| self.cores.fair_share())
    }
}
