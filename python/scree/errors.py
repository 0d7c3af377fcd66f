"""What Scree raises and warns of."""


class Error(Exception):
    """The base of Scree's exceptions."""


class BadInput(Error, ValueError):
    """The scene, a file that it names or an argument is at fault. Nothing has changed."""


class Stalled(Error, RuntimeError):
    """A call would never end, as when an outlet has jammed. The simulation can go on."""


class Failed(Error, RuntimeError):
    """The input was acceptable, but the simulation could not go on."""


class SimulationWarning(UserWarning):
    """What the command would print as a warning."""
