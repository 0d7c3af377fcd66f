"""The loads on triangles and the grid of stress, as ParaView's readers see them."""

import numpy as np
import pytest
from conftest import command, simulate
from numpy.testing import assert_allclose
from scree_results import Results
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOHDF import vtkHDFReader
from vtkmodules.vtkIOLegacy import vtkRectilinearGridReader

SCENE = """
format = 1
materials.m = { density = 2000, friction = 0.3 }
output = { every = 0.1, stress = true }
particles.first = { material = "m", radius = 0.03, positions = [[0.7, 0.2, 0.03]] }
stages = [{ duration = 0.3 }]
walls.tray = { material = "m", shape = "mesh", file = "tray.obj", triangle_loads = true }

[inlets.second]
region = { shape = "box", center = [0.2, 0.7, 0.04], size = [0.061, 0.061, 0.061] }
mix = "first"
count = 1
"""
WEIGHT = 2000 * 4 / 3 * np.pi * 0.03**3 * 9.81


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tray")
    (folder / "tray.obj").write_text("v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3\nf 1 3 4\n")
    return simulate(folder, SCENE)


def test_each_triangle_has_its_load_in_every_frame(out):
    file = out.parent / "shapes.vtkhdf"
    command("export", out, "--format", "paraview", "--frame", "all", "--output", file)
    reader = vtkHDFReader()
    reader.SetFileName(str(file))
    reader.UpdateInformation()
    with Results(out) as results:
        stored = results.triangles("tray")
    assert_allclose(stored["force"][-1], [[0, 0, -WEIGHT]] * 2, atol=1e-3 * WEIGHT)
    for step, rows in enumerate(stored):
        reader.SetStep(step)
        reader.Update()
        cells = reader.GetOutput().GetCellData()
        force = vtk_to_numpy(cells.GetArray("force"))
        assert len(force) == reader.GetOutput().GetNumberOfCells()
        assert np.isnan(force[:-2]).all()
        assert_allclose(force[-2:], rows["force"], rtol=1e-6)
    assert_allclose(vtk_to_numpy(cells.GetArray("pressure"))[-2:], WEIGHT / 0.5, rtol=1e-3)


def test_a_grid_has_the_moment_of_each_weight_in_its_cell(out):
    file = out.parent / "grid.vtk"
    edges = ["--x", "0,0.5,1", "--y", "0,0.5,1", "--z", "-0.1,0.1"]
    command("export", out, "--format", "grid", *edges, "--output", file)
    reader = vtkRectilinearGridReader()
    reader.SetFileName(str(file))
    reader.Update()
    stress = vtk_to_numpy(reader.GetOutput().GetCellData().GetArray("stress"))
    assert_allclose(stress[:, 2], np.array([0, -1, -1, 0]) * WEIGHT * 0.03 / 0.05, rtol=1e-3)
