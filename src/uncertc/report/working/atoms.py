"""Mathematics as a flat run of atoms, with its numbers written out and its brackets put in."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from uncertc.report.terminal.numbers import DIGITS, decimal, formula
from uncertc.runtime.derivation.notation import Mark, Math, Matrix, Quotient, Row, Script

# Text, a Mark, a Figure, or a Quotient, Script, Matrix, Root or Cases of more mathematics.
Atom: TypeAlias = Any

LONGEST_FIGURE = 600  # characters, in any step but the answer
KEPT_FIGURES = 1024  # each is measured and written many times over, and sympy prints slowly
SHOWN_SIDE = 8  # rows and columns of a matrix
SPACE, OPENING, CLOSING = Mark(" "), frozenset("([{⟨"), frozenset(")]}⟩")
LARGE = frozenset(["∑", "∏", "max", "min", "argmax"])
_DEEPER = dict.fromkeys(OPENING, 1) | dict.fromkeys(CLOSING, -1)
_ADDING, _MULTIPLYING = frozenset("+−"), frozenset("×·/")
_PLUS, _MINUS, _SLASH = map(Mark, "+−/")


class Figure(NamedTuple):
    """A number as `solve` prints it. `exact` is its sympy expression, if it has one."""

    text: str
    exact: Any = None


class Cases(NamedTuple):
    """The pieces of a formula, each with its condition."""

    rows: Sequence[tuple[Math, Math]]


def figure(number: Any, whole: bool = False) -> Figure | str:
    """Unless it is wanted `whole`, a very long one is only described."""
    if isinstance(number, Decimal) and number and not -300 < number.adjusted() < 300:
        mantissa, exponent = f"{number:.{DIGITS - 1}e}".split("e")
        return Figure(f"{float(mantissa):g}e{exponent}")
    if isinstance(number, float | Decimal | np.floating):
        return Figure(decimal(float(number) + 0.0))
    number = int(number) if isinstance(number, np.integer) else number
    if isinstance(number, int | Fraction):
        if number.denominator == 1 and abs(number.numerator) < 10**15:
            return Figure(str(number))
        import sympy

        number = sympy.Rational(*number.as_integer_ratio())
    text = _printed(number)
    if whole or len(text) <= LONGEST_FIGURE:
        return Figure(text, number)
    return f"(a {'fraction' if number.is_Rational else 'formula'} of {len(text):,} characters)"


def atoms(math: Math) -> list[Atom]:
    if type(math) is not Row:
        if isinstance(math, str | tuple):
            return [math]
        if isinstance(math, bool | np.bool_):
            return [str(math).lower()]
        return [] if math is None else [figure(math)]
    found: list[Atom] = []
    spans = []
    for item in math.items:
        if (kind := type(item)) is Mark or kind is str:
            found.append(item)
        elif kind is float and item > 0:  # as most numbers are. It never needs brackets
            found.append(Figure(decimal(item)))
        elif part := atoms(item):
            spans.append((len(found), len(found) + len(part)))
            found += part
    if spans:
        for start, stop in [span for span in reversed(spans) if _needs_brackets(found, *span)]:
            found[start:stop] = bracketed(found[start:stop])
    restated = len(found) == 5 and _is(found[2], "=") and type(found[0]) is Figure
    return found[:1] if restated and found[0] == found[4] else found


def bracketed(run: Sequence[Atom]) -> list[Atom]:
    return [Mark("("), *run, Mark(")")]


def depths(run: Sequence[Atom]) -> Iterator[int]:
    """How many brackets are open after each atom."""
    return accumulate([_DEEPER.get(atom.text, 0) if type(atom) is Mark else 0 for atom in run])


def operators(run: Sequence[Atom]) -> set[str]:
    """Those of + − × / that are outside all brackets."""
    if len(run) == 1 and type(run[0]) is Figure:
        return _operators_of(run[0])
    outer = [atom for atom, depth in zip(run, depths(run), strict=True) if not depth]
    found = {atom.text for atom in outer if _is(atom, _ADDING | _MULTIPLYING)}
    return found | {"/" if type(a) is Quotient else "×" for a in outer if _is_compound(a)}


def is_large(atom: Atom) -> bool:
    return type(atom) is Script and _is(atom.base, LARGE)


def operand(math: Math, brackets_for: str = "+−×·/") -> list[Atom]:
    """Its atoms, in brackets if it has one of these operators."""
    run = atoms(math)
    return bracketed(run) if operators(run).intersection(brackets_for) else run


def cells(matrix: Matrix, write: Callable[[Math], str]) -> list[list[str]]:
    """The top left corner of a large one."""

    def cut(items: Sequence[Any], more: Any) -> list[Any]:
        return [*items[: SHOWN_SIDE - 1], more] if len(items) > SHOWN_SIDE else list(items)

    rows = cut(matrix.rows, [Mark("…")] * max(map(len, matrix.rows[:1]), default=0))
    return [list(map(write, cut(row, Mark("…")))) for row in rows]


_printed = lru_cache(KEPT_FIGURES, typed=True)(formula)


def _is(atom: Atom, marks: Any) -> bool:
    return type(atom) is Mark and atom.text in marks


def _is_compound(atom: Atom) -> bool:
    return type(atom) is Quotient or (is_large(atom) and _is(atom.base, "∑∏"))


def _operators_of(number: Figure) -> set[str]:
    found = {"−"} if number.text.startswith("-") else set()
    if (exact := number.exact) is not None:
        found |= {"+"} if exact.is_Add else {"×"} if exact.is_Mul or exact.is_Pow else set()
        found |= {"/"} if "/" in number.text else set()
    return found


def _multiplies(atom: Atom) -> bool:
    if type(atom) is Mark:
        return atom.text in _MULTIPLYING or (len(atom.text) == 1 and atom.text.isalpha())
    return isinstance(atom, tuple)


def _neighbour(row: Sequence[Atom], at: int, step: int) -> Atom:
    while 0 <= at < len(row) and row[at] == SPACE:
        at += step
    return row[at] if 0 <= at < len(row) else None


def _needs_brackets(row: Sequence[Atom], start: int, stop: int) -> bool:
    run, left = row[start:stop], _neighbour(row, start - 1, -1)
    first, alone = run[0], len(run) == 1
    if alone and type(first) is Mark:
        return False
    if left == _SLASH:
        return bool(operators(run))
    negative = first.text.startswith("-") if type(first) is Figure else first == _MINUS
    if not (negative or alone or _PLUS in run or _MINUS in run):
        return False
    if negative and (left in (_PLUS, _MINUS) or _multiplies(left)):
        return True
    if not (left == _MINUS or _multiplies(left) or _multiplies(_neighbour(row, stop, 1))):
        return False
    found = operators(run)
    return "+" in found or "−" in (operators(run[1:]) if negative else found)
