"""Which variables to slice a plan on, so that each slice fits in memory.

A slice gives some variables only a run of their states, so it is the same plan with smaller sizes.
The choice is greedy, and the tree is annealed again after each step (Huang et al., 2021).
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from uncertc.runtime import limits
from uncertc.runtime.plan.arithmetic import Semiring, Wide
from uncertc.runtime.plan.contraction import SLACK, Contraction
from uncertc.runtime.plan.maximum import Maxima
from uncertc.runtime.plan.plan import Plan
from uncertc.runtime.plan.tree import DENSE, ROTATION_COST
from uncertc.runtime.tables import Array

HOUR = 3.6e12  # times are in nanoseconds
ANNEALING_SHARE, ANNEALING_CEILING = 0.05, 3e8  # of the whole job, after each step
# Slices that fit are made smaller while that costs little, so that several can run at once.
SIDE_BY_SIDE, SMALL_LOSS = 4, 1.15


class Rates(NamedTuple):
    """The time of a step, and of each cell and multiply-add in it, as measured."""

    step: float
    cell: float
    operation: float


_RATES = {Wide: Rates(6e4, 25, DENSE.operation), Maxima: Rates(2e4, DENSE.cell, 2)}
_DOUBLES = Rates(3e3, DENSE.cell, DENSE.operation)


class Slicing(NamedTuple):
    """In each slice, variable `v` has `widths[v]` of its `sizes[v]` states."""

    sizes: Sequence[int]
    widths: Sequence[int]

    @property
    def runs(self) -> dict[int, int]:
        """Into how many runs the states of each sliced variable fall."""
        pairs = enumerate(zip(self.sizes, self.widths, strict=True))
        return {v: size // width for v, (size, width) in pairs if width < size}

    @property
    def slices(self) -> int:
        return math.prod(self.runs.values())


class Part:
    """The plan of every slice of `whole`. Each table that the slices cut is supplied to it."""

    def __init__(self, whole: Contraction, plan: Plan) -> None:
        self.whole, self.slicing = whole, Slicing(whole.plan.sizes, plan.sizes)
        self._runs = self.slicing.runs
        factors = [
            factor if self._runs.keys().isdisjoint(factor.scope) else factor._replace(table=None)
            for factor in whole.factors
        ]
        self._fed = [w for w, f in zip(whole.factors, factors, strict=True) if f.table is None]
        self._lifted: tuple[Semiring | None, list[Array | None]] = None, []
        self.contraction = Contraction(
            factors, plan.sizes, whole.observed, (), whole.marginals, traced=whole.traced, plan=plan
        )

    def cut(self, number: int) -> dict[int, slice]:
        """The states that each sliced variable has in one slice."""
        cut, widths = {}, self.slicing.widths
        for v, runs in self._runs.items():
            number, run = divmod(number, runs)
            cut[v] = slice(run * widths[v], (run + 1) * widths[v])
        return cut

    def uncut(self, arithmetic: Semiring, supplied: Sequence[Array | None]) -> list[Array | None]:
        """What the slices are cut from, given what `whole` is supplied."""
        known, lifted = self._lifted
        if known is not arithmetic:
            lifted = [None if f.table is None else arithmetic.lift(f.table) for f in self._fed]
            self._lifted = arithmetic, lifted
        given = iter(supplied)
        return [next(given) if array is None else array for array in lifted]

    def inputs(
        self, uncut: Sequence[Array | None], cut: Mapping[int, slice], made: Iterable[Array] = ()
    ) -> list[Array]:
        """Those that were `made` for this very slice take the place of each None."""
        pairs, own = zip(self._fed, uncut, strict=True), iter(made)
        return [next(own) if array is None else array[window(f.scope, cut)] for f, array in pairs]

    def need(self, arithmetic: Semiring) -> int:
        tables = [factor.scope for factor in self._fed if factor.table is not None]
        cells = sum(math.prod(sizes[v] for v in t) for t in tables for sizes in self.slicing)
        return self.contraction.need(arithmetic) + int(SLACK * cells * arithmetic.cell_bytes)

    def time(self, arithmetic: Semiring) -> float:
        """Of all the slices, on one core."""
        step, *_ = _RATES.get(type(arithmetic), _DOUBLES)
        plan = self.contraction.plan
        one = sum(_step_times(plan, arithmetic)) + step * (len(plan.steps) + len(self._fed) + 10)
        return one * self.slicing.slices * (3 if self.whole.marginals else 1)


def window(scope: Sequence[int], cut: Mapping[int, slice]) -> tuple[Any, ...]:
    """The index of one slice, in an array over `scope`."""
    return (*(cut.get(v, slice(None)) for v in scope), ...)


def first_states(variables: Iterable[int], cut: Mapping[int, slice]) -> list[int]:
    return [cut[v].start if v in cut else 0 for v in variables]


def narrowed(
    whole: Contraction, arithmetic: Semiring, limit: int, need: Callable[[Part], int]
) -> Part | None:
    """A part whose `need` is within `limit`; None if that would take too long, or there is none.

    It does not depend on the number of threads, so neither does the order of any sum.
    """
    part = Part(whole, whole.plan)
    if SLACK * sum(table.layout.size for table in whole.tables) * arithmetic.cell_bytes > limit:
        return None
    while need(part) > limit:
        if is_absurd(part.time(arithmetic)) or (finer := _finer(part, arithmetic)) is None:
            return None
        part = finer
    bearable = SMALL_LOSS * part.time(arithmetic)
    while part.slicing.runs and SIDE_BY_SIDE * need(part) > limit:
        finer = _finer(part, arithmetic)
        if finer is None or finer.time(arithmetic) > bearable or need(finer) >= need(part):
            break
        part = finer
    return part


def is_absurd(time: float) -> bool:
    return time > limits.SLICED_HOURS * HOUR


def _finer(part: Part, arithmetic: Semiring) -> Part | None:
    """One more variable is split: that which saves the most memory for the work that it repeats."""
    whole, plan = part.whole, part.contraction.plan
    power = 1 if whole.marginals or whole.traced else 2  # else only the largest tables count
    held, touched = defaultdict[int, float](float), defaultdict[int, float](float)
    weights = [float(layout.cells) ** power for layout in plan.layouts]
    for layout, weight in zip(plan.layouts, weights, strict=True):
        for v in layout.variables:
            held[v] += weight
    times = _step_times(plan, arithmetic)
    for step, time in zip(plan.steps, times, strict=True):
        for v in (*step.made.variables, *step.summed):
            touched[v] += time
    all_held, all_time = sum(weights), sum(times) + _DOUBLES.step * (len(times) + 1)
    primes = {v: _least_prime(plan.sizes[v]) for v in sorted(held) if plan.sizes[v] > 1}

    def merit(v: int) -> float:
        p = primes[v]
        saved = -math.log1p(-held[v] / all_held * (1 - p**-power))
        return saved / math.log(p**1.02 - (p - 1) * touched[v] / all_time)

    if not primes:
        return None
    widths, chosen = list(plan.sizes), max(primes, key=merit)
    widths[chosen] //= primes[chosen]
    effort = min(ANNEALING_SHARE * part.time(arithmetic), ANNEALING_CEILING)
    # Less as the slices multiply, so that a refusal is not long delayed.
    effort /= (1 + part.slicing.slices.bit_length() // 8) ** 2
    return Part(whole, plan.narrowed(widths, int(effort / ROTATION_COST)))


def _step_times(plan: Plan, arithmetic: Semiring) -> list[float]:
    _, cell, operation = _RATES.get(type(arithmetic), _DOUBLES)
    times = []
    for _, left, right, made, _ in plan.steps:
        a, b = plan.layouts[left], plan.layouts[right]
        moving = cell * (a.cells + b.cells + made.cells) + DENSE.matrix * math.prod(a.shape[:-2])
        times.append(moving + operation * made.cells * a.shape[-1])
    return times


def _least_prime(size: int) -> int:
    return next((p for p in range(2, math.isqrt(size) + 1) if size % p == 0), size)
