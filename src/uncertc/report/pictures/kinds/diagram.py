"""An influence diagram: ovals for chance, boxes for decisions and diamonds for utilities."""

from collections.abc import Iterator

from uncertc.report.pictures import style
from uncertc.report.pictures.answers import listing
from uncertc.report.pictures.bars import Row, spelt
from uncertc.report.pictures.graphs import ARROW, DECISION, UTILITY, Node, Stroke, graph
from uncertc.report.pictures.kinds.network import View
from uncertc.report.pictures.neighbourhood import nearest
from uncertc.report.pictures.pen import Part
from uncertc.runtime.answers import Policy, Result
from uncertc.runtime.decisions.model import Diagram, Inquiry
from uncertc.runtime.decisions.timeline import Timeline
from uncertc.runtime.discrete.questions import situation_of

KNOWN = Stroke("known when deciding", dashes=style.DASHES)


def diagram_parts(view: View, model: Diagram) -> Iterator[Part]:
    """The utilities are numbered after the variables."""
    scene, count = view.scene, len(model.variables)
    utilities = dict(enumerate(model.utilities, count))
    arrows = view.arrows | {(v, d): KNOWN for d, known in model.knows.items() for v in known}
    arrows |= {(v, u): ARROW for u, utility in utilities.items() for v in utility.parents}
    focus = view.asked or list(model.knows)
    shown, note = nearest(count + len(utilities), arrows, focus, view.anchors, "nodes")
    chance = [v for v in shown if v < count and v not in model.decisions]
    notes, best = [note], None
    with scene.if_possible():
        waiting = Timeline(model, situation_of(model, view.given, scene.evidence)).waits_for
        if not waiting.keys().isdisjoint(chance):
            notes.append("Ovals without bars depend on an open decision.")
        for v in () if view.is_structural else chance:
            if v not in waiting and model.names[v] not in view.posteriors:
                found = scene.ask(view.given._replace(goal="distribution", targets=(v,)))
                view.posteriors[model.names[v]] = found[:2]
        best = _best(view)
    policies = best.value["policy"] if best else {}
    nodes = {v: view.node(v)._replace(shape="ellipse") for v in chance}
    for v in shown:
        if v in utilities:
            nodes[v] = Node(utilities[v].name, UTILITY, shape="diamond")
        elif v in model.decisions:
            nodes[v] = _decision(view, v, policies.get(model.names[v]))
    if any(len(set(policy.values())) == 1 for policy in policies.values()):
        notes.append("▸ marks an option that is best in every case.")
    drawn = graph(nodes, arrows, view.keys(), notes)
    yield Part("The influence diagram", [drawn, *([] if best else view.answer())])
    if best:
        utility = spelt(best.value["utility"], best.stderr and best.stderr["utility"])
        lines = [line for name, policy in policies.items() for line in _advice(name, policy)]
        yield Part("The best policy", [listing(f"Best expected utility: {utility}", lines)])


def _best(view: View) -> Result | None:
    scene, own = view.scene, view.scene.question
    if own is None:
        return scene.ask(Inquiry("MEU", (), view.given._replace(goal="probability")))
    return scene.result if isinstance(own, Inquiry) and own.goal == "MEU" else None


def _decision(view: View, d: int, policy: Policy | None) -> Node:
    """An option is marked if it is fixed, or is the best in every case."""
    variable = view.model.variables[d]
    taken = {**view.scene.evidence, **dict(view.given.fixed), **view.set}.get(d)
    chosen = set(policy.values() if policy else [] if taken is None else [variable.states[taken]])
    rows = [
        Row(option, chosen=True) if chosen == {option} else Row(option, colour=style.MUTED)
        for option in variable.states
    ]
    return Node(variable.name, view.look(d, DECISION), rows=rows, shape="box")


def _advice(decision: str, policy: Policy) -> Iterator[str]:
    if not policy.knows:
        yield f"{decision} = {next(iter(policy.values()))}"
        return
    for case, option in zip(policy.cases, policy.values(), strict=True):
        known = ", ".join(f"{v} = {state}" for v, state in zip(policy.knows, case, strict=True))
        yield f"{decision} = {option} if {known}"
