"""A cold `uncertc solve` of small models, against importing the libraries that it uses."""

import statistics
import subprocess
import sys

import uncertc
from benchmarks.common import UNCERTC, command, header, row

MODELS, RUNS = ("alarm", "umbrella", "cart", "stopping-distance"), 21


def run():
    imports = [sys.executable, "-c", "import numpy, yaml, jsonschema_rs, typer, rich, lark"]
    header("Model", "uncertc solve, ms", "Imports alone, ms", "Ratio", "Imports sympy or numba")
    for name in MODELS:
        solve = [UNCERTC, "solve", str(uncertc.examples()[name])]
        times = [(command(*solve)[0], command(*imports)[0]) for _ in range(RUNS)]
        ours, floor = (statistics.median(column) for column in zip(*times, strict=True))
        trace = subprocess.run(
            [sys.executable, "-X", "importtime", *solve], capture_output=True, text=True
        )
        loaded = {line.rpartition("|")[2].strip() for line in trace.stderr.splitlines()}
        assert "numpy" in loaded
        heavy = "yes" if loaded & {"sympy", "numba"} else "no"
        row(name, 1000 * ours, 1000 * floor, ours / floor, heavy)
