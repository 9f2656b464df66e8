"""Which facts and conclusions can bear on a goal, from the atoms that they share."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from uncertc.runtime.defaults.prover import Prover

NEARBY = 64  # literals that a shortcut looks at before it gives up


class TooFarError(Exception):
    """A patch has outgrown what was allowed for it."""


class Threats:
    """For each atom's literal, the conjuncts that it can spoil, and their owners (0: a fact)."""

    def __init__(self, prover: Prover) -> None:
        self.prover = prover
        self.of: dict[int, list[tuple[int, int]]] = defaultdict(list)

    def register(self, part: int, owner: int) -> None:
        for leaf in dict.fromkeys(self.prover.leaves(part)):
            self.of[-leaf].append((part, owner))

    def owners_near(self, goal: int) -> Iterator[int]:
        reached = list(islice(self.prover.leaves(-goal), NEARBY))
        for leaf in islice(reached, NEARBY):  # which grows meanwhile
            for part, owner in self.of[leaf][:NEARBY]:
                yield owner
                if len(reached) < NEARBY:
                    reached += set(islice(self.prover.leaves(part), NEARBY)).difference(reached)

    def support(
        self, goal: int, drawn: set[int], model: set[int], most: float = math.inf
    ) -> list[int]:
        """Conclusions outside `drawn`, of which any consistent proof of `goal` needs one.

        A patch is a part of `model` that makes `goal` fail, and that satisfies every fact and
        every one of `drawn` that it could spoil. Laid over a model of any conclusions that it
        cannot spoil, it gives a countermodel again. So the clause names only nearby defaults.
        """
        prover, patch = self.prover, set[int]()
        pending, threatened = [-goal], list[tuple[int, int]]()

        def cost(leaf: int) -> int:
            return 0 if leaf in patch else 1 + len(self.of[leaf])

        while pending:
            for leaf in prover.reasons(pending.pop(), model, cost):
                if leaf not in patch:
                    patch.add(leaf)
                    if len(patch) + len(self.of[leaf]) > most:
                        raise TooFarError
                    for part, owner in self.of[leaf]:
                        if owner == 0 or owner in drawn:
                            pending.append(part)
                        else:
                            threatened.append((part, owner))
        spoilt = (owner for part, owner in threatened if not prover.is_settled(part, patch))
        return list(dict.fromkeys(spoilt))
