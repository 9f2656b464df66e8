"""Tornado charts for `gradient` and `range`, and curves for `threshold` and `switches`."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from uncertc.report.pictures import style
from uncertc.report.pictures.bars import PAD, Row, bars, minus, spelt
from uncertc.report.pictures.charts import broken_line, chart, mark, spot
from uncertc.report.pictures.pen import Box, Key, Panel, Part, Pen
from uncertc.report.pictures.scene import UNANSWERED, Scene
from uncertc.report.pictures.sweep import EVEN, Name, Point, Sweep, evenly
from uncertc.report.terminal.numbers import decimal
from uncertc.report.terminal.sensitivity import digits_between
from uncertc.runtime.answers import numbers_in
from uncertc.runtime.errors import first_few
from uncertc.runtime.parameters import Binding
from uncertc.runtime.sensitivity.questions import Crossings, Ranking, Region, changes

MOST_BARS, MOST_REGIONS, PITCH, WIDEST = 16, 12, 17, 640
_CURVE = Name("", "")


class Swing(NamedTuple):
    label: str
    low: float
    high: float


def parts(scene: Scene) -> Iterator[Part]:
    question, value = scene.question, scene.result.value
    assert question is not None
    if question.goal == "gradient":
        yield Part(f"The derivatives of {question.text}", [_slopes(scene, value)])
    elif question.goal == "range":
        yield Part(f"How far each parameter moves {question.text}", [_tornado(scene, value)])
    else:
        keys = _region_keys(scene, value)
        paint = partial(_paint_curve, scene, value, _sweep(scene, value), keys)
        width = max([style.WIDTH, *(min(style.width(key.label) + 24, WIDEST) for key in keys)])
        yield Part(f"{question.text} against {value.parameter}", [Panel(paint, width)])


def _slopes(scene: Scene, value: dict[str, Any]) -> Panel:
    noun = "cell" if isinstance(value, Ranking) else "parameter"
    names = list(value) if noun == "cell" else sorted(value, key=lambda n: -abs(value[n] or 0))
    shown = scene.first(names, f"{noun}s, by the size of their derivatives", MOST_BARS)
    rows = [Row(n, "no derivative" if value[n] is None else value[n]) for n in shown]
    return bars(f"Change per unit of each {noun}", rows or [Row("none changes it")], shares=False)


def _inner(scene: Scene, binding: Binding) -> list[float]:
    """The number that is asked about, or its two ends."""
    question: Any = scene.question
    return numbers_in(scene.exactly(question.inner, scene.evidence, binding))


def _tornado(scene: Scene, whole: dict[str, float]) -> Panel:
    question: Any = scene.question
    binding, swings = scene.settings.binding, []
    spans = {
        name: own.range
        for name, own in binding.parameters.items()
        if own.range and own.range[0] < own.range[1]
        if not own.derived and name not in binding.overrides
    }
    for name in _bearing(scene, list(spans)) if len(spans) > MOST_BARS else spans:
        low, high = map(spelt, spans[name])
        ends = scene.exactly(question._replace(parameter=name), scene.evidence)
        swings.append(Swing(f"{name}: {low} to {high}", *ends.values()))
    swings.sort(key=lambda swing: swing.low - swing.high)
    together = [Swing("all together", whole["min"], whole["max"])] * (len(swings) != 1)
    shown = [*together, *scene.first(swings, "parameters, by how far they move it", MOST_BARS)]
    return Panel(partial(_paint_tornado, shown, _inner(scene, binding)), style.WIDTH + 60)


def _bearing(scene: Scene, names: list[str]) -> list[str]:
    """Those that the answer's formula names, so that the others need not be tried one by one."""
    question: Any = scene.question
    settings = scene.settings._replace(method="symbolic", free=tuple(names))
    try:
        found = scene.model.compiled.solver.solve(question.inner, scene.evidence, settings)
    except UNANSWERED:
        return names
    formulas = [*numbers_in(found.value), *found.valid_when, *(x for _, x in found.definitions)]
    named = {symbol.name for x in formulas for symbol in getattr(x, "free_symbols", ())}
    if idle := len(set(names) - named):
        scene.note(f"{idle:,} of the {len(names):,} parameters with a range do not move it.")
    return [name for name in names if name in named]


