"""Words and numbers of a foreign file, each as a `Node` that knows its place."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager

from uncertc.compiler.document import Node, Source, quoted
from uncertc.runtime import limits
from uncertc.runtime.errors import ModelError

LETTER = r"[^\s!-/:-@\[-^`{-~]"  # all but ASCII's punctuation, so that accents count
_DECIMAL = r"(?:[0-9]++(?:\.(?!\.)[0-9]*+)?+|\.[0-9]++)(?:[eE][-+]?[0-9]{1,9}+)?+"
CODE = re.compile(
    rf":=|\.\.|\*\*|{_DECIMAL}(?!{LETTER}|\.(?!\.))|{LETTER}++(?:\.{LETTER}++)*+|\.[-+]|\S"
)
_NUMBER = re.compile(rf"[-+]?{_DECIMAL}")
_INFINITY = re.compile(r"[-+]?inf(?:inity)?", re.I)
_WORD = re.compile(r"\S+")
_BANNER = re.compile(r"generated (?:with|by) \w*fuzzylite|\$Revision", re.I)


def part(node: Node, match: re.Match[str], group: int | str = 0) -> Node:
    """What a group matched in the text of `node`, without outer spaces."""
    text = match[group] or ""
    start = max(match.start(group), 0) + (len(text) - len(text.lstrip()) if text.strip() else 0)
    return Node(text.strip(), node.source, node.mark + start)


def words(node: Node, pattern: re.Pattern[str] = _WORD) -> list[Node]:
    return [part(node, match) for match in pattern.finditer(node.value)]


def lines(source: Source) -> Iterator[Node]:
    whole = Node(source.text, source)
    return (part(whole, match) for match in re.finditer(r"\S.*", source.text))


def renamed(node: Node, text: str) -> Node:
    return Node(text, node.source, node.mark)


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def value_of(node: Node, infinite: bool = False) -> float:
    """For decisions only: the document gets the number as it was typed."""
    if infinite and _INFINITY.fullmatch(node.value):
        return float(node.value)
    if not is_number(node.value) or not math.isfinite(value := float(node.value)):
        advice = " Write a decimal point rather than a comma." if "," in node.value else ""
        raise node.error("bad-number", f"{quoted(node.value)} is not a finite number.{advice}")
    return value


def prose(comments: list[str]) -> str:
    """Comments as a text for `about`, less rulers and the stamps that tools leave."""
    found = (line.lstrip(" \t#%/*") for comment in comments for line in comment.split("\n"))
    kept = (line for line in found if re.search(r"\w", line) and not _BANNER.search(line))
    return "\n".join(dict.fromkeys(" ".join(line.rstrip("* ").split()) for line in kept))


class Tokens:
    """A cursor over the tokens of `text`. Keywords match in any letter case."""

    def __init__(self, text: Node, what: str, pattern: re.Pattern[str] = CODE) -> None:
        self.what, self.tokens, self.at, self.depth = what, words(text, pattern), 0, 0
        self.tokens.append(Node("", text.source, text.mark + len(text.value.rstrip())))

    @property
    def next(self) -> Node:
        return self.tokens[self.at]

    def peek(self, ahead: int = 0) -> str:
        """In lower case, and empty at the end."""
        return str(self.tokens[min(self.at + ahead, len(self.tokens) - 1)].value.lower())

    def take(self) -> Node:
        token = self.next
        self.at += bool(token.value)
        return token

    def accept(self, *keywords: str) -> bool:
        if found := self.peek() in keywords:
            self.take()
        return found

    def expect(self, keyword: str) -> None:
        if not self.accept(keyword.lower()):
            raise self.fault(quoted(keyword) if keyword else "nothing more")

    def name(self, what: str = "a name") -> Node:
        if not re.search(LETTER, self.next.value):
            raise self.fault(what)
        return self.take()

    def signed(self, what: str = "a number") -> Node:
        """A number with its sign, or the name that stands for one."""
        sign = self.next
        if self.accept("-", "+"):
            return renamed(sign, sign.value + self.name(what).value)
        return self.name(what)

    @contextmanager
    def nested(self) -> Iterator[None]:
        """Half the language's limit, since a foreign operator may become two levels."""
        self.depth += 1
        if self.depth > (limit := limits.NESTING // 2):
            raise self.next.error("too-large", f"This is nested more than {limit} levels deep.")
        yield
        self.depth -= 1

    def fault(self, expected: str) -> ModelError:
        token = self.next
        found = f"{quoted(token.value)} is not valid here"
        found = found if token.value else f"The {self.what} ends early"
        return token.error("syntax", f"{found}: expected {expected}.")
