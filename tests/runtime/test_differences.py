"""`gradient` without a formula: right to its stated accuracy, or refused."""

import math

import pytest
from support import example, model, raised

from uncertc.runtime import limits

CUT = math.sqrt(2 * math.log(2))  # where a Gaussian is 1/2
AREA = CUT + math.sqrt(2 * math.pi) * math.erfc(CUT / math.sqrt(2))  # of one clipped there


def bell_and_triangle(up, v, **parameters):
    """At degree 1/2 of `up`, the Gaussian has AREA and the triangle 3/4."""
    bell = {"gaussian": {"mean": "m", "sd": "s"}}
    return model(
        "fuzzy",
        parameters={"m": 1, "s": 1, "v": v} | parameters,
        inputs={"x": {"outside": "extend", "terms": {"up": up}}},
        outputs={
            "y": {"range": [-30, 30], "terms": {"near": bell, "far": {"triangle": [20, 21, 22]}}}
        },
        rules=["if x is up then y is near", "if x is not up then y is far"],
        evidence={"x": "v"},
    )


def slope_by_degree():
    """Each area grows by the width of its flat top, and the centres are 1 and 21."""
    return (2 * CUT * 0.75 + AREA) * (1 - 21) / (AREA + 0.75) ** 2


def test_a_kink_is_told_from_a_slope():
    loaded = bell_and_triangle({"points": [[0, 0], [0.5, 0.5], [1, 0.6]]}, 0.5)
    answer = loaded.solve("gradient(crisp(y))")
    by_sd = AREA * 0.75 * (1 - 21) / (AREA + 0.75) ** 2
    by_mean = AREA / (AREA + 0.75)
    assert answer.value == {"m": pytest.approx(by_mean), "s": pytest.approx(by_sd), "v": None}
    assert [warning.code for warning in answer.warnings] == ["no-closed-form", "no-derivative"]
    assert f"{slope_by_degree():.6g} below" in answer.warnings[1].message
    raised("no-closed-form", loaded.solve, "gradient(crisp(y))", fractions=True)


@pytest.mark.parametrize(
    ("up", "v", "steepness"),
    [
        ({"points": [[999_998, 0.5], [999_999, 0], [1_000_001, 1], [1_000_002, 0.5]]}, 10**6, 0.5),
        ({"points": [[0, 0], [0.5000001, 0.5000001], [1, 0.6]]}, 0.5, 1),
        ({"ramp": ["-1 + 1e-12", "1 + 1e-12"]}, {"value": "1e-12", "range": [-1, 1]}, 0.5),
        ({"ramp": ["-1 + 1e-12", "1 + 1e-12"]}, "1e-12", 0.5),
    ],
    ids=["a narrow term far from 0", "beside a kink", "a tiny value", "and without a range"],
)
def test_no_step_is_too_long_or_too_short(up, v, steepness):
    found = bell_and_triangle(up, v).solve("gradient(crisp(y))").value["v"]
    assert found == pytest.approx(steepness * slope_by_degree(), rel=1e-6)


def test_a_jump():
    loaded = bell_and_triangle({"points": [[0, 0], [1, 0.2], [1, 0.5], [2, 1]]}, 1)
    answer = loaded.solve("gradient(crisp(y))")
    assert answer.value["v"] is None and "jumps" in answer.warnings[1].message


def test_a_slope_that_does_not_settle_is_refused():
    loaded = bell_and_triangle({"formula": "1/2 + sqrt(abs(x)) / 4"}, 0)
    assert "by v" in str(raised("uncertified", loaded.solve, "gradient(crisp(y))"))


def test_a_centroid_that_is_zero_by_symmetry():
    terms = {name: {"gaussian": {"mean": x, "sd": "s"}} for name, x in (("a", -1), ("b", 1))}
    loaded = model(
        "fuzzy",
        parameters={"s": 0.7},
        inputs={"x": {"range": [0, 1], "terms": {"up": {"ramp": [0, 1]}}}},
        outputs={"y": {"range": [-3, 3], "terms": terms}},
        rules=["if x is up then y is a", "if x is up then y is b"],
    )
    assert loaded.solve("gradient(crisp(y))", {"x": 0.6}).value == {"s": 0}


@pytest.mark.parametrize(
    ("name", "query"),
    [("umbrella", "loglik()"), ("umbrella", "P(Rain@1 = true)"), ("cart", "loglik()")],
)
def test_a_log_too_long_for_a_formula(monkeypatch, name, query):
    exact = example(name).solve(f"gradient({query})").value
    monkeypatch.setattr(limits, "SYMBOLIC_STEPS", 1)
    answer = example(name).solve(f"gradient({query})")
    assert answer.warnings and answer.value == pytest.approx(exact, rel=1e-6)
