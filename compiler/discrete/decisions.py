"""Lowering the decisions and utilities of a network."""

from collections.abc import Mapping, Sequence

from uncertc.compiler.discrete.decision_language import DecisionLanguage
from uncertc.compiler.discrete.distributions import Distributions
from uncertc.compiler.document import Node, quoted
from uncertc.compiler.kinds import Lowered
from uncertc.compiler.ordering import dependency_order
from uncertc.runtime.decisions.model import Diagram
from uncertc.runtime.decisions.solver import DecisionSolver
from uncertc.runtime.discrete.model import Conditional, Distribution
from uncertc.runtime.formulas import ONE
from uncertc.runtime.tables import Table


def lower_diagram(root: Node, lowering: Distributions, chance: Sequence[Distribution]) -> Lowered:
    """The decisions are numbered after the variables, whose distributions are `chance`."""
    variables, problems = lowering.variables, lowering.problems
    decisions = range(len(root["variables"].value), len(variables))
    knows = {d: _knows(d, lowering) for d in decisions}
    section, utilities = root.get("utilities") or Node({}), []
    for name in section.value:
        with problems:
            utilities.append(lowering.utility(section[name]))
    language = DecisionLanguage(variables, decisions, len(section.value))
    if problems.failures:
        return Lowered(language, None)
    needs = lowering.parents | {
        d: (*knows[d], *decisions[max(0, i - 1) : i]) for i, d in enumerate(decisions)
    }
    order = dependency_order(needs, variables.label, "variables")
    free = [Conditional((), Table.of([ONE] * len(variables[d].states))) for d in decisions]
    diagram = Diagram(variables.all(), (*chance, *free), tuple(order), knows, tuple(utilities))
    return Lowered(language, DecisionSolver(diagram))


def _knows(d: int, lowering: Distributions) -> tuple[int, ...]:
    variables, found = lowering.variables, list[int]()
    section, name = variables.entries[d]
    with lowering.problems:
        for node in section[name].get("knows") or ():
            with lowering.problems:
                v = variables.names.index(node)
                if v in found:
                    raise node.error("duplicate-name", f"{quoted(node.value)} is listed twice.")
                if (last := _last_cause(v, lowering.parents)) >= d:
                    known, pending = variables.names.names[v], variables.names.names[last]
                    cause = "is" if last == v else f"depends on {pending},"
                    message = (
                        f"{name} cannot know {known}, which {cause} a decision not yet taken. "
                        "Decisions are taken in the order listed."
                    )
                    raise node.error("bad-decision", message)
                found.append(v)
    return tuple(found)


def _last_cause(v: int, parents: Mapping[int, Sequence[int]]) -> int:
    """The highest number among `v` and its ancestors, which may still hold a cycle."""
    found, pending = {v}, [v]
    while pending:
        new = set(parents.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return max(found)
