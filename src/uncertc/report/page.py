"""The HTML report: one page, with no scripts and nothing to fetch."""

import base64
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import resources
from itertools import count
from typing import TYPE_CHECKING, Any, get_args

from uncertc.answer import Answer
from uncertc.compiler.pipeline import Query
from uncertc.derivation import Derivation
from uncertc.options import Options
from uncertc.report import structure
from uncertc.report.methods import OtherMethods
from uncertc.report.terminal.numbers import decimal
from uncertc.report.working import conclusion, html
from uncertc.report.working.html import escaped
from uncertc.runtime.answers import Method
from uncertc.runtime.derivation.steps import grid, say
from uncertc.runtime.errors import UncertcError

if TYPE_CHECKING:
    from uncertc.model import Model
    from uncertc.report.pictures import Picture

SOURCE_CHARACTERS, PRINTED_CHARACTERS = 20_000, 5_000
LISTED_ROWS = 60
LEAST_SCALE = 0.6  # a picture that would have to be smaller scrolls instead
WORKED_QUERIES, WORKED_CHARACTERS = 40, 600_000  # past either, a query gets only its answer


_UNWORKED = '<p class="note">The report is long. For the working, explain this query alone.</p>'
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">"""


def deriver(
    model: "Model", evidence: Mapping[Any, Any] | None, options: Options
) -> Callable[[str | Query | None], Derivation]:
    """For a page's queries in turn. Those whose working it will not show are only solved."""
    turns = count()

    def derive(query: str | Query | None) -> Derivation:
        if next(turns) < WORKED_QUERIES:
            return model.explain(query, evidence, **options)
        return Derivation(model.solve(query, evidence, **options), [])

    return derive


def page(
    model: "Model",
    derived: Sequence[tuple[str | Query | None, Derivation]],
    evidence: Mapping[Any, Any] | None,
    options: Options,
) -> str:
    from uncertc.report.pictures import gallery

    title = model.title or f"A {model.kind} model"
    styles = resources.files(__package__).joinpath("page.css").read_text("utf-8")
    pictures = gallery(model, evidence, set=options.get("set"), data=options.get("data"))
    parts = [
        _HEAD,
        f"<title>{escaped(title)}</title>",
        f'<style>{html.stylesheet()}{styles}</style>\n<body class="uncertc">',
        f"<h1>{escaped(title)}</h1>",
        description(model, options.get("set")),
        f"<div>{''.join(map(image, pictures))}</div>",
        _source(model.source),
        "<h2>Answers</h2>",
    ]
    written, others = 0, OtherMethods(model, evidence, options)
    for i, (query, derivation) in enumerate(derived):
        answer, worked = derivation.answer, i < WORKED_QUERIES and written < WORKED_CHARACTERS
        methods = get_args(Method) if worked else [answer.method]
        cards = [_card(method, partial(others.answer, method, query, answer)) for method in methods]
        section = [
            f"<section>{html.heading(derivation.heading, derivation.given)}",
            *(f'<p class="note">{escaped(w.message)}</p>' for w in answer.warnings),
            f'<div class="methods">{"".join(cards)}</div>',
            _folded(derivation, i == 0) if worked else _UNWORKED,
            "</section>",
        ]
        written += sum(map(len, section))
        parts += section
    return "\n".join([*parts, "</body>\n</html>"])


def description(model: "Model", assigned: Mapping[Any, Any] | None = None) -> str:
    """What the model is about, its size and its parameters."""
    counts = ", ".join(f"{what}: {n:,}" for what, n in model.counts.items() if n)
    blocks: list[Any] = [say(" ".join(model.about.split()))] * bool(model.about)
    blocks.append(say(f"A {model.kind} model ({counts})."))
    if (found := model.structure(plan=False)) is not None:
        blocks.append(say(f"It has {structure.numbers(found)}."))

    def row(name: str) -> list[str]:
        parameter = model.parameters[name]
        ends = " to ".join(decimal(float(end)) for end in parameter.range or ())
        return [name, f"{float(parameter.value):.10g}", ends, parameter.about]

    if names := list(model.parameters):
        blocks.append(grid(["parameter", "value", "range", "about"], names, row, LISTED_ROWS))
    if assigned:
        changes = ", ".join(f"{name} = {value}" for name, value in assigned.items())
        blocks.append(say(f"Everything below is with {changes}."))
    return html.blocks(blocks)


def image(picture: "Picture") -> str:
    """As an image, a picture shares no styles or names with the page."""
    data = base64.b64encode(picture.svg().encode()).decode()
    least = f"min-width: {LEAST_SCALE * picture.figure.get_figwidth():.2f}in"
    attributes = f'alt="{escaped(picture.title)}" style="{least}"'
    return f'<figure><img {attributes} src="data:image/svg+xml;base64,{data}"></figure>'


def _folded(derivation: Derivation, is_open: bool) -> str:
    summary = f'<details class="derivation"{" open" * is_open}><summary>Derivation</summary>'
    return f"{summary}\n{html.steps(derivation)}</details>"


def _source(text: str | None) -> str:
    if text is None:
        return ""
    lines = text[:SOURCE_CHARACTERS].expandtabs(4).splitlines()
    if len(text) > SOURCE_CHARACTERS:
        lines[-1] = f"… and {len(text) - SOURCE_CHARACTERS:,} more characters"
    listing = "\n".join(map(escaped, lines))
    opening = f'<details class="source{" long" * (len(text) > PRINTED_CHARACTERS)}">'
    return f"{opening}<summary>The model as written</summary><pre>{listing}</pre></details>"


def _card(method: Method, answer: Callable[[], Answer]) -> str:
    """The answer by one method, or why there is none."""
    try:
        found = answer()
        body = html.blocks([*conclusion.result(found, ""), *conclusion.remarks(found)])
    except UncertcError as error:
        body = f'<p class="note">{escaped(error.diagnostics[0].message)}</p>'
    return f'<div class="method {method}"><h4>{method}</h4>{body}</div>'
