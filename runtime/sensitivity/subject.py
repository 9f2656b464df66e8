"""The query that a question is about, and its formula around any point, from the kind's solver."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import sympy
from flint import fmpq

from uncertc.runtime import limits
from uncertc.runtime.answers import Interval, Result, Settings
from uncertc.runtime.decisions.model import Diagram
from uncertc.runtime.errors import Diagnostic, NoAnswerError, QueryError, UncertcError
from uncertc.runtime.formulas import brief
from uncertc.runtime.parameters import Binding
from uncertc.runtime.scalars import NoClosedForm
from uncertc.runtime.sensitivity.effort import Effort, Spent
from uncertc.runtime.sensitivity.questions import Sensitivity
from uncertc.runtime.sensitivity.spans import Box, Span, enclose, spans_at
from uncertc.runtime.sensitivity.terms import Formulas, Program, Reader, Term, constant
from uncertc.runtime.symbolic.algebra import fraction, number, rational

Point: TypeAlias = Mapping[str, fmpq]

# With one free parameter a solver sweeps its whole range. With this beside it, it gives one piece.
_IDLE = "\0idle"
_SIGNS = {">": (1,), ">=": (0, 1), "==": (0,), "!=": (-1, 1)}
_LIMITATIONS = "too-large", "no-closed-form"  # errors that do not mean that there is no answer
_PER_PART = 40  # operations that take as long as a solver does over one part of a formula
_FIRST_ANSWERS = 4  # are free, however large the model


class Condition(NamedTuple):
    """`term relation 0`."""

    term: Term
    relation: str

    @property
    def strict(self) -> bool:
        return 0 not in _SIGNS[self.relation]

    def holds(self, at: Box) -> bool:
        """At a point, where a number too near zero to tell counts as zero."""
        try:
            return enclose(self.term, at).sign in _SIGNS[self.relation]
        except ArithmeticError:
            return False


@dataclass(eq=False)
class Piece:
    """A formula, and where it is the answer. Open facts give one for each end."""

    ends: tuple[Term, ...]  # none where there is no answer
    conditions: Sequence[Condition]
    policy: Any = None
    cause: Diagnostic | None = None  # of there being no answer

    @property
    def value(self) -> Term:
        if len(self.ends) > 1:
            message = "This answer is an interval and not one number, so only range(...) applies."
            raise NoAnswerError.of("open-answer", message)
        return self.ends[0]

    @cached_property
    def heights(self) -> dict[int, Term]:
        """What is to be made greatest, for the maximum (1) and for the minimum (-1)."""
        return {1: self.ends[-1], -1: -self.ends[0]}

    @cached_property
    def program(self) -> Program:
        return Program([*self.ends, *(condition.term for condition in self.conditions)])

    def holds(self, at: Box, effort: Effort) -> bool:
        for i, condition in enumerate(self._likeliest_to_fail):
            effort.spend(5 + len(condition.term.program.order))
            if not condition.holds(at):
                self._likeliest_to_fail.insert(0, self._likeliest_to_fail.pop(i))
                return False
        return True

    @cached_property
    def _likeliest_to_fail(self) -> list[Condition]:
        return list(self.conditions)


class Subject:
    def __init__(
        self, solver: Any, question: Sensitivity, evidence: Mapping[Any, Any], settings: Settings
    ) -> None:
        self.solver, self.question, self.evidence = solver, question, evidence
        self.settings, self.binding = settings, settings.binding
        self.symbolic = settings.method == "symbolic"
        self.names = [name for name, own in self.binding.parameters.items() if not own.derived]
        self.declared = self.ask({})
        self.numbers(self.declared)

    def ask(
        self, point: Point, free: Sequence[str] | None = None, unresolved: bool = False
    ) -> Result:
        """By the exact method, or by the symbolic one if `free` is given."""
        binding = self.binding
        if point:
            binding = binding.moved({name: fraction(x) for name, x in point.items()})
            binding.check(binding.bounds)
        if free and _IDLE in free:
            idle = replace(binding.parameters[free[0]], name=_IDLE)
            binding = Binding(
                {**binding.parameters, _IDLE: idle}, binding.bounds, binding.overrides
            )
        settings = self.settings._replace(
            method="exact" if free is None else "symbolic",
            binding=binding,
            free=tuple(free or ()),
            working=None,
            unresolved=unresolved,
        )
        result: Result = self.solver.solve(self.question.inner, self.evidence, settings)
        return result

    def numbers(self, result: Result) -> list[Any]:
        """The number of an answer, or its two ends. That of `MEU()` is its utility."""
        value = result.value
        if isinstance(value, Interval):
            return list(value.values())
        if isinstance(value, dict) and isinstance(value.get("policy"), dict):
            return [value["utility"]]
        if isinstance(value, float | sympy.Expr):
            return [value]
        goal, text = self.question.goal, self.question.text
        message = (
            f"{goal}(...) takes a query whose value is one number, and that of {text} is not. "
            "Ask about one state or name, as in P(X = x), or about loglik() or MEU()."
        )
        raise QueryError.of("bad-query", message)

    def point(self, names: Sequence[str]) -> dict[str, fmpq]:
        return {name: rational(self.binding.values[name]) for name in names}

    def span(self, name: str) -> Span:
        return Span(*map(rational, self.binding.parameters[name].range or ()))

    def held(self, varied: Sequence[str]) -> tuple[Any, ...]:
        """For an answer in exact numbers: that the other free parameters keep their values."""
        others = self.point([name for name in self.settings.free if name not in varied])
        return tuple(sympy.Eq(sympy.Symbol(name), number(x)) for name, x in others.items())

    @contextmanager
    def certifying(self, claim: str) -> Iterator[None]:
        try:
            yield
        except (NoClosedForm, Spent, ArithmeticError) as error:
            reason = reason_for(error)
            message = (
                f"{claim} of {self.question.text} cannot be certified, because {reason}. Narrow "
                "the ranges, fix some parameters with --set, or see its curve with `draw --over`."
            )
            raise NoAnswerError.of("uncertified", message) from None


def reason_for(error: Exception) -> Exception:
    singular = isinstance(error, ArithmeticError)
    return NoClosedForm("its formula has a singularity") if singular else error


def not_exact(reason: Exception) -> NoAnswerError:
    message = f"This answer cannot be given in exact numbers, because {reason}."
    return NoAnswerError.of("no-closed-form", f"{message} Use --method exact.")


def spelt(point: Point) -> str:
    return ", ".join(f"{name} = {brief(fraction(x), 6)}" for name, x in point.items())


class Atlas:
    """The pieces of a subject in the parameters `names`, as far as they have been needed."""

    def __init__(self, subject: Subject, names: Sequence[str]) -> None:
        self.subject, self.names = subject, names
        self.formulas = Formulas(subject.binding, names)
        self.margins = self._margins()
        self.pieces: list[Piece] = []
        self.effort, self._cost = Effort(), 0  # of asking the solver, by its latest formula
        self.here = self._piece(subject.point(names))
        self.effort.left += _FIRST_ANSWERS * self._cost

    def piece_at(self, point: Point) -> Piece:
        at = spans_at(point)
        for i, piece in enumerate(self.pieces):
            if piece.holds(at, self.effort):
                self.pieces.insert(0, self.pieces.pop(i))  # the next point tends to be near
                return piece
        try:
            return self._piece(point)
        except UncertcError as error:
            return self._nothing(error, at)

    def exactly_at(self, point: Point) -> Piece:
        """With numbers in place of formulas, and the policy that ties go to."""
        self.effort.spend(self._cost // 4)
        try:
            return self._read(self.subject.ask(point, ()))
        except UncertcError as error:
            return self._nothing(error, spans_at(point))

    @cached_property
    def unresolved(self) -> Piece:
        """The piece around the values in force, widened by keeping each Min and Max."""
        self.effort.spend(self._cost)
        return self._read(self.subject.ask({}, [*self.names, _IDLE], unresolved=True))

    def _piece(self, point: Point) -> Piece:
        if len(self.pieces) >= limits.SYMBOLIC_PIECES:
            raise NoClosedForm(f"it has more than {limits.SYMBOLIC_PIECES} pieces")
        self.effort.spend(self._cost)
        self.pieces.insert(0, piece := self._read(self.subject.ask(point, [*self.names, _IDLE])))
        self._cost = _PER_PART * (self._unseen + len(piece.program.order))
        return piece

    @cached_property
    def _unseen(self) -> int:
        """The parts that a solver works through, but that do not show in its formula."""
        model = self.subject.solver.model
        utilities = model.utilities if isinstance(model, Diagram) else ()
        return 20 + sum(len(utility.table.cells) for utility in utilities)

    def _read(self, result: Result) -> Piece:
        reader = Reader({}, result.definitions)
        ends = tuple(map(reader.term, self.subject.numbers(result)))
        poles = [
            Condition(term.args[0], "!=")
            for end in ends
            for term in end.program.order
            if term.op == "whole" and term.datum < 0
        ]
        own = [_condition(reader, r) for r in result.valid_when if r is not sympy.true]
        policy = result.value.get("policy") if isinstance(result.value, dict) else None
        return Piece(ends, [*self.margins, *own, *poles], policy)

    def _nothing(self, error: UncertcError, at: Box) -> Piece:
        """Its conditions are only the places at which there could be an answer again."""
        if error.code in _LIMITATIONS:
            raise error
        if broken := [margin for margin in self.margins if not margin.holds(at)]:
            return Piece((), broken[:1], cause=error.diagnostics[0])
        known = [condition for piece in self.pieces for condition in piece.conditions]
        return Piece((), [*known, *self._domain], cause=error.diagnostics[0])

    @cached_property
    def _domain(self) -> list[Condition]:
        """With one parameter, the solver knows all the places at which it has an answer."""
        if len(self.names) > 1:
            return []
        result = self.subject.ask({}, self.names)
        if any(warning.code == "no-closed-form" for warning in result.warnings):
            raise NoClosedForm("it is not known where it has an answer")
        reader = Reader({}, result.definitions)
        return [_condition(reader, r) for each in result.valid_when for r in each.atoms(sympy.Rel)]

    def _margins(self) -> list[Condition]:
        """Where the model is valid."""
        found = []
        for formula, low, high in dict.fromkeys(bound[:3] for bound in self.subject.binding.bounds):
            if (term := self.formulas.term(formula)).names:
                found += [term - constant(low), *([] if high is None else [constant(high) - term])]
        return [Condition(term, ">=") for term in found]


def _condition(reader: Reader, relation: Any) -> Condition:
    if not relation.is_Relational:
        raise NoClosedForm("it has no closed form")
    term, op = reader.term(relation.lhs) - reader.term(relation.rhs), relation.rel_op
    return Condition(-term, op.replace("<", ">")) if "<" in op else Condition(term, op)
