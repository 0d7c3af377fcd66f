"""Exports for other codes, read as those codes would."""

import json
import re
import runpy
import shutil

import numpy as np
import pytest
from conftest import CORE, KIND, WALL, command, rows, simulate
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from scipy.spatial.distance import pdist
from scree_results import Results


def export(folder, name, *options):
    return command("export", folder, "--format", name, "--output", "-", *options)


def table(text, **options):
    return np.loadtxt(text.splitlines(), **options)


def last_frame(folder):
    with Results(folder) as results:
        return results.frame(-1)


def least_gap(centers):
    """Between pebbles of 3 cm, or to the core's floor, cone and cylinder."""
    r, z = np.hypot(centers[:, 0], centers[:, 1]), centers[:, 2]
    to_walls = min(z.min(), (0.24 - r).min(), (0.6 * z - 0.8 * (r - 0.15)).min())
    return min(pdist(centers).min() - 0.06, to_walls - 0.03)


def test_monte_carlo_beds_have_no_overlap_and_say_what_moved(core, tmp_path):
    bed = last_frame(core)
    assert least_gap(bed["position"]) < -1e-5
    serpent = export(core, "serpent")
    spheres = table(serpent.stdout, usecols=range(4))
    centers = spheres[:, :3] / 100
    assert least_gap(centers) > 0
    assert_array_equal(spheres[:, 3], 3)
    names = table(serpent.stdout, usecols=4, dtype=str)
    assert_array_equal(names, np.array(["fuel", re.sub(r"\W", "_", KIND)])[bed["kind"]])
    longest = 1000 * np.linalg.norm(centers - bed["position"], axis=1).max()
    assert f"{longest:.4f} mm at most; radii are unchanged" in serpent.stderr
    assert longest < 3

    assert_array_equal(table(export(core, "kugelpy").stdout), spheres[:, :3])
    hxf = export(core, "hxf").stdout
    assert hxf.startswith("x,y,z\n")
    assert_allclose(table(hxf, delimiter=",", skiprows=1), centers, atol=1e-15)
    command("export", core, "--format", "openmc", "--output", tmp_path / "bed.py")
    module = runpy.run_path(tmp_path / "bed.py")
    assert module["kinds"] == ["fuel", KIND]
    assert_array_equal(module["centers"], spheres[:, :3])
    assert [pebble[0] for pebble in module["pebbles"]] == list(bed["id"])


def test_pebbles_without_room_shrink_also_across_a_periodic_face(tmp_path):
    scene = f"""
        format = 1
        gravity = [0, 0, 0]
        domain = {{ min = [0, -1, -1], max = [0.299, 1, 1], periodic = [true, false, false] }}
        materials.graphite = {{ density = 1750, friction = 0.3 }}
        stages = [{{ duration = 1e-4 }}]
        [particles.row]
        material = "graphite"
        radius = 0.03
        positions = {[[0.0598 * n + 0.01, 0, 0] for n in range(5)]}
    """
    done = export(simulate(tmp_path, scene), "serpent", "--frame", "0")
    x, _, _, radius = table(done.stdout, usecols=range(4)).T
    assert np.diff([*x, x[0] + 29.9]).min() > 2 * radius[0] > 5.97
    assert "warning" in done.stderr and "every radius is 0.99" in done.stderr


@pytest.mark.parametrize("replaced", [False, True])
def test_hxf_rows_keep_their_pebbles(tmp_path, replaced):
    # The inlet cannot keep up, so some pebbles are always under way.
    scene = CORE.replace("removed = 2100", "removed = 200").replace("[fuel]", "rate = 120\n[fuel]")
    if replaced:
        scene = scene.replace('to = "top"\n', "").replace(
            "[fuel]", 'mix = "fuel"\ncount = 200\n[fuel]'
        )
        scene = scene.replace("rate = 120", "rate = 100")
    out = simulate(tmp_path, scene)
    steps = ["export", out, "--format", "hxf", "--every", "90", "--output", tmp_path / "steps"]
    command(*steps)
    beds = [
        np.loadtxt(tmp_path / "steps" / f"step{n}.csv", delimiter=",", skiprows=1) for n in range(3)
    ]
    for before, after in zip(beds, beds[1:], strict=False):
        assert after.shape == (700, 3) and least_gap(after) > 0
        # HxF takes a row that jumps upward for a pebble that went round.
        jumped = after[:, 2] - before[:, 2] > 0.3
        assert jumped.sum() == approx(90, abs=15)
        low = ~jumped & (before[:, 2] < 0.6)
        assert np.linalg.norm(after - before, axis=1)[low].max() < 0.3
    assert "step0.csv" in command(*steps, status=2).stderr


