"""The `convert` command, its files, and the YAML that it writes."""

import gzip
import json
import random

import pytest
import yaml
from jsonschema import Draft202012Validator
from judge import RandomModel
from support import FIXTURES, child, example, model, network, raised
from typer.testing import CliRunner

import uncertc
from uncertc.cli import app

EDITOR = Draft202012Validator(uncertc.schema())
AWKWARD = [
    *["yes", "No", "on", "true", "TRUE", "null", "~", "010", "10", "1.0", "1.00", "1e3", "0x1F"],
    *["0o7", "1:30", "2024-01-01", ".inf", "<<", "=", "*", "*a", "&a", "!a", "- a", "-", "? a"],
    *["a: b", "a:", "a #b", "#a", "a, b", "[a]", "{a}", "f(x", "'a", '"a"', "a\\b", "%a", "@a"],
    *["`a`", "|", ">", "---", " a", "a ", "a  b", "a\nb", "a b\n\n", "\ta", "a\x85b", "a\u2028b"],
    *["\ufeffa", "a\x00", "a\xa0b", "Cárie", "雨", "🙂", "else", "any", "rest", "evidence", "ask"],
    *["", "long " * 300, "x" * 1500, " indented\n  lines \n", "a b\r\nc"],
]


def run(*arguments):
    return CliRunner().invoke(app, ["convert", *map(str, arguments)])


def written(source, tmp_path, **options):
    source.convert(tmp_path / "out.yaml", **options)
    return (tmp_path / "out.yaml").read_text("utf-8")


def as_text(text):
    return yaml.load(text, yaml.CBaseLoader)


def editor_faults(text):
    return list(EDITOR.iter_errors(json.loads(json.dumps(yaml.load(text, yaml.CSafeLoader)))))


@pytest.mark.parametrize(
    "path", [*uncertc.examples().values(), *FIXTURES.glob("right/*.yaml")], ids=lambda p: p.stem
)
def test_a_model_of_any_kind_keeps_every_word(path, tmp_path):
    text = written(uncertc.load(path), tmp_path)
    assert as_text(text) == as_text(path.read_text("utf-8"))
    assert editor_faults(text) == []
    first = (tmp_path / "out.yaml").rename(tmp_path / "first.yaml")
    assert written(uncertc.load(first), tmp_path) == text


def test_small_tables_are_keyed_and_short_things_take_one_line(tmp_path):
    source = model(
        "network",
        queries=["P(Wet)", {"ask": "P(Rain, Wet)", "expect": {"yes, true": "0.18"}}],
        variables={
            "Rain": {"p": ["20%", "rest"], "states": ["yes", "no"], "given": []},
            "Tap": {"p": "1/3"},
            "Wet": {"given": ["Rain", "Tap"], "table": ["0.90", "9e-1", "0.5", ["0", "1"]]},
            "Slip": {"given": ["Wet"], "equals": ["true", "false"]},
        },
        title="Lawn",
    )
    assert written(source, tmp_path) == (
        "uncertc: 1\nkind: network\ntitle: Lawn\nvariables:\n"
        "  Rain: {states: [yes, no], p: [20%, rest]}\n"
        "  Tap: {p: 1/3}\n"
        "  Wet:\n    given: [Rain, Tap]\n    table:\n"
        "      yes, true: 0.90\n      yes, false: 9e-1\n"
        "      no, true: 0.5\n      no, false: [0, 1]\n"
        "  Slip:\n    given: [Wet]\n    equals: {true: true, false: false}\n"
        "queries:\n- P(Wet)\n- ask: P(Rain, Wet)\n  expect:\n    yes, true: 0.18\n"
    )


def test_joint_temporal_and_utility_lists_are_keyed(tmp_path):
    joint = model("joint", variables={"A": {}, "B": {}}, table=["0.1", "0.2", "0.3", "rest"])
    assert as_text(written(joint, tmp_path))["table"]["false, true"] == "0.3"
    first = {"given": ["Cold"], "table": ["0.2", "0.4"]}
    rain = {"first": first, "given": ["previous.Rain"], "table": ["0.7", "0.3"]}
    chain = model(
        "temporal",
        variables={"Cold": {"p": "0.5"}, "Rain": rain},
        utilities={"Joy": {"given": ["Rain"], "table": ["-1", "2"]}},
        evidence={"Cold": [True, None, False]},
    )
    found = as_text(text := written(chain, tmp_path))
    assert found["variables"]["Rain"]["table"] == {"true": "0.7", "false": "0.3"}
    assert found["variables"]["Rain"]["first"]["table"] == {"true": "0.2", "false": "0.4"}
    assert found["utilities"]["Joy"]["table"] == {"true": "-1", "false": "2"}
    assert "Cold: [true, null, false]" in text


@pytest.mark.parametrize("states", [["a, b", "c"], list(map(str, range(17)))])
def test_a_list_stays_if_it_is_long_or_keys_would_be_ambiguous(states, tmp_path):
    parent, rows = {"states": states, "p": {states[0]: 1}}, ["0.5"] * len(states) ** 2
    source = network(A=parent, B=parent, C={"given": ["A", "B"], "table": rows})
    assert as_text(written(source, tmp_path))["variables"]["C"]["table"] == rows


