"""BIF, the Bayesian Interchange Format, as JavaBayes, bnlearn, aGrUM and pgmpy write it."""

import re
from itertools import chain
from typing import NamedTuple

from uncertc.compiler.document import Map, Node, Source, quoted
from uncertc.compiler.formats.networks.builder import Builder, add_row
from uncertc.compiler.formats.networks.cells import are_numbers, require_numbers
from uncertc.compiler.formats.networks.properties import NO_PROPERTIES, read_properties
from uncertc.compiler.formats.networks.scanning import (
    CLOSE,
    END,
    STRING,
    Scanner,
    Words,
    unquoted,
    unsupported,
    words_in,
)
from uncertc.compiler.problems import Problems

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
# `//` after a letter is not a comment, because a state may be spelt `a//b`.
_COMMENT = re.compile(
    rf'(?=["/])(?:{_STRING}?|(?:(?<![^\s;,{{}}()"\d])|(?=/\*))(//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)))'
)
_WORD = re.compile(rf'{_STRING}|[^\s,"]+')
_PHRASE = re.compile(r"[^\s,]++(?:\s++[^\s,]++)*+")
_MEMBER = re.compile(rf'{_STRING}|\||[^\s,"|]+')
_BLOCK = re.compile(
    rf'\s*+(?:network\b\s*+(?P<network>(?:{_STRING}|[^{{}}"])*+)'
    rf'|variable\b\s*+(?P<variable>{_STRING}|[^{{}}"\n]++)'
    rf'|probability\s*+\((?P<family>(?:{_STRING}|[^(){{}}"])*+)\))\s*+\{{',
    re.I,
)
# One that lacks its semicolon ends where the next statement starts a line.
_PROPERTY = (
    rf'property\b\s*+(?P<property>(?:{STRING}|[^;"\s]++|[^\S\n]++'
    r"|\n\s*+(?!(?:property|type|table|default)\b|[(}]))*+);?"
)
_NETWORK_LINE = re.compile(rf"\s*+{_PROPERTY}", re.I)
_VARIABLE_LINE = re.compile(
    r"\s*+(?:type\s++(?:discrete\s*+\[\s*+(?P<count>[0-9]{1,9})\s*+\]\s*+"
    rf'\{{(?P<states>(?:{_STRING}|[^{{}}"])*+)\}}\s*+;|(?P<continuous>continuous)[^;{{}}]*+;)'
    rf"|{_PROPERTY})",
    re.I,
)
_ROW_LINE = re.compile(
    rf'\s*+(?:(?:\(([^;{{}}()"]*+|(?:{_STRING}|[^{{}}()"])*+|[^;{{}}\n]*)\)|(table|default)\b)'
    rf"\s*+([^;(){{}}]*+);|{_PROPERTY})",
    re.I,
)


class _Definition(NamedTuple):
    label: Node
    parents: list[Node]
    rows: Map
    table: Words | None


def read(source: Source, problems: Problems) -> Node:
    commented = "//" in source.text or "/*" in source.text
    scanner = Scanner(source, "BIF", _COMMENT if commented else None)
    builder, definitions = Builder(source, problems), []
    name, notes = "", NO_PROPERTIES
    for block in scanner.statements(_BLOCK, END, "a network, variable or probability block"):
        if block["variable"]:
            _declare(block, scanner, builder)
        elif block["family"] is not None:
            definitions.append(_definition(block, scanner))
        else:
            lines = scanner.statements(_NETWORK_LINE, CLOSE, "a property, or }")
            notes = read_properties(scanner.node(line, "property") for line in lines)
            name = unquoted(block["network"].strip())
    problems.stop_if_any()
    for label, parents, rows, table in definitions:
        with problems:
            entry = builder.define(label, parents)
            if table is None:
                builder.keyed(entry, rows, label.mark)
            else:
                builder.table(entry, table, child_slowest=True)
    return builder.document(notes.title or name, notes.about)


def _declare(block: re.Match[str], scanner: Scanner, builder: Builder) -> None:
    label = Node(unquoted(block["variable"].strip()), scanner.source, block.start("variable"))
    expected = "type discrete [ n ] { states };"
    lines = list(scanner.statements(_VARIABLE_LINE, CLOSE, expected))
    types = [line for line in lines if line["property"] is None]
    with builder.problems:
        if len(types) != 1:
            raise label.error("syntax", f"{quoted(label.value)} needs one line of {expected}")
        if types[0]["continuous"]:
            raise unsupported(label, f"{label.value} is a continuous variable")
        states = _names(scanner.node(types[0], "states"), count := int(types[0]["count"]))
        if len(states) != count:
            message = f"{quoted(label.value)} is said to have {count} states, but lists"
            raise scanner.node(types[0], "count").error("row-length", f"{message} {len(states)}.")
        notes = read_properties(scanner.node(m, "property") for m in lines if m["property"])
        entry = builder.declare(label, states, title=notes.title, about=notes.about)
        if notes.finding:
            builder.skip_finding(entry, notes.finding)


def _names(node: Node, count: int) -> list[Node]:
    """Spaces part names as commas do, but pgmpy also writes `very high, low` with no quotes."""
    words = words_in(node, _WORD)
    if len(words) > count and '"' not in node.value:
        phrases = words_in(node, _PHRASE)
        return phrases if len(phrases) == count else words
    return words


def _definition(block: re.Match[str], scanner: Scanner) -> _Definition:
    label, parents = _family(scanner.node(block, "family"))
    rows, table, commas = Map(), None, len(parents) - 1
    distinct: dict[str, list[str]] = {}  # large tables repeat most of their rows
    expected = "a row such as (state, state) 0.1, 0.9; or table 0.1, 0.9;"
    for line in scanner.statements(_ROW_LINE, CLOSE, expected):
        key, keyword, text, note = line.groups()
        if note is not None:
            read_properties([scanner.node(line, "property")])
        elif table is not None or (rows and keyword and keyword.lower() == "table"):
            what = f"{label.value} has both a `table` and other rows, as in a credal set"
            raise unsupported(scanner.node(line, 3), what)
        elif keyword and keyword.lower() == "table":
            table = Words(text.replace(",", " "), line.start(3))
        else:
            if keyword:
                key = "else"
            elif '"' in key or not key.count(" ") == key.count(", ") == commas:
                key = ", ".join(name.value for name in _names(scanner.node(line, 1), len(parents)))
            if (cells := distinct.get(text)) is None:
                cells = distinct[text] = text.replace(",", " ").split()
            add_row(rows, key, cells.copy(), scanner.source, line.start(2 if keyword else 1))
    if not are_numbers(set(chain.from_iterable(distinct.values()))):
        text = next(text for text, cells in distinct.items() if not are_numbers(set(cells)))
        at = scanner.text.find(text, block.end())
        require_numbers(Words(text.replace(",", " "), at), scanner.source)
    return _Definition(label, parents, rows, table)


def _family(node: Node) -> tuple[Node, list[Node]]:
    """JavaBayes leaves out the bar."""
    members = words_in(node, _MEMBER)
    bars = [i for i, m in enumerate(members) if node.value[m.mark - node.mark] == "|"]
    if not members or bars[:1] == [0] or len(bars) > 1:
        raise node.error("syntax", "This is not valid BIF: expected ( variable | parents ).")
    if bars and bars != [1]:
        raise unsupported(node, "This is a joint table of several variables")
    return members[0], members[1 + len(bars) :]
