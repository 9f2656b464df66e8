"""A network with its posteriors."""

from collections.abc import Iterator
from typing import Any

from uncertc.report.pictures import style
from uncertc.report.pictures.answers import answer_panels
from uncertc.report.pictures.bars import moments, rows_of, spelt
from uncertc.report.pictures.graphs import (
    ARROW,
    MOST_STATES,
    PLAIN,
    Look,
    Node,
    Stroke,
    graph,
    marked,
)
from uncertc.report.pictures.neighbourhood import nearest
from uncertc.report.pictures.pen import Key, Panel, Part
from uncertc.report.pictures.scene import Scene
from uncertc.runtime import limits
from uncertc.runtime.answers import Result
from uncertc.runtime.decisions.model import Diagram, Inquiry
from uncertc.runtime.discrete.questions import Question
from uncertc.runtime.discrete.views import plan_cost
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.propositions import variables_in

SET = Look("set by do(…)", style.PALE_GREY, style.INK, 1.2)
HELD = Look("taken as known", style.PALE_ORANGE, style.ORANGE, 1.2, style.DASHES)
CUT = Stroke("cut by do(…)", style.LINE, style.DOTS)


def conditions_of(question: Any) -> Question:
    """What follows the bar of a query, as a question about every variable."""
    own = question.given if isinstance(question, Inquiry) else question
    if not isinstance(own, Question):
        return Question("marginals")
    return Question(
        "marginals", fixed=own.fixed, conditions=own.conditions, interventions=own.interventions
    )


class View:
    """What the query and the evidence make of each variable.

    `posteriors` has the distributions that are known so far, by name.
    """

    def __init__(self, scene: Scene) -> None:
        self.scene, self.model = scene, scene.runtime
        self.given = given = conditions_of(scene.question)
        self.own = own = scene.question if isinstance(scene.question, Question) else given
        targets = getattr(scene.question, "targets", ())
        self.asked = [*targets, *own.others, *variables_in(own.event)]
        self.observed = [*scene.evidence, *dict(given.fixed), *variables_in(*given.conditions)]
        self.set = dict(given.interventions)
        self.anchors = [*self.observed, *self.set, *own.given]
        self.is_structural = own.goal in ("separated", "independent")
        self.posteriors: dict[str, tuple[Any, Any]] = {}
        self.arrows = {
            (parent, v): CUT if v in self.set else ARROW
            for v, distribution in enumerate(self.model.distributions)
            for parent in distribution.parents
        }
        self._best = scene.answer if own.goal == "best" else None
        self._is_about_one = own.goal == "distribution" and len(own.targets) == 1
        if self._is_about_one and scene.answer:
            self.posteriors[self.model.names[own.targets[0]]] = scene.result[:2]

    def look(self, v: int, otherwise: Look = PLAIN) -> Look:
        if v in self.set:
            return SET
        if v in self.own.given and v not in self.observed:
            return HELD
        return marked(v in self.asked, v in self.observed, otherwise)

    def node(self, v: int) -> Node:
        variable, look = self.model.variables[v], self.look(v)
        if variable.name not in self.posteriors:
            shown = self.scene.findings[v].shown if v in self.scene.findings else None
            return Node(variable.name, look, [shown] if isinstance(shown, str) else [])
        value, errors = self.posteriors[variable.name]
        if variable.normals:
            return Node(variable.name, look, rows=moments(value))
        colour = style.INK if v in self.set else style.ORANGE if v in self.observed else style.BLUE
        best = self._best and self._best.value["states"].get(variable.name)
        rows = [
            row._replace(colour=style.GREEN, chosen=True) if row.label == best else row
            for row in rows_of(value, errors, colour)
        ]
        return Node(variable.name, look, rows=rows)

    def keys(self) -> list[Key]:
        if not (best := self._best):
            return []
        chance = spelt(best.value["p"], best.stderr and best.stderr["p"])
        return [Key(f"▸ most probable together: {chance}", style.GREEN)]

    def answer(self) -> list[Panel]:
        """Nothing if the nodes show it already."""
        whole = self._is_about_one and self.model.sizes[self.own.targets[0]] <= MOST_STATES
        if whole or (self.own is self.scene.question and self.own.goal in ("marginals", "best")):
            return []
        return answer_panels(self.scene.answer)


def _marginals(view: View) -> Result:
    """Nobody asked for them, so they must not take hours."""
    scene = view.scene
    if scene.settings.method == "exact":
        solver, binding = scene.model.compiled.solver.kind, scene.settings.binding
        cost = plan_cost(solver, view.given, scene.evidence, binding).multiply_adds
        if cost > limits.UNASKED_MULTIPLY_ADDS:
            message = (
                f"The bars would take {cost:,} multiply-adds, and the limit is "
                f"{limits.UNASKED_MULTIPLY_ADDS:,}. Try --method sample, or ask for P(*)."
            )
            raise NoAnswerError.of("too-large", message)
    return scene.ask(view.given)


def parts(scene: Scene) -> Iterator[Part]:
    view = View(scene)
    if isinstance(scene.runtime, Diagram):
        from uncertc.report.pictures.kinds.diagram import diagram_parts

        yield from diagram_parts(view, scene.runtime)
        return
    shown, note = nearest(len(view.model.names), view.arrows, view.asked, view.anchors, "variables")
    if not view.is_structural:
        with scene.if_possible():
            found: Result = scene.result if scene.question == view.given else _marginals(view)
            for name, value in found.value.items():
                view.posteriors.setdefault(name, (value, found.stderr and found.stderr[name]))
    nodes = {v: view.node(v) for v in shown}
    caption = "The network" + ", with the probability of each state" * bool(view.posteriors)
    yield Part(caption, [graph(nodes, view.arrows, view.keys(), [note]), *view.answer()])