def test_any_name_reads_back_and_suits_an_editor(tmp_path):
    rng = random.Random(0)
    for name in AWKWARD:
        states = [name, rng.choice([other for other in AWKWARD if other != name])]
        document = {
            "uncertc": "1",
            "kind": "network",
            "title": name,
            "parameters": {name or "b": {"value": "1/4", "about": name}},
            "variables": {
                name: {"about": name, "states": states, "p": ["0.5", "0.5"]},
                "Child": {"given": [name], "table": dict.fromkeys(states, "0.5")},
                "Other": {"p": name if name[:1].isalpha() else "0.5"},
            },
            "evidence": {name: name},
        }
        text = written(uncertc.load(document), tmp_path)
        assert as_text(text) == document, name
        assert editor_faults(text) == [], name
        assert len(yaml.safe_load(text)["variables"]["Child"]["table"]) == 2
        again = uncertc.load(tmp_path / "out.yaml")
        assert again.variables[name].states == tuple(states)
        assert again.solve().value[name][name] == 1


def test_what_a_file_cannot_say_is_refused(tmp_path):
    nullable = {"A": {"states": ["null", "x"], "p": ["0.5", "0.5"]}}
    source = model("network", variables=nullable, evidence={"A": None})
    raised("unsupported", source.convert, tmp_path / "out.yaml")
    raised("unsupported", network(**{"\ud800": {"p": 1}}).convert, tmp_path / "out.yaml")


def test_a_large_part_that_an_anchor_repeats_is_written_once(load, tmp_path):
    row = ", ".join(["0.02"] * 50)
    states = ", ".join(f"s{i}" for i in range(50))
    lines = [f"  A: {{states: &s [{states}], p: &p [{row}]}}", "  B: {states: *s, p: *p}"]
    text = written(load("\n".join(["uncertc: 1\nkind: network\nvariables:", *lines])), tmp_path)
    assert text.count("0.02") == 50
    assert uncertc.load(tmp_path / "out.yaml").solve("P(B = s49)").value == pytest.approx(0.02)


@pytest.mark.parametrize("seed", range(20))
def test_random_models_keep_their_closed_forms(seed, tmp_path):
    source = uncertc.load(RandomModel(seed, joint=seed % 4 == 0, parameters=True).document)
    written(source, tmp_path)
    again = uncertc.load(tmp_path / "out.yaml")
    assert (again.joint(set={"a": "0.9"}) == source.joint(set={"a": "0.9"})).all()


def test_set_changes_the_declared_value(tmp_path):
    notes = example("alarm").convert(tmp_path / "out.yaml", set={"b": "1/3", "e": "0.005"})
    found = as_text((tmp_path / "out.yaml").read_text())["parameters"]
    assert (found["b"]["value"], found["b"]["range"]) == ("1/3", ["0", "1/3"])
    assert (found["e"]["value"], found["e"]["range"]) == ("0.005", ["0", "0.01"])
    assert notes == [
        "A range is widened to hold the new value: b.",
        "Expectations are kept, though they may not hold at the new values.",
        "Comments are left out.",
    ]


def test_notes_go_to_standard_error_and_into_json(tmp_path):
    source, target = uncertc.examples()["alarm"], tmp_path / "alarm.BIF.gz"
    result = run(source, target, "--set", "b=0.5")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "note: Parameters are written at their values: b = 0.5, e = 0.002.\n" in result.stderr
    assert "table 0.5, 0.5;" in gzip.decompress(target.read_bytes()).decode()
    printed = json.loads(run(source, target, "--json").stdout)
    assert printed["file"] == str(target)
    assert "The 13 queries are left out." in printed["notes"]


def test_a_name_in_a_note_cannot_steer_the_terminal(tmp_path):
    network(**{"a\x1b[2J": {"p": "0.5"}}).convert(tmp_path / "in.yaml")
    assert "'a\\x1b[2J' to a_2J" in run(tmp_path / "in.yaml", tmp_path / "out.bif").stderr


@pytest.mark.parametrize(
    ("target", "status", "cause"),
    [
        ("out.txt", 2, "names no format"),
        ("out.dne", 2, "only read"),
        ("missing/out.yaml", 1, "unwritable-file"),
    ],
)
def test_a_wrong_target(target, status, cause, tmp_path):
    result = run(uncertc.examples()["alarm"], tmp_path / target)
    assert (result.exit_code, list(tmp_path.iterdir())) == (status, [])
    assert cause in result.stderr


def test_the_input_as_the_output(tmp_path):
    path = tmp_path / "model.yaml"
    network(A={"p": "0.5"}, B=child("A", "0.9", "0.1")).convert(path)
    before = path.read_bytes()
    assert run(path, path, "--order", "B,A").exit_code == 2
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_munin(corpus, tmp_path):
    source = uncertc.load(corpus / "networks" / "munin.bif.gz")
    assert source.convert(tmp_path / "munin.yaml.gz") == []
    again = uncertc.load(tmp_path / "munin.yaml.gz")
    for ours, theirs in zip(again.runtime.distributions, source.runtime.distributions, strict=True):
        assert ours.table.cells == theirs.table.cells
        assert (ours.table.layout == theirs.table.layout).all()
