"""`uncertc diff`."""

import sys
from typing import Annotated

import typer

from uncertc.cli import arguments as arg
from uncertc.cli.command import command
from uncertc.cli.output import FAILED, complain, say
from uncertc.model import TOLERANCE
from uncertc.report import json, terminal


@command(
    "uncertc diff old.yaml alarm.yaml",
    'uncertc diff <(git show HEAD:alarm.yaml) alarm.yaml -q "P(*)" --tolerance 0.01',
)
def diff(
    *,
    old: Annotated[str, arg.argument("OLD", "The model as it was.")],
    new: Annotated[str, arg.argument("NEW", "The model as it is.")],
    queries: arg.Queries = None,
    written: arg.Evidence,
    data: arg.DataFile = None,
    values: arg.Values,
    tolerance: Annotated[
        float, arg.option("--tolerance NUMBER", "Exit with status 1 if an answer moves by more.")
    ] = TOLERANCE,
    as_json: arg.AsJson = False,
) -> None:
    """Show what changed between two models, and how each answer moved."""
    from uncertc.report import differences

    before, after = (arg.loaded(path, None)[0] for path in (old, new))
    observed = after.read_evidence(written)
    found = before.diff(after, queries, observed, tolerance=tolerance, set=values, data=data)
    complain(found.warnings, "warning")
    style = terminal.Style.of(sys.stdout)
    say(json.document(**differences.fields(found)) if as_json else differences.text(found, style))
    if found.moved:
        raise typer.Exit(FAILED)
