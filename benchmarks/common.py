"""The networks, the workload, and ways to time things and print them."""

import gzip
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import numpy as np

UNCERTC = str(Path(sys.executable).with_name("uncertc"))


def network_file(name):
    """A network of the bnlearn repository, from the installed pgmpy, which is not imported."""
    return Path(find_spec("pgmpy").origin).parent / "utils" / "example_models" / f"{name}.bif.gz"


@contextmanager
def unzipped(name):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{name}.bif")
        path.write_bytes(gzip.decompress(network_file(name).read_bytes()))
        yield str(path)


def columns(model, count, seed):
    """A list of state names for every leaf, from forward samples."""
    rng, variables, drawn = np.random.default_rng(seed), model.variables, {}
    parents = {name: model.parents(name) for name in variables}
    for name in (model.runtime.names[v] for v in model.runtime.order):
        rows = np.cumsum(model.table(name), axis=-1)[tuple(drawn[p] for p in parents[name])]
        drawn[name] = (rows <= rng.random((count, 1)) * rows[..., -1:]).sum(axis=1)
    inner = {parent for listed in parents.values() for parent in listed}
    leaves = (variable for name, variable in variables.items() if name not in inner)
    return {leaf.name: np.array(leaf.states, object)[drawn[leaf.name]].tolist() for leaf in leaves}


def cases(model, seed=0):
    """Endless evidence: every leaf, at forward-sampled states."""
    for block in itertools.count():
        drawn = columns(model, 1_000, [seed, block])
        yield from (
            dict(zip(drawn, case, strict=True)) for case in zip(*drawn.values(), strict=True)
        )


@contextmanager
def peer_python(requirement, version=None):
    """A Python with a peer that cannot share our environment."""
    base = shutil.which(f"python{version}") if version else sys.executable
    if base is None:
        sys.exit(f"This benchmark needs python{version} on the PATH, for {requirement}.")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([base, "-m", "venv", folder], check=True)
        python = Path(folder, "Scripts" if sys.platform == "win32" else "bin", "python")
        install = [python, "-m", "pip", "install", "-q", requirement]
        subprocess.run(install, check=True, capture_output=True)
        yield python


def timed(function, *args, **keywords):
    start = time.perf_counter()
    result = function(*args, **keywords)
    return time.perf_counter() - start, result


def command(*argv, stdin=None):
    """Seconds, peak resident bytes and output of a process that has to succeed."""
    # A child's peak starts at its parent's size, so a small Python process stands between.
    launcher = (
        "import os, subprocess, sys, time; start = time.perf_counter(); "
        "_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0); "
        "print(f'\\n{time.perf_counter() - start} {usage.ru_maxrss}'); sys.exit(bool(status))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-S", "-c", launcher, *map(os.fspath, argv)], text=True, stdin=stdin
    )
    output, _, figures = printed.rstrip().rpartition("\n")
    seconds, peak = figures.split()
    return float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024), output


def header(*columns):
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    shown = [
        f"{c:,.0f}"
        if isinstance(c, float) and c >= 100
        else f"{c:.3g}"
        if isinstance(c, float)
        else str(c)
        for c in cells
    ]
    print("| " + " | ".join(shown) + " |", flush=True)
