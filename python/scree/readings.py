"""What a simulation tells of its bodies, joints and plates."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Body:
    """In world axes and SI units. Loads are means over the last step, and 0 before the first."""

    #: The unit quaternion `[w, x, y, z]` that turns its own axes into the world's.
    orientation: NDArray[np.float64]
    #: These two are of the centre of mass.
    position: NDArray[np.float64]
    velocity: NDArray[np.float64]
    spin: NDArray[np.float64]
    #: Of all its contacts; the torque is about the centre of mass.
    force: NDArray[np.float64]
    torque: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Joint:
    """In SI units. Forces are means over the last step, and 0 before the first."""

    #: Its angle, slide or length, and the rate at which that changes.
    coordinate: float
    speed: float
    #: The force or torque of its motors.
    motor: float
    #: All that it does to its body, in world axes; the torque is about the joint's point.
    force: NDArray[np.float64]
    torque: NDArray[np.float64]
    #: The force or torque of its spring, damper, brake, limits and couplings.
    passive: float = 0.0


@dataclass(frozen=True, eq=False)
class Plate:
    """In world axes and SI units. Its points are the nodes and the places halfway between them."""

    #: These four are of the middle surface, indexed by the point along x, along y, and the part.
    position: NDArray[np.float64]
    velocity: NDArray[np.float64]
    #: The parts of these two are along x, along y, and twice that between them.
    strain: NDArray[np.float64]
    curvature: NDArray[np.float64]
    #: The force of its supports and ties on it, and that of all that touches it.
    reaction: NDArray[np.float64]
    contact_force: NDArray[np.float64]
    kinetic_energy: float
    elastic_energy: float
