"""Lowering `kind: network`."""

import numpy as np

from uncertc.compiler.discrete.keys import entries_by_case
from uncertc.compiler.discrete.language import DiscreteLanguage
from uncertc.compiler.discrete.rows import Rows
from uncertc.compiler.discrete.variables import Variables
from uncertc.compiler.document import Node, quoted
from uncertc.compiler.kinds import Lowered
from uncertc.compiler.numbers import Numbers
from uncertc.compiler.ordering import dependency_order
from uncertc.compiler.problems import Problems, each
from uncertc.runtime.discrete.model import Conditional, Distribution, Gate, Network, NoisyOr
from uncertc.runtime.discrete.solver import Solver
from uncertc.runtime.errors import ModelError
from uncertc.runtime.formulas import ZERO
from uncertc.runtime.propositions import variables_in

FORMS = ("p", "table", "noisy_or", "is")


def lower(root: Node, numbers: Numbers, problems: Problems) -> Lowered:
    section = root["variables"]
    variables = Variables(section, problems)
    lowering = _Lowering(variables, numbers, problems)
    distributions = []
    for v, name in enumerate(section.value):
        with problems:
            distributions.append(lowering.distribution(v, section[name]))
    with problems:
        order = dependency_order(
            lowering.parents, lambda v: section.key(variables.names.names[v]), "variables"
        )
    language = DiscreteLanguage(variables, has_graph=True)
    if problems.failures:
        return Lowered(language, None)
    return Lowered(language, Solver(Network(variables.all(), tuple(distributions), tuple(order))))


class _Lowering:
    def __init__(self, variables: Variables, numbers: Numbers, problems: Problems) -> None:
        self.variables, self.numbers, self.problems = variables, numbers, problems
        self.parents: dict[int, tuple[int, ...]] = {}  # known even where a table is faulty

    def distribution(self, v: int, entry: Node) -> Distribution:
        variable = self.variables[v]
        try:
            given = self.parents[v] = self._given(entry.get("given"))
        except ModelError as error:
            self.problems.add(error)
            self._rows(v, entry.get("table") or Node([]))  # they can be checked without parents
            raise
        forms = [form for form in FORMS if entry.get(form)]
        if len(forms) != 1:
            found = f"has both {forms[0]} and {forms[1]}" if forms else "has no distribution"
            raise entry.label.error(
                "bad-distribution", f"{variable.name} {found}. Give it one of {', '.join(FORMS)}."
            )
        node = entry[forms[0]]
        if forms[0] in ("p", "table"):
            if bool(given) != (forms[0] == "table"):
                advice = (
                    "has parents, so it needs a table rather than p"
                    if given
                    else "has no parents under `given`, so it needs p rather than a table"
                )
                raise node.label.error("bad-distribution", f"{variable.name} {advice}.")
            return self._conditional(v, given, node)
        if variable.truth is None:
            message = (
                f"`{forms[0]}` needs a Boolean, and {variable.name} has other states than true and "
                "false."
            )
            raise node.label.error("not-boolean", message)
        implied = self._noisy_or(node) if forms[0] == "noisy_or" else self._gate(node)
        self.parents[v] = implied.parents
        if "given" in entry and set(given) != set(implied.parents):
            message = (
                f"`given` differs from the variables that `{forms[0]}` names. It is implied: leave "
                "it out."
            )
            raise entry["given"].error("bad-distribution", message)
        return implied

    def _given(self, node: Node | None) -> tuple[int, ...]:
        parents: dict[int, None] = {}
        for name, parent in each(lambda name: (name, self.variables.names.index(name)), node or ()):
            if parent in parents:
                raise name.error(
                    "duplicate-name", f"The parent {quoted(name.value)} is listed twice."
                )
            parents[parent] = None
        return tuple(parents)

    def _conditional(self, v: int, given: tuple[int, ...], node: Node) -> Conditional:
        name, states = self.variables[v].name, self.variables.states(v)
        width = len(states.names)
        if not given:
            rows = Rows(width, self.numbers, self.problems)
            rows.add(node, states, f"The row of {name}")
            return Conditional((), rows.table(np.arange(width)))
        rows = self._rows(v, node)
        entries = entries_by_case(node, given, self.variables, width, f"The table of {name}")
        return Conditional(given, rows.table(entries[..., None] * width + np.arange(width)))

    def _rows(self, v: int, table: Node) -> Rows:
        name, states = self.variables[v].name, self.variables.states(v)
        rows = Rows(len(states.names), self.numbers, self.problems)
        for step in table.steps:
            if not rows.add_plain(table.value[step]):
                with self.problems:
                    label = quoted(step) if isinstance(step, str) else step + 1
                    rows.add(table[step], states, f"Row {label} of {name}")
        return rows

    def _gate(self, node: Node) -> Gate:
        proposition = self.variables.proposition(node)
        return Gate(variables_in(proposition), proposition)

    def _noisy_or(self, node: Node) -> NoisyOr:
        listed, causes = node["causes"], []
        for key in listed.value:
            with self.problems:
                causes.append(
                    (
                        self.variables.proposition(listed.key(key)),
                        self.numbers.probability(listed[key]),
                    )
                )
        leak = self.numbers.probability(node["leak"]) if "leak" in node else ZERO
        return NoisyOr(variables_in(*(cause for cause, _ in causes)), tuple(causes), leak)
