"""`uncertc convert`."""

from typing import Annotated

from uncertc.cli import arguments as arg
from uncertc.cli.command import command
from uncertc.cli.output import note, say
from uncertc.files import require_output
from uncertc.report import json


@command(
    "uncertc convert network.bif.gz network.yaml",
    "uncertc convert alarm.yaml alarm.xdsl --set b=0.01",
    "uncertc convert toothache.yaml network.yaml --order Cavity,Toothache,Catch",
)
def convert(
    *,
    source: Annotated[str, arg.argument("IN", "A model in any format that uncertc reads.")],
    target: Annotated[
        str,
        arg.argument(
            "OUT", "Ends in .yaml, .bif, .xmlbif, .net, .xdsl, .uai, .fll or .fis, and maybe .gz."
        ),
    ],
    order: Annotated[
        str | None,
        arg.naming("--order X,Y,...", "Rebuild it as the minimal network for this order."),
    ] = None,
    values: arg.Values,
    as_json: arg.AsJson = False,
) -> None:
    """Write a model in another format, or with its variables in another order."""
    require_output(target, source)
    model, _, cautions = arg.loaded(source, None)
    notes = model.convert(target, order, values)
    note(notes)
    if as_json:
        say(
            json.document(
                file=json.decoded(target), notes=notes, warnings=json.diagnostics(cautions)
            )
        )
