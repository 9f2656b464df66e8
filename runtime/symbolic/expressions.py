"""Using symbolic answers: as text that sympy reads back, at given values, or as numpy functions."""

import builtins
import keyword
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import sympy
from flint import fmpz
from sympy.printing.str import StrPrinter

from uncertc.runtime.answers import map_numbers, numbers_in

_OWNED = {*sympy.__all__, *dir(builtins), *keyword.kwlist}
_DOUBLE_BITS = 60
_DIGITS = 50


class _Printer(StrPrinter):  # type: ignore[misc]
    def __init__(self, readable: bool) -> None:
        super().__init__()
        self.readable = readable

    def _print_Symbol(self, symbol: Any) -> str:
        name: str = symbol.name
        if self.readable:
            return name if name.isidentifier() else f"`{name}`"
        plain = name.isascii() and name.isidentifier() and name not in _OWNED
        return name if plain else f"Symbol({name!r})"

    # Python will not print an integer of over 4,300 digits; FLINT will.
    def _print_Integer(self, value: Any) -> str:
        return str(fmpz(value.p))

    def _print_Rational(self, value: Any) -> str:
        return f"{fmpz(value.p)}/{fmpz(value.q)}"


def to_text(expression: Any, readable: bool = False) -> str:
    """Text for `sympy.sympify` or, if `readable`, with names as their author wrote them."""
    text: str = _Printer(readable).doprint(expression)
    return text


def at_values(value: Any, definitions: Sequence[tuple[Any, Any]], values: Mapping[str, Any]) -> Any:
    """A symbolic value in floats, with its parameters at `values`."""
    known = {sympy.Symbol(n): sympy.Rational(v.numerator, v.denominator) for n, v in values.items()}
    for name, expression in definitions:
        known[name] = expression.xreplace(known).evalf(_DIGITS)

    def evaluated(expression: Any) -> float:
        result = expression.xreplace(known).evalf(_DIGITS)
        return float(result) if result.is_extended_real else float("nan")

    return map_numbers(evaluated, value)


def to_function(
    value: Any, definitions: Sequence[tuple[Any, Any]], defaults: Mapping[str, Any]
) -> Callable[..., Any]:
    """A function of the parameters in `defaults`, by keyword or in order, over numpy arrays."""
    names = list(defaults)
    # lambdify generates source text, so no name that a user chose may reach it.
    symbols = [*map(sympy.Symbol, names), *(name for name, _ in definitions)]
    swaps = {symbol: sympy.Symbol(f"x{i}") for i, symbol in enumerate(symbols)}

    def safe(expression: Any) -> Any:
        rationals = expression.atoms(sympy.Rational)
        large = {r: r.evalf(20) for r in rationals if max(abs(r.p), r.q) >> _DOUBLE_BITS}
        large |= {root: root.evalf(20) for root in expression.atoms(sympy.CRootOf)}
        return expression.xreplace(swaps | large if large else swaps)

    steps = [(swaps[name], safe(expression)) for name, expression in definitions]
    compiled = sympy.lambdify(
        list(swaps.values())[: len(names)],
        [safe(expression) for expression in numbers_in(value)],
        "numpy",
        cse=lambda expressions: (steps, expressions),
        docstring_limit=0,
    )

    def function(*args: Any, **keywords: Any) -> Any:
        if len(args) > len(names) or not keywords.keys() <= set(names[len(args) :]):
            raise TypeError(f"The parameters are: {', '.join(names) or 'none'}.")
        given = {**defaults, **dict(zip(names, args, strict=False)), **keywords}
        arrays = [np.asarray(given[name], float) for name in names]
        zero = np.zeros(np.broadcast_shapes(*(array.shape for array in arrays)))
        results = iter(compiled(*arrays))
        return map_numbers(lambda _: next(results) + zero, value)

    return function
