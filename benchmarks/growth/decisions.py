"""Decisions, facts, and what to observe next."""

from benchmarks.growth.job import Job

OPTIONS = {"options": ["act", "wait"]}


def _child(parent, if_true, if_false):
    return {"given": [parent], "table": [if_true, if_false]}


def _deciding(variables, stakes, knows=()):
    return {
        "kind": "network",
        "variables": variables,
        "decisions": {"D": OPTIONS | {"knows": list(knows)}},
        "utilities": {f"U{v}": {"given": ["D", v], "table": [10, -5, 0, 0]} for v in stakes},
    }


def chain(n):
    links = {f"X{i}": _child(f"X{i - 1}", 0.99, 0.02) for i in range(1, n)}
    return _deciding({"X0": {"p": 0.4}} | links, [f"X{n - 20}"], [f"X{n - 1}"])


def tests(n, utilities=1):
    signs = {f"X{i}": _child("X0", (60 + i % 30) / 100, 0.3) for i in range(1, n)}
    return _deciding({"X0": {"p": 0.4}} | signs, [f"X{i}" for i in range(utilities)])


def stages(n):
    """A machine that is seen, and then serviced or not, n times."""
    moves = {
        f"X{i + 1}": {"given": [f"X{i}", f"D{i}"], "table": [0.95, 0.8, 0.7, 0.1]} for i in range(n)
    }
    gains = {f"U{i}": {"given": [f"D{i}", f"X{i + 1}"], "table": [7, -3, 10, 0]} for i in range(n)}
    return {
        "kind": "network",
        "variables": {"X0": {"p": 0.4}} | moves,
        "decisions": {f"D{i}": OPTIONS | {"knows": [f"X{i}"]} for i in range(n)},
        "utilities": gains,
        "queries": ["EU(D0 | X0)"],
    }


def causes(n):
    """Total probability over n / 2 causes, from n facts."""
    states = [f"s{i}" for i in range(n // 2)]
    facts = [f"P(Cause = {state}) = 1/{len(states)}" for state in states]
    facts += [f"P(Sign | Cause = {state}) = 0.{1 + i % 9}" for i, state in enumerate(states)]
    variables = {"Cause": {"states": states}, "Sign": {}}
    return {"kind": "joint", "variables": variables, "facts": facts, "queries": ["P(Cause | Sign)"]}


def _asking(model, query):
    return lambda n: model(n) | {"queries": [query]}


JOBS = [
    Job("decision: a chain of N variables", 500, chain),
    Job(
        "decision: the same, sampled",
        100,
        chain,
        "solve model.yaml --json -m sample --seed 1",
        "model.solve(method='sample', seed=1)",
    ),
    Job(
        "decision: the same, fractions",
        50,
        chain,
        "solve model.yaml --json --fractions",
        "model.solve(fractions=True)",
    ),
    Job("decision: N utilities", 30, lambda n: tests(n, utilities=n)),
    Job("decision: N decisions in a row", 6, stages),
    Job("`VOI(*)`: N tests", 300, _asking(tests, "VOI(*)")),
    Job("`information`: N tests", 300, _asking(tests, "information(X0)")),
    Job("joint: N facts", 12, causes),
]
