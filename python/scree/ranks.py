"""The processes that `mpirun` or `srun` has started, or this one by itself."""

import atexit
import sys
import weakref

from . import _native

#: Whatever must be closed before MPI can end.
simulations: weakref.WeakSet[_native.Simulation] = weakref.WeakSet()


def rank() -> int:
    """This process's number, from 0."""
    return _native.ranks()[0]


def size() -> int:
    """How many processes there are."""
    return _native.ranks()[1]


@atexit.register
def _leave() -> None:
    # After an uncaught exception the other ranks may be waiting for this one. Ending MPI would
    # wait for them in turn, while an exit without it makes the launcher end them all.
    if hasattr(sys, "last_value"):
        return
    for simulation in list(simulations):
        simulation.close()
    _native.leave()
