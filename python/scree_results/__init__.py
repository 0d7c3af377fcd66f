"""Reads a Scree result folder into NumPy arrays.

with Results("runs/htr10") as results:
    heights = results.frame(-1)["position"][:, 2]
    energy = results.series()["kinetic_energy"]
"""

import json
import math
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np
from numpy.typing import NDArray

FORMAT = 1


def _open_hdf5(path: Path) -> Any:
    """Opens a file that is never changed, also where the file system has no locks.

    Locks are tried first, since HDF5 will not have one file open both with and without them, and
    the caller may open it too.
    """
    try:
        return h5py.File(path, "r")
    except OSError as error:
        if "lock" not in str(error):
            raise
        return h5py.File(path, "r", locking=False)


class Results:
    """A result folder as it was when opened.

    Rows are read from the segments themselves, so a missing segment is an error here, where
    the index's virtual datasets would give NaN.
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self._index = _open_hdf5(self.folder / "results.vtkhdf")
        if self._index.attrs["format"] != FORMAT:
            self._index.close()
            raise ValueError(f"{self.folder} is not in result format {FORMAT}")
        self._segments: NDArray[Any] = self._index["segments"][:]
        #: `time`, `step` and `bodies` of each frame.
        self.frames: NDArray[Any] = self._index["frames"][:]
        #: The lists that indices refer to: `kinds`, `walls`, `parts`, `joints` and so on.
        self.names: dict[str, list[str]] = json.loads(self._index["names"][()])
        #: The scene as it ran, with overrides applied and defaults spelled out.
        self.scene: dict[str, Any] = tomllib.loads(self._index["scene"][()].decode())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._index.close()

    def __len__(self) -> int:
        return len(self.frames)

    def __iter__(self) -> Iterator[dict[str, NDArray[Any]]]:
        """The frames in order. Only one is held at a time."""
        return (self.frame(number) for number in range(len(self)))

    def summary(self) -> dict[str, Any]:
        """`summary.json` as it is now."""
        summary: dict[str, Any] = json.loads((self.folder / "summary.json").read_bytes())
        return summary

    def frame(self, number: int) -> dict[str, NDArray[Any]]:
        """`position` and the point data of one frame, in id order. -1 is the last frame."""
        number = range(len(self.frames))[number]
        ends = np.cumsum(self._segments["frames"])
        holder = int(np.searchsorted(ends, number, side="right"))
        first = int(ends[holder] - self._segments["frames"][holder])
        start = int(self.frames["bodies"][first:number].sum())
        rows = slice(start, start + int(self.frames["bodies"][number]))
        with self._open(self._segments[holder]) as segment:
            arrays = {name: data[rows] for name, data in segment["VTKHDF/PointData"].items()}
            return {"position": segment["VTKHDF/Points"][rows], **arrays}

    def series(self) -> NDArray[Any]:
        """One record for each step, or for each `output.series_every`."""
        return self._joined("series")

    def wall_loads(self) -> NDArray[Any]:
        """`force` and `torque` records, indexed by step and wall."""
        return self._joined("wall_loads")

    def work(self) -> NDArray[Any]:
        """What `walls` and `motors` did in each record, in J. NaN where the run did not keep it."""
        dtype = np.dtype([("walls", "f8"), ("motors", "f8")])
        parts = [np.empty(0, dtype)]
        for entry in self._segments:
            with self._open(entry) as segment:
                unknown = np.full(entry["samples"], np.nan, dtype)
                parts.append(segment["work"][:] if "work" in segment else unknown)
        return np.concatenate(parts)

    def poses(self) -> NDArray[Any]:
        """`position`, `orientation`, `velocity` and `spin` records, indexed by frame and part."""
        return self._joined("poses")

    def parts(self) -> NDArray[Any]:
        """Those and the loads on each part, indexed by step and part."""
        return self._joined("parts")

    def joints(self) -> NDArray[Any]:
        """`coordinate`, `speed`, `motor`, the reaction and more, indexed by step and joint."""
        return self._joined("joints")

    def part(self, name: str) -> NDArray[Any]:
        """The column of `parts()` for one part."""
        return self.parts()[:, self.names["parts"].index(name)]

    def joint(self, name: str) -> NDArray[Any]:
        """The column of `joints()` for one joint."""
        return self.joints()[:, self.names["joints"].index(name)]

    def plate(self, name: str) -> NDArray[Any]:
        """`position`, `velocity`, `strain` and `curvature`, indexed by frame, x and y."""
        grids: list[Any] = self.names.get("plates", [])
        nth = [grid["name"] for grid in grids].index(name)
        first = sum(math.prod(grid["points"]) for grid in grids[:nth])
        along, across = grids[nth]["points"]
        points = self._joined("plates")[:, first : first + along * across]
        return points.reshape(-1, across, along).swapaxes(1, 2)

    def triangles(self, wall: str) -> NDArray[Any]:
        """`force`, `impulse` and `wear` records of a wall, indexed by frame and triangle."""
        meshes: list[dict[str, int]] = json.loads(self._index["names"][()]).get("meshes", [])
        first = 0
        for mesh in meshes:
            if self.names["walls"][mesh["wall"]] == wall:
                return self._joined("triangles")[:, first : first + mesh["triangles"]]
            first += mesh["triangles"]
        raise ValueError(f"{wall!r} is not a wall with triangle_loads")

    def events(self) -> NDArray[Any]:
        """One record for each entry and exit."""
        return self._joined("events")

    def _joined(self, name: str) -> NDArray[Any]:
        parts = [self._index[name][:0]]
        for entry in self._segments:
            with self._open(entry) as segment:
                parts.append(segment[name][:])
        return np.concatenate(parts)

    def _open(self, entry: np.void) -> Any:
        path = self.folder / "frames" / f"{entry['number']:06}-{entry['step']}.h5"
        if path.stat().st_size != entry["bytes"]:
            raise OSError(f"{path} is damaged")
        segment = _open_hdf5(path)
        for share in segment["shares"][:] if "shares" in segment else []:
            file = path.with_name(f"{path.stem}-{share['index']}.h5")
            if file.stat().st_size != share["bytes"]:
                raise OSError(f"{file} is damaged")
        return segment
