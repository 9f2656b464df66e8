"""Lowering a diagram to one plan for each decision, from the last to the first.

Once the later decisions follow their policies, they are ordinary variables, and the worth of each
option is a sum of products (Lauritzen and Nilsson, 2001). Utilities add rather than multiply, so
one more variable, the selector, says which of them is in the product. Its first state has none, and
gives the probability.
"""

import math
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeAlias

import numpy as np

from uncertc.runtime.decisions.model import Inquiry
from uncertc.runtime.decisions.timeline import Timeline
from uncertc.runtime.discrete.factors import Factors
from uncertc.runtime.discrete.graph import ancestors, components
from uncertc.runtime.discrete.model import Utility
from uncertc.runtime.discrete.questions import Situation
from uncertc.runtime.formulas import ONE, ZERO
from uncertc.runtime.plan.arithmetic import WIDE, Semiring
from uncertc.runtime.plan.contraction import Contraction, Factor
from uncertc.runtime.tables import Array, Table

# For each decision, its option in each joint state of what its stage reads.
Choices: TypeAlias = dict[int, Array]


@lru_cache(maxsize=4)
def units(arithmetic: Semiring) -> Array:
    """Its zero and its one."""
    return arithmetic.lift(Table.of((ZERO, ONE)))


class _WithMagnitudes(Table):
    """Positions past the last cell are the cells again, without their signs."""

    def spread(self, cells: Array) -> Array:
        unsigned = cells.copy()
        signed = unsigned["mantissa"] if cells.dtype == WIDE else unsigned
        np.abs(signed, out=signed)
        return super().spread(np.concatenate([cells, unsigned]))


@dataclass(eq=False)
class Stage:
    """The worth of each option of `decision`, in each case of what it `reads`."""

    decision: int | None
    reads: tuple[int, ...]
    utilities: Sequence[Utility]
    factors: Factors  # the selector is their last variable
    observed: frozenset[int]

    @cached_property
    def shape(self) -> tuple[int, int, int]:
        """The states of the selector, the cases and the options."""
        sizes = self.factors.sizes
        options = 1 if self.decision is None else sizes[self.decision]
        return sizes[-1], math.prod(sizes[v] for v in self.reads), options

    @cached_property
    def plan(self) -> Contraction:
        items, sizes = self.factors.items, self.factors.sizes
        keep = (len(sizes) - 1, *self.reads, *([] if self.decision is None else [self.decision]))
        used = {v for factor in items for v in factor.scope}
        idle = [Factor((v,), Table.of([ONE] * sizes[v])) for v in keep if v not in used]
        return Contraction([*items, *idle], sizes, self.observed, keep)

    @cached_property
    def supplied(self) -> list[tuple[int, list[int]]]:
        """The variable and the shape of each likelihood and each later policy."""
        scopes = [factor.scope for factor in self.factors.items if factor.table is None]
        return [(scope[-1], [self.factors.sizes[v] for v in scope]) for scope in scopes]

    def chances(self, variables: Sequence[int]) -> "Stage":
        """One without utilities, in which `variables` divide each case further."""
        factors, selector = copy(self.factors), len(self.factors.sizes) - 1
        factors.items = [factor for factor in factors.items if selector not in factor.scope]
        factors.sizes = [*factors.sizes[:-1], 1]
        return Stage(self.decision, (*self.reads, *variables), (), factors, self.observed)

    def run(
        self, arithmetic: Semiring, situation: Situation, choices: Choices, memory: int | None
    ) -> Array:
        """An array of `shape`, right up to a positive constant for each case."""
        arrays = self.inputs(arithmetic, situation, choices)
        nodes = self.plan.forward(arithmetic, situation.states, arrays, retain=False, memory=memory)
        root: Array = nodes[-1]
        return root.reshape(self.shape)

    def inputs(self, arithmetic: Semiring, situation: Situation, choices: Choices) -> list[Array]:
        arrays = []
        for v, shape in self.supplied:
            if v in choices:
                taken = choices[v][:, None] == np.arange(shape[-1])
                arrays.append(units(arithmetic).take(taken).reshape(shape))  # type: ignore[arg-type]
            else:
                arrays.append(arithmetic.lift(situation.likelihoods[v]))
        return arrays


