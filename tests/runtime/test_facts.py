"""Bounds from facts, against hand calculation and against the corners of the polytope."""

import math
import random
from fractions import Fraction
from itertools import combinations, product

import pytest
import sympy
from judge import RandomModel
from support import example, raised
from sympy import Rational

import uncertc

p = sympy.Symbol("p")


def facts(*facts, parameters=None, **variables):
    document = {
        "uncertc": 1,
        "kind": "joint",
        "variables": variables or {"A": {}, "B": {}},
        "facts": facts,
    }
    return uncertc.load(document | {"parameters": parameters or {}})


def corners(equations, size):
    """Every basic solution of `equations @ x = 0`, `sum(x) = 1`, `x >= 0`."""
    system, pivots = sympy.Matrix([[*row, 0] for row in equations] + [[1] * (size + 1)]).rref()
    if size in pivots:
        return
    rows = list(range(len(pivots)))
    for support in combinations(range(size), len(pivots)):
        square, rank = system.extract(rows, [*support, size]).rref()
        if list(rank) == rows and min(square[:, -1]) >= 0:
            yield dict(zip(support, square[:, -1], strict=True))


@pytest.mark.parametrize("seed", range(60))
def test_bounds_are_reached_at_corners(seed):
    source, rng = RandomModel(seed, joint=True, size=2 + (seed % 4 == 0)), random.Random(seed)
    worlds = [dict(zip(source.states, w, strict=True)) for w in product(*source.states.values())]
    stated = [
        (source.proposition(), source.proposition(depth=1), Rational(rng.randint(0, 5), 5))
        for _ in range(2)
    ]
    rows = [[(int(a.function(w)) - x) * int(b.function(w)) for w in worlds] for a, b, x in stated]
    found = list(corners(rows, len(worlds)))

    def mass(corner, *events):
        return sum(x for i, x in corner.items() if all(e.function(worlds[i]) for e in events))

    def load():
        return facts(
            *(f"P({a.text} | {b.text}) = {x}" for a, b, x in stated), **source.document["variables"]
        )

    if not all(any(mass(corner, b) for corner in found) for _, b, _ in stated):
        raised("contradictory-facts", load)
        return
    event, given = source.proposition(), source.proposition(depth=1)
    values = [mass(c, event, given) / mass(c, given) for c in found if mass(c, given)]
    query = f"P({event.text} | {given.text})"
    if not values:
        raised("impossible-evidence", load().solve, query)
    else:
        expected = {"min": min(values), "max": max(values)} if len(set(values)) > 1 else values[0]
        assert load().solve(query, fractions=True).value == expected


def test_bounds_are_exact_near_zero():
    model = facts("P(A) = 1e-12", "P(B) = 1 - 3e-13")
    assert model.solve("P(A and B)", fractions=True).value == {
        "min": Rational(7, 10**13),
        "max": Rational(1, 10**12),
    }


def test_every_query_has_its_shape():
    model = facts("P(A) = 0.7", "P(B | A) = 0.9")
    assert model.solve().value == {
        "A": {"true": 0.7, "false": 0.3},
        "B": {"true": {"min": 0.63, "max": 0.93}, "false": {"min": 0.07, "max": 0.37}},
    }
    assert model.solve("P(A, B)").value["false, true"] == {"min": 0, "max": 0.3}
    assert model.solve("MAP(*)").value == {"states": {"A": "true", "B": "true"}, "p": 0.63}
    assert model.solve("loglik()", {"B": True}).value == pytest.approx(
        {"min": math.log(0.63), "max": math.log(0.93)}
    )
    assert model.solve("loglik(| not A, B)").value["min"] == -math.inf
    soft = {"A": {"likelihood": {True: 3, False: 7}}}
    assert model.solve("P(A = true)", soft).value == 0.5
    sampled = model.solve("P(B = true)", method="sample")
    assert (sampled.value, sampled.stderr) == ({"min": 0.63, "max": 0.93}, {"min": 0, "max": 0})


def test_an_open_best_state_is_an_error():
    raised("open-answer", facts("P(A) = 0.7").solve, "MAP(B)")
    settled = facts("P(B | A) = 0.1", "P(B | not A) = 0.5").solve("MAP(B)").value
    assert settled == {"states": {"B": "false"}, "p": {"min": 0.5, "max": 0.9}}
    assert facts("P(A) = 0.5").solve("MAP(A)").value == {"states": {"A": "true"}, "p": 0.5}


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        (["P(A | B) = 0.3", "P(A | not B) = 0.3"], True),
        (["P(A) = 0.5", "P(B) = 0.2", "P(A and B) = 0.1"], True),
        (["P(A) = 0.5", "P(B) = 0.2", "P(A and B) = 0.11"], False),
        (["P(A) = 1"], True),
        (["P(A | B) = 0.3", "P(A | not B) = 0.6"], False),
        (["P(A) = 0.5", "P(A | B) = 0.6"], False),
        (["P(A and B) = 0.4", "P(not A and not B) = 0.4"], False),
        (["P(A | B) = 0.3"], None),
        (["P(A) = 0.5", "P(B) = 0.2"], None),
        (["P(A and B) = 0.1"], None),
    ],
)
def test_independence(stated, expected):
    for query in ("independent(A, B)", "independent(B, A)"):
        if expected is None:
            raised("open-answer", facts(*stated).solve, query)
        else:
            assert facts(*stated).solve(query).value is expected


