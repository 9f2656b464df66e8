"""Deciding whether an answer in pieces rises above some level anywhere in a box.

Each parameter in turn is swept as a line is. What was found over one sample holds over its
neighbours, until a resultant or a discriminant changes sign: a cylindrical algebraic covering
(Ábrahám, Davenport, England and Kremer, 2021).
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from flint import arb, fmpq, fmpq_poly

from uncertc.runtime.errors import Diagnostic
from uncertc.runtime.scalars import NoClosedForm
from uncertc.runtime.sensitivity.forms import Ratios
from uncertc.runtime.sensitivity.rewriting import antilog
from uncertc.runtime.sensitivity.signs import plain_sign
from uncertc.runtime.sensitivity.spans import Box, spans_at
from uncertc.runtime.sensitivity.subject import Atlas, Piece, Point, spelt
from uncertc.runtime.sensitivity.terms import Term
from uncertc.runtime.sensitivity.zeros import Spot, roots_in
from uncertc.runtime.symbolic.precision import working_bits
from uncertc.runtime.symbolic.ratio import Poly, Ratio
from uncertc.runtime.symbolic.roots import Roots

Polys: TypeAlias = dict[str, Poly]  # irreducible, by their text

_STEP = 40  # operations on intervals that take as long as one step here


class _Above(Exception):
    pass


class _Wall(NamedTuple):
    """The end of a stretch, and the polynomial that it is a root of."""

    spot: Spot
    poly: Poly


class _Cell(NamedTuple):
    """What was found holds while `polys` keep their signs and, if `closed`, up to their zeros."""

    polys: Polys
    closed: bool


def can_be_covered(height: Term) -> bool:
    parts = (antilog(height) or height).program.order
    return not any(part.op in ("irrational", "power", "function") for part in parts)


def _exp_below(level: fmpq) -> fmpq:
    """Short, as every resultant has it, but far closer than the tolerance of a bound."""
    with working_bits(64):
        return arb(level).exp().lower().fmpq()


class Covering:
    def __init__(self, atlas: Atlas, box: Box) -> None:
        self.atlas, self.names, self.spans = atlas, list(box), list(box.values())
        self.gap: tuple[Point, Diagnostic | None] | None = None  # a place without an answer
        self._ratios, self._roots = Ratios(self.names, {}, atlas.effort), Roots()
        self._cells: dict[Piece, _Cell] = {}
        self._heights: dict[tuple[Piece, int], tuple[Ratio, bool]] = {}  # and if of its exponential
        self._known: dict[str | tuple[str, str, int], Polys] = {}
        self._side, self._level = 1, fmpq(0)

    def above(self, side: int, level: fmpq) -> Point | None:
        """A point at which the height is above `level`, if there is any."""
        self._side, self._level = side, level
        try:
            self._cover([], False)
        except _Above as found:
            return dict(found.args[0])
        return None

    def _cover(self, prefix: list[fmpq], on_wall: bool) -> _Cell:
        """Of all the points that start with `prefix`, by polynomials in those parameters."""
        self._spend(1)
        if (k := len(prefix)) == len(self.names):
            return self._sample(dict(zip(self.names, prefix, strict=True)), on_wall)
        span, x = self.spans[k], self._ratios.ring.gen(k)
        first, last = (_Wall(Spot(end), x - end) for end in (span.low, span.high))
        gaps, polys, closed = [(first, last)], dict[str, Poly](), True
        walls, covered = [first, last], set[int]()
        while gaps:
            a, b = gaps.pop()
            cell = self._cover([*prefix, (sample := a.spot.towards(b.spot)).near], on_wall)
            roots, low, high = list(self._walls(cell, prefix)), a, b
            for root in roots:
                if low.spot.before(root.spot) and root.spot.before(high.spot):
                    low = low if sample.before(root.spot) else root
                    high = high if root.spot.before(sample) else root
            for wall in (low, high):
                if low is high or cell.closed or not any(wall.spot.meets(r.spot) for r in roots):
                    covered.add(id(wall))
            walls += [wall for wall in (low, high) if wall is not a and wall is not b]
            gaps += [gap for gap in ((a, low), (high, b)) if gap[0] is not gap[1]]
            polys |= self._projection(cell, [low, high], k)
            closed &= cell.closed
        for wall in walls:
            if id(wall) not in covered and not wall.spot.radius:
                polys |= self._projection(self._cover([*prefix, wall.spot.near], True), [wall], k)
        return _Cell(polys, closed)

    def _sample(self, point: Point, on_wall: bool) -> _Cell:
        piece = self.atlas.piece_at(point)
        if piece not in self._cells:
            self._cells[piece] = self._cell(piece)
        polys, closed = self._cells[piece]
        if not piece.ends:
            valid = all(margin.holds(spans_at(point)) for margin in self.atlas.margins)
            if valid and not on_wall:
                cause = piece.cause.message.rstrip(".") if piece.cause else ""
                raise NoClosedForm(f"it has no answer around {spelt(point)} ({cause})")
            self.gap = self.gap or (point, piece.cause)
            return _Cell(polys, False)
        if (key := (piece, self._side)) not in self._heights:
            inner = antilog(height := piece.heights[self._side])
            self._heights[key] = self._ratios.of(inner or height), inner is not None
        ratio, is_log = self._heights[key]
        rise = ratio - (_exp_below(self._level) if is_log else self._level)
        if rise.numerator(*point.values()) * rise.denominator(*point.values()) > 0:
            raise _Above(point)
        return _Cell(polys | self._factors(rise.numerator), closed)

    def _cell(self, piece: Piece) -> _Cell:
        polys, closed = dict[str, Poly](), True
        for condition in piece.conditions:
            ratio = self._ratios.of(condition.term)
            zeros, poles = self._factors(ratio.numerator), self._factors(ratio.denominator)
            polys |= zeros | poles
            closed &= not (poles or (zeros and condition.strict))
        return _Cell(polys, closed)

    def _walls(self, cell: _Cell, prefix: Sequence[fmpq]) -> Iterator[_Wall]:
        k = len(prefix)
        for poly in cell.polys.values():
            if poly.degrees()[k] > 0:
                terms = {int(p[k]): c for p, c in poly.subs(dict(enumerate(prefix))).terms()}
                own = fmpq_poly([terms.get(i, 0) for i in range(max(terms, default=0) + 1)])
                span, ends = self.spans[k], (self.spans[k].low, self.spans[k].high)
                spots = [
                    *roots_in(own, span, self._roots, self.atlas.effort),
                    *(Spot(x) for x in ends if not own(x)),
                ]
                yield from (_Wall(spot, poly) for spot in spots)

    def _projection(self, cell: _Cell, walls: Iterable[_Wall], k: int) -> Polys:
        """While these keep their signs, no root appears between the walls, or crosses one."""
        bounding = {str(wall.poly): wall.poly for wall in walls}
        found = {key: poly for key, poly in cell.polys.items() if poly.degrees()[k] < 1}
        for key, poly in (cell.polys | bounding).items():
            if poly.degrees()[k] > 0:
                for name, other in (bounding | {key: poly}).items():
                    if (pair := (key, name, k)) not in self._known:
                        self._known[pair] = self._meeting(poly, other, k)
                    found |= self._known[pair]
        return found

    def _meeting(self, poly: Poly, other: Poly, k: int) -> Polys:
        """Where two polynomials have a root in common, or one has a double root."""
        if poly == other and poly.degrees()[k] == 1:
            return {}
        own, its = poly.degrees(), other.degrees()
        degrees = (own[i] * its[k] + its[i] * own[k] for i in range(k))
        terms = min(math.prod(d + 1 for d in degrees), len(poly) ** its[k] * len(other) ** own[k])
        self._spend(int(terms * own[k] * its[k]) // 20)
        return self._factors(poly.discriminant(k) if poly == other else poly.resultant(other, k))

    def _factors(self, poly: Poly) -> Polys:
        """Those that may be zero in the box."""
        if (key := str(poly)) not in self._known:
            self._spend(len(poly) // 10)
            factors = [] if poly.is_constant() else poly.factor()[1]
            self._known[key] = {str(f): f for f, _ in factors if not self._sign(f, 6)}
        return self._known[key]

    def _sign(self, poly: Poly, depth: int) -> int:
        """The one that it plainly has throughout the box, or else 0."""
        if sign := plain_sign(poly, self.spans):
            return sign
        start = poly(*(span.low for span in self.spans))
        sign = int(start > 0) - int(start < 0)
        if not (sign and depth and 1 in (degrees := poly.degrees())):
            return 0
        span = self.spans[k := degrees.index(1)]
        ends = (poly.subs({k: end}) for end in (span.low, span.high))
        return sign if all(self._sign(end, depth - 1) == sign for end in ends) else 0

    def _spend(self, steps: int) -> None:
        self.atlas.effort.spend(steps * _STEP)
