"""Labelled bars and intervals, in a panel of their own or inside a node."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from uncertc.report.pictures import style
from uncertc.report.pictures.pen import Box, Key, Panel, Pen
from uncertc.report.pictures.style import BLUE, FAINT, INK, MID_BLUE, MUTED, SMALL
from uncertc.report.terminal.numbers import decimal, mean_digits, value_cells
from uncertc.runtime.answers import numbers_in

MOST_ROWS = 32
ROW, PAD = 13, 6
_SMALL_SHARE = 0.1
_LONGEST_LABEL = 420  # points. The keys of a joint table must not lose their middles


class Row(NamedTuple):
    """`value` is a number or an Interval. With anything else the row has no bar."""

    label: str
    value: Any = None
    error: Any = None
    colour: str = BLUE
    dot: float | None = None
    chosen: bool = False

    @property
    def name(self) -> str:
        return "▸ " * self.chosen + self.label

    @property
    def ends(self) -> list[float]:
        numbers = [self.value] if isinstance(self.value, float) else numbers_in(self.value)
        return [x for x in numbers if math.isfinite(x)]

    @property
    def text(self) -> str:
        return "" if self.value is None else spelt(self.value, self.error)


def spelt(value: Any, error: Any = None) -> str:
    if isinstance(value, str):
        return value
    if ends := numbers_in(value):
        value = float(value) if len(ends) == 1 else ends[0] if ends[0] == ends[1] else value
    largest_error = max(numbers_in(error), default=None)
    return minus(" ".join(value_cells(value, value, largest_error)).strip())


def minus(number: str) -> str:
    return number.replace("-", "−")


def rows_of(values: Mapping[str, Any], errors: Any = None, colour: str = BLUE) -> list[Row]:
    return [Row(key, x, errors and errors[key], colour) for key, x in values.items()]


def moments(values: Mapping[str, float]) -> list[Row]:
    """A continuous reading, which has no bars."""
    mean, variance = values["mean"], values["variance"]
    shown = {"mean": decimal(mean, mean_digits(mean, variance)), "variance": decimal(variance)}
    return [Row(name, minus(text)) for name, text in shown.items()]


def largest(rows: Sequence[Row], most: int) -> list[Row]:
    """At `most` rows, in their own order. The last says how many smaller ones are left out."""
    if len(rows) <= most:
        return list(rows)
    sizes = [math.inf if row.chosen else max(map(abs, row.ends), default=0) for row in rows]
    kept = sorted(sorted(range(len(rows)), key=lambda i: -sizes[i])[: most - 1])
    return [*(rows[i] for i in kept), Row(f"{len(rows) - len(kept):,} more", colour=MUTED)]


def gutters(rows: Sequence[Row], longest: float = _LONGEST_LABEL) -> tuple[float, float]:
    """The room that the labels and the values take, each with its padding."""
    label = max((style.width(row.name) for row in rows), default=0)
    value = max((style.width(row.text) for row in rows), default=0)
    return min(label, longest) + PAD * bool(label), value + PAD * bool(value)


def paint_rows(
    pen: Pen, rows: Sequence[Row], box: Box, scale: tuple[float, float], beside: tuple[float, float]
) -> None:
    """A bar is solid from 0 to its value or its lower bound, and pale up to an upper bound."""
    left, right = beside
    start, length, pitch = box.x + left, box.width - left - right, box.height / len(rows)
    thick = pitch * 0.56

    def at(value: float) -> float:
        share = (value / 2 - scale[0] / 2) / (scale[1] / 2 - scale[0] / 2)  # halves cannot overflow
        return start + length * min(max(share, 0), 1)

    for i, row in enumerate(rows):
        y, ends = box.y + (i + 0.5) * pitch, row.ends
        ink = MUTED if row.colour == MUTED else INK
        pen.text((box.x, y), style.shortened(row.name, left - PAD), SMALL, ink)
        pen.text((box.x + box.width, y), row.text, SMALL, ink, "right")
        if not ends:
            continue
        colour = style.RED if ends[0] < 0 else row.colour
        pen.bar(Box(start, y - thick / 2, length, thick), FAINT)
        pen.bar(Box(at(0), y - thick / 2, at(ends[0]) - at(0), thick), colour)
        if len(ends) == 2:
            pen.bar(Box(at(ends[0]), y - thick / 2, at(ends[1]) - at(ends[0]), thick), MID_BLUE)
        elif row.error:
            pen.line([(at(ends[0] + side * 2 * row.error), y) for side in (-1, 1)], INK)
        if scale[0] < 0:
            pen.line([(at(0), y - pitch / 2), (at(0), y + pitch / 2)], MUTED, 0.7)
        if row.dot is not None:
            pen.dot((at(row.dot), y), INK)


def bars(heading: str, rows: Sequence[Row], keys: Sequence[Key] = (), shares: bool = True) -> Panel:
    """`shares` are drawn from 0 to 1, unless they are many and all small. Others fill the room."""
    shown = largest(rows, MOST_ROWS)
    ends = [0, *(x for row in shown for x in row.ends)]
    specks = len(rows) > MOST_ROWS and max(ends) < _SMALL_SHARE
    scale = (0, 1) if (shares and not specks) or not any(ends) else (min(ends), max(ends))
    if shares and scale != (0, 1):
        heading += f" (a full bar is {spelt(scale[1])})"
    if not keys and any(len(set(row.ends)) == 2 for row in shown):
        keys = [Key("at least", BLUE), Key("at most", MID_BLUE)]

    def paint(pen: Pen) -> None:
        pen.heading(heading)
        pen.legend(keys)
        pen.y += 3 * bool(keys)
        box = Box(0, pen.y, min(pen.width, sum(pen.gutters) + style.WIDTH), 17 * len(shown))
        paint_rows(pen, shown, box, scale, pen.gutters)
        pen.y += box.height

    return Panel(paint, max(style.WIDTH, sum(gutters(shown)) + 100), gutters(shown))
