"""Answering a question about belief functions by the method asked for."""

import operator
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from uncertc.runtime.answers import Result, Settings, map_numbers
from uncertc.runtime.belief import combination
from uncertc.runtime.belief.bitsets import inhabited
from uncertc.runtime.belief.combination import SMALLEST_PRODUCT
from uncertc.runtime.belief.conflict import total_conflict, warnings
from uncertc.runtime.belief.masses import Doubles, Masses, Packed, Table, in_doubles, packed
from uncertc.runtime.belief.measures import measure
from uncertc.runtime.belief.model import EVERY_MASS, Assignment, Beliefs, Evidence, Question, Report
from uncertc.runtime.belief.notes import Notes
from uncertc.runtime.cases import Cases, Scores
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.formulas import ONE
from uncertc.runtime.parameters import Binding
from uncertc.runtime.scalars import Scalar, Scalars, as_decimal, precisely
from uncertc.runtime.tables import Array

_FAINT = 1e-15  # if more survives, underflow changes no mass by as much as 1e-299

# What a source says at one binding, without the masses that are zero there.
_Bound: TypeAlias = tuple[dict[int, Fraction], Doubles]


class Solver:
    def __init__(self, model: Beliefs) -> None:
        self.model = model
        self._vacuous = {model.frame.whole: ONE}
        self._latest: tuple[Binding | None, dict[int, _Bound]] = None, {}
        self._combination: tuple[Any, tuple[Masses, Scalar]] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Solver, (self.model,)  # the cache goes by identity

    def check(self, binding: Binding) -> None:
        """Binding has checked every mass, and evidence can leave out a source that conflicts."""

    def score(self, question: Question, cases: Cases, settings: Settings) -> Scores | None:
        from uncertc.runtime.belief.batches import score

        return score(self.model, question, cases, settings)

    def solve(self, question: Question, evidence: Evidence, settings: Settings) -> Result:
        model, said = self.model, self.model.reports(evidence)
        written = [report.masses for report in said] or [self._vacuous]
        exact, sources = zip(*self._bound(written, settings.binding), strict=True)
        cores = [source.core for source in sources]
        if model.combination == "dempster" and not reduce(operator.and_, cores):
            raise total_conflict([report.source for report in said], cores)
        if settings.method == "symbolic":
            return self._symbolic(question, said, written, settings)
        if settings.method == "sample":
            from uncertc.runtime.belief.draws import estimate

            return estimate(model, question, sources, settings)
        if min([source.least for source in sources]) > SMALLEST_PRODUCT:
            try:
                return self._exact(question, said, sources, exact, settings)
            except FloatingPointError:
                pass
        with precisely():
            decimals = [{a: as_decimal(x) for a, x in masses.items()} for masses in exact]
            return self._exact(question, said, decimals, exact, settings)

    def _bound(self, written: Sequence[Assignment], binding: Binding) -> list[_Bound]:
        latest, known = self._latest
        if latest is not binding:
            self._latest = latest, known = binding, {}
        for masses in written:
            if id(masses) not in known:
                exact = {a: x for a, mass in masses.items() if (x := binding.value(mass))}
                known[id(masses)] = exact, Doubles(exact, self.model.frame.size)
        return [known[id(masses)] for masses in written]

    def _exact(
        self,
        question: Question,
        said: Sequence[Report],
        sources: Sequence[Table],
        written: Sequence[Assignment],
        settings: Settings,
    ) -> Result:
        notes = None if settings.working is None else Notes(sources)
        # Queries under the same evidence share the combination.
        key = question.goal == "conflict", in_doubles(sources[0]), written
        latest = self._combination
        if notes or not latest or latest[0] != key:
            self._combination = latest = key, self._combined(question, sources, written, notes)
        masses, surviving = latest[1]
        if question == EVERY_MASS:
            value = self.model.frame.listed(_as_doubles(masses))
        else:
            value = map_numbers(lambda x: min(float(x), 1.0), self._answer(question, masses))
        if notes and settings.working is not None:
            from uncertc.runtime.belief.derivation.writer import Writer

            notes.combined, notes.surviving = masses, surviving
            writer = Writer(self.model, said, notes, Scalars(settings.binding), lambda x: x)
            settings.working.extend(writer.blocks(question, value))
        return Result(value, warnings=warnings(float(surviving)))

    def _symbolic(
        self,
        question: Question,
        said: Sequence[Report],
        written: Sequence[Assignment],
        settings: Settings,
    ) -> Result:
        from uncertc.runtime.symbolic.trace import Trace
        from uncertc.runtime.symbolic.traced import Tracing

        first: list[Any] = []

        def calculate(scalars: Tracing) -> Any:
            lifted = ({a: scalars.lift(mass) for a, mass in masses.items()} for masses in written)
            sources = [{a: x for a, x in m.items() if not scalars.is_zero(x)} for m in lifted]
            notes = None if first or settings.working is None else Notes(sources)
            masses, surviving = self._combined(question, sources, written, notes)
            value = self._answer(question, masses)
            if notes:
                notes.combined, notes.surviving = masses, surviving
            if not first:
                first.extend([value, float(scalars.approximate(surviving)), notes, scalars])
            if question == EVERY_MASS:  # at some points a mass is zero, and so not listed
                return {key: value.get(key, 0) for key in first[0]}
            return value

        result = Trace(calculate, settings).widest()
        value, surviving, notes, scalars = first
        if settings.working is not None:
            from uncertc.runtime.belief.derivation.writer import Writer
            from uncertc.runtime.derivation.figures import Formulas

            shown = Formulas(scalars)
            writer = Writer(self.model, said, notes, scalars, shown)
            blocks = writer.blocks(question, value)
            settings.working.extend([*shown.preface(result, settings), *blocks])
        return result._replace(warnings=(*warnings(surviving), *result.warnings))

    def _combined(
        self,
        question: Question,
        sources: Sequence[Table],
        written: Sequence[Assignment],
        notes: Notes | None,
    ) -> tuple[Masses, Scalar]:
        """The masses that `question` adds up, and the share that Dempster's rule kept, or 1."""
        frame, rule = self.model.frame, self.model.combination
        if rule == "dempster":
            joint = combination.conjunctive(sources, frame.size, notes)
            kept, surviving = _normalised(joint)
            return joint if question.goal == "conflict" else kept, surviving
        if question.goal == "conflict":
            return combination.conjunctive(sources, frame.size, notes), 1
        if rule == "pcr6":
            return combination.pcr6(sources, written, frame, notes), 1
        return combination.RULES[rule](sources, frame, notes), 1

    def _answer(self, question: Question, masses: Masses) -> Any:
        frame = self.model.frame
        if question == EVERY_MASS:
            return frame.listed(masses)
        sets, values = packed(masses, frame.size)

        def totals(times: Array | None, over: Array | None) -> Callable[[Array], Scalar]:
            shares = values
            if times is not None:
                shares = shares * times.astype(shares.dtype)
            if over is not None:
                shares = shares / over.astype(shares.dtype)
            return lambda chosen: shares[chosen].sum()

        return measure(question, frame, sets, totals)


