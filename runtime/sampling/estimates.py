"""The sampling method: choose a sampler, draw in chunks, and estimate or refuse."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import numpy as np

from uncertc.runtime.answers import Result, Sampler, Sampling, Settings, no_errors
from uncertc.runtime.discrete.model import JointTable, Network
from uncertc.runtime.discrete.questions import (
    Question,
    Situation,
    best_targets,
    named_distribution,
    named_states,
)
from uncertc.runtime.errors import NoAnswerError, impossible_evidence
from uncertc.runtime.propositions import variables_in
from uncertc.runtime.sampling.draws import Problem, TooWideError
from uncertc.runtime.sampling.gibbs import Gibbs
from uncertc.runtime.sampling.jobs import Run, tallied
from uncertc.runtime.sampling.proposals import Guided, Proposal, Rejection, Weighting
from uncertc.runtime.sampling.streams import chunks, is_precise, refusal
from uncertc.runtime.sampling.tally import (
    Batch,
    Leaders,
    Shares,
    Tally,
    Totals,
    event_moments,
    joint_moments,
    marginal_moments,
)
from uncertc.runtime.tables import Array

T = TypeVar("T", bound=Tally)

PILOT = 1 << 13

# Plain weighting stands if the squared weights, as shares of their ceiling, reach these sums.
PILOT_SQUARES, RUN_SQUARES = 8, 200
GIBBS_ACCEPTANCE = 0.1  # and, to start Gibbs chains, if this share of draws would be kept

# numpy draws this many states in the time that it takes to load the kernels. The two use different
# generators, so nothing but the job may choose between them.
KERNEL_STATES = 30_000_000
GIBBS_COST = 6  # of a sample, in forward draws
ANNOUNCED_STATES = 30_000_000_000


def estimate(
    model: Network | JointTable, question: Question, situation: Situation, settings: Settings
) -> Result:
    targets: Sequence[int] = question.targets + variables_in(question.event)
    if question.goal == "marginals":
        targets = range(len(model.variables))
    elif question.goal == "best":
        targets = best_targets(model, question, situation)
    value: Any
    stderr: Any
    with np.errstate(under="ignore"):
        draws = Draws(Problem(model, targets, situation, settings.binding), settings)
        if question.goal == "loglik":
            value, stderr = _loglik(draws)
        elif question.goal == "best":
            value, stderr = _best(draws, targets)
        elif question.goal == "marginals":
            value, stderr = _marginals(draws, targets)
        else:
            value, stderr = _probabilities(draws, question, targets)
    numeric = (value["p"], stderr["p"]) if question.goal == "best" else (value, stderr)
    if not is_precise(*numeric):
        raise draws.too_few()
    return Result(value, stderr, sampling=draws.description())


class Draws:
    """The sampler for a problem, as chosen by the settings and by a trial run."""

    def __init__(self, problem: Problem, settings: Settings) -> None:
        self.problem, self.settings, self.totals = problem, settings, Totals()
        observed = problem.findings or problem.observed.keys() - problem.situation.intervened
        self.sampler: Sampler = settings.sampler or ("weighting" if observed else "forward")
        if self.sampler == "forward" and observed:
            raise refusal("Forward sampling cannot take evidence.", "Use --sampler weighting.")
        cost = len(problem.sources) * (GIBBS_COST if self.sampler == "gibbs" else 1)
        self._large = settings.samples * cost >= KERNEL_STATES
        self.gibbs: Gibbs | None = None
        self.guided = False
        self._propose((Rejection if self.sampler == "rejection" else Weighting)(problem))
        if self.sampler in ("weighting", "gibbs"):
            pilot = self._pilot()
            if observed and self._needs_guide(pilot):
                self.guided = True
                self._propose(Guided(problem))
                pilot = self._pilot() if self.sampler == "gibbs" else pilot
            if self.sampler == "gibbs":
                self._chain(pilot.weight / pilot.count)

    @property
    def drawn(self) -> int:
        return self.totals.count * (self.gibbs.sweeps if self.gibbs else 1)

    def tally(self, empty: Callable[[], T]) -> T:
        """Make all the draws."""
        settings, gibbs, states = self.settings, self.gibbs, len(self.problem.sources) + 1
        run = Run(self.proposal, settings.samples, self.problem.chunk, states, settings.seed)
        if gibbs:
            chains = gibbs.chains(settings.samples)
            run = Run(gibbs, chains, gibbs.width, states * gibbs.sweeps, settings.seed)
        if settings.announce and run.total * run.states > ANNOUNCED_STATES:
            settings.announce(f"This draws {run.total * run.states:,} states: minutes or more.")
        tally = tallied(run, empty, settings)
        self.totals = tally.totals
        if self.totals.weight < 1:
            if not self.totals.weight and not self.guided:
                _possible(Guided(self.problem))
            raise self.too_few()
        return tally

    def too_few(self) -> NoAnswerError:
        other = "gibbs" if self.sampler == "weighting" else "weighting"
        return refusal(
            f"Too few samples fit the evidence (the equivalent of {self.totals.weight:.3g} in "
            f"{self.drawn:,}), so cases that were not drawn could change the answer.",
            f"Try more --samples, --sampler {other}, or --method exact.",
        )

    def description(self) -> Sampling:
        return Sampling(self.sampler, self.drawn, self.settings.seed, self.guided)

    def _propose(self, proposal: Proposal) -> None:
        self.proposal = self._plain = _possible(proposal)
        if self._large:
            from uncertc.runtime.sampling.compiled import CompiledProposal

            with suppress(TooWideError):
                self.proposal = CompiledProposal(proposal)

    def _chain(self, acceptance: float) -> None:
        self.gibbs = Gibbs(self.problem, self._plain, acceptance)
        if self._large:
            from uncertc.runtime.sampling.compiled import CompiledGibbs, CompiledProposal

            if isinstance(self.proposal, CompiledProposal):
                with suppress(TooWideError):
                    self.gibbs = CompiledGibbs(self.gibbs, self.proposal)

    def _needs_guide(self, pilot: Totals) -> bool:
        if self.sampler == "gibbs" and pilot.weight < GIBBS_ACCEPTANCE * pilot.count:
            return True
        return pilot.squares < max(PILOT_SQUARES, RUN_SQUARES * pilot.count / self.settings.samples)

    def _pilot(self) -> Totals:
        """A trial run whose draws are thrown away, so that choosing by it biases nothing."""
        totals = Totals()
        for size, rng in chunks(PILOT, self.problem.chunk, self.settings.seed, purpose=1):
            totals.add(self.proposal.batch(size, rng).weights)
        return totals


def _possible(proposal: Proposal) -> Proposal:
    if proposal.ceiling == -math.inf:
        raise impossible_evidence()
    return proposal


def _loglik(draws: Draws) -> tuple[float, float]:
    if draws.gibbs:
        raise refusal("Gibbs sampling cannot estimate loglik().", "Use --sampler weighting.")
    log_mean, error = draws.tally(Tally).totals.log_mean()
    return draws.proposal.ceiling + log_mean, error


def _best(draws: Draws, targets: Sequence[int]) -> tuple[Any, Any]:
    model = draws.problem.model
    states, p, error = draws.tally(partial(Leaders, targets, model.sizes)).best()
    named = named_states(model, targets, states)
    return {"states": named, "p": p}, {"states": no_errors(named), "p": error}


def _probabilities(draws: Draws, question: Question, targets: Sequence[int]) -> tuple[Any, Any]:
    model, free = draws.problem.model, _free(draws, targets)
    if question.goal == "probability":
        p, error = _shares(draws, partial(event_moments, question.event))
    else:
        measure = marginal_moments if len(free) == len(targets) == 1 else joint_moments
        p, error = _shares(draws, partial(measure, targets, model.sizes))
    if not free:
        p, error = [float(round(x)) for x in p], [0.0] * len(p)
    if question.goal == "probability":
        return p[1], error[1]
    return named_distribution(model, targets, p), named_distribution(model, targets, error)


def _marginals(draws: Draws, targets: Sequence[int]) -> tuple[Any, Any]:
    model, observed = draws.problem.model, draws.problem.observed
    measure = partial(marginal_moments, _free(draws, targets), model.sizes)
    shares, errors = map(iter, _shares(draws, measure))
    value, stderr = {}, {}
    for v, variable in enumerate(model.variables):
        name, states = variable.name, variable.states
        if v in observed:
            value[name] = {state: float(i == observed[v]) for i, state in enumerate(states)}
            stderr[name] = dict.fromkeys(states, 0.0)
        else:
            value[name] = {state: next(shares) for state in states}
            stderr[name] = {state: next(errors) for state in states}
    return value, stderr


def _free(draws: Draws, targets: Sequence[int]) -> list[int]:
    return [v for v in targets if v not in draws.problem.observed]


def _shares(draws: Draws, measure: Callable[[Batch], Array]) -> tuple[list[float], list[float]]:
    tally = draws.tally(partial(Shares, measure))
    p, error = tally.totals.shares(tally.moments)
    return p.tolist(), error.tolist()
