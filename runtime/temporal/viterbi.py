"""Viterbi's recursion, a step's plan at a time.

It runs from the last step back, so that of tied paths it finds the first from step 1 on.
"""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.discrete.search import Search
from uncertc.runtime.plan.arithmetic import WIDE, logarithms
from uncertc.runtime.plan.maximum import best_states
from uncertc.runtime.tables import Array
from uncertc.runtime.temporal.log import Step
from uncertc.runtime.temporal.notes import Notes
from uncertc.runtime.temporal.recursions import Recursions
from uncertc.runtime.temporal.scaled import Doubles
from uncertc.runtime.temporal.slices import Shape

VITERBI_PASSES = 8  # its time, as so many forward passes


class Viterbi:
    """Whatever the next step reads has to be a target, or else observed."""

    def __init__(self, recursions: Recursions, doubles: Doubles, targets: Sequence[int]) -> None:
        self._recursions, self._doubles, self._targets = recursions, doubles, sorted(targets)
        self._carried, self._n = recursions.carried, recursions.process.n

    def best(self, count: int, notes: Notes | None) -> tuple[dict[int, Array], float, float]:
        """Each target's states by step, ln P(those, evidence) and ln P(evidence)."""
        doubles, recursions = self._doubles, self._recursions
        for i, (_, _, last) in enumerate(recursions.forwards(count, passes=VITERBI_PASSES)):
            if i == 0:
                need = count * (last.weights.values.nbytes + 300)
                limits.require_memory(need, recursions.log.memory)
        steps = list(map(self._recursions.step, range(count)))
        aheads = list(self.aheads(steps.__getitem__, count))
        paths, chosen = {v: np.empty(count, np.intp) for v in self._targets}, dict[int, int]()
        for i, step in enumerate(steps):
            search, unseen, nodes = self._maximise(step, aheads[count - 1 - i][0], chosen, ())
            found = best_states(search.maximum.plan, nodes, doubles.maxima, unseen)
            states = step.states | dict(zip(unseen, found, strict=True))
            for v, path in paths.items():
                path[i] = states[v]
            chosen = {v: states[v] for v in self._carried}
        if notes:
            notes.aheads = aheads
        return paths, aheads[-1][1], doubles.log(last.weights)

    def aheads(self, step: Callable[[int], Step], count: int) -> Iterator[tuple[Array, float]]:
        """From the last step to before the first: the score of the best way on from each state.

        That is a logarithm, in two parts: an array whose largest entry is 0, and an offset.
        """
        sizes, states = self._recursions.sizes, step(count - 1).states
        ahead, score = np.zeros([sizes[v] for v in self._carried if v not in states]), 0.0
        yield ahead, score
        for i in reversed(range(count)):
            states = step(i - 1).states if i else {}
            known = {v: states[v] for v in self._carried if v in states}
            keep = tuple(v + self._n for v in self._carried if i and v not in known)
            best = self._maximise(step(i), ahead, known, keep)[2][-1]
            score += (top := float(best.max()))
            ahead = (best - top).reshape([sizes[v] for v in keep])
            yield ahead, score

    def _maximise(
        self, step: Step, ahead: Array, before: dict[int, int], keep: tuple[int, ...]
    ) -> tuple[Search, tuple[int, ...], list[Array]]:
        doubles, memory = self._doubles, self._recursions.log.memory
        states = step.states | {v + self._n: state for v, state in before.items()}
        unseen = tuple(v for v in self._targets if v not in states)
        scope = tuple(v for v in self._carried if v not in states)
        shape = Shape(step.number == 1, frozenset(states), tuple(step.soft), (scope,), keep, unseen)
        search = self._recursions.slices.search(shape)
        supplied = [*_sums(search, step, states, doubles, memory), ahead]
        return (
            search,
            unseen,
            search.maximum.forward(doubles.maxima, states, supplied, True, memory=memory),
        )


def _sums(
    search: Search, step: Step, states: dict[int, int], doubles: Doubles, memory: int | None
) -> list[Array]:
    """The logarithm of each group of variables that is summed out."""
    found = []
    for plan, soft, shape in search.sums:
        summed = doubles.run(plan, states, [step.soft[v] for v in soft], memory)
        assert summed is not None
        values, exponent = summed
        logs = logarithms(values) if values.dtype == WIDE else np.log(values)
        found.append((logs + exponent * math.log(2)).reshape(shape))
    return found
