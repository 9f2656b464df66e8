"""A ratio of multilinear forms at every corner of a box at once, exactly.

Each parameter has an axis of its own, so a part of the formula costs only as much as the corners
of the parameters in it.
"""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from uncertc.runtime.scalars import NoClosedForm
from uncertc.runtime.sensitivity.effort import Effort
from uncertc.runtime.sensitivity.forms import is_linear
from uncertc.runtime.sensitivity.spans import Box, Span, enclose, spans_at
from uncertc.runtime.sensitivity.subject import Point
from uncertc.runtime.sensitivity.terms import Term
from uncertc.runtime.tables import objects

_UNAFFORDABLE = 60  # axes; the corners of far more would overflow a double
_AT_ONCE = 5  # operations on an array of corners that take as long as one on an interval


class _Quotients(NamedTuple):
    """Rationals or arrays of them, which are not divided out, as a denominator may be zero."""

    top: Any
    bottom: Any = None

    def __add__(self, other: Any) -> "_Quotients":
        top = _times(self.top, other.bottom) + _times(other.top, self.bottom)
        return _Quotients(top, _times(self.bottom, other.bottom))

    def __mul__(self, other: Any) -> "_Quotients":
        return _Quotients(self.top * other.top, _times(self.bottom, other.bottom))

    def __pow__(self, k: int) -> "_Quotients":
        sides = fmpq(1) if self.bottom is None else self.bottom, self.top
        return _Quotients(*(side ** abs(k) for side in sides[:: 1 if k < 0 else -1]))


def _times(a: Any, b: Any) -> Any:
    return b if a is None else a if b is None else a * b


class Corners:
    """Of `box`, for a rational term that is of degree one in each side that has any width."""

    def __init__(self, term: Term, box: Box) -> None:
        self.term, self.box = term, box
        self.names = [name for name, span in box.items() if span.width and name in term.names]

    @cached_property
    def cost(self) -> float:
        """In operations on intervals."""
        axes, bits = dict[Term, int](), {name: 1 << i for i, name in enumerate(self.names)}
        for part in self.term.program.order:
            if part.op in ("irrational", "power", "function", "max"):
                return math.inf
            own = bits.get(part.datum, 0) if part.op == "symbol" else 0
            axes[part] = axes[part.args[0]] | axes[part.args[-1]] if part.args else own
        return sum(1 << min(mask.bit_count(), _UNAFFORDABLE) for mask in axes.values()) / _AT_ONCE

    def extremes(self) -> list[Point]:
        """Where it is least and greatest. Beside a corner with 0/0 it is a mean of the others."""
        ((top, bottom),) = self.term.program.run(self)
        shape = [2] * len(self.names)
        top, bottom = (np.broadcast_to(x, shape).ravel() for x in (top, _times(bottom, fmpq(1))))
        valued = bottom != 0
        if top[~valued].any() or (bottom.min() < 0 < bottom.max()):
            raise NoClosedForm("it has a pole")
        places, values = np.flatnonzero(valued), top[valued] / bottom[valued]
        found = [values.argmin(), values.argmax()] if len(places) else []
        return [self._corner(np.unravel_index(places[i], shape)) for i in found]

    def _corner(self, ends: Any) -> Point:
        highs = {name for name, end in zip(self.names, ends, strict=True) if end}
        return {name: span.high if name in highs else span.low for name, span in self.box.items()}

    def leaf(self, term: Term) -> _Quotients:
        if term.op == "constant":
            return _Quotients(term.datum)
        span = self.box[term.datum]
        if not span.width:
            return _Quotients(span.low)
        shape = [1 + (name == term.datum) for name in self.names]
        return _Quotients(objects([span.low, span.high]).reshape(shape))

    def apply(self, term: Term, *values: Any) -> Any:
        raise AssertionError("its cost is infinite")

    def kept(self, value: _Quotients) -> _Quotients:
        return value


class _Abstraction:
    """Puts a new symbol, which has the same span, for each part that is not rational."""

    def __init__(self, box: Box) -> None:
        self._box, self.box = box, dict(box)

    def leaf(self, term: Term) -> Term:
        return self.apply(term) if term.op == "irrational" else term

    def apply(self, term: Term, *_: Term) -> Term:
        self.box[name := f"\0{len(self.box)}"] = enclose(term, self._box)
        return Term("symbol", (), name)

    def kept(self, value: Term) -> Term:
        return value


def sharper(term: Term, box: Box, effort: Effort) -> Span | None:
    """A span for a formula that is multilinear in its parts, without their being counted twice."""
    effort.spend(2 * len(term.program.order))
    (plain,) = term.program.run(parts := _Abstraction(box))
    corners = Corners(plain, parts.box)
    if _AT_ONCE * corners.cost > effort.left / len(box):
        return None
    if not all(is_linear(plain, name) for name in corners.names):
        return None
    effort.spend(int(corners.cost))
    return Span(*(enclose(plain, spans_at(point)).low for point in corners.extremes()))
