"""The real roots of polynomials in one variable: in order, very nearly, and exactly."""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import flint
import sympy

from uncertc.runtime import limits
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.symbolic.algebra import fraction
from uncertc.runtime.symbolic.precision import working_bits
from uncertc.runtime.symbolic.ratio import Poly

_GRID, _SLACK = 1 << 20, Fraction(1, 2)  # an interval is widened to short fractions
_BITS = 256


class Real(NamedTuple):
    """A rational, or else root number `index` of `coefficients`, which is within 2^-256 of it."""

    near: Fraction
    coefficients: tuple[int, ...] = ()  # of an irreducible polynomial, the constant first
    index_: int = 0

    def exact(self) -> Any:
        if not self.coefficients:
            return sympy.Rational(self.near.numerator, self.near.denominator)
        poly = sympy.Poly(self.coefficients[::-1], sympy.Symbol("x"))
        return sympy.rootof(poly, self.index_, radicals=True)


def in_first_generator(poly: Poly) -> flint.fmpq_poly:
    coefficients = {int(powers[0]): c for powers, c in poly.terms()}
    return flint.fmpq_poly(
        [coefficients.get(k, 0) for k in range(max(coefficients, default=0) + 1)]
    )


def _may_vanish(poly: Any, low: Real, high: Real) -> bool:
    """By Descartes' rule of signs, which costs far less than finding every complex root."""
    if -math.inf in (low.near, -high.near):
        return True
    a, b = math.floor(low.near * _GRID - _SLACK), math.ceil(high.near * _GRID + _SLACK)
    on_unit = flint.fmpq_poly(poly)(flint.fmpq_poly([a, b - a], _GRID)).numer()
    on_positives = flint.fmpz_poly(on_unit.coeffs()[::-1])(flint.fmpz_poly([1, 1]))
    return len({c > 0 for c in on_positives.coeffs() if c}) > 1


class Roots:
    """Remembers each factor, so that one root always has the same approximation."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, ...], list[Real]] = {}
        self._work = 0

    def of(self, poly: flint.fmpq_poly, around: tuple[Real, Real] | None = None) -> list[Real]:
        """With `around`, those that plainly lie outside that closed interval may be left out."""
        factors = [factor for factor, _ in poly.numer().factor()[1]] if poly.degree() > 0 else []
        wanted = (f for f in factors if not around or f.degree() < 3 or _may_vanish(f, *around))
        return [root for factor in wanted for root in self._of_irreducible(factor)]

    def _of_irreducible(self, poly: Any) -> list[Real]:
        key = tuple(map(int, poly.coeffs()))
        if len(key) == 2:
            return [Real(Fraction(-key[0], key[1]))]
        if key not in self._known:
            self._work += poly.degree() ** 2
            if self._work > limits.SQUARED_DEGREES:
                message = (
                    "The pieces end at roots of polynomials whose squared degrees add up to more "
                    f"than the limit of {limits.SQUARED_DEGREES:,}. Free a parameter that stands "
                    "in fewer tables, or use --method exact."
                )
                raise NoAnswerError.of("too-large", message)
            with working_bits(_BITS):
                real = (root.real for root, _ in poly.complex_roots() if root.imag.is_zero())
                near = sorted(fraction(root.mid().fmpq()) for root in real)
            self._known[key] = [Real(x, key, i) for i, x in enumerate(near)]
        return self._known[key]
