"""A fuzzy system over columns of inputs. The rules fire by the same code as for one case."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial, reduce
from typing import Any

import numpy as np

from uncertc.runtime.answers import Settings
from uncertc.runtime.cases import Cases, Scores
from uncertc.runtime.columnar import FEWEST_CASES, Columns, in_blocks
from uncertc.runtime.enclosures import UNKNOWN, Enclosure, chosen
from uncertc.runtime.formulas import Number, parameters_in
from uncertc.runtime.fuzzy.areas import Areas
from uncertc.runtime.fuzzy.cells import Unfit
from uncertc.runtime.fuzzy.column_terms import bent, quickened
from uncertc.runtime.fuzzy.degrees import Converted
from uncertc.runtime.fuzzy.firing import Firing, missing_input, no_rule_fires, outside_range
from uncertc.runtime.fuzzy.inference import by_output
from uncertc.runtime.fuzzy.model import NOT, Clause, Question, System, clauses_in
from uncertc.runtime.fuzzy.sets import Sets
from uncertc.runtime.fuzzy.shapes import Shape
from uncertc.runtime.fuzzy.summits import LEFT_SHARE, Summits
from uncertc.runtime.scalars import Scalar, precisely
from uncertc.runtime.steps import Readings
from uncertc.runtime.sweeps import moved_by

KERNEL_WORK = 20_000  # cases times (rules + 15): from here on, loading the kernel pays
_PATTERNS = 256  # of missing inputs in a block; the cases with any others are left to `solve`


class Batches:
    """What all batches at one binding share."""

    def __init__(self, sets: Sets) -> None:
        self.sets, self.judge, self.system = sets, sets.degrees, sets.degrees.system
        self.shapes: dict[tuple[int, int], Shape] = {}
        self.shaped: dict[int, Areas | Summits | None] = {}

    def score(self, question: Question, cases: Cases, settings: Settings) -> Scores | None:
        system, size = self.system, max(cases.size, cases.total)
        moving = moved_by(settings.binding, cases.parameters)
        if (
            size < FEWEST_CASES
            or not (question.outputs or question.goal == "degree")
            or not all(isinstance(column, Readings) for column in cases.columns.values())
            or (moving and any(moving.intersection(parameters_in(n)) for n in _shaping(system)))
        ):
            return None
        outputs = system.valued(question.outputs)
        pays = size * (len(system.rules) + 15) >= KERNEL_WORK
        if not all(self._can_do(v, pays) for v in outputs):
            return None

        def answer(columns: Columns) -> Any:
            with precisely():
                return _Block(self, columns, cases).answer(question, outputs)

        return in_blocks(answer, cases, settings, held=2 * len(system.rules) + 1)

    def _can_do(self, output: int, pays: bool) -> bool:
        """`pays` is whether the batch is worth a kernel."""
        variable = self.system.variables[output]
        kind = Summits if variable.defuzzifier in LEFT_SHARE else Areas
        if variable.is_weighted or (kind is Areas and not pays):
            return variable.is_weighted
        if output not in self.shaped:
            found = None
            with precisely(), suppress(Unfit):
                found = kind(self.sets, output)
            self.shaped[output] = found
        return self.shaped[output] is not None


def _shaping(system: System) -> list[Number]:
    """The numbers that have to be the same in all cases."""
    found = list(system.powers.values())
    for variable in system.variables:
        found += variable.range or ()
        for term in () if variable.is_sugeno else variable.terms:
            found += [*term.numbers, *filter(None, [term.height])]
    return found


class _Block(Firing):
    scalars: Columns

    def __init__(self, shared: Batches, columns: Columns, cases: Cases) -> None:
        super().__init__(_Degrees(shared, columns), {})
        self.shared, self.gaps = shared, dict[int, Any]()
        for v, reading in cases.standing.items():
            self._take(v, columns.lift(reading.number), np.False_)
        for v, column in cases.columns.items():
            assert isinstance(column, Readings)
            self._take(v, *columns.read(column))

    def _take(self, v: int, value: Enclosure, gaps: Any) -> None:
        columns, self.gaps[v] = self.scalars, gaps
        columns.unsure |= ~np.isfinite(value.low)
        if self.system.variables[v].outside == "error":
            low, high = self.degrees.range(v)
            near = np.flatnonzero(~(gaps | ((value.low > low.high) & (value.high < high.low))))
            if near.size:
                rows = near if value.low.ndim or gaps.ndim else slice(None)
                above, below = value[rows] >= low, value[rows] <= high
                outside = np.zeros(columns.size, bool)
                outside[rows] = above.fails | below.fails
                columns.fail(outside, outside_range(self.shared.judge, v))
                columns.unsure[rows] |= ~(above.holds & below.holds)
        self.settle(v, value)

    def answer(self, question: Question, outputs: list[int]) -> Any:
        columns, system = self.scalars, self.system
        if question.goal == "degree":
            self._require(sorted({c.variable for c in clauses_in(question.statements[0])}))
            return columns.answer(self.degree(question.statements[0]))
        self._require(sorted({i for v in question.outputs for i in system.inputs_of[v]}))
        silent, scales = {}, {}
        for v in outputs:
            silent[v], scales[v] = self._defuzzify(v)
        found = []
        for v in question.outputs:
            if system.variables[v].default is None:
                columns.fail(silent[v], no_rule_fires(system, v))
            found.append(columns.answer(self.values[v], scales[v]))
        return by_output(system, question, found)

    def _require(self, inputs: list[int]) -> None:
        """A case that lacks some of these gets a reason that names them."""
        columns = self.scalars
        for v in inputs:
            if v not in self.gaps:
                self._take(v, self.degrees.zero, np.True_)
        if not any(self.gaps[v].any() for v in inputs):
            return
        gaps = np.array([np.broadcast_to(self.gaps[v], columns.size) for v in inputs])
        left: Any = gaps.any(axis=0)
        for _ in range(_PATTERNS):
            if not left[row := left.argmax()]:
                break
            alike = (gaps == gaps[:, row, None]).all(axis=0)
            names = [self.system.variables[inputs[i]].name for i in np.flatnonzero(gaps[:, row])]
            columns.fail(alike, missing_input(names))
            left &= ~alike
        columns.unsure |= left

    def _defuzzify(self, output: int) -> tuple[Any, Any]:
        """Settles it. Returns where no rule fires, and the size next to which it must be right."""
        columns, variable = self.scalars, self.system.variables[output]
        strengths = self.strengths(output)
        each = [strength for own in strengths.values() for strength in own]
        silent = reduce(np.logical_and, (strength.high <= 0 for strength in each), np.True_)
        value: Enclosure = UNKNOWN
        scale: Any = 0.0
        if shaped := self.shared.shaped.get(output):
            value = shaped.crisp(strengths, columns.size)
            scale = shaped.scale(value.low)
        elif each:
            value, terms, _, weight = self.weighted(strengths)
            scale = sum(w.high * abs(x.high) for _, w, x in terms)
            scale = scale / weight.high if variable.defuzzifier == "weighted_average" else scale
            value = value if weight.low.min() > 0 else chosen(weight.low > 0, value, UNKNOWN)
        if variable.default is not None and silent.any():
            default = columns.lift(variable.default)
            value, scale = chosen(silent, default, value), np.where(silent, abs(default.low), scale)
        self.settle(output, value)
        if variable.outside == "clamp":
            scale = np.maximum(scale, abs(self.values[output].low))
        return silent, scale


class _Degrees(Converted):
    def __init__(self, shared: Batches, columns: Columns) -> None:
        super().__init__(shared.judge, columns, lambda x: columns.constant(Fraction(x)))
        self._shared = shared.shapes

    def shape(self, clause: Clause) -> Shape:
        if (key := clause[:2]) not in self._shared:
            self._shared[key] = quickened(super().shape(clause))
        return self._shared[key]

    def hedged(self, degree: Scalar, hedges: Sequence[str]) -> Scalar:
        plainly = super().hedged
        for hedge in hedges:
            bend = partial(plainly, hedges=[hedge])
            degree = bend(degree) if hedge == NOT else bent(degree, bend)
        return degree
