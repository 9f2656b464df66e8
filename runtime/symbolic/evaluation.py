"""Symbolic answers as numbers: at one point, or as a function over numpy arrays."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import pairwise, starmap
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import sympy

from uncertc.runtime.answers import map_numbers, numbers_in, with_numbers
from uncertc.runtime.quadrature import Panels
from uncertc.runtime.scalars import numpy_function

Definitions: TypeAlias = Sequence[tuple[Any, Any]]

TRUSTED_ERROR = 1e-10  # relative; a double that may be further out is worked out again
_DIGITS = 200
_LONG_POWER = 1000
_NORMAL_REACH = 20.0  # the only integrals over the whole line are against a standard normal
_ROUNDING, _UNDERFLOW = 2.0**-52, 1e-300
_COMPARISONS = {
    "<": np.less,
    "<=": np.less_equal,
    "==": np.equal,
    "!=": np.not_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}


def at_values(value: Any, definitions: Definitions, values: Mapping[str, Fraction]) -> Any:
    """A symbolic value in floats, from exact arithmetic with its parameters at `values`."""
    known = {sympy.Symbol(n): sympy.Rational(v.numerator, v.denominator) for n, v in values.items()}

    def evaluated(expression: Any) -> Any:
        special = expression.atoms(sympy.Integral, sympy.Pow)
        if integrals := [part for part in special if not part.is_Pow]:
            areas = {integral: _area(integral, known) for integral in integrals}
            return evaluated(expression.xreplace(areas))
        long = (p for p in special if not p.exp.is_Integer or abs(p.exp) > _LONG_POWER)
        rounded = {p: _put(p.base, known).evalf(_DIGITS) ** _put(p.exp, known) for p in long}
        return _put(expression, known | rounded if rounded else known).evalf(_DIGITS)

    def as_float(expression: Any) -> float:
        result = evaluated(expression)
        if result is sympy.zoo and expression.has(sympy.log):  # sympy's logarithm of zero
            return -math.inf
        return float(result) if result.is_extended_real else math.nan

    for name, expression in definitions:
        known[name] = evaluated(expression)
    return map_numbers(as_float, value)


def _put(expression: Any, known: Mapping[Any, Any]) -> Any:
    """`xreplace`, but only in the cases that hold: the others may have no value."""
    if (expression.is_Add or expression.is_Mul) and expression not in known:
        args = [_put(arg, known) for arg in expression.args]
        if all(arg.is_Number for arg in args):  # far quicker than through sympy's constructors
            return reduce(operator.add if expression.is_Add else operator.mul, args)
        return expression.func(*args)
    if expression.is_Atom or expression in known or not expression.has(sympy.Piecewise):
        return expression.xreplace(known)
    if isinstance(expression, sympy.Piecewise):
        holding = (case for case, where in expression.args if _put(where, known) is sympy.true)
        return _put(next(holding, sympy.nan), known)
    return expression.func(*(_put(arg, known) for arg in expression.args))


def _area(integral: Any, known: Mapping[Any, Any]) -> Any:
    integrand, (x, *limits) = integral.args
    doubles = {s: _Bounded(np.float64(known[s]), 0.0) for s in integrand.free_symbols - {x}}

    def at(expression: Any, position: Any) -> Any:
        found = doubles | {x: _Bounded(position, 0.0)}
        value = _bounded(expression, found).value
        if np.ndim(position):  # what is still a single number does not depend on it
            doubles.update((part, own) for part, own in found.items() if not np.ndim(own.value))
        return value

    def between(a: float, b: float) -> float:
        return float(Panels.of(lambda t: (at(integrand, a + t) + 0 * t)[None], b - a).areas().sum())

    # A knot or a centre is the zero of something linear, and nothing narrow lies between them.
    lines = [r.lhs - r.rhs for r in integrand.atoms(sympy.Rel)] + list(integrand.atoms(sympy.Add))
    lines = [line for line in lines if line.has(x) and _is_linear(line, x)]
    low, high = (float(limit.xreplace(known)) for limit in limits)
    if math.isinf(high):
        low, high = -_NORMAL_REACH, _NORMAL_REACH
    with np.errstate(all="ignore"):
        zeros = (float(np.divide(at(f, 0.0), at(f, 0.0) - at(f, 1.0))) for f in [x, *lines])
        cuts = sorted({low, high, *(zero for zero in zeros if low < zero < high)})
        return sympy.Float(sum(starmap(between, pairwise(cuts))))


def _is_linear(expression: Any, x: Any) -> bool:
    if expression.is_Add or expression.is_Mul:
        return all(_is_linear(arg, x) for arg in expression.args)
    return expression.is_Atom or not expression.has(x)


def to_function(
    value: Any,
    definitions: Definitions,
    defaults: Mapping[str, Fraction],
    valid_when: Sequence[Any],
) -> Callable[..., Any]:
    """A function of the parameters in `defaults`, by keyword or in order, over numpy arrays.

    An expanded polynomial can lose every digit to cancellation, so doubles carry a bound on their
    error, and the points where that is too large go to `at_values`. Where `valid_when` fails,
    the formulas mean nothing, and each number is NaN.
    """
    relations = {relation for condition in valid_when for relation in condition.atoms(sympy.Rel)}
    gates = [sympy.Piecewise((1, c), (0, True), evaluate=False) for c in valid_when]
    names, numbers = list(defaults), numbers_in(value)
    expressions = [*numbers, *gates]

    def function(*args: Any, **keywords: Any) -> Any:
        if len(args) > len(names) or not keywords.keys() <= set(names[len(args) :]):
            raise TypeError(f"The parameters are: {', '.join(names) or 'none'}.")
        given = {**defaults, **dict(zip(names, args, strict=False)), **keywords}
        arrays = np.broadcast_arrays(*(np.asarray(given[name], float) for name in names))
        known = {sympy.Symbol(n): _Bounded(a, 0.0) for n, a in zip(names, arrays, strict=True)}
        results = np.empty((len(expressions), *(arrays[0].shape if arrays else ())))
        doubtful = np.zeros(results.shape[1:], bool)
        with np.errstate(all="ignore"):
            for name, expression in definitions:
                known[name] = _bounded(expression, known)
            for i, expression in enumerate(expressions):
                results[i], error = _bounded(expression, known)
                doubtful |= ~(np.isfinite(error) & (error <= TRUSTED_ERROR * abs(results[i])))
            for relation in relations:
                left, right = (_bounded(side, known) for side in relation.args)
                doubtful |= ~(abs(left.value - right.value) > left.error + right.error)
        for point in map(tuple, np.argwhere(doubtful & np.isfinite(arrays).all(axis=0))):
            values = {n: Fraction(str(a[point])) for n, a in zip(names, arrays, strict=True)}
            results[:, *point] = at_values(expressions, definitions, values)
        holds = results[len(numbers) :].all(axis=0)
        return with_numbers(value, np.where(holds, results[: len(numbers)], np.nan))

    return function


class _Bounded(NamedTuple):
    """Doubles, and a first-order bound on their error (Higham, 2002, section 3.3)."""

    value: Any
    error: Any


def _rounded(value: Any, error: Any) -> _Bounded:
    return _Bounded(value, error + _ROUNDING * abs(value) + _UNDERFLOW)


def _plus(a: _Bounded, b: _Bounded) -> _Bounded:
    return _rounded(a.value + b.value, a.error + b.error)


def _times(a: _Bounded, b: _Bounded) -> _Bounded:
    return _rounded(a.value * b.value, a.error * (abs(b.value) + b.error) + abs(a.value) * b.error)


def _power(a: _Bounded, b: _Bounded) -> _Bounded:
    value = np.power(a.value, b.value)
    relative = abs(b.value) * a.error / abs(a.value) + abs(np.log(abs(a.value))) * b.error
    return _rounded(value, np.where(relative < 0.01, abs(value) * relative, np.inf))


def _bounded(expression: Any, known: dict[Any, _Bounded]) -> _Bounded:
    """`known` has its symbols, and gains any function in it: these tend to come up many times."""
    if expression.is_Symbol or expression in known:
        return known[expression]
    found = _worked_out(expression, known)
    if isinstance(expression, sympy.Function | sympy.Max | sympy.Min) or not np.ndim(found.value):
        known[expression] = found
    return found


def _worked_out(expression: Any, known: dict[Any, _Bounded]) -> _Bounded:
    if isinstance(expression, sympy.Integral):  # left to `at_values`
        return _Bounded(np.float64(np.nan), np.inf)
    if expression.is_number and not expression.has(sympy.Integral):
        number = complex(expression)  # a case that does not hold may have no real value
        value = np.float64(np.nan if number.imag else number.real)
        return _Bounded(value, 0.0) if expression.is_zero else _rounded(value, 0.0)
    if isinstance(expression, sympy.Piecewise):
        where = [_holds(condition, known) for _, condition in expression.args]
        branches = (_bounded(branch, known) for branch, _ in expression.args)
        return _Bounded(*(np.select(where, part) for part in zip(*branches, strict=True)))
    args = [_bounded(arg, known) for arg in expression.args]
    if isinstance(expression, sympy.log):
        return _rounded(np.log(args[0].value), args[0].error / abs(args[0].value))
    if isinstance(expression, sympy.exp):
        return _rounded(value := np.exp(args[0].value), value * args[0].error)
    if isinstance(expression, sympy.Abs):
        return _Bounded(abs(args[0].value), args[0].error)
    if isinstance(expression, sympy.Max | sympy.Min):
        values, errors = zip(*args, strict=True)
        extreme = np.maximum if isinstance(expression, sympy.Max) else np.minimum
        return _Bounded(reduce(extreme, values), reduce(np.maximum, errors))
    if isinstance(expression, sympy.Function):
        function, (value, error) = numpy_function(type(expression).__name__), args[0]
        result = function(value)
        moved = np.maximum(*(abs(function(value + step) - result) for step in (error, -error)))
        return _rounded(result, np.where(error < 0.01, moved, np.inf))
    return reduce({sympy.Add: _plus, sympy.Mul: _times, sympy.Pow: _power}[expression.func], args)


def _holds(condition: Any, known: dict[Any, _Bounded]) -> Any:
    if condition in (sympy.true, sympy.false):
        return np.bool_(condition)
    if not condition.is_Relational:
        parts = [_holds(part, known) for part in condition.args]
        if isinstance(condition, sympy.ITE):
            return np.where(*parts)
        joins = {sympy.And: np.logical_and, sympy.Or: np.logical_or}
        return (
            ~parts[0] if isinstance(condition, sympy.Not) else reduce(joins[condition.func], parts)
        )
    return _COMPARISONS[condition.rel_op](*(_bounded(side, known).value for side in condition.args))
