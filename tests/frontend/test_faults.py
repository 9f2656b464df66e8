"""Signals, closed streams, full disks and odd locales: a true status, and no damaged file."""

import json
import os
import runpy
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import pytest
from support import raised
from typer.testing import CliRunner

import uncertc
from uncertc.cli import app
from uncertc.files import write_whole

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals, sh and /dev/full")

UNCERTC = [sys.executable, "-m", "uncertc"]
ONLY_ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
FOREGROUND = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """With a model, and an earlier output that must come through as it is."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    shutil.copy(uncertc.examples()["dentist"], "m.yaml")
    Path("kept.parquet").write_text("earlier")
    yield
    assert Path("m.yaml").read_bytes() == uncertc.examples()["dentist"].read_bytes()
    assert Path("kept.parquet").read_text() == "earlier"
    assert [name for name in os.listdir() if name.startswith(".")] == []


def shell(line, **keywords):
    call = ["sh", "-c", line.replace("uncertc", '"$@"'), "sh", *UNCERTC]
    return subprocess.run(call, **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | keywords)


def python(code):
    done = subprocess.run([sys.executable, "-c", f"{FOREGROUND}\n{code}"], capture_output=True)
    return done.returncode, done.stderr.decode()


def run(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


@pytest.mark.parametrize(
    ("before", "module"), [("", "numpy"), ("polars", "uncertc.report")], ids=["first", "polars"]
)
def test_ctrl_c_during_imports(before, module):
    """polars has a handler of its own, which must not swallow it."""
    code = f"""
import sys
def hook(event, arguments):
    if event == "import" and arguments[0].startswith({module!r}):
        {before and f"import {before}"}
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(hook)
from uncertc.cli import main
main()
"""
    assert python(code) == (-signal.SIGINT, "")


def test_a_terminated_score_leaves_neither_its_draft_nor_its_parts():
    Path("cases.csv").write_text("Catch\n" + "true\n" * 9)
    call = [*UNCERTC, "score", "m.yaml", "cases.csv", "-o", "kept.parquet", "--samples", "1e9"]
    with subprocess.Popen(call, stderr=subprocess.PIPE) as process:
        while sum(name.startswith(".") for name in os.listdir()) < 2 and process.poll() is None:
            time.sleep(0.02)
        time.sleep(0.2)
        process.terminate()
        assert process.stderr.read() == b""
    assert process.returncode in (-signal.SIGTERM, 143)


@pytest.mark.parametrize(
    ("name", "reaction", "status"),
    [("SIGINT", "raise", -2), ("SIGHUP", "raise OSError", -1), ("SIGTERM", "signal.pause()", 143)],
)
def test_a_signal_ends_a_write_whatever_the_work_makes_of_it(name, reaction, status):
    code = f"""
from uncertc import files
files.GRACE = {0.05 if status > 0 else 60}
signal.signal(signal.{name}, signal.SIG_DFL)
with files.writing_whole("kept.parquet") as file:
    file.write(b"half")
    try:
        signal.raise_signal(signal.{name})
    except BaseException:
        {reaction}
