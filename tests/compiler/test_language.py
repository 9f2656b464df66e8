"""What the language accepts, and what it means."""

import gzip
import math
from fractions import Fraction

import numpy as np
import pytest
from support import child, example, network, raised

import uncertc

HEAD = "uncertc: 1\nkind: network\n"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.1", "1/10"),
        ("2e-3", "1/500"),
        ("80%", "4/5"),
        ("12.5 %", "1/8"),
        (".5", "1/2"),
        ("1/50000", "1/50000"),
        ("1 - 0.2 - 0.3", "1/2"),
        ("1 / 2 / 4", "1/8"),
        ("1 / 2 * a", "1/8"),
        ("1 + -a ^ 2", "15/16"),
        ("2 ^ -1", "1/2"),
        ("0.5 ^ 2 ^ 3", "1/256"),
        ("(1 - a) * 50%", "3/8"),
        ("(1/9) ^ 0.5", "1/3"),
        ("1-a", "3/4"),
        (" + ".join(["0.001"] * 500), "1/2"),
    ],
)
def test_numbers_are_exact(text, value):
    assert network({"a": 0.25}, A={"p": text}).solve(
        "P(A = true)", fractions=True
    ).value == Fraction(value)


@pytest.mark.parametrize(
    ("text", "eighths"),
    [
        ("A or B and C", 5),
        ("not A and B", 2),
        ("A or B -> C", 5),
        ("A -> B -> C", 7),
        ("not A = false", 4),
        ("A != true, B", 2),
        ("A->B", 6),
        ("true", 8),
        ("false or (A)", 4),
    ],
)
def test_operators_bind_in_order(text, eighths):
    coins = network(**{name: {"p": 0.5} for name in "ABC"})
    assert coins.solve(f"P({text})").value == eighths / 8


def test_names_are_taken_as_typed(load):
    model = load(
        HEAD + "variables:\n"
        "  Blood pressure: {states: [<5, 5-12, very high, '>=7.5'], p: [0.1, 0.2, 0.3, 0.4]}\n"
        "  notable: {is: '`Blood pressure` = `very high`'}\n"
        "  Cárie: {states: [No, YES], p: 0.25}\n"
    )
    assert model.solve(
        "P(`blood PRESSURE` = <5 or `Blood pressure` = 5-12)"
    ).value == pytest.approx(0.3)
    assert model.solve("P(`Blood pressure` != >=7.5 and not notable)").value == pytest.approx(0.3)
    assert model.solve("P(Ca\u0301rie)").value == {"No": 0.75, "YES": 0.25}
    for spelling in (True, "t", 1, " Yes ", np.True_):
        assert model.solve("P(Cárie)", {" cárie": spelling}).value["YES"] == 1


def test_keywords_give_way_to_declared_names(load):
    model = load(
        HEAD + "parameters: {rest: 0.25}\nvariables:\n"
        "  X: {states: [any, else, null, '*'], p: [rest, 0.5 - rest, 0.4, 0.1]}\n"
        "  Y: {given: [X], table: {else: 0.2, any: 0.1, null: 0.3, '*': 0.4}}\n"
        "evidence: {X: null}\n"
    )
    assert model.solve("P(Y = true)").value == pytest.approx(0.3)
    assert model.solve("P(Y = true)", {"X": "else"}).value == pytest.approx(0.2)
    assert model.solve("P(Y = true)", {"X": None}).value == pytest.approx(0.235)


def test_a_python_number_is_a_name_and_never_a_position():
    model = network(X={"states": [2, 0, 1], "p": np.array([0.5, 0.3, 0.2])}, B={"p": 0.5})
    for state in (1, "1", np.int64(1), 1):
        assert model.solve("P(X)", {"X": state}).value == {"2": 0, "0": 0, "1": 1}
    raised("unknown-name", model.solve, "P(X)", {"X": True})
    raised("duplicate-key", model.solve, "P(X)", {"X": "1", "x": "1"})


def test_evidence_overrides_in_order_and_conditions_add(load):
    model = load(
        HEAD
        + "variables:\n  X: {states: [a, b, c], p: [0.2, 0.3, 0.5]}\nevidence: {X: a}\nqueries:\n"
        "  - P(X)\n  - {ask: P(X), evidence: {x: b}}\n  - {ask: P(X), evidence: {X: null}}\n"
    )
    assert [answer.value["b"] for answer in model.solve_all()] == [0, 1, 0.3]
    assert [answer.value["c"] for answer in model.solve_all({"X": "c"})] == [1, 1, 1]
    assert model.solve("P(X = b | X != a)", {"X": ["a", "b"]}).value == 1
    raised("impossible-evidence", model.solve, "P(X | X = b)")


def test_anchors_and_merges(load):
    model = load(
        HEAD + "variables:\n  A: {p: &half 0.5}\n"
        "  B: &sensor {given: [A], table: &rows {true: 0.9, false: 0.1}}\n"
        "  C: {<<: *sensor, table: {<<: [{false: *half}, *rows], true: 1}}\n"
    )
    assert model.table("C")[:, 0].tolist() == [1, 0.5]


