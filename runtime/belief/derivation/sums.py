"""The last step of a derivation: the masses that a query adds up."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from uncertc.runtime.belief.derivation.sets import Entries, Sets
from uncertc.runtime.belief.masses import Packed
from uncertc.runtime.belief.measures import measure
from uncertc.runtime.belief.model import Question
from uncertc.runtime.derivation.notation import WHOLE_TERMS, Math, Quotient, joined, math
from uncertc.runtime.derivation.steps import WHOLE_ROWS, Block, each, equation, say, step
from uncertc.runtime.scalars import Scalar
from uncertc.runtime.tables import Array

Sides = Callable[[], list[Math]]  # a sum as a formula and with its numbers, made only if shown

_TITLES = {
    "m": "Read off the mass",
    "Bel": "Add up the belief",
    "Pl": "Add up the plausibility",
    "interval": "Add up the belief and the plausibility",
    "BetP": "Share each mass equally within its set",
}
_MEANINGS = {
    "Bel": "Belief is the mass of the sets inside ",
    "Pl": "Plausibility is the mass of the sets that meet ",
    "BetP": "Each set counts by the share of its hypotheses that are in ",
}


class Sums:
    def __init__(self, sets: Sets, masses: Packed) -> None:
        self.sets, self.masses, self.shown = sets, masses, sets.shown

    def step(self, question: Question, value: Any) -> Block:
        goal, asked = question
        sums = measure(question, self.sets.frame, self.masses.sets, self._totals)
        if asked is None:

            def line(name: str) -> Block:
                return equation(math("BetP({})", name), sums[name]()[1], self.shown(value[name]))

            a = self.sets.a
            share = Quotient(math("m({})", a), math("|{}|", a))
            blocks = [
                equation(math("BetP(h)"), math("∑_{} {}", math("{}: h ∈ {}", a, a), share)),
                *each(list(sums), line, "hypotheses", WHOLE_ROWS),
            ]
        elif goal == "interval":
            blocks = [
                *self._added("Bel", asked, sums["min"], value["min"]),
                *self._added("Pl", asked, sums["max"], value["max"]),
            ]
        else:
            blocks = list(self._added(goal, asked, sums, value))
        return step(_TITLES[goal], *blocks)

    def _added(self, goal: str, asked: int, sides: Sides, value: Scalar) -> Iterator[Block]:
        if goal in _MEANINGS:
            yield say(_MEANINGS[goal], self.sets.name(asked), ".")
        yield equation(self.sets.of(math(goal), asked), *sides(), self.shown(value))

    def _totals(self, times: Array | None, over: Array | None) -> Callable[[Array], Sides]:
        """For `measure`, which then writes each of its sums in place of adding it."""
        entries = Entries(self.masses)

        def share(mass: Math, i: int) -> Math:
            top = 1 if times is None else int(times[i])
            if over is None or top == (bottom := int(over[i])):
                return mass
            return Quotient(mass if top == 1 else math("{} × {}", top, mass), bottom)

        def named(i: int) -> Math:
            return share(self.sets.of(math("m"), entries[i][0]), i)

        def valued(i: int) -> Math:
            return share(self.shown(entries[i][1]), i)

        def total(chosen: Array) -> Sides:
            found = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
            ends = [*found[:WHOLE_TERMS], *found[WHOLE_TERMS:][-1:]]
            return lambda: [joined(" + ", ends, t) if ends else math("0") for t in (named, valued)]

        return total
