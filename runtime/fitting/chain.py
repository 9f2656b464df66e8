"""The E step for long sequences over few joint states, by the temporal kernels.

The sequences are joined into one chain. A first step has a matrix of ones, which forgets the
sequence before it, and all its factors count as its sensors.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from uncertc.runtime.discrete.readings import log_constant
from uncertc.runtime.fitting.products import Given, Products
from uncertc.runtime.fitting.records import Joined, Records
from uncertc.runtime.fitting.tally import Tally
from uncertc.runtime.fitting.unknowns import Estimate, Term
from uncertc.runtime.kernels import kernel
from uncertc.runtime.steps import distinct
from uncertc.runtime.tables import Array
from uncertc.runtime.temporal.passes import Emissions, Lookup, Normal, Passes, Transitions


class Chain(NamedTuple):
    """`parts` has the first step, the factors that involve the step before, and the others.

    `normals` are the later readings that depend on nothing but the state, each with the
    distribution that every state gives it.
    """

    parts: Sequence[Products]
    normals: Sequence[tuple[Term, Array]]

    def joined(self, records: Records) -> Joined:
        assert records.repeats is None  # only sequences of one step are merged
        firsts, later = np.flatnonzero(records.opens), np.flatnonzero(~records.opens)
        examples, kinds = [], []
        for part, steps in zip(self.parts, (firsts, later, later), strict=True):
            chosen, own = distinct(len(steps), (each[steps] for each in part.inputs(records)))
            examples.append(records.where(steps[chosen])._replace(repeats=np.bincount(own)))
            kinds.append(own)
        moves, rows = np.zeros((2, records.size), np.intp)
        moves[later], rows[firsts], rows[later] = (
            kinds[1] + 1,
            kinds[0],
            kinds[2] + examples[0].size,
        )
        columns = (records.columns[term.variable] for term, _ in self.normals)
        return Joined(examples, moves, rows, [np.where(records.opens, np.nan, x) for x in columns])

    def tally(self, joined: Joined, estimate: Estimate) -> Tally:
        size, (opening, moving, sensing) = self.parts[0].width, joined.examples
        normals = [
            Normal(x, estimate.means[term.span][which], estimate.sds[term.span][which])
            for (term, which), x in zip(self.normals, joined.readings, strict=True)
        ]
        passes, loglik = self._passes(joined, estimate, normals)
        filtered, pairs = passes.filtered(len(joined.rows)), np.empty((moving.size + 1, size, size))
        smoothed = passes.smoothed(filtered, pairs)
        if filtered.in_logs:
            np.exp(smoothed, out=smoothed)
        shares = _sums_by_row(smoothed, joined.rows, opening.size + sensing.size)[:, :size]
        masses = shares[: opening.size], pairs[1:].reshape(-1, size * size), shares[opening.size :]
        whole = Tally(self.parts[0].unknowns)
        for part, records, own in zip(self.parts, joined.examples, masses, strict=True):
            whole.include(part.tally(Given(records, estimate, {}), np.arange(records.size), own))
        for (term, which), x in zip(self.normals, joined.readings, strict=True):
            weights, means, squares = _moments(smoothed, x)[:, :size]
            whole.normals.add(term.span, which, means, weights, squares)
            loglik += log_constant(int((~np.isnan(x)).sum()), symbolic=False)
        whole.loglik = filtered.loglik + loglik
        return whole

    def impossible(self, joined: Joined, estimate: Estimate) -> Array:
        """Marks the step at which each sequence fails, if it does. No reading is impossible."""
        passes, count = self._passes(joined, estimate, [])[0], len(joined.rows)
        marked, ends, at = np.zeros(count, bool), np.r_[np.flatnonzero(joined.moves == 0), count], 0
        while at < count and (failed := passes.failure(at)) is not None:
            marked[failed] = True
            at = int(ends[np.searchsorted(ends, failed, side="right")])
        return marked

    def _passes(
        self, joined: Joined, estimate: Estimate, normals: Sequence[Normal]
    ) -> tuple[Passes, float]:
        """Each table is divided by its largest entry. Also returns the logarithm of all that."""
        size, tables, shift = self.parts[0].width, [], 0.0
        for part, records in zip(self.parts, joined.examples, strict=True):
            logs = part.logs(Given(records, estimate, {}), np.arange(records.size))
            tops = np.nan_to_num(logs.max(axis=1), neginf=0)
            tables.append(logs - tops[:, None])
            shift += float(tops @ records.repeats)
        first, pairs, sensed = tables
        matrices = np.vstack([np.zeros(size * size), pairs]).reshape(-1, size, size)
        emissions = Emissions(size, [Lookup(np.vstack([first, sensed]), joined.rows)], normals)
        transitions = Transitions(np.zeros(size), matrices)
        return Passes(transitions, joined.moves, emissions, len(joined.rows)), shift


@kernel
def _sums_by_row(shares: Array, rows: Array, count: int) -> Array:
    sums = np.zeros((count, shares.shape[1]))
    for t in range(len(rows)):
        for i in range(shares.shape[1]):
            sums[rows[t], i] += shares[t, i]
    return sums


@kernel
def _moments(shares: Array, readings: Array) -> Array:
    """By state: the weight of the readings, their mean, and their sum of squares about it."""
    size = shares.shape[1]
    found = np.zeros((3, size))
    for t in range(len(readings)):
        for i in range(0 if np.isnan(readings[t]) else size):
            found[0, i] += shares[t, i]
            found[1, i] += shares[t, i] * readings[t]
    for i in range(size):
        found[1, i] /= found[0, i] or 1.0
    for t in range(len(readings)):
        for i in range(0 if np.isnan(readings[t]) else size):
            found[2, i] += shares[t, i] * (readings[t] - found[1, i]) ** 2
    return found
