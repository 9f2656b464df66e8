"""`range`: against `solve` at many points, and hand calculation."""

import math
import random
from itertools import product

import pytest
import sympy
import yaml
from flint import fmpq
from ranged_models import curve, exactly, gamble, random_case, ranged, value_at
from support import child, example, model, network, raised

import uncertc
from uncertc.runtime import limits
from uncertc.runtime.sensitivity.effort import Effort
from uncertc.runtime.sensitivity.spans import Span
from uncertc.runtime.sensitivity.subject import Subject

R = sympy.Rational


def assert_bounds(loaded, query, evidence=None, steps=6):
    """No point leaves the range, and a search that closes in on the best comes near each end."""
    ends = loaded.solve(f"range({query})", evidence).value
    box = {name: own.range for name, own in loaded.parameters.items() if own.range}
    for side, end in ((-1, ends["min"]), (1, ends["max"])):
        near, best = box, (-math.inf, ())
        for _ in range(5):
            axes = [[a + (b - a) * i / steps for i in range(steps + 1)] for a, b in near.values()]
            for point in product(*axes):
                y = value_at(loaded, query, evidence, dict(zip(box, point, strict=True)))
                best = best if y is None else max(best, (side * y, point))
            assert best[0] <= side * end + 1e-12 * max(1, abs(end))
            if best[0] >= side * end - 1e-3 * (ends["max"] - ends["min"]) - 1e-12:
                break
            near = {
                name: (
                    max(box[name][0], x - (b - a) / steps),
                    min(box[name][1], x + (b - a) / steps),
                )
                for (name, (a, b)), x in zip(near.items(), best[1], strict=True)
            }
        else:
            pytest.fail(f"{end} is not approached: the best is {side * best[0]}")


@pytest.mark.parametrize("seed", range(15))
def test_the_range_of_a_random_network(seed):
    assert_bounds(*random_case(seed), steps=4)


@pytest.mark.parametrize("seed", range(6))
def test_the_range_of_random_rules(seed):
    rng = random.Random(seed)
    premises = ["a and b", "a or b", "not a", "a and not b", "b", "a or not b"]
    rules = [
        {"if": premise, "then": "h", "cf": rng.choice([-0.6, 0.4, 0.8])}
        for premise in rng.sample(premises, 3)
    ]
    loaded = model(
        "certainty",
        parameters={"x": ranged(0.3, -1, 1), "y": ranged(0.5, -1, 1)},
        rules=rules,
        threshold=rng.choice([0, 0.2]),
        evidence={"a": "x", "b": "y"},
    )
    assert_bounds(loaded, "CF(h)")


@pytest.mark.parametrize("seed", range(6))
def test_the_range_of_a_random_decision(seed):
    rng, forms = random.Random(seed), ["1", "x", "y", "x * y"]
    worths = {
        option: " + ".join(f"({rng.randint(-9, 9)}) * {form}" for form in forms) for option in "abc"
    }
    assert_bounds(gamble(worths, x=ranged(0.3), y=ranged(0.6)), "MEU()")


@pytest.mark.parametrize(
    ("name", "query"),
    [
        ("boiler-inspection", "VOI(Crack)"),
        ("cart", "loglik()"),
        ("flu", "Pl(cold)"),
        ("measles", "CF(measles)"),
        ("stopping-distance", "crisp(distance)"),
        ("umbrella", "loglik()"),
    ],
)
def test_the_range_in_every_kind(name, query):
    assert_bounds(example(name), query, steps=12)


def test_extremes_inside_the_box():
    assert exactly(curve("t * (1 - t * t)"), "range(P(A = true))")["max"] == 2 * sympy.sqrt(3) / 9
    both = {"x": ranged(0.1), "y": ranged(0.1)}
    hill = curve("x * x * (1 - x) * y * (1 - y)", **both)
    assert exactly(hill, "range(P(A = true))") == {"min": 0, "max": R(1, 27)}
    irrational = curve("x * (1 - x * x) * y * (1 - y * y)", **both)
    assert 0 <= irrational.solve("range(P(A = true))").value["max"] - 4 / 27 < 1e-13
    raised("no-closed-form", irrational.solve, "range(P(A = true))", fractions=True)


