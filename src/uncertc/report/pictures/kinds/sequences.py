"""What pictures of temporal and Kalman models share."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from uncertc.report.pictures import style
from uncertc.report.pictures.answers import answer_panels
from uncertc.report.pictures.graphs import Look, Node, Stroke, graph
from uncertc.report.pictures.neighbourhood import nearest
from uncertc.report.pictures.pen import Panel, Part
from uncertc.report.pictures.scene import Scene
from uncertc.report.pictures.timelines import Span
from uncertc.runtime.answers import Result
from uncertc.runtime.steps import Steps
from uncertc.runtime.tables import Array

BY_STEP = {"filter": "filtered", "smooth": "smoothed", "predict": "predicted"}
EARLIER = Look("the step before", style.PALE_GREY, dashes=style.DASHES)


def runs(scene: Scene, question: Any, span: Span) -> list[Result]:
    """The answer, and before a prediction the filtered steps that lead up to it."""
    found = [scene.result if scene.answer else scene.ask(question)]
    if question.goal == "predict" and span.known:
        found.insert(0, scene.ask(question._replace(goal="filter", ahead=0)))
    return found


def joined(pieces: Sequence[Steps]) -> dict[str, Array]:
    if len(pieces) == 1:
        return pieces[0].arrays
    return {key: np.concatenate([each.arrays[key] for each in pieces]) for key in pieces[0].arrays}


def over_time(
    scene: Scene, span: Span, beliefs: Sequence[Panel], observations: Sequence[Panel]
) -> Iterator[Part]:
    """With bars in place of `beliefs` for an answer that is not by step."""
    if not beliefs and (panels := answer_panels(scene.answer)):
        yield Part("The answer", panels)
    if beliefs or observations:
        if span.stride > 1:
            scene.note(f"Each point is the mean of {span.stride:,} steps. A band covers them all.")
        caption = "Beliefs over time" if beliefs else "The evidence"
        yield Part(caption, [*beliefs, *observations], across="step")


def one_step(
    nodes: Mapping[int, Node], arrows: Mapping[tuple[int, int], Stroke], seen: Sequence[int]
) -> Part:
    keys, position = list(nodes), {v: i for i, v in enumerate(nodes)}
    links = [(position[a], position[b]) for a, b in arrows]
    shown, note = nearest(len(keys), links, (), [position[v] for v in seen], "nodes")
    panel = graph({keys[i]: nodes[keys[i]] for i in shown}, arrows, (), [note], "One step")
    return Part("One step of the model", [panel], aside=True)
