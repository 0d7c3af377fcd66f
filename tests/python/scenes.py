"""Small scenes for the tests of the Python package."""

import json
import tomllib
from pathlib import Path
from typing import Any

from conftest import simulate

#: 80 pebbles are refuelled, and those that leave wait a day before they come back.
REFUELLING = """
format = 1
materials.graphite = { density = 1750, friction = 0.3 }
fields.temperature = 300
fuel = { pebbles_per_day = 4, exposure = 2 }
regions.fill = { shape = "cylinder", radius = 0.2, z = [0.1, 0.45] }
particles.fuel = { material = "graphite", radius = 0.03, count = 50, region = "fill" }
particles.moderator = { material = "graphite", radius = 0.025, count = 30, region = "fill" }
inlets.top.region = { shape = "cylinder", radius = 0.15, z = [0.5, 0.65] }
stages = [
    { name = "fill", duration = 0.2, without = ["discharge", "top"] },
    { name = "refuel", duration = 0.3 },
]

[walls]
vessel = { material = "graphite", shape = "revolved", profile = [[0.1, 0], [0.2, 0.1], [0.2, 1.5]] }
floor = { material = "graphite", shape = "plane", point = [0, 0, 0], normal = [0, 0, 1] }

[outlets.discharge]
region = { shape = "cylinder", radius = 0.2, z = [0, 0.15] }
rate = 50
to = "top"
wait = 1
"""


def refuelling() -> dict[str, Any]:
    return tomllib.loads(REFUELLING)


def summary_in(out: Path) -> dict[str, Any]:
    summary: dict[str, Any] = json.loads((out / "summary.json").read_bytes())
    return summary


def hash_of_command(folder: Path, *options: str) -> str:
    """The state that `scree run` leaves of that scene."""
    return str(summary_in(simulate(folder, REFUELLING, "--backend", "cpu", *options))["state_hash"])
