"""Running a step's plan in doubles, or with wide exponents for just the steps that need them."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol
from weakref import WeakKeyDictionary

import numpy as np

from uncertc.runtime.formulas import Number
from uncertc.runtime.parameters import Binding
from uncertc.runtime.plan.arithmetic import WIDE, Floats, Wide, logarithms, narrow, widen
from uncertc.runtime.plan.contraction import Contraction
from uncertc.runtime.plan.maximum import Maxima
from uncertc.runtime.tables import Array, Table
from uncertc.runtime.temporal.log import Log

if TYPE_CHECKING:
    from uncertc.runtime.derivation.figures import Figures

PATH_TIE = 1e-10  # between the logarithms of two paths, which gather rounding at every step
_CLEAR = 1e-200  # an entry above this has lost nothing to underflow
_SAFE_LOG, _NARROW_BITS = -650, 400


class Scaled(NamedTuple):
    """`values` times 2 ^ `exponent`."""

    values: Array
    exponent: int = 0


class Calculator(Protocol):
    """What the recursions need of their numbers."""

    dtype: Any

    def number(self, number: Number) -> Any: ...
    def likelihood(self, table: Table) -> Scaled: ...
    def densities(self, log: Log, v: int, position: int) -> Scaled: ...
    def readings(self, log: Log, v: int) -> Array: ...

    def run(
        self,
        plan: Contraction,
        states: Mapping[int, int],
        supplied: Sequence[Scaled],
        memory: int | None,
    ) -> Scaled | None:
        """None if every entry is zero."""

    def plain(self, weights: Scaled) -> Array:
        """Right up to a positive constant, for entries that are then divided by their sum."""

    def log(self, total: Scaled) -> Any:
        """The logarithm of the sum."""

    def figures(self) -> "Figures":
        """How a derivation shows its numbers."""


class Doubles:
    dtype: Any = float

    def __init__(self, binding: Binding) -> None:
        self.binding, self.floats, self.wide = binding, Floats(binding), Wide(binding)
        self.maxima = replace(Maxima.in_logarithms(self.wide), tolerance=PATH_TIE)
        self._lifted: WeakKeyDictionary[Table, Scaled] = WeakKeyDictionary()
        self._least: WeakKeyDictionary[Contraction, float] = WeakKeyDictionary()
        self._densities: WeakKeyDictionary[Log, dict[int, Array]] = WeakKeyDictionary()

    def number(self, number: Number) -> float:
        return float(self.binding.value(number))

    def likelihood(self, table: Table) -> Scaled:
        if table not in self._lifted:
            self._lifted[table] = _rescaled(self.wide.lift(table), 0)
        return self._lifted[table]

    def densities(self, log: Log, v: int, position: int) -> Scaled:
        known = self._densities.setdefault(log, {})
        if v not in known:
            known[v] = log.log_densities(v, log.length)
        return from_logs(known[v][position])

    def readings(self, log: Log, v: int) -> Array:
        return log.readings[v].doubles

    def run(
        self,
        plan: Contraction,
        states: Mapping[int, int],
        supplied: Sequence[Scaled],
        memory: int | None,
    ) -> Scaled | None:
        arrays, exponent = [s.values for s in supplied], sum(s.exponent for s in supplied)
        if all(array.dtype != WIDE for array in arrays):
            with suppress(FloatingPointError):
                values = plan.run(self.floats, states, arrays, memory=memory)
                if values.min() > _CLEAR or self._cannot_underflow(plan, arrays):
                    top, shift = math.frexp(values.max())
                    return Scaled(np.ldexp(values, -shift), exponent + shift) if top else None
        arrays = [array if array.dtype == WIDE else widen(array, 0) for array in arrays]
        values = plan.run(self.wide, states, arrays, memory=memory)
        return _rescaled(values, exponent) if values["mantissa"].any() else None

    def _cannot_underflow(self, plan: Contraction, arrays: Sequence[Array]) -> bool:
        """Whether the product of the least entries that are not zero is still a double."""
        if plan not in self._least:
            tables = (logarithms(self.wide.lift(table)) for table in plan.tables)
            self._least[plan] = sum(t.min(where=t > -math.inf, initial=0) for t in tables)
        least = sum(math.log(array.min(where=array > 0, initial=1)) for array in arrays)
        return self._least[plan] + least > _SAFE_LOG

    def plain(self, weights: Scaled) -> Array:
        return narrow(weights.values, 0) if weights.values.dtype == WIDE else weights.values

    def log(self, total: Scaled) -> float:
        mantissa, exponent = math.frexp(self.plain(total).sum())
        return self.floats.log((mantissa, exponent + total.exponent))

    def figures(self) -> "Figures":
        from uncertc.runtime.derivation.figures import Figures

        return Figures(self.binding)


def from_logs(logs: Array) -> Scaled:
    top = logs.max()
    exponent = math.floor(top / math.log(2)) + 1
    if logs.min() - top > -_NARROW_BITS / 2:
        return Scaled(np.exp(logs - exponent * math.log(2)), exponent)
    own = np.floor(np.where(logs > -math.inf, logs, top) / math.log(2))
    return _rescaled(widen(np.exp(logs - own * math.log(2)), own.astype(np.int64)), 0)


def _rescaled(wide: Array, exponent: int) -> Scaled:
    """With its largest entry near 1, and in doubles if its entries lie close enough together."""
    own = wide["exponent"][wide["mantissa"] != 0]
    top = int(own.max()) if len(own) else 0
    if top - own.min(initial=top) < _NARROW_BITS:
        return Scaled(narrow(wide, top), exponent + top)
    return Scaled(widen(wide["mantissa"], wide["exponent"] - top), exponent + top)
