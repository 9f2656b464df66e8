"""Single solves of one question, which move to a circuit once they have come often enough."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from uncertc.runtime.batches.choice import Choice, start_up
from uncertc.runtime.batches.columns import Fed, with_gaps
from uncertc.runtime.batches.plan import Shape
from uncertc.runtime.batches.runners import SINGLE_TERM_TIME, ByCircuit, dense_time
from uncertc.runtime.discrete.model import JointTable, Network
from uncertc.runtime.discrete.questions import Question, situation_of
from uncertc.runtime.errors import UncertcError
from uncertc.runtime.plan.arithmetic import Floats
from uncertc.runtime.plan.contraction import Contraction

FIRST_PATIENCE = 2e7  # nanoseconds of dense solves before a circuit is even priced
_WHOLE = frozenset([int])


class Program:
    """A circuit for one case at a time, which observes all of `certain` and any of `open`."""

    def __init__(
        self, model: Network | JointTable, shape: Shape, runner: ByCircuit, floats: Floats
    ) -> None:
        self.model, self.question, self.plan = model, shape.question, runner.plan
        self.columns = (*shape.certain, *shape.open)
        self._allowed = frozenset(self.columns)
        self._gaps = [None] * len(shape.certain) + [model.sizes[v] for v in shape.open]
        none = np.zeros(0)
        fed = {v: Fed(none, with_gaps(model.sizes[v])) for v in self.columns}
        self._run = runner.circuit.one_at_a_time(
            runner.inputs(fed, none), self.plan.may_underflow(floats)
        )

    def value(self, evidence: Mapping[int, Any]) -> Any:
        """The answer, or None if the case is not one that this can vouch for."""
        if not self._allowed.issuperset(evidence):
            return None
        codes = list(map(evidence.get, self.columns, self._gaps))
        if not _WHOLE.issuperset(map(type, codes)):
            return None
        try:
            shares = self._run(codes)
        except FloatingPointError:
            return None
        return self.plan.value(self.question, shares, evidence) if shares[-1] else None


class Habit:
    """What the calls of one question have observed so far, and what they have cost."""

    def __init__(self, model: Network | JointTable, question: Question, floats: Floats) -> None:
        self.model, self.question, self.floats = model, question, floats
        self.program: Program | None = None
        self._ever, self._always = frozenset[int](), frozenset[int]()
        self._spent, self._calls, self._patience = 0.0, 0, FIRST_PATIENCE

    def missed(self, evidence: Mapping[int, Any], plans: Sequence[Contraction]) -> None:
        """Count a case that was left to these dense plans."""
        time = sum(map(dense_time, plans))
        self._ever = self._ever.union(evidence)
        self._always = (self._always if self._calls else self._ever).intersection(evidence)
        self._spent, self._calls = self._spent + time, self._calls + 1
        if self._spent > self._patience + start_up():
            self._patience = 2 * self._spent  # whatever comes of it, planning is not free
            with suppress(UncertcError, FloatingPointError):
                self._consider()

    def _consider(self) -> None:
        situation = situation_of(self.model, self.question, {})
        certain = self._always.difference(self.question.targets, situation.states)
        standing, open_ = tuple(sorted(situation.states.items())), self._ever - certain
        shape = Shape(self.question, standing, tuple(sorted(certain)), tuple(sorted(open_)))
        choice = Choice(self.model, shape, situation, self.floats)
        if runner := choice.circuit_after(self._spent):
            if runner.circuit.terms * SINGLE_TERM_TIME < self._spent / self._calls:
                self.program = Program(self.model, shape, runner, self.floats)
            self._patience *= 4
        elif choice.tried:
            self._patience *= 100
        else:
            self._patience = choice.price
