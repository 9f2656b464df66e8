"""Checking a document's structure against the JSON Schema of its kind."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

from uncertc import schemas
from uncertc.compiler.document import BROKEN, Node, quoted
from uncertc.compiler.names import fold, unknown
from uncertc.compiler.problems import Problems

_OTHER_TOOLS = {  # words that people bring with them
    **dict.fromkeys(("values", "outcomes", "levels", "domain"), "states"),
    **dict.fromkeys(("cpt", "cpd", "probs", "probabilities"), "table"),
    **dict.fromkeys(("prob", "probability", "prior"), "p"),
    **{"parents": "given", "nodes": "variables", "description": "about", "version": "uncertc"},
}
_TYPE_WORDS = {"object": "a mapping", "array": "a list", "string": "a single value"}


@cache
def _file(name: str) -> Any:
    return json.loads((Path(schemas.__file__).parent / name).read_text(encoding="utf-8"))


def _inlined(schema: Any, file: str, whole: bool) -> Any:
    """`schema` without references. Unless `whole`, it leaves table cells to the lowering."""
    if isinstance(schema, list):
        return [_inlined(item, file, whole) for item in schema]
    if not isinstance(schema, dict):
        return schema
    dropped = {"$ref", "$defs", "$schema", "x-checked-by-compiler"}
    if not whole:
        dropped.update(schema.get("x-checked-by-compiler", ()), ["description"])
    own = {key: _inlined(value, file, whole) for key, value in schema.items() if key not in dropped}
    if "$ref" not in schema:
        return own
    other, _, pointer = schema["$ref"].partition("#")
    target = _file(other or file)
    for step in pointer.split("/")[1:]:
        target = target[step]
    return _inlined(target, other or file, whole) | own


def self_contained() -> dict[str, Any]:
    """The schema of every kind of model, in one piece."""
    entry = _file("model.json")
    return {"$schema": entry["$schema"], **_inlined(entry, "model.json", whole=True)}


@cache
def _validator(reference: str) -> Draft202012Validator:
    return Draft202012Validator(_inlined({"$ref": reference}, "", whole=False))


def check(root: Node, reference: str, problems: Problems) -> None:
    """Report what does not fit, and mark it BROKEN so that lowering can check the rest."""
    faults = []
    for error in _validator(reference).iter_errors(root.value):
        if error.instance is not BROKEN:
            node = root
            for step in error.absolute_path:
                node = node.child(step)
            faults.append((node, error))
    faults.sort(key=lambda fault: fault[1].validator != "additionalProperties")
    for node, error in faults:
        with problems:
            _report(node, error, problems)


def _report(node: Node, error: ValidationError, problems: Problems) -> None:
    schema: Any = error.schema
    if error.validator == "additionalProperties":
        for key in [key for key in node.value if key not in schema["properties"]]:
            what, label = f"a key of {_title(node)}", node.key(key)
            if (meant := _OTHER_TOOLS.get(fold(key))) in schema["properties"]:
                fault = label.error(
                    "unknown-key", f"{quoted(key)} is not {what}.", suggestion=meant
                )
            else:
                fault = unknown(label, key, what, schema["properties"], code="unknown-key")
            problems.add(fault)
            if meant := fault.diagnostics[0].suggestion:
                node.value.setdefault(meant, BROKEN)
    elif error.validator == "required":
        for key in [key for key in schema["required"] if key not in node.value]:
            node.value[key] = BROKEN
            problems.add(
                node.label.error(
                    "missing-key", f"The key {quoted(key)} is missing from {_title(node)}."
                )
            )
    else:
        if node.parent is not None:
            node.parent.value[node.step] = BROKEN
        raise node.error("wrong-type", _mismatch(node, error))


def _title(node: Node) -> str:
    return node.path or "the model"


def _mismatch(node: Node, error: ValidationError) -> str:
    wanted: Any = error.validator_value
    if error.validator == "type":
        words = [word for kind, word in _TYPE_WORDS.items() if kind in wanted]
        found = {dict: "a mapping", list: "a list"}
        what = next((word for kind, word in found.items() if isinstance(node.value, kind)), None)
        message = f"{_title(node)} must be {' or '.join(words)}, not {what or quoted(node.value)}."
        return message + (f" Write [{node.value}]." if wanted == "array" and not what else "")
    if error.validator in ("minItems", "maxItems", "minProperties"):
        bound = "at most" if error.validator == "maxItems" else "at least"
        entries = "entry" if wanted == 1 else "entries"
        return f"{_title(node)} must have {bound} {wanted} {entries}.{decimal_comma_hint(node)}"
    return f"{_title(node)} is not valid: {error.message}."


def decimal_comma_hint(node: Node) -> str:
    """Advice for a list such as [0,7, 0,3], which is four numbers to YAML."""
    place = node.place()
    if place.line and (
        match := re.search(r"(?<![\d.])(\d+),(\d+)(?![\d.])", (place.source or "")[place.caret :])
    ):
        return f" A comma separates values: write {match[1]}.{match[2]}, not {match[0]}."
    return ""
