"""The symbolic method: the recursions over rational functions of the parameters."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy

from uncertc.runtime import limits
from uncertc.runtime.answers import Result, Settings
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.formulas import Number
from uncertc.runtime.kalman.job import Job
from uncertc.runtime.kalman.recursions import Fit, Gaussian, Recursions
from uncertc.runtime.scalars import Scalar
from uncertc.runtime.steps import require_symbolic
from uncertc.runtime.symbolic.trace import Trace
from uncertc.runtime.symbolic.traced import Traced, Tracing
from uncertc.runtime.tables import Array

BITS_AN_OPERATION = 400  # arithmetic on rationals this long counts as one on formulas


def solve(job: Job, settings: Settings) -> Result:
    require_symbolic(job.steps)
    if settings.working is not None:
        from uncertc.runtime.derivation.figures import TracedFigures
        from uncertc.runtime.kalman.derivation import Writer, notes_for

    runs: list[tuple[_Formulas, Fit, Gaussian]] = []

    def calculate(scalars: Tracing) -> Any:
        formulas = _Formulas(job, scalars)
        formulas.notes = None if settings.working is None else notes_for(job)
        if job.question.goal == "loglik":
            runs.append((formulas, fit := formulas.fit(job), formulas.prior()))
            return list(fit)
        runs.append((formulas, Fit(), moments := formulas.moments(job, object)))
        return job.question.answer(*moments, job.skipped + 1)

    result = Trace(calculate, settings).nearby()
    if job.question.goal == "loglik":
        readings, determinant, squares = result.value
        terms = readings * sympy.log(2 * sympy.pi), sympy.log(determinant), squares
        result = result._replace(value=sympy.Add(*(-term / 2 for term in terms)))
    if settings.working is not None:
        ((formulas, fit, moments),) = runs
        writer = Writer(job, formulas, TracedFigures(formulas.scalars, settings))
        settings.working.extend(writer.blocks(fit, moments, result))
    return result


class _Formulas(Recursions):
    def __init__(self, job: Job, scalars: Tracing) -> None:
        self.bound, self.scalars = job.bound, scalars
        self._moves_left, self._spent = job.steps - 1, scalars.spent
        self.system = job.model.system.mapped(scalars.lift)
        self._definite: dict[bool, bool] = {}

    def lift(self, number: Number) -> Scalar:
        return self.scalars.lift(number)

    def move(self, belief: Gaussian, controls: Sequence[Number]) -> Gaussian:
        """Numbers only grow longer, so no step to come will cost much less than the last."""
        last, self._spent = self.scalars.spent - self._spent, self.scalars.spent
        self._moves_left -= 1
        if (
            self._moves_left > 0
            and self._spent + last * self._moves_left > limits.SYMBOLIC_OPERATIONS
        ):
            message = (
                f"These steps would take over {limits.SYMBOLIC_OPERATIONS:,} operations in exact "
                "arithmetic. Ask about fewer, or use --method exact."
            )
            raise NoAnswerError.of("too-large", message)
        return super().move(belief, controls)

    def scales(self, matrix: Array, covariance: Array, noise: Array) -> Array:
        return np.zeros(len(matrix))

    def is_certain(self, variance: Scalar, scale: Scalar, of_reading: bool) -> bool:
        """Noise that is positive definite is one condition, in place of one for every step."""
        if not isinstance(variance, Traced):
            return not variance
        if of_reading not in self._definite:
            self._definite[of_reading] = self._is_definite(2 if of_reading else 1)
        return not (self._definite[of_reading] or variance > 0 or variance != 0)

    def _is_definite(self, which: int) -> bool:
        if not self.bound.factors[which].definite:
            return False
        rest = self.system.covariances[which]
        while len(rest) and rest[0, 0] > 0:
            rest = rest[1:, 1:] - np.outer(rest[1:, 0] * self.reciprocal(rest[0, 0]), rest[0, 1:])
        return not len(rest)

    def agrees(self, residual: Scalar, readings: Array, mean: Array) -> bool:
        return not residual

    def reciprocal(self, variance: Scalar) -> Scalar:
        if isinstance(variance, Traced):  # `/` would record once more that it is not zero
            return self.scalars.apply(operator.truediv, 1, variance)
        return 1 / variance

    def settled(self, covariance: Array, scales: Array) -> Array:
        values = (self.scalars.at_declared(self.scalars.bounded(x)) for x in covariance.flat)
        bits = sum(value.denominator.bit_length() for value in values)
        self.scalars.spend(len(covariance) * bits // BITS_AN_OPERATION)
        return covariance
