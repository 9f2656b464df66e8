"""Text that is safe to show, its colour, and its alignment."""

import os
import shutil
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, TextIO

ALIGNED_WIDTH = 40  # a longer cell does not push the rest of its column out
_COLOURS = {"bold": "1", "dim": "2", "red": "1;31", "green": "32", "yellow": "1;33", "cyan": "36"}
_BIDI_CONTROLS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


class Style(NamedTuple):
    bars: bool = False
    colour: bool = False
    columns: int = 80
    wraps: bool = False  # whether a line of more than `columns` would be broken

    @classmethod
    def of(cls, stream: TextIO) -> "Style":
        if not stream.isatty():
            return cls()
        colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        size = shutil.get_terminal_size()
        return cls("utf" in stream.encoding.lower(), colour, size.columns, wraps=True)

    def paint(self, text: str, colour: str) -> str:
        text = printable(text)
        return f"\x1b[{_COLOURS[colour]}m{text}\x1b[0m" if self.colour and text else text


def printable(text: str) -> str:
    """With control characters spelt out, so that a name cannot steer the terminal."""
    if text.isprintable():
        return text
    return "".join(
        ascii(c)[1:-1]
        if unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") or c in _BIDI_CONTROLS
        else c
        for c in text
    )


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def columns(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    """Rows of printable cells, aligned."""
    padded = []
    for column in filter(any, zip(*rows, strict=True)):
        widths = list(map(width, column))
        room = max([w for w in widths if w <= ALIGNED_WIDTH], default=0)
        padded.append([cell + " " * (room - w) for cell, w in zip(column, widths, strict=True)])
    lines = [(indent + "  ".join(row)).rstrip() for row in zip(*padded, strict=True)]
    return lines or [""] * len(rows)
