"""How far a call advances."""

import math
from dataclasses import dataclass
from numbers import Real

from .errors import BadInput

#: The largest number that a scene may hold.
_LARGEST = 1e15


@dataclass(frozen=True)
class Span:
    #: `seconds`, `removed`, `days` or `steps`.
    measure: str
    amount: float

    @staticmethod
    def one_of(**given: float | None) -> "Span":
        spans = [Span(measure, amount) for measure, amount in given.items() if amount is not None]
        if len(spans) != 1:
            raise BadInput(f"advance takes one of {', '.join(f'{name}=' for name in given)}")
        measure, amount = spans[0].measure, spans[0].amount
        if not isinstance(amount, Real) or not 0 <= float(amount) <= _LARGEST:
            raise BadInput(
                f"cannot advance by {measure}={amount!r}; give a finite number, 0 or more"
            )
        if measure in ("removed", "steps") and amount != math.floor(amount):
            raise BadInput(f"cannot advance by {measure}={amount!r}; give a whole number")
        return Span(measure, float(amount))

    def after(self, surplus: "Span | None") -> "Span":
        """What is left of it, if the call before went too far by `surplus`.

        A surplus that would leave nothing is dropped, so that every call takes a step.
        """
        if surplus and surplus.measure == self.measure and surplus.amount < self.amount:
            return Span(self.measure, self.amount - surplus.amount)
        return self
