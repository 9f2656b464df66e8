"""Sampling: the aggregated set, integrated from its degrees at random points.

The range is cut into strata at the terms' own landmarks, and each gets an equal share of the
points, so that no term is too narrow to be seen.
"""

from decimal import Decimal
from typing import Any

import numpy as np

from uncertc.runtime.answers import Result, Sampling, Settings
from uncertc.runtime.fuzzy.degrees import Converted, Strengths
from uncertc.runtime.fuzzy.inference import Inference, as_double, by_output
from uncertc.runtime.fuzzy.joining import knots_of
from uncertc.runtime.fuzzy.model import Question
from uncertc.runtime.fuzzy.shapes import Polyline, Smooth, leaves
from uncertc.runtime.sampling.streams import chunks, is_precise, refusal
from uncertc.runtime.scalars import Arrays
from uncertc.runtime.tables import Array

CHUNK = 1 << 14
FEWEST_STRATA, FEWEST_POINTS = 8, 20  # in all, and in each stratum
BINS = 256  # in each stratum, for the bisector
SPAN = 4  # standard errors of the area, over which the bisector's own error is read off
FAINTEST, FAINTEST_IF_CANCELLED = 1e-140, 1e-9  # its square is a double; 1 - x keeps some digits


def estimate(exact: Inference, question: Question, settings: Settings) -> Result:
    values, errors, drawn = [], [], False
    for output in exact.outputs(question):
        strengths, variable = exact.fired(output), exact.system.variables[output]
        if strengths and variable.defuzzifier in ("centroid", "bisector"):
            with np.errstate(all="ignore"):
                value, error = _Strata(exact, output, strengths).estimate(settings)
            drawn = True
        else:
            value, error = as_double(exact.crisp(output)), 0.0
        if not is_precise(value, error):
            name = variable.name
            raise refusal(f"The samples leave {name} too uncertain: {value:.3g} ± {error:.2g}.")
        values.append(value)
        errors.append(error)
    sampling = (
        Sampling("weighting", settings.samples, settings.seed, guided=False) if drawn else None
    )
    value, stderr = (by_output(exact.system, question, part) for part in (values, errors))
    return Result(value, stderr, sampling=sampling)


