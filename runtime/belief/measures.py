"""What each query adds up: Bel, Pl, the pignistic probability and the rest."""

from collections.abc import Callable
from typing import Any

from uncertc.runtime.answers import Interval
from uncertc.runtime.belief.bitsets import holders, inhabited, rows_of, sizes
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
            return totals(None, None)(~inhabited(sets))
        total = totals(None, sizes(sets))
        return dict(zip(frame.hypotheses, map(total, holders(sets, frame.size)), strict=True))
    inside = sets & (row := rows_of([asked], frame.size))
    if goal == "BetP":
        return totals(sizes(inside), sizes(sets))(inhabited(inside))
    total = totals(None, None)
    match goal:
        case "Bel":
            return total(~inhabited(inside ^ sets))
        case "Pl":
            return total(inhabited(inside))
        case "interval":
            return Interval(min=total(~inhabited(inside ^ sets)), max=total(inhabited(inside)))
    return total(~inhabited(sets ^ row))
