"""Sources over columns of readings and parameters, combined once with an array for each mass.

A source has the focal sets of all its readings, with mass 0 in the cases that lack one.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from uncertc.runtime.answers import Settings, map_numbers
from uncertc.runtime.belief.bitsets import inhabited
from uncertc.runtime.belief.combination import RULES, SMALLEST_PRODUCT, conjunctive
from uncertc.runtime.belief.conflict import HIGH_CONFLICT
from uncertc.runtime.belief.masses import Masses, Packed, Table, count_of, packed
from uncertc.runtime.belief.measures import measure
from uncertc.runtime.belief.model import EVERY_MASS, Assignment, Beliefs, Question
from uncertc.runtime.belief.notes import Notes
from uncertc.runtime.cases import Cases, Findings, Scores
from uncertc.runtime.columnar import Columns, in_blocks
from uncertc.runtime.formulas import ONE, ZERO
from uncertc.runtime.tables import Array

# Work is counted in products of two doubles in an array.
_CALL, _SOLVE, _REBINDING = 2_000, 60_000, 300_000
_WARNED = 4  # cases of high conflict in a block that are left to `solve`, so that it warns
_ALARMING = (1 - HIGH_CONFLICT) * (1 - 1e-9)
_MOST_SETS = 1 << 14


class _Options(NamedTuple):
    """What a source can say, with None for nothing, and which it says in each case."""

    said: Sequence[Assignment | None]
    codes: Array | None
    sets: list[int]


class _TooWideError(Exception):
    """Each case has so few of all these sets that it is solved sooner alone."""


class _Budget(Notes):
    """Follows a combination of the sets alone."""

    def __init__(self, sources: Sequence[Table], pairs: float) -> None:
        super().__init__(sources)
        self.pairs, self.latest = pairs, len(sources[0])
        self.widest = sum(map(len, sources))

    def wants(self, position: int) -> bool:
        return True

    def stage(self, position: int, masses: Masses) -> None:
        self.pairs -= self.latest * len(self.sources[position])
        self.latest = count_of(masses)
        self.widest = max(self.widest, self.latest)
        if self.pairs < 0 or self.latest > _MOST_SETS:
            raise _TooWideError


def score(model: Beliefs, question: Question, cases: Cases, settings: Settings) -> Scores | None:
    rule = "conflict" if question.goal == "conflict" else model.combination
    frame, options = model.frame, _options(model, cases)
    if rule == "pcr6" or not options:
        return None

    def combined(sources: Sequence[Table], notes: Notes | None) -> Masses:
        if rule in RULES:
            return RULES[rule](sources, frame, notes)
        return conjunctive(sources, frame.size, notes)

    size = max(cases.size, cases.total)
    different = min(size, math.prod(len(own.said) for own in options))
    alone = size * _REBINDING if cases.parameters else different * _SOLVE
    blank = [dict.fromkeys(own.sets, 0.0) for own in options]
    budget = _Budget(blank, alone / (size + _CALL))
    if budget.pairs < 4 * budget.widest:
        return None
    try:
        final = count_of(combined(blank, budget))
    except _TooWideError:
        return None

    def answer(columns: Columns) -> Any:
        masses, present, least = zip(
            *(_masses(own, frame.whole, columns) for own in options), strict=True
        )
        columns.unsure |= ~(math.prod(least) > SMALLEST_PRODUCT)
        count = sum(present)
        if rule == "average":  # to which a silent source adds nothing, not even ignorance
            for own, there in zip(masses, present, strict=True):
                own[frame.whole] = own.get(frame.whole, 0) * there
            columns.unsure |= count == 0
        elif rule == "dubois-prade":  # its unions tell the two apart as well
            columns.unsure |= count < len(options)
        found = packed(combined(masses, None), frame.size)
        values = np.empty((len(found.sets), columns.size))
        for row, value in zip(values, found.values, strict=True):
            row[:] = value
        found = Packed(found.sets, values * (len(options) / count) if rule == "average" else values)
        if model.combination == "dempster":
            surviving = _surviving(found, columns)
            if rule == "dempster":
                found = Packed(found.sets, found.values / surviving).where(inhabited(found.sets))
        return map_numbers(lambda x: np.minimum(x, 1), _measured(model, question, found))

    scores = in_blocks(answer, cases, settings, held=max(budget.widest, final))
    return _without_zeros(scores) if question == EVERY_MASS else scores


def _options(model: Beliefs, cases: Cases) -> list[_Options]:
    found = []
    for i, source in enumerate(model.variables):
        column = cases.columns.get(i)
        given, codes = column if isinstance(column, Findings) else ([cases.standing.get(i)], None)
        said = [source.says(value) for value in given]
        if any(said):
            sets = (a for masses in said for a in masses or [model.frame.whole])
            found.append(_Options(said, codes, list(dict.fromkeys(sets))))
    return found


def _masses(options: _Options, whole: int, columns: Columns) -> tuple[Table, Any, Any]:
    """In each case: its masses, whether it says anything, and its least mass above 0."""
    codes = np.intp(0) if options.codes is None else options.codes[columns.rows]
    said = [masses or {whole: ONE} for masses in options.said]
    found, least = {}, np.float64(1)
    for a in options.sets:
        table, moving = np.zeros(len(said)), []
        for code, masses in enumerate(said):
            if columns.moves(mass := masses.get(a, ZERO)):
                moving.append((code, columns.answer(columns.lift(mass))))
            elif exact := columns.binding.value(mass):
                table[code] = max(float(exact), SMALLEST_PRODUCT)
        value = table.take(codes)
        for code, column in moving:
            value = np.where(codes == code, column, value)
        found[a], least = value, np.minimum(least, value + (value == 0))
    return found, np.array([masses is not None for masses in options.said], int).take(codes), least


def _surviving(joint: Packed, columns: Columns) -> Any:
    """Under Dempster's rule. `solve` has the words for total and for high conflict."""
    surviving = joint.values[inhabited(joint.sets)].sum(axis=0)
    columns.unsure |= ~(surviving > 0)
    columns.unsure[np.flatnonzero((surviving > 0) & (surviving < _ALARMING))[:_WARNED]] = True
    return surviving


def _measured(model: Beliefs, question: Question, masses: Packed) -> Any:
    frame, (sets, values) = model.frame, masses
    if question == EVERY_MASS:
        return frame.listed(masses)

    def totals(times: Array | None, over: Array | None) -> Callable[[Array], Array]:
        shares = values if times is None else values * times[:, None]
        shares = shares if over is None else shares / over[:, None]
        return lambda chosen: shares[chosen].sum(axis=0)

    return measure(question, frame, sets, totals)


def _without_zeros(scores: Scores) -> Scores:
    """Only the sets that some case has, in the order in which cases first have them."""
    firsts = {}
    for name, column in scores.value.items():
        column[scores.unsure] = 0
        if column[first := (column > 0).argmax()]:
            firsts[name] = first
    return scores._replace(
        value={n: scores.value[n] for n in sorted(firsts, key=firsts.__getitem__)}
    )
