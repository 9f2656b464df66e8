"""`Model.score` on columns in memory. Its twin is `solve`, one row at a time."""

import math
import pickle
import random
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import sympy
from support import child, example, model, network, raised

import uncertc
from uncertc.compiler.document import NULL
from uncertc.runtime.cases import Findings, Scores
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.steps import Readings
from uncertc.scoring import scorer

pytestmark = pytest.mark.filterwarnings("ignore:The conflict between")

JOHN_CALLS = 0.016283729946769937
TRUTHS = ["true", "false", "yes", 0, True, None, None, "perhaps"]
CERTAINTIES = [0.3, -0.8, 1, -1, 0, "40%", "1/3", None, 1.5, "high"]

# For each model: queries, and the cells that its columns are drawn from.
DRAWN = {
    "alarm": (
        [
            "P(*)",
            "P(Burglary, Alarm)",
            "P(Alarm or Earthquake)",
            "MAP(*)",
            "loglik()",
            "information(Burglary)",
            "gradient(P(Burglary = true))",
        ],
        {"JohnCalls": TRUTHS, "Alarm": TRUTHS, "b": [None, 0, 0.002, "0.3%", 2, "x"]},
    ),
    "dentist": (
        ["P(Cavity)", "independent(Toothache, Catch)"],
        {"Cavity": TRUTHS, "Weather": ["sunny", " Snow", None, ["rain", "cloudy"], "hail"]},
    ),
    "two-symptoms": (["P(Cavity = true | Toothache, Catch)"], {"Cavity": TRUTHS}),
    "boiler-inspection": (["MEU()", "VOI(*)"], {"Crack": ["none", "deep", None, "wide"]}),
    "compound-rules": (["CF(*)", "CF(A and not B)"], {"A": CERTAINTIES, "B": [*CERTAINTIES, True]}),
    "flu": (["m(*)", "BetP(*)", "interval(flu)"], {"fever": TRUTHS}),
    "stopping-distance": (
        ["crisp(*)", "degree(speed is moderate)"],
        {
            "speed": [0, 12.5, 63, 140, "1e2", "200/3", "1e400", 141, None, "fast"],
            "road": [0, 0.25, 1],
        },
    ),
    "flat-tyre": (["extensions()", "holds(on_time)"], {"accident": TRUTHS}),
}


def numbers_and_names(value):
    items = value.values() if isinstance(value, dict) else None
    return [value] if items is None else [x for item in items for x in numbers_and_names(item)]


def is_empty(cell):
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def comparable(cells):
    """Without order, since a row's columns need not come in that of its own answer."""
    return sorted(c for c in cells if isinstance(c, float) and c), sorted(
        str(c) for c in cells if not isinstance(c, float) and c != 0
    )


def assert_agrees(subject, query, cases, **options):
    scored = subject.score(cases, query, **options)
    answers = [name for name in scored if name != "error" and "valid_when" not in name]
    for row, reason in enumerate(scored["error"]):
        case = {name: cells[row] for name, cells in cases.items()}
        values = {n: x for n in subject.parameters if (x := case.pop(n, None)) is not None}
        cells = [scored[name][row] for name in answers if not is_empty(scored[name][row])]
        try:
            answer = subject.solve(query, case, set=values, **options)
        except uncertc.UncertcError:
            assert reason and not cells, case
            continue
        assert reason is None, case
        expected = numbers_and_names(answer.value)
        if answer.stderr is not None:
            errors = zip(expected, numbers_and_names(answer.stderr), strict=True)
            expected += [error for value, error in errors if isinstance(value, float)]
        found, wanted = comparable(cells), comparable(expected)
        assert found[0] == pytest.approx(wanted[0], rel=1e-9) and found[1] == wanted[1], case


def drawn(name, rows):
    rng = random.Random(name)
    return {column: rng.choices(cells, k=rows) for column, cells in DRAWN[name][1].items()}


@pytest.mark.parametrize("name", DRAWN)
def test_each_row_is_what_solve_gives(name):
    subject = example(name)
    for query in DRAWN[name][0]:
        assert_agrees(subject, query, drawn(name, 30))


@pytest.mark.parametrize("name", ["alarm", "compound-rules", "flu", "stopping-distance"])
@pytest.mark.parametrize("options", [{"samples": 2000, "seed": 3}, {"fractions": True}], ids=str)
def test_so_it_is_by_the_other_methods(name, options):
    assert_agrees(example(name), DRAWN[name][0][0], drawn(name, 8), **options)


