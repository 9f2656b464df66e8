"""What came of the cases that were solved one at a time, kept for rows that repeat them."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from uncertc.runtime.errors import Diagnostic, UncertcError
from uncertc.scoring.leaves import Path

KEPT_CELLS = 1 << 18  # of cases and of their answers together

Cells = tuple[str | None, ...]


class Outcome(NamedTuple):
    leaves: dict[Path, Any]
    warnings: tuple[Diagnostic, ...] = ()
    error: UncertcError | None = None


class Outcomes:
    """It starts afresh when it is full, so memory does not grow with the table."""

    def __init__(self) -> None:
        self._kept: dict[tuple[Hashable, Cells], Outcome] = {}
        self._size = 0

    def get(self, query: Hashable, case: Cells) -> Outcome | None:
        return self._kept.get((query, case))

    def keep(self, query: Hashable, case: Cells, outcome: Outcome) -> None:
        size = len(case) + sum(getattr(leaf, "size", 1) for leaf in outcome.leaves.values())
        self._size += size + 8  # an entry is not free, however small
        if self._size > KEPT_CELLS:
            self._kept, self._size = {}, size
        self._kept[query, case] = outcome


def as_key(cells: Iterable[Any]) -> Cells | None:
    """None if one is a list or a mapping, which its text may not tell from another."""
    key = tuple(cells)
    return key if all(cell is None or isinstance(cell, str) for cell in key) else None
