"""jsonschema, shown only the parts of a document that a quick test cannot vouch for."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

Test = Callable[[Any], bool]

_IS_TEXT: Test = type.__instancecheck__.__get__(str)  # runs no Python code
_NOTES = {"title", "description"}
_UNDERSTOOD = {
    *("type", "enum", "const", "properties", "additionalProperties", "required", "minProperties"),
    *("items", "minItems", "maxItems"),
}


class Validator:
    """For a schema without references. jsonschema takes longer to import than a model to load."""

    def __init__(self, schema: Any) -> None:
        self._schema = schema
        self._fits = quick_test(schema)

    def errors(self, value: Any) -> Iterator[Any]:
        return iter(()) if self._fits(value) else self._thorough.iter_errors(value)

    @cached_property
    def _thorough(self) -> Any:
        from jsonschema import Draft202012Validator, validators

        def skipping(keyword: str, kind: type) -> Any:
            standard = Draft202012Validator.VALIDATORS[keyword]

            def validate(validator: Any, entry: Any, instance: Any, schema: Any) -> Iterator[Any]:
                if not isinstance(entry, dict) or not isinstance(instance, kind):
                    yield from standard(validator, entry, instance, schema)
                    return
                fits, named = quick_test(entry), schema.get("properties", ())
                pairs: Any = instance.items() if isinstance(instance, dict) else instance
                for step, item in pairs if kind is dict else enumerate(pairs):
                    if step not in named and not fits(item):
                        yield from validator.descend(item, entry, path=step)

            return validate

        kinds = {"items": list, "additionalProperties": dict}
        extend: Any = validators.extend
        keywords = {keyword: skipping(keyword, kind) for keyword, kind in kinds.items()}
        return extend(Draft202012Validator, keywords)(self._schema)


def quick_test(schema: Any) -> Test:
    """True only of what is valid, in a document whose scalars are all text."""
    if schema is False or (schema is not True and schema.keys() - _NOTES - _UNDERSTOOD):
        return lambda value: False
    if schema is True or schema.keys() <= _NOTES:
        return lambda value: True
    choices = [[schema["const"]]] if "const" in schema else []
    choices += [schema["enum"]] if "enum" in schema else []
    text, listed, keyed = (_allows(schema, kind) for kind in ("string", "array", "object"))
    if choices:
        return lambda value: text and type(value) is str and all(value in c for c in choices)
    item, other = (quick_test(schema.get(key, True)) for key in ("items", "additionalProperties"))
    named = {key: quick_test(part) for key, part in schema.get("properties", {}).items()}
    fewest, most = schema.get("minItems", 0), schema.get("maxItems", math.inf)
    required, fewest_keys = set(schema.get("required", ())), schema.get("minProperties", 0)
    any_item = "items" not in schema
    any_entry = not named and "additionalProperties" not in schema

    def fits(value: Any) -> bool:
        if isinstance(value, str):
            return text
        if isinstance(value, list):
            return listed and fewest <= len(value) <= most and (any_item or all(map(item, value)))
        if not (keyed and isinstance(value, dict) and len(value) >= fewest_keys):
            return False
        for key, entry in () if any_entry else value.items():
            if not named.get(key, other)(entry):
                return False
        return not required or value.keys() >= required

    return _IS_TEXT if text and not (listed or keyed) else fits


def _allows(schema: Any, kind: str) -> bool:
    return kind in schema.get("type", kind)  # a name or a list of them, and none is part of another
