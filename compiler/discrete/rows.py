"""Rows of probabilities: their three spellings, `rest`, and the rule for their sums."""

import math
import re
import struct
from array import array
from collections.abc import Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from uncertc.compiler.discrete.identities import Identities
from uncertc.compiler.document import Node
from uncertc.compiler.names import Names
from uncertc.compiler.numbers import Numbers, rounding_of
from uncertc.compiler.problems import Problems, each
from uncertc.compiler.schema import decimal_comma_hint
from uncertc.runtime import limits
from uncertc.runtime.formulas import ONE, ZERO, Formula, Number, brief, product, remainder
from uncertc.runtime.tables import Array, Cell, Table

SILENT_MISS = Fraction(1, 10**6)  # a row that misses 1 by less is rescaled without a word
PLAIN_MISS = 9e-7  # safely within that, for a sum in doubles
LARGEST_MISS = Fraction(1, 100)
_ROUNDING = 4e-16  # of a sum in doubles
_REMEMBERED = 1 << 16  # numbers, and rows
_REMEMBERED_CELLS = 1 << 20
# Of what `float` reads, these have no sign and cannot underflow.
_PLAIN = re.compile(r"[0-9.]{1,80}+(?:[eE][-+]?[0-9]{1,2}+)?")


class _Doubles(dict[str, float]):
    def __missing__(self, text: str) -> float:
        if not _PLAIN.fullmatch(text):
            raise ValueError
        value = float(text)
        if len(self) < _REMEMBERED:
            self[text] = value
        return value


class _PlainRows(dict[tuple[str, ...], bytes]):
    """Rows of decimals as rescaled doubles, or ValueError for those that need a closer look.

    Tables repeat a few numbers and a few rows, so each is read once.
    """

    def __init__(self) -> None:
        self._double = _Doubles().__getitem__

    def __missing__(self, row: tuple[str, ...]) -> bytes:
        values = list(map(self._double, row))
        if abs(sum(values) - 1) >= _ROUNDING:  # the accurate sum is slower
            if (miss := abs((total := math.fsum(values)) - 1)) > PLAIN_MISS:
                raise ValueError
            if miss >= _ROUNDING:
                values = [value / total for value in values]
        doubles = struct.pack(f"{len(values)}d", *values)
        if len(self) * len(row) < _REMEMBERED_CELLS and len(self) < _REMEMBERED:
            self[row] = doubles
        return doubles


class Shared:
    """What the tables of one model have in common."""

    def __init__(self, numbers: Numbers, problems: Problems) -> None:
        self.numbers, self.problems = numbers, problems
        self.identities = Identities(numbers.binding)
        self.doubles = _PlainRows().__getitem__


