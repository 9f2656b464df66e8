"""The E step. Given its past and the chances of its own states, a step is a case like any other.

For sequences that is the Baum-Welch algorithm, on the variables that one step hands to the next.
"""

import math
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.answers import Settings
from uncertc.runtime.discrete.graph import components
from uncertc.runtime.fitting.counting import Counting
from uncertc.runtime.fitting.products import Given, Products, evidence, message
from uncertc.runtime.fitting.records import Joined, Records
from uncertc.runtime.fitting.tally import Tally
from uncertc.runtime.fitting.unknowns import Estimate, Term, Unknowns
from uncertc.runtime.tables import Array, joint_state, single_states
from uncertc.runtime.temporal.flat import MOST_STATES, STEPS_WORTH_FLATTENING, has_room

if TYPE_CHECKING:
    from uncertc.runtime.fitting.chain import Chain

PAST, FUTURE = 0, 1
MOVES_WORTH_FLATTENING = 80_000  # later steps times pairs of states, however short the sequences


class _Sweep(NamedTuple):
    """Logarithms, by step: the beliefs before and after it, and the chance of its evidence."""

    past: Array
    filtered: Array
    gains: Array


class Expectation:
    """For records in which `observed` have evidence, and `certain` always have one state."""

    def __init__(
        self,
        unknowns: Unknowns,
        observed: Collection[int],
        certain: Collection[int],
        settings: Settings,
    ) -> None:
        self.unknowns, self.settings, n = unknowns, settings, unknowns.n
        reach = unknowns.behind(observed)
        self.hidden = [v for v in reach.carried if v not in certain]
        self.before = [v + n for v in self.hidden]
        self.certain = {*certain, *unknowns.given}.difference(self.before)
        sizes = unknowns.stages[0].sizes
        self.states = math.prod(sizes[v] for v in self.hidden)
        advice = (
            f"The hidden variables that the next step reads have {limits.counted(self.states)} "
            "joint states. Observe more of them in every row."
        )
        limits.require_memory(256 * self.states, settings.memory, advice)
        uncertain = [v for v in sorted(observed) if v not in certain]
        self._evidence = [
            evidence(v, sizes) for v in uncertain if not unknowns.variables[v].normals
        ]
        self._terms = [
            [term for v in reach.variables for term in stage.terms.get(v, ())] + self._evidence
            for stage in unknowns.stages
        ]
        self._past = message(PAST, self.before, sizes)
        self._future = message(FUTURE, self.hidden, sizes)

    def prepared(self, records: Records) -> Records | Joined:
        """In the form in which iterations take the least time."""
        if not self.hidden:
            return records
        advice, memory = "Split it into shorter sequences.", self.settings.memory
        limits.require_memory(32 * records.size * (self.states + 1), memory, advice)
        long, moves = records.sequences[1].max() >= STEPS_WORTH_FLATTENING, self.states**2
        pays = long or np.count_nonzero(~records.opens) * moves >= MOVES_WORTH_FLATTENING
        # One variable's table is a matrix already, so no plan could do with less.
        few = self.states <= MOST_STATES or len(self.hidden) == 1
        if pays and few and has_room(moves, memory):
            joined = self._chain.joined(records)
            if has_room(joined.examples[1].size * moves, memory):
                return joined
        return records

    def tally(self, records: Records | Joined, estimate: Estimate) -> Tally:
        if isinstance(records, Joined):
            return self._chain.tally(records, estimate)
        given, whole, sweep = Given(records, estimate, {}), Tally(self.unknowns), None
        repeats = np.ones(records.size) if records.repeats is None else records.repeats
        masses = repeats[:, None]
        if self.hidden:
            sweep = self._forwards(given)
            given = given._replace(messages={PAST: sweep.past})
            masses = self._smoothed(given, sweep.filtered)
            masses *= repeats[:, None]
        for plan, rows in zip(self._stages, records.by_stage(self.unknowns), strict=True):
            whole.include(plan.tally(given, np.flatnonzero(rows), masses[rows]))
        whole.loglik = float(sweep.gains @ repeats) if sweep else whole.loglik
        return whole

    def impossible(self, records: Records, estimate: Estimate) -> Array:
        """Marks at least the first impossible step of each sequence, and none before it."""
        given, marked = Given(records, estimate, {}), np.zeros(records.size, bool)
        if isinstance(joined := self.prepared(records), Joined):
            return self._chain.impossible(joined, estimate)
        if self.hidden:
            return np.asarray(self._forwards(given).gains == -np.inf)
        for plan, rows in zip(self._stages, records.by_stage(self.unknowns), strict=True):
            marked[rows] = plan.logs(given, np.flatnonzero(rows))[:, 0] == -np.inf
        return marked

    def _products(
        self, stage: int, terms: Sequence[Term], keep: Sequence[int], counting: bool = True
    ) -> Products:
        sizes = self.unknowns.stages[stage].sizes
        return Products(self.unknowns, self.settings, terms, sizes, self.certain, keep, counting)

    @cached_property
    def _stages(self) -> list[Products]:
        """A plan is dear to find, so the one that filters a step also counts it."""
        if self.hidden:
            return [self._opening, self._products(1, [*self._terms[1], self._past], self.hidden)]
        return [
            Counting(self.unknowns, self.settings, terms, stage.sizes, self.certain, counting=True)
            for terms, stage in zip(self._terms, self.unknowns.stages, strict=True)
        ]

    @cached_property
    def _chain(self) -> "Chain":
        from uncertc.runtime.fitting.chain import Chain

        sizes, terms, normals = self.unknowns.stages[1].sizes, [], []
        states = single_states(self.hidden, np.arange(self.states), sizes)
        for term in self._terms[1]:
            if term.kind == "normal" and states.keys() >= set(term.scope):
                which = term.positions.ravel()[joint_state(term.scope, states, sizes)]
                normals.append((term, np.broadcast_to(which, self.states)))
            else:
                terms.append(term)
        ends = {*self.hidden, *self.before}
        inner = [[v for v in t.scope if v not in ends and v not in self.certain] for t in terms]
        moving, sensing = list[Term](), list[Term]()
        for group in components(inner):
            own = [terms[i] for i in group]
            moves = any(v in self.before for term in own for v in term.scope)
            (moving if moves else sensing).extend(own)
        transitions = self._products(1, moving, [*self.before, *self.hidden])
        sensors = self._products(1, sensing, self.hidden)
        return Chain([self._opening, transitions, sensors], normals)

    @cached_property
    def _opening(self) -> Products:
        return self._products(0, self._terms[0], self.hidden)

    @cached_property
    def _backward(self) -> Products:
        return self._products(1, [*self._terms[1], self._future], self.before, counting=False)

    def _forwards(self, given: Given) -> _Sweep:
        """All sequences advance together. This never forms a matrix over pairs of states."""
        size = given.records.size
        past, filtered = np.zeros((2, size, self.states))
        given, gains = given._replace(messages={PAST: past}), np.zeros(size)
        for t, rows in enumerate(_abreast(given.records)):
            past[rows] = filtered[rows - 1]
            filtered[rows], gains[rows] = _normalised(self._stages[t > 0].logs(given, rows))
        return _Sweep(past, filtered, gains)

    def _smoothed(self, given: Given, filtered: Array) -> Array:
        """The chance of each state by step, in the place of `filtered`."""
        future = np.zeros_like(filtered)
        given = given._replace(messages={FUTURE: future})
        for rows in _abreast(given.records)[:0:-1]:
            future[rows - 1] = _normalised(self._backward.logs(given, rows))[0]
        filtered += future
        filtered -= filtered.max(axis=1, keepdims=True)
        np.exp(filtered, out=filtered)
        filtered /= filtered.sum(axis=1, keepdims=True)
        return filtered


def _abreast(records: Records) -> list[Array]:
    """The rows of all first steps, of all second steps, and so on."""
    firsts, lengths = records.sequences
    order = np.argsort(-lengths, kind="stable")
    going, firsts = np.searchsorted(-lengths[order], -np.arange(lengths.max())), firsts[order]
    return [firsts[:count] + t for t, count in enumerate(going.tolist())]


def _normalised(logs: Array) -> tuple[Array, Array]:
    """Each row over its sum, and those sums. A row of zeros becomes ones."""
    totals = np.logaddexp.reduce(logs, axis=1, keepdims=True)
    return np.where(totals > -np.inf, logs - totals, 0), totals[:, 0]
