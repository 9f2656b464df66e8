"""XDSL, the format of GeNIe and SMILE."""

import re
from decimal import Context, Decimal, localcontext
from xml.etree.ElementTree import Element

from uncertc.compiler.document import Map, Node, Source, quoted
from uncertc.compiler.formats.networks.builder import Builder, Entry, Section
from uncertc.compiler.formats.networks.cells import require_numbers
from uncertc.compiler.formats.networks.elements import Tree
from uncertc.compiler.formats.networks.scanning import Words, unsupported
from uncertc.compiler.problems import Problems
from uncertc.runtime import limits

_SECTIONS: dict[str, Section] = {
    **dict.fromkeys(("cpt", "deterministic", "noisymax"), "variables"),
    "decision": "decisions",
    "utility": "utilities",
}
_TABLES = {
    "cpt": "probabilities",
    "deterministic": "resultingstates",
    "noisymax": "parameters",
    "utility": "utilities",
}
_PLAIN_NAME = re.compile(r"(?!(?:and|or|not)$)\w+")


def read(source: Source, problems: Problems) -> Node:
    tree, builder = Tree(source), Builder(source, problems)
    if (root := tree.root).tag != "smile":
        raise unsupported(tree.at(root), f"This XML is a <{root.tag}> and not a <smile>")
    if (dynamic := root.find("dynamic")) is not None:
        raise unsupported(tree.at(dynamic), "This is a dynamic network")
    genie = next(root.iter("genie"), Element("genie"))
    shown = {node.get("id"): node for node in genie.iter("node")}  # submodels only group them
    section = tree.child(root, "nodes")
    nodes = [node for node in section if node.tag != "mau"]
    for node in nodes:
        with problems:
            _declare(tree, node, shown.get(node.get("id"), node), builder)
    problems.stop_if_any()
    weights = _weights(tree, section.findall("mau"), builder)
    for node in nodes:
        with problems:
            _define(tree, node, weights, builder)
    if genie.get("app", "").startswith("aGrUM") and (crossed := builder.crossed()):
        what = f"aGrUM wrote this file, so the table of {crossed.name} has the first parent fastest"
        advice = "Save it from aGrUM as BIFXML or, if the order is GeNIe's, delete `app` here."
        raise unsupported(tree.at(genie), what, advice)
    return builder.document(genie.get("name") or root.get("id", ""), _text(genie, "comment"))


def _text(element: Element, tag: str) -> str:
    return element.findtext(tag, "").replace("\\n", "\n")


def _name(tree: Tree, element: Element) -> Node:
    return Node(element.get("id", ""), tree.source, tree.marks[element])


def _parents(tree: Tree, node: Element) -> list[Node]:
    if (parents := tree.optional(node, "parents")) is None:
        return []
    text = tree.content(parents)
    return [Node(name, text.source, text.mark) for name in text.value.split()]


def _declare(tree: Tree, node: Element, shown: Element, builder: Builder) -> None:
    label = _name(tree, node)
    if node.tag not in _SECTIONS:
        raise unsupported(label, f"{label.value} is a node of type <{node.tag}>")
    if node.get("dynamic"):
        raise unsupported(label, f"{label.value} is a node of a dynamic network")
    states = [_name(tree, state) for state in node.findall("state")]
    if not any(state.value for state in states):
        states = builder.numbered(len(states), label)
    # GeNIe lists the states of a noisy-MAX from the highest down.
    graded = node.tag == "noisymax" and bool(_parents(tree, node))
    title, about = _text(shown, "name"), _text(shown, "comment")
    builder.declare(label, states, _SECTIONS[node.tag], title, about, reverse=graded)


