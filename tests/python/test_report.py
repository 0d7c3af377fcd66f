"""`scree report`, against what NumPy makes of the same results."""

import json
import shutil
import subprocess
import sys
import time
from html.parser import HTMLParser

import numpy as np
import pytest
from conftest import CORE, KIND, SCREE, WALL, command, rows, simulate
from pytest import approx
from scree_results import Results

BALL = """
    format = 1
    materials.graphite = { density = 1750, friction = 0.3 }
    particles.ball = { material = "graphite", radius = 0.03, positions = [[0, 0, 0.1]] }
    outlets.sink = { below = 0 }
    stages = [{ duration = 0.3 }]
"""


def report_of(folder, *options):
    command("report", folder, *options)
    return json.loads((folder / "report.json").read_text("utf-8"))


@pytest.fixture(scope="module")
def report(core):
    return report_of(core)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def test_the_page_stands_alone_and_names_stay_text(core, report):
    page = Page(core / "report.html")
    assert KIND in page.text and WALL in page.text
    assert not page.tags & {"img", "script", "link", "iframe"}
    for name, value in page.attributes:
        assert name != "src" and (name != "href" or value.startswith("#"))
        assert "NaN" not in value and "inf" not in value
    assert report["bed"]["kinds"]["kind"] == ["fuel", KIND]
    totals = rows((core / "report-tables" / "walls-totals.csv").read_text("utf-8"))
    assert [row["wall"] for row in totals] == [f"'{WALL}", "floor"]
    facts = {
        (r["section"], r["quantity"]): r["out"]
        for r in rows((core / "report.csv").read_text("utf-8"))
    }
    assert float(facts["porosity", "mean"]) == report["porosity"]["mean"]


def test_porosity_is_that_of_the_spheres_between_two_heights(core, report):
    porosity = report["porosity"]
    with Results(core) as results:
        heights = results.frame(-1)["position"][:, 2]
    low, high = (np.clip(porosity[end] - heights, -0.03, 0.03) for end in ("bottom", "top"))
    solid = np.pi * np.sum(0.03**2 * (high - low) - (high**3 - low**3) / 3)
    room = np.pi * 0.24**2 * (porosity["top"] - porosity["bottom"])
    assert porosity["mean"] == approx(1 - solid / room, abs=0.003)
    assert (porosity["inner_radius"], porosity["outer_radius"]) == (0, approx(0.24))
    assert porosity["benyahia_oneill"] == approx(0.390 + 1.740 / 9.14**2)
    radial = porosity["radial"]
    assert radial["porosity"][-1] > 0.8
    assert radial["diameters_from_wall"][np.argmin(radial["porosity"][20:]) + 20] == approx(
        0.5, abs=0.11
    )


def test_a_narrow_core_has_no_interior(report):
    porosity = report["porosity"]
    assert porosity["interior"] is None and "too narrow" in porosity["notes"][0]
    radial = porosity["radial"]
    assert np.average(radial["de_klerk"], weights=radial["r"]) == approx(porosity["mean"])


def test_the_interior_of_a_wide_core_leaves_out_the_wall(tmp_path):
    # A simple cubic packing, 20 diameters wide, with gaps along the wall.
    sites = np.mgrid[-10:11, -10:11, 0:14].reshape(3, -1).T + [0, 0, 0.5]
    np.savetxt(tmp_path / "bed.txt", 0.01 * sites[np.hypot(*sites.T[:2]) < 9.5])
    scene = """
        format = 1
        materials.m = { density = 1750, friction = 0.3 }
        walls.tube = { material = "m", shape = "revolved", profile = [[0.1, 0], [0.1, 1]] }
        particles.all = { material = "m", file = "bed.txt", radius = 0.005 }
        stages = [{ duration = 1e-6 }]
    """
    porosity = report_of(simulate(tmp_path, scene), "--frame", "0")["porosity"]
    assert porosity["interior"] == approx(1 - np.pi / 6, abs=0.01)
    assert porosity["mean"] > porosity["interior"] + 0.02


