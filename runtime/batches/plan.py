"""A plan for many cases, whose evidence it is fed by column."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from uncertc.runtime.batches.columns import Fed
from uncertc.runtime.batches.winners import Winners
from uncertc.runtime.discrete.factors import Factors
from uncertc.runtime.discrete.marginals import Marginals
from uncertc.runtime.discrete.model import JointTable, Network
from uncertc.runtime.discrete.questions import (
    Question,
    Situation,
    best_targets,
    named_distribution,
    with_observed,
)
from uncertc.runtime.discrete.search import Search
from uncertc.runtime.formulas import Number, parameters_in
from uncertc.runtime.plan.arithmetic import Floats
from uncertc.runtime.plan.contraction import Contraction, Factor
from uncertc.runtime.plan.tree import Prices
from uncertc.runtime.propositions import variables_in
from uncertc.runtime.tables import Array, Table

_ANY_STATE = -1


class Shape(NamedTuple):
    """What a plan depends on, in a batch."""

    question: Question
    standing: tuple[tuple[int, int], ...]  # the states that every case shares
    certain: tuple[int, ...]  # variables whose column has a state in every case
    open: tuple[int, ...]  # variables whose column may have gaps or likelihoods
    swept: frozenset[str] = frozenset()


class Feed(NamedTuple):
    """A factor that differs by case: a table at the states of `variables`, or one's likelihood."""

    variables: tuple[int, ...]
    values: Array | None  # a row for each joint state; None if the column brings its own
    shape: tuple[int, ...]


class BatchPlan:
    """A certain variable is sliced out of its tables, and an open one gets a likelihood.

    With `indicators`, a certain variable that is in one table alone gets a likelihood too. That
    leaves the table's zeros and equal entries for a circuit to use.

    For a MAP, `plan` is the maximum, and `plans` goes on with the sums that it needs.
    """

    def __init__(
        self,
        model: Network | JointTable,
        shape: Shape,
        situation: Situation,
        floats: Floats,
        prices: Prices,
        indicators: bool,
    ) -> None:
        self.model, self.sizes, self.states = model, model.sizes, situation.states
        factors, keep, marginals = _factors(model, shape, situation)
        self.moving, sliced = _moving_and_sliced(factors, shape, indicators)
        self.feeds: list[Feed] = []
        items = [self._fed(factor, sliced, factors.sizes, floats) for factor in factors.items]
        used = {v for factor in factors.items for v in factor.scope}
        for v in sorted(used.intersection(shape.certain) - sliced):
            items.append(Factor((v,), None, len(self.feeds)))
            self.feeds.append(Feed((v,), np.eye(model.sizes[v]), (model.sizes[v],)))
        self.marginals, seen = Marginals(model, marginals), frozenset(self.states)
        self.winners: Winners | None = None
        if shape.question.goal == "best":
            self.winners = Winners(model, shape.question, situation, shape.certain)
            factors.items, chosen = items, (*self.winners.unseen, *shape.certain)
            self.plans = Search.of(factors, chosen, seen, prices=prices).plans
            self.rows = len(self.winners.unseen) + 2
        else:
            self.plans = [Contraction(items, factors.sizes, seen, keep, marginals, prices)]
            self.rows = int(self.plans[0].groups.sizes.sum()) + 1  # the shares, and their total
        self.plan = self.plans[0]

    def may_underflow(self, floats: Floats) -> bool:
        """Given only states and gaps. A term is a product of at most one cell from each table."""
        tables = [floats.lift(table) for plan in self.plans for table in plan.tables]
        tables += [feed.values for feed in self.feeds if feed.values is not None]
        least = math.prod(float(cells.min(initial=1, where=cells > 0)) for cells in tables)
        return least < Floats.TRUSTED_TOTAL

    def tables(self, columns: Mapping[int, Fed]) -> list[Any]:
        """The rows of each feed."""
        return [columns[by[0]].values if own is None else own for by, own, _ in self.feeds]

    def value(self, question: Question, shares: list[float], evidence: Mapping[int, int]) -> Any:
        """The answer for one case."""
        if self.winners:
            return self.winners.value(shares, evidence)
        if question.goal == "marginals":
            states = {**evidence, **self.states} if self.states else evidence
            return self.marginals.named(shares, self.marginals.certainties(states, 0.0, 1.0))
        if question.goal == "distribution":
            cells = with_observed(self.model, question.targets, self.states, shares[:-1], 0.0)
            return named_distribution(self.model, question.targets, cells)
        return shares[0] if question.goal == "probability" else math.log(shares[-1])

    def _fed(
        self, factor: Factor, sliced: set[int], sizes: Sequence[int], floats: Floats
    ) -> Factor:
        scope, table, _ = factor
        rest = tuple(v for v in scope if v not in sliced)
        shape = tuple(sizes[v] for v in rest)
        if table is None:
            self.feeds.append(Feed(scope, None, shape))
        elif by := tuple(v for v in scope if v in sliced):
            values = floats.lift(table).transpose([scope.index(v) for v in (*by, *rest)])
            self.feeds.append(Feed(by, values.reshape(-1, math.prod(shape)), shape))
        else:
            return factor
        return Factor(rest, None, len(self.feeds) - 1)


def _factors(
    model: Network | JointTable, shape: Shape, situation: Situation
) -> tuple[Factors, tuple[int, ...], list[int]]:
    """Those of the question, the variables that its table keeps, and those that get marginals."""
    question, known = shape.question, {*situation.states, *shape.certain}
    by_size = sorted(range(len(model.sizes)), key=model.sizes.__getitem__)  # as they are named
    marginals = [v for v in by_size if v not in known]
    marginals *= question.goal == "marginals"
    keep = tuple(v for v in question.targets if v not in known)
    seen = situation._replace(
        states={**dict.fromkeys(shape.certain, _ANY_STATE), **situation.states},
        likelihoods=dict.fromkeys(shape.open, Table.of([])),
    )
    if question.goal == "best":
        return Factors.of(model, best_targets(model, question, situation), seen), (), []
    factors = Factors.of(model, [*marginals, *keep, *variables_in(question.event)], seen)
    if question.goal == "probability":
        keep = (factors.indicator(question.event),)
    if question.goal != "loglik":
        factors.drop_detached([*keep, *marginals], known)
    return factors, keep, marginals


def _moving_and_sliced(
    factors: Factors, shape: Shape, indicators: bool
) -> tuple[list[Number], set[int]]:
    """The cells that depend on swept parameters, and the variables that are sliced out."""
    moving: dict[Number, None] = {}
    sliced = set(shape.certain)
    uses = Counter(v for factor in factors.items for v in factor.scope)
    for scope, table, origin in factors.items:
        cells = table.numbers.values() if table and shape.swept else ()
        if own := [n for n in cells if not shape.swept.isdisjoint(parameters_in(n))]:
            moving.update(dict.fromkeys(own))
            sliced -= set(scope)
        elif indicators and uses[origin] == 1:
            sliced.discard(origin)
    return list(moving), sliced
