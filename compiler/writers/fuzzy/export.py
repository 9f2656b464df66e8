"""A fuzzy system on its way to another format: numbers at their values, and notes of changes."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from uncertc.compiler.document import quoted
from uncertc.compiler.formats.fuzzy.vocabulary import DUALS, Signature, fields_of
from uncertc.compiler.pipeline import Compiled
from uncertc.compiler.writers import Written
from uncertc.compiler.writers.identifiers import respelt
from uncertc.compiler.writers.notes import left_out, listing
from uncertc.compiler.writers.numerals import DOUBLE_DIGITS, portable
from uncertc.runtime.errors import ModelError, Place
from uncertc.runtime.formulas import Number
from uncertc.runtime.fuzzy.model import NOT, Clause, Rule, Statement, System, Term
from uncertc.runtime.parameters import Binding

_PARTNERS = DUALS | {second: first for first, second in DUALS.items()}


class Group(NamedTuple):
    """Parts that one norm joins."""

    operator: str
    parts: tuple["Premise", ...]

    @property
    def key(self) -> str:
        return "and" if self.operator in DUALS else "or"


Premise: TypeAlias = Clause | Group


def groups_in(premise: Premise) -> Iterator[Group]:
    if isinstance(premise, Group):
        yield premise
        for part in premise.parts:
            yield from groups_in(part)


def premise_of(rule: Rule) -> Premise:
    """With `not` moved on to the clauses by De Morgan's laws, since no format has it on a group."""

    def moved(statement: Statement, negated: bool) -> Premise:
        if isinstance(statement, Clause):
            hedges = statement.hedges
            if negated:
                hedges = hedges[:-1] if hedges[-1:] == (NOT,) else (*hedges, NOT)
            return statement._replace(hedges=hedges)
        if statement.op == "not":
            return moved(statement.args[0], not negated)
        own = rule.operators.conjunction if statement.op == "and" else rule.operators.disjunction
        operator, parts = _PARTNERS[own] if negated else own, list[Premise]()
        for arg in statement.args:
            part = moved(arg, negated)
            parts += part.parts if isinstance(part, Group) and part.operator == operator else [part]
        return Group(operator, tuple(parts))

    return moved(rule.premise, False)


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


class Export:
    def __init__(self, compiled: Compiled, binding: Binding, format: str) -> None:
        self.compiled, self.binding, self.format = compiled, binding, format
        if compiled.kind != "fuzzy":
            what = f"a {compiled.kind} model, only a fuzzy system"
            raise self.refusal(what, compiled.document["kind"].place())
        compiled.solver.check(binding)
        self.system: System = compiled.solver.model
        self.renamed: list[str] = []
        self.rounds = False

    def refusal(self, what: str, place: Place) -> ModelError:
        return ModelError.of("unsupported", f"{self.format} cannot hold {what}.", place)

    def values(self, term: Term) -> list[Fraction]:
        return [self.binding.value(number, term.place) for number in term.numbers]

    def height(self, term: Term) -> Fraction:
        return Fraction(1) if term.height is None else self.binding.value(term.height, term.place)

    def power(self, hedge: str) -> Fraction | None:
        power = self.system.powers.get(hedge)
        return None if power is None else self.binding.value(power)

    def text(self, number: Number | float) -> str:
        """A plain decimal: in a formula, fuzzylite takes the minus of an exponent for its own."""
        if isinstance(number, float):
            return str(number)  # an infinity
        decimal, is_exact = portable(self.binding.value(number))
        self.rounds |= not is_exact
        return format(decimal, "f")

    def texts(self, numbers: Sequence[Number | float]) -> str:
        return " ".join(map(self.text, numbers))

    def arranged(self, term: Term, signature: Signature) -> list[Fraction]:
        named = dict(zip(fields_of(term.shape), self.values(term), strict=True))
        return [named[field] for field in signature.order]

    def names(
        self, old: Sequence[str], fits: Callable[[str], object], owner: str = ""
    ) -> list[str]:
        new = respelt(old, fits, "t" if owner else "v")
        changed = (pair for pair in zip(old, new, strict=True) if pair[0] != pair[1])
        self.renamed += [f"{quoted(a)}{owner and f' of {owner}'} to {b}" for a, b in changed]
        return new

    def about(self, v: int) -> str:
        """A variable's title, description and unit."""
        variable = self.system.variables[v]
        entry = self.compiled.document["inputs" if variable.is_input else "outputs"][variable.name]
        said = ": ".join(filter(None, (entry.text("title"), variable.about)))
        return one_line(f"{said} ({variable.unit})" if variable.unit else said)

    def written(self, lines: Sequence[str], notes: Sequence[str] = ()) -> Written:
        notes = [
            *([f"Numbers are rounded to {DOUBLE_DIGITS} digits."] if self.rounds else []),
            *listing(f"Names are changed to suit {self.format}", self.renamed),
            *notes,
            *left_out(self.compiled, self.binding),
        ]
        return Written("\n".join(lines) + "\n", notes)
