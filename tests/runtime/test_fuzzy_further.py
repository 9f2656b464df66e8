"""The shapes and norms that other tools' files use."""

import math
import random
import statistics
from fractions import Fraction

import numpy as np
import pytest
from fuzzy_twin import OPERATORS, FurtherNorms, FurtherShapes, further_shapes
from small_systems import UNIT, crisp, one_set
from support import model, raised

import uncertc


def solved(twin, query="crisp(y)", **options):
    try:
        return model("fuzzy", **twin.document).solve(query, **options)
    except uncertc.UncertcError as error:
        assert error.code in ("no-rule-fires", "sampler-refused")
        return None


@pytest.mark.parametrize("seed", range(4))
def test_every_shape_at_points(seed):
    shapes = further_shapes(random.Random(seed))
    terms = {key: {key: written, "height": 0.5} for key, (written, _) in shapes.items()}
    loaded = model("fuzzy", inputs={"x": {"range": [0, 10], "terms": terms}})
    for key, (_, function) in shapes.items():
        for x in np.arange(0, 10.1, 1.25):
            found = loaded.solve(f"degree(x is {key})", {"x": float(x)}).value
            assert found == pytest.approx(function(x) / 2, abs=1e-12), (key, x)


@pytest.mark.parametrize(("kind", "within"), [(FurtherShapes, 1e-6), (FurtherNorms, 2e-3)])
@pytest.mark.parametrize("seed", range(20))
def test_against_the_grid(seed, kind, within):
    """A grid finds a jump only to the width of a cell."""
    twin = kind(seed, "centroid")
    if (answer := solved(twin)) is None:
        assert twin.centroid(500) is None
        return
    assert answer.value == pytest.approx(twin.centroid(4000), abs=within)
    x = np.linspace(0, 10, 20_001)
    for how in ("smallest", "largest"):
        around = solved(kind(seed, how)).value + np.array([-1e-9, 0, 1e-9])
        assert twin.membership(around.clip(0, 10)).max() >= twin.membership(x).max() - 1e-7
    (a, f), (b, g), (c, h) = (twin._clause("y") for _ in "abc")
    excess = (f(x) - OPERATORS[twin.inference["or"]](g(x), h(x))).max()
    assert solved(twin, f"subset({a}, {b} or {c})").value == (excess <= 0) or 0 <= excess < 1e-12
    assert solved(twin, f"subset({a} and {b}, {a} or {c})").value
    bisector = solved(kind(seed, "bisector")).value
    assert twin.share_left_of(bisector, 2000) == pytest.approx(0.5, abs=within)


def test_sampled_errors_are_honest():
    scores = []
    for seed in range(60):
        twin = (FurtherShapes, FurtherNorms)[seed % 2](seed, "centroid")
        if answer := solved(twin, samples=5_000, seed=seed):
            scores.append((answer.value - solved(twin).value) / answer.stderr)
    assert len(scores) > 45 and max(map(abs, scores)) < 4
    assert 0.6 < statistics.pstdev(scores) < 1.25
    drastic = one_set({"sigmoid": {"centre": 1, "slope": 9}}, implication="drastic_product")
    raised("sampler-refused", crisp, drastic, method="sample")


@pytest.mark.parametrize(
    ("kind", "seed"),
    [*((FurtherNorms, s) for s in range(6)), *((FurtherShapes, s) for s in (4, 5))],
)
def test_symbolic_centroids_hold_over_the_range(kind, seed):
    twin = kind(seed, "centroid")
    answer = solved(twin, free="p")
    for p in (1.25, 6.5) if answer else ():
        if expected := solved(twin, set={"p": p}):
            assert answer.function()(p=p) == pytest.approx(expected.value, abs=1e-8)


@pytest.mark.parametrize(
    ("term", "centroid"),
    [
        ({"s_curve": [0, 10]}, Fraction(85, 12)),
        ({"pi_curve": [1, 3, 5, 7], "height": 0.5}, 4),
        ({"formula": "lt(x, 4) * x / 4 + ge(x, 8)"}, Fraction(35, 6)),
        ({"formula": "1 - (x / 2)^2"}, Fraction(3, 4)),
        ({"formula": "floor(x / 4) / 2"}, Fraction(15, 2)),
    ],
)
def test_polynomial_shapes_have_closed_forms(term, centroid):
    assert one_set(term).solve("crisp(y)", fractions=True).value == centroid


