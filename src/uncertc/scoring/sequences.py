"""Scoring a model with steps: a row is a step, and the rows with one id are a sequence."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from uncertc.compiler.columns import Column, is_gap, is_nested
from uncertc.compiler.document import Node, as_text
from uncertc.compiler.logs import spellings
from uncertc.compiler.logs.headings import STEP, Heading
from uncertc.runtime import cases, limits
from uncertc.runtime.answers import Result
from uncertc.runtime.errors import Diagnostic, ModelError
from uncertc.runtime.steps import Readings, States, Steps
from uncertc.runtime.tables import Array
from uncertc.scoring.cells import Given
from uncertc.scoring.leaves import STDERR, Answers, Path, as_array, by_step, packed
from uncertc.scoring.outcomes import Cells, as_key
from uncertc.scoring.reasons import Reasons, rows_by_code
from uncertc.scoring.scorer import Asked, Batch, Scorer

ID = Heading("id", "id")
_REPEATABLE = 64  # steps
_NO_ID = Diagnostic("bad-table", "This row has no id, so it is in no sequence.")
_BEYOND = Diagnostic("bad-evidence", "This row comes after the last step that has observations.")


class _Sequence(NamedTuple):
    given: Mapping[Heading, Given]  # the columns of the whole batch
    values: Mapping[Heading, cases.Column]  # those of evidence, as a solver takes them
    parameters: Mapping[str, str]
    rows: Array  # by step, with -1 for a step that has none

    def key(self) -> Cells | None:
        """None for a long one, or one with readings, since those are seldom repeated."""
        if len(self.rows) > _REPEATABLE:
            return None
        cells: list[Any] = [str(len(self.rows)), repr(self.parameters)]
        for heading in self.values:
            column, spelt = self.given[heading]
            if isinstance(column, Readings):
                return None
            pairs = zip(self.rows.tolist(), column.codes[self.rows].tolist(), strict=True)
            cells += [None if row < 0 else spelt.entries[code] for row, code in pairs]
        return as_key(cells)


class SequenceScorer(Scorer):
    """To the other rows of its sequence, a bad cell is a gap."""

    def score(self, batch: Batch, columns: Mapping[Heading, Column]) -> None:
        read = {h: c for h, c in columns.items() if h.role not in ("id", "step")}
        given = {h: self.cells.read(h, column, batch.reasons) for h, column in read.items()}
        values = {h: self._whole(h, each) for h, each in given.items() if h.role != "parameter"}
        everything = np.arange(batch.size)
        parameters = {h.name: given[h].spelt(everything) for h in given if h not in values}
        batch.answers, batch.slow = [Answers(batch.size) for _ in self.asked], True
        for rows, steps in sequences_in(batch, columns):
            by_step = np.full(steps.max() + 1, -1)
            by_step[steps] = rows
            own = self._parameters(parameters, rows, batch.reasons)
            sequence = _Sequence(given, values, own, by_step)
            case, good = sequence.key(), batch.reasons.codes[rows] == 0
            for asked, into in zip(self.asked, batch.answers, strict=True):
                found = self.outcome(asked, case, partial(self._solve, asked, sequence), batch)
                if found.error:
                    self.fail(asked, rows, found.error, batch)
                else:
                    _put(found.leaves, rows[good], steps[good], into, batch.reasons)
            if batch.advance:
                batch.advance(len(rows))

    def _solve(self, asked: Asked, sequence: _Sequence) -> Result:
        given, values, parameters, rows = sequence
        settings = self.moved(parameters)
        if parameters:
            self.findings(self._written(asked, given, rows[rows >= 0]), settings)
        evidence = {
            self.cells.key(h): _taken(value, rows[1:] if h.role == "previous" else rows)
            for h, value in values.items()
        }
        return self.solve(asked, evidence, settings)

    def flat(self, asked: Asked, result: Result) -> dict[Path, Any]:
        """An array has an entry for each step. Anything else is about the whole sequence."""
        found: dict[Path, Any] = {}
        components = self.compiled.language.components(asked.query.question)
        for path, leaf in super().flat(asked, result).items():
            if isinstance(leaf, States):
                found[path] = as_array(leaf, len(leaf))
            elif isinstance(leaf, list) and path[:1] == ("states",):
                found[path] = packed(leaf)
            elif not isinstance(leaf, Steps):
                found[path] = leaf
            elif getattr(asked.query.question, "goal", None) != "predict":
                found |= by_step(path, leaf, components)
            else:
                head, tail = (path[:-1], path[-1:]) if STDERR in path else (path, ())
                for ahead in range(len(leaf)):
                    pairs = by_step((*head, f"+{ahead + 1}", *tail), leaf, components)
                    found |= {key: array[ahead] for key, array in pairs}
        return found

    def _written(
        self, asked: Asked, given: Mapping[Heading, Given], rows: Array
    ) -> dict[str, list[Any]]:
        """The different likelihoods and lists in these rows, since they may name parameters."""
        found = {}
        for heading, (values, cells) in given.items():
            if isinstance(values, cases.Findings) and self.takes(asked, heading):
                used = (cells.entries[code] for code in np.unique(values.codes[rows]).tolist())
                if nested := list(filter(is_nested, used)):
                    found[heading.name] = nested
        return found

    def _whole(self, heading: Heading, given: Given) -> cases.Column:
        """The finding of the whole column, as if it were one sequence."""
        if isinstance(given.values, Readings):
            return given.values
        cells = list(given.cells.entries)
        whole = self.calls.evidence({heading.name: cells}, self.settings.binding)
        return _taken(next(iter(whole.values())).value, given.values.codes)

    def _parameters(
        self, columns: Mapping[str, tuple[list[Any], Array]], rows: Array, reasons: Reasons
    ) -> dict[str, str]:
        """The first value of each. A row that gives another is bad."""
        found = {}
        for name, (cells, all_codes) in columns.items():
            codes, heading = all_codes[rows], Heading("parameter", name)
            if (filled := codes[codes < len(cells) - 1]).size:
                found[name] = first = cells[filled[0]]
                others = set(filled[filled != filled[0]].tolist())
                for code, own in rows_by_code(codes, others).items() if others else ():
                    cell = cells[code]
                    if self.cells.parameter(heading, cell) != self.cells.parameter(heading, first):
                        reasons.add(rows[own], spellings.changed_parameter(Node(cell), name, first))
        return found


def sequence_numbers(ids: Column) -> Array:
    """By row, counted as they first occur, with -1 for a row without an id."""
    entries, codes = ids.coded()
    numbers: dict[str, int] = {}
    texts = (None if is_gap(entry) else as_text(entry).strip() for entry in entries)
    own = [-1 if text is None else numbers.setdefault(text, len(numbers)) for text in texts]
    return np.array(own, np.intp).take(codes)


def sequences_in(batch: Batch, columns: Mapping[Heading, Column]) -> Iterator[tuple[Array, Array]]:
    """The rows of each, and their steps counted from 0."""
    numbers = sequence_numbers(columns[ID]) if ID in columns else np.zeros(batch.size, np.intp)
    batch.reasons.add(np.flatnonzero(numbers < 0), _NO_ID)
    numbered = columns.get(Heading("step", STEP))
    steps = None if numbered is None else _steps(numbered.expanded(), batch.reasons)
    if steps is not None:
        numbers[steps < 0] = -1
    groups = rows_by_code(numbers, range(numbers.max(initial=-1) + 1)).values()
    for rows in sorted(groups, key=lambda rows: rows[0]):
        if steps is None:
            yield rows, np.arange(len(rows))
            continue
        own, firsts = np.unique(steps[rows], return_index=True)
        if len(own) < len(rows):
            message = "An earlier row of this sequence has the same step."
            batch.reasons.add(np.delete(rows, firsts), Diagnostic("bad-table", message))
        yield rows[firsts], own


def _steps(column: Column, reasons: Reasons) -> Array:
    """Counted from 0, with -1 for a bad one."""
    numbers = column.doubles()
    good = (numbers >= 1) & (numbers <= limits.STEPS) & (numbers == np.floor(numbers))
    entries, codes = column.part(bad := np.flatnonzero(~good)).coded()
    for code, rows in rows_by_code(codes, range(len(entries))).items():
        text = "" if is_gap(entries[code]) else as_text(entries[code]).strip().removesuffix(".0")
        try:
            numbers[bad[rows]], good[bad[rows]] = spellings.step_number(Node(text)), True
        except ModelError as error:
            reasons.add(bad[rows], error)
    return np.where(good, numbers, 0).astype(np.intp) - 1


def _taken(column: cases.Column, rows: Array) -> cases.Column:
    """Its entries at `rows`, where -1 is a gap."""
    if not isinstance(column, Readings):
        used, codes = np.unique(np.where(rows < 0, -1, column.codes[rows]), return_inverse=True)
        distinct = tuple(None if i < 0 else column.distinct[i] for i in used.tolist())
        return column._replace(distinct=distinct, codes=codes)
    doubles = np.where(rows < 0, np.nan, column.doubles[rows])
    maybe = np.flatnonzero(doubles == 0).tolist() if column.expressions else []
    expressions = {i: column.expressions[r] for i in maybe if (r := rows[i]) in column.expressions}
    return Readings(doubles, _Through(column.written, rows), expressions)


class _Through:
    """Some entries of a column, which are seldom read."""

    def __init__(self, entries: Any, rows: Array) -> None:
        self._entries, self._rows = entries, rows

    def __getitem__(self, position: int) -> Any:
        return self._entries[int(self._rows[position])]


def _put(found: Mapping[Path, Any], rows: Array, steps: Array, into: Answers, why: Reasons) -> None:
    lengths = [len(leaf) for leaf in found.values() if isinstance(leaf, np.ndarray)]
    if lengths and not (within := steps < min(lengths)).all():
        why.add(rows[~within], _BEYOND)
        rows, steps = rows[within], steps[within]
    into.answered[rows] = True
    for path, leaf in found.items():
        into.put(path, rows, leaf[steps] if isinstance(leaf, np.ndarray) else packed([leaf]))
