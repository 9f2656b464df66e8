"""Rationals as text."""

import math
from decimal import Context, Decimal, Inexact
from fractions import Fraction

from uncertc.runtime import limits
from uncertc.runtime.errors import ModelError, NoAnswerError

DOUBLE_DIGITS = 17
_DECIMAL_DIGITS = 40
_LONGEST = 10**limits.NUMBER_CHARACTERS


def _divided(value: Fraction, digits: int) -> tuple[Decimal, bool]:
    context = Context(prec=digits)
    return context.divide(value.numerator, value.denominator), not context.flags[Inexact]


def portable(value: Fraction) -> tuple[Decimal, bool]:
    """A decimal for another tool, and whether it is exact."""
    decimal, is_exact = _divided(value, _DECIMAL_DIGITS)
    if value and not 0 < abs(float(decimal)) < math.inf:
        message = (
            f"Other tools keep numbers as doubles, and would read {decimal:.3g} as "
            f"{float(decimal):g}. Only YAML can hold it."
        )
        raise ModelError.of("unsupported", message)
    return (decimal, True) if is_exact else _divided(value, DOUBLE_DIGITS)


def spelt(decimal: Decimal) -> str:
    """Without an exponent where that is reasonable, since not every reader takes one."""
    return format(decimal, "f" if abs(decimal.adjusted()) < _DECIMAL_DIGITS else "e")


def exact_text(value: Fraction) -> str:
    """A decimal if it ends soon, and otherwise a fraction."""
    if max(abs(value.numerator), value.denominator) >= _LONGEST:
        message = f"An exact number would have over {limits.NUMBER_CHARACTERS:,} digits."
        raise NoAnswerError.of("too-large", message)
    decimal, is_exact = _divided(value, _DECIMAL_DIGITS)
    return spelt(decimal) if is_exact else str(value)
