"""A case file whose rows remember their lines."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from uncertc.compiler.formats.table import Block, Table, open_table
from uncertc.fitting.reading import Rows
from uncertc.runtime.errors import Place
from uncertc.runtime.tables import Array
from uncertc.scoring.job import Job, Request
from uncertc.scoring.reading import CaseFiles
from uncertc.scoring.subjects import subjects_of


@contextmanager
def numbered_file(request: Request, path: Path) -> Iterator["NumberedFile"]:
    with open_table(path, subjects_of(request.compiled).headings().knows) as table:
        yield NumberedFile(Job(request, table.names, table.place), table, path)


class NumberedFile(CaseFiles):
    def __init__(self, job: Job, table: Table, path: Path) -> None:
        super().__init__(job, table, [path])
        self._held = deque[tuple[Array, Callable[[int, int], Place]]]()  # blocks still in hand

    def parts(self) -> Iterator[Rows]:
        for piece in self.blocks():
            if piece.size:
                lines = piece.columns[len(self.job.header)].to_numpy()
                faults = {
                    row: replace(fault, message=fault.message.removeprefix(f"Line {fault.line}: "))
                    for row, fault in piece.faults.items()
                }
                yield Rows(piece.columns, lines, faults)
                while self._held and self._held[0][0][-1] <= lines[-1]:
                    self._held.popleft()

    def place(self, line: int, column: int | None) -> Place:
        for lines, place in self._held:
            if lines[0] <= line <= lines[-1]:
                return place(int(np.searchsorted(lines, line)), column or 0)
        return Place(str(self.paths[0]), line, 1)

    def rows(self, block: Block, separator: str | None, total: int) -> Any:
        rows, lines = super().rows(block, separator, total), _lines(block, 0, block.rows)
        if block.rows:
            self._held.append((lines, block.place))
        return rows._replace(frame=rows.frame.with_columns(pl.Series("line", lines)))


def _lines(block: Block, start: int, stop: int) -> Array:
    """By halving, since few rows span several lines."""
    if start == stop:
        return np.zeros(0, np.int64)
    first, last = (block.place(row, 0).line or 0 for row in (start, stop - 1))
    if last - first == stop - 1 - start:
        return np.arange(first, last + 1)
    middle = (start + stop) // 2
    return np.concatenate([_lines(block, start, middle), _lines(block, middle, stop)])
