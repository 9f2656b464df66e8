"""Tracing functions of one number: more points where they bend, and a break where they jump."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from uncertc.runtime.tables import Array

EVEN = 48  # stretches at the start
MOST_POINTS = 1_500
FINEST = Fraction(1, 2**36)  # of the range: a rise within this is a jump
LOCATED = Fraction(1, 10**6)  # of its position, for a change of choice or the end of a curve
POLE = 100  # times the height that the even points span
UNSEEN = 1 / 600  # of the height of a chart


class Name(NamedTuple):
    """Curves with the same `scale` share a chart. An interval has a `min` and a `max` end."""

    scale: str
    label: str
    end: str = ""


class Point(NamedTuple):
    """Without an answer there are no `values`. `choices` are its states, options and paths."""

    values: Mapping[Name, float]
    errors: Mapping[Name, float]
    choices: Mapping[Hashable, Any]

    def only(self, names: Sequence[Name]) -> "Point":
        values, errors = ({x: each[x] for x in names if x in each} for each in self[:2])
        return Point(values, errors, self.choices)

    def disagrees(self, other: "Point") -> bool:
        return any(other.choices.get(key, own) != own for key, own in self.choices.items())


Stretch: TypeAlias = tuple[Fraction, Fraction]


def evenly(span: Stretch, stretches: int) -> list[Fraction]:
    low, high = span
    return [low + (high - low) * i / stretches for i in range(stretches + 1)]


class Sweep:
    """`points` are by position, and `rough` has the stretches that never became straight."""

    def __init__(
        self, at: Callable[[Fraction], Point], start: Sequence[Fraction], refine: bool
    ) -> None:
        self.points, finest = {x: at(x) for x in start}, FINEST * (start[-1] - start[0])
        self.rough: list[Stretch] = []
        self._start = self._extents()
        self._unseen = {
            scale: max(UNSEEN * (high - low), 1e-12 * max(-low, high))
            for scale, (low, high) in self._start.items()
        }
        pending = list(pairwise(start)) if refine else []
        while pending and len(self.points) + len(pending) <= MOST_POINTS:
            halves: list[Stretch] = []
            for a, b in pending:
                middle = (a + b) / 2
                self.points[middle] = at(middle)
                if not self._is_straight(a, middle, b):
                    (self.rough if b - a < finest else halves).extend([(a, middle), (middle, b)])
            pending = halves
        self.rough += pending

    @property
    def switches(self) -> list[float]:
        """Where the choice changes."""
        ends = ((b, self.points[a], self.points[b]) for a, b in pairwise(sorted(self.points)))
        return [float(b) for b, p, q in ends if p.disagrees(q)]

    def curve(self, name: Name) -> tuple[Array, Array, Array]:
        """Positions, values and errors, with NaN for a value wherever the line must break."""
        jumps = {b for a, b in self.rough if self._differ(name, a, b)}
        rows = []
        for x, point in sorted(self.points.items()):
            if x in jumps:
                rows.append((float(x), math.nan, 0.0))
            rows.append((float(x), point.values.get(name, math.nan), point.errors.get(name, 0.0)))
        xs, values, errors = np.array(rows).T
        return xs, values, errors

    def limits(self, scale: str) -> tuple[float, float] | None:
        """What a chart should show, if a pole would otherwise flatten everything else."""
        low, high = self._extents()[scale]
        bottom, top = self._start.get(scale, (low, high))
        height = top - bottom
        if not high - low > POLE * height > 0:
            return None
        return max(low - height / 10, bottom - height), min(high + height / 10, top + height)

    def _extents(self) -> dict[str, tuple[float, float]]:
        by_scale: dict[str, list[float]] = {}
        for point in self.points.values():
            for name, value in point.values.items():
                by_scale.setdefault(name.scale, []).append(value)
        return {scale: (min(ys), max(ys)) for scale, ys in by_scale.items()}

    def _differ(self, name: Name, a: Fraction, b: Fraction) -> bool:
        left, right = (self.points[x].values.get(name, math.nan) for x in (a, b))
        return abs(left - right) > self._unseen.get(name.scale, 0)

    def _is_straight(self, *xs: Fraction) -> bool:
        a, middle, b = (self.points[x] for x in xs)
        shared = a.values.keys() & middle.values.keys() & b.values.keys()
        changes = a.disagrees(middle) or middle.disagrees(b)
        ends = any(len(point.values) > len(shared) for point in (a, middle, b))
        if (changes or ends) and xs[2] - xs[0] > abs(xs[1]) * LOCATED:
            return False
        return all(
            abs(a.values[name] / 2 + b.values[name] / 2 - y) <= self._unseen.get(name.scale, 0)
            for name, y in middle.values.items()
            if name in shared
        )
