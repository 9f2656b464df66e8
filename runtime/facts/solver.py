"""Answering questions from facts alone: a value where they settle it, and bounds where not."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import sympy

from uncertc.runtime.answers import Interval, Result, Settings, no_errors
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
from uncertc.runtime.facts.independence import independent
from uncertc.runtime.facts.information import Settled
from uncertc.runtime.facts.notes import Information, Notes, Range
from uncertc.runtime.facts.polytope import Polytope
from uncertc.runtime.facts.simplex import Simplex
from uncertc.runtime.information.channels import Candidates
from uncertc.runtime.information.closed_form import in_order
from uncertc.runtime.information.ranking import Bits
from uncertc.runtime.parameters import Binding
from uncertc.runtime.propositions import TRUE, variables_in
from uncertc.runtime.symbolic.algebra import Algebra, Condition
from uncertc.runtime.symbolic.pieces import Piece, piecewise
from uncertc.runtime.tables import Array, single_states


class FactSolver:
    def __init__(self, model: Facts) -> None:
        self.model = model
        self._checked: Binding | None = None

    def check(self, binding: Binding) -> None:
        """Raise if the facts contradict each other at these values."""
        algebra = Algebra(binding, (), [fact.probability for fact in self.model.facts])
        Polytope(self.model, (), algebra, []).require_consistent()
        self._checked = binding

    def solve(self, question: Question, evidence: Evidence, settings: Settings) -> Result:
        situation = situation_of(self.model, question, evidence)
        algebra = algebra_for(situation, settings)
        notes = None if settings.working is None else Notes()
        here = _Bounds(self.model, question, situation, algebra, notes)
        numbers = here.numbers(consistent=not settings.free and settings.binding is self._checked)
        if notes:
            notes.numbers = numbers

        def piece(moved: Algebra) -> Piece:
            there = _Bounds(self.model, question, situation, moved)
            try:
                return Piece(there.numbers(), there.conditions)
            except UncertcError:
                return Piece(None, there.conditions)

        if question.goal == "independent":
            value, valid_when = numbers[0], algebra.relations(here.conditions)
        else:
            numbers, valid_when = piecewise(algebra, Piece(numbers, here.conditions), piece)
            if settings.method != "symbolic":
                numbers = [float(number.evalf(30)) for number in numbers]
            value = here.shaped(numbers)
        stderr = no_errors(value) if settings.method == "sample" else None
        if notes and settings.working is not None:
            from uncertc.runtime.facts.derivation import Writer

            writer = Writer(self.model, here.polytope, situation, settings)
            settings.working.extend(writer.blocks(question, here.targets, notes, value))
        return Result(value, stderr, valid_when if settings.free else ())


class _Bounds:
    """One question at one point of the parameters."""

    def __init__(
        self,
        model: Facts,
        question: Question,
        situation: Situation,
        algebra: Algebra,
        notes: Notes | None = None,
    ) -> None:
        self.notes, self.situation = notes, situation
        self.model, self.question, self.algebra = model, question, algebra
        self.conditions: list[Condition] = []
        self.targets = question.targets
        if question.goal == "best":
            self.targets = best_targets(model, question, situation)
        named: Sequence[int] = (*self.targets, *question.others, *question.given)
        if question.goal in ("marginals", "information"):
            named = range(len(model.variables))
        named = [*named, *variables_in(question.event), *situation.mentioned]
        self.polytope = Polytope(model, named, algebra, self.conditions)
        self.weights = self.polytope.evidence(situation)
        self.best: list[int] = []

    def numbers(self, consistent: bool = False) -> list[Any]:
        """The least and the greatest value of each probability asked for, as sympy numbers.

        `information` has one number for each candidate.
        """
        polytope, question = self.polytope, self.question
        if not consistent:
            polytope.require_consistent()
        self.posterior = polytope.scaled(self.weights)
        if not self.posterior.feasible:
            raise impossible_evidence()
        match question.goal:
            case "independent":
                if (verdict := independent(polytope, question, self.weights, self.notes)) is None:
                    raise _open("whether these are independent", "Add facts that settle it.")
                return [verdict]
            case "information":
                return self._information()
            case "loglik":
                prior = polytope.scaled(polytope.masked(polytope.where(TRUE)))
                ends = self._ends(prior, self.weights)
                return [sympy.log(self.algebra.expression(p)) if p else -sympy.oo for p in ends]
            case "probability":
                events: Iterable[Array] = [polytope.where(question.event)]
            case "best":
                events = [self._best()]
            case "distribution":
                events = self.polytope.cases(self.targets)
            case _:
                events = [
                    case for v in range(len(self.model.sizes)) for case in self.polytope.cases([v])
                ]
        parts = (polytope.masked(event, self.weights) for event in events)
        ends = [end for part in parts for end in self._ends(self.posterior, part)]
        return [self.algebra.expression(end) for end in ends]

    def _ends(self, simplex: Simplex, objective: Array) -> list[Any]:
        if not self.notes:
            return [simplex.least(objective), simplex.greatest(objective)]
        found = Range(simplex, simplex.optimum(objective), simplex.optimum(-objective))
        self.notes.ranges.append(found)
        return [found.low, found.high]

    def _information(self) -> list[Any]:
        candidates = Candidates.of(self.model, self.question, self.situation)
        ends = partial(self._ends, self.posterior)
        settled = Settled.of(self.model, self.polytope, candidates, self.weights, ends)
        formulas = settled.formulas()
        values = dict(zip(candidates.all, formulas, strict=True))
        self.ranked = in_order(values, (), self.algebra.binding)
        if self.notes:
            self.notes.information = Information(candidates.linked, *settled, self.ranked)
        return formulas

    def shaped(self, numbers: list[Any]) -> Any:
        if self.question.goal == "information":
            found = dict(zip(sorted(self.ranked), numbers, strict=True))
            return Bits({self.model.names[v]: found[v] for v in self.ranked})
        pairs = zip(numbers[::2], numbers[1::2], strict=True)
        values = [a if a == b else Interval(min=a, max=b) for a, b in pairs]
        match self.question.goal:
            case "distribution":
                return named_distribution(self.model, self.targets, values)
            case "marginals":
                rest = iter(values)
                return {v.name: {s: next(rest) for s in v.states} for v in self.model.variables}
            case "best":
                return {"states": named_states(self.model, self.targets, self.best), "p": values[0]}
        return values[0]

    def _best(self) -> Array:
        """The joint state that wins under every solution."""
        shares = self.posterior.point() * self.weights
        found = [self.algebra.at(shares[case].sum()) for case in self.polytope.cases(self.targets)]
        top, codes = max(found), self.polytope.codes(self.targets)
        for code in (code for code, share in enumerate(found) if share == top):
            if self._always_wins(code, codes == code):
                states = single_states(self.targets, code, self.model.sizes)
                self.best = [states[v] for v in self.targets]
                if self.notes:
                    self.notes.winner = code
                return np.asarray(codes == code)
        raise _open("which states are the most probable", "Ask P(...) for the bounds of each.")

    def _always_wins(self, winner: int, event: Array) -> bool:
        polytope, weights = self.polytope, self.weights
        for code, case in enumerate(polytope.cases(self.targets)):
            lead = polytope.masked(event, weights) - polytope.masked(case, weights)
            sign = polytope.sign(least := self.posterior.least(lead))
            if self.notes:
                self.notes.leads[code] = least
            # A tie goes to the first, unless it comes only where a fact's condition never happens.
            if sign < 0 or (code < winner and not sign and polytope.admits([lead], weights)):
                return False
        return True


def _open(what: str, advice: str) -> NoAnswerError:
    return NoAnswerError.of("open-answer", f"The facts leave open {what}. {advice}")
