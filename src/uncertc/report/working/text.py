"""Derivations as plain text."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from uncertc.report.terminal.style import Style, columns, printable, width
from uncertc.report.working.atoms import Atom, Cases, Figure, atoms, cells, operand
from uncertc.runtime.derivation.notation import Mark, Math, Matrix, Quotient, Script, joined
from uncertc.runtime.derivation.steps import Block, Equation, Grid, Say, Step

if TYPE_CHECKING:
    from uncertc.derivation import Derivation

WIDTH = 96
_TIED = re.compile(r"\([^()]{0,64}\)|\{[^{}]{0,64}\}|(?<= [×+−/=]) | (?== [^\W\d])")
_LONG_CELL = 24
_INDENT = "   "
_PLAIN = Style(columns=WIDTH)


def document(title: str, derivations: Sequence["Derivation"], style: Style = _PLAIN) -> str:
    parts = [style.paint(title, "bold"), *(_derivation(each, style) for each in derivations)]
    return "\n\n\n".join(filter(None, parts))


def inline(tree: Math) -> str:
    if type(tree) is str:
        return printable(tree)
    return "".join([atom.text if type(atom) is Mark else _atom(atom) for atom in atoms(tree)])


def length(tree: Math) -> int:
    return width(inline(tree))


def distinct(equation: Equation) -> list[Math]:
    """Its sides, without any that reads as the one before it."""
    return [side for side, _ in _distinct(equation)]


def _distinct(equation: Equation) -> list[tuple[Math, str]]:
    written = ((side, inline(side)) for side in equation.sides)
    return [next(same) for _, same in groupby(written, lambda pair: pair[1].replace("−", "-"))]


def omission(table: Grid) -> str:
    return f"… {table.omitted:,} more rows"


def unstacked(table: Grid, widest: int) -> list[Block] | None:
    """A table of long formulas as an equation for each, or None if it fits as it is."""
    lengths = [list(map(length, row)) for row in (table.header, *table.rows)]
    longest = [max(column[1:], default=0) for column in zip(*lengths, strict=True)]
    widths = [max(column) + 2 for column in zip(*lengths, strict=True)]
    if sum(widths) <= widest or max(longest) < _LONG_CELL:
        return None
    labels = next(i for i, most in enumerate(longest) if most >= _LONG_CELL)
    lines: list[Block] = []
    for i, row in enumerate(table.rows):
        if table.omitted and i == table.gap:
            lines.append(Say((omission(table),)))
        cells = [[x for x in pair if length(x)] for pair in zip(table.header, row, strict=True)]
        case = joined(", ", cells[:labels], partial(joined, " = "))
        lines += [Say(("For ", case, ":"))] * bool(labels)
        lines += [Equation(tuple(pair)) for pair in cells[labels:] if pair]
    return lines


def _atom(atom: Atom) -> str:
    if type(atom) is Mark or type(atom) is Figure:
        return atom.text
    if isinstance(atom, str):
        return printable(atom)
    if type(atom) is Quotient:
        sides = operand(atom.top, "+−/"), operand(atom.bottom)
        return " / ".join("".join(map(_atom, side)) for side in sides)
    if type(atom) is Script:
        base = "".join(map(_atom, atoms(atom.base) if atom.above is None else operand(atom.base)))
        return base + _script("_", atom.below) + _script("^", atom.above)
    if type(atom) is Matrix:
        return f"[{'; '.join(map(', '.join, cells(atom, inline)))}]"
    if type(atom) is Cases:
        return "; ".join(" ".join(map(inline, row)) for row in atom.rows)
    return f"√({inline(atom.of)})"


def _script(sign: str, tree: Math) -> str:
    if tree is None:
        return ""
    text = inline(tree)
    if text == "⊤":
        return "ᵀ"
    return sign + (text if text.replace(".", "").isalnum() else f"{{{text}}}")


def _derivation(derivation: "Derivation", style: Style) -> str:
    lines = [style.paint(derivation.heading, "bold")]
    if derivation.given:
        lines += [style.paint(line, "dim") for line in _wrapped(derivation.given, "", "", style)]
    *steps, (_, answer) = derivation.numbered()
    for number, block in steps:
        lines += ["", *_block(block, number, "", style)]
    unbroken = style._replace(columns=10**9)  # as `solve` leaves it
    return "\n".join([*lines, "", *_block(answer, "", "", unbroken)])


def _block(block: Block, number: str, indent: str, style: Style) -> Iterator[str]:
    if type(block) is Step:
        yield indent + style.paint(number + block.rule, "cyan")
        for i, inner in enumerate(block.blocks):
            if i and {type(inner), type(block.blocks[i - 1])} & {Grid, Step}:
                yield ""
            yield from _block(inner, "", indent + _INDENT, style)
    elif type(block) is Say:
        yield from _wrapped("".join(map(inline, block.parts)), indent, indent, style)
    elif type(block) is Equation:
        yield from _equation([side for _, side in _distinct(block)], indent + "  ", style)
    elif type(block) is Grid:
        yield from _grid(block, indent, style)


def _equation(sides: list[str], indent: str, style: Style) -> Iterator[str]:
    if width(line := indent + " = ".join(sides)) <= style.columns:
        yield line
        return
    hang = indent + " " * (width(sides[0]) + 1)
    if sides[1:] and (len(hang) < 24 or len(hang) + max(map(width, sides[1:])) < style.columns):
        yield from _wrapped(f"{sides[0]} = {sides[1]}", indent, hang + "  ", style)
        rest = sides[2:]
    else:
        hang, rest = indent + "  ", sides[1:]
        yield from _wrapped(sides[0], indent, hang + "  ", style)
    for side in rest:
        yield from _wrapped(f"= {side}", hang, hang + "  ", style)


def _grid(table: Grid, indent: str, style: Style) -> Iterator[str]:
    lines = columns([list(map(inline, row)) for row in (table.header, *table.rows)], indent + "  ")
    wide = max(map(width, lines)) > min(style.columns, WIDTH)
    if wide and (blocks := unstacked(table, min(style.columns, WIDTH) - len(indent))):
        for block in blocks:
            yield from _block(block, "", indent, style)
        return
    if table.omitted:
        lines.insert(1 + table.gap, style.paint(f"{indent}  {omission(table)}", "dim"))
    yield from [style.paint(lines[0], "dim")] * bool(lines[0]) + lines[1:]


def _wrapped(text: str, first: str, others: str, style: Style) -> list[str]:
    if len(first) + len(text) <= style.columns:
        return [first + text]
    # A NUL, which no name still holds, stands for each space at which a break would read badly.
    tied = _TIED.sub(lambda found: found[0].replace(" ", "\0"), text)
    lines = textwrap.wrap(
        tied,
        style.columns,
        initial_indent=first,
        subsequent_indent=others,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [line.replace("\0", " ") for line in lines]
