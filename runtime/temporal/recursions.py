"""The forward and backward recursions, a step's plan at a time (Murphy, 2002, section 3.4)."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.batches.runners import dense_time
from uncertc.runtime.formulas import ONE, ZERO
from uncertc.runtime.steps import require_time
from uncertc.runtime.tables import Array, Table
from uncertc.runtime.temporal.log import Log, Step, impossible_at
from uncertc.runtime.temporal.notes import Notes, Payoff
from uncertc.runtime.temporal.scaled import Calculator, Scaled
from uncertc.runtime.temporal.slices import Shape, Slices

STEP_TIME = 25_000  # nanoseconds, beside the plan's own


class Belief(NamedTuple):
    """The chance of the evidence so far, with each joint state of what the next step reads."""

    scope: tuple[int, ...]
    weights: Scaled
    states: dict[int, int]  # what the next step reads and is observed


class Recursions:
    def __init__(
        self,
        slices: Slices,
        log: Log,
        calculator: Calculator,
        carried: Sequence[int],
        notes: Notes | None = None,
    ) -> None:
        self.notes = notes
        self.slices, self.log, self.calculator, self.carried = slices, log, calculator, carried
        self.process, self.sizes = slices.process, slices.process.later.sizes
        self._zero, self._one = calculator.number(ZERO), calculator.number(ONE)
        # A gap in a sensor is a likelihood of ones, so that patterns of gaps need no more plans.
        self._gappy = {
            v: np.eye(self.sizes[v] + 1, self.sizes[v], dtype=int)
            for v in log.observed
            if v not in carried
            and calculator.dtype is float
            and not log.is_known_throughout(v, log.length)
        }

    def step(self, i: int) -> Step:
        """With its likelihoods lifted."""
        number, states, given = self.log.step(i)
        calculator, soft = self.calculator, dict[int, Any]()
        for v in self._gappy if len(self._gappy) > 2 and i < self.log.length else ():
            chosen = self._gappy[v][states.pop(v)] if v in states else np.ones(self.sizes[v])
            soft[v] = Scaled(chosen * 1.0)
        for v, finding in given.items():
            lifts = isinstance(finding, Table)
            soft[v] = (
                calculator.likelihood(finding)
                if lifts
                else calculator.densities(self.log, v, finding)
            )
        return Step(number, states, soft)

    def run(
        self,
        step: Step,
        past: Belief | None,
        future: Belief | None = None,
        keep: Sequence[int] = (),
        marginals: Sequence[int] = (),
        from_past: bool = True,
        repeats: int = 0,
    ) -> Scaled:
        """Unless `from_past`, only the past's observed states count, and not its weights.

        Refuses if there is no time for `repeats` such runs.
        """
        n, states, messages = self.process.n, step.states, []
        if past:
            states = states | {v + n: state for v, state in past.states.items()}
            messages += [(tuple(v + n for v in past.scope), past.weights)] * from_past
        if future:
            messages.append((future.scope, future.weights))
        scopes = tuple(scope for scope, _ in messages)
        plan = self.slices.plan(
            Shape(
                step.number == 1,
                frozenset(states),
                tuple(step.soft),
                scopes,
                tuple(keep),
                tuple(marginals),
            )
        )
        if repeats:
            require_time(repeats * (STEP_TIME + dense_time(plan)) / 1e9)
        supplied = [*step.soft.values(), *(weights for _, weights in messages)]
        result = self.calculator.run(plan, states, supplied, self.log.memory)
        if result is None:
            raise impossible_at(step.number)
        return (
            result
            if marginals
            else Scaled(result.values.reshape([self.sizes[v] for v in keep]), result.exponent)
        )

    def advance(self, step: Step, past: Belief | None, repeats: int = 0) -> Belief:
        scope = tuple(v for v in self.carried if v not in step.states)
        known = {v: step.states[v] for v in self.carried if v in step.states}
        if past is None or scope != past.scope:
            self._require_room(scope)
        belief = Belief(scope, self.run(step, past, keep=scope, repeats=repeats), known)
        if self.notes and step.number in self.notes.wanted:
            self.notes.beliefs[step.number] = belief
        return belief

    def _require_room(self, scope: Sequence[int]) -> None:
        """Planning takes the longer the larger the belief, so this is asked first."""
        size = math.prod(self.sizes[v] for v in scope)
        advice = (
            f"The unobserved variables that the next step reads have {limits.counted(size)} joint "
            "states. Observe more of them, or use --method sample."
        )
        limits.require_memory(16 * size, self.log.memory, advice)

    def retreat(self, step: Step, past: Belief, future: Belief | None) -> Belief:
        """The likelihood of the evidence from this step on, over the scope of the past."""
        keep = [v + self.process.n for v in past.scope]
        return past._replace(weights=self.run(step, past, future, keep, from_past=False))

    def forwards(
        self, count: int, past: Belief | None = None, passes: int = 1
    ) -> Iterator[tuple[Step, Belief | None, Belief]]:
        """Each step, between its beliefs. The second tells whether there is time for `passes`."""
        for i in range(count):
            belief = self.advance(step := self.step(i), past, count * passes * (i == 1))
            yield step, past, belief
            past = belief

    def last(self, count: int, passes: int = 1) -> Belief | None:
        belief = None
        for _, _, belief in self.forwards(count, passes=passes):  # noqa: B007
            pass
        return belief

    def marginals(
        self, step: Step, past: Belief | None, future: Belief | None, targets: Sequence[int]
    ) -> Iterator[Array]:
        unseen = [v for v in targets if v not in step.states]
        if unseen:
            weights = self.calculator.plain(self.run(step, past, future, marginals=unseen))
            weights = weights / weights[: self.sizes[unseen[0]]].sum()
        start = 0
        for v in targets:
            if v in step.states:
                yield np.where(np.arange(self.sizes[v]) == step.states[v], self._one, self._zero)
            else:
                yield weights[start : (start := start + self.sizes[v])]

    def filtered(
        self, count: int, targets: Sequence[int], skip: int = 0, past: Belief | None = None
    ) -> list[Array]:
        """For each target, a row for each of `count` steps but the first `skip`."""
        found = self._room(count - skip, targets)
        for i, (step, before, _) in enumerate(self.forwards(count, past, passes=3)):
            if i >= skip:
                shares = self.marginals(step, before, None, targets)
                for rows, row in zip(found, shares, strict=True):
                    rows[i - skip] = row
        return found

    def smoothed(self, count: int, targets: Sequence[int]) -> list[Array]:
        found, pasts = self._room(count, targets), list[Belief | None]([None])
        for i, (_, _, belief) in enumerate(self.forwards(count, passes=4)):
            pasts.append(belief)
            if i == 0:
                limits.require_memory(count * (belief.weights.values.nbytes + 400), self.log.memory)
        future = None
        for i in reversed(range(count)):
            step, past = self.step(i), pasts[i]
            for rows, row in zip(found, self.marginals(step, past, future, targets), strict=True):
                rows[i] = row
            if past:
                future = self.retreat(step, past, future)
                if self.notes and i in self.notes.wanted:
                    self.notes.futures[i] = future
        return found

    def _room(self, count: int, targets: Sequence[int]) -> list[Array]:
        limits.require_memory(8 * count * sum(self.sizes[v] for v in targets), self.log.memory)
        return [np.empty((count, self.sizes[v]), self.calculator.dtype) for v in targets]

    def expected_utility(self, past: Belief) -> Any:
        """At the first step of the log."""
        calculator, step, n = self.calculator, self.step(0), self.process.n
        known, total = step.states | {v + n: s for v, s in past.states.items()}, self._zero
        for utility in self.process.utilities:
            _, parents, table = utility
            cells = np.array(list(map(calculator.number, table.exact)), calculator.dtype)
            values = table.spread(cells)[(*(known.get(v, slice(None)) for v in parents), ...)]
            hidden = tuple(v for v in parents if v not in known)
            weights = calculator.plain(self.run(step, past, keep=hidden))
            total = total + (expected := np.sum(weights * values) / np.sum(weights))
            if self.notes:
                self.notes.payoffs.append(Payoff(utility, hidden, values, expected))
        return total
