"""A swinging plate beside Project Chrono's ANCF shells, each at its cheapest for one error."""

import itertools
import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from bench.figures import Array, Figure
from bench.runs import measure, scree

#: A square that is clamped along one edge is let go level, and swings down by about 0.75 m.
CASE: dict[str, Any] = {
    "size": [1, 1],
    "thickness": 0.01,
    "density": 7800,
    "young": 2e9,
    "poisson": 0.3,
    "every": 0.1,
    "frames": 12,
}
#: Of the free corner's path, over its greatest displacement, in per cent.
ERRORS = (2.0, 1.0, 0.5)
MESHES = ([2, 1], [3, 2], [4, 2], [6, 3], [8, 4], [12, 6], [16, 8])
STEPS = (0.025, 0.02, 0.01, 0.005)
FINEST_STEP = 0.0025
#: Chrono's Newton's method, in its two ways of working that converge here.
JACOBIANS = ("EVERY_STEP", "EVERY_ITERATION")


@dataclass(frozen=True)
class Run:
    elements: list[int]
    step: float
    seconds: float
    path: Array

    def error(self, reference: "Run") -> float:
        moved = np.linalg.norm(reference.path - [CASE["size"][0], 0, 0], axis=1).max()
        return float(100 * np.linalg.norm(self.path - reference.path, axis=1).max() / moved)


def in_chrono(folder: Path, elements: list[int], step: float) -> Run | None:
    """None if it does not converge."""
    given, script = folder / "case.json", Path(__file__).with_name("chrono_plate.py")
    for jacobian in JACOBIANS:
        case = {**CASE, "elements": elements, "step": step, "jacobian": jacobian}
        given.write_text(json.dumps(case), "utf-8")
        try:
            usage = measure([os.environ["CHRONO_PYTHON"], str(script), str(given)])
        except SystemExit:
            continue
        found = json.loads(usage.output.splitlines()[-1])
        return Run(elements, step, found["seconds"], np.array(found["path"]))
    return None


def in_scree(folder: Path, elements: list[int], step: float) -> Run:
    material = ", ".join(f"{key} = {CASE[key]}" for key in ("density", "young", "poisson"))
    scene, out = folder / "plate.toml", folder / "out"
    scene.write_text(
        f"""format = 1
        solver.step = {step}
        materials.m = {{ {material}, friction = 0 }}
        stages = [{{ duration = {CASE["frames"] * CASE["every"]} }}]
        output.every = {CASE["every"]}
        [plates.square]
        material = "m"
        size = {CASE["size"]}
        thickness = {CASE["thickness"]}
        elements = {elements}
        clamped = ["x-"]
        """,
        "utf-8",
    )
    summary, _ = scree(scene, out)
    with h5py.File(out / "results.vtkhdf") as results:
        path = results["plates"][1:, 2 * elements[0]]["position"]
    return Run(elements, step, summary["timing"]["stepping_seconds"], path)


def cheapest(run: Callable[[list[int], float], Run | None], reference: Run) -> dict[float, Run]:
    """For each error. What is finer in both ways than a run that meets the least is skipped."""
    runs: list[Run] = []
    for elements, step in itertools.product(MESHES, STEPS):
        if not any(it.error(reference) <= min(ERRORS) and it.step >= step for it in runs):
            runs += filter(None, [run(elements, step)])
    good = {error: [it for it in runs if it.error(reference) <= error] for error in ERRORS}
    return {error: min(them, key=lambda it: it.seconds) for error, them in good.items() if them}


def against_chrono(folder: Path) -> Iterator[Figure]:
    if "CHRONO_PYTHON" not in os.environ:
        print("  not run: set CHRONO_PYTHON to a Python that has pychrono; see docs/shapes.md")
        return
    theirs, ours = in_chrono(folder, [32, 16], FINEST_STEP), in_scree(folder, [16, 16], FINEST_STEP)
    if theirs is None:
        raise SystemExit("Chrono's finest run has not converged")
    yield Figure("the finest runs differ by, %", ours.error(theirs), most=2)
    peer = cheapest(lambda *mesh: in_chrono(folder, *mesh), theirs)
    own = cheapest(lambda *mesh: in_scree(folder, *mesh), ours)
    for error in (error for error in ERRORS if error in peer and error in own):
        for name, run, reference in [("Chrono", peer[error], theirs), ("Scree", own[error], ours)]:
            what = f"{name}, {run.elements} at {run.step} s, off by {run.error(reference):.2f} %"
            yield Figure(f"{what}, s", run.seconds)
        ratio = peer[error].seconds / own[error].seconds
        yield Figure(f"times faster than Chrono within {error} %", ratio, least=5)