def test_a_contradiction_is_reported_at_the_fact_that_makes_it():
    error = raised("contradictory-facts", facts, "P(A) = 0.2", "P(A and B) = 0.3", "P(B) = 0.5")
    assert error.diagnostics[0].place.path == "facts[1]"
    raised("contradictory-facts", example("meningitis").solve, set={"prior": 0.2})


def test_a_closed_form_says_where_the_facts_can_hold():
    answer = example("meningitis").solve("P(Meningitis = true | StiffNeck)", method="symbolic")
    prior = sympy.Symbol("prior")
    assert (answer.value, answer.valid_when) == (10 * prior, [prior > 0, prior <= Rational(1, 10)])


def test_symbolic_bounds_are_right_over_the_whole_range():
    model = facts("P(A) = p", "P(B) = 0.6", parameters={"p": {"value": 0.1, "range": [0, 1]}})
    value = model.solve("P(A and B)", free="p").value
    for x in (Fraction(i, 10) for i in range(11)):
        assert value["min"].subs(p, x) == max(0, x - Fraction(2, 5))
        assert value["max"].subs(p, x) == min(x, Fraction(3, 5))


def test_with_several_parameters_free_bounds_hold_where_they_say():
    model = facts("P(A) = p", "P(B | A) = q", "P(B) = r", parameters={"p": 0.3, "q": 0.6, "r": 0.5})
    answer = model.solve("P(A = true | B)", method="symbolic")
    q, r = sympy.symbols("q r")
    assert answer.value == p * q / r
    holds = sympy.And(*answer.valid_when)
    assert holds.subs({p: 0.3, q: 0.6, r: 0.5}) and not holds.subs({p: 0.9, q: 0.9, r: 0.5})


def test_too_many_joint_states_are_refused():
    names = [f"X{i}" for i in range(17)]
    raised("too-large", facts, f"P({' and '.join(names)}) = 0.5", **{name: {} for name in names})
    assert facts("P(X0) = 0.5", **{name: {} for name in names}).solve("P(X0 and X1)").value == {
        "min": 0,
        "max": 0.5,
    }


def test_a_symbolic_log_likelihood_can_reach_minus_infinity():
    model = facts("P(A) = a", "P(B) = b", parameters={"a": 0.5, "b": 0.5})
    found = model.solve("loglik(| A, B)", method="symbolic").numeric()
    assert found == {"min": -math.inf, "max": pytest.approx(math.log(0.5))}


def causes(count):
    states = [f"s{i}" for i in range(count)]
    stated = [f"P(Cause = {state}) = 1/{count}" for state in states]
    stated += [f"P(Sign | Cause = s{i}) = {i + 1}/{count}" for i in range(count)]
    return stated, {"Cause": {"states": states}, "Sign": {}}


def test_bayes_rule_from_many_facts():
    stated, variables = causes(30)
    answer = facts(*stated, **variables).solve("P(Cause = s6 | Sign)", fractions=True)
    assert answer.value == Rational(7, sum(range(1, 31)))


@pytest.mark.parametrize("position", [20, 21, 25])
def test_a_contradiction_stands_at_the_first_fact_that_cannot_be_added(position):
    stated, variables = causes(10)
    stated += [f"P(Cause = s{i} and Sign) = {i + 1}/100" for i in range(5)]
    stated.insert(position, "P(Sign) = 0.5")  # it is 0.55
    error = raised("contradictory-facts", facts, *stated, **variables)
    assert error.diagnostics[0].place.path == f"facts[{position}]"


def test_roots_in_facts_and_in_evidence():
    root = math.sqrt(0.5)
    answer = facts("P(A) = 0.5 ^ 0.5", "P(B | A) = 0.3").solve("P(B = true)")
    assert answer.value == pytest.approx({"min": 0.3 * root, "max": 1 - 0.7 * root})
    soft = {"A": {"likelihood": {"true": "0.5 ^ 0.5", "false": 0.2}}}
    answer = facts("P(A) = 0.5", "P(B | A) = 0.3").solve("P(A = true)", soft)
    assert answer.value == pytest.approx(root / (root + 0.2))


def test_too_many_facts_are_refused(monkeypatch):
    stated, variables = causes(1100)
    assert "8,388,608 coefficients" in str(raised("too-large", facts, *stated, **variables))
    monkeypatch.setattr("uncertc.runtime.limits.SIMPLEX_OPERATIONS", 1000)
    stated, variables = causes(20)
    assert "1,000 operations" in str(raised("too-large", facts, *stated, **variables))
