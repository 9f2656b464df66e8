"""Numbers and expressions over parameters, lowered to exact values."""

import re
from collections.abc import Callable, Collection, KeysView
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, cast

from uncertc.compiler.document import Node, quoted
from uncertc.compiler.effort import Effort
from uncertc.compiler.grammar import Syntax, masked, parse
from uncertc.compiler.names import unknown
from uncertc.runtime import limits
from uncertc.runtime.errors import ModelError
from uncertc.runtime.formulas import (
    ONE,
    ZERO,
    Formula,
    Fractions,
    Number,
    brief,
    cause_of,
    evaluate,
    rational_power,
)
from uncertc.runtime.parameters import Binding, Bound, out_of_bounds

Call = Callable[[Node, Syntax, tuple[Number, ...]], Number]

_DECIMAL = re.compile(r"\+?(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?(?:[eE]([-+]?[0-9]+))?( *%)?")
_RATIO = re.compile(r"[0-9]{1,1000}/[0-9]{1,1000}")
_ratio = lru_cache(maxsize=1 << 12)(Fraction)
_OPERATIONS: dict[str, Any] = {"minus": "negative", "divided": "inverse"}


class Declared(KeysView[str]):
    """The names of a model's parameters, in order. It is a view, since every query makes one."""

    def __init__(self, names: Any = ()) -> None:
        super().__init__(names)

    @cached_property
    def awkward(self) -> list[str]:
        """Those that need backticks in an expression."""
        return [name for name in self if not (name.isidentifier() or _DECIMAL.fullmatch(name))]


class Numbers:
    """Lowers numbers, and remembers the limits that formulas must keep under `--set`."""

    def __init__(self, parameters: Collection[str], binding: Binding) -> None:
        """`binding` lacks any of the `parameters` whose own definition is faulty."""
        self.parameters, self.binding = Declared(parameters), binding
        self.bounds: list[Bound] = []
        self.effort = Effort(binding.values)

    def number(self, node: Node, syntax: Syntax | None = None) -> Number:
        """The number in `node`, or in the part of it that is already parsed as `syntax`."""
        found = lower_number(node, self.parameters, self.binding.values, syntax, effort=self.effort)
        self.effort.spend(found, node)
        return found

    def is_rest(self, node: Node) -> bool:
        """Whether it stands for what the other cells leave."""
        text = node.value
        return isinstance(text, str) and text.lower() == "rest" and text not in self.parameters

    def value(self, node: Node) -> Fraction:
        return self.binding.value(self.number(node), node.place())

    def probability(self, node: Node, syntax: Syntax | None = None) -> Number:
        return self.bounded(self.number(node, syntax), node, "A probability", ONE)

    def bounded(
        self, number: Number, node: Node, noun: str, high: Fraction | None, low: Fraction = ZERO
    ) -> Number:
        if isinstance(number, Formula):
            bound = Bound(number, low, high, noun, node.place())
            self.binding.check([bound])
            self.bounds.append(bound)
        elif number < low or (high is not None and number > high):
            raise node.error("out-of-range", out_of_bounds(noun, low, high, brief(number)))
        return number


def lower_number(
    node: Node,
    parameters: Declared,
    usable: Collection[str],
    syntax: Syntax | None = None,
    call: Call | None = None,
    effort: Effort | None = None,
) -> Number:
    """`call` lowers a function by its name and arguments, or `pi`. Without it there are none."""
    text = node.value
    if not isinstance(text, str):
        raise node.error("wrong-type", "A single number belongs here, not a list or a mapping.")
    try:
        if syntax is None and _DECIMAL.fullmatch(text):  # the parser is too slow for every cell
            return _decimal(text)[0]
        if syntax is None and text in parameters:
            syntax = Syntax("PARAMETER", 0, text)
        elif syntax is None and _RATIO.fullmatch(text):
            return _ratio(text)
        else:
            _require_backticks(node, parameters, syntax.at if syntax else 0)
        expression = _Expression(node, parameters, usable, call, effort or Effort({}))
        return expression.lower(syntax or parse(node, "number"))
    except ArithmeticError as error:
        message = f"{quoted(text)} cannot be worked out: {cause_of(error)}."
        raise node.error("bad-number", message) from None


class _Expression(NamedTuple):
    node: Node
    parameters: Declared
    usable: Collection[str]
    call: Call | None
    effort: Effort

    def lower(self, syntax: Syntax) -> Number:
        node, parameters, usable, call, effort = self
        if syntax.kind == "function":
            if call is None:
                message = (
                    f"{quoted(node.value)} is not a valid number. Write * for a product; only the "
                    "value or formula of a fuzzy term has functions."
                )
                raise node.error("bad-number", message, syntax.at)
            return call(node, syntax.args[0], tuple(map(self.lower, syntax.args[1:])))
        if call and syntax.text == "pi" and "pi" not in parameters:
            return call(node, syntax, ())
        if syntax.kind == "DECIMAL":
            return _decimal(syntax.text)[0]
        if syntax.kind == "PARAMETER":
            if syntax.text not in parameters:
                what = "a number or a parameter" if parameters else "a number"
                raise unknown(node, syntax.text, what, parameters, syntax.at)
            if syntax.text not in usable:
                raise ModelError
            return Formula("parameter", name=syntax.text)
        args: Any = tuple(map(self.lower, syntax.args))
        formula = Formula(_OPERATIONS.get(syntax.kind, syntax.kind), args)
        if any(isinstance(arg, Formula) for arg in args):
            return formula
        if formula.op != "power":
            effort.spend(formula, node)
            return cast(Fraction, evaluate(formula, Fractions({})))
        return formula if (power := rational_power(*args)) is None else power


def _require_backticks(node: Node, parameters: Declared, start: int) -> None:
    """A parameter named a-b must not be taken for a subtraction."""
    bare = masked(node.value, " ")
    for name in filter(bare.__contains__, parameters.awkward):
        if found := re.compile(rf"(?<!\w){re.escape(name)}(?!\w)").search(bare, start):
            message = f"In an expression, the parameter {quoted(name)} goes in backticks: `{name}`."
            raise node.error("bad-number", message, found.start())


def rounding_of(text: str) -> Fraction:
    """Half a unit of the last written digit of a decimal. Anything else is exact."""
    return _decimal(text)[1] if _DECIMAL.fullmatch(text) else ZERO


@lru_cache(maxsize=1 << 14)
def _decimal(text: str) -> tuple[Fraction, Fraction]:
    match = _DECIMAL.fullmatch(text)
    assert match is not None
    whole, decimals, exponent, percent = match.groups("")
    if len(text) > limits.NUMBER_CHARACTERS or abs(int(exponent or 0)) > limits.NUMBER_CHARACTERS:
        limit = f"the limit of {limits.NUMBER_CHARACTERS:,} digits"
        raise OverflowError(f"it has more than {limit}. Round it")
    places = len(decimals) - int(exponent or 0) + 2 * bool(percent)
    if places <= 0:
        return Fraction(int(whole + decimals) * 10**-places), ZERO
    return Fraction(int(whole + decimals), 10**places), Fraction(1, 2 * 10**places)
