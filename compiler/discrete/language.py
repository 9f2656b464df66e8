"""Queries and evidence over discrete variables."""

import math
from collections.abc import Sequence
from typing import Any

from uncertc.compiler.discrete.variables import Variables
from uncertc.compiler.document import Node, quoted
from uncertc.compiler.grammar import Syntax
from uncertc.compiler.kinds import Finding, Language
from uncertc.compiler.numbers import Numbers
from uncertc.compiler.problems import Problems, each
from uncertc.compiler.queries import is_everything, parse_query, retracts
from uncertc.runtime import limits
from uncertc.runtime.discrete.questions import Question
from uncertc.runtime.discrete.readings import Measured
from uncertc.runtime.formulas import ONE, ZERO, Number
from uncertc.runtime.propositions import Proposition, conjuncts, truth_table, variables_in
from uncertc.runtime.tables import Table

QUERIES = ("P", "MAP", "loglik", "information", "separated", "independent")


class DiscreteLanguage(Language):
    default_query = "P(*)"

    def __init__(self, variables: Variables, has_graph: bool) -> None:
        self.variables, self.has_graph = variables, has_graph

    def counts(self) -> dict[str, int]:
        return {"variables": len(self.variables)}

    def from_text(self, name: str, text: str) -> Any:
        """A state if the text is one, and otherwise YAML or a list split at commas."""
        v = self.variables.names.find(name)
        if (
            v is None
            or self.variables.states(v).find(text) is not None
            or self.variables[v].normals
        ):
            return text
        value = super().from_text(name, text)
        return (
            [part.strip() for part in text.split(",")] if value == text and "," in text else value
        )

    def finding(self, name: Node, value: Node, numbers: Numbers) -> Finding:
        v = self.variables.names.index(name)
        variable, states = self.variables[v], self.variables.states(v)
        if retracts(value, states):
            return Finding(v, None, variable.name, None)
        if variable.normals or (
            variable.cuts and isinstance(value.value, str) and states.find(value.value) is None
        ):
            return Finding(v, self._measured(v, value, numbers), variable.name, value.value)
        if isinstance(value.value, dict):
            weights = value["likelihood"]
            return Finding(
                v,
                self._likelihood(v, weights, numbers),
                variable.name,
                {"likelihood": dict(weights.value)},
            )
        allowed = sorted(
            {states.index(s) for s in (value if isinstance(value.value, list) else [value])}
        )
        if len(allowed) == 1:
            return Finding(v, allowed[0], variable.name, variable.states[allowed[0]])
        mask = [ZERO] * len(variable.states)
        for state in allowed:
            mask[state] = ONE
        return Finding(v, Table.of(mask), variable.name, [variable.states[s] for s in allowed])

    def _measured(self, v: int, node: Node, numbers: Numbers) -> Measured:
        word = isinstance(node.value, str) and node.value[:1].isalpha()
        if self.variables[v].cuts and word and not numbers.parameters:
            self.variables.states(v).index(node)  # a misspelt state, and not a number
        numbers.binding.value(number := numbers.number(node), node.place())
        return Measured(number)

    def _likelihood(self, v: int, node: Node, numbers: Numbers) -> Table:
        states = self.variables.states(v)
        weights: dict[int, Number] = {}
        for key in node.value:
            if (state := states.index(node.key(key))) in weights:
                raise node.key(key).error(
                    "duplicate-key", f"{states.names[state]} is listed twice."
                )
            weights[state] = numbers.bounded(
                numbers.number(node[key]), node[key], "A likelihood", None
            )
        if missing := [name for state, name in enumerate(states.names) if state not in weights]:
            message = (
                "A likelihood needs a weight for every state, and this one leaves out "
                f"{quoted(', '.join(missing))}."
            )
            raise node.error("bad-evidence", message)
        return Table.of([weights[state] for state in sorted(weights)])

    def query(self, node: Node) -> Question:
        goal, items, conditions = parse_query(node, QUERIES, conditional=QUERIES)
        if goal == "separated" and not self.has_graph:
            raise node.error(
                "bad-query", "A joint distribution has no graph. Ask independent(...) instead."
            )
        if goal in ("separated", "independent"):
            return self._conditioned(node, *self._independence(node, goal, items, conditions))
        problems = Problems()
        with problems:
            question = self._asked(node, goal, items)
        with problems:
            conditioned = self._conditioned(node, Question("loglik"), conditions)
        problems.stop_if_any()
        return conditioned._replace(
            goal=question.goal, targets=question.targets, event=question.event
        )

    def _asked(self, node: Node, goal: str, items: Sequence[Syntax]) -> Question:
        if goal == "P":
            return self._probability(node, items)
        if goal == "MAP":
            form = "MAP(X, Y) or MAP(*)"
            return Question("best", () if is_everything(items) else self._names(node, items, form))
        if goal == "information":
            if len(items) > 1:
                message = "information(X) is about one variable, and ranks all the others."
                raise node.error("bad-query", message, items[1].at)
            return Question("information", self._names(node, items, "information(X)"))
        if items:
            raise node.error(
                "bad-query", "loglik() takes no variables: it is about the evidence.", items[0].at
            )
        return Question("loglik")

    def _is_name(self, item: Syntax) -> bool:
        return item.kind == "NAME" and not self.variables.is_constant(item)

    def _names(
        self, node: Node, items: Sequence[Syntax], form: str, readings: bool = False
    ) -> tuple[int, ...]:
        found: dict[int, None] = {}
        named = self.variables.named if readings else self.variables.discrete

        def add(item: Syntax) -> None:
            if item.kind != "NAME":
                raise node.error(
                    "bad-query", f"This takes names of variables, as in {form}.", item.at
                )
            if (v := named(node, item)) in found:
                raise node.error("bad-query", f"{quoted(item.text)} is listed twice.", item.at)
            found[v] = None

        each(add, items or [Syntax("nothing", 0)])
        return tuple(found)

    def _probability(self, node: Node, items: Sequence[Syntax]) -> Question:
        if is_everything(items):
            return Question("marginals")
        if all(map(self._is_name, items)):
            targets = self._names(node, items, "P(X) or P(X, Y)", readings=len(items) == 1)
            self._require_small(node, targets)
            return Question("distribution", targets)
        return Question("probability", event=self.conjunction(node, items))

    def conjunction(self, node: Node, items: Sequence[Syntax]) -> Proposition:
        return self.variables.proposition(node, Syntax("both", 0, args=tuple(items)))

    def _require_small(self, node: Node, targets: Sequence[int]) -> None:
        if (
            cells := math.prod(len(self.variables[v].states) for v in targets)
        ) > limits.ANSWER_CELLS:
            count = f"{cells:,}" if cells < 10**30 else "over 10^30"
            message = (
                f"These variables have {count} joint states, and the limit is "
                f"{limits.ANSWER_CELLS:,}. "
                "P(*) gives each variable's own distribution, and MAP the best joint state."
            )
            raise node.error("too-large", message)

    def _independence(
        self, node: Node, goal: str, items: Sequence[Syntax], conditions: Sequence[Syntax]
    ) -> tuple[Question, tuple[Syntax, ...]]:
        form = f"{goal}(X, Y | Z) or {goal}((X, W), Y)"
        if len(items) != 2:
            raise node.error("bad-query", f"This takes two sides, as in {form}.")
        left, right = (
            self._names(node, i.args if i.kind == "group" else [i], form, goal == "separated")
            for i in items
        )
        if shared := set(left) & set(right):
            raise node.error("bad-query", f"{self.variables[min(shared)].name} is on both sides.")
        flat = [part for c in conditions for part in (c.args if c.kind == "group" else [c])]
        named = self.variables.named if goal == "separated" else self.variables.discrete
        given = tuple(dict.fromkeys(named(node, c) for c in flat if self._is_name(c)))
        left, right = (tuple(v for v in side if v not in given) for side in (left, right))
        question = Question(
            "separated" if goal == "separated" else "independent", left, others=right, given=given
        )
        return question, tuple(c for c in flat if not self._is_name(c))

    def _conditioned(self, node: Node, question: Question, items: Sequence[Syntax]) -> Question:
        is_do = [item.kind == "call" and item.args[0].text.lower() == "do" for item in items]
        interventions: dict[int, int] = {}
        for call in (item for item, do in zip(items, is_do, strict=True) if do):
            if not self.has_graph:
                raise node.error(
                    "bad-query",
                    "do(...) needs a network: a joint distribution has no causes.",
                    call.at,
                )
            fixed, others = self._settled(self.conjunction(node, call.args[1].args))
            if others or not fixed or len(call.args) > 2:
                raise node.error(
                    "bad-query", "do(...) sets variables to states, as in do(X = x).", call.at
                )
            for v, state in fixed:
                if interventions.setdefault(v, state) != state:
                    raise node.error(
                        "bad-query", f"{self.variables[v].name} is set to two states.", call.at
                    )
        plain = [item for item, do in zip(items, is_do, strict=True) if not do]
        fixed, others = self._settled(self.conjunction(node, plain))
        return question._replace(
            fixed=fixed, conditions=others, interventions=tuple(interventions.items())
        )

    def _settled(
        self, whole: Proposition
    ) -> tuple[tuple[tuple[int, int], ...], tuple[Proposition, ...]]:
        """The variables that a proposition leaves with one state, and what else it says."""
        alone: dict[int, list[Proposition]] = {}
        fixed: list[tuple[int, int]] = []
        others: list[Proposition] = []
        for part in conjuncts(whole):
            scope = variables_in(part)
            (alone.setdefault(scope[0], []) if len(scope) == 1 else others).append(part)
        for v, parts in alone.items():
            together = Proposition("and", tuple(parts))
            (states,) = truth_table(together, [v], {v: len(self.variables[v].states)}).nonzero()
            if len(states) == 1:
                fixed.append((v, int(states[0])))
            else:
                others.append(together)
        return tuple(fixed), tuple(others)
