"""Sugeno and Tsukamoto outputs, their functions, and outputs that feed others."""

import math

import pytest
import sympy
from small_systems import METHODS, UNIT, crisp, system
from support import at, model, raised

CALLS = {
    "sin(x) + cos(2 * x) * tan(x)": lambda x: math.sin(x) + math.cos(2 * x) * math.tan(x),
    "asin(x) - acos(x) * atan(x)": lambda x: math.asin(x) - math.acos(x) * math.atan(x),
    "sinh(x) * cosh(x) + tanh(x)": lambda x: math.sinh(x) * math.cosh(x) + math.tanh(x),
    "asinh(x) + acosh(1 + x) * atanh(x)": lambda x: (
        math.asinh(x) + math.acosh(1 + x) * math.atanh(x)
    ),
    "exp(x) + log(x) * log10(x) + pi": lambda x: (
        math.exp(x) + math.log(x) * math.log10(x) + math.pi
    ),
    "sqrt(x) + pow(2, x) + abs(x - 0.5)": lambda x: x**0.5 + 2**x + abs(x - 0.5),
    "min(x, 0.5, 2) - max(x, 0.3)": lambda x: min(x, 0.5) - max(x, 0.3),
    "floor(-3 * x) + 10 * ceil(4 * x)": lambda x: math.floor(-3 * x) + 10 * math.ceil(4 * x),
    "round(2 * x) - 10 * round(-2 * x)": lambda x: 11 * math.floor(2 * x + 0.5),
    "fmod(-7 * x, 2)": lambda x: math.fmod(-7 * x, 2),
    "atan2(x - 0.6, 0.3 - x)": lambda x: math.atan2(x - 0.6, 0.3 - x),
    "atan2(0.1, 0.3 - x)": lambda x: math.atan2(0.1, 0.3 - x),
    "lt(x, 0.25) + 2 * le(x, 0.25) + 4 * eq(x, 0.25)": lambda x: (
        (x < 0.25) + 2 * (x <= 0.25) + 4 * (x == 0.25)
    ),
    "gt(x, 0.25) + 2 * ge(x, 0.25) + 4 * neq(x, 0.25)": lambda x: (
        (x > 0.25) + 2 * (x >= 0.25) + 4 * (x != 0.25)
    ),
}


def valued(value, premise="x is any"):
    return system([f"if {premise} then y is t"], y={"terms": {"t": {"value": value}}})


@pytest.mark.parametrize("text", CALLS)
def test_functions(text):
    loaded, points = valued(text), [0.125, 0.25, 0.5, 0.875]
    expected = pytest.approx(list(map(CALLS[text], points)), abs=1e-13)
    assert [crisp(loaded, set={"p": p}) for p in points] == expected
    assert [crisp(loaded, set={"p": p}, fractions=True) for p in points] == expected
    assert list(loaded.solve("crisp(y)", free="p").function()(p=points)) == expected


def test_thresholds_hold_as_on_paper():
    text = "eq(0.1 + 0.2, 1.2 * x) + floor(log10(4000 * x)) + eq(sin(4 * pi * x), 0)"
    assert crisp(valued(text)) == 1 + 3 + 1


@pytest.mark.parametrize(
    "text", ["log(x - 1)", "sqrt(-x)", "asin(5 * x)", "tan(2 * pi * x)", "fmod(1, 0)", "sin(10^99)"]
)
def test_functions_without_a_value(text):
    raised("bad-number", crisp, valued(text))


def test_a_symbolic_value_is_valid_only_where_it_exists():
    answer = valued("log(0.5 - x) + sin(x) / x").solve("crisp(y)", free="p")
    assert [at(answer, p=p) is None for p in ("0", "1/4", "1/2", "1")] == [True, False, True, True]


def test_a_term_needs_no_value_where_its_rule_is_silent():
    terms = {"a": {"value": "gt(log(0.5 - x), -2) + sin(x)"}, "b": {"value": "cos(x)"}}
    rules = ["if x is off and x is off then y is a", "if x is on then y is b"]
    loaded = system(rules, 0.75, {"and": "bounded_difference"}, y={"terms": terms})
    answer = loaded.solve("crisp(y)", free="p")
    assert answer.numeric() == pytest.approx(math.cos(0.75))
    low = (2 * (1 + math.sin(0.25)) + math.cos(0.25)) / 3
    assert list(answer.function()(p=[0.25, 1])) == pytest.approx([low, math.cos(1)])


@pytest.mark.parametrize("method", METHODS)
def test_weighted_sums_and_aggregated_values(method):
    terms = {"a": {"value": 8}, "b": {"value": 2}}
    rules = ["if x is on then y is a", "if x is off then y is a", "if x is on then y is b"]

    def value(general=None, **own):
        return crisp(system(rules, inference=general, y={"terms": terms, **own}), method=method)

    assert value() == value({"aggregation": "max"}) == pytest.approx(8.5 / 1.25)
    assert value(inference={"aggregation": "max"}) == 6.5
    assert value({"defuzzify": "weighted_sum"}) == 8.5
    assert value(range=[0, 5], outside="clamp") == 5


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("then", "term", "expected"),
    [
        ("t", {"ramp": [2, 10]}, 4),
        ("t", {"ramp": [10, 2], "height": 0.5}, 6),
        ("t", {"points": [[0, 0], [1, 0], [2, 0.25], [5, 0.25], [6, 1]]}, 2),
        ("very t", {"ramp": [2, 10]}, 6),
        ("not t", {"ramp": [2, 10]}, 8),
        ("t", {"s_curve": [0, 4]}, 2**0.5),
        ("t", {"z_curve": [0, 4]}, 4 - 2**0.5),
        ("t", {"sigmoid": {"centre": 1, "slope": -2}}, 1 + math.log(3) / 2),
        ("t", {"concave": {"inflection": 4, "end": 5}}, 2),
        ("t", {"arc": [0, 4]}, 4 - 15**0.5),
    ],
)
def test_tsukamoto_terms(then, term, expected, method):
    y = {"terms": {"t": term}, "inference": {"defuzzify": "weighted_average"}}
    loaded = system([f"if x is on then y is {then}"], y=y)
    assert crisp(loaded, method=method) == pytest.approx(expected, abs=1e-14)


