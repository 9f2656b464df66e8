"""Closed forms: their shape, their conditions, and using them."""

import json
from fractions import Fraction

import numpy as np
import pytest
import sympy
from support import child, example, network, raised
from sympy import Rational, symbols

from uncertc.report import json as report

a, b, e, q = symbols("a b e q")


def test_the_alarm_posterior_is_short_and_right():
    answer = example("alarm").solve("P(Burglary = true | JohnCalls, MaryCalls)", method="symbolic")

    def both_call(alarm):
        return alarm * Rational("0.63") + (1 - alarm) * Rational("0.0005")

    burgled = b * both_call(e * Rational("0.95") + (1 - e) * Rational("0.94"))
    quiet = (1 - b) * both_call(e * Rational("0.29") + (1 - e) * Rational("0.001"))
    assert sympy.cancel(answer.value - burgled / (burgled + quiet)) == 0
    assert len(str(answer.value)) < 75
    (condition,) = answer.valid_when
    assert sympy.cancel(condition.lhs / (burgled + quiet)).is_positive


def test_set_free_and_fractions_choose_the_symbols():
    model, query = example("alarm"), "P(Alarm = true)"
    assert model.solve(query, method="symbolic").value.free_symbols == {b, e}
    assert model.solve(query, method="symbolic", set={"b": 0}).value == (289 * e + 1) / 1000
    assert model.solve(query, free="e", set={"b": "100%"}).value == (e + 94) / 100
    assert model.solve(query, fractions=True, set={"b": 1, "e": "1/3"}).value == Rational(283, 300)


def test_evidence_that_cancels_still_has_to_be_possible():
    model = network({"a": 0.5}, A={"p": "a"}, B={"p": 0.25})
    answer = model.solve("P(B = true | A)", method="symbolic")
    assert (answer.value, answer.valid_when) == (Rational(1, 4), [a > 0])


def test_evidence_that_is_impossible_only_at_the_declared_value_has_a_closed_form():
    model = network({"a": 0}, A={"p": "a"}, B=child("A", 0.9, 0.1))
    assert model.solve("P(B = true | A)", method="symbolic").valid_when == [a > 0]
    raised("impossible-evidence", model.solve, "P(B | A)", fractions=True)


def test_a_derived_parameter_is_always_substituted():
    model = network({"twice": "2 * a", "a": 0.1}, A={"p": "twice"})
    assert model.solve("P(A = true)", method="symbolic").value == 2 * a
    assert model.solve("P(A = true)", set={"a": 0.25}).value == 0.5
    raised("derived-parameter", model.solve, free="twice")


def test_roots_and_parameters_in_exponents():
    model = network(
        {"a": 0.25, "q": 3}, A={"p": "a ^ 0.5"}, B={"p": "1 - 0.9 ^ q"}, C={"p": "0.5 ^ (1/2)"}
    )
    value = model.solve(method="symbolic").value
    assert value["A"]["true"] == sympy.sqrt(a)
    assert value["B"]["false"] == Rational(9, 10) ** q
    exact = model.solve(fractions=True).value
    assert [exact[name]["true"] for name in "ABC"] == [
        Rational(1, 2),
        Rational(271, 1000),
        sympy.sqrt(2) / 2,
    ]


def test_a_best_choice_is_right_over_the_whole_range():
    model = network({"a": {"value": 0.1, "range": [0, 1]}}, A={"p": "a ^ 3 / 2 + a / 2"})
    answer = model.solve("MAP(A)", free="a")
    assert answer.value["states"] == {"A": "false"}
    grid = np.linspace(0, 1, 41)
    p = grid**3 / 2 + grid / 2
    assert answer.function()(grid)["p"] == pytest.approx(np.maximum(p, 1 - p))
    read_back = sympy.sympify(report.answer(answer)["value"]["p"])
    assert read_back.subs(a, Rational(9, 10)) == Rational("0.8145")


def test_with_several_parameters_free_a_best_choice_states_its_piece():
    model = network({"a": 0.7, "b": 0.2}, A={"p": "a"}, B={"p": "b"})
    answer = model.solve("MAP(*)", method="symbolic")
    assert answer.value == {"states": {"A": "true", "B": "false"}, "p": a * (1 - b)}
    holds = sympy.And(*answer.valid_when)
    assert [
        bool(holds.subs({a: x, b: y})) for x, y in ((0.51, 0.49), (0.49, 0.2), (0.7, 0.51))
    ] == [True, False, False]


