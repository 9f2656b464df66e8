"""The long-run distribution of a chain."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.discrete.graph import ancestors
from uncertc.runtime.errors import NoAnswerError, QueryError
from uncertc.runtime.plan.arithmetic import Semiring, Wide, narrow
from uncertc.runtime.tables import Array
from uncertc.runtime.temporal.slices import Shape, Slices


class Balance(NamedTuple):
    """The transitions and their equilibrium, and then each target's table and distribution."""

    matrix: Array
    weights: Array
    tables: list[Array]
    shares: list[Array]


class LongRun:
    """The chain of the variables that the targets read from one step to the next."""

    balance: Balance  # from the last call of `marginals`

    def __init__(
        self, slices: Slices, targets: Sequence[int], wide: Wide, memory: int | None
    ) -> None:
        self._memory = memory
        self.slices, self.targets, process = slices, targets, slices.process
        self.carried, sizes = process.behind(targets).carried, process.later.sizes
        behind = ancestors(process.later, [*self.carried, *targets], process.given)
        if inputs := process.inputs & {v % process.n for v in behind}:
            name = process.variables[min(inputs)].name
            raise QueryError.of(
                "missing-input",
                f"The long run depends on the input {name}. Ask predict(...), with values for it.",
            )
        self.size = math.prod(sizes[v] for v in self.carried)
        if self.size**2 > limits.ANSWER_CELLS:
            message = (
                f"The long run is found for up to {math.isqrt(limits.ANSWER_CELLS):,} joint states."
            )
            raise NoAnswerError.of("too-large", f"{message} Ask predict(...) far enough ahead.")
        self.root = root_of(self.table(self.carried, wide)["mantissa"] != 0)
        if self.root is None:
            names = ", ".join(process.variables[v].name for v in self.carried)
            message = (
                f"There are several long-run distributions: {names} can be caught in different "
                "sets of states, so the start matters for ever. Ask predict(...) far enough ahead."
            )
            raise NoAnswerError.of("no-stationary", message)

    def table(self, keep: Sequence[int], arithmetic: Semiring) -> Array:
        """P(keep | the last step), with a row for each joint state of that."""
        before = (v + self.slices.process.n for v in self.carried)
        plan = self.slices.plan(Shape(False, frozenset(), (), (), (*before, *keep)))
        return plan.run(arithmetic, {}, [], memory=self._memory).reshape(self.size, -1)

    def marginals(self, table: Callable[[Sequence[int]], Array]) -> list[Array]:
        assert self.root is not None
        weights = equilibrium(matrix := table(self.carried), self.root)
        tables = [table([v]) for v in self.targets]
        self.balance = Balance(matrix, weights, tables, [weights @ each for each in tables])
        return self.balance.shares

    def in_doubles(self, wide: Wide) -> list[Array]:
        return self.marginals(lambda keep: narrow(self.table(keep, wide), 0))


def root_of(steps_to: Array) -> int | None:
    """A state that every other can reach. There is one exactly when the long run is unique."""

    def reaching(state: int, found: Array) -> Array:
        frontier = np.arange(len(found)) == state
        while frontier.any():
            found = found | frontier
            frontier = steps_to[:, frontier].any(axis=1) & ~found
        return found

    found, root = np.zeros(len(steps_to), bool), 0
    while not found.all():
        found = reaching(root := int(found.argmin()), found)
    return root if reaching(root, np.zeros_like(found)).all() else None


def equilibrium(matrix: Array, root: int) -> Any:
    """By the elimination of Grassmann, Taksar and Heyman (1985), which never subtracts."""
    order = np.roll(np.arange(len(matrix)), -root)
    matrix = matrix[np.ix_(order, order)]
    for k in range(len(matrix) - 1, 0, -1):
        if not (leaving := matrix[k, :k].sum()) > 0:
            raise NoAnswerError.of(
                "too-large", "A transition is too faint for doubles. Use --fractions."
            )
        matrix[:k, k] = matrix[:k, k] / leaving
        matrix[:k, :k] += matrix[:k, k, None] * matrix[k, :k]
    weights = matrix[0] * 0
    weights[0] += 1
    for k in range(1, len(matrix)):
        weights[k] = weights[:k] @ matrix[:k, k]
        if matrix.dtype != object and weights[k] > 1e100:
            weights /= weights[k]
    return np.roll(weights / weights.sum(), root)
