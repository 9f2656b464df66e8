"""Temporal models, Kalman filters, logs, tracking and fitting."""

import numpy as np

from benchmarks.growth.job import Job


def chain(states=2, **sections):
    """A walk on a ring, with a sensor that tells even states from odd ones."""
    names = [f"s{i}" for i in range(states)]
    moves = {name: {name: 0.7, names[i - 1]: 0.3} for i, name in enumerate(names)}
    hidden = {"states": names, "first": {"p": {"s0": 1}}, "given": ["previous.X"], "table": moves}
    sensor = {"given": ["X"], "table": [0.9 if i % 2 else 0.2 for i in range(states)]}
    return {"kind": "temporal", "variables": {"X": hidden, "Y": sensor}, **sections}


def seen(steps, seed=0):
    return (np.random.default_rng(seed).random(steps) < 0.5).tolist()


def sensors(count, steps=100):
    model = chain(evidence={f"Y{i}": seen(steps, i) for i in range(count)}, queries=["smooth(X)"])
    model["variables"] |= {f"Y{i}": {"given": ["X"], "table": [0.45, 0.55]} for i in range(count)}
    return model


def kalman(size, steps, query="smooth(x0)"):
    """Each part of the state leaks into the next, and every other one is read."""
    readings = np.random.default_rng(0).normal(size=(size, steps)).round(3).tolist()
    evidence = {f"y{i}": readings[i] for i in range(0, size, 2)}
    return {
        "kind": "kalman",
        "state": [f"x{i}" for i in range(size)],
        "sensors": list(evidence),
        "first": {"mean": [0] * size, "covariance": [10] * size},
        "transition": {
            "matrix": (np.eye(size) * 0.75 + np.eye(size, k=1) / 8).tolist(),
            "noise": [0.5] * size,
        },
        "observation": {"matrix": np.eye(size)[::2].tolist(), "noise": [2] * len(evidence)},
        "evidence": evidence,
        "queries": [query],
    }


def log(steps, length=None):
    """With `length`, as sequences of so many steps."""
    rows = (f"{t // (length or steps)},{y}" for t, y in enumerate(seen(steps)))
    return {"log.csv": "\n".join(["id,Y", *rows, ""])}


JOBS = [
    Job(
        "temporal: N steps in a log, `smooth`",
        30_000,
        lambda n: chain(queries=["smooth(X)"]),
        "solve model.yaml --data log.csv --json",
        "model.solve_all(data='log.csv')",
        log,
    ),
    Job(
        "temporal: N steps in the model, `MAP`",
        30_000,
        lambda n: chain(evidence={"Y": seen(n)}, queries=["MAP(*)"]),
    ),
    Job(
        "temporal: N states, four queries",
        100,
        lambda n: chain(
            n, evidence={"Y": seen(100)}, queries=["loglik()", "MAP(*)", "P(X@50)", "stationary(X)"]
        ),
    ),
    Job("temporal: N sensors", 50, sensors),
    Job(
        "temporal: N steps, in fractions",
        30,
        lambda n: chain(evidence={"Y": seen(n)}, queries=["smooth(X)"]),
        "solve model.yaml --json --fractions",
        "model.solve_all(fractions=True)",
    ),
    Job(
        "temporal: N steps, sampled",
        20,
        lambda n: chain(evidence={"Y": seen(n)}, queries=["filter(X)"]),
        "solve model.yaml --json --method sample --seed 0",
        "model.solve_all(method='sample', seed=0)",
    ),
    Job("kalman: N steps", 10_000, lambda n: kalman(4, n)),
    Job("kalman: N states", 10, lambda n: kalman(n, 100)),
    Job(
        "`fit`: N sequences, 20 iterations",
        3_000,
        lambda n: chain(),
        "fit model.yaml log.csv -o fitted.yaml --iterations 20",
        "model.fit('log.csv', iterations=20)",
        lambda n: log(10 * n, 10),
    ),
]
