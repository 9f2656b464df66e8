"""The arithmetic of maxima of polynomials, for a best choice that depends on parameters."""

from collections.abc import Collection, Iterable

import numpy as np

from uncertc.runtime.plan.maximum import Maxima
from uncertc.runtime.symbolic.algebra import Condition
from uncertc.runtime.symbolic.polynomials import Polynomials, TooManyTerms
from uncertc.runtime.symbolic.ratio import Poly, Ratio
from uncertc.runtime.tables import Array, objects

MOST_RIVALS = 16


class Contest:
    """A number is the set of nonnegative polynomials that could be the largest.

    A set that grows too large is cut down to its winner at the point, and `conditions` records
    where that is right.
    """

    def __init__(self, polynomials: Polynomials) -> None:
        self.polynomials, self.algebra = polynomials, polynomials.algebra
        self.conditions: list[Condition] = []
        times = np.frompyfunc(lambda a, b: self._rivals(p * q for p in a for q in b), 2, 1)
        best = np.frompyfunc(lambda a, b: self._rivals([*a, *b]), 2, 1)
        self.maxima = Maxima(polynomials, self._enter, times, best)

    def winner(self, rivals: Collection[Poly], favourite: Poly | None = None) -> Poly:
        """The largest at the point, which is `favourite` if the caller knows it already."""
        best = max(rivals, key=self.algebra.at) if favourite is None else favourite
        self.conditions += [Condition(Ratio(best - rival), ">=") for rival in rivals]
        return best

    def _enter(self, array: Array) -> Array:
        sets = [self._rivals([self.algebra.ratio(p).numerator]) for p in array.flat]
        return objects(sets).reshape(array.shape)

    def _rivals(self, candidates: Iterable[Poly]) -> Collection[Poly]:
        by_shape: dict[str, Poly] = {}  # of multiples of one polynomial, only the largest matters
        for poly in filter(None, candidates):
            if len(poly) > self.polynomials.most_terms:
                raise TooManyTerms
            size = abs(poly.leading_coefficient())
            known: Poly = by_shape.setdefault(shape := str(poly / size), poly)
            if size > abs(known.leading_coefficient()):
                by_shape[shape] = poly
        if len(by_shape) > MOST_RIVALS:
            return {"": self.winner(by_shape.values())}.values()
        return by_shape.values()  # not a sequence, so numpy leaves it whole
