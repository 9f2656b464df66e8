"""A report's answers by the methods that were not asked for, as far as they take only seconds."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from uncertc.answer import Answer
from uncertc.compiler.pipeline import Query
from uncertc.options import Options
from uncertc.runtime.answers import Method
from uncertc.runtime.errors import UsageError

if TYPE_CHECKING:
    from uncertc.model import Model


class Size(NamedTuple):
    parts: float  # variables, rules or whatever else the model has most of
    steps: float
    multiply_adds: float
    values: float  # in the model as written, times the steps


AFFORDABLE: dict[Method, Size] = {
    "exact": Size(1e9, 1e9, 2e10, 1e18),
    "symbolic": Size(100, 30, 3e5, 5_000),
    "sample": Size(2_000, 300, 1e100, 100_000),
}
RUNS = 5  # of that size, or more of smaller ones, for each method in one report
_OWN_OPTIONS = {"symbolic": ("free", "fractions"), "sample": ("samples", "sampler")}


class OtherMethods:
    def __init__(
        self, model: "Model", evidence: Mapping[Any, Any] | None, options: Options
    ) -> None:
        self._model, self._evidence, self._options = model, evidence, options
        self._spent = dict.fromkeys(AFFORDABLE, 0.0)
        sections = model.compiled.document.value
        self._values = sum(_count(sections[k]) for k in sections.keys() - {"evidence", "queries"})

    def answer(self, method: Method, query: str | Query | None, derived: Answer) -> Answer:
        """The query by `method`, given its answer by the method that was asked for."""
        if method == derived.method:
            return derived
        pairs = zip(self._size(method, query, derived.steps), AFFORDABLE[method], strict=True)
        share = max(size / most for size, most in pairs)
        if share > 1 or self._spent[method] + share > RUNS:
            message = f"Left out, since it could take long here. Try solve with --method {method}."
            raise UsageError.of("too-large", message)
        self._spent[method] += share
        foreign = [name for m, own in _OWN_OPTIONS.items() if m != method for name in own]
        kept: Any = {name: value for name, value in self._options.items() if name not in foreign}
        return self._model.solve(query, self._evidence, **kept | {"method": method})

    def _size(self, method: Method, query: str | Query | None, steps: int) -> Size:
        plan = 0
        with suppress(UsageError):  # only networks and joint tables have one
            plan = (
                0 if method == "sample" else self._model.cost(query, self._evidence).multiply_adds
            )
        return Size(size_of(self._model), steps, min(plan, 1e100), self._values * max(steps, 1))


def size_of(model: "Model") -> int:
    """How many it has of its most numerous part, such as variables or rules."""
    return max(count for what, count in model.counts.items() if what != "queries")


def _count(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 1
    items = value.values() if isinstance(value, dict) else value
    return len(items) if set(map(type, items)) == {str} else sum(map(_count, items))
