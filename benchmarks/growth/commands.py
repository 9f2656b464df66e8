"""The commands that write more than an answer, and those that read many rows."""

import yaml

from benchmarks.growth import sequences
from benchmarks.growth.job import Job
from benchmarks.growth.networks import chain, network


def ends(n, first=0.3):
    return network(chain(n, first), f"P(X0 | X{n - 1})")


def edited(n):
    """With a new number in every tenth table."""
    model = ends(n, 0.4)
    for i in range(10, n, 10):
        model["variables"][f"X{i}"]["table"] = [0.8, 0.2]
    return {"new.yaml": yaml.safe_dump({"uncertc": 1, **model}, sort_keys=False)}


def cases(n):
    rows = "".join(f"{i},{i % 3 == 0},{i % 5 == 0}\n" for i in range(n))
    return {"cases.csv": f"case,X3,X7\n{rows}"}


JOBS = [
    Job(
        "`explain`: a chain of N",
        1_000,
        ends,
        "explain model.yaml",
        "model.explain(model.queries[0]).text()",
    ),
    Job("HTML report: a chain of N", 300, ends, "explain model.yaml -o out.html", "model.report()"),
    Job(
        "`draw`: a chain of N",
        300,
        ends,
        "draw model.yaml -o out.svg",
        "model.draw().save('out.svg')",
    ),
    Job(
        "`diff`: a chain of N, with N/10 changes",
        500,
        ends,
        "diff model.yaml new.yaml --tolerance 1",
        "model.diff(uncertc.load('new.yaml'))",
        edited,
    ),
    Job(
        "`score`: N rows",
        300_000,
        lambda n: network(chain(10), "P(X0)"),
        "score model.yaml cases.csv -o out.csv",
        "model.score('cases.csv', output='out.csv')",
        cases,
    ),
    Job(
        "`track`: N lines",
        1_000,
        lambda n: sequences.chain(),
        "track model.yaml --json < log.csv",
        "t = model.track(); any(t.step({'Y': i % 3 == 0}) is None for i in range({n}))",
        sequences.log,
    ),
]
