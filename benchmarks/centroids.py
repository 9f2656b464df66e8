"""Fuzzy centroids, against C++ fuzzylite and against pyfuzzylite in an environment of its own."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import yaml

import uncertc
from benchmarks.common import header, peer_python, row, timed
from benchmarks.fuzzy_grids import fuzzy_grid

BATCH, SINGLES, ROUNDS = 20_000, 200, 7
HERE = Path(__file__).parent


def systems():
    stopping = yaml.safe_load(uncertc.examples()["stopping-distance"].read_text())
    return {
        "stopping distance": stopping,
        "25 rules, triangles": fuzzy_grid((5, 5), "triangle"),
        "25 rules, Gaussians": fuzzy_grid((5, 5), "gaussian"),
        "2,000 rules, triangles": fuzzy_grid((10, 8, 5, 5), "triangle"),
    }


def compiled_peer(folder):
    program = Path(folder, "peer")
    build = ["c++", "-O2", "-w", HERE / "fuzzylite_peer.cpp", "-o", program, "-lfuzzylite"]
    try:
        subprocess.run(build, check=True)
    except (OSError, subprocess.CalledProcessError):
        sys.exit("This benchmark needs a C++ compiler and fuzzylite (Debian: libfuzzylite-dev).")
    return program


def compare(name, document, program, python):
    """A row for single calls, and one for batches. Times are in µs for a case."""
    model, rng = uncertc.load({"uncertc": 1, **document}), np.random.default_rng(0)
    ((output, written),) = document["outputs"].items()
    query, length = f"crisp({output})", np.ptp(written["range"])
    fewer = 1 if len(document["rules"]) < 100 else 10

    def drawn():
        inputs = document["inputs"].items()
        return {x: rng.uniform(*v["range"], BATCH // fewer).round(4) for x, v in inputs}

    def batch(**options):
        seconds = min(timed(model.score, drawn(), query, **options)[0] for _ in range(ROUNDS))
        return seconds / (BATCH // fewer)

    columns = drawn()
    scored, table = model.score(columns, query)[output], np.column_stack(list(columns.values()))
    ours, alone = batch(), batch(threads=1)
    cases = [dict(zip(columns, case, strict=True)) for case in table[: SINGLES // fewer].tolist()]
    model.solve(query)
    seconds, exact = timed(lambda: [model.solve(query, case).value for case in cases])
    assert abs(scored[: len(cases)] - exact).max() < 1e-12 * length

    model.convert(fll := program.with_suffix(".fll"))
    lines = "\n".join(" ".join(map(str, case)) for case in table.tolist())
    printed = subprocess.check_output([program, fll], input=lines, text=True)
    native, *answers = map(float, printed.split())
    job = json.dumps({"document": document, "cases": cases, "exact": exact})
    printed = subprocess.check_output([python, HERE / "fuzzylite_peer.py"], input=job, text=True)
    grid, single, arrays, error = json.loads(printed)

    own = seconds / len(cases)
    singles = name, 1e6 * own, f"{grid:,}", 1e6 * single, single / own, f"{error:.0e}"
    batches = [name, 1e6 * ours, 1e6 * alone, 1e6 * native, native / ours, native / alone]
    batches += [f"{abs(scored - answers).max() / length:.0e}"]
    return singles, [*batches, 1e6 * arrays, arrays / ours, arrays / alone]


def run():
    with tempfile.TemporaryDirectory() as folder, peer_python("pyfuzzylite==8.0.6") as python:
        program = compiled_peer(folder)
        found = [compare(*system, program, python) for system in systems().items()]
    header(
        "System",
        "`score`, µs",
        "On one thread",
        "C++ fuzzylite, µs",
        "Ratio",
        "On one thread",
        "Its largest error",
        "pyfuzzylite, µs",
        "Ratio",
        "On one thread",
    )
    for _, batches in found:
        row(*batches)
    print()
    header("System", "`solve`, µs", "pyfuzzylite's grid", "Its µs", "Ratio", "Its largest error")
    for singles, _ in found:
        row(*singles)
