"""Choosing, caching and running the plans of one model, over any arithmetic."""

import math
from collections.abc import Callable, Hashable, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from uncertc.runtime import limits
from uncertc.runtime.answers import Settings
from uncertc.runtime.discrete.factors import Factors, rough_cells
from uncertc.runtime.discrete.graph import lineages, relevant
from uncertc.runtime.discrete.marginals import Marginals
from uncertc.runtime.discrete.model import JointTable, Network
from uncertc.runtime.discrete.questions import (
    Question,
    Situation,
    named_distribution,
    with_observed,
)
from uncertc.runtime.discrete.search import Search
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.plan.arithmetic import Arithmetic, Floats, Semiring, Weights
from uncertc.runtime.plan.contraction import Contraction, Watch
from uncertc.runtime.plan.maximum import Maxima, best_states
from uncertc.runtime.plan.means import Means
from uncertc.runtime.propositions import Proposition, variables_in
from uncertc.runtime.tables import Array

if TYPE_CHECKING:
    from uncertc.runtime.plan.slices import Estimate

CACHED_PLANS = 64
DEAR_PLAN, LONG_PLAN, PLANNING_COST = 5e9, 1e12, 2e5  # in multiply-adds; the last is for each step
SLOW_BOXED = 10_000_000  # multiply-adds

T = TypeVar("T")


class Recorder(Protocol):
    sliced: dict[Contraction, "Estimate"]

    def __call__(self, plan: Contraction, situation: Situation, arithmetic: Semiring) -> Watch: ...


