"""Answering a question about a linear Gaussian system, for a whole log or one step at a time."""

from typing import Any, NamedTuple

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.answers import Result, Settings
from uncertc.runtime.errors import QueryError
from uncertc.runtime.kalman import exact
from uncertc.runtime.kalman.decimals import Decimals, loglik, require_finite
from uncertc.runtime.kalman.job import Bound, Evidence, Job, controls_at, readings_at
from uncertc.runtime.kalman.model import Kalman, Question
from uncertc.runtime.kalman.recursions import Fit, Gaussian
from uncertc.runtime.parameters import Binding
from uncertc.runtime.scalars import precisely
from uncertc.runtime.steps import require_time


class Belief(NamedTuple):
    """The state after `steps` steps, in decimals. `highest` sets how many digits they have."""

    steps: int
    state: Gaussian
    fit: Fit
    highest: int | None


class Solver:
    def __init__(self, model: Kalman) -> None:
        self.model = model
        self._latest: Bound | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Solver, (self.model,)  # the cache goes by identity

    def _bound(self, binding: Binding) -> Bound:
        if (bound := self._latest) is None or bound.binding is not binding:
            self._latest = bound = Bound(self.model, binding)
        return bound

    def check(self, binding: Binding) -> None:
        self._bound(binding)

    def solve(self, question: Question, evidence: Evidence, settings: Settings) -> Result:
        job = Job(self._bound(settings.binding), question, evidence, settings.memory)
        if settings.method == "symbolic":
            from uncertc.runtime.kalman import closed_form

            return closed_form.solve(job, settings)
        if settings.method == "sample":
            from uncertc.runtime.kalman.ensemble import estimate

            return estimate(job, settings)
        return Result(exact.solve(job, settings.working))

    def advance(
        self, belief: Belief | None, before: Evidence, evidence: Evidence, binding: Binding
    ) -> Belief:
        steps, _, fit, highest = belief or (0, None, Fit(), None)
        with precisely():
            decimals = Decimals(self._bound(binding), highest)
            state = decimals.prior()
            if belief is not None:
                state = decimals.move(belief.state, controls_at(self.model, before, 0, steps - 1))
            update = decimals.observe(state, readings_at(self.model, evidence, 0), steps)
            fit = decimals.fitted(fit, update.innovations)
        require_finite(update.belief.mean.astype(float))
        return Belief(steps + 1, update.belief, fit, decimals.highest)

    def latest(
        self, belief: Belief | None, question: Question, inputs: Evidence, binding: Binding
    ) -> Result:
        if question.goal == "smooth":
            message = "smooth(...) needs earlier beliefs, which tracking does not keep. Use filter."
            raise QueryError.of("bad-query", message)
        if question.goal == "loglik":
            with precisely():
                return Result(loglik(belief.fit if belief else Fit()))
        if belief is None:
            prior = question if question.ahead else question._replace(goal="predict", ahead=1)
            value = exact.solve(Job(self._bound(binding), prior, inputs))
            return Result(value if question.ahead else value[0])
        if question.goal == "filter":
            return Result(_answer(question, [belief.state], belief.steps)[0])
        states = [belief.state]
        require_time(question.ahead * Job(self._bound(binding), question, {}).step_work / 1e6)
        limits.require_memory(question.ahead * 130 * (len(self.model.state) + 2) ** 2)
        with precisely():
            decimals = Decimals(self._bound(binding), belief.highest)
            for ahead in range(question.ahead):
                controls = controls_at(self.model, inputs, ahead, belief.steps - 1 + ahead)
                states.append(decimals.move(states[-1], controls))
        return Result(_answer(question, states[1:], belief.steps + 1))


def _answer(question: Question, states: list[Gaussian], first: int) -> Any:
    means, covariances = (np.array(arrays, float) for arrays in zip(*states, strict=True))
    require_finite(means, covariances)
    return question.answer(means, covariances, first)
