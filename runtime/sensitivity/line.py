"""An answer along one parameter: open stretches with one formula each, and the points between."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, groupby
from typing import Any, NamedTuple

import sympy
from flint import fmpq

from uncertc.runtime import limits
from uncertc.runtime.errors import Diagnostic
from uncertc.runtime.formulas import brief
from uncertc.runtime.scalars import NoClosedForm
from uncertc.runtime.sensitivity.forms import Ratios, Written
from uncertc.runtime.sensitivity.spans import Span, at_point, enclose, spans_at
from uncertc.runtime.sensitivity.subject import Atlas, Piece, Point
from uncertc.runtime.sensitivity.terms import Term, constant
from uncertc.runtime.sensitivity.zeros import Spot, isolated, near, roots_in
from uncertc.runtime.symbolic.algebra import fraction, number
from uncertc.runtime.symbolic.ratio import Ratio
from uncertc.runtime.symbolic.roots import Roots, in_first_generator

NUDGES = fmpq(1, 10**15), fmpq(1, 10**30)  # of a stretch, to see where a formula is heading
_SETTLED = fmpq(1, 10**3)


class Stretch(NamedTuple):
    """An open interval or, if its ends are the same, a point."""

    low: Spot
    high: Spot
    piece: Piece

    @property
    def is_point(self) -> bool:
        return self.low is self.high


class Value(NamedTuple):
    """A formula at a place. Without a `span` it is infinite, with the sign of `infinity`."""

    span: Span | None
    at: dict[str, Spot]
    term: Term | None = None  # None if only the span is known
    infinity: int = 0

    @classmethod
    def of(cls, term: Term, point: Point) -> "Value":
        return cls(at_point(term, point), {name: Spot(x) for name, x in point.items()}, term)

    @property
    def rank(self) -> tuple[int, fmpq]:
        return self.infinity, self.span.middle if self.span else fmpq(0)

    def meets(self, other: "Value") -> bool:
        if self.span and other.span:
            return bool(self.span.low <= other.span.high and other.span.low <= self.span.high)
        return self.infinity == other.infinity

    def __float__(self) -> float:
        if self.span is None:
            return self.infinity * math.inf
        return as_float(self.span.middle) if self.span.sign else 0.0

    def exact(self) -> Any:
        if self.span is None:
            return self.infinity * sympy.oo
        if not self.span.width:
            return number(self.span.low)
        if self.term is None:
            raise NoClosedForm("it is known only between very close bounds")
        return Written({name: self.at[name].exact() for name in self.term.names}).of(self.term)


def runs_away(far: Value, close: Value) -> bool:
    """Whether a formula is heading for infinity, by its values at the two `NUDGES`."""
    a, b = far.rank[1], close.rank[1]
    return bool(abs(b) > abs(a) and abs(b - a) > _SETTLED * abs(b))


def as_float(value: fmpq) -> float:
    return float(number(value))


class Line:
    """Through `point`, with `name` running over `whole`."""

    def __init__(self, atlas: Atlas, name: str, point: Point, whole: Span) -> None:
        self.atlas, self.name, self.point, self.whole = atlas, name, point, whole
        self.low = Spot(whole.low)
        self.high = Spot(whole.high) if whole.width else self.low
        self._ratios, self._roots = Ratios([name], point, atlas.effort), Roots()
        self._rational: dict[Term, Ratio | None] = {}
        self._zeros: dict[Term, list[Spot]] = {}
        self.compared: dict[int, list[Value]] = {}  # by `highest`, for each side

    @cached_property
    def stretches(self) -> list[Stretch]:
        """The open ones, in order."""
        found, gaps = list[Stretch](), [(self.low, self.high)] * (self.low is not self.high)
        for _ in range(8 * limits.SYMBOLIC_PIECES):
            if not gaps:
                return sorted(found, key=lambda stretch: stretch.low.near)
            a, b = gaps.pop()
            piece = self.atlas.piece_at({**self.point, self.name: (x := a.towards(b)).near})
            low, high = self._around(x, piece, a, b)
            found += [Stretch(low, high, piece)] * (low is not high)
            gaps += [gap for gap in ((a, low), (high, b)) if gap[0] is not gap[1]]
        raise NoClosedForm(f"it has more than {limits.SYMBOLIC_PIECES} pieces")

    @cached_property
    def everything(self) -> list[Stretch]:
        """The stretches with the points at their ends, in order."""
        found = [self._point(self.low, self.stretches[:1])]
        for i, stretch in enumerate(self.stretches):
            found += stretch, self._point(stretch.high, self.stretches[i : i + 2])
        return found

    def _around(self, x: Spot, piece: Piece, low: Spot, high: Spot) -> tuple[Spot, Spot]:
        """Rational conditions go first, as the others may have no value beyond them."""
        terms = [condition.term for condition in piece.conditions]
        for term in sorted(terms, key=lambda term: self.ratio(term) is None):
            for zero in self.zeros(term, low, high):
                if zero.meets(x):
                    return x, x
                if low.before(zero) and zero.before(high):
                    low, high = (zero, high) if zero.before(x) else (low, zero)
        return low, high

    def _point(self, x: Spot, beside: list[Stretch]) -> Stretch:
        if not x.radius:
            return Stretch(x, x, self.atlas.exactly_at({**self.point, self.name: x.near}))
        # No solver can be run at an irrational point, so it goes with a neighbour.
        pieces = [stretch.piece for stretch in beside]
        answered = [piece for piece in pieces if piece.ends]
        if closed := [piece for piece in answered if piece.holds(self._box(x), self.atlas.effort)]:
            return Stretch(x, x, closed[0])
        if len(answered) == 2:
            left, right = (self.limit(s.piece.ends[0], s, x) for s in beside)
            if left.span and left.meets(right):
                return Stretch(x, x, pieces[0])
        return Stretch(x, x, Piece((), ()))

    def ratio(self, term: Term) -> Ratio | None:
        if term not in self._rational:
            self._rational[term] = None
            with suppress(NoClosedForm, ZeroDivisionError):
                self._rational[term] = self._ratios.of(term)
        return self._rational[term]

    def is_zero(self, term: Term, low: Spot, high: Spot) -> bool:
        """Whether it is zero throughout. One that is not rational is tried at three places."""
        if (ratio := self.ratio(term)) is not None:
            return not ratio
        x = low.towards(high)
        try:
            return not any(self._span(term, at).sign for at in (x, low.towards(x), x.towards(high)))
        except ArithmeticError:
            return False

    def is_root(self, term: Term, x: Spot) -> bool:
        try:
            return not self._span(term, x).sign
        except ArithmeticError:  # a pole
            return False

    def zeros(self, term: Term, low: Spot, high: Spot) -> list[Spot]:
        """Its zeros and poles strictly between the two, in order; none if it is zero throughout."""
        effort = self.atlas.effort
        effort.spend(2)
        if (ratio := self.ratio(term)) is not None:
            if term not in self._zeros:
                polys = map(in_first_generator, (ratio.numerator, ratio.denominator))
                roots = (roots_in(poly, self.whole, self._roots, effort) for poly in polys)
                self._zeros[term] = sorted(chain(*roots), key=near)
            found = self._zeros[term]
        elif self.name not in term.names or self.is_zero(term, low, high):
            found = []
        else:
            found = isolated(term, self.name, self.point, Span(low.near, high.near), effort)
        return [zero for zero in found if low.before(zero) and zero.before(high)]

    def value(self, term: Term, x: Spot) -> Value:
        at = {name: Spot(value) for name, value in self.point.items()} | {self.name: x}
        return Value(self._span(term, x), at, term)

    def limit(self, term: Term, stretch: Stretch, end: Spot) -> Value:
        """What a formula tends to at one end of a stretch."""
        with suppress(ArithmeticError):
            return self.value(term, end)
        if (ratio := self.ratio(term)) is not None:  # in lowest terms, 0/0 has gone
            with suppress(ArithmeticError):
                top, bottom = map(self._polynomial, (ratio.numerator, ratio.denominator))
                return self.value(top / bottom, end)
        inwards = stretch.low.near + stretch.high.near - 2 * end.near
        far, close = (self.value(term, Spot(end.near + inwards * step)) for step in NUDGES)
        at, (a, b) = close.at | {self.name: end}, (far.rank[1], close.rank[1])
        if ratio is not None or runs_away(far, close):
            return Value(None, at, None, 1 if b > a else -1)
        return Value(Span(b - abs(b - a), b + abs(b - a)), at)

    def _candidates(self, side: int) -> Iterator[Value]:
        """All the places at which its height could be greatest. Those that it reaches go first."""
        for point in self.everything[::2]:
            if point.piece.ends:
                yield self.limit(point.piece.heights[side], point, point.low)
        for stretch in self.stretches:
            low, high, piece = stretch
            if piece.ends:
                height = piece.heights[side]
                for x in self.zeros(self._slope(height), low, high):
                    yield self.limit(height, stretch, x)
                yield from (self.limit(height, stretch, end) for end in (low, high))

    def highest(self, side: int) -> Value | None:
        best = None
        self.compared[side] = list(self._candidates(side))
        for value in self.compared[side]:
            if best is None or (value.rank > best.rank and not value.meets(best)):
                best = value
        return best

    def gaps(self) -> tuple[Diagnostic, ...]:
        """A warning, if there are places without an answer."""
        parts = groupby(self.everything, lambda stretch: bool(stretch.piece.ends))
        runs = [list(run) for answered, run in parts if not answered]
        if not runs:
            return ()
        ends = [[brief(fraction(x.near), 6) for x in (run[0].low, run[-1].high)] for run in runs]
        where = " or ".join(a if a == b else f"{a} to {b}" for a, b in ends)
        causes = [stretch.piece.cause for run in runs for stretch in run]
        return (left_out(f"{self.name} is {where}", next(filter(None, causes), None)),)

    def _span(self, term: Term, x: Spot) -> Span:
        """Raises ArithmeticError where it has no value."""
        self.atlas.effort.spend(len(term.program.order))
        if not x.radius:
            return at_point(term, {**self.point, self.name: x.near})
        with suppress(ArithmeticError):
            if (span := enclose(term, self._box(x))).is_tight:
                return span
        # A long formula magnifies even so small an interval, across which it is all but straight.
        spans = [self._span(term, Spot(at)) for at in (x.span.low, x.near, x.span.high)]
        low, high = min(span.low for span in spans), max(span.high for span in spans)
        if not (span := Span(2 * low - high, 2 * high - low)).is_tight:
            raise ZeroDivisionError
        return span

    def _slope(self, term: Term) -> Term:
        """Its derivative. As a ratio, that is far cheaper from the term's own than part by part."""
        slope = term.derivative(self.name)
        with suppress(NoClosedForm, ZeroDivisionError):
            self._rational[slope] = self._ratios.slope(term)
        return slope

    def _box(self, x: Spot) -> dict[str, Span]:
        return spans_at(self.point) | {self.name: x.span}

    def _polynomial(self, poly: Any) -> Term:
        total, x = constant(0), Term("symbol", (), self.name)
        for coefficient in reversed(in_first_generator(poly).coeffs()):
            total = total * x + constant(coefficient)
        return total


def left_out(where: str, cause: Diagnostic | None) -> Diagnostic:
    message = f"There is no answer where {where}, so that is left out."
    return Diagnostic("partial-range", f"{message} {cause.message}" if cause else message)
