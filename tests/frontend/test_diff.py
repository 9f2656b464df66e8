"""`diff`: what changed, and what moved."""

import json

import pytest
from support import child, example, model, network, raised
from typer.testing import CliRunner

import uncertc
from uncertc.cli import app


@pytest.fixture
def edited(load):
    def edited(name, old, new):
        text = uncertc.examples()[name].read_text("utf-8")
        assert old in text
        return example(name).diff(load(text.replace(old, new, 1)))

    return edited


@pytest.mark.parametrize("name", uncertc.examples())
def test_a_model_does_not_differ_from_its_own_rewriting(name, tmp_path):
    example(name).convert(tmp_path / "copy.yaml")
    found = example(name).diff(uncertc.load(tmp_path / "copy.yaml"), tolerance=0)
    assert found.answers and not found.changes and not found.moved


def test_tables_are_compared_by_cell_in_any_spelling():
    roots = {"A": {"p": 0.5}, "B": {"p": "50%"}}
    old = network(**roots, C={"given": ["A", "B"], "table": [0.1, 0.2, 0.3, 0.4]})
    rows = {"true, true": "1/10", "true, false": 0.3, "false, true": 0.6, "else": [0.4, 0.6]}
    found = old.diff(network(**roots, C={"given": ["B", "A"], "table": rows}))
    assert found.changes == [
        ("P(C = true | B = false, A = true)", 0.2, 0.6),
        ("P(C = false | B = false, A = true)", 0.8, 0.4),
    ]
    assert [(m.keys[0], m.size) for m in found.moved[0].moves] == [("C", pytest.approx(0.1))] * 2


def test_a_parameter(edited):
    found = edited("alarm", "value: 0.001", "value: 0.002")
    assert found.changes == [("parameters.b.value", "0.001", "0.002")]
    moved = {answer.query: answer.moves for answer in found.moved}
    assert "P(JohnCalls | Burglary)" not in moved
    assert (("true",), 0.001, 0.002) in moved["P(Burglary | do(Alarm = true))"]


def test_a_rule_that_is_put_in_is_one_change(edited):
    found = edited("measles", "rules:\n", "rules:\n  - {if: rash, then: measles, cf: 0.5}\n")
    assert found.changes == [("rules[1]", None, {"if": "rash", "then": "measles", "cf": "0.5"})]
    assert found.moved[0].moves[0].new == pytest.approx(1 - (1 - 0.832) * (1 - 0.45))
    assert edited("measles", "cf: 0.8", "cf: 0.7").changes == [("rules[2].cf", "0.8", "0.7")]


def test_choices_steps_and_extensions_move(edited):
    policy = edited("airport", "90: 0.70", "90: 0.99").moved[1].moves[0]
    assert policy == (("policy", "Leave", "*"), "120", "90")
    step = edited("umbrella", "first: {p: 0.5}", "first: {p: 1}").moved[0].moves[0]
    assert step.keys[0] == "step 1" and step.size == pytest.approx(2 / 11)
    assert edited("flat-tyre", "  - leave_early\n", "").moved[0].moves[0][1:] == ("all", "none")
    assert edited("cart", "mean: [10]", "mean: [13]").moved[0].moves[0].size == pytest.approx(1)


def test_what_only_one_model_has():
    old, new = network(A={"p": 0.5}), network(A={"p": 0.5}, B=child("A", 1, 0))
    found = old.diff(new)
    assert [change.where for change in found.changes] == ["variables.B"] and not found.moved
    assert new.diff(old, "P(B)").moved[0].new_error.code == "unknown-name"
    raised("unknown-name", old.diff, new, "P(C)")
    raised("bad-option", old.diff, new, tolerance=-1)


def test_exit_status_and_json(tmp_path):
    old, new = uncertc.examples()["alarm"], tmp_path / "new.yaml"
    new.write_text(old.read_text().replace("true: 0.90", "true: 0.9001"))

    def run(*options):
        return CliRunner().invoke(
            app, ["diff", str(old), str(new), *options], catch_exceptions=False
        )

    assert (run().exit_code, run("--tolerance", "0.001").exit_code) == (1, 0)
    assert "P(JohnCalls = true | Alarm = true): 0.9 -> 0.9001" in run().stdout
    found = json.loads(run("-q", "P(JohnCalls = true)", "-e", "Alarm=true", "--json").stdout)
    assert found["moved"] == 1
    assert found["answers"][0]["moves"][0]["new"] == pytest.approx(0.9001)


