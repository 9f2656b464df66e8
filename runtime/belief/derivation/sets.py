"""Sets of hypotheses and sums of masses, as a derivation writes them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from uncertc.runtime.belief.bitsets import masks_of
from uncertc.runtime.belief.frame import Frame
from uncertc.runtime.belief.masses import Masses, Packed, packed
from uncertc.runtime.derivation.notation import Mark, Math, Row, joined, math, spare
from uncertc.runtime.scalars import Scalar


class Sets:
    def __init__(self, frame: Frame, shown: Callable[[Scalar], Math]) -> None:
        self.frame, self.shown = frame, shown
        # What stands for any set, and for any second one.
        self.a, self.b = spare("AXS", frame.hypotheses), spare("BYT", frame.hypotheses)

    def name(self, mask: int) -> Math:
        return (
            math("∅") if not mask else math("Θ") if mask == self.frame.whole else self.listed(mask)
        )

    def listed(self, mask: int) -> Math:
        return Row((Mark("{"), joined(", ", self.frame.members(mask)), Mark("}")))

    def of(self, function: Math, mask: int) -> Math:
        return math("{}({})", function, self.name(mask))

    def ordered(self, masses: Masses) -> Packed:
        """As the answer lists them."""
        masses = packed(masses, self.frame.size)
        return masses.where(self.frame.order(masses.sets))

    def added(self, values: Sequence[Scalar]) -> Math:
        return joined(" + ", values, self.shown) if values else math("0")


class Entries(Sequence[tuple[int, Scalar]]):
    """The sets and masses of a large array, of which only a few are ever looked at."""

    def __init__(self, masses: Masses) -> None:
        self._masses = (
            masses if isinstance(masses, Packed) else packed(masses, max(masses).bit_length() + 1)
        )

    def __len__(self) -> int:
        return len(self._masses.sets)

    def __getitem__(self, i: Any) -> Any:
        if isinstance(i, slice):
            return [self[k] for k in range(len(self))[i]]
        return masks_of(self._masses.sets[i, None])[0], self._masses.values[i]


def by_set(items: Iterable[tuple[int, Any]]) -> dict[int, list[Any]]:
    found = defaultdict(list)
    for a, item in items:
        found[a].append(item)
    return found
