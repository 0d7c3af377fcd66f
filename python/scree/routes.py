"""Entries and exits, and the routes that a script chooses for the exits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .errors import BadInput

if TYPE_CHECKING:
    from ._native import Answer, Row

#: What every event has before its histories and fields.
_KEYS: dict[str, type] = {
    "time": float,
    "day": float,
    "event": str,
    "place": str,
    "id": int,
    "kind": str,
    "passes": int,
    "position": float,
}


@dataclass(frozen=True)
class Route:
    """Where a particle goes that has left through an outlet. The names are a scene's."""

    #: The inlet; without one it is discarded.
    to: str | None
    _: KW_ONLY
    #: Discards it, and sends a fresh one of this kind to the inlet in its place.
    replace: str | None = None
    #: The reactor days that it spends outside.
    wait: float = 0.0


#: Out of the scene for good.
DISCARD = Route(None)

Router: TypeAlias = Callable[[dict[str, Any]], Route | str | None]


def table(rows: Sequence[Row], columns: Sequence[str]) -> dict[str, NDArray[Any]]:
    """The events as an array for each of their keys."""
    arrays: dict[str, NDArray[Any]] = {
        key: np.array([row[index] for row in rows], dtype)
        for index, (key, dtype) in enumerate(_KEYS.items())
    }
    arrays["position"] = arrays["position"].reshape(len(rows), 3)
    values = np.array([row[-1] for row in rows], float).reshape(len(rows), len(columns))
    return dict(zip(columns, values.T, strict=True)) | arrays


def asking(router: Router, columns: Sequence[str]) -> Callable[[Row], Answer]:
    """The router as the compiled module calls it."""

    def ask(row: Row) -> Answer:
        particle = dict(zip(columns, row[-1], strict=True)) | dict(zip(_KEYS, row, strict=False))
        match router(particle | {"position": np.array(particle["position"])}):
            case None:
                return None
            case str(inlet):
                return inlet, None, 0.0
            case Route(to=inlet, replace=kind, wait=days):
                return inlet, kind, days
            case other:
                raise BadInput(
                    f"cannot route particle {particle['id']}: the router returned {other!r}; "
                    "return an inlet's name, a Route, DISCARD or None"
                )

    return ask
