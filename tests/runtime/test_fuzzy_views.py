"""Fuzzy sets as arrays, for pictures."""

from fractions import Fraction

import numpy as np
import pytest
from fuzzy_twin import FurtherShapes
from support import example, model

from uncertc.runtime.errors import Place
from uncertc.runtime.fuzzy.model import Reading
from uncertc.runtime.fuzzy.views import concluded, fuzzified, term_curves


def parts(loaded):
    return loaded.runtime, loaded.compiled.binding


def given(*values):
    return {v: Reading(Fraction(str(value)), Place()) for v, value in enumerate(values)}


def test_stopping_distance():
    stopping, evidence = parts(example("stopping-distance")), given(80, 0.35)
    speed = fuzzified(*stopping, evidence)[0]
    assert speed == (80, {"slow": 0, "moderate": 4 / 7, "fast": 0.25})
    rules, (x, degree), crisp = concluded(*stopping, evidence, 2)
    assert [rule[:3] for rule in rules] == [
        (2, "medium", 4 / 7),
        (3, "long", 1 / 16),
        (4, "long", 0.25),
    ]
    assert np.c_[rules[2].implied].tolist() == [[0, 0], [90, 0], [107.5, 0.25], [200, 0.25]]
    assert x == pytest.approx([0, 30, 370 / 7, 610 / 7, 1130 / 11, 107.5, 200])
    assert degree == pytest.approx([0, 0, 4 / 7, 4 / 7, 2 / 11, 0.25, 0.25])
    assert crisp == pytest.approx(669372655 / 6391638)


def test_edges_and_narrow_terms_are_drawn():
    terms = {
        "box": {"rectangle": [0, 4]},
        "dot": {"triangle": [7, 7, 7]},
        "thin": {"gaussian": {"mean": 3, "sd": 1e-4}},
    }
    curves = term_curves(*parts(model("fuzzy", inputs={"x": {"range": [0, 9], "terms": terms}})), 0)
    assert np.c_[curves["box"]].tolist() == [[0, 1], [4, 1], [4, 0], [9, 0]]
    assert np.c_[curves["dot"]].tolist() == [[0, 0], [7, 0], [7, 1], [7, 0], [9, 0]]
    assert np.interp(3.0001, *curves["thin"]) == pytest.approx(np.exp(-0.5), abs=1e-3)


@pytest.mark.parametrize("seed", range(10))
def test_the_aggregate_follows_the_twin(seed):
    twin = FurtherShapes(seed, "centroid")
    found = concluded(*parts(model("fuzzy", **twin.document)), given(twin.p, twin.b), 2)
    x = np.arange(0.013, 10, 0.1)
    drawn = np.interp(x, *found.aggregate) if found.rules else 0 * x
    assert drawn == pytest.approx(twin.membership(x), abs=5e-3)


def test_weighted_outputs_give_values():
    loaded = model(
        "fuzzy",
        inputs={"x": {"range": [0, 1], "terms": {"on": {"ramp": [0, 1]}}}},
        outputs={"y": {"terms": {"up": {"ramp": [0, 8]}}}},
        inference={"defuzzify": "weighted_average"},
        rules=["if x is on then y is up", "if x is very on then y is up"],
    )
    rules, aggregate, crisp = concluded(*parts(loaded), given(0.5), 1)
    assert [(rule.strength, rule.value) for rule in rules] == [(0.5, 4), (0.25, 2)]
    assert aggregate is None and crisp == pytest.approx(10 / 3)
    assert concluded(*parts(loaded), given(0), 1) == ([], None, None)
