"""Answering a question about a network or a joint table by the method asked for."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.answers import Result, Settings, no_errors
from uncertc.runtime.cases import Cases, Scores
from uncertc.runtime.derivation.steps import Working
from uncertc.runtime.discrete.engine import Engine
from uncertc.runtime.discrete.model import JointTable, Network
from uncertc.runtime.discrete.questions import (
    Evidence,
    Question,
    Situation,
    best_targets,
    dependence,
    independence_groups,
    named_states,
    situation_of,
)
from uncertc.runtime.discrete.readings import finished, resolved
from uncertc.runtime.discrete.separation import separated
from uncertc.runtime.discrete.survey import Survey, is_marginal
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.parameters import Binding
from uncertc.runtime.plan.arithmetic import Arithmetic, Floats, Wide
from uncertc.runtime.plan.contraction import Contraction
from uncertc.runtime.plan.maximum import Maxima
from uncertc.runtime.plan.plan import Cost

if TYPE_CHECKING:
    from uncertc.runtime.batches.repeats import Habit
    from uncertc.runtime.batches.scores import Scorer

T = TypeVar("T")

UNCOUNTED_CALLS, KEPT_HABITS = 20, 64
# Posteriors in doubles that differ by more than this also differ in exact arithmetic.
CLEAR_DIFFERENCE = 1e-9


class _Arithmetics(NamedTuple):
    floats: Floats
    wide: Wide
    maxima: Maxima  # over wide sums
    quick_maxima: Maxima  # over sums in doubles


class Solver:
    def __init__(self, model: Network | JointTable) -> None:
        self.model = model
        self.engine = Engine(model)
        self._latest: _Arithmetics | None = None
        self._habits: dict[Question, Habit] = {}
        self._survey: Survey | None = None
        self._calls = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Solver, (self.model,)  # caches are not worth carrying

    def check(self, binding: Binding) -> None:
        """Valid cells make a valid network or table, and binding has checked the cells."""

    def solve(self, question: Question, evidence: Mapping[int, Any], settings: Settings) -> Result:
        model = self.model
        repeatable = settings.method == "exact" and settings.working is None
        repeatable &= not settings.binding.overrides and limits.allows_circuits(settings.memory)
        habit = self._habit(question, settings.binding) if repeatable else None
        if habit and habit.program and (value := habit.program.value(evidence)) is not None:
            return finished(model, question, evidence, Result(value), settings)
        if question.goal == "separated":  # a reading that is known is apart from everything
            known = {v for v in evidence if model.variables[v].normals}
            sides = (
                tuple(v for v in side if v not in known)
                for side in (question.targets, question.others)
            )
            question = question._replace(targets=next(sides), others=next(sides))
        situation = situation_of(model, question, resolved(model, evidence, settings.binding))
        if question.goal == "information":
            return self._information(question, evidence, situation, settings)
        if settings.working is not None:
            return self._explained(question, evidence, situation, settings, settings.working)
        engine = self.engine.serving(settings)
        result = self._solve(engine, question, situation, settings)
        if habit and all(type(finding) is int for finding in evidence.values()):
            floats = self._arithmetics(settings.binding).floats
            habit.missed(evidence, self._plans(engine, question, situation, floats))
        return finished(model, question, evidence, result, settings)

    def score(self, question: Question, cases: Cases, settings: Settings) -> Scores | None:
        if hasattr(self.model, "decisions") or not self._batches(question):
            return None
        return self._scorer.score(question, cases, settings)

    def _batches(self, question: Question) -> bool:
        return question.goal in ("marginals", "distribution", "probability", "loglik", "best")

    @cached_property
    def _scorer(self) -> "Scorer":
        from uncertc.runtime.batches.scores import Scorer

        return Scorer(self.model)

    def _habit(self, question: Question, binding: Binding) -> "Habit | None":
        """What is known of this question's earlier calls. Its first is not worth noting."""
        if (habit := self._habits.get(question)) is None:
            self._calls += 1
            if self._calls > UNCOUNTED_CALLS and self._batches(question):
                from uncertc.runtime.batches.repeats import Habit

                kept = list(self._habits.items())[1 - KEPT_HABITS :]
                self._habits = dict(kept) | {question: Habit(self.model, question, Floats(binding))}
        return habit

    def _explained(
        self,
        question: Question,
        evidence: Mapping[int, Any],
        situation: Situation,
        settings: Settings,
        working: Working,
    ) -> Result:
        from uncertc.runtime.discrete.working.derivation import around_readings, derive
        from uncertc.runtime.discrete.working.record import Record

        record = Record(settings.method == "symbolic")
        engine = self.engine.serving(settings, record)
        result = self._solve(engine, question, situation, settings)
        steps = derive(engine, question, situation, record, settings, result.value)
        shares, result = result.value, finished(self.model, question, evidence, result, settings)
        if steps and self.model.takes_numbers:
            values = shares, result.value
            first, last = around_readings(
                self.model, question, evidence, situation, settings, values
            )
            steps = [*first, *steps, *last]
        working += steps
        return result

    def _information(
        self, question: Question, evidence: Evidence, situation: Situation, settings: Settings
    ) -> Result:
        from uncertc.runtime.information.solver import solve

        guarded = partial(self.guarded, settings.binding, situation)
        result = solve(self.engine.serving(settings), question, situation, settings, guarded)
        if settings.working:
            from uncertc.runtime.discrete.working.derivation import around_readings

            known = self.model, question, evidence, situation, settings
            settings.working[:0] = around_readings(*known, (None, None))[0]
        return finished(self.model, question, evidence, result, settings)

    def _solve(
        self, engine: Engine, question: Question, situation: Situation, settings: Settings
    ) -> Result:
        binding = settings.binding
        if question.goal in ("separated", "independent"):
            result = self._independence(engine, question, situation, settings)
            sampled = settings.method == "sample"
            return result._replace(stderr=no_errors(result.value)) if sampled else result
        if settings.method == "symbolic":
            from uncertc.runtime.discrete import closed_form

            return closed_form.solve(engine, question, situation, settings)
        if settings.method == "sample":
            from uncertc.runtime.sampling.estimates import estimate

            return estimate(self.model, question, situation, settings)
        if question.goal == "best":
            return Result(self._best(engine, question, situation, binding))
        if settings.working is None and is_marginal(question):
            return Result(self._marginal(engine, question, situation, binding))
        return Result(self.guarded(binding, situation, partial(engine.value, question, situation)))

    def _marginal(
        self, engine: Engine, question: Question, situation: Situation, binding: Binding
    ) -> Any:
        survey = self._survey
        if not survey or survey.situation != situation or survey.binding.values != binding.values:
            survey = self._survey = Survey(situation, binding)
        if (value := survey.value(engine, question)) is None:
            guarded = partial(self.guarded, binding, situation)
            value = guarded(partial(engine.value, question, situation))
            (plan,) = self._plans(engine, question, situation, Floats(binding))
            every = partial(guarded, partial(engine.marginals, situation))
            survey.missed(engine, question, plan.cost.steps, every)
        return value

    def cost(self, question: Question, evidence: Evidence, binding: Binding) -> Cost:
        """What the exact method would take, without running it."""
        situation = situation_of(self.model, question, resolved(self.model, evidence, binding))
        plans = self._plans(self.engine, question, situation, Floats(binding))
        costs = (plan.cost for plan in plans)
        steps, operations, largest, peak = zip(*costs, strict=True)
        return Cost(sum(steps), sum(operations), max(largest), max(peak))

    def _plans(
        self, engine: Engine, question: Question, situation: Situation, floats: Floats
    ) -> list[Contraction]:
        match question.goal:
            case "marginals":
                return engine.marginal_plans(situation, floats)
            case "probability":
                return [engine.event_plan(question.event, situation)]
            case "loglik":
                return [engine.total_plan(situation)]
            case "best":
                chosen = best_targets(self.model, question, situation)
                return engine.search_plan(chosen, situation).plans
            case "separated":
                return [engine.table_plan((), situation)]
            case "information":
                (x,) = question.targets
                cases = (situation.fixing({x: state}) for state in range(self.model.sizes[x]))
                passes = [plan for case in cases for plan in engine.marginal_plans(case, floats)]
                return [engine.table_plan([x], situation), *passes]
        return [engine.table_plan(question.given + question.targets + question.others, situation)]

    def _arithmetics(self, binding: Binding) -> _Arithmetics:
        """The same objects for the same binding, so that plans keep their lifted tables."""
        latest = self._latest
        if latest is None or latest.floats.binding is not binding:
            floats, wide = Floats(binding), Wide(binding)
            maxima = Maxima.in_logarithms(wide), Maxima.in_logarithms(floats)
            latest = self._latest = _Arithmetics(floats, wide, *maxima)
        return latest

    def guarded(self, binding: Binding, situation: Situation, run: Callable[[Arithmetic], T]) -> T:
        """Run in doubles, and again with wide exponents if they left their range."""
        floats, wide, _, _ = self._arithmetics(binding)
        try:
            with np.errstate(all="raise"):
                tables = situation.likelihoods.values()
                gain = math.prod([floats.lift(table).max(initial=1.0) for table in tables])
                return run(floats if gain == 1 else Floats(binding, gain))
        except FloatingPointError:
            pass
        with np.errstate(under="ignore"):
            return run(wide)

    def _best(
        self, engine: Engine, question: Question, situation: Situation, binding: Binding
    ) -> dict[str, Any]:
        floats, _, maxima, quick_maxima = self._arithmetics(binding)
        whole = self.guarded(binding, situation, partial(engine.total, situation))  # if possible
        targets = best_targets(self.model, question, situation)
        if engine.search_plan(targets, situation).sums:
            states = self.guarded(
                binding,
                situation,
                lambda a: engine.best(targets, situation, quick_maxima if a is floats else maxima),
            )
        else:  # logarithms cannot underflow
            with np.errstate(under="ignore"):
                states = engine.best(targets, situation, maxima)
        chosen = situation.fixing(dict(zip(targets, states, strict=True)))
        part = self.guarded(binding, situation, partial(engine.total, chosen))
        return {"states": named_states(self.model, targets, states), "p": floats.ratio(part, whole)}

    def _independence(
        self, engine: Engine, question: Question, situation: Situation, settings: Settings
    ) -> Result:
        """By the graph if that settles it, then by doubles, and last in exact arithmetic."""
        model, binding = self.model, settings.binding
        apart = isinstance(model, Network) and separated(model, question, situation)
        if apart or question.goal == "separated":
            if settings.free:
                from uncertc.runtime.discrete.closed_form import whenever_possible

                return whenever_possible(apart, engine, situation, settings)
            self.guarded(binding, situation, lambda a: engine.distribution((), situation, a))
            return Result(apart)
        groups = independence_groups(question, situation)
        if math.prod(model.group_sizes(groups)) > limits.ANSWER_CELLS:
            message = f"This test ranges over more than {limits.ANSWER_CELLS:,} joint states."
            raise NoAnswerError.of("too-large", f"{message} Try smaller groups, or separated(...).")
        in_fractions = settings.method == "symbolic" and settings.working is not None
        if not (settings.free or in_fractions) and self._clearly_dependent(
            engine, groups, situation, binding
        ):
            return Result(False)
        from uncertc.runtime.discrete.closed_form import independent

        return independent(engine, groups, situation, settings)

    def _clearly_dependent(
        self, engine: Engine, groups: list[list[int]], situation: Situation, binding: Binding
    ) -> bool:
        targets = [v for group in groups for v in group]
        shares = self.guarded(
            binding, situation, lambda a: engine.distribution(targets, situation, a)
        )
        joint = np.reshape(shares, self.model.group_sizes(groups))
        with np.errstate(under="ignore"):
            return bool(abs(dependence(joint)).max() > CLEAR_DIFFERENCE)