def test_measurements_are_binned_by_their_own_digits():
    subject = network(
        Level={"states": ["low", "10-20", "high"], "cuts": [0.1, 20], "p": [0.2, 0.3, 0.5]},
        Gauge={
            "given": ["Level"],
            "normal": {"low": {"mean": 0, "sd": 1}, "else": {"mean": 2, "sd": 1}},
        },
    )
    levels = [0.1, "0.09999999999999999999", 25, None, "2e1", -3]
    for extra in ([], ["high", "10-20"]):
        cases = {"Level": levels + extra, "Gauge": [0.5, None, 3, 1, "1/2", 0] + [1] * len(extra)}
        assert_agrees(subject, "P(*)", cases)
        scored = subject.score(cases, "P(*)")
        assert (
            scored["Level=10-20"].tolist()
            == [1, 0, 0, pytest.approx(0.3), 0, 0, 0, 1][: 6 + len(extra)]
        )
        assert scored["P(*) Gauge mean"][0] == 0.5


def test_many_different_rows(monkeypatch):
    monkeypatch.setattr(scorer, "_AT_ONCE", 4)
    assert_agrees(example("alarm"), "MAP(*)", drawn("alarm", 60))


@pytest.mark.parametrize(
    ("name", "cases", "queries", "columns"),
    [
        ("alarm", {"Alarm": [1]}, "P(Burglary | JohnCalls)", ["Burglary=true", "Burglary=false"]),
        (
            "alarm",
            {"Alarm": [1]},
            ["P(Burglary)", "P(Burglary | JohnCalls)", "loglik()"],
            [f"P(Burglary{c}) {s}" for c in ("", " | JohnCalls") for s in ("true", "false")]
            + ["loglik()"],
        ),
        (
            "alarm",
            {"Alarm": [1]},
            "MAP(Burglary)",
            ["MAP(Burglary) states Burglary", "MAP(Burglary) p"],
        ),
        ("alarm", {"Alarm": [1], "error": ["old"]}, "loglik()", ["error (2)", "loglik()"]),
        ("alarm", {"Alarm": ["no such state"]}, "P(Burglary)", ["Burglary=true", "Burglary=false"]),
        ("alarm", {"Alarm": []}, "P(Burglary)", ["Burglary=true", "Burglary=false"]),
        ("stopping-distance", {"speed": [-1], "road": [0]}, "crisp(*)", ["distance"]),
        (
            "stopping-distance",
            {"speed": [9], "road": [0], "distance": [3]},
            "crisp(distance)",
            ["distance", "crisp(distance)"],
        ),
        ("compound-rules", {"A": [1]}, ["CF(E)", "CF(not E)"], ["E", "CF(not E)"]),
    ],
)
def test_the_names_of_columns(name, cases, queries, columns):
    assert list(example(name).score(cases, queries)) == [*columns, "error"]


def test_a_mass_that_one_case_lacks_is_zero():
    subject = model(
        "belief", frame=["a", "b"], sources={"s": {"readings": {"x": {"a": 0.6}, "y": {"b": 1}}}}
    )
    scored = subject.score({"s": ["x", "y", "z"]})
    masses = np.array([scored[f"m(*) {key}"] for key in "ab*"]).T
    np.testing.assert_allclose(masses, [[0.6, 0, 0.4], [0, 1, 0], [np.nan] * 3])


def test_whose_evidence_holds():
    variables = {"A": {"p": 0.5}, "B": child("A", 0.9, 0.1), "C": child("A", 0.8, 0.2)}
    subject = model("network", variables=variables, evidence={"B": True, "C": True})
    cases = {"B": [None, False]}
    assert subject.score(cases, "P(A)")["A=true"] == pytest.approx([0.8, 4 / 13])
    assert subject.score(cases, "P(A)", {"C": None})["A=true"] == pytest.approx([0.5, 0.1])
    with pytest.warns(UserWarning, match="replaces its column"):
        assert subject.score(cases, "P(A)", {"B": True})["A=true"] == pytest.approx([36 / 37] * 2)


def test_a_sweep_falls_back_on_what_is_set():
    cases = {"b": [0.25, None, "1/3"]}
    scored = example("alarm").score(cases, "P(Burglary)", set={"b": 0.5}, fractions=True)
    assert scored["Burglary=true"].tolist() == [Fraction(1, 4), Fraction(1, 2), Fraction(1, 3)]
    free = example("alarm").score({"JohnCalls": [None]}, "P(Burglary)", free="b")
    assert free["Burglary=true"][0] == sympy.Symbol("b")


def test_a_query_without_an_answer_leaves_the_others_theirs():
    scored = example("height").score(
        {"height": [None]}, ["degree(height is tall)", "subset(height is tall, height is tall)"]
    )
    assert scored["subset(height is tall, height is tall)"][0] is True
    assert scored["error"][0].startswith("degree(height is tall): There is no value")


