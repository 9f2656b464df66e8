"""`uncertc score`."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO

import typer

from uncertc.cli import arguments as arg
from uncertc.cli.command import command
from uncertc.cli.output import FAILED, complain, say, tell
from uncertc.files import STANDARD_OUTPUT, require_output
from uncertc.options import seeded
from uncertc.report import json
from uncertc.report.terminal.style import printable

if TYPE_CHECKING:
    from uncertc.scoring import Summary


@command(
    'uncertc score alarm.yaml calls.csv -q "P(Burglary)"',
    "uncertc score stopping-distance.yaml trips.parquet -o distances.parquet",
    'uncertc score umbrella.yaml days.csv --id office -q "smooth(Rain)"',
)
def score(
    *,
    path: arg.ModelFile,
    cases: Annotated[
        list[str],
        arg.argument(
            "CASES...",
            "CSV, TSV or Parquet, with one case a row. Several files must share a header.",
        ),
    ],
    queries: arg.Queries = None,
    out: Annotated[
        str | None,
        arg.option(
            "--output -o OUT", "A .csv, .tsv or .parquet to write. Without it, CSV is printed."
        ),
    ] = None,
    written: arg.Evidence,
    id_column: arg.IdColumn = None,
    options: arg.Solving,
    as_json: arg.AsJson = False,
) -> None:
    """Answer queries for every row of a table."""
    require_output(out or STANDARD_OUTPUT, path, *cases)
    options, threads = seeded(options), options["threads"]
    if threads and threads > 0 and "polars" not in sys.modules:
        os.environ["POLARS_MAX_THREADS"] = str(threads)  # it is read once, on import
    from uncertc.scoring import Output, writing

    with _holding(as_json and not out) as held:
        model, _, cautions = arg.loaded(path, None)
        observed = model.read_evidence(written)
        show = partial(writing.write_json if as_json else writing.write_text, file=held)
        with (
            writing.to_file(out) if out else nullcontext(show) as write,
            _progress(bool(out) or as_json or not sys.stdout.isatty()) as progress,
        ):
            output = Output(write, partial(complain, severity="warning"), progress)
            found = model.score(cases, queries, observed, id=id_column, output=output, **options)
        if as_json:
            head = {"kind": model.kind, "method": found.method}
            head |= {"seed": options["seed"]} if found.method == "sample" else {}
            head |= {"cases": found.cases, "failed": found.failed, "columns": found.columns}
            head["warnings"] = json.diagnostics([*cautions, *found.warnings])
            say(json.document(**head, file=json.decoded(out))) if out else _say_rows(head, held)
    _conclude(found)


@contextmanager
def _holding(wanted: bool) -> Iterator[BinaryIO]:
    """JSON is printed only at the end, so that an error on the way is the one document."""
    if not wanted:
        yield sys.stdout.buffer
        return
    with TemporaryFile() as file:
        yield file


def _say_rows(head: dict[str, Any], rows: BinaryIO) -> None:
    sys.stdout.buffer.write(json.document(**head, rows=[]).removesuffix("]}").encode())
    rows.seek(0)
    copyfileobj(rows, sys.stdout.buffer)
    sys.stdout.buffer.write(b"]}\n")
    sys.stdout.buffer.flush()


@contextmanager
def _progress(room: bool) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal, unless the answers are going there."""
    if not room or not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress
    from rich.console import Console

    columns = progress.BarColumn(), "cases: {task.completed:,}", progress.TimeRemainingColumn()
    redirects: Any = {"redirect_stdout": False, "redirect_stderr": False}
    bar = progress.Progress(*columns, console=Console(stderr=True), transient=True, **redirects)
    task = bar.add_task("", total=None)

    def show(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total or None)
        bar.start()  # only now, below any warnings about the header
        bar.console.show_cursor()  # a signal leaves no time to bring it back

    try:
        yield show
    finally:
        bar.stop()


def _conclude(found: "Summary") -> None:
    if found.first_failure:
        row, reason = found.first_failure
        tell(
            f"{found.failed:,} of {found.cases:,} cases {'has' if found.failed == 1 else 'have'} "
            f"no answer; see the column `error`.\ncase {row:,}: {printable(str(reason))}"
        )
        raise typer.Exit(FAILED)
