"""Dempster's rule through `model.solve` and `model.score`, against two peers."""

import random
import warnings
from functools import partial, reduce
from itertools import cycle, islice
from operator import and_

import pybelief
import pyds

import uncertc
from benchmarks.common import header, row, timed

CASES = ((4, 3, 2), (10, 4, 20), (20, 2, 500), (200, 2, 500))  # hypotheses, sources, focal sets
ROUNDS, BATCH, PEER_BATCH = 5, 20_000, 500


def focal_sets(rng, frame, count):
    sets = {frozenset(frame)}
    while len(sets) < count:
        sets.add(frozenset(h for h in frame if rng.random() < 0.5) or frozenset(frame))
    return sorted(sets, key=sorted)


def masses(rng, sets):
    weights = [rng.randint(1, 1000) for _ in sets]
    total = sum(weights)
    return {a: weight / total for a, weight in zip(sets, weights, strict=True)}


def loaded(frame, sources):
    """Each source is a list of what it can report. The peers get theirs ready to combine."""
    written = {
        f"s{i}": {
            "readings": {
                f"r{k}": {", ".join(a): x for a, x in said.items()} for k, said in enumerate(source)
            }
        }
        for i, source in enumerate(sources)
    }
    model = uncertc.load({"uncertc": 1, "kind": "belief", "frame": frame, "sources": written})
    bits = [[pybelief.MassFunction(frame, named_focal_elements=m) for m in own] for own in sources]
    return model, bits, [list(map(pyds.MassFunction, own)) for own in sources]


def best(calls, repeats):
    """Seconds for a call, in the quickest round. None follows itself, so no answer is reused."""
    rounds = (list(islice(cycle(calls), k * repeats, (k + 1) * repeats)) for k in range(len(calls)))
    return min(timed(lambda own=own: [call() for call in own])[0] for own in rounds) / repeats


def compare(size, count, focal):
    """Each round has other masses: on the sets of the round before, and then on new sets."""
    rng, frame = random.Random(size), [f"h{i}" for i in range(size)]
    repeats, rounds = max(2_000 // focal**2, 1), ROUNDS if size < 100 else 2
    sets = [focal_sets(rng, frame, focal) for _ in range(count)]
    readings = 2 * rounds + 2
    same = [[masses(rng, own) for _ in range(readings)] for own in sets]
    new = [[masses(rng, focal_sets(rng, frame, focal)) for _ in range(readings)] for _ in sets]
    for name, sources in (("the same", same), ("new", new)):
        model, bits, frozen = loaded(frame, sources)
        evidence = [{f"s{i}": f"r{k}" for i in range(count)} for k in range(readings)]
        found, theirs = model.solve("m(*)", evidence[0]).value, reduce(and_, (m[0] for m in frozen))
        named = reduce(and_, (m[0] for m in bits)).focal_sets()
        assert len(found) == len(theirs) == len(named)
        keys = [frozenset(frame if key == "*" else key.split(", ")) for key in found]
        pairs = list(zip(keys, found.values(), strict=True))
        gap = max(abs(x - peer[a]) for peer in (theirs, named) for a, x in pairs)
        del found, theirs, named, keys, pairs
        for given in evidence:  # as the peers' sources are, each is converted beforehand
            for source, reading in given.items():
                model.solve("conflict()", {source: reading})
        model.solve("Pl(h0)", evidence[1])
        times = repeats if sources is same else 1
        ours, unnamed = (  # each has readings of its own, so that new sets are new to both
            best([partial(model.solve, query, given) for given in evidence[first::2]], times)
            for query, first in (("m(*)", 2), ("Pl(h0)", 3))
        )
        calls = [
            [partial(reduce, and_, said) for said in list(zip(*peer, strict=True))[2::2]]
            for peer in (bits, frozen)
        ]
        calls.insert(1, [lambda call=call: call().focal_sets() for call in calls[0][:2]])
        others = [best(own, times) for own in calls]
        ratios = (cell for other in others for cell in (1e3 * other, other / ours))
        row(
            f"{size}, {count} of {focal}",
            name,
            1e3 * ours,
            *ratios,
            1e3 * unnamed,
            others[0] / unnamed,
            f"{gap:.0e}",
        )


def batch(size, count, focal):
    rng, frame = random.Random(size), [f"h{i}" for i in range(size)]
    sources = [[masses(rng, focal_sets(rng, frame, focal)) for _ in range(3)] for _ in range(count)]
    model, bits, _ = loaded(frame, sources)
    drawn = [rng.choices(range(3), k=BATCH) for _ in sources]
    columns = {f"s{i}": [("r0", "r1", "r2")[k] for k in own] for i, own in enumerate(drawn)}
    cases = [[m[k] for m, k in zip(bits, case, strict=True)] for case in zip(*drawn, strict=True)]
    other, expected = timed(lambda: [reduce(and_, c).pignistic()["h0"] for c in cases[:PEER_BATCH]])
    gap = abs(model.score(columns, "BetP(*)")["BetP(*) h0"][:PEER_BATCH] - expected).max()
    ours, alone = (
        best([partial(model.score, columns, "BetP(*)", **options)] * 3, 1) / BATCH
        for options in ({}, {"threads": 1})
    )
    other /= PEER_BATCH
    times = 1e6 * ours, 1e6 * alone, 1e6 * other
    row(f"{size}, {count} of {focal}", *times, other / ours, other / alone, f"{gap:.0e}")


def run():
    header(
        "Hypotheses, sources",
        "Focal sets",
        "`m(*)`, ms",
        "pybelief, ms",
        "Ratio",
        "pybelief with names, ms",
        "Ratio",
        "py_dempster_shafer, ms",
        "Ratio",
        "`Pl(h0)`, ms",
        "Ratio to pybelief",
        "Largest difference",
    )
    for case in CASES:
        compare(*case)
    print()
    header(
        "Hypotheses, sources",
        "`score`, µs",
        "On one thread",
        "pybelief, µs",
        "Ratio",
        "On one thread",
        "Largest difference",
    )
    with warnings.catch_warnings(action="ignore"):  # of high conflict
        batch(4, 10, 3)
        batch(8, 12, 4)
