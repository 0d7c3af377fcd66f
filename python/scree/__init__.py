"""Rigid bodies in frictional contact, by the million.

with scree.Simulation("core.toml", out="runs/a") as sim:
    sim.advance(days=30)
    bed = sim.particles()
    sim.write("burnup", bed["id"], deplete(bed))
"""

from ._native import VERSION as __version__
from .errors import BadInput, Error, Failed, SimulationWarning, Stalled
from .ranks import rank, size
from .readings import Body, Joint, Plate
from .routes import DISCARD, Route
from .simulation import Simulation

__all__ = [
    "DISCARD",
    "BadInput",
    "Body",
    "Error",
    "Failed",
    "Joint",
    "Plate",
    "Route",
    "Simulation",
    "SimulationWarning",
    "Stalled",
    "__version__",
    "rank",
    "size",
]
