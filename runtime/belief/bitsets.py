"""Many sets of hypotheses at once: an array with a row of 64-bit words for each."""

from collections.abc import Collection, Iterator
from functools import lru_cache

import numpy as np

from uncertc.runtime.tables import Array


def words_for(bits: int) -> int:
    return (bits + 63) // 64


def rows_of(masks: Collection[int], bits: int) -> Array:
    if (words := words_for(bits)) == 1:
        return np.fromiter(masks, "<u8", len(masks))[:, None]
    joined = b"".join([mask.to_bytes(8 * words, "little") for mask in masks])
    return np.frombuffer(joined, "<u8").reshape(-1, words)


def masks_of(sets: Array) -> list[int]:
    if sets.shape[1] == 1:
        return list(sets[:, 0].tolist())
    return [int.from_bytes(row, "little") for row in _as_bytes(sets).tolist()]


def sizes(sets: Array) -> Array:
    return np.asarray(np.einsum("ij->i", np.bitwise_count(sets), dtype=np.intp))


def inhabited(sets: Array) -> Array:
    """Which are not empty."""
    return np.asarray(sets[:, 0] != 0 if sets.shape[1] == 1 else sets.any(axis=1))


def members(sets: Array, bits: int) -> Array:
    """A row of truth values for each set, with one for each hypothesis."""
    return np.unpackbits(sets.view(np.uint8), axis=1, count=bits, bitorder="little").view(bool)


def holders(sets: Array, bits: int) -> Iterator[Array]:
    """For each hypothesis, the positions of the sets that hold it."""
    for i, column in enumerate(sets.view(np.uint8).T[: (bits + 7) // 8]):
        (rows,) = (column != 0).nonzero()
        own = column[rows]
        for bit in range(min(8, bits - 8 * i)):
            yield rows.compress(own & 1 << bit != 0)


def grouped(sets: Array) -> tuple[Array, Array]:
    """An order that brings equal sets together, and which places in it start a group."""
    if sets.shape[1] == 1:
        return _sorted(sets[:, 0])
    order, firsts = _sorted(sets.view(np.uint32) @ _multipliers(2 * sets.shape[1]))
    (repeats,) = (~firsts).nonzero()
    if np.array_equal(sets.take(order[repeats], 0), sets.take(order[repeats - 1], 0)):
        return order, firsts
    return _sorted(np.unique(_as_bytes(sets), return_inverse=True)[1])  # two sets share a hash


@lru_cache(8)
def _multipliers(count: int) -> Array:
    return np.random.default_rng(0).integers(1 << 64, size=count, dtype=np.uint64)


def _sorted(keys: Array) -> tuple[Array, Array]:
    spare = len(keys).bit_length()
    if int(keys.max()).bit_length() + spare <= 64:  # a plain sort is much faster than an argsort
        keys = keys << spare
        keys |= np.arange(len(keys), dtype=keys.dtype)
        keys.sort()
        order = (keys & (1 << spare) - 1).view(np.int64)
        keys >>= spare
    else:
        keys = keys.take(order := np.argsort(keys))
    return order, np.append(True, keys[1:] != keys[:-1])


def _as_bytes(sets: Array) -> Array:
    return sets.view(f"V{8 * sets.shape[1]}").ravel()
