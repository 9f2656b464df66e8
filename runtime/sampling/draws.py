"""The author's own distributions in floats: drawn from, and evaluated, for many cases at once."""

import math
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import numpy as np

from uncertc.runtime.discrete.graph import relevant
from uncertc.runtime.discrete.model import Conditional, JointTable, Network, as_noisy_max
from uncertc.runtime.discrete.questions import Situation
from uncertc.runtime.parameters import Binding
from uncertc.runtime.plan.arithmetic import Wide, logarithms
from uncertc.runtime.propositions import Proposition, holds, variables_in
from uncertc.runtime.sampling.causes import Causes
from uncertc.runtime.tables import Array, Table

CHUNK, CHUNK_STATES = 1 << 14, 1 << 24  # draws at once, and states held at once

# For each variable its state in every case, or one integer if it is observed.
States: TypeAlias = dict[int, Any]


class TooWideError(Exception):
    """The tables that a kernel would need are too large."""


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
        steps = self.cumulative.shape[1]
        position = self._position(states, self.scope[:-1]) * steps
        start, u = position, rng.random(count)
        while steps := steps // 2:
            below = self.cumulative.take(position + (steps - 1)) <= u
            position = position + (below if steps == 1 else below * steps)
        return np.asarray(position - start)

    def _position(self, states: States, scope: tuple[int, ...]) -> Any:
        position = states[scope[0]] if scope else 0
        for v, size in zip(scope[1:], self.logs.shape[1:], strict=False):
            position = position * size + states[v]
        return position

    @cached_property
    def cumulative(self) -> Array:
        """A row for each case, padded with ones to a power of two."""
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

    def lacking(self, variables: Collection[int]) -> list[Source]:
        """The sources of all but `variables`."""
        return [source for v, source in self.sources.items() if v not in variables]

    def _source(self, network: Network, v: int, binding: Binding) -> Source:
        distribution = network.distributions[v]
        scope = (*distribution.parents, v)
        if isinstance(distribution, Conditional):
            return Tabled(scope, self.logs(distribution.table))
        return Causes(scope, as_noisy_max(distribution, network.variables[v]), binding)


def completed(
    states: States, sources: Iterable[Source], count: int, rng: np.random.Generator
) -> States:
    states = dict(states)
    for source in sources:
        states[source.scope[-1]] = source.draw(states, count, rng)
    return states


def joined(
    terms: Sequence[Term], scope: Sequence[int], sizes: Sequence[int], known: States
) -> Array:
    """The logarithm of their product, with an axis for each variable of `scope`."""
    shape = [sizes[v] for v in scope]
    states = {v: known[v] for term in terms for v in term.scope if v in known}
    states.update(zip(scope, np.indices(shape, sparse=True), strict=True))
    return np.broadcast_to(sum(term.log(states) for term in terms), shape)


def parts(scopes: Iterable[Iterable[int]], sizes: Sequence[int], most: float) -> list[list[int]]:
    """The positions of `scopes`, in groups whose tables join into one of `most` cells."""
    groups: list[tuple[set[int], list[int]]] = []
    for position, own in enumerate(map(set, scopes)):
        for scope, group in groups:
            both = scope | own
            if both in (scope, own) or math.prod(sizes[v] for v in both) <= most:
                scope |= both
                group.append(position)
                break
        else:
            groups.append((own, [position]))
    return [group for _, group in groups]


def relative(logs: Array, reference: Array) -> Array:
    """`logs - reference`, where a reference of minus infinity leaves minus infinity."""
    return np.asarray(logs - np.where(reference == -math.inf, 0.0, reference))


def cumulative(logs: Array, axis: int) -> Array:
    """Running probabilities along `axis`, ending at exactly 1 from the last possible state on."""
    sums = np.exp(relative(logs, logs.max(axis, keepdims=True))).cumsum(axis)
    total = sums.take([-1], axis)
    return np.asarray(np.divide(sums, total, out=np.ones_like(sums), where=total > 0))
