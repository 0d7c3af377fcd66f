"""Exports that tell one pebble's fuel from another's, with every pebble on the bed."""

import runpy
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import CORE, KIND, command, rows, simulate
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from scipy.spatial import KDTree
from scree_results import Results
from test_exports import export, last_frame, least_gap, table

SAMPLE = Path(__file__).parent.parent / "openmc-1"

# It stops in full flow. The inlet is high over the bed, and cannot keep up.
FLOWING = (
    (
        CORE.replace("removed = 2100", "removed = 600")
        .replace("z = [0.95, 1.15] }", "z = [1.5, 1.7] }\nrate = 140")
        .replace("wear = true", "exposure = { r = [0, 1], z = [0, 2], values = [[0, 0], [2, 2]] }")
        .partition('[[stages]]\nname = "rest"')[0]
    )
    + "[fields]\ntemperature = 900\n"
)


@pytest.fixture(scope="module")
def flowing(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder: Path = simulate(tmp_path_factory.mktemp("flowing"), FLOWING)
    return folder


def serpent(folder: Path, output: Path, *options: str) -> tuple[np.ndarray, list[str]]:
    command("export", folder, "--format", "serpent", "--output", output, *options)
    text = output.read_text()
    return table(text, usecols=range(3)) / 100, list(table(text, usecols=4, dtype=str))


def test_no_pebble_is_in_the_air_or_missing(flowing: Path, tmp_path: Path) -> None:
    bed = last_frame(flowing)
    assert len(bed["id"]) < 680 and bed["position"][:, 2].max() > 1.4
    centers, _ = serpent(flowing, tmp_path / "bed", "--table", str(tmp_path / "ids.csv"))
    ids = rows((tmp_path / "ids.csv").read_text())
    assert [int(row["id"]) for row in ids] == list(range(700))
    assert {row["temperature"] for row in ids} == {"900.0"}
    assert least_gap(centers) > 0
    laid = np.array([row["laid"] == "1" for row in ids])
    assert laid[np.setdiff1d(range(700), bed["id"])].all()
    # 700 pebbles at a packing of 0.5 would reach 0.9 m.
    assert centers[:, 2].max() < 0.95
    near = KDTree(centers).query_ball_point(centers[laid], 0.063)
    for center, others in zip(centers[laid], near, strict=True):
        assert centers[others, 2].min() < center[2] or center[2] < 0.15
    stayed = ~laid[bed["id"]]
    assert stayed.sum() > 550
    assert_allclose(centers[bed["id"]][stayed], bed["position"][stayed], atol=3e-3)

    centers, _ = serpent(flowing, tmp_path / "bed", "--as-is")
    assert_allclose(centers, bed["position"], atol=3e-3)


def test_a_frame_without_a_checkpoint_is_complete_too(flowing: Path, tmp_path: Path) -> None:
    with Results(flowing) as results:
        assert results.frames["bodies"][30] < 690
    centers, _ = serpent(flowing, tmp_path / "bed", "--frame", "30")
    assert len(centers) == 700 and least_gap(centers) > 0 and centers[:, 2].max() < 0.95


@pytest.mark.parametrize("split", ["pebble", "pass", "exposure"])
def test_universes_follow_the_table_beside_them(flowing: Path, tmp_path: Path, split: str) -> None:
    bins = ["--bins", "0,10,20,25"] if split == "exposure" else []
    _, universes = serpent(flowing, tmp_path / "bed.pbed", "--universes", split, *bins)
    ids = rows((tmp_path / "bed.pbed.csv").read_text())
    assert universes == [row["universe"] for row in ids]
    bed = last_frame(flowing)
    for column in ("passes", "exposure"):
        assert_array_equal([float(ids[at][column]) for at in bed["id"]], bed[column])
    fuel = [row for row in ids if row["kind"] == "fuel"]
    for row in fuel:
        number = np.digitize(float(row["exposure"]), [10, 20])
        tags = {"pebble": row["id"], "pass": f"p{row['passes']}", "exposure": f"e{number}"}
        assert row["universe"] == f"fuel_{tags[split]}"
    assert len(fuel) == 400 and len({row["universe"] for row in fuel}) > 1


def test_equal_burnup_bins_reach_to_the_greatest(tmp_path: Path) -> None:
    (tmp_path / "burnup.csv").write_text("id,burnup\n0,0\n1,24\n2,26\n3,100\n")
    scene = f"""
        format = 1
        materials.m = {{ density = 1750, friction = 0.3 }}
        stages = [{{ duration = 1e-4 }}]
        fuel.burnup.file = "burnup.csv"
        [particles.a]
        material = "m"
        radius = 0.03
        positions = {[[0.1 * n, 0, 0] for n in range(4)]}
    """
    options = ("--universes", "burnup", "--bins", "4")
    _, universes = serpent(simulate(tmp_path, scene), tmp_path / "bed", *options)
    assert universes == ["a_b0", "a_b0", "a_b1", "a_b3"]


def test_the_openmc_file_has_the_serpent_bed_and_the_stored_layout(
    flowing: Path, tmp_path: Path
) -> None:
    centers, universes = serpent(flowing, tmp_path / "bed", "--universes", "pass")
    for name in ("bed.h5", "bed.py"):
        options = ("--universes", "pass", "--output", tmp_path / name)
        command("export", flowing, "--format", "openmc", *options)
    assert runpy.run_path(str(tmp_path / "bed.py"))["universes"] == universes
    with h5py.File(tmp_path / "bed.h5") as bed, h5py.File(SAMPLE / "bed.h5") as stored:
        assert (bed.attrs["format"], bed.attrs["units"], bed.attrs["day"]) == (1, "cm", 60)
        assert_array_equal(bed["center"][:] / 100, centers)
        assert_array_equal(bed["id"], range(700))
        assert list(bed["universes"].asstr()[:][bed["universe"]]) == universes
        assert list(bed["kinds"].asstr()) == ["fuel", KIND]
        assert_array_equal(bed["fields/temperature"], 900)
        assert set(stored.attrs) <= set(bed.attrs)
        for name in set(stored) - {"fields"}:
            assert (bed[name].dtype, bed[name].ndim) == (stored[name].dtype, stored[name].ndim)


def test_channels_meet_at_the_chosen_radii(core: Path, tmp_path: Path) -> None:
    output = tmp_path / "channels.py"
    options = ("--format", "kugelpy-channels", "--output", output)
    command("export", core, *options, "--edges", "0.1,0.2")
    found = runpy.run_path(str(output))
    assert np.median(np.array(found["chcurvs"])[:, 1], axis=1) == approx([0, 10, 20, 24], abs=1)
    # In plug flow the innermost has its share of the area.
    assert found["flow_fractions"][0] == approx((0.1 / 0.24) ** 2, abs=0.04)
    assert "in metres" in command("export", core, *options, "--edges", "10,20", status=2).stderr


def test_porosity_on_a_chosen_grid_holds_the_pebbles_volume(core: Path) -> None:
    options = ("--radii", "0,0.1,0.24", "--heights", "0.2,0.35,0.6")
    lines = export(core, "moose", *options).stdout.splitlines()
    assert (lines[1], lines[3]) == ("0.050000 0.170000", "0.275000 0.475000")
    volumes = np.outer([0.15, 0.25], np.pi * np.diff(np.square([0, 0.1, 0.24])))
    z = last_frame(core)["position"][:, 2]
    # The volume of each sphere under a height is that of a cap.
    low, high = (np.clip(level - z + 0.03, 0, 0.06) for level in (0.2, 0.6))
    solid = np.pi * (high**2 * (0.09 - high) - low**2 * (0.09 - low)).sum() / 3
    assert ((1 - np.loadtxt(lines[5:])) * volumes).sum() == approx(solid, rel=0.01)
    assert len(export(core, "moose", "--heights", "7").stdout.splitlines()) == 5 + 7


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("serpent --bins 3", "--bins: it is for"),
        ("serpent --universes burnup --bins 3,2", "greater than the one before"),
        ("serpent --universes burnup --bins 0,nan", "not a finite number"),
        ("serpent --universes pass", "bed.csv would be replaced"),
        ("serpent --table bed", "that is --output"),
        ("serpent --table gone/ids.csv", "its folder does not exist"),
        ("csv --universes pass", "--universes: it is for"),
        ("csv --as-is", "--as-is: it is for"),
        ("moose --heights 100,200", "in metres"),
        ("griffin --edges 0.1 --channels 2", "cannot be used with"),
    ],
)
def test_bad_options_are_named_and_nothing_is_written(
    core: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, options: str, cause: str
) -> None:
    monkeypatch.chdir(tmp_path)
    Path("bed.csv").write_text("mine")
    done: subprocess.CompletedProcess[str] = command(
        "export", core, "--output", "bed", "--format", *options.split(), status=2
    )
    assert cause in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
