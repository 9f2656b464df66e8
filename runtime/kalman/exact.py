"""The exact method: decimals for a short job, and for a long one wherever doubles will not do."""

import sys
from bisect import bisect_left
from decimal import Decimal, getcontext
from typing import Any, NamedTuple

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.answers import Result
from uncertc.runtime.derivation.steps import Working
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.kalman.decimals import Decimals, loglik, require_finite
from uncertc.runtime.kalman.job import Job
from uncertc.runtime.kalman.model import map_cells
from uncertc.runtime.kalman.recursions import Fit, Gaussian
from uncertc.runtime.scalars import precisely
from uncertc.runtime.steps import require_time
from uncertc.runtime.tables import Array

# In microseconds of work in decimals.
WORTH_IMPORTING, WORTH_CALLING = 500_000, 10_000
KERNEL_SPEED = 150  # times that of decimals
SETTLING_STEPS = 1000  # within which a covariance that will be steady mostly is
STRIDE_WORK = 50_000_000  # that one call of the kernel stands for, so that Ctrl-C is heard
# Loops are unrolled for a job this long, at the price of compiling them for its dimensions.
UNROLLED_STEPS, UNROLLED_SIZE = 20_000, 8
FARTHEST_SHIFT = 1e5  # times the smoothed means; beyond it they are small differences of shifts
NOISELESS_FLOOR = 1e-3  # of the least transition noise: a variance below it need not keep digits


class _Record(NamedTuple):
    """By step. For smoothing, `covariances` start as those of the links; else the rest is empty."""

    means: Array
    covariances: Array
    gains: Array
    shifts: Array
    sizes: Array


def solve(job: Job, working: Working | None = None) -> Any:
    states = len(job.model.state)
    limits.require_memory(
        8 * (job.steps - job.skipped) * (states + 1) ** 2 * (1 + job.smooths), job.memory
    )
    work = job.steps * job.step_work
    loaded = "uncertc.runtime.kalman.kernel" in sys.modules
    require_time(job.step_work / 1e6, "Use fewer parts of the state, or fewer sensors.")
    with precisely():
        long = job.steps > 1 and work > (WORTH_CALLING if loaded else WORTH_IMPORTING)
        quick = mostly_in_doubles(job) if long else None
        if working is None:
            return _answer(job, *(quick or in_decimals(job, Decimals(job.bound))))
        from uncertc.runtime.derivation.figures import Figures
        from uncertc.runtime.kalman.derivation import Writer, notes_for

        decimals = Decimals(job.bound)
        decimals.notes = notes_for(job)
        fit, moments = quick or in_decimals(job, decimals)
        value = _answer(job, fit, moments)
        if quick:
            _retrace(job.unrecorded(), decimals)
        writer = Writer(job, decimals, Figures(job.bound.binding))
        working += writer.blocks(None if quick else fit, moments, Result(value))
        return value


def _answer(job: Job, fit: Fit, moments: Gaussian) -> Any:
    if job.question.goal == "loglik":
        require_finite(value := loglik(fit))
        return value
    require_finite(*moments)
    if not all(factors.definite for factors in job.bound.factors):
        variances = np.einsum("tii->ti", moments.covariance)
        np.maximum(variances, 0, out=variances)  # rounding may leave a zero just below it
    return job.question.answer(*moments, job.skipped + 1)


def _retrace(job: Job, decimals: Decimals) -> None:
    """The kernel keeps too little to show, so filter again with the noted steps in decimals."""
    try:
        _Run(job, decimals, careful=0)
    except NoAnswerError:  # a contradiction that is nothing but rounding
        decimals.fit(job)


