"""Terms that are given by a calculation, as monotone stretches.

The calculation runs once for a whole stretch, over forms. A comparison whose outcome changes on
the way cuts the stretch there, and each piece starts again.
"""

import operator
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any

from uncertc.runtime import limits
from uncertc.runtime.fuzzy.forms import Curved, Form, Polynomial, raised, value_of
from uncertc.runtime.fuzzy.joining import Joining, Stretch
from uncertc.runtime.fuzzy.parts import Part
from uncertc.runtime.fuzzy.search import root_between, too_intricate
from uncertc.runtime.scalars import Scalar, Scalars


def stretches(
    sets: Joining, low: Scalar, high: Scalar, calculate: Callable[["Along"], "_Value"]
) -> Iterator[Stretch]:
    """From left to right, with a knot wherever the calculation makes another choice."""
    pending, pieces = [(low, high)], 1
    while pending:
        if pieces > limits.FORMULA_PIECES:
            raise too_intricate(f"has more than the limit of {limits.FORMULA_PIECES} pieces")
        a, b = pending.pop()
        try:
            form = calculate(Along(sets, a, b)).form
        except _Cut as cut:
            pending += list(pairwise([a, *cut.args, b]))[::-1]
            pieces += len(cut.args)
        else:
            yield from monotone(sets, Stretch(a, b, Part(form, None)))


def monotone(sets: Joining, stretch: Stretch) -> Iterator[Stretch]:
    """Cut at its turning points, with a trend and a position for each piece."""
    low, high, (form, trend, position) = stretch
    if trend == 0 or position:
        yield stretch
        return
    scalars = sets.scalars
    if isinstance(form, Polynomial):
        turns = form.turning_points(low, high)
    else:
        turns = sets.numerics.sharp_turns(form, low, high)
    for a, b in pairwise([low, *turns, high]):
        left = value_of(form, a, scalars)
        if (rise := scalars.minus(value_of(form, b, scalars), left)) == 0:
            yield Stretch(a, b, Part.level(left, scalars))
        else:
            sign = 1 if rise > 0 else -1
            yield Stretch(
                a, b, Part(form, sign, partial(_position, sets.scalars, form, sign, a, b))
            )


def _position(s: Scalars, form: Form, sign: int, low: Scalar, high: Scalar, y: Scalar) -> Scalar:
    if isinstance(form, Polynomial):
        return ((form - y) * sign).rising_root(low, high)
    return root_between(lambda x: s.minus(value_of(form, x, s), y), low, high)


class _Cut(Exception):
    """Its arguments are the points."""


def _arithmetic(operation: Callable[[Any, Any], Any]) -> Any:
    return lambda self, other: _Value(self.along, operation(self.form, self.along.form(other)))


def _comparison(operation: Callable[[int, int], bool]) -> Any:
    return lambda self, other: operation(self.along.sign((self - other).form), 0)


class _Value:
    def __init__(self, along: "Along", form: Form) -> None:
        self.along, self.form = along, form

    __add__, __sub__, __mul__ = map(_arithmetic, (operator.add, operator.sub, operator.mul))
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def __neg__(self) -> "_Value":
        return _Value(self.along, -self.form)

    def __truediv__(self, other: Any) -> Any:
        if not self.along.sign(self.along.form(other)):
            raise ZeroDivisionError
        return self * self.along.applied(lambda s, value: 1 / value, other)


class Along(Scalars):
    """Functions of x on one stretch."""

    def __init__(self, sets: Joining, low: Scalar, high: Scalar) -> None:
        super().__init__(sets.scalars.binding)
        self.sets, self.plain, self.low, self.high = sets, sets.scalars, low, high
        self.x = self.of(Polynomial(self.plain, [low, sets.degrees.one], low))
        self._inside = low + (high - low) * 45 / 97  # unlikely to be where a form just touches 0

    def form(self, value: Any) -> Form:
        if isinstance(value, _Value):
            return value.form
        if isinstance(value, Polynomial | Curved):
            return value
        return Polynomial(self.plain, [value * self.sets.degrees.one])

    def of(self, value: Any) -> _Value:
        return _Value(self, self.form(value))

    def sign(self, form: Form) -> int:
        if isinstance(form, Polynomial):
            roots, value = form.roots(self.low, self.high), form.at(self._inside)
        else:
            roots, value = self.sets.numerics.sharp_roots(form, self.low, self.high)
        if roots:
            raise _Cut(*roots)
        return 1 if value > 0 else -1 if value < 0 else 0

    def applied(self, operation: Callable[..., Scalar], *args: Any) -> _Value:
        forms = list(map(self.form, args))
        if all(isinstance(form, Polynomial) and not form.degree for form in forms):
            return self.of(operation(self.plain, *(value_of(f, 0, self.plain) for f in forms)))
        for form in (form for form in forms if isinstance(form, Polynomial)):
            # However narrow a peak or a step is, it is where an argument turns or passes 0.
            self.sign(form)
            if turns := form.turning_points(self.low, self.high):
                raise _Cut(*turns)
        return self.of(Curved(operation, *forms))

    def constant(self, number: Fraction) -> Scalar:
        return self.of(self.plain.constant(number))

    def minus(self, a: Scalar, b: Scalar) -> Scalar:
        return a - b

    def magnitude(self, value: Scalar) -> Scalar:
        return value if value >= 0 else -value

    def power(self, base: Scalar, exponent: Scalar) -> Scalar:
        order = exponent.form
        if isinstance(order, Polynomial) and not order.degree:
            if (constant := order.coefficients[0]) > 0:
                self.sign(base.form)  # a root may start here
                return self.of(raised(base.form, constant, self.plain))
            if constant < 0:
                return self.of(1) / self.power(base, -exponent)
        return self.applied(lambda s, a, b: s.power(a, b), base, exponent)

    def function(self, name: str, value: Scalar) -> Scalar:
        return self.applied(lambda s, a: s.function(name, a), value)

    def floor(self, value: Scalar) -> Scalar:
        whole = self.plain.floor(value_of(value.form, self._inside, self.plain))
        if value < whole:  # they only tied at that point
            whole -= 1
        within = value >= whole and value < whole + 1  # which cuts it at each step
        self.require(within, "it is too large")
        return self.of(whole)
