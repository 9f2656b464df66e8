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
    Job("N queries in a file", 1000, cases),
    Job(
        "N queries, in fractions",
        300,
        cases,
        "solve model.yaml --fractions",
        "model.solve_all(fractions=True)",
    ),
    Job(
        "N queries, sampled",
        200,
        cases,
        "solve model.yaml --samples 100",
        "model.solve_all(samples=100)",
    ),
    Job("N pieces of evidence", 1000, observed),
]
