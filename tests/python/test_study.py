"""The report's answers for a study of the fuel cycle, against NumPy and closed forms."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import command, rows, simulate
from pytest import approx
from scree_results import Results

# A tube that is drawn over its whole floor. Each pebble has two passes.
CYCLE = """
    format = 1
    materials.m = { density = 1750, friction = 0.3 }
    walls.tube = { material = "m", shape = "revolved", profile = [[0, 0], [0.2, 0], [0.2, 3]] }
    regions.fill = { shape = "cylinder", radius = 0.2, z = [0, 1.6] }
    particles.a = { material = "m", radius = 0.03, count = 500, region = "fill" }
    inlets.top.region = { shape = "cylinder", radius = 0.2, z = [0.9, 1.1] }
    fuel = { pebbles_per_day = 10, exposure = 2, wear = true, peak_load = true }
    output.every = 0.15
    outlets.out.region = { shape = "cylinder", radius = 0.2, z = [0, 0.1] }
    outlets.out.rate = 150
    outlets.out.to = "top"
    outlets.out.routes = [{ passes = 2, to = "top", replace = "a" }]
    stages = [
        { name = "fill", duration = 0.8, without = ["out", "top"] },
        { name = "refuel", until.removed = 1000 },
        { name = "again", fast_forward = "refuel", until.removed = 5000 },
        { name = "rest", until = "settled", without = ["out"] },
    ]
