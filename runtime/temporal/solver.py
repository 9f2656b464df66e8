"""Answering a question about a temporal model by the method asked for."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from uncertc.runtime.answers import Result, Sampling, Settings
from uncertc.runtime.cases import Findings
from uncertc.runtime.discrete import questions
from uncertc.runtime.discrete.model import Variable
from uncertc.runtime.discrete.readings import Measured, bin_conditions, log_constant
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.formulas import Number
from uncertc.runtime.parameters import Binding
from uncertc.runtime.sampling.streams import is_precise, refusal
from uncertc.runtime.steps import require_symbolic
from uncertc.runtime.temporal.answers import by_step, only_step
from uncertc.runtime.temporal.best import best_sequence
from uncertc.runtime.temporal.flat import Flattening
from uncertc.runtime.temporal.inference import Inference, Scope
from uncertc.runtime.temporal.log import Log
from uncertc.runtime.temporal.model import Evidence, Process, Question
from uncertc.runtime.temporal.notes import Notes
from uncertc.runtime.temporal.pinned import chances
from uncertc.runtime.temporal.scaled import Doubles
from uncertc.runtime.temporal.slices import Slices
from uncertc.runtime.temporal.stationary import LongRun
from uncertc.runtime.temporal.unrolled import unrolled


class Solver:
    def __init__(self, model: Process) -> None:
        self.model, self.slices = model, Slices(model)
        self._latest: Flattening | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model,)  # caches are not worth carrying

    def check(self, binding: Binding) -> None:
        """Valid cells make a valid model, and binding has checked the cells."""

    def _flattening(self, binding: Binding) -> Flattening:
        """The same for the same binding, so that plans and chains keep their lifted tables."""
        latest = self._latest
        if latest is None or latest.doubles.binding is not binding:
            latest = self._latest = Flattening(self.slices, Doubles(binding))
        return latest

    def _doubles(self, binding: Binding) -> Doubles:
        return self._flattening(binding).doubles

    def solve(self, question: Question, evidence: Evidence, settings: Settings) -> Result:
        with np.errstate(all="ignore"):
            if question.goal == "stationary":
                return self._stationary(question, settings)
            log = Log(self.model, evidence, settings.binding, memory=settings.memory)
            scope, runs = Scope(question, log), list[Inference]()
            result = self._solve(question, log, scope, settings, runs)
            if question.goal == "loglik":
                constant = log_constant(log.reading_count, settings.method == "symbolic")
                result = result._replace(value=result.value + constant)
            if settings.working is not None and runs:
                from uncertc.runtime.temporal.derivation.queries import Writer

                settings.working.extend(Writer(runs[0], question, log, scope, result).blocks())
        binned = list(_binned_numbers(self.model, evidence)) if settings.free else []
        return result._replace(valid_when=(*result.valid_when, *bin_conditions(binned, settings)))

    def _solve(
        self, question: Question, log: Log, scope: Scope, settings: Settings, runs: list[Inference]
    ) -> Result:
        """`runs` gets the recursions that give the answer, if any do."""
        notes = None
        if settings.working is not None:
            notes = Notes(scope.count) if question.timed else Notes(log.length, scope.count)
        flattening = self._flattening(settings.binding)
        exact = Inference(self.slices, flattening.doubles, notes, flattening)
        if settings.method == "symbolic":
            require_symbolic(scope.count)
        try:
            if question.goal == "MAP":
                return best_sequence(flattening, log, scope, settings, notes)
            if settings.method == "symbolic":
                return self._symbolic(question, log, scope, settings, notes, runs)
            if settings.method == "sample":
                return self._sampled(question, log, scope, settings)
        except NoAnswerError as error:
            if error.code in ("impossible-evidence", "sampler-refused"):
                _name_any_impossible_step(exact, log, scope)
            raise
        runs.append(exact)
        if question.timed:
            return Result(self._named(question.timed, chances(exact, question.timed, log, scope)))
        value = exact.answer(question, log, scope)
        return Result({k: float(x) for k, x in value.items()} if question.goal == "EU" else value)

    def _named(self, timed: questions.Question, shares: Sequence[float]) -> Any:
        if not timed.targets:
            return shares[-1]
        return questions.named_distribution(
            self.model.later, [v % self.model.n for v in timed.targets], shares
        )

    def _symbolic(
        self,
        question: Question,
        log: Log,
        scope: Scope,
        settings: Settings,
        notes: Notes | None,
        runs: list[Inference],
    ) -> Result:
        from uncertc.runtime.temporal.closed_form import Symbols, traced

        if question.timed:
            solver, evidence, inputs = unrolled(log, max(scope.count, 1))
            return solver.solve(question.timed._replace(interventions=inputs), evidence, settings)

        def calculate(symbols: Symbols) -> Any:
            runs.append(inference := Inference(self.slices, symbols, notes))
            if settings.free and (belief := inference.last(log, scope.reach, log.length)):
                bool(np.sum(belief.weights.values) > 0)  # a condition, even where it cancels
            return inference.answer(question, log, scope)

        return traced(calculate, settings)

    def _sampled(self, question: Question, log: Log, scope: Scope, settings: Settings) -> Result:
        from uncertc.runtime.temporal.estimates import Estimates

        estimates, doubles = Estimates(log, settings), self._doubles(settings.binding)
        value: Any
        stderr: Any
        if question.goal == "loglik":
            value, stderr = estimates.loglik(scope)
        elif question.goal == "EU":
            value, stderr = estimates.utilities(question, scope, doubles.number)
        elif question.timed:
            value, stderr = (
                self._named(question.timed, x.tolist()) for x in estimates.chances(question, scope)
            )
        else:
            shares, errors = (
                estimates.smoothed if question.goal == "smooth" else estimates.filtered
            )(scope)
            value, stderr = (
                by_step(question, log, doubles, shares, scope.skip, e) for e in (None, errors)
            )
        return _estimate(value, stderr, estimates.drawn, settings)

    def _stationary(self, question: Question, settings: Settings) -> Result:
        doubles, log = self._doubles(settings.binding), Log(self.model, {}, settings.binding)
        chain = LongRun(self.slices, question.targets, doubles.wide, settings.memory)

        def shaped(calculator: Any, shares: Any, errors: Any = None) -> Any:
            return only_step(by_step(question, log, calculator, shares, errors=errors))

        def explained(result: Result, calculator: Any) -> Result:
            if settings.working is not None:
                from uncertc.runtime.temporal.derivation.long_run import blocks

                settings.working.extend(blocks(chain, question.keyed, calculator.figures(), result))
            return result

        if settings.method == "symbolic":
            from uncertc.runtime.temporal.closed_form import traced

            runs = []

            def calculate(symbols: Any) -> Any:
                runs.append(symbols)
                symbols.tracing.spend(chain.size**3 // 20)
                rows = chain.marginals(lambda keep: chain.table(keep, symbols))
                return shaped(symbols, [row[None] for row in rows])

            return explained(traced(calculate, settings), runs[0])
        if settings.method == "exact":
            rows = chain.in_doubles(doubles.wide)
            return explained(Result(shaped(doubles, [row[None] for row in rows])), doubles)
        from uncertc.runtime.temporal.estimates import Estimates

        shares, errors = (estimates := Estimates(log, settings)).stationary(chain)
        return _estimate(
            shaped(doubles, shares), shaped(doubles, shares, errors), estimates.drawn, settings
        )


def _binned_numbers(model: Process, evidence: Evidence) -> Iterator[tuple[Variable, Number]]:
    for v, column in evidence.items():
        if isinstance(column, Findings):
            yield from (
                (model.variables[v], f.number) for f in column.distinct if isinstance(f, Measured)
            )
        elif model.variables[v].cuts:
            numbers = map(column.exact, range(len(column.doubles)))
            yield from ((model.variables[v], number) for number in numbers if number is not None)


def _name_any_impossible_step(exact: Inference, log: Log, scope: Scope) -> None:
    try:
        exact.last(log, scope.reach, log.length)
    except NoAnswerError as error:
        if error.code == "impossible-evidence":
            raise error from None


def _estimate(value: Any, stderr: Any, drawn: int, settings: Settings) -> Result:
    if not is_precise(value, stderr):
        raise refusal("Independent runs of the particle filter disagree too much.")
    return Result(value, stderr, sampling=Sampling("particle", drawn, settings.seed, guided=False))
