"""Derivatives from nearby answers, where there is no formula: to a stated accuracy, or refused.

Long steps give many digits, but can jump over a kink or a narrow term. So the steps go down until
only rounding is left, and a longer one counts only if it agrees with all that are shorter.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from flint import fmpq

from uncertc.runtime.answers import Result
from uncertc.runtime.derivation.steps import grid, say, step
from uncertc.runtime.errors import Diagnostic, NoAnswerError, UncertcError
from uncertc.runtime.fuzzy.model import System
from uncertc.runtime.sensitivity.questions import Slopes
from uncertc.runtime.sensitivity.subject import Subject, spelt

ACCURACY = 1e-6  # of a derivative, as a share of itself
NEGLIGIBLE = 1e-9  # or else of the answer's size, over the parameter's scale
_LONGEST, _SHORTEST = fmpq(1, 16), fmpq(1, 10**12)  # of the scale, and of the parameter
_SHRINK, _MOST_STEPS = 5, 60
_NOISES = 1e-13, 1e-11  # of an answer in doubles, relative to its size: as usual, and at worst
_CLEAR = 10  # slopes that differ by this many times their errors make a kink
_ROUGH = 1e-3  # an estimate that is no better than this says nothing about its side


class _Estimate(NamedTuple):
    error: float
    slope: float


_Rises = list[tuple[float, float]]  # steps and how far each moves the answer, the shortest first


def sides(subject: Subject, name: str) -> list[int]:
    """Both, unless the parameter is at one end of its range."""
    value, ends = subject.binding.values[name], subject.binding.parameters[name].range or ()
    return [side for side, end in zip((-1, 1), ends, strict=False) if value != end] or [-1, 1]


def kink(below: float, above: float) -> str:
    return f"it has a kink there, with a slope of {below:.6g} below and {above:.6g} above"


def no_derivative(subject: Subject, name: str, cause: str) -> Diagnostic:
    where = spelt(subject.point([name]))
    message = f"{subject.question.text} has no derivative by {name} at {where}: {cause}."
    return Diagnostic("no-derivative", message)


def gradient(subject: Subject) -> Result:
    found = {name: _derivative(subject, name) for name in subject.names}
    rows = [(name, x.slope, x.error) for name, x in found.items() if isinstance(x, _Estimate)]
    note = (
        f"{subject.question.text} has no formula to differentiate here, so these derivatives are "
        f"extrapolated from differences, to {-math.log10(ACCURACY):.0f} digits or more."
    )
    if subject.settings.working is not None:
        table = grid(["parameter", "derivative", "estimated error"], rows)
        subject.settings.working.append(step("Richardson extrapolation", say(note), table))
    faults = (no_derivative(subject, name, x) for name, x in found.items() if isinstance(x, str))
    slopes = Slopes(dict.fromkeys(found) | {name: slope for name, slope, _ in rows})
    return Result(slopes, warnings=(Diagnostic("no-closed-form", note), *faults))


def _derivative(subject: Subject, name: str) -> _Estimate | str:
    """Or the reason why there is none."""
    x = subject.point([name])[name]
    width = subject.span(name).width if subject.binding.parameters[name].range else None
    scale = max(abs(x), width or fmpq(1))
    ladders = [list(_rises(subject, name, side * scale))[::-1] for side in sides(subject, name)]
    if not (ladders := [rises for rises in ladders if rises]):
        return "there is no answer to either side"
    size = max(_size(subject), *(abs(rises[-1][1]) for rises in ladders))
    least = size / float(scale)  # the slope that would move the answer by its own size
    if any(_jumps(rises, NEGLIGIBLE * size) for rises in ladders):
        return "it jumps there"
    for noise in _NOISES:
        found = [_extrapolated(rises, noise * size, abs(float(x))) for rises in ladders]
        if any(error > _ROUGH * max(abs(slope), least) for error, slope in found):
            continue
        (error, slope), gap = min(found), abs(found[0].slope - found[-1].slope)
        if gap > _CLEAR * max(found).error:
            return kink(found[0].slope, found[1].slope)
        if error <= max(ACCURACY * abs(slope), NEGLIGIBLE * least):
            return _Estimate(error, slope if abs(slope) > error else 0.0)
    message = (
        f"The derivative of {subject.question.text} by {name} cannot be certified: it has no "
        f"formula here, and its differences do not settle to {ACCURACY:g} at "
        f"{spelt({name: x})}. Move a little with --set, or see its curve with `draw --over`."
    )
    raise NoAnswerError.of("uncertified", message)


def _size(subject: Subject) -> float:
    """What rounding is relative to. A centroid near 0 has that of its whole range."""
    model, numbers = subject.solver.model, subject.numbers(subject.declared)
    for output in subject.question.inner.outputs if isinstance(model, System) else ():
        numbers += map(subject.binding.value, model.variables[output].range or ())
    return float(max(map(abs, numbers)))


def _rises(subject: Subject, name: str, reach: fmpq) -> Iterator[tuple[float, float]]:
    """For ever shorter steps to one side, leaving out those that have no answer."""
    x, here = subject.point([name])[name], subject.numbers(subject.declared)[0]
    for h in (reach * _LONGEST / _SHRINK**k for k in range(_MOST_STEPS)):
        if abs(h) < abs(x or reach) * _SHORTEST:
            return
        try:
            yield float(h), subject.numbers(subject.ask({name: x + h}))[0] - here
        except UncertcError:
            continue


def _jumps(rises: _Rises, negligible: float) -> bool:
    """Whether even the shortest steps move the answer, and all by as much."""
    first, *others = (rise for _, rise in rises[:3])
    level = len(others) == 2 and all(math.isclose(x, first, rel_tol=_ROUGH) for x in others)
    return level and abs(first) > negligible


def _extrapolated(rises: _Rises, noise: float, place: float) -> _Estimate:
    """The best entry of Neville's table towards a step of 0, before the first that conflicts."""
    best, previous = _Estimate(math.inf, 0.0), list[float]()
    low, high = -math.inf, math.inf  # what all the entries so far allow
    for k, (h, rise) in enumerate(rises):
        row, entries = [rise / h], []
        for finer, (shortest, _) in zip(previous, rises[:k][::-1], strict=True):
            row.append(finer + (finer - row[-1]) * shortest / (h - shortest))
            # A solver in doubles also rounds the parameter itself.
            rounding = (noise + math.ulp(place) * abs(finer)) / abs(shortest)
            entries.append(_Estimate(abs(row[-1] - row[-2]) + 2 * rounding, row[-1]))
        if entries and (own := min(entries)).error < best.error:
            low, high = max(low, own.slope - own.error), min(high, own.slope + own.error)
            if low > high:
                break
            best = own
        previous = row
    return best
