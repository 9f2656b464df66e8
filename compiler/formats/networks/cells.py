"""The numbers of a foreign table, which stay as they were typed."""

import re
from collections.abc import Iterable
from decimal import MAX_PREC, Context, Decimal, localcontext
from itertools import islice

from uncertc.compiler.discrete.rows import LARGEST_MISS, PLAIN_MISS
from uncertc.compiler.document import Node, Source, quoted
from uncertc.compiler.formats.networks.scanning import Words

NUMBER = re.compile(
    r"[-+]?+(?:[0-9]{1,400}+(?:\.[0-9]{0,400}+)?+|\.[0-9]{1,400}+)(?:[eE][-+]?[0-9]{1,3}+)?+"
)
_NUMBERS = re.compile(rf"(?:{NUMBER.pattern} )*+")
_INFINITY = re.compile("[-+]?inf(?:inity)?", re.I | re.A)
_MINUS = re.compile("-(?<![eE]-)")  # outside an exponent
_PROBED_ROWS = 2
_LARGEST_MISS = float(LARGEST_MISS)


def require_numbers(cells: Words, source: Source) -> None:
    """The lowering would also take `rest` or `1-2`, which no other format means that way."""
    if not are_numbers(set(cells)):
        cell = next(cell for cell in Node(cells, source) if not NUMBER.fullmatch(cell.value))
        advice = " Write decimals with a point." * bool(re.search(r"\d,\d", cell.value))
        raise cell.error("bad-number", f"{quoted(cell.value)} is not a number.{advice}")


def require_levels(levels: Iterable[Node]) -> None:
    """The ends of intervals, which may be infinite."""
    for level in levels:
        if not NUMBER.fullmatch(level.value) and not _INFINITY.fullmatch(level.value):
            raise level.error("bad-number", f"{quoted(level.value)} is not a number.")


def are_numbers(words: set[str]) -> bool:
    return bool(_NUMBERS.fullmatch(" ".join([*words, ""])))


def is_digits(text: str) -> bool:
    """Whether it holds only the makings of decimals. A fault among those cannot be misread."""
    others = text.encode().translate(None, b"0123456789. \t\n")
    return not others or not (others.strip(b"eE-") or _MINUS.search(text))


def rows_of(cells: Words, width: int, child_slowest: bool) -> Words:
    cases = len(cells) // width
    if child_slowest:
        return cells.regrouped([cells[i::cases] for i in range(cases)], range(cases))
    starts = range(0, len(cells), width)
    return cells.regrouped([cells[i : i + width] for i in starts], starts)


def is_transposed(cells: Words, rows: Words, child_slowest: bool) -> bool:
    """Whether the rows sum to 1 only when they are taken the other way."""

    def fits(row: list[str]) -> bool:
        try:
            return abs(sum(map(float, row)) - 1) <= _LARGEST_MISS
        except ValueError:
            return False

    if all(map(fits, islice(rows, _PROBED_ROWS))):
        return False
    return all(map(fits, rows_of(cells, len(rows[0]), not child_slowest)))


def normalise(rows: Words) -> None:
    """Write each weight over its row's total. Bad weights are left for the lowering to report."""
    unscaled = [i for i, row in enumerate(rows) if abs(sum(map(float, row)) - 1) > PLAIN_MISS]
    with localcontext(Context(MAX_PREC)):
        for i in unscaled:
            weights = [Decimal(cell) for cell in rows[i]]
            if min(weights) >= 0 and (total := sum(weights)):
                rows[i] = [
                    f"{c}/{total}" if w else c for c, w in zip(rows[i], weights, strict=True)
                ]
