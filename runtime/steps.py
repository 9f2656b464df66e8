"""Answers and readings that have an entry for each step, held as arrays, and how many may be."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.formulas import Number
from uncertc.runtime.parameters import Binding
from uncertc.runtime.tables import Array

_BLOCK = 4096


def require_time(seconds: float, advice: str = "Ask about fewer steps at a time.") -> None:
    if seconds > 60 * limits.SEQUENCE_MINUTES:
        message = (
            f"These steps would take about {seconds / 60:,.0f} minutes, "
            f"and the limit is {limits.SEQUENCE_MINUTES}. {advice}"
        )
        raise NoAnswerError.of("too-large", message)


def require_symbolic(steps: int) -> None:
    if steps > limits.SYMBOLIC_STEPS:
        message = f"The symbolic method takes up to {limits.SYMBOLIC_STEPS:,} steps, not {steps:,}."
        raise NoAnswerError.of("too-large", f"{message} Use --method exact.")


def require_draws(draws: int) -> None:
    if draws > limits.SEQUENCE_DRAWS:
        message = f"This takes {draws:,} draws, and the limit is {limits.SEQUENCE_DRAWS:,}."
        raise NoAnswerError.of("too-large", f"{message} Use fewer --samples, or --method exact.")


class Steps(Sequence[dict[str, Any]]):
    """A list of mappings with the same keys, each made only when it is read.

    `arrays` has an array for each key, with a row for each step. They start at step `first`.
    """

    def __init__(self, arrays: Mapping[str, Array], first: int = 1) -> None:
        self.arrays, self.first = dict(arrays), first

    def __len__(self) -> int:
        return len(next(iter(self.arrays.values())))

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            start = range(len(self))[index]
            return self[start : start + 1][0]
        columns = (array[index].tolist() for array in self.arrays.values())
        return [dict(zip(self.arrays, row, strict=True)) for row in zip(*columns, strict=True)]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for start in range(0, len(self), _BLOCK):
            yield from self[start : start + _BLOCK]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Steps | list) and self[:] == other[:]

    def __repr__(self) -> str:
        if len(self) <= 6:
            return repr(self[:])
        return f"[{self[0]}, ... {len(self) - 2:,} more steps ..., {self[-1]}]"

    def mapped(self, function: Callable[[Any], Any]) -> "Steps":
        each = np.frompyfunc(function, 1, 1)
        with np.errstate(all="ignore"):
            return Steps({key: each(array) for key, array in self.arrays.items()}, self.first)


class States(Sequence[str]):
    """A list of a variable's states by step, held as their positions among `names`."""

    def __init__(self, names: Sequence[str], codes: Array) -> None:
        self.names, self.codes = tuple(names), codes

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return np.array(self.names, object).take(self.codes[index]).tolist()
        return self.names[self.codes[index]]

    def __iter__(self) -> Iterator[str]:
        yield from self[:]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, States | list) and self[:] == other[:]

    def __repr__(self) -> str:
        return (
            repr(self[:])
            if len(self) <= 20
            else f"[{self[0]!r}, ... {len(self) - 2:,} more steps ..., {self[-1]!r}]"
        )


class Readings(NamedTuple):
    """A number at each step, or a gap."""

    doubles: Array  # NaN for a gap, and 0 in the place of each of `expressions`
    written: Any  # by step, something whose text is the plain decimal that the double stands for
    expressions: Mapping[int, Number]  # by position, whatever is not a plain decimal

    def at(self, binding: Binding) -> Array:
        """As doubles, with NaN for a gap. The array must not be changed."""
        doubles = self.doubles.copy() if self.expressions else self.doubles
        for position, number in self.expressions.items():
            doubles[position] = binding.value(number)
        return doubles

    def exact(self, position: int) -> Number | None:
        if position >= len(self.doubles) or np.isnan(self.doubles[position]):
            return None
        if position in self.expressions:
            return self.expressions[position]
        return Fraction(str(self.written[position]))


def distinct(size: int, columns: Iterable[Array]) -> tuple[Array, Array]:
    """A row with each different combination of cells, and which of them each row has.

    Readings seldom repeat, so with those every row stands for itself.
    """
    key, bound = np.zeros(size, np.int64), 1
    for column in columns:
        if column.dtype == float:
            return np.arange(size), np.arange(size)
        if bound * (count := int(column.max(initial=0)) + 1) >= 1 << 62:
            key, bound = np.unique(key, return_inverse=True)[1], size
        key, bound = key * count + column, bound * count
    if bound > size:
        return np.unique(key, return_index=True, return_inverse=True)[1:]
    examples = np.full(bound, -1)
    examples[key] = np.arange(size)
    return examples[examples >= 0], (np.cumsum(examples >= 0) - 1).take(key)
