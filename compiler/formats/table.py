"""The one reader of tables: CSV, TSV and Parquet files, frames, and mappings of columns.

A table comes in blocks of rows, so a file need not fit in memory, and every cell comes as text.
"""

import gzip
import os
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TextIO

import numpy as np
import polars as pl
from polars.exceptions import PanicException, PolarsError

from uncertc.compiler.columns import entries_of, is_gap
from uncertc.compiler.document import as_text
from uncertc.compiler.formats import delimited
from uncertc.compiler.formats.delimited import Header, Line
from uncertc.compiler.formats.frames import frame_of
from uncertc.compiler.formats.rows import Rows
from uncertc.runtime import limits
from uncertc.runtime.errors import Diagnostic, ModelError, Place

BLOCK_CHARACTERS = 4 << 20
BLOCK_ROWS, BLOCK_CELLS = 1 << 20, 1 << 23
_SPREADSHEETS = (".xlsx", ".xls", ".ods")


class Block(NamedTuple):
    """Consecutive rows. Rows and columns count from 0."""

    rows: int
    column: Callable[[int], pl.Series]  # as text without outer spaces, and null where empty
    empty: Callable[[], pl.Series]  # whether each row has nothing in any cell
    place: Callable[[int, int], Place]  # of a row's cell
    faults: Mapping[int, Diagnostic]  # by row, why it could not be split; its cells are null
    frame: pl.DataFrame | None = None  # a file's cells as they are stored, with names of its own
    share: float = 0  # of its file that has been read by its end, if that is known
    blank: Callable[[], list[int]] = list  # the rows that are lines with nothing on them


class Table(NamedTuple):
    names: Sequence[str]  # as written, repeats included
    place: Callable[[int], Place]  # of a name
    separator: str | None  # None if the table is not text
    blocks: Iterator[Block]  # to be read once


@contextmanager
def open_table(source: Any, known: Callable[[str], bool]) -> Iterator[Table]:
    """A path, a frame or a mapping as a table. A `known` name marks the header in text."""
    if not isinstance(source, str | os.PathLike):
        yield _from_python(source)
        return
    path = Path(source)
    name = path.name.lower()
    opened: Any = gzip.open if name.endswith(".gz") else open
    with _reading(path):
        if name.endswith(_SPREADSHEETS):
            raise ValueError("it is a workbook. Save the sheet as CSV")
        parquet = name.removesuffix(".gz").endswith((".parquet", ".pq"))
        file = opened(path, "rb") if parquet else opened(path, "rt", encoding="utf-8-sig")
    with file:
        with _reading(path):
            table = _from_parquet(path, file) if parquet else _from_text(path, file, known)
        yield table._replace(blocks=_guarded(path, table.blocks))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        message = (
            "The file is not UTF-8 text. Save it as UTF-8, or name it .gz or .parquet if it is."
        )
        raise ModelError.of("unreadable-file", message, Place(str(path))) from None
    except (OSError, EOFError, ValueError, zlib.error, PolarsError, PanicException) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        message = f"The file cannot be read: {cause}."
        raise ModelError.of("unreadable-file", message, Place(str(path))) from None


def _guarded(path: Path, blocks: Iterator[Block]) -> Iterator[Block]:
    with _reading(path):
        yield from blocks


def _from_text(path: Path, file: TextIO, known: Callable[[str], bool]) -> Table:
    texts = iter(partial(delimited.next_line, file), "")
    lines = (Line(str(path), n, text.rstrip("\n")) for n, text in enumerate(texts, 1))
    above: list[Line] = []
    header, read = delimited.find_header(lines, known, above.append, limits.LINES_ABOVE)
    if header is None:
        if not above:
            raise ModelError.of(
                "bad-table", "The file has no header and no rows.", Place(str(path))
            )
        headers = (delimited.header_in(line, known) for line in above)
        header = max(headers, key=lambda each: len(each.names))
    number = read[0].number if read else header.line.number + 1
    blocks = _text_blocks(file, header, number, "".join(line.text + "\n" for line in read))
    return Table(header.names, header.place, header.separator, blocks)


