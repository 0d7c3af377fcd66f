"""Hertz-Mindlin contact against closed forms, and against LAMMPS's `pair granular`."""

import math
from pathlib import Path

import numpy as np
from scree_results import Results

from . import beverloo, lammps
from .bench import SCENES, Bench
from .lammps import DENSITY, DIAMETER, GRAVITY, MASS, Array
from .rigs import RIGS, plotted, rising

YOUNG, POISSON, FRICTION, RESTITUTION = 1e8, 0.25, 0.3, 0.5
MODULUS, RADIUS = YOUNG / (2 * (1 - POISSON**2)), DIAMETER / 2
#: A fifth of the Rayleigh time, the longest step that users of DEM are advised to take, s.
SHEAR_WAVE = math.sqrt(YOUNG / (2 * (1 + POISSON)) / DENSITY)
LONGEST_STEP = 0.2 * math.pi * RADIUS / (SHEAR_WAVE * (0.1631 * POISSON + 0.8766))
#: Speeds along the floor, in m/s, of pebbles that strike it at 1 m/s.
SLIPS = np.array([0.2, 0.4, 0.6, 0.9, 1.2, 1.6, 2.0, 3.0])
SEEDS = (1, 2, 3)
#: The loads on a bin's sides scatter more than a rate of discharge.
BIN_SEEDS = range(1, 7)
#: The least and the greatest of the thesis's four, Pa.
PRESSURES = (3_100, 24_200)


def impacts(bench: Bench, name: str, centers: Array, velocities: Array, *sets: str) -> Array:
    """For each pebble at the end: its position, velocity and spin."""
    pebbles = (
        f"particles.pebbles.positions={centers.tolist()}",
        f"particles.pebbles.velocities={velocities.tolist()}",
    )
    folder = bench.run(name, SCENES / "hertz-impacts.toml", *pebbles, *sets)
    bench.command("export", folder, "--format=csv", "--output", folder / "end.csv")
    end = np.genfromtxt(folder / "end.csv", delimiter=",", names=True)
    return np.transpose([end[part + axis] for part in ("", "v", "w") for axis in "xyz"])


def peer_impacts(folder: Path, centers: Array, velocities: Array, law: lammps.Law) -> Array:
    """Likewise."""
    throws = [f"set atom {i} vx {x} vy {y} vz {z}" for i, (x, y, z) in enumerate(velocities, 1)]
    commands, columns = (
        [*lammps.floor(law), "unfix weight", *throws],
        "vx vy vz omegax omegay omegaz",
    )
    found = lammps.run(folder, centers, (-1, 3), law, commands, 0.02, columns=columns)
    return np.hstack([found.centers, found.more])


def row(gaps: Array) -> Array:
    """Centres side by side, with these gaps to the floor."""
    return np.transpose([0 * gaps, 0.1 * np.arange(len(gaps)), RADIUS + gaps])


def with_pairs(centers: Array, velocities: Array) -> tuple[Array, Array]:
    """The same pebbles, then each again higher up, and then the ones that those strike."""
    lifted, times = centers + [0, 0, 1], (centers[:, 2:] - RADIUS) / -velocities[:, 2:]
    struck = lifted + velocities * times - [0, 0, DIAMETER]
    return np.vstack([centers, lifted, struck]), np.vstack([velocities, velocities, 0 * velocities])


def worst_rebound(end: Array, restitution: float) -> float:
    on_floor, striking, struck = np.split(end[:, 5], 3)
    return float(np.abs(np.hstack([on_floor, striking - struck]) / restitution - 1).max())


def square_impacts() -> tuple[Array, Array]:
    """At 1 m/s, each a little later than the last."""
    return with_pairs(row(np.linspace(0.0002, 0.012, 29)), np.tile([0, 0, -1.0], (29, 1)))


