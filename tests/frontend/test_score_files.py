"""`uncertc score`, from file to file."""

import csv
import datetime
import gzip
import io
import json
import os
import random
import subprocess
import sys

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from rows import counting
from support import example, raised
from typer.testing import CliRunner

import uncertc
from uncertc.cli import app
from uncertc.compiler.formats import table
from uncertc.scoring import Output, pieces, writing

BOTH_CALL, JOHN_CALLS = 0.2841718353643929, 0.016283729946769937
ALARM = str(uncertc.examples()["alarm"])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(table, "BLOCK_CHARACTERS", 50)
    monkeypatch.setattr(table, "BLOCK_ROWS", 9)
    monkeypatch.setattr("uncertc.scoring.reading.FEW_CELLS", 1)
    monkeypatch.setattr(pieces, "FIRST_ROWS", 2)
    monkeypatch.setattr(pieces, "PIECE_CELLS", 60)


def score(text, *arguments, model="alarm", query="P(Burglary)"):
    with open("cases.csv", "w", encoding="utf-8", newline="") as file:
        file.write(text)
    path = str(uncertc.examples()[model])
    call = ["score", path, "cases.csv", "-q", query, *arguments]
    return CliRunner().invoke(app, call, catch_exceptions=False)


def column(result, name):
    return [row[name] for row in csv.DictReader(io.StringIO(result.stdout))]


def numbers(result, name="Burglary=true"):
    return [float(cell) if cell else None for cell in column(result, name)]


def test_answers_go_to_standard_output():
    result = score("zip,JohnCalls,MaryCalls\n010,true,yes\n,1,\n")
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.startswith("zip,Burglary=true,Burglary=false,error\n010,")
    assert numbers(result) == pytest.approx([BOTH_CALL, JOHN_CALLS])


@pytest.mark.parametrize("bad", ["maybe,1", "1", "1,1,1", '"1,1', '"1"1,1'])
@pytest.mark.parametrize("threads", ["1", "2"])
def test_a_bad_row_spoils_no_other(bad, threads, small_blocks):
    good = "1,1\n" * 20
    result = score(f"JohnCalls,MaryCalls\n{good}{bad}\n{good}", "--threads", threads)
    assert numbers(result) == pytest.approx([*[BOTH_CALL] * 20, None, *[BOTH_CALL] * 20])
    assert [bool(reason) for reason in column(result, "error")] == [i == 20 for i in range(41)]
    assert result.exit_code == 1 and result.stderr.startswith("1 of 41 cases has no answer")
    assert "case 21: " in result.stderr


def test_blank_lines_are_cases_only_in_a_single_column():
    assert numbers(score("JohnCalls\n1\n\n1\n")) == pytest.approx([JOHN_CALLS, 0.001, JOHN_CALLS])
    result = score("JohnCalls,x\n\n1,\n,\n  \n1\n\n")
    assert numbers(result) == pytest.approx([JOHN_CALLS, 0.001, None])
    assert column(result, "error")[2].startswith("Line 6: ")


def test_a_header_alone():
    result = score("x,JohnCalls\n")
    assert (result.exit_code, result.stdout) == (0, "x,Burglary=true,Burglary=false,error\n")


def test_formulas_stay_text_and_numbers_stay_numbers():
    kept = ["-1.5", "-2e-3", "+7", "-", "-5%", "a=b", "x@y"]
    quoted = ["=1+1", "@SUM(A1)", "-1+2", "+cmd", "-A1", "\uff1d1"]
    result = score(
        "=head,JohnCalls\n" + "".join(f"{x},1\n" for x in kept + quoted), query="loglik()"
    )
    assert column(result, "'=head") == kept + ["'" + text for text in quoted]
    assert all(number < 0 for number in numbers(result, "loglik()"))
    pl.DataFrame(
        {"x": [" =1", "\t1"], "y": pl.Series(["=1", "1"], dtype=pl.Categorical), "b": 0.1}
    ).write_parquet("in.pq")
    example("alarm").score("in.pq", "loglik()", output="out.tsv")
    assert pl.read_csv("out.tsv", separator="\t").rows()[0][:2] == ("' =1", "'=1")


def test_numbers_as_other_programs_write_them():
    def speeds(*cells, separator=";"):
        text = f"speed{separator}road\n" + "".join(f'"{x}"{separator}0\n' for x in cells)
        return numbers(score(text, model="stopping-distance", query="crisp(*)"), "distance")

    a, b = (
        example("stopping-distance").solve("crisp(distance)", {"speed": x, "road": 0}).value
        for x in (42.5, 42.125)
    )
    assert speeds("42,5", " 42,125", "NA", "(42)", "52-10") == pytest.approx([a, b, *[None] * 3])
    assert speeds("42,5", "42.125") == pytest.approx([a, None])
    assert speeds("42.5", "42,125", separator=",") == pytest.approx([a, None])


