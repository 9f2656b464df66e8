"""Answers that take a different form on different stretches of one parameter's range.

A calculation that makes choices at a point reports the conditions under which they stay right.
The roots of those conditions end the piece, and the calculation is run again beyond them.
"""

from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

import sympy

from uncertc.runtime import limits
from uncertc.runtime.errors import NoAnswerError, UncertcError
from uncertc.runtime.symbolic.algebra import Algebra, Condition
from uncertc.runtime.symbolic.roots import Real, Roots, in_first_generator

_INFINITY: Any = float("inf")
_DIGITS, _AGREEMENT = 50, 1e-25


class Piece(NamedTuple):
    """Sympy numbers and where they hold. `values` is None where there is no answer."""

    values: list[Any] | None
    conditions: list[Condition]


class _Stretch(NamedTuple):
    """An open interval or, if its ends are equal, a point."""

    low: Real
    high: Real
    values: list[Any] | None
    excluded: frozenset[Real] = frozenset()  # where a strict condition of its piece fails


def piecewise(
    algebra: Algebra, here: Piece, solve: Callable[[Algebra], Piece]
) -> tuple[list[Any], tuple[Any, ...]]:
    """The numbers and their `valid_when`, given the piece `here` at the declared values.

    With one free parameter they cover its range, or all its valid values if it has none.
    """
    assert here.values is not None
    stretches = _sweep(algebra, solve) if algebra.univariate else []
    if not (answered := [stretch for stretch in stretches if stretch.values is not None]):
        return here.values, algebra.relations(here.conditions)
    symbol = algebra.atoms[0]
    values = [_expression(answered, i, symbol) for i in range(len(here.values))]
    return values, _domain(stretches, symbol)


def _sweep(algebra: Algebra, solve: Callable[[Algebra], Piece]) -> list[_Stretch]:
    """Open stretches and the single points between them, in order."""
    declared = algebra.binding.parameters[algebra.free[0]].range
    low, high = map(Real, declared or (-_INFINITY, _INFINITY))
    roots, stretches = Roots(), list[_Stretch]()
    points, gaps = {low, high}, [(low, high)] * (low != high)
    while gaps:
        if len(stretches) + len(points) > 2 * limits.SYMBOLIC_PIECES:
            message = f"The symbolic answer has more than {limits.SYMBOLIC_PIECES} pieces."
            raise NoAnswerError.of("too-large", f"{message} Narrow the parameter's range.")
        a, b = gaps.pop()
        x = Real(between(a.near, b.near))
        piece = _piece_at(algebra, solve, x.near, stay_free=True)
        below, above, excluded = _reach(piece.conditions, roots, a, x, b) if piece else (x, x, ())
        if piece and below != above:
            stretches.append(_Stretch(below, above, piece.values, frozenset(excluded)))
        points |= {below, above}
        gaps += [gap for gap in ((a, below), (above, b)) if gap[0] != gap[1]]
    beside = {x: [stretch for stretch in stretches if x in stretch[:2]] for x in points}
    for x in points - {Real(-_INFINITY), Real(_INFINITY)}:
        values = _at_point(algebra, solve, x, sorted(beside[x], key=lambda s: s.low))
        stretches.append(_Stretch(x, x, values))
    return sorted(stretches, key=lambda stretch: stretch[:2])


def _at_point(
    algebra: Algebra, solve: Callable[[Algebra], Piece], x: Real, beside: list[_Stretch]
) -> list[Any] | None:
    """The values at `x`, each in the form of a neighbour that agrees with it."""
    symbol = algebra.atoms[0]
    sides = [stretch.values for stretch in beside if stretch.values is not None]
    limits_ = [[_at(value, symbol, x) for value in side] for side in sides]
    if not x.coefficients:
        piece = _piece_at(algebra, solve, x.near, stay_free=False)
        values = piece.values if piece else None
    elif closed := [stretch for stretch in beside if x not in stretch.excluded]:
        return closed[0].values
    else:  # the calculation cannot be run at an irrational point, so it counts only without a jump
        return sides[0] if len(sides) == 2 and all(map(_agree, *limits_)) else None
    if values is None:
        return None
    return [
        next((s[i] for s, near in zip(sides, limits_, strict=True) if _agree(near[i], v)), v)
        for i, v in enumerate(values)
    ]


