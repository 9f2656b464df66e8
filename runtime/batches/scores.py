"""A network's or joint table's answers for a batch of cases."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.answers import Settings
from uncertc.runtime.batches.choice import UNROLLED_OPERATIONS, Choice
from uncertc.runtime.batches.columns import Fed, Unsuited, fed, with_gaps
from uncertc.runtime.batches.plan import BatchPlan, Shape
from uncertc.runtime.batches.runners import ByCircuit, ByLanes, Job, dense_time
from uncertc.runtime.cases import Cases, Findings, Scores
from uncertc.runtime.discrete.model import JointTable, Network
from uncertc.runtime.discrete.questions import (
    Question,
    Situation,
    named_distribution,
    situation_of,
    with_observed,
)
from uncertc.runtime.discrete.readings import mixture
from uncertc.runtime.errors import UncertcError, impossible_evidence
from uncertc.runtime.plan.arithmetic import Floats
from uncertc.runtime.sweeps import Sweep
from uncertc.runtime.tables import Array
from uncertc.runtime.workers import cores, spread

KEPT_CHOICES = 16
FEWEST_CASES = 4  # fewer are not worth a plan of their own
JOB_TIME = (2e5, 3e7)  # nanoseconds: enough to be worth a thread, and little enough for Ctrl-C
SOUND_WEIGHT = 1e-280  # what underflow takes from a larger weight is below its rounding


class Scorer:
    def __init__(self, model: Network | JointTable) -> None:
        self.model = model
        self._choices: dict[Any, Choice] = {}

    def score(self, question: Question, cases: Cases, settings: Settings) -> Scores | None:
        if cases.size < FEWEST_CASES:
            return None
        try:
            return self._score(question, cases, settings)
        except (Unsuited, UncertcError, FloatingPointError):
            return None  # each case will have its own answer, or its own reason

    def choice(self, shape: Shape, situation: Situation, floats: Floats) -> Choice:
        key = shape, tuple(floats.binding.values.values())
        if (found := self._choices.get(key)) is None:
            found = Choice(self.model, shape, situation, floats)
            kept = list(self._choices.items())[1 - KEPT_CHOICES :]
            self._choices = dict([*kept, (key, found)])
        return found

    def _score(self, question: Question, cases: Cases, settings: Settings) -> Scores:
        model, size, floats = self.model, cases.size, Floats(settings.binding)
        sweep = Sweep(settings.binding, cases.parameters, size)
        states = {v: found for v, found in cases.standing.items() if type(found) is int}
        shared = {v: Findings((f,), np.zeros(size, np.intp)) for v, f in cases.standing.items()}
        given = {**{v: c for v, c in shared.items() if v not in states}, **cases.columns}
        columns = {v: fed(model, v, given[v], sweep, floats) for v in sorted(given)}
        situation = situation_of(model, question, states)
        choice = self._choice_for(question, situation, columns, sweep.names, floats)
        runner = _runner(choice, cases, settings)
        for v in choice.shape.open:
            if columns[v].values is None:
                columns[v] = columns[v]._replace(values=with_gaps(model.sizes[v]))
        moving = np.array([sweep.column(number) for number in runner.plan.moving]).T
        shares, doubtful = _run(runner, runner.job(columns, moving, size), size, settings.threads)
        exponents = np.zeros(size)
        if doubtful.any() and not (runner.plan.winners or runner.plan.moving):
            exponents[doubtful] = choice.dense.redo(columns, np.flatnonzero(doubtful), shares)
            doubtful[:] = False
        unsure, totals = sweep.unsure | doubtful, shares[-1]
        value: Any
        if winners := runner.plan.winners:
            value = winners.values(shares, given)
            unsure |= np.isnan(value["p"]) & (totals != 0)
        elif question.goal == "loglik":
            logs = (c.logs.take(c.codes) for c in columns.values() if c.logs is not None)
            with np.errstate(all="ignore"):
                value = sum(logs, np.log(totals) + exponents * math.log(2))
        else:
            value = self._value(runner.plan, question, shares, columns, sweep)
        impossible = np.flatnonzero((totals == 0) & ~unsure)
        failures = ((impossible, impossible_evidence()),) if len(impossible) else ()
        return Scores(value, np.flatnonzero(unsure | sweep.unsure), failures)

    def _choice_for(
        self,
        question: Question,
        situation: Situation,
        columns: Mapping[int, Fed],
        swept: frozenset[str],
        floats: Floats,
    ) -> Choice:
        """Once any cell is empty all may be, so that the next pattern of gaps needs no new plan."""

        def opening(chosen: set[int]) -> Choice:
            chosen |= {*question.targets, *situation.states} & columns.keys()
            certain = tuple(v for v in columns if v not in chosen)
            standing = tuple(sorted(situation.states.items()))
            shape = Shape(question, standing, certain, tuple(sorted(chosen)), swept)
            return self.choice(shape, situation, floats)

        uncertain = {v for v, column in columns.items() if column.values is not None}
        if uncertain and len(uncertain) < len(columns):
            try:
                wide = opening(set(columns))
                if wide.dense.plan.plan.cost.multiply_adds < UNROLLED_OPERATIONS / 10:
                    return wide
            except UncertcError:
                pass
        return opening(uncertain)

    def _value(
        self,
        plan: BatchPlan,
        question: Question,
        shares: Array,
        columns: Mapping[int, Fed],
        sweep: Sweep,
    ) -> Any:
        model, size = self.model, shares.shape[1]

        def finished(v: int, distribution: dict[str, Array]) -> dict[str, Array]:
            if not (variable := model.variables[v]).normals:
                return distribution
            with np.errstate(all="ignore"):
                moments = mixture(variable, list(distribution.values()), sweep.column)
            if v not in columns or (measured := columns[v].measured) is None:
                return moments
            known = zip(moments.items(), (measured, np.zeros(())), strict=True)
            return {key: np.where(np.isnan(measured), open_, x) for (key, open_), x in known}

        if question.goal == "probability":
            return shares[0]
        if question.goal == "distribution":
            cells = with_observed(model, question.targets, plan.states, shares[:-1], np.zeros(size))
            return finished(question.targets[0], named_distribution(model, question.targets, cells))
        observed = plan.marginals.observed
        ones = np.empty((sum(model.sizes[v] for v in observed), size))
        rows, certain = iter(ones), []
        for v in observed:
            certain.append({name: next(rows) for name in model.variables[v].states})
            codes = plan.states[v] if v in plan.states else columns[v].codes
            for state, row in enumerate(certain[-1].values()):
                row[:] = codes == state
        named = plan.marginals.named(list(shares), certain)
        return {name: finished(v, found) for v, (name, found) in enumerate(named.items())}


def _runner(choice: Choice, cases: Cases, settings: Settings) -> ByCircuit | ByLanes:
    dense = choice.dense
    # Only a circuit can sweep or maximise, so without one each case would be solved on its own.
    alone = dense.plan.moving or dense.plan.winners
    time = sum(map(dense_time, dense.plan.plans)) if alone else dense.time
    time *= 10 if dense.plan.moving else 1
    choose = choice.circuit_for if cases.total else choice.circuit_after
    if limits.allows_circuits(settings.memory) and (
        circuit := choose(max(cases.size, cases.total) * time)
    ):
        return circuit
    need = dense.plan.plan.cost.peak_cells * 8 * dense.most * (settings.threads or cores())
    if alone or limits.exceeded(need, settings.memory):
        raise Unsuited
    return dense


def _run(
    runner: ByCircuit | ByLanes, job: Job, size: int, threads: int | None
) -> tuple[Array, Array]:
    """The shares and totals, and the cases in which underflow may have cost a digit."""
    even = size / (4 * (threads or cores()))
    fewest, most = (time / runner.time for time in JOB_TIME)
    fewest *= 100 if isinstance(runner, ByLanes) else 1  # numpy keeps taking the interpreter back
    stride = -int(-min(max(even, fewest), most) // job.block) * job.block
    # The odd cache line keeps the rows from evicting each other.
    shares = np.empty((runner.plan.rows, -(-size // job.block) * job.block // 16 * 16 + 24))
    doubtful, first = np.zeros(size, bool), -2 if runner.plan.winners else 0  # past any states

    def fill(start: int) -> None:
        stop = min(start + stride, size)
        try:
            job.fill(shares, start, stop)
        except FloatingPointError:
            with np.errstate(all="ignore"):
                least = shares[first:-1, start:stop].min(axis=0) * shares[-1, start:stop]
            doubtful[start:stop] = ~(least > SOUND_WEIGHT)

    spread(fill, range(0, size, stride), threads)
    return shares[:, :size], doubtful
