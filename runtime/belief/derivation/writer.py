"""The working of a combination: the sources, their intersections, the conflict and the query."""

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import islice, product
from typing import Any, NamedTuple

from uncertc.runtime.belief.bitsets import rows_of
from uncertc.runtime.belief.derivation.intersections import WHOLE_PAIRS, Intersections, product_of
from uncertc.runtime.belief.derivation.sets import Entries, Sets, by_set
from uncertc.runtime.belief.derivation.sums import Sums
from uncertc.runtime.belief.masses import packed
from uncertc.runtime.belief.model import Beliefs, Question, Report
from uncertc.runtime.belief.notes import Notes
from uncertc.runtime.derivation.notation import (
    Math,
    Quotient,
    joined,
    math,
)
from uncertc.runtime.derivation.steps import WHOLE_ROWS, Block, each, equation, grid, say, step
from uncertc.runtime.formulas import ZERO
from uncertc.runtime.scalars import Scalar, Scalars


class _Choice(NamedTuple):
    """A set from each source."""

    sets: tuple[int, ...]
    masses: tuple[Scalar, ...]

    @property
    def common(self) -> int:
        return reduce(operator.and_, self.sets)


class Writer:
    def __init__(
        self,
        model: Beliefs,
        said: Sequence[Report],
        notes: Notes,
        scalars: Scalars,
        shown: Callable[[Scalar], Math],
    ) -> None:
        self.model, self.said, self.notes = model, said, notes
        self.scalars, self.shown, self.sets = scalars, shown, Sets(model.frame, shown)
        self.names = [
            source.name if reading is None else f"{source.name} = {reading}"
            for source, reading, _ in said
        ]
        self.combined = self.sets.ordered(notes.combined)
        self.last = len(notes.sources) - 1
        self.product = product_of(self.last)

    def blocks(self, question: Question, value: Any) -> list[Block]:
        """`value` is the answer, in the numbers of the notes."""
        discounted = [i for i, report in enumerate(self.said) if report.source.reliability != 1]
        blocks = [*each(discounted, self._discounted, "sources", WHOLE_ROWS // 2), self._sources()]
        rule = self.model.combination
        if question.goal == "conflict":
            return [*blocks, *self._intersections().steps(), self._conflict(value)]
        if self.last:
            blocks += {
                "dempster": self._dempster,
                "yager": self._yager,
                "dubois-prade": self._dubois_prade,
                "pcr6": self._pcr6,
                "average": self._average,
            }[rule]()
        if question != Question("m"):
            blocks.append(Sums(self.sets, self.combined).step(question, value))
        return blocks

    def _discounted(self, i: int) -> Block:
        source, reading, _ = self.said[i]
        whole, trust = self.model.frame.whole, self._lifted(source.reliability)
        masses = self.notes.sources[i]
        kept = [x for a, x in masses.items() if a != whole]

        def row(a: int) -> list[Math]:
            stated = self._lifted(source.stated[reading].get(a, ZERO))
            formula = math("{} × {}", trust, stated)
            if a == whole:
                formula = math("1 − {}", self.sets.added(kept))
            return [self.sets.name(a), math("{} = {}", formula, self.shown(masses.get(a, 0)))]

        sets = [*(a for a in source.stated[reading] if a != whole), whole]
        return step(
            f"Discount {self.names[i]}",
            say(
                "Each mass is multiplied by its reliability, ",
                trust,
                ", and the rest goes to the whole frame ",
                math("Θ"),
                ".",
            ),
            grid([self.sets.a, math("m_{}({})", i + 1, self.sets.a)], sets, row),
        )

    def _lifted(self, number: Any) -> Math:
        return self.shown(self.scalars.lift(number))

    def _sources(self) -> Block:
        def row(i: int) -> list[Math]:
            def entry(item: tuple[int, Scalar]) -> Math:
                return math("{}: {}", self.sets.name(item[0]), self.shown(item[1]))

            masses = Entries(self.notes.sources[i])
            return [math("m_{}", i + 1), self.names[i], joined("; ", masses, entry)]

        counted = {report.source.name for report in self.said}
        silent = [source.name for source in self.model.variables if source.name not in counted]
        frame = math("Θ = {}", self.sets.listed(self.model.frame.whole))
        blocks: list[Block] = [say("Mass that a source leaves open is on the frame ", frame, ".")]
        if silent:
            blocks.append(
                say(
                    "Left out, by the evidence or for want of a reading: ",
                    joined(", ", silent),
                    ".",
                )
            )
        if self.said:
            blocks.append(grid(["", "source", "masses"], range(len(self.said)), row))
        if not self.last:
            blocks += [say("There is nothing to combine."), *self._masses()]
        return step("List the sources", *blocks)

    def _intersections(self, unions: bool = False) -> Intersections:
        return Intersections(self.sets, self.notes, self.names, unions)

    def _conflict(self, value: Scalar) -> Block:
        return step(
            "Measure the conflict",
            say("It is the mass that has fallen on the empty set."),
            equation(math("K"), self.sets.of(self.product, 0), self.shown(value)),
        )

    def _masses(self, formula: Callable[[int], Math] = lambda a: None) -> list[Block]:
        """The combined masses, each after its formula if it has one."""

        def line(entry: tuple[int, Scalar]) -> Block:
            name, numbers = self.sets.of(math("m"), entry[0]), formula(entry[0])
            return equation(name, *[numbers] * (numbers is not None), self.shown(entry[1]))

        return each(Entries(self.combined), line, "sets", WHOLE_PAIRS)

    def _unnormalised(self, a: int) -> Scalar | None:
        sets, values = packed(self.notes.stages[self.last], self.model.frame.size)
        found = values[(sets == rows_of([a], self.model.frame.size)).all(axis=1)]
        return found[0] if len(found) else None

    def _no_conflict(self) -> Block:
        return step(
            "Check for conflict",
            say("No mass has fallen on the empty set, so these are the combined masses."),
            *self._masses(),
        )

    def _dempster(self) -> Iterator[Block]:
        yield from self._intersections().steps()
        if (conflict := self._unnormalised(0)) is None:
            yield self._no_conflict()
            return
        yield self._conflict(conflict)
        surviving = self.shown(self.notes.surviving)

        def kept(a: int) -> Math:
            return self.shown(self._unnormalised(a))

        yield step(
            "Normalise by Dempster's rule",
            say("The conflict is discarded, and what is left is scaled to sum to 1."),
            equation(
                math("1 − K"),
                joined(" + ", Entries(self.combined), lambda e: kept(e[0])),
                surviving,
            ),
            equation(
                math("m({})", self.sets.a),
                Quotient(math("{}({})", self.product, self.sets.a), math("1 − K")),
            ),
            *self._masses(lambda a: Quotient(kept(a), surviving)),
        )

    def _yager(self) -> Iterator[Block]:
        yield from self._intersections().steps()
        if (conflict := self._unnormalised(0)) is None:
            yield self._no_conflict()
            return
        yield self._conflict(conflict)
        whole = self.model.frame.whole
        own = self._unnormalised(whole)
        numbers = self.sets.added([0 if own is None else own, conflict])
        yield step(
            "Move the conflict to the frame, by Yager's rule",
            equation(math("m(Θ)"), math("{}(Θ) + K", self.product)),
            *self._masses(lambda a: numbers if a == whole else None),
        )

    def _dubois_prade(self) -> Iterator[Block]:
        yield from self._intersections(unions=True).steps()
        moved = by_set(self.notes.moved)
        yield step(
            "Move each conflict to its union, by Dubois and Prade's rule",
            say(
                "A mass goes to its intersection if that is not empty, and otherwise to its union."
            ),
            *self._masses(lambda a: self.sets.added(moved[a]) if len(moved[a]) > 1 else None),
        )

    def _average(self) -> Iterator[Block]:
        count, moved = len(self.said), by_set(self.notes.moved)
        added = joined(" + ", range(count), lambda i: math("m_{}({})", i + 1, self.sets.a))
        yield step(
            "Average the masses",
            equation(math("m({})", self.sets.a), Quotient(added, count)),
            *self._masses(lambda a: Quotient(self.sets.added(moved[a]), count)),
        )

    def _pcr6(self) -> Iterator[Block]:
        notes, every = self.notes, product(*(source.items() for source in self.notes.sources))
        choices = [_Choice(*zip(*choice, strict=True)) for choice in islice(every, WHOLE_PAIRS + 1)]
        few = len(choices) <= WHOLE_PAIRS
        agreeing = by_set((choice.common, choice) for choice in choices)

        def multiplied(choice: _Choice) -> Math:
            return joined(" × ", choice.masses, self.shown)

        def agreed(a: int) -> list[Math]:
            mass = self.shown(notes.agreed[a])
            terms = joined(" + ", agreeing[a], multiplied)
            return [self.sets.name(a), math("{} = {}", terms, mass) if few else mass]

        def listed(choice: _Choice) -> list[Math]:
            return [*map(self.sets.name, (*choice.sets, choice.common)), multiplied(choice)]

        yield step(
            "Intersect a set from each source",
            say("The product of their masses goes to their intersection."),
            grid([*self.names, math("∩"), "product"], choices, listed, WHOLE_PAIRS)
            if few
            else None,
            grid(
                [self.sets.a, math("{}({})", self.product, self.sets.a)], list(notes.agreed), agreed
            )
            if notes.agreed
            else None,
        )
        returns = [(i, a) for i, returned in enumerate(notes.returned) for a in returned]
        if not returns:
            yield self._no_conflict()
            return

        def returned(entry: tuple[int, int]) -> Block:
            i, a = entry

            def share(choice: _Choice) -> Math:
                part = Quotient(self.shown(choice.masses[i]), self.sets.added(choice.masses))
                return math("{} × {}", multiplied(choice), part)

            clashing = [choice for choice in agreeing[0] if choice.sets[i] == a]
            return equation(
                self.sets.of(math("r_{}", i + 1), a),
                *[joined(" + ", clashing, share)] * few,
                self.shown(notes.returned[i][a]),
            )

        def total(a: int) -> Math:
            terms = [masses[a] for masses in (notes.agreed, *notes.returned) if a in masses]
            return self.sets.added(terms) if len(terms) > 1 else None

        yield step(
            "Return the conflict, by PCR6",
            say(
                "A product whose intersection is empty is shared among its sets, in proportion to "
                "their masses. ",
                math("r_i({})", self.sets.a),
                " is what source ",
                math("i"),
                " gets back for ",
                self.sets.a,
                ".",
            ),
            *each(returns, returned, "sets", WHOLE_ROWS),
        )
        shares = joined(" + ", range(self.last + 1), lambda i: math("r_{}({})", i + 1, self.sets.a))
        yield step(
            "Add up the masses",
            equation(
                math("m({})", self.sets.a), math("{}({}) + {}", self.product, self.sets.a, shares)
            ),
            *self._masses(total),
        )
