"""The cloth and the tyre of Melanz's thesis, on hard ground and on soil."""

from pathlib import Path

import numpy as np
from scree_results import Results

from .bench import Bench
from .rigs import cost, plotted, rising

STARTERS = Path("configs/plates")
CLOTH_WEIGHT = 7200 * 0.01 * 9.81
MESHES = (4, 6, 8, 12)
SLIPS, FRICTIONS = (-0.3, -0.05, 0.0, 0.05, 0.3), (0.1, 0.25, 0.5)
#: On hard ground the tyre covers the same ground this many times faster than in the thesis.
SPEED_UP = 4
#: The thesis's pull on soil in N, by Young's modulus.
THESIS = {2e6: 145.9, 2e7: 196.3}


def check_cloth(bench: Bench) -> None:
    found = []
    for count in MESHES:
        mesh = f"plates.cloth.elements=[{count}, {count}]"
        folder = bench.run(f"cloth-{count}", STARTERS / "cloth.toml", mesh)
        with Results(folder) as results:
            cloth = results.summary()["plates"]["cloth"]
            sphere = -results.part("sphere")["force"][-1, 2]
        found.append([cloth["corners"][0][2], sphere])
        print(
            f"       {count} x {count}: far corner at {found[-1][0]:.4f} m, {sphere:.1f} N on the"
            f" sphere, {cloth['kinetic_energy']:.2g} J of motion"
        )
        cost(bench, folder)
        excess = (sphere + cloth["reaction"][2]) / CLOTH_WEIGHT - 1
        what = f"reactions over the weight, {count} x {count}"
        bench.verdict(what, f"{excess:+.2%}", "within 1 %", abs(excess) <= 0.01)
    changes = np.abs(np.divide(found[-2], found[-1]) - 1)
    what = "change of the corner and the load between the two finest meshes"
    bench.verdict(what, f"{changes[0]:.1%}, {changes[1]:.1%}", "within 2 %", changes.max() <= 0.02)


def roll(bench: Bench, name: str, slip: float, *sets: str) -> list[float]:
    """The mean pull and torque on hard ground."""
    spin = 0.3 * SPEED_UP
    motors = f"motors.spin.speed={spin}", f"motors.tow.speed={(1 - slip) * spin * 0.3}"
    brief = f"stages.roll.duration={4 / SPEED_UP}"
    means = plotted(bench, bench.run(name, STARTERS / "tyre.toml", *motors, brief, *sets), "means")
    found = [float(means[f"{what} against slip"][1, 0]) for what in ("Drawbar pull", "Torque")]
    print(f"       {name}: {found[0]:.1f} N, {found[1]:.2f} N m")
    return found


def check_tyre(bench: Bench) -> None:
    curves = np.transpose([roll(bench, f"tyre-slip-{slip}", slip) for slip in SLIPS])
    for what, values in zip(("pull", "torque"), curves, strict=True):
        rising(bench, f"{what} against slip", values)
        turns = values[0] < 0 < values[-1]
        bench.verdict(f"{what} from towed to driven", f"{turns}", "a change of sign", turns)
    sets = {it: f"materials.rubber.friction={it}" for it in FRICTIONS}
    ratios = [roll(bench, f"tyre-friction-{it}", 1, sets[it])[0] / it for it in FRICTIONS]
    spread = np.ptp(ratios) / np.mean(ratios)
    bench.verdict("pull over friction at full slip", f"{spread:.1%}", "within 2 %", spread <= 0.02)


def check_soil(bench: Bench) -> None:
    pulls = []
    for young, thesis in THESIS.items():
        scene, stiffness = STARTERS / "tyre-on-soil.toml", f"materials.rubber.young={young}"
        folder = bench.run(f"tyre-on-soil-{young:g}", scene, stiffness)
        means = plotted(bench, folder, "means")
        pull, torque = (means[f"{what} against slip"][1, 0] for what in ("Drawbar pull", "Torque"))
        print(f"       E = {young:g} Pa: {pull:.1f} N (thesis {thesis} N), {torque:.1f} N m")
        cost(bench, folder)
        pulls.append(pull)
    rising(bench, "pull against stiffness", np.array(pulls))
