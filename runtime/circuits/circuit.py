"""A plan as a circuit: building it, and running it on one case or on many."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from uncertc.runtime.circuits import kernel
from uncertc.runtime.circuits.nodes import Nodes
from uncertc.runtime.circuits.schedule import Schedule, schedule
from uncertc.runtime.formulas import Number
from uncertc.runtime.kernels import checked
from uncertc.runtime.plan.arithmetic import Floats
from uncertc.runtime.plan.contraction import Contraction
from uncertc.runtime.tables import Array

# The kernel reads its number of lanes from the type of a tuple, and is compiled for each.
LANES = 32


class Circuit:
    """Its inputs are the plan's supplied factors, of these `shapes`, and then the `moving` cells.

    Raises Overgrown beyond `most_terms`, and FloatingPointError if its constants underflow.
    """

    def __init__(
        self,
        plans: Sequence[Contraction],
        states: Mapping[int, int],
        shapes: Sequence[tuple[int, ...]],
        moving: Sequence[Number],
        floats: Floats,
        most_terms: int,
    ) -> None:
        self.widths = [*map(math.prod, shapes), len(moving)]
        starts = np.cumsum([2, *self.widths]).tolist()
        cells = sum(len(table.cells) for plan in plans for table in plan.tables)
        needed = sum(2 * plan.cost.multiply_adds for plan in plans) + cells + 64
        inputs = {number: starts[-2] + i for i, number in enumerate(moving)}
        nodes = Nodes(floats, starts[-1] - 2, min(most_terms, needed), inputs)
        supplied = [
            np.arange(start, start + math.prod(shape), dtype=np.int32).reshape(shape)
            for start, shape in zip(starts, shapes, strict=False)
        ]
        try:
            found, groups = self.unroll(plans, nodes, states, supplied)
        finally:
            for plan in plans:
                plan.forget(nodes)
        code, factors, slots, self.slots, self.terms, _ = found
        self.rows, self.lanes = len(slots) + 1, LANES
        self._run = partial(kernel.run, code, factors, slots, groups, self.slots)

    def unroll(
        self,
        plans: Sequence[Contraction],
        nodes: Nodes,
        states: Mapping[int, int],
        supplied: Sequence[Array],
    ) -> tuple[Schedule, Array]:
        """The instructions, and the sizes of the groups in which the outputs are normalised."""
        (plan,) = plans
        return schedule(nodes, plan.run(nodes, states, supplied).ravel()), plan.groups.sizes

    def inputs(
        self, indices: Sequence[Sequence[tuple[int, int]]], tables: Sequence[Array]
    ) -> tuple[Array, Array, Array]:
        """From a table for each input, whose row is the joint state of some rows of codes.

        `indices` has, for each table, the number and the range of each of those rows.
        """
        feeds, strides, offset = [], list[tuple[int, int]](), 0
        for rows, table, width in zip(indices, tables, self.widths, strict=False):
            stride = width
            for row, size in reversed(rows):
                strides.append((row, stride))
                stride *= size
            feeds.append((offset, width, len(strides)))
            offset += table.size
        values = np.concatenate([np.zeros(0), *tables], axis=None)
        return (
            np.array(feeds, np.intp).reshape(-1, 3),
            np.array(strides, np.intp).reshape(-1, 2),
            values,
        )

    def many(
        self, inputs: Sequence[Array], codes: Array, shares: Array, start: int, stop: int
    ) -> None:
        """`shares` has room for `stop` to be rounded up to a multiple of the lanes."""
        checked(partial(self._run, *inputs, codes, shares, start, stop, (0,) * self.lanes))

    def one_at_a_time(
        self, inputs: Sequence[Array], may_underflow: bool
    ) -> Callable[[list[Any]], list[float]]:
        """A function from the codes of one case to its shares and its total."""
        run, rows = partial(self._run, *inputs), self.rows

        def one(codes: list[Any]) -> list[float]:
            shares = np.empty(rows)
            case = np.array(codes, np.int32).reshape(-1, 1), shares.reshape(-1, 1), 0, 1, (0,)
            if may_underflow:
                checked(partial(run, *case))
            else:
                run(*case)
            found: list[float] = shares.tolist()
            return found

        return one
