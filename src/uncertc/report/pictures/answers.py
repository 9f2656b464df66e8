"""Any answer at all, as a line of text and as panels."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from uncertc.answer import Answer
from uncertc.report.pictures import style
from uncertc.report.pictures.bars import MOST_ROWS, Row, bars, spelt
from uncertc.report.pictures.pen import Panel, Pen
from uncertc.runtime.answers import Interval, Policy
from uncertc.runtime.information.ranking import Bits, Merits
from uncertc.runtime.steps import States, Steps

LAST_STEPS = 3
_HEADINGS: dict[type, str] = {Bits: "Mutual information, in bits", Merits: "Value of information"}


class Leaf(NamedTuple):
    """A single value of an answer, with the keys that lead to it."""

    keys: tuple[str, ...]
    value: Any
    error: Any


def is_single(value: Any) -> bool:
    return isinstance(value, str | bool | int | float | Interval)


def headline(answer: Answer) -> str:
    if not is_single(answer.value):
        return answer.query
    sign = " =" if isinstance(answer.value, float) else ":"
    return f"{answer.query}{sign} {spelt(answer.value, answer.stderr)}"


def leaves(
    value: Any, error: Any, components: Sequence[str] = (), keys: tuple[str, ...] = ()
) -> Iterator[Leaf]:
    """Without policies or paths, and of a sequence only the last steps."""
    if is_single(value):
        yield Leaf(keys, value, error)
    elif isinstance(value, Steps):
        for i in range(len(value))[-LAST_STEPS:]:
            step = (*keys, f"step {value.first + i:,}")
            yield from leaves(value[i], error and error[i], components, step)
    elif isinstance(value, dict) and "covariance" in value and components:
        for i, name in enumerate(components):
            yield Leaf((*keys, name, "mean"), value["mean"][i], error and error["mean"][i])
            spread = error and error["covariance"][i][i]
            yield Leaf((*keys, name, "variance"), value["covariance"][i][i], spread)
    elif not isinstance(value, Policy | States | None):
        for key in value if isinstance(value, dict) else range(len(value)):
            name = key if isinstance(key, str) else str(key + 1)
            yield from leaves(value[key], error and error[key], components, (*keys, name))


def answer_panels(answer: Answer | None) -> list[Panel]:
    """Bars for an answer that has several values. The headline has a single one."""
    if answer is None or is_single(answer.value) or not any(leaves(answer.value, None)):
        return []
    return [answer_bars(answer)]


def answer_bars(answer: Answer) -> Panel:
    found = leaves(answer.value, answer.stderr, answer.components)
    rows = [Row(" · ".join(keys), value, error) for keys, value, error in found]
    heading = _HEADINGS.get(type(answer.value))
    shares = not heading and all(0 <= x <= 1 for row in rows for x in row.ends)
    return bars(heading or "Answer", rows or [Row("(there are none)")], shares=shares)


def listing(heading: str, lines: Sequence[str]) -> Panel:
    def paint(pen: Pen) -> None:
        pen.heading(heading)
        for line in lines[:MOST_ROWS]:
            pen.paragraph(line, colour=style.INK)
            pen.y += 1.5
        if len(lines) > MOST_ROWS:
            pen.paragraph(f"and {len(lines) - MOST_ROWS:,} more")

    return Panel(paint)
