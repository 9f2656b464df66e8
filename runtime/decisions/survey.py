"""`VOI(*)` with one open decision: the stages of all the candidates, from one plan.

A factor of ones over a candidate, the decision and what that knows changes no sum. The derivative
by it is the weight of each of its cells, and one backward pass gives that for every candidate.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from uncertc.runtime.decisions.stages import Agenda, Choices, Stage, units
from uncertc.runtime.discrete.questions import Question, Situation
from uncertc.runtime.discrete.separation import Paths
from uncertc.runtime.formulas import ONE, ZERO
from uncertc.runtime.plan.adjoints import Differentiated
from uncertc.runtime.plan.arithmetic import Semiring
from uncertc.runtime.plan.contraction import Factor
from uncertc.runtime.plan.plan import Layout
from uncertc.runtime.tables import Array, Table, joint_state, single_states


@dataclass(eq=False)
class Survey(Stage):
    """Its cases are those of each of `sights` in turn: its state, and then what is read.

    The selector is summed into a weight, a total utility and, if there are any, their magnitudes.
    """

    sights: Sequence[int]
    baseline: Stage  # the same choice, as things stand

    @classmethod
    def of(cls, agenda: Agenda, candidates: Sequence[int]) -> "Survey":
        """Without the candidates that are d-separated from the utilities at stake."""
        (baseline,), timeline = agenda.stages, agenda.timeline
        (d,), utilities = timeline.open, baseline.utilities
        history = agenda.histories[d]
        parents = tuple(p for utility in utilities for p in utility.parents)
        question = Question("separated", parents, given=(*history, d))
        reached = Paths(timeline.diagram, question, timeline.situation).reached()
        sights = [v for v in candidates if v in reached and v not in history]
        reads = agenda.choice(d, sights).reads
        factors = agenda.factors(utilities, [*reads, *sights], {})
        factors.drop_detached([len(factors.sizes) - 1, *reads, *sights], baseline.observed)
        return cls(d, reads, utilities, factors, baseline.observed, sights, baseline)

    @cached_property
    def starts(self) -> list[int]:
        """The first case of each sight, and then the end."""
        (known,), sizes = self.factors.model.group_sizes([self.reads]), self.factors.sizes
        return [0, *accumulate(known * sizes[v] for v in self.sights)]

    @cached_property
    def shape(self) -> tuple[int, int, int]:
        parts = (self.factors.sizes[-1] - 1) // len(self.utilities)
        return 1 + parts, self.starts[-1], self.baseline.shape[2]

    @cached_property
    def plan(self) -> Differentiated:
        assert self.decision is not None
        items, sizes = list(self.factors.items), [*self.factors.sizes, self.shape[0]]
        selector, part = len(sizes) - 2, len(sizes) - 1
        parts = -(-np.arange(sizes[selector]) // len(self.utilities))
        belongs = parts == np.arange(sizes[part])[:, None]
        items.append(Factor((part, selector), Table.of((ZERO, ONE), belongs.astype(np.intp))))
        for v in self.sights:
            scope = (part, v, *self.reads, self.decision)
            items.append(
                Factor(scope, Table.of([ONE], np.zeros([sizes[u] for u in scope], np.intp)))
            )
        plan = Differentiated(items, sizes, self.observed)
        plan.leaves = range(len(items) - len(self.sights), len(items))
        plan.cost = plan.plan.cost(backward=True)
        return plan

    def run(
        self, arithmetic: Semiring, situation: Situation, choices: Choices, memory: int | None
    ) -> Array:
        plan, supplied = self.plan, self.inputs(arithmetic, situation, choices)
        nodes = plan.forward(arithmetic, situation.states, supplied, True, memory=memory)
        adjoints = plan.adjoints(arithmetic, nodes, units(arithmetic)[1:])  # type: ignore[arg-type]
        return np.concatenate([move(adjoints[leaf]) for leaf, move in self._moves], axis=1)

    def usual(self, choices: Choices) -> Array:
        """For each case, the option that is taken without the sight."""
        assert self.decision is not None
        return choices[self.decision].take(self._usual_cases)

    @cached_property
    def _usual_cases(self) -> Array:
        sizes, cases = self.factors.sizes, np.arange(self.starts[-1])
        known = single_states(self.reads, cases, sizes)
        return np.broadcast_to(joint_state(self.baseline.reads, known, sizes), cases.shape)

    @cached_property
    def _moves(self) -> list[tuple[int, Callable[[Array], Array]]]:
        (parts, _, options), plan, moves = self.shape, self.plan.plan, []
        for leaf, cases in zip(self.plan.leaves, np.diff(self.starts).tolist(), strict=True):
            wanted = Layout(self.plan.factors[leaf].scope, (parts, cases, options))
            moves.append((leaf, plan.mover(plan.layouts[leaf], wanted)))
        return moves