def test_curved_shapes_by_hand():
    assert crisp(one_set({"arc": [3, 0]})) == pytest.approx(4 / math.pi, abs=1e-12)
    wave = {"cosine": {"centre": 5, "width": 6}}
    assert (
        one_set(wave, defuzzify="largest").solve("crisp(y)", set={"p": 0.25}, fractions=True).value
        == 7
    )
    steep = [{"centre": 2, "slope": 30}, {"centre": 7, "slope": -30}]
    assert crisp(one_set({"sigmoid_product": steep}, defuzzify="maximum")) == pytest.approx(4.5)
    peaks = one_set({"formula": "sin(x) / 2"}, defuzzify="maximum")
    assert crisp(peaks) == pytest.approx(3 * math.pi / 2, abs=1e-14)
    assert crisp(one_set({"formula": "eq(x, 3) + x / 20"}, defuzzify="maximum")) == 3
    assert "divides by zero" in str(
        raised("bad-number", crisp, one_set({"formula": "1 / (x - 5)"}))
    )
    raised("no-closed-form", crisp, one_set(wave, defuzzify="bisector"), fractions=True)


def test_curves_that_doubles_cannot_follow():
    """Far from its centre a sigmoid ties with 1, and a large exponential overflows."""
    steep = [{"centre": 2, "slope": 100}, {"centre": 3, "slope": 100}]
    assert crisp(one_set({"sigmoid_difference": steep})) == pytest.approx(2.5, abs=1e-12)
    assert crisp(one_set({"sigmoid_distance": steep}, 1e-60)) == pytest.approx(2.5, abs=1e-12)
    step = one_set({"formula": "exp(200 * (x - 4)) / (1 + exp(200 * (x - 4)))"})
    assert crisp(step) == pytest.approx(7 - math.pi**2 / 36 / 200**2, abs=1e-10)
    raised("no-rule-fires", crisp, one_set({"formula": "floor(1 - exp(-50 * x))"}))


@pytest.mark.parametrize(
    ("formula", "limit"), [("sin(40 * x)", "100 times"), ("fmod(1000 * x, 1)", "500 pieces")]
)
def test_a_formula_that_is_too_intricate(formula, limit):
    message = str(raised("too-large", crisp, one_set({"formula": formula})))
    assert limit in message and "outputs.y.terms.t" in message


@pytest.mark.parametrize(
    ("peak", "area"),
    [
        ("exp(-(1e5 * (x - 3.3))^2)", 1e-5 * math.sqrt(math.pi)),
        ("(tanh(1e6 * (x - 3.2999)) - tanh(1e6 * (x - 3.3001))) / 2", 2e-4),
    ],
)
def test_a_narrow_peak_on_a_level_formula(peak, area):
    loaded = one_set({"formula": f"1e-6 + ({peak}) / 2"})
    assert crisp(loaded) == pytest.approx((5e-5 + 3.3 * area / 2) / (1e-5 + area / 2), abs=1e-9)


def test_a_drastic_product_leaves_only_the_peak():
    peak = {"triangle": [0, 3, 9]}
    assert crisp(one_set(peak, 0.5, implication="drastic_product", defuzzify="maximum")) == 3
    raised("no-rule-fires", crisp, one_set(peak, 0.5, implication="drastic_product"))


@pytest.mark.parametrize("name", [name for name in OPERATORS if name != "sum"])
def test_norms_of_degrees(name):
    word = "and" if OPERATORS[name](0.0, 1.0) == 0 else "or"
    loaded = model("fuzzy", inputs={"a": UNIT, "b": UNIT}, inference={word: name})
    for a in (0, 0.3, 0.7, 1):
        for b in (0, 0.3, 0.9, 1):
            found = loaded.solve(f"degree(a is on {word} b is on)", {"a": a, "b": b}).value
            assert found == pytest.approx(OPERATORS[name](a, b), abs=1e-15)
