"""Checks the arrays that a script passes, and shapes those that it gets."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import BadInput

#: The arrays with several numbers for a particle. One that waits outside has none of them.
WIDTHS = {"position": 3, "velocity": 3, "spin": 3, "orientation": 4}

#: The arrays that are neither a history nor a field.
BUILT_IN = {*WIDTHS, "radius", "mass", "kind", "passes"}


def _numbers(given: ArrayLike, what: str) -> NDArray[Any]:
    try:
        array = np.asarray(given)
    except ValueError as error:
        raise BadInput(f"{what} must be an array of one shape: {error}") from None
    if array.dtype.kind not in "biuf":
        raise BadInput(f"{what} must be real numbers, not of the type {array.dtype}")
    if np.ma.is_masked(given):
        raise BadInput(f"{what} must have no masked entries")
    return array


def checked_ids(given: ArrayLike) -> NDArray[np.uint64]:
    """One id or a list of them, in the shape in which they were given."""
    ids = _numbers(given, "the ids")
    if ids.dtype.kind == "b":
        raise BadInput('the ids must be whole numbers, not a mask; pass bed["id"][mask]')
    if ids.ndim > 1:
        raise BadInput(f"the ids must be a list, not an array of the shape {ids.shape}")
    with np.errstate(invalid="ignore"):
        whole = ids.astype(np.uint64)
    unknown = ids[(ids < 0) | (whole != ids)]
    if unknown.size:
        raise BadInput(f"there is no particle with the id {unknown[0]}")
    return whole


def shape_of(name: str, ids: NDArray[np.uint64]) -> tuple[int, ...]:
    return (*ids.shape, WIDTHS[name]) if name in WIDTHS else ids.shape


def checked_values(
    given: ArrayLike, shape: tuple[int, ...], what: str, why: str = " for these ids"
) -> NDArray[np.float64]:
    """In one row. A single number stands for all."""
    values = _numbers(given, what)
    if values.shape not in (shape, ()) and (values.size or 0 not in shape):
        raise BadInput(f"{what} must have the shape {shape}{why}, not {values.shape}")
    return np.resize(values.astype(np.float64), shape).ravel()
