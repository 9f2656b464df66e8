"""The author's own distributions in floats: drawn from, and evaluated, for many cases at once."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import numpy as np

from uncertc.runtime.discrete.graph import relevant
from uncertc.runtime.discrete.model import Conditional, Gate, JointTable, Network, NoisyOr
from uncertc.runtime.discrete.questions import Situation
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.formulas import ONE, ZERO, Number, log_of
from uncertc.runtime.parameters import Binding
from uncertc.runtime.plan.arithmetic import Wide, logarithms
from uncertc.runtime.propositions import Proposition, holds, variables_in
from uncertc.runtime.tables import Array, Table

CHUNK, CHUNK_STATES = 1 << 14, 1 << 24  # draws at once, and states held at once

# For each variable its state in every case, or one integer if it is observed.
States: TypeAlias = dict[int, Any]


class Term(Protocol):
    """One factor of the joint probability."""

    @property
    def scope(self) -> tuple[int, ...]: ...

    def log(self, states: States) -> Any:
        """Its logarithm in each case."""

    def extremes(self, observed: States) -> tuple[float, float]:
        """Bounds on that logarithm over all cases that agree with `observed`."""


class Source(Term, Protocol):
    """The distribution of the last variable of its scope, given the others."""

    def draw(self, states: States, count: int, rng: np.random.Generator) -> Array: ...


class Tabled:
    def __init__(self, scope: tuple[int, ...], logs: Array) -> None:
        self.scope, self.logs = scope, np.ascontiguousarray(logs).reshape(logs.shape)

    def log(self, states: States) -> Any:
        return self.logs.take(self._position(states, self.scope))

    def extremes(self, observed: States) -> tuple[float, float]:
        part = self.logs[tuple(observed.get(v, slice(None)) for v in self.scope)]
        return part.min(), part.max()

    def draw(self, states: States, count: int, rng: np.random.Generator) -> Array:
        """Binary search in each case's row of cumulative probabilities."""
        steps = self._cumulative.shape[1]
        position = self._position(states, self.scope[:-1]) * steps
        start, u = position, rng.random(count)
        while steps := steps // 2:
            below = self._cumulative.take(position + (steps - 1)) <= u
            position = position + (below if steps == 1 else below * steps)
        return np.asarray(position - start)

    def _position(self, states: States, scope: tuple[int, ...]) -> Any:
        position = states[scope[0]] if scope else 0
        for v, size in zip(scope[1:], self.logs.shape[1:], strict=False):
            position = position * size + states[v]
        return position

    @cached_property
    def _cumulative(self) -> Array:
        size = self.logs.shape[-1]
        padded = np.ones((self.logs.size // size, 1 << max(size - 1, 1).bit_length()))
        padded[:, :size] = cumulative(self.logs.reshape(-1, size), axis=1)
        return padded


class Requirement:
    """A proposition that has to hold."""

    def __init__(self, proposition: Proposition) -> None:
        self.proposition, self.scope = proposition, variables_in(proposition)

    def log(self, states: States) -> Any:
        return np.where(holds(self.proposition, states), 0.0, -math.inf)

    def extremes(self, observed: States) -> tuple[float, float]:
        return -math.inf, 0.0


class Causes:
    """A noisy-OR. A gate is one too, with a single certain cause and no leak."""

    def __init__(
        self, scope: tuple[int, ...], truth: int, noisy: NoisyOr, binding: Binding
    ) -> None:
        def log_miss(weight: Number) -> float:
            value = binding.value(weight)
            if 0 < value < 1e-300:
                raise NoAnswerError.of(
                    "sampler-refused", "A noisy-OR weight is below 1e-300. Use --method exact."
                )
            return math.log1p(-value) if value < 0.5 else log_of(1 - value)

        self.scope, self.truth, self.leak = scope, truth, log_miss(noisy.leak)
        self.causes = [(cause, log_miss(weight)) for cause, weight in noisy.causes]

    def log(self, states: States) -> Any:
        false = self._log_false(states)
        return np.where(states[self.scope[-1]] == self.truth, _log_complement(false), false)

    def extremes(self, observed: States) -> tuple[float, float]:
        false = np.array([self.leak + sum(miss for _, miss in self.causes), self.leak])
        by_state = {self.truth: _log_complement(false), 1 - self.truth: false}
        own = observed.get(self.scope[-1])
        reach = np.concatenate(list(by_state.values())) if own is None else by_state[own]
        return reach.min(), reach.max()

    def draw(self, states: States, count: int, rng: np.random.Generator) -> Array:
        true = rng.random(count) < -np.expm1(self._log_false(states))
        return np.where(true, self.truth, 1 - self.truth)

    def _log_false(self, states: States) -> Any:
        return sum((np.where(holds(c, states), miss, 0.0) for c, miss in self.causes), self.leak)


class Problem:
    """What a sampler needs of a model and its evidence. `sources` are in topological order."""

    def __init__(
        self,
        model: Network | JointTable,
        targets: Sequence[int],
        situation: Situation,
        binding: Binding,
    ) -> None:
        self.model, self.situation, self._wide = model, situation, Wide(binding)
        self.observed: States = dict(situation.states)
        self.sources: dict[int, Source] = {}
        if isinstance(model, JointTable):
            logs = self.logs(model.table)
            for v in reversed(range(logs.ndim)):  # the chain rule
                margin = np.logaddexp.reduce(logs, axis=-1)
                self.sources[v] = Tabled(tuple(range(v + 1)), relative(logs, margin[..., None]))
                logs = margin
            self.sources = dict(reversed(self.sources.items()))
        else:
            for v in relevant(model, targets, situation):
                if v not in situation.intervened:
                    self.sources[v] = self._source(model, v, binding)
        self.chunk = max(256, min(CHUNK, CHUNK_STATES // (len(self.sources) + 1)))
        self.findings: list[Term] = [
            *(Tabled((v,), self.logs(table)) for v, table in situation.likelihoods.items()),
            *map(Requirement, situation.conditions),
        ]

    def logs(self, table: Table) -> Array:
        return logarithms(self._wide.lift(table))

    def complete(self, states: States, count: int, rng: np.random.Generator) -> States:
        """`states`, with every variable that it lacks drawn from its own distribution."""
        states = dict(states)
        for v, source in self.sources.items():
            if v not in states:
                states[v] = source.draw(states, count, rng)
        return states

    def _source(self, network: Network, v: int, binding: Binding) -> Source:
        distribution = network.distributions[v]
        scope = (*distribution.parents, v)
        if isinstance(distribution, Conditional):
            return Tabled(scope, self.logs(distribution.table))
        if isinstance(distribution, Gate):
            distribution = NoisyOr(distribution.parents, ((distribution.proposition, ONE),), ZERO)
        return Causes(scope, network.variables[v].truth or 0, distribution, binding)


def relative(logs: Array, reference: Array) -> Array:
    """`logs - reference`, where a reference of minus infinity leaves minus infinity."""
    return np.asarray(logs - np.where(reference == -math.inf, 0.0, reference))


def cumulative(logs: Array, axis: int) -> Array:
    """Running probabilities along `axis`, ending at exactly 1 from the last possible state on."""
    sums = np.exp(relative(logs, logs.max(axis, keepdims=True))).cumsum(axis)
    total = sums.take([-1], axis)
    return np.asarray(np.divide(sums, total, out=np.ones_like(sums), where=total > 0))


def _log_complement(log: Any) -> Any:
    with np.errstate(divide="ignore"):
        return np.log(-np.expm1(log))
