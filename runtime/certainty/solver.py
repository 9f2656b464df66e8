"""Answering a question about certainty factors by the method asked for."""

from typing import Any, TypeGuard

from uncertc.runtime.answers import Result, Settings, map_numbers, no_errors
from uncertc.runtime.cases import Cases, Scores
from uncertc.runtime.certainty.anchored import AnchoredScalars
from uncertc.runtime.certainty.chaining import Chaining
from uncertc.runtime.certainty.model import Evidence, Fact, Question, RuleBase, Step, reached
from uncertc.runtime.parameters import Binding
from uncertc.runtime.scalars import Scalars, precisely

_CARRIED = 64  # a step with more unknown premises behind it points to earlier steps instead


class _Pass:
    """Every rule at one binding and under one evidence. All the queries there share it."""

    def __init__(self, chaining: Chaining) -> None:
        # A contradiction is an error by every method, even far from what is asked.
        self.chaining = chaining.run(chaining.model.needs)
        self._leads: dict[Step, frozenset[Step]] = {}  # towards the unknown premises behind each
        for step, needs in chaining.model.needs.items():
            if self._is_unknown(step):
                self._leads[step] = frozenset([step])
            elif earlier := [need for need in needs if need in self._leads]:
                leads = [self._leads[need] for need in earlier]
                few = max(map(len, leads)) <= _CARRIED
                joined = frozenset().union(*leads) if few else frozenset(earlier)
                self._leads[step] = leads[0] if few and joined == leads[0] else joined

    def serves(self, evidence: Evidence, binding: Binding) -> bool:
        own = self.chaining.scalars.binding
        same_values = own is binding or own.values == binding.values
        return same_values and evidence == self.chaining.evidence

    def unknown(self, read: list[Step]) -> tuple[str, ...]:
        found = filter(self._is_unknown, reached(read, self._leads))
        return tuple(sorted(map(self.chaining.model.name, found)))

    def _is_unknown(self, step: Step) -> TypeGuard[Fact]:
        return (
            isinstance(step, Fact)
            and step not in self.chaining.model.rules
            and step.state not in self.chaining.evidence.get(step.variable, ())
            and step.variable not in self.chaining.certain
        )


class Solver:
    def __init__(self, model: RuleBase) -> None:
        self.model = model
        self._latest: _Pass | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Solver, (self.model,)

    def check(self, binding: Binding) -> None:
        """Binding has checked every number, and only evidence can contradict the rules."""

    def score(self, question: Question, cases: Cases, settings: Settings) -> Scores | None:
        from uncertc.runtime.certainty.batches import score

        return score(self.model, question, cases, settings)

    def solve(self, question: Question, evidence: Evidence, settings: Settings) -> Result:
        model, read = self.model, self.model.read_by(question.propositions)
        chaining, runs = Chaining, list[Chaining]()
        if settings.working is not None:
            from uncertc.runtime.certainty.derivation import Recorded, derivation

            chaining = Recorded
        with precisely():
            whole = self._pass(chaining, evidence, settings.binding)
            exact = whole.chaining.run(step for step in read if step not in model.needs)
            result = Result(map_numbers(float, exact.answer(question)))
        if settings.method == "exact" and settings.working is None:
            return result._replace(unknown=whole.unknown(read))
        steps = model.steps_behind(question.propositions)
        if settings.method == "symbolic":
            from uncertc.runtime.symbolic.trace import Trace

            def calculate(scalars: Scalars) -> Any:
                if runs:  # only the first is at the declared values
                    return Chaining(model, evidence, scalars).run(steps).answer(question)
                runs.append(chaining(model, evidence, scalars))
                return runs[0].run(steps).answer(question)

            result = Trace(calculate, settings).widest()
        elif settings.method == "sample" and model.combination == "incremental":
            result = result._replace(stderr=no_errors(result.value))
        elif settings.method == "sample":
            from uncertc.runtime.certainty.trials import estimate

            result = estimate(exact, question, steps, settings)
        if settings.working is not None and result.sampling is None:
            run = runs[0] if runs else exact
            assert isinstance(run, Recorded)
            settings.working.extend(derivation(run, question, steps, settings, result))
        return result._replace(unknown=whole.unknown(read))

    def _pass(self, chaining: type[Chaining], evidence: Evidence, binding: Binding) -> _Pass:
        if chaining is not Chaining:  # one that records is for its query alone
            return _Pass(chaining(self.model, evidence, AnchoredScalars(binding)))
        latest = self._latest
        if not (latest and latest.serves(evidence, binding)):
            self._latest = latest = _Pass(Chaining(self.model, evidence, AnchoredScalars(binding)))
        return latest
