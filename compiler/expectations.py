"""Comparing an answer with the `expect` of its query."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from uncertc.compiler.document import Node
from uncertc.compiler.names import TRUTH_SPELLINGS, Names, fold, truth_of
from uncertc.compiler.numbers import Numbers
from uncertc.compiler.queries import retracts
from uncertc.runtime.answers import Interval
from uncertc.runtime.errors import Place
from uncertc.runtime.steps import States, Steps

DEFAULT_WITHIN = Fraction(1, 10**9)
STANDARD_ERRORS = 5
_INFINITIES = {"-inf": -math.inf, "-.inf": -math.inf, "inf": math.inf, ".inf": math.inf}


class Mismatch(NamedTuple):
    path: tuple[str, ...]  # the keys that lead to it in the answer
    expected: Any
    found: Any
    place: Place


def mismatches(
    entry: Node, value: Any, stderr: Any, numbers: Numbers, sparse_key: Callable[[Node], str | None]
) -> list[Mismatch]:
    """Where `value`, in floats, differs from what the query's `entry` expects."""
    within = numbers.value(entry["within"]) if "within" in entry else DEFAULT_WITHIN
    if within < 0:
        raise entry["within"].error("bad-expectation", "`within` cannot be negative.")

    def compare(node: Node, found: Any, error: Any, path: tuple[str, ...]) -> Iterator[Mismatch]:
        expected = node.value
        if expected == {}:
            raise node.error("bad-expectation", "An empty `expect` checks nothing.")
        if isinstance(found, dict) and isinstance(expected, dict):
            keys = _Keys(list(found))
            for text in expected:
                key = sparse_key(node.key(text)) or keys.meant(node.key(text))
                spread = error and (error[key] if key in error else min(error.values()))
                yield from compare(node[text], found.get(key, 0.0), spread, (*path, key))
        elif found is None or (retracts(node) and isinstance(found, float)):
            if found is not None or not retracts(node):  # which stands for no derivative
                yield Mismatch(path, expected, "null" if found is None else found, node.place())
        elif isinstance(found, Steps | States | list) and not (found and _are_alternatives(found)):
            if not isinstance(expected, list):
                raise node.error(
                    "bad-expectation", "The answer here is a list, so `expect` must be."
                )
            if len(expected) != len(found):
                lengths = f"{len(expected)} entries", f"{len(found)} entries"
                yield Mismatch(path, *lengths, node.place())
                return
            for i, item in enumerate(found):
                yield from compare(node[i], item, error and error[i], (*path, str(i + 1)))
        elif isinstance(found, list):
            if _alternatives(node) != sorted(sorted(map(_spelling, one)) for one in found):
                yield Mismatch(path, expected, found, node.place())
        elif (
            isinstance(found, float)
            and isinstance(expected, dict)
            and expected.keys() <= {"min", "max"}
        ):
            yield from compare(node, {"min": found, "max": found}, None, path)
        elif isinstance(found, Interval):
            yield Mismatch(path, expected, found, node.place())
        elif isinstance(found, dict) or not isinstance(expected, str):
            shape = "a mapping" if isinstance(found, dict) else "a single value"
            raise node.error("bad-expectation", f"The answer here is {shape}, so `expect` must be.")
        elif isinstance(found, str | bool):
            if not _same_word(expected, str(found)):
                yield Mismatch(path, expected, found, node.place())
        elif expected in _INFINITIES and expected not in numbers.parameters:
            if found != _INFINITIES[expected]:
                yield Mismatch(path, _INFINITIES[expected], found, node.place())
        else:
            wanted = numbers.value(node)
            slack = STANDARD_ERRORS * (error or 0) + 2 * math.ulp(found)
            if not math.isfinite(found) or abs(Fraction(found) - wanted) > within + Fraction(slack):
                yield Mismatch(path, wanted, found, node.place())

    return list(compare(entry["expect"], value, stderr, ()))


class _Keys:
    """Those of an answer. Each state in a joint one may be spelt as evidence may."""

    def __init__(self, keys: list[str]) -> None:
        self._names = Names(keys, "a key of the answer", truth_of(keys))

    @cached_property
    def _alike(self) -> dict[tuple[str | bool, ...], list[str]]:
        alike: dict[tuple[str | bool, ...], list[str]] = {}
        for key in self._names.names:
            alike.setdefault(_loosely(key), []).append(key)
        return alike

    def meant(self, node: Node) -> str:
        if "," in node.value and self._names.find(node.value) is None:
            for key in self._alike.get(_loosely(node.value), ()):
                if all(map(_same_word, node.value.split(","), key.split(","))):
                    return key
        return self._names.names[self._names.index(node)]


def _loosely(key: str) -> tuple[str | bool, ...]:
    return tuple(TRUTH_SPELLINGS.get(part, part) for part in map(fold, key.split(",")))


def _are_alternatives(found: Any) -> bool:
    return isinstance(found, list) and all(
        isinstance(one, list) and all(isinstance(text, str) for text in one) for one in found
    )


def _alternatives(node: Node) -> list[list[str]]:
    """Lists of texts, such as extensions, in which order has no meaning."""
    if not _are_alternatives(node.value):
        raise node.error(
            "bad-expectation", "The answer here is a list of lists, so `expect` must be."
        )
    return sorted(sorted(map(_spelling, one)) for one in node.value)


def _spelling(text: str) -> str:
    return " ".join(fold(text).split())


def _same_word(expected: str, found: str) -> bool:
    expected, found = fold(expected), fold(found)
    if found in ("true", "false", "yes", "no") and expected in TRUTH_SPELLINGS:
        return TRUTH_SPELLINGS[expected] == TRUTH_SPELLINGS[found]
    return expected == found
