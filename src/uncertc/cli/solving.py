"""`uncertc solve`."""

import sys
from functools import partial

from uncertc.cli import arguments as arg
from uncertc.cli.command import command
from uncertc.cli.output import each_query, say, say_pieces, warn_once
from uncertc.options import seeded
from uncertc.report import json, terminal
from uncertc.runtime.errors import UncertcError


@command(
    "uncertc solve alarm.yaml",
    'uncertc solve alarm.yaml -q "P(Burglary)" -e JohnCalls=true --set b=0.01',
    'uncertc solve alarm.yaml -q "P(Burglary | MaryCalls)" --free b',
    "uncertc solve alarm.yaml --method sample --seed 1 --json",
    'uncertc solve umbrella.yaml --data days.csv -q "smooth(Rain)"',
)
def solve(
    *,
    path: arg.ModelFile,
    queries: arg.Queries = None,
    written: arg.Evidence,
    data: arg.DataFile = None,
    options: arg.Solving,
    as_json: arg.AsJson = False,
) -> None:
    """Answer a model's queries, or those given with -q."""
    model, options["data"], cautions = arg.loaded(path, data)
    solve_one = partial(model.solve, evidence=model.read_evidence(written), **seeded(options))
    answers, errors = each_query(solve_one, queries or model.queries)
    doubts = warn_once(answers, cautions)
    if answers and not as_json:
        say(terminal.answers(model.title, answers, terminal.Style.of(sys.stdout)))
    if errors:
        raise UncertcError(*errors)
    if as_json:
        found, method = [json.answer(answer) for answer in answers], answers[0].method
        warnings = json.diagnostics([*cautions, *doubts])
        say_pieces(json.pieces(kind=model.kind, method=method, answers=found, warnings=warnings))
