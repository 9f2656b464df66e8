"""Ordered numbers, for the kinds whose mathematics compares as well as adds and multiplies.

That mathematics uses Python's operators, with whole numbers as its only literals, and a `Scalars`
for everything else. So the same code runs over decimals, arrays and symbols.
"""

import decimal
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from decimal import Decimal
from fractions import Fraction
from functools import cache, lru_cache, reduce
from typing import Any, TypeAlias

import numpy as np

from uncertc.runtime.coefficients import derivative, horner
from uncertc.runtime.formulas import ONE, Number
from uncertc.runtime.parameters import Binding

Scalar: TypeAlias = Any
Case: TypeAlias = tuple[Any, Callable[[], Scalar]]  # a condition, and the value where it holds

DIGITS = 60
TIED_DIGITS = 45  # numbers that agree this far differ only by rounding
_TIE = Decimal(10) ** -TIED_DIGITS
_LARGEST_EXPONENT = Decimal(10) ** 15  # keeps exp, and small powers of it, in range
_CONTEXT = decimal.Context(DIGITS, decimal.ROUND_HALF_EVEN, decimal.MIN_EMIN, decimal.MAX_EMAX)

# These are slow, and one knot or level is looked at many times in a calculation.
_exp, _log = lru_cache(64)(_CONTEXT.exp), lru_cache(64)(_CONTEXT.ln)
_MPMATH_LOCK = threading.Lock()  # mpmath stores a constant's digits and precision in two steps


class NoClosedForm(Exception):
    """A symbolic calculation cannot go on. The argument completes "There is none, because ..."."""


def precisely() -> AbstractContextManager[decimal.Context]:
    """The block in which decimals keep DIGITS digits, and for all purposes never underflow."""
    return decimal.localcontext(_CONTEXT)


def as_decimal(number: Fraction) -> Decimal:
    return _CONTEXT.divide(number.numerator, number.denominator)


def difference(a: Decimal, b: Decimal) -> Decimal:
    """a - b, which is zero for a tie."""
    gap = a - b
    return gap if abs(gap) > abs(a) * _TIE else Decimal(0)


@cache
def _mpmath() -> Any:
    import mpmath  # type: ignore[import-untyped]

    context = mpmath.MPContext()
    context.dps = DIGITS + 20
    return context


@lru_cache(64)
def analytic(name: str, value: Decimal) -> Decimal:
    """A function such as `sin` or `acosh`, of a value that is in its domain or tied with an end."""
    if abs(value) > _LARGEST_EXPONENT and name in ("sin", "cos", "sinh", "cosh", "exp"):
        if name != "exp" or value > 0:
            raise OverflowError(f"it takes {name} of too large a number")
        value = -_LARGEST_EXPONENT
    if name == "log" and value <= 0:
        raise ArithmeticError("it takes log of a number that is not above 0")
    if name in ("exp", "log"):
        return (_exp if name == "exp" else _log)(value)
    if name in ("asin", "acos", "acosh", "atanh") and not difference(abs(value), Decimal(1)):
        value = Decimal(1).copy_sign(value)
    with _MPMATH_LOCK:
        mp = _mpmath()
        found = getattr(mp, name)(mp.mpf(str(value)))
        if found.imag or not mp.isfinite(found):
            raise ArithmeticError(f"{name} has no value there")
        result = _CONTEXT.create_decimal(mp.nstr(found, DIGITS))
    return Decimal(0) if name in ("sin", "cos") and abs(result) <= abs(value) * _TIE else result


def numpy_function(name: str) -> Any:
    """numpy's function for one that sympy and mpmath call `name`."""
    return getattr(np, f"arc{name[1:]}" if name.startswith("a") else name)


