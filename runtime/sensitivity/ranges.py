"""`range`: the least and the greatest value over the parameters' ranges, or else an error."""

import math
from contextlib import suppress
from fractions import Fraction
from typing import Any

from flint import fmpq

from uncertc.runtime.answers import Interval, Result
from uncertc.runtime.errors import Diagnostic, NoAnswerError
from uncertc.runtime.scalars import NoClosedForm
from uncertc.runtime.sensitivity.boxes import TOLERANCE, Extreme, Search, doubts
from uncertc.runtime.sensitivity.covering import Covering, can_be_covered
from uncertc.runtime.sensitivity.effort import Spent
from uncertc.runtime.sensitivity.line import Line, Value, as_float, left_out
from uncertc.runtime.sensitivity.rewriting import with_densities_once
from uncertc.runtime.sensitivity.spans import Span
from uncertc.runtime.sensitivity.subject import Atlas, Piece, Point, Subject, not_exact, spelt
from uncertc.runtime.symbolic.algebra import fraction, rational

SIDES = {"min": -1, "max": 1}
EXACT_TRIES = 3  # at showing that the best value so far is the maximum itself
# Shares of the effort that is left.
GLANCE = 0.02  # for showing that one formula holds, before a covering is tried
FIRST_SHARE = 0.2  # that each method gets, before either gets more
LAST_SHARE = 0.5  # for a method that has another to fall back on
COVERED_PARAMETERS = 8  # with more, a covering will not succeed where a search has failed
CLIMBS = 2  # along each parameter, from one start
# A bound that errs outwards stops at what the query can be at all.
_SCALES = dict.fromkeys(("p", "bel", "pl", "conflict", "degree"), (0.0, 1.0)) | {
    "cf": (-1.0, 1.0),
    "voi": (0.0, math.inf),
}


def answer(subject: Subject) -> Result:
    binding, only = subject.binding, subject.question.parameter
    ranged = [n for n in subject.names if binding.parameters[n].range and subject.span(n).width]
    names = [n for n in ranged if n not in binding.overrides and only in (None, n)]
    if not names:
        ends = subject.numbers(subject.ask({}, ()) if subject.symbolic else subject.declared)
        message = "No parameter is free to move in a declared range, so this is a single value."
        warnings = (Diagnostic("partial-range", message),) * (not ranged)
        return Result(
            Interval(min=ends[0], max=ends[-1]), None, subject.held(()), (), None, warnings
        )
    with subject.certifying("The range"):
        bounds = Bounds(subject, names)
        extremes = {key: bounds.highest(side) for key, side in SIDES.items()}
    value = Interval({key: _shown(subject, extremes[key], side) for key, side in SIDES.items()})
    if subject.settings.working is not None:
        from uncertc.runtime.sensitivity.derivation import range_steps

        subject.settings.working.extend(range_steps(subject, bounds, extremes, value))
    return Result(value, valid_when=subject.held(names), warnings=bounds.gaps())


def _shown(subject: Subject, extreme: Extreme, side: int) -> Any:
    value, bound = extreme
    if not subject.symbolic:
        goal = subject.question.text.partition("(")[0].strip().lower()
        low, high = _SCALES.get(goal, (-math.inf, math.inf))
        return (
            min(max(side * (float(value) if bound is None else as_float(bound)), low), high) + 0.0
        )
    try:
        return side * (value if bound is None else Value(Span(bound - 1, bound), {})).exact()
    except NoClosedForm as reason:
        raise not_exact(reason) from None


