"""One case: its inputs, how strongly each rule fires, and the weighted outputs."""

import operator
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from uncertc.runtime.errors import NoAnswerError, QueryError, UncertcError, first_few
from uncertc.runtime.formulas import Formula, brief, evaluate, parameters_in
from uncertc.runtime.fuzzy.degrees import Degrees, Strengths
from uncertc.runtime.fuzzy.functions import Calculator, first_of
from uncertc.runtime.fuzzy.model import (
    ANY,
    NOT,
    T_NORMS,
    Clause,
    Conclusion,
    Evidence,
    Reading,
    Rule,
    Statement,
    System,
    Term,
    clauses_in,
)
from uncertc.runtime.fuzzy.shapes import no_value
from uncertc.runtime.scalars import Scalar, in_pairs

_IMPLICATIONS = sorted(T_NORMS)


class Fired(NamedTuple):
    """A rule's `truth` is its premise's, times its weight. Any `hedges` make that its strength."""

    rule: Rule
    conclusion: Conclusion
    truth: Scalar
    hedges: tuple[str, ...]
    strength: Scalar


class Weighted(NamedTuple):
    """A Sugeno or Tsukamoto output. `terms` has clauses, each with its weight and its value."""

    value: Scalar
    terms: list[tuple[Clause, Scalar, Scalar]]
    total: Scalar
    weight: Scalar


def require_in_range(degrees: Degrees, v: int, reading: Reading) -> None:
    variable, scalars = degrees.system.variables[v], degrees.scalars
    if variable.outside == "error":
        value, (low, high) = scalars.lift(reading.number), degrees.range(v)
        if not low <= value <= high:
            found = f" = {brief(scalars.approximate(value))}"
            raise outside_range(degrees, v, found).at(reading.place)


def outside_range(degrees: Degrees, v: int, found: str = "") -> UncertcError:
    low, high = (brief(degrees.scalars.approximate(end)) for end in degrees.range(v))
    message = (
        f"{degrees.system.variables[v].name}{found} is outside its range, {low} to {high}. To "
        "accept such values, give it `outside: clamp` or `outside: extend`."
    )
    return QueryError.of("out-of-range", message)


def missing_input(names: list[str]) -> UncertcError:
    advice = "Give a number as evidence or, for a row of a table, in that column."
    return QueryError.of("missing-input", f"There is no value for {first_few(names, 20)}. {advice}")


def no_rule_fires(system: System, output: int, case: str = "") -> UncertcError:
    variable = system.variables[output]
    message = (
        f"No rule fires for {variable.name}{case and ' when '}{case}."
        if system.inputs_of[output]
        else f"No rule concludes anything about {variable.name}."
    )
    advice = f"Add a rule, or give {variable.name} a `default`."
    return NoAnswerError.of("no-rule-fires", f"{message} {advice}", variable.place)