class Scalars:
    """Decimals, to be used inside `precisely`. Subclasses replace them with other numbers.

    A threshold or a tie that holds on paper holds here too, which doubles cannot promise.
    """

    def __init__(self, binding: Binding) -> None:
        self.binding = binding

    def constant(self, number: Fraction) -> Scalar:
        return as_decimal(number)

    def lift(self, number: Number) -> Scalar:
        return self.constant(self.binding.value(number))

    def approximate(self, value: Scalar) -> Fraction:
        """Its value at the binding, for messages."""
        return Fraction(value)

    def at_declared(self, value: Scalar) -> Any:
        """Something to compare in its place, with no record of that. None if there is nothing."""
        return value

    def bounded(self, value: Scalar) -> Scalar:
        """`value`, unless it has grown too long to work with."""
        return value

    def is_zero(self, value: Scalar) -> bool:
        """Whether it is zero in every case and for all parameters, and can just be left out."""
        return not value

    def minus(self, a: Scalar, b: Scalar) -> Scalar:
        """a - b, where it matters whether that is zero."""
        return difference(a, b)

    def total(self, values: Sequence[Scalar]) -> Scalar:
        """Their sum, where terms of both signs may cancel to zero."""
        return in_pairs(lambda a, b: self.minus(a, -b), values)

    def minimum(self, values: Sequence[Scalar]) -> Scalar:
        return min(values)

    def maximum(self, values: Sequence[Scalar]) -> Scalar:
        return max(values)

    def select(self, cases: Iterable[Case]) -> Scalar:
        """The value of the first case that holds."""
        return next(value() for condition, value in cases if condition)

    def magnitude(self, value: Scalar) -> Scalar:
        return abs(value)

    def power(self, base: Scalar, exponent: Scalar) -> Scalar:
        if base < 0 and exponent != round(exponent):
            raise ArithmeticError("it takes a root of a negative number")
        if exponent * 2 == 1:
            return base.sqrt()
        if not base and exponent <= 0:
            return 1 / Decimal(exponent == 0)
        return base**exponent

    def root_of(self, value: Scalar, order: Scalar) -> Scalar:
        return self.power(value, self.constant(ONE) / order)

    def solve(self, coefficients: Sequence[Scalar], low: Scalar, high: Scalar) -> Scalar:
        """The root of a polynomial that rises through zero between `low` and `high`."""
        slopes, x, close = derivative(coefficients), (low + high) / 2, (high - low) * _TIE / 10**8
        for _ in range(10 * DIGITS):  # Newton's method, which bisects if it would leave the bracket
            value, slope = horner(coefficients, x), horner(slopes, x)
            low, high = (x, high) if value < 0 else (low, x)
            guess = x - value / slope if slope else low - 1
            x, previous = guess if low <= guess <= high else (low + high) / 2, x
            if abs(x - previous) <= close:
                break
        return x

    def exp(self, value: Scalar) -> Scalar:
        return _exp(min(max(value, -_LARGEST_EXPONENT), _LARGEST_EXPONENT))

    def log(self, value: Scalar) -> Scalar:
        return _log(value)

    def function(self, name: str, value: Scalar) -> Scalar:
        """`exp`, `log`, or a circular or hyperbolic function."""
        return analytic(name, value)

    def floor(self, value: Scalar) -> Scalar:
        whole = value.to_integral_value()
        return whole if self.minus(value, whole) >= 0 else whole - 1

    def require(self, holds: Any, cause: str) -> None:
        """What a calculation needs in order to have a value."""
        if not holds:
            raise ArithmeticError(cause)

    def if_positive(self, weight: Scalar, value: Callable[[], Scalar]) -> Scalar:
        """A value that is to be multiplied by `weight`, and need not exist where that is zero."""
        return value()


class Arrays(Scalars):
    """Arrays of doubles, with one case in each position."""

    def constant(self, number: Fraction) -> Scalar:
        return np.float64(as_decimal(number))

    def is_zero(self, value: Scalar) -> bool:
        return False

    def minus(self, a: Scalar, b: Scalar) -> Scalar:
        return a - b

    def minimum(self, values: Sequence[Scalar]) -> Scalar:
        return reduce(np.minimum, values)

    def maximum(self, values: Sequence[Scalar]) -> Scalar:
        return reduce(np.maximum, values)

    def select(self, cases: Iterable[Case]) -> Scalar:
        conditions, values = zip(*((holds, value()) for holds, value in cases), strict=True)
        return np.select(np.broadcast_arrays(*conditions), values)

    def power(self, base: Scalar, exponent: Scalar) -> Scalar:
        whole = not np.ndim(exponent) and not exponent % 1
        return np.power(base if whole else np.maximum(base, 0), exponent)  # 0 may round to less

    def exp(self, value: Scalar) -> Scalar:
        return np.exp(value)

    def log(self, value: Scalar) -> Scalar:
        return np.log(value)

    def function(self, name: str, value: Scalar) -> Scalar:
        bounds = {"asin": (-1, 1), "acos": (-1, 1), "acosh": (1, np.inf)}.get(name)
        return numpy_function(name)(np.clip(value, *bounds) if bounds else value)

    def floor(self, value: Scalar) -> Scalar:
        return np.floor(value)

    def require(self, holds: Any, cause: str) -> None:
        """Nothing: a case that has no value becomes NaN."""


def in_pairs(operation: Callable[[Any, Any], Any], values: Sequence[Any]) -> Any:
    """`functools.reduce` as a balanced tree, which keeps operands small and expressions shallow."""
    while len(values) > 1:
        paired = list(map(operation, values[::2], values[1::2]))
        values = [*paired, *values[2 * len(paired) :]]
    return values[0]
