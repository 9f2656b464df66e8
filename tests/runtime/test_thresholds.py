"""`threshold` and `switches`: against `solve` at many points, and hand calculation."""

import math
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import pairwise

import pytest
import sympy
from ranged_models import curve, exactly, gamble, random_case, ranged, value_at
from support import example, model

from uncertc.runtime.answers import numbers_in

R = sympy.Rational


@pytest.mark.parametrize("seed", range(15))
def test_each_threshold_solves_its_equation_and_none_is_missed(seed):
    loaded, query, evidence = random_case(seed)
    for name, parameter in loaded.parameters.items():
        level = loaded.solve(query, evidence, fractions=True).value
        roots = loaded.solve(f"threshold({name}, {query} = {level})", evidence).value
        spans = [(min(ends), max(ends)) for ends in map(numbers_in, roots)]
        assert any(low <= float(parameter.value) <= high for low, high in spans)
        for x in numbers_in(roots):
            assert value_at(loaded, query, evidence, {name: x}) == pytest.approx(float(level))
        xs = [Fraction(i, 100) for i in range(1, 100, 7)]
        gaps = [value_at(loaded, query, evidence, {name: x}) - float(level) for x in xs]
        for (a, p), (b, q) in pairwise(zip(xs, gaps, strict=True)):
            assert p * q > -1e-20 or any(a <= low <= b for low, _ in spans)


def test_touching_roots_and_close_pairs():
    hill = curve("t * (1 - t)")
    assert exactly(hill, "threshold(t, P(A = true) = 1/4)") == [R(1, 2)]
    pair = exactly(hill, "threshold(t, P(A = true) = 1/4 - 1e-60)")
    assert pair == [R(1, 2) - R(1, 10**30), R(1, 2) + R(1, 10**30)]
    assert exactly(hill, "threshold(t, P(A = true) = 1/4 + 1e-60)") == []
    assert exactly(hill, "threshold(t, P(A = true) = 0)") == [0, 1]
    assert exactly(hill, "threshold(t, P(A = true) = t / 4)") == [0, R(3, 4)]
    assert exactly(curve("(t * t - 1/2)^2"), "threshold(t, P(A = true) = 0)") == [sympy.sqrt(2) / 2]


def test_roots_of_formulas_that_are_not_rational():
    hill = curve("t ^ 0.5 - t")
    assert exactly(hill, "range(P(A = true))") == {"min": 0, "max": R(1, 4)}
    assert exactly(hill, "threshold(t, P(A = true) = 1/4)") == [R(1, 4)]
    pair = hill.solve("threshold(t, P(A = true) = 1/4 - 1e-20)").value
    assert pair == pytest.approx([(0.5 - 1e-10) ** 2, (0.5 + 1e-10) ** 2], abs=1e-15)
    found = curve("t").solve("threshold(t, loglik(| A) = -1)").value
    assert found == [pytest.approx(math.exp(-1), abs=1e-15)]


def test_a_stretch_is_one_entry_and_a_jump_is_no_root():
    rules = [{"if": "a and b", "then": "h", "cf": 1}]
    loaded = model(
        "certainty", parameters={"x": ranged(0.5)}, rules=rules, threshold=0.2, evidence={"a": "x"}
    )
    query = "threshold(x, CF(h | b = 0.7) = {})".format
    assert exactly(loaded, query(0.7)) == [{"min": R(7, 10), "max": 1}]
    assert exactly(loaded, query(0)) == [{"min": 0, "max": R(1, 5)}]
    assert exactly(loaded, query(0.1)) == exactly(loaded, query(0.2)) == []


def test_when_to_leave_for_the_airport():
    assert exactly(example("airport"), "switches(flight)") == [R(3250, 33), 120, R(13200000, 499)]


def test_switches_are_where_the_policy_changes():
    boiler = example("boiler-inspection")
    places = [0, *boiler.solve("switches(outage)").value, 5000]
    policies = [
        [
            boiler.solve("MEU()", set={"outage": a + (b - a) * share}).value["policy"]
            for share in (1e-9, 0.3, 0.6, 1 - 1e-9)
        ]
        for a, b in pairwise(places)
    ]
    assert all(policy == region[0] for region in policies for policy in region)
    assert all(before[0] != after[0] for before, after in pairwise(policies))
    # After a flaw by dye, running risks 0.06 * 0.1 + 0.035 * 0.6 of 0.1375, and rewelding 0.01.
    given = {"Inspect": "dye"}
    assert exactly(boiler, "switches(outage | Report = flaw)", given) == [R(8800, 41)]


@pytest.mark.parametrize(
    ("worth", "expected"),
    [
        ("1e-40 - (t - 1/2)^2", [R(1, 2) - R(1, 10**20), R(1, 2) + R(1, 10**20)]),
        ("-(t - 1/2)^2", [R(1, 2)]),
        ("-(t * t - 1/2)^2", [sympy.sqrt(2) / 2]),
        ("-1e-40 - (t - 1/2)^2", []),
        ("t ^ 0.5 - 0.9", [R(81, 100)]),
    ],
)
def test_close_and_touching_switches(worth, expected):
    assert exactly(gamble({"risk": worth, "stay": 0}), "switches(t)") == expected
    assert exactly(gamble({"stay": 0, "risk": worth}), "switches(t)") == expected


def test_a_root_of_a_long_formula():
    umbrella, log = example("umbrella"), {"Umbrella": [True, True, False] * 50}
    level = umbrella.solve("P(Rain@150 = true)", log, set={"stay": 0.6}).value
    found = umbrella.solve(f"threshold(stay, P(Rain@150 = true) = {level})", log).value
    assert found[-1] == pytest.approx(0.6)
    for x in found:
        assert value_at(umbrella, "P(Rain@150 = true)", log, {"stay": x}) == pytest.approx(level)


def test_threads_do_not_undo_each_others_precision():
    loaded, interval = curve("t"), sys.getswitchinterval()
    queries = [f"threshold(t, loglik(| A) = -{k})" for k in range(1, 5)]
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            found = [answer.value for answer in pool.map(loaded.solve, queries)]
    finally:
        sys.setswitchinterval(interval)
    assert found == [[pytest.approx(math.exp(-k), rel=1e-15)] for k in range(1, 5)]
