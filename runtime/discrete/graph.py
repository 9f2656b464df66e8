"""Questions that the graph alone answers."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Sequence

from uncertc.runtime.discrete.model import JointTable, Network
from uncertc.runtime.discrete.questions import Situation


def ancestors(
    network: Network,
    variables: Iterable[int],
    intervened: Collection[int],
    known: Container[int] = (),
) -> set[int]:
    """`variables` and all that lead to them. An intervention cuts a variable from its parents.

    The search leaves out those that are `known`, and goes no further there.
    """
    found = set(variables)
    pending = list(found)
    while pending:
        if (v := pending.pop()) not in intervened:
            new = [p for p in network.distributions[v].parents if p not in found and p not in known]
            found.update(new)
            pending += new
    return found


def relevant(
    model: Network | JointTable, targets: Iterable[int], situation: Situation
) -> list[int]:
    """The variables that bear on the targets or the evidence, parents first."""
    if isinstance(model, JointTable):
        return list(range(len(model.variables)))
    found = ancestors(model, [*targets, *situation.mentioned], situation.intervened)
    return sorted(found, key=model.ranks.__getitem__)


def lineages(model: Network | JointTable, situation: Situation) -> list[list[int]]:
    """The unobserved variables in groups: a leaf, and its ancestors that no earlier group has."""
    if isinstance(model, JointTable):
        return [[v for v in range(len(model.variables)) if v not in situation.states]]
    groups, covered = [], set[int]()
    for v in reversed(model.order):
        if v not in covered and v not in situation.states:
            found = ancestors(model, [v], situation.intervened, covered)
            groups.append(sorted(u for u in found if u not in situation.states))
            covered |= found
    return groups


def components(scopes: Sequence[Collection[int]]) -> list[list[int]]:
    """The positions of `scopes`, in groups that shared variables connect."""
    holders = defaultdict(list)
    for position, scope in enumerate(scopes):
        for v in scope:
            holders[v].append(position)
    groups, seen = [], set()
    for start in range(len(scopes)):
        if start in seen:
            continue
        group = [start]
        seen.add(start)
        for position in group:
            for v in scopes[position]:
                new = [p for p in holders.pop(v, ()) if p not in seen]
                seen.update(new)
                group += new
        groups.append(sorted(group))
    return groups
