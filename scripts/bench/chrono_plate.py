"""The swinging plate in Project Chrono's ANCF shells. It runs in a Python that has pychrono.

Usage: chrono_plate.py CASE.json

Prints the free corner's path, and the processor seconds of the steps, as JSON.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import pychrono as chrono
from pychrono import fea


def add_plate(system: Any, case: dict[str, Any]) -> Any:
    """Returns the node at the corner (x+, y-)."""
    (along, across), mesh = case["elements"], fea.ChMesh()
    sides = case["size"][0] / along, case["size"][1] / across
    material = fea.ChMaterialShellANCF(case["density"], case["young"], case["poisson"])
    nodes: dict[tuple[int, int], Any] = {}

    def node(i: int, j: int) -> Any:
        if (i, j) not in nodes:
            at = chrono.ChVector3d(i * sides[0], j * sides[1], 0)
            new = fea.ChNodeFEAxyzD(at, chrono.ChVector3d(0, 0, 1))
            new.SetFixed(i == 0)
            mesh.AddNode(nodes.setdefault((i, j), new))
        return nodes[i, j]

    for i in range(along):
        for j in range(across):
            element = fea.ChElementShellANCF_3423()
            element.SetNodes(node(i, j), node(i + 1, j), node(i + 1, j + 1), node(i, j + 1))
            element.SetDimensions(*sides)
            element.AddLayer(case["thickness"], 0, material)
            element.SetAlphaDamp(0)
            mesh.AddElement(element)
    system.Add(mesh)
    return nodes[along, 0]


def main() -> None:
    case = json.loads(Path(sys.argv[1]).read_text("utf-8"))
    system = chrono.ChSystemSMC()
    system.SetNumThreads(1, 1, 1)
    system.SetGravitationalAcceleration(chrono.ChVector3d(0, 0, -9.81))
    corner = add_plate(system, case)
    solver = chrono.ChSolverSparseLU()
    solver.LockSparsityPattern(True)
    system.SetSolver(solver)
    stepper = chrono.ChTimestepperHHT(system)
    stepper.SetAlpha(-0.2)
    stepper.SetMaxIters(30)
    stepper.SetRelTolerance(1e-3)
    stepper.SetAbsTolerances(1.0)
    stepper.SetStepControl(False)
    stepper.SetJacobianUpdateMethod(getattr(stepper, f"JacobianUpdate_{case['jacobian']}"))
    system.SetTimestepper(stepper)

    path, began = [], time.process_time()
    for _ in range(case["frames"]):
        for _ in range(round(case["every"] / case["step"])):
            system.DoStepDynamics(case["step"])
        at = corner.GetPos()
        path.append([at.x, at.y, at.z])
    print(json.dumps({"path": path, "seconds": time.process_time() - began}))


main()
