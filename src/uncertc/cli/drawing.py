"""`uncertc draw`."""

from typing import Annotated, Any, cast

from uncertc.cli import arguments as arg
from uncertc.cli.command import command
from uncertc.cli.output import complain, say, tell
from uncertc.compiler.document import quoted
from uncertc.files import require_output
from uncertc.options import Options
from uncertc.report import json
from uncertc.runtime.errors import Diagnostic, UsageError


@command(
    "uncertc draw alarm.yaml -e JohnCalls=true -o alarm.svg",
    'uncertc draw alarm.yaml -q "P(Burglary | MaryCalls)" --over b -o curve.pdf',
    'uncertc draw umbrella.yaml --data days.csv -q "smooth(Rain)" -o rain.png',
)
def draw(
    *,
    path: arg.ModelFile,
    out: Annotated[str, arg.option("--output -o OUT", "The file to write: .svg, .png or .pdf.")],
    queries: Annotated[
        list[str] | None, arg.naming("--query -q QUERY", "Show the answer to this.")
    ] = None,
    over: Annotated[
        str | None, arg.naming("--over PARAMETER", "Draw the answer as a curve over its range.")
    ] = None,
    written: arg.Evidence,
    data: arg.DataFile = None,
    method: Annotated[
        str | None, arg.option("--method -m METHOD", "exact (the default) or sample.")
    ] = None,
    values: arg.Values,
    options: arg.Sampling,
    as_json: arg.AsJson = False,
) -> None:
    """Draw a model under its evidence, or an answer, as SVG, PNG or PDF."""
    from uncertc.report.pictures.picture import format_of

    kind = format_of(out)
    require_output(out, path, data)
    if queries and len(queries) > 1:
        raise UsageError.of("bad-option", "A picture shows one query, so give -q once.")
    options |= Options(method=cast(Any, method), set=values, announce=tell)
    model, options["data"], cautions = arg.loaded(path, data)
    query = queries[0] if queries else None
    picture = model.draw(query, model.read_evidence(written), over, **options)
    doubts = [warning for warning in picture.warnings if warning not in cautions]
    if kind != "svg" and (lacking := picture.lacking):
        message = f"The font has no shape for {quoted(lacking)}. An SVG keeps such text."
        doubts.append(Diagnostic("unsupported", message))
    complain(doubts, "warning")
    picture.save(out)
    if as_json:
        warnings = json.diagnostics([*cautions, *doubts])
        say(
            json.document(
                file=json.decoded(out), format=kind, title=picture.title, warnings=warnings
            )
        )
