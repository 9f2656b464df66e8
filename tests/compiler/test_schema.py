"""The schema that editors are given."""

import copy
import json
import random
import re

import pytest
import yaml
from jsonschema import Draft202012Validator
from support import FIXTURES, ROOT

import uncertc
from uncertc.compiler.validation import Validator

SCHEMA = uncertc.schema()


def test_it_is_valid_and_self_contained():
    Draft202012Validator.check_schema(SCHEMA)
    assert re.findall(r'"(\$\w+)":', json.dumps(SCHEMA)) == ["$schema"]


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


class CoreLoader(yaml.SafeLoader):
    """The types of YAML 1.2's core schema. Here `yes` and `1:30` are text, and `2e-3` is not."""

    yaml_implicit_resolvers = {}  # noqa: RUF012


for tag, pattern, construct in [
    ("null", "null|Null|NULL|~|", lambda text: None),
    ("bool", "true|True|TRUE|false|False|FALSE", lambda text: text.lower() == "true"),
    ("int", "[-+]?[0-9]+", int),
    ("float", r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?", float),
    ("merge", "<<", str),
]:
    name = f"tag:yaml.org,2002:{tag}"
    CoreLoader.add_implicit_resolver(name, re.compile(rf"(?:{pattern})\Z"), None)
    CoreLoader.add_constructor(name, lambda _, node, construct=construct: construct(node.value))


def as_an_editor_types_it(text):
    return json.loads(json.dumps(yaml.load(text, CoreLoader)))


def test_the_editor_s_types():
    typed = as_an_editor_types_it("{1: [yes, 1:30, 2e-3, 010, True, ~, '1'], <<: {a: 1/3}}")
    assert typed == {"1": ["yes", "1:30", 0.002, 10, True, None, "1"], "a": "1/3"}


@pytest.mark.parametrize(
    "path", [*uncertc.examples().values(), *FIXTURES.glob("right/*")], ids=lambda p: p.stem
)
def test_it_accepts_models_as_an_editor_types_them(path):
    typed = as_an_editor_types_it(path.read_text("utf-8"))
    assert list(Draft202012Validator(SCHEMA).iter_errors(typed)) == []


def test_the_hook_picks_models():
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text("utf-8"))
    picked = ["models/a.yaml", "x/models/y/a.yml.gz", "a.BIF", "x/a.fll", "a.dnet"]
    others = [".pre-commit-config.yaml", "mymodels/a.yaml", "models/a.csv", "pom.xml"]
    assert [path for path in picked + others if re.search(hook["files"], path)] == picked


@pytest.mark.parametrize(
    "variable",
    [
        {"tabel": {}},
        {"p": [[0.5]]},
        {"table": {"x": {"y": []}}},
        {"states": []},
        {"normal": {"mean": 0, "sdev": 1}},
        {"normal": [{"mean": 0}]},
        {"equals": [[1]]},
        {"noisy_max": {"leak": [1, 0]}},
    ],
)
def test_it_rejects_what_cannot_be_a_variable(variable):
    document = {"uncertc": 1, "kind": "network", "variables": {"A": variable}}
    assert not Draft202012Validator(SCHEMA).is_valid(document)


@pytest.mark.parametrize("name", ["airport", "cart", "golf", "stopping-distance", "umbrella"])
def test_the_quick_test_hides_no_fault(name):
    model = yaml.load(uncertc.examples()[name].read_text("utf-8"), yaml.CBaseLoader)
    schema = SCHEMA["allOf"][SCHEMA["properties"]["kind"]["enum"].index(model["kind"])]["then"]
    ours, plain, rng = Validator(schema), Draft202012Validator(schema), random.Random(name)
    refused = 0
    for _ in range(25):
        garbled = part = copy.deepcopy(model)
        while True:
            step = rng.choice(list(part) if isinstance(part, dict) else range(len(part)))
            if isinstance(part[step], str) or not part[step] or rng.random() < 0.3:
                break
            part = part[step]
        part[step] = rng.choice(["x", [], {}, ["x"] * 5, [["x"]], {"x": "1"}])
        found, due = (
            sorted(f"{e.json_path} {e.validator}" for e in errors)
            for errors in (ours.errors(garbled), plain.iter_errors(garbled))
        )
        assert found == due
        refused += bool(due)
    assert refused > 5