class Bounds:
    """By roots along one parameter. With more, by a search of one formula or a covering of many."""

    def __init__(self, subject: Subject, names: list[str]) -> None:
        self.subject, self.atlas = subject, Atlas(subject, names)
        self.effort = self.atlas.effort
        self.box = {name: subject.span(name) for name in names}
        self.start = subject.point(names)
        self.line = self._line(names[0], self.start) if len(names) == 1 else None
        self.covering: Covering | None = None
        self._gap: tuple[Point, Diagnostic | None] | None = None
        self._undecided = False  # whether a longer search might yet find a `whole`
        coverable = len(names) <= COVERED_PARAMETERS
        self.whole = None if self.line else self._whole(GLANCE if coverable else LAST_SHARE)
        self._undecided &= coverable

    def _whole(self, share: float) -> Piece | None:
        """One formula that is the answer wherever there is any."""
        for widened in (False, True):
            try:
                piece = self.atlas.unresolved if widened else self.atlas.here
                if widened and not any(p.op == "max" for p in piece.program.order):
                    break  # it is the same piece
                with self.effort.share(share):
                    corners = doubts(piece, self.box, self.start, self.effort)
                if corners is not None:
                    points = ({name: x.near for name, x in each.at.items()} for each in corners)
                    gaps = [(point, self.atlas.exactly_at(point).cause) for point in points]
                    if all(cause for _, cause in gaps):  # or else another piece is there
                        self._gap = next(iter(gaps), None)
                        return piece
            except (NoClosedForm, Spent, ArithmeticError, NoAnswerError):
                self._undecided = True
        return None

    def highest(self, side: int) -> Extreme:
        if self.line:
            best = self.line.highest(side)
            assert best is not None
            return Extreme(best)
        if self.whole is None and self._undecided:
            with suppress(NoClosedForm, Spent), self.effort.share(FIRST_SHARE):
                return self._covered(side, self.start)
            self.whole, self._undecided = self._whole(LAST_SHARE), False
        if self.whole is None:
            return self._covered(side, self.start)
        with suppress(NoClosedForm, Spent), self.effort.share(FIRST_SHARE):
            return self._either(self.whole, side)
        return self._either(self.whole, side)

    def _either(self, whole: Piece, side: int) -> Extreme:
        """Each method is quick where the other can be slow."""
        height = with_densities_once(whole.heights[side], self.box)
        coverable = can_be_covered(whole.heights[side])
        falls_back = coverable and len(self.box) <= COVERED_PARAMETERS
        try:
            with self.effort.share(LAST_SHARE if falls_back else 1):
                found = Search(height, self.box, self.effort).highest()
        except (NoClosedForm, Spent) as reason:
            if falls_back:
                with suppress(NoClosedForm, Spent):
                    return self._covered(side, self.start)
            raise reason from None
        if found.bound is None or not (coverable and self.subject.symbolic):
            return found
        with suppress(NoClosedForm, Spent), self.effort.share(LAST_SHARE):
            return self._covered(side, _short(found.value, 10**4))
        return found

    def gaps(self) -> tuple[Diagnostic, ...]:
        if self.line:
            return self.line.gaps()
        gap = self._gap or (self.covering and self.covering.gap)
        return (left_out(f"{spelt(gap[0])}, for one", gap[1]),) if gap else ()

    def _line(self, name: str, point: Point) -> Line:
        return Line(self.atlas, name, point, self.box[name])

    def _covered(self, side: int, start: Point) -> Extreme:
        """Climb, and ask the covering for a higher point, until there is none."""
        covering = self.covering = self.covering or Covering(self.atlas, self.box)
        best, ceiling = self._climb(side, start), None
        scale = abs(self._at(side, self.start).rank[1])
        for _ in range(EXACT_TRIES):
            if best.span is None:
                return Extreme(best)
            step = TOLERANCE * (max(best.span.size, scale) or 1)
            level = _tidy(best.span.high, step) if best.span.width else best.span.high
            if (point := covering.above(side, level)) is None:
                return Extreme(best, level if best.span.width else None)
            best = self._climb(side, point)
        while best.span is not None:  # bisection
            reached, size = best.span.high, max(best.span.size, scale) or fmpq(1)
            if ceiling is not None and ceiling - reached <= TOLERANCE * size:
                break
            step = size / 4 if ceiling is None else (ceiling - reached) / 4
            if (point := covering.above(side, level := _tidy(reached + step, step))) is None:
                ceiling = level
            else:
                best = self._climb(side, point)
        # The maximum is often at a simple point that is very near.
        with suppress(NoClosedForm, Spent), self.effort.share(LAST_SHARE):
            guess = self._climb(side, _short(best, 10**4))
            exact = guess.span is not None and not guess.span.width and guess.rank >= best.rank
            if exact and covering.above(side, guess.rank[1]) is None:
                return Extreme(guess)
        return Extreme(best, ceiling if best.span else None)

    def _at(self, side: int, point: Point) -> Value:
        if not (piece := self.atlas.piece_at(point)).ends:
            raise NoClosedForm(f"it has no answer at {spelt(point)}")
        return Value.of(piece.heights[side], point)

    def _climb(self, side: int, point: Point) -> Value:
        """To the highest point along each parameter in turn."""
        best = self._at(side, point)
        for name in [*self.box] * CLIMBS:
            value = self._line(name, point).highest(side) if best.span else None
            if value and value.rank > best.rank and not value.meets(best):
                best, point = value, _short(value, 10**20)
        return best


def _short(value: Value, denominator: int) -> Point:
    return {
        name: rational(fraction(x.near).limit_denominator(denominator))
        for name, x in value.at.items()
    }


def _tidy(level: fmpq, step: fmpq) -> fmpq:
    """A short rational, at most `step` above."""
    unit = rational(Fraction(2) ** (step.p.bit_length() - step.q.bit_length() - 1))
    return (level / unit).ceil() * unit
