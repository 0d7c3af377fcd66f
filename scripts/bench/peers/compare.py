"""Cost against overlap, for each program on each case."""

import math
import os
import statistics
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure as Plot
from scree_results import Results

from bench.figures import Figure
from bench.peers import lammps, solids
from bench.peers.case import FRAMES, Case, Point, listed
from bench.runs import CONFIGS, scree

KEPT = CONFIGS.parent / "runs/bench"
PLOTS = CONFIGS.parent / "docs/performance"


#: The variables that name the programs. The second, an earlier build of Scree, may be unset.
BUILDS = {"Scree": "SCREE", "Baseline": "SCREE_BASELINE"}


def in_scree(
    case: Case, folder: Path, dial: float, threads: int = 1, ranks: int = 1, build: str = "Scree"
) -> Point:
    keys = {
        "solver.max_overlap": dial,
        "stages": f"[{{ duration = {case.seconds} }}]",
        "output.every": case.seconds / FRAMES,
        **({"bed.from": f"'{case.filled}'"} if case.filled else {}),
    }
    options = [f"--set={key}={value}" for key, value in keys.items()]
    summary, usage = scree(
        case.scene, folder / "out", *options, threads=threads, ranks=ranks, program=BUILDS[build]
    )
    with Results(folder / "out") as results:
        frames = [frame["position"] for frame in results][1:]
    cost = min(summary["timing"]["stepping_seconds"], usage.cpu_seconds) / case.seconds
    cores = f", {threads} threads" if threads > 1 else f", {ranks} ranks" if ranks > 1 else ""
    return Point.of(build, f"max_overlap {dial:g}{cores}", cost, frames)


def core(name: str, seconds: float) -> Case:
    """Fills the core and begins to refuel it, unless it is so in `runs/bench` already."""
    scene, filled = CONFIGS / f"{name}.toml", KEPT / name
    stages = tomllib.loads(scene.read_text("utf-8"))["stages"]
    sets = [f"--set=stages.{later['name']}.duration=0.001" for later in stages[2:]]
    sets.append("--set=stages.refuel.until.removed=300")
    if not (filled / "done").exists():
        # An earlier build may not read what a later one stores.
        program = BUILDS["Baseline" if BUILDS["Baseline"] in os.environ else "Scree"]
        scree(scene, filled, "--resume", *sets, threads=os.cpu_count() or 1, program=program)
        (filled / "done").touch()
    with Results(filled) as results:
        return Case(name, scene, results.frame(-1)["position"], seconds, filled)


def cost_at(overlap: float, curve: list[Point]) -> float:
    """Between two points of the curve. Beyond its loose end it is that end's cost, and beyond its
    tight end there is none."""
    logs = np.log(sorted((point.overlap, point.cost) for point in curve))
    return math.exp(np.interp(math.log(overlap), logs[:, 0], logs[:, 1], left=math.nan))


def draw(case: Case, points: list[Point]) -> None:
    plot = Plot(figsize=(5, 3.5), layout="constrained")
    axes = plot.subplots()
    for program in dict.fromkeys(point.program for point in points):
        curve = sorted((point.overlap, point.cost) for point in points if point.program == program)
        axes.loglog(*zip(*curve, strict=True), "o-", label=program)
    axes.set(title=case.name, xlabel="Worst overlap (% of a diameter)")
    axes.set(ylabel="Seconds on one core per simulated second")
    axes.grid(alpha=0.3)
    axes.legend()
    PLOTS.mkdir(exist_ok=True)
    plot.savefig(PLOTS / f"{case.name}.svg", metadata={"Date": None, "Creator": None})


def shown(point: Point) -> Point:
    name = f"{point.program}, {point.setting}"
    overlaps = f"overlap {point.overlap:.3g} %, peak {point.peak:.3g} %"
    print(f"  {name:<50}{point.cost:>8.4g} s  {overlaps}, {point.pebbles} left", flush=True)
    return point


def compare(
    case: Case,
    folder: Path,
    dials: list[float],
    springs: list[float],
    wanted: float,
    others: bool = True,
) -> Iterator[Figure]:
    """The first of `dials` and of `springs` are also run on two cores.

    Scree should be `wanted` times as fast as LAMMPS.
    """
    builds = [build for build, variable in BUILDS.items() if variable in os.environ]

    def turn() -> list[Point]:
        return [in_scree(case, folder, dial, build=build) for dial in dials for build in builds]

    # Machines drift, so Scree takes a turn before and after each run of LAMMPS.
    turns, peers = [turn()], []
    for stiffness in springs:
        peers.append(shown(lammps.run(case, folder, stiffness)))
        turns.append(turn())
    medians = [
        shown(replace(runs[0], cost=statistics.median(run.cost for run in runs)))
        for runs in zip(*turns, strict=True)
    ]
    ours, earlier = ([it for it in medians if it.program == build] for build in BUILDS)
    for peer in peers if earlier else []:
        ratio = cost_at(peer.overlap, earlier) / cost_at(peer.overlap, ours)
        yield Figure(f"times faster than the baseline, at {peer.overlap:.3g} %", ratio)
    if case.inlet:
        turnover = len(case.centers) / case.outlet["rate"]
        yield Figure(f"CPU seconds a turnover, at {ours[0].setting}", ours[0].cost * turnover)
    shown(in_scree(case, folder, dials[0], threads=2))
    shown(in_scree(case, folder, dials[0], ranks=2))
    shown(lammps.run(case, folder, springs[0], ranks=2))
    if others:
        peers.append(shown(solids.rapier(case, folder, 20, 1000)))
        if "CHRONO_PYTHON" in os.environ:
            peers.append(shown(solids.chrono(case, folder, 0.005, 50)))
        else:
            print("  Chrono is not run: set CHRONO_PYTHON to a Python that has pychrono")
    draw(case, ours + peers)
    for peer in peers:
        # Chrono is held to a tenth of its overlap.
        share, least = {"LAMMPS": (1, wanted), "Chrono": (0.1, 50)}.get(
            peer.program, (1, -math.inf)
        )
        ratio = peer.cost / cost_at(share * peer.overlap, ours)
        name = f"times faster than {peer.program}, at {share * peer.overlap:.3g} %"
        yield Figure(name, ratio, least=least)


def flow(folder: Path) -> Iterator[Figure]:
    case = listed("bed_flow", CONFIGS / "benchmarks/bed_flow.toml", 1)
    return compare(case, folder, [0.001, 0.002, 0.005, 0.01], [2e5, 4e4], 20)


def column(folder: Path) -> Iterator[Figure]:
    case = listed("column_rest", CONFIGS / "benchmarks/column_rest.toml", 1)
    return compare(case, folder, [0.002, 0.001, 0.005, 0.02], [4e5], 20)


def htr10(folder: Path) -> Iterator[Figure]:
    return compare(core("htr10", 0.4), folder, [0.005, 0.002, 0.01, 0.02], [2e5, 5e4], 40)


def htr_pm(folder: Path) -> Iterator[Figure]:
    return compare(core("htr-pm", 0.1), folder, [0.005], [1e5, 3e5], 25, others=False)


PARTS: dict[str, Callable[[Path], Iterator[Figure]]] = {
    "peers-flow": flow,
    "peers-column": column,
    "peers-htr10": htr10,
    "peers-htr-pm": htr_pm,
}
