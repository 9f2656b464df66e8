"""The arithmetic of maxima of polynomials, for a best choice that depends on parameters."""

from collections.abc import Collection, Iterable

import numpy as np

from uncertc.runtime.plan.maximum import Maxima
from uncertc.runtime.symbolic.algebra import Condition
from uncertc.runtime.symbolic.polynomials import Polynomials, TooManyTerms
from uncertc.runtime.symbolic.ratio import Poly, Ratio
from uncertc.runtime.tables import Array, objects

MOST_RIVALS = 16
RIVAL_WORK = 4  # operations: it is made, compared, and later has its roots found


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
        shapes: list[Poly] = []  # of multiples of one polynomial, only the largest matters
        rivals: dict[int, Poly] = {}
        for poly in filter(None, candidates):
            if len(poly) > self.polynomials.most_terms:
                raise TooManyTerms
            self.polynomials.work.add(poly, RIVAL_WORK)
            size = abs(poly.leading_coefficient())
            if (shape := poly / size) not in shapes:
                shapes.append(shape)
            known: Poly = rivals.setdefault(position := shapes.index(shape), poly)
            if size > abs(known.leading_coefficient()):
                rivals[position] = poly
        if len(rivals) > MOST_RIVALS:
            rivals = {0: self.winner(rivals.values())}
        return rivals.values()  # not a sequence, so numpy leaves it whole
