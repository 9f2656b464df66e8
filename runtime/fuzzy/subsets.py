"""Whether one set lies under another."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from uncertc.runtime.fuzzy.joining import Stretch
from uncertc.runtime.fuzzy.model import Statement, clauses_in
from uncertc.runtime.fuzzy.parts import Part
from uncertc.runtime.fuzzy.sets import Sets
from uncertc.runtime.scalars import Scalar


class Comparison(NamedTuple):
    """Both degrees at `x` or, if `side` is -1 or 1, their limits from its left or its right."""

    x: Scalar
    side: int
    inner: Scalar
    outer: Scalar


def comparisons(sets: Sets, inner: Statement, outer: Statement) -> Iterator[Comparison]:
    """The excess of one over the other is greatest at a knot, beside an edge, or where it turns."""
    scalars, degrees = sets.scalars, sets.degrees

    def at(x: Scalar) -> Comparison:
        a, b = (
            degrees.of(s, lambda clause: degrees.of_clause(clause, x), degrees.system.operators)
            for s in (inner, outer)
        )
        return Comparison(x, 0, a, b)

    bits = list(sets.overlaid(sets.of(inner), sets.of(outer)))
    edges = sets.edges([*clauses_in(inner), *clauses_in(outer)])
    ordered = sorted(edges, key=scalars.at_declared)
    yield at(bits[0][0])
    for low, high, p, q in bits:
        opposed = p.trend is not None and q.trend is not None and p.trend * q.trend <= 0
        excess = Stretch(low, high, Part(p.form - q.form, None))
        yield from map(at, [] if opposed else sets.turning_points(excess))
        for x, side in ((low, 1), (high, -1)):
            i = bisect_left(ordered, scalars.at_declared(x), key=scalars.at_declared)
            if any(scalars.minus(x, edge) == 0 for edge in ordered[max(i - 1, 0) : i + 1]):
                yield Comparison(x, side, p.at(x, scalars), q.at(x, scalars))
        yield at(high)
    yield from map(at, edges)
