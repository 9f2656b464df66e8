"""Networks and joint tables: long, wide, with many states, and with many queries."""

import random

from benchmarks.growth.job import Job


def network(variables, *queries, **sections):
    return {"kind": "network", "variables": variables, "queries": list(queries), **sections}


def child(parent, if_true, if_false):
    return {"given": [parent], "table": [if_true, if_false]}


def chain(n, first=0.3):
    return {"X0": {"p": first}} | {f"X{i}": child(f"X{i - 1}", 0.9, 0.2) for i in range(1, n)}


def children(n):
    return {"Class": {"p": 0.3}} | {f"X{i}": child("Class", 0.6, 0.4) for i in range(n)}


def alternating(n):
    return {f"X{i}": i % 2 == 0 for i in range(n)}


def noisy_or(n):
    causes = {f"X{i}": round(0.3 + 0.5 * i / n, 4) for i in range(n)}
    effect = {"noisy_or": {"causes": causes, "leak": 0.01}}
    variables = {name: {"p": f"1/{n}"} for name in causes} | {"Effect": effect}
    return network(variables, "P(*)", evidence={"Effect": True})


def many_states(n):
    states = [f"s{i}" for i in range(n)]
    moves = [{states[i - 1]: 0.25, states[i]: 0.75} for i in range(n)]
    variables = {
        "From": {"states": states, "p": [f"1/{n}"] * n},
        "To": {"states": states, "given": ["From"], "table": moves},
    }
    return network(variables, "P(*)", "MAP(*)", "P(From | To = s0)")


def joint_table(n):
    sides = {"X": [f"x{i}" for i in range(n // 100)], "Y": [f"y{i}" for i in range(100)]}
    return {
        "kind": "joint",
        "variables": {name: {"states": states} for name, states in sides.items()},
        "table": {f"{x}, {y}": f"1/{n}" for x in sides["X"] for y in sides["Y"]},
        "queries": ["P(*)", "independent(X, Y)"],
    }


def cases(n):
    rng = random.Random(0)
    rows = [alternating(n), *(rng.choices(["true", "false"], k=n) for _ in range(500))]
    return {"cases.csv": "".join(",".join(row) + "\n" for row in rows)}


JOBS = [
    Job("network: a chain of N, `P(*)`", 1_000, lambda n: network(chain(n), "P(*)")),
    Job(
        "network: N observed children of one parent",
        1_000,
        lambda n: network(children(n), "P(Class)", evidence=alternating(n)),
    ),
    Job("network: a noisy-OR with N causes, `P(*)`", 200, noisy_or),
    Job("network: two variables of N states", 100, many_states),
    Job(
        "network: N queries on a chain of N",
        300,
        lambda n: network(chain(n), *(f"P(X{i})" for i in range(n))),
    ),
    Job("joint: a table of N cells", 2_000, joint_table),
    Job(
        "network: a chain of N, `MAP(*)` in fractions",
        200,
        lambda n: network(chain(n), "MAP(*)"),
        "solve model.yaml --json --fractions",
        "model.solve_all(fractions=True)",
    ),
    Job(
        "network: a chain of N, symbolic",
        200,
        lambda n: network(chain(n, "a"), f"P(X{n - 1})", parameters={"a": 0.3}),
        "solve model.yaml --json --method symbolic",
        "model.solve_all(method='symbolic')",
    ),
    Job(
        "network: a noisy-OR with N causes, Gibbs",
        50,
        noisy_or,
        "solve model.yaml --json --sampler gibbs --samples 9000",
        "model.solve_all(sampler='gibbs', samples=9000)",
    ),
    Job(
        "`score`: 500 rows of N children",
        200,
        lambda n: network(children(n), "P(Class)"),
        "score model.yaml cases.csv -o scores.csv",
        "model.score('cases.csv')",
        cases,
    ),
]
