"""Races the solvers on one step of the compaction test, and plots their residuals.

    .venv/bin/python scripts/compare_solvers.py OUT [--loads 1e3 1e6] [--methods pgs apgd] ...
    .venv/bin/python scripts/compare_solvers.py OUT --problem FILE.hdf5

It settles configs/benchmarks/compaction_slab.toml once, saves a rigid step with each mass of its
slab as an FCLIB file, and has `scree fclib` solve it from no impulses. It prints a table, and
writes OUT/NAME.svg with the residual against iterations and against time. Run it with the Python
of .venv, which `scripts/setup.sh --tests` makes.
"""

import argparse
import csv
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from matplotlib.figure import Figure
from scipy.sparse import csc_array

ROOT = Path(__file__).resolve().parent.parent
SCENE = ROOT / "configs/benchmarks/compaction_slab.toml"
METHODS = ["jacobi", "pgs", "ssor", "apgd", "spg", "admm", "pdip", "scip", "scip-krylov"]


@dataclass
class Race:
    """What one method made of one problem."""

    method: str
    status: str
    cpu_seconds: float
    reactions: Path
    iterations: list[int]
    seconds: list[float]
    residuals: list[float]


def scree(*arguments: object, may_miss: bool = False) -> str:
    """Runs the program, and returns what it printed."""
    program = os.environ.get("SCREE", str(ROOT / "target/release/scree"))
    done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode != 0 and not (may_miss and done.returncode == 1 and done.stdout):
        sys.exit(done.stderr)
    return done.stdout


def loaded_step(out: Path, load: float) -> Path:
    """The FCLIB file of a step of 0.01 s, with the settled bed under a slab of `load` kg."""
    bed = out / "bed.csv"
    if not bed.exists():
        scree("run", SCENE, "--out", out / "settled", "--force")
        scree("export", out / "settled", "--format", "csv", "--output", bed)
    place = json.loads((out / "settled/summary.json").read_bytes())["parts"]["slab"]["position"]
    text = re.sub(
        r"radius = .*\ncount = .*\nregion = .*", 'file = "bed.csv"', SCENE.read_text("utf-8")
    )
    scene, problem = out / "loaded.toml", out / f"compaction-{load:.0e}.hdf5"
    scene.write_text(text, "utf-8")
    keys = [f"bodies.slab.mass={load}", f"bodies.slab.position={place}", "stages=[{duration=1}]"]
    keys += ["solver.step=0.01", "solver.tolerance=1e-6"]
    options = [word for key in keys for word in ["--set", key]]
    options += ["--force", "--max-steps", "0", "--save-fclib", str(problem)]
    scree("run", scene, "--out", out / "loaded", *options)
    return problem


def objective(problem: Path, reactions: Path) -> float:
    """What the convex law minimises, for a file that Scree has saved."""
    x = np.loadtxt(reactions)
    with h5py.File(problem) as file:
        root = file["fclib_local"]
        w = csc_array(tuple(root[f"W/{part}"][:] for part in "xip"), shape=(x.size, x.size))
        return float(x @ (0.5 * (w @ x) + root["vectors/q"][:]))


def race(problem: Path, method: str, out: Path, options: list[str]) -> Race:
    name, _, variant = method.partition("-")
    history = out / f"{problem.stem}-{method}.csv"
    reactions = history.with_suffix(".txt")
    options = [*options, "--method", name]
    if variant:
        options += ["--krylov"] if variant == "krylov" else ["--relaxation", variant]
    options += ["--error", "residual", "--output", str(reactions), "--history", str(history)]
    before = os.times()
    printed = scree("fclib", problem, *options, may_miss=True)
    after = os.times()
    cpu_seconds = after.children_user + after.children_system
    cpu_seconds -= before.children_user + before.children_system
    report = dict(line.split(maxsplit=1) for line in printed.splitlines())
    with history.open() as file:
        rows = list(csv.DictReader(file))
    return Race(
        method,
        report["status"],
        cpu_seconds,
        reactions,
        [int(row["iterations"]) for row in rows],
        [float(row["seconds"]) for row in rows],
        [float(row["error"]) for row in rows],
    )


def plot(races: list[Race], path: Path) -> None:
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    by_iterations, by_time = figure.subplots(1, 2, sharey=True)
    for each in races:
        by_iterations.loglog(each.iterations, each.residuals, drawstyle="steps-post")
        by_time.loglog(each.seconds, each.residuals, drawstyle="steps-post", label=each.method)
    by_iterations.set(xlabel="iterations", ylabel="least residual so far")
    by_time.set(xlabel="seconds")
    figure.suptitle(path.stem, parse_math=False)
    figure.legend(loc="outside right center")
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path, help="a folder for the problems, histories and plots")
    parser.add_argument("--problem", type=Path, help="an FCLIB file in place of the compaction")
    parser.add_argument("--loads", type=float, nargs="+", default=[1e3, 1e4, 1e5, 1e6], help="kg")
    parser.add_argument("--methods", nargs="+", default=METHODS, help="pgs-1.5 is relaxed by 1.5")
    parser.add_argument("--friction-law", default="convex", choices=["convex", "coulomb"])
    parser.add_argument("--tolerance", default="7e-6")
    parser.add_argument("--time-limit", default="60", help="seconds for each method")
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    options = ["--friction-law", given.friction_law, "--tolerance", given.tolerance]
    options += ["--time-limit", given.time_limit]

    print("| Problem | Method | Status | Iterations | CPU s | Residual | Objective |")
    print("|---|---|---|--:|--:|--:|--:|")
    for problem in (
        [given.problem] if given.problem else (loaded_step(given.out, load) for load in given.loads)
    ):
        races = []
        for method in given.methods:
            races.append(last := race(problem, method, given.out, options))
            value = "" if given.problem else f"{objective(problem, last.reactions):.5g}"
            print(
                f"| {problem.stem} | {method} | {last.status} | {last.iterations[-1]} "
                f"| {last.cpu_seconds:.2f} | {last.residuals[-1]:.1e} | {value} |",
                flush=True,
            )
        plot(races, given.out / f"{problem.stem}.svg")


if __name__ == "__main__":
    main()