def test_tsukamoto_rules():
    def loaded(term, **own):
        y = {"terms": {"t": term}, "inference": {"defuzzify": "weighted_average", **own}}
        return system(["if x is on then y is t", "if x is off then y is t"], y=y)

    p, ramp = sympy.Symbol("p"), {"ramp": [0, 8]}
    assert (
        loaded(ramp).solve("crisp(y)", free="p").value - 8 * (p**2 + (1 - p) ** 2)
    ).expand() == 0
    assert crisp(loaded(ramp, aggregation="max")) == 6
    sigmoid = loaded({"sigmoid": {"centre": 0, "slope": 1}})
    assert "never reaches" in str(raised("bad-number", crisp, sigmoid, set={"p": 1}))
    assert "never reaches" in str(raised("bad-number", crisp, loaded(ramp | {"height": 0.5})))
    answer = sigmoid.solve("crisp(y)", free="p")
    assert float(at(answer, p="1/5")) == pytest.approx(0.6 * math.log(4))
    assert at(answer, p=1) is None


@pytest.mark.parametrize("method", METHODS)
def test_hedges_on_strengths(method):
    y = {
        "terms": {"a": {"value": 1}, "b": {"value": 10}},
        "inference": {"defuzzify": "weighted_sum"},
    }
    rules = ["if x is off then y is very a with 2/3", "if x is on then y is not b"]
    loaded = system(rules, inference={"hedged": "strength"}, y=y)
    assert crisp(loaded, method=method) == 0.25 + 7.5
    assert crisp(loaded, method=method, set={"p": 0}) == pytest.approx(4 / 9)


BOXES = {"low": {"rectangle": [0, 2]}, "high": {"rectangle": [6, 8]}}


@pytest.mark.parametrize("method", METHODS)
def test_outputs_feed_rules_and_terms(method):
    """y has boxes of height 1/4 at 1 and 3/4 at 7."""
    rules = [
        "if y is very high then z is twice",
        "if y is low then z is one",
        "if x is on then y is low",
        "if x is very on then y is low",
        "if x is off then y is high",
    ]
    z = {"terms": {"twice": {"value": "2 * y"}, "one": {"value": 1}}}
    loaded = system(rules, z=z, y={"range": [0, 10], "terms": BOXES})
    assert crisp(loaded, "z", method=method) == pytest.approx((9 * 11 + 4) / 13)
    raised("missing-input", loaded.solve, "crisp(z)", {"x": None})


def test_an_output_is_needed_only_by_a_rule_that_fires():
    terms = {"copy": {"value": "y"}, "one": {"value": 1}}
    rules = ["if x is on then y is one and z is copy", "if x is off then z is one"]
    loaded = system(rules, 0, y={"terms": {"one": {"value": 1}}}, z={"terms": terms})
    assert crisp(loaded, "z") == 1
    raised("no-rule-fires", crisp, loaded)


def test_a_long_chain_of_outputs():
    outputs = {
        f"y{i}": {"terms": {"t": {"value": f"y{i - 1} + 1" if i else 0}}} for i in range(400)
    }
    rules = [f"if {f'y{i - 1} is t' if i else 'x is on'} then y{i} is t" for i in range(400)]
    assert crisp(system(rules, **outputs), "y399") == 399


def test_an_integral_can_feed_a_term():
    y = {"range": [0, 10], "terms": {"t": {"gaussian": {"mean": 0, "sd": 3}}}}
    z = {"terms": {"t": {"value": "abs(y - 3) + gt(y, 3)"}}}
    loaded = system(["if x is on then y is t and z is t"], y=y, z=z)
    function = loaded.solve("crisp(z)", free="p").function()
    for p in (0.1, 0.9):
        mean = crisp(loaded, set={"p": p})
        assert function(p=p) == pytest.approx(abs(mean - 3) + (mean > 3), abs=1e-9)


def test_blocks_and_outputs_have_their_own_operators():
    """Clipped at 1/4 the triangle has area 7/16, and scaled by 3/16 the other has 3/16."""
    terms = {"low": {"triangle": [0, 1, 2]}, "high": {"triangle": [6, 7, 8]}}
    y = {"range": [0, 10], "terms": terms}
    rule = "if x is on and x is off then y is {0} and z is {0}".format
    loaded = model(
        "fuzzy",
        inputs={"x": UNIT},
        outputs={"y": y, "z": y | {"inference": {"defuzzify": "largest"}}},
        rules=[rule("low")],
        rule_blocks=[
            {"inference": {"and": "product", "implication": "product"}, "rules": [rule("high")]}
        ],
    )
    assert loaded.solve(evidence={"x": 0.25}).value == {"y": 2.8, "z": 1.75}


def test_an_input_without_a_range():
    loaded = model("fuzzy", inputs={"x": {"outside": "extend", "terms": UNIT["terms"]}})
    assert loaded.solve("degree(x is on and x is not not any)", {"x": 1e9}).value == 1
    raised("bad-query", loaded.solve, "subset(x is on, x is off)")
