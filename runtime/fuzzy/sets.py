"""The sets of terms, of statements and of conclusions."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.fuzzy.along import Along, monotone, stretches
from uncertc.runtime.fuzzy.degrees import Degrees
from uncertc.runtime.fuzzy.forms import Curved, Polynomial
from uncertc.runtime.fuzzy.joining import Joining, Set, Stretch, knots_of, tidied
from uncertc.runtime.fuzzy.model import (
    FIXED_HEDGES,
    INDEED,
    NOT,
    SELDOM,
    Clause,
    Conclusion,
    Operator,
    Statement,
)
from uncertc.runtime.fuzzy.norms import BENDS, POLYNOMIAL
from uncertc.runtime.fuzzy.parts import Part
from uncertc.runtime.fuzzy.shapes import (
    Calculated,
    Composite,
    Corner,
    Polyline,
    Shape,
    Smooth,
    leaves,
    no_value,
)
from uncertc.runtime.scalars import Scalar, in_pairs

if TYPE_CHECKING:
    from uncertc.runtime.fuzzy.numerics import Numerics

FAR = 1000  # for quadrature, a smooth term gets a further knot at every power of this many widths


class Sets(Joining):
    def __init__(
        self, degrees: Degrees, numerics: "Numerics | None", terms: dict[Clause, Set]
    ) -> None:
        """`terms` keeps the sets of clauses, for any other use with the same `degrees`."""
        super().__init__(degrees, numerics)
        self._terms = terms

    def of(self, statement: Statement) -> Set:
        if isinstance(statement, Clause):
            if statement not in self._terms:
                self._terms[statement] = self._hedged(statement)
            return self._terms[statement]
        parts, operators = list(map(self.of, statement.args)), self.degrees.system.operators
        if statement.op == "not":
            return self._bent(parts[0], NOT)
        return self.joined(
            operators.conjunction if statement.op == "and" else operators.disjunction, parts
        )

    def _hedged(self, clause: Clause) -> Set:
        degrees = self.degrees
        if not clause.hedges:
            return self._shaped(degrees.shape(clause), *degrees.range(clause.variable))
        inner, hedge = self.of(clause._replace(hedges=clause.hedges[:-1])), clause.hedges[-1]
        if hedge in FIXED_HEDGES:
            return self._bent(inner, hedge)
        exponent = degrees.exponent(hedge)
        return [Stretch(a, b, part.raised(exponent, self.scalars)) for a, b, part in inner]

    def _bent(self, inner: Set, bend: str) -> Set:
        scalars, one, half = self.scalars, self.degrees.one, self.degrees.half

        def mirrored(part: Part, upper: int) -> Part:
            if isinstance(part.form, Curved):  # one step deeper, however many hedges there are
                return part.bent(BENDS[bend], scalars)
            if upper:
                return mirrored(part.complement(one), 0).complement(one)
            if bend == SELDOM:
                return part.scaled(half).raised(half, scalars)
            return part.raised(2 * one, scalars).scaled(2 * one)

        if bend in (INDEED, SELDOM):
            return [Stretch(a, b, mirrored(p, k)) for a, b, p, k in self._bands(inner, [half])]
        if bend == NOT:
            return [Stretch(a, b, part.complement(one)) for a, b, part in inner]
        return [Stretch(a, b, part.bent(BENDS[bend], scalars)) for a, b, part in inner]

    def _shaped(self, shape: Shape, low: Scalar, high: Scalar) -> Set:
        if isinstance(shape, Composite):
            return self._composed(shape, *(self._shaped(s, low, high) for s in shape.shapes))
        if isinstance(shape, Calculated):
            return self._calculated(shape, low, high)
        knots, parts = (
            self._lines(shape) if isinstance(shape, Polyline) else self._sides(shape, low, high)
        )
        scalars = self.scalars
        ends = [low, *(scalars.minimum([scalars.maximum([x, low]), high]) for x in knots), high]
        return tidied(Stretch(a, b, p) for (a, b), p in zip(pairwise(ends), parts, strict=True))

    def _composed(self, shape: Composite, f: Set, g: Set | None = None) -> Set:
        if shape.op == "height":
            return [Stretch(a, b, part.scaled(shape.height)) for a, b, part in f]
        if g is None:
            return self._bent(f, shape.op)
        if shape.op == "product":
            return [
                bit for whole in self.joined("product", [f, g]) for bit in monotone(self, whole)
            ]

        def combined(p: Part, q: Part, along: Along) -> Scalar:
            return shape.combined(along, along.of(p.form), along.of(q.form))

        bits = (
            stretches(self, a, b, partial(combined, p, q)) for a, b, p, q in self.overlaid(f, g)
        )
        return [stretch for bit in bits for stretch in bit]

    def _calculated(self, shape: Calculated, low: Scalar, high: Scalar) -> Set:
        try:
            return list(
                stretches(
                    self, low, high, lambda along: shape.moved(0, along.of).degree(along.x, along)
                )
            )
        except ArithmeticError as error:
            raise no_value(shape.term, error) from None
        except NoAnswerError as error:
            raise error.at(shape.term.place) from None

    def _lines(self, shape: Polyline) -> tuple[list[Scalar], list[Part]]:
        def line(left: Corner, right: Corner) -> Part:
            slope = (right.before - left.after) / (right.x - left.x)
            if slope == 0:
                return Part.level(left.after, self.scalars)
            form = Polynomial(self.scalars, [left.after, slope], left.x)
            return Part(form, 1 if slope > 0 else -1, lambda y: left.x + (y - left.after) / slope)

        corners = shape.corners
        first, last = (Part.level(y, self.scalars) for y in (corners[0].before, corners[-1].after))
        return shape.landmarks(), [first, *(line(*pair) for pair in pairwise(corners)), last]

    def _sides(self, shape: Smooth, low: Scalar, high: Scalar) -> tuple[list[Scalar], list[Part]]:
        steps = [FAR * abs(shape.width) if self._numerics else 0]
        while self._numerics and steps[-1] < max(abs(shape.centre - low), abs(shape.centre - high)):
            steps.append(FAR * steps[-1])
        offsets = [*(-step for step in steps[-2::-1]), 0, *steps[:-1]]
        flat = Part.level(self.degrees.one, self.scalars)
        parts = [
            flat
            if side == -shape.only
            else Part(
                Curved(shape),
                shape.trend(side),
                partial(shape.position, side=side, scalars=self.scalars),
            )
            for side in (-1, 1)
            for _ in steps
        ]
        return [shape.centre + offset for offset in offsets], parts

    def _bands(
        self, term: Set, levels: Sequence[Scalar]
    ) -> Iterator[tuple[Scalar, Scalar, Part, int]]:
        """A hedged term cut where it passes the rising `levels`, and how many are under a bit."""
        minus = self.scalars.minus
        for low, high, part in term:
            bottom, top = (low, high) if part.trend == 1 else (high, low)
            most = part.at(top, self.scalars)
            last = bisect_left(levels, True, key=lambda level: minus(level, most) >= 0)
            if not part.trend:
                yield low, high, part, last
                continue
            least = part.at(bottom, self.scalars)
            first = bisect_left(levels, True, hi=last, key=lambda level: minus(level, least) > 0)
            assert part.position is not None
            cuts = pairwise([bottom, *map(part.position, levels[first:last]), top])
            bits = [
                (a, b, part, k) if part.trend == 1 else (b, a, part, k)
                for k, (a, b) in enumerate(cuts, first)
            ]
            yield from bits[:: part.trend]

    def concluded(self, conclusion: Conclusion, strengths: Sequence[Scalar], name: Operator) -> Set:
        """What several rules with one conclusion imply, aggregated by `name`."""
        clause, implication = conclusion
        plain = implication in ("min", "product")
        if len(strengths) > 1 and not (plain and name in POLYNOMIAL):
            return self.joined(name, [self.concluded(conclusion, [s], name) for s in strengths])
        if not plain:
            term, level = self.of(clause), Part.level(strengths[0], self.scalars)
            return self.joined(implication, [[Stretch(term[0].low, term[-1].high, level)], term])
        if implication == "product":
            return [
                Stretch(
                    a,
                    b,
                    in_pairs(lambda f, g: f.joined(name, g), list(map(part.scaled, strengths))),
                )
                for a, b, part in self.of(clause)
            ]
        # Where the term is above k of the strengths, those k rules are clipped, and the rest not.
        levels = sorted(strengths)
        clipped = [Part.level(y, self.scalars) for y in accumulate(levels, POLYNOMIAL.get(name))]
        found = []
        for a, b, part, k in self._bands(self.of(clause), levels):
            if k == len(levels):
                found.append(Stretch(a, b, clipped[-1]))
            else:
                free = part.repeated(name, len(levels) - k)
                found.append(Stretch(a, b, free.joined(name, clipped[k - 1]) if k else free))
        return tidied(found)

    def edges(self, clauses: Iterable[Clause]) -> list[Scalar]:
        """Where these terms, or the sets joined so far, may jump.

        Only there can a set be higher or lower than on both sides.
        """
        found = list(self.jumps)
        for clause in clauses:
            for shape in leaves(self.degrees.shape(clause)):
                if isinstance(shape, Polyline):
                    low, high = self.degrees.range(clause.variable)
                    found += [c.x for c in shape.corners if c.is_edge and low <= c.x <= high]
                elif isinstance(shape, Calculated):
                    found += knots_of(self.of(clause._replace(hedges=())))
        return found
