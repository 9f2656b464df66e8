"""The document that every reader produces: mappings, lists and text, each with its place."""

import bisect
import re
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.errors import Code, Diagnostic, ModelError, Place

_SHOWN_COLUMNS = 160


class Map(dict[str, Any]):
    """`marks` has the offsets of each key and of its value."""

    __slots__ = ("marks",)

    def __init__(self) -> None:
        self.marks: dict[str, tuple[int, int]] = {}

    def put(self, key: str, value: Any, key_mark: int, mark: int) -> None:
        self[key], self.marks[key] = value, (key_mark, mark)


class Seq(list[Any]):
    """`marks` has the offset of each item. A plain list leaves its items at its own place."""

    __slots__ = ("marks",)

    def __init__(self) -> None:
        self.marks: list[int] = []


class _Null(str):
    """Python's None. It reads as `null`, but is never the name of a state."""

    def __reduce__(self) -> str:
        return "NULL"  # it is known by its identity, which a pickled model must keep


NULL = _Null("null")
BROKEN = object()  # stands for a value whose fault has been reported already


class Source:
    def __init__(self, file: str, text: str) -> None:
        self.file, self.text = file, text

    @cached_property
    def _line_starts(self) -> "array[int]":
        return array("I", chain([0], map(re.Match.end, re.finditer("\n", self.text))))

    def place(self, offset: int) -> Place:
        line = bisect.bisect_right(self._line_starts, offset)
        start = self._line_starts[line - 1]
        shown = start if offset - start < _SHOWN_COLUMNS - 20 else offset - _SHOWN_COLUMNS // 2
        text = self.text[shown : shown + _SHOWN_COLUMNS].partition("\n")[0]
        return Place(self.file, line, offset - start + 1, text, offset - shown)

    def offset(self, line: int, column: int) -> int:
        """Here lines count from 1, and columns from 0."""
        return self._line_starts[line - 1] + column

    def error(self, code: Code, message: str, offset: int) -> ModelError:
        return ModelError.of(code, message, self.place(offset))


class Node:
    """A value in a document, which knows where it is."""

    __slots__ = ("mark", "parent", "source", "step", "value")

    def __init__(
        self,
        value: Any,
        source: Source | None = None,
        mark: int = 0,
        parent: "Node | None" = None,
        step: str | int = "",
    ) -> None:
        self.value, self.source, self.mark = value, source, mark
        self.parent, self.step = parent, step

    def __contains__(self, key: str) -> bool:
        return isinstance(self.value, dict) and key in self.value

    def __getitem__(self, step: str | int) -> "Node":
        """The child at `step`. If it is broken, work on it stops with no further diagnostic."""
        child = self.child(step)
        if child.value is BROKEN:
            raise ModelError
        return child

    def child(self, step: Any) -> "Node":
        value, mark = self.value, self.mark
        if isinstance(value, Map):
            mark = value.marks.get(step, (mark, mark))[1]
        elif isinstance(value, Seq):
            mark = value.marks[step]
        return Node(value[step], self.source, mark, self, step)

    def get(self, key: str) -> "Node | None":
        return self[key] if isinstance(self.value, dict) and key in self.value else None

    def text(self, key: str) -> str:
        """The text under `key`, or nothing if there is none."""
        return text if key in self and isinstance(text := self.value[key], str) else ""

    def key(self, key: str) -> "Node":
        """The key itself, as a node."""
        marks = self.value.marks if isinstance(self.value, Map) else {}
        return Node(key, self.source, marks.get(key, (self.mark,))[0], self, key)

    @property
    def label(self) -> "Node":
        """The key that this value stands under, or else the value."""
        return self.parent.key(self.step) if self.parent and isinstance(self.step, str) else self

    @property
    def steps(self) -> Collection[str] | range:
        """The keys of a mapping, or the positions of a list."""
        return self.value.keys() if isinstance(self.value, dict) else range(len(self.value))

    def __iter__(self) -> Iterator["Node"]:
        return map(self.__getitem__, range(len(self.value)))

    @property
    def path(self) -> str:
        above = self.parent.path if self.parent else ""
        return (
            f"{above}[{self.step}]"
            if isinstance(self.step, int)
            else f"{above}.{self.step}".lstrip(".")
        )

    def place(self, offset: int = 0) -> Place:
        """Where it starts or, for text that stands in the file as it is, `offset` into it."""
        text = self.value if isinstance(self.value, str) else None
        if self.source is None:
            shown = text[:_SHOWN_COLUMNS] if text and offset < _SHOWN_COLUMNS else None
            return Place(source=shown, caret=offset, path=self.path or None)
        start = -1
        if text is not None and offset:
            start = self.source.text.find(text[:offset], self.mark, self.mark + offset + 1)
        return self.source.place(self.mark if start < 0 else start + offset)

    def error(
        self, code: Code, message: str, offset: int = 0, suggestion: str | None = None
    ) -> ModelError:
        if suggestion is not None:
            message += f" Did you mean {quoted(suggestion)}?"
        return ModelError(Diagnostic(code, message, self.place(offset), suggestion))


