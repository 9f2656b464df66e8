"""Sufficient statistics, counted or expected, and the estimate that they support."""

import math
from typing import NamedTuple

import numpy as np

from uncertc.runtime.discrete.readings import log_constant
from uncertc.runtime.fitting.unknowns import Estimate, Term, Unknowns
from uncertc.runtime.tables import Array

FARTHEST = 1e100  # deviations; the square of more might overflow, and look impossible
LEAST_WEIGHT = 1e-30  # less may be no more than the floor that a kernel puts under likelihoods
# A deviation that shrinks onto one reading raises the likelihood without end.
FEWEST_READINGS, LEAST_SPREAD = 1.5, 1e-6  # the latter, of the whole column's deviation


class Moments:
    """Weighted means, and sums of squares about them. Raw sums would cancel for large readings."""

    def __init__(self, size: int) -> None:
        self.weights, self.means, self.squares = np.zeros((3, size))

    def add(
        self, span: slice, which: Array, readings: Array, weights: Array, within: Array | int = 0
    ) -> None:
        """A reading may be the mean of a group, whose own sum of squares is `within`."""
        size = span.stop - span.start
        totals = np.bincount(which, weights, size)
        means = _ratio(np.bincount(which, weights * readings, size), totals)
        squares = np.bincount(which, within + weights * (readings - means[which]) ** 2, size)
        self.merge(span, totals, means, squares)

    def merge(self, span: slice, weights: Array, means: Array, squares: Array) -> None:
        before, gap = self.weights[span], means - self.means[span]
        share, own = _ratio(weights, before + weights), _ratio(before, before + weights)
        self.squares[span] += squares + gap * share * gap * before
        self.means[span] = own * self.means[span] + share * means
        self.weights[span] += weights

    def variances(self, centres: Array) -> Array:
        return _ratio(self.squares, self.weights) + (self.means - centres) ** 2

    @property
    def deviations(self) -> Array:
        return np.asarray(np.sqrt(self.variances(self.means)))


class Tally:
    """`loglik` is what the statistics do not tell: that of gates, or of rows with hidden parts."""

    def __init__(self, unknowns: Unknowns) -> None:
        self.counts = np.zeros(len(unknowns.declared.logs))
        self.normals = Moments(len(unknowns.declared.means))
        self.loglik = 0.0
        self.faint = 0  # how many rows were too unlikely for doubles

    def count(self, term: Term, which: Array, weights: Array, readings: Array | None) -> None:
        """`which` has positions in the term's span, and is broadcast with the others."""
        if readings is None:
            size = term.span.stop - term.span.start
            self.counts[term.span] += np.bincount(which.ravel(), weights.ravel(), size)
        else:
            spread = np.broadcast_arrays(which, np.nan_to_num(readings), weights)
            self.normals.add(term.span, *(array.ravel() for array in spread))

    def include(self, other: "Tally") -> None:
        self.counts += other.counts
        normals = other.normals
        self.normals.merge(slice(None), normals.weights, normals.means, normals.squares)
        self.loglik += other.loglik
        self.faint += other.faint

    def loglik_at(self, estimate: Estimate) -> float:
        """For a tally of plain counts."""
        seen, normals = self.counts > 0, self.normals
        squares = np.minimum(normals.variances(estimate.means) / estimate.sds**2, FARTHEST**2)
        densities = -squares / 2 - np.log(estimate.sds)
        densities = np.where(normals.weights > 0, densities + log_constant(1, symbolic=False), 0)
        tables = self.counts[seen] @ estimate.logs[seen]
        return float(self.loglik + tables + normals.weights @ densities)


class Reached(NamedTuple):
    """What the data has set. `narrow` has the deviations that it last failed to."""

    cells: Array
    means: Array
    sds: Array
    narrow: Array


def maximised(
    unknowns: Unknowns, tally: Tally, old: Estimate, pseudo: Array, scales: Array
) -> tuple[Estimate, Reached]:
    """The M step. `pseudo` has the prior's counts, and `scales` the spread of each normal's column.

    Whatever has no data keeps its old value, which cannot lower the objective.
    """
    cells = unknowns.free & (unknowns.row_sums(tally.counts) > LEAST_WEIGHT)
    counts, normals = tally.counts + pseudo, tally.normals
    logs = np.where(cells, np.log(counts) - np.log(unknowns.row_sums(counts)), old.logs)
    seen = normals.weights > LEAST_WEIGHT
    means = np.where(seen & unknowns.free_means, normals.means, old.means)
    sds = np.sqrt(normals.variances(means))
    least = np.maximum(np.maximum(LEAST_SPREAD * scales, 1e-12 * abs(means)), 1e-149)
    wanted = seen & unknowns.free_sds
    sound = (normals.weights > FEWEST_READINGS) & (sds > least) & (sds < 1e150)
    reached = Reached(cells, seen & unknowns.free_means, wanted & sound, wanted & ~sound)
    return Estimate(logs, means, np.where(reached.sds, sds, old.sds)), reached


def log_prior(estimate: Estimate, pseudo: Array) -> float:
    """Up to a constant, for a Dirichlet whose parameters are 1 more than its counts."""
    return math.fsum(pseudo[pseudo > 0] * estimate.logs[pseudo > 0])


def _ratio(parts: Array, wholes: Array) -> Array:
    return np.asarray(parts / np.where(wholes > 0, wholes, 1))
