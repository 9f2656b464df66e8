"""The five rules of combination, each over all sources at once, and for masses of any type."""

import math
import operator
from collections.abc import Sequence
from functools import reduce

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.belief.bitsets import members, rows_of, words_for
from uncertc.runtime.belief.frame import Frame
from uncertc.runtime.belief.masses import (
    ARRAY_PAIRS,
    OBJECT_WORDS,
    Masses,
    Packed,
    Table,
    core_of,
    count_of,
    in_doubles,
    intersect,
    intersect_arrays,
    most_sets,
    packed,
    require,
    table_of,
)
from uncertc.runtime.belief.model import Assignment
from uncertc.runtime.belief.notes import Notes
from uncertc.runtime.formulas import Formula, Number
from uncertc.runtime.scalars import Scalar

SMALLEST_PRODUCT = 1e-280  # in doubles, a mass above this has lost nothing to underflow


def conjunctive(sources: Sequence[Table], bits: int, notes: Notes | None) -> Masses:
    """The mass of each intersection of a set from every source. The empty one is the conflict."""
    # What some source rules out cannot survive, so it need not tell sets apart on the way.
    common = reduce(operator.and_, map(core_of, sources))
    combined: Masses = sources[0]
    if core_of(sources[0]) != common:
        combined = intersect(sources[0], {common: 1})
    if notes:
        notes.common, notes.stages[0] = common, sources[0]
    spent, doubles = 0, in_doubles(sources[0])
    settled = _Settled(bits) if doubles and min(bits, len(sources)) > 64 else None
    for position, source in enumerate(sources[1:], 1):
        if settled:
            combined = settled.advance(combined, source)
        if (pairs := count_of(combined) * len(source)) < ARRAY_PAIRS:
            combined = intersect(table_of(combined), source)
        else:
            left = packed(combined, bits)
            cost = _cost(bits, left.values[-1])
            spent += pairs * cost
            require(spent // cost, limits.FOCAL_PAIRS // cost, "intersections")
            combined = intersect_arrays(left, packed(source, bits))
        if notes and notes.wants(position):
            notes.stage(position, settled.joined(combined) if settled else combined)
    return settled.joined(combined) if settled else combined


def _cost(bits: int, mass: Scalar) -> int:
    """Of one intersection, if that of doubles in a small frame is 1."""
    if isinstance(mass, float):
        return words_for(bits)
    length: int = mass.height_bits() if hasattr(mass, "height_bits") else 0  # of a fraction
    return words_for(bits) + OBJECT_WORDS + length // 4


class _Settled:
    """Mass on a single hypothesis can only stay there or become conflict.

    Kept in one vector it takes no intersections, of which n sources could need n squared.
    """

    def __init__(self, bits: int) -> None:
        self.bits, self.masses, self.held = bits, np.zeros(bits), np.zeros(bits, bool)
        self.conflict: Table = {}

    @np.errstate(under="ignore")
    def advance(self, combined: Masses, source: Table) -> Masses:
        """Takes over such masses, and combines its own with `source`. Returns the others."""
        if not isinstance(combined, Packed):
            others = {a: mass for a, mass in combined.items() if a.bit_count() != 1}
            for a in combined.keys() - others:
                self.masses[a.bit_length() - 1] += combined[a]
                self.held[a.bit_length() - 1] = True
            combined = others
        inside, values = members(rows_of(source, self.bits), self.bits), list(source.values())
        if (self.held & ~inside).any():
            lost = float(self.masses @ np.dot(values, ~inside))
            self.conflict[0] = self.conflict.get(0, 0) + lost
        self.masses *= np.dot(values, inside)
        self.held &= inside.any(axis=0)
        return combined

    def joined(self, combined: Masses) -> Table:
        singles = [(1 << i, self.masses.item(i)) for i in np.flatnonzero(self.held).tolist()]
        return _gathered([*table_of(combined).items(), *singles, *self.conflict.items()], None)


def yager(sources: Sequence[Table], frame: Frame, notes: Notes | None) -> Table:
    """Conflict goes to the frame (Yager, 1987)."""
    joint = dict(table_of(conjunctive(sources, frame.size, notes)))
    if 0 in joint:
        joint[frame.whole] = joint.get(frame.whole, 0) + joint.pop(0)
    return joint


def dubois_prade(sources: Sequence[Table], frame: Frame, notes: Notes | None) -> Table:
    """Conflict goes to the union of the sets that clash (Dubois and Prade, 1988).

    What lies outside a union is the intersection of what lies outside each set. So each set is
    paired with its complement, and one conjunctive pass tracks both.
    """
    n, whole = frame.size, frame.whole
    paired = [{with_complement(a, n): mass for a, mass in own.items()} for own in sources]
    joint = table_of(conjunctive(paired, 2 * n, notes))
    return _gathered([(a & whole or a >> n ^ whole, mass) for a, mass in joint.items()], notes)


def with_complement(a: int, bits: int) -> int:
    return a | (a ^ ((1 << bits) - 1)) << bits


def average(sources: Sequence[Table], frame: Frame, notes: Notes | None) -> Table:
    totals = _gathered([item for source in sources for item in source.items()], notes)
    return {a: total / len(sources) for a, total in totals.items()}


RULES = {"yager": yager, "dubois-prade": dubois_prade, "average": average}


def pcr6(
    sources: Sequence[Table], written: Sequence[Assignment], frame: Frame, notes: Notes | None
) -> Table:
    """Conflict goes back to the sets that clash, in proportion to their masses.

    This is PCR6 of Martin and Osswald (2006). A choice of one set from each source matters only
    through its intersection and the sum of its masses, so choices that agree on both are merged.
    A state is an integer: a code for the sum, above the bits of the intersection.
    """
    n, whole, codes = frame.size, frame.whole, _additive_codes(written)
    moves = [
        [(a, a | ~whole, codes[exact[a]] << n, mass) for a, mass in source.items()]
        for source, exact in zip(sources, written, strict=True)
    ]
    layers: list[Table] = [{whole: 1}]
    sums: Table = {0: 0}
    doubles = in_doubles(sources[0])
    states, spent, most = 0, 0, most_sets(n + max(codes.values()).bit_length(), doubles)
    for options in moves:
        cost = OBJECT_WORDS + _cost(n, 1.0 if doubles else next(iter(layers[-1].values())))
        spent += cost * len(layers[-1]) * len(options)
        require(spent // cost, limits.FOCAL_PAIRS // cost, "intersections")
        reached: Table = {}
        for state, weight in layers[-1].items():
            for _, keep, step, mass in options:
                after = (state & keep) + step
                reached[after] = reached.get(after, 0) + weight * mass
                if after >> n not in sums:
                    sums[after >> n] = sums[state >> n] + mass
            require(states + len(reached), most, "partial results")
        states += len(reached)
        layers.append(reached)
    found: Table = {}
    ahead: Table = {}  # over the ways to end in conflict: product of masses / their sum
    for state, weight in layers.pop().items():
        if state & whole:
            found[state & whole] = found.get(state & whole, 0) + weight
        elif sums[state >> n] > 0:
            ahead[state] = 1 / sums[state >> n]
    if notes:
        notes.agreed = dict(found)
    for options, layer in zip(reversed(moves), reversed(layers), strict=True):
        later, ahead, returned = ahead, {}, Table()
        for state, weight in layer.items():
            for a, keep, step, mass in options:
                if (after := (state & keep) + step) in later:
                    ahead[state] = ahead.get(state, 0) + (share := mass * later[after])
                    returned[a] = returned.get(a, 0) + weight * share * mass
        found.update({a: found.get(a, 0) + mass for a, mass in returned.items()})
        if notes:
            notes.returned.insert(0, returned)
    return found


def _additive_codes(written: Sequence[Assignment]) -> dict[Number, int]:
    """Integers whose sums, one from each source, are equal only where the masses' sums are."""
    numbers = dict.fromkeys(mass for masses in written for mass in masses.values())
    plain = [number for number in numbers if not isinstance(number, Formula)]
    place = scale = math.lcm(*(number.denominator for number in plain))
    codes: dict[Number, int] = {number: int(number * scale) for number in plain}
    for formula in (number for number in numbers if isinstance(number, Formula)):
        codes[formula] = place = place * (len(written) + 1)
    return codes


def _gathered(items: list[tuple[int, Scalar]], notes: Notes | None) -> Table:
    if notes:
        notes.moved = items
    found: Table = {}
    for a, mass in items:
        found[a] = found.get(a, 0) + mass
    return found
