"""Results as ParaView's reader, plain h5py and scree_results see them."""

import csv
import json
import shutil
import subprocess

import h5py
import numpy as np
import pytest
from conftest import SCREE
from numpy.testing import assert_allclose, assert_array_equal
from scree_results import Results
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkOutputWindow, vtkStringOutputWindow
from vtkmodules.vtkCommonDataModel import VTK_VERTEX
from vtkmodules.vtkIOHDF import vtkHDFReader

# Empty at first, then pebbles rain through, then empty again, and then more come.
SCENE = """
format = 1
materials.graphite = { density = 1750, friction = 0.3 }
particles.fuel = { material = "graphite", radius = 0.03 }
particles.moderator = { material = "graphite", radius = 0.02 }
outlets.sink = { below = 0 }
output.every = 0.05

[walls.side]
material = "graphite"
shape = "plane"
point = [-1, 0, 0]
normal = [1, 0, 0]

[inlets.rain]
region = { shape = "box", min = [0, 0, 0.2], max = [1, 1, 0.3] }
mix = { fuel = 1, moderator = 1 }
rate = 200

[[stages]]
duration = 0.3

[[stages]]
duration = 0.4
without = ["rain"]

[[stages]]
duration = 0.12
"""


def scree(*arguments, cwd):
    return subprocess.run([SCREE, *arguments], cwd=cwd, check=True, stdout=subprocess.PIPE).stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Written in two invocations, and then moved."""
    work = tmp_path_factory.mktemp("run")
    (work / "scene.toml").write_text(SCENE, "utf-8")
    run = ["run", "scene.toml", "--out", "out", "--threads", "1"]
    scree(*run, "--max-steps", "25", cwd=work)
    scree(*run, "--resume", cwd=work)
    return (work / "out").rename(tmp_path_factory.mktemp("moved") / "100 % é")


def exported(folder, frame):
    text = scree(
        "export", ".", "--format", "csv", "--frame", str(frame), "--output", "-", cwd=folder
    )
    rows = list(csv.DictReader(text.decode().splitlines()))
    return lambda *columns: np.array(
        [[float(row[column]) for column in columns] for row in rows]
    ).reshape(len(rows), len(columns))


def test_vtk_reads_every_frame_as_exported(folder):
    messages = vtkStringOutputWindow()
    vtkOutputWindow.SetInstance(messages)
    reader = vtkHDFReader()
    reader.SetFileName(str(folder / "results.vtkhdf"))
    reader.UpdateInformation()
    assert reader.GetNumberOfSteps() == 18

    counts = []
    for step in range(18):
        reader.SetStep(step)
        reader.Update()
        grid, columns = reader.GetOutput(), exported(folder, step)
        count = len(columns("id"))
        counts.append(count)
        assert_allclose(reader.GetTimeValue(), min(0.05 * step, 0.82), atol=0.02)
        assert grid.GetNumberOfPoints() == grid.GetNumberOfCells() == count
        if count == 0:
            continue
        assert {grid.GetCellType(cell) for cell in range(count)} == {VTK_VERTEX}
        assert [grid.GetCell(cell).GetPointId(0) for cell in range(count)] == list(range(count))
        assert_array_equal(vtk_to_numpy(grid.GetPoints().GetData()), columns("x", "y", "z"))
        for name, names in {
            "id": "id",
            "radius": "radius",
            "passes": "passes",
            "velocity": "vx vy vz",
            "spin": "wx wy wz",
            "orientation": "qw qx qy qz",
        }.items():
            array = vtk_to_numpy(grid.GetPointData().GetArray(name))
            assert_array_equal(array.reshape(count, -1), columns(*names.split()))
    assert counts[0] == counts[13] == 0 and counts[5] > 30 and counts[17] > 10
    assert messages.GetOutput() == ""


def test_h5py_reads_the_index_as_our_reader_reads_the_segments(folder):
    with h5py.File(folder / "results.vtkhdf") as index, Results(folder) as results:
        vtk = index["VTKHDF"]
        assert_array_equal(vtk["Steps/Values"], results.frames["time"])
        frames = zip(vtk["Steps/PointOffsets"], vtk["NumberOfPoints"], strict=True)
        for number, (start, count) in enumerate(frames):
            frame = results.frame(number)
            assert_array_equal(vtk["Points"][start : start + count], frame["position"])
            for name, data in vtk["PointData"].items():
                assert_array_equal(data[start : start + count], frame[name])
        assert_array_equal(index["series"], results.series())
        assert_array_equal(index["wall_loads"], results.wall_loads())
        assert_array_equal(index["work"], results.work())
        assert_array_equal(index["events"], results.events())
        assert index["scene"][()].decode() == (folder / "resolved-scene.toml").read_text("utf-8")
        assert scree("--version", cwd=folder).split()[1] == index["version"][()]


def test_series_events_and_frames_agree(folder):
    summary = json.loads((folder / "summary.json").read_text("utf-8"))
    with Results(folder) as results:
        series, events, last = results.series(), results.events(), results.frame(-1)
        assert results.wall_loads()["force"].shape == (summary["steps"], 1, 3)
        assert results.names["kinds"] == ["fuel", "moderator"]
    assert_array_equal(series["step"], np.arange(1, summary["steps"] + 1))
    assert_allclose(np.cumsum(series["duration"]), series["time"])

    entered, left = (events["id"][events["event"] == code] for code in (0, 1))
    assert (len(entered), len(left)) == (summary["inserted"], summary["removed"])
    assert_array_equal(last["id"], np.setdiff1d(entered, left))
    assert_array_equal(last["radius"], np.array([0.03, 0.02])[last["kind"]])


def test_a_missing_segment_is_nan_in_the_index_and_an_error_in_our_reader(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    max((copy / "frames").iterdir()).unlink()
    with h5py.File(copy / "results.vtkhdf") as index:
        assert np.isnan(index["VTKHDF/Points"][-1]).all()
        assert index["VTKHDF/PointData/id"][-1] == -1
        assert np.isfinite(index["VTKHDF/Points"][0]).all()
    with Results(copy) as results, pytest.raises(FileNotFoundError):
        results.frame(-1)
