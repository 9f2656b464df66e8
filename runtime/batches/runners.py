"""The two ways to run a batch plan: as a circuit, and densely with a batch axis."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from uncertc.runtime.batches.columns import Fed
from uncertc.runtime.batches.plan import BatchPlan
from uncertc.runtime.plan.arithmetic import Floats, narrow
from uncertc.runtime.plan.contraction import Contraction
from uncertc.runtime.plan.lanes import Lanes, WideLanes
from uncertc.runtime.tables import Array, joint_state

LANE_CELLS = 1 << 21  # the numbers that a dense batch holds at once
MOST_LANES = 1 << 14
WIDE_ROOM = 8  # what a wide number takes with its temporaries, in doubles
CACHED_LANES = 4096  # a plan with room for so many moves its cells in long runs, which is cheaper

# Nanoseconds, as measured. Only their ratios matter.
STEP_TIME, CELL_TIME, OPERATION_TIME = 2_500, 3.0, 0.15
MAXIMUM_STEP_TIME, MAXIMUM_OPERATION_TIME, TRACE_STEP_TIME = 15_000, 2.0, 40
TERM_TIME, SINGLE_TERM_TIME = 0.17, 1.0


class Job(NamedTuple):
    """`fill(shares, start, stop)` raises FloatingPointError after it is done, if it underflowed.

    `shares` has a row for each output and then one of totals. `start` is a multiple of `block`.
    """

    fill: Callable[[Array, int, int], None]
    block: int


def dense_time(plan: Contraction, lanes: int = 1) -> float:
    cost, passes = plan.cost, 3 if plan.marginals else 1
    if plan.traced:
        return (cost.steps + 10) * MAXIMUM_STEP_TIME + cost.multiply_adds * MAXIMUM_OPERATION_TIME
    calls = (cost.steps * passes + 10) * STEP_TIME * (1 if lanes == 1 else 4 / lanes)
    operations = cost.multiply_adds * (OPERATION_TIME if lanes == 1 else 6 * OPERATION_TIME)
    return calls + cost.peak_cells * (CELL_TIME if lanes < CACHED_LANES else 1) + operations


class ByLanes:
    def __init__(self, plan: BatchPlan, floats: Floats) -> None:
        self.plan, self._floats = plan, floats
        fitting = min(max(1, LANE_CELLS // max(1, plan.plan.cost.peak_cells)), MOST_LANES)
        self.most = min(1 << fitting.bit_length() - 1, 1, key=partial(dense_time, plan.plan))
        self.time = sum(dense_time(each, self.most) for each in plan.plans)
        self._lanes: dict[int, Lanes] = {}

    def job(self, columns: Mapping[int, Fed], moving: Array, size: int) -> Job:
        count = min(self.most, 1 << (size - 1).bit_length())
        lanes = self._lanes.setdefault(count, Lanes(self._floats, count))
        groups, run = self.plan.plan.groups, self._weigher(columns, lanes)
        spans = list(zip(groups.starts.tolist(), groups.sizes.tolist(), strict=True))

        def fill(shares: Array, start: int, stop: int) -> None:
            faults: list[str] = []
            for first in range(start, stop, count):
                own = slice(first, first + count)
                with np.errstate(all="call", call=lambda fault, _: faults.append(fault)):
                    weights = run(own if own.stop <= stop else np.minimum(np.r_[own], stop - 1))
                with np.errstate(all="ignore"):
                    for row, rows in reversed(spans):  # so that the first total stays
                        part = weights[row : row + rows]
                        np.add.reduce(part, out=shares[-1, own])
                        np.divide(part, shares[-1, own], out=shares[row : row + rows, own])
            if faults:
                raise FloatingPointError

        return Job(fill, lanes.count)

    def redo(self, columns: Mapping[int, Fed], cases: Array, shares: Array) -> Array:
        """Fill in these cases free of underflow. Returns the power of 2 that each total lacks."""
        groups, count = self.plan.plan.groups, min(max(1, self.most // WIDE_ROOM), len(cases))
        run, exponents = self._weigher(columns, WideLanes(self._floats, count)), []
        for first in range(0, len(cases), count):
            own = cases[first : first + count]
            with np.errstate(all="ignore"):
                weights = run(np.resize(own, count))[:, : len(own)]
                units = np.maximum.reduceat(weights["exponent"], groups.starts)
                scaled = narrow(weights, units.repeat(groups.sizes, axis=0))
                totals = np.add.reduceat(scaled, groups.starts)
                shares[:-1, own] = scaled / totals.repeat(groups.sizes, axis=0)
            shares[-1, own] = totals[0]
            exponents.append(units[0])
        return np.concatenate(exponents)

    def _weigher(
        self, columns: Mapping[int, Fed], lanes: Lanes
    ) -> Callable[[slice | Array], Array]:
        """A function from as many cases as there are lanes to a column of weights for each."""
        plan = self.plan
        tables = [table.T.copy() for table in plan.tables(columns)]

        def run(cases: slice | Array) -> Array:
            states = {v: column.codes[cases] for v, column in columns.items()}
            supplied = [
                lanes.packed(table.take(joint_state(by, states, plan.sizes), 1)).reshape(shape)
                for (by, _, shape), table in zip(plan.feeds, tables, strict=True)
            ]
            return lanes.unpacked(plan.plan.run(lanes, plan.states, supplied).ravel())

        return run


class ByCircuit:
    """Raises Overgrown if the circuit would have more than `most_terms`."""

    def __init__(self, plan: BatchPlan, floats: Floats, most_terms: int) -> None:
        from uncertc.runtime.circuits.best import BestCircuit
        from uncertc.runtime.circuits.circuit import Circuit

        self.plan, shapes = plan, [feed.shape for feed in plan.feeds]
        given = plan.plans, plan.states, shapes, plan.moving, floats, most_terms
        circuit = BestCircuit(plan.winners.unseen, *given) if plan.winners else Circuit(*given)
        self.circuit: Circuit = circuit
        self.time = circuit.terms * (TERM_TIME if circuit.lanes > 1 else SINGLE_TERM_TIME)
        self.time += circuit.rows * (TRACE_STEP_TIME if plan.winners else 1)

    def inputs(self, columns: Mapping[int, Fed], moving: Array) -> Sequence[Array]:
        """For codes with a row for each column and, if cells are `moving`, one of case numbers."""
        row = {v: i for i, v in enumerate(columns)}
        indices = [
            [(row[v], self.plan.sizes[v]) for v in feed.variables] for feed in self.plan.feeds
        ]
        tables = self.plan.tables(columns)
        if self.plan.moving:
            indices.append([(len(row), len(moving))])
            tables.append(moving)
        return self.circuit.inputs(indices, tables)

    def job(self, columns: Mapping[int, Fed], moving: Array, size: int) -> Job:
        codes = [column.codes for column in columns.values()]
        codes += [np.arange(size)] * bool(self.plan.moving)
        matrix = np.array(codes, np.int32, ndmin=2)
        return Job(
            partial(self.circuit.many, self.inputs(columns, moving), matrix), self.circuit.lanes
        )
