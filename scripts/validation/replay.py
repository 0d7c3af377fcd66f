"""Fast-forward against simulated flow, the run-in of HTR-10, and the cost of a replay."""

from pathlib import Path

import numpy as np
from scree_results import Results

from .bench import SCENES, Bench
from .cores import DRAWN
from .lammps import Array

PEBBLES = 3000
SHARES = (0.1, 0.5, 0.9, 0.99)
TOLERANCES = np.array([0.03, 0.03, 0.03, 0.06])

#: The simulated stages, in turnovers. All but the last are replayed afterwards.
RECORDS = {"first": 1, "second": 1, "third": 1, "fourth": 1, "half": 0.5, "tenth": 0.1}
SIMULATED, REPLAYED = 11, 12

#: The record that is judged.
JUDGED = "fourth"

#: Passes that begin later than so many turnovers before an end may not be seen to end.
MARGIN = 2.5

OUTLET = 1


def passes(folder: Path, pebbles: int) -> tuple[Array, Array, Array]:
    """When each pass began and how long it took, in turnovers, and what it wore."""
    with Results(folder) as results:
        events = results.events()
    order = np.argsort(events["id"], kind="stable")
    is_exit = events["event"] == OUTLET
    ids, turnovers = events["id"][order], (np.cumsum(is_exit) / pebbles)[order]
    whole = (np.diff(ids) == 0) & is_exit[order][1:]
    return turnovers[:-1][whole], np.diff(turnovers)[whole], np.diff(events["wear"][order])[whole]


def summarise(found: tuple[Array, Array, Array], start: float, end: float) -> tuple[Array, float]:
    """The percentiles and the mean wear of the passes that began between two turnovers."""
    began, lengths, wear = found
    chosen = (began >= start) & (began < end)
    return np.quantile(lengths[chosen], SHARES), float(wear[chosen].mean())


def stage(name: str, turnovers: float, more: str = "") -> str:
    return f"{{ name = '{name}', until.removed = {round(turnovers * PEBBLES)}{more} }}"


def check(bench: Bench) -> None:
    """One run of each core has both the simulated turnovers and the replays."""
    stages = ["{ name = 'fill', until.settled = 0.005, without = ['discharge', 'top'] }"]
    stages += [stage(name, turnovers) for name, turnovers in RECORDS.items()]
    stages.append(stage("rest", SIMULATED - sum(RECORDS.values())))
    stages += [stage(f"{name} again", REPLAYED, f", fast_forward = '{name}'") for name in RECORDS]
    for core in ("narrow-core", "annular-core"):
        folder = bench.run(core, SCENES / f"{core}.toml", f"stages=[{', '.join(stages)}]")
        found = passes(folder, PEBBLES)
        expected, wear = summarise(found, 4, SIMULATED - MARGIN)
        print(f"       {core}, simulated: {expected.round(3)}, wear {wear:.2f} N m", flush=True)
        for number, name in enumerate(RECORDS):
            start = SIMULATED + number * REPLAYED
            lengths, wear = summarise(found, start + 1, start + REPLAYED - MARGIN)
            errors = lengths / expected - 1
            text = f"{lengths.round(3)}, off by {(100 * errors).round(1)} %, wear {wear:.2f} N m"
            if name == JUDGED:
                ok = bool(np.all(np.abs(errors) <= TOLERANCES))
                bench.verdict(f"{core}, {name} replayed", text, "3, 3, 3 and 6 %", ok)
            else:
                print(f"       {core}, {name} replayed: {text}")


def check_speed_up(bench: Bench) -> None:
    """Passes and wear against the inertial number, and when the run warns."""
    for rate in (60, 120, 250, 400, 600):
        scene = SCENES / "narrow-core.toml"
        folder = bench.run(f"speed-up-{rate}", scene, f"outlets.discharge.rate={rate}")
        lengths, wear = summarise(passes(folder, PEBBLES), 0, 1)
        with Results(folder) as results:
            summary = results.summary()
        [draw], said = summary["draws"], " ".join(summary["warnings"])
        warned = [word for word in ("starved", "speed-up") if word in said]
        print(
            f"       {rate} a second: {draw['delivered']:.0f} delivered, inertial number "
            f"{draw['inertial_number']:.3f}, {lengths.round(3)}, wear {wear:.2f} N m, {warned}"
        )


