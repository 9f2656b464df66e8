"""What is fuzzed. A target has seeds, and a `run` that may raise nothing but an UncertcError."""

import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import uncertc
from uncertc import UncertcError
from uncertc.compiler.formats import READERS
from uncertc.compiler.logs.stream import read_rows

ROOT = Path(__file__).parent.parent
_SOLVED_CHARACTERS = 8_000  # a longer file is only loaded
_NETWORKS = (".bif", ".xmlbif", ".net", ".xdsl", ".uai")
_FUZZY = (".fll", ".fis")


class Target(NamedTuple):
    seeds: Callable[[Path], Iterator[str]]  # given a scratch folder
    run: Callable[[str, Path], None]


def _yaml_seeds(_: Path) -> Iterator[str]:
    for path in sorted([*ROOT.glob("models/*.yaml"), *ROOT.glob("tests/fixtures/*/*.yaml")]):
        yield path.read_text("utf-8")
    for page in sorted(ROOT.glob("docs/*.md")):
        yield from re.findall(r"(?ms)^```yaml[^\n]*\n(uncertc: .*?)^```", page.read_text("utf-8"))


@cache
def _models(scratch: Path) -> list[uncertc.Model]:
    models = []
    for text in _yaml_seeds(scratch):
        with suppress(UncertcError):
            models.append(uncertc.load(_saved(text, scratch / "model.yaml")))
    return models


def _format_seeds(suffix: str, scratch: Path) -> Iterator[str]:
    for path in sorted(ROOT.glob("tests/fixtures/**/*.*")):
        if READERS.get(path.suffix) == READERS[suffix]:
            yield path.read_text("utf-8")
    for model in _models(scratch):
        with suppress(UncertcError):
            model.convert(path := scratch / f"seed{suffix}")
            yield path.read_text("utf-8")


def _run_file(suffix: str, text: str, scratch: Path) -> None:
    """Load, solve and export. Whatever is exported must load again."""
    model = uncertc.load(_saved(text, scratch / f"input{suffix}"))
    if len(text) > _SOLVED_CHARACTERS:
        return
    with suppress(UncertcError):
        model.check()
    model.test()
    suffixes = (".yaml", *{"network": _NETWORKS, "fuzzy": _FUZZY}.get(model.kind, ()))
    model.convert(output := scratch / f"output{suffixes[_digest(text) % len(suffixes)]}")
    try:
        uncertc.load(output)
    except UncertcError as error:
        raise AssertionError(f"{output.suffix} {error.code}", str(error)) from None


def _grammar_seeds(scratch: Path) -> Iterator[str]:
    """The number of a model, then one of its queries or of its other lines."""
    for number, model in enumerate(_models(scratch)):
        yield from (f"{number}\n{query.text}" for query in model.queries)
        for name in list(model.parameters)[:1]:
            for wrapper in ("range({})", "gradient({})", f"{{}} | {name}"):
                yield f"{number}\n{wrapper.format(model.queries[0].text)}"
        for row, line in enumerate((model.source or "").splitlines()):
            if re.search(r"(?i)[-*^/(&|>] ?\(?[a-z].* |\b(if|and|or|not)\b", line[4:]):
                yield f"{number} {row}\n{line}"


def _run_grammar(text: str, scratch: Path) -> None:
    """A query of a loaded model, or one line of its file with a rule, formula or proposition."""
    model, row, rest = _chosen(text, _models(scratch))
    if row is None:
        repr(model.solve(rest))
        return
    lines = (model.source or "").splitlines()
    lines[row % len(lines)] = rest
    uncertc.load(_saved("\n".join(lines), scratch / "input.yaml")).test()


def _table_seeds(_: Path) -> Iterator[str]:
    log = "".join((ROOT / "models/maintenance.csv").read_text("utf-8").splitlines(True)[:9])
    for delimiter in ",;\t":
        yield "0\n" + log.replace(",", delimiter)
    yield '0\n# pump 4\n"Vibration";previous.Action;bill\r\n2,5;;100\r\n"3,5";run;100\r\n'
    yield '0\n{"Vibration": 2.5, "Action": "run"}\n{"step": 3, "previous.Action": "repair"}\n'
    yield "0\nVibration=2.5 Action=run\nVibration=3 Pump=worn\n"
    yield "1\nstep,gps,push,r\n1,11,10,2\n2,NA,10,2\n3,1e1,-1/2,2\n"
    yield '1\n{"gps": 11, "push": 10}\n{"gps": null, "push": 1e-3}\n'
    yield "2\ndate,Umbrella\n2020-01-01,true\n2020-01-02,no\n2020-01-03,\n"
    yield '2\n{"Umbrella": true}\n{"Umbrella": {"true": 0.8, "false": 0.1}}\n'


@cache
def _sequential() -> list[uncertc.Model]:
    return [uncertc.load(uncertc.examples()[name]) for name in ("maintenance", "cart", "umbrella")]


def _run_table(text: str, scratch: Path) -> None:
    """The same text as the lines of `track`, and as a log."""
    model, _, rest = _chosen(text, _sequential())
    tracker, stream = model.track(), io.StringIO(rest, newline=None)
    with suppress(UncertcError):
        for _, cells, _ in read_rows(stream, "-", tracker.headings, tracker.spellings, repr):
            with suppress(UncertcError):
                tracker.take(cells())
    model.solve(data=_saved(rest, scratch / "input.csv"))


def _chosen(text: str, models: list[uncertc.Model]) -> tuple[uncertc.Model, int | None, str]:
    """The first line holds the number of a model, and perhaps that of a row."""
    head, _, rest = text.partition("\n")
    numbers = [int(digits) for digits in re.findall("[0-9]{1,4}", head)] or [0]
    return models[numbers[0] % len(models)], numbers[1] if numbers[1:] else None, rest


def _saved(text: str, path: Path) -> Path:
    path.write_bytes(text.encode())
    return path


def _digest(text: str) -> int:
    return zlib.crc32(text.encode())


TARGETS = {
    **{
        suffix[1:]: Target(partial(_format_seeds, suffix), partial(_run_file, suffix))
        for suffix in (*_NETWORKS, ".dne", *_FUZZY, ".fcl")
    },
    "table": Target(_table_seeds, _run_table),
    "grammar": Target(_grammar_seeds, _run_grammar),
    "yaml": Target(_yaml_seeds, partial(_run_file, ".yaml")),
}
