"""`Model.score` on columns in memory. Its twin is `solve`, one row at a time."""

import math
import pickle
import random
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sympy
from support import child, example, model, network, raised

import uncertc
from uncertc.compiler.coding import coded
from uncertc.compiler.document import NULL
from uncertc.runtime.cases import Findings, Scores
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.steps import Readings
from uncertc.scoring import scorer

pytestmark = pytest.mark.filterwarnings("ignore:The conflict between")

BOTH_CALL, JOHN_CALLS = 0.2841718353643929, 0.016283729946769937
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


CALLS = ["true", None, "false", "true"] * 200
FORMS = {
    "list": CALLS,
    "tuple": tuple(CALLS),
    "objects": np.array(CALLS, object),
    "text": np.array([call or "" for call in CALLS]),
    "apart": np.array([call or "NA" for call in CALLS]).tolist(),
    "floats": np.array([1, np.nan, 0, 1] * 200),
    "masked": np.ma.array([True, True, False, True] * 200, mask=[0, 1, 0, 0] * 200),
    "pandas": pd.Series(CALLS),
    "pandas string": pd.Series(CALLS, dtype="string"),
    "pandas category": pd.Series(CALLS, dtype=pd.CategoricalDtype(["unused", "false", "true"])),
    "pandas boolean": pd.Series([True, None, False, True] * 200, dtype="boolean"),
    "pandas integer": pd.Series([1, None, 0, 1] * 200, dtype="Int64"),
    "polars": pl.Series("^a$", CALLS),
    "polars category": pl.Series(CALLS, dtype=pl.Categorical),
    "polars enum": pl.Series(CALLS, dtype=pl.Enum(["unused", "false", "true"])),
    "polars boolean": pl.Series([True, None, False, True] * 200),
    "polars integer": pl.Series([1, None, 0, 1] * 200),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_column_in_any_form(form):
    scored = example("alarm").score({"JohnCalls": FORMS[form]}, "P(Burglary)")
    silent = 0.001 * (1 - 0.849017) / (1 - 0.0521389757)
    assert scored["Burglary=true"] == pytest.approx([JOHN_CALLS, 0.001, silent, JOHN_CALLS] * 200)
    assert not scored["error"].any()


@pytest.mark.parametrize("seed", range(12))
def test_codes_lead_back_to_the_entries(seed):
    rng = random.Random(seed)
    letters = rng.choice(["ab", "aé", "a語", "a😀"])
    words = [
        "".join(rng.choices(letters, k=rng.randrange(20))) for _ in range(rng.choice([1, 5, 40]))
    ]
    column = rng.choices(words, k=rng.choice([3, 700]))
    mixed = rng.choices([1, 1.0, True, "1", None], k=700)
    for entries in (
        column,
        np.array(column),
        np.array(column)[::-2],
        np.array(column, object),
        mixed,
    ):
        distinct, codes = coded(entries)
        assert [str(distinct[code]) for code in codes] == list(map(str, entries))
        assert len(distinct) <= max(len(words), 5)


def test_frames_come_back_as_frames():
    columns = {"who": [7, 8], "JohnCalls": ["true", "x"], "MaryCalls": [True, True]}
    index = pd.Index(["a", "a"], name="house")
    alarm = example("alarm")
    in_pandas = alarm.score(pd.DataFrame(columns, index), "P(Burglary)")
    in_polars = alarm.score(pl.DataFrame(columns), "P(Burglary)")
    assert in_pandas.index.equals(index) and np.isnan(in_pandas["Burglary=true"].iloc[1])
    assert in_polars["Burglary=true"][1] is None
    assert alarm.score(pl.LazyFrame(columns), "P(Burglary)").collect().equals(in_polars)
    for frame in (in_pandas, in_polars):
        assert list(frame.columns) == ["who", "Burglary=true", "Burglary=false", "error"]
        assert frame["who"].to_list() == [7, 8]
        assert frame["Burglary=true"].to_list()[0] == pytest.approx(BOTH_CALL)
        assert frame["error"].to_list()[0] is None and "'x'" in frame["error"].to_list()[1]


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


SEQUENCES = {
    "umbrella": ({"Umbrella": [True, False, None]}, "Rain", ["true", "false"]),
    "maintenance": (
        {"Vibration": [2, 3.5, "13/2", None], "Action": ["run", "repair"]},
        "Pump",
        ["good", "worn", "failing"],
    ),
    "cart": ({"gps": [11, 0, "1/3", None], "push": [10, -2.5]}, "position", ["mean", "variance"]),
}


@pytest.mark.parametrize("name", SEQUENCES)
@pytest.mark.parametrize("numbered", [False, True])
def test_each_sequence_is_what_solve_gives(name, numbered):
    subject, rng, (cells, target, keys) = example(name), random.Random(1), SEQUENCES[name]
    cases = {column: rng.choices(choices, k=20) for column, choices in cells.items()}
    ids = rng.choices("abc", k=20)
    rows = {each: [row for row in range(20) if ids[row] == each] for each in "abc"}
    steps = [0] * 20
    for own in rows.values():
        rng.shuffle(own) if numbered else None
        for step, row in enumerate(own, 1):
            steps[row] = step
    smooth, ahead = f"smooth({target})", f"predict({target}, 1)"
    table = {"ID": ids, **cases} | ({"step": steps} if numbered else {})
    scored = subject.score(table, [smooth, ahead, "loglik()"])
    assert scored["ID"].tolist() == ids
    for own in rows.values():
        log = {column: [cases[column][row] for row in own] for column in cases}
        for key in keys:
            expected = [step[key] for step in subject.solve(smooth, log).value]
            assert scored[f"{smooth} {key}"][own] == pytest.approx(expected)
            last = subject.solve(ahead, log).value[0][key]
            assert scored[f"{ahead} +1 {key}"][own] == pytest.approx([last] * len(own))
        assert scored["loglik()"][own] == pytest.approx(
            [subject.solve("loglik()", log).value] * len(own)
        )


def test_bad_rows_of_sequences():
    cases = {
        "office": [1, 1, 1, None, 2, 2, 2, 2, 2],
        "step": [1, 2, 3, 1, 3, 3, 0, 1, 2],
        "Umbrella": [1, "x", 1, 1, 1, 0, 1, 1, None],
        "stay": [None, None, None, None, 0.5, None, None, "1/2", 0.6],
    }
    scored = example("umbrella").score(cases, ["filter(Rain)", "MAP(*)"], id="office")
    after_a_gap = 0.5 + (9 / 11 - 0.5) * 0.4**2
    third = 0.9 * after_a_gap / (0.9 * after_a_gap + 0.2 * (1 - after_a_gap))
    nan = np.nan
    expected = [9 / 11, nan, third, nan, 9 / 11, nan, nan, 9 / 11, nan]
    np.testing.assert_allclose(scored["filter(Rain) true"], expected)
    assert scored["MAP(*) states Rain"][:3].tolist() == ["true", None, "true"]
    causes = [None, "'x'", None, "no id", None, "same step", "no step 0", None, "0.6 here"]
    for cause, reason in zip(causes, scored["error"], strict=True):
        assert reason is None if cause is None else cause in reason


def test_vectors_and_earlier_inputs():
    cases = {"gps": [11, 19], "previous.push": [None, 10]}
    scored = example("cart").score(cases, "filter(*)")
    assert scored["filter(*) mean position"] == pytest.approx([32 / 3, 157 / 8])
    assert scored["filter(*) covariance position position"] == pytest.approx([2 / 3, 5 / 8])
    raised("bad-table", example("cart").score, cases | {"push": [1, 1]})
    raised("bad-option", example("cart").score, cases, id="nothing")


def likelihood(of_true):
    return {"likelihood": {"true": of_true, "false": 1}}


def test_the_evidence_of_a_call_keeps_its_bounds_at_each_row():
    sensor = network({"w": 1}, X={"p": 0.5})
    scored = sensor.score({"w": [3, -0.5] * 4}, "P(X)", {"X": likelihood("w")})
    assert scored["X=true"] == pytest.approx([0.75, math.nan] * 4, nan_ok=True)
    assert scored["error"][1].startswith("X: A likelihood must be at least 0, but this is -0.5")


@pytest.mark.parametrize("in_cells", [False, True])
def test_a_likelihood_keeps_its_bounds_in_each_sequence(in_cells):
    soft, cases = likelihood("stay - 0.5"), {"id": [1, 2], "stay": [0.2, 1]}
    cases |= {"Rain": [soft, soft]} if in_cells else {"Umbrella": [None, None]}
    evidence = {"Umbrella": None} if in_cells else {"Rain": [soft]}
    scored = example("umbrella").score(cases, "filter(Rain)", evidence)
    assert scored["filter(Rain) true"] == pytest.approx([math.nan, 1 / 3], nan_ok=True)
    assert "-0.3 when stay = 0.2" in scored["error"][0] and scored["error"][1] is None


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
