"""A fuzzy system: its terms, the sets that its rules imply, and its control surface."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from uncertc.report.pictures import style
from uncertc.report.pictures.answers import answer_panels, listing
from uncertc.report.pictures.bars import Row, bars, spelt
from uncertc.report.pictures.charts import SHARES, chart, mark, spot
from uncertc.report.pictures.kinds.surfaces import statement_sets, surface, with_unit
from uncertc.report.pictures.kinds.windows import term_curves
from uncertc.report.pictures.pen import Key, Panel, Part, Pen
from uncertc.report.pictures.scene import UNANSWERED, Scene
from uncertc.runtime.answers import Result
from uncertc.runtime.fuzzy import views
from uncertc.runtime.fuzzy.model import Question, System, Variable, clauses_in

MOST_SURFACES = 2
MOST_TERMS = 18  # in a legend


def parts(scene: Scene) -> Iterator[Part]:
    system: System = scene.runtime
    own, about = scene.question, set(range(len(system.variables)))
    if isinstance(own, Question):
        about = {clause.variable for said in own.statements for clause in clauses_in(said)}
        about.update(own.outputs)
        about.update(*(system.inputs_of[v] + system.upstream(v) for v in own.outputs))
    elif panels := answer_panels(scene.answer):
        yield Part("The answer", panels)
    statements, known = own.statements if isinstance(own, Question) else (), {}
    with scene.if_possible():
        known = views.fuzzified(system, scene.settings.binding, scene.evidence)
    inputs = scene.first([v for v in sorted(about) if system.variables[v].is_input], "inputs")
    if inputs:
        yield Part("The terms of each input", [_input(scene, v, known.get(v)) for v in inputs])
    outputs = scene.first([v for v in sorted(about) if not system.variables[v].is_input], "outputs")
    if outputs:
        yield Part("The output sets", [_output(scene, v) for v in outputs], aside=True)
    if statements and len(about) == len(inputs) == 1:
        yield Part("The sets asked about", [statement_sets(scene, inputs[0], statements, known)])
    mapped = [] if statements else scene.first(outputs, "surfaces", MOST_SURFACES)
    if surfaces := [panel for v in mapped if (panel := surface(scene, v, known))]:
        yield Part("The control surface", surfaces, aside=len(inputs) > len(outputs))


def _heading(variable: Variable, value: str) -> str:
    return f"{variable.name} = {value} {variable.unit}" if value else with_unit(variable)


def _terms(
    pen: Pen,
    heading: str,
    curves: dict[str, views.Curve],
    degrees: dict[str, float],
    more: Sequence[Key] = (),
    weight: float = 1.7,
) -> Axes:
    keys = []
    for i, name in enumerate(list(curves)[:MOST_TERMS]):
        colour, dashes = style.series(i)
        label = f"{name}: {spelt(degrees[name])}" if name in degrees else name
        keys.append(Key(label, colour, "line", dashes=dashes))
    if len(curves) > MOST_TERMS:
        keys.append(Key(f"and {len(curves) - MOST_TERMS:,} more", "none"))
    axes = chart(pen, heading, [*keys, *more], height=84)
    axes.margins(x=0.005)
    axes.set_ylim(*SHARES)
    for i, curve in enumerate(curves.values()):
        colour, dashes = style.series(i)
        near = np.convolve(curve.degree > 0, [1, 1, 1])[1:-1]
        raised = np.where(near, curve.degree, np.nan)  # along 0, terms would hide each other
        axes.plot(curve.x, raised, color=colour, linestyle=dashes, linewidth=weight)
        axes.update_datalim([(curve.x[0], 0), (curve.x[-1], 0)])
    return axes


def _input(scene: Scene, v: int, found: views.Fuzzified | None) -> Panel:
    curves = term_curves(scene.runtime, scene.settings.binding, v)
    heading = _heading(scene.runtime.variables[v], spelt(found.value) if found else "")

    def paint(pen: Pen) -> None:
        axes = _terms(pen, heading, curves, found.degrees if found else {})
        if found:
            mark(axes, found.value, style.INK)
            for i, degree in enumerate(found.degrees.values()):
                if degree:
                    spot(axes, found.value, degree, style.series(i)[0])

    return Panel(paint)


def _output(scene: Scene, v: int) -> Panel:
    system, binding = scene.runtime, scene.settings.binding
    variable, curves = system.variables[v], term_curves(system, binding, v)
    found, crisp = views.Concluded([], None, None), Result(None)
    with scene.if_possible() if scene.evidence else suppress(*UNANSWERED):
        found = views.concluded(system, binding, scene.evidence, v)
        crisp = scene.ask(Question("crisp", (v,)))
    heading = _heading(variable, "" if crisp.value is None else spelt(*crisp[:2]))
    fired = [rule for rule in found.rules if rule.strength]
    if curves:
        return Panel(
            partial(_sets, heading, curves, found._replace(rules=fired, crisp=crisp.value))
        )
    if not fired:
        return listing(heading, [f"Terms: {', '.join(term.name for term in variable.terms)}"])
    values = ["" if rule.value is None else f" = {spelt(rule.value)}" for rule in fired]
    rows = [
        Row(f"rule {r.number}: {r.term}{x}", r.strength) for r, x in zip(fired, values, strict=True)
    ]
    return bars(heading, rows, [Key("strength of the rule", style.BLUE)])


def _sets(heading: str, curves: dict[str, views.Curve], found: views.Concluded, pen: Pen) -> None:
    keys = [Key("aggregate", style.PALE_GREY, edge=style.INK)] * (found.aggregate is not None)
    keys += [Key("crisp value", style.INK, "line", dashes=style.DASHES)] * (found.crisp is not None)
    axes = _terms(pen, heading, curves, {}, keys, 0.9 if found.rules else 1.7)
    colours = {name: style.series(i)[0] for i, name in enumerate(curves)}
    for rule in found.rules:
        colour = colours.get(rule.term, style.LINE)
        if rule.implied is not None:
            axes.fill_between(*rule.implied, color=colour, alpha=0.35, linewidth=0)
        elif rule.value is not None:
            axes.plot([rule.value] * 2, [0, rule.strength], "o-", color=colour, markevery=[1], ms=5)
    if found.aggregate is not None:
        axes.plot(*found.aggregate, color=style.INK, linewidth=1.4)
        axes.set_ylim(*(end * max(1, found.aggregate.degree.max()) for end in SHARES))
    if found.crisp is not None:
        mark(axes, found.crisp, style.INK)
