"""What is drawn of each kind, by the `parts` of the module that has the kind's name."""

from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec

from uncertc.report.pictures.answers import answer_bars
from uncertc.report.pictures.pen import Part
from uncertc.report.pictures.scene import Scene


def parts(scene: Scene) -> Iterator[Part]:
    """A kind without a module gets bars for the answer, by default to its kind's own query."""
    if find_spec(module := f"{__name__}.{scene.model.kind}"):
        yield from import_module(module).parts(scene)
    else:
        yield Part("The answer", [answer_bars(scene.answer or scene.solve({}))])
