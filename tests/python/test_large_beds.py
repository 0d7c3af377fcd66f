"""A bed so large that ranks write its frames together, and one thread sweeps it in slabs."""

import json
import os
import subprocess

import h5py
import numpy as np
import pytest
from conftest import SCREE
from numpy.testing import assert_array_equal
from scree_results import Results
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOHDF import vtkHDFReader

COUNT = 140_000

SCENE = """
format = 1
fields.heat = 7
materials.graphite = { density = 1750, friction = 0.3 }
particles.bed = { material = "graphite", radius = 0.03, file = "bed.csv" }
walls.floor = { material = "graphite", shape = "plane", point = [0, 0, 0], normal = [0, 0, 1] }
outlets.out = { region = { shape = "cylinder", radius = 1, z = [0, 1] }, rate = 5000, to = "top" }
inlets.top.region = { shape = "box", min = [6, 1, 0.61], max = [9, 2, 0.68] }
solver = { step = 0.001, substeps = 7 }
stages = [{ duration = 1 }]
"""


def scree(work, *arguments, ranks=1, check=True):
    launcher = ["mpirun", "--oversubscribe", "-n", str(ranks)] if ranks > 1 else []
    allowed = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    command, environment = [*launcher, SCREE, *arguments], {**os.environ, **allowed}
    return subprocess.run(command, cwd=work, env=environment, check=check, capture_output=True)


def run(work, out, *options, threads=1, ranks=1):
    options = ["--out", out, "--backend", "cpu", "--threads", str(threads), *options]
    scree(work, "run", "scene.toml", *options, ranks=ranks)
    return json.loads((work / out / "summary.json").read_text("utf-8"))


@pytest.fixture(scope="module")
def bed():
    """A lattice that barely touches, in no order."""
    random = np.random.default_rng(1)
    sites = 0.03 + 0.06 * np.indices((280, 50, 10)).reshape(3, -1).T
    return random.permutation(sites + random.uniform(0, 2e-5, sites.shape))


@pytest.fixture(scope="module")
def work(tmp_path_factory, bed):
    work = tmp_path_factory.mktemp("large")
    np.savetxt(work / "bed.csv", bed, delimiter=",", header="x,y,z", comments="")
    (work / "scene.toml").write_text(SCENE, "utf-8")
    return work


def test_slabs_give_the_bits_of_whole_sweeps(work):
    one, two = (run(work, f"on{n}", "--max-steps", "3", threads=n) for n in (1, 2))
    assert one["inserted"] > 0
    assert one["state_hash"] == two["state_hash"]


def test_a_frame_that_ranks_wrote_reads_as_any_other(work, bed):
    run(work, "written", "--max-steps", "1", ranks=2)
    run(work, "written", "--resume", "--max-steps", "1", ranks=2)
    folder = (work / "written").rename(work / "moved")
    shares = sorted(folder.glob("frames/*-0-*.h5"))
    assert len(shares) == 3

    with Results(folder) as results:
        first, last = results.frame(0), results.frame(-1)
    assert_array_equal(first["position"], bed)
    assert_array_equal(first["id"], np.arange(COUNT))
    assert_array_equal(last["heat"], np.full(len(last["id"]), 7))
    with h5py.File(folder / "results.vtkhdf") as index:
        assert_array_equal(index["VTKHDF/Points"][-len(last["id"]) :], last["position"])
    reader = vtkHDFReader()
    reader.SetFileName(str(folder / "results.vtkhdf"))
    reader.Update()
    assert_array_equal(vtk_to_numpy(reader.GetOutput().GetPoints().GetData()), bed)
    export = ["export", "moved", "--format", "csv", "--frame", "0", "--output", "-"]
    rows = scree(work, *export).stdout.splitlines()
    assert_array_equal(np.loadtxt(rows[-100:], delimiter=",", usecols=(2, 3, 4)), bed[-100:])

    shares[1].unlink()
    assert b"missing or damaged" in scree(work, *export, check=False).stderr
    with Results(folder) as results, pytest.raises(OSError, match=shares[1].name):
        results.frame(0)
    run(work, "moved", "--force", "--max-steps", "0")
    assert not list(folder.glob("frames/*-*-*.h5"))