def check_equilibrium(bench: Bench) -> None:
    folder = bench.run("htr10-equilibrium", Path("configs/htr10-equilibrium.toml"))
    report = bench.report(folder)
    found = report["equilibrium"]
    shares = np.array(found["passes"]["share"])
    text = f"{(100 * shares).round(1)} %; the report says {found['reached']}"
    ok = len(shares) == 5 and np.abs(shares - 0.2).max() <= 0.02 and found["reached"] == "yes"
    bench.verdict("shares of the passes", text, "20 ± 2 % each", ok)
    minutes, spent = report["run"]["wall_seconds"] / 60, bench.cpu_seconds(folder) / 60
    text = f"{minutes:.1f} min, and {spent:.1f} of processor time"
    bench.verdict("the run", text, "under 30 min on two cores", min(minutes, spent) < 30)


def check_cost(bench: Bench) -> None:
    """Of HTR-PM, whose real record would take a day. These move the bed's foot to its top at once.

    A short record costs more than a long one, since every lap through it touches every pebble.
    """
    pebbles, scene = 419_384, Path("configs/htr-pm.toml")
    filled = bench.run("htr-pm", scene, f"stages.refuel.until.removed={DRAWN}")
    for count, foot, top in ((60_000, 2.4, 30), (10_000, 0.8, 16)):
        sets = (
            f"bed.from='{filled.resolve()}'",
            f"outlets.discharge.region={{ shape = 'cylinder', radius = 1.5, z = [-0.5, {foot}] }}",
            "outlets.discharge.rate=1e8",
            f"inlets.top.region={{ shape = 'cylinder', radius = 1.5, z = [13, {top}] }}",
            "fuel.exposure={ r = [0, 1.5], z = [0, 6, 12], values = [[1, 1], [3, 2], [1, 1]] }",
            "output.every=1e6",
        )
        record = f"{{ name = 'record', until.removed = {count} }}"
        record += ", { duration = 0.02, without = ['discharge'] }"
        spent = []
        for turnovers in (1, 6):
            replay = f"{{ fast_forward = 'record', until.removed = {turnovers * pebbles} }}"
            name = f"cost-{count}-{turnovers}"
            folder = bench.run(name, scene, *sets, f"stages=[{record}, {replay}]")
            with Results(folder) as results:
                clock = results.summary()["timing"]
            seconds = [clock["wall_seconds"], clock["stepping_seconds"]]
            spent.append([bench.cpu_seconds(folder), *seconds])
        each, wall, stepping = np.diff(spent, axis=0)[0] / 5
        in_steps = each * stepping / wall
        text = f"{in_steps:.2f} s, and {each:.2f} s with storing its events"
        bench.verdict(f"a turnover, from {count} exits", text, "2 s without them", in_steps <= 2)
        print(f"       the whole run with one turnover takes {spent[0][0]:.0f} s")


def check_channels(bench: Bench) -> None:
    """There is no target: the two codes' cores differ in height, friction and rate."""
    top, theirs = (44.2, 82.1, 94.7, 107.4), (8.2, 16.1, 19.2, 23.0)
    folder = bench.run("kugelpy", SCENES / "kugelpy.toml")
    flow = bench.report(folder, "--edges", ",".join(f"{edge / 100:.3f}" for edge in top))["flow"]
    lines = {key: np.array(column) for key, column in flow["streamlines"].items()}
    for channel, (start, end) in enumerate(zip(top, theirs, strict=True), 1):
        own = (lines["channel"] == channel) & (lines["z"] < 0) & (lines["z"] > -0.3)
        ours = 100 * lines["outer"][own].mean()
        print(f"       from {start} cm: {ours:.1f} cm in the chute, and kugelpy has {end}")
    times = np.array(flow["channels"]["transit_time"])
    print(f"       transit times, with 14 on the axis: {(14 * times / times[0]).round(1)}")