def test_a_spike_that_samples_would_miss():
    spike = "1e-14 / (1e-14 + (x - 0.3141)^2 + (y - 0.2718)^2)"
    found = curve(spike, x=ranged(0.9), y=ranged(0.9)).solve("range(P(A = true))")
    assert found.value["max"] == pytest.approx(1, rel=1e-12)


def test_a_minimum_where_three_options_meet():
    loaded = gamble({"a": "x", "b": "y", "c": "1 - x - y"}, x=ranged(0.9), y=ranged(0.2))
    assert exactly(loaded, "range(MEU())") == {"min": R(1, 3), "max": 1}


def test_a_value_that_is_taken_only_on_a_line():
    rules = [{"if": "a", "then": "h", "cf": 1}, {"if": "not b", "then": "h", "cf": "c"}]
    loaded = model(
        "certainty",
        parameters={"x": ranged(0.25, 0, 0.5), "c": ranged(0.6, 0.5, 1)},
        rules=rules,
        threshold=0.2,
        evidence={"a": "x", "b": "x - 0.4"},
    )
    assert exactly(loaded, "range(CF(h))") == {"min": 0, "max": R(1, 2)}


def test_many_parameters_by_their_corners():
    signs = {f"S{i}": child("H", f"a{i}", f"b{i}") for i in range(7)}
    parameters = {f"{kind}{i}": ranged(0.5, 0.2, 0.8) for i in range(7) for kind in "ab"}
    found = network(parameters, H={"p": 0.5}, **signs).solve(
        "range(P(H = true))", dict.fromkeys(signs, True), fractions=True
    )
    assert found.value == {"min": R(1, 4**7 + 1), "max": R(4**7, 4**7 + 1)}


def test_set_holds_a_parameter_and_one_without_a_range_stays():
    loaded = curve("x * y * z", x=ranged(0.5), y=ranged(0.5), z=0.5)
    assert loaded.solve("range(P(A = true))").value == {"min": 0, "max": 0.5}
    assert loaded.solve("range(P(A = true))", set={"y": 0.2}).value == {"min": 0, "max": 0.1}
    held = loaded.solve("range(P(A = true))", method="symbolic").valid_when
    assert held == [sympy.Eq(sympy.Symbol("z"), R(1, 2))]


@pytest.mark.parametrize("b", [0.2, ranged(0.2)], ids=["line", "box"])
def test_points_with_impossible_evidence_are_left_out(b):
    loaded = network({"a": ranged(0.5), "b": b}, H={"p": 0.5}, S=child("H", "a", "a * b"))
    answer = loaded.solve("range(P(H = true | S))", fractions=True)
    assert answer.value == (
        {"min": R(5, 6), "max": R(5, 6)} if b == 0.2 else {"min": R(1, 2), "max": 1}
    )
    assert [(w.code, "impossible" in w.message) for w in answer.warnings] == [
        ("partial-range", True)
    ]
    assert loaded.solve("range(loglik(| S))", set={"b": 1}).value == {"min": -math.inf, "max": 0}
    assert loaded.solve("range(loglik(| S))").value["min"] == -math.inf
    assert loaded.solve("threshold(a, P(H = true | S) = 0)").value == []


def test_a_pole_at_the_edge_of_the_box():
    loaded = gamble({"a": "x / y", "b": -1}, x=ranged(0.5), y=ranged(0.5))
    assert loaded.solve("range(MEU())").value == {"min": 0, "max": math.inf}


def test_where_the_model_is_not_valid_is_left_out():
    row = {"states": list("xyz"), "p": ["a", "b", "rest"]}
    answer = network({"a": ranged(0.2), "b": ranged(0.3)}, C=row).solve("range(P(C = z))")
    assert answer.value == {"min": 0, "max": 1} and answer.warnings[0].code == "partial-range"


def islands(**parameters):
    terms = {"low": {"triangle": [0, 1, 2]}, "high": {"triangle": [7, 7.001, 7.002]}}
    return model(
        "fuzzy",
        parameters={"v": ranged(1, 0, 10), "top": 9} | parameters,
        inputs={"x": {"range": [0, 10], "terms": terms}},
        outputs={"y": {"terms": {"small": {"value": "x"}, "big": {"value": "top"}}}},
        rules=["if x is low then y is small", "if x is high then y is big"],
        evidence={"x": "v"},
    )


