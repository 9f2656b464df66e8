"""A default theory as a graph: what each name comes to, and which defaults apply."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from uncertc.report.pictures import style
from uncertc.report.pictures.answers import listing
from uncertc.report.pictures.graphs import ARROW, IDLE, RULE, Look, Node, Stroke, graph, marked
from uncertc.report.pictures.neighbourhood import nearest
from uncertc.report.pictures.pen import Part
from uncertc.report.pictures.scene import Scene
from uncertc.runtime.defaults.model import Default, Question, Theory
from uncertc.runtime.defaults.solver import Solver
from uncertc.runtime.propositions import Proposition, variables_in

APPLIED = Look("applied", style.PALE_BLUE, style.BLUE)
SOMETIMES = APPLIED._replace(meaning="applied in some extensions", dashes=style.DASHES)
NEVER = IDLE._replace(meaning="not applied")
UNLESS = Stroke("unless", style.RED, blocks=True)
MENTIONS = Stroke("named in a fact", style.LINE, style.DOTS)


def parts(scene: Scene) -> Iterator[Part]:
    """The nodes are the names, the defaults, and the facts that tie several names together."""
    theory: Theory = scene.runtime
    own, names = scene.question or Question(None), len(theory.variables)
    defaults = dict(enumerate(theory.defaults, names))
    scopes = {fact: variables_in(fact.proposition) for fact in theory.facts}
    ties = dict(enumerate((f for f in scopes if len(scopes[f]) > 1), names + len(defaults)))
    arrows = {(i, v): MENTIONS for i, fact in ties.items() for v in scopes[fact]}
    for i, default in defaults.items():
        arrows |= {(v, i): ARROW for v in variables_in(default.prerequisite)}
        arrows |= {(v, i): UNLESS for v in variables_in(default.exception)}
        arrows |= {(i, v): ARROW for v in variables_in(default.conclusion)}
    observed = [*scene.evidence, *variables_in(*(fact.proposition for fact in own.conditions))]
    observed += [scope[0] for scope in scopes.values() if len(scope) == 1]
    asked = variables_in(own.goal) if own.goal else ()
    count = names + len(defaults) + len(ties)
    shown, note = nearest(count, arrows, asked, observed, "names, defaults and facts")

    extensions, verdicts = list[list[int]](), {}
    with scene.if_possible():
        verdicts = {v: [_verdict(scene, own, v)] for v in shown if v < names}
        extensions = _extensions(scene, own)
    uses, nodes = Counter(k for applied in extensions for k in applied), {}
    for i in shown:
        if i in defaults:
            look = {0: NEVER, len(extensions): APPLIED}.get(uses[i - names], SOMETIMES)
            nodes[i] = _default(i - names + 1, defaults[i], look if extensions else RULE)
        elif i in ties:
            nodes[i] = Node("fact", RULE, [ties[i].text], shape="box")
        else:
            look = marked(i in asked, i in observed)
            nodes[i] = Node(theory.variables[i].name, look, verdicts.get(i, ()))
    panels = [graph(nodes, arrows, notes=[note if nodes else "The theory is empty."])]
    if len(extensions) > 1 or (extensions and scene.answer and not own.goal):
        texts = (", ".join(theory.defaults[k].text for k in applied) for applied in extensions)
        lines = [f"{n}. {text or 'no default applies'}" for n, text in enumerate(texts, 1)]
        panels.append(listing("Extensions", lines))
    yield Part("The defaults, and what they conclude", panels)


def _default(number: int, default: Default, look: Look) -> Node:
    words = {"if": default.if_text, "unless": default.unless_text, "then": default.text}
    lines = [f"{word} {text}" for word, text in words.items() if text]
    return Node(f"default {number}", look, lines, shape="box")


def _verdict(scene: Scene, own: Question, v: int) -> str:
    true = Proposition("is", (), v, scene.runtime.variables[v].truth)
    sides = {"true": true, "false": Proposition("not", (true,))}
    found = {word: scene.ask(own._replace(goal=goal)).value for word, goal in sides.items()}
    said = [word + " in some" * (how == "some") for word, how in found.items() if how != "none"]
    return ", ".join(said) or "unknown"


def _extensions(scene: Scene, own: Question) -> list[list[int]]:
    """By the positions of their defaults, since two may have the same conclusion."""
    numbered = tuple(d._replace(text=str(k)) for k, d in enumerate(scene.runtime.defaults))
    solver = Solver(replace(scene.runtime, defaults=numbered))
    found = solver.solve(own._replace(goal=None), scene.evidence, scene.settings).value
    return [list(map(int, applied)) for applied in found]