def test_a_fine_mesh_holds_the_same_bed_as_its_profile(core, report, tmp_path):
    turn = np.linspace(0, 2 * np.pi, 400, endpoint=False)
    rings = [(0.15, 0), (0.24, 0.12), (0.24, 2)]
    lines = [f"v {r * np.cos(a)} {r * np.sin(a)} {z}" for r, z in rings for a in turn]
    for n in range(800):
        beside = n // 400 * 400 + (n + 1) % 400
        lines += [f"f {n + 1} {beside + 1} {n + 401}", f"f {beside + 1} {beside + 401} {n + 401}"]
    (tmp_path / "vessel.obj").write_text("\n".join(lines))
    scene = """
        format = 1
        materials.m = { density = 1750, friction = 0.3 }
        walls.vessel = { material = "m", shape = "mesh", file = "vessel.obj" }
        walls.floor = { material = "m", shape = "plane", point = [0, 0, 0], normal = [0, 0, 1] }
        particles.all = { material = "m", file = "bed.txt", radius = 0.03 }
        stages = [{ duration = 1e-4 }]
    """
    with Results(core) as results:
        np.savetxt(tmp_path / "bed.txt", results.frame(-1)["position"])
    meshed = report_of(simulate(tmp_path, scene), "--frame", "0")["porosity"]
    assert meshed["mean"] == approx(report["porosity"]["mean"], abs=5e-4)
    shares = report["porosity"]["map"]["share_in_bed"]
    assert meshed["map"]["share_in_bed"] == approx(shares, abs=0.02)


def test_a_pass_takes_one_turnover_on_average(report):
    residence = report["residence"]
    assert (residence["entered"], residence["left"] + residence["inside"]) == (2100, 2100)
    assert residence["inside"] > 600
    assert residence["turnovers"] == approx(3, rel=0.01)
    # Little's law, less the few pebbles that lie in the bed for good.
    assert residence["mean"] == approx(1, abs=0.05)
    assert residence["p10"] < residence["p50"] < residence["p90"]
    assert residence["turnover_days"] == approx(70, rel=0.01)
    groups = residence["groups"]
    by_radius = [at for at, name in enumerate(groups["group"]) if name.startswith("inlet r")]
    assert sum(groups["left"][at] for at in by_radius) == residence["left"]
    assert groups["p50"][by_radius[-1]] > groups["p50"][by_radius[0]]


def test_the_flow_carries_what_the_outlet_takes(report):
    flow = report["flow"]
    assert sum(flow["channels"]["flow_fraction"]) == approx(1)
    z, speed = (np.array(flow["map"][key], dtype=float) for key in ("z", "axial_velocity"))
    plug = 150 * 4 / 3 * 0.03**3 / (0.24**2 * report["porosity"]["packing"])
    assert np.nanmean(speed[(z > 0.35) & (z < 0.55)]) == approx(-plug, rel=0.1)
    assert report["discharge"]["outlets"]["rate"] == [approx(150, rel=0.01)]
    assert report["discharge"]["jam_count"] == 0


def test_the_walls_carry_the_weight(report):
    weight = 700 * 1750 * 4 / 3 * np.pi * 0.03**3 * 9.81
    assert sum(report["walls"]["totals"]["fz"]) == approx(-weight, rel=0.01)
    profile, height = report["walls"]["profile"], report["walls"]["band_height"]
    above_cone = [at for at, z in enumerate(profile["z"]) if z - height / 2 > 0.12]
    for at in above_cone:
        force = profile["force_per_height"][at]
        assert profile["pressure"][at] == approx(force / (2 * np.pi * 0.24), rel=0.01)
        assert abs(profile["shear"][at]) <= 0.301 * profile["pressure"][at]
    assert len(above_cone) >= 3
    assert 4 < report["contacts"]["contact_number"] < 6


def test_wear_is_that_of_the_last_frame(core, report):
    with Results(core) as results:
        wear = results.frame(-1)["wear"]
    assert wear.sum() > 0
    assert (report["wear"]["total"], report["wear"]["peak"]) == approx((wear.sum(), wear.max()))
    assert sum(report["wear"]["at_discharge"]["pebbles"]) == 2100


