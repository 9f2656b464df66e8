"""Foreign terms as the language's shapes."""

import math
from collections.abc import Iterable, Sequence
from decimal import MAX_PREC, Context, Decimal
from typing import Any, NamedTuple

from uncertc.compiler.document import Node, quoted
from uncertc.compiler.formats.fuzzy.formulas import Expression
from uncertc.compiler.formats.fuzzy.tokens import renamed, value_of
from uncertc.compiler.formats.fuzzy.vocabulary import Signature, fields_of
from uncertc.runtime.errors import ModelError

_CORNERS = {"triangle": (0, 1, 1, 2), "trapezoid": (0, 1, 2, 3), "rectangle": (0, 0, 1, 1)}
_UNSIGNED = ("sd", "sd1", "sd2", "width")  # training can leave these negative, to no effect


class Term(NamedTuple):
    """`numbers` are in the language's order.

    Besides its shapes there are `constant`, `singleton`, `linear` and `function`, whose meaning
    depends on the variable.
    """

    name: Node
    shape: str
    numbers: Sequence[Node] = ()
    height: Node | None = None
    expression: Expression | None = None

    @property
    def values(self) -> list[float]:
        return [value_of(number) for number in self.numbers]


def make_term(name: Node, signature: Signature, numbers: Sequence[Node], heights: bool) -> Term:
    """With `heights`, one number too many is the term's height, as in fuzzylite."""
    shape, order, height = signature.shape, signature.order, None
    wanted = len(order) or (max(len(numbers) // 2, 1) * 2 if shape == "points" else len(numbers))
    if heights and len(numbers) == wanted + 1 and shape != "constant":
        *numbers, height = numbers
    if len(numbers) != wanted:
        takes = f"[{' '.join(order)}]" if order else "pairs of numbers"
        message = f"{signature.name} takes {takes}, but {quoted(name.value)} has {len(numbers)}."
        raise name.error("bad-term", message)
    values = [value_of(n, infinite=shape in (*_CORNERS, "step")) for n in numbers]
    height = height if height and value_of(height) != 1 else None
    if shape == "step":
        if values[0] == values[1]:
            raise name.error("bad-term", f"The step {quoted(name.value)} has no direction.")
        return _open_ended(name, [numbers[0]] * 2, values[1] > values[0], height)
    if shape in _CORNERS and (values[0] == -math.inf or values[-1] == math.inf):
        corners, rises = [numbers[i] for i in _CORNERS[shape]], values[0] > -math.inf
        if not rises and values[-1] == math.inf:
            return Term(name, "points", [renamed(name, "0"), renamed(name, "1")], height)
        return _open_ended(name, corners[:2] if rises else corners[2:], rises, height)
    if shape in ("rectangle", "semi_ellipse"):
        numbers = sorted(numbers, key=value_of)
    elif order and shape != "constant":
        named = dict(zip(order, numbers, strict=True))
        for field in named.keys() & _UNSIGNED:
            named[field] = renamed(named[field], named[field].value.removeprefix("-"))
        numbers = [named[field] for field in fields_of(shape)]
    if shape == "ramp" and signature.name in ("linsmf", "linzmf") and values[0] == values[1]:
        return _open_ended(name, numbers, signature.name == "linsmf", height)
    for number in numbers:
        value_of(number)
    return Term(name, shape, numbers, height)


def _open_ended(name: Node, edge: Sequence[Node], rises: bool, height: Node | None) -> Term:
    """One edge, which may be vertical, with level ground on both sides."""
    left, right = (renamed(name, degree) for degree in ("01" if rises else "10"))
    for end in edge:
        value_of(end)
    return Term(name, "points", [edge[0], left, edge[1], right], height)


def depends_on(word: Node) -> ModelError:
    message = f"A set that depends on a variable, here {quoted(word.value)}, is not supported."
    return word.error("unsupported", message)


def doubled(number: Node) -> Node:
    value_of(number)
    return renamed(number, str(Context(MAX_PREC).multiply(2, Decimal(number.value))))


def body_of(term: Term) -> Any:
    """What stands under the shape's key, as plain lists and mappings of nodes."""
    numbers = list(term.numbers)
    if term.shape == "points":
        return [numbers[i : i + 2] for i in range(0, len(numbers), 2)]
    fields = fields_of(term.shape)
    if fields[0] == "a":
        return numbers
    if not fields[0].endswith("1"):
        return dict(zip(fields, numbers, strict=True))
    names = [field.removesuffix("1") for field in fields[:2]]
    return [dict(zip(names, half, strict=True)) for half in (numbers[:2], numbers[2:])]


def span_of(terms: Iterable[tuple[str, list[float]]]) -> list[str]:
    """A range for a variable that has none: as far as its terms reach, by jFuzzyLogic's rule."""
    ends = [end for term in terms for end in _reach(*term) if math.isfinite(end)]
    low, high = (min(ends), max(ends)) if ends else (0, 1)
    return [f"{end:.15g}" for end in ((low, high) if low < high else (low - 1, high + 1))]


def _reach(shape: str, values: list[float]) -> list[float]:
    pairs = list(zip(values[::2], values[1::2], strict=False))
    if shape == "points":
        return values[::2]
    if shape.startswith("gaussian"):
        spreads = [(mean, 4 * sd) for mean, sd in pairs]
        return [spreads[0][0] - spreads[0][1], spreads[-1][0] + spreads[-1][1]]
    if shape.startswith("sigmoid"):
        spreads = [(centre, 9 / slope) for centre, slope in pairs if slope]
    elif shape == "bell":  # to where its degree is 0.001
        spreads = [(values[0], values[1] * 999 ** (0.5 / max(values[2], 0.01)))]
    elif shape in ("cosine", "spike"):
        spreads = [(values[0], values[1] / 2)]
    else:
        return values
    return [centre + side * spread for centre, spread in spreads for side in (-1, 1)]
