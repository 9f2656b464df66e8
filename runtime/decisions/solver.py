"""Answering a question about an influence diagram by the method asked for."""

from collections.abc import Mapping, Sequence
from typing import Any

from uncertc.runtime.answers import Result, Settings, no_errors
from uncertc.runtime.decisions.doubles import Doubles
from uncertc.runtime.decisions.induction import Followed, induce
from uncertc.runtime.decisions.model import Diagram, Inquiry
from uncertc.runtime.decisions.policies import Possibility
from uncertc.runtime.decisions.timeline import Timeline
from uncertc.runtime.decisions.work import Work
from uncertc.runtime.discrete.engine import Engine
from uncertc.runtime.discrete.questions import Question, Situation, situation_of
from uncertc.runtime.discrete.readings import finished, resolved
from uncertc.runtime.discrete.solver import Solver
from uncertc.runtime.errors import Diagnostic
from uncertc.runtime.information.ranking import Merits
from uncertc.runtime.parameters import Binding
from uncertc.runtime.plan.plan import Cost
from uncertc.runtime.propositions import variables_in

RANKED_DIGITS = 12  # values of information that agree this far keep their declared order


class _Planner(Engine):
    model: Diagram

    def timeline(self, situation: Situation) -> Timeline:
        return self.cached("timeline", situation, lambda: Timeline(self.model, situation))

    def work(self, inquiry: Inquiry, situation: Situation, in_doubles: bool) -> Work:
        def build() -> Work:
            return Work(self.timeline(situation), inquiry, in_doubles)

        return self.cached((inquiry.goal, inquiry.targets, in_doubles), situation, build)


class DecisionSolver(Solver):
    model: Diagram
    engine: _Planner

    def __init__(self, model: Diagram) -> None:
        super().__init__(model)
        self.engine = _Planner(model)
        self._numbers: tuple[Doubles, Possibility] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return DecisionSolver, (self.model,)

    def solve(
        self, question: Question | Inquiry, evidence: Mapping[int, Any], settings: Settings
    ) -> Result:
        if isinstance(question, Inquiry):
            situation = self._situation(question.given, evidence, settings.binding)
            result = self._decide(question, situation, settings)
            return finished(self.model, question.given, evidence, result, settings)
        result = super().solve(
            self.without_choices(question, evidence, settings.binding), evidence, settings
        )
        if settings.working and self.model.knows:
            from uncertc.runtime.decisions.derivation import taken

            situation = self._situation(question, evidence, settings.binding)
            settings.working.insert(0, taken(self.engine.timeline(situation)))
        if question.goal == "marginals":
            for d in self.model.decisions:
                for numbers in filter(None, (result.value, result.stderr)):
                    del numbers[self.model.names[d]]
        return result

    def cost(
        self, question: Question | Inquiry, evidence: Mapping[int, Any], binding: Binding
    ) -> Cost:
        if not isinstance(question, Inquiry):
            plain = self.without_choices(question, evidence, binding)
            return super().cost(plain, evidence, binding)
        situation = self._situation(question.given, evidence, binding)
        stages = self.engine.work(question, situation, in_doubles=True).stages
        costs = (stage.plan.cost for stage in stages)
        steps, operations, largest, peak = zip(*costs, strict=True)
        return Cost(sum(steps), sum(operations), max(largest), max(peak))

    def _situation(
        self, question: Question, evidence: Mapping[int, Any], binding: Binding
    ) -> Situation:
        return situation_of(self.model, question, resolved(self.model, evidence, binding))

    def without_choices(
        self, question: Question, evidence: Mapping[int, Any], binding: Binding
    ) -> Question:
        """A question for the network alone. Open decisions cannot matter, so any option does."""
        model, situation = self.model, self._situation(question, evidence, binding)
        asked = [*question.targets, *question.others, *question.given]
        if question.goal == "marginals" or (question.goal == "best" and not asked):
            asked = [v for v in range(len(model.variables)) if v not in model.decisions]
        timeline = self.engine.timeline(situation)
        timeline.require_settled([*asked, *variables_in(question.event)], "it has no probability")
        taken = tuple((d, situation.states.get(d, 0)) for d in model.knows)
        hidden = tuple(timeline.waits_for) if question.goal == "information" else ()
        return question._replace(interventions=question.interventions + taken, hidden=hidden)

    def _valuations(self, settings: Settings) -> tuple[Doubles, Possibility]:
        """Kept between calls, since a plan keeps its lifted tables only for the same one."""
        binding, memory, kept = settings.binding, settings.memory, self._numbers
        if kept is None or kept[0].binding is not binding or kept[0].memory != memory:
            self._numbers = kept = Doubles(binding, memory), Possibility(binding)
        return kept

    def _decide(self, inquiry: Inquiry, situation: Situation, settings: Settings) -> Result:
        work = self.engine.work(inquiry, situation, in_doubles=settings.method == "exact")
        policies = work.policies if inquiry.goal == "MEU" else None
        doubles, possibility = self._valuations(settings)
        ranks: Sequence[Any]
        if settings.method == "symbolic":
            from uncertc.runtime.decisions.closed_form import solve

            result, ranks, choices = solve(work, situation, settings)
        elif settings.method == "sample":
            from uncertc.runtime.decisions.estimates import estimate

            result, choices, unclear = estimate(inquiry, work.agendas, situation, settings)
            ranks = result.value
            if policies:
                counts = policies.count(unclear, situation, possibility)
                result = result._replace(warnings=_close_calls(counts))
        else:
            notes = None if settings.working is None else list[Followed]()
            numbers, choices = induce(work, situation, doubles, notes)
            result, ranks = Result(numbers), [float(f"{x:.{RANKED_DIGITS}g}") for x in numbers]
            if notes:
                from uncertc.runtime.decisions.derivation import Writer
                from uncertc.runtime.decisions.worths import Source
                from uncertc.runtime.derivation.figures import Figures

                writer = Writer(Source(self.model, situation, doubles, Figures(settings.binding)))
                writer.record(work, notes, numbers, ranks, result, settings)
        value, errors = result.value, result.stderr
        if policies:
            policy = policies.named(choices, situation, possibility)
            return result._replace(
                value={"utility": value[0], "policy": policy},
                stderr=errors and {"utility": errors[0], "policy": no_errors(policy)},
            )
        if inquiry.goal == "EU":
            keys = dict(enumerate(self.model.variables[inquiry.targets[0]].states))
        elif inquiry.targets:
            return result._replace(value=value[0], stderr=errors and errors[0])
        else:
            order = sorted(range(len(ranks)), key=ranks.__getitem__, reverse=True)
            keys = {i: self.model.names[work.sights[i][0]] for i in order}
        named = {key: value[i] for i, key in keys.items()}
        return result._replace(
            value=Merits(named) if inquiry.goal == "VOI" else named,
            stderr=None if errors is None else {key: errors[i] for i, key in keys.items()},
        )


def _close_calls(counts: Mapping[str, int]) -> tuple[Diagnostic, ...]:
    return tuple(
        Diagnostic(
            "open-answer",
            f"The samples cannot tell the best option of {name} for {count:,} of its keys. The "
            "utility's error allows for that.",
        )
        for name, count in counts.items()
        if count
    )
