"""Free discharge through a round hole: W = C rho_bulk sqrt(g) (D - k d)^2.5."""

from pathlib import Path

import numpy as np
from scree_results import Results

from . import lammps
from .bench import SCENES, Bench
from .lammps import DIAMETER, GRAVITY, Array

C, K = 0.58, 1.4
HOLES = np.array([7.0, 9.0, 11.0])
OPENINGS = HOLES - K
#: Beverloo's rates in pebbles a second, for a packing fraction of 1.
LAW = C * np.sqrt(GRAVITY / DIAMETER) * OPENINGS**2.5 * 6 / np.pi
#: Friction, of hot and of cold graphite, and restitution. LAMMPS runs the last too.
MATERIALS = ((0.33, 0.0), (0.55, 0.0), (0.33, 0.5), (0.55, 0.5))
#: Seconds after the plug is pulled, in which the flow becomes steady.
START_UP = 0.5


def drain(bench: Bench, friction: float, restitution: float, hole: float) -> Path:
    return bench.run(
        f"silo-{friction}-{restitution}-{hole:g}",
        SCENES / "silo.toml",
        f"materials.graphite.friction={friction}",
        f"materials.graphite.restitution={restitution}",
        f"walls.silo.profile.0.0={hole * DIAMETER / 2}",
    )


def own_rate(folder: Path) -> float:
    with Results(folder) as results:
        series, opened = results.series(), results.scene["stages"][0]["duration"]
    steady = series[series["time"] > opened + START_UP]
    return float(np.polyfit(steady["time"], steady["removed"], 1)[0])


def measure(bench: Bench, folder: Path) -> tuple[float, float]:
    """Pebbles a second, and the packing fraction before the plug was pulled."""
    return own_rate(folder), bench.report(folder, "--frame=1")["porosity"]["packing"]


def rate_in_lammps(
    bench: Bench, folder: Path, contact: lammps.Law, walls: list[str], seconds: float
) -> float:
    """Pebbles a second, from the bed that Scree had when its plug was pulled."""
    with Results(folder) as results:
        bed = results.frame(1)["position"]
    place = folder.with_name(f"lammps-{folder.name}")
    found = lammps.run(place, bed, (-1, 1), contact, walls, seconds, resume=bench.resume)
    steady = found.times > START_UP
    return -float(np.polyfit(found.times[steady], found.counts[steady], 1)[0])


def peer_rate(bench: Bench, folder: Path, hole: float) -> float:
    with Results(folder) as results:
        graphite = results.scene["materials"]["graphite"]
        radius = results.scene["walls"]["silo"]["profile"][-1][0]
    contact = lammps.law(graphite["friction"], graphite["restitution"])
    walls = lammps.tube(contact, radius) + lammps.holed_floor(contact, hole * DIAMETER / 2)
    return rate_in_lammps(bench, folder, contact, walls, 2.5)


def judge(bench: Bench, name: str, rates: Array, packings: Array) -> None:
    exponent = np.polyfit(np.log(OPENINGS), np.log(rates), 1)[0]
    bench.verdict(f"{name}, exponent", f"{exponent:.2f}", "2.5 ± 0.15", abs(exponent - 2.5) <= 0.15)
    for hole, rate, law, packing in zip(HOLES, rates, packings * LAW, packings, strict=True):
        what = f"{name}, D = {hole:g} d, packing {packing:.3f}"
        found = f"{rate:.0f} pebbles/s ({rate / law - 1:+.1%})"
        bench.verdict(what, found, f"{law:.0f} ± 10 %", abs(rate / law - 1) <= 0.1)
    slope, offset = np.polyfit(HOLES, (rates / (packings * LAW) * C) ** 0.4 * OPENINGS, 1)
    print(f"       {name}: the law fits best with C = {slope**2.5:.2f}, k = {-offset / slope:.1f}")


def check(bench: Bench) -> None:
    with bench.plot("beverloo", "D / d", "rate over Beverloo's") as axes:
        axes.axhspan(0.9, 1.1, color="0.9", label="the target")
        for friction, restitution in MATERIALS:
            name = f"friction {friction}, restitution {restitution:g}"
            folders = [drain(bench, friction, restitution, hole) for hole in HOLES]
            rates, packings = np.transpose([measure(bench, folder) for folder in folders])
            judge(bench, name, rates, packings)
            axes.plot(HOLES, rates / (packings * LAW), "o-", label=name)
        peers = np.array([peer_rate(bench, *case) for case in zip(folders, HOLES, strict=True)])
        for hole, rate, peer, law in zip(HOLES, rates, peers, packings * LAW, strict=True):
            print(
                f"       LAMMPS, {name}, D = {hole:g} d: {peer:.0f} pebbles/s"
                f" ({peer / law - 1:+.1%}); Scree's is {rate / peer - 1:+.1%} of that"
            )
        axes.plot(HOLES, peers / (packings * LAW), "ks--", label="the last, in LAMMPS")
        axes.set_ylim(0.78, 1.14)
        axes.set_xticks(HOLES)
