"""The free-text properties of BIF and XMLBIF."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from uncertc.compiler.document import Node
from uncertc.compiler.formats.networks.scanning import unquoted, unsupported

_PARTS = re.compile(r"\s*+([\w-]*+)\s*+(=?)\s*+(.*)", re.S)
_STRING = re.compile(r'".*"', re.S)
_ROLES = {
    **dict.fromkeys(("title", "label"), "title"),
    **dict.fromkeys(("about", "description", "comment", "detailed"), "about"),
    **dict.fromkeys(("position", "software", "explanation", "version", "author"), "ignored"),
    "observed": "observed",
}


class Properties(NamedTuple):
    title: str
    about: str
    finding: Node | None


NO_PROPERTIES = Properties("", "", None)


def read_properties(nodes: Iterable[Node], remarks: bool = False) -> Properties:
    """With `remarks`, text that is not `key = value` is a comment."""
    found: dict[str, str] = {}
    finding = None
    for node in nodes:
        parts = _PARTS.match(text := _bare(node.value))
        assert parts is not None
        key, value = parts[1].lower(), _bare(parts[3])
        if key == "credal-set":
            raise unsupported(node, "This is a credal set")
        if key == "function" and value.lower() in ("max", "plus"):
            raise unsupported(node, f"These rows are the causes of a `function {value}`")
        role = _ROLES.get(key, "")
        if role == "observed":
            finding = node
        elif role and (parts[2] or not remarks or role == "ignored"):
            found.setdefault(role, value)
        elif remarks and not parts[2]:
            found.setdefault("remark", text)
    return Properties(found.get("title", ""), found.get("about", found.get("remark", "")), finding)


def _bare(text: str) -> str:
    return unquoted(text) if _STRING.fullmatch(text := text.strip()) else text
