"""Answers that are tables: lists by step, and policies."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from uncertc.report.terminal.numbers import DIGITS, mean_digits, value_cells
from uncertc.report.terminal.style import ALIGNED_WIDTH, Style, columns, printable, width
from uncertc.runtime.answers import Policy
from uncertc.runtime.steps import Steps

WHOLE_ROWS = 40  # of a longer table, only the ends are shown
END_ROWS = 10
WHOLE_COVARIANCE = 12  # of a longer vector, only the variances are shown


def steps(
    value: Steps, approximate: Steps, error: Steps | None, names: Sequence[str], style: Style
) -> list[str]:
    """`names` are those of the entries of a `mean` that is a vector."""

    def cell(key: str, at: tuple[int, ...], digits: int = DIGITS) -> str:
        exact, near, spread = (x and x.arrays[key].item(at) for x in (value, approximate, error))
        return " ".join(value_cells(exact, near, spread, digits)).rstrip()

    def normal(at: tuple[int, ...], spread: str) -> list[str]:
        mean, variances = approximate.arrays["mean"][at], approximate.arrays[spread][at]
        digits = mean_digits(mean, variances[at[1]] if at[1:] else variances)
        places = np.ndindex(np.shape(variances)) if len(names) <= WHOLE_COVARIANCE else [at[1:]]
        return [cell("mean", at, digits), *(cell(spread, (*at, *rest)) for rest in places)]

    def rows(i: int) -> list[list[str]]:
        step = f"{value.first + i}"
        if vector:
            return [
                [step * (j == 0), printable(name), *normal((i, j), "covariance")]
                for j, name in enumerate(names)
            ]
        if list(value.arrays) == ["mean", "variance"]:
            return [[step, *normal((i,), "variance")]]
        return [[step, *(cell(key, (i,)) for key in value.arrays)]]

    if not len(value):
        return [_NO_STEPS]
    header = ["step", *value.arrays]
    if vector := next(iter(value.arrays.values())).ndim > 1:
        spreads = [f"cov({x})" for x in names] if len(names) <= WHOLE_COVARIANCE else ["variance"]
        header = ["step", "", "mean", *spreads]
    parts = [[row for i in part for row in rows(i)] for part in _ends(len(value))]
    if any(width(text) > ALIGNED_WIDTH for part in parts for row in part for text in row):
        parts = [list(_one_a_line(header, part, 1 + vector)) for part in parts]
        return _table([*header[: 1 + vector], "", ""], parts, len(value), "steps", style)
    return _panels(header, parts, 1 + vector, len(value), style)


def sequences(states: Mapping[str, Sequence[str]], style: Style) -> list[str]:
    """The state of each variable at each step."""
    if not (length := len(next(iter(states.values())))):
        return [_NO_STEPS]
    parts = [
        [[f"{i + 1}", *(printable(each[i]) for each in states.values())] for i in part]
        for part in _ends(length)
    ]
    return _panels(["step", *states], parts, 1, length, style)


def policy(decision: str, value: Policy, style: Style) -> list[str]:
    """A column for each thing known, and then the option to choose."""
    options = list(value.values())
    parts = [
        [[*map(printable, value.cases[i]), f"-> {printable(options[i])}"] for i in part]
        for part in _ends(len(options))
    ]
    return _table([*value.knows, f"   {decision}"], parts, len(options), "cases", style)


_NO_STEPS = "(there are no steps)"


def _ends(length: int) -> list[range]:
    if length <= WHOLE_ROWS:
        return [range(length)]
    return [range(END_ROWS), range(length - END_ROWS, length)]


def _one_a_line(header: list[str], rows: list[list[str]], labels: int) -> Iterator[list[str]]:
    """For formulas, which are too long to stand side by side."""
    for row in rows:
        for i in range(labels, len(row)):
            yield [*(text * (i == labels) for text in row[:labels]), printable(header[i]), row[i]]


def _panels(
    header: list[str], parts: list[list[list[str]]], labels: int, length: int, style: Style
) -> list[str]:
    """A table that is wider than the terminal goes on below, with its first `labels` again."""
    rows = [header, *(row for part in parts for row in part)]
    widths = [max(map(width, column)) + 2 for column in zip(*rows, strict=True)]
    room = style.columns - sum(widths[:labels]) - 4
    panels: list[list[int]] = [[]]
    for i in range(labels, len(header)):
        if style.wraps and panels[-1] and sum(widths[j] for j in [*panels[-1], i]) > room:
            panels.append([])
        panels[-1].append(i)
    lines = []
    for panel in panels:
        kept = [*range(labels), *panel]
        cut = [[[row[i] for i in kept] for row in part] for part in parts]
        lines += ["", *_table([header[i] for i in kept], cut, length, "steps", style)]
    return lines[1:]


def _table(
    header: list[str], parts: list[list[list[Any]]], length: int, noun: str, style: Style
) -> list[str]:
    lines = columns([list(map(printable, header)), *(row for part in parts for row in part)])
    lines[0] = style.paint(lines[0], "dim")
    if len(parts) > 1:
        note = f"... {length - 2 * END_ROWS:,} {noun} left out; --json has them all"
        lines.insert(1 + len(parts[0]), style.paint(note, "dim"))
    return lines
