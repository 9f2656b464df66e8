"""Elimination orders by the greedy min-fill rule (Kjaerulff, 1990)."""

import heapq
import math
import random
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from uncertc.runtime import limits


class Order(NamedTuple):
    variables: list[int]
    cliques: list[float]  # the cells that each elimination touches


class _Graph:
    """The interaction graph, with each variable's fill kept up to date edge by edge.

    Fill is the summed weight of the pairs of its neighbours that are not yet joined. Counting it
    afresh would take quadratic time at a variable with thousands of children.
    """

    def __init__(self, scopes: Iterable[Collection[int]], sizes: Sequence[int], weighted: bool):
        scopes = list(scopes)
        variables = sorted({v for scope in scopes for v in scope})
        self.weight = {v: sizes[v] if weighted else 1 for v in variables}
        self.bits = {v: round(math.log2(sizes[v]) * 1024) for v in variables}
        self.clique_bits = dict(self.bits)
        self.neighbours: dict[int, set[int]] = {v: set() for v in variables}
        self.around = dict.fromkeys(variables, 0)
        self.fill = dict.fromkeys(variables, 0)
        for scope in scopes:
            self.join(scope)

    def join(self, clique: Collection[int]) -> set[int]:
        """Make `clique` complete, and return the variables whose fill may have changed."""
        neighbours, weight, around, fill = self.neighbours, self.weight, self.around, self.fill
        changed = set(clique)
        for a, b in combinations(clique, 2):
            if b in neighbours[a]:
                continue
            common = neighbours[a] & neighbours[b]
            changed |= common
            pair, shared = weight[a] * weight[b], 0
            for c in common:
                fill[c] -= pair
                shared += weight[c]
            for near, far in ((a, b), (b, a)):
                fill[near] += weight[far] * (around[near] - shared)
                around[near] += weight[far]
                self.clique_bits[near] += self.bits[far]
                neighbours[near].add(far)
        return changed

    def eliminate(self, v: int) -> set[int]:
        weight, around = self.weight, self.around
        changed = self.join(self.neighbours[v])
        for a in self.neighbours.pop(v):
            around[a] -= weight[v]
            self.fill[a] -= weight[v] * (around[a] - around[v] + weight[a])
            self.clique_bits[a] -= self.bits[v]
            self.neighbours[a].remove(v)
        return changed


def elimination_order(
    scopes: Iterable[Collection[int]], sizes: Sequence[int], keep: Collection[int], attempt: int = 0
) -> Order | None:
    """An order for all variables but `keep`, or None if it meets a hopelessly large clique.

    Odd attempts leave out the weighting by size, and attempts from 2 on are randomised.
    """
    graph = _Graph(scopes, sizes, weighted=attempt % 2 == 0)
    noise = random.Random(attempt).random
    bias = {v: 1 + noise() * (attempt > 1) for v in graph.fill if v not in keep}

    def priority(v: int) -> tuple[float, int, int]:
        return graph.fill[v] * bias[v], graph.clique_bits[v], v

    current = {v: priority(v) for v in bias}
    queue = sorted(current.values())
    order = Order([], [])
    while current:
        entry = heapq.heappop(queue)
        _, bits, v = entry
        if current.get(v) is not entry:
            continue
        if bits / 1024 > math.log2(limits.PLAN_CELLS):
            return None
        del current[v]
        order.variables.append(v)
        order.cliques.append(2.0 ** (bits / 1024))
        for u in graph.eliminate(v):
            if u in current:
                current[u] = priority(u)
                heapq.heappush(queue, current[u])
    return order
