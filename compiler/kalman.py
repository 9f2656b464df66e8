"""Lowering `kind: kalman`."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple, get_args

import numpy as np

from uncertc.compiler.columns import Column
from uncertc.compiler.document import Node, quoted
from uncertc.compiler.grammar import Syntax
from uncertc.compiler.kinds import Finding, Lowered, Sequential
from uncertc.compiler.names import Names
from uncertc.compiler.numbers import Numbers
from uncertc.compiler.problems import Problems, each
from uncertc.compiler.queries import is_everything, parse_query, retracts
from uncertc.compiler.schema import decimal_comma_hint
from uncertc.compiler.temporal.ahead import steps_ahead
from uncertc.runtime.errors import ModelError, Place
from uncertc.runtime.formulas import ZERO, Formula, brief
from uncertc.runtime.kalman.covariances import factored
from uncertc.runtime.kalman.model import Goal, Kalman, Question, System
from uncertc.runtime.kalman.solver import Solver
from uncertc.runtime.tables import Array

ROUNDING = Fraction(
    1, 10**14
)  # of a variance, which makes up for a covariance worked out in doubles


class _Axis(NamedTuple):
    names: tuple[str, ...]
    noun: str


def lower(root: Node, numbers: Numbers, problems: Problems) -> Lowered:
    state, sensors, controls = _axes(root)
    language, cells = _Language(state.names, sensors.names, controls.names), _Cells(numbers)
    arrays: list[Array] = []
    for read, section, key, *axes in (
        (cells.vector, "first", "mean", state),
        (cells.covariance, "first", "covariance", state),
        (cells.matrix, "transition", "matrix", state, state),
        (cells.covariance, "transition", "noise", state),
        (cells.matrix, "transition", "control", state, controls),
        (cells.matrix, "observation", "matrix", sensors, state),
        (cells.covariance, "observation", "noise", sensors),
    ):
        with problems:
            if key == "control" and not _has_control(root):
                arrays.append(np.empty((len(state.names), 0), object))
            else:
                arrays.append(read(root[section][key], *axes))
    if problems.failures:
        return Lowered(language, None)
    model = Kalman(state.names, sensors.names, controls.names, System(*arrays), tuple(cells.places))
    return Lowered(language, Solver(model))


def _axes(root: Node) -> list[_Axis]:
    listed: dict[str, str] = {}

    def add(node: Node, key: str) -> str:
        if (name := str.__str__(node.value)) in listed:
            raise node.error("duplicate-name", f"{quoted(name)} is already in `{listed[name]}`.")
        listed[name] = key
        return name

    def axis(key: str, noun: str) -> _Axis:
        return _Axis(tuple(each(lambda node: add(node, key), root.get(key) or ())), noun)

    state = axis("state", "part of the state")
    listed.clear()  # evidence never names the state, so a sensor may be named after what it reads
    return [state, axis("sensors", "sensor"), axis("controls", "control")]


def _has_control(root: Node) -> bool:
    transition, named = root["transition"], "controls" in root and bool(root["controls"].value)
    if named and "control" not in transition:
        message = "The model has `controls`, so `transition` needs `control`, their effect."
        raise transition.label.error("missing-key", message)
    if "control" in transition and not named:
        message = "`control` needs `controls`, the names of its columns."
        raise transition.key("control").error("missing-key", message)
    return named


class _Cells:
    """Reads vectors and matrices, and keeps the places of the covariances."""

    def __init__(self, numbers: Numbers) -> None:
        self._numbers = numbers
        self.places: list[tuple[Place, Array]] = []

    def vector(self, node: Node, axis: _Axis) -> Array:
        _require_length(node, axis, node.path, "number")
        return self._lowered([list(node)]).ravel()

    def matrix(self, node: Node, rows: _Axis, columns: _Axis) -> Array:
        return self._lowered(_grid(node, rows, columns))

    def covariance(self, node: Node, axis: _Axis) -> Array:
        grid = _grid(node, axis, axis)
        matrix, places = self._lowered(grid), np.empty((len(grid), len(grid)), object)
        for i, j in np.ndindex(places.shape):
            places[i, j] = (grid[i][j] or node).place()
        self.places.append((node.label.place(), places))
        try:
            factored(matrix, self._numbers.binding, *self.places[-1])
        except ModelError:
            if not _could_be_rounded(matrix):
                raise
            matrix = (matrix + matrix.T) / 2 + np.diag(matrix.diagonal()) * ROUNDING
            factored(matrix, self._numbers.binding, *self.places[-1])
        return matrix

    def _lowered(self, grid: Sequence[Sequence[Node | None]]) -> Array:
        array = np.full((len(grid), len(grid[0])), ZERO, object)

        def lower(at: tuple[int, ...]) -> None:
            if (cell := grid[at[0]][at[1]]) is not None:
                array[at] = self._numbers.number(cell)
                self._numbers.binding.value(array[at], cell.place())

        each(lower, np.ndindex(array.shape))
        return array


def _could_be_rounded(matrix: Array) -> bool:
    """Whether it has a number as long as a program prints them, and is as symmetric as that."""
    if any(isinstance(cell, Formula) for cell in matrix.flat) or min(matrix.diagonal()) < 0:
        return False
    digits = max(
        len(brief(cell, 20).partition("e")[0].replace(".", "").strip("-0")) for cell in matrix.flat
    )
    return 15 <= digits <= 17 and all(
        abs(a - b) <= ROUNDING * abs(a) for a, b in zip(matrix.flat, matrix.T.flat, strict=True)
    )


def _grid(node: Node, rows: _Axis, columns: _Axis) -> list[list[Node | None]]:
    """The cells by row, with None for those off the diagonal of a flat list."""
    entries, size = list(node), len(rows.names)
    if not any(isinstance(entry.value, list) for entry in entries):
        if size != len(columns.names):
            message = (
                f"A flat list is a diagonal, but {node.path} is {size} by {len(columns.names)}: "
                f"a row for each {rows.noun}, and a column for each {columns.noun}. "
                "Write it as a list of rows."
            )
            raise node.error("bad-matrix", message)
        _require_length(node, rows, f"As a diagonal, {node.path}", "number")
        return [[entry if i == j else None for j in range(size)] for i, entry in enumerate(entries)]
    _require_length(node, rows, node.path, "row")

    def row(i: int) -> list[Node | None]:
        if not isinstance(entries[i].value, list):
            message = f"Row {i + 1} of {node.path} must be a list, as its other rows are."
            raise entries[i].error("bad-matrix", message)
        _require_length(entries[i], columns, f"Row {i + 1} of {node.path}", "number")
        return list(entries[i])

    return each(row, range(size))


def _require_length(node: Node, axis: _Axis, subject: str, entry: str) -> None:
    if (found := len(node.value)) != (wanted := len(axis.names)):
        message = (
            f"{subject} needs {wanted} {entry}{'s' * (wanted != 1)}, one for each {axis.noun}, "
            f"but has {found}."
        )
        raise node.error("bad-matrix", message + decimal_comma_hint(node) * (found > wanted))


class _Language(Sequential):
    default_query = "filter(*)"
    tracked = (default_query,)

    def __init__(self, state: Sequence[str], sensors: Sequence[str], controls: Sequence[str]):
        self._state = Names(state, "a part of the state")
        self.names = Names([*sensors, *controls], "a sensor or a control")
        self.inputs = tuple(controls)

    def counts(self) -> dict[str, int]:
        sensors, controls = len(self.names.names) - len(self.inputs), len(self.inputs)
        return {"states": len(self._state.names), "sensors": sensors, "controls": controls}

    def query(self, node: Node) -> Question:
        goal: Any
        goal, items, _ = parse_query(node, get_args(Goal))
        if goal == "loglik":
            if items:
                raise node.error("bad-query", "loglik() takes no names.", items[0].at)
            return Question(goal)
        ahead = steps_ahead(node, items) if goal == "predict" else 0
        items = items[:-1] if ahead else items
        if is_everything(items):
            return Question(goal, tuple(range(len(self._state.names))), True, ahead)
        if not items:
            raise node.error("bad-query", f"{goal}(...) takes parts of the state, or *.")
        asked = each(lambda item: self._part(node, item), items)
        for i, item in enumerate(items):
            if asked[i] in asked[:i]:
                raise node.error("bad-query", f"{quoted(item.text)} is listed twice.", item.at)
        return Question(goal, tuple(asked), len(asked) > 1, ahead)

    def components(self, question: Any) -> tuple[str, ...]:
        joint = isinstance(question, Question) and question.joint
        return tuple(self._state.names[i] for i in question.asked) if joint else ()

    def _part(self, node: Node, item: Syntax) -> int:
        if item.kind != "NAME":
            message = "This takes either names from `state`, with commas between, or *."
            raise node.error("bad-query", message, item.at)
        return self._state.index(node, item.text, item.at)

    def finding(self, name: Node, value: Node, numbers: Numbers) -> Finding:
        if self.names.find(name.value) is None and self._state.find(name.value) is not None:
            message = (
                f"{quoted(name.value)} is a part of the state, which is known only through "
                "sensors. Evidence goes on a sensor or a control."
            )
            raise name.error("bad-evidence", message)
        key = self.names.names[self.names.index(name)]
        if retracts(value, numbers.parameters):
            return Finding(key, None, key, None)
        column = Column.of(value)
        return Finding(key, column.readings(numbers), key, column.shown(), len(column))
