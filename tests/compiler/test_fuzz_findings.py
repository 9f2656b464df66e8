"""Inputs that `python -m fuzz` found, cut down, with others of their kind."""

import pytest
from support import model, network, raised

RAMP = {"range": [0, 1], "terms": {"t": {"ramp": [0, 1]}}}


def sugeno(value):
    outputs = {"y": {"terms": {"t": {"value": value}}}}
    return model("fuzzy", inputs={"a": RAMP}, outputs=outputs, rules=["if a is t then y is t"])


@pytest.mark.parametrize("suffix", ["bif", "xmlbif", "net", "xdsl", "uai"])
def test_a_probability_that_other_tools_would_take_for_zero_is_not_exported(tmp_path, suffix):
    error = raised("unsupported", network(A={"p": "1e-4000"}).convert, tmp_path / f"m.{suffix}")
    assert "variables.A" in str(error)
    assert "1e-4000 as 0" in str(error)


@pytest.mark.parametrize("suffix", ["fll", "fis"])
def test_nor_is_such_a_number_in_a_fuzzy_system(tmp_path, suffix):
    error = raised("unsupported", sugeno("1e-3999 / 100").convert, tmp_path / f"m.{suffix}")
    assert "1e-4001 as 0" in str(error)


@pytest.mark.parametrize("width", ["1e-" + "9" * 20, "0e" + "9" * 20])
def test_an_endless_exponent_in_a_width_that_is_doubled(load, width):
    text = (
        "FUNCTION_BLOCK VAR_INPUT v: REAL; END_VAR "
        f"FUZZIFY v TERM t := COSINE {width} 2; END_FUZZIFY END_FUNCTION_BLOCK"
    )
    raised("bad-number", load, text, "m.fcl")


def test_a_bell_too_steep_for_any_number_is_a_rectangle():
    steep = {"range": [0, 9], "terms": {"t": {"bell": {"centre": 2, "width": 1, "slope": "1e19"}}}}
    system = model("fuzzy", inputs={"a": steep})
    assert [system.solve("degree(a is t)", {"a": a}).value for a in (2.5, 3, 7)] == [1, 0.5, 0]
    system = model(
        "fuzzy", inputs={"a": RAMP}, outputs={"y": steep}, rules=["if a is t then y is t"]
    )
    assert system.solve("crisp(y)", {"a": 0.5}).value == pytest.approx(2)
    raised("too-large", system.solve, "crisp(y)", {"a": 0.5}, fractions=True)


@pytest.mark.parametrize(
    "reading",
    [
        {"normal": [{"mean": "1e400", "sd": 1}, {"mean": 0, "sd": 1}]},
        {"states": ["low", "high"], "cuts": ["1e400"], "table": [[0.5, 0.5], [0.1, 0.9]]},
    ],
)
def test_a_number_beyond_doubles_in_a_chain(reading):
    hidden = {"first": {"p": 0.5}, "given": ["previous.X"], "table": [0.9, 0.2]}
    chain = model("temporal", variables={"X": hidden, "Y": {"given": ["X"], **reading}})
    assert "1.8e308" in str(raised("too-large", chain.solve, "filter(X)", {"Y": [1.5]}))
    raised("too-large", chain.track("filter(X)").step, {"Y": 1.5})


def test_a_range_too_narrow_for_doubles_is_not_sampled():
    narrow = {"range": [0, "1e-400"], "terms": {"t": {"ramp": [1, 0]}}}
    system = model(
        "fuzzy", inputs={"a": RAMP}, outputs={"y": narrow}, rules=["if a is t then y is t"]
    )
    raised("sampler-refused", system.solve, "crisp(y)", {"a": 0.5}, samples=100)
