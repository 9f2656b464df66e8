"""Models and answers as Jupyter shows them."""

from typing import TYPE_CHECKING

from uncertc.answer import Answer
from uncertc.derivation import Derivation
from uncertc.report.methods import size_of
from uncertc.report.page import description, image
from uncertc.report.working import conclusion, html

if TYPE_CHECKING:
    from uncertc.model import Model

DRAWN_PARTS = 100  # a larger model is not solved just for being looked at


def model_html(model: "Model") -> str:
    parts = [f"<h3>{html.escaped(model.title)}</h3>" * bool(model.title), description(model)]
    if size_of(model) <= DRAWN_PARTS:
        from uncertc.report.pictures import gallery

        parts += (f"<div>{image(picture)}</div>" for picture in gallery(model)[:1])
    return html.fragment("".join(parts))


def answer_html(answer: Answer) -> str:
    named = Derivation(answer, ())
    blocks = [*conclusion.result(answer, ""), *conclusion.remarks(answer)]
    return html.fragment(html.heading(named.heading, named.given, 4) + html.blocks(blocks))
