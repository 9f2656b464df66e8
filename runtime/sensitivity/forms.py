"""A term as a ratio of polynomials, or as a sympy expression."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import sympy
from flint import fmpq, fmpq_mpoly_ctx

from uncertc.runtime import limits
from uncertc.runtime.scalars import NoClosedForm
from uncertc.runtime.sensitivity.effort import Effort
from uncertc.runtime.sensitivity.terms import Term
from uncertc.runtime.symbolic.algebra import number
from uncertc.runtime.symbolic.definitions import Definitions
from uncertc.runtime.symbolic.ratio import Ratio

SHOWN_TERMS = 120  # a formula with more parts is not factored, nor shown in a derivation


class Ratios:
    """Rational functions of `free`, with the other symbols at `point`."""

    def __init__(self, free: Sequence[str], point: Mapping[str, fmpq], effort: Effort) -> None:
        self.ring = fmpq_mpoly_ctx.get(("x", len(free)), "lex")
        self._values = {name: self.ring.constant(value) for name, value in point.items()}
        self._values.update(zip(free, self.ring.gens(), strict=True))
        self._known: dict[Term, Ratio] = {}
        self._first, self._effort = free[0], effort

    def of(self, term: Term) -> Ratio:
        """Raises NoClosedForm if it is not one."""
        found: Ratio = term.program.run(self, self._known)[0]
        return found

    def slope(self, term: Term, depth: int = 8) -> Ratio:
        """By the first of `free`, of a ratio or of a short sum of ratios and their logarithms."""
        if self._first not in term.names:
            return Ratio(self.ring.constant(0))
        with suppress(NoClosedForm):
            top, bottom = (ratio := self.of(term)).numerator, ratio.denominator
            return Ratio(top.derivative(0) * bottom - top * bottom.derivative(0), bottom * bottom)
        if not depth or not (term.op in ("sum", "product") or term.datum == "log"):
            return self.apply()
        a, b, slope = term.args[0], term.args[-1], partial(self.slope, depth=depth - 1)
        if term.op == "product":
            factor, other = (a, b) if self._first in b.names else (b, a)
            return self.apply() if self._first in factor.names else self.of(factor) * slope(other)
        return slope(a) + slope(b) if term.op == "sum" else slope(a) / self.of(a)

    def leaf(self, term: Term) -> Ratio:
        if term.op == "irrational":
            return self.apply()
        symbol = term.op == "symbol"
        return Ratio(self._values[term.datum] if symbol else self.ring.constant(term.datum))

    def apply(self, *_: Any) -> Ratio:
        raise NoClosedForm("it takes different forms, in which there are roots or exponentials")

    def kept(self, value: Ratio) -> Ratio:
        if value.terms > limits.COMPARED_TERMS:
            raise NoClosedForm(f"its polynomials have over {limits.COMPARED_TERMS:,} terms")
        self._effort.spend(3 + value.terms // 4)
        return value


class Written(NamedTuple):
    """Sympy expressions, with `values` for some symbols, and perhaps names for the long parts."""

    values: Mapping[str, Any]
    definitions: Definitions | None = None

    def of(self, term: Term) -> Any:
        """Factored, if it is short."""
        if len(term.program.order) > 4 * SHOWN_TERMS:
            if self.definitions is None:
                raise NoClosedForm("its exact form is too long")
            return term.program.run(self)[0]
        found = term.program.run(self._replace(definitions=None))[0]
        if not found.free_symbols:
            return _plain(found)
        return _factored(found) if found.is_rational_function() else found

    def leaf(self, term: Term) -> Any:
        if term.op == "symbol":
            return self.values.get(term.datum, sympy.Symbol(term.datum))
        return number(term.datum) if term.op == "constant" else term.datum

    def apply(self, term: Term, first: Any, last: Any) -> Any:
        if term.op == "max":
            return sympy.Max(first, last, evaluate=not (first + last).free_symbols)
        return first**last if term.op == "power" else getattr(sympy, term.datum)(first)

    def kept(self, value: Any) -> Any:
        return self.definitions.shortened(value) if self.definitions else value


def _factored(value: Any) -> Any:
    """A polynomial stays a sum, and a quotient has no minus sign in front."""
    top, bottom = sympy.factor(value).as_numer_denom()
    if bottom.is_number:
        return sympy.expand(value)
    return -top / -bottom if top.could_extract_minus_sign() and bottom.is_Add else top / bottom


def _plain(value: Any) -> Any:
    """With one square root, as a + b √c."""
    roots = {power for power in value.atoms(sympy.Pow) if not power.exp.is_Integer}
    if len(roots) != 1 or roots.pop().exp.q != 2 or value.atoms(sympy.Function):
        return value
    top, bottom = map(sympy.expand, value.as_numer_denom())
    return sympy.expand(top * sympy.radsimp(1 / bottom))


class _Degrees(NamedTuple):
    """Bounds on the degrees of a numerator and a denominator, in one symbol."""

    top: float
    bottom: float

    def __add__(self, other: Any) -> "_Degrees":
        top = max(self.top + other.bottom, other.top + self.bottom)
        return _Degrees(top, self.bottom + other.bottom)

    def __mul__(self, other: Any) -> "_Degrees":
        return _Degrees(self.top + other.top, self.bottom + other.bottom)

    def __pow__(self, k: int) -> "_Degrees":
        return _Degrees(*(abs(k) * degree for degree in (self if k > 0 else self[::-1])))


class _Counting(NamedTuple):
    name: str

    def leaf(self, term: Term) -> _Degrees:
        return _Degrees(term.op == "symbol" and term.datum == self.name, 0)

    def apply(self, term: Term, *args: _Degrees) -> _Degrees:
        return _Degrees(*[float("inf") if any(map(any, args)) else 0] * 2)

    def kept(self, value: _Degrees) -> _Degrees:
        return value


def is_linear(term: Term, name: str) -> bool:
    top, bottom = term.program.run(_Counting(name))[0]
    return bool(top <= 1 and not bottom)


def is_fractional(term: Term, name: str) -> bool:
    """Whether it has the form (a x + b) / (c x + d)."""
    return bool(max(term.program.run(_Counting(name))[0]) <= 1)


def is_monotone(term: Term, name: str) -> bool:
    """Whether its form shows that it is, between poles."""
    return is_fractional(core(term, {name}), name)


def core(term: Term, names: Collection[str]) -> Term:
    """The smallest part that it is a monotone function of, as only `names` vary."""
    while term.op in ("sum", "product") or (term.op == "function" and term.datum == "log"):
        varying = [arg for arg in term.args if not arg.names.isdisjoint(names)]
        if len(varying) != 1:
            break
        (term,) = varying
    return term
