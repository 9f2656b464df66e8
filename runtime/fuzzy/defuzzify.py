"""From what the rules conclude to one number."""

import operator
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from uncertc.runtime.fuzzy.degrees import Strengths
from uncertc.runtime.fuzzy.forms import Polynomial
from uncertc.runtime.fuzzy.gaussians import highest_gaussians
from uncertc.runtime.fuzzy.joining import Set, Stretch
from uncertc.runtime.fuzzy.model import Variable
from uncertc.runtime.fuzzy.sets import Sets
from uncertc.runtime.scalars import Scalar, in_pairs

QUADRATURE_TIE = Fraction(1, 10**13)  # areas or heights from doubles are equal if this close


class Crisp(NamedTuple):
    """`value` is None if the set is empty. `height` is its mean height, where that was needed.

    The rest is how it came about: the set with the areas and moments of its stretches, or else
    its greatest degree and the spans at which it has that.
    """

    value: Scalar | None
    height: Scalar | None = None
    whole: Sequence[Stretch] = ()
    areas: Sequence[Scalar] = ()
    moments: Sequence[Scalar] = ()
    area: Scalar = None
    moment: Scalar = None
    top: Scalar = None
    spans: Sequence[Sequence[Scalar]] = ()
    lengths: Sequence[Scalar] = ()  # of the spans, for the mean of maxima


def _pieces(sets: Sets, strengths: Strengths) -> list[Set]:
    name = sets.degrees.output_of(strengths).aggregation or "sum"
    return [sets.concluded(conclusion, own, name) for conclusion, own in strengths.items()]


def aggregated(sets: Sets, strengths: Strengths) -> Set:
    name = sets.degrees.output_of(strengths).aggregation or "sum"
    return sets.joined(name, _pieces(sets, strengths))


def is_additive(output: Variable) -> bool:
    """Then each set is integrated by itself, and it does not matter where the others have knots."""
    return (output.aggregation, output.defuzzifier) == ("sum", "centroid")


def defuzzified(sets: Sets, strengths: Strengths) -> Crisp:
    output = sets.degrees.output_of(strengths)
    if (how := output.defuzzifier) not in ("centroid", "bisector"):
        return _from_maxima(sets, strengths)
    if is_additive(output):
        whole = list(chain(*_pieces(sets, strengths)))
    else:
        quick = sets.is_quick and highest_gaussians(sets.degrees, strengths)
        whole = quick or aggregated(sets, strengths)
    areas, moments = zip(*(_moments(sets, stretch) for stretch in whole), strict=True)
    area = in_pairs(operator.add, areas)
    height = area / (whole[-1].high - whole[0].low) if sets.approximate else None
    if not area > 0:
        return Crisp(None, height)
    if how == "bisector":
        return Crisp(_bisector(sets, whole, areas), height, whole, areas, (), area)
    moment = sets.scalars.total(moments)
    return Crisp(moment / area, height, whole, areas, moments, area, moment)


def _moments(sets: Sets, stretch: Stretch) -> tuple[Scalar, Scalar]:
    low, high, (form, _, _) = stretch
    if isinstance(form, Polynomial):
        return form.moments(low, high)
    return sets.numerics.moments(form, low, high)


def _tie(sets: Sets) -> Scalar:
    return sets.scalars.constant(QUADRATURE_TIE) if sets.approximate else 0


def _bisector(sets: Sets, whole: Set, areas: Sequence[Scalar]) -> Scalar:
    """Where a whole gap divides the area equally, its middle."""
    minus, totals = sets.scalars.minus, list(accumulate(areas))
    half = totals[-1] / 2
    least, most = half * (1 - _tie(sets)), half * (1 + _tie(sets))
    first = bisect_left(totals, True, key=lambda total: minus(total, least) >= 0)
    beyond = bisect_left(totals, True, lo=first, key=lambda total: minus(total, most) > 0)
    if beyond > first:
        return (whole[first].high + whole[beyond].low) / 2
    (low, high, (form, _, _)), before = whole[first], totals[first] - areas[first]
    if isinstance(form, Polynomial):
        return form.quantile(low, high, half - before)
    return sum(sets.numerics.quantile(form, low, high, area - before) for area in (least, most)) / 2


class _Summit(NamedTuple):
    height: Scalar
    low: Scalar
    high: Scalar


def _from_maxima(sets: Sets, strengths: Strengths) -> Crisp:
    scalars, degrees, output = sets.scalars, sets.degrees, sets.degrees.output_of(strengths)
    apart = output.aggregation == "max"  # then it does not matter where the sets cross
    pieces = _pieces(sets, strengths) if apart else [aggregated(sets, strengths)]
    summits = [summit for piece in pieces for summit in _summits(sets, piece)]
    edges = sets.edges(clause for clause, _ in strengths)
    summits += [_Summit(degrees.of_conclusions(strengths, x), x, x) for x in edges]
    top = scalars.maximum([summit.height for summit in summits])
    height = top if sets.approximate else None
    if not top > 0:
        return Crisp(None, height)
    highest = [s for s in summits if scalars.minus(s.height, top * (1 - _tie(sets))) >= 0]
    if output.defuzzifier in ("smallest", "largest"):
        if output.defuzzifier == "smallest":
            value = scalars.minimum([summit.low for summit in highest])
        else:
            value = scalars.maximum([summit.high for summit in highest])
        return Crisp(value, height, top=top, spans=[summit[1:] for summit in highest])
    spans: list[list[Scalar]] = []
    for _, low, high in sorted(highest, key=lambda summit: summit.low):
        if spans and scalars.minus(low, spans[-1][1]) <= 0:
            spans[-1][1] = scalars.maximum([spans[-1][1], high])
        else:
            spans.append([low, high])
    weights = lengths = [scalars.minus(high, low) for low, high in spans]
    if len(spans) == 1 or not sum(weights) > 0:
        weights = [1] * len(spans)
    middles = [
        weight * (low + high) / 2 for weight, (low, high) in zip(weights, spans, strict=True)
    ]
    return Crisp(
        scalars.total(middles) / sum(weights), height, top=top, spans=spans, lengths=lengths
    )


def _summits(sets: Sets, whole: Set) -> Iterator[_Summit]:
    """The level stretches, and the points from which the set rises neither way."""
    scalars, runs = sets.scalars, []
    for stretch in whole:
        for a, b in pairwise([stretch.low, *sets.turning_points(stretch), stretch.high]):
            left, right = stretch.part.at(a, scalars), stretch.part.at(b, scalars)
            if (trend := stretch.part.trend) is None:
                rise = scalars.minus(right, left)
                trend = 1 if rise > 0 else -1 if rise < 0 else 0
            runs.append((trend, _Summit(left, a, a), _Summit(right, b, b)))
    for i, (trend, start, end) in enumerate(runs):
        if trend == 0:
            yield start._replace(high=end.high)
            continue
        peak, j = (end, i + 1) if trend == 1 else (start, i - 1)
        if 0 <= j < len(runs) and runs[j][0] == trend:
            beside = runs[j][1] if trend == 1 else runs[j][2]
            if scalars.minus(beside.height, peak.height) >= 0:
                continue  # it climbs on, even if by less than rounding shows
        yield peak
