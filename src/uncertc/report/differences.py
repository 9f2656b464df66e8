"""The output of `diff`, for people and as JSON."""

import math
from collections.abc import Mapping
from typing import Any

from uncertc.differences import Difference
from uncertc.differences.changes import Change
from uncertc.differences.moves import Comparison, Move
from uncertc.report import json
from uncertc.report.terminal.numbers import decimal
from uncertc.report.terminal.style import Style, columns, printable

SHOWN_CHANGES, SHOWN_MOVES, SHOWN_CHARACTERS = 60, 8, 70


def text(found: Difference, style: Style) -> str:
    lines = [style.paint("Changes", "bold")]
    lines += [_change(change, style) for change in found.changes[:SHOWN_CHANGES]] or ["  none"]
    lines += _more(len(found.changes) - SHOWN_CHANGES, "  ", style)
    for answer in found.answers:
        if answer.moves or answer.old_error or answer.new_error:
            lines += ["", *_answer(answer, style)]
    moved, total = len(found.moved), len(found.answers)
    summary = f"{moved:,} of {total:,} answers moved by more than {found.tolerance:g}"
    return "\n".join([*lines, "", style.paint(summary, "red" if moved else "green")])


def fields(found: Difference) -> dict[str, Any]:
    def finite(value: Any) -> Any:
        return str(value) if isinstance(value, float) and not math.isfinite(value) else value

    def answer(each: Comparison) -> dict[str, Any]:
        moves = [{"keys": m.keys, "old": finite(m.old), "new": finite(m.new)} for m in each.moves]
        errors = {"old_error": each.old_error, "new_error": each.new_error}
        return {
            "query": each.query,
            "evidence": each.evidence,
            "moved": each.moved,
            "moves": moves,
        } | {side: json.diagnostics([error])[0] for side, error in errors.items() if error}

    return {
        "tolerance": found.tolerance,
        "moved": len(found.moved),
        "changes": [change._asdict() for change in found.changes],
        "answers": list(map(answer, found.answers)),
        "warnings": json.diagnostics(found.warnings),
    }


def _change(change: Change, style: Style) -> str:
    where, old, new = change
    if old is None or new is None:
        sign, colour = ("+", "green") if old is None else ("-", "red")
        return f"  {style.paint(sign, colour)} {printable(where)}: {_short(old or new)}"
    before, after = _apart(old, new)
    return f"  {style.paint('~', 'yellow')} {printable(where)}: {before} -> {after}"


def _answer(answer: Comparison, style: Style) -> list[str]:
    def row(move: Move) -> list[str]:
        before, after = _apart(move.old, move.new)
        by = f"{move.new - move.old:+.4g}" if math.isfinite(move.size) else ""
        return [printable(" ".join(move.keys)), before, "->", after, by]

    lines = [style.paint(" ".join(answer.query.split()), "bold")]
    if answer.evidence:
        lines.append(style.paint(f"  given {_short(answer.evidence)}", "dim"))
    for side, error in (("old", answer.old_error), ("new", answer.new_error)):
        if error:
            lines.append(f"  no answer in the {side} model: {printable(error.message)}")
    lines += columns(list(map(row, answer.moves[:SHOWN_MOVES])), "  ")
    return lines + _more(len(answer.moves) - SHOWN_MOVES, "  ", style)


def _more(count: int, indent: str, style: Style) -> list[str]:
    return [style.paint(f"{indent}... {count:,} more; --json has them all", "dim")] * (count > 0)


def _apart(old: Any, new: Any) -> tuple[str, str]:
    """Numbers get as many digits as it takes to tell them apart, and text is not cut to agree."""
    if isinstance(old, float) and isinstance(new, float):
        digits = next((n for n in range(4, 17) if decimal(old, n) != decimal(new, n)), 17)
        return decimal(old, digits), decimal(new, digits)
    whole = isinstance(old, str) and isinstance(new, str)
    return (printable(old), printable(new)) if whole else (_short(old), _short(new))


def _short(value: Any) -> str:
    def written(item: Any) -> str:
        if isinstance(item, Mapping):
            return f"{{{', '.join(f'{key}: {written(x)}' for key, x in item.items())}}}"
        if isinstance(item, list):
            return f"[{', '.join(map(written, item[:SHOWN_CHARACTERS]))}]"
        if isinstance(item, float):
            return decimal(item)
        return (
            "none" if item is None else str(item).lower() if isinstance(item, bool) else str(item)
        )

    whole = printable(written(value))
    return whole if len(whole) <= SHOWN_CHARACTERS else f"{whole[: SHOWN_CHARACTERS - 3]}..."
