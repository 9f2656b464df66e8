"""Lines of cells with a separator between them: finding the header, splitting, and places."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TextIO

from uncertc.compiler.document import Source
from uncertc.compiler.names import fold
from uncertc.runtime import limits
from uncertc.runtime.errors import ModelError, Place

SEPARATORS = ",\t;|"


class Line(NamedTuple):
    """One row as it was written. Line breaks inside quotes are part of it."""

    file: str
    number: int
    text: str

    def place(self, offset: int = 0) -> Place:
        within = Source(self.file, self.text).place(offset)
        return within._replace(line=self.number + (within.line or 1) - 1)

    def cell_place(self, separator: str, column: int) -> Place:
        cells = re.finditer(rf' *((?:"[^"]*")*[^{separator}]*){re.escape(separator)}?', self.text)
        starts = [cell.start(1) for cell in cells]
        return self.place(starts[min(column, len(starts) - 1)])

    def error(self, message: str) -> ModelError:
        return ModelError.of("bad-table", message, self.place())


class Header(NamedTuple):
    line: Line
    separator: str
    names: list[str]

    def place(self, column: int) -> Place:
        return self.line.cell_place(self.separator, column)

    def fit(self, cells: list[str], line: Line) -> list[str]:
        """A cell for each name. A row of another length is refused, unless it is empty."""
        if len(cells) == len(self.names):
            return cells
        if not any(map(str.strip, cells)):
            return [""] * len(self.names)
        message = f"This row has {_cells(len(cells))}, but the header has {len(self.names)}."
        if line.text.startswith("```"):
            message += " It is a Markdown code fence: remove it."
        elif len(cells) < len(self.names):
            message += " An empty cell still needs its separator."
        elif self.separator == "," and re.search(r"\d,\d", line.text):
            message += " If a comma here is a decimal comma, write a point in its place."
        place = line.cell_place(self.separator, len(self.names))
        raise ModelError.of("bad-table", message, place)


def next_line(file: TextIO) -> str:
    """The rest of this line. A file may have no line breaks, or no end."""
    if len(line := file.readline(limits.ROW_CHARACTERS + 1)) > limits.ROW_CHARACTERS:
        message = (
            f"A line is longer than the limit of {limits.ROW_CHARACTERS:,} characters. A table "
            "has one row on each line."
        )
        raise ModelError.of("too-large", message, Place(str(file.name)))
    return line


def split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """The cells of each row. It raises `csv.Error`, which `unsplittable` explains."""
    # A strict reader would refuse spaces after a closing quote.
    tidy = (_AFTER_QUOTE[separator].sub(r"\1", line) if '" ' in line else line for line in lines)
    return csv.reader(tidy, delimiter=separator, skipinitialspace=True, strict=True)


def unsplittable(line: Line, error: csv.Error) -> ModelError:
    if '"' not in line.text:
        return line.error(f"A cell here is too long: {error}.")
    return line.error("A quote in this row is not closed, or text follows its closing quote.")


def cells_of(line: Line, separator: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(split([line.text], separator))]
    except csv.Error as error:
        raise unsplittable(line, error) from None


def find_header(
    lines: Iterator[Line], known: Callable[[str], bool], skipped: Callable[[Line], None], ahead: int
) -> tuple[Header | None, list[Line]]:
    """The first line that has a `known` name, and the lines after it that had to be read.

    A title may have one such name too, so then `ahead` more lines are searched for the real header.
    A comment is the header, as numpy writes it, only if a row of its length follows it.
    """
    commented = None
    for line in lines:
        if line.number > limits.LINES_ABOVE:
            break
        if not (text := line.text.lstrip()):
            continue
        header = header_in(line, known)
        found = any(map(known, header.names))
        if text.startswith("#") and not known(text.split(header.separator)[0].strip()):
            commented = header if found else commented
        elif found:
            return _past_titles(header, lines, known, skipped, ahead)
        elif commented and len(_names(line, commented.separator)) == len(commented.names):
            return commented, [line]
        else:
            commented = None
            skipped(line)
    return commented, []


def _past_titles(
    header: Header,
    lines: Iterator[Line],
    known: Callable[[str], bool],
    skipped: Callable[[Line], None],
    ahead: int,
) -> tuple[Header, list[Line]]:
    read: list[Line] = []
    while sum(map(known, header.names)) == 1 and sum(bool(r.text.strip()) for r in read) < ahead:
        if (line := next(lines, None)) is None:
            break
        read.append(line)
        if line.number > limits.LINES_ABOVE or line.text.count('"') % 2:  # a cell of several lines
            break
        if not any(map(known, (later := header_in(line, known)).names)):
            continue
        between = [each for each in read[:-1] if each.text.strip(" " + header.separator)]
        if _is_title(header, later, known, adjacent=not between):
            for above in (header.line, *between):
                skipped(above)
            header, read = later, []
    return header, read


def _is_title(first: Header, later: Header, known: Callable[[str], bool], adjacent: bool) -> bool:
    """Whether `later` is no row under `first`. A state may be named like a variable."""
    (own,), names = filter(known, first.names), set(filter(known, later.names))
    if len(names) == 1 and own not in names and fold(own) in map(fold, names):  # Rain is rain
        return False
    cells = _names(later.line, first.separator) if len(first.names) > 1 else later.names
    if len(cells) != len(first.names):
        return True
    padded = not any(first.names[1:])  # as a spreadsheet saves a title
    return padded and (len(names) > 1 or (adjacent and not names.isdisjoint(later.names[1:])))


def header_in(line: Line, known: Callable[[str], bool]) -> Header:
    """The line as a header, by the separator that gives the most known names, and then cells."""

    def read(separator: str) -> Header:
        names = _names(line, separator)
        if names and not known(names[0]):
            names[0] = names[0].removeprefix("#").strip()
        return Header(line, separator, names)

    return max(map(read, SEPARATORS), key=lambda h: (sum(map(known, h.names)), len(h.names)))


def _names(line: Line, separator: str) -> list[str]:
    try:
        return cells_of(line, separator)
    except ModelError:
        return []


def _cells(count: int) -> str:
    return f"{count} cell{'s' * (count != 1)}"


_AFTER_QUOTE = {s: re.compile(rf'(?<!")("(?:[^"]|"")*+") *(?=[{s}]|$)') for s in SEPARATORS}
