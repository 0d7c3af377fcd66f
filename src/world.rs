//! The ranks of a program under an MPI launcher.

use crate::Error;

/// The processes that `mpirun` or `srun` started, or this one by itself.
///
/// MPI ends when this and every simulation on it have been dropped, and cannot start again. Only
/// one thread at a time may call simulations on it.
pub struct World(pub(crate) scree_driver::World);

impl World {
    /// Starts MPI if a launcher started this process. A panic on any rank then ends them all.
    pub fn join() -> Result<Self, Error> {
        scree_driver::World::start().map(Self).map_err(Error::of)
    }

    /// This process's number, from 0.
    pub fn rank(&self) -> usize {
        self.0.comm().rank()
    }

    /// How many processes there are.
    pub fn size(&self) -> usize {
        self.0.comm().size()
    }
}

impl std::fmt::Debug for World {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("World").field("rank", &self.rank()).field("size", &self.size()).finish()
    }
}
