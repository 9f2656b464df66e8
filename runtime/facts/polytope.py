"""The joint distributions that satisfy a set of facts, and the bounds of a probability over them.

Each fact P(A | B) = p is the linear equation P(A and B) - p P(B) = 0. Fixing the weight of the
evidence at 1, rather than the total, makes a conditional probability linear too (Charnes and
Cooper, 1962).
"""

import math
from bisect import bisect
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from flint import fmpq

from uncertc.runtime import limits
from uncertc.runtime.discrete.model import Fact, Facts
from uncertc.runtime.discrete.questions import Situation
from uncertc.runtime.errors import ModelError, NoAnswerError
from uncertc.runtime.facts.simplex import Simplex
from uncertc.runtime.propositions import TRUE, Proposition, holds, variables_in
from uncertc.runtime.symbolic.algebra import Algebra, Condition
from uncertc.runtime.tables import Array, joint_state, objects, single_states


class Polytope:
    """Works on atoms: the joint states of the variables that the facts or the question name."""

    def __init__(
        self, model: Facts, variables: Sequence[int], algebra: Algebra, conditions: list[Condition]
    ) -> None:
        self.facts, self.algebra, self.conditions = model.facts, algebra, conditions
        self.sizes = model.sizes
        named = variables_in(*(p for fact in model.facts for p in fact[:2]))
        scope = sorted({*named, *variables})
        self.atoms = math.prod(model.sizes[v] for v in scope)
        _require_small(self.atoms, len(model.facts))
        self.states = single_states(scope, np.arange(self.atoms), model.sizes)
        self.rows = [self._equation(fact) for fact in model.facts]

    def where(self, proposition: Proposition) -> Array:
        return np.broadcast_to(holds(proposition, self.states), self.atoms)

    def codes(self, variables: Sequence[int]) -> Array:
        """For each atom, the joint state of `variables`, with the last one fastest."""
        return np.broadcast_to(joint_state(variables, self.states, self.sizes), self.atoms)

    def cases(self, variables: Sequence[int]) -> Iterator[Array]:
        """For each joint state of `variables`, the atoms that have it."""
        codes = self.codes(variables)
        return (codes == code for code in range(math.prod(self.sizes[v] for v in variables)))

    def sign(self, value: Any) -> int:
        """The sign at the point, on which the answer then depends."""
        at = self.algebra.at(value)
        sign = (at > 0) - (at < 0)
        positive = self.algebra.ratio(value * (sign or 1))
        self.conditions.append(Condition(positive, ">" if sign else "=="))
        return sign

    def masked(self, mask: Array, values: Array | None = None) -> Array:
        """`values`, or else ones, with zeros outside `mask`."""
        units = objects([fmpq(0), fmpq(1)])
        return np.where(mask, units[1:] if values is None else values, units[:1])

    def evidence(self, situation: Situation) -> Array:
        """The likelihood of the evidence in each atom."""
        observed = (Proposition("is", variable=v, state=s) for v, s in situation.states.items())
        weights = self.masked(self.where(Proposition("and", (*observed, *situation.conditions))))
        for v, table in situation.likelihoods.items():
            likelihood = table.spread(objects([self.algebra.lift(cell) for cell in table.exact]))
            weights = weights * likelihood[self.states[v]]
        return weights

    def scaled(self, weights: Array, rows: list[Array] | None = None) -> Simplex:
        """The solutions, each scaled so that `weights` adds up to 1 over it."""
        return Simplex(self.rows if rows is None else rows, weights, self.algebra, self.conditions)

    def allows(self, rows: list[Array], needed: Sequence[Array]) -> bool:
        """Whether some solution of `rows` gives each of `needed` a positive weight.

        One solution for each is enough, because their average serves them all.
        """
        simplex = self.scaled(self.masked(self.where(TRUE)), rows)
        return simplex.feasible and all(
            (not self.algebra.atoms and simplex.gives_weight(weights))
            or self.sign(simplex.greatest(weights))
            for weights in needed
        )

    def admits(self, equations: list[Array], evidence: Array) -> bool:
        """Whether the facts can hold together with `equations`, and leave the evidence possible."""
        return self.allows([*self.rows, *equations], [*self.fact_conditions(), evidence])

    def fact_conditions(self, count: int | None = None) -> list[Array]:
        distinct = dict.fromkeys(fact.condition for fact in self.facts[:count])
        return [self.masked(self.where(condition)) for condition in distinct if condition != TRUE]

    def consistent(self, count: int | None = None) -> bool:
        """Whether the first `count` facts can hold together, each with a possible condition."""
        return self.allows(self.rows[:count], self.fact_conditions(count))

    def require_consistent(self) -> None:
        """The error stands at the first fact that cannot be added."""
        if self.consistent():
            return
        count = bisect(range(len(self.facts) + 1), False, 1, key=lambda n: not self.consistent(n))
        message = (
            "This fact contradicts the facts before it" if count > 1 else "This fact cannot hold"
        )
        if self.allows(self.rows[:count], []):
            message += ", unless the condition of a fact never happens"
        raise ModelError.of("contradictory-facts", f"{message}.", self.facts[count - 1].place)

    def _equation(self, fact: Fact) -> Array:
        p: Any = self.algebra.lift(fact.probability)
        case = self.where(fact.condition) * (1 + self.where(fact.event))
        return np.asarray(objects([fmpq(0), -p, 1 - p])[case])


def _require_small(atoms: int, facts: int) -> None:
    if atoms > limits.FACT_ATOMS:
        size = f"{limits.counted(atoms)} joint states, and the limit is {limits.FACT_ATOMS:,}"
    elif facts * (atoms + facts) > limits.FACT_CELLS:
        size = (
            f"{atoms:,} joint states. With {facts:,} facts, that is more than the limit of "
            f"{limits.FACT_CELLS:,} coefficients"
        )
    else:
        return
    message = (
        f"The facts and the question range over {size}. A network can state what is independent."
    )
    raise NoAnswerError.of("too-large", message)
