"""The frozen default theory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from uncertc.runtime.discrete.model import Variable
from uncertc.runtime.errors import Place
from uncertc.runtime.propositions import Proposition


class Fact(NamedTuple):
    proposition: Proposition
    label: str
    place: Place
    text: str = ""  # as it was written, if it is in the file


class Default(NamedTuple):
    """In Reiter's notation, prerequisite : conclusion, not exception / conclusion."""

    prerequisite: Proposition
    exception: Proposition
    conclusion: Proposition
    text: str  # the conclusion as it was written
    if_text: str  # empty if it has none
    unless_text: str


class Question(NamedTuple):
    """Whether `goal` holds or, without one, the extensions."""

    goal: Proposition | None
    conditions: tuple[Fact, ...] = ()


@dataclass
class Notes:
    """What a search came upon, for a derivation. Defaults are known by their positions."""

    extensions: list[list[int]] = field(default_factory=list)  # what each applies, in that order
    verdicts: list[bool] = field(default_factory=list)  # whether each proves the goal
    defaults: Sequence[int] = ()  # those that bear on the goal, or else that leave no extension
    elsewhere: Sequence[int] = ()  # what one extension applies of the others
    complete: bool = True  # whether no further extension goes unlisted


Evidence: TypeAlias = Mapping[int, Fact]


@dataclass(frozen=True, eq=False)
class Theory:
    variables: tuple[Variable, ...]
    facts: tuple[Fact, ...]
    defaults: tuple[Default, ...]
