"""Plans with maxima in place of sums, and the assignment that reaches the maximum."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from uncertc.runtime.plan.arithmetic import Product, Semiring, Wide, logarithms
from uncertc.runtime.plan.plan import Plan, Step
from uncertc.runtime.tables import Array, Table, joint_state, single_states

_BLOCK_CELLS = 1 << 18

# Logarithms this close, relative to their size, differ by rounding alone and count as a tie.
TIE_TOLERANCE = 1e-14


@dataclass(frozen=True)
class Maxima:
    """The max-product arithmetic that goes with `sums`, whose results `convert` carries over."""

    sums: Semiring
    convert: Callable[[Array], Array] = lambda array: array
    times: np.ufunc = np.multiply
    best: np.ufunc = np.maximum
    tolerance: float = 0.0
    cell_bytes: int = 64
    boxed: bool = True

    @classmethod
    def in_logarithms(cls, sums: Wide) -> "Maxima":
        return cls(sums, logarithms, np.add, tolerance=TIE_TOLERANCE, cell_bytes=8, boxed=False)

    def lift(self, table: Table) -> Array:
        return self.convert(self.sums.lift(table))

    def product(self, left: tuple[int, ...], right: tuple[int, ...]) -> Product:
        block = max(1, _BLOCK_CELLS // (math.prod(left[:-1]) * right[-1]))

        def product(a: Array, b: Array) -> Array:
            rows, columns = np.moveaxis(a, -1, 0)[..., None], np.moveaxis(b, -2, 0)[..., None, :]
            result: Any = None
            for start in range(0, len(rows), block):
                terms = self.times(rows[start : start + block], columns[start : start + block])
                part = self.best.reduce(terms, axis=0)
                result = part if result is None else self.best(result, part, out=result)
            return np.asarray(result)

        return product


def best_states(
    plan: Plan, nodes: Sequence[Array], maxima: Maxima, variables: Sequence[int]
) -> list[int]:
    """The states of `variables` at the maximum. Of several, the first in dictionary order.

    Going down, it finds the entries of each node that lie on some best assignment. Coming up, it
    keeps for each entry the least rank: an integer with a digit for each variable's state.
    """
    shifts, bits = {}, 0
    for v in reversed(variables):
        shifts[v], bits = bits, bits + plan.sizes[v].bit_length()
    entries = {plan.root: np.zeros(1, int)}
    choices = []
    for step in reversed(plan.steps):
        owner, summed, in_left, in_right = _ties(plan, step, entries.pop(step.node), nodes, maxima)
        entries[step.left], left = np.unique(in_left, return_inverse=True)
        entries[step.right], right = np.unique(in_right, return_inverse=True)
        choices.append((step, owner, summed, left, right))
    ranks = {leaf: np.zeros(len(found), object) for leaf, found in entries.items()}
    for step, owner, summed, left, right in reversed(choices):
        rank = ranks.pop(step.left)[left] + ranks.pop(step.right)[right]
        for v, state in single_states(step.summed, summed, plan.sizes).items():
            if v in shifts:
                rank += state.astype(object) << shifts[v]
        ranks[step.node] = np.minimum.reduceat(rank, np.flatnonzero(np.diff(owner, prepend=-1)))
    least = ranks[plan.root][0]
    return [(least >> shifts[v]) % (1 << plan.sizes[v].bit_length()) for v in variables]


def _ties(
    plan: Plan, step: Step, entries: Array, nodes: Sequence[Array], maxima: Maxima
) -> tuple[Array, Array, Array, Array]:
    """Every best term of each entry: whose it is, which it is, and where its two factors are."""
    states = single_states(plan.layouts[step.node].variables, entries, plan.sizes)
    made = np.broadcast_to(joint_state(step.made.variables, states, plan.sizes), entries.shape)
    left, right = nodes[step.left], nodes[step.right]
    rows, terms, columns = left.shape[-2], left.shape[-1], right.shape[-1]
    row, column = np.divmod(made[:, None], columns)
    in_left = row * terms + np.arange(terms)
    in_right = (row // rows * terms + np.arange(terms)) * columns + column
    values = maxima.times(left.take(in_left), right.take(in_right))
    bar = values.max(axis=1, keepdims=True)
    if maxima.tolerance:
        bar = bar - maxima.tolerance * (1 + abs(bar))
    owner, summed = np.nonzero(values >= bar)
    return owner, summed, in_left[owner, summed], in_right[owner, summed]
