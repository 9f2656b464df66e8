"""The one builder of network documents. An importer declares every node, then defines each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from uncertc.compiler.document import Map, Node, Source, quoted
from uncertc.compiler.formats.networks.cells import (
    is_digits,
    is_transposed,
    normalise,
    require_numbers,
    rows_of,
)
from uncertc.compiler.formats.networks.scanning import Words, listed, unsupported
from uncertc.compiler.names import unknown
from uncertc.compiler.ordering import dependency_order
from uncertc.compiler.problems import Problems

Section = Literal["variables", "decisions", "utilities"]


@dataclass(eq=False)
class Entry:
    """A node of the foreign file."""

    label: Node
    section: Section
    states: Sequence[Node]  # in the order that the file's tables use
    body: Map
    parents: list["Entry"] | None = None  # until it is defined
    reversed: bool = False  # the document lists the states the other way round

    @property
    def name(self) -> str:
        return str(self.label.value)

    def put(self, key: str, value: Any, mark: int | None = None) -> None:
        mark = self.label.mark if mark is None else mark
        self.body.put(key, value, mark, mark)


class Builder:
    def __init__(self, source: Source, problems: Problems) -> None:
        self.source, self.problems = source, problems
        self.entries: dict[str, Entry] = {}
        self._room = len(source.text)  # for numbered states

    def declare(
        self,
        label: Node,
        states: Sequence[Node],
        section: Section = "variables",
        title: str = "",
        about: str = "",
        reverse: bool = False,
    ) -> Entry:
        name = label.value
        if not name:
            raise label.error("missing-key", "This node has no name.")
        if name in self.entries:
            raise label.error("duplicate-name", f"{quoted(name)} is declared twice.")
        entry = self.entries[name] = Entry(label, section, states, Map(), reversed=reverse)
        if title or about:
            entry.body.update(_notes(name, title, about))
        if section != "utilities":
            if not states:
                raise label.error("missing-key", f"{quoted(name)} has no states.")
            if blank := next((state for state in states if not state.value), None):
                raise blank.error("missing-key", f"This state of {name} has no name.")
            key = "states" if section == "variables" else "options"
            entry.put(key, listed(states[::-1] if reverse else states))
        return entry

    def numbered(self, count: int, at: Node) -> list[Node]:
        """States named after their positions. A few digits must not claim all the memory."""
        self._room -= count
        if self._room < 0:
            raise at.error("row-length", "The file is too short to have this many states.")
        return [Node(str(i), at.source, at.mark) for i in range(count)]

    def find(self, label: Node) -> Entry:
        if label.value not in self.entries:
            raise unknown(label, label.value, "a variable", self.entries)
        return self.entries[label.value]

    def define(self, label: Node, parents: Sequence[Node]) -> Entry:
        """Give a node its parents. Unless it is a decision, its table comes next."""
        entry = self.find(label)
        if entry.parents is not None:
            raise label.error("duplicate-key", f"{quoted(entry.name)} is defined twice.")
        entry.parents = []
        for node in parents:
            if (parent := self.find(node)).section == "utilities":
                raise unsupported(node, f"{entry.name} depends on the utility {parent.name}")
            entry.parents.append(parent)
        if entry.section != "decisions":
            if parents:
                entry.put("given", listed(parents), label.mark)
        elif known := [node for node in parents if self.find(node).section == "variables"]:
            entry.put("knows", listed(known), label.mark)  # earlier decisions go without saying
        return entry

    def table(
        self, entry: Entry, cells: Words, child_slowest: bool = False, weights: bool = False
    ) -> None:
        """A flat table, with the last parent fastest."""
        if weights or not is_digits(cells.text):
            require_numbers(cells, self.source)
        if entry.section == "utilities":
            self.by_case(entry, "table", cells)
            return
        self._require_size(entry, cells, len(entry.states))
        rows = rows_of(cells, len(entry.states), child_slowest)
        if weights:
            normalise(rows)
        elif entry.parents and is_transposed(cells, rows, child_slowest):
            found, due = ("fastest", "slowest") if child_slowest else ("slowest", "fastest")
            message = (
                f"The table of {entry.name} is in the wrong order. Its rows sum to 1 only if "
                f"{entry.name} varies {found}, and in this format it varies {due}."
            )
            raise self.source.error("row-sum", message, cells.mark)
        self._put_cases(entry, "table" if entry.parents else "p", rows)

    def by_case(self, entry: Entry, key: str, cells: Words) -> None:
        """One utility, or one state, for each case of the parents."""
        self._require_size(entry, cells, 1)
        self._put_cases(entry, key, cells)

    def keyed(self, entry: Entry, rows: Map, mark: int) -> None:
        """Rows by the states of the parents, or under `else`."""
        if not entry.parents and list(rows) in (["else"], [""]):
            (key,) = rows
            entry.put("p", rows[key], rows.marks[key][1])
        else:
            entry.put("table", rows, mark)

    def cuts(self, entry: Entry, levels: Sequence[Node]) -> None:
        """Let numbers be evidence on a variable whose states lie between rising `levels`."""
        if levels and entry.section != "utilities" and len(levels) != len(entry.states) + 1:
            message = f"The {len(entry.states)} states of {entry.name} need one level more."
            raise levels[0].error("row-length", message)
        rising = all(float(low.value) < float(high.value) for low, high in pairwise(levels))
        if entry.section == "variables" and len(levels) > 2 and rising:
            entry.put("cuts", listed(levels[1:-1]))

    def skip_finding(self, entry: Entry, node: Node) -> None:
        """Tools save whatever was last clicked, which is seldom meant as part of the model."""
        message = f"The finding stored on {entry.name} is not applied. Give it as evidence."
        self.problems.warn(node.error("unused", message))

    def crossed(self) -> Entry | None:
        """A node whose table would mean something else if its first parent varied fastest."""
        for entry in self.entries.values():
            if sum(len(parent.states) > 1 for parent in entry.parents or ()) > 1:
                return entry
        return None

    def document(self, title: str = "", about: str = "") -> Node:
        self.problems.stop_if_any()
        for entry in self.entries.values():
            if entry.section != "decisions" and entry.parents is None:
                message = f"{quoted(entry.name)} has no table."
                self.problems.add(entry.label.error("bad-distribution", message))
        self.problems.stop_if_any()
        sections = {"variables": Map(), "decisions": Map(), "utilities": Map()}
        others = [entry for entry in self.entries.values() if entry.section != "decisions"]
        for entry in (*others, *self._decisions()):
            sections[entry.section].put(entry.name, entry.body, entry.label.mark, entry.label.mark)
        if not sections["variables"]:
            raise self.source.error("missing-key", "This file declares no chance variables.", 0)
        root = Map()
        root.update({"uncertc": "1", "kind": "network", **_notes("unknown", title, about)})
        root.update({key: section for key, section in sections.items() if section})
        return Node(root, self.source)

    def _require_size(self, entry: Entry, cells: Words, width: int) -> None:
        size = math.prod(len(parent.states) for parent in entry.parents or ()) * width
        if len(cells) != size:
            needed = f"{size:,}" if size < 10**18 else "far more"
            message = f"The table of {entry.name} has {len(cells):,} entries, but needs {needed}."
            raise self.source.error("row-length", message, cells.mark)

    def _put_cases(self, entry: Entry, key: str, cases: Words) -> None:
        parents = entry.parents or []
        if any(parent.reversed for parent in parents):
            axes = [parent for parent in parents if len(parent.states) > 1]
            places = np.arange(len(cases)).reshape([len(parent.states) for parent in axes])
            flipped = [axis for axis, parent in enumerate(axes) if parent.reversed]
            order = np.flip(places, tuple(flipped)).ravel().tolist()
            cases = cases.regrouped([cases[i] for i in order], [cases.positions[i] for i in order])
        entry.put(key, cases if parents else cases[0], cases.mark)

    def _decisions(self) -> list[Entry]:
        """In an order in which forgetting nothing tells none of them more than the links do."""
        decisions = [entry for entry in self.entries.values() if entry.section == "decisions"]
        if len(decisions) < 2:
            return decisions
        needs = {entry: entry.parents or () for entry in self.entries.values()}
        places = {entry: i for i, entry in enumerate(needs)}
        seen: dict[Entry, int] = {}  # as bits, what it and the decisions above it observe
        depths: dict[Entry, int] = {}  # in decisions
        for entry in dependency_order(needs, lambda entry: entry.label, "variables"):
            decides, seen[entry] = entry.section == "decisions", 0
            depths[entry] = decides + max((depths[p] for p in needs[entry]), default=0)
            for parent in needs[entry]:
                observes = decides and parent.section == "variables"
                seen[entry] |= seen[parent] | observes << places[parent]
        decisions.sort(key=lambda entry: (seen[entry].bit_count(), depths[entry]))
        for first, second in pairwise(decisions):
            if seen[first] & ~seen[second]:
                message = (
                    f"No link puts {first.name} and {second.name} in order, and each knows "
                    "something that the other does not. Add a link from the earlier to the later."
                )
                raise second.label.error("bad-decision", message)
        return decisions


def _notes(name: str, title: str, about: str) -> dict[str, str]:
    """Many tools fill these with `name` where there is nothing to say."""
    notes = {"title": " ".join(title.split()), "about": about.strip()}
    return {key: text for key, text in notes.items() if text not in ("", name)}


def ranges(levels: Sequence[Node]) -> list[Node]:
    """States named after the numbers that they lie between."""
    return [
        Node(f"{low.value} to {high.value}", low.source, low.mark) for low, high in pairwise(levels)
    ]


def add_row(rows: Map, key: str, cells: list[str], source: Source, mark: int) -> None:
    if key in rows:
        raise source.error("duplicate-key", "This row is given twice.", mark)
    rows.put(key, cells, mark, mark)
