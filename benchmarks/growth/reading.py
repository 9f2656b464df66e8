"""Loading and checking a model, as each of its parts grows."""

from benchmarks.growth.job import Job

_CHECK = {"command": "check model.yaml", "python": "model.check()"}


def _network(variables, **sections):
    return {"kind": "network", "variables": variables, **sections}


def _coins(n):
    return {f"X{i}": {"p": 0.5} for i in range(n)}


def _child(parent, i):
    return {"given": [parent], "table": {"true": 0.9, "false": f"0.{i}"}}


def chain(n):
    return _network(_coins(1) | {f"X{i}": _child(f"X{i - 1}", i) for i in range(1, n)})


def star(n):
    return _network(_coins(1) | {f"Y{i}": _child("X0", i) for i in range(n)})


def ring(n):
    states = [f"s{i}" for i in range(n)]
    rows = {state: {state: "1/3", states[i - 1]: "rest"} for i, state in enumerate(states)}
    after = {"states": states, "given": ["A"], "table": rows}
    return _network({"A": {"states": states, "p": {"s0": 1}}, "B": after})


def causes(n):
    return _network(_coins(n) | {"Y": {"noisy_or": {"causes": dict.fromkeys(_coins(n), 0.1)}}})


def queries(n):
    asked = [{"ask": f"P(X{i % 10} = true)", "expect": 0.5, "within": 1e-9} for i in range(n)]
    return _network(_coins(10), queries=asked)


def parameters(n):
    derived = {"a0": 0.25} | {f"a{i + 1}": f"1 - a{i}" for i in range(n)}
    return _network({f"X{i}": {"p": [f"a{i}", f"a{i + 1}"]} for i in range(n)}, parameters=derived)


def long_sum(n):
    return _network({"A": {"p": " + ".join(["a"] * n)}}, parameters={"a": f"1/{2 * n}"})


def joint(n):
    states = {"A": n // 100, "B": 100}
    variables = {name: {"states": [f"s{i}" for i in range(k)]} for name, k in states.items()}
    return {"kind": "joint", "variables": variables, "table": [f"1/{n}"] * n}


JOBS = [
    Job("`check`: a chain of N variables", 2_000, chain, **_CHECK),
    Job("`check`: N children of one parent", 1_000, star, **_CHECK),
    Job("`check`: a sparse table of N by N states", 200, ring, **_CHECK),
    Job("`check`: a noisy-OR with N causes", 200, causes, **_CHECK),
    Job("`check`: N derived parameters, each in a row", 500, parameters, **_CHECK),
    Job("`check`: a sum of N terms", 10_000, long_sum, **_CHECK),
    Job("`check`: a joint table of N fractions", 20_000, joint, **_CHECK),
    Job("`test`: N queries with `expect`", 1_000, queries, "test model.yaml", "model.test()"),
]
