"""Case files as blocks of rows, in order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from uncertc.compiler.document import Node
from uncertc.compiler.formats.table import Block, Table, open_table
from uncertc.compiler.logs import spellings
from uncertc.compiler.logs.headings import Heading
from uncertc.compiler.logs.texts import with_points
from uncertc.runtime.errors import Diagnostic, ModelError
from uncertc.runtime.tables import Array
from uncertc.scoring.job import Job, scorer_for
from uncertc.scoring.pieces import Piece, safe_cuts

FEW_CELLS = 1 << 14  # in a block that is not worth scoring and writing by itself
_EMPTY = "empty"  # one more column, for sequences: whether nothing is in the row


class Rows(NamedTuple):
    frame: pl.DataFrame  # its columns are named by their positions
    faults: dict[int, Diagnostic]
    total: int

    def part(self, start: int, stop: int) -> "Rows":
        faults = {row - start: fault for row, fault in self.faults.items() if start <= row < stop}
        return Rows(self.frame[start:stop], faults, self.total)

    def without(self, rows: Array) -> "Rows":
        if not len(rows):
            return self
        kept = np.ones(len(self.frame), bool)
        kept[rows] = False
        now = np.cumsum(kept) - 1
        faults = {int(now[row]): fault for row, fault in self.faults.items()}
        return Rows(self.frame.filter(kept), faults, self.total)


class CaseFiles:
    """Files with the same header, as one table. The first of them is open already."""

    def __init__(self, job: Job, first: Table, paths: Sequence[Path]) -> None:
        self.job, self.first, self.paths = job, first, paths
        # Another thread may read the blocks, and must not share the scorer.
        self.cells = scorer_for(job.request).cells

    def blocks(self) -> Iterator[Piece]:
        """There is at least one, even if it has no rows."""
        none = True
        for rows in _gathered(self._sequences() if self.job.stepwise else self._cases()):
            none = False
            columns = dict(enumerate(rows.frame.get_columns()))
            yield Piece(len(rows.frame), columns, rows.faults, rows.total)
        if none:
            positions = range(len(self.job.header))
            yield Piece(0, {p: pl.Series(dtype=pl.String) for p in positions}, {}, 0)

    def _cases(self) -> Iterator[Rows]:
        for block, rows in self._read():
            if len(self.job.header) > 1:  # with one column, a blank line is an empty cell
                rows = rows.without(np.array(block.blank(), int))
            yield rows

    def _sequences(self) -> Iterator[Rows]:
        """No sequence is split between two of these."""
        cuts, held, start, end = self._cuts(), list[Rows](), 0, 0
        for block, rows in self._read():
            empty = (
                block.empty().scatter(list(block.faults), False) if block.faults else block.empty()
            )
            held.append(rows._replace(frame=rows.frame.with_columns(empty.alias(_EMPTY))))
            end += len(rows.frame)
            if len(own := cuts[np.searchsorted(cuts, start, "right") : np.searchsorted(cuts, end)]):
                whole, last = _joined(held), int(own[-1]) - start
                yield self._with_gaps(whole.part(0, last))
                held, start = [whole.part(last, end - start)], start + last
        if held:
            yield self._with_gaps(_joined(held))

    def _cuts(self) -> Array:
        """By a pass of its own over the ids, since sequences may be interleaved."""
        if self.job.id is None or not all(path.is_file() for path in self.paths):
            return np.zeros(0, int)
        found, start, row = [], 0, pl.col("row").cast(pl.Int64)
        for table in self._tables(None):
            for block in table.blocks:
                ids = block.column(self.job.id).to_frame("id").with_row_index("row").drop_nulls()
                found.append(ids.group_by("id").agg(a=row.min() + start, z=row.max() + start))
                start += block.rows
        if not found:
            return np.zeros(0, int)
        ends = pl.concat(found).group_by("id").agg(pl.min("a"), pl.max("z"))
        return safe_cuts(ends["a"].to_numpy(), ends["z"].to_numpy())

    def _with_gaps(self, rows: Rows) -> Rows:
        """A row that is empty, or could not be split, is a step only inside a sequence."""
        empty, frame = rows.frame[_EMPTY].to_numpy(), rows.frame.drop(_EMPTY)
        unknown = empty.copy()
        unknown[list(rows.faults)] = True
        if not unknown.any():
            return rows._replace(frame=frame)
        order = pl.Series(np.arange(len(frame))).set(pl.Series(unknown), None)
        above, below = (order.fill_null(strategy=way) for way in ("forward", "backward"))
        inside = above.is_not_null() & below.is_not_null()
        if self.job.id is not None:
            ids = frame.to_series(self.job.id)
            inside = (ids.gather(above) == ids.gather(below)).fill_null(False)
            frame = frame.with_columns(ids.gather(above).zip_with(inside, ids))
        numbered = any(heading.role == "step" for heading in self.job.positions)
        dropped = empty if numbered else empty & ~inside.to_numpy()
        return rows._replace(frame=frame).without(np.flatnonzero(dropped))

    def _tables(self, first: Table | None) -> Iterator[Table]:
        if first:
            yield first
        for path in self.paths[bool(first) :]:
            with open_table(path, self.job.headings.knows) as table:
                if list(table.names) != self.job.header:
                    message = f"The columns of this file differ from those of {self.paths[0]}."
                    raise ModelError.of("bad-table", message, table.place(0))
                yield table

    def _read(self) -> Iterator[tuple[Block, Rows]]:
        sizes = [path.stat().st_size if path.is_file() else 0 for path in self.paths]
        count, before = 0, [0, *accumulate(sizes)]
        for number, table in enumerate(self._tables(self.first)):
            for block in table.blocks:
                count += block.rows
                read = before[number] + block.share * sizes[number]
                total = round(count * before[-1] / read) if read else count
                yield block, self.rows(block, table.separator, total)

    def rows(self, block: Block, separator: str | None, total: int) -> Rows:
        assert block.frame is not None
        columns, faults = block.frame.get_columns(), dict(map(_with_line, block.faults.items()))
        if separator:
            cells, positions = self.cells, self.job.positions
            numeric = {h: p for h, p in positions.items() if cells.is_numeric(h)}
            for position in {*self.job.passed, *numeric.values()}:
                columns[position] = block.column(position)
            texts = {heading: columns[position] for heading, position in numeric.items()}
            for heading, pointed in self._with_points(texts, separator, faults).items():
                columns[numeric[heading]] = pointed
        return Rows(pl.DataFrame({str(p): each for p, each in enumerate(columns)}), faults, total)

    def _with_points(
        self, texts: dict[Heading, pl.Series], separator: str, faults: dict[int, Diagnostic]
    ) -> dict[Heading, pl.Series]:
        """A number that could be read in two ways spoils only its own row."""

        def cell(heading: Heading, row: int) -> Node:
            return Node(texts[heading][row])

        try:
            return with_points(texts, cell, self.cells, separator)
        except ModelError:
            for heading, own in texts.items():
                doubtful = own.str.contains(spellings.THOUSANDS).fill_null(False)
                for row in doubtful.arg_true():
                    faults.setdefault(row, spellings.ambiguous(cell(heading, row)).diagnostics[0])
                texts[heading] = own.set(doubtful, None)
            return texts | with_points(texts, cell, self.cells, separator)


def _with_line(item: tuple[int, Diagnostic]) -> tuple[int, Diagnostic]:
    """Such a row has lost its cells, and so whatever would tell which it is."""
    row, fault = item
    return row, replace(fault, message=f"Line {fault.line}: {fault.message}")


def _gathered(blocks: Iterable[Rows]) -> Iterator[Rows]:
    """With those of small files put together, unless that would change a column's type."""
    for _, alike in groupby(blocks, lambda rows: rows.frame.dtypes):
        held, cells = list[Rows](), 0
        for rows in alike:
            held.append(rows)
            if (cells := cells + rows.frame.height * rows.frame.width) >= FEW_CELLS:
                yield _joined(held)
                held, cells = [], 0
        if held:
            yield _joined(held)


def _joined(parts: Iterable[Rows]) -> Rows:
    frames, faults, start = [], dict[int, Diagnostic](), 0
    for part in parts:
        frames.append(part.frame)
        faults |= {start + row: fault for row, fault in part.faults.items()}
        start += len(part.frame)
    return Rows(pl.concat(frames, how="vertical_relaxed"), faults, part.total)
