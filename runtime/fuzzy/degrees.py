"""Degrees at a point: of clauses, of premises, and of the set that rules conclude."""

from collections.abc import Callable, Mapping, Sequence
from decimal import MIN_EMIN
from fractions import Fraction
from functools import partial
from typing import TypeAlias

from uncertc.runtime.errors import NoAnswerError, QueryError
from uncertc.runtime.formulas import ONE, ZERO, brief
from uncertc.runtime.fuzzy.catalogue import level, shape_of
from uncertc.runtime.fuzzy.model import (
    ANY,
    FIXED_HEDGES,
    T_NORMS,
    Clause,
    Conclusion,
    Operator,
    Operators,
    Statement,
    System,
    Variable,
)
from uncertc.runtime.fuzzy.norms import BENDS, NORMS, POLYNOMIAL
from uncertc.runtime.fuzzy.shapes import Convert, Shape
from uncertc.runtime.fuzzy.tsukamoto import position_in, trend_of
from uncertc.runtime.scalars import Scalar, Scalars, in_pairs

Strengths: TypeAlias = Mapping[Conclusion, Sequence[Scalar]]  # of the rules for one output


class Degrees:
    """A system's numbers as one type of scalar."""

    def __init__(self, system: System, scalars: Scalars) -> None:
        self.system, self.scalars = system, scalars
        self.zero, self.half, self.one = map(scalars.constant, (ZERO, Fraction(1, 2), ONE))
        self.ranges: dict[int, tuple[Scalar, Scalar]] = {}
        self.output_edges = True  # whether it matters where an output has a vertical edge
        self._shapes: dict[tuple[int, int], Shape] = {}

    def shape(self, clause: Clause) -> Shape:
        if (key := clause[:2]) not in self._shapes:
            if clause.term == ANY:
                return level(self.one)
            variable = self.system.variables[clause.variable]
            edges = variable.is_input or self.output_edges
            self._shapes[key] = shape_of(variable.terms[clause.term], self.scalars, edges)
        return self._shapes[key]

    def trend(self, clause: Clause) -> int:
        """Of a Tsukamoto term, without its hedges. Raises unless it only rises or only falls."""
        return trend_of(
            self.system.variables[clause.variable].terms[clause.term], self.shape(clause)
        )

    def range(self, v: int) -> tuple[Scalar, Scalar]:
        if v in self.ranges:
            return self.ranges[v]
        variable = self.system.variables[v]
        assert variable.range is not None
        low, high = map(self.scalars.lift, variable.range)
        if not low < high:
            ends = " to ".join(brief(self.scalars.approximate(end)) for end in (low, high))
            message = f"The range of {variable.name} must rise, but it is {ends}."
            raise QueryError.of("out-of-range", message, variable.place)
        return self.ranges.setdefault(v, (low, high))

    def exponent(self, hedge: str) -> Scalar:
        if not (exponent := self.scalars.lift(self.system.powers[hedge])) > 0:
            raise QueryError.of("out-of-range", f"The power of the hedge {hedge} must be above 0.")
        return exponent

    def joined(self, name: Operator, degrees: Sequence[Scalar]) -> Scalar:
        nonzero = [degree for degree in degrees if not self.scalars.is_zero(degree)]
        if not nonzero or (len(nonzero) < len(degrees) and name in T_NORMS):
            return self.zero
        return self._of_nonzero(name, nonzero)

    def _of_nonzero(self, name: Operator, nonzero: Sequence[Scalar]) -> Scalar:
        if name == "min":
            return self.scalars.minimum(nonzero)
        if name == "max":
            return self.scalars.maximum(nonzero)
        return in_pairs(POLYNOMIAL.get(name) or partial(NORMS[name], self.scalars), nonzero)

    def hedged(self, degree: Scalar, hedges: Sequence[str]) -> Scalar:
        for hedge in hedges:
            if hedge in FIXED_HEDGES:
                degree = self.scalars.bounded(BENDS[hedge].forward(self.scalars, degree))
            elif not self.scalars.is_zero(degree):
                degree = self.scalars.bounded(self.scalars.power(degree, self.exponent(hedge)))
                if self.scalars.is_zero(degree):  # and so its rule would seem not to fire
                    message = f"Hedges take a degree below the limit of 1e{MIN_EMIN}."
                    raise NoAnswerError.of("too-large", f"{message} Use fewer, or lower powers.")
        return degree

    def of_clause(self, clause: Clause, x: Scalar) -> Scalar:
        return self.hedged(self.shape(clause).degree(x, self.scalars), clause.hedges)

    def position(self, clause: Clause, degree: Scalar) -> Scalar:
        """Where a Tsukamoto term has this degree."""
        scalars = self.scalars
        if self.system.variables[clause.variable].aggregation == "sum":
            scalars.require(scalars.minus(degree, self.one) <= 0, "its strength is above 1")
        for hedge in reversed(clause.hedges):
            if hedge in FIXED_HEDGES:
                degree = BENDS[hedge].backward(scalars, degree)
            else:
                degree = scalars.root_of(degree, self.exponent(hedge))
        return position_in(self.shape(clause), self.trend(clause), degree, scalars)

    def of(
        self, statement: Statement, of_clause: Callable[[Clause], Scalar], operators: Operators
    ) -> Scalar:
        if isinstance(statement, Clause):
            return of_clause(statement)
        op, args = statement
        if op == "not":
            return self.scalars.minus(self.one, self.of(args[0], of_clause, operators))
        if op == "or":
            return self.joined(
                operators.disjunction, [self.of(arg, of_clause, operators) for arg in args]
            )
        parts = []
        for arg in args:
            part = of_clause(arg) if type(arg) is Clause else self.of(arg, of_clause, operators)
            if self.scalars.is_zero(part):  # as it is for nearly every rule of a large system
                return self.zero
            parts.append(part)
        return self._of_nonzero(operators.conjunction, parts)

    def of_conclusions(self, strengths: Strengths, x: Scalar) -> Scalar:
        """The aggregated set, at one point."""
        implied = []
        for (clause, implication), own in strengths.items():
            degree = self.of_clause(clause, x)
            implied += [self.joined(implication, [strength, degree]) for strength in own]
        return self.joined(self.output_of(strengths).aggregation or "sum", implied)

    def output_of(self, strengths: Strengths) -> Variable:
        return self.system.variables[next(iter(strengths)).clause.variable]


class Converted(Degrees):
    """For scalars that cannot be compared. `judge` checks each number before it is converted."""

    def __init__(
        self, judge: Degrees, scalars: Scalars, convert: Convert, origin: Scalar = 0
    ) -> None:
        super().__init__(judge.system, scalars)
        self.judge, self.convert, self.origin = judge, convert, origin

    def shape(self, clause: Clause) -> Shape:
        return self.judge.shape(clause).moved(self.origin, self.convert)

    def trend(self, clause: Clause) -> int:
        return self.judge.trend(clause)

    def range(self, v: int) -> tuple[Scalar, Scalar]:
        low, high = self.judge.range(v)
        return self.convert(low - self.origin), self.convert(high - self.origin)

    def exponent(self, hedge: str) -> Scalar:
        return self.convert(self.judge.exponent(hedge))
