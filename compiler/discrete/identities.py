"""Whether a row with parameters sums to 1 for all their values."""

import random
from fractions import Fraction

from uncertc.compiler.document import Node
from uncertc.runtime.errors import first_few
from uncertc.runtime.formulas import (
    Formula,
    Fractions,
    Number,
    brief,
    evaluate,
    parameters_in,
    rational_power,
)
from uncertc.runtime.parameters import Binding

_ROOT_ERROR = Fraction(1, 10**40)  # allowed only where a power had to be rounded
# Inwards, a probability stays in the domain of its roots. With 0 each parameter goes its own way.
_DIRECTIONS = 1, -1, 0, 0
_SHOWN = 8


class Identities:
    """A formula that is zero at random points is zero everywhere (Schwartz, 1980).

    The points lie near the declared values, and serve all the rows of a model.
    """

    def __init__(self, binding: Binding) -> None:
        self._binding, self._placed = binding, set[str]()
        self._points = [_Point() for _ in _DIRECTIONS]

    def require_zero(self, miss: Formula, row: Node, title: str) -> None:
        """`miss` is 1 minus the sum of the row."""
        names = first_few(parameters_in(miss), _SHOWN)
        if abs(declared := self._binding.value(miss, row.place())) > _ROOT_ERROR:
            fault = (
                f"sums to {brief(1 - declared)}, not 1. With parameters it must sum to 1 exactly"
            )
        elif not (verdicts := self._zero_nearby(miss)):
            fault = f"cannot be shown to sum to 1 for other values of {names}"
        elif not all(verdicts):
            fault = f"sums to 1 only for some values of {names}"
        else:
            return
        raise row.error("row-sum", f"{title} {fault}. Write `rest` for one cell.")

    def _zero_nearby(self, formula: Formula) -> list[bool]:
        """Whether it is zero, at each point where it has a value."""
        for name, parameter in self._binding.inputs(formula, self._placed).items():
            self._placed.add(name)
            rng = random.Random(name)
            for point, inwards in zip(self._points, _DIRECTIONS, strict=True):
                if parameter.derived:
                    point.define(name, parameter.definition)
                else:
                    point.define(name, _nudged(parameter.value, rng, inwards))
        found = filter(None, (point.value(formula) for point in self._points))
        return [abs(value) <= _ROOT_ERROR * rounded for value, rounded in found]


def _nudged(value: Fraction, rng: random.Random, inwards: int) -> Fraction:
    sign = (1 if value <= 0 else -1) * (inwards or rng.choice((-1, 1)))
    return value + sign * (abs(value) or 1) * Fraction(rng.randrange(1, 10**6), 10**9 + 7)


class _Point:
    def __init__(self) -> None:
        self._values, self._rounded = dict[str, Fraction](), set[str]()

    def define(self, name: str, number: Number) -> None:
        if found := self.value(number):
            self._values[name], rounded = found
            if rounded:
                self._rounded.add(name)

    def value(self, number: Number) -> tuple[Fraction, bool] | None:
        """With whether it is rounded. None if it has none here, or a parameter in it has none."""
        try:
            value = evaluate(number, field := _Watched(self._values))
        except (ArithmeticError, KeyError):
            return None
        return value, field.rounded or not self._rounded.isdisjoint(parameters_in(number))


class _Watched(Fractions):
    rounded = False

    def power(self, base: Fraction, exponent: Fraction) -> Fraction:
        if (exact := rational_power(base, exponent)) is not None:
            return exact
        self.rounded = True
        return super().power(base, exponent)
