"""The sampling method: each query, from the runs of a particle filter."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.answers import Settings
from uncertc.runtime.propositions import holds
from uncertc.runtime.sampling.streams import refusal
from uncertc.runtime.steps import require_draws
from uncertc.runtime.tables import Array, joint_state, single_states
from uncertc.runtime.temporal.inference import Scope, choices, utility_parents
from uncertc.runtime.temporal.log import Log
from uncertc.runtime.temporal.model import Question
from uncertc.runtime.temporal.particles import (
    RUNS,
    Filter,
    Nodes,
    Particles,
    by_run,
    compacted,
    summary,
)
from uncertc.runtime.temporal.pinned import condition_of
from uncertc.runtime.temporal.stationary import LongRun, equilibrium, root_of

Rows = tuple[list[Array], list[Array]]  # for each target, its shares and their errors by step


class _Shares(NamedTuple):
    """How the weight of each node divides among some outcome of its particles."""

    nodes: Array
    outcomes: Array
    shares: Array

    @classmethod
    def of(cls, nodes: Array, outcomes: Array, shares: Array) -> "_Shares":
        size = int(outcomes.max()) + 1
        codes, count = compacted(nodes * size + outcomes, (int(nodes.max()) + 1) * size)
        example = np.empty(count, np.intp)
        example[codes] = np.arange(len(codes))
        return cls(nodes[example], outcomes[example], np.bincount(codes, shares))


class Estimates:
    def __init__(self, log: Log, settings: Settings) -> None:
        self.log, self.process, self.sizes = log, log.process, log.process.later.sizes
        self.filter = Filter(log.process, settings)
        self.drawn = RUNS * self.filter.particles

    @property
    def _unseen(self) -> float:
        return float(1 / self.drawn + self.filter.doubt)

    def _steps(self, scope: Scope) -> Iterator[tuple[Particles, Nodes, Array]]:
        require_draws(self.drawn * scope.count * len(scope.reach.variables))
        nodes, n = Nodes.start(), self.process.n
        kept = {v: self.sizes[v] for v in scope.reach.carried}
        for i in range(scope.count):
            particles = self.filter.advance(
                nodes, self.log, i, [*scope.reach.carried, *scope.targets]
            )
            for timed in (timed for timed in scope.timed if timed // n == i):
                particles.states[2 * n + timed] = particles.states[timed % n]
                kept[2 * n + timed] = self.sizes[timed % n]
            nodes, codes = particles.merged(kept)
            yield particles, nodes, codes

    def _last(self, scope: Scope) -> tuple[Nodes, Array]:
        nodes, total = Nodes.start(), np.zeros(RUNS)
        for particles, nodes, _ in self._steps(scope):  # noqa: B007
            total += particles.gains
        return nodes, total

    def _shares(self, runs: Array, certain: bool = False) -> tuple[Array, Array]:
        """A state that no particle had is not known to be impossible."""
        mean, error = summary(runs / runs.sum(axis=-1, keepdims=True))
        return mean, error * 0 if certain else np.hypot(error, self._unseen)

    def _rows(self, count: int, targets: Sequence[int]) -> Rows:
        limits.require_memory(16 * count * sum(self.sizes[v] for v in targets), self.log.memory)
        shares, errors = ([np.empty((count, self.sizes[v])) for v in targets] for _ in range(2))
        return shares, errors

    def filtered(self, scope: Scope) -> Rows:
        shares, errors = self._rows(scope.count - scope.skip, scope.targets)
        for i, (particles, _, _) in enumerate(self._steps(scope)):
            for k, v in enumerate(scope.targets if i >= scope.skip else ()):
                runs = by_run(
                    particles.runs, particles.states[v], np.exp(particles.logs), self.sizes[v]
                )
                shares[k][i - scope.skip], errors[k][i - scope.skip] = self._shares(
                    runs, v in self.log.step(i).states
                )
        return shares, errors

    def smoothed(self, scope: Scope) -> Rows:
        """Weight flows back from each node to the nodes that its particles came from."""
        shares, errors = self._rows(scope.count, scope.targets)
        history, nodes, held = [], Nodes.start(), 0
        for particles, nodes, codes in self._steps(scope):
            within = np.exp(particles.logs - nodes.logs[codes])
            outcomes = [particles.parents, *(particles.states[v] for v in scope.targets)]
            parts = [_Shares.of(codes, outcome, within) for outcome in outcomes]
            history.append((nodes.runs, parts))
            held += sum(24 * len(part.nodes) for part in parts)
            limits.require_memory(held, self.log.memory)
        weights = np.exp(nodes.logs)
        for i in reversed(range(scope.count)):
            runs, (parents, *parts) = history.pop()
            for k, (v, (own, states, part)) in enumerate(zip(scope.targets, parts, strict=True)):
                found = by_run(runs[own], states, weights[own] * part, self.sizes[v])
                shares[k][i], errors[k][i] = self._shares(found, v in self.log.step(i).states)
            earlier = len(history[-1][0]) if history else RUNS
            weights = np.bincount(
                parents.outcomes, weights[parents.nodes] * parents.shares, earlier
            )
        return shares, errors

    def loglik(self, scope: Scope) -> tuple[float, float]:
        """A run's likelihood is unbiased, so its logarithm falls short by half of its variance."""
        totals = self._last(scope)[1]
        (mean, error), shortfall = summary(totals), totals.var(ddof=1) / 2
        floor = self._unseen if self.log.observed else 0
        return float(mean + shortfall), math.hypot(error, shortfall / 2, floor)

    def chances(self, question: Question, scope: Scope) -> tuple[Array, Array]:
        """Of each joint state of the targets, or of the event failing and holding."""
        assert question.timed is not None
        (nodes, _), timed, n = self._last(scope), question.timed, self.process.n
        states = {v: nodes.states[2 * n + v] for v in scope.timed}
        sizes = {v: self.sizes[v % n] for v in timed.targets}
        outcomes = (
            joint_state(timed.targets, states, sizes) if sizes else holds(timed.event, states)
        )
        logs = np.where(holds(condition_of(timed), states), nodes.logs, -math.inf)
        weights = np.exp(logs - logs.max())
        runs = by_run(
            nodes.runs,
            np.broadcast_to(outcomes, len(logs)),
            weights,
            math.prod(sizes.values()) if sizes else 2,
        )
        if not np.log(runs.sum(axis=1)).std() < 0.5:
            raise refusal("Too few particles meet the condition.")
        return self._shares(runs)

    def utilities(self, question: Question, scope: Scope, number: Any) -> tuple[Any, Any]:
        nodes, values, errors = self._last(scope)[0], {}, {}
        for name, ahead in choices(question, self.log, scope.count):
            particles = self.filter.advance(nodes, ahead, 0, utility_parents(self.process))
            worth, span = np.zeros(len(particles.runs)), 0.0
            for _, parents, table in self.process.utilities:
                cells = table.spread(np.array(list(map(number, table.exact))))
                worth += cells[tuple(particles.states[v] for v in parents)]
                span += np.ptp(cells)
            mean, error = summary(np.bincount(particles.runs, worth * np.exp(particles.logs)))
            values[name], errors[name] = (
                float(mean),
                math.hypot(error, min(span, np.ptp(worth) or span) * self._unseen),
            )
        return values, errors

    def stationary(self, chain: LongRun) -> Rows:
        """Each run draws steps from every state, and solves the chain that it saw."""
        size, carried = chain.size, chain.carried
        if self.filter.particles < 20 * size:
            raise refusal(
                f"The long run of {size:,} states needs at least {20 * size * RUNS:,} samples."
            )
        runs, origins = np.divmod(np.arange(RUNS * size), size)
        nodes = Nodes(
            runs, single_states(carried, origins, self.sizes), np.full(len(runs), -math.log(size))
        )
        particles = self.filter.advance(nodes, self.log.after(1, {}), 0, [*carried, *chain.targets])

        def tables(keep: Sequence[int]) -> Array:
            width = math.prod(self.sizes[v] for v in keep)
            cells = particles.parents * width + joint_state(keep, particles.states, self.sizes)
            counts = np.bincount(cells, np.exp(particles.logs), len(runs) * width)
            counts = counts.reshape(RUNS, size, width)
            return np.asarray(counts / counts.sum(axis=2, keepdims=True))

        weights = []
        for matrix in tables(carried):
            if not np.isfinite(matrix).all() or (root := root_of(matrix > 0)) is None:
                raise refusal("Some transitions that the long run depends on were never drawn.")
            weights.append(equilibrium(matrix, root))
        found = [self._shares(np.einsum("rs,rsk->rk", weights, tables([v]))) for v in chain.targets]
        return [mean[None] for mean, _ in found], [error[None] for _, error in found]
