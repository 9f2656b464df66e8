"""`draw --over`: an answer as a curve in one parameter."""

from importlib import import_module

import numpy as np
import pytest
from pictured import assert_legible, line, prose, words
from rows import counting
from support import child, example, model, network, raised

from uncertc.report.pictures import style


def test_a_curve_in_a_parameter():
    picture = example("prisoners").draw("P(Condemned = A)", over="q")
    q, chance = line(picture)
    assert (q[0], q[-1]) == (0, 1)
    assert chance == pytest.approx(q / (1 + q))
    assert {"0.3333", "at q = 0.5"} <= set(words(picture))
    assert_legible(picture)


@pytest.mark.parametrize("declared", ["0.3", "0.31", "0.9"])
def test_a_jump_is_not_joined(declared):
    rules = model(
        "certainty",
        parameters={"t": {"value": declared, "range": [0, 1]}},
        threshold="0.3",
        rules=[{"if": "a", "then": "b", "cf": "0.1"}],
        evidence={"a": "t"},
    )
    t, cf = line(rules.draw("CF(b)", over="t"))
    assert t[np.isnan(cf)] == pytest.approx([0.3])
    assert np.nanmax(abs(np.diff(cf)) - 0.1 * np.diff(t)) < 1e-12


def test_a_steep_curve_is_joined():
    steep = network({"b": {"value": 0.5, "range": [0, 1]}}, A={"p": "b"}, B=child("A", 1, "1e-6"))
    b, chance = line(steep.draw("P(A | B)", over="b"))
    assert chance == pytest.approx(b / (b + 1e-6 * (1 - b)))
    assert np.diff(chance).max() < 0.1


def test_a_change_of_policy_is_marked():
    """With p of being on time: p1 * flight - wait1 = p2 * flight - wait2."""
    picture = example("airport").draw("MEU()", over="flight")
    marks = [x.get_xdata()[0] for x in picture.figure.axes[0].lines if x.get_color() == style.RED]
    assert marks == pytest.approx([65 / 0.66, 30 / 0.25, 1320 / 0.0499], rel=1e-5)


def payoff(formula):
    return model(
        "network",
        parameters={"t": {"value": 0.5, "range": [0, 1]}},
        decisions={"D": {"options": ["a", "b"]}},
        variables={"X": {"p": 0.5}},
        utilities={"U": {"given": ["D"], "table": {"a": formula, "b": f"-({formula})"}}},
    )


def test_a_pole_leaves_a_gap_and_does_not_flatten_the_curve():
    picture = payoff("1 / t").draw("EU(D)", over="t")
    assert np.isnan(line(picture)[1][0])
    assert picture.figure.axes[0].get_ylim()[1] < 200
    assert "There is no answer at some values of t." in prose(picture)


def test_what_cannot_be_a_curve():
    alarm = example("alarm")
    assert raised("unknown-name", alarm.draw, over="bb").diagnostics[0].suggestion == "b"
    raised("bad-query", alarm.draw, "separated(Burglary, Alarm)", over="b")
    raised("bad-option", example("meningitis").draw, over="prior")
    raised("too-large", payoff("1.7e308 * t").draw, "EU(D)", over="t")


def test_only_the_curves_that_are_shown_are_refined():
    """Fourteen lines, and a curve that bends sharply but moves least."""
    lines = {f"X{i}": {"p": f"t * {i + 1} / 14"} for i in range(14)}
    many = network({"t": {"value": 0.5, "range": [0, 1]}}, **lines, Y={"p": "t ^ 40 / 100"})
    with counting(many) as solved:
        picture = many.draw("P(*)", over="t")
    assert len(solved) <= 2 * 48 + 2
    assert "This shows the 12 of 15 curves that move most." in prose(picture)
    assert "X13 · true: 0.5" in words(picture) and "X1 · true" not in prose(picture)


def test_an_answer_with_too_many_values_is_refused_at_once():
    coins = {f"X{i}": {"p": "t"} for i in range(14)}
    many = network({"t": {"value": 0.5, "range": [0, 1]}}, **coins)
    with counting(many) as solved:
        error = raised("too-large", many.draw, f"P({', '.join(coins)})", over="t")
    assert "10,000" in str(error) and len(solved) == 1


def test_false_is_left_out_only_where_it_mirrors_true():
    ranged = {"p": {"value": 0.25, "range": [0, 0.5]}}
    three = {"states": ["true", "false", "unknown"], "p": ["p", "p / 2", "rest"]}
    both = network(ranged, A={"p": "p"}, B=three)
    assert "false" not in prose(both.draw("P(A)", over="p"))
    assert "false" in prose(both.draw("P(B)", over="p"))


def test_a_slow_curve_reports_its_progress(monkeypatch):
    straight, told = network({"p": {"value": 0.5, "range": [0, 1]}}, A={"p": "p"}), []
    monkeypatch.setattr(import_module("uncertc.report.pictures.curves"), "QUIET_SECONDS", 0)
    straight.draw("P(A)", over="p", announce=told.append)
    assert told[-1] == "Solved at 96 values of p, of about 97, and up to 1,500 if it bends."
