"""The search for a cheap tree of pairwise contractions, from scopes and sizes alone."""

import heapq
import math
import random
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeAlias

from uncertc.runtime.plan.order import elimination_order

Scope: TypeAlias = frozenset[int]


class Prices(NamedTuple):
    """The cost model of a search, in nanoseconds, and how many runs of the plan it may cost."""

    cell: float
    matrix: float
    operation: float
    passes: float
    seed: int = 0


# A float pass copies each cell into place and reads it, and each matrix of a batch costs a call.
# BLAS makes the multiply-adds themselves cheap.
DENSE = Prices(cell=2.0, matrix=25.0, operation=0.12, passes=30)

SEARCH_CEILING = 4e9
BEYOND_SEARCH = 2e14  # over two days; what search saves of that, slicing would take back
ATTEMPT_COST_PER_LEAF, ATTEMPT_COST_PER_PAIR, ROTATION_COST = 60_000, 1_000, 6_000
_PARTNERS = 6
_NARROW = 20  # variables in a scope; with more, a rotation costs more and fewer are made


class Tree:
    """Nodes are the leaves, then one for each contraction. `scopes` is what each passes up."""

    def __init__(self, leaves: Sequence[Scope], sizes: Sequence[int], prices: Prices) -> None:
        self.scopes, self.prices = list(leaves), prices
        self.children: dict[int, tuple[int, int]] = {}
        self._size_of = sizes.__getitem__

    @property
    def root(self) -> int:
        return len(self.scopes) - 1

    def cells(self, scope: Collection[int]) -> int:
        return math.prod(map(self._size_of, scope))

    def step_cost(self, left: Scope, right: Scope, result: Scope) -> float:
        shared, prices = left & right, self.prices
        a, b = self.cells(left), self.cells(right)
        if a * b > 1e200:  # too large for a float
            return math.inf
        return (
            prices.cell * (a + b + self.cells(result))
            + prices.matrix * self.cells(shared & result)
            + prices.operation * a * b / self.cells(shared)
        )

    def costs(self) -> dict[int, float]:
        scopes = self.scopes
        return {
            node: self.step_cost(scopes[left], scopes[right], scopes[node])
            for node, (left, right) in self.children.items()
        }


def find_tree(
    leaves: Sequence[Scope], sizes: Sequence[int], keep: Scope, prices: Prices = DENSE
) -> Tree | None:
    """The cheapest tree found in a time proportionate to its cost; None if that is hopeless.

    Effort is counted, not timed, so the same question always gets the same plan.
    """
    best, cost, attempt = None, math.inf, 0

    def consider(order: list[int]) -> None:
        nonlocal best, cost
        tree = _follow(order, Tree(leaves, sizes, prices), keep)
        if (tree_cost := sum(tree.costs().values())) < cost:
            best, cost = tree, tree_cost

    attempt_cost = ATTEMPT_COST_PER_LEAF * len(leaves)
    while attempt == 0 or (attempt + 1) * attempt_cost < _budget(cost, prices) / 2:
        if order := elimination_order(leaves, sizes, keep, attempt + 1000 * prices.seed):
            consider(order.variables)
            pairs = sum(math.log2(cells) ** 2 for cells in order.cliques)  # about, in all cliques
            attempt_cost = max(attempt_cost, int(ATTEMPT_COST_PER_PAIR * pairs))
        if attempt == 1 and best is not None:
            # Grids and unrolled time are best swept in their own order, which min-fill misses.
            consider(list(dict.fromkeys(v for scope in leaves for v in sorted(scope - keep))))
        if attempt > 0 and cost > BEYOND_SEARCH:
            return best
        attempt += 1
    if best is not None:
        anneal(best, int(_budget(cost, prices) / 2 / ROTATION_COST))
    return best


def _budget(cost: float, prices: Prices) -> float:
    return min(prices.passes * cost, SEARCH_CEILING)


def _follow(order: list[int], tree: Tree, keep: Scope) -> Tree:
    """Bucket elimination along `order`, with each bucket multiplied two factors at a time."""
    scopes = tree.scopes
    holders: dict[int, set[int]] = defaultdict(set)
    for node, scope in enumerate(scopes):
        for v in scope:
            holders[v].add(node)
    roots = set(range(len(scopes)))

    def merge(left: int, right: int) -> int:
        node, result = len(scopes), []
        for v in scopes[left] | scopes[right]:
            holders[v] -= {left, right}
            if holders[v] or v in keep:
                holders[v].add(node)
                result.append(v)
        scopes.append(frozenset(result))
        tree.children[node] = left, right
        roots.symmetric_difference_update((left, right, node))
        return node

    def merge_all(nodes: Collection[int]) -> None:
        queue = sorted((tree.cells(scopes[node]), node) for node in nodes)
        while len(queue) > 1:
            _, smallest = heapq.heappop(queue)
            rivals = [heapq.heappop(queue) for _ in range(min(_PARTNERS, len(queue)))]
            partner = min(rivals, key=lambda r: r[0] * tree.cells(scopes[smallest] - scopes[r[1]]))
            node = merge(smallest, partner[1])
            rivals.remove(partner)
            for entry in (*rivals, (tree.cells(scopes[node]), node)):
                heapq.heappush(queue, entry)

    for v in order:
        merge_all(holders[v])
    merge_all(roots)
    return tree


def anneal(tree: Tree, rotations: int) -> None:
    """Simulated annealing over the rotations (a b) c -> (a c) b (Kalachev et al., 2021)."""
    if rotations < 200:
        return
    rotations = rotations * _NARROW // max(_NARROW, *map(len, tree.scopes))
    scopes, children, costs = tree.scopes, tree.children, tree.costs()
    parents = {child: node for node, pair in children.items() for child in pair}
    rng = random.Random(tree.prices.seed)
    best = sum(costs.values()), list(scopes), dict(children)
    rounds = 40
    for round_ in range(rounds):
        heat = 0.25 * (1 - (round_ + 1) / rounds) ** 2
        nodes = list(costs)
        weights = [math.sqrt(cost) for cost in costs.values()]
        for inner in rng.choices(nodes, weights, k=rotations // rounds):
            if inner not in parents:
                continue
            outer = parents[inner]
            c = sum(children[outer]) - inner
            a, b = children[inner] if rng.random() < 0.5 else children[inner][::-1]
            scope = (scopes[a] | scopes[c]) & (scopes[b] | scopes[outer])
            below = tree.step_cost(scopes[a], scopes[c], scope)
            above = tree.step_cost(scope, scopes[b], scopes[outer])
            allowed = (costs[inner] + costs[outer]) * (1 + heat * rng.expovariate(1))
            if below + above <= allowed:
                scopes[inner], children[inner], children[outer] = scope, (a, c), (inner, b)
                costs[inner], costs[outer], parents[c], parents[b] = below, above, inner, outer
        if (total := sum(costs.values())) < best[0]:
            best = total, list(scopes), dict(children)
    _, tree.scopes, tree.children = best