def test_hxf_steps_replace_no_file_in_their_folder(core, tmp_path):
    (tmp_path / "step1.csv").write_text("mine")
    steps = ["--format", "hxf", "--every", "700", "--output", tmp_path]
    assert "step*.csv" in command("export", core, *steps, status=2).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_griffin_and_kugelpy_get_the_same_channels(core, tmp_path):
    text = export(core, "griffin", "--channels", "3").stdout
    values = dict(re.findall(r"(\w+) = '([^']*)'", text))
    lines = [
        np.array(line.split(), float).reshape(-1, 3)
        for line in values["streamline_points"].split(";")
    ]
    fractions = np.array(values["pebble_flow_rate_distribution"].split(), float)
    assert fractions.sum() == approx(1, abs=1e-12) and len(lines) == 3
    command("report", core, "--channels", "3", "--output", tmp_path / "three.html")
    reported = json.loads((tmp_path / "three.json").read_text("utf-8"))["flow"]["channels"]
    assert list(fractions) == reported["flow_fraction"]

    output = ["--channels", "3", "--output", tmp_path / "channels.py"]
    command("export", core, "--format", "kugelpy-channels", *output)
    edges = np.array(runpy.run_path(tmp_path / "channels.py")["chcurvs"]) / 100
    assert_array_equal(edges[0, 1], 0)
    assert_allclose(edges[-1, 1], np.interp(edges[-1, 0], [0, 0.12], [0.15, 0.24]), atol=1e-6)
    assert reported["outer"][-1] == approx(0.24, abs=1e-12)
    subdivisions = [line.split() for line in values["streamline_segment_subdivisions"].split(";")]
    assert subdivisions == [["1"] * (len(line) - 1) for line in lines]
    for inner, line, outer in zip(edges, lines, edges[1:], strict=False):
        r, height, zero = line.T
        assert np.all(np.diff(height) < 0) and not zero.any()
        assert_allclose(height, inner[0], atol=1e-6)
        assert np.all((inner[1] <= r) & (r <= outer[1]))


def test_the_channels_of_an_annulus_run_from_wall_to_wall(tmp_path):
    # The column is a mesh of 40 sides, with an edge along x. The core stands off the origin.
    turn = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    lines = [f"v {1 + 0.05 * np.cos(a)} {0.05 * np.sin(a)} {z}" for z in (0, 2) for a in turn]
    lines += [f"f {n + 1} {(n + 1) % 40 + 1} {(n + 1) % 40 + 41} {n + 41}" for n in range(40)]
    (tmp_path / "column.obj").write_text("\n".join(lines))
    scene = """
        format = 1
        materials.m = { density = 1750, friction = 0.3 }
        output.every = 0.05
        walls.column = { material = "m", shape = "mesh", file = "column.obj" }
        walls.floor = { material = "m", shape = "plane", point = [0, 0, 0], normal = [0, 0, 1] }
        stages = [{ duration = 0.6, without = ["out"] }, { until = { removed = 100 } }]

        [walls.vessel]
        material = "m"
        shape = "revolved"
        profile = [[0.1, 0], [0.23, 0.2], [0.23, 2]]
        axis_at = [1, 0]

        [particles.fuel]
        material = "m"
        radius = 0.03
        file = "bed.txt"

        [outlets.out]
        region = { shape = "box", min = [0, -1, 0], max = [2, 1, 0.12] }
        rate = 150
    """
    sites = np.mgrid[-3:4, -3:4, 4:20].reshape(3, -1).T * 0.062
    sites += np.random.default_rng(1).uniform(-9e-4, 9e-4, sites.shape)
    radii = np.hypot(*sites.T[:2])
    np.savetxt(tmp_path / "bed.txt", sites[(radii > 0.081) & (radii < 0.199)] + [1, 0, 0])
    output = ["--format", "kugelpy-channels", "--output", tmp_path / "channels.py"]
    command("export", simulate(tmp_path, scene), *output)
    heights, radii = np.swapaxes(runpy.run_path(tmp_path / "channels.py")["chcurvs"], 0, 1)
    assert_allclose(radii[0], 5, atol=1e-4)
    assert_allclose(radii[-1], np.interp(heights[-1], [0, 20], [10, 23]), atol=1e-4)
    assert heights.min() < 20 and np.all(np.diff(radii, axis=0) >= 0)


