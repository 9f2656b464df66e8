"""Exact numbers, and formulas over parameters that can be evaluated in any field."""

import decimal
import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import reduce
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, cast

from uncertc.runtime import limits

ROOT_DIGITS = 60


class Formula(NamedTuple):
    """A number that depends on parameters, or is irrational."""

    op: Literal["parameter", "sum", "product", "negative", "inverse", "power", "exp", "call"]
    args: tuple["Number", ...] = ()
    name: str = ""


Number: TypeAlias = Fraction | Formula
ZERO, ONE = Fraction(0), Fraction(1)


class Field(Protocol):
    """What a formula needs beyond the `+`, `*`, `-` and `/` of the values themselves."""

    @property
    def values(self) -> Mapping[str, Any]: ...
    def constant(self, number: Fraction) -> Any: ...
    def power(self, base: Any, exponent: Any) -> Any: ...
    def exp(self, value: Any) -> Any: ...
    def bounded(self, value: Any) -> Any: ...


def evaluate(number: Number, field: Field) -> Any:
    """The value of `number`. Raises ArithmeticError where it has none."""
    if not isinstance(number, Formula):
        return field.constant(number)
    if number.op == "parameter":
        return field.values[number.name]
    args = [evaluate(arg, field) for arg in number.args]
    match number.op:
        case "sum":
            return reduce(lambda a, b: field.bounded(a + b), args)
        case "product":
            return reduce(lambda a, b: field.bounded(a * b), args)
        case "negative":
            return -args[0]
        case "inverse":
            return field.constant(ONE) / args[0]
        case "power":
            return field.power(*args)
        case "exp":  # only in the density of a reading
            return field.exp(*args)
        case "call":  # only in a fuzzy term, whose field has functions
            return cast(Any, field).call(number.name, args)


def parts(number: Number) -> Iterator[Formula]:
    """Every formula inside `number`, itself included."""
    if isinstance(number, Formula):
        yield number
        for arg in number.args:
            yield from parts(arg)


def parameters_in(number: Number) -> list[str]:
    return list(dict.fromkeys(part.name for part in parts(number) if part.op == "parameter"))


def negative(number: Number) -> Number:
    return Formula("negative", (number,)) if isinstance(number, Formula) else -number


def product(a: Number, b: Number) -> Number:
    if isinstance(a, Formula) or isinstance(b, Formula):
        return b if a == 1 else Formula("product", (a, b))
    return a * b


def remainder(*numbers: Number) -> Number:
    """One minus the sum of `numbers`."""
    open_ = [Formula("negative", (n,)) for n in numbers if isinstance(n, Formula)]
    ratios = [n.as_integer_ratio() for n in numbers if not isinstance(n, Formula)]
    whole = math.lcm(*{below for _, below in ratios})  # reduced once, not after each term
    known = Fraction(whole - sum([above * (whole // below) for above, below in ratios]), whole)
    return Formula("sum", (known, *open_)) if open_ else known


class Fractions(NamedTuple):
    """Rationals. Irrational and very long powers are carried to ROOT_DIGITS digits."""

    values: Mapping[str, Fraction]

    def constant(self, number: Fraction) -> Fraction:
        return number

    def bounded(self, value: Fraction) -> Fraction:
        _refuse_beyond(_bits(value))
        return value

    def power(self, base: Fraction, exponent: Fraction) -> Fraction:
        exact = rational_power(base, exponent)
        return _approximate_power(base, exponent) if exact is None else exact

    def exp(self, value: Fraction) -> Fraction:
        _refuse_beyond(abs(value) * Fraction(10, 7))
        context = decimal.Context(prec=ROOT_DIGITS)
        return Fraction(context.exp(context.divide(value.numerator, value.denominator)))


def rational_power(base: Fraction, exponent: Fraction) -> Fraction | None:
    """`base ^ exponent`, or None if that is irrational, or is too long a fraction to keep."""
    if base in (0, 1):
        return base ** ((exponent > 0) - (exponent < 0))
    if base < 0 and exponent.denominator > 1:
        raise ArithmeticError("it takes a root of a negative number")
    size = abs(base)
    slope = abs(size - 1) if abs(size - 1) < 1e-6 else Fraction(abs(log_of(size)))  # about ln
    _refuse_beyond(abs(exponent) * slope * Fraction(10, 7))  # bits in the result; 10/7 is 1 / ln 2
    if exponent.denominator == 1:
        fits = (_bits(base) - 1) * abs(exponent) <= limits.NUMBER_BITS // 4
        return base**exponent.numerator if fits else None
    if exponent.denominator > _bits(base):
        return None
    root = _approximate_power(base, Fraction(1, exponent.denominator)).limit_denominator(10**25)
    if root**exponent.denominator != base:
        return None
    return rational_power(root, Fraction(exponent.numerator))


def _approximate_power(base: Fraction, exponent: Fraction) -> Fraction:
    near_one = max(0, -split_exponent(base - 1)[1] // 3)  # digits that 1 - x ^ y would cancel
    context = decimal.Context(prec=ROOT_DIGITS + min(near_one, limits.NUMBER_CHARACTERS))
    x, y = (context.divide(n.numerator, n.denominator) for n in (base, exponent))
    return Fraction(context.power(x, y))


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _refuse_beyond(bits: Fraction | int) -> None:
    if bits > limits.NUMBER_BITS:
        raise OverflowError(
            f"it needs more than the limit of {limits.NUMBER_BITS:,} bits. Use a smaller power, or "
            "write a rounded value"
        )


def cause_of(error: ArithmeticError) -> str:
    if isinstance(error, decimal.Overflow):
        return "it is too large"
    divides = isinstance(error, ZeroDivisionError | decimal.DecimalException)
    return "it divides by zero" if divides else str(error)


def split_exponent(value: Fraction) -> tuple[float, int]:
    """`math.frexp` for a rational of any size."""
    shift = value.numerator.bit_length() - value.denominator.bit_length()
    if abs(shift) < 1000:
        return math.frexp(value.numerator / value.denominator)
    mantissa, exponent = math.frexp(value / Fraction(2) ** shift)
    return mantissa, exponent + shift


def log_of(value: Fraction) -> float:
    """The natural logarithm of a rational of any size; minus infinity for zero."""
    if not value:
        return -math.inf
    mantissa, exponent = split_exponent(value)
    return math.log(value) if abs(exponent) < 1000 else math.log(mantissa) + exponent * math.log(2)


def brief(value: Fraction, digits: int = 10) -> str:
    """A rational of any size as a short decimal, for messages."""
    context = decimal.Context(prec=digits)
    return f"{context.divide(value.numerator, value.denominator):g}"
