"""Where a command's output goes, and its exit status."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, NoReturn, TypeVar

import typer

from uncertc.answer import Answer
from uncertc.report import json, terminal
from uncertc.report.terminal.style import printable
from uncertc.runtime.errors import Diagnostic, NoAnswerError, QueryError, UncertcError, UsageError

T = TypeVar("T")

FAILED, WRONG_CALL = 1, 2
SHOWN_WARNINGS = 20


def say(text: str, encoding: str | None = None) -> None:
    """`encoding` is for a document that names its own, whatever the terminal's is."""
    if encoding and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=encoding, errors=sys.stdout.errors)
    say_pieces([text])


def say_pieces(pieces: Iterable[str]) -> None:
    sys.stdout.writelines(chain(pieces, ["\n"]))
    sys.stdout.flush()


def tell(text: str, end: str = "\n") -> None:
    sys.stderr.write(text + end)
    sys.stderr.flush()


def note(notes: Iterable[str]) -> None:
    for text in notes:
        tell(f"note: {printable(text)}")


def complain(found: Iterable[Diagnostic], severity: str = "error") -> None:
    style, listed = terminal.Style.of(sys.stderr), list(found)
    shown = listed if severity == "error" else listed[:SHOWN_WARNINGS]
    for diagnostic in shown:
        tell(terminal.diagnostic(diagnostic, severity, style))
    if len(listed) > len(shown):
        tell(f"and {len(listed) - len(shown):,} more warnings; --json lists them all")


def each_query(ask: Callable[[Any], T], queries: Iterable[Any]) -> tuple[list[T], list[Diagnostic]]:
    """What `ask` gives for the queries that have an answer, and the errors of the others."""
    found, errors = [], dict[Diagnostic, None]()
    for query in queries:
        try:
            found.append(ask(query))
        except (NoAnswerError, QueryError) as error:
            errors.update(dict.fromkeys(error.diagnostics))
    return found, list(errors)


def warn_once(answers: Iterable[Answer], shown: list[Diagnostic]) -> list[Diagnostic]:
    """Show each warning that is not `shown` yet, however many answers have it."""
    known, given = set(shown), (warning for answer in answers for warning in answer.warnings)
    complain(found := [each for each in dict.fromkeys(given) if each not in known], "warning")
    return found


@contextmanager
def reporting(as_json: bool) -> Iterator[None]:
    """End the command with the diagnostics of any error, and never with a traceback."""
    try:
        yield
    except MemoryError:
        _fail(UncertcError.of("too-large", "There is not enough memory for this job."), as_json)
    except UncertcError as error:
        _fail(error, as_json)


def _fail(error: UncertcError, as_json: bool) -> NoReturn:
    if as_json:
        say(json.document(errors=json.diagnostics(error.diagnostics)))
    else:
        complain(error.diagnostics)
    raise typer.Exit(WRONG_CALL if isinstance(error, UsageError) else FAILED)
