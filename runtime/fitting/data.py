"""The data of a fit. Complete rows are counted and let go, and the others are kept for EM."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import IO, Generic, TypeAlias, TypeVar

import numpy as np

from uncertc.runtime.answers import Settings
from uncertc.runtime.errors import Diagnostic, impossible_evidence
from uncertc.runtime.fitting.expectation import Expectation
from uncertc.runtime.fitting.products import Given, Products, Taken
from uncertc.runtime.fitting.records import Joined, Records, completed
from uncertc.runtime.fitting.tally import Moments, Tally
from uncertc.runtime.fitting.unknowns import Estimate, Term, Unknowns
from uncertc.runtime.steps import distinct
from uncertc.runtime.tables import Array, joint_state

HELD_BYTES = 64 << 20  # of rows for EM; more than this go to a temporary file

Refuse: TypeAlias = Callable[[Array, Diagnostic], None]  # is given the lines of bad rows

T = TypeVar("T")


class Spool(Generic[T]):
    def __init__(self) -> None:
        self._file: IO[bytes] = SpooledTemporaryFile(HELD_BYTES)  # noqa: SIM115
        self.count = 0

    def add(self, records: T) -> None:
        pickle.dump(records, self._file, pickle.HIGHEST_PROTOCOL)
        self.count += 1

    def __iter__(self) -> Iterator[T]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self.count))

    def close(self) -> None:
        self._file.close()


class Data:
    """A bad row is left out, and with it the rest of its sequence."""

    def __init__(self, unknowns: Unknowns, refuse: Refuse, settings: Settings) -> None:
        self.unknowns, self._refuse, self._settings = unknowns, refuse, settings
        self.counted, self.rows, self.sequences = Tally(unknowns), 0, 0
        self.readings = Moments(unknowns.n)  # by variable
        self.seen = [np.zeros(len(variable.states), bool) for variable in unknowns.variables]
        self.observed = set[int]()
        self.revived = np.zeros(len(unknowns.free), bool)  # zeros that the data contradicts
        self.start: Estimate = unknowns.declared
        self.expectation: Expectation | None = None  # unless counts suffice
        self.incomplete, self._unchecked = Spool[Records | Joined](), Spool[Records]()
        self._open, self._certain = set[int](), set(range(unknowns.n))
        self._gates: dict[tuple[int, int], Products] = {}

    def close(self) -> None:
        self.incomplete.close()
        self._unchecked.close()

    @np.errstate(all="ignore")
    def read(self, blocks: Iterable[Records]) -> None:
        unknowns = self.unknowns
        for block in blocks:
            self._note(records := self._with_inputs(block))
            if (rest := self._count(records)).size:
                self._unchecked.add(rest)
                self._open |= {v for v in range(unknowns.n) if rest.present(unknowns, v).any()}
                self._certain = {v for v in self._certain if rest.certain(unknowns, v).all()}
        if self.revived.any():
            cells = np.where(self.revived, 0.01, np.exp(self.start.logs))
            moved = unknowns.row_sums(self.revived) > 0
            logs = np.where(moved, np.log(cells / unknowns.row_sums(cells)), self.start.logs)
            self.start = self.start._replace(logs=logs)
        if self._unchecked.count:
            self._check()

    def _check(self) -> None:
        """EM keeps what is possible so, and one look at the start finds every impossible row."""
        unknowns, observed = self.unknowns, self._open - self.unknowns.given
        certain = {v for v in self._certain if not unknowns.variables[v].normals}
        expectation = Expectation(unknowns, observed, certain, self._settings)
        why = impossible_evidence("No fit changes a gate, or a zero that no row shows directly.")
        for records in self._unchecked:
            if (marked := expectation.impossible(records, self.start)).any():
                records = self._count(self._cut(records, marked, why.diagnostics[0]))
            self._add_up(records)
            if records.size:
                self.incomplete.add(expectation.prepared(_without_repeats(records)))
                self.expectation = expectation
        self._unchecked.close()

    def _cut(self, records: Records, marked: Array, why: Diagnostic) -> Records:
        lost = records.so_far(marked)
        self._refuse(abs(records.lines[lost & (records.opens | ~np.roll(lost, 1))]), why)
        return completed(records.where(np.flatnonzero(~lost)), self.unknowns)

    def _with_inputs(self, records: Records) -> Records:
        """An input or a decision that nothing needs may be missing, and then any state will do."""
        unknowns, n = self.unknowns, self.unknowns.n
        records = completed(records, unknowns)
        inputs = sorted(v for v in unknowns.given if v < n)
        for v in inputs:
            assert records.informed is not None
            gaps, name = ~records.present(unknowns, v), unknowns.variables[v].name
            marked = records.informed[v] & gaps
            if len(unknowns.stages) > 1:
                marked |= records.informed[v + n] & np.roll(gaps, 1)
            if marked.any():
                where = "at this step or the one before" if len(unknowns.stages) > 1 else "here"
                message = f"{name} has no distribution, and needs a value {where}."
                records = self._cut(records, marked, Diagnostic("missing-input", message))
        filled = {
            v: np.where(records.certain(unknowns, v), records.columns.get(v, 0), 0) for v in inputs
        }
        columns = {**records.columns, **filled}
        return completed(records._replace(columns=columns), unknowns) if inputs else records

    def _note(self, records: Records) -> None:
        """Which states and readings occur, and which zeros are contradicted outright."""
        unknowns = self.unknowns
        for v, column in records.columns.items():
            if v < unknowns.n and v not in unknowns.given and records.present(unknowns, v).any():
                self.observed.add(v)
                cells = column[records.certain(unknowns, v)]
                if unknowns.variables[v].normals:
                    ones = np.ones(len(cells))
                    self.readings.add(slice(v, v + 1), np.zeros(len(cells), int), cells, ones)
                else:
                    self.seen[v][cells] = True
        zeros = unknowns.free & (unknowns.declared.logs == -np.inf)
        for stage, rows in zip(unknowns.stages, records.by_stage(unknowns), strict=True):
            for term, *_ in stage.terms.values():
                if term.kind == "table" and zeros[term.span].any():
                    known = np.all([rows, *(records.certain(unknowns, v) for v in term.scope)], 0)
                    cells = _cells(term, records, np.flatnonzero(known)) + term.span.start
                    self.revived[cells] = zeros[cells]

    def _count(self, records: Records) -> Records:
        """Count the sequences that hide nothing and are possible. Returns the others."""
        unknowns, informed = self.unknowns, records.informed
        assert informed is not None
        left = np.zeros(records.size, bool)
        for v in range(unknowns.n):
            left |= informed[v] & ~records.certain(unknowns, v)
        gates, fixed = np.zeros(records.size), ~unknowns.free & (self.start.logs == -np.inf)
        for stage, terms, rows in self._families(records, ~left):
            if (term := terms[0]).kind == "gate":
                given = Given(records, self.start, {})
                gates[rows] += self._gate(stage, terms).logs(given, rows)[:, 0]
            elif term.kind == "table" and fixed[term.span].any():
                gates[rows[fixed[term.span][_cells(term, records, rows)]]] = -np.inf
        left = records.to_come(records.so_far(left | (gates == -np.inf)))
        for _, (term, *_), rows in self._families(records, ~left):
            if term.kind != "gate":
                readings = records.columns[term.variable][rows] if term.kind == "normal" else None
                self.counted.count(term, _cells(term, records, rows), np.ones(len(rows)), readings)
        self.counted.loglik += float(gates[~left].sum())
        self._add_up(records, ~left)
        return records.where(np.flatnonzero(left))

    def _add_up(self, records: Records, chosen: Array | bool = True) -> None:
        self.rows += int(np.count_nonzero((records.lines > 0) & chosen))
        self.sequences += int(np.count_nonzero(records.opens & chosen))

    def _families(self, records: Records, chosen: Array) -> Iterator[tuple[int, list[Term], Array]]:
        """By stage and variable, its terms and the chosen rows that say something of it."""
        assert records.informed is not None
        for stage, own in enumerate(records.by_stage(self.unknowns)):
            for v, terms in self.unknowns.stages[stage].terms.items():
                if len(rows := np.flatnonzero(own & chosen & records.informed[v])):
                    yield stage, terms, rows

    def _gate(self, number: int, terms: list[Term]) -> Products:
        stage, v = self.unknowns.stages[number], terms[0].variable
        if (number, v) not in self._gates:
            family = {v, *stage.parents[v]}
            self._gates[number, v] = Products(
                self.unknowns, self._settings, terms, stage.sizes, family
            )
        return self._gates[number, v]


def _cells(term: Term, records: Records, rows: Array) -> Array:
    """For rows that have a state of each variable in its scope."""
    if not len(rows):
        return rows
    sizes = dict(zip(term.scope, term.positions.shape, strict=True))
    cases = joint_state(term.scope, Taken(records.columns, rows), sizes)
    return np.broadcast_to(term.positions.ravel()[cases], len(rows))


def _without_repeats(records: Records) -> Records:
    if not records.opens.all():
        return records
    firsts, which = distinct(records.size, records.columns.values())
    return records.where(firsts)._replace(repeats=np.bincount(which))
