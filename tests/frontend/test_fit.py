"""`uncertc fit` and `Model.fit`: what is read, written, kept and reported."""

import json
import math
import tracemalloc

import numpy as np
import pandas
import polars
import pytest
from support import FIXTURES, child, example, grid, model, network, raised
from typer.testing import CliRunner

import uncertc
from uncertc.cli import app
from uncertc.cli import fitting as command
from uncertc.compiler.formats import table
from uncertc.fitting import Kept
from uncertc.runtime.fitting import data as fitting_data

GARDEN = """\
uncertc: 1
kind: network
title: Garden
variables:
  Rain: {p: 0.5, about: overnight}
  Wet: {given: [Rain], table: {true: 0.5, false: 0.5}}
evidence: {Wet: true}
queries:
  - {ask: P(Rain), expect: {true: 0.5}}
  - {ask: P(Wet), evidence: {Wet: null}}
"""
CASES = "Rain,Wet\nyes,yes\nyes,yes\nyes,no\nno,no\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(cases, *options, text=GARDEN, out="out.yaml"):
        (tmp_path / "m.yaml").write_text(text)
        (tmp_path / "d.csv").write_text(cases)
        return CliRunner().invoke(app, ["fit", "m.yaml", "d.csv", "-o", out, *options])

    return run


def written(fit, name):
    return fit.model.compiled.document.value["variables"][name]


def weather(**more):
    rain = {"first": {"p": 0.5}, "given": ["previous.Rain"], "table": [0.5, 0.5]}
    return model("temporal", variables={"Rain": rain, **more})


def test_counts_with_the_prior_make_an_ordinary_model(run):
    result, fitted = run(CASES), uncertc.load("out.yaml")
    loglik = 3 * math.log(4 / 6) + math.log(2 / 6) + math.log(0.6**2 * 0.4 * 2 / 3)
    assert result.stdout == (
        "Fitted 2 tables to 4 rows, and wrote out.yaml.\n"
        "method          counts\n"
        "prior           Dirichlet, adding 1 to the count of each cell\n"
        f"log-likelihood  {loglik:.4f}\n"
    )
    assert fitted.table("Rain") == pytest.approx([4 / 6, 2 / 6])
    assert fitted.table("Wet")[:, 0] == pytest.approx([3 / 5, 1 / 3])
    assert (fitted.title, fitted.variables["Rain"].about) == ("Garden", "overnight")
    assert [answer.value["true"] for answer in fitted.solve_all()] == pytest.approx(
        [0.4 / (0.4 + 1 / 9), 0.4 + 1 / 9]
    )
    assert "without their expectations" in result.stderr
    assert "expect" not in fitted.source


def test_json_tells_everything(run):
    result = run("Rain,Wet\nyes,yes\n,no\n", "--json", "--iterations", "1", "--prior", "0")
    found = json.loads(result.stdout)
    assert found.pop("objectives") == pytest.approx([math.log(1 / 8), math.log(1 / 4)])
    assert found.pop("loglik") == pytest.approx(math.log(1 / 4))
    assert len(found.pop("notes")) == 1
    assert found == {
        **{"uncertc": 1, "kind": "network", "file": "out.yaml", "method": "em", "rows": 2},
        **{"sequences": None, "bad_rows": 0, "prior": 0, "converged": False, "iterations": 1},
        **{"starts": 1, "fitted": ["Rain", "Wet"], "hidden": [], "kept": []},
    }
    assert "did NOT converge in 1 iteration" in run("Rain,Wet\n,no\n", "--iterations", "1").stdout


def test_progress_is_told_of_the_reading_and_of_each_iteration(load):
    told = []
    fit = load(GARDEN).fit({"Rain": [None, "no"], "Wet": ["no"] * 2}, progress=told.append)
    assert (told[0].rows, told[0].start) == (2, 0)
    assert [each.iteration for each in told[1:]] == list(range(fit.iterations + 1))
    assert told[-1].loglik == fit.loglik


