"""A question answered for one case, over any scalars that can be compared."""

import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from uncertc.runtime.errors import Diagnostic, NoAnswerError, QueryError, UncertcError
from uncertc.runtime.fuzzy.defuzzify import Crisp, defuzzified
from uncertc.runtime.fuzzy.degrees import Degrees, Strengths
from uncertc.runtime.fuzzy.firing import Firing, Weighted, require_in_range
from uncertc.runtime.fuzzy.model import NOT, Clause, Evidence, Question, System
from uncertc.runtime.fuzzy.sets import Sets
from uncertc.runtime.fuzzy.subsets import Comparison, comparisons
from uncertc.runtime.scalars import Scalar

# Doubles cannot be trusted with a set lower than this: near underflow, or where 1 - x cancels.
FAINT, FAINT_IF_CANCELLED = Decimal("1e-250"), Decimal("1e-5")
_SUBTRACTING = ("sigmoid_difference", "sigmoid_distance", "formula")


class Inference:
    """It keeps how each output came about, in `outcomes`, and what `subset` has `compared`."""

    def __init__(self, degrees: Degrees, evidence: Evidence, sets: Callable[[bool], Sets]) -> None:
        """`sets` is told whether any quadrature has to be careful."""
        self.degrees, self.system, self.sets = degrees, degrees.system, sets
        self.firing = Firing(degrees, evidence)
        self.outcomes: dict[int, Crisp | Weighted | None] = {}  # None for a default
        self.compared: list[Comparison] = []
        for v, reading in evidence.items():
            require_in_range(degrees, v, reading)

    def answer(self, question: Question) -> Any:
        if question.goal == "degree":
            return self.firing.degree(question.statements[0])
        if question.goal == "subset":
            for comparison in comparisons(self.sets(False), *question.statements):
                self.compared.append(comparison)
                if self.degrees.scalars.minus(comparison.inner, comparison.outer) > 0:
                    return False
            return True
        return by_output(self.system, question, [self.crisp(v) for v in self.outputs(question)])

    def outputs(self, question: Question) -> tuple[int, ...]:
        if not question.outputs:
            raise QueryError.of(
                "bad-query", "This model has no outputs. Ask degree(...) or subset(...)."
            )
        self.firing.read(sorted({v for i in question.outputs for v in self.system.inputs_of[i]}))
        return question.outputs

    def fired(self, output: int) -> Strengths:
        found = self.firing.strengths(output).items()
        return {c: kept for c, own in found if (kept := [s for s in own if s > 0])}

    def crisp(self, output: int) -> Scalar:
        for v in self.firing.unsettled(output, self.fired):
            outcome = self.outcomes[v] = self._outcome(v)
            self.firing.settle(v, outcome.value if outcome else self.firing.nothing_fired(v))
        return self.firing.values[output]

    def _outcome(self, output: int) -> Crisp | Weighted | None:
        if not (strengths := self.fired(output)):
            return None
        if self.system.variables[output].is_weighted:
            return self.firing.weighted(strengths)
        crisp = defuzzified(self.sets(False), strengths)
        height = FAINT_IF_CANCELLED if crisp.height is None else crisp.height
        if height < FAINT or (height < FAINT_IF_CANCELLED and self.cancels(strengths)):
            crisp = defuzzified(self.sets(True), strengths)
        if crisp.value is None:
            raise self.empty(output, strengths)
        return crisp

    def cancels(self, strengths: Strengths) -> bool:
        """Whether a low degree of the set may be a difference of two high ones."""
        terms = self.degrees.output_of(strengths).terms
        return any(
            NOT in clause.hedges
            or terms[clause.term].shape in _SUBTRACTING
            or implication in ("bounded_difference", "nilpotent_minimum")
            for clause, implication in strengths
        )

    def empty(self, output: int, strengths: Strengths) -> NoAnswerError:
        variable = self.system.variables[output]
        terms = ", ".join(dict.fromkeys(variable.terms[c.term].name for c, _ in strengths))
        message = (
            f"The rules that fire for {variable.name} conclude only {terms}, which has no area "
            "inside its range. For a term that is a single number, write {value: NUMBER}."
        )
        return NoAnswerError.of("no-rule-fires", message, variable.place)


def by_output(system: System, question: Question, values: list[Any]) -> Any:
    names = (system.variables[v].name for v in question.outputs)
    return dict(zip(names, values, strict=True)) if question.keyed else values[0]


def as_double(value: Scalar) -> float:
    if math.isinf(double := float(value)):
        raise NoAnswerError.of(
            "too-large", "The answer is too large for a double. Use --fractions."
        )
    return double + 0.0  # which turns -0.0 into 0.0


def check(degrees: Degrees) -> None:
    """Raise for every range, term and hedge that its numbers do not make valid."""
    faults: list[Diagnostic] = []

    def attempt(function: Callable[[Any], Any], argument: Any) -> None:
        try:
            function(argument)
        except UncertcError as error:
            faults.extend(error.diagnostics)

    for v, variable in enumerate(degrees.system.variables):
        if variable.range:
            attempt(degrees.range, v)
        for t in range(0 if variable.is_sugeno else len(variable.terms)):
            attempt(degrees.trend if variable.is_weighted else degrees.shape, Clause(v, t))
    for hedge in degrees.system.powers:
        attempt(degrees.exponent, hedge)
    if faults:
        raise QueryError(*faults)
