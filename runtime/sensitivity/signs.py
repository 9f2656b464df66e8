"""The sign of a polynomial, or of a rational slope, throughout a box."""

from collections.abc import Sequence
from contextlib import suppress

from flint import fmpq

from uncertc.runtime.scalars import NoClosedForm
from uncertc.runtime.sensitivity.effort import Effort
from uncertc.runtime.sensitivity.forms import Ratios
from uncertc.runtime.sensitivity.spans import Box, Span
from uncertc.runtime.sensitivity.terms import Term
from uncertc.runtime.symbolic.ratio import Poly, Ratio

FEW = 3  # parameters, in which a formula is worth multiplying out
_LONGEST = 3000  # terms of a slope, beyond which to move it to each box is too dear


def plain_sign(poly: Poly, spans: Sequence[Span]) -> int:
    """Its sign at the lowest corner, if the terms about that corner cannot undo it, or else 0."""
    gens = poly.context().gens()
    unit = poly.compose(*(s.low + s.width * x for s, x in zip(spans, gens, strict=True)))
    start = unit(*[fmpq(0)] * len(gens))
    sign = int(start > 0) - int(start < 0)
    return sign if abs(start) > sum(abs(c) for c in unit.coeffs() if c * sign < 0) else 0


class Trends:
    """A slope is a difference of large terms, whose sign intervals see only in tiny boxes."""

    def __init__(self, term: Term, names: Sequence[str], effort: Effort) -> None:
        self._names, self._slopes, ratios = names, dict[str, Ratio](), Ratios(names, {}, effort)
        for name in names:
            with suppress(NoClosedForm, ZeroDivisionError):
                if (slope := ratios.of(term.derivative(name))).terms <= _LONGEST:
                    self._slopes[name] = slope
        self.cost = sum(slope.terms for slope in self._slopes.values())

    def sign(self, name: str, box: Box) -> int:
        """0 if it is not known."""
        slope = self._slopes.get(name)
        return 0 if slope is None else _of_ratio(slope, [box[each] for each in self._names])


def rational_sign(term: Term, box: Box, effort: Effort) -> int:
    """Of a formula in a few parameters, multiplied out; 0 if it is not known."""
    names = [name for name in box if name in term.names]
    with suppress(NoClosedForm, ZeroDivisionError):
        if (
            0 < len(names) <= FEW
            and (ratio := Ratios(names, {}, effort).of(term)).terms <= _LONGEST
        ):
            effort.spend(ratio.terms)
            return _of_ratio(ratio, [box[name] for name in names])
    return 0


def _of_ratio(ratio: Ratio, spans: Sequence[Span]) -> int:
    top = plain_sign(ratio.numerator, spans)
    return top and top * plain_sign(ratio.denominator, spans)
