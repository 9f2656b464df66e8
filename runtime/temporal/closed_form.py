"""The symbolic method: the same recursions, over traced numbers."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from uncertc.runtime.answers import Result, Settings
from uncertc.runtime.derivation.figures import Figures, TracedFigures
from uncertc.runtime.discrete.readings import densities
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.formulas import ZERO, Number
from uncertc.runtime.plan.arithmetic import Product
from uncertc.runtime.plan.contraction import Contraction
from uncertc.runtime.scalars import NoClosedForm
from uncertc.runtime.symbolic.trace import Trace
from uncertc.runtime.symbolic.traced import Tracing
from uncertc.runtime.tables import Array, Table, objects
from uncertc.runtime.temporal.log import Log
from uncertc.runtime.temporal.scaled import Scaled


class Symbols:
    """Both the arithmetic of a plan, and the calculator of the recursions."""

    dtype: Any = object
    cell_bytes, boxed = 200, True

    def __init__(self, tracing: Tracing, settings: Settings) -> None:
        self.tracing, self._settings = tracing, settings

    def lift(self, table: Table) -> Array:
        return table.spread(objects(list(map(self.number, table.exact))))

    def product(self, left: tuple[int, ...], right: tuple[int, ...]) -> Product:
        return np.matmul

    def number(self, number: Number) -> Any:
        return self.tracing.lift(number)

    def likelihood(self, table: Table) -> Scaled:
        return Scaled(self.lift(table))

    def densities(self, log: Log, v: int, position: int) -> Scaled:
        reading = log.readings[v].exact(position) or ZERO
        return self.likelihood(densities(log.process.variables[v], reading, log.binding))

    def readings(self, log: Log, v: int) -> Array:
        exact = map(log.readings[v].exact, range(len(log.readings[v].doubles)))
        return objects([self.number(reading or ZERO) for reading in exact])

    def run(
        self,
        plan: Contraction,
        states: Mapping[int, int],
        supplied: Sequence[Scaled],
        memory: int | None,
    ) -> Scaled | None:
        self.tracing.spend(plan.cost.multiply_adds // 20)  # rationals are not counted one by one
        values = plan.run(self, states, [array for array, _ in supplied], memory=memory)
        possible = [self.tracing.at_declared(self.tracing.bounded(x)) for x in values.flat]
        return Scaled(values) if any(possible) else None

    def plain(self, weights: Scaled) -> Array:
        return weights.values

    def log(self, total: Scaled) -> Any:
        return self.tracing.log(np.sum(total.values))

    def figures(self) -> Figures:
        return TracedFigures(self.tracing, self._settings)


def traced(calculate: Callable[[Symbols], Any], settings: Settings) -> Result:
    try:
        return Trace(lambda tracing: calculate(Symbols(tracing, settings)), settings).nearby()
    except NoClosedForm:
        message = "A reading is too many deviations from a mean for the symbolic method."
        raise NoAnswerError.of("too-large", f"{message} Use --method exact.") from None
