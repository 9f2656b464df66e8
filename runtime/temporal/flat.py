"""A long sequence over few joint states, as one chain. Its matrices come from the step's plans."""

import math
import sys
from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.discrete.graph import ancestors
from uncertc.runtime.plan.arithmetic import logarithms
from uncertc.runtime.steps import distinct, require_time
from uncertc.runtime.tables import Array, Table, joint_state, single_states
from uncertc.runtime.temporal.log import Log, padded
from uncertc.runtime.temporal.model import Reach
from uncertc.runtime.temporal.notes import Notes, Stored
from uncertc.runtime.temporal.recursions import Belief
from uncertc.runtime.temporal.scaled import Doubles, Scaled, from_logs
from uncertc.runtime.temporal.slices import Shape, Slices

if TYPE_CHECKING:
    from uncertc.runtime.temporal.passes import Passes, Transitions

MOST_STATES, MOST_MATRIX_CELLS = 512, 1 << 24
MATRIX_CELL_BYTES = 80  # each form that the kernels read, and the wide numbers behind them
STEPS_WORTH_IMPORTING, STEPS_WORTH_FLATTENING = 4000, 40
STEP_TIME, CELL_TIME = 10, 0.25  # nanoseconds of a pass: for a step, and for each of its moves

Case = tuple[tuple[int, int], ...]  # a state for each of some inputs


def pays(count: int, worth_importing: int) -> bool:
    return count >= worth_importing or (count >= STEPS_WORTH_FLATTENING and "numba" in sys.modules)


def has_room(matrix_cells: int, memory: int | None) -> bool:
    need = matrix_cells * MATRIX_CELL_BYTES
    return matrix_cells <= MOST_MATRIX_CELLS and not limits.exceeded(need, memory)


class Flattening:
    """A model at one binding as chains. It keeps the matrices of the latest."""

    def __init__(self, slices: Slices, doubles: Doubles) -> None:
        self.slices, self.doubles, self.process = slices, doubles, slices.process
        self.transitions = lru_cache(1)(self._transitions)

    def chain(
        self,
        log: Log,
        reach: Reach,
        count: int,
        chosen: Collection[int] = (),
        worth: int = STEPS_WORTH_IMPORTING,
    ) -> "Chain | None":
        """None unless it pays and fits. `chosen` variables become part of its state."""
        if not count or not pays(count, worth):
            return None
        process = self.process
        state = {p % process.n for v in reach.variables for p in process.parents(v)}
        state.update(chosen, reach.carried)
        hidden = tuple(
            v
            for v in reach.variables
            if v in state
            or process.parents(v) & process.given
            or process.first.distributions[v] is not process.later.distributions[v]
        )
        size = math.prod(process.later.sizes[v] for v in hidden)
        if not hidden or size > MOST_STATES:
            return None
        combinations = math.prod(process.later.sizes[v] for v in self.read(hidden)[0])
        if not has_room(size * size * min(combinations, count), log.memory):
            return None
        return Chain(self, log, hidden, count)

    def read(self, hidden: Sequence[int]) -> tuple[list[int], list[int]]:
        """The inputs that a step reads, and the variables of the step before."""
        process, n = self.process, self.process.n
        parents = ancestors(process.later, hidden, process.given)
        inputs = sorted(v for v in parents if v % n in process.inputs)
        return inputs, sorted(v - n for v in parents if v >= n and v not in inputs)

    def _transitions(
        self, hidden: tuple[int, ...], first: Case, cases: tuple[Case, ...]
    ) -> "Transitions":
        from uncertc.runtime.temporal.passes import Transitions

        def table(is_first: bool, keep: Sequence[int], case: Case) -> Array:
            plan = self.slices.plan(Shape(is_first, frozenset(dict(case)), (), (), tuple(keep)))
            return logarithms(plan.run(self.doubles.wide, dict(case), []))

        sizes, before = self.process.later.sizes, self.read(hidden)[1]
        size = len(start := table(True, hidden, first))
        states = single_states(hidden, np.arange(size), sizes)
        rows = np.broadcast_to(joint_state(before, states, sizes), size)
        keep = [*(v + self.process.n for v in before), *hidden]
        matrices = [table(False, keep, case).reshape(-1, size)[rows] for case in cases]
        return Transitions(start, np.array(matrices))


