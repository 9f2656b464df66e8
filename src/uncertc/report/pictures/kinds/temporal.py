"""A temporal model: beliefs over time, what was observed, and the graph of one step."""

from collections.abc import Iterator, Sequence

import numpy as np

from uncertc.report.pictures import style
from uncertc.report.pictures.bars import spelt
from uncertc.report.pictures.graphs import ARROW, DECISION, UTILITY, Node, Stroke, marked
from uncertc.report.pictures.kinds.sequences import (
    BY_STEP,
    EARLIER,
    joined,
    one_step,
    over_time,
    runs,
)
from uncertc.report.pictures.pen import Panel, Part
from uncertc.report.pictures.scene import Scene
from uncertc.report.pictures.timelines import Span, chances, estimates, paths
from uncertc.runtime.steps import States
from uncertc.runtime.tables import Table
from uncertc.runtime.temporal.log import MISSING, Log
from uncertc.runtime.temporal.model import Process, Question

INPUT = DECISION._replace(meaning="input")


def parts(scene: Scene) -> Iterator[Part]:
    model: Process = scene.runtime
    log, own = Log(model, scene.evidence, scene.settings.binding), scene.question
    seen = log.observed
    if own is None:
        chance = [v for v in range(model.n) if v not in model.inputs]
        own = Question("filter", tuple([v for v in chance if v not in seen] or chance), keyed=True)
    goal, ahead = (own.goal, own.ahead) if isinstance(own, Question) else ("", 0)
    span, beliefs = Span(log.length + ahead, log.length), []
    if span.last and goal in BY_STEP:
        with scene.if_possible():
            beliefs = list(_beliefs(scene, own, span))
    elif span.last and goal == "MAP":
        beliefs = list(_best_paths(scene, span))
    observations = (
        list(_observations(scene, log, span)) if span.last and goal != "stationary" else []
    )
    yield from (found := list(over_time(scene, span, beliefs, observations)))
    if scene.answer is None or not found:
        yield _slice(model, seen)


def _beliefs(scene: Scene, own: Question, span: Span) -> Iterator[Panel]:
    own = own._replace(targets=tuple(scene.first(own.targets, "variables")))
    values, errors = zip(*(run[:2] for run in runs(scene, own, span)), strict=True)
    for variable in (scene.runtime.variables[v] for v in own.targets):
        shares, spreads = (
            joined([x[variable.name] if own.keyed else x for x in found]) if all(found) else {}
            for found in (values, errors)
        )
        heading = f"{variable.name}, {BY_STEP[own.goal]}"
        if variable.normals:
            yield estimates(heading, (shares["mean"], shares["variance"]), {}, span)
        else:
            shown = variable.states if variable.truth is None else [variable.states[variable.truth]]
            yield chances(heading, {state: shares[state] for state in shown}, spreads, span)


def _best_paths(scene: Scene, span: Span) -> Iterator[Panel]:
    value, errors = scene.result[:2]
    logp = spelt(value["logp"], errors and errors["logp"])
    scene.note(f"The logarithm of the probability of this path is {logp}.")
    for name in scene.first(list(value["states"]), "variables"):
        states, path = scene.model.variables[name].states, value["states"][name]
        codes = path.codes if isinstance(path, States) else np.array([*map(states.index, path)])
        yield paths(f"{name}, most probable path", states, codes, span, style.BLUE)


def _observations(scene: Scene, log: Log, span: Span) -> Iterator[Panel]:
    given = [v for v, codes in sorted(log.inputs.items()) if (codes[1:] != MISSING).any()]
    for v in scene.first([*log.observed, *given], "observed variables and inputs"):
        name, states = log.process.variables[v][:2]
        if v in log.readings:
            yield estimates(f"{name}, as read", None, {"": log.readings[v].doubles}, span)
        elif v in log.inputs:
            yield paths(f"{name}, as given", states, log.inputs[v][1:], span, style.LINE)
        else:
            distinct, codes = log.findings[v]
            vague = [isinstance(found, Table) for found in distinct]
            rows = [len(states) if soft else x for x, soft in zip(distinct, vague, strict=True)]
            codes = np.take([MISSING if row is None else row for row in rows], codes)
            labels = [*states, "(not one state)"] if any(vague) else states
            yield paths(f"{name}, as observed", labels, codes, span, style.ORANGE)


def _slice(model: Process, seen: Sequence[int]) -> Part:
    """`previous.X` is numbered X + n, and the utilities follow."""
    nodes, arrows = dict[int, Node](), dict[tuple[int, int], Stroke]()
    for v, variable in enumerate(model.variables):
        if v in model.inputs:
            nodes[v] = Node(variable.name, INPUT, shape="box")
        else:
            nodes[v] = Node(variable.name, marked(False, v in seen), shape="ellipse")
            arrows |= {(parent, v): ARROW for parent in model.later.distributions[v].parents}
    for u, utility in enumerate(model.utilities, 2 * model.n):
        nodes[u] = Node(utility.name, UTILITY, shape="diamond")
        arrows |= {(parent, u): ARROW for parent in utility.parents}
    read = {parent for parent, _ in arrows}
    for v in sorted(read.difference(nodes)):
        nodes[v] = nodes[v - model.n]._replace(look=EARLIER, lines=["previous"])
        if v - model.n in model.inputs and v - model.n not in read:
            del nodes[v - model.n]
    return one_step(nodes, arrows, seen)
