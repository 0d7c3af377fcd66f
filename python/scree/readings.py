"""What a simulation tells of its bodies and joints."""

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