@pytest.mark.parametrize(
    ("source", "out"),
    [("csv", out) for out in ("o.csv", "o.TSV", "o.parquet.gz")]
    + [("parquet", out) for out in ("o.csv.gz", "o.parquet")],
)
def test_files_give_what_a_frame_gives(source, out, small_blocks, folder):
    """The first rows have no answers, and later ones bring new columns."""
    rng = random.Random(out)
    calls = ["x"] * 12 + ["true"] * 12 + rng.choices(["true", "false", None, "x"], k=20)
    cases = pl.DataFrame({"*": [f"n{i}" for i in range(44)], "JohnCalls": calls})
    getattr(cases, f"write_{source}")(f"in.{source}")
    alarm, queries = example("alarm"), ["MAP(*)", "separated(Burglary, Earthquake)"]
    summary = alarm.score(f"in.{source}", queries, output=out)
    expected = alarm.score(cases, queries)
    assert (summary.cases, summary.failed) == (44, calls.count("x"))
    data = (gzip.decompress if out.endswith(".gz") else bytes)((folder / out).read_bytes())
    separator = "\t" if "TSV" in out else ","
    found = (
        pl.read_parquet(data)
        if "parquet" in out
        else pl.read_csv(data, separator=separator, schema=expected.schema)
    )
    assert_frame_equal(found, expected)
    assert_frame_equal(alarm.score(f"in.{source}", queries), expected)
    assert sorted(os.listdir()) == sorted([f"in.{source}", out])


def test_parquet_keeps_the_types_of_other_columns():
    cases = pl.DataFrame({"day": [datetime.date(2020, 1, 2)], "tags": [[1]], "JohnCalls": [True]})
    cases.write_parquet("in.parquet")
    example("alarm").score("in.parquet", "P(Burglary)", output="out.parquet")
    found = pl.read_parquet("out.parquet")
    assert found[:, :2].equals(cases[:, :2]) and found.schema["error"] == pl.String
    error = raised("bad-table", example("alarm").score, "in.parquet", "P(Burglary)", output="o.csv")
    assert "'tags'" in str(error)


def test_several_files_are_one_table(folder):
    (folder / "a.csv").write_text("n,JohnCalls\n1,true\n")
    pl.DataFrame({"n": [2], "JohnCalls": pl.Series([None], dtype=pl.String)}).write_parquet("b.pq")
    (folder / "c.csv").write_text("JohnCalls,n\ntrue,3\n")
    found = example("alarm").score(["a.csv", "b.pq"], "P(Burglary)")
    assert found["n"].to_list() == ["1", "2"]
    assert found["Burglary=true"].to_list() == pytest.approx([JOHN_CALLS, 0.001])
    assert (
        raised("bad-table", example("alarm").score, ["a.csv", "c.csv"]).diagnostics[0].file
        == "c.csv"
    )


@pytest.mark.parametrize("interleaved", [False, True])
def test_sequences_across_blocks(interleaved, small_blocks):
    rng = random.Random(2)
    ids = [f"s{i // 7 + interleaved * rng.randrange(2)}" for i in range(70)]
    cases = pl.DataFrame({"id": ids, "Umbrella": rng.choices(["true", "false", None], k=70)})
    cases.write_csv("in.csv")
    umbrella = example("umbrella")
    assert_frame_equal(
        umbrella.score("in.csv", "smooth(Rain)"), umbrella.score(cases, "smooth(Rain)")
    )


def test_empty_and_ragged_rows_are_steps_only_inside_a_sequence():
    text = "id,Umbrella\n\na,1\n,\na,1\n\nb,1\nb\nb,1\nc\nd,1\n\n"
    result = score(text, model="umbrella", query="filter(Rain)")
    steps = example("umbrella").solve("filter(Rain)", {"Umbrella": [1, None, 1]}).value
    first, gap, third = (step["true"] for step in steps)
    expected = [first, gap, third, first, None, third, None, first]
    assert numbers(result, "filter(Rain) true") == pytest.approx(expected)


@pytest.mark.parametrize("out", ["out.csv", "out.parquet"])
def test_a_failure_midway_leaves_the_old_output(out, small_blocks, folder):
    (folder / out).write_text("old")
    (folder / "in.csv").write_bytes(b"JohnCalls\n" + b"true      \n" * 900 + b"\xff\n")
    table.BLOCK_CHARACTERS = 3000
    pieces.PIECE_CELLS = 6000
    raised("unreadable-file", example("alarm").score, "in.csv", "P(Burglary)", output=out)
    assert (folder / out).read_text() == "old" and sorted(os.listdir()) == ["in.csv", out]


