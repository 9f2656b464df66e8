"""Many lines of CSV or TSV as a frame of text, with the place of every cell."""

import csv
from collections.abc import Iterator
from functools import cached_property
from typing import TextIO

import polars as pl

from uncertc.compiler.formats import delimited
from uncertc.compiler.formats.delimited import Header, Line
from uncertc.runtime.errors import Diagnostic, ModelError, Place


class Rows:
    """The whole lines in `text`, of which the first is line `number` of its file."""

    def __init__(self, header: Header, number: int, text: str) -> None:
        self.header, self.number, self.text = header, number, text + "\n" * (text[-1:] != "\n")
        self.faults: dict[int, Diagnostic] = {}
        self._full = False  # whether every line is known to have all its separators, and no quote
        self._starts: list[int] = []  # each row's first line, where that may not be its position

    def place(self, row: int, column: int) -> Place:
        return self._line(row).cell_place(self.header.separator, column)

    def blank(self) -> list[int]:
        if self._full or not (self._starts or self.text[0] == "\n" or "\n\n" in self.text):
            return []
        lines = self.text.split("\n")
        starts = self._starts[:-1] or range(len(lines) - 1)
        return [row for row, start in enumerate(starts) if not lines[start].strip(" ")]

    def plain(self) -> pl.DataFrame | None:
        """By polars, if each line is a full row in which quotes only surround whole cells.

        Of anything else polars would pad short rows in silence, and name no line for a fault.
        """
        separator, width = self.header.separator.encode(), len(self.header.names)
        blank = separator * (width - 1) + b"\n"
        data = separator.join(b"c%d" % i for i in range(width)) + b"\n" + self.text.encode()
        unmarked = bytes(set(range(256)) - {*separator, *b'"\n'})
        marks = data.translate(None, unmarked)
        self._full = width > 1 and marks == blank * (len(marks) // width)
        if not self._full:
            if width > 1:  # twice, since matches cannot overlap
                data = data.replace(b"\n\n", b"\n" + blank).replace(b"\n\n", b"\n" + blank)
                marks = data.translate(None, unmarked)
            if marks.replace(b'""', b"") != blank * marks.count(b"\n"):
                return None
        if not self._full and (pairs := marks.count(b'""')):
            cells = data.replace(separator, b"\n")
            if not pairs == cells.count(b'\n"') == cells.count(b'"\n'):
                return None
        return pl.read_csv(data, separator=self.header.separator, infer_schema=False)

    def careful(self, rest: TextIO) -> pl.DataFrame:
        """Row by row. A quoted cell that runs past the last line goes on in `rest`."""
        width, starts = len(self.header.names), self._starts
        reader, cells = delimited.split(self._fed(rest), self.header.separator), list[str]()
        starts.append(0)
        while starts[-1] < len(self._lines):
            row = len(starts) - 1
            starts.append(starts[-1])
            try:
                found = next(reader)
                cells += found if len(found) == width else self.header.fit(found, self._line(row))
                continue
            except csv.Error as error:
                starts[-1] = starts[-2] + 1  # a stray quote must not swallow the rows after it
                reader = delimited.split(self._fed(rest), self.header.separator)
                self.faults[row] = delimited.unsplittable(self._line(row), error).diagnostics[0]
            except ModelError as error:
                self.faults[row] = error.diagnostics[0]
            cells += [""] * width
        self.text = "\n".join(self._lines) + "\n"
        del self._lines  # a string for each line takes many times the room
        return pl.DataFrame([pl.Series(f"c{i}", cells[i::width], pl.String) for i in range(width)])

    def _fed(self, rest: TextIO) -> Iterator[str]:
        """Each line, which thereby becomes part of the row that is being read."""
        lines, starts = self._lines, self._starts
        while True:
            if starts[-1] == len(lines):
                if not (more := delimited.next_line(rest)):
                    return
                lines.append(more.removesuffix("\n"))
            starts[-1] += 1
            yield lines[starts[-1] - 1] + "\n"

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")[:-1]

    def _line(self, row: int) -> Line:
        start, end = self._starts[row : row + 2] or (row, row + 1)
        return Line(self.header.line.file, self.number + start, "\n".join(self._lines[start:end]))