class Rows:
    """Builds a Table a row at a time. Rows of plain decimals never become rationals here."""

    def __init__(self, width: int, shared: Shared) -> None:
        self.width, self._shared = width, shared
        self._cells: list[Cell] = []
        self._decimals = array("d")

    def table(self, layout: Array) -> Table:
        return Table(self._cells, layout, self.width, np.frombuffer(self._decimals))

    def add_plain(self, rows: Collection[Any]) -> bool:
        """Add them all, if each is a list of decimals that plainly sums to 1."""
        try:
            if set(map(list.__len__, rows)) != {self.width}:
                return False
            doubles = b"".join(map(self._shared.doubles, map(tuple, rows)))
        except (TypeError, ValueError):
            return False
        self._decimals.frombytes(doubles)
        for row in rows:
            self._cells += row
        return True

    def add(self, node: Node, states: Names, title: str) -> None:
        """Add a row in any of its spellings. `title` names it in messages."""
        if isinstance(node.value, dict):
            cells: dict[int, Node] = {}
            for key in node.value:
                if (state := states.exact.get(key)) is None:
                    state = states.index(node.key(key))
                if state in cells:
                    message = f"This row lists {states.names[state]} twice."
                    raise node.key(key).error("duplicate-key", message)
                cells[state] = node[key]
            self.add_cells(cells, node, title)
        elif isinstance(node.value, list):
            if len(node.value) != self.width:
                message = f"{title} has {len(node.value)} numbers for {self.width} states."
                raise node.error("row-length", message + decimal_comma_hint(node))
            self.add_cells(dict(enumerate(node)), node, title)
        elif states.truth is None:
            message = "needs a probability for each state: one number will do only for a Boolean."
            raise node.error("not-boolean", f"{title} {message}")
        else:
            true = self._shared.numbers.probability(node)
            self._add_exact({states.truth: true, 1 - states.truth: remainder(true)})

    def add_cells(
        self, cells: Mapping[int, Node], row: Node, title: str, repeats: Sequence[int] = ()
    ) -> None:
        """Add cells that sum to 1, when each is counted as often as `repeats` says."""
        texts = ["0"] * self.width
        for i, cell in cells.items():
            texts[i] = cell.value
        if not repeats and self.add_plain([texts]):
            return
        numbers = self._shared.numbers
        rest = next((i for i, cell in cells.items() if numbers.is_rest(cell)), None)
        others = {i: cell for i, cell in cells.items() if i != rest}
        values = dict(zip(others, each(self._cell, others.values()), strict=True))
        counted = [_times(values[i], repeats[i]) for i in values] if repeats else values.values()
        numbers.effort.spend(Formula("sum", tuple(counted)), row)
        _require_short_sum(counted, row, title)
        miss = remainder(*counted)
        if rest is not None:
            if repeats and repeats[rest] != 1:
                message = "`rest` can stand for one cell only, and this key covers several."
                raise cells[rest].error("row-sum", message)
            if not isinstance(miss, Formula) and miss < 0:
                message = f"sums to {brief(1 - miss)} already, which leaves nothing for `rest`."
                raise cells[rest].error("row-sum", f"{title} {message}")
            values[rest] = numbers.bounded(miss, cells[rest], "The rest", ONE)
        elif isinstance(miss, Formula):
            self._shared.identities.require_zero(miss, row, title)
        elif miss:
            ulps = (rounding_of(texts[i]) * (repeats[i] if repeats else 1) for i in cells)
            self._excuse(miss, sum(ulps, ZERO), row, title)
            values = {i: numbers.binding.value(value) / (1 - miss) for i, value in values.items()}
        self._add_exact(values)

    def _cell(self, cell: Node) -> Number:
        if (numbers := self._shared.numbers).is_rest(cell):
            raise cell.error("row-sum", "Only one cell can be `rest`.")
        return numbers.bounded(numbers.number(cell), cell, "A probability", None)

    def _add_exact(self, values: Mapping[int, Number]) -> None:
        """Any cell that is left out is 0, which costs no exact arithmetic later."""
        start = len(self._cells)
        self._cells += [ZERO] * self.width
        self._decimals.frombytes(bytes(self._decimals.itemsize * self.width))
        for i, value in values.items():
            self._cells[start + i], self._decimals[start + i] = value, math.nan

    def _excuse(self, miss: Fraction, rounding: Fraction, row: Node, title: str) -> None:
        if abs(miss) < SILENT_MISS:
            return
        message = f"{title} sums to {brief(1 - miss)}, not 1"
        if abs(miss) > min(rounding, LARGEST_MISS):
            hint = decimal_comma_hint(row) if miss < -1 else ""
            raise row.error("row-sum", f"{message}, and that is more than rounding explains.{hint}")
        warning = row.error("row-rescaled", f"{message}. It is taken as rounded, and rescaled.")
        self._shared.problems.warn(warning)


def _require_short_sum(values: Iterable[Number], row: Node, title: str) -> None:
    """Many long denominators with no common factor would take minutes to add."""
    whole = 1
    for denominator in {value.denominator for value in values if not isinstance(value, Formula)}:
        if (whole := math.lcm(whole, denominator)).bit_length() > limits.NUMBER_BITS:
            message = f"needs more than the limit of {limits.NUMBER_BITS:,} bits. Write decimals."
            raise row.error("bad-number", f"{title} has a sum that {message}")


def _times(value: Number, count: int) -> Number:
    return value if count == 1 else product(Fraction(count), value)