def test_moose_porosity_adds_up_to_the_pebbles(core):
    x, radii, y, heights, data, *lines = export(core, "moose").stdout.splitlines()
    assert (x, y, data) == ("AXIS X", "AXIS Y", "DATA")
    radii, heights, porosity = table(radii), table(heights), np.loadtxt(lines)
    assert porosity.shape == (len(heights), len(radii))
    side, slab = radii[1] - radii[0], (heights > 0.18) & (heights < 0.6)
    solid = ((1 - porosity[slab]) * 2 * np.pi * radii * side**2).sum()
    z = last_frame(core)["position"][:, 2]
    ends = heights[slab][0] - side / 2, heights[slab][-1] + side / 2
    low, high = (np.clip(end - z, -0.03, 0.03) for end in ends)
    assert solid == approx(
        np.pi * np.sum(0.03**2 * (high - low) - (high**3 - low**3) / 3), rel=0.005
    )


def test_a_dump_of_all_frames_starts_a_new_scene_from_its_last(core, tmp_path):
    command(
        "export", core, "--format", "lammps", "--frame", "all", "--output", tmp_path / "all.dump"
    )
    frames = json.loads((core / "summary.json").read_text("utf-8"))["frames"]
    assert (tmp_path / "all.dump").read_text("utf-8").count("ITEM: TIMESTEP") == frames
    scene = """
        format = 1
        materials.graphite = { density = 1750, friction = 0.3 }
        particles.one = { material = "graphite", file = "all.dump", frame = "last", only = "1" }
        particles.two = { material = "graphite", file = "all.dump", frame = "last", only = "2" }
        stages = [{ duration = 1e-4 }]
    """
    with Results(simulate(tmp_path, scene)) as results:
        again, bed = results.frame(0), last_frame(core)
    for name in ["id", "kind", "position", "velocity", "spin", "radius"]:
        assert_array_equal(again[name], bed[name])


@pytest.mark.parametrize(("units", "density"), [("m", 1750), ("cm", 1.75)])
def test_a_data_file_counts_its_ids_from_one_and_reads_back(core, tmp_path, units, density):
    text = export(core, "lammps-data", "--units", units).stdout
    atoms = np.loadtxt(text.split("Atoms # sphere")[1].split("Velocities")[0].splitlines())
    assert_array_equal(atoms[:, 3], density)
    (tmp_path / "bed.data").write_text(text, "utf-8")
    scene = """
        format = 1
        materials.graphite = { density = 1750, friction = 0.3 }
        particles.one = { material = "graphite", file = "bed.data", only = "1" }
        particles.two = { material = "graphite", file = "bed.data", only = "2" }
        stages = [{ duration = 1e-4 }]
    """
    with Results(simulate(tmp_path, scene)) as results:
        again, bed = results.frame(0), last_frame(core)
    assert_array_equal(again["id"], bed["id"] + 1)
    for name in ["kind", "position", "velocity", "spin", "radius"]:
        np.testing.assert_allclose(again[name], bed[name], rtol=1e-14)


