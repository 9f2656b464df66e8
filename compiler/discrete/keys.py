"""The keys of a table: which written entry covers each combination of states."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from uncertc.compiler.discrete.variables import Variables
from uncertc.compiler.document import Node, quoted
from uncertc.compiler.names import fold
from uncertc.compiler.problems import Problems
from uncertc.compiler.schema import decimal_comma_hint
from uncertc.runtime import limits
from uncertc.runtime.tables import Array

_SHOWN = 3
_ADVICE = "Use fewer states, or a network of smaller tables, `noisy_or`, `noisy_max` and `is`."


def shape_of(
    table: Node, scope: Sequence[int], variables: Variables, width: int, title: str
) -> list[int]:
    """The axes of a table over `scope`, whose cells are counted against the model's limit."""
    if len(scope) > limits.PARENTS:
        message = f"{title} is over {len(scope):,} variables, and the limit is {limits.PARENTS}."
        raise table.label.error("too-large", f"{message} {_ADVICE}")
    shape = [len(variables[v].states) for v in scope]
    require_room(table, cells := math.prod(shape) * width, variables, title)
    variables.cells += cells
    return shape


def require_room(table: Node, cells: int, variables: Variables, title: str) -> None:
    """A few wildcards can stand for any number of cells, so the limit is on all tables together."""
    if variables.cells + cells > limits.TABLE_CELLS:
        before = f", beside {variables.cells:,} in those before it" * (cells <= limits.TABLE_CELLS)
        message = (
            f"{title} would have {cells:,} cells{before}, and the limit for a model is "
            f"{limits.TABLE_CELLS:,}. {_ADVICE}"
        )
        raise table.label.error("too-large", message)


def entries_by_case(
    table: Node, scope: Sequence[int], variables: Variables, width: int, title: str
) -> Array:
    """An array with an axis for each variable of `scope`, holding positions in `table`."""
    shape = shape_of(table, scope, variables, width, title)
    cases = math.prod(shape)
    if isinstance(table.value, list):
        if len(table.value) != cases:
            names = ", ".join(variables[v].name for v in scope)
            message = (
                f"{title} lists {len(table.value)} entries, but needs {cases}: one for each case "
                f"of {names}."
            )
            raise table.label.error("row-length", message + decimal_comma_hint(table))
        return np.arange(cases).reshape(shape)
    if len(table.value) == cases:  # the usual large table: every key written out in full
        states = [variables[v].states for v in scope]
        position = {key: i for i, key in enumerate(table.value)}
        found = [position.pop(key, -1) for key in map(", ".join, product(*states))]
        if not position:
            return np.array(found).reshape(shape)
    return _by_patterns(table, scope, variables, title)


def _by_patterns(table: Node, scope: Sequence[int], variables: Variables, title: str) -> Array:
    entries = np.full([len(variables[v].states) for v in scope], -1)
    keys, problems, otherwise = list(table.value), Problems(), None

    def spelt(case: Sequence[int]) -> str:
        return quoted(", ".join(variables[v].states[s] for v, s in zip(scope, case, strict=True)))

    for i, key in enumerate(keys):
        if (
            otherwise is None
            and fold(key) == "else"
            and (len(scope) > 1 or variables.states(scope[0]).find(key) is None)
        ):
            otherwise = i
            continue
        with problems:
            pattern = _pattern(table.key(key), scope, variables)
            if (earlier := entries[pattern].max()) >= 0:
                within = iter(_first(entries[pattern] == earlier, 1)[0])
                case = spelt([next(within) if isinstance(s, slice) else s for s in pattern])
                message = (
                    f"The keys {quoted(keys[earlier])} and {quoted(key)} overlap: both cover "
                    f"{case}."
                )
                raise table.key(key).error("overlapping-rows", message)
            entries[pattern] = i
    problems.stop_if_any()
    missing = entries < 0
    if otherwise is not None:
        np.putmask(entries, missing, otherwise)
    elif count := np.count_nonzero(missing):
        shown = list(map(spelt, _first(missing, _SHOWN)))
        more = f" and {count - _SHOWN:,} more" if count > _SHOWN else ""
        names = ", ".join(variables[v].name for v in scope)
        message = (
            f"{title} has no row for {', '.join(shown)}{more} (states of {names}). Add what is "
            "missing, or `else`."
        )
        raise table.label.error("missing-row", message)
    return entries


def _first(chosen: Array, count: int) -> list[tuple[Any, ...]]:
    return [np.unravel_index(i, chosen.shape) for i in np.flatnonzero(chosen)[:count]]


def _pattern(key: Node, scope: Sequence[int], variables: Variables) -> tuple[int | slice, ...]:
    whole = len(scope) == 1 and variables.states(scope[0]).find(key.value) is not None
    parts = [key.value] if whole else key.value.split(",")
    if len(parts) != len(scope):
        names = ", ".join(variables[v].name for v in scope)
        message = (
            f"The key {quoted(key.value)} needs one state for each of {names}, with commas between."
        )
        raise key.error("bad-key", message)
    pattern: list[int | slice] = []
    offset = 0
    for v, part in zip(scope, parts, strict=True):
        states, text = variables.states(v), part if whole else part.strip()
        if states.find(text) is None and fold(text) in ("any", "*"):
            pattern.append(slice(None))
        else:
            pattern.append(states.index(key, text, offset + part.index(text)))
        offset += len(part) + 1
    return tuple(pattern)
