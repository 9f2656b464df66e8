"""What a picture is of: a model, its evidence and perhaps a query."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from uncertc.answer import Answer
from uncertc.compiler.kinds import Sequential
from uncertc.compiler.pipeline import Query
from uncertc.options import Options, seeded
from uncertc.report.terminal.solved import SHOWN_EVIDENCE, evidence_text
from uncertc.runtime.answers import Result
from uncertc.runtime.errors import Diagnostic, ModelError, NoAnswerError, QueryError, first_few
from uncertc.runtime.parameters import Binding

if TYPE_CHECKING:
    from uncertc.model import Model


T = TypeVar("T")

UNANSWERED = NoAnswerError, QueryError, ModelError  # the last for a formula that has no value
MOST_PANELS = 6
_LONGEST_LIST = 40  # characters. Of a longer log the panels say more than its first entries


class Scene:
    """`question` is the query's own, or None if there is no query."""

    def __init__(
        self,
        model: "Model",
        query: str | Query | None,
        evidence: Mapping[Any, Any] | None,
        options: Options,
    ) -> None:
        self.model, self.runtime, self.query = model, model.runtime, query
        self._given, self._options = evidence, _numeric(model, options)
        self.settings, asked, self.findings = model.prepare(query, evidence, self._options)
        if query is None and not self.findings:
            self.findings = model.prepare(model.queries[0], None, self._options)[2]
        self.question = None if query is None else asked.question
        self.evidence: dict[Any, Any] = {
            key: found.value for key, found in self.findings.items() if found.value is not None
        }
        self.notes: dict[str, None] = {}
        self.warnings: dict[Diagnostic, None] = {}

    @cached_property
    def answer(self) -> Answer | None:
        """A query without an answer is an error, as it is for `solve`."""
        return None if self.query is None else self.solve({})

    @property
    def result(self) -> Result:
        """The answer to the query, in the form that `ask` gives."""
        assert self.answer is not None
        return Result(self.answer.value, self.answer.stderr)

    def solve(self, values: Mapping[str, Any]) -> Answer:
        """The query, with other `values` for some parameters."""
        options = self._options.copy()
        options["set"] = {**(options.get("set") or {}), **values}
        answer = self.model.solve(self.query, self._given, **options)
        self._record(answer, warn=not values)
        return answer

    def ask(self, question: Any) -> Result:
        """The answer to a question of the runtime, under the same evidence and settings."""
        result = self.model.compiled.solver.solve(question, self.evidence, self.settings)
        self._record(result, warn=self.query is None)
        return result

    def exactly(
        self, question: Any, evidence: Mapping[Any, Any], binding: Binding | None = None
    ) -> Any:
        """Its value under other evidence or parameters, and never sampled."""
        settings = self.settings._replace(method="exact", binding=binding or self.settings.binding)
        return self.model.compiled.solver.solve(question, evidence, settings).value

    @contextmanager
    def if_possible(self) -> Iterator[None]:
        """Where numbers cannot be had, the picture goes without them and says why."""
        try:
            yield
        except UNANSWERED as error:
            self.note(f"Not everything can be worked out. {error.diagnostics[0].message}")
            self.warnings[error.diagnostics[0]] = None

    def note(self, text: str) -> None:
        self.notes[text] = None

    def first(self, items: Sequence[T], noun: str, most: int = MOST_PANELS) -> Sequence[T]:
        """As many as can have a panel each."""
        if len(items) > most:
            self.note(f"This shows the first {most} of {len(items):,} {noun}.")
        return items[:most]

    def written(self, section: str, position: int, key: str | None = None) -> str:
        """An item of the model in its author's words, or nothing if it lacks `key`."""
        item = self.model.compiled.document[section][position]
        return str(item.value) if key is None else item.text(key)

    @property
    def given(self) -> str:
        shown = {self.findings[key].name: self.findings[key].shown for key in self.evidence}
        moved = ", ".join(f"{k} = {v}" for k, v in (self._options.get("set") or {}).items())
        listed = evidence_text(shown)
        by_step = isinstance(self.model.compiled.language, Sequential)
        if by_step and any(len(entries) > _LONGEST_LIST for entries in shown.values()):
            listed = f"a log of {first_few(list(shown), SHOWN_EVIDENCE)}"
        said = [listed and f"given {listed}", moved and f"with {moved}"]
        return "; ".join(text for text in said if text)

    def _record(self, found: Answer | Result, warn: bool) -> None:
        if run := found.sampling:
            self.note(f"Estimated from {self.settings.samples:,} samples, with seed {run.seed}.")
        for warning in found.warnings if warn else ():
            self.note(warning.message)
            self.warnings[warning] = None


def _numeric(model: "Model", options: Options) -> Options:
    """A picture shows numbers and never formulas, and the same call draws the same samples."""
    options = seeded(options.copy(), 0)
    options.pop("free", None)
    options.pop("fractions", None)
    if options.get("method") == "symbolic":
        options["method"] = "exact"
    if options.get("data") is not None:
        options["data"] = model.read_data(options["data"])
    return options
