"""More digits where four would hide what a step turns on, as in 1000 − 1000 = 0.3."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import pairwise

from uncertc.report.terminal.numbers import decimal
from uncertc.report.working.atoms import SHOWN_SIDE, Figure
from uncertc.runtime.derivation.notation import Mark, Math, Matrix, Quotient, Row, Script
from uncertc.runtime.derivation.steps import Block, Equation, Grid, Say, Step

# Numbers are close if they differ by a share between these. Any less may be rounding.
NOISE, CLOSE = 1e-12, 1e-2
GAP_DIGITS = 3
_INEXACT = float, Decimal
_COMPARING = frozenset(["−", "max", "min", "<", ">", "≤", "≥"])


def sharpened(block: Block) -> Block:
    if type(block) is Step:
        return Step(block.rule, tuple(map(sharpened, block.blocks)))
    if type(block) is Equation:
        return Equation(_worked(block.sides, block.sides[:-1]))
    if type(block) is Say:
        return Say(_told_apart(block.parts))
    assert type(block) is Grid
    return block._replace(rows=tuple(_told_apart(list(map(_cell, row))) for row in block.rows))


def _cell(tree: Math) -> Math:
    return _worked([tree], [tree])[0] if isinstance(tree, tuple) else tree


def _worked(sides: Sequence[Math], formulas: Sequence[Math]) -> tuple[Math, ...]:
    """Where numbers are subtracted or compared, those that are close show their difference."""
    numbers, marks = list[float](), set[str]()
    _gather(formulas, numbers, marks)
    if not numbers or (min(numbers) >= 0 and marks.isdisjoint(_COMPARING)):
        return tuple(sides)
    return _with_digits(sides, _needed([*numbers, 1.0] if "1" in marks else numbers))


def _told_apart(parts: Sequence[Math]) -> tuple[Math, ...]:
    """Numbers that stand side by side look the same only if they are."""
    numbers = [float(part) for part in parts if isinstance(part, _INEXACT)]
    if len(numbers) < 2:
        return tuple(parts)
    return _with_digits(parts, _needed(numbers, lambda a, b: decimal(a) == decimal(b)))


def _needed(
    numbers: Sequence[float], counts: Callable[[float, float], bool] = lambda a, b: True
) -> dict[float, int]:
    """Significant digits by size, for each number with a close neighbour that counts."""
    digits: dict[float, int] = {}
    for low, high in pairwise(sorted(set(map(abs, numbers)))):
        if NOISE < (gap := 1 - low / high) < CLOSE and counts(low, high):
            needed = GAP_DIGITS + math.floor(-math.log10(gap))
            digits |= {low: max(needed, digits.get(low, 0)), high: needed}
    return digits


def _with_digits(trees: Sequence[Math], digits: dict[float, int]) -> tuple[Math, ...]:
    def rewritten(tree: Math) -> Math:
        if isinstance(tree, _INEXACT) and (needed := digits.get(abs(float(tree)))):
            return Figure(decimal(float(tree), needed))
        if type(tree) is Row:
            return Row(_with_digits(tree.items, digits))
        if type(tree) is Matrix:
            return Matrix([_with_digits(row, digits) for row in _corner(tree)])
        if type(tree) is Quotient or type(tree) is Script:
            return type(tree)(*_with_digits(tree, digits))
        return tree

    return tuple(map(rewritten, trees) if digits else trees)


def _gather(trees: Sequence[Math], numbers: list[float], marks: set[str]) -> None:
    for tree in trees:
        if (kind := type(tree)) is Mark:
            marks.add(tree.text)
        elif kind is Row:
            _gather(tree.items, numbers, marks)
        elif isinstance(tree, _INEXACT):
            numbers.append(float(tree))
        elif kind is Quotient or kind is Script:
            _gather(tree, numbers, marks)
        elif kind is Matrix:
            _gather([cell for row in _corner(tree) for cell in row], numbers, marks)


def _corner(matrix: Matrix) -> list[Sequence[Math]]:
    """What is shown of it, and one more row and column to say that it goes on."""
    return [row[: SHOWN_SIDE + 1] for row in matrix.rows[: SHOWN_SIDE + 1]]