def _at(value: Any, symbol: Any, x: Real) -> Any:
    near = Real(x.near).exact()
    has_roots = any(not power.exp.is_Integer for power in value.atoms(sympy.Pow))
    # Sympy would factorise whatever stands under a root.
    return value.xreplace(
        {symbol: near.evalf(2 * _DIGITS) if has_roots or x.coefficients else near}
    )


def _agree(a: Any, b: Any) -> bool:
    if a.is_Rational and b.is_Rational:
        return bool(a == b)
    a, b = a.evalf(_DIGITS), b.evalf(_DIGITS)
    return bool(a == b or (a.is_finite and b.is_finite and abs(a - b) <= _AGREEMENT * (1 + abs(a))))


def _piece_at(
    algebra: Algebra, solve: Callable[[Algebra], Piece], x: Fraction, stay_free: bool
) -> Piece | None:
    """None at a point where some formula has no value."""
    try:
        moved = algebra.moved(x, stay_free)
        margins = moved.margins()
        valid = all(moved.at(margin) >= 0 for margin in margins)
    except (UncertcError, ZeroDivisionError):
        return None
    piece = solve(moved) if valid else Piece(None, [])
    return Piece(piece.values, piece.conditions + [Condition(m, ">=") for m in margins])


def _reach(
    conditions: list[Condition], roots: Roots, low: Real, x: Real, high: Real
) -> tuple[Real, Real, set[Real]]:
    """How far around `x` no condition changes, and points at which one fails.

    Short conditions come first, so that the roots of most long ones need not be found.
    """
    excluded = set[Real]()
    for value, relation in sorted(conditions, key=lambda condition: condition.value.terms):
        zeros, poles = (
            roots.of(in_first_generator(p), (low, high))
            for p in (value.numerator, value.denominator)
        )
        low = max([low, *(end for end in zeros + poles if low < end <= x)])
        high = min([high, *(end for end in zeros + poles if x <= end < high)])
        excluded.update(poles, zeros if relation in (">", "!=") else ())
    return low, high, excluded


def between(low: Fraction, high: Fraction) -> Fraction:
    """A rational strictly between two numbers, and unlikely to be special."""
    if low == -_INFINITY:
        low = (Fraction(1) if high == _INFINITY else high) - 1
    if high == _INFINITY:
        high = low + 1
    x = low + (high - low) * Fraction(45, 97)
    return x.limit_denominator(int(1000 / (high - low)) + 1000)


def _below(stretch: _Stretch, symbol: Any) -> Any:
    """The relation that holds up to the end of a stretch."""
    relation = sympy.Le if stretch.low == stretch.high else sympy.Lt
    return relation(symbol, stretch.high.exact(), evaluate=False)


def _expression(stretches: list[_Stretch], i: int, symbol: Any) -> Any:
    """The stretches are in order, so each branch needs only its upper end."""
    values = [(stretch.values or [])[i] for stretch in stretches]
    branches = [
        (value, _below(stretch, symbol))
        for stretch, (value, following) in zip(stretches, pairwise(values), strict=False)
        if value != following
    ]
    return sympy.Piecewise(*branches, (values[-1], True), evaluate=False) if branches else values[0]


def _domain(stretches: list[_Stretch], symbol: Any) -> tuple[Any, ...]:
    """Where there is an answer."""
    runs: list[list[_Stretch]] = []
    for stretch in stretches:
        if stretch.values is None:
            runs.append([])
        elif runs:
            runs[-1].append(stretch)
        else:
            runs.append([stretch])
    spans = [_span(run[0], run[-1], symbol) for run in runs if run]
    return spans[0] if len(spans) == 1 else (sympy.Or(*(sympy.And(*span) for span in spans)),)


def _span(first: _Stretch, last: _Stretch, symbol: Any) -> tuple[Any, ...]:
    if first.low == last.high:
        return (sympy.Eq(symbol, first.low.exact(), evaluate=False),)
    relation = sympy.Ge if first.low == first.high else sympy.Gt
    ends = []
    if first.low.near != -_INFINITY:
        ends.append(relation(symbol, first.low.exact(), evaluate=False))
    if last.high.near != _INFINITY:
        ends.append(_below(last, symbol))
    return tuple(ends)
