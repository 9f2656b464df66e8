"""Gibbs sampling with many chains side by side. Each chain counts as one independent draw.

Chains start from exact posterior draws wherever a proposal can supply them. They are then
unbiased however badly they mix, and the spread between them is a true error. Otherwise they are
burnt in from scattered starts, and have to agree with each other.
"""

import math
from collections import defaultdict
from typing import Any

import numpy as np

from uncertc.runtime.discrete.graph import components, relevant
from uncertc.runtime.sampling.causes import Causes, Running
from uncertc.runtime.sampling.draws import Problem, Term, completed, cumulative
from uncertc.runtime.sampling.proposals import Proposal
from uncertc.runtime.sampling.streams import refusal
from uncertc.runtime.sampling.tally import Batch
from uncertc.runtime.tables import Array

BLOCK_STATES = 256
WARM_SWEEPS = 4
WARM_ACCEPTANCE = 0.02  # below this, exact starts take too many draws
COLD_CHAINS, COLD_SWEEPS, BURN_IN = 256, 100, 100
WORST_AGREEMENT = 0.1  # the share of a variable's variance that may lie between cold chains
_ADVICE = "Try --sampler weighting with more --samples, or --method exact."


class Gibbs:
    def __init__(self, problem: Problem, proposal: Proposal, acceptance: float) -> None:
        """`acceptance` is the proposal's mean weight: how often it yields an exact draw."""
        self.proposal, self.warm = proposal, acceptance >= WARM_ACCEPTANCE
        self._trials = max(COLD_CHAINS, problem.chunk // WARM_SWEEPS)
        self.width, self.sweeps = (
            (self._trials, WARM_SWEEPS) if self.warm else (COLD_CHAINS, COLD_SWEEPS)
        )
        self._names = problem.model.names
        sizes, observed = problem.model.sizes, problem.observed
        # What no evidence depends on is drawn forwards after each sweep.
        linked = [v for v in relevant(problem.model, (), problem.situation) if v in problem.sources]
        self.variables = [v for v in linked if v not in observed]
        self.others = problem.lacking({*linked, *observed})
        terms: list[Term] = [*(problem.sources[v] for v in linked), *problem.findings]
        self._noisy: list[Any] = [term for term in terms if isinstance(term, Causes)]
        touching = defaultdict(list)
        for term in terms:
            for v in term.scope:
                touching[v].append(term)
        ties = [t.scope for t in terms if t.extremes(observed)[0] == -math.inf]
        scopes = [[v for v in scope if v not in observed] for scope in ties]
        scopes += [[v] for v in self.variables]
        blocks: list[list[int]] = []
        for group in components(scopes):
            block = sorted({v for i in group for v in scopes[i]})
            if len(block) < 2 or math.prod(sizes[v] for v in block) <= BLOCK_STATES:
                blocks += [block] * bool(block)
            elif self.warm:
                blocks += [[v] for v in block]
            else:
                name = problem.model.names[block[0]]
                raise refusal(
                    f"Zeros tie {name} to {len(block) - 1} other variables, which is too many "
                    "for Gibbs sampling to move together.",
                    _ADVICE,
                )
        self.blocks = [
            (block, list(dict.fromkeys(term for v in block for term in touching[v])))
            for block in blocks
        ]

    def chains(self, samples: int) -> int:
        """Enough for this many samples. Cold chains come in whole batches, to be compared."""
        chains = -(-samples // self.sweeps)
        return chains if self.warm else chains + -chains % self.width

    def batch(self, count: int, rng: np.random.Generator) -> Batch:
        states = self._start(count, rng)
        if self.warm:
            return self._recorded(states, count, rng)
        hot = np.arange(count) % 2 == 0  # half are scattered over all that is possible
        for sweep in range(BURN_IN):
            heat = (2 * sweep + 1) / BURN_IN
            self._sweep(states, count, rng, np.where(hot, heat, 1) if heat < 1 else None)
        batch = self._recorded(states, count, rng)
        self._require_agreement(batch)
        return batch

    def _require_agreement(self, batch: Batch) -> None:
        sizes, end = self.proposal.sizes, 0
        mean, _, square = batch.marginals(self.variables, sizes) / len(batch.weights)
        excess = (square - mean * mean - WORST_AGREEMENT * mean * (1 - mean)).tolist()
        for v in self.variables:
            if sum(excess[end : (end := end + sizes[v])]) > 1e-12:
                raise refusal(f"The Gibbs chains disagree about {self._names[v]}.", _ADVICE)

    def _start(self, chains: int, rng: np.random.Generator) -> Any:
        found = []
        for _ in range(int(4 / WARM_ACCEPTANCE)):
            batch = self.proposal.batch(self._trials, rng)
            fit = batch.weights > (rng.random(self._trials) if self.warm else 0)
            kept = np.flatnonzero(fit)[:chains]
            found.append(self._taken(batch.sweeps[0], kept))
            if not (chains := chains - len(kept)):
                return self._states(np.concatenate(found, axis=1))
        raise refusal("Too few draws agree with the evidence to start the Gibbs chains.", _ADVICE)

    def _taken(self, states: Any, kept: Array) -> Array:
        rows = [states[v][kept] for v in self.variables]
        return np.array(rows, np.intp).reshape(len(rows), len(kept))

    def _states(self, rows: Array) -> Any:
        return self.proposal.known | dict(zip(self.variables, rows, strict=True))

    def _recorded(self, states: Any, chains: int, rng: np.random.Generator) -> Batch:
        sweeps = []
        for _ in range(self.sweeps):
            self._sweep(states, chains, rng)
            sweeps.append(completed(states, self.others, chains, rng))
        return Batch(sweeps, np.ones(chains))

    def _sweep(
        self, states: Any, chains: int, rng: np.random.Generator, heat: Array | None = None
    ) -> None:
        noisy = {term: Running(term) for term in self._noisy}
        for block, terms in self.blocks:
            options = np.indices([self.proposal.sizes[v] for v in block]).reshape(len(block), -1)
            states.update(zip(block, options[..., None], strict=True))
            logs = np.zeros((options.shape[1], chains))
            for term in terms:
                if running := noisy.get(term):
                    running.forget(block)
                    logs += running.log(states)
                    running.forget(block)
                else:
                    logs += term.log(states)
            shares = cumulative(logs if heat is None else logs * heat, axis=0)
            choice = (shares <= rng.random(chains)).sum(axis=0)
            states.update(zip(block, options[:, choice], strict=True))
