"""XML as a tree whose elements know their place."""

import re
from collections import Counter
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

from uncertc.compiler.document import Node, Source
from uncertc.compiler.formats.networks.scanning import Words, unsupported
from uncertc.runtime import limits
from uncertc.runtime.errors import ModelError

# The file is text already, and old JavaBayes spells its declaration in a way that XML forbids.
_DECLARATION = re.compile(r"\s*+<\?xml\s[^>]*+>", re.I)
# This one makes an undeclared entity an error even where the file names an outside DTD.
_STANDALONE = '<?xml version="1.0" standalone="yes"?>\n'
# A start tag, or with a group, whatever might hide one.
_OPENING = re.compile(
    r"""<(?:(?![/!?])|(!--.*?-->|!\[CDATA\[.*?]]>|\?.*?\?>|!(?:[^"'>\[]++|"[^"]*+"|'[^']*+')*+))""",
    re.S,
)


class Tree:
    """Tags are in lower case, and have no namespace. Nothing outside the file is ever read."""

    def __init__(self, source: Source) -> None:
        self.source, text = source, source.text
        if declaration := _DECLARATION.match(text):
            text = re.sub(r"\S", " ", declaration[0]) + text[declaration.end() :]
        if "<!ENTITY" in text or "<!ATTLIST" in text:
            _require_modest(text, source)
        try:
            self.root = ElementTree.fromstring(_STANDALONE + text)
        except ElementTree.ParseError as error:
            at = source.offset(error.position[0] - 1, error.position[1])
            cause = f"This is not valid XML: {expat.ErrorString(error.code)}."
            early = not text[at:].strip()
            raise source.error("syntax", "The file ends early." if early else cause, at) from None
        starts = [match.start() for match in _OPENING.finditer(text) if not match.lastindex]
        self.marks = dict(zip(self.root.iter(), starts, strict=True))
        plain = {tag: tag.rpartition("}")[2].lower() for tag in {e.tag for e in self.marks}}
        for element in self.marks:
            element.tag = plain[element.tag]

    def at(self, element: Element) -> Node:
        return Node("", self.source, self.marks[element])

    def optional(self, element: Element, tag: str) -> Element | None:
        if len(found := element.findall(tag)) > 1:
            message = f"This <{element.tag}> has a second <{tag}>."
            raise self.at(found[1]).error("duplicate-key", message)
        return found[0] if found else None

    def child(self, element: Element, tag: str) -> Element:
        if (found := self.optional(element, tag)) is None:
            raise self.at(element).error("missing-key", f"This <{element.tag}> has no <{tag}>.")
        return found

    def content(self, element: Element) -> Node:
        if len(element):
            raise self.stranger(element, element[0])
        return Node((element.text or "").strip(), self.source, self.marks[element])

    def words(self, element: Element) -> Words:
        """After a comment or an entity among them, their places fall a little short."""
        if len(element):
            raise self.stranger(element, element[0])
        return Words(element.text or "", self.source.text.find(">", self.marks[element]) + 1)

    def stranger(self, element: Element, child: Element) -> ModelError:
        return unsupported(self.at(child), f"This <{element.tag}> holds an element <{child.tag}>")


class _PastTheDoctype(Exception):
    pass


def _require_modest(text: str, source: Source) -> None:
    """A DTD may declare only plain text, and only so much of it."""
    parser, room = expat.ParserCreate(), limits.ENTITY_CHARACTERS
    uses = Counter(re.findall(r"[&<][^\s&;<>/]++", text))  # of each entity, and of each tag

    def here() -> Node:
        at = source.offset(parser.CurrentLineNumber - 1, parser.CurrentColumnNumber)
        return Node("", source, at)

    def grow(size: int) -> None:
        nonlocal room
        if (room := room - size) < 0:
            message = (
                "With this declaration the DTD adds more than the limit of "
                f"{limits.ENTITY_CHARACTERS:,} characters. Write the text where it is used."
            )
            raise here().error("too-large", message)

    def entity(name: str, parameter: bool, value: str | None, *_: Any) -> None:
        if value is None:
            raise unsupported(here(), f"The XML entity {name} lies outside the file")
        if parameter or "&" in value or "<" in value:
            raise unsupported(here(), f"The XML entity {name} stands for markup or other entities")
        grow(len(value) * uses[f"&{name}"])

    def attribute(tag: str, name: str, kind: str, default: str | None, *_: Any) -> None:
        if default is not None:
            grow((len(name) + len(default)) * uses[f"<{tag}"])

    def stop(*_: Any) -> None:
        raise _PastTheDoctype

    parser.EntityDeclHandler, parser.AttlistDeclHandler = entity, attribute
    parser.StartElementHandler = stop
    with suppress(_PastTheDoctype, expat.ExpatError):  # the real parse reports it
        parser.Parse(_STANDALONE + text, True)
