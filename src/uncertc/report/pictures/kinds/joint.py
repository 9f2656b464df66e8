"""A joint table or a list of facts, as bars and intervals."""

import math
from collections.abc import Iterator

from uncertc.report.pictures import style
from uncertc.report.pictures.answers import answer_panels, is_single
from uncertc.report.pictures.bars import Row, bars, rows_of
from uncertc.report.pictures.kinds.network import conditions_of
from uncertc.report.pictures.pen import Part
from uncertc.report.pictures.scene import Scene
from uncertc.runtime.answers import Result
from uncertc.runtime.discrete.model import Facts

MOST_CELLS = 1 << 12


def parts(scene: Scene) -> Iterator[Part]:
    model, given, answer = scene.runtime, conditions_of(scene.question), scene.answer
    known = ", given what is known" * bool(scene.evidence or given.fixed or given.conditions)
    if answer and getattr(scene.question, "goal", None) == "probability":
        yield Part(
            "The answer", [bars("Answer", [Row("probability", answer.value, answer.stderr)])]
        )
    elif answer and not is_single(answer.value):
        yield Part("The answer", answer_panels(answer))
    whole = bool(model.facts) if isinstance(model, Facts) else math.prod(model.sizes) <= MOST_CELLS
    if whole and isinstance(model, Facts):
        yield Part("The facts", [bars("The facts", list(_facts(scene, model)))])
    elif whole:
        with scene.if_possible():
            everything = tuple(range(len(model.names)))
            found = scene.ask(given._replace(goal="distribution", targets=everything))
            heading = f"P({', '.join(model.names)}){known}"
            yield Part("The joint table", [bars(heading, rows_of(found.value, found.stderr))])
    if answer is None or not whole:
        with scene.if_possible():
            rows = list(_marginals(scene, scene.ask(given)))
            yield Part("Each variable by itself", [bars(f"Each variable{known}", rows)])


def _marginals(scene: Scene, found: Result) -> Iterator[Row]:
    for v, variable in enumerate(scene.runtime.variables):
        colour = style.ORANGE if v in scene.evidence else style.BLUE
        errors = found.stderr and found.stderr[variable.name]
        for state, row in enumerate(rows_of(found.value[variable.name], errors, colour)):
            if variable.truth in (None, state):
                yield row._replace(label=variable.fact_name(state))


def _facts(scene: Scene, model: Facts) -> Iterator[Row]:
    for i, fact in enumerate(model.facts):
        label = scene.written("facts", i).rpartition("=")[0]
        yield Row(label, float(scene.settings.binding.value(fact.probability)), colour=style.LINE)