def _define(tree: Tree, node: Element, weights: dict[str, Decimal], builder: Builder) -> None:
    entry = builder.define(_name(tree, node), _parents(tree, node))
    if node.tag == "decision":
        return
    cells = tree.words(tree.child(node, _TABLES[node.tag]))
    if node.tag == "deterministic":
        builder.by_case(entry, "equals", cells)
    elif entry.reversed:
        _noisy_max(tree, node, entry)
    elif (weight := weights.get(entry.name, 1)) != 1:
        require_numbers(cells, tree.source)
        scaled = cells.regrouped([f"{weight} * {cell}" for cell in cells], cells.positions)
        builder.by_case(entry, "table", scaled)
    else:
        builder.table(entry, cells)


def _weights(tree: Tree, sums: list[Element], builder: Builder) -> dict[str, Decimal]:
    """What each utility is multiplied by, on its way through the weighted sums above it."""
    earlier = {name for name, entry in builder.entries.items() if entry.section == "utilities"}
    terms: list[tuple[str, str, Decimal]] = []
    for node in sums:
        name, parents = node.get("id", ""), _parents(tree, node)
        if (expression := node.find("expression")) is not None:
            raise unsupported(tree.at(expression), f"{name} combines utilities by an expression")
        if name in earlier or name in builder.entries:
            raise tree.at(node).error("duplicate-name", f"{quoted(name)} is declared twice.")
        if other := next((parent for parent in parents if parent.value not in earlier), None):
            raise unsupported(other, f"{name} depends on something other than an earlier utility")
        cells = _numbers(tree, tree.child(node, "weights"), len(parents))
        terms += [(name, p.value, Decimal(cell)) for p, cell in zip(parents, cells, strict=True)]
        earlier.add(name)
    weights: dict[str, Decimal] = {}
    with localcontext(Context(limits.NUMBER_CHARACTERS, traps=[])):  # the lowering refuses more
        for name, part, weight in reversed(terms):
            weights[part] = weights.get(part, 0) + weights.get(name, 1) * weight
    return weights


def _numbers(tree: Tree, element: Element, count: int) -> Words:
    require_numbers(cells := tree.words(element), tree.source)
    if len(cells) != count:
        message = f"<{element.tag}> has {len(cells):,} entries, but needs {count:,}."
        raise tree.at(element).error("row-length", message)
    return cells


def _noisy_max(tree: Tree, node: Element, entry: Entry) -> None:
    """`parameters` has a row for each cause, and then one for the leak."""
    causes, width = _causes(tree, node, entry.parents or []), len(entry.states)
    cells = _numbers(tree, tree.child(node, "parameters"), (len(causes) + 1) * width)
    form, rows = Map(), Map()
    form["causes"] = rows
    for start, (cause, weakest) in zip(range(0, len(cells), width), causes, strict=False):
        row = cells[start : start + width][::-1]
        if not (weakest and list(map(float, row)) == [1] + [0] * (width - 1)):
            rows.put(cause, row, cells.marks[start], cells.marks[start])
    form.put("leak", cells[-width:][::-1], cells.marks[-width], cells.marks[-width])
    del entry.body["given"]  # the causes imply it
    if rows:
        entry.put("noisy_max", form, cells.mark)
    else:
        entry.put("p", form["leak"], cells.mark)


def _causes(tree: Tree, node: Element, parents: list[Entry]) -> list[tuple[str, bool]]:
    """Each parent's states in the order of `strengths`, and whether each comes last there."""
    strengths, causes = tree.optional(node, "strengths"), []
    count = sum(len(parent.states) for parent in parents)
    listed = iter(() if strengths is None else _numbers(tree, strengths, count))
    for parent in parents:
        states = {str(i): state.value for i, state in enumerate(parent.states)}
        order = [next(listed, position) for position in states]
        if set(order) != states.keys():
            message = f"<strengths> must list each state of {parent.name} once, by its position."
            raise tree.at(tree.child(node, "strengths")).error("bad-key", message)
        causes += [(f"{_spelt(parent.name)} = {_spelt(states[i])}", i == order[-1]) for i in order]
    return causes


def _spelt(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else f"`{name}`"
