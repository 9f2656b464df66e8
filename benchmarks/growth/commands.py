"""The front door: many queries, much evidence and many parameters, on models that are cheap."""

from benchmarks.growth.job import Job


def coins(n):
    variables = {f"X{i}": {"p": f"p{i}"} for i in range(n)}
    parameters = {f"p{i}": 0.25 for i in range(n)}
    return {"kind": "network", "parameters": parameters, "variables": variables}


def cases(n):
    """One question under each of two pieces of evidence, again and again."""
    asked = [
        {"ask": "P(X0 = true)", "evidence": {"X1": i % 2 == 0}, "expect": 0.25} for i in range(n)
    ]
    return coins(2) | {"queries": asked}


def observed(n):
    return coins(n) | {"evidence": {f"X{i}": True for i in range(1, n)}, "queries": ["P(X0)"]}


JOBS = [
    Job("Queries in a file, solved", 1000, cases),
    Job("Queries in a file, tested", 1000, cases, "test model.yaml", "model.test()"),
    Job(
        "Queries in a file, as fractions",
        300,
        cases,
        "solve model.yaml --fractions",
        "model.solve_all(fractions=True)",
    ),
    Job(
        "Queries in a file, sampled",
        200,
        cases,
        "solve model.yaml --samples 100",
        "model.solve_all(samples=100)",
    ),
    Job("Pieces of evidence", 1000, observed),
    Job(
        "Parameters, checked with one set",
        1000,
        coins,
        "check model.yaml --set p0=0.5",
        "model.check(set={'p0': 0.5}); [model.parents(name) for name in model.variables]",
    ),
]
