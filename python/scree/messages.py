"""Hands the library's messages to `warnings` and `logging`."""

import functools
import logging
import warnings
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from . import _native
from .errors import SimulationWarning
from .ranks import rank

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def with_messages(call: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """All ranks come to the same messages, so the first alone passes them on."""

    @functools.wraps(call)
    def wrapper(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        try:
            return call(*arguments, **keywords)
        finally:
            for warns, text in _native.take_log():
                if rank() == 0 and warns:
                    warnings.warn(text, SimulationWarning, stacklevel=2)
                elif rank() == 0:
                    logging.getLogger("scree").info("%s", text)

    return wrapper