class Engine:
    """Plans are cached by what is asked and which variables are observed, never by their states."""

    def __init__(self, model: Network | JointTable) -> None:
        self.model = model
        self._plans: dict[Hashable, Any] = {}
        self._absences = model.absences if isinstance(model, Network) else {}
        self._recorder: Recorder | None = None
        self._means = Means()

    def serving(self, settings: Settings, recorder: Recorder | None = None) -> "Engine":
        """The same engine with the same plans, within one call's means, and perhaps watched."""
        means = Means(settings.memory, settings.threads, settings.cluster, settings.announce)
        if recorder is None and means == self._means:
            return self
        engine = copy(self)
        engine._means, engine._recorder = means, recorder
        return engine

    def weights(self, plan: Contraction, situation: Situation, arithmetic: Semiring) -> Weights:
        likelihoods = list(situation.likelihoods.values())
        if sliced := self._sliced(plan, arithmetic):
            self._announce(plan, sliced.estimate)
            supplied = list(map(arithmetic.lift, likelihoods))
            values = sliced.run(arithmetic, situation.states, supplied, self._means)
            return Weights(values, [*plan.tables, *likelihoods])
        operations, announce = plan.cost.multiply_adds, self._means.announce
        if arithmetic.boxed and announce and SLOW_BOXED < operations <= limits.EXACT_OPERATIONS:
            announce(
                f"The plan takes {operations:,} multiply-adds of exact numbers: maybe minutes."
            )
        watch = self._recorder(plan, situation, arithmetic) if self._recorder else None
        return plan.weights(arithmetic, situation.states, likelihoods, watch, self._means.memory)

    def value(self, question: Question, situation: Situation, arithmetic: Arithmetic) -> Any:
        """The answer to a `P` or `loglik` question."""
        if question.goal == "marginals":
            return self.marginals(situation, arithmetic)
        if question.goal == "loglik":
            return arithmetic.log(self.total(situation, arithmetic))
        if question.goal == "probability":
            plan = self.event_plan(question.event, situation)
            return self._shares(plan, situation, arithmetic)[0]
        values = self.distribution(question.targets, situation, arithmetic)
        return named_distribution(self.model, question.targets, values)

    def distribution(
        self, targets: Sequence[int], situation: Situation, arithmetic: Arithmetic
    ) -> list[Any]:
        """The joint posterior of the targets, with the last one fastest."""
        shares = self._shares(self.table_plan(targets, situation), situation, arithmetic)
        return with_observed(self.model, targets, situation.states, shares, arithmetic.zero)

    def marginals(self, situation: Situation, arithmetic: Arithmetic) -> dict[str, dict[str, Any]]:
        plans, naming = self._marginal_work(situation, arithmetic)
        shares = [share for plan in plans for share in self._shares(plan, situation, arithmetic)]
        return naming.named(
            shares, naming.certainties(situation.states, arithmetic.zero, arithmetic.one)
        )

    def total(self, situation: Situation, arithmetic: Arithmetic) -> Any:
        """P(evidence)."""
        return arithmetic.total(self.weights(self.total_plan(situation), situation, arithmetic))

    def share(self, states: dict[int, int], situation: Situation, arithmetic: Arithmetic) -> Any:
        """P(states | evidence), for states that are possible."""
        whole = self.total(situation, arithmetic)
        return arithmetic.ratio(self.total(situation.fixing(states), arithmetic), whole)

    def best(self, targets: Sequence[int], situation: Situation, maxima: Maxima) -> list[int]:
        """The most probable joint states of the targets, given evidence that is possible."""
        unseen = [v for v in targets if v not in situation.states]
        search = self.search_plan(targets, situation)
        if sliced := self._sliced(search, maxima):
            self._announce(search.maximum, sliced.estimate)
            top, states = sliced.best(maxima, situation, unseen, self._means)
            _trust(top, maxima)
        else:
            nodes = self.maximise(search, situation, maxima, self._recorder)
            _trust(nodes[-1][0], maxima)
            states = best_states(search.maximum.plan, nodes, maxima, unseen)
        known = {**situation.states, **dict(zip(unseen, states, strict=True))}
        return [known[v] for v in targets]

    def maximise(
        self, search: Search, situation: Situation, maxima: Maxima, recorder: Recorder | None = None
    ) -> list[Array]:
        """Every node of the maximisation; the last is the weight of the best states."""
        summed, memory = [], self._means.memory
        for plan, soft, shape in search.sums:
            supplied = [situation.likelihoods[v] for v in soft]
            watch = recorder(plan, situation, maxima.sums) if recorder else None
            values = plan.weights(maxima.sums, situation.states, supplied, watch, memory).values
            summed.append(maxima.convert(values).reshape(shape))
        watch = recorder(search.maximum, situation, maxima) if recorder else None
        return search.maximum.forward(maxima, situation.states, summed, True, watch, memory)

    def total_plan(self, situation: Situation) -> Contraction:
        def build() -> Contraction:
            factors = Factors.of(self.model, (), situation)
            return Contraction(factors.items, factors.sizes, frozenset(situation.states))

        return self.cached("total", situation, build)

    def table_plan(self, targets: Sequence[int], situation: Situation) -> Contraction:
        """Over the targets that are not observed, right up to a positive constant."""
        unseen = tuple(v for v in targets if v not in situation.states)

        def build() -> Contraction:
            return _pruned(Factors.of(self.model, unseen, situation), situation, keep=unseen)

        return self.cached(("table", unseen), situation, build)

    def event_plan(self, event: Proposition, situation: Situation) -> Contraction:
        def build() -> Contraction:
            factors = Factors.of(self.model, variables_in(event), situation)
            return _pruned(factors, situation, keep=(factors.indicator(event),))

        return self.cached(("event", event), situation, build)

    def marginal_plans(self, situation: Situation, arithmetic: Semiring) -> list[Contraction]:
        return self._marginal_work(situation, arithmetic)[0]

    def _marginal_work(
        self, situation: Situation, arithmetic: Semiring
    ) -> tuple[list[Contraction], Marginals]:
        """One plan for all marginals or, where that is dear, several that each prune more."""
        memory = self._means.memory

        def plan_for(targets: list[int]) -> Contraction:
            return _pruned(Factors.of(self.model, targets, situation), situation, marginals=targets)

        def feasible(plan: Contraction) -> Contraction:
            if not self._sliced(plan, arithmetic) and (refusal := plan.refusal(arithmetic, memory)):
                raise refusal
            return plan

        def by_leaf(budget: float) -> list[Contraction]:
            plans, groups = [], lineages(self.model, situation)
            if budget > LONG_PLAN:  # the hardest first, so that any refusal comes at once
                groups.sort(key=lambda targets: -rough_cells(self.model, targets, situation))
            for targets in groups:
                plan = plan_for(targets)
                budget -= plan.cost.multiply_adds + PLANNING_COST * plan.cost.steps
                if budget < 0:  # the whole is cheaper, and may fit even if this does not
                    return []
                plans.append(feasible(plan))
            return plans

        def divisible() -> bool:
            """What leads to the evidence is in every plan."""
            pruned = len(self.model.sizes) - len(relevant(self.model, (), situation))
            return pruned > 0 and len(lineages(self.model, situation)) > 1

        def build() -> list[Contraction]:
            unseen = [v for v in range(len(self.model.sizes)) if v not in situation.states]
            try:
                whole = plan_for(unseen)
            except NoAnswerError:
                if not divisible():
                    raise
                return by_leaf(math.inf)
            dear = whole.cost.multiply_adds
            if dear > DEAR_PLAN and divisible() and (plans := by_leaf(dear)):
                return plans
            try:
                return [feasible(whole)]
            except NoAnswerError:
                if not divisible():
                    raise
                return by_leaf(math.inf)

        def named() -> tuple[list[Contraction], Marginals]:
            plans = build()
            return plans, Marginals(self.model, [v for plan in plans for v in plan.marginals])

        return self.cached(("marginals", arithmetic.cell_bytes, memory), situation, named)

    def search_plan(self, targets: Sequence[int], situation: Situation) -> Search:
        def build() -> Search:
            return Search.of(
                Factors.of(self.model, targets, situation), targets, frozenset(situation.states)
            )

        return self.cached(("best", tuple(targets)), situation, build)

    def _sliced(self, work: Contraction | Search, arithmetic: Any) -> Any:
        """Its SlicedSum or SlicedSearch, if it is in doubles and too large to run whole."""
        need, memory = work.need(arithmetic), self._means.memory
        if arithmetic.boxed or (limit := limits.exceeded(need, memory)) is None:
            return None
        from uncertc.runtime.discrete.sliced_search import SlicedSearch
        from uncertc.runtime.plan.slices import SlicedSum, beyond_slicing

        # What is available wavers. The slices, and so the last digits, should not waver with it.
        steady = memory or 1 << limit.bit_length() - 1
        plans = work.plans if isinstance(work, Search) else [work]
        key = type(getattr(arithmetic, "sums", arithmetic))
        known, sliced = plans[0].slicings.get(key, (0, None))
        if known != steady:
            kind: Any = SlicedSearch if isinstance(work, Search) else SlicedSum
            sliced = kind.of(work, arithmetic, steady)
            plans[0].slicings[key] = steady, sliced
        if sliced is None:
            largest = max(plan.cost.largest_cells for plan in plans)
            raise beyond_slicing(need, largest, limit, memory)
        return sliced

    def _announce(self, plan: Contraction, estimate: "Estimate") -> None:
        if self._means.announce:
            self._means.announce(str(estimate))
        if self._recorder:
            self._recorder.sliced[plan] = estimate

    def _shares(self, plan: Contraction, situation: Situation, arithmetic: Arithmetic) -> list[Any]:
        return arithmetic.normalise(self.weights(plan, situation, arithmetic), plan.groups)

    def cached(self, purpose: Hashable, situation: Situation, build: Callable[[], T]) -> T:
        states = situation.states
        absent = frozenset(self._absences.items() & states.items())
        key = purpose, frozenset(states), tuple(situation.likelihoods), absent, *situation[2:]
        plan: T | None = self._plans.pop(key, None)
        if plan is None:
            plan = build()
            for oldest in list(self._plans)[: 1 - CACHED_PLANS]:
                self._plans.pop(oldest, None)
        self._plans[key] = plan
        return plan


def _trust(top: float, maxima: Maxima) -> None:
    """Raises FloatingPointError if the best weight is too small for its sums to be in doubles."""
    if isinstance(maxima.sums, Floats):
        maxima.sums.trust(math.exp(min(top, 0)))


def _pruned(
    factors: Factors, situation: Situation, keep: Sequence[int] = (), marginals: Sequence[int] = ()
) -> Contraction:
    observed = frozenset(situation.states)
    factors.drop_detached([*keep, *marginals], observed)
    return Contraction(factors.items, factors.sizes, observed, keep, marginals)
