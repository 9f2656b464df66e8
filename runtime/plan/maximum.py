"""Plans with maxima in place of sums, and the assignment that reaches the maximum."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from uncertc.runtime.plan.arithmetic import Floats, Product, Semiring, Wide, in_pieces, logarithms
from uncertc.runtime.plan.plan import Plan, Step
from uncertc.runtime.tables import Array, Table, joint_state, single_states

_FEW_TERMS, _BLOCK_CELLS = 1 << 9, 1 << 15
_KERNEL_TERMS, _IMPORT_TERMS = 1 << 15, 1 << 28  # in a step that is worth a kernel, or numba too
_UNBROKEN_TERMS = 1 << 30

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
    def in_logarithms(cls, sums: Floats | Wide) -> "Maxima":
        return cls(sums, logarithms, np.add, tolerance=TIE_TOLERANCE, cell_bytes=8, boxed=False)

    def tied_with(self, best: Any) -> Any:
        """The least that counts as equal to it."""
        return best - self.tolerance * (1 + abs(best)) if self.tolerance else best

    def lift(self, table: Table) -> Array:
        return self.convert(self.sums.lift(table))

    def product(self, left: tuple[int, ...], right: tuple[int, ...]) -> Product:
        if left[-1] == 1:
            return self.times
        return self._at_once if math.prod(left) * right[-1] <= _FEW_TERMS else self._in_blocks

    def _at_once(self, a: Array, b: Array) -> Array:
        return np.asarray(self.best.reduce(self.times(a[..., None], b[..., None, :, :]), axis=-2))

    def _in_blocks(self, a: Array, b: Array) -> Array:
        """numpy is fast only along the last axis, so the longest goes there."""
        least = _KERNEL_TERMS if "uncertc.runtime.kernels" in sys.modules else _IMPORT_TERMS
        if not self.boxed and a.size * b.shape[-1] >= least:
            from uncertc.runtime.plan.kernel import max_plus

            return in_pieces(max_plus, _UNBROKEN_TERMS, a, b)
        shape = (*a.shape[:-1], b.shape[-1])
        order = sorted(range(len(shape)), key=shape.__getitem__)
        rows, columns = (
            np.ascontiguousarray(side.transpose(0, *(axis + 1 for axis in order)))
            for side in (np.moveaxis(a, -1, 0)[..., None], np.moveaxis(b, -2, 0)[..., None, :])
        )
        result = self.times(rows[0], columns[0])
        block = max(1, min(_BLOCK_CELLS, a.size + b.size) // result.size)
        terms = np.empty((block, *result.shape), result.dtype)
        for k in range(1, len(rows), block):
            some = terms[: len(rows) - k]
            self.times(rows[k : k + block], columns[k : k + block], out=some)
            self.best(result, self.best.reduce(some) if block > 1 else some[0], out=result)
        return np.asarray(result.transpose(np.argsort(order)))


def best_states(
    plan: Plan, nodes: Sequence[Array], maxima: Maxima, variables: Sequence[int]
) -> list[int]:
    """The states of `variables` at the maximum. Of several, the first in dictionary order.

    Going down, it follows the best term of each step. Below a tie it follows every entry that lies
    on some best assignment, and coming up it keeps the least rank for each: an integer with a
    digit for each variable's state.
    """
    shifts, bits = {}, 0
    for v in reversed(variables):
        shifts[v], bits = bits, bits + plan.sizes[v].bit_length()
    states, entries, choices = dict[int, int](), dict[int, Array](), []
    for step in reversed(plan.steps):
        if (own := entries.pop(step.node, None)) is None:
            if not step.summed or _settle(plan, step, states, nodes, maxima):
                continue
            own = np.array([joint_state(plan.layouts[step.node].variables, states, plan.sizes)])
        owner, summed, *positions = _ties(plan, step, own, nodes, maxima)
        below = []
        for child, position in zip((step.left, step.right), positions, strict=True):
            found, which = np.unique(position, return_inverse=True)
            if len(found) == 1:
                states |= single_states(plan.layouts[child].variables, int(found[0]), plan.sizes)
            elif child >= plan.leaves:
                entries[child] = found
                below.append((child, which))
        choices.append((step, owner, summed, below))
    ranks: dict[int, Array] = {}
    for step, owner, summed, below in reversed(choices):
        rank = sum(
            (ranks.pop(child)[which] for child, which in below), np.zeros(len(owner), object)
        )
        for v, state in single_states(step.summed, summed, plan.sizes).items():
            if v in shifts:
                rank += state.astype(object) << shifts[v]
        ranks[step.node] = np.minimum.reduceat(rank, np.flatnonzero(np.diff(owner, prepend=-1)))
    least = sum(rank[0] for rank in ranks.values())
    return [
        states[v] if v in states else (least >> shifts[v]) % (1 << plan.sizes[v].bit_length())
        for v in variables
    ]


def _settle(
    plan: Plan, step: Step, states: dict[int, int], nodes: Sequence[Array], maxima: Maxima
) -> bool:
    """Add the states of what the step sums over to those of its entry, unless there is a tie."""
    left, right = nodes[step.left], nodes[step.right]
    row, column = divmod(joint_state(step.made.variables, states, plan.sizes), right.shape[-1])
    if left.ndim == 3:
        batch, row = divmod(row, left.shape[1])
        left, right = left[batch], right[batch]
    terms = maxima.times(left[row], right[:, column])
    best = int(terms.argmax())
    if np.count_nonzero(terms >= maxima.tied_with(terms.item(best))) > 1:
        return False
    states |= single_states(step.summed, best, plan.sizes)
    return True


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
    owner, summed = np.nonzero(values >= maxima.tied_with(values.max(axis=1, keepdims=True)))
    return owner, summed, in_left[owner, summed], in_right[owner, summed]
