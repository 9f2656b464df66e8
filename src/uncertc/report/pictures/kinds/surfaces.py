"""A fuzzy output as a function of its inputs: a curve in one, or a map in two."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.ticker import MaxNLocator

from uncertc.report.pictures import style
from uncertc.report.pictures.bars import spelt
from uncertc.report.pictures.charts import broken_line, chart, spot
from uncertc.report.pictures.kinds.windows import window
from uncertc.report.pictures.pen import Box, Key, Panel, Pen
from uncertc.report.pictures.scene import UNANSWERED, Scene
from uncertc.report.pictures.sweep import EVEN, Name, Point, Stretch, Sweep, evenly
from uncertc.runtime.fuzzy.model import Question, Reading, Statement, System, Variable
from uncertc.runtime.fuzzy.views import Fuzzified
from uncertc.runtime.tables import Array

GRID = 40  # stretches along each input
COARSE_GRID, MANY_RULES = 20, 100  # where curved terms or many rules make each point dear
_STRAIGHT = ("points", "triangle", "trapezoid", "rectangle", "ramp", "value")
_HERE = Key("the evidence", style.ORANGE, "dot")
_GAP = Key("no answer", style.PAPER, edge=style.LINE)


def with_unit(variable: Variable) -> str:
    return variable.name + f" ({variable.unit})" * bool(variable.unit)


def surface(scene: Scene, output: int, known: Mapping[int, Fuzzified]) -> Panel | None:
    """Over the first two inputs that it reads. Any others keep their values, or go mid-range."""
    system: System = scene.runtime
    spans = {v: _span(scene, v) for v in system.inputs_of[output]}
    free, held = list(spans)[:2], list(spans)[2:]
    if not free:
        return None
    middles = {v: (spans[v][0] + spans[v][1]) / 2 for v in held if v not in known}
    if held:
        values = {v: float(middles[v]) if v in middles else known[v].value for v in held}
        listed = ", ".join(f"{system.variables[v].name} = {spelt(x)}" for v, x in values.items())
        scene.note(f"The surface of {system.variables[output].name} is at {listed}.")

    def crisp(*xs: Fraction) -> float:
        moved = middles | dict(zip(free, xs, strict=False))
        return _value(scene, Question("crisp", (output,)), moved)

    names = [with_unit(system.variables[v]) for v in (output, *free)]
    here = [known[v].value for v in free if v in known]
    if len(free) == 1:
        return _lines(f"{names[0]} against {names[1]}", {"": crisp}, spans[free[0]], here, names[1])
    straight = all(term.shape in _STRAIGHT for term in system.variables[output].terms)
    count = GRID if straight and len(system.rules) <= MANY_RULES else COARSE_GRID
    xs, ys = (evenly(spans[v], count) for v in free)
    heights = np.array([[crisp(x, y) for x in xs] for y in ys])
    if np.isnan(heights).all():
        return None
    return Panel(partial(_map, names, np.array(xs, float), np.array(ys, float), heights, here))


def statement_sets(
    scene: Scene, v: int, statements: Sequence[Statement], known: Mapping[int, Fuzzified]
) -> Panel:
    """The degree of each statement, over the range of the one input that they are about."""

    def degree(said: Statement, *xs: Fraction) -> float:
        return _value(scene, Question("degree", statements=(said,)), {v: xs[0]} if xs else {})

    labels = ("the first set", "the second set") if len(statements) > 1 else ("",)
    functions = {k: partial(degree, said) for k, said in zip(labels, statements, strict=True)}
    here = [known[v].value] if v in known else []
    name = with_unit(scene.runtime.variables[v])
    return _lines("As asked, with any hedges", functions, _span(scene, v), here, name)


def _span(scene: Scene, v: int) -> Stretch:
    return window(scene.runtime, scene.settings.binding, v)


def _value(scene: Scene, question: Question, moved: Mapping[int, Fraction]) -> float:
    """With some inputs at other values. It is NaN where there is no answer."""
    readings = {v: Reading(x, scene.runtime.variables[v].place) for v, x in moved.items()}
    try:
        return float(scene.exactly(question, scene.evidence | readings))
    except UNANSWERED:
        return math.nan


def _lines(
    heading: str,
    functions: Mapping[str, Callable[..., float]],
    span: Stretch,
    here: Sequence[float],
    across: str,
) -> Panel:
    """Without an argument, each function gives its value at the evidence, which is `here`."""

    def at(x: Fraction) -> Point:
        values = {Name("", label): function(x) for label, function in functions.items()}
        return Point({name: y for name, y in values.items() if not math.isnan(y)}, {}, {})

    sweep = Sweep(at, evenly(span, EVEN), refine=True)
    spots = [(x, y) for f in functions.values() for x in here if not math.isnan(y := f())]

    def paint(pen: Pen) -> None:
        keys = [Key(label, style.series(2 * i)[0], "line") for i, label in enumerate(functions)]
        axes = chart(pen, heading, [key for key in keys if key.label] + [_HERE] * bool(spots), 110)
        pen.axis_name(across)
        axes.margins(x=0.005, y=0.08)
        for key in keys:
            broken_line(axes, *sweep.curve(Name("", key.label))[:2], key.colour)
        for x, y in spots:
            spot(axes, x, y, style.ORANGE)

    return Panel(paint)


def _map(
    names: list[str], xs: Array, ys: Array, heights: Array, here: list[float], pen: Pen
) -> None:
    low, high = np.nanmin(heights), np.nanmax(heights)
    if high - low <= 1e-9 * abs(high):
        low, high = low - max(abs(low) / 10, 1), high + max(abs(high) / 10, 1)
    levels = np.asarray(MaxNLocator(12, steps=[1, 2, 5, 10]).tick_values(low, high))
    colours = [to_hex(c) for c in colormaps["Blues"](np.linspace(0.12, 0.95, len(levels) - 1))]
    pen.heading(f"Control surface: {names[0]}")
    _scale(pen, levels, colours)
    pen.legend([_HERE] * (len(here) == 2) + [_GAP] * bool(np.isnan(heights).any()))
    axes = chart(pen, "", (), 190, up=names[2])
    pen.axis_name(names[1])
    axes.grid(False)
    axes.contourf(xs, ys, heights.clip(levels[0], levels[-1]), levels, colors=colours)
    axes.contour(xs, ys, heights, levels, colors=style.PAPER, linewidths=0.5, linestyles="solid")
    if len(here) == 2:
        spot(axes, here[0], here[1], style.ORANGE)


def _scale(pen: Pen, levels: Array, colours: list[str]) -> None:
    """The colours in a row, with as many of their bounds as fit under them."""
    labels = [spelt(float(f"{level:.12g}")) for level in levels]
    widest = max(map(style.width, labels))
    step = (pen.width - widest - 10) / len(colours)
    for i, colour in enumerate(colours):
        pen.bar(Box(widest / 2 + i * step, pen.y + 1, step - 0.6, 8), colour)
    for i in range(0, len(labels), math.ceil((widest + 8) / step)):
        pen.text((widest / 2 + i * step, pen.y + 17), labels[i], style.SMALL, style.MUTED, "center")
    pen.y += 27
