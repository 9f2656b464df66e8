"""The maximum of one continuous formula over a box, by branch and bound on intervals."""

import heapq
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from flint import fmpq

from uncertc.runtime.scalars import NoClosedForm
from uncertc.runtime.sensitivity.corners import Corners, sharper
from uncertc.runtime.sensitivity.effort import Effort
from uncertc.runtime.sensitivity.forms import core, is_fractional, is_linear, is_monotone
from uncertc.runtime.sensitivity.line import NUDGES, Value, runs_away
from uncertc.runtime.sensitivity.signs import FEW, Trends, rational_sign
from uncertc.runtime.sensitivity.spans import Box, Span, enclose, enclose_all, spans_at
from uncertc.runtime.sensitivity.subject import Condition, Piece, Point
from uncertc.runtime.sensitivity.terms import Program, Term
from uncertc.runtime.sensitivity.zeros import Spot

TOLERANCE = fmpq(1, 10**13)  # relative, between a bound and a value that is reached
_PATIENCE = 50  # boxes, after which the slopes are multiplied out
_LONG = 1500  # parts, from which on a formula has long numbers too, and each operation is slow


class Extreme(NamedTuple):
    """A value that is reached or approached. Nothing is above `bound` or, without one, above it."""

    value: Value
    bound: fmpq | None = None