"""


def report_of(folder: Path) -> Any:
    command("report", folder)
    return json.loads((folder / "report.json").read_text("utf-8"))


@pytest.fixture(scope="module")
def fresh(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return Path(simulate(tmp_path_factory.mktemp("fresh"), CYCLE))


@pytest.fixture(scope="module")
def report(fresh: Path) -> Any:
    return report_of(fresh)


def test_a_fresh_core_in_plug_flow_swings_between_its_passes(fresh: Path, report: Any) -> None:
    found = report["equilibrium"]
    assert found["reached"] == "no" and "points from its steady share" in found["notes"][0]
    assert found["passes"]["steady_share"] == [0.5, 0.5]
    with Results(fresh) as results:
        passes, events = results.frame(-1)["passes"], results.events()
    assert found["passes"]["share"] == approx(np.bincount(passes) / len(passes))
    exits = events[events["event"] == 1]
    fifth = exits[4 * 500 : 5 * 500]
    at = found["discharge"]["turnover"].index(5)
    exposure = fifth["exposure"][fifth["passes"] == 2].mean()
    assert found["discharge"]["exposure"][at] == approx(exposure, rel=0.01)


def test_a_core_of_one_pass_is_soon_at_equilibrium(tmp_path: Path) -> None:
    once = "outlets.out.routes=[{ passes = 1, to = 'top', replace = 'a' }]"
    found = report_of(simulate(tmp_path, CYCLE, "--set", once))["equilibrium"]
    assert (found["reached"], found["notes"]) == ("yes", [])
    # A pebble stays for a turnover of 50 days.
    assert (found["discharge_days"], found["discharge_exposure"]) == approx((50, 100), rel=0.02)


def test_replayed_stages_are_marked_and_left_out_of_the_flow(report: Any) -> None:
    assert report["run"]["replayed"] == 5000
    assert report["run"]["stages"]["method"] == ["simulated", "simulated", "replayed", "simulated"]
    assert report["flow"]["turnovers"] == approx(2, abs=0.15)
    groups = report["residence"]["groups"]
    medians = dict(zip(groups["group"], groups["p50"], strict=True))
    assert medians["replayed"] == approx(medians["simulated"], rel=0.03)


def test_the_height_is_the_solid_over_the_packing_and_the_cross_section(report: Any) -> None:
    level = report["level"]
    assert level["packing"] == approx(report["porosity"]["packing"], abs=0.005)
    solid = 500 * np.pi / 6 * 0.06**3
    assert level["top"] == approx(solid / (level["packing"] * np.pi * 0.2**2), abs=0.03)
    assert max(level["history"]["time"]) == report["run"]["time"]


def test_maps_and_peaks_are_those_of_the_frames(fresh: Path, report: Any) -> None:
    with Results(fresh) as results:
        last = results.frame(-1)
    loads = last["peak_load"]
    assert report["peak_load"]["peak"] == loads.max()
    assert report["peak_load"]["greatest"]["id"][0] == last["id"][loads.argmax()]

    cells = {key: np.array(column, float) for key, column in report["burnup"]["map"].items()}
    at, half = np.nanargmax(cells["exposure"]), cells["r"][0]
    radii, heights = np.hypot(*last["position"].T[:2]), last["position"][:, 2]
    inside = (abs(radii - cells["r"][at]) < half) & (abs(heights - cells["z"][at]) < half)
    assert cells["exposure"][at] == approx(last["exposure"][inside].mean())

    # In a steady state the bed wears as much for each pebble drawn as a pebble does in a pass.
    each_pass = report["wear"]["at_discharge"]["wear"][1] / 2
    assert report["wear"]["for_each_drawn"] == approx(each_pass, rel=0.15)


def test_a_dead_zone_is_found_by_its_pebbles_and_by_its_cells(tmp_path: Path) -> None:
    wide = CYCLE.replace("[0.2, 0], [0.2, 3]", "[0.45, 0], [0.45, 3]").replace("= 500,", "= 1000,")
    sets = [
        "regions.fill={ shape = 'cylinder', radius = 0.45, z = [0, 0.7] }",
        "inlets.top.region.z=[0.45, 0.65]",
        "outlets.out.rate=300",
        "materials.m.friction=0.6",
        "stages=[{ duration = 0.6, without = ['out'] }, { until.removed = 3300 }]",
    ]
    folder = simulate(tmp_path, wide, *(f"--set={one}" for one in sets))
    report = report_of(folder)
    found = report["stagnation"]
    with Results(folder) as results:
        last, events = results.frame(-1), results.events()
    exits_after = 3300 - np.cumsum(events["event"] == 1)
    recent = events["id"][
        (events["event"] == 0) & (exits_after <= 3 * report["residence"]["inventory"])
    ]
    assert found["overdue"] == len(np.setdiff1d(last["id"], recent)) > 50
    assert found["longest_inside"] == approx(3.3, abs=0.05)
    assert found["longest_days"] == approx(330, abs=0.1)
    assert found["stagnant_share"] > 0.02 and min(found["cells"]["r"]) > 0.2


def test_seeds_are_pooled_and_other_scenes_are_not(tmp_path: Path) -> None:
    short = "stages=[{ duration = 0.8, without = ['out', 'top'] }]"
    runs = []
    for name, change in [
        ("a", "seed=1"),
        ("b", "seed=2"),
        ("c", "seed=3"),
        ("d", "fuel.wear=false"),
    ]:
        (tmp_path / name).mkdir()
        runs.append(simulate(tmp_path / name, CYCLE, "--set", short, "--set", change))
    command("report", *runs, "--output", tmp_path / "all.html")
    found = json.loads((tmp_path / "all.json").read_text("utf-8"))
    [pool] = found["pooled"]
    assert pool["runs"] == [run["name"] for run in found["runs"][:3]]
    values = [run["porosity"]["mean"] for run in found["runs"][:3]]
    expected = np.mean(values), np.std(values, ddof=1)
    assert [pool[key]["porosity"]["mean"] for key in ("mean", "standard_deviation")] == approx(
        expected
    )
    table = rows((tmp_path / "all-tables" / "pooled.csv").read_text("utf-8"))
    [row] = [row for row in table if (row["section"], row["quantity"]) == ("porosity", "mean")]
    assert [float(cell) for cell in list(row.values())[3:]] == approx(expected)
    assert "standard deviation of 3 seeds" in (tmp_path / "all.html").read_text("utf-8")