def _normalised(joint: Masses) -> tuple[Masses, Scalar]:
    """Dempster's rule, and the mass that survives it. 1 - conflict would lose its digits."""
    if isinstance(joint, Packed):
        sets, values = joint.where(inhabited(joint.sets))
        surviving = _trusted(values.sum(), values)
        return Packed(sets, values / surviving), surviving
    kept = [mass for a, mass in joint.items() if a]
    surviving = _trusted(sum(kept), kept)
    return {a: mass / surviving for a, mass in joint.items() if a}, surviving


def _trusted(surviving: Scalar, masses: Iterable[Scalar]) -> Scalar:
    """Raises FloatingPointError if scaling up by it could bring an underflow to light."""
    if isinstance(surviving, float) and surviving < _FAINT and min(masses) < SMALLEST_PRODUCT:
        raise FloatingPointError
    if not surviving > 0:
        raise NoAnswerError.of("total-conflict", "The sources are in total conflict.")
    return surviving


def _as_doubles(masses: Masses) -> Masses:
    """Rounding may have taken one just above 1."""
    if isinstance(masses, Packed):
        return Packed(masses.sets, np.minimum(np.asarray(masses.values, float), 1))
    return {a: float(mass) if mass < 1 else 1.0 for a, mass in masses.items()}
