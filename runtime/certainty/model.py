"""The frozen rule base."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from uncertc.runtime.discrete.model import Variable
from uncertc.runtime.errors import Place
from uncertc.runtime.formulas import Number
from uncertc.runtime.propositions import Proposition

Combination = Literal["emycin", "mycin", "incremental"]


class Fact(NamedTuple):
    """That a variable is in a state. A Boolean has only the fact that it is true."""

    variable: int
    state: int


# Combining all that bears on a fact, or finding which state of a variable is certain.
Step: TypeAlias = Fact | int


class Contribution(NamedTuple):
    """A rule or, without a premise, a piece of evidence."""

    premise: Proposition | None
    cf: Number
    place: Place
    number: int = 0  # rules count from 1, in the order of the file

    @property
    def label(self) -> str:
        return f"rule {self.number}" if self.number else "the evidence"


Evidence: TypeAlias = Mapping[int, Mapping[int, Contribution]]  # by variable, and then by state


class Question(NamedTuple):
    """A proposition, or several by the keys of the answer."""

    asked: Proposition | Mapping[str, Proposition]

    @property
    def propositions(self) -> Iterable[Proposition]:
        return self.asked.values() if isinstance(self.asked, Mapping) else [self.asked]


@dataclass(frozen=True, eq=False)
class RuleBase:
    variables: tuple[Variable, ...]
    rules: Mapping[Fact, tuple[Contribution, ...]]  # by conclusion
    needs: Mapping[Step, tuple[Step, ...]]  # each step after those that it needs
    threshold: Number
    combination: Combination

    def name(self, fact: Fact) -> str:
        return self.variables[fact.variable].fact_name(fact.state)

    @cached_property
    def _positions(self) -> dict[Step, int]:
        return {step: i for i, step in enumerate(self.needs)}

    def read_by(self, propositions: Iterable[Proposition]) -> list[Step]:
        return [step for p in propositions for step in steps_read(p, self.variables)]

    def steps_behind(self, propositions: Iterable[Proposition]) -> list[Step]:
        found = reached(self.read_by(propositions), self.needs)
        unused = sorted(step for step in found if step not in self.needs)
        return [*unused, *sorted(found.difference(unused), key=self._positions.__getitem__)]

    def with_all_rules(self, steps: Iterable[Step]) -> list[Step]:
        return [*(step for step in steps if step not in self.needs), *self.needs]


def reached(starts: Iterable[Step], links: Mapping[Step, Iterable[Step]]) -> set[Step]:
    found, pending = set(), list(starts)
    while pending:
        if (step := pending.pop()) not in found:
            found.add(step)
            pending += links.get(step, ())
    return found


def steps_read(proposition: Proposition, variables: tuple[Variable, ...]) -> Iterator[Step]:
    if proposition.op == "is":
        yield Fact(proposition.variable, proposition.state)
        if variables[proposition.variable].truth is None:
            yield proposition.variable
    for arg in proposition.args:
        yield from steps_read(arg, variables)
