"""Neutron transport through an exported bed, by OpenMC.

THE CROSS SECTIONS ARE MADE UP. They have two groups, and roughly the sizes that graphite and
homogenised pebble fuel have. They show how the codes are coupled, and say nothing of a reactor.
"""

import tempfile
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import openmc
from numpy.typing import NDArray

GROUPS = openmc.mgxs.EnergyGroups([0.0, 1.86, 2e7])  # eV
REFLECTOR = 60.0  # its thickness, cm
LATTICE_PITCH = 15.0  # cm; the lattice only speeds up the tracking


def cross_sections(
    name: str, graphite: float, absorption: list[float], fission: list[float]
) -> Any:
    """From a share of graphite's scattering. All are per cm, with the fast group first."""
    data = openmc.XSdata(name, GROUPS)
    data.order = 0
    # From the row's group to the column's.
    scattering = graphite * np.array([[0.30, 0.004], [0.0, 0.38]])
    data.set_scatter_matrix(scattering[:, :, np.newaxis])
    data.set_total(scattering.sum(axis=1) + absorption)
    data.set_absorption(absorption)
    if any(fission):
        data.set_fission(fission)
        data.set_nu_fission(2.43 * np.array(fission))
        data.set_chi([1.0, 0.0])
    return data


def library(bins: Sequence[float]) -> Any:
    """Reflector, coolant, and fuel at the middle of each burnup bin, named as in the export."""
    all_data = openmc.MGXSLibrary(GROUPS)
    all_data.add_xsdata(cross_sections("reflector", 1.0, [1e-5, 3e-4], [0.0, 0.0]))
    # OpenMC 0.15.3 crashes on a void in its multigroup mode.
    all_data.add_xsdata(cross_sections("helium", 1e-3, [1e-9, 1e-9], [0.0, 0.0]))
    for number, burnup in enumerate(np.convolve(bins, [0.5, 0.5], "valid")):
        fission = 0.012 * np.exp(-burnup / 80)
        absorption = [8e-4, 1.17 * fission + 1e-3 + 2e-5 * burnup]
        all_data.add_xsdata(cross_sections(f"fuel_b{number}", 1.0, absorption, [3e-4, fission]))
    return all_data


def material(name: str) -> Any:
    made = openmc.Material(name=name)
    made.set_density("macro", 1.0)
    made.add_macroscopic(name)
    return made


def inside(profile: NDArray[np.float64]) -> Any:
    """The cylinders and cones that a rising line of radii and heights sweeps about the z axis."""
    planes = [openmc.ZPlane(z) for z in profile[:, 1]]
    slices = []
    for ((r0, z0), (r1, z1)), (below, above) in zip(
        pairwise(profile), pairwise(planes), strict=True
    ):
        slope = (r1 - r0) / (z1 - z0)
        side = openmc.ZCone(z0=z0 - r0 / slope, r2=slope**2) if slope else openmc.ZCylinder(r=r0)
        slices.append(+below & -above & -side)
    return openmc.Union(slices)


def geometry(pebbles: list[Any], profile: NDArray[np.float64]) -> Any:
    """The pebbles in the cavity that `profile` outlines, within a cylinder of reflector."""
    radius, bottom, top = profile[:, 0].max(), profile[0, 1], profile[-1, 1]
    cavity = inside(profile)
    outside = openmc.model.RightCircularCylinder(
        (0.0, 0.0, bottom - REFLECTOR),
        top - bottom + 2 * REFLECTOR,
        radius + REFLECTOR,
        boundary_type="vacuum",
    )
    # The lattice's faces must not lie in the cavity's.
    corner = np.array([-radius, -radius, bottom]) - 1.0
    shape = np.ceil(([radius, radius, top] - corner + 1.0) / LATTICE_PITCH).astype(int)
    lattice = openmc.model.create_triso_lattice(
        pebbles, corner, [LATTICE_PITCH] * 3, shape, material("helium")
    )
    reflector = openmc.Cell(fill=material("reflector"), region=-outside & ~cavity)
    return openmc.Geometry([openmc.Cell(fill=lattice, region=cavity), reflector])


def transport(
    bed: Path, profile: Sequence[Sequence[float]], bins: Sequence[float]
) -> tuple[float, NDArray[np.int64], NDArray[np.float64]]:
    """The multiplication factor, the pebbles' ids, and each one's share of the power.

    `bed` is an OpenMC export with a universe for each of the burnup `bins`, and `profile` is the
    vessel's, in metres from the bottom up.
    """
    openmc.reset_auto_ids()
    with h5py.File(bed) as file:
        ids, centers, radii = file["id"][:], file["center"][:], file["radius"][:]
        names = file["universes"].asstr()[:][file["universe"][:]]
    # The lattice copies a pebble into each element that it reaches. Its own material is what the
    # copies have in common, so the tally goes by that.
    fuels = [material(name) for name in names]
    pebbles = [
        openmc.model.TRISO(radius, openmc.Universe(cells=[openmc.Cell(fill=fuel)]), center)
        for radius, fuel, center in zip(radii, fuels, centers, strict=True)
    ]
    fissions = openmc.Tally()
    fissions.filters, fissions.scores = [openmc.MaterialFilter(fuels)], ["fission"]

    model = openmc.Model(geometry(pebbles, 100 * np.array(profile)), tallies=[fissions])
    model.settings = openmc.Settings(
        energy_mode="multi-group",
        particles=1000,
        batches=25,
        inactive=5,
        source=openmc.IndependentSource(
            space=openmc.stats.Box(centers.min(axis=0), centers.max(axis=0)),
            constraints={"fissionable": True},
        ),
        output={"summary": False, "tallies": False},
    )
    with tempfile.TemporaryDirectory() as folder:
        model.materials = openmc.Materials(model.geometry.get_all_materials().values())
        model.materials.cross_sections = Path(folder, "mgxs.h5")
        library(bins).export_to_hdf5(model.materials.cross_sections)
        with openmc.StatePoint(model.run(cwd=folder, output=False)) as result:
            power = result.tallies[fissions.id].mean.ravel()
            return result.keff.nominal_value, ids, power / power.sum()
