"""The derivative of a plan's result by every entry of some of its factors."""

from collections.abc import Collection, Sequence
from typing import Any

from uncertc.runtime.plan.arithmetic import Semiring
from uncertc.runtime.plan.contraction import Contraction
from uncertc.runtime.tables import Array


class Differentiated(Contraction):
    leaves: Sequence[int]  # the factors by which it is differentiated

    def _wanted(self) -> Collection[int]:
        return self.leaves

    def adjoints(self, arithmetic: Semiring, nodes: list[Any], seed: Array) -> list[Any]:
        """By node. `seed` has the derivative of the answer by each weight at the root."""
        return self._descend(self._prepare(arithmetic), nodes.copy(), seed, ())
