"""Gaussian output sets, which need no search for their crossings and no panels for their areas."""

import math
from decimal import Decimal
from functools import partial
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from uncertc.runtime.fuzzy.degrees import Degrees, Strengths
from uncertc.runtime.fuzzy.forms import Curved
from uncertc.runtime.fuzzy.joining import Set, Stretch, tidied
from uncertc.runtime.fuzzy.parts import Part
from uncertc.runtime.fuzzy.shapes import Smooth
from uncertc.runtime.scalars import in_pairs

_IMPLICATIONS = {"min"}, {"product"}
_TAIL = 40  # a side ends where it has fallen by e to this power
_NODES, _WEIGHTS = (np.array(np.polynomial.legendre.leggauss(32)) + np.c_[[1, 0]]) / 2
_MOMENTS = np.array([_WEIGHTS, _WEIGHTS * _NODES])

# `(high, a, b, c, part)`: up to `high`, the set is the higher the less a + b x + c x² is.
_Depths: TypeAlias = list[tuple[Decimal, Decimal, Decimal, Decimal, Part]]


def highest_gaussians(degrees: Degrees, strengths: Strengths) -> Set | None:
    """The maximum of Gaussians that are all clipped or all scaled, or None for any other sets."""
    implications = {conclusion.implication for conclusion in strengths}
    if degrees.output_of(strengths).aggregation != "max" or implications not in _IMPLICATIONS:
        return None
    low, high = degrees.range(next(iter(strengths)).clause.variable)
    sets, zero = [], degrees.zero
    for (clause, implication), (strength, *_) in strengths.items():
        shape = degrees.shape(clause)
        if clause.hedges or not (isinstance(shape, Smooth) and shape.kind == "gaussian"):
            return None
        centre, slope, curve = shape.centre, 1 / shape.width, Curved(shape)
        fall, offset = _fall(strength), centre * slope
        if implication == "min":  # in deviations, it is three straight lines
            reach = (depth := Decimal(math.sqrt(fall))) * shape.width
            level = Part.level(strength, degrees.scalars)
            left = min(max(centre - reach, low), high), offset, -slope, zero, Part(curve, 1)
            top = min(max(centre + reach, low), high), depth, zero, zero, level
            sets.append([left, top, (high, -offset, slope, zero, Part(curve, -1))])
        else:  # in logarithms, it is a parabola
            parabola = Decimal(fall) + offset * offset, -2 * offset * slope, slope * slope
            sides = (min(max(centre, low), high), 1), (high, -1)
            sets.append([(end, *parabola, Part(curve * strength, way)) for end, way in sides])
    ends, *_, parts = zip(*in_pairs(partial(_least, low), sets), strict=True)
    return tidied(map(Stretch, (low, *ends), ends, parts))


def _fall(strength: Decimal) -> float:
    """-2 ln of it. A double will do, as a knot that is off by d moves an area by about d²."""
    power = strength.adjusted()
    return max(-2 * (math.log(strength.scaleb(-power)) + power * math.log(10)), 0.0)


def _least(low: Decimal, f: _Depths, g: _Depths) -> _Depths:
    found: _Depths = []
    i = j = 0
    while i < len(f) and j < len(g):
        p, q = f[i], g[j]
        high = min(p[0], q[0])
        i, j = i + (p[0] == high), j + (q[0] == high)
        if low < high:
            for end, sign in _signs(p[1] - q[1], p[2] - q[2], p[3] - q[3], low, high):
                upper = q if sign > 0 else p
                if found and found[-1][4] is upper[4]:
                    found.pop()
                found.append((end, *upper[1:]))
            low = high
    return found


def _signs(
    a: Decimal, b: Decimal, c: Decimal, low: Decimal, high: Decimal
) -> list[tuple[Decimal, Decimal]]:
    """The end of each stretch between the roots of a + b x + c x², and a number of its sign."""
    if not c:
        left, right = a + b * low, a + b * high
        return [(-a / b, left), (high, right)] if left * right < 0 else [(high, left + right)]
    if (discriminant := b * b - 4 * a * c) <= 0:
        return [(high, c)]
    k = -(b + discriminant.sqrt().copy_sign(b)) / 2  # which does not cancel
    roots = [x for x in sorted([k / c, a / k]) if low < x < high]
    middles = ((end, (start + end) / 2) for start, end in pairwise([low, *roots, high]))
    return [(end, a + (b + c * x) * x) for end, x in middles]


def side_moments(shape: Smooth, low: Decimal, high: Decimal) -> tuple[Decimal, Decimal]:
    """Its area and moment, on one side of its mean. A difference of erfs would cancel."""
    top, way = (low, 1) if low + high > 2 * shape.centre else (high, -1)
    depth = abs(top - shape.centre) / shape.width
    u = float(depth)
    reach = 2 * _TAIL / (u + math.hypot(u, math.sqrt(2 * _TAIL)))
    length = min(high - low, Decimal(reach) * shape.width)
    t = float(length / shape.width) * _NODES
    mean, lever = (_MOMENTS @ np.exp(t * (-u - t / 2))).tolist()
    unit = length * Decimal(math.exp(-u * u / 2))
    return (area := unit * Decimal(mean)), top * area + way * length * unit * Decimal(lever)
