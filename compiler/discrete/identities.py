"""Whether a row with parameters sums to 1 for all their values."""

import random
from fractions import Fraction

from uncertc.compiler.document import Node
from uncertc.runtime.errors import first_few
from uncertc.runtime.formulas import Formula, Fractions, brief, evaluate, parameters_in
from uncertc.runtime.parameters import Binding

_ROOT_ERROR = Fraction(1, 10**40)  # irrational powers are not exact
_POINTS = 4
_SHOWN = 8


class Identities:
    """A formula that is zero at random points is zero everywhere (Schwartz, 1980).

    The points lie near the declared values, and serve all the rows of a model.
    """

    def __init__(self, binding: Binding) -> None:
        self._binding, self._placed = binding, set[str]()
        self._points: list[dict[str, Fraction]] = [{} for _ in range(_POINTS)]

    def require_zero(self, miss: Formula, row: Node, title: str) -> None:
        """`miss` is 1 minus the sum of the row."""
        names = first_few(parameters_in(miss), _SHOWN)
        if abs(declared := self._binding.value(miss, row.place())) > _ROOT_ERROR:
            fault = (
                f"sums to {brief(1 - declared)}, not 1. With parameters it must sum to 1 exactly"
            )
        elif not (elsewhere := self._nearby(miss)):
            fault = f"cannot be shown to sum to 1 for other values of {names}"
        elif max(map(abs, elsewhere)) > _ROOT_ERROR:
            fault = f"sums to 1 only for some values of {names}"
        else:
            return
        raise row.error("row-sum", f"{title} {fault}. Write `rest` for one cell.")

    def _nearby(self, formula: Formula) -> list[Fraction]:
        """Its value at each point where it has one."""
        for name, parameter in self._binding.inputs(formula, self._placed).items():
            self._placed.add(name)
            rng = random.Random(name)
            for i, point in enumerate(self._points):
                if not parameter.derived:
                    point[name] = _nudged(parameter.value, rng, inwards=i < 2)
                elif (value := _value(parameter.definition, point)) is not None:
                    point[name] = value
        return [value for point in self._points if (value := _value(formula, point)) is not None]


def _nudged(value: Fraction, rng: random.Random, inwards: bool) -> Fraction:
    """A probability that moves inwards stays in the domain of its roots."""
    sign = (1 if value <= 0 else -1) if inwards else rng.choice((-1, 1))
    return value + sign * (abs(value) or 1) * Fraction(rng.randrange(1, 10**6), 10**9 + 7)


def _value(number: Formula | Fraction, point: dict[str, Fraction]) -> Fraction | None:
    try:
        value: Fraction = evaluate(number, Fractions(point))
    except (ArithmeticError, KeyError):  # it has none here, or a parameter in it has none
        return None
    return value