def test_a_long_run_logs_its_progress(run, monkeypatch):
    monkeypatch.setattr(command, "LOGGED_SECONDS", 0)
    lines = run("Rain,Wet\n,no\n", "--restarts", "0").stderr.splitlines()
    assert lines[:2] == ["1 row read", f"EM: iteration 0, log-likelihood {math.log(0.5):.4f}"]


@pytest.mark.parametrize("block", [4 << 20, 8])
def test_bad_rows_are_reported_with_their_lines(run, tmp_path, monkeypatch, block):
    monkeypatch.setattr(table, "BLOCK_CHARACTERS", block)
    cases = (
        'Title\nnote,Rain,Wet\n"two\nlines",yes,yes\n\nx,yes,damp\nx,no,no,no\nx,so,so\nx,no,no\n'
    )
    result = run(cases, "--json")
    *errors, total = json.loads(result.stdout)["errors"]
    assert [(e["code"], e["line"]) for e in errors] == [
        ("unknown-name", 6),
        ("bad-table", 7),
        ("unknown-name", 8),
    ]
    assert (errors[0]["file"], errors[0]["column"]) == ("d.csv", 7)
    assert total["message"].startswith("3 of 5 rows are bad.")
    assert (result.exit_code, (tmp_path / "out.yaml").exists()) == (1, False)
    result = run(cases, "--skip-bad-rows", "--prior", "0")
    assert (result.exit_code, result.stderr.count("d.csv:")) == (0, 3)
    assert "3 of 5 rows are bad, and left out." in result.stderr
    assert uncertc.load("out.yaml").table("Wet").tolist() == [[1, 0], [0, 1]]


def test_only_the_first_bad_rows_are_listed(run):
    errors = json.loads(run("Rain,Wet\n" + "yes,x\nx,no\n" * 200, "--json").stdout)["errors"]
    assert [error.get("line") for error in errors] == [*range(2, 102), None]
    assert errors[-1]["message"] == "400 of 400 rows are bad."


@pytest.mark.parametrize("make", [dict, pandas.DataFrame, polars.DataFrame])
def test_frames_name_the_position_of_a_bad_cell(load, make):
    cases = make({"Rain": ["yes", "no", "no"], "Wet": ["yes", None, "damp"]})
    assert str(raised("unknown-name", load(GARDEN).fit, cases)).startswith("data.Wet[2]: ")
    with pytest.warns(UserWarning, match="damp"):
        fit = load(GARDEN).fit(cases, skip_bad_rows=True)
    assert (fit.rows, fit.bad_rows, fit.method) == (2, 1, "counts")
    assert fit.kept == (Kept("Wet", "unreached", ("false",)),)


def test_a_row_that_a_gate_rules_out_is_bad(run):
    text = GARDEN.replace("evidence: {Wet: true}", "  Both: {is: Rain and Wet}")
    cases = "Rain,Wet,Both\nyes,yes,yes\nno,no,yes\nno,,yes\n,no,no\n"
    errors = json.loads(run(cases, "--json", text=text).stdout)["errors"]
    assert [(e["code"], e["line"]) for e in errors[:-1]] == [
        ("impossible-evidence", 3),
        ("impossible-evidence", 4),
    ]
    found = json.loads(run(cases, "--json", "--skip-bad-rows", text=text).stdout)
    assert (found["rows"], found["bad_rows"], len(found["warnings"])) == (2, 2, 2)


def test_gates_parameters_and_unreached_rows_are_kept_and_listed():
    start = network(
        {"q": "0.25"},
        A={"states": ["x", "y", "z"], "p": {"x": 0.2, "y": 0.3, "z": "rest"}},
        B={"given": ["A"], "table": {"x": 0.5, "y": "q", "z": "1/3"}},
        C={"noisy_or": {"causes": {"B": 0.8}, "leak": 0.1}},
        D={"given": ["B"], "equals": [True, False]},
        E=child("D", 0.1, 0.2),
    )
    fit = start.fit({"A": list("xxy"), "B": [1, 1, 0], "C": [1, 0, 0]}, prior=0.5, set={"q": 0.5})
    assert written(fit, "B")["table"] == {"x": "0.8333333333", "y": "q", "z": "1/3"}
    assert fit.model.table("A") == pytest.approx([2.5 / 4.5, 1.5 / 4.5, 0.5 / 4.5])
    assert fit.notes == (
        "Gates stay as they are: C, D.",
        "What is written over parameters stays as it is, in: B ('y').",
        "Rows that the data never reaches keep their values, in: B ('z'), E.",
    )
    assert fit.model.parameters["q"].value == 0.5
    assert fit.loglik == pytest.approx(math.log((5 / 9 * 5 / 6) ** 2 * 0.82 * 0.18 / 3 * 0.5 * 0.9))