class Chain:
    """Its state is the joint state of `hidden`. Every other variable is a sensor of that."""

    def __init__(self, flattening: Flattening, log: Log, hidden: tuple[int, ...], count: int):
        self._flattening, self._log, self.hidden, self._count = flattening, log, hidden, count
        self._process, self._sizes = log.process, log.process.later.sizes
        self._shape = [self._sizes[v] for v in hidden]
        self._size = math.prod(self._shape)
        self._states = single_states(hidden, np.arange(self._size), self._sizes)

    def last(self, notes: Notes | None, passes: int) -> Belief:
        doubles = self._flattening.doubles
        self._require(8 * self._count * (self._size + 3) if notes else 0, passes)
        found = self._passes.filtered(self._count if notes else 1)
        if notes:
            notes.stored = Stored(self.hidden, self._rows(found.beliefs, found.in_logs, notes), {})
        last = found.beliefs[-1, : self._size]
        belief = from_logs(last) if found.in_logs else Scaled(last)
        values, exponent = doubles.plain(belief), belief.exponent + found.exponent
        for part in (found.log, found.shift):
            power, rest = divmod(part, math.log(2))  # the rest is exact, however large the part
            values, exponent = values * math.exp(rest), exponent + int(power)
        return Belief(self.hidden, Scaled(values.reshape(self._shape), exponent), {})

    def marginals(
        self, targets: Sequence[int], smooth: bool, skip: int = 0, notes: Notes | None = None
    ) -> list[Array]:
        kept = self._count if notes else self._count - skip
        made = sum(self._sizes[v] for v in targets if self.hidden != (v,))
        self._require(8 * kept * (self._size + 3 + made), passes=1 + smooth)
        found = self._passes.filtered(kept)
        filtered = self._rows(found.beliefs, found.in_logs, notes)
        beliefs = self._passes.smoothed(found) if smooth else found.beliefs
        if notes:
            smoothed = self._rows(beliefs, found.in_logs, notes) if smooth else {}
            notes.stored = Stored(self.hidden, filtered, smoothed)
        if found.in_logs:
            np.exp(beliefs, out=beliefs)
        beliefs = beliefs[skip if notes else 0 :, : self._size]
        return [self._marginal(v, beliefs, skip) for v in targets]

    def best(self) -> tuple[dict[int, Any], float, float]:
        """The states of each variable by step, ln P(those, evidence) and ln P(evidence)."""
        self._require(self._count * (2 * self._size + 8 + 8 * len(self.hidden)), passes=3)
        path, score, total = self._passes.best()
        alone = len(self.hidden) == 1
        return {v: path if alone else self._states[v].take(path) for v in self.hidden}, score, total

    def _require(self, need: int, passes: int) -> None:
        require_time(passes * self._count * (STEP_TIME + CELL_TIME * self._size**2) / 1e9)
        limits.require_memory(need, self._log.memory)

    @cached_property
    def _passes(self) -> "Passes":
        from uncertc.runtime.temporal.passes import Emissions, Lookup, Normal, Passes

        log, count, lookups, normals = self._log, self._count, [], []
        for v in log.observed:
            if v in log.findings:
                lookups.append(Lookup(self._likelihoods(v), self._codes(v)))
            else:
                (x, means, sds), which = log.normals(v, count), self._sensor(v).argmax(axis=1)
                normals.append(Normal(x, means[which], sds[which]))
        first = tuple((v, s) for v, s in log.step(0).states.items() if v in self._process.inputs)
        cases, moves = self._moves()
        transitions = self._flattening.transitions(self.hidden, first, cases)
        return Passes(transitions, moves, Emissions(self._size, lookups, normals), count)

    def _moves(self) -> tuple[tuple[Case, ...], Array]:
        """The different cases of the inputs, and which of them each step has."""
        if not (inputs := self._flattening.read(self.hidden)[0]):
            return ((),), np.zeros(0, np.intp)
        columns = {v: np.maximum(self._log.input_states(v, self._count), 0) for v in inputs}
        examples, moves = distinct(self._count, columns.values())
        return tuple(tuple((v, int(columns[v][i])) for v in inputs) for i in examples), moves

    def _sensor(self, v: int) -> Array:
        """ln P(v | state), with a row for each state."""
        if v in self.hidden:
            return np.where(self._states[v][:, None] == np.arange(self._sizes[v]), 0, -np.inf)
        parents, flattening = self._process.later.distributions[v].parents, self._flattening
        rows = np.broadcast_to(joint_state(parents, self._states, self._sizes), self._size)
        logs = flattening.slices.conditional(v, flattening.doubles.wide)
        return logs.reshape(-1, self._sizes[v]).take(rows, 0)

    def _codes(self, v: int) -> Array:
        """Which finding each step has. One more stands for the gaps after the last."""
        findings, codes = self._log.findings[v]
        return padded(codes, self._count, len(findings))

    def _weights(self, finding: Table | None) -> Array | float:
        return 0.0 if finding is None else logarithms(self._flattening.doubles.wide.lift(finding))

    def _likelihoods(self, v: int) -> Array:
        """The logarithms of the states' likelihoods, with a row for each code."""
        sensor, findings = self._sensor(v), self._log.findings[v].distinct
        logs = np.zeros((len(findings) + 1, self._size))
        for row, finding in zip(logs, findings, strict=False):
            if isinstance(finding, Table):
                row[:] = np.logaddexp.reduce(sensor + self._weights(finding), axis=1)
            elif finding is not None:
                row[:] = sensor[:, finding]
        return logs

    def _rows(self, beliefs: Array, in_logs: bool, notes: Notes | None) -> dict[int, Array]:
        """The logarithms of the beliefs that are wanted, with an axis for each variable."""
        wanted = notes.wanted if notes else ()
        rows = beliefs[[t - 1 for t in wanted], : self._size]
        logs = (rows if in_logs else np.log(rows)).reshape(-1, *self._shape)
        return dict(zip(wanted, logs, strict=True))

    def _marginal(self, v: int, beliefs: Array, skip: int) -> Array:
        if self.hidden == (v,):
            return beliefs
        sensor = self._sensor(v)
        if v in self.hidden or v not in self._log.findings:
            return np.asarray(beliefs @ np.exp(sensor))
        findings, codes = (*self._log.findings[v].distinct, None), self._codes(v)[skip:]
        states = np.array([f if isinstance(f, int) else -1 for f in findings]).take(codes)
        shares = (states[:, None] == np.arange(self._sizes[v])) * 1.0
        unsure = np.flatnonzero(states < 0)
        unsure = unsure[np.argsort(codes[unsure], kind="stable")]
        for steps in np.split(unsure, np.flatnonzero(np.diff(codes[unsure], prepend=-1)))[1:]:
            joint = sensor + self._weights(findings[codes[steps[0]]])
            totals = np.logaddexp.reduce(joint, axis=1, keepdims=True)
            shares[steps] = beliefs[steps] @ np.exp(joint - np.maximum(totals, -1e300))
        return np.asarray(shares)
