"""A kind's solver, with the questions about parameters added. Their code loads on demand."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from uncertc.runtime.answers import Result, Settings
from uncertc.runtime.cases import Cases, Scores
from uncertc.runtime.errors import NoAnswerError, QueryError
from uncertc.runtime.parameters import Binding
from uncertc.runtime.sensitivity.questions import Sensitivity


class Layer:
    """Whatever else the kind's solver has shows through."""

    def __init__(self, kind: Any) -> None:
        self.kind, self.model = kind, kind.model

    def __getattr__(self, name: str) -> Any:
        return getattr(self.kind, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Layer, (self.kind,)

    def check(self, binding: Binding) -> None:
        self.kind.check(binding)

    def solve(self, question: Any, evidence: Mapping[Any, Any], settings: Settings) -> Result:
        solve = self.kind.solve
        if type(question) is Sensitivity:
            from uncertc.runtime.sensitivity import solver

            solve = partial(solver.solve, self.kind)
        return _in_range(solve, question, evidence, settings)

    def score(self, question: Any, cases: Cases, settings: Settings) -> Scores | None:
        if type(question) is Sensitivity or not hasattr(self.kind, "score"):
            return None
        with suppress(OverflowError):  # `solve` says so for each case
            scores: Scores | None = self.kind.score(question, cases, settings)
            return scores
        return None

    def advance(self, *arguments: Any) -> Any:
        return _in_range(self.kind.advance, *arguments)

    def latest(self, belief: Any, question: Any, *rest: Any) -> Result:
        if type(question) is Sensitivity:
            message = f"{question.goal}(...) needs the whole log. Ask it with `solve --data`."
            raise QueryError.of("bad-query", message)
        return _in_range(self.kind.latest, belief, question, *rest)


def _in_range(call: Callable[..., Result], *arguments: Any) -> Result:
    """A model's numbers are exact, and so can be larger than any double."""
    try:
        return call(*arguments)
    except OverflowError:
        message = "A number here is beyond the limit of 1.8e308. Give the model in other units."
        raise NoAnswerError.of("too-large", message) from None
