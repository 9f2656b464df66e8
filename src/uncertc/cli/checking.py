"""`uncertc check` and `uncertc test`, which go through several models."""

import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import typer

from uncertc.answer import Outcome
from uncertc.cli import arguments as arg
from uncertc.cli.command import command
from uncertc.cli.output import FAILED, complain, say
from uncertc.options import seeded
from uncertc.report import json, structure, terminal
from uncertc.runtime.errors import Diagnostic, UncertcError, UsageError

T = TypeVar("T")


@command("uncertc check models/*.yaml", "uncertc check network.bif.gz --json")
def check(
    *,
    paths: arg.ModelFiles,
    written: arg.Evidence,
    data: arg.DataFile = None,
    values: arg.Values,
    as_json: arg.AsJson = False,
) -> None:
    """Report every error in models, and their size, without solving them."""

    def checked(path: str) -> dict[str, Any]:
        model, log, cautions = arg.loaded(path, data)
        observed = model.read_evidence(written)
        complain(doubts := model.check(observed, set=values, data=log), "warning")
        size = model.structure(observed)
        if not as_json:
            details, style = structure.lines(size) if size else [], terminal.Style.of(sys.stdout)
            say(terminal.checked(path, model.kind, model.counts, details, style))
        return {
            "file": json.decoded(path),
            "kind": model.kind,
            **model.counts,
            **(structure.fields(size) if size else {}),
            "warnings": json.diagnostics([*cautions, *doubts]),
        }

    results, errors = _each_file(checked, paths)
    if errors:
        raise UncertcError(*errors)
    if as_json:
        say(json.document(models=list(results.values())))


@command("uncertc test models/*.yaml", "uncertc test alarm.yaml --method sample --seed 1")
def test(
    *,
    paths: arg.ModelFiles,
    written: arg.Evidence,
    data: arg.DataFile = None,
    options: arg.Solving,
    as_json: arg.AsJson = False,
) -> None:
    """Check the answers of models against the `expect` of their queries."""
    style, options = terminal.Style.of(sys.stdout), seeded(options)

    def tested(path: str) -> list[Outcome]:
        model, options["data"], _ = arg.loaded(path, data)
        found = model.test(model.read_evidence(written), **options)
        if not as_json:
            say(terminal.outcomes(path, found, style))
        return found

    results, errors = _each_file(tested, paths)
    outcomes = [outcome for found in results.values() for outcome in found]
    failed = sum(not outcome.passed for outcome in outcomes)
    passed = sum(outcome.passed and outcome.query.entry is not None for outcome in outcomes)
    if as_json:
        models = [
            {"file": json.decoded(path), "queries": json.outcomes(own)}
            for path, own in results.items()
        ]
        faults = json.diagnostics(errors)
        say(json.document(passed=passed, failed=failed, models=models, errors=faults))
    else:
        complain(errors)
        unread = len(set(paths) - results.keys())
        say(terminal.test_summary(passed, failed, unread, outcomes, style))
    if failed or errors:
        raise typer.Exit(FAILED)


def _each_file(
    work: Callable[[str], T], paths: Iterable[str]
) -> tuple[dict[str, T], list[Diagnostic]]:
    """A bad model spoils no other."""
    results, errors = {}, list[Diagnostic]()
    for path in dict.fromkeys(paths):
        try:
            results[path] = work(path)
        except UsageError:
            raise
        except UncertcError as error:
            errors += error.diagnostics
    return results, errors
