"""The Python interface and the compiled objects."""

from fractions import Fraction

import numpy as np
import pytest
import sympy
from support import example, grid, network, raised

import uncertc

b, e = sympy.symbols("b e")


def test_parameters_tables_and_the_joint():
    model = example("alarm")
    assert model.symbols == {"b": b, "e": e}
    assert (model.parameters["b"].value, model.parameters["b"].range) == (
        Fraction(1, 1000),
        (0, Fraction(1, 100)),
    )
    assert model.parents("alarm") == ("Burglary", "Earthquake")
    assert model.table("Alarm")[..., 0].tolist() == [[0.95, 0.94], [0.29, 0.001]]
    assert model.table("Burglary", method="symbolic").tolist() == [b, 1 - b]
    assert model.joint(set={"b": 0.5})[0, 1, 0, 0, 1] == pytest.approx(
        0.5 * 0.998 * 0.94 * 0.9 * 0.3
    )
    assert model.joint(method="symbolic")[0, 1, 0, 0, 1] == b * (1 - e) * sympy.Rational("0.2538")


def test_gates_are_tables_too():
    model = example("fever")
    assert model.table("Fever")[..., 1] == pytest.approx(0.99 * np.outer([0.6, 1], [0.2, 1]))
    assert model.table("Ill")[..., 0].tolist() == [[1, 1], [1, 0]]


def test_changing_a_result_does_not_change_the_model():
    model = example("dentist")
    model.table("Cavity")[:] = 0
    model.solve().value["Cavity"]["true"] = 0
    assert model.solve("P(Cavity = true)").value == pytest.approx(0.2)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "exactly"},
        {"sampler": "gibs"},
        {"samples": 0},
        {"method": "sample", "seed": -1},
        {"samples": 1.5},
        {"method": "exact", "fractions": True},
        {"free": "b", "fractions": True},
        {"free": ["b"], "set": {"b": 1}},
        {"set": [1]},
        {"sed": 1},
        {"evidence": ["Alarm"]},
        {"query": ["P(Alarm)"]},
        {"query": example("fever").queries[0]},
    ],
    ids=lambda options: "-".join(options),
)
def test_wrong_calls(options):
    with pytest.raises(uncertc.UsageError):
        example("alarm").solve(**options)


@pytest.mark.parametrize(
    ("query", "evidence", "suggestion"),
    [
        ("P(Burglery)", None, "Burglary"),
        ("P(*)", {"Jon": True, "JohnCals": 1}, "JohnCalls"),
        ("P(*)", {"Alarm": "ture"}, "true"),
    ],
)
def test_questions_that_do_not_fit_the_model(query, evidence, suggestion):
    with pytest.raises(uncertc.QueryError) as caught:
        example("alarm").solve(query, evidence)
    assert caught.value.diagnostics[-1].suggestion == suggestion


def test_what_a_kind_lacks_is_an_error():
    raised("bad-option", example("toothache").table, "Cavity")
    raised("bad-option", example("meningitis").joint)
    raised("bad-option", example("alarm").solve().function)


@pytest.mark.parametrize(
    ("ask", "expect", "passes"),
    [
        ("P(A)", "{YES: 0.3}", True), ("P(A)", "{true: 0.3000001}", False),
        ("P(A)", "{true: 0.31}, within: 0.01", True), ("P(A)", "{maybe: 0.3}", False),
        ("P(A)", "{}", False),
        ("P(A)", "0.3", False), ("P(A = t)", "{true: 0.3}", False), ("P(A = t)", "a", True),
        ("P(A, B)", "{'true,no': 0.15}", True), ("P(*)", "{B: {false: 1/3}}", False),
        ("MAP(A)", "{states: {A: false}}", True), ("MAP(A)", "{states: {A: true}}", False),
        ("separated(A, B)", "yes", True), ("separated(A, B)", "false", False),
    ],
)  # fmt: skip
def test_expectations(load, ask, expect, passes):
    model = load(
        "uncertc: 1\nkind: network\nparameters: {a: 0.3}\nvariables: {A: {p: a}, B: {p: 0.5}}\n"
        f"queries: [{{ask: '{ask}', expect: {expect}}}]\n"
    )
    assert [model.test(method=method)[0].passed for method in ("exact", "symbolic")] == [passes] * 2
    assert len(model.solve_all()) == 1


def test_parameters_go_by_name_or_by_symbol():
    model, query = example("alarm"), "P(Alarm = true)"
    for free in (b, [b], np.array(["b"]), {b: 1}.keys()):
        assert model.solve(query, free=free).value.free_symbols == {b}
    assert model.solve(query, set={b: 1}, method="symbolic").value == (e + 94) / 100


def test_a_python_set_will_do_only_where_order_means_nothing():
    raised("wrong-type", network, A={"states": {"x", "y"}, "p": [0.1, 0.9]})
    model = network(A={"states": dict.fromkeys("xyz").keys(), "p": [0.1, 0.3, 0.6]})
    assert model.solve("P(A = x)", {"A": {"x", "y"}}).value == pytest.approx(0.25)


def test_joint_states_never_share_a_key():
    model = network(
        A={"states": ["a", "a, b"], "p": [1, 0]}, B={"states": ["b, c", "c"], "p": [1, 0]}
    )
    raised("duplicate-name", model.solve, "P(A, B)")


def test_check_tries_the_facts_at_the_values_set():
    example("meningitis").check(set={"prior": 0.1})
    raised("contradictory-facts", example("meningitis").check, set={"prior": 0.2})


def test_long_work_is_logged_unless_the_call_says_otherwise(caplog):
    model, told = network(**grid(9)), []
    for options in ({}, {"announce": told.append}, {"announce": None}):
        model.solve("P(X8_8)", memory="100kB", **options)
    assert caplog.messages == told and len(told) == 1 and "slices" in told[0]


def test_every_public_name_is_there():
    assert all(getattr(uncertc, name) and name in dir(uncertc) for name in uncertc.__all__)
    assert not hasattr(uncertc, "solve")
