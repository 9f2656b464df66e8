"""XMLBIF: version 0.3, with decisions and utilities, and the older dialect of JavaBayes."""

from xml.etree.ElementTree import Element

from uncertc.compiler.document import Map, Node, Source, quoted
from uncertc.compiler.formats.networks.builder import Builder, Section, add_row
from uncertc.compiler.formats.networks.cells import require_numbers
from uncertc.compiler.formats.networks.elements import Tree
from uncertc.compiler.formats.networks.properties import NO_PROPERTIES, Properties, read_properties
from uncertc.compiler.formats.networks.scanning import unsupported
from uncertc.compiler.problems import Problems

_SECTIONS: dict[str, Section] = {
    **dict.fromkeys(("", "nature", "chance", "discrete"), "variables"),
    "decision": "decisions",
    "utility": "utilities",
}
_IN_NETWORK = {"name", "property", "variable", "definition", "probability"}
_IN_DEFINITION = {"for", "given", "table", "entry", "default", "property"}


def read(source: Source, problems: Problems) -> Node:
    tree, builder = Tree(source), Builder(source, problems)
    if (tag := tree.root.tag) != "bif":
        advice = "For GeNIe's format, name the file .xdsl." * (tag == "smile")
        raise unsupported(tree.at(tree.root), f"This XML is a <{tag}> and not a <bif>", advice)
    network = tree.child(tree.root, "network")
    _require_known(tree, network, _IN_NETWORK)
    for variable in network.findall("variable"):
        with problems:
            _declare(tree, variable, builder)
    problems.stop_if_any()
    for definition in network.findall("definition") + network.findall("probability"):
        with problems:
            _define(tree, definition, builder)
    notes = _properties(tree, network)
    return builder.document(notes.title or network.findtext("name", ""), notes.about)


def _require_known(tree: Tree, element: Element, tags: set[str]) -> None:
    for child in element:
        if child.tag not in tags:
            raise tree.stranger(element, child)


def _properties(tree: Tree, element: Element) -> Properties:
    found = element.findall("property")
    return read_properties(map(tree.content, found), remarks=True) if found else NO_PROPERTIES


def _declare(tree: Tree, variable: Element, builder: Builder) -> None:
    label, notes = tree.content(tree.child(variable, "name")), _properties(tree, variable)
    kind = variable.get("TYPE") or variable.get("type") or variable.findtext("type", "")
    if (section := _SECTIONS.get(kind.strip().lower())) is None:
        raise unsupported(label, f"{label.value} is a variable of type {quoted(kind)}")
    states = [tree.content(child) for child in variable if child.tag in ("outcome", "value")]
    entry = builder.declare(label, states, section, notes.title, notes.about)
    if notes.finding:
        builder.skip_finding(entry, notes.finding)


def _define(tree: Tree, definition: Element, builder: Builder) -> None:
    _require_known(tree, definition, _IN_DEFINITION)
    _properties(tree, definition)  # one may mark a feature that has to be refused
    parents = list(map(tree.content, definition.findall("given")))
    entry = builder.define(tree.content(tree.child(definition, "for")), parents)
    if entry.section == "decisions":  # its table would be a stored policy
        return
    if not (cases := definition.findall("entry") + definition.findall("default")):
        cells = tree.words(tree.child(definition, "table"))
        builder.table(entry, cells, child_slowest=definition.tag == "probability")
        return
    if (table := definition.find("table")) is not None:
        raise unsupported(tree.at(table), f"{entry.name} has both a whole table and single rows")
    rows = Map()
    for case in cases:
        key = ", ".join(tree.content(state).value for state in case.findall("value"))
        require_numbers(cells := tree.words(tree.child(case, "table")), tree.source)
        add_row(rows, key if case.tag == "entry" else "else", cells, tree.source, cells.mark)
    builder.keyed(entry, rows, tree.marks[definition])
