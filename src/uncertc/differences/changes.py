"""What differs between two models, apart from how it is written."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any, NamedTuple

from uncertc.compiler.document import Node
from uncertc.compiler.numbers import Declared, lower_number
from uncertc.compiler.pipeline import Compiled
from uncertc.differences.tables import Tables
from uncertc.runtime.discrete.model import Network
from uncertc.runtime.errors import ModelError

Path = tuple[str, ...]

_SECTIONS = ("parameters", "evidence", "decisions", "utilities", "inputs", "reliability")
_ALIGNED = ("rules", "defaults", "facts", "queries")  # lists in which an item may be put anywhere
_TABLE_KEYS = ("states", "given", "p", "table", "equals")
_NAMES = ("states", "options", "frame", "given", "knows")  # in these lists, 010 is not 10


class Change(NamedTuple):
    """`old` is None for something added, and `new` for something removed."""

    where: str
    old: Any
    new: Any


def changes(old: Compiled, new: Compiled) -> list[Change]:
    documents = [dict(compiled.document.value) for compiled in (old, new)]
    found: list[Change] = []
    if all(isinstance(compiled.solver.model, Network) for compiled in (old, new)):
        tables = Tables(old), Tables(new)
        found += _reordered("decisions", *(each.get("decisions") or () for each in documents))
        for section in ("variables", "utilities"):
            if all(document.get(section) for document in documents):
                for document in documents:
                    document[section] = dict(document[section])
                found += _by_cell(section, tables, [document[section] for document in documents])
    return [*_between((), *documents), *found]


def _reordered(where: str, old: Collection[str], new: Collection[str]) -> list[Change]:
    before, after = [name for name in old if name in new], [name for name in new if name in old]
    return [Change(where, before, after)] * (before != after)


def _by_cell(
    section: str, tables: tuple[Tables, Tables], entries: list[dict[str, Any]]
) -> Iterator[Change]:
    """What is compared here is taken out of `entries`, so that its spelling is no change."""
    for name in [name for name in entries[0] if name in entries[1]]:
        old, new = (side.family(section, name) for side in tables)
        if old is None or new is None or not old.fits(new):
            continue
        if entries[0][name] == entries[1][name] and old.states == new.states:
            continue
        if section == "variables":
            yield from _reordered(f"{section}.{name}.states", old.states[name], new.states[name])
        yield from (Change(*cell) for cell in old.cells(new))
        if old.has_formulas_of(new):
            for side in entries:
                side[name] = {k: v for k, v in side[name].items() if k not in _TABLE_KEYS}


def _between(path: Path, old: Any, new: Any) -> Iterator[Change]:
    if old == new:
        return
    if len(path) == 2 and path[0] == "parameters":  # a bare value is short for this
        old, new = ({"value": x} if isinstance(x, str) else x for x in (old, new))
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        old, new = ({_spaced(key): item for key, item in side.items()} for side in (old, new))
        for key in old | new:
            yield from _between((*path, key), old.get(key), new.get(key))
    elif isinstance(old, list) and isinstance(new, list) and path[-1] in _ALIGNED:
        yield from _aligned(path, old, new)
    elif isinstance(old, list) and path[-1] in _NAMES:
        yield from [Change(".".join(path), old, new)] * (old != new)
    elif _meaning(old) == _meaning(new):
        return
    elif _are_rows(old) and _are_rows(new) and len(old) == len(new):
        for i, pair in enumerate(zip(old, new, strict=True), 1):
            yield from _between((*path[:-1], f"{path[-1]}[{i}]"), *pair)
    elif path[-1] in _SECTIONS and len(path) == 1 and None in (old, new):
        yield from _between(path, old or {}, new or {})
    else:
        yield Change(".".join(path), old, new)


def _aligned(path: Path, old: Sequence[Any], new: Sequence[Any]) -> Iterator[Change]:
    """An item that is put in does not make changes of all those after it."""
    before, after = ([repr(_meaning(item)) for item in side] for side in (old, new))
    a = c = 0
    for b, d in [*_matches(before, after), (len(old), len(new))]:
        for i, j in zip_longest(range(a, b), range(c, d)):
            where = (*path[:-1], f"{path[-1]}[{(i if j is None else j) + 1}]")
            yield from _between(where, None if i is None else old[i], None if j is None else new[j])
        a, c = b + 1, d + 1


def _matches(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The positions of the items that stay. difflib gets only those that both have, because it
    would start its search again at each of the others."""
    shared = set(old) & set(new)
    left, right = ([i for i, item in enumerate(side) if item in shared] for side in (old, new))
    matcher = SequenceMatcher(None, [old[i] for i in left], [new[j] for j in right])
    runs = matcher.get_matching_blocks()
    return [(left[i + k], right[j + k]) for i, j, length in runs for k in range(length)]


def _are_rows(value: Any) -> bool:
    return isinstance(value, list) and not all(isinstance(item, str) for item in value)


def _spaced(text: str) -> str:
    return ", ".join(" ".join(part.split()) for part in text.split(","))


def _meaning(value: Any) -> Any:
    """With `50%` and `0.5` alike, and spaces and the order of keys left out."""
    if isinstance(value, Mapping):
        return sorted((_spaced(key), repr(_meaning(item))) for key, item in value.items())
    if isinstance(value, list):
        return list(map(_meaning, value))
    if isinstance(value, str) and value[:1] in "0123456789.-+":
        with suppress(ModelError):
            return lower_number(Node(value), Declared(), ())
    return re.sub(r" ?([-+*/^()|=]) ?", r"\1", _spaced(value)) if isinstance(value, str) else value