def test_every_spelling_of_a_table_is_the_same_table():
    roots = {"A": {"p": 0.5}, "X": {"states": ["x", "y, z"], "p": [0.5, 0.5]}}
    tables = [
        [0.1, 0.2, 0.2, 0.2],
        {"true, x": [0.1, "rest"], "else": {"false": 0.8, "true": "rest"}},
        {"else": "20%", (True, "X"): "1/10"},
        {"false,*": 0.2, "yes , x": 0.1, "else": 0.2},
    ]
    for table in tables:
        model = network(**roots, B={"given": ["A", "X"], "table": table})
        assert model.table("B")[..., 0].tolist() == [[0.1, 0.2], [0.2, 0.2]]
    assert network(**roots, B={"given": ["X"], "table": {"Y, z": 1, "x": 0}}).table("B")[1, 0] == 1


@pytest.mark.parametrize(
    ("row", "verdict"),
    [
        (["0.3333333"] * 3, "silent"),
        (["0.333"] * 3, "warned"),
        (["0.33"] * 3, "warned"),
        (["33.3%"] * 3, "warned"),
        (["0.3"] * 3, "refused"),
        (["333/1000"] * 3, "refused"),
        (["0.3330"] * 3, "refused"),
        (["1", "0", "0.004"], "refused"),
    ],
)
def test_rows_that_miss_one(row, verdict):
    variable = {"states": list("abc"), "p": row}
    if verdict == "refused":
        raised("row-sum", network, X=variable)
        return
    model = network(X=variable)
    assert [warning.code for warning in model.warnings] == ["row-rescaled"] * (verdict == "warned")
    assert model.solve("P(X = a)", fractions=True).value == Fraction(1, 3)
    assert model.table("X").sum() == pytest.approx(1, abs=1e-15)


def test_a_joint_table_counts_each_cell_that_a_key_covers():
    table = {"true, any": 0.1, "false, true": "rest", "else": 0.5}
    model = uncertc.load(
        {"uncertc": 1, "kind": "joint", "variables": {"A": {}, "B": {}}, "table": table}
    )
    assert model.joint().tolist() == [[0.1, 0.1], [0.3, 0.5]]


def test_set_is_checked_against_every_cell():
    model = network({"a": 0.2}, A={"p": 0.5}, B=child("A", "3 * a", "a"))
    error = raised("out-of-range", model.solve, "P(A)", set={"a": 0.5})
    assert error.diagnostics[0].place.path == "variables.B.table.true"
    raised("unknown-name", model.solve, set={"A": 0.1})


@pytest.mark.parametrize(
    ("rewrite", "name"),
    [
        (lambda text: text.replace("\n", "\r\n").encode(), "model.yml"),
        (lambda text: text.replace("network", "Network").encode(), "model.yaml"),
        (lambda text: text.encode("utf-8-sig"), "model"),
        (lambda text: f"---\n{text}...\n".encode(), "model.yaml"),
        (lambda text: gzip.compress(text.encode()), "MODEL.YAML.GZ"),
    ],
)
def test_files_as_people_save_them(load, rewrite, name):
    model = load(rewrite(uncertc.examples()["fever"].read_text()), name)
    assert model.solve().value == example("fever").solve().value


@pytest.mark.parametrize(("chance", "trials"), [(1e-4, 20_000), (1e-9, 10**9), (1e-80, 10**6)])
def test_a_power_too_long_for_a_fraction_is_rounded(chance, trials):
    model = network({"c": chance}, A={"p": f"1 - (1 - c) ^ {trials}"})
    expected = -math.expm1(trials * math.log1p(-chance))
    assert model.solve("P(A = true)").value == pytest.approx(expected, rel=1e-14, abs=0)
    assert model.solve("P(A = true)", free="c").numeric() == pytest.approx(expected)
    raised("too-large", model.solve, fractions=True)


@pytest.mark.parametrize("name", ["संभावना", "ca\u0301rie"])
def test_a_parameter_may_have_combining_marks(name):
    model = network({name: 0.25}, A={"states": ["a", "b"], "p": [f"1 - {name}", "REST"]})
    assert model.solve("P(A)").value == {"a": 0.75, "b": 0.25}


def test_a_row_is_probed_inside_the_domain_of_its_roots():
    root = "(a * (1 - b)) ^ 0.5"
    model = network({"a": 0, "b": 1}, A={"p": [root, f"1 - {root}"]})
    assert model.solve("P(A = true)", set={"a": 0.5, "b": 0.5}).value == 0.5
    raised("row-sum", network, {"a": 0, "b": 1}, A={"p": [root, "1"]})


@pytest.mark.parametrize("options", [{}, {"fractions": True}, {"free": "a"}])
def test_states_left_out_of_an_exact_row_are_zero(options):
    rows = {"true": {"z": "a", "x": "rest"}, "false": [0.5, 0.25, 0.25]}
    model = network(
        {"a": 0.25}, A={"p": 0.5}, B={"states": list("xyz"), "given": ["A"], "table": rows}
    )
    assert model.solve("P(B)", **options).numeric() == {"x": 0.625, "y": 0.125, "z": 0.25}
