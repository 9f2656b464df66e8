"""UAI, the format of the inference competitions, with the evidence file beside it."""

import re
from pathlib import Path

from uncertc.compiler.document import Node, Source
from uncertc.compiler.formats import read_source
from uncertc.compiler.formats.networks.builder import Builder, Entry
from uncertc.compiler.formats.networks.scanning import END, Scanner, Words, unsupported
from uncertc.compiler.problems import Problems

_COMMENT = re.compile(r"(#[^\n]*)")
_TYPE = re.compile(r"\s*+(BAYES|MARKOV)\b", re.I)
_COUNT = re.compile(r"\s*+([0-9]{1,9})(?!\S)")
_REMARK = re.compile(r" {3}# \S")
_AGRUM_TABLES = re.compile(r"\n(?:\n\n[0-9]++(?:\n (?: \S++)++ ?+)++)++\s*+")


def read(source: Source, problems: Problems) -> Node:
    scanner, builder = _scanner(source), Builder(source, problems)
    if (kind := scanner.expect(_TYPE, "BAYES"))[1].upper() == "MARKOV":
        raise unsupported(scanner.node(kind, 1), "This is a Markov network")
    for v in range(_count(scanner, "the number of variables").value):
        size = _count(scanner, f"the number of states of variable {v}")
        label = Node(str(v), source, size.mark)
        builder.declare(label, builder.numbered(size.value, label))
    scopes = [_scope(scanner) for _ in range(_count(scanner, "the number of tables").value)]
    _require_child_last(scopes)
    for *parents, child in scopes:
        cells = _table(scanner)
        with problems:
            builder.table(entry := builder.define(child, parents), cells)
            _require_no_zero_row(entry, cells)
    scanner.expect(END, "the end of the file")
    _require_standard_order([scope[-1] for scope in scopes], builder)
    root = builder.document()
    if evidence := _evidence(Path(source.file), builder):
        root.value["evidence"] = evidence
    return root


def _scanner(source: Source) -> Scanner:
    return Scanner(source, "UAI", _COMMENT if "#" in source.text else None)


def _count(scanner: Scanner, what: str) -> Node:
    match = scanner.expect(_COUNT, what)
    return Node(int(match[1]), scanner.source, match.start(1))


def _index(scanner: Scanner, what: str) -> Node:
    """Variables and states are named by their positions."""
    node = _count(scanner, what)
    return Node(str(node.value), node.source, node.mark)


def _scope(scanner: Scanner) -> list[Node]:
    if not (size := _count(scanner, "the number of variables in a table")).value:
        raise unsupported(size, "This is a table over no variable")
    return [_index(scanner, "the number of a variable") for _ in range(size.value)]


def _table(scanner: Scanner) -> Words:
    size = _count(scanner, "the number of entries in a table").value
    match = scanner.expect(re.compile(rf"(?:\s++\S++){{{size}}}+"), f"{size:,} numbers")
    return Words(match[0], match.start())


def _require_no_zero_row(entry: Entry, cells: Words) -> None:
    width = len(entry.states)
    for start in range(0, len(cells), width):
        if not "".join(cells[start : start + width]).strip("0."):
            at = Node(cells, entry.label.source).child(start)
            what = f"Variable {entry.name} has a row of zeros, as when evidence is folded into it"
            raise unsupported(at, what)


def _require_child_last(scopes: list[list[Node]]) -> None:
    firsts, lasts = ({scope[end].value for scope in scopes} for end in (0, -1))
    if len(lasts) < len(firsts) == len(scopes):
        at = next(scope[0] for scope in scopes if len(scope) > 1)
        raise unsupported(at, "The child comes first in each scope, and not last")


def _require_standard_order(children: list[Node], builder: Builder) -> None:
    """aGrUM's order only permutes whole rows, so nothing but its comments and spacing can tell."""
    if (crossed := builder.crossed()) is None:
        return
    text = builder.source.text
    commented = all(_REMARK.match(text, child.mark + len(child.value)) for child in children)
    if commented or _AGRUM_TABLES.fullmatch(text, text.find("\n", children[-1].mark)):
        sign = "comments" if commented else "spacing"
        what = f"By its {sign} this is aGrUM's order, with the first parent fastest"
        advice = (
            "Save it from aGrUM as BIFXML. If the order is the standard one, delete any comments, "
            "and the blank lines before the first table."
        )
        raise unsupported(next(c for c in children if c.value == crossed.name), what, advice)


def _evidence(model: Path, builder: Builder) -> dict[str, str]:
    name = model.stem if model.suffix.lower() == ".gz" else model.name
    paths = (model.with_name(name + suffix) for suffix in (".evid", ".evid.gz"))
    if (path := next(filter(Path.exists, paths), None)) is None:
        return {}
    scanner, evidence = _scanner(read_source(path)), dict[str, str]()
    if not (words := scanner.text.split()):
        return {}
    count = _count(scanner, "the number of observed variables")
    if len(words) != 1 + 2 * count.value:  # the older form starts with a number of samples
        if count.value != 1:
            message = (
                f"This does not list {count.value} pairs of a variable and its state. A file of "
                "several samples cannot be imported."
            )
            raise count.error("syntax", message)
        count = _count(scanner, "the number of observed variables")
    for _ in range(count.value):
        entry = builder.find(label := _index(scanner, "the number of a variable"))
        if (state := _count(scanner, "the number of a state")).value >= len(entry.states):
            message = f"Variable {entry.name} has the states 0 to {len(entry.states) - 1}."
            raise state.error("unknown-name", message)
        if evidence.setdefault(entry.name, str(state.value)) != str(state.value):
            raise label.error("duplicate-key", f"There is already evidence on {entry.name}.")
    scanner.expect(END, "the end of the file")
    return evidence
