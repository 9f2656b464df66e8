"""Answering questions from facts alone: a value where they settle it, and bounds where not."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import sympy

from uncertc.runtime.answers import Interval, Result, Settings, errors_of_exact
from uncertc.runtime.discrete.closed_form import algebra_for
from uncertc.runtime.discrete.model import Facts
from uncertc.runtime.discrete.questions import (
    Evidence,
    Question,
    Situation,
    best_targets,
    named_distribution,
    named_states,
    situation_of,
)
from uncertc.runtime.errors import NoAnswerError, UncertcError, impossible_evidence
from uncertc.runtime.facts.polytope import Polytope
from uncertc.runtime.parameters import Binding, Bound
from uncertc.runtime.propositions import TRUE, variables_in
from uncertc.runtime.symbolic.algebra import Algebra, Condition
from uncertc.runtime.symbolic.pieces import Piece, piecewise
from uncertc.runtime.tables import Array


class FactSolver:
    def __init__(self, model: Facts) -> None:
        self.model = model

    def check(self, binding: Binding, bounds: Sequence[Bound]) -> None:
        """Raise if the facts contradict each other at these values."""
        algebra = Algebra(binding, (), [bound.formula for bound in bounds])
        if not (polytope := Polytope(self.model, (), algebra, [])).consistent():
            raise polytope.contradiction()

    def solve(self, question: Question, evidence: Evidence, settings: Settings) -> Result:
        return _solve(self.model, question, evidence, settings)


def _solve(model: Facts, question: Question, evidence: Evidence, settings: Settings) -> Result:
    situation = situation_of(model, question, evidence)
    algebra = algebra_for(situation, settings)
    here = _Bounds(model, question, situation, algebra)
    numbers = here.numbers()
    if question.goal == "independent":
        value, valid_when = numbers[0], algebra.relations(here.conditions)
    else:

        def piece(moved: Algebra) -> Piece:
            there = _Bounds(model, question, situation, moved)
            try:
                return Piece(there.numbers(), there.conditions)
            except UncertcError:
                return Piece(None, there.conditions)

        numbers, valid_when = piecewise(algebra, Piece(numbers, here.conditions), piece)
        if settings.method != "symbolic":
            numbers = [float(number.evalf(30)) for number in numbers]
        pairs = zip(numbers[::2], numbers[1::2], strict=True)
        value = here.shaped(
            [low if low == high else Interval(min=low, max=high) for low, high in pairs]
        )
    stderr = errors_of_exact(value) if settings.method == "sample" else None
    return Result(value, stderr, valid_when if settings.free else ())


class _Bounds:
    """One question at one point of the parameters."""

    def __init__(
        self, model: Facts, question: Question, situation: Situation, algebra: Algebra
    ) -> None:
        self.model, self.question, self.algebra = model, question, algebra
        self.conditions: list[Condition] = []
        self.targets = question.targets
        if question.goal == "best":
            self.targets = best_targets(model, question, situation)
        named: Sequence[int] = (*self.targets, *question.others, *question.given)
        if question.goal == "marginals":
            named = range(len(model.variables))
        named = [*named, *variables_in(question.event), *situation.mentioned]
        self.polytope = Polytope(model, named, algebra, self.conditions)
        self.weights = self.polytope.evidence(situation)
        self.best: list[int] = []

    def numbers(self) -> list[Any]:
        """The least and the greatest value of each probability asked for, as sympy numbers."""
        polytope, question = self.polytope, self.question
        if not polytope.consistent():
            raise polytope.contradiction()
        self.posterior = polytope.scaled(self.weights)
        if not self.posterior.feasible:
            raise impossible_evidence()
        match question.goal:
            case "independent":
                return [self._independent()]
            case "loglik":
                prior = polytope.scaled(polytope.masked(polytope.where(TRUE)))
                ends = prior.least(self.weights), prior.greatest(self.weights)
                return [sympy.log(self.algebra.expression(p)) if p else -sympy.oo for p in ends]
            case "probability":
                events = [polytope.where(question.event)]
            case "best":
                events = [self._best()]
            case "distribution":
                events = self._cases(self.targets)
            case _:
                events = [case for v in range(len(self.model.sizes)) for case in self._cases([v])]
        parts = (polytope.masked(event, self.weights) for event in events)
        ends = tuple(
            end for p in parts for end in (self.posterior.least(p), self.posterior.greatest(p))
        )
        return [self.algebra.expression(end) for end in ends]

    def shaped(self, values: list[Any]) -> Any:
        match self.question.goal:
            case "distribution":
                return named_distribution(self.model, self.targets, values)
            case "marginals":
                rest = iter(values)
                return {v.name: {s: next(rest) for s in v.states} for v in self.model.variables}
            case "best":
                return {"states": named_states(self.model, self.targets, self.best), "p": values[0]}
        return values[0]

    def _codes(self, variables: Sequence[int]) -> Array:
        """For each atom, the joint state of `variables`, with the last one fastest."""
        codes = np.zeros(self.polytope.atoms, int)
        for v in variables:
            codes = codes * self.model.sizes[v] + self.polytope.states[v]
        return codes

    def _cases(self, variables: Sequence[int]) -> Any:
        codes = self._codes(variables)
        return (codes == code for code in range(*self.model.group_sizes([variables])))

    def _sign(self, value: Any) -> int:
        """The sign at the point, which the answer then depends on."""
        sign = (self.algebra.at(value) > 0) - (self.algebra.at(value) < 0)
        self.conditions.append(
            Condition(self.algebra.ratio(value * (sign or 1)), ">" if sign else "==")
        )
        return sign

    def _best(self) -> Array:
        """The joint state that wins under every solution."""
        masked, weights = self.polytope.masked, self.weights
        shares = self.posterior.point() * weights
        found = [self.algebra.at(shares[case].sum()) for case in self._cases(self.targets)]
        winner = found.index(max(found))
        event = self._codes(self.targets) == winner
        for code, case in enumerate(self._cases(self.targets)):
            lead = self.posterior.least(masked(event, weights) - masked(case, weights))
            if self._sign(lead) < (code < winner):  # a tie goes to the first
                raise _open(
                    "which states are the most probable", "Ask P(...) for the bounds of each."
                )
        sizes = [self.model.sizes[v] for v in self.targets]
        self.best = [int(state) for state in np.unravel_index(winner, sizes)] if sizes else []
        return np.asarray(event)

    def _independent(self) -> bool:
        polytope, question, settled = self.polytope, self.question, True
        for case in self._cases(question.given):
            weights = polytope.masked(case, self.weights)
            if not (given := polytope.scaled(weights)).feasible:
                continue
            pairs = product(self._cases(question.targets), self._cases(question.others))
            verdicts = {self._factorises(given, weights, x, y) for x, y in pairs}
            needed = [*polytope.fact_conditions(), self.weights]
            if False in verdicts and not polytope.allows([*polytope.rows, weights], needed):
                return False
            settled &= verdicts == {True}
        if not settled:
            raise _open("whether these are independent", "Add facts that settle it.")
        return True

    def _factorises(self, given: Any, weights: Array, x: Array, y: Array) -> bool | None:
        """Whether P(x, y) = P(x) P(y) in every solution, in none, or (None) neither is shown."""
        both, first, second = (self.polytope.masked(event, weights) for event in (x & y, x, y))
        (x_low, x_high), (y_low, y_high) = (
            (given.least(p), given.greatest(p)) for p in (first, second)
        )

        def gap(a: Any, b: Any) -> Array:
            """P(x, y) less the plane that touches P(x) P(y) at (a, b) (McCormick, 1976)."""
            return np.asarray(both - second * a - first * b + weights * (a * b))

        above = [given.least(gap(*corner)) for corner in ((x_low, y_high), (x_high, y_low))]
        below = [given.greatest(gap(*corner)) for corner in ((x_low, y_low), (x_high, y_high))]
        signs = [self._sign(margin) for margin in (*above, *(-most for most in below))]
        if 1 in signs:
            return False
        exact = not self._sign((x_high - x_low) * (y_high - y_low))  # the planes then coincide
        return True if exact and not any(signs) else None


def _open(what: str, advice: str) -> NoAnswerError:
    return NoAnswerError.of("open-answer", f"The facts leave open {what}. {advice}")
