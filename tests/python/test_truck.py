"""The example that drives the truck, and what it needs of the package."""

import runpy

import numpy as np
import pytest
import scree

#: The front wheels drop on the floor of an empty, shallow ditch, and drive along it.
SHALLOW = {
    "particles.gravel.count": 0,
    "walls.floor.point": [0, 0, -0.04],
    "include.truck.position": [-1.3, 0, 0.449],
    "stages.fill.duration": 0.01,
}


def test_apart_the_truck_moves_as_in_one_solve(pytestconfig):
    drive = runpy.run_path(pytestconfig.rootpath / "python/examples/truck.py")["drive"]
    scene = str(pytestconfig.rootpath / "configs/soil/truck.toml")
    joint, apart = (
        np.array([chassis.position for _, chassis in drive(scene, 0.5, 2.5, interval, SHALLOW)])
        for interval in (None, 0.001)
    )
    assert joint[-1, 0] > -1.2
    # That is the overlap which a wheel of this width may have.
    assert np.abs(apart - joint).max() < 0.005 * 0.32


def test_a_script_loads_and_moves_a_body(tmp_path):
    scene = {
        "format": 1,
        "gravity": [0, 0, 0],
        "bodies": {"probe": {"mass": 2, "inertia": [1, 1, 1]}},
        "stages": [{"duration": 1}],
    }
    with scree.Simulation(scene, tmp_path) as sim:
        sim.move_body("probe", [0.1, 0, 0], [1, 0, 0, 0], velocity=[0, 0.5, 0])
        sim.load_body("probe", torque=[0, 0, 3])
        with pytest.raises(scree.BadInput, match=r"the force must have the shape \(3,\), not"):
            sim.load_body("probe", [1, 2])
        sim.advance(0.5, exact=True)
    with scree.Simulation(scene, tmp_path, resume=True) as sim:
        sim.advance(0.5, exact=True)
        assert sim.body("probe").position == pytest.approx([0.1, 0.5, 0])
        assert sim.body("probe").spin == pytest.approx([0, 0, 3])