def test_what_an_answer_does_not_list_is_zero():
    def belief(frame, masses):
        source = {"uncertc": 1, "kind": "belief", "frame": list(frame), "sources": {"s": masses}}
        return uncertc.load(source)

    found = belief("abc", {"a": 0.5}).diff(belief("abc", {"b": 0.5}))
    assert set(found.moved[0].moves) == {(("a",), 0.5, 0), (("b",), 0, 0.5)}
    assert not belief("abc", {"a, b": 0.5}).diff(belief("bac", {"a, b": 0.5})).answers[0].moves
    old, new = (network(A={"p": 0.3}, B=child("A", 0.5, p)) for p in (0.5, 0.4))
    move = old.diff(new, "gradient(P(B = true))").moved[0].moves[0]
    assert move == (("P(A = true)",), 0, pytest.approx(0.1))
    old, new = (network(A={"states": [first, "2"], "p": [0.3, 0.7]}) for first in ("010", "10"))
    assert old.diff(new).moved and old.diff(new).changes[0].where == "variables.A.states"


def test_a_lost_derivative_and_another_kind_have_moved(edited):
    assert edited("measles", "value: 0.9", "value: 0.8").moved[0].moves == [
        (("f",), 0, "no derivative")
    ]
    assert example("alarm").diff(example("measles")).moved


def test_a_cell_that_takes_another_parameter_of_the_same_value(load):
    def model(cell):
        head = "uncertc: 1\nkind: network\nparameters: {a: 0.3, b: 0.3}\n"
        return load(f"{head}variables: {{A: {{p: {cell}}}}}")

    assert model("a").diff(model("b")).changes == [("variables.A.p", "a", "b")]
    assert model("a").diff(model("0.3")).changes == [("variables.A.p", "a", "0.3")]
    assert not model("1-a").diff(model("{true: 1 - a, false: rest}")).changes


def test_reordered_states_turn_a_table_that_is_a_list():
    b = {"given": ["A"], "table": [0.1, 0.2]}
    old, new = (
        network(A={"states": list(s), "p": {"x": 0.3, "y": 0.7}}, B=b) for s in ("xy", "yx")
    )
    assert old.diff(new).changes[:2] == [
        ("variables.A.states", ["x", "y"], ["y", "x"]),
        ("P(B = true | A = y)", 0.2, 0.1),
    ]


def test_the_order_of_decisions_and_the_cells_of_utilities():
    def model(order, table):
        decisions = {name: {"options": ["a", "b"]} for name in order}
        parts = {"decisions": decisions, "utilities": {"U": {"given": ["D"], "table": table}}}
        return uncertc.load({"uncertc": 1, "kind": "network", "variables": {"A": {"p": 1}}} | parts)

    assert model("DE", [-1, -2]).diff(model("ED", {"b": -3, "a": -1})).changes == [
        ("decisions", ["D", "E"], ["E", "D"]),
        ("U(D = b)", -2, -3),
    ]


def test_many_scattered_changes_among_many_rules():
    rules = [{"if": f"f{i}", "then": "g", "cf": 0.5} for i in range(300)]
    edited = [rule | {"cf": 0.6} if i % 2 else rule for i, rule in enumerate(rules)]
    old, new = (model("certainty", rules=each) for each in (rules, edited[:100] + edited[102:]))
    found = old.diff(new, "CF(g)").changes
    assert [change.where for change in found if change.new is None] == ["rules[101]", "rules[102]"]
    assert [change[1:] for change in found if change.new] == [("0.5", "0.6")] * 149


def test_each_model_reads_a_log_once_and_its_warnings_are_kept(monkeypatch):
    from uncertc.compiler.logs import reader

    read, calls = reader.read_log, []
    monkeypatch.setattr(reader, "read_log", lambda *call: calls.append(call) or read(*call))
    days, queries = {"Umbrella": [1, 0], "Rainn": [1, 1]}, ["filter(Rain)", "loglik()", "MAP(*)"]
    found = example("umbrella").diff(example("umbrella"), queries, data=days)
    assert len(calls) == 2 and [warning.code for warning in found.warnings] == ["ignored-column"]


def test_a_query_of_one_model_is_not_put_to_two():
    alarm = example("alarm")
    raised("bad-option", alarm.diff, example("alarm"), alarm.queries)
