"""Matching what was typed to what was declared."""

import unicodedata
from bisect import bisect
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any

from uncertc.compiler.document import Map, Node, quoted
from uncertc.runtime.errors import Code, ModelError, first_few

TRUTH_SPELLINGS = {
    **dict.fromkeys(("true", "yes", "t", "1"), True),
    **dict.fromkeys(("false", "no", "f", "0"), False),
}
PREVIOUS = "previous."  # before a name, for its value at the step before
_LISTED = 8
_COMPARED = 400  # names; among more, a suggestion is sought only where the spelling sorts


def fold(name: str) -> str:
    """Without letter case, outer spaces or the choice between two encodings of an accent."""
    return unicodedata.normalize("NFC", name.strip().casefold())


def truth_of(states: Sequence[str]) -> int | None:
    """Which state is true, if these spell true/false or yes/no."""
    if len(states) != 2:
        return None
    folded = [fold(state) for state in states]
    for true, false in (("true", "false"), ("yes", "no")):
        if true in folded and false in folded:
            return folded.index(true)
    return None


class Names:
    """An exact match, or else the only name that differs just in case and outer spaces."""

    def __init__(self, names: Sequence[str], what: str, truth: int | None = None) -> None:
        """`what` completes "is not ...". `truth` is the true state, if these are a Boolean's."""
        self.names, self.what, self.truth = names, what, truth
        self.exact = {name: i for i, name in enumerate(names)}

    @cached_property
    def _folded(self) -> dict[str, list[int]]:
        folded: dict[str, list[int]] = {}
        for i, name in enumerate(self.names):
            folded.setdefault(fold(name), []).append(i)
        return folded

    def find(self, text: str) -> int | None:
        if (found := self.exact.get(text)) is not None:
            return found
        if len(matches := self._folded.get(folded := fold(text), [])) == 1:
            return matches[0]
        if self.truth is not None and folded in TRUTH_SPELLINGS:
            return self.truth if TRUTH_SPELLINGS[folded] else 1 - self.truth
        return None

    def index(self, node: Node, text: str | None = None, offset: int = 0) -> int:
        """The position of the name in `node`, or of `text`, which stands `offset` into it."""
        text = node.value if text is None else text
        if (found := self.find(text)) is not None:
            return found
        if matches := self._folded.get(fold(text)):
            options = " or ".join(quoted(self.names[i]) for i in matches)
            raise node.error("unknown-name", f"{quoted(text)} could mean {options}.", offset)
        raise unknown(node, text, self.what, self.names, offset)


def choice(section: Node, key: str, choices: Sequence[Any]) -> Any:
    """Which of `choices` stands under `key`. The first is the default."""
    node = section.get(key)
    return choices[Names(choices, f"a choice for `{key}`").index(node) if node else 0]


def respell_keys(node: Node, known: Collection[str]) -> bool:
    """Spell each key that is a `known` one, but for case and spaces, as that. True if any was."""
    mapping, meant = node.value, dict[str, str]()
    for key in mapping if isinstance(mapping, dict) else ():
        if key not in known and (plain := fold(key)) in known and plain not in mapping:
            meant.setdefault(plain, key)
    if not meant:
        return False
    spelt = {key: plain for plain, key in meant.items()}
    entries = [(spelt.get(key, key), value) for key, value in mapping.items()]
    mapping.clear()
    mapping.update(entries)
    if isinstance(mapping, Map):
        mapping.marks = {spelt.get(key, key): marks for key, marks in mapping.marks.items()}
    return True


def unknown(
    node: Node,
    text: str,
    what: str,
    known: Iterable[str],
    offset: int = 0,
    code: Code = "unknown-name",
) -> ModelError:
    known = list(known)
    message, suggestion = f"{quoted(text)} is not {what}.", nearest(text, known)
    if suggestion is None and known:
        message += f" The choices are {first_few(known, _LISTED)}" + "." * (len(known) <= _LISTED)
    return node.error(code, message, offset, suggestion)


def nearest(text: str, known: Iterable[str]) -> str | None:
    import difflib

    by_fold, forwards, backwards = _index(tuple(known))
    text, candidates = fold(text)[:200], forwards
    if len(forwards) > _COMPARED:  # a slip leaves the start of a name alone, or its end
        candidates = _around(forwards, text) + [s[::-1] for s in _around(backwards, text[::-1])]
    close = difflib.get_close_matches(text, candidates, n=1)
    return by_fold[close[0]] if close else None


@lru_cache(maxsize=2)
def _index(known: tuple[str, ...]) -> tuple[dict[str, str], list[str], list[str]]:
    by_fold = {fold(name): name for name in known}
    return by_fold, sorted(by_fold), sorted(name[::-1] for name in by_fold)


def _around(ordered: list[str], text: str) -> list[str]:
    at = bisect(ordered, text)
    return ordered[max(at - _COMPARED // 4, 0) : at + _COMPARED // 4]
