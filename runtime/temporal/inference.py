"""A question answered by the recursions, in doubles or in symbols."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any

from uncertc.runtime import limits
from uncertc.runtime.discrete import questions
from uncertc.runtime.errors import NoAnswerError, QueryError, impossible_evidence
from uncertc.runtime.formulas import ZERO
from uncertc.runtime.propositions import Proposition, variables_in
from uncertc.runtime.temporal.answers import by_step
from uncertc.runtime.temporal.flat import Chain, Flattening
from uncertc.runtime.temporal.log import Log
from uncertc.runtime.temporal.model import Process, Question, Reach
from uncertc.runtime.temporal.notes import Notes, Pass
from uncertc.runtime.temporal.recursions import Belief, Recursions
from uncertc.runtime.temporal.scaled import Calculator, Scaled
from uncertc.runtime.temporal.slices import Slices


class Scope:
    """How many steps a question spans, and which variables it needs. Checks their inputs."""

    def __init__(self, question: Question, log: Log) -> None:
        process, targets = log.process, question.targets
        self.timed = timed_variables(question.timed) if question.timed else []
        self.count = max([log.length + question.ahead, *(v // process.n + 1 for v in self.timed)])
        self.skip = log.length if question.goal == "predict" else 0
        if question.goal == "MAP":
            unseen = process.behind(range(process.n)).variables
            observed = set(log.observed)
            targets = targets or tuple(
                v for v in unseen if v not in observed and not process.variables[v].normals
            )
        if question.goal == "EU":
            if not log.length + log.offset:
                raise QueryError.of(
                    "bad-query",
                    "EU(...) looks on from the last step. Give evidence for one, even [null].",
                )
            targets = ()
        self.targets = tuple(dict.fromkeys([*targets, *(v % process.n for v in self.timed)]))
        later = utility_parents(process) if question.goal == "EU" else ()
        self.reach: Reach = process.behind([*self.targets, *log.observed, *later])
        log.require_inputs(self.count, [*self.reach.carried, *self.targets])


def utility_parents(process: Process) -> list[int]:
    return [v for utility in process.utilities for v in utility.parents]


def timed_variables(question: questions.Question) -> list[int]:
    mentioned = variables_in(question.event, *question.conditions)
    return list(dict.fromkeys([*question.targets, *mentioned, *(v for v, _ in question.fixed)]))


def condition_of(question: questions.Question) -> Proposition:
    fixed = (Proposition("is", (), v, state) for v, state in question.fixed)
    return Proposition("and", (*fixed, *question.conditions))


def events_of(question: questions.Question, process: Process) -> list[Proposition]:
    if not question.targets:
        return [question.event]
    each = (
        [Proposition("is", (), v, s) for s in range(process.later.sizes[v % process.n])]
        for v in question.targets
    )
    return [Proposition("and", case) for case in product(*each)]


def choices(question: Question, log: Log, count: int) -> Iterator[tuple[str, Log]]:
    """For `EU`: each state of the input, and the log of the next step if it is taken."""
    (action,) = question.targets
    for state, name in enumerate(log.process.variables[action].states):
        ahead = log.after(count, {action: state})
        ahead.require_inputs(1, utility_parents(log.process))
        yield name, ahead


class Inference:
    def __init__(
        self,
        slices: Slices,
        calculator: Calculator,
        notes: Notes | None = None,
        flattening: Flattening | None = None,
    ) -> None:
        self.slices, self.calculator, self.notes = slices, calculator, notes
        self._flattening = flattening

    def answer(self, question: Question, log: Log, scope: Scope) -> Any:
        """To `filter`, `smooth`, `predict`, `EU`, or `loglik` without its constant."""
        if question.goal in ("EU", "loglik"):
            belief = self.last(log, scope.reach, scope.count, self.notes)
            if question.goal == "EU" and belief:
                return self.utilities(question, log, scope.count, belief)
            return self.calculator.log(belief.weights) if belief else self.calculator.number(ZERO)
        smooth = question.goal == "smooth"
        recursions = Recursions(self.slices, log, self.calculator, scope.reach.carried, self.notes)
        if chain := self._chain(log, scope.reach, scope.count):
            shares = chain.marginals(scope.targets, smooth, scope.skip, self.notes)
        elif smooth:
            shares = recursions.smoothed(scope.count, scope.targets)
        else:
            shares = recursions.filtered(scope.count, scope.targets, scope.skip)
        if self.notes:
            self.notes.shares = shares
        return by_step(question, log, self.calculator, shares, scope.skip)

    def _chain(self, log: Log, reach: Reach, count: int) -> Chain | None:
        return self._flattening.chain(log, reach, count) if self._flattening else None

    def last(self, log: Log, reach: Reach, count: int, notes: Notes | None = None) -> Belief | None:
        if chain := self._chain(log, reach, count):
            return chain.last(notes)
        return Recursions(self.slices, log, self.calculator, reach.carried, notes).last(count)

    def utilities(self, question: Question, log: Log, count: int, belief: Belief) -> dict[str, Any]:
        return {
            name: Recursions(self.slices, ahead, self.calculator, (), self.notes).expected_utility(
                belief
            )
            for name, ahead in choices(question, log, count)
        }

    def chances(
        self, events: Iterable[Proposition], condition: Proposition, log: Log, scope: Scope
    ) -> list[float]:
        """Each way for an event to happen is one more forward pass, with those states pinned."""
        self.last(
            log, scope.reach, scope.count
        )  # which names the step, if the evidence is impossible
        sizes, passes, notes = log.process.later.sizes[: log.process.n], 0, self.notes

        def weights(proposition: Proposition) -> Iterator[tuple[float, int]]:
            nonlocal passes
            if notes:
                notes.passes.append([])
            for states in _cases(proposition, sizes):
                if (passes := passes + 1) > limits.PINNED_PASSES:
                    message = (
                        f"This takes more than {limits.PINNED_PASSES:,} passes over the steps."
                    )
                    raise NoAnswerError.of("too-large", f"{message} Name fewer steps in one query.")
                if found := self._pinned(log, states, scope):
                    yield float(self.calculator.plain(found).sum()), found.exponent

        if not (whole := list(weights(condition))):
            raise impossible_evidence("The condition cannot hold together with the rest.")
        unit = max(exponent for _, exponent in whole)

        def total(parts: Iterable[tuple[float, int]]) -> float:
            return sum(
                math.ldexp(weight, max(exponent - unit, -2000)) for weight, exponent in parts
            )

        joint = (total(weights(Proposition("and", (condition, event)))) for event in events)
        return [min(part / total(whole), 1.0) for part in joint]

    def _pinned(self, log: Log, states: dict[int, int], scope: Scope) -> Scaled | None:
        """None if the states are impossible. Notes follow the first pass for an event."""
        notes, pinned = self.notes, log.pinned(states)
        followed = notes if notes and notes.passes[1:] and not notes.pinned else None
        try:
            belief = pinned and self.last(pinned, scope.reach, scope.count, followed)
        except NoAnswerError as error:
            if error.code != "impossible-evidence":
                raise
            return None
        if not (pinned and belief):
            return None
        if notes:
            notes.passes[-1].append(Pass(states, belief.weights))
        if followed:
            followed.pinned = pinned, followed.passes[-1][-1]
        return belief.weights


def _cases(proposition: Proposition, sizes: Sequence[int]) -> Iterator[dict[int, int]]:
    """Partial assignments that exclude each other, and together are where it holds."""
    variables, pending = variables_in(proposition), [dict[int, int]()]
    while pending:
        states = pending.pop()
        if (verdict := _verdict(proposition, states)) is None:
            v = variables[len(states)]
            pending += [states | {v: state} for state in range(sizes[v % len(sizes)])]
        elif verdict:
            yield states


def _verdict(proposition: Proposition, states: dict[int, int]) -> bool | None:
    op, args, v, state = proposition
    if op == "is":
        return states[v] == state if v in states else None
    parts = [_verdict(arg, states) for arg in args]
    if op == "not":
        return None if parts[0] is None else not parts[0]
    return (op == "or") if (op == "or") in parts else None if None in parts else op == "and"
