"""Posteriors of many variables in one situation, which one pass for `P(*)` gives for less."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from uncertc.runtime.discrete.engine import Engine
from uncertc.runtime.discrete.factors import rough_cells
from uncertc.runtime.discrete.questions import Question, Situation
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.parameters import Binding

LEAST_STEPS = 2_000  # fewer are planned before anyone would notice
CELLS_PER_STEP = 300  # a pass over so many, with its search, takes as long as planning one step


def is_marginal(question: Question) -> bool:
    """Whether it asks for a part of `P(*)`."""
    if question.goal == "probability":
        return question.event.op == "is"
    return question.goal == "distribution" and len(question.targets) == 1


class Survey:
    """The steps planned for different marginals, and all of them once those would have paid."""

    def __init__(self, situation: Situation, binding: Binding) -> None:
        self.situation, self.binding = situation, binding
        self._asked: set[Question] = set()
        self._steps, self._patience = 0, LEAST_STEPS
        self._marginals: dict[str, dict[str, float]] = {}

    def value(self, engine: Engine, question: Question) -> Any:
        """None until the pass has been made."""
        if not self._marginals:
            return None
        variables, event = engine.model.variables, question.event
        if question.goal == "distribution":
            return dict(self._marginals[variables[question.targets[0]].name])
        name, states = variables[event.variable][:2]
        return self._marginals[name][states[event.state]]

    def missed(
        self, engine: Engine, question: Question, steps: int, marginals: Callable[[], Any]
    ) -> None:
        if question in self._asked:  # its plan was at hand
            return
        self._asked.add(question)
        self._steps += steps
        if self._steps > max(self._patience, 2 * len(engine.model.sizes)):
            self._patience = 4 * self._steps
            # Single posteriors leave out most of a network, and the whole may be far harder.
            cells = rough_cells(engine.model, range(len(engine.model.sizes)), self.situation)
            if cells < CELLS_PER_STEP * self._steps:
                with suppress(NoAnswerError):
                    self._marginals = marginals()
