"""What `Model.solve` and `Model.test` return."""

from collections.abc import Callable, Hashable, Mapping
from copy import copy
from typing import Any, NamedTuple

import numpy as np

from uncertc.compiler.expectations import Mismatch
from uncertc.compiler.kinds import Finding
from uncertc.compiler.pipeline import Query
from uncertc.runtime.answers import Method, Result, Sampling, Settings, map_numbers
from uncertc.runtime.errors import Diagnostic, UncertcError, UsageError
from uncertc.runtime.steps import Steps

_LISTED = 20


class _Unquoted(str):
    __repr__ = str.__str__


class Answer:
    """The answer to one query. `value` and `stderr` are shaped as in the JSON output."""

    __slots__ = ("_components", "_findings", "_result", "_settings", "query")

    def __init__(
        self,
        query: str,
        result: Result,
        settings: Settings,
        findings: Mapping[Hashable, Finding],
        components: tuple[str, ...] = (),
    ) -> None:
        self.query, self._result, self._settings, self._findings = query, result, settings, findings
        self._components = components

    def __repr__(self) -> str:
        stderr = "" if self.stderr is None else f", stderr={_abridged(self.stderr)!r}"
        value = self.value
        if self.method == "symbolic":
            from uncertc.runtime.symbolic.text import to_text

            value = map_numbers(lambda number: _Unquoted(to_text(number, readable=True)), value)
        return f"Answer(query={self.query!r}, value={_abridged(value)!r}{stderr})"

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the connection and the callback of the call that gave it."""
        settings = self._settings._replace(cluster=None, announce=None)
        return Answer, (self.query, self._result, settings, self._findings, self._components)

    def _repr_html_(self) -> str:
        from uncertc.report.notebook import answer_html

        return answer_html(self)

    @property
    def value(self) -> Any:
        """Floats or, under the symbolic method, sympy expressions."""
        return self._result.value

    @property
    def stderr(self) -> Any:
        """The standard errors of a sampled answer; otherwise None."""
        return self._result.stderr

    @property
    def components(self) -> tuple[str, ...]:
        """What the entries of a `mean` and its `covariance` stand for, if the value has those."""
        return self._components

    @property
    def method(self) -> Method:
        return self._settings.method

    @property
    def valid_when(self) -> list[Any]:
        """The sympy relations under which a symbolic answer holds."""
        return list(self._result.valid_when)

    @property
    def definitions(self) -> list[tuple[Any, Any]]:
        """The named subexpressions of a large symbolic answer, each before its first use."""
        return list(self._result.definitions)

    @property
    def sampling(self) -> Sampling | None:
        """The sampler, the number of samples and the seed, if any were drawn."""
        return self._result.sampling

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        """Reasons to doubt an answer that is right by the model's own rules."""
        return self._result.warnings

    @property
    def unknown(self) -> list[str] | None:
        """The premises that a certainty model took as 0; for other kinds, None."""
        return None if self._result.unknown is None else list(self._result.unknown)

    @property
    def evidence(self) -> dict[str, Any]:
        """The evidence that was in force, apart from the query's own conditions."""
        return {f.name: f.shown for f in self._findings.values() if f.value is not None}

    @property
    def steps(self) -> int:
        """How many steps its evidence and its value reach over; 0 for a model without steps."""
        parts = self.value.values() if isinstance(self.value, dict) else [self.value]
        ends = [part.first + len(part) - 1 for part in parts if isinstance(part, Steps)]
        return max([0, *ends, *(finding.steps for finding in self._findings.values())])

    def numeric(self) -> Any:
        """`value` in floats, with any free parameters at their declared values."""
        if self.method != "symbolic":
            return self.value
        from uncertc.runtime.symbolic.evaluation import at_values

        return _in_floats(at_values(self.value, self.definitions, self._settings.binding.values))

    def function(self) -> Callable[..., Any]:
        """A symbolic answer as a numpy function of its free parameters, shaped like `value`.

        Parameters go by keyword or in declared order, and default to their declared values. Where
        `valid_when` fails, each number is NaN.
        """
        if self.method != "symbolic":
            raise UsageError.of("bad-option", "Only a symbolic answer is a function of parameters.")
        from uncertc.runtime.symbolic.evaluation import to_function

        values = self._settings.binding.values
        defaults = {n: values[n] for n in self._settings.free}
        function = to_function(self.value, self.definitions, defaults, self.valid_when)
        return lambda *args, **keywords: _in_floats(function(*args, **keywords))


def _in_floats(value: Any) -> Any:
    """With the arrays of each `Steps` as doubles, and not as Python objects."""
    if isinstance(value, Steps):
        value = copy(value)
        value.arrays = {key: np.array(a.tolist(), float) for key, a in value.arrays.items()}
    elif type(value) is dict:
        return {key: _in_floats(item) for key, item in value.items()}
    return value


def _abridged(value: Any) -> Any:
    """With only the ends of a long list, such as the states of a `MAP` by step."""
    if isinstance(value, dict):
        return {key: _abridged(item) for key, item in value.items()}
    if isinstance(value, list) and len(value) > _LISTED:
        return [*value[:3], _Unquoted(f"... {len(value) - 6:,} more ..."), *value[-3:]]
    return value


class Outcome(NamedTuple):
    """How one of a model's own queries fared against its `expect`."""

    query: Query
    answer: Answer | None
    mismatches: tuple[Mismatch, ...] = ()
    error: UncertcError | None = None

    @property
    def passed(self) -> bool:
        return self.error is None and not self.mismatches