class _Strata:
    def __init__(self, exact: Inference, output: int, strengths: Strengths) -> None:
        self.output, (low, high) = output, exact.degrees.range(output)
        cuts = {low, high}
        shapes = {clause: exact.degrees.shape(clause) for clause, _ in strengths}
        for clause, shape in shapes.items():
            if not isinstance(shape, Polyline | Smooth):
                cuts.update(knots_of(exact.sets(False).of(clause._replace(hedges=()))))
        plain = [leaf for shape in shapes.values() for leaf in leaves(shape)]
        norms = {exact.system.variables[output].aggregation, *(c.implication for c in strengths)}
        if norms & {"drastic_product", "drastic_sum"} and not all(
            isinstance(shape, Polyline) for shape in shapes.values()
        ):
            message = "A drastic norm asks where a curve is 0 or 1, which doubles cannot tell."
            raise refusal(message, "Use --method exact.")
        for shape in (leaf for leaf in plain if isinstance(leaf, Polyline | Smooth)):
            cuts.update(shape.landmarks())
            step: Any = abs(shape.width) if isinstance(shape, Smooth) else 0
            while (
                step
                and isinstance(shape, Smooth)
                and step < 2 * max(high - shape.centre, shape.centre - low)
            ):
                cuts.update((shape.centre - step, shape.centre + step))
                step *= 2
        self.origin: Decimal = min(max(min(cuts - {low, high}, default=low), low), high)
        self.degrees = Converted(
            exact.degrees, Arrays(exact.degrees.scalars.binding), float, self.origin
        )
        self.strengths = {c: list(map(float, own)) for c, own in strengths.items()}
        ends = np.unique([float(x - self.origin) for x in cuts if low <= x <= high])
        starts, widths = ends[:-1], np.diff(ends)
        heights = self.heights(starts, widths)
        faintest = FAINTEST_IF_CANCELLED if exact.cancels(strengths) else FAINTEST
        if not heights.max(initial=0) > faintest:
            exact.crisp(output)  # which says so if the set is empty
            raise refusal("The set is too faint to sample.", "Use --method exact.")
        parts = -(-FEWEST_STRATA // np.count_nonzero(heights))
        self.widths = np.repeat(widths[heights > 0] / parts, parts)
        self.starts = np.repeat(starts[heights > 0], parts)
        self.starts += np.arange(len(self.starts)) % parts * self.widths

    def membership(self, x: Array) -> Array:
        return np.broadcast_to(self.degrees.of_conclusions(self.strengths, x), x.shape)

    def heights(self, starts: Array, widths: Array) -> Array:
        """Each term is monotone in a stratum, so it is highest just inside one end."""
        shares = np.array([[1e-9], [0.5], [1 - 1e-9]])
        return np.asarray(self.membership(starts + widths * shares).max(axis=0))

    def estimate(self, settings: Settings) -> tuple[float, float]:
        strata = len(self.starts)
        if settings.samples < FEWEST_POINTS * strata:
            raise refusal(f"This set needs at least {FEWEST_POINTS * strata:,} samples.")
        counts = (settings.samples - np.arange(strata) + strata - 1) // strata
        # By bin, the sums of w, w², w t, w² t and w² t², where t is the way across the stratum.
        sums, done = np.zeros((5, strata * BINS)), 0
        heaviest = self.heights(self.starts, self.widths) * self.widths / counts
        for size, rng in chunks(settings.samples, CHUNK, settings.seed, self.output):
            k, t = np.arange(done, done := done + size) % strata, rng.random(size)
            w = self.membership(self.starts[k] + self.widths[k] * t) * (self.widths / counts)[k]
            bins = k * BINS + (t * BINS).astype(int)
            for row, term in zip(sums, (w, w * w, w * t, w * w * t, (w * t) ** 2), strict=True):
                row += np.bincount(bins, term, len(row))
            np.maximum.at(heaviest, k, w)
        centroid = self.degrees.output_of(self.strengths).defuzzifier == "centroid"
        value, error = (self._centroid if centroid else self._bisector)(
            sums.reshape(5, strata, BINS), counts, heaviest
        )
        return as_double(self.origin + Decimal(value)), float(error)

    def _centroid(self, sums: Array, counts: Array, heaviest: Array) -> tuple[float, float]:
        """A ratio estimate, with its error by the delta method."""
        w, ww, wt, wwt, wwtt = sums.sum(axis=2)
        h = self.widths
        centre = (self.starts @ w + h @ wt) / w.sum()
        d = self.starts - centre
        squares = d * d * ww + 2 * d * h * wwt + h * h * wwtt
        unseen = heaviest * np.maximum(abs(d), abs(d + h))
        return centre, _spread(d * w + h * wt, squares, counts, unseen) / w.sum()

    def _bisector(self, sums: Array, counts: Array, heaviest: Array) -> tuple[float, float]:
        """A median, with its error from that of the area to its left (Woodruff, 1952)."""
        w, ww = sums[:2]
        after = np.cumsum(w).reshape(w.shape)
        half = after[-1, -1] / 2
        signed = np.where(after <= half, w, -w).sum(axis=1) / 2
        error = _spread(signed, ww.sum(axis=1) / 4, counts, heaviest)
        edges = self.starts[:, None] + self.widths[:, None] * np.linspace(0, 1, BINS + 1)
        areas = np.maximum.accumulate(np.c_[after[:, :1] - w[:, :1], after].ravel())
        low, middle, high = np.interp(
            half + SPAN * error * np.array([-1, 0, 1]), areas, edges.ravel()
        )
        return middle, max(high - middle, middle - low) / SPAN


def _spread(sums: Array, squares: Array, counts: Array, unseen: Array) -> float:
    """The error of a stratified sum, allowing for one more draw that is as heavy as any."""
    variances = np.maximum(squares - sums * sums / counts, 0) * counts / (counts - 1)
    return float(np.sqrt(variances.sum() + unseen.max() ** 2))
