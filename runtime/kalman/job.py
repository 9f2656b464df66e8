"""A system at one binding, and the readings and controls that one question needs."""

from collections.abc import Mapping
from copy import copy
from fractions import Fraction
from functools import cached_property

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.errors import NoAnswerError, QueryError
from uncertc.runtime.formulas import ONE, ZERO, Number
from uncertc.runtime.kalman.covariances import factored
from uncertc.runtime.kalman.model import Kalman, Question, System
from uncertc.runtime.parameters import Binding
from uncertc.runtime.scalars import as_decimal
from uncertc.runtime.steps import Readings
from uncertc.runtime.tables import Array

Evidence = Mapping[str, Readings]


class Bound:
    """A system in rationals. Making it checks its covariances."""

    def __init__(self, model: Kalman, binding: Binding) -> None:
        self.model, self.binding = model, binding
        self.system = model.system.mapped(binding.value)
        self.factors = [
            factored(matrix, binding, *places)
            for matrix, places in zip(model.system.covariances, model.places, strict=True)
        ]
        self.noiseless = not self.factors[-1].definite  # some combination of sensors is exact
        self.rounded: dict[int, System] = {}  # in decimals, by their precision

    @cached_property
    def exponents(self) -> tuple[int, int, int]:
        """The least and the greatest power of ten among variances, and the span of the matrices."""
        pivots = [pivot for factors in self.factors for pivot in factors.pivots]
        variances = _powers([*pivots, *(x for c in self.system.covariances for x in c.diagonal())])
        weights = _powers([ONE, *self.system.transition.flat, *self.system.observation.flat])
        return min(variances, default=0), max(variances, default=0), max(weights) - min(weights)


def _powers(numbers: list[Fraction]) -> list[int]:
    return [as_decimal(number).adjusted() for number in numbers if number]


class Job:
    """Steps count from 0 here. Those of a prediction are steps without readings."""

    def __init__(
        self, bound: Bound, question: Question, evidence: Evidence, memory: int | None = None
    ) -> None:
        self.bound, self.question, self.evidence, self.memory = bound, question, evidence, memory
        self.model = model = bound.model
        lengths = (len(evidence[name].doubles) for name in model.sensors if name in evidence)
        self.observed = max(lengths, default=0)
        self.steps = self.observed + question.ahead
        self.skipped = 0 if question.goal in ("filter", "smooth") else self.observed
        self.smooths = question.goal == "smooth"
        size = len(model.state) + len(model.sensors)
        self.step_work = (40 + size**3 // 3) * (1 + self.smooths)  # in microseconds of decimals
        if self.steps > limits.STEPS:
            message = f"This has more than the limit of {limits.STEPS:,} steps."
            raise NoAnswerError.of("too-large", message)

    def unrecorded(self) -> "Job":
        """The same forward pass, which keeps none of its steps."""
        job = copy(self)
        job.question, job.skipped, job.smooths = Question("loglik"), self.steps, False
        return job

    def readings_at(self, step: int) -> list[Number | None]:
        return readings_at(self.model, self.evidence, step)

    def controls_at(self, step: int) -> list[Number]:
        return controls_at(self.model, self.evidence, step, step)

    @cached_property
    def readings(self) -> Array:
        """As doubles, with a row for each step and NaN for a gap."""
        return self._table(self.model.sensors, self.steps)

    @cached_property
    def controls(self) -> Array:
        """As doubles, with a row for each move. Raises if one that is needed is missing."""
        table = self._table(self.model.controls, max(self.steps - 1, 0))
        table[:, ~(self.model.system.control != 0).any(axis=0)] = 0
        if (missing := np.isnan(table)).any():
            self.controls_at(int(missing.any(axis=1).argmax()))
        return table

    def _table(self, names: tuple[str, ...], steps: int) -> Array:
        limits.require_memory(8 * steps * len(names), self.memory)
        table = np.full((steps, len(names)), np.nan)
        for i, name in enumerate(names):
            if name in self.evidence:
                values = self.evidence[name].at(self.bound.binding)[:steps]
                table[: len(values), i] = values
        return table


def readings_at(model: Kalman, evidence: Evidence, position: int) -> list[Number | None]:
    return [_entry(evidence, name, position) for name in model.sensors]


def controls_at(model: Kalman, evidence: Evidence, position: int, step: int) -> list[Number]:
    """Those at `position` in `evidence`, which is `step`. One that moves nothing is not needed."""
    values = []
    for name, effect in zip(model.controls, model.system.control.T, strict=True):
        if (value := _entry(evidence, name, position)) is None and (effect != 0).any():
            message = (
                f"The control {name} has no value at step {step + 1}, "
                f"which the move to step {step + 2} needs."
            )
            raise QueryError.of("missing-input", message)
        values.append(ZERO if value is None else value)
    return values


def _entry(evidence: Evidence, name: str, position: int) -> Number | None:
    return evidence[name].exact(position) if name in evidence else None