class Search:
    """A side of the box on which the formula is monotone is cut down to its ends."""

    def __init__(self, term: Term, whole: Box, effort: Effort) -> None:
        self.term, self.whole, self._effort = term, whole, effort
        self.names = [name for name in whole if name in term.names]
        self._weight = 3 if len(term.program.order) > _LONG else 1
        effort.spend(len(self.names) * len(term.program.order))
        self.monotone = {name for name in self.names if is_monotone(term, name)}
        self._program = Program([term, *map(term.derivative, self.names)])
        self._centre = {name: span.middle for name, span in whole.items()}
        self.best = self._value(self._centre)
        self._scale = abs(self.best.rank[1])
        self._beside_gaps: list[fmpq] = []  # its values next to corners where it has none
        self._trends: Trends | None = None

    def highest(self, enough: fmpq | None = None) -> Extreme:
        """With `enough`, it only settles whether anything is above that."""
        order, bound = count(), None
        pending: list[tuple[int, fmpq, int, Box, str]] = []
        boxes = [self._trimmed()]
        for divided in count():
            if divided == _PATIENCE and len(self.names) <= FEW:
                self._trends = Trends(self.term, self.names, self._effort)
            for box in boxes:
                if found := self._bounded(box):
                    top, *rest = found
                    heapq.heappush(pending, (top is not None, -(top or 0), next(order), *rest))  # type: ignore[misc]
            if self.best.span is None:
                return Extreme(self.best)
            reached = self.best.span.high
            if not pending or (enough is not None and reached > enough):
                break
            known, depth, _, box, name = heapq.heappop(pending)
            if known and (-depth <= reached or (enough is not None and -depth < enough)):
                break
            close = known and -depth <= reached + TOLERANCE * max(abs(reached), self._scale)
            if close and name not in self.monotone:
                bound = -depth
                break
            boxes = [{**box, name: part} for part in self._parts(name, box[name])]
        if any(value > reached for value in self._beside_gaps):
            raise NoClosedForm("it grows towards a corner at which it has no value")
        return Extreme(self.best, bound)

    def _trimmed(self) -> Box:
        """The box, less the sides along which the sharpest bounds on the slopes show a trend."""
        box = dict(self.whole)
        for name in (name for name in self.names if name not in self.monotone):
            with suppress(ArithmeticError):
                slope = sharper(self.term.derivative(name), box, self._effort)
                if slope and (slope.low >= 0 or slope.high <= 0):
                    box[name] = Span(box[name].high if slope.low >= 0 else box[name].low)
        return box

    def _parts(self, name: str, span: Span) -> list[Span]:
        if name in self.monotone:
            return [Span(span.low), Span(span.high)]
        return [Span(span.low, span.middle), Span(span.middle, span.high)]

    def _bounded(self, box: Box) -> tuple[fmpq | None, Box, str] | None:
        """A bound, the part of the box that has its maximum, and the side to split next."""
        while open_ := [name for name in self.names if box[name].width]:
            self._spend(len(self._program.order))
            try:
                value, *spans = enclose_all(self._program, box)
            except ArithmeticError:
                if self._by_corners(box, open_):
                    return None
                return None, box, max(open_, key=lambda n: box[n].width / self.whole[n].width)
            slopes = dict(zip(self.names, spans, strict=True))
            signs = {name: slopes[name].sign or self._trend(name, box) for name in open_}
            if any(self._rises_beyond(name, box[name], sign) for name, sign in signs.items()):
                return None
            rising = {n: Span(box[n].high) for n in open_ if slopes[n].low >= 0 or signs[n] > 0}
            falling = {n: Span(box[n].low) for n in open_ if slopes[n].high <= 0 or signs[n] < 0}
            if not (rising or falling):
                rises = {name: slopes[name].size * box[name].width / 2 for name in open_}
                top = min(value.high, self._visit(box).high + sum(rises.values()))
                if top > self.best.rank[1] and self._by_corners(box, open_):
                    return None
                return top, box, max(open_, key=lambda n: (n in self.monotone, rises[n]))
            box = {**box, **rising, **falling}
        self._corner(box)
        return None

    def _trend(self, name: str, box: Box) -> int:
        if self._trends is None or not self._trends.cost:
            return 0
        self._spend(self._trends.cost // len(self.names))
        return self._trends.sign(name, box)

    def _rises_beyond(self, name: str, span: Span, sign: int) -> bool:
        """If so, the maximum is in another box."""
        whole = self.whole[name]
        return bool(sign and (span.high < whole.high if sign > 0 else span.low > whole.low))

    def _by_corners(self, box: Box, names: Sequence[str]) -> bool:
        """Settles a box, if that is cheaper than dividing it."""
        if not self.monotone.issuperset(names):
            return False
        corners = Corners(inner := core(self.term, names), box)
        if corners.cost > self._effort.left * 0.8:
            return False
        self._spend(len(names) * len(inner.program.order))
        if not all(is_fractional(inner, name) for name in names):
            return False
        self._effort.spend(int(corners.cost))
        for point in corners.extremes():
            self._corner(spans_at(point))
        return True

    def _corner(self, box: Box) -> None:
        try:
            self._visit(box)
        except ArithmeticError:
            far, close = (
                self._value({n: x.low + (self._centre[n] - x.low) * step for n, x in box.items()})
                for step in NUDGES
            )
            if runs_away(far, close) and close.rank > far.rank:
                self.best = Value(None, {n: Spot(x.low) for n, x in box.items()}, None, 1)
            self._beside_gaps.append(close.rank[1])

    def _visit(self, box: Box) -> Span:
        value = self._value({name: span.middle for name, span in box.items()})
        self.best = max(self.best, value, key=lambda each: each.rank)
        assert value.span is not None
        return value.span

    def _value(self, point: Point) -> Value:
        self._spend(len(self.term.program.order))
        return Value.of(self.term, point)

    def _spend(self, operations: int) -> None:
        self._effort.spend((operations + 20) * self._weight)


def doubts(piece: Piece, box: Box, inside: Point, effort: Effort) -> list[Value] | None:
    """None unless the piece holds throughout the box, or on all but some corners and faces.

    A corner of each such face is returned. That is enough for a ratio of multilinear forms, which
    is a weighted mean of its values at the other corners.
    """
    corners = []
    for condition in piece.conditions:
        if condition.relation == "==" and condition.term.names:
            return None
        if (lowest := _lowest(condition, box, inside, effort)) is None:
            continue
        if lowest.value.rank > (0, 0) or lowest.bound is not None:
            return None
        if condition.strict and not lowest.value.rank[1]:
            terms = [(is_linear, condition.term), *((is_monotone, end) for end in piece.ends)]
            effort.spend(sum(len(t.names) * len(t.program.order) for _, t in terms))
            if not all(test(term, name) for test, term in terms for name in term.names):
                return None
            corners.append(lowest.value)
    return corners


def _lowest(condition: Condition, box: Box, inside: Point, effort: Effort) -> Extreme | None:
    """The maximum of its negative, unless it plainly holds."""
    term = condition.term
    effort.spend(2 * len(term.program.order))
    if condition.relation == "!=" and enclose(term, spans_at(inside)).sign < 0:
        term = -term
    with suppress(ArithmeticError):
        if (low := enclose(term, box).low) > 0 or (low == 0 and not condition.strict):
            return None
    for part in term.program.order:  # a search takes it that there are no poles
        if part.op == "whole" and part.datum < 0:
            pole = _lowest(Condition(part.args[0], "!="), box, inside, effort)
            if pole and (pole.bound is not None or pole.value.rank >= (0, 0)):
                return pole._replace(bound=fmpq(0))
    if rational_sign(term, box, effort) > 0:
        return None
    return Search(-term, box, effort).highest(enough=fmpq(0)) if term.names else None