class Firing:
    """It keeps what it has worked out: `values` of variables, `clauses`, and the rules `fired`."""

    def __init__(self, degrees: Degrees, evidence: Evidence) -> None:
        self.degrees, self.evidence = degrees, evidence
        self.system, self.scalars = degrees.system, degrees.scalars
        self.values: dict[int, Scalar] = {}
        self.clauses: dict[Clause, Scalar] = {}
        self.fired: dict[int, list[tuple[Any, ...]]] = {}  # by output, with the fields of Fired
        self._strengths: dict[int, Strengths] = {}

    def read(self, inputs: Iterable[int]) -> None:
        wanted = [v for v in inputs if v not in self.values]
        if missing := [self.system.variables[v].name for v in wanted if v not in self.evidence]:
            raise missing_input(missing)
        for v in wanted:
            self.settle(v, self.scalars.lift(self.evidence[v].number))

    def settle(self, v: int, value: Scalar) -> None:
        if self.system.variables[v].outside == "clamp":
            low, high = self.degrees.range(v)
            value = self.scalars.minimum([self.scalars.maximum([value, low]), high])
        self.values[v] = value

    def degree(self, statement: Statement) -> Scalar:
        self.read(sorted({clause.variable for clause in clauses_in(statement)}))
        return self.degrees.of(statement, self._of_clause, self.system.operators)

    def _of_clause(self, clause: Clause) -> Scalar:
        if (known := self.clauses.get(clause)) is None:
            (v, term, hedges), degrees = clause, self.degrees
            if hedges:
                known = degrees.hedged(self._of_clause(Clause(v, term)), hedges)
            elif term == ANY:
                known = degrees.one
            elif (variable := self.system.variables[v]).is_input:
                known = degrees.shape(clause).degree(self.values[v], self.scalars)
            else:
                strengths = self._strengths[v]
                own = [
                    s for name in _IMPLICATIONS for s in strengths.get(Conclusion(clause, name), ())
                ]
                known = degrees.joined(name := variable.aggregation or "sum", own)
                known = self.scalars.minimum([known, degrees.one]) if name == "sum" else known
            self.clauses[clause] = known
        return known

    def strengths(self, output: int) -> Strengths:
        """By conclusion, those that are not plainly zero, merged where that changes nothing."""
        if output not in self._strengths:
            self.read(self.system.inputs_of[output])
            for v in self.system.behind([output], self.system.reads.__getitem__, self._strengths):
                self._strengths[v] = self._fire(v)
        return self._strengths[output]

    def _fire(self, output: int) -> Strengths:
        of, of_clause, is_zero = self.degrees.of, self._of_clause, self.scalars.is_zero
        variable, found, fired = self.system.variables[output], {}, []
        name = variable.aggregation or "sum"
        for conclusion, sources in self.system.rules_for[output].items():
            own = []
            for rule, hedges in sources:
                if is_zero(truth := of(rule.premise, of_clause, rule.operators)):
                    continue
                if rule.weight is not None:
                    truth = truth * self.scalars.lift(rule.weight)
                if not is_zero(strength := self._hedged(truth, hedges) if hedges else truth):
                    own.append(strength)
                    fired.append((rule, conclusion, truth, hedges, strength))
            if not own:
                continue
            if variable.is_weighted:
                merges = variable.aggregation is not None or variable.is_sugeno
            else:
                merges = name == "max" or (conclusion.implication, name) == ("product", "sum")
            found[conclusion] = [self.degrees.joined(name, own)] if merges else own
        self.fired[output] = fired
        return found

    def _hedged(self, truth: Scalar, hedges: tuple[str, ...]) -> Scalar:
        """A rule that does not fire stays that way, even under `not`."""
        strength = self.degrees.hedged(truth, hedges)
        if NOT not in hedges:
            return strength
        return first_of(self.scalars, (truth > 0, strength), (True, self.degrees.zero))

    def rules(self, output: int) -> list[Fired]:
        """Those behind `strengths`, in the model's order."""
        return sorted(map(Fired._make, self.fired[output]), key=lambda fired: fired.rule.number)

    def unsettled(self, output: int, strengths: Callable[[int], Strengths]) -> list[int]:
        """The outputs to work out in turn: those that its Sugeno terms need, and then itself."""

        def needs(v: int) -> list[int]:
            is_sugeno = self.system.variables[v].is_sugeno
            return self.system.named_in(c.clause for c in strengths(v)) if is_sugeno else []

        return self.system.behind([output], needs, self.values)

    def weighted(self, strengths: Strengths) -> Weighted:
        scalars = self.scalars
        terms = [
            (clause, weight, scalars.if_positive(weight, partial(self.value, clause, weight)))
            for (clause, _), own in strengths.items()
            for weight in own
        ]
        total = scalars.total([weight * value for _, weight, value in terms])
        weight = in_pairs(operator.add, [weight for _, weight, _ in terms])
        averaged = self.degrees.output_of(strengths).defuzzifier == "weighted_average"
        return Weighted(total / weight if averaged else total, terms, total, weight)

    def value(self, clause: Clause, strength: Scalar) -> Scalar:
        """What a Sugeno or a Tsukamoto rule concludes."""
        term = self.system.variables[clause.variable].terms[clause.term]
        try:
            if term.shape == "value":
                return evaluate(term.numbers[0], self.calculator(term))
            return self.degrees.position(clause, strength)
        except ArithmeticError as error:
            raise no_value(term, error) from None

    def calculator(self, term: Term) -> Calculator:
        positions = self.system.positions
        values = {
            name: self.values[positions[name]]
            if name in positions
            else self.scalars.lift(Formula("parameter", name=name))
            for name in parameters_in(term.numbers[0])
        }
        return Calculator(self.scalars, values)

    def nothing_fired(self, output: int) -> Scalar:
        """The output's default."""
        variable = self.system.variables[output]
        if variable.default is not None:
            return self.scalars.lift(variable.default)
        value = self.scalars.binding.value
        case = ", ".join(
            f"{self.system.variables[v].name} = {brief(value(self.evidence[v].number))}"
            for v in self.system.inputs_of[output][:20]
        )
        raise no_rule_fires(self.system, output, case)