def test_a_zero_stays_unless_a_row_shows_otherwise():
    start = network(A={"states": ["x", "y", "z"], "p": [1, 0, 0]}, B=child_of_a())
    fit = start.fit({"A": ["x", "y", "y"], "B": [1, 1, 0]})
    assert fit.model.table("A") == pytest.approx([0.4, 0.6, 0])
    assert fit.notes[0].endswith("so that cell is fitted too, in: A.")
    assert start.fit({"A": ["y", None], "B": [1, 1]}).model.table("A")[1] > 0.4


def child_of_a():
    return {"given": ["A"], "table": {"x": 0.5, "else": 0.5}}


def test_a_row_for_several_cases_is_split_unless_shared():
    start = network(A={"states": ["x", "y", "z"], "p": ["1/3"] * 3}, B=child_of_a())
    cases = {"A": list("xyyz"), "B": [1, 1, 1, 0]}
    assert start.fit(cases).model.table("B")[:, 0] == pytest.approx([2 / 3, 3 / 4, 1 / 3])
    fit = start.fit(cases, shared=True)
    assert written(fit, "B")["table"] == {"x": "0.6666666667", "else": "0.6"}


def test_tables_that_share_an_anchor_are_fitted_apart(load):
    text = "uncertc: 1\nkind: network\nvariables:\n  A: &same {p: 0.5}\n  B: *same\n  C: *same\n"
    start = load(text)
    fit = start.fit({"A": [1], "B": [0]})
    assert [fit.model.table(name)[0] for name in "ABC"] == pytest.approx([2 / 3, 1 / 3, 0.5])
    assert start.fit({"B": [1]}).model.table("A")[0] == 0.5


def test_a_probability_near_one_keeps_the_digits_of_its_rest():
    fit = network(A={"p": 0.5}).fit({"A": [1, 1]}, prior=1e-15)
    assert fit.model.table("A")[1] == pytest.approx(5e-16, rel=1e-9, abs=0)


def test_means_and_deviations():
    normals = [{"mean": "m", "sd": 1}, *[{"mean": 0, "sd": 7}] * 3]
    start = network(
        {"m": 1},
        A={"states": list("wxyz"), "p": [0.25] * 4},
        R={"given": ["A"], "normal": normals},
    )
    fit = start.fit({"A": list("wwxxxy"), "R": [2, 8, 1e11 - 0.25, 1e11 + 0.25, None, 3]})
    assert written(fit, "R")["normal"][2:] == [{"mean": "3", "sd": "7"}, {"mean": "0", "sd": "7"}]
    fit = start.fit({"A": list("wwxxxy"), "R": [2, 8, 1, 2, None, 3]}, prior=0)
    assert written(fit, "R")["normal"][:2] == [
        {"mean": "m", "sd": "5"},
        {"mean": "1.5", "sd": "0.5"},
    ]
    assert [(each.reason, each.rows) for each in fit.kept] == [
        ("parameters", ("w",)),
        ("unreached", ("z",)),
        ("no-spread", ("y",)),
    ]
    densities = -2 - math.log(25 * 0.25 * 7) - 2.5 * math.log(2 * math.pi)
    assert fit.loglik == pytest.approx(densities + math.log(1 / 9 / 8 / 6))
    raised("bad-number", start.fit, {"A": ["x"], "R": [1e200]})


