"""`uncertc track`."""

import io
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from uncertc.cli import arguments as arg
from uncertc.cli.command import command
from uncertc.cli.output import FAILED, complain, say
from uncertc.compiler.logs.stream import Row, read_rows
from uncertc.report import json, terminal
from uncertc.report.terminal.tracked import update
from uncertc.runtime.errors import Diagnostic, Place, UncertcError
from uncertc.tracker import EarlierInputError, Tracker

INPUT = "<stdin>"


@command(
    "uncertc track maintenance.yaml < maintenance.csv",
    'tail -f readings.jsonl | uncertc track cart.yaml -q "filter(position)" --json',
)
def track(
    *,
    path: arg.ModelFile,
    queries: arg.Queries = None,
    evidence: Annotated[
        list[str] | None,
        arg.naming("--evidence -e NAME=VALUE", "A value for steps that leave it out. Repeatable."),
    ] = None,
    values: arg.Values,
    as_json: arg.AsJson = False,
) -> None:
    """Read one step a line from standard input, and answer each at once.

    The lines are CSV or TSV under a header, or JSON objects.
    """
    standing = arg.pairs(evidence, "-e")
    if not _follow(arg.loaded(path, None)[0].track(queries, standing, set=values), as_json):
        raise typer.Exit(FAILED)


def _rows(tracker: Tracker) -> Iterator[Row]:
    if isinstance(sys.stdin, io.TextIOWrapper):
        # A stray byte must spoil only its own line, where it then matches no name or number.
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace", newline=None)
    try:
        yield from read_rows(sys.stdin, INPUT, tracker.headings, tracker.spellings, _warn)
    except OSError as error:
        message = f"Standard input cannot be read: {error.strerror}."
        raise UncertcError.of("unreadable-file", message, Place(INPUT)) from None


def _follow(tracker: Tracker, as_json: bool) -> bool:
    """Answer each line of standard input until it ends. Returns whether every line was good."""
    style, good = terminal.Style.of(sys.stdout), True
    for line, cells, can_look_back in _rows(tracker):
        try:
            found = tracker.take(cells())
        except UncertcError as error:
            if error.code == "bad-query":  # no later line would fare better
                raise
            good, faults = False, error.at(line.place()).diagnostics
            complain(faults)
            if as_json:
                say(json.document(line=line.number, errors=json.diagnostics(faults)))
            if isinstance(error, EarlierInputError) and not can_look_back:
                _warn(
                    Diagnostic(error.code, "No later line can supply that, so tracking ends here.")
                )
                break
            continue
        if as_json:
            answers = [json.answer(answer) for answer in found.answers]
            best = {} if found.best is None else {"best": found.best}
            say(json.document(line=line.number, step=found.step, answers=answers, **best))
        else:
            say(update(found, style))
    return good


def _warn(warning: Diagnostic) -> None:
    complain([warning], "warning")
