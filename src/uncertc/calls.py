"""Reading the query and the evidence of a call, and remembering them for the next."""

from collections.abc import Hashable, Mapping
from typing import Any

from uncertc.compiler import schema
from uncertc.compiler.document import Node, as_text, from_python
from uncertc.compiler.kinds import Finding, Sequential
from uncertc.compiler.numbers import Numbers
from uncertc.compiler.pipeline import Compiled, Query, lower_evidence, lower_query
from uncertc.compiler.problems import Problems
from uncertc.runtime.errors import UsageError
from uncertc.runtime.parameters import Binding

_REMEMBERED = 1 << 16  # parsed queries, and pieces of evidence


class CallReader:
    def __init__(self, compiled: Compiled) -> None:
        self._compiled = compiled
        self._queries: dict[str, Query] = {}
        self._findings: dict[tuple[Any, Any], Finding] = {}
        self._default: list[Query] = []

    def __reduce__(self) -> tuple[Any, ...]:
        """Without what is remembered, to which another thread may be adding."""
        return CallReader, (self._compiled,), {"_default": self._default[:1]}

    @property
    def default(self) -> Query:
        """The query of the model's kind. Every thread gets the same object."""
        if not self._default:
            self._default.append(self.query(self._compiled.language.default_query))
        return self._default[0]

    def query(self, text: str) -> Query:
        if (known := self._queries.get(text)) is None:
            binding = self._compiled.binding
            numbers = Numbers(binding.parameters, binding)
            known = lower_query(Node(text, step="query"), self._compiled.language, numbers)
            _remember(self._queries, text, known)
        return known

    def evidence(self, evidence: Mapping[Any, Any], binding: Binding) -> dict[Hashable, Finding]:
        """Plain states that were seen before skip the checker; they are most of a repeated call."""
        if not hasattr(evidence, "items"):
            raise UsageError.of("bad-option", "Evidence is a mapping from variables to states.")
        if isinstance(self._compiled.language, Sequential):
            from uncertc.compiler.columns import columns_of

            return self._lowered(columns_of(evidence), binding, Problems())
        known = self._findings
        try:
            found = [
                known[item if type(item[1]) is str is type(item[0]) else _spelling(*item)]
                for item in evidence.items()
            ]
            if len(findings := {finding.key: finding for finding in found}) == len(found):
                return findings
        except KeyError:
            pass
        section, problems = from_python(dict(evidence), "evidence"), Problems()
        if not all(isinstance(value, str) for value in section.value.values()):
            schema.check(section, f"{self._compiled.kind}.json#/properties/evidence", problems)
        findings = self._lowered(section, binding, problems)
        for (name, value), finding in zip(section.value.items(), findings.values(), strict=True):
            if type(value) is str:
                _remember(known, (name, value), finding)
        return findings

    def _lowered(
        self, section: Node, binding: Binding, problems: Problems
    ) -> dict[Hashable, Finding]:
        numbers = Numbers(binding.parameters, binding)
        findings = lower_evidence(section, self._compiled.language, numbers, problems)
        problems.stop_if_any()
        return findings


def _spelling(name: Any, value: Any) -> tuple[Any, Any]:
    if not isinstance(value, str | int):
        raise KeyError
    return as_text(name), as_text(value)


def _remember(cache: dict[Any, Any], key: Any, value: Any) -> None:
    if len(cache) >= _REMEMBERED:
        cache.clear()
    cache[key] = value
