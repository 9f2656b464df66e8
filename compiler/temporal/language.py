"""Queries and evidence for a temporal model."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from uncertc.compiler.columns import Column, is_gap, is_nested
from uncertc.compiler.discrete.language import DiscreteLanguage
from uncertc.compiler.document import Node, as_text
from uncertc.compiler.grammar import Syntax
from uncertc.compiler.kinds import Finding, Sequential
from uncertc.compiler.numbers import Numbers
from uncertc.compiler.problems import each
from uncertc.compiler.queries import is_everything, parse_query, retracts
from uncertc.compiler.temporal.ahead import steps_ahead
from uncertc.compiler.temporal.variables import SliceVariables, TimedVariables
from uncertc.runtime.cases import Findings
from uncertc.runtime.tables import Table
from uncertc.runtime.temporal.model import Question

_FORMS = {
    "filter": "filter(X) or filter(*)",
    "smooth": "smooth(X) or smooth(*)",
    "predict": "predict(X, 3) or predict(*, 3)",
    "MAP": "MAP(*) or MAP(X, Y)",
    "P": "P(X@2 | Y@1)",
    "stationary": "stationary(X) or stationary(*)",
    "loglik": "loglik()",
    "EU": "EU(Action)",
}


class TemporalLanguage(Sequential):
    default_query = "filter(*)"

    def __init__(
        self, variables: SliceVariables, inputs: Collection[int], has_utilities: bool
    ) -> None:
        self.variables, self.names, self._inputs = variables, variables.declared, inputs
        self.inputs = [self.names.names[v] for v in inputs]
        choices = [
            f"EU({name})" if name.isidentifier() else f"EU(`{name}`)" for name in self.inputs
        ]
        self.tracked = [self.default_query, *choices[: has_utilities and len(choices) == 1]]
        self._has_utilities = has_utilities
        self._slice = DiscreteLanguage(variables, has_graph=True)
        self._timed = DiscreteLanguage(TimedVariables(variables, inputs), has_graph=True)

    def counts(self) -> dict[str, int]:
        return {"variables": self.variables.n - len(self.inputs), "inputs": len(self.inputs)}

    def from_text(self, name: str, text: str) -> Any:
        v = self.names.find(name)
        whole = v is not None and self.variables.states(v).find(text) is not None
        return text if whole else super().from_text(name, text)

    def query(self, node: Node) -> Question:
        goal: Any
        goal, items, _ = parse_query(node, list(_FORMS), conditional=["P"])
        wrong = node.error("bad-query", f"Write it like {_FORMS[goal]}.")
        if goal == "P":
            timed = self._timed.query(node)
            if timed.goal == "marginals" or timed.interventions:
                raise wrong
            if any(self._timed.variables[v].normals for v in timed.targets):
                raise node.error(
                    "bad-query", "Ask smooth(...) or predict(...) about a continuous reading."
                )
            return Question("P", timed=timed)
        ahead = steps_ahead(node, items) if goal == "predict" else 0
        items = items[:-1] if ahead else items
        if goal != "EU" and is_everything(items) and goal != "loglik":
            chance = tuple(v for v in range(self.variables.n) if v not in self._inputs)
            return Question(goal, () if goal == "MAP" else chance, True, ahead)
        if (
            bool(items) == (goal == "loglik")
            or any(item.kind != "NAME" for item in items)
            or (goal == "EU" and len(items) > 1)
        ):
            raise wrong
        return Question(goal, self._targets(node, goal, items), len(items) > 1, ahead)

    def _targets(self, node: Node, goal: str, items: Sequence[Syntax]) -> tuple[int, ...]:
        def target(item: Syntax) -> int:
            variable = self.variables[v := self.names.index(node, item.text, item.at)]
            if goal == "EU" and not (v in self._inputs and self._has_utilities):
                raise node.error(
                    "bad-query",
                    "EU(...) takes one of the `inputs`, in a model with `utilities`.",
                    item.at,
                )
            if goal != "EU" and v in self._inputs:
                raise node.error(
                    "bad-query", f"{variable.name} is an input, which has no probability.", item.at
                )
            return self.variables.discrete(node, item) if goal == "MAP" else v

        return tuple(dict.fromkeys(each(target, items)))

    def finding(self, name: Node, value: Node, numbers: Numbers) -> Finding:
        variable = self.variables[v := self.names.index(name)]
        if retracts(value, self.variables.states(v)):
            return Finding(v, None, variable.name, None)
        column = Column.of(value)
        if variable.normals or (variable.cuts and not self._has_states(v, column)):
            return Finding(v, column.readings(numbers), variable.name, column.shown(), len(column))

        def one(entry: Node | None) -> Any:
            whole = entry and not variable.cuts and str(entry.value).endswith(".0")
            if entry and whole and self.variables.states(v).find(entry.value) is None:
                # A NaN makes floats of an array's integers.
                entry.value = entry.value.removesuffix(".0")
            found = entry and self._slice.finding(name, entry, numbers).value
            if entry and v in self._inputs and isinstance(found, Table):
                raise entry.error(
                    "bad-evidence", f"The input {variable.name} takes one state at each step."
                )
            return found

        entries, codes = column.distinct()
        return Finding(
            v,
            Findings(tuple(each(one, entries)), codes),
            variable.name,
            column.shown(),
            len(column),
        )

    def _has_states(self, v: int, column: Column) -> bool:
        """Whether a column for a variable with cuts could hold anything but numbers and gaps."""
        states, entries = self.variables.states(v), column.entries
        if states.truth is not None or any(
            name.replace(".", "").lstrip("+-").isdigit() for name in states.names
        ):
            return True
        others = np.flatnonzero(np.isnan(Column(entries, column.node).doubles())).tolist()
        return any(
            is_nested(entry) or (not is_gap(entry) and states.find(as_text(entry)) is not None)
            for entry in map(entries.__getitem__, others)
        )