def test_each_frame_of_a_dump_is_the_stored_one(core):
    # Frames of 700 share blocks of rows, and some lie across two.
    dumps = export(core, "lammps", "--frame", "all").stdout.split("ITEM: TIMESTEP")[1:]
    with Results(core) as results:
        for number, dump in enumerate(dumps):
            centers = np.loadtxt(dump.splitlines()[9:], usecols=(2, 3, 4))
            assert_array_equal(centers, results.frame(number)["position"])
    assert len(dumps) > 100


def test_contact_forces_hold_every_pebble(core):
    contacts, bed = rows(export(core, "contacts").stdout), last_frame(core)
    weight = 1750 * 4 / 3 * np.pi * 0.03**3 * 9.81
    net = np.tile([0, 0, -weight], (700, 1))
    for contact in contacts:
        force = [float(contact[f"f{axis}"]) for axis in "xyz"]
        net[int(contact["id"])] -= force
        if contact["partner"]:
            net[int(contact["partner"])] += force
        point = np.array([float(contact[axis]) for axis in "xyz"])
        assert np.linalg.norm(point - bed["position"][int(contact["id"])]) == approx(0.03, abs=1e-3)
    assert np.quantile(np.linalg.norm(net, axis=1), 0.9) < 0.05 * weight
    assert {contact["wall"] for contact in contacts} == {"", f"'{WALL}", "floor"}


def test_what_cannot_be_exported_is_refused(core, tmp_path):
    for options, cause in [
        (["contacts", "--frame", "0"], "only in checkpoints"),
        (["serpent", "--frame", "all"], "only --format lammps"),
        (["serpent", "--frame", "9999"], "no frame 9999"),
        (["griffin", "--frame", "0"], "whole run"),
        (["csv", "--channels", "3"], "--channels"),
        (["hxf", "--every", "2"], "no frame was stored near"),
        (["hxf", "--every", "5000"], "only 2100"),
    ]:
        done = command(
            "export", core, "--output", tmp_path / "file", "--format", *options, status=2
        )
        assert cause in done.stderr
    assert not list(tmp_path.iterdir())


def test_pebbles_clear_a_wall_where_it_has_moved_to(tmp_path):
    lift = ["--set", "motions.lift.velocity=[0, 0, 0.1]", "--set", "walls.floor.motion=lift"]
    out = simulate(
        tmp_path, CORE, *lift, "--set", "stages=[{ duration = 1, without = ['discharge'] }]"
    )
    lowest = table(export(out, "serpent").stdout, usecols=2).min()
    assert 13 < lowest < 13.1


def test_contacts_of_a_checkpoint_that_is_ahead_of_the_results(tmp_path):
    scene = """
        format = 1
        materials.steel = { density = 7800, friction = 0.3 }
        motions.lift.velocity = [0, 0, 0.5]
        output.series_every = 10
        stages = [{ duration = 0.01, without = ["lift"] }, { duration = 10 }]

        [walls.floor]
        material = "steel"
        shape = "plane"
        point = [0, 0, 0]
        normal = [0, 0, 1]
        motion = "lift"

        [bodies.plate]
        material = "steel"
        shape = "box"
        size = [0.2, 0.2, 0.02]
        position = [1, 0, 0.01]

        [particles.ball]
        material = "steel"
        radius = 0.03
        positions = [[0, 0, 0.03], [1, 0, 0.05]]
    """
    out = simulate(tmp_path, scene, "--max-steps", "1")
    behind = shutil.copytree(out, tmp_path / "behind")
    simulate(tmp_path, scene, "--resume", "--max-steps", "200")
    shutil.copytree(out / "checkpoints", behind / "checkpoints", dirs_exist_ok=True)
    with Results(out) as results:
        floor = 0.5 * (results.frames["time"][-1] - 0.01)
    assert floor > 0.1
    contacts = rows(export(behind, "contacts").stdout)
    heights = {row["wall"] or row["part"]: float(row["z"]) for row in contacts}
    assert heights == approx({"floor": floor, "plate": floor + 0.02}, abs=1e-3)
