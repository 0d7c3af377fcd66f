//! The ranks, which all simulations of a process share, since MPI starts only once.

use crate::errors::{Failed, raise};
use pyo3::prelude::*;
use scree::World;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};

static WORLD: Mutex<Option<Arc<World>>> = Mutex::new(None);

pub fn join() -> PyResult<Arc<World>> {
    let mut world = WORLD.lock().unwrap_or_else(PoisonError::into_inner);
    let joined = match world.take() {
        Some(joined) => joined,
        None => Arc::new(World::join().map_err(raise)?),
    };
    Ok(world.insert(joined).clone())
}

/// Is held during a call, since MPI was started for one thread at a time.
pub fn turn(world: &World) -> PyResult<Option<MutexGuard<'static, ()>>> {
    static TURN: Mutex<()> = Mutex::new(());
    (world.size() > 1).then(|| at_once(&TURN)).transpose()
}

/// It does not wait, because the holder may be the very call from which a router or a signal
/// handler has been called.
pub fn at_once<T>(lock: &Mutex<T>) -> PyResult<MutexGuard<'_, T>> {
    lock.try_lock().map_err(|error| {
        Failed::new_err(match error {
            TryLockError::WouldBlock => {
                "the simulation is busy with another call; a router, a signal handler or another \
                 thread cannot use it until that returns"
            }
            TryLockError::Poisoned(_) => "an earlier call on the simulation panicked",
        })
    })
}

/// This process's number, and how many there are.
#[pyfunction]
pub fn ranks(py: Python) -> PyResult<(usize, usize)> {
    py.detach(|| join().map(|world| (world.rank(), world.size())))
}

/// Ends MPI as soon as no simulation is open.
#[pyfunction]
pub fn leave(py: Python) {
    py.detach(|| drop(WORLD.lock().unwrap_or_else(PoisonError::into_inner).take()));
}