class Agenda:
    """The `stages` that choose, last decision first, and the `outcome` of following them.

    With `magnitudes`, selectors go on to each utility's absolute value, which bounds its rounding.
    """

    def __init__(
        self, timeline: Timeline, inquiry: Inquiry, seen: Sequence[int], magnitudes: bool
    ) -> None:
        self.timeline, self.seen, self._magnitudes = timeline, seen, magnitudes
        self._observed = frozenset(timeline.situation.states)
        self.histories = timeline.histories(seen)
        self.reads: dict[int, tuple[int, ...]] = {}
        self.stages: list[Stage] = []
        asked = inquiry.targets[0] if inquiry.goal == "EU" else None
        for d in reversed(timeline.open):
            if d != asked:
                self.stages.append(self.choice(d))
                self.reads[d] = self.stages[-1].reads
        utilities = timeline.diagram.utilities
        if inquiry.goal == "VOI":  # sunk costs cancel, and would only take digits with them
            utilities = self._utilities_of(timeline.waits_for)
        factors = self.factors(utilities, (), self.reads)
        factors.drop_detached([len(factors.sizes) - 1], self._observed)
        self.outcome = Stage(asked, (), utilities, factors, self._observed)

    def tree(self) -> Stage:
        """The leaves of the decision tree: the last decision with all that it knows."""
        last, utilities = self.timeline.open[-1], self.outcome.utilities
        history = self.histories[last]
        factors = self.factors(utilities, history, {})
        return Stage(last, history, utilities, factors, self._observed)

    def _utilities_of(self, effects: Mapping[int, int]) -> tuple[Utility, ...]:
        utilities = self.timeline.diagram.utilities
        return tuple(u for u in utilities if any(p in effects for p in u.parents))

    def choice(self, d: int, sights: Sequence[int] = ()) -> Stage:
        """It reads only what is not d-separated, by the rest, from the utilities it can change.

        That holds even if some of `sights` are seen too.
        """
        history, observed = self.histories[d], self._observed
        utilities = self._utilities_of(self.timeline.effects([d], self.reads))
        later = {e: reads for e, reads in self.reads.items() if e != d}
        factors = self.factors(utilities, [*history, *sights], later)
        known = {d, *history, *observed}
        scopes = [set(factor.scope) - known for factor in factors.items]
        _, *linked = components([[len(factors.sizes) - 1], *scopes])[0]
        factors.items = [factors.items[i - 1] for i in linked]
        used = {v for factor in factors.items for v in factor.scope}
        return Stage(d, tuple(v for v in history if v in used), utilities, factors, observed)

    def factors(
        self,
        utilities: Sequence[Utility],
        history: Sequence[int],
        later: Mapping[int, Sequence[int]],
    ) -> Factors:
        """`later` has what each decision that follows a policy reads, last decision first."""
        diagram, situation = self.timeline.diagram, self.timeline.situation
        targets = [*history, *(p for utility in utilities for p in utility.parents)]
        policies, needed = [], ancestors(diagram, targets, situation.intervened)
        for d, reads in later.items():
            if d in needed:
                targets += reads
                needed |= ancestors(diagram, set(reads) - needed, situation.intervened)
                policies.append(Factor((*reads, d), None))
        uncaused = situation._replace(intervened=situation.intervened | diagram.decisions)
        factors = Factors.of(diagram, targets, uncaused)
        factors.items += policies
        selector, count = len(factors.sizes), len(utilities)
        factors.sizes.append(1 + count * (1 + self._magnitudes))
        for i, (_, parents, table) in enumerate(utilities):
            cells = [ONE, *table.exact]
            layout = np.zeros((factors.sizes[selector], *table.layout.shape), np.intp)
            layout[1 + i] = table.layout + 1
            if self._magnitudes:
                layout[1 + count + i] = layout[1 + i] + len(cells)
            kind = _WithMagnitudes if self._magnitudes else Table
            factors.items.append(Factor((selector, *parents), kind.of(cells, layout)))
        return factors
