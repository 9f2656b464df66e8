"""A question answered by the recursions, in doubles or in symbols."""

from collections.abc import Iterator, Sequence
from typing import Any

from uncertc.runtime.discrete import questions
from uncertc.runtime.errors import QueryError
from uncertc.runtime.formulas import ZERO
from uncertc.runtime.propositions import variables_in
from uncertc.runtime.tables import Array
from uncertc.runtime.temporal.answers import by_step
from uncertc.runtime.temporal.flat import Chain, Flattening
from uncertc.runtime.temporal.log import Log
from uncertc.runtime.temporal.model import Process, Question, Reach
from uncertc.runtime.temporal.notes import Notes
from uncertc.runtime.temporal.recursions import Belief, Recursions
from uncertc.runtime.temporal.scaled import Calculator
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
        shares = self.shares(log, scope, scope.targets, question.goal == "smooth")
        if self.notes:
            self.notes.shares = shares
        return by_step(question, log, self.calculator, shares, scope.skip)

    def shares(self, log: Log, scope: Scope, targets: Sequence[int], smooth: bool) -> list[Array]:
        """For each target, a row for each step that is not skipped."""
        if chain := self._chain(log, scope.reach, scope.count):
            return chain.marginals(targets, smooth, scope.skip, self.notes)
        recursions = Recursions(self.slices, log, self.calculator, scope.reach.carried, self.notes)
        if smooth:
            return recursions.smoothed(scope.count, targets)
        return recursions.filtered(scope.count, targets, scope.skip)

    def _chain(self, log: Log, reach: Reach, count: int) -> Chain | None:
        return self._flattening.chain(log, reach, count) if self._flattening else None

    def last(
        self, log: Log, reach: Reach, count: int, notes: Notes | None = None, passes: int = 1
    ) -> Belief | None:
        """Refuses if there is no time for so many such passes."""
        if chain := self._chain(log, reach, count):
            return chain.last(notes, passes)
        recursions = Recursions(self.slices, log, self.calculator, reach.carried, notes)
        return recursions.last(count, passes)

    def utilities(self, question: Question, log: Log, count: int, belief: Belief) -> dict[str, Any]:
        return {
            name: Recursions(self.slices, ahead, self.calculator, (), self.notes).expected_utility(
                belief
            )
            for name, ahead in choices(question, log, count)
        }
