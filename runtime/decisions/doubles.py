"""The exact method: doubles, with wide exponents wherever a product could leave their range."""

import math
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from uncertc.runtime.decisions.induction import Surveyed
from uncertc.runtime.decisions.stages import Choices, Stage
from uncertc.runtime.discrete.questions import Situation
from uncertc.runtime.errors import NoAnswerError, impossible_evidence
from uncertc.runtime.parameters import Binding
from uncertc.runtime.plan.arithmetic import WIDE, Floats, Wide, narrow
from uncertc.runtime.plan.maximum import TIE_TOLERANCE
from uncertc.runtime.tables import Array, Table

SAFE_BITS = 900  # numbers between 2^-900 and 2^900 can be summed freely


class Worth(NamedTuple):
    value: float
    rounding: float  # how far that may be out


class Doubles:
    def __init__(self, binding: Binding, memory: int | None) -> None:
        self.binding, self.memory = binding, memory
        self._floats, self._wide = Floats(binding), Wide(binding)
        self._reaches: WeakKeyDictionary[Stage | Table, tuple[float, float]] = WeakKeyDictionary()

    def choose(self, values: Array) -> Array:
        terms = values[1:]
        if terms.dtype == WIDE:
            terms = _narrowed(terms, (0, 2))[0]
        worth, rounding = _sums(terms)
        bar = (worth - rounding).max(axis=1, keepdims=True)
        return np.asarray((worth + rounding >= bar).argmax(axis=1))

    def expected(self, values: Array, situation: Situation) -> list[Worth]:
        values = values[:, 0]
        weights, terms, shifts = values[0], values[1:], [0] * values.shape[1]
        if values.dtype == WIDE:
            terms, unit = _narrowed(terms, (0,))
            weights, shifts = weights["mantissa"], (unit[0] - weights["exponent"]).tolist()
        if not weights[0]:
            raise impossible_evidence()
        sums = (_sums(terms) / weights).T.tolist()
        return [
            Worth(*(as_double(x, shift) for x in pair))
            for pair, shift in zip(sums, shifts, strict=True)
        ]

    def gains(self, surveyed: Surveyed) -> list[float]:
        survey, values, chosen, usual = surveyed
        weights, terms, shift = values[0, : survey.starts[1], 0], values[1:], 0
        if values.dtype == WIDE:
            (terms, unit), (weights, base) = _narrowed(terms, (0, 1, 2)), _narrowed(weights, (0,))
            shift = unit.item() - base.item()
        sums, cases = _sums(terms), np.arange(len(chosen))
        after, before = sums[:, cases, chosen], sums[:, cases, usual]
        leads = after[0] - before[0]
        totals = np.add.reduceat(leads * (leads > after[1] + before[1]), survey.starts[:-1])
        mantissa, exponent = math.frexp(weights.sum())
        return [as_double(total / mantissa, shift - exponent) for total in totals.tolist()]

    def number(self, worth: Worth) -> float:
        return worth.value

    def rise(self, informed: Worth, uninformed: Worth) -> float:
        gap = informed.value / 2 - uninformed.value / 2
        return as_double(gap, 1) if 2 * gap > informed.rounding + uninformed.rounding else 0.0

    def run(self, stage: Stage, situation: Situation, choices: Choices) -> Array:
        """In doubles if no product can leave their range, or none that did could matter."""
        if (reach := self._reaches.get(stage)) is None:
            reach = self._reaches[stage] = self._reach(stage.plan.tables)
        gain, loss = self._reach(situation.likelihoods.values(), *reach)
        if max(gain, loss) < SAFE_BITS:
            return stage.run(self._floats, situation, choices, self.memory)
        with np.errstate(under="ignore"):
            with suppress(FloatingPointError):
                if gain < SAFE_BITS:
                    values = stage.run(self._floats, situation, choices, self.memory)
                    stakes = _sums(values[1:])[1].max(axis=1)
                    # Even the rarest case needs its choice, so each has to vouch for itself.
                    if min(values[0].min(), stakes.min()) > 2.0 ** (gain - SAFE_BITS):
                        return values
            return stage.run(self._wide, situation, choices, self.memory)

    def _reach(
        self, tables: Iterable[Table], gain: float = 0.0, loss: float = 0.0
    ) -> tuple[float, float]:
        """The most that these can add to the exponent of a product, and take from it."""
        for table in tables:
            if (reach := self._reaches.get(table)) is None:
                cells = self._wide.lift(table)
                cells = cells[cells["mantissa"] != 0]
                bits = cells["exponent"] + np.log2(abs(cells["mantissa"]))
                reach = self._reaches[table] = bits.max(initial=0), -bits.min(initial=0)
            gain, loss = gain + reach[0], loss + reach[1]
        return gain, loss


def as_double(mantissa: float, exponent: int) -> float:
    try:
        return math.ldexp(mantissa, exponent) + 0.0
    except OverflowError:
        message = (
            "An expected utility is beyond 1.8e308. Rescale the utilities, or use --fractions."
        )
        raise NoAnswerError.of("too-large", message) from None


def _sums(terms: Array) -> Array:
    """The sum of the utilities and a bound on its rounding, from their values and magnitudes."""
    sums: Array = terms.reshape(2, len(terms) // 2, *terms.shape[1:]).sum(axis=1)
    sums[1] *= TIE_TOLERANCE
    return sums


def _narrowed(terms: Array, axes: tuple[int, ...]) -> tuple[Array, Array]:
    """Doubles that share a unit along `axes`, and its exponent."""
    unit = terms["exponent"].max(axes, keepdims=True, initial=-(1 << 60)) - SAFE_BITS
    with np.errstate(under="ignore"):
        return narrow(terms, unit), unit
