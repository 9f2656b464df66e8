"""Which rules can fire, and where none does, as questions for a SAT solver.

The knots of an input's terms cut its values into cells: single points, and the open stretches
between them. In a cell each term is 0, 1 or in between. That settles whether a rule fires under
most norms, and where it does not the solver may choose either way.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from itertools import chain, count, groupby, pairwise
from typing import NamedTuple

from uncertc.runtime.defaults.prover import Prover
from uncertc.runtime.errors import NoAnswerError, Place
from uncertc.runtime.fuzzy.degrees import Degrees
from uncertc.runtime.fuzzy.firing import Firing
from uncertc.runtime.fuzzy.joining import knots_of
from uncertc.runtime.fuzzy.model import (
    ANY,
    NOT,
    T_NORMS,
    Clause,
    Compound,
    Operator,
    Operators,
    Reading,
    Rule,
    Statement,
    System,
    clauses_in,
)
from uncertc.runtime.fuzzy.norms import RATIONAL
from uncertc.runtime.fuzzy.numerics import Numerics
from uncertc.runtime.fuzzy.sets import Sets
from uncertc.runtime.fuzzy.shapes import Calculated, Smooth, leaves
from uncertc.runtime.parameters import Binding
from uncertc.runtime.scalars import Scalars

TRIES = 30  # of points that may be holes, for each output
_STRICT = {"min", "max", "product", "probor", *RATIONAL}  # 0 or 1 only by such an argument
_ENDLESS = ("formula", "sigmoid_difference")  # which may reach or leave 0 beyond all knots


class _Degree(NamedTuple):
    """The literals for its being above 0, and for its being 1."""

    positive: int
    full: int

    def negated(self) -> "_Degree":
        return _Degree(-self.full, -self.positive)


class Coverage(Prover):
    """To be made and used inside `precisely`. Cell 2i is knot i, and cell 2i + 1 follows it."""

    def __init__(self, system: System, binding: Binding) -> None:
        super().__init__()
        self.system, self.degrees = system, Degrees(system, Scalars(binding))
        scalars = self.degrees.scalars
        self._sets = Sets(Degrees(system, scalars), Numerics(scalars, careful=False), {})
        self._true, self._between_knots = self.fresh(), self.fresh()
        self.add([self._true])
        self._clauses: dict[Clause, _Degree] = {}
        self._rules: dict[int, _Degree] = {}
        self._knots: dict[int, list[Decimal]] = {}
        self._reaches: dict[int, list[int]] = {}  # literal k: the input is in cell k or a later one
        self._in_range: list[int] = []
        self._possible: dict[int, bool] = {}  # by literal
        used: dict[int, set[int]] = {v: set() for v in system.input_numbers.values()}
        for v, term, _ in (c for rule in system.rules for c in clauses_in(rule.premise)):
            if v in used and term != ANY:
                used[v].add(term)
        for v, terms in used.items():
            self._cut(v, sorted(terms))
        for v in system.order:
            self._conclude(v)

    def can_fire(self, rule: Rule) -> bool:
        """False only if no values that the inputs accept will fire it."""
        premise, literals = rule.premise, [self._rules[rule.number].positive]
        parts = premise.args if isinstance(premise, Compound) and premise.op == "and" else ()
        inputs = {c.variable for c in parts if isinstance(c, Clause)} & self._knots.keys()
        if parts and len(inputs) == len(parts) and literals != [-self._true]:
            # Separate inputs are independent, and a grid of many rules has few clauses.
            literals = [self._of(part, rule.operators).positive for part in parts]
        for literal in literals:
            if literal not in self._possible:
                self._possible[literal] = self._may_hold([literal]) is not False
        return all(self._possible[literal] for literal in literals)

    def hole(self, output: int) -> dict[int, Fraction] | None:
        """Inputs within range at which the engine fires no rule for the output, if any is found."""
        sources = chain(*self.system.rules_for[output].values())
        silent, inputs = self.fresh(), self.system.inputs_of[output]
        for source in sources:
            self.add([-silent, -self._strength(*source).positive])
        for preference in ([self._between_knots], []):
            for _ in range(TRIES):
                if not self._may_hold([silent, *self._in_range, *preference]):
                    break
                model = self.model()
                cells = {v: sum(k in model for k in self._reaches[v]) - 1 for v in inputs}
                point = {v: self._point(v, cell) for v, cell in cells.items()}
                if self._is_silent(output, point):
                    return point
                self.add([-silent, *(-self._within(v, k, k) for v, k in cells.items())])
        return None

    def _may_hold(self, literals: Sequence[int]) -> bool | None:
        try:
            return self.satisfiable(literals)
        except NoAnswerError:  # too hard to tell
            return None

    def _is_silent(self, output: int, point: dict[int, Fraction]) -> bool:
        firing = Firing(self.degrees, {v: Reading(x, Place()) for v, x in point.items()})
        try:
            return not firing.strengths(output)
        except NoAnswerError:
            return False

    def _point(self, v: int, cell: int) -> Fraction:
        """A short number: the knot itself, or one from the middle half of the stretch."""
        low, high = (Fraction(self._knots[v][k // 2]) for k in (cell, cell + 1))
        if low == high:
            short = low.limit_denominator(10**12)
            return short if self.degrees.scalars.constant(short) == low else low
        widest = len(str(int(max(abs(low), abs(high)))))
        rounded = (round((low + high) / 2, places) for places in count(-widest))
        return next(x for x in rounded if abs(2 * x - low - high) <= (high - low) / 2)

    def _cut(self, v: int, terms: Sequence[int]) -> None:
        variable, wide = self.system.variables[v], self._sets.degrees
        if variable.outside == "extend":
            wide.ranges[v] = self._past_all_knots(v)
        ends = wide.range(v)
        steps = {t: list(self._steps(Clause(v, t))) for t in terms}
        declared = self.degrees.range(v) if variable.range else ends
        knots = self._knots[v] = sorted({*ends, *declared, *(s[0] for s in chain(*steps.values()))})
        reaches = [self._true, *(self.fresh() for _ in range(2 * len(knots) - 2)), -self._true]
        self._reaches[v] = reaches
        for k, (here, beyond) in enumerate(pairwise(reaches)):
            self.add([here, -beyond])
            if k % 2 == 0:
                self.add([-self._between_knots, -here, beyond])
        self._in_range.append(self._within(v, *(2 * bisect_left(knots, x) for x in declared)))
        for t, own in steps.items():
            starts = [(2 * bisect_left(knots, x) + after, y) for x, after, y in own]
            self._clauses[Clause(v, t)] = (
                _Degree(
                    self._where(v, [(k, y > 0) for k, y in starts]),
                    self._where(v, [(k, y >= 1) for k, y in starts]),
                )
                if own
                else self._unknown()
            )

    def _past_all_knots(self, v: int) -> tuple[Decimal, Decimal]:
        degrees, variable = self.degrees, self.system.variables[v]
        shapes = chain(*(leaves(degrees.shape(Clause(v, t))) for t in range(len(variable.terms))))
        marks = [x for s in shapes if not isinstance(s, Calculated) for x in s.landmarks()]
        marks += degrees.range(v) if variable.range else [degrees.zero]
        return min(marks) - 1 - abs(min(marks)), max(marks) + 1 + abs(max(marks))

    def _steps(self, clause: Clause) -> Iterator[tuple[Decimal, int, Decimal]]:
        """At each knot and after it, a degree that is 0, 1 or in between as the term's is."""
        sets = self._sets
        degrees, variable = sets.degrees, self.system.variables[clause.variable]
        if variable.outside == "extend" and variable.terms[clause.term].shape in _ENDLESS:
            return
        if (zeros := self._zeros_of_sigmoids(clause)) is not None:
            low, high = degrees.range(clause.variable)
            if low not in zeros:
                yield low, 0, degrees.half
            for x in (x for x in zeros if low <= x <= high):
                yield from ((x, 0, degrees.zero), (x, 1, degrees.half))
            return
        try:
            knots = knots_of(whole := sets.of(clause))
            points = [degrees.of_clause(clause, x) for x in knots]
        except NoAnswerError:
            return
        spikes = sorted(set(sets.edges([clause])) - set(knots))
        found = [(x, 0, y) for x, y in zip(knots, points, strict=True)]
        for low, high, part in whole:
            y = degrees.half if part.trend else part.at(low, sets.scalars)
            found.append((low, 1, y))
            for x in spikes[bisect_left(spikes, low) : bisect_left(spikes, high)]:
                found += [(x, 0, degrees.of_clause(clause, x)), (x, 1, y)]
        yield from sorted(found)

    def _zeros_of_sigmoids(self, clause: Clause) -> list[Decimal] | None:
        """For a product or distance of two, which is never 1. Their turns are slow to find."""
        degrees = self._sets.degrees
        kind = self.system.variables[clause.variable].terms[clause.term].shape
        if kind != "sigmoid_distance":
            return [] if kind == "sigmoid_product" else None
        f, _, g, _ = (s for s in leaves(degrees.shape(clause)) if isinstance(s, Smooth))
        if f.width == g.width:
            return [] if f.centre != g.centre else None
        return [f.centre + (f.centre - g.centre) * f.width / (g.width - f.width)]

    def _where(self, v: int, steps: Sequence[tuple[int, bool]]) -> int:
        """Each step says whether it holds from that cell on."""
        runs = [next(run) for _, run in groupby(steps, key=lambda step: step[1])]
        spans = pairwise([*runs, (len(self._reaches[v]) - 1, False)])
        return self._any([self._within(v, a, b - 1) for (a, holds), (b, _) in spans if holds])

    def _within(self, v: int, first: int, last: int) -> int:
        return self._all([self._reaches[v][first], -self._reaches[v][last + 1]])

    def _all(self, literals: Sequence[int]) -> int:
        return self._all_of(tuple(dict.fromkeys(literals)) or (self._true,))

    def _any(self, literals: Sequence[int]) -> int:
        return -self._all([-literal for literal in literals])

    def _unknown(self) -> _Degree:
        degree = _Degree(self.fresh(), self.fresh())
        self.add([degree.positive, -degree.full])
        return degree

    def _conclude(self, v: int) -> None:
        """The rules for a variable, and the degrees that they give its terms."""
        variable, by_term = self.system.variables[v], dict[Clause, list[_Degree]]()
        for (clause, _), sources in self.system.rules_for[v].items():
            by_term.setdefault(clause, []).extend(self._strength(*source) for source in sources)
        for t in range(0 if variable.is_input else len(variable.terms)):
            own = by_term.get(Clause(v, t), [_Degree(-self._true, -self._true)])
            self._clauses[Clause(v, t)] = self._joined(variable.aggregation or "sum", own)

    def _strength(self, rule: Rule, hedges: tuple[str, ...]) -> _Degree:
        if rule.number not in self._rules:
            positive, full = self._of(rule.premise, rule.operators)
            weight = 1 if rule.weight is None else self.degrees.scalars.lift(rule.weight)
            never = -self._true
            self._rules[rule.number] = _Degree(
                positive if weight else never, full if weight == 1 else never
            )
        truth = self._rules[rule.number]
        if hedges.count(NOT) % 2:
            return _Degree(self._all([truth.positive, -truth.full]), -self._true)
        return truth

    def _of(self, statement: Statement, operators: Operators) -> _Degree:
        if isinstance(statement, Clause):
            v, term, hedges = statement
            plain = (
                _Degree(self._true, self._true) if term == ANY else self._clauses[Clause(v, term)]
            )
            return plain.negated() if hedges.count(NOT) % 2 else plain
        args = [self._of(arg, operators) for arg in statement.args]
        if statement.op == "not":
            return args[0].negated()
        both = statement.op == "and"
        return self._joined(operators.conjunction if both else operators.disjunction, args)

    def _joined(self, name: Operator, args: Sequence[_Degree]) -> _Degree:
        """An s-norm is a t-norm of the negations, negated."""
        meets = name in T_NORMS
        args = args if meets else [arg.negated() for arg in args]
        if name in _STRICT:
            found = _Degree(*(self._all(part) for part in zip(*args, strict=True)))
        else:
            found = reduce(self._loosely_met, args)
        return found if meets else found.negated()

    def _loosely_met(self, a: _Degree, b: _Degree) -> _Degree:
        """Two degrees between 0 and 1 may or may not give 0."""
        positive = self._all([a.positive, b.positive, self._any([a.full, b.full, self.fresh()])])
        return _Degree(positive, self._all([a.full, b.full]))
