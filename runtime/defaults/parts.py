"""A theory with all its facts, cut into parts that can be solved apart."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from uncertc.runtime.defaults.model import Default
from uncertc.runtime.propositions import FALSE, TRUE, Proposition, conjuncts, variables_in


class Part(NamedTuple):
    """Facts and defaults that share no open name with the rest. Extensions are their products."""

    facts: tuple[Proposition, ...]
    defaults: tuple[int, ...]


class Parts:
    """A name that a fact settles outright ties nothing together."""

    def __init__(self, facts: Iterable[Proposition], defaults: Sequence[Default]) -> None:
        split = [part for fact in facts for part in conjuncts(fact)]
        self._settled = {_atom(part).variable: part for part in split if _atom(part).op == "is"}
        members = [*(variables_in(*d[:3]) for d in defaults), *map(variables_in, split)]
        holders: dict[int, list[int]] = defaultdict(list)
        for i, variables in enumerate(members):
            for v in variables:
                holders[v].append(i)
        self.all: list[Part] = []
        self._homes: dict[int, int] = {}  # the part of each open name
        seen, count = set(), len(defaults)
        for first in range(len(members)):
            group, pending, known = [], [first], {}
            while pending:
                if (i := pending.pop()) not in seen:
                    seen.add(i)
                    group.append(i)
                    for v in members[i]:
                        if v in self._settled:
                            known[v] = self._settled[v]
                        else:
                            self._homes[v] = len(self.all)
                            pending += holders.pop(v, ())
            if group:
                own = (split[i - count] for i in sorted(group) if i >= count)
                inside = tuple(sorted(i for i in group if i < count))
                self.all.append(Part((*known.values(), *own), inside))

    def under(self, goal: Proposition) -> tuple[int, ...]:
        """The positions of the parts that bear on it."""
        return tuple(sorted({self._homes[v] for v in variables_in(goal) if v in self._homes}))

    def joined(self, positions: Sequence[int]) -> Part:
        facts = dict.fromkeys(fact for i in positions for fact in self.all[i].facts)
        return Part(tuple(facts), tuple(sorted(d for i in positions for d in self.all[i].defaults)))

    def opened(self, goal: Proposition) -> Proposition:
        """With true or false in place of each settled name."""
        if goal.op == "is" and (fact := self._settled.get(goal.variable)):
            return TRUE if (_atom(fact) == goal) == (fact.op == "is") else FALSE
        return goal._replace(args=tuple(map(self.opened, goal.args)))


def _atom(proposition: Proposition) -> Proposition:
    return proposition.args[0] if proposition.op == "not" else proposition
