"""An answer as curves in one parameter, over its declared range."""

import math
import re
import time
from collections.abc import Collection, Hashable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import count, islice
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from uncertc.answer import Answer
from uncertc.compiler.document import Node, quoted
from uncertc.compiler.parameters import settable
from uncertc.report.pictures import style
from uncertc.report.pictures.answers import LAST_STEPS, leaves
from uncertc.report.pictures.bars import spelt
from uncertc.report.pictures.charts import broken_line, chart, mark, spot
from uncertc.report.pictures.pen import Key, Panel, Part, Pen
from uncertc.report.pictures.scene import UNANSWERED, Scene
from uncertc.report.pictures.sweep import EVEN, MOST_POINTS, Name, Point, Sweep, evenly
from uncertc.runtime import limits
from uncertc.runtime.answers import Interval, Policy
from uncertc.runtime.errors import (
    ModelError,
    NoAnswerError,
    QueryError,
    UncertcError,
    UsageError,
    first_few,
)
from uncertc.runtime.parameters import Parameter
from uncertc.runtime.steps import States, Steps

MOST_CURVES = 12
QUIET_SECONDS = 10


def curves(scene: Scene, over: str) -> Part:
    parameter, failures = _parameter(scene, over), list[UncertcError]()
    assert parameter.range is not None
    query = getattr(scene.query, "text", scene.query)
    refine, solved, told = scene.settings.method != "sample", count(), time.monotonic()

    def at(x: Fraction) -> Point:
        nonlocal told
        done, announce = next(solved), scene.settings.announce
        if announce and time.monotonic() - told >= QUIET_SECONDS:
            usual = f"about {2 * EVEN + 1}, and up to {MOST_POINTS:,} if it bends"
            announce(f"Solved at {done:,} values of {over}, of {usual if refine else len(start)}.")
            told = time.monotonic()
        try:
            answer = scene.solve({over: x})
        except UNANSWERED as error:
            failures.append(error.with_traceback(None))
            return Point({}, {}, {})
        return _point(scene, answer)

    marked, (low, high) = scene.settings.binding.values[over], parameter.range
    start = sorted({*evenly(parameter.range, EVEN), min(max(marked, low), high)})
    even = {x: at(x) for x in start}
    shown = _liveliest(scene, even.values())
    if not shown:
        if failures:
            raise failures[0]
        raise QueryError.of("bad-query", f"--over draws numbers, and {query} gives none.")
    here, drawn = even.get(marked) or at(marked), [end for name in shown for end in _ends(name)]
    sweep = Sweep(lambda x: (even.get(x) or at(x)).only(drawn), start, refine)
    if any(any(point.errors.values()) for point in sweep.points.values()):
        scene.note("A band is two standard errors to each side.")
    if failures:
        cause = failures[0].diagnostics[0].message
        scene.note(f"There is no answer at some values of {over}. {cause}")
    scales = list(dict.fromkeys(name.scale for name in shown))
    panels, switches = [], [] if scene.settings.method == "sample" else sweep.switches
    for scale in scales:
        names = [name for name in shown if name.scale == scale]
        heading = f"{query}: {scale}" if scale else str(query)
        panels.append(
            Panel(
                partial(_paint, heading, parameter, sweep, names, (float(marked), here), switches)
            )
        )
    return Part(f"{query} against {over}", panels)


def _parameter(scene: Scene, name: str) -> Parameter:
    try:
        parameter = settable(Node(name, step="--over"), scene.model.parameters)
    except ModelError as error:
        raise QueryError(*error.diagnostics) from None
    if parameter.range is None or parameter.range[0] == parameter.range[1]:
        message = (
            f"{quoted(name)} has no range to draw over. Declare it as "
            f"{{value: {float(parameter.value):g}, range: [LOW, HIGH]}}."
        )
        raise UsageError.of("bad-option", message, parameter.place)
    return parameter


def _point(scene: Scene, answer: Answer) -> Point:
    values, errors, choices = {}, {}, dict(_choices(answer.value))
    if isinstance(answer.value, Steps) and len(answer.value) > LAST_STEPS:
        scene.note(f"This shows the last {LAST_STEPS} of {len(answer.value):,} steps.")
    found = list(
        islice(leaves(answer.value, answer.stderr, answer.components), limits.CURVED_NUMBERS + 1)
    )
    if len(found) > limits.CURVED_NUMBERS:
        message = (
            f"This answer has more than the limit of {limits.CURVED_NUMBERS:,} values for --over. "
            "Ask about fewer variables."
        )
        raise NoAnswerError.of("too-large", message)
    for keys, value, error in found:
        if isinstance(value, str | bool):
            choices[keys] = value
            continue
        moment = bool(keys) and keys[-1] in ("mean", "variance")
        name = Name(keys[-1] if moment else "", " · ".join(keys[: len(keys) - moment]))
        ends = value if isinstance(value, Interval) else {"min": value, "max": value}
        for end, number in ends.items():
            if math.isfinite(number):
                values[name._replace(end=end)] = float(number)
                errors[name._replace(end=end)] = (
                    error[end] if isinstance(error, dict) else error or 0
                )
    return Point(values, errors, choices)


