"""Queries over batches of cases: by the solver's fast path where it has one, or else one by one."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from uncertc.calls import CallReader
from uncertc.compiler.coding import coded
from uncertc.compiler.columns import Column
from uncertc.compiler.logs.headings import Heading
from uncertc.compiler.numbers import Numbers
from uncertc.compiler.pipeline import Compiled, Query
from uncertc.options import Options, settings_for
from uncertc.runtime.answers import Result, Settings
from uncertc.runtime.cases import Cases
from uncertc.runtime.errors import Diagnostic, ModelError, NoAnswerError, UncertcError, UsageError
from uncertc.runtime.steps import Readings
from uncertc.runtime.tables import Array
from uncertc.scoring.cells import CellReader, Given
from uncertc.scoring.leaves import Answers, Path, leaves_of, packed
from uncertc.scoring.outcomes import Cells, Outcome, Outcomes, as_key
from uncertc.scoring.reasons import Reasons, rows_by_code
from uncertc.scoring.subjects import subjects_of

_AT_ONCE = 1 << 12  # different cases whose answers are held as Python objects


class Asked(NamedTuple):
    """A query, with the evidence that no column replaces."""

    query: Query
    standing: Mapping[Hashable, Any]


class Batch:
    """Cases in hand, and what has been found for them."""

    def __init__(self, size: int, total: int = 0) -> None:
        self.size, self.reasons = size, Reasons(size)
        self.total = total  # about how many the whole job has
        self.slow = False  # whether some query had no fast path
        self.advance: Callable[[float], None] | None = None  # is told of slow work, in rows
        self.answers: list[Answers] = []  # by query
        self.warnings: dict[str, Diagnostic] = {}  # the first with each code


class Scorer:
    def __init__(
        self, compiled: Compiled, calls: CallReader, settings: Settings, options: Options
    ) -> None:
        self.compiled, self.calls, self.settings, self.options = compiled, calls, settings, options
        self.subjects = subjects_of(compiled)
        numbers = Numbers(settings.binding.parameters, settings.binding)
        self.cells = CellReader(compiled.language, self.subjects, calls, numbers)
        self.asked: list[Asked] = []
        self.evidence: Mapping[Any, Any] = {}  # that of the call, as it was written
        self._outcomes = Outcomes()

    def score(self, batch: Batch, columns: Mapping[Heading, Column]) -> None:
        """Cases that have a reason already are left out."""
        given = {h: self.cells.read(h, column, batch.reasons) for h, column in columns.items()}
        good = batch.reasons.codes == 0
        used = {g.values.doubles.ctypes.data for g in given.values() if type(g.values) is Readings}
        for asked in self.asked:
            batch.answers.append(answers := Answers(batch.size))
            own = {h: each for h, each in given.items() if self.takes(asked, h)}
            rows = self._together(asked, own, good, batch, used)
            batch.slow |= not answers.columns
            if answers.columns and not self.subjects.is_steady(question := asked.query.question):
                answers.prune(self.subjects.is_sparse(question))
            if rows.size:
                self._one_by_one(asked, own, rows, answers, batch)

    def takes(self, asked: Asked, heading: Heading) -> bool:
        return heading.role == "parameter" or self.cells.key(heading) not in asked.standing

    def blank(self, asked: Asked) -> list[Path]:
        """The columns of a query that no case has an answer to."""
        try:
            return list(self.flat(asked, self.solve(asked, {}, self.settings)))
        except UncertcError:
            return self.subjects.blank(asked.query.question)

    def flat(self, asked: Asked, result: Result) -> dict[Path, Any]:
        return leaves_of(result, self.settings.method == "sample")

    def solve(self, asked: Asked, evidence: Mapping[Any, Any], settings: Settings) -> Result:
        values = {k: v for k, v in {**evidence, **asked.standing}.items() if v is not None}
        try:
            return self.compiled.solver.solve(asked.query.question, values, settings)
        except MemoryError:
            raise NoAnswerError.of("too-large", "There is not enough memory for this.") from None

    def outcome(
        self, asked: Asked, case: Cells | None, solve: Callable[[], Result], batch: Batch
    ) -> Outcome:
        """Solved only if no earlier batch had this `case`. With None it always is."""
        found = None if case is None else self._outcomes.get(id(asked), case)
        if found is None:
            try:
                result = solve()
                found = Outcome(self.flat(asked, result), result.warnings)
            except UncertcError as error:
                # A new one, which holds no frames of the solver.
                found = Outcome({}, error=type(error)(*error.diagnostics))
            if case is not None:
                self._outcomes.keep(id(asked), case, found)
        for warning in found.warnings:
            batch.warnings.setdefault(warning.code, warning)
        return found

    def moved(self, parameters: Mapping[str, str]) -> Settings:
        """The settings for a case that sets these."""
        if not parameters:
            return self.settings
        options = self.options.copy()
        options["set"] = {
            **{str(k): v for k, v in (options.get("set") or {}).items()},
            **parameters,
        }
        settings = settings_for(self.compiled.binding, options, {})
        self.findings(self.evidence, settings)  # its formulas must keep their bounds here too
        return settings

    def findings(self, evidence: Mapping[Any, Any], settings: Settings) -> dict[Hashable, Any]:
        """Their values, checked at these parameters. An error names the one that is at fault."""
        try:
            found = self.calls.evidence(evidence, settings.binding) if evidence else {}
        except ModelError:
            for name, value in evidence.items():
                try:
                    self.calls.evidence({name: value}, settings.binding)
                except ModelError as error:
                    message = f"{name}: {error.diagnostics[0].message}"
                    raise ModelError.of(error.code, message) from None
            raise
        return {key: finding.value for key, finding in found.items()}

    def fail(self, asked: Asked, rows: Array, error: UncertcError, batch: Batch) -> None:
        if isinstance(error, UsageError):  # no other case would fare better
            raise error
        batch.reasons.add(rows, error, asked.query.text if len(self.asked) > 1 else "")

    def _together(
        self,
        asked: Asked,
        given: Mapping[Heading, Given],
        good: Array,
        batch: Batch,
        used: set[int],
    ) -> Array:
        """Returns the rows that are left."""
        score = getattr(self.compiled.solver, "score", None)
        if score is None or self.settings.method != "exact" or not good.any():
            return np.flatnonzero(good)
        columns = {self.cells.key(h): g.values for h, g in given.items() if h.role == "evidence"}
        swept: Any = {h.name: g.values for h, g in given.items() if h.role == "parameter"}
        standing = {key: value for key, value in asked.standing.items() if value is not None}
        cases = Cases(batch.size, standing, columns, swept, batch.total)
        try:
            scores = score(asked.query.question, cases, self.settings)
        except (UncertcError, MemoryError):  # each case then gets its own reason, if it has one
            scores = None
        if scores is None:
            return np.flatnonzero(good)
        sure, left = good.copy(), np.zeros(batch.size, bool)
        left[scores.unsure] = True
        for rows, error in scores.failures:
            self.fail(asked, rows[~left[rows]], error, batch)
            sure[rows] = False
        batch.answers[-1].adopt(scores.value, sure & ~left, used)
        return np.flatnonzero(left & good)

    def _one_by_one(
        self, asked: Asked, given: Mapping[Heading, Given], rows: Array, into: Answers, batch: Batch
    ) -> None:
        """Equal rows are solved once."""
        spelt = {heading: each.spelt(rows) for heading, each in given.items()}
        firsts, cases = _distinct(len(rows), [codes for _, codes in spelt.values()])
        order = np.argsort(cases, kind="stable") if len(firsts) > _AT_ONCE else np.arange(len(rows))
        ends = np.concatenate([[0], np.cumsum(np.bincount(cases))])
        for start in range(0, len(firsts), _AT_ONCE):
            some = firsts[start : start + _AT_ONCE].tolist()
            found, errors = list[dict[Path, Any]](), dict[int, UncertcError]()
            for row in some:
                case = {h: cells[codes[row]] for h, (cells, codes) in spelt.items()}
                solve = partial(self._solve_case, asked, case)
                leaves, _, error = self.outcome(asked, as_key(case.values()), solve, batch)
                if error:
                    errors[len(found)] = error
                found.append(leaves)
                if batch.advance:
                    batch.advance(len(rows) / len(firsts) / len(self.asked))
            part = order[ends[start] : ends[start + len(some)]]
            own, codes = rows[part], cases[part] - start
            into.answered[own] = True
            for code, failed in rows_by_code(codes, errors).items() if errors else ():
                self.fail(asked, own[failed], errors[code], batch)
                into.answered[own[failed]] = False
            for path in dict.fromkeys(path for each in found for path in each):
                into.put(path, own, packed([each.get(path) for each in found]).take(codes))

    def _solve_case(self, asked: Asked, case: Mapping[Heading, Any]) -> Result:
        cells = [(heading, cell) for heading, cell in case.items() if cell is not None]
        settings = self.moved({h.name: cell for h, cell in cells if h.role == "parameter"})
        evidence = {h.name: cell for h, cell in cells if h.role == "evidence"}
        return self.solve(asked, self.findings(evidence, settings), settings)


def _distinct(size: int, columns: Sequence[Array]) -> tuple[Array, Array]:
    """A row with each different combination of codes, and which of them each row has.

    They are numbered as they first occur, so that columns of answers come in that order too.
    """
    key, bound = np.zeros(size, np.intp), 1
    for codes in columns:
        if bound * (count := int(codes.max()) + 1) >= 1 << 62:
            key, bound = coded(key)[1], size
        key, bound = key * count + codes, bound * count
    values, key = coded(key)
    firsts = np.empty(len(values), np.intp)
    firsts[key[::-1]] = np.arange(size)[::-1]  # the last write stays
    order = np.argsort(firsts)
    return firsts[order], np.argsort(order).take(key)
