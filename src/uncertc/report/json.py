"""The `--json` output."""

import json
import math
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from uncertc.answer import Answer, Outcome
from uncertc.compiler.pipeline import FORMAT_VERSION
from uncertc.runtime.answers import map_numbers
from uncertc.runtime.errors import Diagnostic
from uncertc.runtime.steps import Steps

_BLOCK_NUMBERS = 1 << 18


def document(**fields: Any) -> str:
    return "".join(pieces(**fields))


def pieces(**fields: Any) -> Iterator[str]:
    """A document, with any `Steps` a block at a time. Empty warnings or errors are left out."""
    kept = {
        key: value for key, value in fields.items() if value or key not in ("warnings", "errors")
    }
    held: list[Steps] = []
    marker = os.urandom(16).hex()  # no name in a model can be mistaken for it

    def stand_in(value: Any) -> Any:
        if not isinstance(value, Steps):
            return list(value)
        held.append(value)
        return marker

    text = json.dumps({"uncertc": FORMAT_VERSION, **kept}, allow_nan=False, default=stand_in)
    first, *rest = text.split(f'"{marker}"')
    yield first
    for steps, after in zip(held, rest, strict=True):
        size = max(1, _BLOCK_NUMBERS // sum(a[:1].size or 1 for a in steps.arrays.values()))
        yield "["
        for start in range(0, len(steps), size):
            block = Steps({key: a[start : start + size] for key, a in steps.arrays.items()})
            yield ", " * (start > 0) + _entries(block, many=len(steps) > size)
        yield "]" + after


def _entries(block: Steps, many: bool) -> str:
    """The items of a list, without its brackets."""
    if not all(a.dtype == float and np.isfinite(a).all() for a in block.arrays.values()):
        block = block.mapped(_number)
    elif many and (polars := sys.modules.get("polars")):
        # Ten times as fast as Python at printing doubles, and there already after a long log.
        text = polars.DataFrame(block.arrays).write_ndjson()
        if text.isascii():
            return str(text[:-1].replace("\n", ", "))
    return json.dumps(block[:])[1:-1]


def decoded(given: str) -> str:
    """An argument or a path, with any bytes that the locale could not read taken as UTF-8."""
    return given.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")


def diagnostics(found: Iterable[Diagnostic]) -> list[dict[str, Any]]:
    return [
        {"code": d.code, "message": d.message, "file": d.file and decoded(d.file)}
        | {"line": d.line, "column": d.column}
        | _present(source=d.place.source, path=d.place.path, suggestion=d.suggestion)
        for d in found
    ]


def answer(found: Answer) -> dict[str, Any]:
    fields = {"query": found.query, "value": _value(found.value)}
    if found.method == "symbolic":
        fields["valid_when"] = [_number(relation) for relation in found.valid_when]
    definitions = [[_number(name), _number(expression)] for name, expression in found.definitions]
    sampling = found.sampling._asdict() if found.sampling else {}
    return fields | _present(
        definitions=definitions or None,
        stderr=_value(found.stderr),
        unknown=found.unknown,
        **sampling,
    )


def outcomes(found: Sequence[Outcome]) -> list[dict[str, Any]]:
    return [
        {"query": query.text, "line": query.place.line, "passed": not error and not mismatches}
        | _present(
            checked=query.entry is not None,
            mismatches=[
                {
                    "path": m.path,
                    "expected": _value(m.expected),
                    "found": _value(m.found),
                }
                for m in mismatches
            ]
            or None,
            errors=diagnostics(error.diagnostics) if error else None,
        )
        for query, _, mismatches, error in found
    ]


def _present(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}


def _value(value: Any) -> Any:
    """With its numbers as JSON can hold them, except in `Steps`, which are left to `pieces`."""
    if isinstance(value, dict):
        return {key: _value(item) for key, item in value.items()}
    return value if isinstance(value, Steps) else map_numbers(_number, value)


def _number(number: Any) -> Any:
    if isinstance(number, float):
        return number if math.isfinite(number) else str(number)  # JSON has no infinity
    if isinstance(number, Fraction):
        return float(number) if abs(number) < 1e308 else "-" * (number < 0) + "inf"
    from uncertc.runtime.symbolic.text import to_text

    return to_text(number)
