"""What a Python script pays for advancing a step at a time."""

import json
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.figures import Figure
from bench.runs import CONFIGS, measure, scree

SCRIPT = """
import sys, scree
with scree.Simulation(sys.argv[1], sys.argv[2], threads=1, backend="cpu") as sim:
    while not sim.finished:
        sim.advance(steps=1)
"""


def against_command(folder: Path) -> Iterator[Figure]:
    """Both run at once on one core, so that the machine's drift is the same for them."""
    scene, out = CONFIGS / "htr10.toml", folder / "script"
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    with ThreadPoolExecutor() as pool:
        script = pool.submit(measure, [sys.executable, "-c", SCRIPT, str(scene), str(out)])
        summary, command = scree(scene, folder / "command")
    os.sched_setaffinity(0, cores)
    seconds = script.result().cpu_seconds
    if json.loads((out / "summary.json").read_bytes())["state_hash"] != summary["state_hash"]:
        raise SystemExit("the script and the command ended in different states")
    yield Figure("steps", summary["steps"])
    yield Figure("CPU seconds of the command", command.cpu_seconds)
    yield Figure("those of the script over them", seconds / command.cpu_seconds, most=1.05)
