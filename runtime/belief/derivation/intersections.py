"""The intersection tables of a derivation, one for each source after the first."""

import operator
from collections.abc import Iterator, Sequence
from functools import reduce

from uncertc.runtime.belief.combination import with_complement
from uncertc.runtime.belief.derivation.sets import Entries, Sets, by_set
from uncertc.runtime.belief.masses import core_of
from uncertc.runtime.belief.notes import WHOLE_STAGES, Notes
from uncertc.runtime.derivation.notation import Math, math
from uncertc.runtime.derivation.steps import Block, each, grid, say, step
from uncertc.runtime.scalars import Scalar

WHOLE_PAIRS = 32


def product_of(position: int) -> Math:
    """The name of the masses of the sources up to this one, before conflict is dealt with."""
    if position < 2:
        return math("m_{}", math("1,2") if position else 1)
    return math("m_{}", math("1…{}", position + 1))


class Intersections:
    """With `unions`, a set of a stage has the complement of a union above its own bits."""

    def __init__(self, sets: Sets, notes: Notes, names: Sequence[str], unions: bool) -> None:
        self.sets, self.notes, self.names, self.unions = sets, notes, names, unions
        self.size, self.whole = sets.frame.size, sets.frame.whole

    def steps(self) -> list[Block]:
        return each(range(1, len(self.names)), self._step, "sources", WHOLE_STAGES)

    def described(self, state: int) -> list[Math]:
        masks = [state & self.whole, state >> self.size ^ self.whole]
        return list(map(self.sets.name, masks[: 1 + self.unions]))

    def _step(self, position: int) -> Block:
        before, own = product_of(position - 1), math("m_{}", position + 1)
        so_far = self.names[0] if position == 1 else "the result"
        left, right = (
            Entries(masses)
            for masses in (self.notes.stages[position - 1], self.notes.sources[position])
        )
        if len(left) * len(right) <= WHOLE_PAIRS and not self.unions:
            left = Entries(self.sets.ordered(self.notes.stages[position - 1]))
        paired = self.unions and position > 1

        def pair(i: int) -> tuple[int, int, Scalar, Scalar]:
            (a, x), (b, y) = left[i // len(right)], right[i % len(right)]
            return a, b, x, y

        def row(i: int) -> list[Math]:
            a, b, x, y = pair(i)
            product = math("{} × {} = {}", *map(self.sets.shown, (x, y, x * y)))
            sets = [*self.described(a)[: 1 + paired], self.sets.name(b)]
            return [*sets, *self.described(self._met(a, b)), product]

        first, second = self.sets.a, self.sets.b
        header = [
            first,
            *[math("U")] * paired,
            second,
            math("{} ∩ {}", first, second),
            *[math("{} ∪ {}", math("U") if paired else first, second)] * self.unions,
            math("{}({}) × {}({})", before, first, own, second),
        ]
        pairs = range(len(left) * len(right))
        products = grid(header, pairs, row, WHOLE_PAIRS)
        terms = None
        if not products.omitted:
            terms = by_set((self._met(a, b), x * y) for a, b, x, y in map(pair, pairs))
        return step(
            f"Intersect {so_far} with {self.names[position]}",
            *(self._introduction() if position == 1 else ()),
            products,
            *self._sums(position, terms),
        )

    def _met(self, state: int, b: int) -> int:
        return state & self.notes.common & (with_complement(b, self.size) if self.unions else b)

    def _introduction(self) -> Iterator[Block]:
        yield say("The product of two masses goes to the intersection of their sets.")
        if self.unions:
            yield say("The union ", math("U"), " is kept too, in case they end in conflict.")
        first, second = self.notes.sources[:2]
        if lost := core_of(first) & core_of(second) & ~self.notes.common:
            yield say(
                "A later source leaves no room for ",
                self.sets.listed(lost),
                ", so that is struck out of each intersection now.",
            )
        if self.unions:
            always = [reduce(operator.and_, source) for source in (first, second)]
            if gained := self.whole & ~(self.notes.common >> self.size | always[0] | always[1]):
                yield say(
                    "Every set of a later source holds ",
                    self.sets.listed(gained),
                    ", so that is put into each union now.",
                )

    def _sums(self, position: int, terms: dict[int, list[Scalar]] | None) -> Iterator[Block]:
        name, stage = product_of(position), self.notes.stages[position]
        entries = Entries(stage if self.unions or terms is None else self.sets.ordered(stage))
        if terms is not None and all(len(products) == 1 for products in terms.values()):
            yield say("No two products fall together, so these are the masses ", name, ".")
            return
        yield say("The products that fall together add up to the masses ", name, ".")

        def row(entry: tuple[int, Scalar]) -> list[Math]:
            state, mass = entry
            value = self.sets.shown(mass)
            if terms and len(terms[state]) > 1:
                value = math("{} = {}", self.sets.added(terms[state]), value)
            return [*self.described(state), value]

        header = [self.sets.a, *[math("U")] * self.unions, name]
        yield grid(header, entries, row, WHOLE_PAIRS if terms else WHOLE_PAIRS // 2)
