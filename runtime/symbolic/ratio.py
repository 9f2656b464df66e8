"""Ratios of FLINT polynomials: the field in which symbolic answers are worked out."""

from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly

Poly: TypeAlias = Any  # an fmpq_mpoly, or an fmpq where that is quicker


class Ratio:
    """A rational function in lowest terms. Plain rationals mix with it freely."""

    __slots__ = ("denominator", "numerator")

    def __init__(self, numerator: fmpq_mpoly, denominator: fmpq_mpoly | None = None) -> None:
        if denominator is None:
            denominator = numerator.context().constant(1)
        elif not denominator:
            raise ZeroDivisionError
        elif not denominator.is_one():
            common = numerator.gcd(denominator) * denominator.leading_coefficient()
            numerator, denominator = numerator / common, denominator / common
        self.numerator: Poly = numerator
        self.denominator: Poly = denominator

    def _coerce(self, other: Any) -> "Ratio":
        return (
            other if isinstance(other, Ratio) else Ratio(self.numerator.context().constant(other))
        )

    def __add__(self, other: Any) -> "Ratio":
        other = self._coerce(other)
        if self.denominator == other.denominator:
            return Ratio(self.numerator + other.numerator, self.denominator)
        top = self.numerator * other.denominator + other.numerator * self.denominator
        return Ratio(top, self.denominator * other.denominator)

    def __mul__(self, other: Any) -> "Ratio":
        other = self._coerce(other)
        return Ratio(self.numerator * other.numerator, self.denominator * other.denominator)

    def __truediv__(self, other: Any) -> "Ratio":
        other = self._coerce(other)
        return Ratio(self.numerator * other.denominator, self.denominator * other.numerator)

    def __neg__(self) -> "Ratio":
        return self * -1

    def __sub__(self, other: Any) -> "Ratio":
        return self + -self._coerce(other)

    def __rsub__(self, other: Any) -> "Ratio":
        return self._coerce(other) - self

    def __rtruediv__(self, other: Any) -> "Ratio":
        return self._coerce(other) / self

    __radd__, __rmul__ = __add__, __mul__

    def __pow__(self, exponent: int) -> "Ratio":
        top, bottom = self.numerator ** abs(exponent), self.denominator ** abs(exponent)
        return Ratio(top, bottom) if exponent >= 0 else Ratio(bottom, top)

    def __bool__(self) -> bool:
        return bool(self.numerator)

    def __eq__(self, other: object) -> bool:
        other = self._coerce(other)
        return bool(self.numerator == other.numerator and self.denominator == other.denominator)

    @property
    def terms(self) -> int:
        return len(self.numerator) + len(self.denominator)

    @property
    def constant(self) -> fmpq | None:
        """Its value, if that depends on nothing."""
        if not (self.numerator.is_constant() and self.denominator.is_constant()):
            return None
        return self.numerator.leading_coefficient() if self.numerator else fmpq(0)