def in_decimals(job: Job, decimals: Decimals) -> tuple[Fit, Gaussian]:
    """Only the one of the two that the job asks for is filled in."""
    require_time(job.steps * job.step_work / 1e6)
    if job.question.goal == "loglik":
        return decimals.fit(job), Gaussian(np.empty(0), np.empty(0))
    if job.smooths:
        limits.require_memory(
            job.steps * (len(job.model.state) + 2) ** 2 * (120 + getcontext().prec // 2), job.memory
        )
    return Fit(), decimals.moments(job, float)


def mostly_in_doubles(job: Job) -> tuple[Fit, Gaussian] | None:
    """None if it takes decimals throughout."""
    try:
        run = _Run(job, Decimals(job.bound), careful=0)
        if (failed := run.smooth()) >= 0:  # most often a vague start, which decimals can mend
            del run
            run = _Run(job, Decimals(job.bound), careful=2 * failed + 2)
            failed = run.smooth()
    except NoAnswerError as error:
        if error.code != "impossible-evidence":
            raise
        return None  # the contradiction may be nothing but rounding
    means, covariances, _, shifts, _ = run.record
    if failed >= 0 or (job.smooths and _largest(shifts[1:]) > FARTHEST_SHIFT * _largest(means)):
        return None
    return run.fit, Gaussian(means, covariances)


def _largest(array: Array) -> float:
    return float(max(array.max(), -array.min()))


class _Run:
    """A forward pass by the kernel.

    Decimals take the first `careful` steps, those that they note, and any that it declines.
    """

    def __init__(self, job: Job, decimals: Decimals, careful: int) -> None:
        from uncertc.runtime.kalman import kernel

        self._job, self._kernel, self._decimals = job, kernel, decimals
        self._system = system = self._decimals.system.in_doubles()
        self._n, self._m = (
            (0,) * size if size <= UNROLLED_SIZE and job.steps >= UNROLLED_STEPS else ()
            for size in (len(system.mean), len(system.observation))
        )
        least = min(filter(None, system.transition_noise.diagonal().tolist()), default=0.0)
        self._floor = NOISELESS_FLOOR * least * job.bound.noiseless
        n, kept, linked = len(system.mean), job.steps - job.skipped, job.steps * job.smooths
        shapes = (kept, n), (kept, n, n), (linked, n, n), (linked, n), (linked, n)
        self.record, self.fit = _Record(*map(np.empty, shapes)), Fit()
        step, belief = 0, self._decimals.prior()
        stops = sorted({*(decimals.notes.wanted if decimals.notes else ()), job.steps - 1})
        self._longest, self._spent = STRIDE_WORK // job.step_work + 2, 0.0
        while step < job.steps:
            if step >= careful and (stop := stops[bisect_left(stops, step)]) > step:
                step, belief = self._strides(step, stop, belief)
            step, belief = step + 1, self._step(step, belief)
            self._spend(1, step)

    def _spend(self, work: float, step: int) -> None:
        """`work` is in steps of decimals. Once any vague start is over, the rest will go alike."""
        job, self._spent = self._job, self._spent + work
        if step > 4 * len(job.model.state) + SETTLING_STEPS:
            require_time(self._spent / step * job.steps * job.step_work / 1e6)

    def _strides(self, start: int, stop: int, belief: Gaussian) -> tuple[int, Gaussian]:
        """As far as the kernel will go."""
        job, (mean, covariance) = self._job, (array.astype(float) for array in belief)
        given, reached = (tuple(self._system), job.readings, job.controls), start
        rest: Any = mean, covariance, self._floor, tuple(self.record), self._n, self._m
        while reached < stop:
            end = min(stop, reached + self._longest * len(mean))  # a steady step costs less
            reached, worked, readings, misfit = self._kernel.forward(
                *given, reached, end, self._longest, *rest
            )
            require_finite(mean)
            self.fit = self.fit._replace(  # the logarithm in `misfit` counts as the squares do
                readings=self.fit.readings + readings, squares=self.fit.squares + Decimal(misfit)
            )
            self._spend(worked / KERNEL_SPEED, reached)
            if reached < end and worked < self._longest:
                break
        if reached == start:
            return start, belief
        exact = map_cells(Decimal, covariance)
        return reached, Gaussian(
            map_cells(Decimal, mean), self._decimals.settled(exact, exact.diagonal())
        )

    def _step(self, step: int, prediction: Gaussian) -> Gaussian:
        job, decimals, record = self._job, self._decimals, self.record
        update = decimals.observe(prediction, job.readings_at(step), step)
        if decimals.notes:
            decimals.notes.take(step, prediction, update)
        belief, shift, innovations = update
        self.fit = decimals.fitted(self.fit, innovations)
        if (row := step - job.skipped) >= 0:
            record.means[row], record.covariances[row] = belief
        if job.smooths:
            record.shifts[step] = shift
        if step + 1 == job.steps:
            return belief
        if job.smooths:
            record.gains[step], record.covariances[step] = decimals.link(belief)
            record.sizes[step] = record.covariances[step].diagonal()
        return decimals.move(belief, job.controls_at(step))

    def smooth(self) -> int:
        """If the job asks for it. Returns the step at which doubles were not enough, or -1."""
        record, error = tuple(self.record), np.zeros_like(self._system.transition)
        for stop in range(self._job.steps - 1, 0, -self._longest) if self._job.smooths else ():
            start = max(stop - self._longest, 0)
            if (
                step := self._kernel.backward(record, start, stop, error, self._floor, self._n)
            ) >= 0:
                return step
        return -1
