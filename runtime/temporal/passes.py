"""A chain of few states, given as logarithms, and the passes of the kernels over it.

They go a block of steps at a time, so that likelihoods stay in the processor's cache, memory grows
only with what is kept, and Ctrl-C is heard.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from uncertc.runtime.tables import Array
from uncertc.runtime.temporal import kernels, log_kernels
from uncertc.runtime.temporal.log import impossible_at, padded
from uncertc.runtime.temporal.scaled import PATH_TIE

BLOCK_CELLS = 1 << 16  # steps times states
HELD_CELLS = 1 << 21  # of likelihoods, which a second pass need not work out again
_EACH_ITS_OWN = np.arange(BLOCK_CELLS // kernels.LANES)


class Transitions:
    """The logarithms of the first step and of each matrix, and the forms that kernels read."""

    def __init__(self, start: Array, matrices: Array) -> None:
        self.start, self.matrices = start, matrices

    @cached_property
    def plain(self) -> tuple[Array, Array] | None:
        """None if some are too faint for doubles."""
        start, matrices = self.start, self.matrices
        least = min(part.min(where=part > -np.inf, initial=0) for part in (start, matrices))
        if least <= math.log(kernels.LEAST_MOVE):
            return None
        return np.exp(_in_lanes(start)), np.exp(_in_lanes(matrices))

    @cached_property
    def turned(self) -> Array:
        return _in_lanes(self.matrices.mT)

    @cached_property
    def turned_plain(self) -> Array:
        return np.asarray(np.exp(self.turned))


class Lookup(NamedTuple):
    """The states' log-likelihoods at step t are `logs[rows[t]]`."""

    logs: Array
    rows: Array


class Normal(NamedTuple):
    """Readings by step with NaN for a gap, and each state's mean and deviation."""

    readings: Array
    means: Array
    sds: Array


class _Table:
    """Rows of log-likelihoods, from which `shift` has been taken in all."""

    def __init__(self, logs: Array, shift: float = 0.0) -> None:
        self.logs, self.shift = logs, shift

    @cached_property
    def plain(self) -> tuple[Array, Array]:
        return kernels.likelihoods(self.logs)


class Emissions:
    """The likelihoods of all sensors together. Densities leave out 1 / √(2π)."""

    def __init__(self, size: int, lookups: Iterable[Lookup], normals: Iterable[Normal]) -> None:
        self.width, self._lookups = len(_in_lanes(np.zeros(size))), list[Lookup]()
        for logs, rows in lookups:
            logs, rows = _in_lanes(logs), np.ascontiguousarray(rows, np.intp)
            if self._lookups and len(self._lookups[-1].logs) * logs.size <= BLOCK_CELLS:
                other = self._lookups.pop()  # one table for each combination of their findings
                rows = other.rows * len(logs) + rows
                logs = (other.logs[:, None] + logs).reshape(-1, self.width)
            self._lookups.append(Lookup(logs, rows))
        self._normals = [
            (np.ascontiguousarray(x), padded(means, self.width, 0), padded(sds, self.width, np.inf))
            for x, means, sds in normals
        ]
        self._held: dict[tuple[int, int], _Table] = {}
        self._whole = None  # the one table of all steps, if there is one
        if len(self._lookups) <= 1 and not self._normals:
            nothing = _in_lanes(np.zeros((1, size)))
            self._whole = _Table(self._lookups[0].logs if self._lookups else nothing)

    def at(self, steps: slice) -> tuple[_Table, Array]:
        """A table, and the row of each step."""
        count, key = steps.stop - steps.start, (steps.start, steps.stop)
        if self._whole:
            rows = self._lookups[0].rows[steps] if self._lookups else np.zeros(count, np.intp)
            return self._whole, rows
        if not (table := self._held.get(key)):
            taken = (logs.take(rows[steps], axis=0) for logs, rows in self._lookups)
            block = next(taken) if self._lookups else np.zeros((count, self.width))
            for more in taken:
                block += more
            tops = [kernels.add_densities(block, x[steps], *rest) for x, *rest in self._normals]
            table = _Table(block, sum(tops))
            if len(self._held) * BLOCK_CELLS < HELD_CELLS:
                self._held[key] = table
        return table, _EACH_ITS_OWN[:count]


class Filtered(NamedTuple):
    """The likelihood is 2 ^ `exponent` times e ^ (`log` + `shift`).

    The parts stay apart, so that they cancel exactly between passes over much the same evidence.
    """

    beliefs: Array  # of the last steps, padded
    in_logs: bool
    log: float
    exponent: int
    shift: float  # of the tables

    @property
    def loglik(self) -> float:
        return self.log + self.exponent * math.log(2) + self.shift


