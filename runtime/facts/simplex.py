"""An exact revised simplex method, over rationals or rational functions.

The lexicographic ratio rule (Dantzig, Orden and Wolfe, 1955) rules out cycling. Doubles only
shortlist the columns to price; every decision is made in exact arithmetic.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from uncertc.runtime import limits
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.symbolic.algebra import Algebra, Condition
from uncertc.runtime.tables import Array, objects

_SURE = 1e-9  # a reduced cost this far from zero, relative to its terms, has its sign right
_DOUBLES_AN_OPERATION = 200  # priced in the time of one multiply-add in rationals


class Optimum(NamedTuple):
    """How a least value is proved, and where it is reached."""

    prices: Array  # the dual solution: a weight for each row, and then the value itself
    point: dict[int, Any]  # the columns in the basis, with their values


class Simplex:
    """The nonnegative x with `rows @ x = 0` and `scale @ x = 1`.

    Choices are made at the algebra's point, and `conditions` gathers where else they hold.
    """

    def __init__(
        self, rows: list[Array], scale: Array, algebra: Algebra, conditions: list[Condition]
    ) -> None:
        self._algebra, self._conditions = algebra, conditions
        height, self._width = len(rows) + 1, len(scale)
        self._inverse = objects([fmpq(0), fmpq(1)])[np.eye(height, dtype=int)]
        self._columns = np.hstack([np.vstack([*rows, scale]), self._inverse])  # then artificials
        self._rough = self._floats(self._columns)
        self._basis = list(range(self._width, self._width + height))
        self._determinant: Any = fmpq(1)
        self._usable = np.arange(self._width + height)

        artificial = objects([fmpq(0)] * self._width + [fmpq(1)] * height)
        shortfall = self._optimise(artificial)
        self._first_prices = self._prices
        self.feasible = not algebra.at(shortfall)
        self._require([shortfall], "==" if self.feasible else ">")
        if self.feasible:
            # Columns that would bring an artificial back have to stay at zero from here on.
            free = self._reduced_at_point(artificial, self._usable) == 0
            if algebra.free:
                self._require(self._reduced(artificial, self._usable[free]), "==")
                self._require(self._reduced(artificial, self._usable[~free]), ">")
            self._usable = self._usable[free]

    def least(self, objective: Array) -> Any:
        padding = objects([fmpq(0)] * len(self._basis))
        return self._optimise(np.concatenate([objective, padding]))

    def greatest(self, objective: Array) -> Any:
        return -self.least(-objective)

    def optimum(self, objective: Array) -> Optimum:
        """`least`, with its proof."""
        self.least(objective)
        solution = zip(self._basis, self._inverse[:, -1], strict=True)
        return Optimum(self._prices, {c: x for c, x in solution if c < self._width})

    def proof(self, objective: Array, optimum: Optimum) -> tuple[Array, Array]:
        """Weights for the rows, and what is then left of the objective: nowhere less than zero.

        Columns that have to stay at zero were never priced. The proof that they have to, from
        the first phase, is added as often as it takes to cover them.
        """
        at, columns, prices = self._algebra.at, self._columns[:, : self._width], optimum.prices
        slack = objective - prices @ columns
        if short := [c for c, left in enumerate(slack) if at(left) < 0]:
            cover = self._first_prices @ columns
            times = objects([max((slack[c] / cover[c] for c in short), key=at)])
            prices, slack = prices + times * self._first_prices, slack - times * cover
        return prices[:-1], slack

    def point(self) -> Array:
        """One solution."""
        x = objects([fmpq(0)] * self._columns.shape[1])
        x[self._basis] = self._inverse[:, -1]
        return x[: self._width]

    def gives_weight(self, weights: Array) -> bool:
        """Whether the solution at hand does so, which spares a search for one."""
        solution = zip(self._basis, self._inverse[:, -1], strict=True)
        return any(x and c < self._width and weights[c] for c, x in solution)

    def _optimise(self, costs: Array) -> Any:
        usable = self._usable
        rough_costs, rough = self._floats(costs[usable]), self._rough[:, usable]
        sizes, work = abs(rough), 0
        self._prices: Array = _combined(costs[self._basis], self._inverse)
        while True:
            rough_prices = self._floats(self._prices)
            with np.errstate(all="ignore"):
                estimate = rough_costs - rough_prices @ rough
                doubt = _SURE * (abs(rough_costs) + abs(rough_prices) @ sizes) + 1e-250
                doubtful = np.flatnonzero(~(estimate > doubt))
            shortlist = usable[doubtful[np.argsort(estimate[doubtful], kind="stable")]]
            if (entering := self._entering(costs, shortlist)) is None:
                break
            work += self._pivot(entering, costs) + rough.size // _DOUBLES_AN_OPERATION
            if work > limits.SIMPLEX_OPERATIONS:
                message = (
                    f"One bound from these facts takes more than the limit of "
                    f"{limits.SIMPLEX_OPERATIONS:,} operations. A network can state what is "
                    "independent, and is far quicker."
                )
                raise NoAnswerError.of("too-large", message)
        if self._algebra.free:
            self._require([*self._reduced(costs, usable), *self._inverse[:, -1]], ">=")
            self._require([self._determinant], "!=")
        return self._prices[-1]

    def _entering(self, costs: Array, shortlist: Array) -> int | None:
        """The first of these columns that lowers the cost. Nearly always that is the very first."""
        if any(self._algebra.at(cost) < 0 for cost in self._reduced(costs, shortlist[:1])):
            return int(shortlist[0])
        lowering = shortlist[self._reduced_at_point(costs, shortlist) < 0]
        return int(lowering[0]) if len(lowering) else None

    def _reduced(self, costs: Array, columns: Array) -> Array:
        return np.asarray(costs[columns] - _combined(self._prices, self._columns[:, columns]))

    def _reduced_at_point(self, costs: Array, columns: Array) -> Array:
        prices = fmpq_mat([self._at_point(self._prices).tolist()])
        paid = objects((prices * self._matrix).entries())
        return np.asarray(self._at_point(costs[columns]) - paid[columns])

    @cached_property
    def _matrix(self) -> fmpq_mat:
        return fmpq_mat(self._at_point(self._columns).tolist())

    def _pivot(self, entering: int, costs: Array) -> int:
        """Facts leave many zeros in the inverse, which are skipped. Returns the work done."""
        at, inverse = self._algebra.at, self._inverse
        direction = _combined(self._columns[:, entering], inverse.T)
        moved = np.flatnonzero(direction != 0)
        steps = {i: step for i in moved.tolist() if (step := at(direction[i])) > 0}
        tied = list(steps)
        for column in range(-1, len(direction) - 1):  # the last column is the solution itself
            ratios = {i: at(inverse[i, column]) / steps[i] for i in tied}
            least = min(ratios.values())
            if len(tied := [i for i in tied if ratios[i] == least]) == 1:
                break
        (leaving,) = tied
        used = np.flatnonzero(inverse[leaving] != 0)
        row = inverse[leaving, used] / direction[leaving : leaving + 1]
        prices = self._prices.copy()  # those of earlier optima are kept as proofs
        prices[used] += self._reduced(costs, np.array([entering])) * row
        inverse[np.ix_(moved, used)] -= direction[moved, None] * row
        inverse[leaving, used], self._basis[leaving], self._prices = row, entering, prices
        self._determinant = self._determinant * direction[leaving]
        return len(moved) * len(used) + len(inverse) * int((self._columns[:, entering] != 0).sum())

    def _at_point(self, array: Array) -> Array:
        if not self._algebra.atoms:  # neither parameters nor roots
            return array
        distinct, places = _distinct(array)
        return objects(list(map(self._algebra.at, distinct)))[places]

    def _floats(self, array: Array) -> Array:
        distinct, places = _distinct(array)
        return np.array([_rounded(self._algebra.at(entry)) for entry in distinct])[places]

    def _require(self, values: Any, relation: str) -> None:
        varying = (value for value in values if not isinstance(value, fmpq))
        self._conditions += [Condition(value, relation) for value in varying]


def _combined(weights: Array, rows: Array) -> Array:
    """`weights @ rows`, without the rows whose weight is zero."""
    used = np.flatnonzero(weights != 0)
    return np.asarray(weights[used] @ rows[used] if len(used) else weights[:1] @ rows[:1])


def _distinct(array: Array) -> tuple[Array, Array]:
    """The few objects that an array repeats, and the place among them of each entry."""
    identities = np.fromiter(map(id, array.flat), np.intp, array.size)
    _, firsts, places = np.unique(identities, return_index=True, return_inverse=True)
    return array.ravel()[firsts], places.reshape(array.shape)


def _rounded(value: fmpq) -> float:
    """NaN, which is always doubtful, for what doubles could not multiply."""
    in_range = not value or abs(value.p.bit_length() - value.q.bit_length()) < 300
    return float(value) if in_range else np.nan
