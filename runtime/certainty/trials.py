"""Sampling: in every trial, each contribution fires or does not, independently of the others.

MB is estimated by the share of trials in which something fired for a conclusion, and MD likewise.
Trials are counted rather than listed: of those in which nothing has fired yet, the number that
the next contribution also misses is binomial.
"""

import numpy as np

from uncertc.runtime.answers import Result, Sampling, Settings, map_numbers
from uncertc.runtime.certainty.chaining import Chaining, Push
from uncertc.runtime.certainty.model import Fact, Question, Step
from uncertc.runtime.sampling.streams import is_precise, refusal, streams
from uncertc.runtime.scalars import Arrays, Scalar

# The first run is the estimate. RUNS more of its size give its spread, and RUNS of a quarter of its
# size its bias, which doubles in them wherever min or max has to choose between near equals.
RUNS = 100
_SAME_SIZE, _SMALLER = slice(1, RUNS + 1), slice(RUNS + 1, None)
UNSEEN_TRIALS = 2  # the mean allowance for an outcome that could have happened, and never did
AMPLE_TRIALS, MOST_TRIALS = 10**12, 10**18


def estimate(exact: Chaining, question: Question, steps: list[Step], settings: Settings) -> Result:
    trials = _Trials(exact, settings)
    with np.errstate(all="ignore"):
        runs = trials.run(step for step in steps if isinstance(step, Fact)).answer(question)
        value = map_numbers(lambda x: float(np.ravel(x)[0]) + 0.0, runs)
        stderr = map_numbers(_error, runs)
    if not is_precise(value, stderr):
        raise refusal(
            "Independent runs disagree too much, as they do with few samples, along a deep chain, "
            "or where a premise lies at the threshold.",
            f"Try --samples {AMPLE_TRIALS}, which takes no longer here, or --method exact."
            if settings.samples < AMPLE_TRIALS
            else "Use --method exact.",
        )
    sampling = Sampling("forward", int(trials.sizes[0]), settings.seed, guided=False)
    return Result(value, stderr, sampling=sampling if trials.drawn else None)


def _error(runs: Scalar) -> float:
    if not np.ndim(runs):
        return 0.0
    runs = runs - runs[0]
    return float(np.hypot(runs[_SAME_SIZE].std(ddof=1), _bias(runs)))


def _bias(runs: Scalar) -> float:
    return float(runs[_SMALLER].mean() - runs[_SAME_SIZE].mean())


class _Trials(Chaining):
    """Every estimate is an array, with an entry for each run.

    The exact pass says only what no trial can: which states are at +1, and not just next to it.
    """

    def __init__(self, exact: Chaining, settings: Settings) -> None:
        super().__init__(exact.model, exact.evidence, Arrays(settings.binding))
        self.certain = exact.certain
        self.rng, self.drawn = next(streams(settings.seed)), False
        samples = min(settings.samples, MOST_TRIALS)
        self.sizes = np.repeat([samples, max(samples // 4, 1)], [1 + RUNS, RUNS])
        self._leaning = np.r_[0, np.tile(np.linspace(0, 1, RUNS), 2)]

    def doubt(self, pushes: list[Push]) -> Scalar:
        if not pushes:
            return self.one
        self.drawn = True
        missed, could_fire, could_miss = self.sizes, False, True
        for size, _ in pushes:
            missed = self.rng.binomial(missed, 1 - size)
            could_fire, could_miss = could_fire | (size > 0), could_miss & (size < 1)
        unseen = np.minimum(self.rng.exponential(UNSEEN_TRIALS, len(missed)), self.sizes / 2)
        unseen[0] = 0
        direction = (could_miss & (missed == 0)) * 1 - (could_fire & (missed == self.sizes))
        return (missed + direction * unseen) / self.sizes

    def fired(self, premise: Scalar) -> Scalar:
        """Where bias or luck may have decided whether a rule fires, the other runs try both."""
        fires = premise > self.threshold
        if self.threshold and np.ndim(premise):
            unbiased = premise[_SAME_SIZE].mean() - 2 * _bias(premise)
            if not fires[0] == (unbiased > self.threshold) == (fires[_SAME_SIZE].mean() > 0.5):
                fires[1:] = (self.rng.random(len(fires)) < self._leaning)[1:]
        return np.maximum(premise, 0) * fires

    def combine(self, fact: Fact) -> Scalar:
        value = super().combine(fact)
        if np.isnan(value).any():
            raise refusal(f"Every trial fired both for and against {self.model.name(fact)}.")
        return value

    def require_room(
        self, fact: Fact, room: Scalar, support: list[Push], against: list[Push]
    ) -> None:
        """A true contradiction has been reported before any trial."""
