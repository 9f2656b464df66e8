"""DNE, the text format of Netica."""

import re
from bisect import bisect_left
from itertools import pairwise
from typing import NamedTuple

from uncertc.compiler.document import Node, Source, too_large
from uncertc.compiler.formats.networks.builder import Builder, Entry, Section, ranges
from uncertc.compiler.formats.networks.cells import NUMBER, require_levels
from uncertc.compiler.formats.networks.fields import Fields
from uncertc.compiler.formats.networks.scanning import (
    END,
    STRING,
    Scanner,
    Words,
    cells_in,
    unsupported,
    words_in,
)
from uncertc.compiler.problems import Problems
from uncertc.runtime import limits

_COMMENT = re.compile(rf"{STRING}?|(//[^\n]*|/\*(?s:.*?)(?:\*/|\Z))")
_WORD = re.compile(rf'{STRING}|[^\s(),"]+')
_NET = re.compile(r"\s*+bnet\s++(\w++)\s*+\{")
_CLOSE = re.compile(r"\s*+\}\s*+;?")
_LINE = re.compile(
    rf'\s*+(?:(?P<key>\w++)\s*+=\s*+(?P<value>(?:[^;{{}}"=]++|{STRING})*+);'
    r"|(?P<type>\w++)\s*+(?:=\s*+)?(?P<name>\w*+)\s*+(?P<rest>[^;{}=\"]*+)\{)"
)
_SECTIONS: dict[str, Section] = {
    "NATURE": "variables",
    "DECISION": "decisions",
    "UTILITY": "utilities",
}
_CONSTANTS = ("CONSTANT", "ASSUME")  # captions, and the inputs of equations


class _Block(NamedTuple):
    label: Node
    fields: Fields
    nodes: list["_Block"]


def read(source: Source, problems: Problems) -> Node:
    scanner, builder = Scanner(source, "DNE", _COMMENT), Builder(source, problems)
    net = _block(scanner, scanner.node(scanner.expect(_NET, "bnet NAME {"), 1), 0)
    if second := scanner.match(_NET):
        raise unsupported(scanner.node(second, 1), "This is a second network")
    scanner.expect(END, "the end of the file")
    nodes = [node for node in net.nodes if node.fields.text("kind") not in _CONSTANTS]
    constants = {node.label.value for node in net.nodes} - {node.label.value for node in nodes}
    for node in nodes:
        with problems:
            _declare(node, builder)
    problems.stop_if_any()
    for node in nodes:
        with problems:
            _define(node, constants, builder)
    return builder.document(net.fields.text("title") or net.label.value, net.fields.text("comment"))


def _block(scanner: Scanner, label: Node, depth: int) -> _Block:
    if depth >= limits.NESTING:
        raise label.error("too-large", too_large(depth))
    block = _Block(label, Fields(), [])
    for line in scanner.statements(_LINE, _CLOSE, "name = value; or };"):
        if line["key"]:
            block.fields.add(scanner, line)
            continue
        if line["type"] == "define" or (line["type"] == "node" and line["rest"]):
            raise unsupported(scanner.node(line, "type"), "This node uses inheritance")
        inner = _block(scanner, scanner.node(line, "name"), depth + 1)
        if line["type"] == "node":
            if depth:
                raise label.error("syntax", "This block lacks its closing };")
            block.nodes.append(inner)
    return block


def _list(fields: Fields, key: str) -> list[Node]:
    return words_in(fields[key], _WORD) if key in fields else []


def _levels(fields: Fields) -> list[Node]:
    """The ends of the states of a continuous node."""
    return _list(fields, "levels") if fields.text("discrete") == "FALSE" else []


def _declare(node: _Block, builder: Builder) -> None:
    label, fields, _ = node
    if (kind := fields.text("kind") or "NATURE") not in _SECTIONS:
        raise unsupported(label, f"{label.value} is a node of kind {kind}")
    if any(delay.value != "0" for delay in _list(fields, "delays")):
        raise unsupported(fields["delays"], f"{label.value} has a link with a time delay")
    require_levels(levels := _levels(fields))
    states = [] if kind == "UTILITY" else _states(node, levels, builder)
    title, about = fields.text("title"), fields.text("comment")
    entry = builder.declare(label, states, _SECTIONS[kind], title, about)
    builder.cuts(entry, levels)
    for key in ("evidence", "value", "likelihood"):
        if key in fields:
            builder.skip_finding(entry, fields[key])
            break


def _states(node: _Block, levels: list[Node], builder: Builder) -> list[Node]:
    """Their names, or else their titles, their numbers or their positions."""
    label, fields, _ = node
    if states := _list(fields, "states"):
        return states
    if fields.text("discrete") == "FALSE" and not levels:
        raise unsupported(label, f"{label.value} is a continuous node with no levels")
    states, titles = ranges(levels) or _list(fields, "levels"), _list(fields, "statetitles")
    if not states and (count := fields.text("numstates")):
        if not re.fullmatch("[0-9]{1,9}", count):
            raise fields["numstates"].error("bad-number", "numstates must be a whole number.")
        states = builder.numbered(int(count), fields["numstates"])
    distinct = {title.value for title in titles} - {""}
    return titles if len(distinct) == len(titles) >= len(states) else states


def _define(node: _Block, constants: set[str], builder: Builder) -> None:
    label, fields, _ = node
    parents = _list(fields, "parents")
    if constant := next((parent for parent in parents if parent.value in constants), None):
        raise unsupported(constant, f"{label.value} has a link from the constant {constant.value}")
    entry = builder.define(label, parents)
    if entry.section == "decisions":  # its table would be a stored policy
        return
    if (table := fields.get("probs") or fields.get("functable")) is None:
        if "equation" in fields:
            what = f"{entry.name} has an equation and no table"
            raise unsupported(fields["equation"], what, "In Netica, use Equation to Table.")
        raise label.error("bad-distribution", f"{entry.name} has no table.")
    cells = cells_in(Node(table.value.replace(",", " "), table.source, table.mark))
    if "@" in table.value or "*" in table.value:
        cell = next(c for c in Node(cells, table.source) if "@" in c.value or "*" in c.value)
        raise unsupported(cell, f"The table of {entry.name} has {cell.value} in place of a value")
    if entry.section == "utilities" or ("probs" in fields and "#" not in table.value):
        builder.table(entry, cells)
    else:
        builder.by_case(entry, "equals", _outcomes(cells, entry, _levels(fields)))


def _outcomes(cells: Words, entry: Entry, levels: list[Node]) -> Words:
    """A function's result is a state, `#position`, or a number that lies in a state."""
    names = {f"#{i}": state.value for i, state in enumerate(entry.states)}
    ends = pairwise(float(level.value) for level in levels)
    spans = sorted((min(pair), max(pair), i) for i, pair in enumerate(ends))
    for cell in filter(NUMBER.fullmatch, set(cells)):
        after = bisect_left(spans, (number := float(cell),))
        # A level belongs to the state above it, unless it has one to itself.
        for low, high, i in spans[max(after - 1, 0) : after + 1]:
            if low <= number <= high:
                names[cell] = entry.states[i].value
    return cells.regrouped([names.get(cell, cell) for cell in cells], cells.positions)
