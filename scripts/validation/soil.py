"""The trends of chapter 7 of Melanz's thesis, and the cost of its three tests."""

import numpy as np

from .bench import Bench
from .rigs import RIGS, cost, plotted, rising, stored_bed

SEEDS = (1, 2, 3)
#: The box holds so few grains that one run's shear stress scatters by a fifth.
SHEAR_SEEDS = range(1, 25)
PRESSURES, FRICTIONS = (16_900, 71_400), (0.1, 0.3, 0.5)
WIDTHS = (0.03, 0.05)
LOADS, SLIPS = (80, 130), (-0.3, 0.15, 0.6)
#: The sweep of slips covers the same ground this many times faster than the thesis does.
SPEED_UP = 4
#: The thesis's seconds for a simulated second, by pressure, plate or load.
THESIS = {16_900: 23_200, 71_400: 80_600, 0.05: 27_900, 80: 279_000}


def check_shear(bench: Bench) -> None:
    cases = [(PRESSURES[0], friction) for friction in FRICTIONS] + [(PRESSURES[1], 0.5)]
    ratios = []
    with bench.plot("soil-shear", "displacement (mm)", "shear stress / normal stress") as axes:
        for pressure, friction in cases:
            sets = f"loads.normal.pressure.1.1={pressure}", f"materials.soil.friction={friction}"
            name, scene = f"shear-{pressure}-{friction}", RIGS / "direct-shear.toml"
            folders = [
                bench.run(f"{name}-{seed}", scene, *sets, f"seed={seed}") for seed in SHEAR_SEEDS
            ]
            runs = [plotted(bench, folder)["Shear stress"] for folder in folders]
            travel = runs[0][0]
            curves = np.array([np.interp(travel, *run) for run in runs]) * 1000 / pressure
            ends = curves[:, travel > 2].mean(axis=1)
            ratios.append(ends.mean())
            label = f"{pressure / 1000:g} kPa, friction {friction}"
            error = ends.std(ddof=1) / np.sqrt(len(ends))
            print(f"       {label}: ratio {ends.mean():.3f} ± {error:.3f}, of {np.round(ends, 2)}")
            axes.plot(travel, curves.mean(axis=0), label=label, linewidth=1)
            if friction == 0.5:
                cost(bench, folders[0], THESIS[pressure])
    rising(bench, "shear stress against friction", np.array(ratios[:-1]))
    change = ratios[-1] / ratios[-2] - 1
    what = "shear over normal stress, from 16.9 to 71.4 kPa"
    bench.verdict(what, f"{change:+.1%}", "the same within 10 %", abs(change) <= 0.1)


def check_sinkage(bench: Bench) -> None:
    scene, means = RIGS / "pressure-sinkage.toml", []
    beds = [stored_bed(bench, f"sinkage-bed-{seed}", scene, f"seed={seed}") for seed in SEEDS]
    with bench.plot("soil-sinkage", "sinkage (mm)", "pressure (kPa)") as axes:
        for width in WIDTHS:
            folders = [
                bench.run(f"sinkage-{width}-{seed}", scene, *bed, f"bodies.plate.size.0={width}")
                for seed, bed in zip(SEEDS, beds, strict=True)
            ]
            runs = [plotted(bench, folder)["Pressure against sinkage"] for folder in folders]
            depth = runs[0][0]
            curves = np.array([np.interp(depth, *run) for run in runs])
            label = f"plate of {1000 * width:g} mm"
            thirds = [part.mean() for part in np.array_split(curves, 3, axis=1)]
            rising(bench, f"{label}, kPa in each third of the stroke", np.array(thirds))
            print(f"       {label}: means of {np.round(curves.mean(axis=1), 2)} kPa")
            means.append(curves.mean())
            axes.plot(depth, curves.mean(axis=0), label=label)
            axes.fill_between(depth, curves.min(axis=0), curves.max(axis=0), alpha=0.2)
            cost(bench, folders[0], THESIS.get(width))
    rising(bench, "mean pressure against the plate's width", np.array(means))


def check_wheel(bench: Bench) -> None:
    scene = RIGS / "single-wheel.toml"
    bed, found = stored_bed(bench, "wheel-bed", scene), {}
    for load in LOADS:
        loaded = (*bed, f"loads.normal.force.2={-load}")
        faster = (
            *loaded,
            f"motors.spin.speed={0.3 * SPEED_UP}",
            f"stages.roll.duration={8 / SPEED_UP}",
        )
        for slip in SLIPS:
            tow = f"motors.tow.speed={(1 - slip) * 0.3 * SPEED_UP * 0.13}"
            folder = bench.run(f"wheel-{load}-{slip}", scene, *faster, tow)
            found[load, slip] = plotted(bench, folder, "means")
            cost(bench, folder)
    cost(bench, bench.run("wheel", scene, *bed, "stages.roll.duration=2"), THESIS[80])
    for name, unit in [("Drawbar pull", "N"), ("Torque", "N m"), ("Sinkage", "mm")]:
        file = f"soil-wheel-{name.split()[-1].lower()}"
        with bench.plot(file, "slip (%)", f"{name.lower()} ({unit})") as axes:
            for load in LOADS:
                slips, values = np.hstack(
                    [found[load, one][f"{name} against slip"] for one in SLIPS]
                )
                rising(bench, f"{name.lower()} against slip, under {load} N", values)
                axes.plot(slips, values, "o-", label=f"{load} N")
