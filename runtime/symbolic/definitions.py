"""Names for the subexpressions of a large answer."""

from collections.abc import Collection, Iterable
from typing import Any

import sympy

from uncertc.runtime import limits
from uncertc.runtime.errors import NoAnswerError

# An answer that needs a longer polynomial is handed out with named subexpressions.
EXPANDED_TERMS = 128
UNNAMED_NODES = 120
ASK_FOR_LESS = "Ask about fewer variables, free fewer parameters, or use --method exact."


def require_few_names(count: int) -> None:
    if count > limits.NAMED_SUBEXPRESSIONS:
        raise too_long(f"{limits.NAMED_SUBEXPRESSIONS:,} named subexpressions")


def too_long(limit: str) -> NoAnswerError:
    message = f"The symbolic answer needs more than {limit}."
    return NoAnswerError.of("too-large", f"{message} {ASK_FOR_LESS}")


class Definitions:
    def __init__(self, taken: Collection[str]) -> None:
        """The names are t1, t2 and so on, unless one of `taken` looks like that."""
        self._names: dict[Any, Any] = {}
        self._prefix = "t"
        while any(map(self.owns, taken)):
            self._prefix += "_"

    def name(self, expression: Any) -> Any:
        if expression.is_Atom:
            return expression
        if expression not in self._names:
            require_few_names(len(self._names) + 1)
            self._names[expression] = sympy.Symbol(f"{self._prefix}{len(self._names) + 1}")
        return self._names[expression]

    def shortened(self, expression: Any) -> Any:
        """A name for it, if it is long."""
        nodes = sum(1 for _ in sympy.preorder_traversal(expression))
        return self.name(expression) if nodes > UNNAMED_NODES else expression

    def owns(self, name: str) -> bool:
        return name.startswith(self._prefix) and name.removeprefix(self._prefix).isdigit()

    def all(self) -> tuple[tuple[Any, Any], ...]:
        """Pairs of a name and its expression, each before its first use."""
        return tuple((name, expression) for expression, name in self._names.items())

    def behind(self, expressions: Iterable[Any]) -> tuple[tuple[Any, Any], ...]:
        """Only those that `expressions` need."""
        if not self._names:
            return ()
        used = {symbol for expression in expressions for symbol in expression.free_symbols}
        for name, expression in reversed(self.all()):
            if name in used:
                used |= expression.free_symbols
        return tuple(pair for pair in self.all() if pair[0] in used)