"""
    assert python(code) == (status, "")


def test_a_write_leaves_the_handlers_as_they_were():
    before = list(map(signal.getsignal, (signal.SIGINT, signal.SIGTERM)))
    write_whole("out", "text")
    assert list(map(signal.getsignal, (signal.SIGINT, signal.SIGTERM))) == before


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("uncertc solve m.yaml >/dev/full", 1, "cannot be written: No space left"),
        ("uncertc schema <&- >&-", 1, "cannot be written: Bad file descriptor"),
        ("ulimit -f 1; uncertc explain m.yaml -o kept.parquet", 1, "File too large"),
        ("uncertc score m.yaml kept.parquet >>kept.parquet", 2, "would overwrite kept.parquet"),
    ],
)
def test_output_that_cannot_be_written(line, status, cause):
    done = shell(line, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})
    (message,) = done.stderr.decode().splitlines()
    assert done.returncode == status and cause in message


def test_lost_notes_cost_neither_the_answer_nor_the_status():
    done = shell("uncertc convert m.yaml m.bif --json 2>/dev/full")
    assert done.returncode == 0 and json.loads(done.stdout)["notes"]


@pytest.mark.parametrize("line", ["diff m.yaml m.yaml", "solve --help"])
def test_a_closed_pipe_is_not_taken_for_a_failure(line):
    reading, writing = os.pipe()
    os.close(reading)
    done = shell(f"uncertc {line}", stdout=writing)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_an_open_file_is_added_to():
    with open("log", "a") as log:
        print("first", file=log, flush=True)
        write_whole(f"/dev/fd/{log.fileno()}", "second")
    assert Path("log").read_text() == "first\nsecond"


@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize(
    "line",
    [
        "convert m.yaml same.yaml",
        "explain m.yaml -o same.yaml",
        "explain m.yaml --data kept.parquet -o same.csv",
        "fit m.yaml kept.parquet -o same.yaml",
        "score m.yaml other.csv kept.parquet -o same.csv",
    ],
)
def test_an_output_that_is_an_input(link, line):
    link("m.yaml", "same.yaml")
    link("kept.parquet", "same.csv")
    result = run(line)
    assert result.exit_code == 2 and "would overwrite" in result.stderr


def test_python_does_not_overwrite_the_file_of_its_model():
    model, cases = uncertc.load("m.yaml"), {"Cavity": ["true"]}
    os.symlink("m.yaml", "same.csv")
    for call in (
        lambda: model.convert("m.yaml"),
        lambda: model.fit(cases, "m.yaml"),
        lambda: model.score("kept.parquet", output="same.csv"),
    ):
        assert "would overwrite m.yaml" in str(raised("bad-option", call))


def test_a_read_only_file_is_not_replaced(monkeypatch):
    os.chmod("kept.parquet", 0o444)
    if os.geteuid() == 0:  # who may write anything
        monkeypatch.setattr(os, "access", lambda path, _: bool(os.stat(path).st_mode & 0o200))
    assert "Permission denied" in str(raised("unwritable-file", write_whole, "kept.parquet", "new"))


@pytest.mark.parametrize("out", ["absent/out.md", "folder/", ".", "m.yaml/out.md"])
def test_a_hopeless_output_is_refused_before_the_work(out):
    assert "unwritable-file" in run(f"explain absent.yaml -o {out}").stderr


def test_want_of_memory(monkeypatch):
    monkeypatch.setattr(uncertc, "load", lambda _: bytearray(1 << 62))
    result = run("check m.yaml --json")
    assert (result.exit_code, json.loads(result.stdout)["errors"][0]["code"]) == (1, "too-large")


def test_names_beyond_the_locale():
    text = "uncertc: 1\nkind: network\nparameters: {α: 0.5}\nvariables: {雨: {p: α}}\n"
    Path("é.yaml").write_text(text + "queries: [{ask: P(雨 = true), expect: 0.25}]", "utf-8")
    done = shell("uncertc test é.yaml --set α=0.25 --json", env=os.environ | ONLY_ASCII)
    report = json.loads(done.stdout)
    assert (report["passed"], report["models"][0]["file"]) == (1, "é.yaml")
    done = shell("uncertc check è.yaml --json", env=os.environ | ONLY_ASCII)
    assert json.loads(done.stdout)["errors"][0]["file"] == "è.yaml"


def test_a_folder_beyond_the_locale():
    Path("é").mkdir()
    Path("é/cases.csv").write_text("Cavity\nyes\n")
    line = "uncertc score m.yaml é/cases.csv -q 'P(Cavity)' -o é/out.parquet"
    assert shell(line, env=os.environ | ONLY_ASCII).returncode == 0
    assert pl.read_parquet("é/out.parquet")["Cavity=true"].to_list() == [1]


def test_a_kernel_outlives_its_cache(monkeypatch):
    from numba.core import caching, config

    def fresh():
        return runpy.run_path("doubling.py", run_name=__name__)["double"]

    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(config, "CACHE_DIR", os.path.abspath("cache"))
    source = "from uncertc.runtime.kernels import kernel\n@kernel\ndef double(x): return 2 * x"
    Path("doubling.py").write_text(source)
    with monkeypatch.context() as patch:
        patch.setattr(caching.IndexDataCacheFile, "_save_data", full)
        assert fresh()(1) == 2
    (index,) = Path("cache").rglob("*.nbi")
    index.write_bytes(index.read_bytes()[:9])
    assert fresh()(2) == 4
    assert (mended := fresh())(3) == 6 and mended.stats.cache_hits