def test_an_island_beyond_a_stretch_where_no_rule_fires():
    answer = islands().solve("range(crisp(y))")
    assert answer.value == {"min": 0, "max": 9}
    assert "v is 0 or 2 to 7 or 7.002 to 10" in answer.warnings[0].message
    assert islands().solve("threshold(v, crisp(y) = 9)").value == [{"min": 7, "max": 7.002}]
    error = raised("uncertified", islands(top=ranged(9, 8, 10)).solve, "range(crisp(y))")
    assert "no answer around" in str(error)


def test_what_cannot_be_certified_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "CERTIFYING_OPERATIONS", 500)
    hill = curve("x * (1 - x * x) * y * (1 - y * y)", x=ranged(0.1), y=ranged(0.1))
    assert "limit of 500 operations" in str(raised("uncertified", hill.solve, "range(P(A = true))"))


@pytest.mark.parametrize("query", ["range(MEU())", "switches(x)", "threshold(x, MEU() = y)"])
def test_every_piece_counts_towards_one_limit(monkeypatch, query):
    """Each of the 40 options is best somewhere, and the solver is asked for each piece."""
    worths = {f"o{i}": f"y + 2 * x * {i}/40 - ({i}/40)^2" for i in range(40)}
    loaded, asked, ask = gamble(worths, x=ranged(0.31), y=0.5), [], Subject.ask
    monkeypatch.setattr(limits, "CERTIFYING_OPERATIONS", 10_000)
    monkeypatch.setattr(Subject, "ask", lambda *args: asked.append(1) or ask(*args))
    raised("uncertified", loaded.solve, query)
    assert len(asked) < 20


def test_explaining_a_range_takes_none_of_its_limit(monkeypatch):
    hill, spent = curve("x * (1 - x * x)", x=ranged(0.1)), []
    monkeypatch.setattr(Effort, "spend", lambda _, operations: spent.append(operations))
    hill.solve("range(P(A = true))")
    to_solve = sum(spent)
    hill.explain("range(P(A = true))")
    assert sum(spent) == 2 * to_solve > 0


def test_products_of_spans_are_those_of_their_ends():
    spans = [Span(fmpq(a), fmpq(b)) for a in range(-3, 4) for b in range(a, 4)]
    for f, g in product([*spans, Span(fmpq(-2))], repeat=2):
        ends = [a * b for a in (f.low, f.high) for b in (g.low, g.high)]
        assert ((f * g).low, (f * g).high) == (min(ends), max(ends))


def test_open_facts_have_a_range_and_no_gradient():
    facts = ["P(A) = a", "P(B) = 0.7"]
    loaded = model(
        "joint", parameters={"a": ranged(0.5, 0.4, 0.6)}, variables={"A": {}, "B": {}}, facts=facts
    )
    assert exactly(loaded, "range(P(A and B))") == {"min": R(1, 10), "max": R(3, 5)}
    raised("open-answer", loaded.solve, "gradient(P(A and B))")


def test_a_reading_whose_mean_is_in_doubt():
    reading = {"true": {"mean": "m", "sd": 1}, "false": {"mean": 0, "sd": 1}}
    parameters = {"a": ranged(0.3, 0.1, 0.5), "m": ranged(2, 0, 3)}
    loaded = network(parameters, S={"p": "a"}, T={"given": ["S"], "normal": reading})
    ends = {"min": 1 / (1 + 9 * math.exp(1.5)), "max": 1 / (1 + math.exp(-0.5))}
    assert loaded.solve("range(P(S = true))", {"T": 1}).value == pytest.approx(ends, rel=1e-12)


def test_a_polynomial_of_high_degree():
    log = {"Umbrella": [True] * 50 + [False] * 25}
    assert_bounds(example("umbrella"), "loglik()", log, steps=10)