@pytest.mark.parametrize(
    ("text", "arguments", "status", "cause"),
    [
        ("a,b2\n1,2\n", [], 1, "No column is named"),
        ("", [], 1, "no header"),
        ("Alarm\n1\n", ["-o", "cases.csv"], 2, "would overwrite"),
        ("Alarm\n1\n", ["-o", "out.xlsx"], 2, "not '.xlsx'"),
        ("Alarm\n1\n", ["-o", "no/out.csv"], 1, "cannot be written"),
        ("Alarm\n1\n", ["missing.csv", "-o", "out.csv"], 1, "cannot be read"),
        ("Alarm\n1\n", ["--memory", "lots"], 2, "500MB"),
        ("Alarm\n1\n", ["--id", "x"], 2, "temporal or kalman"),
    ],
)
def test_wrong_calls(text, arguments, status, cause):
    result = score(text, *arguments)
    assert (result.exit_code, result.stdout, os.listdir()) == (status, "", ["cases.csv"])
    assert cause in result.stderr
    assert cause in json.loads(score(text, *arguments, "--json").stdout)["errors"][0]["message"]


def test_json(small_blocks):
    text = "Burglar,JohnCalls\n" + "=é,true\n" * 20 + ",x\n"
    found = json.loads(score(text, "--json").stdout)
    assert (found["cases"], found["failed"], len(found["rows"])) == (21, 1, 21)
    assert found["warnings"][0]["suggestion"] == "Burglary"
    values = ["=é", pytest.approx(JOHN_CALLS), pytest.approx(1 - JOHN_CALLS), None]
    assert found["rows"][19] == dict(zip(found["columns"], values, strict=True))
    written = json.loads(score(text, "--json", "-o", "out.csv").stdout)
    assert written["file"] == "out.csv" and "rows" not in written


def test_formulas_and_estimates_as_cells():
    assert column(score("JohnCalls\n\n", "--free", "b"), "Burglary=false") == ["1 - b"]
    result = score("JohnCalls\ntrue\n", "--samples", "5000", "--seed", "4")
    answer = example("alarm").solve("P(Burglary)", {"JohnCalls": True}, samples=5000, seed=4)
    assert numbers(result) == [answer.value["true"]]
    assert numbers(result, "Burglary=true stderr") == [answer.stderr["true"]]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_bar_or_harmless_rows(folder):
    (folder / "in.csv").write_text("Burglar,JohnCalls\n\x1b[2J,true\n")

    def shown(*arguments):
        ours, theirs = os.openpty()
        call = [sys.executable, "-m", "uncertc", "score", ALARM, "in.csv", "-q", "loglik()"]
        environment = os.environ | {"TERM": "xterm"}
        subprocess.run(
            [*call, *arguments], stdout=theirs, stderr=theirs, env=environment, check=True
        )
        try:
            return os.read(ours, 1 << 16).decode()
        finally:
            os.close(ours)
            os.close(theirs)

    assert "cases: 1" in shown("-o", "out.csv")
    assert "\ufffd[2J" in (rows := shown()) and "\x1b[2J" not in rows


def test_a_closed_pipe_is_known_for_what_it_is():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb", buffering=0) as pipe, pytest.raises(BrokenPipeError):
        writing.write_text([pl.DataFrame({"a": [1]})], pipe)


@pytest.mark.parametrize(("kept", "once"), [(1000, True), (1, False)])
def test_a_row_is_not_solved_again_in_a_later_piece(small_blocks, folder, monkeypatch, kept, once):
    monkeypatch.setattr("uncertc.scoring.outcomes.KEPT_CELLS", kept)
    (folder / "cases.csv").write_text("flat_tyre\n" + "true\nfalse\n" * 40)
    theory = example("flat-tyre")
    with counting(theory) as solved:
        scored = theory.score("cases.csv", "holds(on_time)")
    assert scored["holds(on_time)"].to_list() == ["none", "all"] * 40
    assert (len(solved) == 2) is once


def test_small_files_are_scored_together_unless_their_types_differ(folder):
    names, frames = [f"{i}.csv" for i in range(30)], []
    for i, name in enumerate(names):
        (folder / name).write_text(f"n,JohnCalls\n{i},true\n" + "ragged\n" * (i == 20))
    pl.DataFrame({"n": [30], "JohnCalls": [True]}).write_parquet("last.parquet")
    summary = example("alarm").score(
        [*names, "last.parquet"], "P(Burglary)", output=Output(frames.extend)
    )
    assert list(map(len, frames)) == [pieces.FIRST_ROWS, 31 - pieces.FIRST_ROWS, 1]
    assert (summary.failed, summary.first_failure[0]) == (1, 22)
    chances = [x for frame in frames for x in frame["Burglary=true"].drop_nulls()]
    assert chances == pytest.approx([JOHN_CALLS] * 31)