def _paint_tornado(swings: Sequence[Swing], ends: Sequence[float], pen: Pen) -> None:
    """`ends` is the answer as declared, which open facts leave as an interval."""
    here = sum(ends) / len(ends)
    finite = [here, *(x for swing in swings for x in swing[1:] if math.isfinite(x))]
    low, high, digits = min(finite), max(finite), digits_between(finite[:3])
    texts = [[minus(decimal(x, digits)) for x in swing[1:]] for swing in swings]
    beside = max(style.width(text) for pair in texts for text in pair) + PAD
    labels = min(max(style.width(swing.label) for swing in swings), pen.width / 2.5)
    start = labels + PAD + beside

    def at(x: float) -> float:
        share = (min(max(x, low), high) - low) / (high - low) if high > low else 0.5
        return start + share * (pen.width - start - beside)

    pen.heading("Each parameter over its range, with the others held")
    declared = Key(
        f"as declared: {minus(' to '.join(decimal(x, digits) for x in ends))}", style.INK, "line"
    )
    pen.legend([Key("lower", style.ORANGE), Key("higher", style.BLUE), declared])
    pen.y, top = pen.y + 4, pen.y + 4
    for swing, (lowest, highest) in zip(swings, texts, strict=True):
        y = pen.y + PITCH / 2
        pen.text((0, y), style.shortened(swing.label, labels))
        for end, colour in ((swing.low, style.ORANGE), (swing.high, style.BLUE)):
            pen.bar(Box(at(here), y - 5, at(end) - at(here), 10), colour)
        pen.text((at(swing.low) - 4, y), lowest, colour=style.MUTED, align="right")
        pen.text((at(swing.high) + 4, y), highest, colour=style.MUTED)
        pen.y += PITCH
    pen.line([(at(here), top), (at(here), pen.y)], style.INK)


def _sweep(scene: Scene, value: Crossings) -> Sweep:
    binding, name = scene.settings.binding, value.parameter

    def at(x: Fraction) -> Point:
        try:
            moved = binding.moved({name: x})
            moved.check(moved.bounds)
            y = _inner(scene, moved)[0]
        except UNANSWERED:
            y = math.nan
        return Point({_CURVE: y} if math.isfinite(y) else {}, {}, {})

    span = binding.parameters[name].range
    assert span is not None
    inside = (min(max(Fraction(x), span[0]), span[1]) for x in numbers_in(value))
    return Sweep(at, sorted({*evenly(span, EVEN), *inside}), refine=True)


def _paint_curve(
    scene: Scene, value: Crossings, sweep: Sweep, regions: list[Key], pen: Pen
) -> None:
    question: Any = scene.question
    binding, places = scene.settings.binding, numbers_in(value)
    parameter, here = binding.parameters[value.parameter], float(binding.values[value.parameter])
    digits = digits_between(places)
    listed = first_few([minus(decimal(x, digits)) for x in places], 6) or "no value"
    verb = "the best policy changes" if value.regions else "it has that value"
    keys = [
        Key(f"{verb} at {listed}", style.RED, "line", dashes=style.DOTS),
        Key(f"at {parameter.name} = {spelt(here)}", style.MUTED, "line", dashes=style.DASHES),
    ]
    axes = chart(pen, question.text, keys, 170)
    pen.axis_name(": ".join(filter(None, [parameter.name, parameter.about])))
    axes.margins(x=0.015, y=0.07)
    xs, ys, _ = sweep.curve(_CURVE)
    broken_line(axes, xs, ys, style.INK if value.regions else style.BLUE)
    mark(axes, here)
    for x in places:
        mark(axes, x, style.RED, style.DOTS)
        if not value.regions:
            level = binding.moved({parameter.name: Fraction(x)}).value(question.level)
            spot(axes, x, float(level), style.RED)
    pen.y += 6 * bool(regions)
    for region, key in zip(value.regions, regions, strict=False):
        axes.axvspan(region.low, region.high, color=key.colour, alpha=0.25, linewidth=0)
        pen.legend([key])


def _region_keys(scene: Scene, value: Crossings) -> list[Key]:
    keys, digits = [], digits_between(numbers_in(value))
    for i, region in enumerate(scene.first(value.regions, "regions", MOST_REGIONS)):
        ends = " to ".join(minus(decimal(x, digits)) for x in region[:2])
        said = _described(value.regions[i - 1] if i else None, region)
        keys.append(Key(f"{ends}: {said}", style.series(i)[0] if region.policy else style.LINE))
    return keys


def _described(before: Region | None, region: Region) -> str:
    """By the options that depend on nothing, and then by whatever else has just changed."""
    if not region.policy:
        return "no answer"
    plain = [f"{d} = {own['*']}" for d, own in region.policy.items() if not own.knows]
    informed = {d: own for d, own in region.policy.items() if own.knows}
    if before and before.policy:
        earlier = {d: before.policy[d] for d in informed}
        return "; ".join([*plain, *changes(earlier, informed)]).replace("->", "→")
    rules = (f"{d} = {' or '.join(dict.fromkeys(own.values()))}" for d, own in informed.items())
    return "; ".join([*plain, *rules])