def test_wrong_calls():
    alarm = example("alarm")
    raised("bad-table", alarm.score, {"x": [1]})
    raised("bad-table", alarm.score, {"Alarm": [1], "JohnCalls": [1, 0]})
    raised("bad-table", alarm.score, {"Alarm": [1], "alarm": [1]})
    raised("bad-table", alarm.score, {"Alarm": "true"})
    raised("bad-table", alarm.score, {"Alarm": np.ones((2, 2))})
    raised("unknown-name", alarm.score, {"Alarm": [1]}, "P(Nothing)")
    for wrong in ({"id": "Alarm"}, {"data": "x.csv"}, {"threads": 0}, {"output": "x.csv"}):
        raised("bad-option", alarm.score, {"Alarm": [1]}, **wrong)
    raised("bad-option", alarm.score, [{"Alarm": 1}])
    raised("bad-option", alarm.score, {"b": [0.1]}, "P(Alarm)", free="b")
    with pytest.warns(UserWarning, match="Did you mean 'MaryCalls'"):
        assert "MaryCall" in alarm.score({"Alarm": [1], "MaryCall": [1]}, "P(Burglary)")


@pytest.mark.parametrize(
    ("memory", "size"),
    [("500MB", 500e6), ("1.5 gb", 1.5e9), ("2GiB", 2 << 30), ("64k", 64e3), (10**6, 1e6)],
)
def test_sizes_of_memory(memory, size):
    settings = example("alarm").solve("P(Alarm)", memory=memory, threads=3)._settings
    assert (settings.memory, settings.threads) == (size, 3)


@pytest.mark.parametrize("memory", ["8", "GB", "-1GB", "0MB", "2 bananas", math.nan, [1]])
def test_what_is_no_size(memory):
    raised("bad-option", example("alarm").solve, memory=memory)


def test_what_a_fast_path_is_given_and_what_becomes_of_its_arrays(monkeypatch):
    alarm, arrays = example("alarm"), []

    def score(_, question, cases, settings):
        (column,), (swept,) = cases.columns.values(), cases.parameters.values()
        assert isinstance(column, Findings) and isinstance(swept, Readings)
        assert [column.distinct[code] for code in column.codes] == [0, 0, 1, None, None]
        arrays.append(np.full(5, 7.0))
        failure = np.array([2]), NoAnswerError.of("too-large", "No.")
        return Scores({"true": arrays[0], "false": swept.doubles}, np.array([1]), (failure,))

    monkeypatch.setattr(type(alarm.compiled.solver), "score", score, raising=False)
    cases = {"JohnCalls": [1, 1, 0, "x", None], "b": np.full(5, 0.001)}
    scored = alarm.score(cases, "P(Burglary)")
    assert scored["Burglary=true"] is arrays[0]
    np.testing.assert_allclose(arrays[0], [7, JOHN_CALLS, np.nan, np.nan, 7])
    assert scored["error"][2] == "No. [too-large]" and (cases["b"] == 0.001).all()


def test_a_few_cases_import_nothing_heavy():
    code = (
        "import sys, uncertc; uncertc.load(uncertc.examples()['alarm']).score({'Alarm': [1] * 9});"
        "assert not {'numba', 'polars', 'pandas', 'sympy', 'distributed'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def likelihood(of_true):
    return {"likelihood": {"true": of_true, "false": 1}}


def test_the_evidence_of_a_call_keeps_its_bounds_at_each_row():
    sensor = network({"w": 1}, X={"p": 0.5})
    scored = sensor.score({"w": [3, -0.5] * 4}, "P(X)", {"X": likelihood("w")})
    assert scored["X=true"] == pytest.approx([0.75, math.nan] * 4, nan_ok=True)
    assert scored["error"][1].startswith("X: A likelihood must be at least 0, but this is -0.5")


@pytest.mark.parametrize(
    "definition, bad", [("1 / a", 0), ("(a - 0.1) ^ 0.5", 0), ("(a * 3 - 0.3 - 1e-20) ^ 0.5", 0.1)]
)
def test_a_row_at_which_an_unused_parameter_has_no_value(definition, bad):
    coin = network({"a": 0.5, "d": definition}, X={"p": 0.25})
    scored = coin.score({"a": [0.5, bad] * 4}, "P(X)")
    assert scored["X=true"] == pytest.approx([0.25, math.nan] * 4, nan_ok=True)
    assert scored["error"][1].endswith("[bad-number]")


def test_a_reason_names_the_column_whose_number_is_out_of_range():
    scored = example("measles").score({"fever": [0.5] * 20, "rash": [0.5, 2] * 10}, "CF(measles)")
    assert scored["error"][1].startswith("rash: A certainty must be between -1 and 1")


def test_a_parameter_cell_is_not_said_to_take_parameters():
    (reason,) = example("alarm").score({"b": ["e"]}, "P(Burglary)")["error"]
    assert reason == "b: 'e' is not a number. [unknown-name]"


def test_null_keeps_its_identity_when_pickled():
    assert pickle.loads(pickle.dumps(NULL)) is NULL


@pytest.mark.parametrize("name", ["alarm", "flu", "compound-rules"])
def test_a_kind_needs_no_rules_of_its_own(name, monkeypatch):
    monkeypatch.setattr("uncertc.scoring.subjects._KINDS", {})
    assert_agrees(example(name), DRAWN[name][0][0], drawn(name, 8))
