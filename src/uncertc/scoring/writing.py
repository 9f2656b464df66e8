"""Frames of answers, one after another, as one file."""

import gzip
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any, BinaryIO

import polars as pl

from uncertc.compiler.document import quoted
from uncertc.compiler.formats.table import as_texts
from uncertc.files import writing_whole
from uncertc.runtime.errors import Place, UsageError
from uncertc.scoring.series import no_texts

Frames = Iterable[pl.DataFrame]  # at least one, and all with the same columns

_FORMULA = r"^[\s\x00-\x1f]*[-=+@\uff0d\uff1d\uff0b\uff20]|^[\t\r]"
_HARMLESS = r"^[-+](?:(?:[0-9][0-9.,]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)? *%?)?$"  # a number or a dash
_CONTROL = r"[\p{Cc}\u202a-\u202e\u2066-\u2069--\n]"
_TABBED = (".tsv", ".tab")
_OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".feather", ".arrow", ".zip", ".zst")


@contextmanager
def to_file(path: str | os.PathLike[str]) -> Iterator[Callable[[Frames], None]]:
    """A writer, in the format that the suffix names. The file is there once the block ends well."""
    name = Path(path).name.lower()
    if (suffix := Path(name.removesuffix(".gz")).suffix) in _OTHER_FORMATS:
        message = f"score writes .csv, .tsv or .parquet, and not {quoted(suffix)}."
        raise UsageError.of("bad-option", message)
    with ExitStack() as stack:
        file: Any = stack.enter_context(writing_whole(path))
        if name.endswith(".gz"):
            packed = stack.enter_context(gzip.GzipFile("", "wb", 3, file, mtime=0))
            # Given more than this, polars might write to the file underneath.
            file = SimpleNamespace(write=packed.write, flush=packed.flush)
        if suffix in (".parquet", ".pq"):
            yield partial(write_parquet, file=file, folder=Path(path).parent)
        else:
            yield partial(write_text, file=file, separator="\t" if suffix in _TABBED else ",")


def write_text(frames: Frames, file: BinaryIO, separator: str = ",") -> None:
    terminal = hasattr(file, "isatty") and file.isatty()

    def write(columns: Iterable[pl.Series]) -> None:
        frame = pl.DataFrame([_inert(c, terminal).alias(str(i)) for i, c in enumerate(columns)])
        try:
            frame.write_csv(file, include_header=False, separator=separator)
        except OSError as error:  # polars has its number only in the text
            if not (found := re.search(r"os error (\d+)", str(error))):
                raise
            raise OSError(int(found[1]), os.strerror(int(found[1]))) from None

    for number, frame in enumerate(frames):
        if not number:
            write(pl.Series([name or None], dtype=pl.String) for name in frame.columns)
        write(frame)
    file.flush()


def _inert(column: pl.Series, terminal: bool) -> pl.Series:
    """With an apostrophe before any text that a spreadsheet would take for a formula."""
    column, name, dtype = column.alias(""), column.name, column.dtype
    native = dtype.is_numeric() or dtype in (pl.Boolean, pl.Date, pl.Datetime, pl.Time, pl.Null)
    if native or column.null_count() == len(column):
        return column if native else no_texts(len(column))
    if dtype != pl.String:
        column = as_texts(column, lambda: Place(path=f"the column {quoted(name)}"))
    if (suspect := column.str.contains(_FORMULA)).any():
        suspect = (suspect & ~column.str.contains(_HARMLESS)).fill_null(False)
        column = ("'" + column).zip_with(suspect, column)
    return column.str.replace_all(_CONTROL, "\ufffd") if terminal else column


def write_parquet(frames: Frames, file: BinaryIO, folder: Path) -> None:
    """By way of parts on disk, since a column's type may show only in a later one."""
    is_text = str(folder).isprintable()  # polars cannot open a path that the locale did not decode
    with TemporaryDirectory(".tmp", ".", folder if is_text else None) as parts:

        def saved(number: int, frame: pl.DataFrame) -> pl.LazyFrame:
            frame.write_ipc(part := Path(parts, str(number)), compression="lz4")
            return pl.scan_ipc(part, glob=False)

        _joined(frames, saved).sink_parquet(file)


def joined(frames: Frames) -> pl.DataFrame:
    return _joined(frames, lambda _, frame: frame.lazy()).collect()


def _joined(frames: Frames, lazy: Callable[[int, pl.DataFrame], pl.LazyFrame]) -> pl.LazyFrame:
    """An empty column of answers has doubles only for want of anything better."""
    parts, names = [], dict[str, str]()
    for number, frame in enumerate(frames):
        names = {str(i): name for i, name in enumerate(frame.columns)}  # polars reads * and ^...$
        untyped = (
            pl.Series(dtype=pl.Null).clear(len(c))
            if c.dtype == pl.Float64 and c.null_count() == len(c)
            else c
            for c in frame
        )
        parts.append(lazy(number, pl.DataFrame(dict(zip(names, untyped, strict=True)))))
    whole = pl.concat(parts, how="vertical_relaxed")
    return whole.cast({pl.Null: pl.Float64}).rename(names)


def write_json(frames: Frames, file: BinaryIO) -> None:
    """The items of a list, one object for each row."""
    first = True
    for frame in frames:
        if len(frame):
            file.write(
                b",\n" * (not first) + frame.write_ndjson()[:-1].replace("\n", ",\n").encode()
            )
            first = False
