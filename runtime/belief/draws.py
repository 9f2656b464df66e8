"""Sampling: each draw takes one focal set from every source, and combines them into one set."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from uncertc.runtime.answers import (
    Result,
    Sampling,
    Settings,
    map_numbers,
    numbers_in,
    with_numbers,
)
from uncertc.runtime.belief.bitsets import grouped, inhabited, masks_of, members, rows_of, sizes
from uncertc.runtime.belief.conflict import warnings
from uncertc.runtime.belief.frame import Frame
from uncertc.runtime.belief.masses import Packed, Table, most_sets, packed
from uncertc.runtime.belief.measures import measure
from uncertc.runtime.belief.model import Beliefs, Question
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.sampling.streams import chunks, is_precise, refusal
from uncertc.runtime.sampling.tally import Totals, moments_of
from uncertc.runtime.tables import Array

CHUNK, _CHUNK_WORDS = 1 << 15, 1 << 21
FAINTEST_MASS = 1e-300


def estimate(
    model: Beliefs, question: Question, tables: Sequence[Table], settings: Settings
) -> Result:
    sources = [packed(table, model.frame.size) for table in tables]
    if min(source.values.min() for source in sources) < FAINTEST_MASS:
        raise refusal("A mass is too small to draw from.", "Use --method exact.")
    draws, totals = _Draws(model, question, sources, settings), Totals()

    chunk = min(CHUNK, _CHUNK_WORDS // sources[0].sets.shape[1] + 1)

    def batches() -> Iterator[tuple[Array, Array]]:
        for size, rng in chunks(settings.samples, chunk, settings.seed):
            sets, weights = draws.draw(size, rng)
            totals.add(weights)
            yield sets[weights > 0], weights[weights > 0]

    with np.errstate(under="ignore"):
        tally = _by_set if question == Question("m") else _by_key
        shape, moments = tally(question, model.frame, batches())
    value = stderr = None
    if totals.weight:
        value, stderr = (with_numbers(shape, part.tolist()) for part in totals.shares(moments))
    if value is None or not is_precise(value, stderr):
        raise refusal(
            f"Too few draws count (the equivalent of {totals.weight:.3g} in {totals.count:,}), so "
            "sets that were not drawn could change the answer."
        )
    surviving = math.exp(draws.log_scale) * totals.weight / totals.count
    if question.goal == "conflict" and model.combination == "dempster":
        surviving = 1 - value
    plain: Any = "rejection" if draws.discards else "forward"
    guided = draws.guide is not None
    sampling = Sampling("weighting" if guided else plain, totals.count, settings.seed, guided)
    return Result(value, stderr, sampling=sampling, warnings=warnings(surviving))


def _by_key(question: Question, frame: Frame, batches: Iterator[tuple[Array, Array]]) -> Any:
    """The shape of the value, and the sums of w f, w² f and w² f² for each of its numbers."""
    moments: Any = 0
    for sets, weights in batches:
        if len(sets):  # equal sets are measured once
            order, firsts = grouped(sets)
            (starts,) = firsts.nonzero()
            sets, weights = sets.take(order[starts], 0), weights[order]
            powers = np.add.reduceat(np.array([weights, weights**2]), starts, axis=1)
        else:
            powers = np.zeros((2, 0))

        def totals(
            times: Array | None, over: Array | None, w: Array = powers
        ) -> Callable[..., Any]:
            f = (1 if times is None else times) / (1 if over is None else over)
            parts = np.array([w[0] * f, w[1] * f, w[1] * f**2])
            return lambda chosen: np.ascontiguousarray(parts[:, chosen]).sum(axis=1)

        sums = measure(question, frame, sets, totals)
        moments = moments + np.array(numbers_in(sums)).T
    return map_numbers(lambda _: 0.0, sums), moments


def _by_set(question: Question, frame: Frame, batches: Iterator[tuple[Array, Array]]) -> Any:
    """The same for `m(*)`, which lists the sets that were drawn."""
    positions: dict[int, int] = {}
    moments = np.zeros((3, 0))
    for sets, weights in batches:
        codes = np.array([[positions.setdefault(a, len(positions)) for a in masks_of(sets)]], int)
        if len(positions) > (most := most_sets(frame.size)):
            message = f"m(*) has more than the limit of {most:,} sets."
            raise NoAnswerError.of("too-large", f"{message} Ask for Bel, Pl or BetP.")
        moments = np.pad(moments, ((0, 0), (0, len(positions) - moments.shape[1])))
        moments += moments_of(codes, weights, len(positions))
    listed = frame.listed(positions)
    return dict.fromkeys(listed, 0.0), moments[:, list(listed.values())]


class _Draws:
    def __init__(
        self, model: Beliefs, question: Question, sources: Sequence[Packed], settings: Settings
    ) -> None:
        self.frame, self.sources = model.frame, sources
        self.rule = "conjunctive" if question.goal == "conflict" else model.combination
        self.discards = self.rule == "dempster"
        self.guide, self.log_scale = None, 0.0
        if self.discards and settings.sampler not in ("forward", "rejection"):
            guide = _Guide(model.frame, sources)
            if guide.log_total < -1:  # else plain draws survive about as often, and cost less
                self.guide, self.log_scale = guide, guide.log_total

    def draw(self, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """The combined sets, and their weights."""
        if self.guide:
            return self.guide.draw(size, rng)
        whole = rows_of([self.frame.whole], self.frame.size)
        common, claims = whole.repeat(size, 0), np.zeros(size)
        fallback = common.copy() if self.rule == "yager" else np.zeros_like(common)
        for sets, masses in self.sources:
            chosen = _pick(masses, size, rng)
            (rows,) = inhabited(sets ^ whole).take(chosen).nonzero()
            common[rows] &= sets.take(chosen[rows], 0)
            if self.rule == "dubois-prade":
                fallback |= sets.take(chosen, 0)
            elif self.rule in ("pcr6", "average"):  # one source wins, in proportion to its claim
                claims += (claim := masses.take(chosen) if self.rule == "pcr6" else 1)
                (won,) = (rng.random(size) * claims < claim).nonzero()
                fallback[won] = sets.take(chosen[won], 0)
        agreed = inhabited(common) & (self.rule != "average")
        weights = agreed * 1.0 if self.discards else np.ones(size)
        return np.where(agreed[:, None], common, fallback), weights


def _pick(weights: Array, size: int, rng: np.random.Generator) -> Array:
    ends = np.cumsum(weights)
    points = rng.random(size) * ends[-1]
    if len(ends) == 2:  # as most sources have, and far quicker than a search
        return np.asarray(points >= ends[0], np.intp)
    return np.asarray(ends[:-1].searchsorted(points, side="right"))


class _Guide:
    """Draws that never conflict: the estimator of Karp and Luby for a union of events.

    A hypothesis is drawn in proportion to the chance that every source's set holds it, and then
    from each source a set that does. An intersection of k hypotheses can be reached in k ways, so
    its weight is 1/k.
    """

    def __init__(self, frame: Frame, sources: Sequence[Packed]) -> None:
        self.frame, self.sources = frame, sources
        with np.errstate(divide="ignore", under="ignore"):
            logs = sum(np.log(masses @ members(sets, frame.size)) for sets, masses in sources)
            self.chances = np.exp(logs - np.max(logs))
        self.log_total = float(np.max(logs) + np.log(self.chances.sum()))

    def draw(self, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
        held = np.sort(_pick(self.chances, size, rng))
        whole = rows_of([self.frame.whole], self.frame.size)
        common = whole.repeat(size, 0)
        for source in self.sources:
            # Where only the whole frame holds the hypothesis, there is nothing to draw.
            proper = source.sets[inhabited(source.sets ^ whole)]
            (rows,) = members(proper, self.frame.size).any(axis=0).take(held).nonzero()
            common[rows] &= source.sets.take(self._holding(source, held[rows], rng), 0)
        return common, 1 / sizes(common)

    def _holding(self, source: Packed, held: Array, rng: np.random.Generator) -> Array:
        """For each of these hypotheses, draws the position of a set that holds it."""
        hypotheses, positions = members(source.sets, self.frame.size).T.nonzero()
        masses = source.values[positions]
        starts = hypotheses.searchsorted(np.arange(self.frame.size + 1))
        # Running totals of shares, which add up to 1 within each hypothesis.
        ends = np.cumsum(np.append(0, masses / np.bincount(hypotheses, masses)[hypotheses]))
        first, last = starts[held], starts[held + 1] - 1
        found = ends.searchsorted(ends[first] + rng.random(len(held)), side="right") - 1
        return np.asarray(positions[np.minimum(found, last)])