def _text_blocks(file: TextIO, header: Header, number: int, text: str) -> Iterator[Block]:
    while text := text + file.read(BLOCK_CHARACTERS) + delimited.next_line(file):
        rows = Rows(header, number, text)
        frame = rows.plain()
        block = _block(rows.careful(file) if frame is None else frame, rows.place, rows.faults)
        yield block._replace(share=_share(file), blank=rows.blank)
        number, text = number + (rows.text.count("\n") if frame is None else len(frame)), ""


def _share(file: TextIO) -> float:
    size = os.fstat(file.fileno()).st_size if Path(file.name).is_file() else 0
    return size and os.lseek(file.fileno(), 0, os.SEEK_CUR) / size


def _from_parquet(path: Path, file: BinaryIO) -> Table:
    whole = file.read() if isinstance(file, gzip.GzipFile) else path.absolute()
    scan = pl.scan_parquet(whole, glob=False, hive_partitioning=False)
    names = scan.collect_schema().names()

    def blocks() -> Iterator[Block]:
        total = scan.select(pl.len()).collect().item()
        rows = min(BLOCK_ROWS, BLOCK_CELLS // max(len(names), 1) + 1)
        for start in range(0, total or 1, rows):  # even without rows, the columns have types
            frame = scan.slice(start, rows).collect()
            yield block(frame, start + 1)._replace(share=(start + len(frame)) / (total or 1))

    def block(frame: pl.DataFrame, first: int) -> Block:
        return _block(frame, lambda row, column: Place(str(path), first + row, column + 1), {})

    return Table([name.strip() for name in names], lambda _: Place(str(path)), None, blocks())


def _block(
    frame: pl.DataFrame, place: Callable[[int, int], Place], faults: Mapping[int, Diagnostic]
) -> Block:
    def column(position: int) -> pl.Series:
        return as_texts(frame.to_series(position), partial(place, 0, position))

    def empty() -> pl.Series:
        found = pl.repeat(True, len(frame), eager=True)
        for position, series in enumerate(frame.iter_columns()):
            if found.any():
                simple = series.dtype == pl.String or series.dtype.is_float()
                found &= (column(position) if simple else series).is_null()
        return found

    return Block(len(frame), column, empty, place, faults, frame)


def as_texts(series: pl.Series, place: Callable[[], Place]) -> pl.Series:
    series = series.alias("")  # polars takes a name like ^a$ for a pattern
    try:
        texts = (series.fill_nan(None) if series.dtype.is_float() else series).cast(pl.String)
    except PolarsError:
        message = f"The cells of this column are of type {series.dtype}, not names or numbers."
        raise ModelError.of("bad-table", message, place()) from None
    return texts.str.strip_chars().replace("", None)


def _from_python(source: Any) -> Table:
    """Every row of these counts, so that the answers line up with the caller's own rows."""
    frame = frame_of(source, "data")
    block = Block(
        frame.rows,
        lambda column: as_texts(_series(frame.columns[column]), partial(frame.place, column)),
        lambda: pl.repeat(False, frame.rows, eager=True),
        lambda row, column: Place(path=f"{frame.place(column)}[{row}]"),
        {},
    )
    return Table(frame.names, frame.place, None, iter([block]))


def _series(values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values
    entries = entries_of(values)
    if isinstance(entries, np.ndarray) and entries.ndim == 1 and entries.dtype in _NATIVE:
        return pl.Series(entries)
    if not set(map(type, entries)) <= {str, type(None)}:
        entries = [None if is_gap(entry) else as_text(entry) for entry in entries]
    try:
        return pl.Series(list(entries), dtype=pl.String)
    except UnicodeEncodeError as error:
        message = f"{error.object!a} is not valid Unicode text."
        raise ModelError.of("bad-table", message) from None


_NATIVE = [np.dtype(code) for code in "?bBhHiIqQfd"]
