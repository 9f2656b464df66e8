"""Which part of a large graph is worth drawing."""

import heapq
from collections.abc import Collection, Iterable, Sequence
from itertools import islice

WHOLE_NODES, WHOLE_ARROWS = 80, 240
PART = 30
_CROWDING = 0.5  # each further neighbour of a node counts as this much farther away


def nearest(
    count: int,
    links: Collection[tuple[int, int]],
    focus: Sequence[int],
    observed: Sequence[int],
    noun: str,
) -> tuple[list[int], str]:
    """Which of `count` nodes to draw, and a note if that is not all.

    First comes the `focus`, then the shortest ways from it to what is `observed`, then neighbours.
    """
    if count <= PART or (count <= WHOLE_NODES and len(links) <= WHOLE_ARROWS):
        return list(range(count)), ""
    parents, children = ([list[int]() for _ in range(count)] for _ in range(2))
    for parent, child in links:
        parents[child].append(parent)
        children[parent].append(child)
    neighbours = [above + below for above, below in zip(parents, children, strict=True)]
    starts = focus or observed[:1] or [max(range(count), key=lambda v: len(neighbours[v]))]
    kept, behind = dict.fromkeys(starts[:PART]), _reached(starts[:PART], neighbours, 0)
    for v in filter(set(observed).__contains__, behind):
        way = [v]
        while way[-1] not in kept and len(way) <= PART:
            way.append(behind[way[-1]])
        if len(kept.keys() | way) <= PART:
            kept.update(dict.fromkeys(way))
    if not focus:
        kept.update(dict.fromkeys(observed[: PART // 3]))
    ranked = dict.fromkeys([*kept, *_reached(kept, neighbours, _CROWDING), *range(count)])
    around = "the query and the evidence" if focus or observed else "the best connected one"
    note = f"This shows {PART} of the {count:,} {noun}, around {around}."
    return sorted(islice(ranked, PART)), note


def _reached(
    starts: Iterable[int], neighbours: Sequence[Sequence[int]], crowding: float
) -> dict[int, int]:
    """Each node that can be reached, nearest first, with the one that it is reached from."""
    behind, pending = dict[int, int](), sorted((0.0, v, v) for v in starts)
    while pending:
        distance, v, last = heapq.heappop(pending)
        if v not in behind:
            behind[v] = last
            for k, w in enumerate(w for w in neighbours[v] if w not in behind):
                heapq.heappush(pending, (distance + 1 + crowding * k, w, v))
    return behind
