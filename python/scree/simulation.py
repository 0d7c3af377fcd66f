"""A scene in motion."""

import json
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native, arrays, ranks, routes
from .errors import BadInput, Failed
from .messages import with_messages
from .readings import Body, Joint, Plate
from .spans import Span

StrPath: TypeAlias = str | os.PathLike[str]


def _vectors(**named: ArrayLike) -> list[list[float]]:
    return [
        arrays.checked_values(one, (3,), f"the {name}", "").tolist() for name, one in named.items()
    ]


class Simulation:
    """A scene in motion, which a script advances, reads and changes.

    A call that is refused with `BadInput` changes nothing. On several ranks, each makes the same
    calls with the same arguments, and gets the same answers.
    """

    @with_messages
    def __init__(
        self,
        scene: StrPath | Mapping[str, Any],
        out: StrPath | None = None,
        overrides: Mapping[str, Any] | None = None,
        *,
        resume: bool = False,
        force: bool = False,
        threads: int | None = None,
        backend: Literal["auto", "cpu", "cuda"] = "auto",
    ) -> None:
        """Loads a scene file, or a dictionary with the same keys.

        `out` is the result folder; without one, nothing is written. `overrides` has dotted keys,
        as for `--set`. The other arguments are the options of `scree run`.
        """
        if threads is not None and not 1 <= threads <= 4096:
            raise BadInput(f"threads must be from 1 to 4096, not {threads}")
        if not isinstance(overrides, Mapping | None):
            raise BadInput(f'overrides must be a dictionary like {{"seed": 2}}, not {overrides!r}')
        #: The result folder in full, so that the script may change its own.
        self.out = None if out is None else Path(out).absolute()
        self._native = _native.Simulation(
            scene if isinstance(scene, Mapping) else os.fspath(scene),
            None if self.out is None else str(self.out),
            list((overrides or {}).items()),
            bool(resume),
            bool(force),
            threads,
            backend,
        )
        ranks.simulations.add(self._native)
        self._arrays, self._kinds = self._native.names()
        self._columns = [name for name in self._arrays if name not in arrays.BUILT_IN]
        self._is_open = True
        #: By how much the last call that advanced went beyond its span.
        self._surplus: Span | None = None
        #: What has last ended such a call, which it did on every rank.
        self._shared_error: BaseException | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        """Stores a checkpoint if there is a result folder, also after an exception."""
        # A checkpoint takes all ranks, and the script's own exception may be on this one alone.
        together = error is None or error is self._shared_error or ranks.size() == 1
        try:
            if self._is_open and self.out is not None and together:
                self.checkpoint()
        except Failed as failure:
            if error is None:
                raise
            if not isinstance(error, Failed):
                error.add_note(f"No checkpoint could be stored: {failure}")
        finally:
            self.close()

    def close(self) -> None:
        """Frees the memory and the result folder. It stores nothing."""
        self._native.close()
        self._is_open = False

    @property
    def time(self) -> float:
        """Simulated seconds."""
        return self._native.outcome()[1]

    @property
    def day(self) -> float:
        """Reactor days."""
        return self._native.outcome()[2]

    @property
    def steps(self) -> int:
        """Over all resumes."""
        return self._native.outcome()[3]

    @property
    def removed(self) -> int:
        """How many particles have left through outlets."""
        return self._native.outcome()[4]

    @property
    def finished(self) -> bool:
        """Whether the last stage has ended."""
        return self._native.outcome()[0]

    def summary(self) -> dict[str, Any]:
        """What `summary.json` would hold now. Nothing is stored."""
        summary: dict[str, Any] = json.loads(self._native.summary())
        return summary

    def scene(self) -> dict[str, Any]:
        """The scene with its overrides and changes, defaults spelled out and paths in full."""
        return tomllib.loads(self._native.scene())

    @with_messages
    def advance(
        self,
        seconds: float | None = None,
        *,
        removed: int | None = None,
        days: float | None = None,
        steps: int | None = None,
        exact: bool = False,
    ) -> None:
        """Goes on by simulated seconds, particles removed, reactor days or steps.

        It takes the steps that `scree run` would, through the stages and then with the settings of
        the last. It stops after the step that reaches the span, and what that went too far is
        taken off the next call's. With `exact`, the last step is cut short to end on time.
        """
        span = Span.one_of(seconds=seconds, removed=removed, days=days, steps=steps)
        if exact and seconds is None:
            raise BadInput("only a span in seconds can be exact")
        if exact:
            return self._advance("exactly", span.amount)
        span = span.after(self._surplus)
        start = self._reading(span.measure)
        self._advance(span.measure, span.amount)
        self._surplus = Span(span.measure, self._reading(span.measure) - start - span.amount)

    @with_messages
    def finish_stage(self) -> None:
        """Goes on to the end of the stage under way, if there is one."""
        if not self.finished:
            self._advance("stage", 0)

    @with_messages
    def run(self) -> None:
        """Goes on to the end of the last stage, as `scree run` does."""
        if not self.finished:
            self._advance("all", 0)

    def _reading(self, measure: str) -> float:
        reading: float = getattr(self, {"seconds": "time", "days": "day"}.get(measure, measure))
        return reading

    def _advance(self, measure: str, amount: float) -> None:
        before = self.steps
        try:
            self._native.advance(measure, amount)
        except BaseException as error:
            self._shared_error = error
            raise
        finally:
            if self.steps > before:
                self._surplus = None

    def burn(self, days: float) -> None:
        """Lets reactor days pass without a step, and without refuelling."""
        self._native.burn(days)

    def particles(self, *names: str) -> dict[str, NDArray[Any]]:
        """`id` and the named arrays, or else all, of the particles present, in id order."""
        return self._table(names or tuple(self._arrays), waiting=False)

    def waiting(self, *names: str) -> dict[str, NDArray[Any]]:
        """The same for those that have left and will come back. They have no place or motion."""
        scalars = tuple(name for name in self._arrays if name not in arrays.WIDTHS)
        return self._table(names or scalars, waiting=True)

    def _table(self, names: tuple[str, ...], waiting: bool) -> dict[str, NDArray[Any]]:
        ids = np.sort(np.frombuffer(self._native.ids(waiting), np.int64))
        return {"id": ids} | {name: self.read(name, ids) for name in names if name != "id"}

    def read(self, name: str, ids: ArrayLike) -> NDArray[Any]:
        """One array of these particles, in the order of `ids`. It is a copy."""
        ids = arrays.checked_ids(ids)
        values = np.frombuffer(self._native.read(name, ids.ravel()))
        values = values.reshape(arrays.shape_of(name, ids))
        if name == "kind":
            return np.asarray(np.array(self._kinds, str)[values.astype(int)])
        return values.astype(np.int64) if name == "passes" else values

    def write(self, name: str, ids: ArrayLike, values: ArrayLike) -> None:
        """Sets a field, a history, `velocity` or `spin`. A single number stands for all."""
        ids = arrays.checked_ids(ids)
        values = arrays.checked_values(
            values, arrays.shape_of(name, ids), f"the values of `{name}`"
        )
        self._native.write(name, ids.ravel(), values)

    def apply_forces(self, ids: ArrayLike, forces: ArrayLike) -> None:
        """Sets the forces on these particles' centres, N. Each acts until it is set again."""
        ids = arrays.checked_ids(ids)
        forces = arrays.checked_values(forces, (*ids.shape, 3), "the forces")
        self._native.apply_forces(ids.ravel(), forces)

    def events(self) -> dict[str, NDArray[Any]]:
        """The entries and exits during the last call that advanced, in their order."""
        return routes.table(self._native.events(self._columns), self._columns)

    def route(self, router: routes.Router | None) -> None:
        """Has `router` say where each particle goes, as it leaves through an outlet.

        It gets the event as a dictionary, and returns an inlet's name, a `Route`, `DISCARD`, or
        `None` for the scene's routes. If it raises, the particle waits outside, and is asked about
        again in the next step. `None` in place of a router gives all choices back to the scene.
        """
        if router is not None and not callable(router):
            raise BadInput(f"a router must be a function or None, not {router!r}")
        ask = None if router is None else routes.asking(router, self._columns)
        self._native.route(ask, self._columns)

    @overload
    def set(self, key: str, value: Any, /) -> None: ...
    @overload
    def set(self, changes: Mapping[str, Any], /) -> None: ...
    @with_messages
    def set(self, key: str | Mapping[str, Any], value: Any = None, /) -> None:
        """Changes a dotted key of the scene from the next step on, or several: all or none."""
        self._native.set(list(key.items()) if isinstance(key, Mapping) else [(key, value)])

    @with_messages
    def drive(self, motor: str, value: float, seconds: float = 0.0) -> None:
        """Takes a motor's position, speed, force or throttle to `value`, evenly over `seconds`."""
        self._native.drive(motor, value, seconds)

    def load_body(self, body: str, force: ArrayLike = 0, torque: ArrayLike = 0) -> None:
        """Sets a force on a free body's centre of mass and a torque, in world axes.

        They act besides the scene's loads, until they are set again.
        """
        vectors = _vectors(force=force, torque=torque)
        self._native.load_body(body, *vectors)

    def move_body(
        self,
        body: str,
        position: ArrayLike,
        orientation: ArrayLike,
        velocity: ArrayLike = 0,
        spin: ArrayLike = 0,
    ) -> None:
        """Gives a free body that no joint holds a new pose and motion, as `body` returns them.

        It moves on freely from there. Nothing is pushed out of its way, so move it by little.
        """
        turn = arrays.checked_values(orientation, (4,), "the orientation", "").tolist()
        self._native.move_body(
            body, turn, _vectors(position=position, velocity=velocity, spin=spin)
        )

    def body(self, name: str) -> Body:
        """The state and loads of the body of this name."""
        orientation, vectors = self._native.body(name)
        return Body(np.array(orientation), *np.array(vectors))

    def plate(self, name: str) -> Plate:
        """The shape and loads of the plate of this name."""
        (along, across), arrays, forces, (kinetic, elastic) = self._native.plate(name)
        position, velocity, strain, curvature = np.reshape(arrays, (4, across, along, 3)).swapaxes(
            1, 2
        )
        reaction, contact = np.array(forces)
        return Plate(position, velocity, strain, curvature, reaction, contact, kinetic, elastic)

    def joint(self, name: str) -> Joint:
        """The state and loads of the joint of this name."""
        (coordinate, speed, motor, passive), force, torque = self._native.joint(name)
        return Joint(coordinate, speed, motor, np.array(force), np.array(torque), passive)

    @with_messages
    def checkpoint(self) -> None:
        """Stores a checkpoint, the present state as a frame, and the summary."""
        self._save()

    @with_messages
    def export(self, format: str, output: StrPath, **options: Any) -> None:
        """Stores a checkpoint, and does `scree export`. `as_is=True` stands for `--as-is`."""
        self._command("export", {"format": format, "output": output} | options)

    @with_messages
    def report(self, **options: Any) -> None:
        """Stores a checkpoint, and does `scree report`."""
        self._command("report", options)

    def _save(self) -> Path:
        if self.out is None:
            raise BadInput("checkpoints, exports and reports need a result folder; give `out`")
        self._native.save()
        return self.out

    def _command(self, command: str, options: Mapping[str, Any]) -> None:
        words = []
        for name, value in options.items():
            option = f"--{name.replace('_', '-')}"
            if value is True:
                words.append(option)
            elif isinstance(value, str | os.PathLike):
                words.append(f"{option}={os.fspath(value)}")
            elif value is not None and value is not False:
                words.append(f"{option}={','.join(map(str, np.ravel(value).tolist()))}")
        self._native.command([command, str(self._save()), *words])
