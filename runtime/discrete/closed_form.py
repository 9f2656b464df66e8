"""The symbolic method for networks and joint tables: the exact plans, over polynomials."""

from collections.abc import Callable, Sequence
from typing import Any

import sympy

from uncertc.runtime import limits
from uncertc.runtime.answers import Result, Settings
from uncertc.runtime.discrete.engine import Engine
from uncertc.runtime.discrete.questions import (
    Question,
    Situation,
    best_targets,
    dependence,
    named_states,
)
from uncertc.runtime.errors import NoAnswerError, impossible_evidence
from uncertc.runtime.plan.contraction import Contraction
from uncertc.runtime.plan.maximum import Maxima
from uncertc.runtime.symbolic.algebra import Algebra, Condition
from uncertc.runtime.symbolic.definitions import EXPANDED_TERMS
from uncertc.runtime.symbolic.nested import Nested
from uncertc.runtime.symbolic.pieces import Piece, piecewise
from uncertc.runtime.symbolic.polynomials import Polynomials, TooManyTerms, Work
from uncertc.runtime.symbolic.rivals import Contest
from uncertc.runtime.tables import Array, Table, objects


def solve(engine: Engine, question: Question, situation: Situation, settings: Settings) -> Result:
    algebra = algebra_for(situation, settings)
    if question.goal == "best":
        return _best(engine, best_targets(engine.model, question, situation), situation, algebra)
    return written_out(algebra, lambda arithmetic: engine.value(question, situation, arithmetic))


def algebra_for(situation: Situation, settings: Settings) -> Algebra:
    likelihoods = [cell for table in situation.likelihoods.values() for cell in table.exact]
    return Algebra(settings.binding, settings.free, likelihoods)


def whenever_possible(
    value: bool, engine: Engine, situation: Situation, settings: Settings
) -> Result:
    """An answer that holds for all parameters under which the evidence can happen."""
    algebra = algebra_for(situation, settings)
    return written_out(algebra, lambda a: engine.distribution((), situation, a))._replace(
        value=value
    )


def independent(
    engine: Engine, groups: list[list[int]], situation: Situation, settings: Settings
) -> Result:
    """Whether the last two groups are independent given the first, at the bound values."""
    algebra = algebra_for(situation, settings)
    arithmetic = Polynomials(algebra, limits.COMPARED_TERMS)
    plan = engine.table_plan([v for group in groups for v in group], situation)
    try:
        joint = engine.weights(plan, situation, arithmetic)
    except TooManyTerms:
        raise _too_long("independence") from None
    arithmetic.total(joint._replace(values=objects([joint.values.sum()])))
    if not algebra.at(arithmetic.evidence[0]):
        raise impossible_evidence()
    gaps = dependence(joint.values.reshape(engine.model.group_sizes(groups))).ravel()
    witness = next((gap for gap in gaps if algebra.at(gap)), None)
    if witness is None:
        conditions = [Condition(algebra.ratio(gap), "==") for gap in gaps]
    else:
        conditions = [Condition(algebra.ratio(witness), "!=")]
    valid_when = algebra.relations(conditions) + arithmetic.possibility()
    return Result(witness is None, valid_when=valid_when if settings.free else ())


def table(plan: Contraction, shape: Sequence[int], settings: Settings) -> Any:
    """The result of a plan that has no evidence, as a sympy Array."""
    arithmetic = Polynomials(Algebra(settings.binding, settings.free), limits.COMPARED_TERMS)
    try:
        values, tables = plan.weights(arithmetic, {})
    except TooManyTerms:
        raise _too_long("table") from None
    return sympy.Array([arithmetic.ratio(arithmetic.scaled(p, tables), 1) for p in values], shape)


def written_out(algebra: Algebra, run: Callable[[Polynomials], Any]) -> Result:
    try:
        expanded = Polynomials(algebra, EXPANDED_TERMS)
        return Result(run(expanded), valid_when=expanded.possibility())
    except TooManyTerms:
        nested = Nested(algebra)
        return Result(run(nested), None, nested.possibility(), nested.definitions.all())


class _AtPoint(Polynomials):
    """Rationals: every parameter at its bound value."""

    def lift(self, table: Table) -> Array:
        cells = [self.algebra.at(self.algebra.lift(cell)) for cell in table.exact]
        return table.spread(objects(cells))


def _best(engine: Engine, targets: Sequence[int], situation: Situation, algebra: Algebra) -> Result:
    at_point = _AtPoint(algebra, 1)
    engine.distribution((), situation, at_point)
    states = engine.best(targets, situation, Maxima(at_point))
    value: dict[str, Any] = {"states": named_states(engine.model, targets, states)}
    chosen = situation.fixing(dict(zip(targets, states, strict=True)))

    work = Work()  # of all the pieces together

    def piece(algebra: Algebra, favourite: Situation | None = None) -> Piece:
        arithmetic = Polynomials(algebra, limits.COMPARED_TERMS, work)
        whole = engine.weights(engine.total_plan(situation), situation, arithmetic)
        total = arithmetic.scaled(whole.values[0], whole.tables)
        if not algebra.at(total):
            return Piece(None, [Condition(total, "==")])
        contest, search = Contest(arithmetic), engine.search_plan(targets, situation)
        rivals = engine.maximise(search, situation, contest.maxima)[-1][0]
        if favourite is None:
            rivals = [contest.winner(rivals)]
        elif len(algebra.free) > 1 or algebra.univariate:  # else no roots can end a piece: use Max
            known = engine.weights(engine.total_plan(favourite), favourite, arithmetic).values[0]
            rivals = [contest.winner(rivals, algebra.ratio(known).numerator)]
        tables = [table for plan in search.plans for table in plan.tables]
        tables += situation.likelihoods.values()
        shares = (algebra.expression(arithmetic.scaled(rival, tables) / total) for rival in rivals)
        conditions = [*contest.conditions, *arithmetic.signs(), Condition(total, ">")]
        return Piece([sympy.Max(*shares, evaluate=False)], conditions)

    if not algebra.free:
        exact = Polynomials(algebra, limits.COMPARED_TERMS)
        return Result({**value, "p": engine.share(dict(chosen.states), situation, exact)})
    try:
        (value["p"],), valid_when = piecewise(algebra, piece(algebra, chosen), piece)
    except TooManyTerms:
        raise _too_long("MAP") from None
    return Result(value, valid_when=valid_when)


def _too_long(what: str) -> NoAnswerError:
    message = (
        f"A symbolic {what} needs its polynomials expanded, and these have more than "
        f"{limits.COMPARED_TERMS:,} terms. Free fewer parameters with --free."
    )
    return NoAnswerError.of("too-large", message)
