"""Certainty factors, belief functions and default logic."""

import random
from functools import partial

from benchmarks.growth.job import Job


def certainty_chain(n):
    rules = [{"if": f"n{i}", "then": f"n{i + 1}", "cf": 0.9999} for i in range(n)]
    return {
        "kind": "certainty",
        "rules": rules[::-1],
        "evidence": {"n0": 1},
        "queries": [f"CF(n{n})"],
    }


def certainty_web(n):
    """Five rules for each conclusion, with compound premises over anything earlier."""
    rng, rules = random.Random(0), []
    for i in range(n):
        a, b, c = (f"n{rng.randrange(50 + i // 5)}" for _ in "abc")
        cf = round(rng.uniform(-0.3, 0.9), 2)
        rules.append({"if": f"{a} and ({b} or not {c})", "then": f"n{50 + i // 5}", "cf": cf})
    evidence = {f"n{i}": round(rng.random(), 2) for i in range(50)}
    return {"kind": "certainty", "threshold": 0.2, "rules": rules, "evidence": evidence}


def certainty_queries(n):
    return {**certainty_web(n), "queries": [f"CF(n{50 + i})" for i in range(n // 5)]}


def singletons(n, combine="dempster"):
    """Each source speaks for a hypothesis of its own."""
    frame = [f"h{i}" for i in range(n)]
    sources = {f"s{i}": {name: 0.01} for i, name in enumerate(frame)}
    return {
        "kind": "belief",
        "frame": frame,
        "combine": combine,
        "sources": sources,
        "queries": ["BetP(*)"],
    }


def wide_sets(n, hypotheses=200, sources=2, combine="dempster"):
    """Sources of n sets, each with half of the frame."""
    rng, frame = random.Random(0), [f"h{i}" for i in range(hypotheses)]
    masses = {
        f"s{i}": {
            ", ".join(sorted(rng.sample(frame, hypotheses // 2))): round(0.9 / n, 7)
            for _ in range(n)
        }
        for i in range(sources)
    }
    return {
        "kind": "belief",
        "frame": frame,
        "combine": combine,
        "sources": masses,
        "queries": ["BetP(*)"],
    }


def default_chain(n):
    """Each default waits for the one after it, through a fact. Three dilemmas hang off the end."""
    defaults = [{"if": f"b{i}", "unless": f"e{i}", "then": f"a{i + 1}"} for i in range(n)][::-1]
    defaults += [{"if": f"a{n}", "then": f"{sign}x{i}"} for i in range(3) for sign in ("", "not ")]
    facts = ["a0", *(f"a{i} -> b{i}" for i in range(n))]
    return {"kind": "defaults", "facts": facts, "defaults": defaults}


def default_exceptions(n):
    """Ever narrower classes, each overruling the last on one shared property."""
    defaults = [
        {"if": f"c{i}", "unless": f"c{i + 1}", "then": "not " * (i % 2) + "flies"} for i in range(n)
    ]
    defaults += [{"if": f"c{i}", "unless": f"odd{i}", "then": f"c{i + 1}"} for i in range(n)]
    return {"kind": "defaults", "facts": ["c0", f"odd{3 * n // 4}"], "defaults": defaults}


def dilemmas(n):
    """There are 2^n extensions, and a query about each dilemma."""
    defaults = [{"if": "a", "then": f"{sign}x{i}"} for i in range(n) for sign in ("", "not ")]
    queries = [f"holds(x{i})" for i in range(n)]
    return {"kind": "defaults", "facts": ["a"], "defaults": defaults, "queries": queries}


_FRACTIONS = "solve model.yaml --json --fractions", "model.solve_all(fractions=True)"


def _sampled(samples):
    return (
        f"solve model.yaml --json --method sample --seed 0 --samples {samples}",
        f"model.solve_all(method='sample', seed=0, samples={samples})",
    )


JOBS = [
    Job("certainty: N compound rules, and N/5 queries", 1_000, certainty_queries),
    Job("certainty: a chain of N rules, in fractions", 1_000, certainty_chain, *_FRACTIONS),
    Job("certainty: N compound rules, 10^12 trials", 1_000, certainty_web, *_sampled(10**12)),
    Job("belief: N hypotheses, with a source for each", 200, singletons),
    Job("belief: 2 sources of N sets, of 200 hypotheses", 100, wide_sets),
    Job(
        "belief: N sources under PCR6, sampled",
        100,
        partial(singletons, combine="pcr6"),
        *_sampled(100_000),
    ),
    Job("defaults: a chain of N, with 8 extensions", 500, default_chain),
    Job("defaults: N nested exceptions", 200, default_exceptions),
    Job("defaults: N dilemmas, and a query about each", 200, dilemmas),
]
