"""The NET language of Hugin."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from operator import mul

from uncertc.compiler.pipeline import Compiled
from uncertc.compiler.writers import Written
from uncertc.compiler.writers.networks.flat import Flat, Format, Part, flattened
from uncertc.compiler.writers.networks.strings import assignments, prose
from uncertc.runtime.parameters import Binding

_KEYWORDS = re.compile(
    "net|node|potential|data|experience|decision|utility|discrete|continuous|class|instance|function"
)


def _fits_name(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not _KEYWORDS.fullmatch(name)


def _fits_state(state: str) -> bool:
    return state == prose(state).strip() != ""


NET = Format("NET", _fits_name, _fits_state, prose, decisions=True)


def write(compiled: Compiled, binding: Binding) -> Written:
    flat = flattened(compiled, binding, NET)
    blocks = [
        _block("net", ["node_size = (120 50);", *assignments(label=flat.title, HR_Desc=flat.about)])
    ]
    places = flat.places()
    lowest = max(y for _, y in places.values())
    for i, part in enumerate(flat.parts):
        x, y = places[i]
        lines = [
            *assignments(label=part.title, HR_Desc=part.about),
            f"position = ({x} {lowest - y});",
        ]
        if part.states:
            listed = " ".join(f'"{state}"' for state in part.states)
            lines.append(f"states = ({listed});")
        blocks.append(
            _block(f"{'node' if part.kind == 'chance' else part.kind} {part.name}", lines)
        )
    blocks += [_potential(flat, part) for part in flat.parts]
    return Written("\n".join(blocks), flat.notes)


def _block(head: str, lines: Sequence[str]) -> str:
    return "".join([head, "\n{\n", *(f"    {line}\n" for line in lines), "}\n"])


def _potential(flat: Flat, part: Part) -> str:
    given = f" | {' '.join(flat.names(part.parents))}" if part.parents else ""
    sizes = [len(flat.parts[p].states) for p in part.parents]
    rows = [" ".join(row) for row in part.rows]
    if part.kind == "chance" or not sizes:
        rows = [f"({row})" for row in rows]
    lines = ["data = " + "\n           ".join(_nested(rows, sizes)) + ";"] if rows else []
    return _block(f"potential ({part.name}{given})", lines)


def _nested(rows: Sequence[str], sizes: Sequence[int]) -> Iterator[str]:
    """Each row, with the brackets of the parents that start or end at it."""
    brackets = [0] * (len(rows) + 1)  # between each row and the one before
    for span in accumulate(reversed(sizes), mul):
        brackets[::span] = [count + 1 for count in brackets[::span]]
    for row, (opened, closed) in zip(rows, pairwise(brackets), strict=True):
        yield " " * (len(sizes) - opened) + "(" * opened + row + ")" * closed
