"""`gradient` for any kind: the derivatives of the formula that holds around the values in force."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import sympy
from flint import fmpq

from uncertc.runtime.answers import Result
from uncertc.runtime.errors import NoAnswerError, QueryError
from uncertc.runtime.scalars import NoClosedForm
from uncertc.runtime.sensitivity import differences
from uncertc.runtime.sensitivity.effort import Spent
from uncertc.runtime.sensitivity.forms import Written
from uncertc.runtime.sensitivity.line import Line, Value
from uncertc.runtime.sensitivity.questions import Slopes
from uncertc.runtime.sensitivity.spans import Span, spans_at
from uncertc.runtime.sensitivity.subject import Atlas, Condition, Subject, not_exact, reason_for
from uncertc.runtime.symbolic.algebra import number
from uncertc.runtime.symbolic.definitions import Definitions

_REACH = fmpq(1, 10**6)  # any would do, as only the nearest piece on each side is read


def answer(subject: Subject) -> Result:
    if not subject.names:
        message = (
            "This model has no parameters. Declare the numbers in doubt under `parameters`: only "
            "P(...) and loglik() of a network or a joint table can be ranked by cell."
        )
        raise QueryError.of("bad-query", message)
    try:
        return _Gradient(subject).result()
    except (NoClosedForm, Spent, ArithmeticError) as error:
        if subject.symbolic:
            raise not_exact(reason_for(error)) from None
    except NoAnswerError as error:
        if subject.symbolic or error.code not in ("too-large", "no-closed-form"):
            raise
    return differences.gradient(subject)


class _Gradient:
    def __init__(self, subject: Subject) -> None:
        self.subject, self.atlas = subject, Atlas(subject, subject.names)
        self.point = subject.point(subject.names)
        self.box, piece = spans_at(self.point), self.atlas.here
        self.formula = piece.value
        own = piece.conditions[len(self.atlas.margins) :]
        self.conditions = [c for c in own if c.term.names]
        self.on_edge = {name for c in own if self._is_tight(c) for name in c.term.names}
        self.faults: dict[str, str] = {}

    def result(self) -> Result:
        subject, free = self.subject, self.subject.settings.free
        values = {name: self._slope(name) for name in subject.names}
        warnings = tuple(differences.no_derivative(subject, *f) for f in self.faults.items())
        result = Result(Slopes(dict.fromkeys(values)), warnings=warnings)
        found = {name: value for name, value in values.items() if value is not None}
        if not subject.symbolic:
            result.value.update({name: float(value) for name, value in found.items()})
        else:
            fixed = {name: number(x) for name, x in self.point.items() if name not in free}
            written = Written(fixed, definitions := Definitions(subject.binding.parameters))
            for name, value in found.items():
                smooth = name not in self.on_edge and value.term and (free or value.span.width)  # type: ignore[union-attr]
                result.value[name] = written.of(value.term) if smooth else value.exact()  # type: ignore[arg-type]
            valid_when = subject.held(()) if self.on_edge else tuple(self._inside(written))
            used = [*filter(None, result.value.values()), *valid_when]
            result = result._replace(valid_when=valid_when, definitions=definitions.behind(used))
        if subject.settings.working is not None:
            from uncertc.runtime.sensitivity.derivation import gradient_steps

            steps = gradient_steps(subject, self.formula, self.on_edge, self.faults, result.value)
            subject.settings.working.extend(steps)
        return result

    def _inside(self, written: Written) -> Iterator[Any]:
        """The conditions of the piece, without its edges."""
        seen = []
        for term, relation in self.conditions:
            if not term.names.isdisjoint(self.subject.settings.free):
                form = written.of(term).as_content_primitive()[1]
                if form.free_symbols and form not in seen:
                    seen.append(form)
                    yield sympy.Rel(form, 0, relation.replace(">=", ">"), evaluate=False)

    def _is_tight(self, condition: Condition) -> bool:
        return not Condition(condition.term, "!=").holds(self.box)

    def _slope(self, name: str) -> Value | None:
        if name not in self.on_edge:
            with suppress(ArithmeticError):
                return Value.of(self.formula.derivative(name), self.point)
        self.on_edge.add(name)
        sides = dict(self._sides(name))
        if not sides:
            self.faults[name] = "there is no answer to either side"
        elif not all(sides.values()):
            self.faults[name] = "it jumps there"
        elif any(slope and slope.infinity for slope in sides.values()):
            self.faults[name] = "its slope is infinite there"
        elif (below := sides.get(-1)) and (above := sides.get(1)) and not below.meets(above):
            self.faults[name] = differences.kink(float(below), float(above))
        return None if name in self.faults else next(iter(sides.values()))

    def _sides(self, name: str) -> Iterator[tuple[int, Value | None]]:
        """The slope on each side that has an answer, or None if the value jumps on the way."""
        x = self.point[name]
        for side in differences.sides(self.subject, name):
            whole = Span(*sorted((x, x + side * _REACH * (abs(x) or 1))))
            line = Line(self.atlas, name, self.point, whole)
            stretch = line.stretches[0 if side > 0 else -1]
            if stretch.piece.ends:
                end, formula = stretch.low if side > 0 else stretch.high, stretch.piece.value
                joins = line.limit(formula, stretch, end).meets(line.value(self.formula, end))
                yield side, line.limit(formula.derivative(name), stretch, end) if joins else None
