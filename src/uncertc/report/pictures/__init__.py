"""Pictures of models and their answers. Importing this loads matplotlib."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from uncertc.compiler.pipeline import Query
from uncertc.options import Options
from uncertc.report.pictures import kinds, sensitivity, style
from uncertc.report.pictures.answers import headline
from uncertc.report.pictures.curves import curves
from uncertc.report.pictures.pen import Part
from uncertc.report.pictures.picture import Picture, compose
from uncertc.report.pictures.scene import Scene
from uncertc.runtime.errors import NoAnswerError, UncertcError
from uncertc.runtime.sensitivity.questions import Sensitivity

if TYPE_CHECKING:
    from uncertc.model import Model

__all__ = ["Picture", "draw", "gallery"]


def draw(
    model: "Model",
    query: str | Query | None = None,
    evidence: Mapping[Any, Any] | None = None,
    over: str | None = None,
    **options: Unpack[Options],
) -> Picture:
    """The model under its evidence, the answer to a query, or that as a curve `over` a parameter.

    A query without an answer raises. Without a query, numbers that cannot be had are left out.
    """
    if over is not None and query is None:
        query = model.queries[0]
    scene = Scene(model, query, evidence, options)
    with _drawing():
        if over is not None:
            return _picture(scene, [curves(scene, str(over))], "", model.title)
        asked = headline(scene.answer) if scene.answer else ""
        if not (parts := list(_parts(scene))):
            raise NoAnswerError(*scene.warnings)
        return _picture(scene, parts, asked, model.title)


def gallery(
    model: "Model", evidence: Mapping[Any, Any] | None = None, **options: Unpack[Options]
) -> list[Picture]:
    """The parts of `draw(model)` as separate pictures, less any that cannot be drawn."""
    pictures: list[Picture] = []
    with suppress(UncertcError), _drawing():
        scene = Scene(model, None, evidence, options)
        for part in _parts(scene):
            with suppress(UncertcError), _drawing():
                pictures.append(_picture(scene, [part], "", ""))
            scene.notes.clear()
    return pictures


@contextmanager
def _drawing() -> Iterator[None]:
    try:
        with style.styled():
            yield
    except (OverflowError, FloatingPointError):
        raise NoAnswerError.of("too-large", "These numbers are too large to draw.") from None


def _parts(scene: Scene) -> Iterator[Part]:
    about_parameters = isinstance(scene.question, Sensitivity)
    return sensitivity.parts(scene) if about_parameters else kinds.parts(scene)


def _picture(scene: Scene, parts: Sequence[Part], asked: str, heading: str) -> Picture:
    sentences = filter(None, [heading, *(part.caption for part in parts), asked])
    title = style.plain(". ".join(sentence.rstrip(".") for sentence in sentences))
    with np.errstate(over="raise"):
        figure = compose(heading, asked, scene.given, parts, list(scene.notes))
    return Picture(title, figure, list(scene.warnings))
