"""`uncertc explain`."""

import sys
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from uncertc.cli import arguments as arg
from uncertc.cli.command import command
from uncertc.cli.output import each_query, say, say_pieces, warn_once
from uncertc.files import require_output, write_whole
from uncertc.options import require_choice, seeded
from uncertc.report import json, terminal
from uncertc.runtime.errors import UncertcError, UsageError

if TYPE_CHECKING:
    from uncertc.derivation import Derivation

FORMATS = ("text", "markdown", "latex", "html")
_SUFFIXES = {".md": "markdown", ".markdown": "markdown", ".tex": "latex", ".htm": "html"}
_SUFFIXES[".html"] = "html"


@command(
    'uncertc explain alarm.yaml -q "P(Burglary | JohnCalls, MaryCalls)"',
    'uncertc explain alarm.yaml -q "P(Burglary | JohnCalls)" --free b --format latex',
    "uncertc explain alarm.yaml -o report.html",
)
def explain(
    *,
    path: arg.ModelFile,
    queries: arg.Queries = None,
    written: arg.Evidence,
    form: Annotated[
        str | None,
        arg.option(
            "--format -f FORMAT",
            "text, markdown, latex or html (a report). By default, as OUT's suffix says.",
        ),
    ] = None,
    out: Annotated[str | None, arg.option("--output -o OUT", "Write to this file.")] = None,
    data: arg.DataFile = None,
    options: arg.Solving,
    as_json: arg.AsJson = False,
) -> None:
    """Show the working behind each answer, step by step."""
    form = _format(form, out)
    require_output(out, path, data)
    # A fixed seed, so that a derivation that is kept in git changes only with its model.
    options = seeded(options, 0)
    model, options["data"], cautions = arg.loaded(path, data)
    observed = model.read_evidence(written)
    asked = queries or model.queries
    if form == "html":
        from uncertc.report.page import deriver, page

        found, errors = each_query(deriver(model, observed, options), asked)
    else:
        found, errors = each_query(partial(model.explain, evidence=observed, **options), asked)
    doubts = warn_once([each.answer for each in found], cautions)
    if errors and (out or as_json or form != "text" or not found):
        raise UncertcError(*errors)  # a document is whole, or is not written
    if form == "html":
        document = page(model, list(zip(asked, found, strict=True)), observed, options)
    else:
        document = _document(form, model.title, found, plain=bool(out) or as_json)
    if out:
        write_whole(out, document + "\n")
    if as_json:
        answers = [json.answer(each.answer) for each in found]
        head = {"kind": model.kind, "method": found[0].answer.method, "answers": answers}
        where = {"file": json.decoded(out)} if out else {"document": document}
        warnings = json.diagnostics([*cautions, *doubts])
        say_pieces(json.pieces(**head, format=form, **where, warnings=warnings))
    elif not out:
        say(document, encoding=None if form == "text" else "utf-8")
    if errors:
        raise UncertcError(*errors)


def _format(named: str | None, out: str | None) -> str:
    if named is not None:
        named = _SUFFIXES.get(f".{named.lower()}", named.lower())
        require_choice(named, "a format", FORMATS)
        return named
    if (suffix := Path(out or "").suffix.lower()) in (".pdf", ".png", ".svg"):
        message = f"Derivations are {', '.join(FORMATS)}. `uncertc draw` writes {suffix}."
        raise UsageError.of("bad-option", message)
    return _SUFFIXES.get(suffix, "text")


def _document(form: str, title: str, found: "list[Derivation]", plain: bool) -> str:
    from uncertc.report.working import text

    if form == "text" and not plain and (style := terminal.Style.of(sys.stdout)).wraps:
        return text.document(title, found, style._replace(columns=min(style.columns, text.WIDTH)))
    return str(import_module(f"uncertc.report.working.{form}").document(title, found))
