"""Drawing whole runs of a diagram: the world first, then each decision and what follows from it."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.answers import Sampling, Settings
from uncertc.runtime.decisions.stages import Agenda, Choices
from uncertc.runtime.discrete.model import Utility
from uncertc.runtime.discrete.questions import Situation
from uncertc.runtime.errors import impossible_evidence
from uncertc.runtime.plan.arithmetic import Wide, narrow
from uncertc.runtime.sampling.draws import Problem, States
from uncertc.runtime.sampling.estimates import Draws
from uncertc.runtime.sampling.proposals import Guided
from uncertc.runtime.sampling.streams import chunks, refusal
from uncertc.runtime.tables import Array, joint_state

_FIRST_PURPOSE = 2  # the streams below it are those that choose the proposal


class Strategy(NamedTuple):
    """A decision without choices is taken at random."""

    reads: Mapping[int, Sequence[int]]
    choices: Choices

    def taking(self, d: int, option: int) -> "Strategy":
        return Strategy({**self.reads, d: ()}, {**self.choices, d: np.array([option])})


class Episodes:
    """Utilities are in units of 2^unit. All evidence is about the world, so only it has weight."""

    def __init__(self, agendas: Sequence[Agenda], situation: Situation, settings: Settings) -> None:
        timeline = agendas[0].timeline
        self.diagram = diagram = timeline.diagram
        self._settings, self._purposes = settings, count(_FIRST_PURPOSE)
        fixed = diagram.decisions.difference(timeline.open)
        situation = situation._replace(intervened=situation.intervened | fixed)
        needed = [p for utility in diagram.utilities for p in utility.parents]
        needed += [v for agenda in agendas for reads in agenda.reads.values() for v in reads]
        whole = Problem(diagram, [*needed, *timeline.open], situation, settings.binding)
        self._chunk, self._observed = whole.chunk, whole.observed
        self._later = {v: source for v, source in whole.sources.items() if v in timeline.waits_for}
        before = [v for v in whole.sources if v not in self._later]
        self._world = Problem(diagram, before, situation, settings.binding)
        sampler = settings.sampler if settings.sampler in ("rejection", "weighting") else None
        self._draws = Draws(self._world, settings._replace(sampler=sampler))
        self._tables, self.unit = _in_one_unit(diagram.utilities, Wide(settings.binding))

    @property
    def sampling(self) -> Sampling:
        return self._draws.description()._replace(samples=self._settings.samples)

    def batches(self) -> Iterator[tuple[Callable[[Strategy], States], Array]]:
        """Fresh draws on each call: a way to play out a batch of worlds, and their weights.

        Every strategy meets the same luck in a batch, so differences between them are sharp.
        """
        settings, total = self._settings, 0.0
        for size, rng in chunks(settings.samples, self._chunk, settings.seed, next(self._purposes)):
            world, weights = self._draws.proposal.draw(size, rng)
            total += weights.sum()
            yield self._player(world, size, int(rng.integers(1 << 62))), weights
        if total < 1:
            if not total and Guided(self._world).ceiling == -math.inf:
                raise impossible_evidence()
            raise refusal(
                f"Too few samples fit the evidence (the equivalent of {total:.3g} in "
                f"{settings.samples:,})."
            )

    def utility(self, utilities: Sequence[Utility], states: States) -> Array:
        parts = (self._tables[u.name][tuple(states[p] for p in u.parents)] for u in utilities)
        return np.asarray(sum(parts, 0.0))

    def bounds(self, utilities: Sequence[Utility], strategy: Strategy) -> tuple[float, float]:
        """The least and the most that any run could give, whether or not one was drawn."""
        allowed: dict[int, Collection[int]] = {v: [s] for v, s in self._observed.items()}
        allowed |= {d: np.unique(options) for d, options in strategy.choices.items()}
        low = high = 0.0
        for name, parents, _ in utilities:
            table = self._tables[name]
            for axis, v in enumerate(parents):
                table = table.take(list(allowed[v]), axis) if v in allowed else table
            low, high = low + table.min(), high + table.max()
        return low, high

    def _player(self, world: States, size: int, seed: int) -> Callable[[Strategy], States]:
        def play(strategy: Strategy) -> States:
            states, rng = dict(world), np.random.default_rng(seed)
            for v, source in self._later.items():
                states[v] = source.draw(states, size, rng)  # for a decision too, to keep in step
                if v in strategy.choices:
                    case = joint_state(strategy.reads[v], states, self.diagram.sizes)
                    states[v] = strategy.choices[v].take(case)
            return states

        return play


def _in_one_unit(utilities: Sequence[Utility], wide: Wide) -> tuple[dict[str, Array], int]:
    tables = {utility.name: wide.lift(utility.table) for utility in utilities}
    exponents = [e for t in tables.values() for e in np.unique(t["exponent"][t["mantissa"] != 0])]
    unit = int(max(exponents, default=0))
    if unit - min(exponents, default=0) > limits.UTILITY_BITS:
        reason = "The utilities differ in size by a factor of more than 1e120."
        raise refusal(reason, "Use --method exact.")
    return {name: narrow(table, unit) for name, table in tables.items()}, unit
