"""Masses by focal set, and their product: in a dictionary while they are few, or else in arrays."""

import operator
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache, reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.belief.bitsets import grouped, masks_of, rows_of, words_for
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.scalars import Scalar
from uncertc.runtime.tables import Array

ARRAY_PAIRS = 300  # from here on, arrays beat a dictionary
OBJECT_WORDS = 12  # what a mass that is not a double counts for, in memory and in time
_DENSE = 8  # up to this many possible sets for a pair, a table of them all beats sorting
_BLOCK_WORDS, _REMEMBERED_PAIRS = 1 << 21, 1 << 19

Table: TypeAlias = dict[int, Scalar]


class Packed(NamedTuple):
    """The sets are as in `bitsets`, and the masses are doubles or objects."""

    sets: Array
    values: Array

    def where(self, chosen: Array) -> "Packed":
        positions = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Packed(self.sets.take(positions, 0), self.values.take(positions, 0))


class Doubles(dict[int, float]):
    """What a source says at one binding. It is combined again and again, so it is packed once."""

    def __init__(self, exact: Mapping[int, Fraction], bits: int) -> None:
        super().__init__({a: float(mass) for a, mass in exact.items()})
        self.arrays = Packed(rows_of(self, bits), np.fromiter(self.values(), float, len(self)))
        self.core, self.least = reduce(operator.or_, self), min(self.values())


Masses: TypeAlias = Table | Packed


def in_doubles(masses: Table) -> bool:
    return type(next(iter(masses.values()))) is float


def packed(masses: Masses, bits: int) -> Packed:
    if isinstance(masses, Packed):
        return masses
    if isinstance(masses, Doubles):
        return masses.arrays
    dtype = float if in_doubles(masses) else object
    return Packed(rows_of(masses, bits), np.fromiter(masses.values(), dtype, len(masses)))


def table_of(masses: Masses) -> Table:
    if isinstance(masses, Packed):
        return dict(zip(masks_of(masses.sets), masses.values.tolist(), strict=True))
    return masses


def core_of(masses: Table) -> int:
    """The hypotheses that it leaves possible."""
    return masses.core if isinstance(masses, Doubles) else reduce(operator.or_, masses)


def count_of(masses: Masses) -> int:
    return len(masses.sets if isinstance(masses, Packed) else masses)


def require(count: int, limit: int, what: str) -> None:
    if count > limit:
        message = f"Combining these sources takes more than the limit of {limit:,} {what}."
        raise NoAnswerError.of("too-large", f"{message} Try --method sample.")


def most_sets(bits: int, doubles: bool = True) -> int:
    return min(
        limits.FOCAL_SETS, limits.FOCAL_WORDS // (words_for(bits) + OBJECT_WORDS * (not doubles))
    )


def intersect(left: Table, right: Table) -> Table:
    found: Table = {}
    for b, y in right.items():
        for a, x in left.items():
            both = a & b
            found[both] = found[both] + x * y if both in found else x * y
    return found


@np.errstate(under="ignore")
def intersect_arrays(left: Packed, right: Packed) -> Packed:
    (count, words), doubles = left.sets.shape, left.values.dtype != object
    most = most_sets(64 * words, doubles)
    if words == 1 and doubles and count * len(right.sets) <= _REMEMBERED_PAIRS:
        sets, targets = _pairing(left.sets.tobytes(), right.sets.tobytes())
        require(len(sets), most, "focal sets")
        return Packed(sets, np.bincount(targets, (right.values[:, None] * left.values).ravel()))
    sets, values, start = left.sets[:0], left.values[:0], 0
    pairs = _BLOCK_WORDS // (words + OBJECT_WORDS * (not doubles))
    while start < len(right.sets):  # a block outweighs what is sorted again with it
        block = slice(start, start := start + max(max(pairs, len(sets)) // count, 1))
        sets = np.concatenate([sets, (right.sets[block, None] & left.sets).reshape(-1, words)])
        values = np.append(values, right.values[block, None] * left.values)
        order, firsts = grouped(sets)
        require(len(starts := np.flatnonzero(firsts)), most, "focal sets")
        sets, values = sets.take(order[starts], 0), np.add.reduceat(values.take(order), starts)
    return Packed(sets, values)


@lru_cache(8)
def _pairing(left: bytes, right: bytes) -> tuple[Array, Array]:
    """The intersections of two lists of sets, and which each pair has. Masses play no part."""
    a, b = (np.frombuffer(sets, "<u8") for sets in (left, right))
    both, bound = (b[:, None] & a).ravel(), int(min(a.max(), b.max())) + 1
    if bound <= _DENSE * len(both):
        seen, positions = np.zeros(bound, bool), np.empty(bound, np.int32)
        seen[indices := both.view(np.int64)] = True
        sets = np.flatnonzero(seen)
        positions[sets] = np.arange(len(sets))
        return sets.view("<u8")[:, None], positions.take(indices).astype(np.intp)
    order, firsts = grouped(both[:, None])
    targets = np.empty(len(both), np.intp)
    targets[order] = np.cumsum(firsts) - 1
    return both[order[firsts], None], targets
