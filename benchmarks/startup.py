"""A cold `uncertc solve` of the alarm model, against importing the libraries that it uses."""

import statistics
import subprocess
import sys

import uncertc
from benchmarks.common import UNCERTC, command, header, row

RUNS = 21


def run():
    solve = [UNCERTC, "solve", str(uncertc.examples()["alarm"])]
    imports = [sys.executable, "-c", "import numpy, yaml, jsonschema, typer, rich, lark"]
    times = [(command(*solve)[0], command(*imports)[0]) for _ in range(RUNS)]
    ours, floor = (statistics.median(column) for column in zip(*times, strict=True))
    trace = subprocess.run(
        [sys.executable, "-X", "importtime", *solve], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in trace.stderr.splitlines()}
    assert "numpy" in loaded
    header("uncertc solve, ms", "Imports alone, ms", "Ratio", "Imports sympy or numba")
    row(1000 * ours, 1000 * floor, ours / floor, "yes" if loaded & {"sympy", "numba"} else "no")