def test_numbers_are_binned_and_likelihoods_weighed():
    start = network(A={"states": ["low", "high"], "cuts": [2], "p": [0.5, 0.5]})
    assert start.fit({"A": [1, 2, 3, None]}, prior=0).model.table("A")[0] == pytest.approx(1 / 3)
    cells = ["low", {"likelihood": {"low": 2, "high": 6}}]
    fit = start.fit({"A": cells}, prior=0, iterations=1)
    assert fit.model.table("A")[0] == pytest.approx(1.25 / 2)
    assert fit.objectives[0] == pytest.approx(math.log(0.5 * 4))


def test_a_decision_is_read_but_not_fitted():
    start = model(
        "network",
        decisions={"Treat": {"options": ["no", "yes"]}},
        variables={"Well": {"given": ["Treat"], "table": [0.5, 0.5]}},
        utilities={"U": {"given": ["Well"], "table": [10, 0]}},
    )
    fit = start.fit({"Treat": ["yes", "yes", "no", None], "Well": [1, 1, 0, None]})
    assert fit.model.solve("EU(Treat)").value == pytest.approx({"no": 10 / 3, "yes": 7.5})
    error = raised("missing-input", start.fit, {"Treat": ["yes", None], "Well": [1, 1]})
    assert str(error).startswith("data[1]: Treat has no distribution")


def test_interleaved_sequences_are_counted_apart(tmp_path):
    (tmp_path / "d.csv").write_text("id,step,Rain\na,1,1\nb,2,0\na,3,0\nb,1,0\na,2,1\n")
    fit = weather().fit(tmp_path / "d.csv", prior=0)
    assert (fit.method, fit.rows, fit.sequences) == ("counts", 5, 2)
    assert fit.fitted == ("Rain", "Rain at step 1")
    assert (written(fit, "Rain")["table"], fit.loglik) == (
        ["0.5", "0"],
        pytest.approx(-math.log(16)),
    )


def test_a_skipped_step_and_an_empty_row_are_gaps(tmp_path):
    (tmp_path / "numbered.csv").write_text("step,Rain\n1,1\n2,1\n4,0\n")
    (tmp_path / "plain.csv").write_text("Rain\n1\n1\n\n0\n")
    for name in ("numbered.csv", "plain.csv"):
        fit = weather().fit(tmp_path / name, prior=0, iterations=1)
        assert list(map(float, written(fit, "Rain")["table"])) == pytest.approx([1.5 / 2.5, 0])


def test_inputs_may_be_given_for_either_step():
    start, readings = example("maintenance"), [2.0, 3.1, 3.9, 2.2, 1.7, 2.4]
    actions = ["run", "run", "repair", "run", "run"]
    own = start.fit({"Vibration": readings, "Action": [*actions, None]}, iterations=2)
    last = start.fit({"Vibration": readings, "previous.Action": [None, *actions]}, iterations=2)
    assert own.objectives == last.objectives
    evidence = {"Vibration": readings, "Action": actions}
    assert own.loglik == pytest.approx(own.model.solve("loglik()", evidence).value)
    cases = {"Vibration": readings, "Action": ["run", "run", None, "run", "run", "run"]}
    assert str(raised("missing-input", start.fit, cases)).startswith("data[3]")
    fit = start.fit(cases, skip_bad_rows=True, warn=list, iterations=1)
    assert (fit.rows, fit.bad_rows) == (3, 1)
    assert "and 3 rows are left out" in fit.notes[0]


@pytest.mark.parametrize("length", [3, 50])
def test_a_sequence_ends_where_it_becomes_impossible(length):
    fixed = {"first": {"p": 0.5}, "given": ["previous.H"], "equals": [True, False]}
    start = model("temporal", variables={"H": fixed, "X": {"is": "H"}})
    cells = [*[1] * length, 0, 1, *[0] * length, 1, 0, 0]
    cases = {"id": ["a"] * (length + 2) + ["b"] * length + ["c"] * 3, "X": cells}
    fit = start.fit(cases, skip_bad_rows=True, warn=list, prior=0)
    assert [str(each.place) for each in fit.warnings] == [
        f"data[{length}]",
        f"data[{2 * length + 3}]",
    ]
    assert (fit.rows, fit.sequences) == (2 * length + 1, 3)
    assert float(written(fit, "H")["first"]["p"]) == pytest.approx(2 / 3)