class Passes:
    """The move into step t is matrix `moves[t]`. With a single matrix, `moves` is never read."""

    def __init__(
        self, transitions: Transitions, moves: Array, emissions: Emissions, count: int
    ) -> None:
        self._transitions, self._moves, self._emissions = transitions, moves, emissions
        self._count, self._size = count, len(transitions.start)
        self._unrolled = (0,) * self._size if self._size <= kernels.LANES else ()

    def filtered(self, kept: int) -> Filtered:
        """With the beliefs of the last `kept` steps, of which there is at least one."""
        if isinstance(found := self._forward(0, kept), int):
            raise impossible_at(found + 1)
        return found

    def failure(self, begin: int) -> int | None:
        """The position of the first impossible step, if the chain starts at `begin`."""
        return found if isinstance(found := self._forward(begin, 1), int) else None

    def smoothed(self, filtered: Filtered, pairs: Array | None = None) -> Array:
        """In the place of the beliefs of all steps, and in logarithms if those are.

        `pairs` gets how often each move of each matrix is expected.
        """
        transitions, beliefs, size = self._transitions, filtered.beliefs, self._size
        sums = np.zeros((0 if pairs is None else len(pairs), size, self._emissions.width))
        future = np.zeros(size) if filtered.in_logs else (beliefs[-1] > 0) * 1.0
        for steps in reversed(self._blocks(0)):
            table, rows = self._emissions.at(steps)
            given = self._moves[steps], rows, steps.start, beliefs, future, sums
            if filtered.in_logs:
                log_kernels.backward(transitions.matrices, table.logs, *given)
            else:
                kernels.backward(transitions.turned_plain, table.plain[0], *given, self._unrolled)
        if pairs is not None:
            counts = sums if filtered.in_logs else sums * transitions.turned_plain
            pairs[:] = counts[..., :size].mT
        return beliefs

    def best(self) -> tuple[Array, float, float]:
        """Viterbi's path, ln P(that, evidence) and ln P(evidence)."""
        filtered, transitions, width = self.filtered(1), self._transitions, self._emissions.width
        following, score = np.empty((self._count, width), np.int16), filtered.shift
        ahead, scores = np.zeros((2, width))
        for steps in reversed(self._blocks(0)):
            table, rows = self._emissions.at(steps)
            given = self._moves[steps], rows, following[steps], ahead, scores, PATH_TIE
            score += kernels.best_moves(transitions.turned, table.logs, *given, self._unrolled)
        scores = scores[: self._size] + transitions.start
        path = kernels.path(following, int(np.argmax(scores >= scores.max() - PATH_TIE)))
        return path, score + float(scores.max()), filtered.loglik

    def _blocks(self, begin: int) -> Sequence[slice]:
        size = max(BLOCK_CELLS // self._emissions.width, 1)
        return [slice(t, min(t + size, self._count)) for t in range(begin, self._count, size)]

    def _forward(self, begin: int, kept: int) -> Filtered | int:
        found = self._in_doubles(begin, kept)
        return self._in_logarithms(begin, kept) if found is None else found

    def _room(self, beliefs: Array, steps: slice) -> Array:
        """Where a block's beliefs go. The first row serves for the last of a block not kept."""
        skipped = self._count - len(beliefs)
        return beliefs[max(steps.start - skipped, 0) : max(steps.stop - skipped, 1)]

    def _move(self, step: int) -> int:
        return int(self._moves[step]) if len(self._transitions.matrices) > 1 else 0

    def _in_doubles(self, begin: int, kept: int) -> Filtered | int | None:
        """None if some state grows too faint."""
        if self._transitions.plain is None:
            return None
        (predicted, matrices), emissions = self._transitions.plain, self._emissions
        beliefs, mantissa, exponent, shift = np.empty((kept, emissions.width)), 1.0, 0, 0.0
        for steps in self._blocks(begin):
            (table, rows), room = emissions.at(steps), self._room(beliefs, steps)
            given = self._moves[steps], *table.plain, rows, room
            status, factor, power = kernels.forward(predicted, matrices, *given, self._unrolled)
            if status != kernels.FINISHED:
                return None if status == kernels.TOO_FAINT else steps.start + status
            mantissa, carried = math.frexp(mantissa * factor)
            exponent, shift = exponent + power + carried, shift + table.shift
            if steps.stop < self._count:
                predicted = room[-1, : self._size] @ matrices[self._move(steps.stop)]
        return Filtered(beliefs, False, math.log(mantissa), exponent, shift)

    def _in_logarithms(self, begin: int, kept: int) -> Filtered | int:
        turned, predicted = self._transitions.turned, self._transitions.start.copy()
        beliefs, total, shift = np.empty((kept, self._size)), 0.0, 0.0
        for steps in self._blocks(begin):
            (table, rows), room = self._emissions.at(steps), self._room(beliefs, steps)
            failed, log = log_kernels.forward(
                predicted, turned, self._moves[steps], table.logs, rows, room
            )
            if failed >= 0:
                return int(steps.start + failed)
            total, shift = total + log, shift + table.shift
            if steps.stop < self._count:
                log_kernels.log_product(room[-1], turned[self._move(steps.stop)], predicted)
        return Filtered(beliefs, True, total, 0, shift)


def _in_lanes(logs: Array) -> Array:
    """With impossible states added, to fill whole vectors."""
    size = logs.shape[-1]
    wider = np.full((*logs.shape[:-1], size + -size % kernels.LANES), -np.inf)
    wider[..., :size] = logs
    return wider
