"""Noisy-OR, noisy-MAX and gates for the samplers, worked out cause by cause."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, reduce
from itertools import accumulate
from operator import add
from typing import Any

import numpy as np

from uncertc.runtime.discrete.model import NoisyMax
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.formulas import Number, log_of
from uncertc.runtime.parameters import Binding
from uncertc.runtime.propositions import Proposition, holds, variables_in
from uncertc.runtime.tables import Array


class Causes:
    """A noisy-MAX, as a noisy-OR for each level but the lowest: the highest that fires is taken.

    A miss is the logarithm of the chance not to draw a level, given no higher one. Lists of them
    run from the top level down.
    """

    def __init__(self, scope: tuple[int, ...], noisy: NoisyMax, binding: Binding) -> None:
        self.scope, self.falling = scope, np.array(noisy.rising[::-1])
        self.leak = _misses(noisy.leak, binding)
        self.causes = [(cause, _misses(row, binding)) for cause, row in noisy.causes]

    def log(self, states: Mapping[int, Any]) -> Any:
        return self.log_given(self._joint_misses(states), states)

    def log_given(self, misses: Sequence[Any], states: Mapping[int, Any]) -> Any:
        """`log`, from the sums of the misses of the leak and of the causes that hold."""
        *higher, logs = _level_logs(misses, misses)
        for state, own in zip(self.falling, higher, strict=False):
            logs = np.where(states[self.scope[-1]] == state, own, logs)
        return logs

    def extremes(self, observed: Mapping[int, Any]) -> tuple[float, float]:
        every = np.sum([self.leak, *(misses for _, misses in self.causes)], axis=0).tolist()
        own = observed.get(self.scope[-1])
        reach = slice(None) if own is None else self.falling == own
        lows, highs = _level_logs(every, self.leak), _level_logs(self.leak, every)
        return np.array(lows)[reach].min(), np.array(highs)[reach].max()

    def draw(self, states: Mapping[int, Any], count: int, rng: np.random.Generator) -> Array:
        u, drawn = rng.random(count), np.zeros(count, np.intp)
        for below in accumulate(self._joint_misses(states)):
            drawn += u >= -np.expm1(below)
        return self.falling.take(drawn)

    def _joint_misses(self, states: Mapping[int, Any]) -> list[Any]:
        return reduce(_added, (_while_held(*cause, states) for cause in self.causes), self.leak)

    @cached_property
    def readers(self) -> dict[int, list[int]]:
        """For each variable, the positions of the causes that name it."""
        readers: dict[int, list[int]] = {}
        for position, (cause, _) in enumerate(self.causes):
            for v in variables_in(cause):
                readers.setdefault(v, []).append(position)
        return readers


class Running:
    """The logarithm of a noisy variable's probability, for states that change a few at a time.

    The misses are summed in a binary tree, so a change costs only the path from its cause to the
    root. Subtracting from one total would be quicker, but would lose small weights and true zeros.
    """

    def __init__(self, noisy: Causes) -> None:
        self._noisy, self._first_leaf = noisy, len(noisy.causes)
        self._sums: dict[int, list[Any]] = {}

    def forget(self, changed: Iterable[int]) -> None:
        for v in changed:
            for position in self._noisy.readers.get(v, ()):
                node = self._first_leaf + position
                while node := node // 2:
                    self._sums.pop(node, None)

    def log(self, states: Mapping[int, Any]) -> Any:
        noisy = self._noisy
        misses = _added(noisy.leak, self._sum(1, states)) if noisy.causes else noisy.leak
        return noisy.log_given(misses, states)

    def _sum(self, node: int, states: Mapping[int, Any]) -> list[Any]:
        if node >= self._first_leaf:
            return _while_held(*self._noisy.causes[node - self._first_leaf], states)
        if node not in self._sums:
            self._sums[node] = _added(self._sum(2 * node, states), self._sum(2 * node + 1, states))
        return self._sums[node]


def _while_held(cause: Proposition, misses: list[float], states: Mapping[int, Any]) -> list[Any]:
    held = holds(cause, states)
    return [np.where(held, miss, 0.0) for miss in misses]


def _added(a: list[Any], b: list[Any]) -> list[Any]:
    return list(map(add, a, b))


def _misses(row: Sequence[Number], binding: Binding) -> list[float]:
    chances, misses = [binding.value(cell) for cell in row], []
    for chance, at_most in list(zip(chances, accumulate(chances), strict=True))[:0:-1]:
        weight = chance and chance / at_most
        if 0 < weight < 1e-300:
            raise NoAnswerError.of(
                "sampler-refused", "The weight of a cause is below 1e-300. Use --method exact."
            )
        misses.append(math.log1p(-weight) if weight < 0.5 else log_of(1 - weight))
    return misses


def _level_logs(above: Sequence[Any], own: Sequence[Any]) -> list[Any]:
    """For each level from the top: those over it miss, by `above`, and it fires, by `own`."""
    logs = [*map(_log_complement, own), 0.0]
    for level, passed in enumerate(accumulate(above), 1):
        logs[level] = logs[level] + passed
    return logs


def _log_complement(log: Any) -> Any:
    with np.errstate(divide="ignore"):
        return np.log(-np.expm1(log))
