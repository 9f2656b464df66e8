"""Interval arithmetic. The ends are rationals, so a bound that is reached is reached exactly."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from flint import arb, fmpq

from uncertc.runtime.scalars import NoClosedForm
from uncertc.runtime.sensitivity.terms import Term
from uncertc.runtime.symbolic.precision import working_bits

BITS = 320
_LONGEST = 4 * BITS  # beyond this many bits, ends are rounded outwards
_FAINTEST = 100_000  # the exponentials beyond this are not worth holding as rationals
_TIGHT = fmpq(1, 10**20)
_WAVES = "sin", "cos", "tan", "cosh"  # the functions that are not monotone


class Undefined(ArithmeticError):
    """A formula has no real value anywhere in a box."""


class Span:
    """Whatever is worked out from spans holds every value. ArithmeticError means no bound."""

    __slots__ = ("high", "low")

    def __init__(self, low: fmpq, high: fmpq | None = None) -> None:
        self.low, self.high = low, low if high is None else high

    def __add__(self, other: "Span") -> "Span":
        if self.low is self.high and other.low is other.high:
            return Span(self.low + other.low)
        return Span(self.low + other.low, self.high + other.high)

    def __mul__(self, other: "Span") -> "Span":
        if self.low is self.high and other.low is other.high:
            return Span(self.low * other.low)
        for a, b in ((self, other), (other, self)):
            if a.low >= 0 or a.high <= 0:  # then two products do
                under, over = (b.low, b.high) if a.low >= 0 else (b.high, b.low)
                return Span(
                    under * (a.low if under >= 0 else a.high),
                    over * (a.high if over >= 0 else a.low),
                )
        low = min(self.low * other.high, self.high * other.low)
        return Span(low, max(self.low * other.low, self.high * other.high))

    def __pow__(self, k: int) -> "Span":
        if k < 0 and not self.sign:
            raise ZeroDivisionError
        if self.low is self.high:
            return Span(self.low**k)
        low, high = sorted((self.low**k, self.high**k))
        return Span(low if k % 2 or self.sign else fmpq(0), high)

    @property
    def sign(self) -> int:
        """0 if it holds zero."""
        return (self.low > 0) - (self.high < 0)

    @property
    def width(self) -> fmpq:
        return self.high - self.low

    @property
    def middle(self) -> fmpq:
        return (self.low + self.high) / 2

    @property
    def is_tight(self) -> bool:
        """Whether it pins a number down to more digits than a double has, or else to zero."""
        return bool(self.width <= _TIGHT * (self.size if self.sign else 1))

    @property
    def size(self) -> fmpq:
        return max(-self.low, self.high)


Box: TypeAlias = Mapping[str, Span]


class Spans:
    def __init__(self, box: Box) -> None:
        self.box = box

    def leaf(self, term: Term) -> Span:
        if term.op == "irrational":
            return _span(arb(str(term.datum.evalf(BITS // 3))) * (1 + arb(0, 2.0**-BITS)))
        return self.box[term.datum] if term.op == "symbol" else Span(term.datum)

    def apply(self, term: Term, a: Span, b: Span) -> Span:
        if term.op == "max":
            return Span(max(a.low, b.low), max(a.high, b.high))
        if term.op == "lead":
            return Span(fmpq(int(a.low > b.high)), fmpq(int(a.high >= b.low)))
        return self.power(a, b) if term.op == "power" else self.function(term.datum, a)

    def power(self, base: Span, exponent: Span) -> Span:
        if base.high < 0:
            raise Undefined
        if base.low > 0:
            return self.function("exp", self.function("log", base) * exponent)
        if exponent.low <= 0:
            raise ZeroDivisionError
        return Span(fmpq(0), self.power(Span(base.high), exponent).high if base.high else None)

    def function(self, name: str, value: Span) -> Span:
        if name == "log" and value.high < 0:
            raise Undefined
        if name == "exp" and value.high > _FAINTEST:
            raise OverflowError
        if name == "exp" and value.low < -_FAINTEST:
            highest = self.function(name, Span(max(value.high, fmpq(-_FAINTEST))))
            return Span(fmpq(0), highest.high)
        low, high = arb(value.low), arb(value.high)
        if name in _WAVES:
            return _span(getattr(low.union(high), name)())
        a, b = _span(getattr(low, name)()), _span(getattr(high, name)())
        return Span(min(a.low, b.low), max(a.high, b.high))

    def kept(self, value: Span) -> Span:
        low, high = value.low, value.high
        if (low.height_bits() < _LONGEST and high.height_bits() < _LONGEST) or low == high:
            return value
        return Span(arb(low).lower().fmpq(), arb(high).upper().fmpq())


def _span(ball: Any) -> Span:
    if not ball.is_finite():
        raise ArithmeticError
    return Span(ball.lower().fmpq(), ball.upper().fmpq())


def enclose_all(program: Any, box: Box) -> list[Span]:
    with working_bits(BITS):
        found: list[Span] = program.run(Spans(box))
    return found


def enclose(term: Term, box: Box) -> Span:
    return enclose_all(term.program, box)[0]


def at_point(term: Term, point: Mapping[str, fmpq]) -> Span:
    if not (span := enclose(term, spans_at(point))).is_tight:
        raise NoClosedForm("its formula is too long to bound closely")
    return span


def spans_at(point: Mapping[str, fmpq]) -> dict[str, Span]:
    return {name: Span(value) for name, value in point.items()}
