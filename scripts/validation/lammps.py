"""The same beds in LAMMPS, to tell what is the solver's doing from what any spheres would do.

Its Hooke springs are of 5e4 m g / d, and overlap about as much as Scree's default.
"""

import math
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

DIAMETER, DENSITY, GRAVITY = 0.06, 1750, 9.81
MASS = DENSITY * math.pi / 6 * DIAMETER**3
SPRING = 5e4 * MASS * GRAVITY / DIAMETER
STEP = 2e-4


@dataclass(frozen=True)
class Outcome:
    times: Array
    #: How many pebbles were in the box at each of the times.
    counts: Array
    centers: Array
    #: How many others each pebble touches at the end.
    touches: Array
    #: The further columns that were asked for.
    more: Array
    #: CPU seconds in its loop of steps.
    seconds: float


@dataclass(frozen=True)
class Law:
    #: The style and its coefficients, as a wall takes them.
    wall: str
    pair_style: str
    pair_coefficients: str
    #: Seconds.
    step: float


def damping_ratio(restitution: float) -> float:
    return -math.log(restitution) / math.hypot(math.pi, math.log(restitution))


def law(friction: float, restitution: float) -> Law:
    """`hooke/history`, whose damping is per unit of effective mass."""
    damper = 2 * damping_ratio(restitution) * math.sqrt(2 * SPRING / MASS)
    words = f"hooke/history {SPRING} {SPRING * 2 / 7} {damper} {damper * 2 / 7} {friction} 1"
    return Law(words, f"gran/{words}", "", STEP)


def hertz(young: float, poisson: float, friction: float, restitution: float, step: float) -> Law:
    """`granular`, with the constants that Scree gives two bodies of this material.

    Its `tsuji` damping is a polynomial in its argument, which is solved for Scree's dashpot.
    """
    modulus, shear = young / (2 * (1 - poisson**2)), young / (4 * (2 - poisson) * (1 + poisson))
    arguments = np.linspace(0, 1, 100_001)
    tsuji = np.polyval([4.8218, -18.022, 27.467, -22.348, 11.087, -4.2783, 1.2728], arguments)
    argument = np.interp(-math.sqrt(5) * damping_ratio(restitution), -tsuji, arguments)
    across = f"tangential mindlin {8 * shear} {math.sqrt(4 * shear / modulus)} {friction}"
    words = f"hertz {4 / 3 * modulus} {argument} {across} damping tsuji"
    return Law(f"granular {words}", "granular", words, step)


def floor(contact: Law) -> list[str]:
    return [f"fix floor all wall/gran {contact.wall} zplane 0 NULL"]


def tube(contact: Law, radius: float) -> list[str]:
    return [f"fix tube all wall/gran {contact.wall} zcylinder {radius}"]


def holed_floor(contact: Law, hole: float) -> list[str]:
    """A union of regions has no edges, so a very short open tube is the hole's rim."""
    return [
        "region above plane 0 0 0 0 0 1",
        f"region shaft cylinder z 0 0 {hole} -9 9",
        "region free union 2 above shaft",
        f"region rim cylinder z 0 0 {hole} -1e-5 0 open 1 open 2",
        f"fix floor all wall/gran/region {contact.wall} region free",
        f"fix rim all wall/gran/region {contact.wall} region rim",
    ]


def run(
    folder: Path,
    centers: Array,
    box: tuple[float, float],
    contact: Law,
    walls: list[str],
    seconds: float,
    *,
    periodic: bool = False,
    resume: bool = False,
    columns: str = "",
) -> Outcome:
    """Lets pebbles go from rest, within `box` along x and y. Those under z = -0.1 are removed.

    `walls` may have any further commands.
    """
    dump = folder / "last.dump"
    if not (resume and dump.exists() and dump.stat().st_size):
        if not shutil.which("lmp"):
            sys.exit("this check needs LAMMPS as lmp, which scripts/setup.sh --benchmarks installs")
        folder.mkdir(parents=True, exist_ok=True)
        lines = ["pebbles", "", f"{len(centers)} atoms", "1 atom types"]
        lines += [f"{box[0]} {box[1]} {axis}lo {axis}hi" for axis in "xy"]
        lines += [f"-0.1 {centers[:, 2].max() + 0.3} zlo zhi", "", "Atoms", ""]
        lines += [
            f"{i} 1 {DIAMETER} {DENSITY} {x} {y} {z}" for i, (x, y, z) in enumerate(centers, 1)
        ]
        (folder / "bed.data").write_text("\n".join(lines) + "\n")
        (folder / "bed.in").write_text(commands(contact, walls, seconds, periodic, columns))
        subprocess.run(["lmp", "-in", "bed.in", "-screen", "none"], cwd=folder, check=True)
    log = (folder / "log.lammps").read_text()
    steps, counts = np.array(re.findall(r"^ *(\d+) +(\d+) *$", log, re.M), dtype=float).T
    [loop], [share] = re.findall(r"Loop time of (\S+)", log), re.findall(r"(\S+)% CPU use", log)
    last, spent = np.loadtxt(dump, skiprows=9), float(loop) * float(share) / 100
    return Outcome(steps * contact.step, counts, last[:, :3], last[:, 3], last[:, 4:], spent)


def commands(contact: Law, walls: list[str], seconds: float, periodic: bool, columns: str) -> str:
    steps = round(seconds / contact.step)
    lines = [
        "units si",
        "atom_style sphere",
        "boundary p p f" if periodic else "boundary f f f",
        "newton off",
        "comm_modify vel yes",
        "read_data bed.data",
        f"neighbor {0.2 * DIAMETER} bin",
        "neigh_modify delay 0 every 2 check yes",
        f"pair_style {contact.pair_style}",
        f"pair_coeff * * {contact.pair_coefficients}",
        f"timestep {contact.step}",
        "fix motion all nve/sphere",
        f"fix weight all gravity {GRAVITY} vector 0 0 -1",
        *walls,
        "compute touches all contact/atom",
        "thermo_style custom step atoms",
        "thermo_modify lost ignore",
        "thermo 50",
        f"dump last all custom {steps} last.dump x y z c_touches {columns}",
        "dump_modify last delay 1 sort id format float %.14g",
        f"run {steps}",
    ]
    return "\n".join(lines) + "\n"
