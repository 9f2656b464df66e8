"""The frozen models over discrete variables. A variable is known by its position."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

from uncertc.runtime.errors import Place
from uncertc.runtime.formulas import ONE, ZERO, Number, remainder
from uncertc.runtime.propositions import Proposition
from uncertc.runtime.tables import Table


class Normal(NamedTuple):
    mean: Number
    sd: Number
    place: Place


class Variable(NamedTuple):
    """A continuous reading has `normals`. Its state says which of them it is drawn from."""

    name: str
    states: tuple[str, ...]
    truth: int | None  # which state is true, if the variable is Boolean
    about: str = ""
    cuts: tuple[Number, ...] = ()
    normals: tuple[Normal, ...] = ()

    @property
    def rising(self) -> tuple[int, int]:
        """A Boolean's false state, and then its true one."""
        return (0, 1) if self.truth else (1, 0)

    def fact_name(self, state: int) -> str:
        return self.name if state == self.truth else f"{self.name} = {self.states[state]}"


class Conditional(NamedTuple):
    """A table with an axis for each parent, then one for the variable itself."""

    parents: tuple[int, ...]
    table: Table


class Deterministic(Conditional):
    """A table that gives one state for each case of the parents."""

    __slots__ = ()


class NoisyMax(NamedTuple):
    """The highest of independent draws: one from the leak, and one from each cause that holds.

    A row has a probability for each level, and `rising` has the state at each level.
    """

    parents: tuple[int, ...]
    causes: tuple[tuple[Proposition, tuple[Number, ...]], ...]
    leak: tuple[Number, ...]
    rising: tuple[int, ...]


class NoisyOr(NamedTuple):
    """False with probability (1 - leak) times the product of (1 - weight) over causes that hold."""

    parents: tuple[int, ...]
    causes: tuple[tuple[Proposition, Number], ...]
    leak: Number


class Gate(NamedTuple):
    """True exactly when the proposition holds."""

    parents: tuple[int, ...]
    proposition: Proposition


Distribution: TypeAlias = Conditional | NoisyMax | NoisyOr | Gate


def as_noisy_max(distribution: NoisyMax | NoisyOr | Gate, variable: Variable) -> NoisyMax:
    """A noisy-OR has the two levels false and true. A gate has one certain cause and no leak."""
    if isinstance(distribution, NoisyMax):
        return distribution
    if isinstance(distribution, Gate):
        distribution = NoisyOr(distribution.parents, ((distribution.proposition, ONE),), ZERO)
    parents, causes, leak = distribution
    rows = tuple((cause, (remainder(weight), weight)) for cause, weight in causes)
    return NoisyMax(parents, rows, (remainder(leak), leak), variable.rising)


class Utility(NamedTuple):
    """A table of any numbers, with an axis for each parent."""

    name: str
    parents: tuple[int, ...]
    table: Table


class Fact(NamedTuple):
    """P(event | condition) = probability."""

    event: Proposition
    condition: Proposition
    probability: Number
    place: Place


@dataclass(frozen=True, eq=False)
class Discrete:
    variables: tuple[Variable, ...]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        return tuple(len(variable.states) for variable in self.variables)

    @cached_property
    def takes_numbers(self) -> bool:
        return any(variable.cuts or variable.normals for variable in self.variables)

    def group_sizes(self, groups: Iterable[Iterable[int]]) -> list[int]:
        """How many joint states each group of variables has."""
        return [math.prod(self.sizes[v] for v in group) for group in groups]


@dataclass(frozen=True, eq=False)
class Network(Discrete):
    distributions: tuple[Distribution, ...]
    order: tuple[int, ...]  # parents before children

    @cached_property
    def ranks(self) -> dict[int, int]:
        """The place of each variable in `order`."""
        return {v: rank for rank, v in enumerate(self.order)}

    @cached_property
    def absences(self) -> dict[int, int]:
        """The lowest state of each noisy variable. Seen in it, it ties no causes together."""
        return {
            v: (own if isinstance(own, NoisyMax) else self.variables[v]).rising[0]
            for v, own in enumerate(self.distributions)
            if isinstance(own, NoisyMax | NoisyOr)
        }


@dataclass(frozen=True, eq=False)
class JointTable(Discrete):
    table: Table


@dataclass(frozen=True, eq=False)
class Facts(Discrete):
    facts: tuple[Fact, ...]


def independent_numbers(model: Network | JointTable) -> int:
    """How many numbers it takes to state the model's probabilities."""
    if isinstance(model, JointTable):
        return math.prod(model.sizes) - 1
    decisions = getattr(model, "decisions", ())
    return sum(
        _independent_numbers(distribution, model.variables[v])
        for v, distribution in enumerate(model.distributions)
        if v not in decisions
    )


def _independent_numbers(distribution: Distribution, variable: Variable) -> int:
    if isinstance(distribution, Deterministic | Gate):
        return 2 * len(variable.normals)
    if isinstance(distribution, Conditional):
        rows = math.prod(distribution.table.layout.shape[:-1])
    else:
        noisy = as_noisy_max(distribution, variable)
        rows = len(noisy.causes) + any(noisy.leak[1:])
    return rows * (len(variable.states) - 1)
