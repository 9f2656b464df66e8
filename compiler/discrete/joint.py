"""Lowering `kind: joint`: a full table, or facts."""

import numpy as np

from uncertc.compiler.discrete.keys import entries_by_case
from uncertc.compiler.discrete.language import DiscreteLanguage
from uncertc.compiler.discrete.rows import Rows, Shared
from uncertc.compiler.discrete.variables import Variables
from uncertc.compiler.document import Node
from uncertc.compiler.grammar import parse
from uncertc.compiler.kinds import Lowered
from uncertc.compiler.kinds import Solver as AnySolver
from uncertc.compiler.numbers import Numbers
from uncertc.compiler.problems import Problems, each
from uncertc.runtime.discrete.model import Fact, Facts, JointTable
from uncertc.runtime.discrete.solver import Solver
from uncertc.runtime.errors import ModelError, NoAnswerError


def lower(root: Node, numbers: Numbers, problems: Problems) -> Lowered:
    variables = Variables([root["variables"]], numbers, problems)
    language = DiscreteLanguage(variables, has_graph=False)
    solver: AnySolver | None = None
    with problems:
        table, facts = root.get("table"), root.get("facts")
        if table and not facts:
            solver = Solver(_table(table, variables, numbers, problems))
        elif facts and not table:
            solver = _facts(facts, language, numbers)
        else:
            message = "A joint model has either a `table` or `facts`, and not both."
            raise (facts.label if facts else root).error("bad-distribution", message)
    return Lowered(language, solver)


def _table(node: Node, variables: Variables, numbers: Numbers, problems: Problems) -> JointTable:
    cells = [node[step] for step in node.steps]
    try:
        entries = entries_by_case(node, range(len(variables)), variables, 1, "The joint table")
    except ModelError:
        for cell in cells:  # they can be checked without their keys
            with problems:
                if not numbers.is_rest(cell):
                    numbers.probability(cell)
        raise
    repeats = np.bincount(entries.ravel(), minlength=len(cells))
    rows = Rows(len(cells), Shared(numbers, problems))
    counts = () if (repeats == 1).all() else repeats.tolist()
    rows.add_cells(dict(enumerate(cells)), node.label, "The joint table", counts)
    return JointTable(variables.all(), rows.table(entries))


def _facts(section: Node, language: DiscreteLanguage, numbers: Numbers) -> AnySolver:
    from uncertc.runtime.facts.solver import FactSolver

    facts = each(lambda i: _fact(section[i], language, numbers), range(len(section.value)))
    solver = FactSolver(Facts(language.variables.all(), tuple(facts)))
    try:
        solver.check(numbers.binding)
    except NoAnswerError as error:
        raise ModelError(*error.at(section.label.place()).diagnostics) from None
    return solver


def _fact(node: Node, language: DiscreteLanguage, numbers: Numbers) -> Fact:
    call, value = parse(node, "fact").args
    name, event, *condition = call.args
    if name.text.lower() != "p" or not event.args or (condition and not condition[0].args):
        raise node.error("bad-fact", "A fact gives one probability, as in P(A | B) = 0.5.")
    return Fact(
        language.conjunction(node, event.args),
        language.conjunction(node, condition[0].args if condition else ()),
        numbers.probability(node, value),
        node.place(),
    )
