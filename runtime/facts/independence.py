"""Whether facts settle an independence.

P(x, y) = P(x) P(y) is not linear, so this decides the cases that can be made linear, and the ones
that its linear envelopes rule out. It calls the rest open.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

from uncertc.runtime.discrete.questions import Question
from uncertc.runtime.facts.polytope import Polytope
from uncertc.runtime.facts.simplex import Simplex
from uncertc.runtime.tables import Array


def independent(polytope: Polytope, question: Question, evidence: Array) -> bool | None:
    """True if it holds in every solution, False if in none, and None if neither is shown."""
    required: list[Array] = []  # linear equations that an independent solution has to meet
    settled = True
    for z in polytope.cases(question.given):
        weights = polytope.masked(z, evidence)
        if not (given := polytope.scaled(weights)).feasible:
            continue
        for x, y in product(polytope.cases(question.targets), polytope.cases(question.others)):
            linear = [
                *_linear_forms(polytope, given, weights, x, y, evidence),
                *_linear_forms(polytope, given, weights, y, x, evidence),
            ]
            if any(_always_zero(polytope, given, row) for row, _ in linear):
                continue
            settled = False
            required += [row for row, necessary in linear if necessary]
            if _outside_envelopes(polytope, given, weights, x, y):
                required.append(weights)  # only a solution in which z never happens could do
    if settled:
        return True
    return None if polytope.admits(required, evidence) else False


def _linear_forms(
    polytope: Polytope, given: Simplex, weights: Array, x: Array, y: Array, evidence: Array
) -> Iterator[tuple[Array, bool]]:
    """Equations that imply P(x, y) = P(x) P(y), each with whether it is also implied by that."""
    with_x, with_y, with_both = (polytope.masked(event, weights) for event in (x, y, x & y))
    if (p := _fixed(polytope, given, with_x)) is not None:
        yield with_both - with_y * p, True
    for side in (y, ~y):
        condition = polytope.masked(side, weights)
        if not (within := polytope.scaled(condition)).feasible:
            continue
        if (p := _fixed(polytope, within, polytope.masked(x, condition))) is not None:
            avoidable = polytope.admits([condition], evidence)
            yield with_x - weights * p, not avoidable


def _fixed(polytope: Polytope, simplex: Simplex, objective: Array) -> Any:
    least = simplex.least(objective)
    return None if polytope.sign(simplex.greatest(objective) - least) else least


def _always_zero(polytope: Polytope, simplex: Simplex, row: Array) -> bool:
    return not polytope.sign(simplex.least(row)) and not polytope.sign(simplex.greatest(row))


def _outside_envelopes(
    polytope: Polytope, given: Simplex, weights: Array, x: Array, y: Array
) -> bool:
    """Whether P(x, y) always lies beyond a plane that bounds P(x) P(y) (McCormick, 1976)."""
    with_x, with_y, with_both = (polytope.masked(event, weights) for event in (x, y, x & y))
    xs, ys = ((given.least(p), given.greatest(p)) for p in (with_x, with_y))
    for i, j in product((0, 1), repeat=2):
        gap = with_both - with_y * xs[i] - with_x * ys[j] + weights * (xs[i] * ys[j])
        if polytope.sign(given.least(-gap if i == j else gap)) > 0:
            return True
    return False
