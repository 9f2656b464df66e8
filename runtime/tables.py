"""Arrays of exact numbers, which stay as text until an exact method asks for them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

import numpy as np

from uncertc.runtime.formulas import Formula, Number

Array: TypeAlias = np.ndarray[Any, Any]
Cell: TypeAlias = str | Number  # text is a plain decimal that a double holds without underflow


@dataclass(frozen=True, eq=False)
class Table:
    """Entry `i` of the array is `cells[layout[i]]`, so a row written once is stored once.

    `cells` is a run of rows of `width`. A row is all text or all numbers. A row of text may miss
    1 by a rounding error, and is rescaled when read.
    """

    cells: Sequence[Cell]
    layout: Array
    width: int
    decimals: Array  # text cells as rescaled floats, 0 for cells left out, and NaN for the others

    @classmethod
    def of(cls, cells: Sequence[Number], layout: Array | None = None) -> "Table":
        order = np.arange(len(cells)) if layout is None else layout
        return cls(cells, order, len(cells), np.full(len(cells), np.nan))

    def spread(self, cells: Array) -> Array:
        """The whole array, from a vector of this table's cells in some arithmetic."""
        return cells.take(self.layout.ravel()).reshape(self.layout.shape)

    @cached_property
    def numbers(self) -> dict[int, Number]:
        """The cells that `decimals` lacks, by position."""
        positions = np.flatnonzero(np.isnan(self.decimals)).tolist()
        return {i: cell for i in positions if not isinstance(cell := self.cells[i], str)}

    @cached_property
    def positive(self) -> bool:
        """Whether no cell is zero, whatever the parameters are."""
        numbers = all(n and not isinstance(n, Formula) for n in self.numbers.values())
        return numbers and not (self.decimals == 0).any()

    @cached_property
    def exact(self) -> list[Number]:
        """Every cell as a rational or a formula."""
        exact: list[Number] = []
        for start in range(0, len(self.cells), self.width):
            row: Any = self.cells[start : start + self.width]
            exact += _rescaled(tuple(row)) if isinstance(row[0], str) else row
        return exact


@lru_cache(maxsize=1 << 12)
def _rescaled(row: tuple[str, ...]) -> list[Fraction]:
    counts = Counter(row)  # a long row is mostly zeros, or one number again and again
    values = {text: Fraction(text) for text in counts}
    if (total := sum(values[text] * count for text, count in counts.items())) != 1:
        values = {text: value / total for text, value in values.items()}
    return [values[text] for text in row]


def joint_state(
    variables: Sequence[int], states: Mapping[int, Any], sizes: Sequence[int] | Mapping[int, int]
) -> Any:
    """The number of each case's joint state of `variables`, with the last one fastest."""
    code = states[variables[0]] if variables else 0
    for v in variables[1:]:
        code = code * sizes[v] + states[v]
    return code


def single_states(variables: Sequence[int], code: Any, sizes: Sequence[int]) -> dict[int, Any]:
    """The inverse of `joint_state`."""
    states = {}
    for v in reversed(variables):
        code, states[v] = divmod(code, sizes[v])
    return states


def objects(values: Sequence[Any]) -> Array:
    """A vector of Python objects. `np.array` would unpack a FLINT polynomial as a sequence."""
    return np.fromiter(values, dtype=object, count=len(values))
