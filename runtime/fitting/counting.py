"""Expected counts for whole cases. They move to a circuit once the work so far would have paid."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.batches.choice import BUILD_OPERATION_TIME, BUILD_STEP_TIME, IMPORT_TIME
from uncertc.runtime.batches.columns import with_gaps
from uncertc.runtime.batches.runners import dense_time
from uncertc.runtime.fitting.products import Given, Products, Taken
from uncertc.runtime.fitting.tally import Tally
from uncertc.runtime.plan.arithmetic import Floats
from uncertc.runtime.tables import Array

if TYPE_CHECKING:
    from uncertc.runtime.circuits.circuit import Circuit

MOST_OPERATIONS = 200_000  # in a larger plan, lanes of matrix products do as well
SHARES_AT_ONCE = 1 << 20


class Counting(Products):
    """For a plan that keeps no variable."""

    _spent = 0.0

    def tally(self, given: Given, rows: Array, masses: Array) -> Tally:
        cost = self._plan.cost
        self._spent += len(rows) * 3 * dense_time(self._plan, self._most)
        building = cost.steps * BUILD_STEP_TIME + cost.multiply_adds * BUILD_OPERATION_TIME
        pays = self._spent >= IMPORT_TIME + building and not self._mostly_faint
        if pays and not given.records.soft and self._circuit:
            found = self._with_circuit(self._circuit, given, rows, masses)
        else:
            found = super().tally(given, rows, masses)
        self._mostly_faint = 2 * found.faint > len(rows)
        return found

    def _with_circuit(self, circuit: "Circuit", given: Given, rows: Array, masses: Array) -> Tally:
        read = sorted({v for own in self._selectors for v in own})
        places = {v: i for i, v in enumerate(read)}
        indices = [[(places[v], self.sizes[v]) for v in own] for own in self._selectors]
        tables = [
            with_gaps(len(positions))
            if term.kind == "evidence"
            else np.exp(given.estimate.logs[term.span]).take(positions.T)
            for term, _, positions, _ in self._feeds
        ]
        inputs = circuit.inputs(indices, tables)
        most = max(SHARES_AT_ONCE // circuit.rows, self._most)  # each part takes a call a table
        size = most + -most % circuit.lanes
        return self._summed(
            lambda *part: self._by_circuit(circuit, inputs, read, given, *part), rows, masses, size
        )

    @cached_property
    def _selectors(self) -> list[tuple[int, ...]]:
        """For each factor, the columns that choose its values."""
        return [term.scope if term.kind == "evidence" else by for term, by, _, _ in self._feeds]

    @cached_property
    def _circuit(self) -> "Circuit | None":
        """Densities and messages would differ in every row, which leaves little to gain."""
        plain = all(feed.term.kind in ("table", "gate", "evidence") for feed in self._feeds)
        if not (plain and self._plan.leaves) or self._plan.cost.multiply_adds > MOST_OPERATIONS:
            return None
        from uncertc.runtime.circuits.nodes import Overgrown
        from uncertc.runtime.fitting.circuit import CountingCircuit

        shapes, floats = [feed.shape for feed in self._feeds], Floats(self.unknowns.binding)
        with suppress(Overgrown):
            return CountingCircuit([self._plan], {}, shapes, (), floats, limits.CIRCUIT_TERMS)
        return None

    @np.errstate(all="ignore")
    def _by_circuit(
        self,
        circuit: "Circuit",
        inputs: Sequence[Array],
        read: Sequence[int],
        given: Given,
        rows: Array,
        masses: Array,
    ) -> Tally:
        records = given.records
        codes = np.array([records.columns[v].take(rows) for v in read], np.int32, ndmin=2)
        # The odd cache line keeps the rows from evicting each other.
        shares = np.empty((circuit.rows, len(rows) + -len(rows) % circuit.lanes + 8))
        with suppress(FloatingPointError):  # the totals tell which rows that matters to
            circuit.many(inputs, codes, shares, 0, len(rows))
        shares, found = shares[:, : len(rows)], Tally(self.unknowns)
        if len(faint := np.flatnonzero(~(shares[-1] > Floats.TRUSTED_TOTAL))):
            found = self._of_part(given, rows[faint], masses[faint])
            shares[:-1, faint], shares[-1, faint] = 0, 1
        found.loglik += float(np.log(shares[-1]) @ masses[:, 0])
        taken, start = Taken(records.columns, rows), 0
        for leaf in self._plan.leaves:
            index = self._index(self._feeds[leaf], taken)
            own = shares[start : (start := start + len(index))]
            self._count(leaf, index, own, records, taken, found, masses[:, 0])
        return found
