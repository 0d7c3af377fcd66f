"""A plate as Python has it, and as ParaView's reader sees its export."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import scree
from conftest import SCREE
from numpy.testing import assert_allclose
from scree_results import Results
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOHDF import vtkHDFReader


def test_a_strip_at_rest_has_the_shape_and_curvature_of_a_beam(tmp_path):
    work = shutil.copytree(Path(__file__).parents[1] / "plates-1", tmp_path / "work")
    export = ["export", "out", "--format", "paraview", "--frame", "all", "--output", "p.vtkhdf"]
    for command in (["run", "scene.toml", "--out", "out", "--resume"], export, ["report", "out"]):
        subprocess.run([SCREE, *command], cwd=work, check=True, capture_output=True)
    reader = vtkHDFReader()
    reader.SetFileName(str(work / "p.vtkhdf"))
    reader.UpdateInformation()
    reader.SetStep(reader.GetNumberOfSteps() - 1)
    reader.Update()
    grid = reader.GetOutput()
    x, _, z = vtk_to_numpy(grid.GetPoints().GetData()).T
    assert (len(x), grid.GetNumberOfCells()) == (15, 16)

    load = 7800 * 0.01 * 9.81 / (2e11 * 0.01**3 / 12)
    assert_allclose(z, -load * x**2 * (6 - 4 * x + x**2) / 24, atol=0.002 * load / 8)
    curvature = vtk_to_numpy(grid.GetPointData().GetArray("curvature"))[:, 0]
    # Within an element it is a straight line, which is off the parabola by up to q l² / 12.
    assert_allclose(curvature, -load * (1 - x) ** 2 / 2, atol=1.1 * load / 48)
    # The middle surface is not strained, but for a little of what the faces are.
    strain = vtk_to_numpy(grid.GetPointData().GetArray("strain"))
    assert np.abs(strain).max() < 0.05 * 0.005 * load / 2


def test_a_simulation_and_its_results_give_the_same_plate(tmp_path):
    scene = Path(__file__).parents[1] / "plates-1" / "scene.toml"
    with scree.Simulation(scene, tmp_path / "out", threads=1, backend="cpu") as sim:
        sim.advance(seconds=0.1)
        strip = sim.plate("strip")
        corners = sim.summary()["plates"]["strip"]["corners"]
    assert_allclose(strip.position[[0, -1, -1, 0], [0, 0, -1, -1]], corners)
    with Results(tmp_path / "out") as results:
        stored = results.plate("strip")[-1]
    assert stored["strain"].shape == (5, 3, 3)
    assert_allclose(stored["curvature"], strip.curvature)
