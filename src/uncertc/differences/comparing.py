"""Asking two models the same queries."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from uncertc.compiler.pipeline import Compiled
from uncertc.differences import Difference
from uncertc.differences.changes import changes
from uncertc.differences.moves import Comparison, counts, moves
from uncertc.options import Options
from uncertc.runtime.errors import Diagnostic, NoAnswerError, QueryError, UsageError

if TYPE_CHECKING:
    from uncertc.model import Model

Asked = tuple[str, Mapping[str, Any]]  # a query, and its own evidence


def compare(
    models: "tuple[Model, Model]",
    compiled: tuple[Compiled, Compiled],
    queries: Sequence[str] | None,
    evidence: Mapping[Any, Any],
    tolerance: float,
    options: Options,
) -> Difference:
    if not isinstance(tolerance, int | float) or not 0 <= tolerance < math.inf:
        raise UsageError.of("bad-option", "The tolerance is a number, at least 0.")
    if not all(isinstance(query, str) for query in queries or ()):
        raise UsageError.of("bad-option", "Queries for two models are text, such as 'P(X)'.")
    listed: list[dict[str, Asked]]
    if queries:
        listed = [{query: (query, {}) for query in queries}] * 2
    else:
        listed = [_own_queries(model, own) for model, own in zip(models, compiled, strict=True)]
    answers, sides = [], [_Side(model, options) for model in models]
    for key, (query, own) in (listed[1] | listed[0]).items():
        old, new = (side.value(query, {**own, **evidence}) for side in sides)
        errors = [side if isinstance(side, Diagnostic) else None for side in (old, new)]
        if all(errors):
            raise NoAnswerError(new)
        if any(errors):  # which is no news where the query came or went with what it asks about
            news = all(key in side for side in listed)
            answers.append(Comparison(query, own, news, (), *errors))
        else:
            found = moves(query, old, new, tolerance)
            answers.append(Comparison(query, own, any(map(counts, found)), found))
    if all(answer.old_error or answer.new_error for answer in answers):  # nothing was compared
        answers = [answer._replace(moved=True) for answer in answers]
    warnings = tuple(sides[0].warnings | sides[1].warnings)
    return Difference(changes(*compiled), answers, tolerance, warnings)


def _own_queries(model: "Model", compiled: Compiled) -> dict[str, Asked]:
    entries = compiled.document.value.get("queries") or [{}]
    found = {}
    for query, entry in zip(model.queries, entries, strict=True):
        own = entry.get("evidence", {}) if isinstance(entry, dict) else {}
        found[f"{''.join(query.text.split())} {sorted(own.items())}"] = query.text, own
    return found


class _Side:
    """One of the two models. It reads the log once, however many queries there are."""

    def __init__(self, model: "Model", options: Options) -> None:
        self._model, self._options = model, options.copy()
        self.warnings: dict[Diagnostic, None] = {}

    def value(self, query: str, evidence: Mapping[Any, Any]) -> Any:
        """Or the reason why there is none."""
        try:
            if (data := self._options.get("data")) is not None:
                self._options["data"] = self._model.read_data(data)
            answer = self._model.solve(query, evidence, **self._options)
        except (NoAnswerError, QueryError) as error:
            return error.diagnostics[0]
        self.warnings |= dict.fromkeys(answer.warnings)
        return answer.value