def test_a_jam_is_found_and_runs_overlay(core, tmp_path):
    # The outlet takes the lowest pebbles, and then the hole above it is too narrow.
    narrow = f'walls."{WALL}".profile=[[0.04, 0.13], [0.24, 0.2], [0.24, 2]]'
    fill = ["--set", "particles.fuel.region.z.0=0", "--set", f'particles."{KIND}".count=0']
    ends = ["--set", "stages.1.duration=3", "--set", "stages.2.duration=0.1"]
    jammed = simulate(tmp_path, CORE, "--set", narrow, *fill, *ends)
    command("report", core, jammed, "--output", tmp_path / "both.html")
    runs = json.loads((tmp_path / "both.json").read_text("utf-8"))["runs"]
    assert [run["discharge"]["jam_count"] > 0 for run in runs] == [False, True]
    assert runs[1]["discharge"]["jams"]["cleared"][-1] == "no"
    assert "stages.1.duration" in Page(tmp_path / "both.html").text
    history = rows((tmp_path / "both-tables" / "discharge-history.csv").read_text("utf-8"))
    assert {row["run"] for row in history} == {str(core), str(jammed)}


def test_a_run_in_progress_is_reported(tmp_path):
    (tmp_path / "scene.toml").write_text(CORE.replace("removed = 2100", "removed = 2100000"))
    options = ["--out", "out", "--threads", "1", "--set", "output.checkpoint_seconds=0.2"]
    with subprocess.Popen([SCREE, "run", "scene.toml", *options], cwd=tmp_path) as run:
        try:
            summary = tmp_path / "out" / "summary.json"
            while not (summary.exists() and json.loads(summary.read_text("utf-8"))["removed"]):
                assert run.poll() is None
                time.sleep(0.02)
            report = report_of(tmp_path / "out")
        finally:
            run.kill()
    assert report["run"]["status"] == "running"
    assert report["run"]["removed"] > 0 and report["bed"]["pebbles"] > 600


@pytest.fixture(scope="module")
def in_segments(tmp_path_factory):
    """The core, stopped and resumed within the fill, early in the flow and later in it."""
    folder = tmp_path_factory.mktemp("segments")
    for steps in [40, 260, 150]:
        simulate(folder, CORE, "--resume", "--max-steps", steps)
    return simulate(folder, CORE, "--resume")


@pytest.mark.parametrize("lost", [0, 1, 2, 3])
def test_a_report_covers_what_a_lost_segment_leaves(in_segments, report, tmp_path, lost):
    out = shutil.copytree(in_segments, tmp_path / "out")
    segment = sorted((out / "frames").iterdir())[lost]
    segment.unlink()
    assert segment.name in command("report", out).stderr
    rest = json.loads((out / "report.json").read_text("utf-8"))
    assert any(segment.name in note for note in rest["run"]["notes"])
    assert rest["run"]["frames"] < report["run"]["frames"]
    assert rest["run"]["removed"] == 2100
    assert (rest["porosity"], rest["contacts"]) == (report["porosity"], report["contacts"])
    assert rest["discharge"]["jam_count"] == 0
    assert rest["discharge"]["outlets"]["rate"] == [approx(150, rel=0.01)]
    assert rest["residence"]["inventory"] == approx(700, rel=0.01)
    assert rest["residence"]["p50"] == approx(report["residence"]["p50"], abs=0.02)
    assert rest["flow"]["turnovers"] * 700 == approx(150 * rest["flow"]["seconds"], rel=0.02)
    steps = [[step for step in it["solver"]["history"]["step"] if step] for it in (rest, report)]
    assert min(steps[0]) >= min(steps[1])
    to = ["--output", "-", "--format"]
    assert len(command("export", out, *to, "serpent").stdout.splitlines()) == 700
    assert segment.name in command("export", out, *to, "hxf", "--every", "90", status=1).stderr


