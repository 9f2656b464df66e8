"""The hypotheses, and how sets of them are named and ordered in an answer."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, reduce
from itertools import compress
from typing import Any

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.belief.bitsets import rows_of, sizes
from uncertc.runtime.belief.masses import Masses, Packed, packed
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.tables import Array

WHOLE_FRAME = "*"
_SEPARATOR = ", "
_CHUNK, _CHUNKS = 10, 3  # a small frame is spelt so many hypotheses at a time, any other by bytes
_PIECES = 1 << 14  # that are joined at once: few enough to stay in the processor's cache
_FEW, _REMEMBERED = 48, 1 << 17  # sets that are named one by one, and whose names are kept
# Orders bytes by their earliest differing member.
_RANK = np.array([255 - int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.uint8)


class Frame:
    def __init__(self, hypotheses: Sequence[str]) -> None:
        self.hypotheses, self.size = tuple(hypotheses), len(hypotheses)
        self.whole, self._bytes = (1 << self.size) - 1, (self.size + 7) // 8
        self._width = _CHUNK if self.size <= _CHUNK * _CHUNKS else 8
        self._label = lru_cache(1 << 10)(self._labelled)
        self._latest: tuple[bytes, Array, list[str]] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Frame, (self.hypotheses,)

    def members(self, mask: int) -> list[str]:
        return list(compress(self.hypotheses, map(int, f"{mask:b}"[::-1])))

    def name(self, mask: int) -> str:
        if mask == self.whole and WHOLE_FRAME not in self.hypotheses:
            return WHOLE_FRAME
        return _SEPARATOR.join(self.members(mask))

    def listed(self, masses: Masses) -> dict[str, Any]:
        """By name, in order. Names cost most, so those of the latest sets are kept."""
        if not isinstance(masses, Packed) and len(masses) <= _FEW:
            return {name: masses[a] for _, _, name, a in sorted(map(self._label, masses))}
        sets, values = packed(masses, self.size)
        key = sets.tobytes() if sets.size <= _REMEMBERED else b""
        if not (latest := self._latest) or latest[0] != key:
            latest = key, (order := self.order(sets)), self._names(sets.take(order, 0))
            self._latest = latest if key else None
        ordered = values.take(latest[1], 0)
        plain = ordered.dtype != object and ordered.ndim == 1
        items: Any = ordered.data if plain else ordered  # which yields Python's own floats
        return dict(zip(latest[2], items, strict=True))

    def order(self, sets: Array) -> Array:
        """Smaller sets first, and then in the order of the frame."""
        keys = np.zeros((len(sets), max(3 + self._bytes, 8)), np.uint8)
        keys[:, :3] = sizes(sets).astype(">u4").view(np.uint8).reshape(-1, 4)[:, 1:]
        keys[:, 3 : 3 + self._bytes] = _RANK[sets.view(np.uint8)[:, : self._bytes]]
        starts = keys[:, :8].view(">u8").ravel().astype(np.uint64)
        starts = starts.take(order := np.argsort(starts))
        (tied,) = (starts[1:] == starts[:-1]).nonzero()
        if len(tied):  # whole keys are far slower to sort
            tied = np.union1d(tied, tied + 1)
            rest = keys.take(order[tied], 0).view(f"S{keys.shape[1]}").ravel()
            order[tied] = order[tied][np.argsort(rest)]
        return order

    def _labelled(self, mask: int) -> tuple[int, str, str, int]:
        return mask.bit_count(), f"{self.whole ^ mask:0{self.size}b}"[::-1], self.name(mask), mask

    def _names(self, sets: Array) -> list[str]:
        """Of sets that are in order."""
        if self._width == _CHUNK:
            words, parts = sets.view(np.int64).ravel(), []
            for start, spellings in zip(range(0, self.size, _CHUNK), self._spellings, strict=True):
                follows = words & (1 << start) - 1 != 0
                parts.append(spellings.take(2 * (words >> start & (1 << _CHUNK) - 1) + follows))
            names: list[str] = reduce(np.add, parts).tolist()
        else:
            names = self._long_names(sets)
        if (sets[-1] == rows_of([self.whole], self.size)).all():
            names[-1] = self.name(self.whole)
        return names

    def _long_names(self, sets: Array) -> list[str]:
        mean = (len(_SEPARATOR.join(self.hypotheses)) + len(_SEPARATOR)) / self.size
        if int(sizes(sets).sum()) * mean > limits.LISTED_CHARACTERS:
            message = (
                f"The names of the {len(sets):,} sets of m(*) take more than the limit of "
                f"{limits.LISTED_CHARACTERS:,} characters. Ask for Bel, Pl or BetP."
            )
            raise NoAnswerError.of("too-large", message)
        names, rows = list[str](), max(_PIECES // self._bytes, 1)
        following = 512 * np.arange(self._bytes) + 1
        for start in range(0, len(sets), rows):
            chunks = sets[start : start + rows].view(np.uint8)[:, : self._bytes]
            codes = 2 * chunks.astype(np.intp) + following
            codes[np.arange(len(codes)), (chunks != 0).argmax(axis=1)] -= 1
            names += map("".join, self._spellings.take(codes).tolist())
        return names

    @cached_property
    def _spellings(self) -> Array:
        """For each value of each chunk, its members: alone, and then as they follow others."""
        found = np.empty((-(-self.size // self._width), 2 << self._width), object)
        for row, start in zip(found, range(0, self.size, self._width), strict=True):
            following = [""]
            for name in self.hypotheses[start : start + self._width]:
                following += [known + _SEPARATOR + name for known in following]
            both = [text for known in following for text in (known[len(_SEPARATOR) :], known)]
            row[: len(both)] = both
        return found
