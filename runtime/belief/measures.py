"""What each query adds up: Bel, Pl, the pignistic probability and the rest."""

from collections.abc import Callable
from typing import Any

from uncertc.runtime.answers import Interval
from uncertc.runtime.belief.bitsets import holders, rows_of, sizes
from uncertc.runtime.belief.frame import Frame
from uncertc.runtime.belief.model import Question
from uncertc.runtime.tables import Array

# Given what to multiply and to divide the focal sets' masses by, this gives a function that adds
# the results over some of them.
Totals = Callable[[Array | None, Array | None], Callable[[Array], Any]]


def measure(question: Question, frame: Frame, sets: Array, totals: Totals) -> Any:
    """The value of any query but `m(*)`, which needs no adding."""
    goal, asked = question
    if asked is None:
        if goal == "conflict":
            return totals(None, None)(~sets.any(axis=1))
        total = totals(None, sizes(sets))
        return dict(zip(frame.hypotheses, map(total, holders(sets, frame.size)), strict=True))
    inside = sets & (row := rows_of([asked], frame.size))
    if goal == "BetP":
        return totals(sizes(inside), sizes(sets))(inside.any(axis=1))
    total = totals(None, None)
    match goal:
        case "Bel":
            return total((inside == sets).all(axis=1))
        case "Pl":
            return total(inside.any(axis=1))
        case "interval":
            return Interval(min=total((inside == sets).all(axis=1)), max=total(inside.any(axis=1)))
    return total((sets == row).all(axis=1))
