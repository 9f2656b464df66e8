"""A rule base as a graph: facts with their certainties, and the rules between them."""

from collections.abc import Iterator, Mapping, Sequence

from uncertc.report.pictures import style
from uncertc.report.pictures.answers import answer_panels
from uncertc.report.pictures.bars import Row, minus
from uncertc.report.pictures.graphs import ARROW, IDLE, RULE, Node, Stroke, graph, marked
from uncertc.report.pictures.neighbourhood import nearest
from uncertc.report.pictures.pen import Part
from uncertc.report.pictures.scene import Scene
from uncertc.runtime.certainty.anchored import AnchoredScalars
from uncertc.runtime.certainty.chaining import Chaining
from uncertc.runtime.certainty.model import Contribution, Fact, Question, RuleBase
from uncertc.runtime.propositions import Proposition
from uncertc.runtime.scalars import precisely

AGAINST = Stroke("counts against", style.RED, blocks=True)


def parts(scene: Scene) -> Iterator[Part]:
    """The nodes are the facts, and then the rules in the order of the file."""
    model: RuleBase = scene.runtime
    by_number = {rule.number: rule for listed in model.rules.values() for rule in listed}
    rules = [by_number[number] for number in sorted(by_number)]
    facts = [
        *dict.fromkeys([*(f for rule in rules for f in _facts_in(rule.premise)), *model.rules])
    ]
    place = {key: i for i, key in enumerate([*facts, *sorted(by_number)])}
    arrows = {(place[f], place[r.number]): ARROW for r in rules for f in _facts_in(r.premise)}
    for fact, listed in model.rules.items():
        for rule in listed:
            against = scene.settings.binding.value(rule.cf) < 0
            arrows[place[rule.number], place[fact]] = AGAINST if against else ARROW

    own = scene.question.asked if isinstance(scene.question, Question) else {}
    about = own.values() if isinstance(own, Mapping) else [own]
    asked = [place[fact] for p in about for fact in _facts_in(p) if fact in place]
    observed = [i for i, (v, state) in enumerate(facts) if state in scene.evidence.get(v, ())]
    focus = () if isinstance(own, Mapping) else asked  # all the facts would leave room for no rule
    shown, note = nearest(len(place), arrows, focus, observed, "facts and rules")

    rows, idle = dict[int, list[Row]](), set[int]()
    with scene.if_possible():
        wanted = {str(i): Proposition("is", (), *facts[i]) for i in shown if i < len(facts)}
        found = scene.ask(Question(wanted))
        for key, cf in found.value.items():
            colour = style.ORANGE if int(key) in observed else style.BLUE
            rows[int(key)] = [Row("", cf, found.stderr and found.stderr[key], colour)]
        idle = _idle(scene, rules)
    nodes = {}
    for i in shown:
        if i < len(facts):
            look = marked(i in asked, i in observed)
            nodes[i] = Node(model.name(facts[i]), look, rows=rows.get(i, ()), signed=True)
        else:
            nodes[i] = _rule(scene, rules[i - len(facts)], idle)
    answer = [] if isinstance(scene.question, Question) else answer_panels(scene.answer)
    caption = "The rules" + ", with the certainty of each fact" * bool(rows)
    yield Part(caption, [graph(nodes, arrows, notes=[note]), *answer])


def _rule(scene: Scene, rule: Contribution, idle: set[int]) -> Node:
    """In its author's words: `then: a and not b` is one rule, with an arrow of each kind."""
    premise, then, cf = (scene.written("rules", rule.number - 1, k) for k in ("if", "then", "cf"))
    look = IDLE._replace(meaning="does not fire") if rule.number in idle else RULE
    return Node(
        f"{rule.label}: cf {minus(cf)}", look, [f"if {premise}", f"then {then}"], shape="box"
    )


def _facts_in(proposition: Proposition | None) -> list[Fact]:
    if proposition is None:
        return []
    own = [Fact(proposition.variable, proposition.state)] * (proposition.op == "is")
    return own + [fact for arg in proposition.args for fact in _facts_in(arg)]


def _idle(scene: Scene, rules: Sequence[Contribution]) -> set[int]:
    """The numbers of the rules that do not fire."""
    premises = {rule.number: rule.premise for rule in rules if rule.premise}
    with precisely():
        chaining = Chaining(scene.runtime, scene.evidence, AnchoredScalars(scene.settings.binding))
        chaining.run(scene.runtime.steps_behind(premises.values()))
        return {k for k, p in premises.items() if not chaining.fired(chaining.certainty(p)) > 0}