def _choices(value: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[Hashable, Any]]:
    """The policies and long paths in an answer."""
    if isinstance(value, Policy):
        yield from (((*keys, case), option) for case, option in value.items())
    elif isinstance(value, States):
        yield keys, hash(value.codes.tobytes())
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _choices(item, (*keys, key))


def _liveliest(scene: Scene, points: Collection[Point]) -> list[Name]:
    """Without the false side of a Boolean, and of many on one scale only those that move most."""
    heights: dict[Name, list[float]] = {}
    for name, y in (item for point in points for item in point.values.items()):
        if name.end == "min":
            heights.setdefault(name, []).append(y)
    heights = {name: ys for name, ys in heights.items() if not _is_false_side(name, points)}
    chosen = set[Name]()
    for scale in dict.fromkeys(name.scale for name in heights):
        names = [name for name in heights if name.scale == scale]
        names.sort(key=lambda name: min(heights[name]) - max(heights[name]))
        if len(names) > MOST_CURVES:
            scene.note(f"This shows the {MOST_CURVES} of {len(names):,} curves that move most.")
        chosen.update(names[:MOST_CURVES])
    return [name for name in heights if name in chosen]


def _is_false_side(name: Name, points: Collection[Point]) -> bool:
    """Whether it only mirrors the curve of `true`, which a utility or a third state does not."""
    if not re.search("(^|· )false$", name.label):
        return False
    true = Name(name.scale, name.label.removesuffix("false") + "true", "max")
    sums = (p.values[name] + p.values.get(true, math.nan) for p in points if name in p.values)
    return all(math.isclose(total, 1) for total in sums)


def _paint(
    heading: str,
    parameter: Parameter,
    sweep: Sweep,
    names: Sequence[Name],
    marked: tuple[float, Point],
    switches: Sequence[float],
    pen: Pen,
) -> None:
    x, here = marked
    values = [[here.values[end] for end in _ends(name) if end in here.values] for name in names]
    keys = []
    for i, (name, ends) in enumerate(zip(names, values, strict=True)):
        texts = name.label, spelt(Interval(min=ends[0], max=ends[-1])) if ends else ""
        colour, dashes = style.series(i)
        keys.append(Key(": ".join(filter(None, texts)), colour, "line", dashes=dashes))
    keys.append(Key(f"at {parameter.name} = {spelt(x)}", style.MUTED, "line", dashes=style.DASHES))
    if switches:
        label = f"the best choice changes at {first_few(list(map(spelt, switches)), 5)}"
        keys.append(Key(label, style.RED, "line", dashes=style.DOTS))
    axes = chart(pen, heading, [key for key in keys if key.label], 170)
    pen.axis_name(": ".join(filter(None, [parameter.name, parameter.about])))
    axes.margins(x=0.015, y=0.07)
    if limits := sweep.limits(names[0].scale):
        axes.set_ylim(limits)
    mark(axes, x)
    for switch in switches:
        mark(axes, switch, style.RED, style.DOTS)
    for name, ends, key in zip(names, values, keys, strict=False):
        _draw(axes, sweep, name, key)
        for y in dict.fromkeys(ends):
            spot(axes, x, y, key.colour)


def _ends(name: Name) -> list[Name]:
    return [name._replace(end=end) for end in ("min", "max")]


def _draw(axes: Axes, sweep: Sweep, name: Name, key: Key) -> None:
    """One line or, for an interval, a line at each end and a band between them."""
    low, high = map(sweep.curve, _ends(name))
    is_interval = not np.array_equal(low, high, equal_nan=True)
    shade = partial(axes.fill_between, color=key.colour, alpha=0.2, linewidth=0)
    for xs, ys, errors in (low, high)[: 1 + is_interval]:
        broken_line(axes, xs, ys, key.colour, key.dashes)
        if errors.any():
            shade(xs, ys - 2 * errors, ys + 2 * errors)
    if is_interval:
        points = sorted(sweep.points.items())
        bottom, top = ([p.values.get(end, math.nan) for _, p in points] for end in _ends(name))
        shade([float(x) for x, _ in points], bottom, top)
