"""The examples in the README and the docs run, and print what they show."""

import doctest
import re
import shlex
import shutil
from typing import get_args

import pytest
from support import ROOT
from typer.testing import CliRunner

import uncertc
from uncertc.cli import app
from uncertc.runtime import limits
from uncertc.runtime.errors import Code

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(
        r"^```(yaml|csv|bif|console|pycon)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S
    )


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "models", tmp_path / "models")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, text in blocks(page):
        if language in ("yaml", "csv", "bif"):
            (tmp_path / text.split()[1]).write_text(text, "utf-8")
        elif language == "pycon":
            examples = doctest.DocTestParser().get_doctest(text, names, page.name, None, 0)
            assert doctest.DocTestRunner().run(examples, clear_globs=False).failed == 0
            names = examples.globs
        else:
            for command, shown in re.findall(r"^\$ uncertc (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
                arguments, _, source = command.partition(" < ")
                fed = (tmp_path / source).read_bytes() if source else None
                result = CliRunner().invoke(app, shlex.split(arguments), fed)
                assert result.output.strip() == shown.strip()


def test_the_package_docstring():
    assert doctest.testmod(uncertc) == (0, 3)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\(([\w./]+\.md)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text("utf-8"), re.M)
        assert anchor in [
            "",
            *(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings),
        ]


def test_every_error_code_is_explained():
    listed = re.findall(
        r"^\| `([a-z-]+)` \|", (ROOT / "docs" / "errors.md").read_text("utf-8"), re.M
    )
    assert sorted(listed) == sorted(get_args(Code))


def test_every_limit_is_stated():
    text = (ROOT / "docs" / "limits.md").read_text("utf-8")
    stated = {
        name: value for name, value in vars(limits).items() if name.isupper() and name[0] != "_"
    }
    del stated["UNCHECKED_BYTES"]
    assert [name for name, value in stated.items() if f"| {value:,}" not in text] == []


def test_ci_runs_the_test_command_of_the_readme():
    command = re.findall(r"```sh\n(.*)\n```", (ROOT / "README.md").read_text("utf-8"))[1]
    assert (ROOT / ".ci" / "run").read_text("utf-8").endswith(f"\n{command}\n")


def test_the_derivation_in_the_readme_is_real():
    shown = re.search(r"```text\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)[1]
    alarm = uncertc.load(uncertc.examples()["alarm"])
    assert shown in alarm.explain("P(Burglary | JohnCalls, MaryCalls)").text()
