"""Validation by two libraries: jsonschema-rs vouches quickly, and jsonschema explains the rest."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import jsonschema_rs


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


def quick_test(schema: Any) -> Callable[[Any], bool]:
    """True only of what is valid."""
    is_valid = jsonschema_rs.Draft202012Validator(schema).is_valid

    def fits(value: Any) -> bool:
        try:
            return is_valid(value)
        except ValueError:  # NULL and BROKEN are no JSON
            return False

    return fits
