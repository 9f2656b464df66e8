"""Symbolic answers as text that sympy reads back."""

import builtins
import keyword
from typing import Any

import sympy
from flint import fmpz
from sympy.printing.str import StrPrinter

_OWNED = {*sympy.__all__, *dir(builtins), *keyword.kwlist}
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
