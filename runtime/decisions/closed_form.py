"""The symbolic method: the same stages, over numbers that record each comparison."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from uncertc.runtime.answers import Result, Settings
from uncertc.runtime.decisions.induction import Followed, Surveyed, induce
from uncertc.runtime.decisions.stages import Agenda, Choices, Stage
from uncertc.runtime.decisions.work import Work
from uncertc.runtime.discrete.questions import Situation
from uncertc.runtime.errors import NoAnswerError, impossible_evidence
from uncertc.runtime.plan.arithmetic import Product
from uncertc.runtime.scalars import NoClosedForm
from uncertc.runtime.symbolic.algebra import rational
from uncertc.runtime.symbolic.trace import Trace
from uncertc.runtime.symbolic.traced import Tracing
from uncertc.runtime.tables import Array, Table, objects

WRITTEN_LEAVES = 256  # of a decision tree that is worth writing out as a formula


class _Symbols:
    """Both the arithmetic of the plans and the valuation of their results."""

    cell_bytes, boxed = 400, True

    def __init__(self, tracing: Tracing, memory: int | None) -> None:
        self.tracing, self._memory = tracing, memory

    def lift(self, table: Table) -> Array:
        return table.spread(objects([self.tracing.lift(cell) for cell in table.exact]))

    def product(self, left: tuple[int, ...], right: tuple[int, ...]) -> Product:
        return np.matmul

    def run(self, stage: Stage, situation: Situation, choices: Choices) -> Array:
        return stage.run(self, situation, choices, self._memory)

    def choose(self, values: Array) -> Array:
        chosen = []
        for worths in values[1:].sum(axis=0).tolist():
            best = self.tracing.maximum(worths)
            chosen.append(next(i for i, worth in enumerate(worths) if worth is best))
        return np.array(chosen)

    def expected(self, values: Array, situation: Situation) -> list[Any]:
        return self._normalised(values[:, 0], situation)

    def gains(self, surveyed: Surveyed) -> list[Any]:
        survey, (weights, worths), chosen, usual = surveyed
        cases, total = np.arange(len(chosen)), weights[: survey.starts[1], 0].sum()
        leads = worths[cases, chosen] - worths[cases, usual]
        return [lead / total for lead in np.add.reduceat(leads, survey.starts[:-1])]

    def number(self, worth: Any) -> Any:
        return worth

    def rise(self, informed: Any, uninformed: Any) -> Any:
        return informed - uninformed

    def rolled_back(self, agenda: Agenda, situation: Situation) -> list[Any]:
        """The same as following the agenda, with each choice left as a `Max`."""
        stage, diagram = agenda.tree(), agenda.timeline.diagram
        leaves = self.run(stage, situation, {}).reshape(stage.shape[0], -1)
        weights, worths = leaves[0], leaves[1:].sum(axis=0)
        for v in reversed([*stage.reads, agenda.timeline.open[-1]]):
            branches = -1, diagram.sizes[v]
            if v in agenda.reads:
                weights = weights.reshape(branches)[:, 0]
                worths = objects([self._greatest(row) for row in worths.reshape(branches)])
            elif v not in diagram.decisions:
                weights, worths = (x.reshape(branches).sum(axis=1) for x in (weights, worths))
        return self._normalised(np.array([weights, worths]), situation)

    def _greatest(self, worths: Array) -> Any:
        forms = list(map(self.tracing.expression, worths))
        if not any(form.free_symbols for form in forms):
            return self.tracing.maximum(list(worths))
        value = rational(max(map(self.tracing.approximate, worths)))
        return self.tracing.irrational(sympy.Max(*forms, evaluate=False), value)

    def _normalised(self, values: Array, situation: Situation) -> list[Any]:
        """The comparisons here are what put valid, possible evidence among the conditions."""
        cells = [x for table in situation.likelihoods.values() for x in self.lift(table)]
        if not (all(cell >= 0 for cell in cells) and values[0, 0] > 0):
            raise impossible_evidence()
        return [worth / values[0, 0] for worth in values[1:].sum(axis=0)]


def solve(
    work: Work, situation: Situation, settings: Settings
) -> tuple[Result, list[Fraction], Choices]:
    """The list of numbers, and their values and the choices at the declared parameters."""
    declared: list[tuple[_Symbols, list[Any], Choices]] = []
    inquiry = work.inquiry
    notes = None if settings.working is None else list[Followed]()

    def calculate(tracing: Tracing) -> list[Any]:
        symbols = _Symbols(tracing, settings.memory)
        numbers, choices = induce(work, situation, symbols, None if declared else notes)
        if not declared:
            declared.append((symbols, numbers, choices))
        return numbers

    def write_out(tracing: Tracing) -> list[Any]:
        symbols = _Symbols(tracing, settings.memory)
        first, *informed = (symbols.rolled_back(agenda, situation) for agenda in work.agendas)
        return [worths[0] - first[0] for worths in informed] if inquiry.goal == "VOI" else first

    def widest(trace: Trace) -> Result:
        try:
            return trace.everywhere()
        except NoClosedForm:  # the pieces end at numbers that no polynomial has for roots
            return written(trace)

    def written(trace: Trace) -> Result:
        small = all(
            a.stages and math.prod(a.tree().shape[1:]) <= WRITTEN_LEAVES for a in work.agendas
        )
        return (Trace(write_out, settings) if small else trace).nearby()

    try:
        trace = Trace(calculate, settings._replace(unresolved=False))
        result = written(trace) if settings.unresolved else widest(trace)
    except NoClosedForm:
        message = "A number here is too far from 1 for the symbolic method. Use --method exact."
        raise NoAnswerError.of("too-large", message) from None
    symbols, numbers, choices = declared[0]
    ranks = list(map(symbols.tracing.approximate, numbers))
    if notes:
        from uncertc.runtime.decisions.derivation import Writer
        from uncertc.runtime.decisions.worths import Source
        from uncertc.runtime.derivation.figures import TracedFigures

        diagram, figures = work.first.timeline.diagram, TracedFigures(symbols.tracing, settings)
        writer = Writer(Source(diagram, situation, symbols, figures))
        writer.record(work, notes, numbers, ranks, result, settings)
    return result, ranks, choices
