"""The frozen fuzzy system. Variables and terms are known by their positions."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from itertools import chain
from typing import Literal, NamedTuple, TypeAlias, get_args

from uncertc.runtime.errors import Place
from uncertc.runtime.formulas import Number, parameters_in

Outside = Literal["error", "clamp", "extend"]
TNorm = Literal[
    "min",
    "product",
    "bounded_difference",
    "drastic_product",
    "einstein_product",
    "hamacher_product",
    "nilpotent_minimum",
]
SNorm = Literal[
    "max",
    "probor",
    "bounded_sum",
    "drastic_sum",
    "einstein_sum",
    "hamacher_sum",
    "nilpotent_maximum",
]
Operator = TNorm | SNorm | Literal["sum"]
Defuzzifier = Literal[
    "centroid", "bisector", "maximum", "smallest", "largest", "weighted_average", "weighted_sum"
]

T_NORMS = frozenset(get_args(TNorm))
WEIGHTED = ("weighted_average", "weighted_sum")
NOT, INDEED, SELDOM = FIXED_HEDGES = "not", "indeed", "seldom"  # the others are powers
ANY = -1  # in place of a term, for the one that is 1 everywhere


class Term(NamedTuple):
    """`shape` is its key in the model, and `numbers` are those under that key, in one list."""

    name: str
    shape: str
    numbers: tuple[Number, ...]
    place: Place
    height: Number | None = None


class Variable(NamedTuple):
    name: str
    is_input: bool
    range: tuple[Number, Number] | None
    terms: tuple[Term, ...]
    outside: Outside
    default: Number | None
    unit: str
    about: str
    place: Place
    aggregation: Operator | None = None  # None if each rule counts in a weighted output
    defuzzifier: Defuzzifier | None = None
    hedges_strength: bool = False  # whether a conclusion's hedges act on it, and not on the term

    @property
    def is_sugeno(self) -> bool:
        return bool(self.terms) and self.terms[0].shape == "value"

    @property
    def is_weighted(self) -> bool:
        """Whether it is a Sugeno or a Tsukamoto output."""
        return self.defuzzifier in WEIGHTED


class Clause(NamedTuple):
    """`variable is hedges term`. The hedges are in the order that they apply."""

    variable: int
    term: int
    hedges: tuple[str, ...] = ()


class Compound(NamedTuple):
    op: Literal["not", "and", "or"]
    args: tuple["Statement", ...]


Statement: TypeAlias = Clause | Compound


class Operators(NamedTuple):
    conjunction: Operator
    disjunction: Operator
    implication: Operator


class Rule(NamedTuple):
    premise: Statement
    weight: Number | None
    conclusions: tuple[Clause, ...]
    place: Place
    operators: Operators
    number: int  # from 1


class Conclusion(NamedTuple):
    """What a rule's strength cuts down, and how."""

    clause: Clause
    implication: Operator


Source: TypeAlias = tuple[Rule, tuple[str, ...]]  # with the hedges on its strength


class Reading(NamedTuple):
    number: Number
    place: Place


Evidence: TypeAlias = Mapping[int, Reading]


class Question(NamedTuple):
    """`crisp` is of `outputs`, as a mapping if `keyed`. The others are about `statements`."""

    goal: Literal["crisp", "degree", "subset"]
    outputs: tuple[int, ...] = ()
    keyed: bool = False
    statements: tuple[Statement, ...] = ()


@dataclass(frozen=True, eq=False)
class System:
    variables: tuple[Variable, ...]
    powers: Mapping[str, Number]  # of the hedges
    rules: tuple[Rule, ...]
    operators: Operators  # for queries

    @cached_property
    def rules_for(self) -> list[dict[Conclusion, list[Source]]]:
        """For each variable, the rules by what they conclude about it, in a fixed order."""
        found: list[dict[Conclusion, list[Source]]] = [{} for _ in self.variables]
        for rule in self.rules:
            for v, term, hedges in rule.conclusions:
                variable = self.variables[v]
                on_strength, on_term = (hedges, ()) if variable.hedges_strength else ((), hedges)
                implication = "product" if variable.is_weighted else rule.operators.implication
                conclusion = Conclusion(Clause(v, term, on_term), implication)
                found[v].setdefault(conclusion, []).append((rule, on_strength))
        return [dict(sorted(sources.items())) for sources in found]

    @cached_property
    def positions(self) -> dict[str, int]:
        return {variable.name: v for v, variable in enumerate(self.variables)}

    @cached_property
    def input_numbers(self) -> dict[str, int]:
        return {name: v for name, v in self.positions.items() if self.variables[v].is_input}

    def named_in(self, clauses: Iterable[Clause]) -> list[int]:
        """The variables in the values of Sugeno terms."""
        terms = (self.variables[clause.variable].terms[clause.term] for clause in clauses)
        names = (
            x for term in terms if term.shape == "value" for x in parameters_in(term.numbers[0])
        )
        return [self.positions[name] for name in names if name in self.positions]

    @cached_property
    def reads(self) -> list[set[int]]:
        """For each variable, those that its rules name, in premises or in Sugeno terms."""
        return [
            {c.variable for rule, _ in chain(*sources.values()) for c in clauses_in(rule.premise)}
            | set(self.named_in(conclusion.clause for conclusion in sources))
            for sources in self.rules_for
        ]

    @cached_property
    def order(self) -> list[int]:
        """Each variable after those that it reads."""
        return list(TopologicalSorter(dict(enumerate(self.reads))).static_order())

    @cached_property
    def inputs_of(self) -> list[list[int]]:
        """For each variable, the inputs that it reads, directly or through other outputs."""
        found = [[v] * variable.is_input for v, variable in enumerate(self.variables)]
        for v in self.order:
            found[v] = sorted({*found[v], *(i for read in self.reads[v] for i in found[read])})
        return found

    @cached_property
    def _ranks(self) -> dict[int, int]:
        return {v: rank for rank, v in enumerate(self.order)}

    def behind(
        self,
        outputs: Iterable[int],
        needs: Callable[[int], Iterable[int]],
        known: Container[int] = (),
    ) -> list[int]:
        """These outputs and all that they need, each after its own, short of the `known` ones."""
        found, pending = set[int](), list(outputs)
        while pending:
            v = pending.pop()
            if not (v in found or v in known or self.variables[v].is_input):
                found.add(v)
                pending += needs(v)
        return sorted(found, key=self._ranks.__getitem__)

    def upstream(self, output: int) -> list[int]:
        """The other outputs that it depends on."""
        return self.behind(self.reads[output], self.reads.__getitem__)

    def valued(self, outputs: Iterable[int]) -> list[int]:
        """These, and the outputs whose values their Sugeno terms may need."""
        return self.behind(outputs, lambda v: self.named_in(c.clause for c in self.rules_for[v]))


def clauses_in(statement: Statement) -> Iterator[Clause]:
    if isinstance(statement, Clause):
        yield statement
    else:
        for arg in statement.args:
            yield from clauses_in(arg)
