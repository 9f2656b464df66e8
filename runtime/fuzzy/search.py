"""Roots and turning points in decimals, to all their digits, so that ties on paper still tie."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import TypeAlias

from uncertc.runtime import limits
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.scalars import DIGITS, difference

Function: TypeAlias = Callable[[Decimal], Decimal]

_ROOT_WIDTH = Decimal(10) ** (6 - DIGITS)
_TURN_WIDTH = Decimal(10) ** (6 - DIGITS // 2)  # a smooth peak is flat to twice as many digits
_GOLDEN = Decimal("0.382")


def too_intricate(fault: str) -> NoAnswerError:
    message = f"This formula {fault}. Narrow the range, or write the term as `points`."
    return NoAnswerError.of("too-large", message)


def root_between(f: Function, low: Decimal, high: Decimal) -> Decimal:
    """Of a function whose ends differ in sign: the Illinois method, which bisects if it stalls."""
    a, b, fa, fb = low, high, f(low), f(high)
    close, width = max(abs(low), abs(high)) * _ROOT_WIDTH, 2 * (high - low)
    for step in range(20 * DIGITS):
        if not fa or not fb or abs(b - a) <= close:
            break
        x = b - (b - a) * (fb / (fb - fa))
        if step % 4 == 0:
            x, width = (a + b) / 2 if 2 * abs(b - a) > width else x, abs(b - a)
        fx = f(x)
        a, fa = (b, fb) if (fx > 0) != (fb > 0) else (a, fa / 2)
        b, fb = x, fx
    return b if fa else a


def turns_among(f: Function, points: Sequence[Decimal]) -> list[Decimal]:
    """Of a function that turns at most once between any three of the rising `points`."""
    found, values = [], list(map(f, points))
    trend = before = 0  # which way it last moved, and from which point
    for i in range(len(points) - 1):
        if rise := difference(values[i + 1], values[i]):
            if rise * trend < 0:
                middle = points[(before + 1 + i) // 2]
                found.append((trend, points[before], middle, points[i + 1]))
            trend, before = 1 if rise > 0 else -1, i
    if len(found) > limits.FORMULA_TURNS:
        raise too_intricate(f"turns more than the limit of {limits.FORMULA_TURNS} times")
    return sorted(_peak(f, *bracket) for bracket in found)


def _peak(f: Function, sign: int, low: Decimal, x: Decimal, high: Decimal) -> Decimal:
    """Of `sign` times f, which is higher at `x` than at both ends, by golden sections."""
    best, close = sign * f(x), (high - low) * _TURN_WIDTH
    for _ in range(4 * DIGITS):
        if high - low <= close:
            break
        trial = x + _GOLDEN * ((high if high - x > x - low else low) - x)
        if (value := sign * f(trial)) > best:
            x, trial, best = trial, x, value
        low, high = (trial, high) if trial < x else (low, trial)
    return x
