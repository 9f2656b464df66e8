"""A MAP as one circuit: the total, the sums, and the maxima, which keep their slots."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from uncertc.runtime.circuits.circuit import Circuit
from uncertc.runtime.circuits.nodes import CONSTANTS, Nodes
from uncertc.runtime.circuits.schedule import Schedule, schedule
from uncertc.runtime.circuits.trace import WORD_BITS, trace
from uncertc.runtime.formulas import Number
from uncertc.runtime.kernels import checked
from uncertc.runtime.plan.arithmetic import Floats
from uncertc.runtime.plan.contraction import Contraction
from uncertc.runtime.plan.maximum import TIE_TOLERANCE
from uncertc.runtime.plan.plan import Plan
from uncertc.runtime.tables import Array

SPARE_TIES = 1 << 14  # beyond one for each step; a case with more is left to the dense plan
LANE_SLOTS = 1 << 18  # with more, the lanes of all slots would take too much memory


class BestCircuit(Circuit):
    """Its rows are the state of each of `targets`, p and the total. p is NaN where it is in doubt.

    `plans` are the maximum's, which gives the total too, and those of its sums. The `origin` of a
    factor that is supplied to a sum says which input it is.
    """

    def __init__(
        self,
        targets: Sequence[int],
        plans: Sequence[Contraction],
        states: Mapping[int, int],
        shapes: Sequence[tuple[int, ...]],
        moving: Sequence[Number],
        floats: Floats,
        most_terms: int,
    ) -> None:
        self._targets = targets
        super().__init__(plans, states, shapes, moving, floats, most_terms)
        self.rows, self.lanes = len(targets) + 2, self.lanes if self.slots <= LANE_SLOTS else 1

    def many(
        self, inputs: Sequence[Array], codes: Array, shares: Array, start: int, stop: int
    ) -> None:
        run, lanes = partial(self._run, *inputs, codes, shares), (0,) * self.lanes

        def blocks() -> None:
            for first in range(start, stop, self.lanes):
                last = min(first + self.lanes, stop)
                self._trace(run(first, last, lanes), self.lanes, shares, first, last)

        checked(blocks)

    def one_at_a_time(
        self, inputs: Sequence[Array], may_underflow: bool
    ) -> Callable[[list[Any]], list[float]]:
        """The trace notices underflow for itself."""
        run, back, shape = partial(self._run, *inputs), self._trace, (self.rows, 1)

        def one(codes: list[Any]) -> list[float]:
            shares = np.empty(shape)
            back(run(np.array(codes, np.int32).reshape(-1, 1), shares, 0, 1, (0,)), 1, shares, 0, 1)
            found: list[float] = shares.ravel().tolist()
            if math.isnan(found[-2]):
                raise FloatingPointError
            return found

        return one

    def unroll(
        self,
        plans: Sequence[Contraction],
        nodes: Nodes,
        states: Mapping[int, int],
        supplied: Sequence[Array],
    ) -> tuple[Schedule, Array]:
        def summed(plan: Contraction) -> Array:
            own = [supplied[factor.origin] for factor in plan.factors if factor.table is None]
            shape = [plan.plan.sizes[v] for v in plan.plan.layouts[-1].variables]
            return plan.run(nodes, states, own).reshape(shape)

        maximum, results = plans[0], list(map(summed, plans[1:]))
        (total,) = maximum.run(nodes, states, results)
        nodes.turn_to_maxima()
        cells = np.concatenate(maximum.forward(nodes, states, results, True), axis=None)
        found = schedule(nodes, np.array([cells[-1], total], np.int32), cells)
        constants = nodes.store.constants[: nodes.store.counts[CONSTANTS]].copy()
        steps, digits, origins, targets = _way_back(maximum.plan, self._targets)
        # With every input at most 1, nothing that underflowed is part of a weight above the floor.
        rules = len(steps) + SPARE_TIES, TIE_TOLERANCE, Floats.TRUSTED_TOTAL
        tables = steps, digits, found.kept, origins, constants, found.outputs, targets
        self._trace = partial(trace, *tables, *rules)
        return found, np.zeros(0, int)


def _way_back(plan: Plan, targets: Sequence[int]) -> tuple[Array, Array, Array, Array]:
    """The steps, digits, origins and targets that `trace` reads."""
    fields, word, shift = {}, 0, WORD_BITS
    for v in targets:
        if (bits := (plan.sizes[v] - 1).bit_length()) > shift:
            word, shift = word + 1, WORD_BITS
        shift -= bits
        fields[v] = word, shift, (1 << bits) - 1
    starts = np.cumsum([0, *(layout.cells for layout in plan.layouts)]).tolist()
    maker = {step.node: i for i, step in enumerate(plan.steps)}
    origins, steps, digits = np.zeros(starts[-1], np.int32), [], list[tuple[int, ...]]()
    for node, left, right, made, summed in plan.steps:
        move, first = plan.mover(made, plan.layouts[node]), len(digits)
        origins[starts[node] : starts[node + 1]] = move(np.arange(made.cells)).ravel()
        digits += [(plan.sizes[v], *fields.get(v, (-1, 0))[:2]) for v in reversed(summed)]
        shape = *plan.layouts[left].shape[-2:], made.shape[-1]
        operands = starts[left], starts[right], maker.get(left, -1), maker.get(right, -1)
        steps.append((*shape, *operands, first, len(digits)))

    def table(rows: Sequence[Sequence[int]], width: int) -> Array:
        return np.array(rows, np.int64).reshape(-1, width)

    return table(steps, 9), table(digits, 3), origins, table([fields[v] for v in targets], 3)