def check_impacts(bench: Bench) -> None:
    def within(what: str, error: float, most: float = 0.01) -> None:
        bench.verdict(what, f"off by {error:.3%}", f"{most:.0%}", error <= most)

    resting = row(np.zeros(2))
    sets = f"gravity=[0,0,{-GRAVITY}]", "stages.0.duration=0.5"
    sunk = RADIUS - impacts(bench, "hertz-rest", resting, 0 * resting, *sets)[0, 2]
    depth = (0.75 * MASS * GRAVITY / (MODULUS * RADIUS**0.5)) ** (2 / 3)
    within("depth under a pebble's weight", abs(sunk / depth - 1))

    centers, velocities = square_impacts()
    for restitution in (1, 0.9, 0.5, 0.3, 0.1):
        chosen = f"materials.pebble.restitution={restitution}"
        end = impacts(bench, f"hertz-square-{restitution}", centers, velocities, chosen)
        within(f"restitution {restitution}, worst of 58", worst_rebound(end, restitution))
        if restitution == 1:
            gaps, (on_floor, striking, struck) = centers[:29, 2] - RADIUS, np.split(end[:, 2], 3)
            lasted = 0.02 - gaps - np.array([on_floor - RADIUS, striking - struck - DIAMETER])
            hertz = 2.8683 * (MASS**2 / (RADIUS * MODULUS**2) * np.array([[1], [0.5]])) ** 0.2
            within("duration of those impacts", np.abs(lasted / hertz - 1).max())

    throws = np.transpose([SLIPS, 0 * SLIPS, 0 * SLIPS - 1])
    # The gap is no whole number of LAMMPS's steps, whose first overlap would then be a rounding.
    centers, velocities = with_pairs(row(0 * SLIPS + 0.0020005), throws)
    speeds = np.tile(np.hypot(SLIPS, 1), 3)
    for restitution in (1, 0.9, 0.5):
        name, chosen = f"hertz-oblique-{restitution}", f"materials.pebble.restitution={restitution}"
        own = impacts(bench, name, centers, velocities, chosen)
        law = lammps.hertz(YOUNG, POISSON, FRICTION, restitution, 1e-6)
        peer = peer_impacts(bench.out / f"lammps-{name}", centers, velocities, law)
        off = np.abs((own - peer)[:, 3:] * np.repeat([1, RADIUS], 3)).max(axis=1) / speeds
        within(
            f"oblique, restitution {restitution}, against LAMMPS over the speed", off.max(), 0.02
        )
        for label, end in (("Scree", own), ("LAMMPS", peer)):
            print(f"       {label}, rim speeds: {np.round(RADIUS * end[: len(SLIPS), 7], 3)}")


def agree(bench: Bench, what: str, own: Array, peer: Array) -> None:
    """Each has a value for each seed."""
    off, errors = (
        own.mean() / peer.mean() - 1,
        [it.std(ddof=1) / len(it) ** 0.5 for it in (own, peer)],
    )
    found = f"{own.mean():.4g} ± {errors[0]:.2g} ({off:+.1%})"
    bench.verdict(
        what, found, f"LAMMPS's {peer.mean():.4g} ± {errors[1]:.2g}, within 3 %", abs(off) <= 0.03
    )


def settle(bench: Bench, folder: Path, step: float) -> lammps.Outcome:
    """LAMMPS's run of Scree's bin, with each pebble's normal loads on the walls."""
    law = lammps.hertz(YOUNG, POISSON, FRICTION, RESTITUTION, step)
    planes = {"x": "-0.36 0.36", "y": "-0.36 0.36", "z": "0 NULL"}
    walls = [
        f"fix {it} all wall/gran {law.wall} {it}plane {at} contacts" for it, at in planes.items()
    ]
    with Results(folder) as results:
        first, seconds = results.frame(0)["position"], results.summary()["time"]
    place, columns = bench.out / f"lammps-{folder.name}-{step:.2e}", "f_x[2] f_y[3] f_z[4]"
    return lammps.run(
        place, first, (-0.4, 0.4), law, walls, seconds, resume=bench.resume, columns=columns
    )