def test_a_fuzzy_output_over_two_inputs():
    document = yaml.safe_load(uncertc.examples()["stopping-distance"].read_text())
    document["parameters"] = {"v": ranged(80, 75, 90), "w": ranged(0.35, 0.3, 0.5)}
    document["evidence"]["road"] = "w"
    assert_bounds(uncertc.load(document), "crisp(distance)")


def test_many_parameters_under_a_minimum_or_a_best_choice():
    parameters = {f"c{i}": ranged(0.6 + i / 100, 0.5, 0.9) for i in range(10)}
    rules = [{"if": f"e{i} and e{(i + 1) % 5}", "then": "h", "cf": f"c{5 + i}"} for i in range(5)]
    evidence = {f"e{i}": f"c{i}" for i in range(5)}
    loaded = model("certainty", parameters=parameters, rules=rules, evidence=evidence)
    ends = {"min": 1 - R(3, 4) ** 5, "max": 1 - R(19, 100) ** 5}
    assert exactly(loaded, "range(CF(h))") == ends
    worths = {f"o{i}": f"c{i} - c{5 + i}" for i in range(5)}
    assert exactly(gamble(worths, **parameters), "range(MEU())") == {
        "min": R(-2, 5),
        "max": R(2, 5),
    }


def test_a_log_whose_evidence_is_impossible_at_a_corner():
    rain = {"first": {"p": 0.5}, "given": ["previous.Rain"], "table": ["s", "1 - s"]}
    variables = {"Rain": rain, "U": child("Rain", "u", 0.2)}
    parameters = {"s": ranged(0.7), "u": ranged(0.9)}
    loaded = model("temporal", parameters=parameters, variables=variables)
    evidence = {"U": [True, True, False, True, False, False, True, True]}
    assert_bounds(loaded, "P(Rain@3 = true)", evidence)
    ends = loaded.solve("range(loglik())", evidence).value
    near = [{"s": i / 20, "u": j / 20} for i in range(21) for j in range(10, 21)]
    best = max(value_at(loaded, "loglik()", evidence, point) or -math.inf for point in near)
    assert ends["min"] == -math.inf and best <= ends["max"] < best + 0.01


def test_a_reading_with_its_mean_and_deviation_in_doubt():
    normal = {"true": {"mean": "m", "sd": "s"}, "false": {"mean": 0, "sd": 2}}
    parameters = {"m": ranged(1, -3, 3), "x": ranged(0.5, -4, 4), "s": ranged(1, 0.5, 3)}
    loaded = network(parameters, A={"p": 0.3}, R={"given": ["A"], "normal": normal})
    odds = 12 / 7 * math.exp(1.2)  # at m = 3, x = 3.2 and s = 0.5
    most = loaded.solve("range(P(A = true))", {"R": "x"}).value["max"]
    assert most == pytest.approx(odds / (1 + odds), rel=1e-12)
    most = loaded.solve("range(loglik())", {"R": "x"}).value["max"]
    assert most == pytest.approx(math.log(0.95 / math.sqrt(2 * math.pi)), rel=1e-12)


def test_the_bound_of_a_probability_stays_between_0_and_1():
    noisy = {"noisy_or": {"causes": {"A": "a", "B": 0.5}, "leak": 0.1}}
    parameters = {"a": ranged(0.3), "w": ranged(0.5, 0, 2)}
    loaded = network(parameters, A={"p": "4*a*(1-a)"}, B=child("A", "a", 0.2), C=noisy)
    evidence = {"C": {"likelihood": {"true": "w", "false": 1}}}
    for query in ("P(A = true)", "P(A = true | do(B = true))"):
        assert loaded.solve(f"range({query})", evidence).value == {"min": 0, "max": 1}


def test_both_noises_of_a_kalman_filter():
    loaded = model(
        "kalman",
        parameters={"q": ranged(1, 0, 5), "r": ranged(1, 0.1, 5)},
        state=["x"],
        sensors=["z"],
        first={"mean": [0], "covariance": [4]},
        transition={"matrix": [[1]], "noise": ["q"]},
        observation={"matrix": [[1]], "noise": ["r"]},
    )
    assert_bounds(loaded, "loglik()", {"z": [1, 2, 1.5, 4, 3]})