class Placed(Node):
    """A value whose place is not in a document, such as a cell of a log."""

    __slots__ = ("_place",)

    def __init__(self, value: Any, place: Callable[[], Place]) -> None:
        super().__init__(value)
        self._place = place

    def place(self, offset: int = 0) -> Place:
        return self._place()

    def child(self, step: Any) -> Node:
        return Placed(self.value[step], self._place)

    def key(self, key: str) -> Node:
        return Placed(key, self._place)


def quoted(text: str) -> str:
    return f"'{text}'" if len(text) <= 80 else f"'{text[:77]}...'"


def from_python(value: Any, label: str = "") -> Node:
    """Python data as a document. Numbers and truth values are read as their text."""
    budget = limits.DOCUMENT_VALUES

    def convert(value: Any, depth: int) -> Any:
        nonlocal budget
        if type(value) in (str, float):  # nearly every value
            return str(value)
        if isinstance(value, np.ndarray):
            if value.size > budget:
                raise Node(None, step=label).error("too-large", too_large(0))
            value = list(value) if value.ndim else value[()]
        if isinstance(value, str | bytes) or not isinstance(value, Collection):
            return as_text(value)
        if isinstance(value, set | frozenset) and label != "evidence":
            raise ModelError.of("wrong-type", "A Python set has no order. Use a list in its place.")
        if depth >= limits.NESTING or (budget := budget - len(value)) < 0:
            raise Node(None, step=label).error("too-large", too_large(depth))
        if not hasattr(value, "items"):  # a labelled pandas Series is a mapping too
            return [convert(item, depth + 1) for item in value]
        converted = {_key_text(key): convert(item, depth + 1) for key, item in value.items()}
        if len(converted) < len(value):
            twice = quoted(Counter(_key_text(key) for key, _ in value.items()).most_common(1)[0][0])
            raise Node(None, step=label).error(
                "duplicate-key", f"Two keys are both read as {twice}."
            )
        return converted

    return Node(convert(value, 0), step=label)


def too_large(depth: int) -> str:
    if depth >= limits.NESTING:
        return (
            f"This is nested deeper than the limit of {limits.NESTING} levels. Look for brackets "
            "that are not closed, or a part that holds itself."
        )
    return (
        f"With its repeated parts written out, this has more than the limit of "
        f"{limits.DOCUMENT_VALUES:,} values. Shorten tables with `any`, `else` or `noisy_or`, and "
        "give a long log with --data."
    )


def as_text(value: Any) -> str:
    if value is None:
        return NULL
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, int | Fraction) and max(map(abs, value.as_integer_ratio())) > _LONGEST:
        raise ModelError.of("bad-number", f"A number has over {limits.NUMBER_CHARACTERS:,} digits.")
    return str(value)


_LONGEST = 10**limits.NUMBER_CHARACTERS


def _key_text(key: Any) -> str:
    if isinstance(key, frozenset):
        return ", ".join(sorted(map(as_text, key)))
    return ", ".join(map(as_text, key)) if isinstance(key, tuple) else as_text(key)
