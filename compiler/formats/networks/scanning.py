"""Splitting a foreign file into statements and words that know their place.

Real files hold half a million numbers, so statements are matched by regular expressions, and the
place of a number is worked out only when something asks for it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from uncertc.compiler.document import Node, Seq, Source
from uncertc.runtime.errors import ModelError

STRING = r'"(?:[^"\\]++|\\(?s:.))*+"'
CLOSE = re.compile(r"\s*+\}")
END = re.compile(r"\s*+\Z")

_ESCAPE = re.compile(r'\\(\n[ \t]*|["\\nrt])')
_ESCAPED = {'"': '"', "\\": "\\", "n": "\n", "r": "\r", "t": "\t"}  # the other continues a line


class Words(Seq):
    """A list whose items stand at the words of `text`, which begins `start` into the file."""

    def __init__(self, text: str, start: int) -> None:
        self.text, self.start = text, start
        self.extend(text.split())
        self.positions: Sequence[int] = range(len(self))

    def regrouped(self, items: Iterable[Any], positions: Sequence[int]) -> "Words":
        """Other items, such as rows, which stand at the words that `positions` count."""
        other = Words("", self.start)
        other.extend(items)
        other.text, other.positions = self.text, positions
        return other

    @cached_property
    def marks(self) -> list[int]:  # type: ignore[override]
        starts = [word.start() for word in re.finditer(r"\S+", self.text)]
        return [self.start + starts[i] for i in self.positions]

    @property
    def mark(self) -> int:
        return self.start + len(self.text) - len(self.text.lstrip())


def listed(nodes: Sequence[Node]) -> Seq:
    items = Seq()
    items += [node.value for node in nodes]
    items.marks = [node.mark for node in nodes]
    return items


def unquoted(word: str) -> str:
    """A word as it is, or what a string stands for."""
    if not word.startswith('"'):
        return word
    return _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], ""), word[1:-1])


def unsupported(node: Node, what: str, advice: str = "") -> ModelError:
    return node.error("unsupported", f"{what}, which uncertc cannot import. {advice}".strip())


class Scanner:
    """Goes through a file a statement at a time, with its comments blanked out."""

    def __init__(self, source: Source, language: str, comment: re.Pattern[str] | None) -> None:
        """`comment` matches a comment as its first group, and otherwise what hides one."""
        self.source, self.language, self.text, self.at = source, language, source.text, 0
        if comment:
            self.text = comment.sub(lambda m: " " * len(m[0]) if m[1] else m[0], self.text)

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.at):
            self.at = match.end()
        return match

    def expect(self, pattern: re.Pattern[str], expected: str) -> re.Match[str]:
        if match := self.match(pattern):
            return match
        at = len(self.text) - len(self.text[self.at :].lstrip())
        ended = at == len(self.text)
        found = "The file ends early" if ended else f"This is not valid {self.language}"
        raise self.source.error("syntax", f"{found}: expected {expected}.", at)

    def statements(
        self, pattern: re.Pattern[str], end: re.Pattern[str], expected: str
    ) -> Iterator[re.Match[str]]:
        while match := pattern.match(self.text, self.at):
            self.at = match.end()
            yield match
        self.expect(end, expected)

    def node(self, match: re.Match[str], group: int | str) -> Node:
        return Node(match[group], self.source, match.start(group))


def words_in(node: Node, word: re.Pattern[str]) -> list[Node]:
    """The words and strings in a piece of the file."""
    return [
        Node(unquoted(match[0]), node.source, node.mark + match.start())
        for match in word.finditer(node.value)
    ]


def cells_in(node: Node) -> Words:
    """The entries of a table in parentheses. Their nesting adds nothing, and is often wrong."""
    return Words(node.value.replace("(", " ").replace(")", " "), node.mark)
