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
_PIECE = 4000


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

    def _print_Integer(self, value: Any) -> str:
        return self._whole(value.p)

    def _print_Rational(self, value: Any) -> str:
        return f"{self._whole(value.p)}/{self._whole(value.q)}"

    def _whole(self, value: int) -> str:
        """Python neither prints nor reads an integer of over 4,300 digits in one piece."""
        sign, digits = "-" * (value < 0), str(fmpz(abs(value)))
        if self.readable or len(digits) <= _PIECE:
            return sign + digits
        ends = range(len(digits), 0, -_PIECE)
        pieces = (
            f"{int(digits[max(end - _PIECE, 0) : end])}*10**{len(digits) - end}" for end in ends
        )
        return f"{sign}({' + '.join(pieces)})"


def to_text(expression: Any, readable: bool = False) -> str:
    """Text for `sympy.sympify` or, if `readable`, with names as their author wrote them."""
    text: str = _Printer(readable).doprint(expression)
    return text


def at_values(value: Any, definitions: Sequence[tuple[Any, Any]], values: Mapping[str, Any]) -> Any:
    """A symbolic value in floats, with its parameters at `values`."""
    known = {sympy.Symbol(n): sympy.Rational(v.numerator, v.denominator) for n, v in values.items()}

    def evaluated(expression: Any) -> Any:
        long = (
            p for p in expression.atoms(sympy.Pow) if not p.exp.is_Rational or abs(p.exp) > 1000
        )
        rounded = {p: p.base.xreplace(known).evalf(_DIGITS) ** p.exp.xreplace(known) for p in long}
        return expression.xreplace(known | rounded if rounded else known).evalf(_DIGITS)

    def as_float(expression: Any) -> float:
        result = evaluated(expression)
        return float(result) if result.is_extended_real else float("nan")

    for name, expression in definitions:
        known[name] = evaluated(expression)
    return map_numbers(as_float, value)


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
