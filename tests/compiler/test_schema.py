"""The schema that editors are given."""

import json

import pytest
import yaml
from jsonschema import Draft202012Validator
from support import FIXTURES

import uncertc

SCHEMA = uncertc.schema()


def test_it_is_valid_and_self_contained():
    Draft202012Validator.check_schema(SCHEMA)
    assert "$ref" not in json.dumps(SCHEMA)


def test_every_key_has_a_description():
    def keys(schema):
        if isinstance(schema, dict):
            yield from schema.get("properties", {}).items()
            schema = [value for key, value in schema.items() if key != "if"]
        for part in schema if isinstance(schema, list) else ():
            yield from keys(part)

    found = list(keys(SCHEMA))
    assert {"noisy_or", "leak", "within", "facts"} <= {key for key, _ in found}
    assert [key for key, schema in found if not schema.get("description")] == []


@pytest.mark.parametrize(
    "path", [*uncertc.examples().values(), *FIXTURES.glob("right/*")], ids=lambda p: p.stem
)
def test_it_accepts_models_as_an_editor_types_them(path):
    typed = json.loads(json.dumps(yaml.safe_load(path.read_text())))
    assert list(Draft202012Validator(SCHEMA).iter_errors(typed)) == []


@pytest.mark.parametrize(
    "variable", [{"tabel": {}}, {"p": [[0.5]]}, {"table": {"x": {"y": []}}}, {"states": []}]
)
def test_it_rejects_what_cannot_be_a_variable(variable):
    document = {"uncertc": 1, "kind": "network", "variables": {"A": variable}}
    assert not Draft202012Validator(SCHEMA).is_valid(document)
