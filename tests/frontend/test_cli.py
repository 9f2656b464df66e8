"""The command line: output, JSON and exit status."""

import json
import re
import subprocess
import sys

import pytest
from support import FIXTURES, example
from typer.testing import CliRunner

import uncertc
from uncertc.cli import app
from uncertc.cli.application import COMMANDS
from uncertc.report import terminal

ALARM, FEVER = (str(uncertc.examples()[name]) for name in ("alarm", "fever"))
MISSPELT = str(FIXTURES / "refused" / "misspelt-parent.yaml")


def run(*arguments, status=0):
    result = CliRunner().invoke(app, [str(a) for a in arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def run_json(*arguments, status=0):
    return json.loads(run(*arguments, "--json", status=status).stdout)


def test_json_of_an_exact_answer():
    assert run_json("solve", ALARM, "-q", "P(Burglary)", "--set", "b=25%") == {
        "uncertc": 1,
        "kind": "network",
        "method": "exact",
        "answers": [{"query": "P(Burglary)", "value": {"true": 0.25, "false": 0.75}}],
    }


def test_json_of_symbolic_and_sampled_answers():
    symbolic = run_json("solve", ALARM, "-q", "P(Alarm = true | Earthquake)", "--free", "b,e")
    assert symbolic["method"] == "symbolic"
    assert symbolic["answers"] == [
        {
            "query": "P(Alarm = true | Earthquake)",
            "value": "33*b/50 + 29/100",
            "valid_when": ["e > 0"],
        }
    ]
    sampled = run_json("solve", FEVER, "--method", "sample")
    assert sampled["answers"][0]["stderr"].keys() == {"true", "false"}
    assert (
        run_json("solve", FEVER, "--method", "sample", "--seed", sampled["answers"][0]["seed"])
        == sampled
    )


def test_json_of_errors():
    (error,) = run_json("solve", MISSPELT, status=1)["errors"]
    assert {key: error[key] for key in ("code", "file", "line", "column", "suggestion")} == {
        "code": "unknown-name", "file": MISSPELT, "line": 7, "column": 13, "suggestion": "Alarm"
    }  # fmt: skip
    assert "[Alram]" in error["source"]


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        ("Day=bed", 0),
        ("day = HOME", 1),
        ("Day=home,home", 1),
        ("Day=[home]", 1),
        ("Day={likelihood: {work: 0, home: 2, bed: 0}}", 1),
        ("Day=work,bed", 0),
    ],
)
def test_spellings_of_evidence(evidence, expected):
    assert (
        run_json("solve", FEVER, "-q", "P(Day = home)", "-e", evidence)["answers"][0]["value"]
        == expected
    )


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["solve"], 2),
        (["solve", ALARM, "--nope"], 2),
        (["solve", ALARM, "-e", "Alarm"], 2),
        (["solve", ALARM, "-m", "guess"], 2),
        (["solve", ALARM, "-e", "Alarm=1", "-e", "Alarm=0"], 2),
        (["new", "alram"], 2),
        (["solve", "absent.yaml"], 1),
        (["solve", ALARM, "-q", "P(Nope)"], 1),
        (["solve", ALARM, "--set", "b=2"], 1),
        (["solve", FEVER, "-e", "Day={"], 1),
        (["check", ALARM, MISSPELT], 1),
        (["test", ALARM, MISSPELT], 1),
        (["check", ALARM, "-e", "X=1"], 1),
    ],
)
def test_exit_status(arguments, status):
    assert run(*arguments, status=status).stderr


def test_a_query_without_an_answer_spoils_no_other():
    result = run("solve", ALARM, "-q", "P(Alarm | false)", "-q", "P(Burglary)", status=1)
    assert "0.999" in result.stdout and "impossible-evidence" in result.stderr


def test_different_warnings_with_one_code_are_each_given_once(tmp_path):
    (path := tmp_path / "m.yaml").write_text(
        "uncertc: 1\nkind: certainty\nparameters: {x: 0.6, y: 0.6}\nevidence: {a: x, b: y}\n"
        "rules: [{if: a and b, then: h, cf: 0.5}]"
    )
    found = run_json("solve", path, "-q", "gradient(CF(h))", "-q", "gradient(CF(h))")["warnings"]
    assert [re.search(r"by (\w) at", warning["message"])[1] for warning in found] == ["x", "y"]


def test_warnings_go_to_standard_error():
    result = run("solve", FIXTURES / "right" / "rounded-row.yaml", "--json")
    assert "warning[row-rescaled]" in result.stderr
    assert json.loads(result.stdout)["warnings"][0]["line"] == 5


def test_a_failed_expectation_says_where_and_by_how_much():
    assert (
        "expected 0.001 for true, but got 0.5"
        in run("test", ALARM, "--set", "b=0.5", status=1).stdout
    )
    report = run_json("test", ALARM, "--set", "b=0.5", status=1)
    assert (report["passed"], report["failed"]) == (5, 8)
    assert run_json("test", ALARM, "--fractions")["passed"] == 13


def test_new_and_schema():
    assert [line.split()[0] for line in run("new").stdout.splitlines()] == list(uncertc.examples())
    assert run("new", "alarm").stdout == uncertc.examples()["alarm"].read_text()
    assert json.loads(run("schema").stdout) == uncertc.schema()


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_examples(command):
    options, _, examples = run(command, "--help").stdout.partition("Examples:")
    assert f"uncertc {command} " in examples
    assert all(option in options for option in re.findall(r"--[\w-]+", examples))


def test_bars_on_a_terminal():
    answer = example("toothache").solve("P(Cavity)", set={"c": 0.25})
    shown = terminal.answers("", [answer], terminal.Style(bars=True))
    assert shown == f"P(Cavity)\n  true   0.25  {'█' * 6}\n  false  0.75  {'█' * 18}"


def test_a_near_certainty_does_not_print_as_one():
    assert "0.9999999" in run("solve", ALARM, "-q", "P(Burglary)", "--set", "b=1e-7").stdout


def test_names_stay_text_on_a_terminal(tmp_path):
    path = tmp_path / "model.yaml"
    text = 'uncertc: 1\nkind: network\ntitle: "\\e]0;x\\a"\nvariables:\n  "\\e[2J[red]": {p: 1}\n'
    path.write_text(text)
    shown = run("solve", path).stdout
    path.write_text(text + 'evidence: {"\\e[1A": 1}\n')
    assert "\\x1b[2J[red]" in shown and "\x1b" not in shown + run("solve", path, status=1).stderr


def test_a_small_exact_solve_imports_nothing_heavy():
    call = [sys.executable, "-X", "importtime", "-m", "uncertc", "solve", ALARM]
    trace = subprocess.run(call, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in trace.splitlines()}
    assert not loaded & {
        "uncertc.files",
        "uncertc.tracker",
        "rich",
    }  # only other commands need them
    assert "numpy" in loaded and not loaded & {"sympy", "flint", "numba", "scipy", "psutil"}
