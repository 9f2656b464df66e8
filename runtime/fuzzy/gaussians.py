"""Gaussian output sets, which need no search for their crossings and no panels for their areas."""

import decimal
import math
from decimal import Decimal
from functools import partial
from typing import TypeAlias

import numpy as np

from uncertc.runtime.fuzzy.degrees import Degrees, Strengths
from uncertc.runtime.fuzzy.forms import Curved
from uncertc.runtime.fuzzy.joining import Set, Stretch, tidied
from uncertc.runtime.fuzzy.parts import Part
from uncertc.runtime.fuzzy.shapes import Smooth
from uncertc.runtime.scalars import in_pairs

# An area has only the digits of a double, and a logarithm to all digits is slow.
_SHORT = decimal.Context(20, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)
_FALL = 40  # a side ends where it has fallen by e to this power
_NODES, _WEIGHTS = (np.array(np.polynomial.legendre.leggauss(32)) + np.c_[[1, 0]]) / 2
_MOMENTS = np.array([_WEIGHTS, _WEIGHTS * _NODES])

# `(high, level, slope, part)`: up to `high` the set is exp(-u² / 2), where u = level + slope x.
_Depths: TypeAlias = list[tuple[Decimal, Decimal, Decimal, Part]]


def highest_clipped(degrees: Degrees, strengths: Strengths) -> Set | None:
    """The maximum of clipped Gaussians, or None if that is not what the rules conclude.

    Measured in deviations, each is three straight lines, and the highest is the least deep.
    """
    if degrees.output_of(strengths).aggregation != "max":
        return None
    low, high = degrees.range(next(iter(strengths)).clause.variable)
    clipped, zero = [], degrees.zero
    for (clause, implication), (strength, *_) in strengths.items():
        shape = degrees.shape(clause)
        plain = implication == "min" and not clause.hedges
        if not (plain and isinstance(shape, Smooth) and shape.kind == "gaussian"):
            return None
        centre, slope, curve = shape.centre, 1 / shape.width, Curved(shape)
        depth = _SHORT.sqrt(max(-2 * _SHORT.ln(strength), zero))
        left = min(max(centre - depth * shape.width, low), high)
        right = min(max(centre + depth * shape.width, low), high)
        clipped.append(
            [
                (left, centre * slope, -slope, Part(curve, 1)),
                (right, depth, zero, Part.level(strength, degrees.scalars)),
                (high, -centre * slope, slope, Part(curve, -1)),
            ]
        )
    ends, _, _, parts = zip(*in_pairs(partial(_least, low), clipped), strict=True)
    return tidied(map(Stretch, (low, *ends), ends, parts))


def _least(low: Decimal, f: _Depths, g: _Depths) -> _Depths:
    found: _Depths = []
    i = j = 0
    while i < len(f) and j < len(g):
        p, q = f[i], g[j]
        high, level, slope = min(p[0], q[0]), p[1] - q[1], p[2] - q[2]
        i, j = i + (p[0] == high), j + (q[0] == high)
        if low < high:
            left, right = level + slope * low, level + slope * high
            if left * right < 0:
                found.append((-level / slope, *(p if left < 0 else q)[1:]))
            upper = q if (right or left) > 0 else p
            if found and found[-1][3] is upper[3]:
                found.pop()
            found.append((low := high, *upper[1:]))
    return found


def side_moments(shape: Smooth, low: Decimal, high: Decimal) -> tuple[Decimal, Decimal]:
    """Its area and moment, on one side of its mean. A difference of erfs would cancel."""
    top, way = (low, 1) if low + high > 2 * shape.centre else (high, -1)
    depth = abs(top - shape.centre) / shape.width
    u = float(depth)
    reach = 2 * _FALL / (u + math.hypot(u, math.sqrt(2 * _FALL)))
    length = min(high - low, Decimal(reach) * shape.width)
    t = float(length / shape.width) * _NODES
    mean, lever = (_MOMENTS @ np.exp(t * (-u - t / 2))).tolist()
    unit = length * Decimal(math.exp(-u * u / 2))
    return (area := unit * Decimal(mean)), top * area + way * length * unit * Decimal(lever)
