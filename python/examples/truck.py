"""Drives the starter `truck` over its small ditch, in one simulation or in two that are coupled.

    scree init truck
    python truck.py truck.toml                    # vehicle and soil in one solve
    python truck.py truck.toml --exchange 0.002   # apart, exchanging every 2 ms

Apart, one simulation has the truck and the road, and the other has the soil and a copy of each
wheel. The copies get the wheels' motion, and the wheels get the soil's forces on the copies.
"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np
import scree

CORNERS = ("truck_fl", "truck_fr", "truck_rl", "truck_rr")
SMALL = {"include.ditch.file": "truck/small-ditch.toml"}
NO_SOIL = {"particles.gravel.count": 0, "walls.floor.groups": "road"}
#: How often the driver looks at the truck, s.
GLANCE = 0.1


def control(truck: scree.Simulation, speed: float) -> None:
    """Sets throttle and steering so as to keep this speed along the middle of the ditch."""
    chassis = truck.body("truck_chassis")
    throttle = np.clip(0.15 + 0.2 * (speed - chassis.velocity[0]), 0, 1)
    w, x, y, z = chassis.orientation
    heading = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    rack = np.clip(-0.05 * chassis.position[1] - 0.2 * heading, -0.05, 0.05)
    truck.drive("truck_engine", float(throttle), GLANCE)
    truck.drive("truck_steering", float(rack), GLANCE)


def soil_scene(whole: dict[str, Any]) -> dict[str, Any]:
    """Of the whole scene, the ground and the four wheels, which nothing holds."""
    kept = ("format", "seed", "gravity", "solver", "materials", "walls", "particles", "stages")
    wheels = {f"{corner}_wheel": whole["bodies"][f"{corner}_wheel"] for corner in CORNERS}
    return {key: whole[key] for key in kept} | {"bodies": wheels}


def exchange(truck: scree.Simulation, soil: scree.Simulation, seconds: float) -> None:
    """Advances both by one interval: the soil first, and the truck under the forces from that."""
    for corner in CORNERS:
        name = f"{corner}_wheel"
        wheel, axle = truck.body(name), truck.joint(f"{corner}_axle")
        soil.move_body(name, wheel.position, wheel.orientation, wheel.velocity, wheel.spin)
        # The copy also bears what else has last acted on the wheel, so that it stays near it.
        soil.load_body(name, axle.force + wheel.force, axle.torque + wheel.torque)
    soil.advance(seconds, exact=True)
    for corner in CORNERS:
        copy = soil.body(f"{corner}_wheel")
        truck.load_body(f"{corner}_wheel", copy.force, copy.torque)
    truck.advance(seconds, exact=True)


def drive(
    scene: str,
    seconds: float,
    speed: float = 2.5,
    interval: float | None = None,
    overrides: dict[str, Any] | None = None,
) -> Iterator[tuple[float, scree.Body]]:
    """The time and the chassis after each glance. With an `interval`, the soil is apart."""
    sets = SMALL | (overrides or {})
    with ExitStack() as stack:

        def start(source: Any, changes: dict[str, Any]) -> scree.Simulation:
            return stack.enter_context(scree.Simulation(source, None, changes, threads=1))

        truck = start(scene, sets)
        advance: Callable[[], None]
        if interval is None:
            truck.finish_stage()

            def advance() -> None:
                truck.advance(GLANCE, exact=True)

        else:
            count = max(1, round(GLANCE / interval))
            soil, truck = start(soil_scene(truck.scene()), {}), start(scene, sets | NO_SOIL)
            for part in (soil, truck):
                part.finish_stage()
                # Forces are means over the last step, which must be the whole interval.
                part.set("solver.step", GLANCE / count)

            def advance() -> None:
                for _ in range(count):
                    exchange(truck, soil, GLANCE / count)

        for glance in range(round(seconds / GLANCE)):
            control(truck, speed)
            advance()
            yield (glance + 1) * GLANCE, truck.body("truck_chassis")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scene", help="truck.toml")
    parser.add_argument("--seconds", type=float, default=3.5, help="of driving")
    parser.add_argument("--speed", type=float, default=2.5, help="to keep, m/s")
    parser.add_argument("--exchange", type=float, help="seconds between exchanges")
    options = parser.parse_args()
    print("time,x,y,z,speed")
    for time, chassis in drive(options.scene, options.seconds, options.speed, options.exchange):
        print(",".join(f"{one:.4f}" for one in (time, *chassis.position, chassis.velocity[0])))


if __name__ == "__main__":
    main()