def check_bin(bench: Bench) -> None:
    own, peer = [], []
    for seed in BIN_SEEDS:
        folder = bench.run(f"hertz-bin-{seed}", SCENES / "hertz-bin.toml", f"seed={seed}")
        with Results(folder) as results:
            heights, forces = results.frame(-1)["position"][:, 2], results.summary()["wall_forces"]
        weight, found = len(heights) * MASS * GRAVITY, settle(bench, folder, LONGEST_STEP)
        sides = forces["east"][0] - forces["west"][0] + forces["north"][1] - forces["south"][1]
        own.append([-forces["floor"][2] / weight, sides / weight, heights.mean()])
        loads = np.abs(found.more).sum(axis=0) / weight
        peer.append([loads[2], loads[:2].sum(), found.centers[:, 2].mean()])
    names = "floor's load over the weight", "sides' normal loads over the weight", "mean height, m"
    for what, *values in zip(names, np.transpose(own), np.transpose(peer), strict=True):
        agree(bench, what, *values)


def check_speed(bench: Bench) -> None:
    """LAMMPS's step is shortened until its restitution is right to 1 %."""
    centers, velocities = square_impacts()
    error = worst_rebound(impacts(bench, "hertz-square", centers, velocities), RESTITUTION)
    folder = bench.run("hertz-timed", SCENES / "hertz-bin.toml")
    own = bench.cpu_seconds(folder)
    print(f"       Scree: {own:.1f} CPU s, restitution off by {error:.2%}")
    for step in LONGEST_STEP * 0.8 ** np.arange(20):
        law = lammps.hertz(YOUNG, POISSON, FRICTION, RESTITUTION, step)
        end = peer_impacts(bench.out / "lammps-hertz-square", centers, velocities, law)
        off = worst_rebound(end, RESTITUTION)
        if step == LONGEST_STEP or off <= 0.01:
            peer = settle(bench, folder, step).seconds
            print(f"       LAMMPS at {step:.2e} s: {peer:.1f} CPU s, restitution off by {off:.2%}")
        if off <= 0.01:
            break
    found, ok = f"{peer / own:.1f} times as fast", peer >= 3 * own and error <= 0.01
    bench.verdict("speed, both within 1 %", found, "3 times", ok)


def check_silo(bench: Bench) -> None:
    law = lammps.hertz(YOUNG, POISSON, FRICTION, RESTITUTION, LONGEST_STEP)
    walls, own, peer = lammps.tube(law, 0.54) + lammps.holed_floor(law, 0.21), [], []
    for seed in SEEDS:
        folder = bench.run(f"hertz-silo-{seed}", SCENES / "hertz-silo.toml", f"seed={seed}")
        own.append(beverloo.own_rate(folder))
        peer.append(beverloo.rate_in_lammps(bench, folder, law, walls, 3))
    agree(bench, "discharge, pebbles a second", np.array(own), np.array(peer))


def check_glass(bench: Bench) -> None:
    with bench.plot("soil-glass", "displacement (mm)", "shear stress (kPa)") as axes:
        for contact, line in (("hertz", "-"), ("complementarity", ":")):
            strengths = []
            for colour, pressure in enumerate(PRESSURES):
                folder = bench.run(
                    f"glass-{contact}-{pressure}",
                    RIGS / "glass-shear.toml",
                    f"materials.glass.contact={contact}",
                    f"loads.normal.pressure.1.1={pressure}",
                )
                travel, stress = plotted(bench, folder)["Shear stress"]
                strengths.append(stress[travel > 4].mean())
                label = f"{contact}, {pressure / 1000:g} kPa"
                ratio, spent = strengths[-1] * 1000 / pressure, bench.cpu_seconds(folder)
                print(f"       {label}: shear over normal stress {ratio:.3f}, {spent:.0f} CPU s")
                axes.plot(travel, stress, f"C{colour}{line}", label=label, linewidth=1)
            rising(bench, f"{contact}, kPa of shear against the load", np.array(strengths))