@pytest.mark.parametrize("without", [[], ["lift"]])
def test_a_moving_wall_is_in_its_place_after_a_gap_or_left_out(tmp_path, without):
    scene = f"""
        format = 1
        materials.m = {{ density = 1750, friction = 0.3 }}
        motions.lift.velocity = [0, 0, 0.1]
        particles.ball = {{ material = "m", radius = 0.03, positions = [[0, 0, 0.03]] }}
        stages = [{{ duration = 0.01, without = {without} }}, {{ duration = 0.99 }}]
        [walls.floor]
        material = "m"
        shape = "plane"
        point = [0, 0, 0]
        normal = [0, 0, 1]
        motion = "lift"
    """
    out = simulate(tmp_path, scene, "--max-steps", "30")
    early = list((out / "frames").iterdir())
    simulate(tmp_path, scene, "--resume")
    for segment in early:
        # The resume has replaced the one with the frame of the stop.
        segment.unlink(missing_ok=True)
    serpent = ["export", out, "--output", "-", "--format", "serpent"]
    if without:
        assert "how long a wall has moved" in command(*serpent, status=1).stderr
        assert any("walls are left out" in note for note in report_of(out)["run"]["notes"])
    else:
        assert 13 < float(command(*serpent).stdout.split()[2]) < 13.001


def test_a_bare_run_has_the_same_keys(report, tmp_path):
    out = simulate(tmp_path, BALL)
    shutil.rmtree(out / "checkpoints")
    for frame, pebbles in [("0", 1), ("last", 0)]:
        bare = report_of(out, "--frame", frame)
        assert bare["bed"]["pebbles"] == pebbles
        assert bare["porosity"]["mean"] is None and bare["contacts"]["mean"] is None
        for name, section in report.items():
            assert not isinstance(section, dict) or list(bare[name]) == list(section)
        assert not any("NaN" in value for _, value in Page(out / "report.html").attributes)


def test_bad_options_are_refused(core, tmp_path):
    before = (core / "summary.json").read_bytes()
    for options, cause in [
        ([tmp_path], "holds no results"),
        ([core, "--frame", "9999"], "no frame 9999"),
        ([core, "--output", core / "summary.html"], "summary.json"),
        ([core, "--output", tmp_path / "page.pdf"], ".html"),
    ]:
        assert cause in command("report", *options, status=2).stderr
    assert (core / "summary.json").read_bytes() == before and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "name", ["bed.csv", "bed.json", "bed-tables/run-stages.csv", "report.html"]
)
def test_a_file_that_was_not_named_is_not_replaced(tmp_path, name):
    out = simulate(tmp_path, BALL)
    options = [] if name == "report.html" else ["--output", out / "bed.html"]
    own = out / name
    own.parent.mkdir(exist_ok=True)
    own.write_text("x,y,z\n0,0,0.03\n")
    before = sorted(out.rglob("*"))
    assert name in command("report", out, *options, status=2).stderr
    assert own.read_text() == "x,y,z\n0,0,0.03\n" and sorted(out.rglob("*")) == before
    own.unlink()
    # Its own files it replaces, also with those of a comparison.
    command("report", out, *options)
    command("report", out, *options)
    command("report", out, out, "--output", out / "bed.html")
    command("report", out, "--output", out / "bed.html")


def test_the_worked_example_runs(core, pytestconfig):
    python = pytestconfig.rootpath / "python"
    example = [sys.executable, python / "examples" / "descent.py", core]
    done = subprocess.run(example, env={"PYTHONPATH": python}, capture_output=True, check=True)
    assert len(done.stdout.splitlines()) == 6


def test_a_wider_wall_off_the_axis_does_not_move_it(tmp_path):
    hall = 'walls.hall={ material = "graphite", shape = "revolved", profile = [[2, 0], [2, 2]] }'
    options = ["--set", hall, "--set", "walls.hall.axis_at=[1, 0]", "--max-steps", "1"]
    assert report_of(simulate(tmp_path, CORE, *options))["bed"]["axis_x"] == 0
