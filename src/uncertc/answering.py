"""What a loaded model holds, and how it answers a query."""

from collections.abc import Hashable, Mapping
from functools import cached_property, partial
from typing import Any, Unpack

from uncertc.answer import Answer, Outcome
from uncertc.calls import CallReader
from uncertc.compiler.document import from_python
from uncertc.compiler.expectations import mismatches
from uncertc.compiler.kinds import Finding, Sequential
from uncertc.compiler.logs import Log
from uncertc.compiler.names import Names
from uncertc.compiler.numbers import Numbers
from uncertc.compiler.pipeline import Compiled, Query
from uncertc.options import Options, log_notice, settings_for
from uncertc.runtime.answers import Settings
from uncertc.runtime.derivation.steps import Working
from uncertc.runtime.errors import (
    Diagnostic,
    ModelError,
    NoAnswerError,
    Place,
    QueryError,
    UncertcError,
    UsageError,
)
from uncertc.runtime.parameters import Parameter
from uncertc.runtime.plan.plan import Cost
from uncertc.runtime.sensitivity.questions import Sensitivity


class Answering:
    """The core of `Model`, on which its other jobs are built."""

    def __init__(self, compiled: Compiled) -> None:
        self.compiled = compiled
        self.kind: str = compiled.kind
        self.title: str = compiled.title
        self.about: str = compiled.about
        self.warnings: tuple[Diagnostic, ...] = compiled.warnings
        self._exact = Settings("exact", compiled.binding, announce=log_notice)
        self._reader = CallReader(compiled)
        self._written: dict[Place, list[Query]] = {}  # an alias puts several in one place
        for query in compiled.queries:
            self._written.setdefault(query.place, []).append(query)

    def __repr__(self) -> str:
        return f"<uncertc {self.kind} model {self.title!r}>"

    @property
    def source(self) -> str | None:
        """The text of its file, if it came from one."""
        source = self.compiled.document.source
        return source.text if source else None

    @property
    def queries(self) -> tuple[Query, ...]:
        """The model's own queries or, if it has none, the default one of its kind."""
        return self.compiled.queries or (self._reader.default,)

    @property
    def parameters(self) -> dict[str, Parameter]:
        return dict(self.compiled.binding.parameters)

    @property
    def symbols(self) -> dict[str, Any]:
        """The sympy symbol of each parameter that is not defined from others."""
        return {name: p.symbol for name, p in self.parameters.items() if not p.derived}

    @property
    def counts(self) -> dict[str, int]:
        """How many variables, parameters and queries it has."""
        own = {"parameters": len(self.parameters), "queries": len(self.queries)}
        return self.compiled.language.counts() | own

    @property
    def runtime(self) -> Any:
        """The frozen runtime model, such as a `uncertc.runtime.discrete.model.Network`."""
        return self.compiled.solver.model

    @property
    def variables(self) -> dict[str, Any]:
        """The variables in declared order; for a belief model, its sources."""
        return {variable.name: variable for variable in self.runtime.variables}

    def read_evidence(self, typed: Mapping[str, str]) -> dict[str, Any]:
        """Evidence from text as `-e` takes it, such as `{"Day": "home,bed"}`."""
        return {name: self.compiled.language.from_text(name, text) for name, text in typed.items()}

    def read_data(self, data: Any) -> Log:
        """Read a log once, for `data=` in several calls: a path, a frame or columns by name."""
        language, binding = self._sequential("--data"), self.compiled.binding
        if isinstance(data, Log):
            if data.language is not language:
                raise UsageError.of("bad-option", "This log was read for another model.")
            return data
        from uncertc.compiler.logs.reader import read_log

        try:
            return read_log(data, language, Numbers(binding.parameters, binding))
        except ModelError as error:
            raise QueryError(*error.diagnostics) from None

    def solve(
        self,
        query: str | Query | None = None,
        evidence: Mapping[Any, Any] | None = None,
        **options: Unpack[Options],
    ) -> Answer:
        """Answer one query: text, one of `self.queries`, or by default that of the model's kind.

        For the same name, `data` overrides the model's evidence, and `evidence` overrides both.
        There None retracts.
        """
        return self._answer(query, evidence, options)

    def solve_all(
        self, evidence: Mapping[Any, Any] | None = None, **options: Unpack[Options]
    ) -> list[Answer]:
        """Answer each of `self.queries`, as `uncertc solve` does."""
        self._read_once(options)
        return [self.solve(query, evidence, **options) for query in self.queries]

    def test(
        self, evidence: Mapping[Any, Any] | None = None, **options: Unpack[Options]
    ) -> list[Outcome]:
        """Answer each of `self.queries`, and compare it with its `expect` if it has one."""
        binding = self.prepare(None, evidence, options)[0].binding
        outcomes = []
        for query in self.queries:
            try:
                answer, wrong = self.solve(query, evidence, **options), []
                if query.entry is not None:
                    numbers = Numbers(binding.parameters, binding)
                    spelt = partial(self.compiled.language.sparse_key, query.question)
                    wrong = mismatches(query.entry, answer.numeric(), answer.stderr, numbers, spelt)
                outcomes.append(Outcome(query, answer, tuple(wrong)))
            except UncertcError as error:
                outcomes.append(Outcome(query, None, error=error))
        return outcomes

    def cost(
        self, query: str | Query | None = None, evidence: Mapping[Any, Any] | None = None
    ) -> Cost:
        """The size of the exact plan for a query, found without running it."""
        from uncertc.runtime.discrete.views import plan_cost

        settings, asked, findings = self.prepare(query, evidence, {})
        question = asked.question.inner if type(asked.question) is Sensitivity else asked.question
        return plan_cost(self.compiled.solver.kind, question, _values(findings), settings.binding)

    def parents(self, variable: str) -> tuple[str, ...]:
        """A network variable's parents, in the order of its table's axes."""
        from uncertc.runtime.discrete.views import parents

        found = parents(self.runtime, self._variable(variable))
        return tuple(self.runtime.variables[p].name for p in found)

    def table(self, variable: str, **options: Unpack[Options]) -> Any:
        """P(variable | parents), with an axis for each parent and then one for the variable.

        It is a numpy array, or under the symbolic method a sympy Array.
        """
        from uncertc.runtime.discrete.views import conditional_table

        return conditional_table(
            self.runtime, self._variable(variable), self.prepare(None, None, options)[0]
        )

    def joint(self, **options: Unpack[Options]) -> Any:
        """The joint distribution before any evidence, with an axis for each variable.

        It is a numpy array, or under the symbolic method a sympy Array.
        """
        from uncertc.runtime.discrete.views import joint_table

        return joint_table(self.runtime, self.prepare(None, None, options)[0])

    def prepare(
        self, query: str | Query | None, evidence: Mapping[Any, Any] | None, options: Options
    ) -> tuple[Settings, Query, dict[Hashable, Finding]]:
        """A call, checked and in the solver's terms, with all the evidence that is in force."""
        try:
            settings, log = self._exact, None
            if options:
                log = self._read_once(options)
                settings = settings_for(settings.binding, options, log.parameters if log else {})
            asked = self._query(query)
            findings = {**self.compiled.evidence, **asked.evidence}
            if log:
                findings.update(log.findings)
            if evidence is not None:
                findings.update(self._reader.evidence(evidence, settings.binding))
            findings.update(asked.conditions)
        except ModelError as error:
            raise QueryError(*error.diagnostics) from None
        return settings, asked, findings

    def _answer(
        self,
        query: str | Query | None,
        evidence: Mapping[Any, Any] | None,
        options: Options,
        working: Working | None = None,
    ) -> Answer:
        log = self._read_once(options)
        settings, asked, findings = self.prepare(query, evidence, options)
        told = settings if working is None else settings._replace(working=working)
        try:
            result = self.compiled.solver.solve(asked.question, _values(findings), told)
        except UncertcError as error:
            raise error.at(asked.place) from None
        except MemoryError:
            raise NoAnswerError.of(
                "too-large", "There is not enough memory for this query.", asked.place
            ) from None
        if result.warnings:
            result = result._replace(
                warnings=UncertcError(*result.warnings).at(asked.place).diagnostics
            )
        if log:
            result = result._replace(warnings=(*log.warnings, *result.warnings))
        components = self.compiled.language.components(asked.question)
        return Answer(asked.text, result, settings, findings, components)

    @cached_property
    def _names(self) -> Names:
        return Names(list(self.variables), "a variable")

    def _variable(self, name: str) -> int:
        try:
            return self._names.index(from_python(name))
        except ModelError as error:
            raise QueryError(*error.diagnostics) from None

    def _sequential(self, what: str) -> Sequential:
        if not isinstance(language := self.compiled.language, Sequential):
            message = (
                f"{what} needs a model with steps, of kind temporal or kalman. "
                f"This one is of kind {self.kind}."
            )
            raise UsageError.of("bad-option", message)
        return language

    def _read_once(self, options: Options) -> Log | None:
        """The log of a call. It takes the place of its source in `options`."""
        if options.get("data") is None:
            return None
        options["data"] = log = self.read_data(options["data"])
        return log

    def _query(self, query: str | Query | None) -> Query:
        if isinstance(query, Query):
            alike = self._written.get(query.place, ()) if self._written else self.queries
            if not any(query is own for own in alike):
                raise UsageError.of(
                    "bad-option", "This query belongs to another model. Pass its text."
                )
            return query
        if query is None:
            return self._reader.default
        if not isinstance(query, str):
            raise UsageError.of(
                "bad-option", "A query is text, such as 'P(X)'. solve_all answers several."
            )
        return self._reader.query(query)


def _values(findings: Mapping[Hashable, Finding]) -> dict[Any, Any]:
    return {key: found.value for key, found in findings.items() if found.value is not None}