def test_a_reading_may_have_its_own_first_step():
    first, later = {"normal": {"mean": 0, "sd": 1}}, {"mean": 0, "sd": 2}
    start = weather(R={"given": ["previous.Rain"], "normal": later, "first": first})
    cases = {"id": list("aaabbb"), "Rain": [1, 0, 0, 1, 0, 1], "R": [1, 10, 20, 3, 14, 26]}
    entry = written(start.fit(cases), "R")
    assert entry["first"]["normal"] == {"mean": "2", "sd": "1"}
    assert entry["normal"] == [{"mean": "12", "sd": "2"}, {"mean": "23", "sd": "3"}]


def test_an_imported_network_is_written_in_any_format(tmp_path):
    start = uncertc.load(FIXTURES / "garden.bif")
    name = next(name for name in start.variables if not start.parents(name))
    states = start.variables[name].states
    polars.DataFrame({name: [states[0]] * 3}).write_parquet(tmp_path / "d.parquet")
    start.fit(tmp_path / "d.parquet", tmp_path / "out.bif.gz")
    assert uncertc.load(tmp_path / "out.bif.gz").table(name)[0] == pytest.approx(
        4 / (3 + len(states))
    )


@pytest.mark.parametrize(
    ("cases", "options", "status", "cause"),
    [
        (CASES, ["--prior", "-1"], 2, "--prior must be a number, at least 0"),
        (CASES, ["--prior", "nan"], 2, "--prior must be a number"),
        (CASES, ["--iterations", "0"], 2, "--iterations must be a whole number, at least 1"),
        (CASES, ["--id", "Rain"], 2, "--id separates sequences"),
        (CASES, ["-o", "d.csv"], 2, "names no format"),
        (CASES, ["-o", "m.yaml"], 2, "would overwrite m.yaml"),
        ("Rain,Wet\n", [], 1, "no observations"),
        ("Rain,Wet\n,\n", [], 1, "no observations"),
        ("Snow\nyes\n", [], 1, "No column is named"),
        ("Rain,Wett\nyes,no\n", [], 0, "is not in the model, and is ignored"),
    ],
)
def test_wrong_calls(run, cases, options, status, cause):
    result = run(cases, *options)
    assert (result.exit_code, cause in result.stderr) == (status, True), result.output


def test_what_cannot_be_fitted():
    assert "is fuzzy" in str(raised("bad-option", example("stopping-distance").fit, {}))
    assert "has facts" in str(raised("bad-option", example("meningitis").fit, {}))
    error = raised("too-large", network(**grid(4)).fit, {"X3_3": [1]}, memory="1kB")
    assert "EM needs an exact plan" in str(error)
    raised("bad-table", example("alarm").fit, {"Burglary": [1], "b": [0.5]})


@pytest.mark.parametrize("gaps", ["", ",no\n"])
def test_memory_does_not_grow_with_the_rows(load, tmp_path, monkeypatch, gaps):
    monkeypatch.setattr(table, "BLOCK_CHARACTERS", 1 << 15)
    monkeypatch.setattr(fitting_data, "HELD_BYTES", 1 << 10)
    start, peaks = load(GARDEN), []
    for count in (10, 5_000, 50_000):
        (tmp_path / "d.csv").write_text("Rain,Wet\n" + f"yes,yes\nno,yes\n{gaps}" * count)
        tracemalloc.start()
        fit = start.fit(tmp_path / "d.csv", prior=0, iterations=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert fit.rows == count * (2 + bool(gaps))
        assert np.allclose(fit.model.table("Wet")[:, 0], 2 / 3 if gaps else 1)
    assert peaks[2] < 1.2 * peaks[1]


def test_a_column_that_is_not_used_is_noted():
    fit = network(A={"p": 0.5}).fit({"A": ["true", "false"], "count": [10, 1]})
    assert "Columns that name no variable are not used: count." in fit.notes
