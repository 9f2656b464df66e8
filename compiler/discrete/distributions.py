"""Lowering each variable's distribution, and the tables of utilities."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import numpy as np

from uncertc.compiler.discrete.keys import entries_by_case, require_room, shape_of
from uncertc.compiler.discrete.readings import is_single, normal_entries
from uncertc.compiler.discrete.rows import Rows, Shared
from uncertc.compiler.discrete.variables import Variables
from uncertc.compiler.document import Node, quoted
from uncertc.compiler.numbers import Numbers
from uncertc.compiler.problems import Problems, each
from uncertc.runtime.discrete.model import (
    Conditional,
    Deterministic,
    Distribution,
    Gate,
    NoisyMax,
    NoisyOr,
    Utility,
)
from uncertc.runtime.errors import ModelError
from uncertc.runtime.formulas import ONE, ZERO, Number
from uncertc.runtime.propositions import Proposition, variables_in
from uncertc.runtime.tables import Array, Table

FORMS = ("p", "table", "equals", "noisy_or", "noisy_max", "is", "normal")

T = TypeVar("T")


class Distributions:
    def __init__(self, variables: Variables, numbers: Numbers, problems: Problems) -> None:
        self.variables, self.numbers, self.problems = variables, numbers, problems
        self._shared, self.at_first_step = Shared(numbers, problems), False
        self.parents: dict[int, tuple[int, ...]] = {}  # known even where a table is faulty

    def distribution(self, v: int, entry: Node) -> Distribution:
        found = self._distribution(v, entry)
        self._require_discrete(found.parents, entry)
        return found

    def utility(self, entry: Node) -> Utility:
        given, node = self._given(entry.get("given")), entry["table"]
        self._require_discrete(given, entry)
        name = str(entry.step)
        if not given:
            return Utility(name, (), Table.of([self.numbers.number(node)], np.array(0)))
        if isinstance(node.value, str):
            raise node.error("wrong-type", f"{name} needs a number for each case of its `given`.")
        with self.problems:
            cells = each(self.numbers.number, map(node.__getitem__, node.steps))
            layout = entries_by_case(node, given, self.variables, 1, f"The table of {name}")
            return Utility(name, given, Table.of(cells, layout))
        raise ModelError

    def _require_discrete(self, parents: tuple[int, ...], entry: Node) -> None:
        for parent in map(self.variables.__getitem__, parents):
            if parent.normals:
                message = (
                    f"{parent.name} is a continuous reading, which can have no children. Give it "
                    "`states` and `cuts` instead."
                )
                raise (entry.get("given") or entry.label).error("bad-distribution", message)

    def _normal(self, v: int, given: tuple[int, ...], node: Node) -> Conditional:
        """Its parents settle its state, which is the number of one of its normal distributions."""
        name, count = self.variables[v].name, len(self.variables[v].states)
        title = f"The table of {name}"
        offset = count - len(normal_entries(node)) if self.at_first_step else 0
        if is_single(node):
            chosen = np.zeros(shape_of(node, given, self.variables, count, title), int)
        elif not given:
            raise node.error(
                "bad-distribution", f"{name} has no `given`, so it needs one {{mean, sd}}."
            )
        else:
            chosen = entries_by_case(node, given, self.variables, count, title)
        return _deterministic(given, chosen + offset, count)

    def _equals(self, v: int, given: tuple[int, ...], node: Node) -> Deterministic:
        name, states = self.variables[v].name, self.variables.states(v)
        count = len(states.names)

        def state(entry: Node) -> int:
            if not isinstance(entry.value, str):
                raise entry.error("wrong-type", f"One state of {name} belongs here.")
            return states.index(entry)

        if bool(given) == isinstance(node.value, str):
            needs = (
                "a state for each case of its `given`" if given else "`given`, or a single state"
            )
            raise node.label.error("bad-distribution", f"With `equals`, {name} needs {needs}.")
        if not given:
            return _deterministic((), np.array(state(node)), count)
        with self.problems:
            chosen = np.array(each(state, map(node.__getitem__, node.steps)), int)
            entries = entries_by_case(node, given, self.variables, count, f"The table of {name}")
            return _deterministic(given, chosen[entries], count)
        raise ModelError

    def _distribution(self, v: int, entry: Node) -> Distribution:
        variable = self.variables[v]
        try:
            given = self.parents[v] = self._given(entry.get("given"))
        except ModelError as error:
            self.problems.add(error)
            self._rows(v, entry.get("table") or Node([]))  # they can be checked without parents
            raise
        forms = [form for form in FORMS if form in entry.value and entry[form]]
        if len(forms) != 1:
            found = f"has both {forms[0]} and {forms[1]}" if forms else "has no distribution"
            raise entry.label.error(
                "bad-distribution", f"{variable.name} {found}. Give it one of {', '.join(FORMS)}."
            )
        node = entry[forms[0]]
        if bool(variable.normals) != (forms[0] == "normal"):
            message = f"{variable.name} must be `normal` at every step, or at none."
            raise node.label.error("bad-distribution", message)
        if variable.normals:
            return self._normal(v, given, node)
        if forms[0] in ("p", "table"):
            if bool(given) != (forms[0] == "table"):
                advice = (
                    "has parents, so it needs a table rather than p"
                    if given
                    else "has no parents under `given`, so it needs p rather than a table"
                )
                raise node.label.error("bad-distribution", f"{variable.name} {advice}.")
            return self._conditional(v, given, node)
        if forms[0] == "equals":
            return self._equals(v, given, node)
        if variable.truth is None and forms[0] != "noisy_max":
            message = (
                f"`{forms[0]}` needs a Boolean, and {variable.name} has other states than true and "
                "false."
            )
            raise node.label.error("not-boolean", message)
        implied: Distribution
        if forms[0] == "noisy_max":
            implied = self._noisy_max(v, node)
        else:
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
        with suppress(KeyError, TypeError):  # unless every name is spelt as it is declared
            found = tuple(map(self.variables.names.exact.__getitem__, node.value if node else ()))
            if len(set(found)) == len(found):
                return found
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
        title = f"The table of {name}"
        if not given:
            rows = Rows(width, self._shared)
            if not rows.add_plain([node.value]):
                rows.add(node, states, f"The row of {name}")
            return Conditional((), rows.table(np.arange(width)))
        rows = self._rows(v, node)
        entries = entries_by_case(node, given, self.variables, width, title)
        written = np.arange(len(node.value) * width)
        if isinstance(node.value, list):
            return Conditional(given, rows.table(written.reshape(*entries.shape, width)))
        return Conditional(given, rows.table(written.reshape(-1, width).take(entries, axis=0)))

    def _rows(self, v: int, table: Node) -> Rows:
        name, states = self.variables[v].name, self.variables.states(v)
        rows = Rows(len(states.names), self._shared)
        require_room(table, len(table.value) * rows.width, self.variables, f"The table of {name}")
        if rows.add_plain(table.value.values() if isinstance(table.value, dict) else table.value):
            return rows
        for step in table.steps:
            if not rows.add_plain([table.value[step]]):
                with self.problems:
                    label = quoted(step) if isinstance(step, str) else step + 1
                    rows.add(table[step], states, f"Row {label} of {name}")
        return rows

    def _gate(self, node: Node) -> Gate:
        proposition = self.variables.proposition(node)
        return Gate(variables_in(proposition), proposition)

    def _noisy_or(self, node: Node) -> NoisyOr:
        parents, causes = self._causes(node["causes"], self.numbers.probability)
        leak = self.numbers.probability(node["leak"]) if "leak" in node else ZERO
        return NoisyOr(parents, causes, leak)

    def _noisy_max(self, v: int, node: Node) -> NoisyMax:
        (section, name), states = self.variables.entries[v], self.variables.states(v)
        count = len(states.names)
        if "states" not in section[name]:  # true and false would stand in falling order
            message = f"`noisy_max` needs the `states` of {name}, from the lowest up."
            raise node.label.error("bad-distribution", f"{message} A Boolean can use `noisy_or`.")
        require_room(node, count**2, self.variables, f"Each cause of {name}")
        require_room(node, cells := count * len(node["causes"].value), self.variables, name)
        self.variables.cells += cells

        def row(entry: Node) -> tuple[Number, ...]:
            rows = Rows(count, self._shared)
            title = "The leak" if entry.parent is node else f"Row {quoted(str(entry.step))}"
            rows.add(entry, states, f"{title} of {name}")
            return tuple(rows.table(np.arange(count)).exact)

        parents, causes = self._causes(node["causes"], row)
        leak = row(node["leak"]) if "leak" in node else (ONE, *[ZERO] * (count - 1))
        return NoisyMax(parents, causes, leak, tuple(range(count)))

    def _causes(
        self, listed: Node, strength: Callable[[Node], T]
    ) -> tuple[tuple[int, ...], tuple[tuple[Proposition, T], ...]]:
        """The parents that the causes imply, and the causes."""
        causes = []
        for key in listed.value:
            with self.problems:
                causes.append((self.variables.proposition(listed.key(key)), strength(listed[key])))
        return variables_in(*(cause for cause, _ in causes)), tuple(causes)


def _deterministic(parents: tuple[int, ...], chosen: Array, count: int) -> Deterministic:
    layout = np.asarray(chosen)[..., None] == np.arange(count)
    return Deterministic(parents, Table.of((ZERO, ONE), layout.astype(np.intp)))
