"""The truck crosses its small ditch on three kinds of ground, and its cost in the full one."""

import csv
from pathlib import Path

import numpy as np
from scree_results import Results

from .bench import SCENES, Bench
from .lammps import Array
from .rigs import RIGS, cost

TRUCK = RIGS / "truck.toml"
SMALL = ("include.ditch.file=truck/small-ditch.toml", "stages.drive.duration=3.5")
GROUNDS = {
    "flat": (),
    "uneven": ("particles.left_mound.count=250", "particles.right_mound.count=250"),
    "sloped": ("stages.drive.set.gravity=[-1.703, 0, -9.661]", "stages.drive.duration=4.5"),
}
#: Each corner's place on the truck, m.
CORNERS = {"fl": (1.65, 0.91), "fr": (1.65, -0.91), "rl": (-1.65, 0.91), "rr": (-1.65, -0.91)}
#: The grains' half axes, the width of a tile, and the wheels' radius and half width, m.
RADII, TILE, WHEEL, TREAD = np.array([0.02, 0.012, 0.012]), 0.5, 0.47, 0.16
#: Of the stretch in the full ditch: the truck's speed, the time, and the height of its hubs.
SPEED, STRETCH, HUBS = 2.5, 0.02, 0.44
#: The thesis's processor seconds for a simulated second, on all its eight cores.
THESIS = 7.987 * 3600 * 8


def check(bench: Bench) -> None:
    for ground, sets in GROUNDS.items():
        folder = bench.run(f"truck-{ground}", TRUCK, *SMALL, *sets)
        with Results(folder) as results:
            summary, drift = results.summary(), results.joints()["drift"].max()
            rear = results.part("truck_rl_wheel")["position"][:, 0]
            time = results.series()["time"] - results.scene["stages"][0]["duration"]
        crossed = rear[-1] > 2
        when = f"after {time[np.argmax(rear > 2)]:.2f} s" if crossed else f"never: {rear[-1]:.2f} m"
        found = (
            f"the rear axle leaves the ditch {when}, with an overlap of"
            f" {summary['max_overlap']:.4f}; joints part by {drift:.1e} m"
        )
        ok = crossed and summary["max_overlap"] <= 0.01
        bench.verdict(ground, found, "a crossing, with at most 0.01", ok)
        cost(bench, folder)


def extents(turns: Array) -> Array:
    """How far grains with these quaternions reach from their centres along x, y and z."""
    w, x, y, z = turns.T
    along = np.array([1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)]).T
    return np.asarray(np.sqrt(RADII[1] ** 2 + (RADII[0] ** 2 - RADII[1] ** 2) * along**2))


def full_bed(bench: Bench) -> Path:
    """Copies of a settled periodic tile, without the grains in the banks and the wheels."""
    tile, path = bench.run("truck-tile", SCENES / "truck-tile.toml"), bench.out / "truck-bed.csv"
    bench.command("export", tile, "--format", "csv", "--output", path)
    columns = ["x", "y", "z", "qw", "qx", "qy", "qz"]
    rows = csv.DictReader(path.read_text().splitlines())
    one = np.array([[float(row[name]) for name in columns] for row in rows])
    corners = [(x * TILE, y * TILE - 1.25, 0, 0, 0, 0, 0) for x in range(12) for y in range(5)]
    bed = np.concatenate([one + corner for corner in corners])
    reach = extents(bed[:, 3:])
    kept = np.all(np.abs(bed[:, :2] - [3, 0]) + reach[:, :2] < [3, 1.25], axis=1)
    for x, y in CORNERS.values():
        apart = bed[:, :3] - [3 + x, y, HUBS]
        beside = np.abs(apart[:, 1]) > TREAD + reach[:, 1]
        kept &= beside | (np.hypot(apart[:, 0], apart[:, 2]) > WHEEL + reach[:, [0, 2]].max(axis=1))
    np.savetxt(path, bed[kept], "%.7f", ",", header=",".join(columns), comments="")
    return path.resolve()


def check_cost(bench: Bench) -> None:
    """The truck starts at speed in the middle of the ditch, with its wheels in ruts."""
    grains = f'material = "soil", shape = "ellipsoid", radii = {RADII.tolist()}'
    links = ("lower_arm", "upper_arm", "upright", "wheel")
    bodies = ["chassis", "rack", *(f"{corner}_{link}" for corner in CORNERS for link in links)]
    shafts = {"front_shaft": 5.24, "rear_shaft": 5.24, "main_shaft": 14.25, "turbine": 35.35}
    folder = bench.run(
        "truck-full",
        TRUCK,
        f"particles.gravel={{ {grains}, file = '{full_bed(bench)}' }}",
        f"include.truck.position=[3, 0, {HUBS}]",
        *(f"bodies.truck_{body}.velocity=[{SPEED}, 0, 0]" for body in bodies),
        *(f"bodies.truck_{corner}_wheel.spin=[0, {SPEED / WHEEL}, 0]" for corner in CORNERS),
        *(f"shafts.truck_{name}.speed={by * SPEED / WHEEL}" for name, by in shafts.items()),
        "shafts.truck_crankshaft.speed=215",
        "motors.truck_engine.throttle=0.5",
        f'stages=[{{ name = "drive", duration = {STRETCH}, without = ["gate_*"] }}]',
        "output.series_every=1e-9",
    )
    with Results(folder) as results:
        summary, series = results.summary(), results.series()
        wheels = [results.part(f"truck_{corner}_wheel")["grain_force"] for corner in CORNERS]
    stepping = summary["timing"]["stepping_seconds"] / summary["timing"]["wall_seconds"]
    spent = bench.cpu_seconds(folder) * stepping / summary["time"]
    load = np.average(np.sum(wheels, axis=0)[:, 2], weights=series["duration"])
    found = (
        f"{spent:.0f} CPU s a second, {THESIS / spent:.0f} times less than the thesis, with"
        f" {summary['bodies']} grains, {summary['steps']} steps, {load:.0f} N on the wheels and an"
        f" overlap of {summary['max_overlap']:.4f}"
    )
    bench.verdict("cost in the full ditch", found, "under 10 minutes on two cores", spent < 1200)
