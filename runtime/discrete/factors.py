"""Lowering distributions and propositions to factors, never to a table of 2^n rows."""

import math
from collections.abc import Collection, Iterable

import numpy as np

from uncertc.runtime.discrete.graph import components, relevant
from uncertc.runtime.discrete.model import (
    Conditional,
    Gate,
    JointTable,
    Network,
    NoisyMax,
    as_noisy_max,
)
from uncertc.runtime.discrete.questions import Situation
from uncertc.runtime.formulas import ONE, ZERO, Number, remainder
from uncertc.runtime.plan.contraction import Factor
from uncertc.runtime.plan.order import elimination_order
from uncertc.runtime.propositions import Proposition, truth_table, variables_in
from uncertc.runtime.tables import Array, Table

# A proposition with a larger truth table is split over helper variables.
DIRECT_CELLS = 256


class Factors:
    """Factors in topological order, each with its child last.

    The helpers of a noisy variable's chain have its states. Others are Boolean, true first.
    """

    def __init__(self, model: Network | JointTable) -> None:
        self.model = model
        self.sizes = list(model.sizes)
        self.items: list[Factor] = []
        self.determined: dict[int, tuple[int, ...]] = {}  # helpers, and what they are functions of
        self._origin: int | Proposition | None = None  # the variable or proposition being lowered

    @classmethod
    def of(
        cls, model: Network | JointTable, targets: Iterable[int], situation: Situation
    ) -> "Factors":
        """Those that bear on the targets or the evidence. Likelihoods are supplied by each run."""
        factors = cls(model)
        if isinstance(model, JointTable):
            factors.items.append(Factor(tuple(range(len(model.variables))), model.table))
        else:
            for v in relevant(model, targets, situation):
                if v not in situation.intervened:
                    factors.add_variable(model, v, situation.states.get(v))
        for condition in situation.conditions:
            factors._origin = condition
            scope, truth = factors._truth(condition)
            factors._add(scope, (ZERO, ONE), truth)
        factors.items += [Factor((v,), None) for v in situation.likelihoods]
        factors._origin = None
        return factors

    def add_variable(self, network: Network, v: int, observed: int | None = None) -> None:
        distribution, variable = network.distributions[v], network.variables[v]
        self._origin = v
        match distribution:
            case Conditional(parents, table):
                self.items.append(Factor((*parents, v), table, v))
            case Gate(_, proposition):
                self._gate(proposition, v, variable.truth or 0)
            case _ if observed == network.absences[v]:
                self._absent_effect(as_noisy_max(distribution, variable))
            case _:
                self._chain(as_noisy_max(distribution, variable), v)

    def indicator(self, proposition: Proposition) -> int:
        """A new helper that is true exactly when the proposition holds."""
        helper = self._helper()
        self._gate(proposition, helper, 0)
        self.determined[helper] = self.items[-1].scope[:-1]
        return helper

    def drop_detached(self, targets: Collection[int], observed: Collection[int]) -> None:
        """Drop what evidence cuts off from the targets, unless it could make that impossible."""
        scopes = [[v for v in factor.scope if v not in observed] for factor in self.items]
        kept = []
        for group in components([*scopes, targets]):
            tables = [self.items[i].table for i in group if i < len(scopes)]
            if group[-1] == len(scopes) or not all(t is not None and t.positive for t in tables):
                kept += group[: len(tables)]
        self.items = [self.items[i] for i in sorted(kept)]

    def _helper(self, size: int = 2) -> int:
        self.sizes.append(size)
        return len(self.sizes) - 1

    def _add(self, scope: tuple[int, ...], cells: tuple[Number, ...], layout: Array) -> None:
        self.items.append(Factor(scope, Table.of(cells, np.asarray(layout, np.intp)), self._origin))

    def _gate(self, proposition: Proposition, v: int, truth: int) -> None:
        scope, holds = self._truth(proposition)
        self._add((*scope, v), (ZERO, ONE), holds[..., None] == (np.arange(2) == truth))

    def _truth(self, proposition: Proposition) -> tuple[tuple[int, ...], Array]:
        small = self._shrink(proposition)
        scope = variables_in(small)
        return scope, truth_table(small, scope, self.sizes)

    def _is_small(self, *propositions: Proposition) -> bool:
        scope = variables_in(*propositions)
        return len(scope) < 3 or math.prod(max(2, self.sizes[v]) for v in scope) <= DIRECT_CELLS

    def _shrink(self, proposition: Proposition) -> Proposition:
        """An equivalent proposition over few variables, with helpers for its parts (Tseitin)."""
        if self._is_small(proposition):
            return proposition
        first, *rest = (self._shrink(arg) for arg in proposition.args)
        if proposition.op == "not":
            return Proposition("not", (first,))
        for arg in rest:
            if not self._is_small(first, arg):
                first, arg = self._named(first), self._named(arg)
            pair = (*first.args, arg) if first.op == proposition.op else (first, arg)
            first = Proposition(proposition.op, pair)
        return first

    def _named(self, proposition: Proposition) -> Proposition:
        if len(variables_in(proposition)) < 2:
            return proposition
        return Proposition("is", variable=self.indicator(proposition), state=0)

    def _chain(self, noisy: NoisyMax, v: int) -> None:
        """A chain of helpers, each the highest draw of the leak and of the causes so far."""
        size, levels = len(noisy.rising), np.argsort(noisy.rising)
        links = [self._helper(size) for _ in noisy.causes] + [v]
        self._add((links[0],), noisy.leak, levels)
        # By whether the cause holds, the last link and this link: a position in `cells` below.
        last, this = levels[:, None], levels[None, :]
        stays = np.where(last == size - 1, 1, size + 1 + last)
        rows = np.array([this == last, (this > last) * (1 + this) + (this == last) * stays])
        for i, (cause, row) in enumerate(noisy.causes):
            scope, holds = self._truth(cause)
            at_most = (remainder(*row[level + 1 :]) for level in range(1, size - 1))
            cells = (ZERO, ONE, *row[1:], row[0], *at_most)
            self._add((*scope, links[i], links[i + 1]), cells, rows[holds.astype(int)])

    def _absent_effect(self, noisy: NoisyMax) -> None:
        """In its lowest state a noisy variable is a product, and ties no causes together."""
        self._add((), noisy.leak[:1], np.array(0))
        for cause, row in noisy.causes:
            scope, holds = self._truth(cause)
            self._add(scope, (ONE, row[0]), holds)


def rough_cells(model: Network | JointTable, targets: Iterable[int], situation: Situation) -> float:
    """The cells that a plan for these marginals touches, by one greedy order and no search."""
    factors, observed = Factors.of(model, targets, situation), situation.states
    scopes = ([v for v in factor.scope if v not in observed] for factor in factors.items)
    order = elimination_order(scopes, factors.sizes, ())
    return sum(order.cliques) if order else math.inf