def test_a_large_answer_has_named_subexpressions_and_stays_small():
    parameters = {f"t{i}": Fraction(i, 50) for i in range(1, 41)}
    steps = {f"X{i}": child(f"X{i - 1}", f"1 - t{i}", f"t{i} / 2") for i in range(1, 41)}
    answer = network(parameters, X0={"p": 0.5}, **steps).solve(
        "P(X0 = true | X40)", method="symbolic"
    )
    assert 0 < len(answer.definitions) < 400
    assert not {str(name) for name, _ in answer.definitions} & parameters.keys()

    def by_hand(values):
        ends = [1, 0]
        for t in values:
            ends = [p * (1 - t) + (1 - p) * t / 2 for p in ends]
        return ends[0] / sum(ends)

    assert answer.function()(*[0.01] * 40) == pytest.approx(by_hand([0.01] * 40))
    printed = json.loads(json.dumps(report.answer(answer)))
    known = {sympy.Symbol(name): Rational(value) for name, value in parameters.items()}
    for name, expression in printed["definitions"]:
        known[sympy.sympify(name)] = sympy.sympify(expression).xreplace(known)
    assert sympy.sympify(printed["value"]).xreplace(known) == by_hand(parameters.values())


@pytest.mark.parametrize(
    "name",
    [
        "E",
        "I",
        "S",
        "N",
        "lambda",
        "beta",
        "pi",
        "None",
        "max",
        "λ",
        "ﬁ",
        "a b",
        "x'); boom('",
        "2x",
    ],
)
def test_any_parameter_name_survives_json_and_numpy(name):
    answer = network({name: 0.3}, A={"p": f"`{name}` / 2"}).solve("P(A = true)", method="symbolic")
    assert sympy.sympify(report.answer(answer)["value"]) == sympy.Symbol(name) / 2
    assert answer.function()(**{name: 0.5}) == 0.25


def test_fractions_of_over_4300_digits_print():
    answer = network(A={"p": "0.1 ^ 5000"}).solve("P(A = true)", fractions=True)
    assert sympy.sympify(report.answer(answer)["value"]) * 10**5000 == 1
    assert "1/1" + "0" * 5000 in repr(answer)


def test_the_numpy_function_broadcasts_and_defaults():
    function = example("prisoners").solve("P(Condemned)", method="symbolic").function()
    assert function()["A"] == pytest.approx(1 / 3)
    found = function(q=np.array([0, 1]))
    assert {state: p.tolist() for state, p in found.items()} == {
        "A": [0, 0.5],
        "B": [0, 0],
        "C": [1, 0.5],
    }
    with pytest.raises(TypeError, match="parameters are: q"):
        function(p=1)


@pytest.mark.parametrize("count", [8, 20, 1200])
def test_the_numpy_function_survives_cancellation_and_underflow(count):
    sensors = {f"S{i}": child("H", "a", 0.9) for i in range(count)}
    model = network({"a": 0.9}, H={"p": 0.5}, **sensors)
    function = model.solve("P(H = true)", dict.fromkeys(sensors, False), free="a").function()
    points = np.array([[0.9, 0.899], [0.901, 1]])
    odds = ((1 - points) / 0.1) ** count
    assert function(points) == pytest.approx(odds / (1 + odds), rel=1e-9)
    assert function() == pytest.approx(0.5, rel=1e-10)


@pytest.mark.parametrize(
    ("text", "by_hand"),
    [
        ("a", lambda x: x),
        ("a ^ 0.5", np.sqrt),
        ("a * root", lambda x: x * 0.5**0.5),
        ("1 - (1 - a) ^ 100", lambda x: 1 - (1 - x) ** 100),
    ],
)
def test_a_best_choice_covers_its_range_despite_powers(text, by_hand):
    model = network({"a": {"value": 0.3, "range": [0, 1]}, "root": "0.5 ^ 0.5"}, A={"p": text})
    answer, points = model.solve("MAP(A)", free="a"), np.linspace(0, 1, 201)
    assert all(relation.subs(a, x) for relation in answer.valid_when for x in (0, 1))
    assert answer.function()(points)["p"] == pytest.approx(
        np.maximum(by_hand(points), 1 - by_hand(points))
    )


def test_a_likelihood_limits_where_pieces_hold():
    model = network({"a": {"value": 0.3, "range": [0, 1]}}, A={"p": "a"})
    for weight, where in (("1 / a", [a > 0, a <= 1]), ("1 - 2 * a", [a >= 0, a <= Rational(1, 2)])):
        evidence = {"A": {"likelihood": {True: 1, False: weight}}}
        assert model.solve("MAP(A)", evidence, free="a").valid_when == where


def test_a_piece_ends_where_a_denominator_changes_sign():
    model = network({"a": 0.7, "b": 1, "e": 0}, A={"p": "(a - e) / (b - e)"})
    holds = sympy.And(*model.solve("MAP(A)", method="symbolic").valid_when)
    assert holds.subs({a: 0.7, b: 1, e: 0}) and not holds.subs({a: 0.7, b: 0, e: 1})


def test_a_function_is_nan_where_its_formula_does_not_hold():
    model = network({"a": 0.8, "b": 0.8}, A={"p": "a"}, B={"p": "b"})
    best = model.solve("MAP(A, B)", method="symbolic").function()(a=[0.9, 0.1])
    assert best["p"] == pytest.approx([0.72, np.nan], nan_ok=True)  # not 0.08: A is then false
    cancelled = model.solve("P(A = true | B)", method="symbolic").function()
    assert cancelled(b=[0, 1e-320, 1]) == pytest.approx([np.nan, 0.8, 0.8], nan_ok=True)
