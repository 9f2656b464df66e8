"""Pictures as files, and the command that writes them."""

import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import pytest
from pictured import after, assert_legible, words
from pictured import coarse as coarse
from support import ROOT, child, example, model
from typer.testing import CliRunner

import uncertc
from uncertc.cli import app
from uncertc.report.pictures import gallery

ALARM = str(ROOT / "models" / "alarm.yaml")
CALLS = {"JohnCalls": True, "MaryCalls": True}
NAMES = ["<b>", "a_b & 50%", "$x$", "[red]", "Cárie", "天気", r"$\frac$", '"]; a -> b']


def run(*arguments):
    return CliRunner().invoke(app, ["draw", *map(str, arguments)])


def test_names_stay_text(monkeypatch):
    monkeypatch.setattr("uncertc.report.pictures.picture.DOTS_PER_INCH", 30)
    variables = {NAMES[0]: {"states": NAMES, "p": ["1/8"] * 8}, "bell\a": {"p": 0.5}}
    variables |= {name: child("bell\a", 0.9, 0.2) for name in NAMES[1:]}
    picture = model("network", title="</title> & $y$", variables=variables).draw()
    root = ElementTree.fromstring(picture.svg())
    texts = {element.text for element in root.iter("{http://www.w3.org/2000/svg}text")}
    assert {*NAMES, r"bell\x07", "</title> & $y$"} <= texts
    assert picture.png().startswith(b"\x89PNG") and picture.pdf().startswith(b"%PDF")
    assert picture.lacking == "天気"
    assert_legible(picture)


def test_names_stay_text_on_axes():
    states = {"states": NAMES, "p": ["1/8"] * 8}
    picture = model("temporal", variables={"$x$": states}).draw(evidence={"$x$": NAMES[:3]})
    root = ElementTree.fromstring(picture.svg())
    assert set(NAMES) <= {element.text for element in root.iter()}


def test_the_callers_settings_neither_matter_nor_change():
    usual = example("cart").draw().svg()
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "savefig.bbox": "tight"}):
        before = matplotlib.rcParams.copy()
        assert example("cart").draw().svg() == usual
        assert dict.items(matplotlib.rcParams) == dict.items(before)


def test_another_process_without_graphviz_writes_the_same_bytes(tmp_path):
    code = (
        "import sys, uncertc\n"
        "p = uncertc.load(sys.argv[1]).draw(None, {'Umbrella': [1, 0] * 30}, samples=2000)\n"
        "for suffix in 'svg', 'png', 'pdf': p.save(f'there.{suffix}')\n"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    source = ROOT / "models" / "umbrella.yaml"
    settings = {**os.environ, "PATH": str(tmp_path), "PYTHONHASHSEED": "7"}
    command = [sys.executable, "-W", "error", "-c", code, source]
    subprocess.run(command, cwd=tmp_path, env=settings, check=True)
    picture = uncertc.load(source).draw(None, {"Umbrella": [1, 0] * 30}, samples=2000)
    assert "Estimated from 2,000 samples, with seed 0." in words(picture)
    for suffix in ("svg", "png", "pdf"):
        picture.save(tmp_path / f"here.{suffix}")
        assert (tmp_path / f"here.{suffix}").read_bytes() == (
            tmp_path / f"there.{suffix}"
        ).read_bytes()


def test_a_gallery_has_narrow_pictures_and_never_raises():
    pictures = gallery(example("stopping-distance"))
    titles = ["The terms of each input", "The output sets", "The control surface"]
    assert [picture.title for picture in pictures] == titles
    assert all(picture.figure.get_figwidth() < 6 for picture in pictures)
    assert gallery(example("alarm"), {"Nobody": True}) == []
    assert after(gallery(example("alarm"), CALLS, fractions=True)[0], "Burglary", 2)[1] == "0.2842"


def test_the_command_writes_the_picture_of_the_readme(tmp_path):
    out = tmp_path / "alarm.SVG"
    result = run(ALARM, "-e", "JohnCalls=true", "-e", "MaryCalls=true", "-o", out, "--json")
    assert json.loads(result.stdout) == {
        "uncertc": 1,
        "file": str(out),
        "format": "svg",
        "title": "Burglar alarm. The network, with the probability of each state",
    }
    written, kept = (
        [text.strip() for text in ElementTree.parse(path).getroot().itertext() if text.strip()]
        for path in (out, ROOT / "docs" / "alarm.svg")
    )
    assert written == kept and "0.2842" in kept


def test_the_command_passes_its_options_on(tmp_path):
    out = tmp_path / "out.svg"
    result = run(ALARM, "-q", "P(Earthquake)", "--over", "e", "--set", "e=0.005", "-o", out)
    assert (result.exit_code, result.output) == (0, "")
    assert "true: 0.005" in out.read_text("utf-8")
    models = ROOT / "models"
    run(models / "maintenance.yaml", "--data", models / "maintenance.csv", "-o", out)
    assert ">40<" in out.read_text("utf-8")


def test_the_command_warns_of_characters_that_a_png_lacks(tmp_path):
    source = tmp_path / "weather.yaml"
    source.write_text("uncertc: 1\nkind: network\nvariables: {天気: {p: 0.5}}", "utf-8")
    assert "no shape for '天気'" in run(source, "-o", tmp_path / "out.png").stderr
    assert run(source, "-o", tmp_path / "out.svg").stderr == ""


@pytest.mark.parametrize(
    ("arguments", "status", "code"),
    [
        (["missing.yaml", "-o", "out.jpg"], 2, "bad-option"),
        ([ALARM, "-q", "P(Alarm)", "-q", "P(Burglary)", "-o", "out.svg"], 2, "bad-option"),
        (
            [ALARM, "-q", "P(Alarm | Burglary, not Burglary)", "-o", "out.svg"],
            1,
            "impossible-evidence",
        ),
        ([ALARM, "-o", "missing/out.svg"], 1, "unwritable-file"),
    ],
)
def test_the_command_fails_cleanly(arguments, status, code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run(*arguments, "--json")
    assert (result.exit_code, json.loads(result.stdout)["errors"][0]["code"]) == (status, code)
    assert list(tmp_path.iterdir()) == []
