"""A model as the other tools see it: named nodes, each with a full table of decimals."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from functools import cache
from typing import Literal, NamedTuple

from uncertc.compiler.document import Node, quoted
from uncertc.compiler.pipeline import Compiled
from uncertc.compiler.writers.identifiers import respelt
from uncertc.compiler.writers.notes import left_out, listing
from uncertc.compiler.writers.numerals import DOUBLE_DIGITS, portable, spelt
from uncertc.compiler.writers.refusals import tabular
from uncertc.compiler.writers.reordering import padding_notes
from uncertc.runtime import limits
from uncertc.runtime.discrete.model import Conditional, JointTable, Network, Utility
from uncertc.runtime.discrete.reorder import reordered
from uncertc.runtime.discrete.views import expanded_table
from uncertc.runtime.errors import UncertcError
from uncertc.runtime.parameters import Binding
from uncertc.runtime.tables import Cell, Table

_COLUMN, _ROW = 160, 100  # between nodes on a drawing


class Format(NamedTuple):
    """What a format can hold."""

    name: str
    fits_name: Callable[[str], object]
    fits_state: Callable[[str], object]
    prose: Callable[[str], str] | None  # a title or description as it can be written
    decisions: bool


class Part(NamedTuple):
    kind: Literal["chance", "decision", "utility"]
    name: str
    title: str
    about: str
    states: Sequence[str]
    parents: Sequence[int]  # for a decision, all that is known by then
    rows: Sequence[Sequence[str]]  # with the last parent fastest; a utility's have one number


class Flat(NamedTuple):
    title: str
    about: str
    parts: Sequence[Part]  # variables and decisions by their numbers, and then utilities
    order: Sequence[int]  # parents before children
    notes: list[str]

    def names(self, positions: Sequence[int]) -> list[str]:
        return [self.parts[i].name for i in positions]

    def places(self) -> dict[int, tuple[int, int]]:
        """Where to draw each part, below its parents, so that an editor does not stack them."""
        depths, filled, places = dict[int, int](), Counter[int](), {}
        for i in self.order:
            depth = depths[i] = max((depths[p] + 1 for p in self.parts[i].parents), default=0)
            places[i] = _COLUMN * filled[depth], _ROW * depth
            filled[depth] += 1
        return places


def flattened(
    compiled: Compiled, binding: Binding, target: Format, observed: Collection[int] = ()
) -> Flat:
    """The format holds the evidence on `observed`."""
    model = tabular(compiled, f"{target.name} cannot hold", target.decisions)
    network, notes = _network(model, binding)
    root, numerals, prose = compiled.document, _Numerals(binding), _Prose(target)
    knows = _known_by_then(getattr(network, "knows", {}))
    utilities: Sequence[Utility] = getattr(network, "utilities", ())
    _require_modest(network, utilities, root)
    old_names = [*network.names, *(utility.name for utility in utilities)]
    names = respelt(old_names, target.fits_name, "v")
    renamed = [f"{quoted(a)} to {b}" for a, b in zip(old_names, names, strict=True) if a != b]
    parts, restated = [], []
    for v, variable in enumerate(network.variables):
        entry = root["decisions" if v in knows else "variables"][variable.name]
        states = respelt(variable.states, target.fits_state, "s")
        changes = (pair for pair in zip(variable.states, states, strict=True) if pair[0] != pair[1])
        restated += [f"{quoted(old)} of {names[v]} to {new}" for old, new in changes]
        head = names[v], *prose.of(entry, variable.name, names[v]), states
        if v in knows:
            parts.append(Part("decision", *head, knows[v], ()))
        else:
            with _blamed_on(entry):
                rows = numerals.rows(expanded_table(network, v, binding), len(states), names[v])
            parts.append(Part("chance", *head, network.distributions[v].parents, rows))
    for utility, name in zip(utilities, names[len(parts) :], strict=True):
        described = prose.of(entry := root["utilities"][utility.name], utility.name, name)
        with _blamed_on(entry):
            rows = numerals.rows(utility.table, 1, name)
        parts.append(Part("utility", name, *described, (), utility.parents, rows))
    title, about = prose.of(root, "the model", "the model")
    notes += [
        *listing(f"Numbers are rounded to {DOUBLE_DIGITS} digits, in", list(numerals.inexact)),
        *listing(f"Names are changed to suit {target.name}", renamed),
        *listing(f"States are changed to suit {target.name}", restated),
        *listing("Cuts are left out, of", [v.name for v in network.variables if v.cuts]),
        *prose.notes(),
        *left_out(compiled, binding, observed),
    ]
    return Flat(
        title, about, parts, [*network.order, *range(len(network.order), len(parts))], notes
    )


def _network(model: Network | JointTable, binding: Binding) -> tuple[Network, list[str]]:
    if isinstance(model, JointTable):
        rebuilt = reordered(model, range(len(model.variables)), binding)
        note = "The joint table is written as the minimal network for the order of its variables."
        return rebuilt.network, [note, *padding_notes(rebuilt)]
    pairs = zip(model.names, model.distributions, strict=True)
    expanded = [name for name, own in pairs if not isinstance(own, Conditional)]
    return model, listing("Gates and noisy variables are expanded to tables", expanded)


def _require_modest(network: Network, utilities: Sequence[Utility], root: Node) -> None:
    """One `else` or one gate can stand for millions of rows, and every one would be written."""
    tables = zip(network.names, network.distributions, network.sizes, strict=True)
    room = limits.EXPORTED_CELLS
    for name, own, width in (*tables, *((utility.name, utility, 1) for utility in utilities)):
        written = len(own.table.cells) if isinstance(own, Conditional | Utility) else 0
        room -= max(math.prod(network.sizes[p] for p in own.parents) * width - written, 0)
        if room < 0 and own.parents:
            message = (
                f"{name} has {len(own.parents):,} parents. With its table in full, the model grows "
                f"by more than the limit of {limits.EXPORTED_CELLS:,} cells. Keep it as YAML, or "
                "put variables between it and its parents."
            )
            section = root["utilities" if isinstance(own, Utility) else "variables"]
            raise section.key(name).error("too-large", message)


@contextmanager
def _blamed_on(entry: Node) -> Iterator[None]:
    try:
        yield
    except UncertcError as error:
        raise error.at(entry.label.place()) from None


def _known_by_then(knows: dict[int, tuple[int, ...]]) -> dict[int, tuple[int, ...]]:
    """Some tools forget whatever has no arc, and only arcs put the decisions in order."""
    known, found = dict[int, None](), {}
    for decision, seen in knows.items():
        known |= dict.fromkeys(seen)
        found[decision] = tuple(known)
        known[decision] = None
    return found


class _Numerals:
    def __init__(self, binding: Binding) -> None:
        self._binding = binding
        self._spelling = cache(self._spell)
        self.inexact: dict[str, None] = {}

    def rows(self, table: Table, width: int, name: str) -> list[list[str]]:
        cells = [self._spelling(cell) for cell in table.cells]
        if not all(exact for _, exact in cells):
            self.inexact[name] = None
        return [[cells[i][0] for i in row] for row in table.layout.reshape(-1, width).tolist()]

    def _spell(self, cell: Cell) -> tuple[str, bool]:
        if isinstance(cell, str):
            return spelt(Decimal(cell)), True
        decimal, is_exact = portable(self._binding.value(cell))
        return spelt(decimal), is_exact


class _Prose:
    def __init__(self, target: Format) -> None:
        self._target = target
        self._changed: list[str] = []

    def of(self, entry: Node, name: str, new_name: str) -> tuple[str, str]:
        """Its title and its description. A name that was changed lives on as the title."""
        title, about = entry.text("title").strip(), entry.text("about").strip()
        write = self._target.prose or (lambda text: "")
        if (write(title), write(about)) != (title, about):
            self._changed.append(name)
        return write(title or (name if name != new_name else "")), write(about)

    def notes(self) -> list[str]:
        fate = "lose characters that cannot be written" if self._target.prose else "are left out"
        return listing(f"Titles and descriptions {fate}, for", self._changed)
