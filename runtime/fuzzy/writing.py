"""The definition of an answer, written down with the model's numbers put in."""

from itertools import pairwise
from typing import Any, NamedTuple

import sympy

from uncertc.runtime import limits
from uncertc.runtime.answers import Result, numbers_in
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.formulas import evaluate, parts
from uncertc.runtime.fuzzy.defuzzify import Crisp
from uncertc.runtime.fuzzy.degrees import Converted, Strengths
from uncertc.runtime.fuzzy.firing import Firing, Weighted
from uncertc.runtime.fuzzy.inference import Inference, by_output
from uncertc.runtime.fuzzy.model import Clause, Question
from uncertc.runtime.fuzzy.norms import NORMS
from uncertc.runtime.fuzzy.shapes import Composite, Corner, Polyline, Shape
from uncertc.runtime.scalars import Scalars
from uncertc.runtime.symbolic.traced import Tracing
from uncertc.runtime.symbolic.written import Written, is_positive


class _Ramps(NamedTuple):
    """Straight lines as a sum of ramps. Inside an Integral, sympy multiplies Piecewises out."""

    corners: tuple[Corner, ...]
    low: Any
    high: Any

    def degree(self, x: Any, scalars: Scalars) -> Any:
        def ramp(start: Any, end: Any) -> Any:
            if (width := end - start).is_number and width:
                return scalars.minimum(
                    [sympy.S.One, scalars.maximum([sympy.S.Zero, (x - start) / width])]
                )
            if not width and (start == self.low or start == self.high):
                return int(start == self.low)
            slope = [(x < end, lambda: (x - start) / width)] * bool(width)
            return scalars.select([(x < start, lambda: 0), *slope, (True, lambda: 1)])

        points = [(c.x, y) for c in self.corners for y in (c.before, c.after)]
        rises = (
            (b - a) * ramp(left, right) for (left, a), (right, b) in pairwise(points) if a != b
        )
        total = points[0][1] + sympy.Add(*rises)
        return scalars.maximum([sympy.S.Zero, total]) if total.is_Add else total


class _WithRamps(Converted):
    def shape(self, clause: Clause) -> Any:
        shape, variable = super().shape(clause), self.system.variables[clause.variable]
        if variable.is_input or variable.is_weighted:
            return shape
        return _with_ramps(shape, *self.range(clause.variable))


def _with_ramps(shape: Shape, low: Any, high: Any) -> Any:
    if isinstance(shape, Composite):
        return shape._replace(shapes=tuple(_with_ramps(inner, low, high) for inner in shape.shapes))
    return _Ramps(shape.corners, low, high) if isinstance(shape, Polyline) else shape


def _integral(integrand: Any, *limits: Any) -> Any:
    """Sympy's constructor multiplies out all the cases inside, which takes exponential time."""
    integral = sympy.Expr.__new__(sympy.Integral, integrand, sympy.Tuple(*limits))
    integral.is_commutative = True
    return integral


class _WithDomains(Firing):
    def value(self, clause: Clause, strength: Any) -> Any:
        """Sympy cancels a pole, and takes a root of a negative number, without a word."""
        term, require = (
            self.system.variables[clause.variable].terms[clause.term],
            self.scalars.require,
        )
        for part in parts(term.numbers[0]) if term.shape == "value" else ():
            if part.op in ("inverse", "power"):
                base, *rest = (evaluate(arg, self.calculator(term)) for arg in part.args)
                exponent = rest[0] if rest else -sympy.S.One
                if not exponent.is_integer:
                    require(base >= 0 if exponent.is_positive else base > 0, "it has no real power")
                elif exponent < 0:
                    require(sympy.Ne(base, 0), "it divides by zero")
        return super().value(clause, strength)


class Writer:
    """Like an Inference, it keeps its `firing` and its `outcomes`."""

    def __init__(self, exact: Inference, judge: Inference) -> None:
        tracing = judge.degrees.scalars
        assert isinstance(tracing, Tracing)
        self.system, self.tracing = exact.system, tracing
        judge.degrees.output_edges = False
        self.scalars = Written(tracing)
        self.degrees = _WithRamps(judge.degrees, self.scalars, tracing.expression)
        self.firing = _WithDomains(self.degrees, exact.firing.evidence)
        self.compared = ()
        self.outcomes: dict[int, Crisp | Weighted | None] = {}

    def answer(self, question: Question) -> Result:
        if question.goal == "degree":
            value = self.firing.degree(question.statements[0])
        else:
            value = by_output(self.system, question, list(map(self._crisp, question.outputs)))
        valid_when = (*self.tracing.conditions.relations(), *dict.fromkeys(self.scalars.conditions))
        definitions = self.tracing.definitions.behind([*numbers_in(value), *valid_when])
        return Result(value, valid_when=valid_when, definitions=definitions)

    def _crisp(self, output: int) -> Any:
        firing = self.firing
        for v in firing.unsettled(output, firing.strengths):
            for read in self.system.reads[v] & firing.values.keys() & self.outcomes.keys():
                firing.values[read] = self.tracing.definitions.name(firing.values[read])
            firing.settle(v, self._written(v))
        return firing.values[output]

    def _written(self, output: int) -> Any:
        variable, definitions = self.system.variables[output], self.tracing.definitions
        self.outcomes[output] = None
        if not (found := self.firing.strengths(output)):
            return self.firing.nothing_fired(output)
        strengths = {c: list(map(definitions.shortened, own)) for c, own in found.items()}
        name = variable.aggregation
        repeats = name in NORMS and name != "bounded_sum" and not variable.is_weighted
        if repeats and sum(map(len, found.values())) > limits.REPEATED_SETS:
            message = (
                f"The {name} of more than the limit of {limits.REPEATED_SETS} sets cannot be "
                "written down. Use --method exact."
            )
            raise NoAnswerError.of("too-large", message)
        if not variable.is_sugeno or len(strengths) == 1:  # or sympy would multiply the cases out
            for own in strengths.values():
                own[:] = (definitions.name(s) if s.has(sympy.Piecewise) else s for s in own)
        weighted = variable.is_weighted
        outcome = self.firing.weighted(strengths) if weighted else self._centroid(output, strengths)
        self.outcomes[output], value = outcome, outcome.value
        if any(is_positive(strength) for own in found.values() for strength in own):
            return value
        total = sympy.Add(*(strength for own in strengths.values() for strength in own))
        if variable.default is None:
            self.scalars.conditions += [sympy.Gt(total, 0, evaluate=False)] * bool(
                total.free_symbols
            )
            return value
        fires = definitions.name(total) > 0  # named, or sympy would multiply its cases out
        return sympy.Piecewise(
            (value, fires), (self.firing.nothing_fired(output), True), evaluate=False
        )

    def _centroid(self, output: int, strengths: Strengths) -> Crisp:
        name = self.system.variables[output].name
        while name in self.scalars.binding.parameters or self.tracing.definitions.owns(name):
            name += "_"
        x, (low, high) = sympy.Symbol(name), self.degrees.range(output)
        degree = self.degrees.of_conclusions(strengths, x)
        moment, area = (_integral(f, x, low, high) for f in (x * degree, degree))
        # Dividing would make sympy simplify every Min and Max, which takes seconds each.
        value = sympy.Mul(moment, sympy.Pow(area, -1, evaluate=False), evaluate=False)
        return Crisp(value, area=area, moment=moment)
