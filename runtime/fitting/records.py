"""Rows of data. Each is a step of a sequence, and a network's case is a sequence of one step."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from uncertc.runtime.discrete.model import JointTable
from uncertc.runtime.fitting.unknowns import Unknowns
from uncertc.runtime.tables import Array


class Records(NamedTuple):
    """Whole sequences, end to end.

    A column has readings with NaN for a gap, or codes. For k states, the code k is a gap, and
    k + 1 + i stands for the likelihoods whose logarithms are row i of `soft`.
    """

    columns: Mapping[int, Array]
    soft: Mapping[int, Array]
    opens: Array  # whether each row is the first of its sequence
    lines: Array  # a step that has no row of its own has minus the line of the next that does
    informed: Array | None = None  # see `completed`
    repeats: Array | None = None  # how many equal rows each stands for

    @property
    def size(self) -> int:
        return len(self.opens)

    def where(self, rows: Array) -> "Records":
        """`rows` are positions."""
        return Records(
            {v: column.take(rows) for v, column in self.columns.items()},
            self.soft,
            self.opens.take(rows),
            self.lines.take(rows),
            None if self.informed is None else self.informed.take(rows, axis=1),
        )

    def so_far(self, marked: Array) -> Array:
        """Whether each row, or an earlier one of its sequence, is marked."""
        order = np.arange(self.size)
        latest = np.maximum.accumulate(np.where(marked, order, -1))
        return np.asarray(latest >= np.maximum.accumulate(order * self.opens))

    def to_come(self, marked: Array) -> Array:
        """Whether each row, or a later one of its sequence, is marked."""
        return self._replace(opens=self.closes[::-1]).so_far(marked[::-1])[::-1]

    @property
    def closes(self) -> Array:
        return np.roll(self.opens, -1)

    @property
    def sequences(self) -> tuple[Array, Array]:
        """The first row of each, and its length."""
        firsts = np.flatnonzero(self.opens)
        return firsts, np.diff(firsts, append=self.size)

    def by_stage(self, unknowns: Unknowns) -> list[Array]:
        """Whether each row belongs to each stage."""
        return [self.opens, ~self.opens][: len(unknowns.stages)]

    def present(self, unknowns: Unknowns, v: int) -> Array:
        if (column := self.columns.get(v)) is None:
            return np.zeros(self.size, bool)
        variable = unknowns.variables[v % unknowns.n]
        return np.asarray(~np.isnan(column) if variable.normals else column != len(variable.states))

    def certain(self, unknowns: Unknowns, v: int) -> Array:
        """Whether each row has one state of it, or a reading."""
        if v % unknowns.n not in self.soft:
            return self.present(unknowns, v)
        return np.asarray(self.columns[v] < len(unknowns.variables[v % unknowns.n].states))


class Joined(NamedTuple):
    """Sequences as one chain, whose factors are worked out at one example of each kind of step."""

    examples: Sequence[Records]  # of first steps, of moves, and of what later steps sense
    moves: Array  # by step: 0 for a first one, and else 1 more than its example
    rows: Array  # by step, its example among the first steps and then the later ones
    readings: Sequence[Array]  # those that the examples leave out


def completed(records: Records, unknowns: Unknowns) -> Records:
    """With the last step's columns, and by variable whether each row says something of it.

    It does if the variable or a descendant is observed. Otherwise the variable sums to 1, so
    leaving it out is exact, and spares EM from counting its own guesses.
    """
    n, stepwise = unknowns.n, len(unknowns.stages) > 1
    columns = {v: column for v, column in records.columns.items() if v < n}
    informed, later = np.zeros((n * len(unknowns.stages), records.size), bool), {}
    for v in columns.keys() - unknowns.given:
        informed[v] = records.present(unknowns, v)
        if stepwise:
            later[v] = np.roll(records.to_come(informed[v]), -1) & ~records.closes
    for v, rows in later.items():
        informed[list(unknowns.behind([v]).carried)] |= rows
    if isinstance(unknowns.model, JointTable):  # its one factor is listed under variable 0
        informed[0] = informed.any(axis=0)
    for stage, rows in zip(unknowns.stages, records.by_stage(unknowns), strict=True):
        for v, parents in reversed(stage.parents.items()):
            informed[list(parents)] |= informed[v] & rows
    read = {p for parents in unknowns.stages[-1].parents.values() for p in parents}
    columns |= {v + n: np.roll(column, 1) for v, column in columns.items() if v + n in read}
    return records._replace(columns=columns, informed=informed)
