"""A Kalman model: each estimate in its band among the readings, and the graph of one step."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from uncertc.report.pictures.graphs import ARROW, Node, marked
from uncertc.report.pictures.kinds.sequences import (
    BY_STEP,
    EARLIER,
    joined,
    one_step,
    over_time,
    runs,
)
from uncertc.report.pictures.pen import Panel, Part
from uncertc.report.pictures.scene import Scene
from uncertc.report.pictures.timelines import Span, estimates
from uncertc.runtime.kalman.model import Kalman, Question, System
from uncertc.runtime.tables import Array


def parts(scene: Scene) -> Iterator[Part]:
    model: Kalman = scene.runtime
    binding = scene.settings.binding
    system = model.system.mapped(binding.value)
    columns = {x: scene.evidence[x].at(binding) for x in model.sensors if x in scene.evidence}
    known = max(map(len, columns.values()), default=0)
    readings = {name: column for name, column in columns.items() if not np.isnan(column).all()}
    own = scene.question or Question("filter", tuple(range(len(model.state))), joint=True)
    by_step = isinstance(own, Question) and own.goal in BY_STEP
    span, beliefs, observations = Span(known + (own.ahead if by_step else 0), known), [], []
    if by_step and span.last:
        with scene.if_possible():
            beliefs = list(_beliefs(scene, own, span, system, readings))
    if not beliefs:
        for name in scene.first(list(readings), "sensors"):
            observations.append(estimates(f"{name}, as read", None, {"": readings[name]}, span))
    yield from (found := list(over_time(scene, span, beliefs, observations)))
    if scene.answer is None or not found:
        yield _step(model, system, readings)


def _beliefs(
    scene: Scene, own: Question, span: Span, system: System, readings: Mapping[str, Array]
) -> Iterator[Panel]:
    """A sensor's readings are shown with the part of the state that it reads directly."""
    model: Kalman = scene.runtime
    arrays = joined([run.value for run in runs(scene, own, span)])
    sensors = dict(zip(model.sensors, system.observation.tolist(), strict=True))
    for k, i in enumerate(scene.first(own.asked, "parts of the state")):
        alone = [int(j == i) for j in range(len(model.state))]
        direct = {name: column for name, column in readings.items() if sensors[name] == alone}
        if own.joint:
            moments = arrays["mean"][:, k], arrays["covariance"][:, k, k]
        else:
            moments = arrays["mean"], arrays["variance"]
        yield estimates(f"{model.state[i]}, {BY_STEP[own.goal]}", moments, direct, span)


def _step(model: Kalman, system: System, read: Collection[str]) -> Part:
    """An arrow for each entry of a matrix that is not zero."""
    nodes = [
        *(Node(x, shape="ellipse") for x in model.state),
        *(Node(x, EARLIER, ["previous"], shape="ellipse") for x in model.state),
        *(Node(x, marked(False, x in read), ["sensor"], shape="ellipse") for x in model.sensors),
        *(Node(x, EARLIER, ["previous"], shape="box") for x in model.controls),
    ]
    earlier, sensors = len(model.state), 2 * len(model.state)
    blocks = (
        (system.transition, earlier, 0),
        (system.observation, 0, sensors),
        (system.control, sensors + len(model.sensors), 0),
    )
    arrows = {
        (source + j, target + i): ARROW
        for matrix, source, target in blocks
        for i, j in np.argwhere(matrix != 0).tolist()
    }
    seen = [sensors + model.sensors.index(name) for name in read]
    return one_step(dict(enumerate(nodes)), arrows, seen)
