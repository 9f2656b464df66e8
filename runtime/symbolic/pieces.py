"""Answers that take a different form on different stretches of one parameter's range.

A calculation that makes choices at a point reports the conditions under which they stay right.
The roots of those conditions end the piece, and the calculation is run again beyond them.
"""

from collections.abc import Callable, Iterable
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

import sympy

from uncertc.runtime import limits
from uncertc.runtime.errors import NoAnswerError, UncertcError
from uncertc.runtime.symbolic.algebra import Algebra, Condition, number, rational

_DIGITS = 60


class Piece(NamedTuple):
    """Sympy numbers and where they hold. `values` is None where there is no answer."""

    values: list[Any] | None
    conditions: list[Condition]


class _Stretch(NamedTuple):
    low: Any
    high: Any
    values: list[Any] | None


def piecewise(
    algebra: Algebra, here: Piece, solve: Callable[[Algebra], Piece]
) -> tuple[list[Any], tuple[Any, ...]]:
    """The numbers and their `valid_when`, given the piece `here` at the declared values.

    With one free parameter they cover its range, or all its valid values if it has none.
    """
    assert here.values is not None
    if not algebra.univariate or not (spans := _joined(_sweep(algebra, solve), algebra.atoms[0])):
        return here.values, algebra.relations(here.conditions)
    symbol = algebra.atoms[0]
    values = [_expression(spans, i, symbol) for i in range(len(here.values))]
    domain = sympy.Union(*(span for span, _ in spans)).as_relational(symbol)
    if isinstance(domain, sympy.Or):
        return values, (domain,)
    ends = (r for r in sympy.And.make_args(domain) if r.is_Relational)
    finite = (r.canonical for r in ends if not r.has(sympy.oo, -sympy.oo))
    return values, tuple(sorted(finite, key=lambda r: r.rhs.evalf()))


def _sweep(algebra: Algebra, solve: Callable[[Algebra], Piece]) -> list[_Stretch]:
    """Open stretches and the single points between them, in order."""
    symbol, declared = algebra.atoms[0], algebra.binding.parameters[algebra.free[0]].range
    low, high = (number(rational(end)) for end in declared) if declared else (-sympy.oo, sympy.oo)
    stretches: list[_Stretch] = []
    points, gaps = {low, high}, [(low, high)] * (low != high)
    while gaps:
        if len(stretches) + len(points) > 2 * limits.SYMBOLIC_PIECES:
            message = f"The symbolic answer has more than {limits.SYMBOLIC_PIECES} pieces."
            raise NoAnswerError.of("too-large", f"{message} Narrow the parameter's range.")
        a, b = gaps.pop()
        x = _between(a, b)
        piece = _piece_at(algebra, solve, x, stay_free=True)
        roots = [r for r in _roots(piece.conditions, symbol) if a < r < b] if piece else [x]
        below = max((r for r in roots if r <= x), default=a)
        above = min((r for r in roots if r >= x), default=b)
        if piece and below != above:
            stretches.append(_Stretch(below, above, piece.values))
        points |= {below, above}
        gaps += [gap for gap in ((a, below), (above, b)) if gap[0] != gap[1]]
    for x in points - {sympy.oo, -sympy.oo}:
        if x.is_Rational:
            piece = _piece_at(algebra, solve, x, stay_free=False)
            stretches.append(_Stretch(x, x, piece.values if piece else None))
        elif beside := [s.values for s in stretches if x in s[:2] and s.values is not None]:
            stretches.append(_Stretch(x, x, beside[0]))  # answers are continuous at a crossing
    return sorted(stretches, key=lambda s: (s.low.evalf(_DIGITS), s.high.evalf(_DIGITS)))


def _piece_at(
    algebra: Algebra, solve: Callable[[Algebra], Piece], x: Any, stay_free: bool
) -> Piece | None:
    """None at a point where some formula has no value."""
    try:
        moved = algebra.moved(Fraction(x.p, x.q), stay_free)
        margins = moved.margins()
        valid = all(moved.at(margin) >= 0 for margin in margins)
    except (UncertcError, ZeroDivisionError):
        return None
    piece = solve(moved) if valid else Piece(None, [])
    return Piece(piece.values, piece.conditions + [Condition(m, ">=") for m in margins])


def _roots(conditions: Iterable[Condition], symbol: Any) -> list[Any]:
    polys = {str(p): p for value, _ in conditions for p in (value.numerator, value.denominator)}
    factors = {str(f): f for p in polys.values() if not p.is_constant() for f, _ in p.factor()[1]}
    roots = []
    for factor in factors.values():
        terms = {(int(powers[0]),): number(c) for powers, c in factor.terms()}
        roots += sympy.Poly.from_dict(terms, symbol).real_roots()
    return roots


def _between(a: Any, b: Any) -> Any:
    """A rational strictly between two real numbers, and unlikely to be special."""
    low, high = (
        x if x.is_Rational or x.is_infinite else sympy.Rational(x.evalf(_DIGITS)) for x in (a, b)
    )
    if low.is_infinite:
        low = (sympy.S.One if high.is_infinite else high) - 1
    if high.is_infinite:
        high = low + 1
    x = low + (high - low) * sympy.Rational(45, 97)
    return x.limit_denominator(int(1000 / (high - low)) + 1000)


def _joined(stretches: list[_Stretch], symbol: Any) -> list[tuple[Any, list[Any]]]:
    """Intervals and their values, with each point joined to a neighbour that agrees with it."""
    spans: list[tuple[Any, list[Any]]] = []
    for i, (low, high, values) in enumerate(stretches):
        if values is None:
            continue
        if low == high:
            near = (s.values for s in stretches[max(i - 1, 0) : i + 2] if s.low != s.high)
            agree = (
                v for v in near if v is not None and [e.subs(symbol, low) for e in v] == values
            )
            values = next(agree, values)
        span = sympy.FiniteSet(low) if low == high else sympy.Interval.open(low, high)
        if spans and spans[-1][1] == values:
            span = sympy.Union(spans.pop()[0], span)
        spans.append((span, values))
    return spans


def _expression(spans: list[tuple[Any, list[Any]]], i: int, symbol: Any) -> Any:
    """The spans are in order, so each branch needs only its upper end."""
    branches = [
        (values[i], symbol <= span.sup if span.sup in span else symbol < span.sup)
        for (span, values), (_, following) in pairwise(spans)
        if values[i] != following[i]
    ]
    return sympy.Piecewise(*branches, (spans[-1][1][i], True))
