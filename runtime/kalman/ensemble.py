"""Sampling: an ensemble Kalman filter, whose gains are regressions among its own members.

Members are drawn from the prior, moved with drawn noise, and given drawn readings. Each is then
shifted by the regression of the states on those readings. Smoothing regresses each state on the
next. One ensemble of all the samples is the estimate, and RUNS smaller ones give its error.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.answers import Result, Sampling, Settings
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.kalman.covariances import Factors
from uncertc.runtime.kalman.decimals import Decimals
from uncertc.runtime.kalman.job import Job
from uncertc.runtime.kalman.model import map_cells
from uncertc.runtime.kalman.recursions import Gaussian, Link, Update, smoothed
from uncertc.runtime.sampling.streams import is_precise, refusal, streams
from uncertc.runtime.scalars import as_decimal, precisely
from uncertc.runtime.steps import require_draws
from uncertc.runtime.tables import Array

RUNS = 50
MEMBERS_A_DIMENSION = 5  # the fewest in a run; with fewer, a regression fits its own noise
ROUNDING = 1e-13  # a spread that has shrunk to this share of itself is none at all
FINEST_NOISE = 1e-11  # as a share of the spread that it is added to


def estimate(job: Job, settings: Settings) -> Result:
    _require_size(job, settings.samples)
    readings, rngs = _informative(job), streams(settings.seed)
    with np.errstate(all="ignore"):
        whole = _Ensembles(job, 1, settings.samples, next(rngs))
        found = whole.run(readings)
        parts = _Ensembles(job, RUNS, settings.samples // RUNS, next(rngs)).run(readings)
        values = [array[:, 0] for array in found]
        errors = [_error(*pair) for pair in zip(values, parts, strict=True)]
        if job.question.goal == "loglik":
            value: Any = float(values[0][0])
            stderr: Any = float(errors[0][0])
        else:
            grain = ROUNDING * whole.widest
            errors = [errors[0] + grain, errors[1] + np.outer(grain, grain)]
            value, stderr = (
                job.question.answer(a, b, job.skipped + 1) for a, b in (values, errors)
            )
        if not (is_precise(value, stderr) and all(np.isfinite(x).all() for x in values)):
            raise refusal("Independent ensembles disagree too much, as under a very vague prior.")
    return Result(
        value, stderr, sampling=Sampling("ensemble", settings.samples, settings.seed, False)
    )


def _error(value: Array, runs: Array) -> Array:
    """Small runs are more biased than the whole, so where they stray from it, that counts too."""
    spread = runs.std(axis=1, ddof=1) / math.sqrt(RUNS)
    error: Array = np.maximum(spread, abs(runs.mean(axis=1) - value) / 3) + ROUNDING * abs(value)
    return error


def _require_size(job: Job, samples: int) -> None:
    states, sensors = len(job.model.state), len(job.model.sensors)
    if samples < (least := RUNS * MEMBERS_A_DIMENSION * (states + sensors)):
        raise refusal(f"An ensemble for this model needs at least {least:,} samples.")
    require_draws(samples * job.steps * (states + sensors))
    moments = 4 * RUNS * (job.steps - job.skipped) * (states + 1) ** 2
    limits.require_memory(
        8 * (8 * samples * (states + sensors) + moments),
        job.memory,
        "Use fewer --samples or steps.",
    )


def _informative(job: Job) -> Array:
    """The readings, less any that were certain. No draw can tell those from impossible ones."""
    if not job.bound.noiseless:
        return job.readings
    readings = np.full_like(job.readings, np.nan)
    with precisely():
        for step, update in enumerate(Decimals(job.bound).filtered(job)):
            sensors = [innovation.sensor for innovation in update.innovations]
            readings[step, sensors] = job.readings[step, sensors]
    return readings


class _Ensembles:
    """Independent runs side by side. Members are offsets from the mean: [run, part, member]."""

    def __init__(self, job: Job, runs: int, members: int, rng: np.random.Generator) -> None:
        self._job, self._runs, self._members, self._rng = job, runs, members, rng
        self._system = job.bound.system.mapped(as_decimal).in_doubles()
        self._roots = list(map(_root, job.bound.factors))
        self._loglik = np.zeros(runs)
        self.widest = np.zeros(len(job.model.state))  # the largest deviation of each so far

    def run(self, readings: Array) -> list[Array]:
        """The log-likelihood, or the means and the covariances, each as [step, run, ...]."""
        job, updates, links, size = self._job, [], [], len(self.widest)
        for step, (update, link) in enumerate(self._filtered(readings)):
            if step >= job.skipped:
                updates.append(update)
                links += [link] if link else []
        if job.question.goal == "loglik":
            return [self._loglik[None]]
        beliefs = [update.belief for update in updates]
        if job.smooths and updates:
            beliefs = list(smoothed(updates, reversed(links)))[::-1]
        return [
            np.reshape([belief.mean for belief in beliefs], (-1, self._runs, size)),
            np.reshape([belief.covariance for belief in beliefs], (-1, self._runs, size, size)),
        ]

    def _filtered(self, readings: Array) -> Iterator[tuple[Update, Link | None]]:
        """Each step's update, and for smoothing the link to it from the step before."""
        system, (prior, drift, _) = self._system, self._roots
        mean, members = self._noise(prior)
        mean, link = mean + system.mean, None
        for step, reading in enumerate(readings):
            if step:
                centre, noise = self._noise(drift)
                mean = mean @ system.transition.T + system.control @ self._job.controls[step - 1]
                mean, moved = mean + centre, system.transition @ members + noise
                if self._job.smooths:
                    gain, _, _, left = self._regress(members, moved)
                    link = Link(gain, self._covariance(left))
                members = moved
            self.widest = np.maximum(self.widest, np.sqrt(self._variances(members).max(axis=0)))
            shift, members = self._observe(mean, members, reading)
            mean = mean + shift
            yield Update(Gaussian(mean, self._covariance(members)), shift, []), link

    def _observe(self, mean: Array, members: Array, reading: Array) -> tuple[Array, Array]:
        if not (seen := ~np.isnan(reading)).any():
            return np.zeros_like(mean), members
        matrix, root = self._system.observation[seen], self._roots[2][seen]
        deviations = np.sqrt((root * root).sum(axis=1))
        if ((deviations > 0) & (deviations < FINEST_NOISE * abs(matrix) @ self.widest)).any():
            raise _too_fine()
        centre, noise = self._noise(root)
        gain, whitener, variances, left = self._regress(members, matrix @ members + noise)
        if not variances.all():
            raise _too_fine()
        errors = (reading[seen] - mean @ matrix.T - centre)[..., None]
        squares = (whitener @ errors)[..., 0] ** 2 / variances
        self._loglik -= (np.log(math.tau * variances) + squares).sum(axis=1) / 2
        return (gain @ errors)[..., 0], left

    def _regress(self, members: Array, on: Array) -> tuple[Array, Array, Array, Array]:
        """By Gram-Schmidt on the members, which loses half as many digits as covariances would.

        Returns the gain, the matrix that makes the rows of `on` independent, their variances
        then, and what is left of the members.
        """
        rows, joint = on.shape[1], np.concatenate([on, members], axis=1)
        weights = np.tile(np.eye(joint.shape[1], rows), (self._runs, 1, 1))
        negligible, variances = ROUNDING**2 * self._variances(joint), np.zeros((self._runs, rows))
        for i in range(rows):
            row = joint[:, i : i + 1]
            products = joint[:, i:] @ row.mT / (self._members - 1)
            varies = products[:, 0, 0] > negligible[:, i]
            variances[:, i] = products[:, 0, 0] * varies
            slopes = np.where(varies[:, None, None], products[:, 1:] / products[:, :1], 0)
            joint[:, i + 1 :] -= slopes * row
            weights[:, i + 1 :] -= slopes * weights[:, i : i + 1]
        left = joint[:, rows:]
        left[self._variances(left) <= negligible[:, rows:]] = 0
        return -weights[:, rows:], weights[:, :rows], variances, left

    def _noise(self, root: Array) -> tuple[Array, Array]:
        """Draws with the covariance root root', as their mean and their offsets from it."""
        draws = root @ self._rng.standard_normal((self._runs, root.shape[1], self._members))
        mean = draws.mean(axis=2)
        return mean, draws - mean[..., None]

    def _covariance(self, members: Array) -> Array:
        covariance: Array = members @ members.mT / (self._members - 1)
        return covariance

    def _variances(self, members: Array) -> Array:
        variances: Array = np.vecdot(members, members) / (self._members - 1)
        return variances


def _root(factors: Factors) -> Array:
    deviations = np.sqrt([float(as_decimal(pivot)) for pivot in factors.pivots])
    lower = map_cells(as_decimal, factors.lower).astype(float)
    root: Array = (lower * deviations)[:, deviations > 0]
    return root


def _too_fine() -> NoAnswerError:
    reason = "A sensor's noise is too small beside the spread of the state for draws to show it."
    return refusal(reason, "Use --method exact.")
