"""Checking a document's structure against the JSON Schema of its kind."""

import json
import re
from collections.abc import Collection
from functools import cache, reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

from uncertc import schemas
from uncertc.compiler.document import BROKEN, Node, quoted
from uncertc.compiler.names import fold, respell_keys, unknown
from uncertc.compiler.problems import Problems
from uncertc.compiler.validation import Validator
from uncertc.runtime import limits
from uncertc.runtime.errors import ModelError

if TYPE_CHECKING:
    from jsonschema import ValidationError

_OTHER_TOOLS = {  # words that people bring with them
    **dict.fromkeys(("values", "outcomes", "levels", "domain"), "states"),
    **dict.fromkeys(("cpt", "cpd", "probs", "probabilities"), "table"),
    **dict.fromkeys(("prob", "probability", "prior"), "p"),
    **{"trimf": "triangle", "trapmf": "trapezoid", "gaussmf": "gaussian", "gbellmf": "bell"},
    **{"parents": "given", "nodes": "variables", "description": "about", "version": "uncertc"},
}
_TYPE_WORDS = {"object": "a mapping", "array": "a list", "string": "a single value"}


@cache
def _file(name: str) -> Any:
    return json.loads((Path(schemas.__file__).parent / name).read_text(encoding="utf-8"))


def kinds() -> list[str]:
    return list(_file("model.json")["properties"]["kind"]["enum"])


def lowering_of(kind: str) -> str:
    return str(_file(f"{kind}.json")["x-lowering"])


def _inlined(schema: Any, files: tuple[str, ...], whole: bool) -> Any:
    """`schema` without references. Unless `whole`, it leaves table cells to the lowering.

    `files` are those that led here. The first to define a dynamic anchor supplies it.
    """
    if isinstance(schema, list):
        return [_inlined(item, files, whole) for item in schema]
    if not isinstance(schema, dict):
        return schema
    left = () if whole else schema.get("x-checked-by-compiler", ())
    own = {
        key: _inlined(value, files, whole)
        for key, value in schema.items()
        if not key.startswith(("$", "x-")) and key not in left
    }
    if name := schema.get("$dynamicRef", "").removeprefix("#"):
        file = next(file for file in files if name in _file(file).get("$defs", ()))
        schema = {"$ref": f"{file}#/$defs/{name}"}
    if "$ref" not in schema:
        return own
    other, _, pointer = schema["$ref"].partition("#")
    files = (*files, other) if other else files
    target = _file(files[-1])
    for step in pointer.split("/")[1:]:
        target = target[step]
    return _inlined(target, files, whole) | own


def self_contained() -> dict[str, Any]:
    """The schema of every kind of model, in one piece."""
    entry = _file("model.json")
    return {"$schema": entry["$schema"], **_inlined(entry, ("model.json",), whole=True)}


@cache
def _validator(reference: str) -> Validator:
    return Validator(_inlined({"$ref": reference}, (), whole=False))


def check(root: Node, reference: str, problems: Problems) -> None:
    """Report what does not fit, and mark it BROKEN so that lowering can check the rest."""
    faults, mismatches = [], 0
    for error in _validator(reference).errors(root.value):
        if error.instance is not BROKEN:
            faults.append((reduce(Node.child, error.absolute_path, root), error))
            mismatches += error.validator not in ("additionalProperties", "required")
            if mismatches > limits.REPORTED_ERRORS:
                break
    strange: Any = [(n, e.schema) for n, e in faults if e.validator == "additionalProperties"]
    if sum(respell_keys(node, schema["properties"]) for node, schema in strange):
        check(root, reference, problems)  # what is under those keys is still unchecked
        return
    faults.sort(key=lambda fault: fault[1].validator != "additionalProperties")
    for node, error in faults:
        with problems:
            _report(node, error, problems)


def _report(node: Node, error: "ValidationError", problems: Problems) -> None:
    schema: Any = error.schema
    if error.validator == "additionalProperties":
        for key in [key for key in node.value if key not in schema["properties"]]:
            with problems:
                raise _unknown_key(node, key, schema["properties"])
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


def _unknown_key(node: Node, key: str, known: Collection[str]) -> ModelError:
    what, label = f"a key of {_title(node)}", node.key(key)
    if (meant := _OTHER_TOOLS.get(fold(key))) in known:
        fault = label.error("unknown-key", f"{quoted(key)} is not {what}.", suggestion=meant)
    else:
        fault = unknown(label, key, what, known, code="unknown-key")
    if meant := fault.diagnostics[0].suggestion:
        node.value.setdefault(meant, BROKEN)  # it is not missing as well
    return fault


def _title(node: Node) -> str:
    return node.path or "the model"


def _mismatch(node: Node, error: "ValidationError") -> str:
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
