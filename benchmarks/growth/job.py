"""A job that can be made at any size, and how it is measured."""

import os
import shlex
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks.common import UNCERTC, command

# Loading is timed with the call. Importing uncertc itself is not.
_PYTHON = """
import sys, time, uncertc.model
start = time.perf_counter()
model = uncertc.load("model.yaml")
{}
print(time.perf_counter() - start)
"""


class Job(NamedTuple):
    name: str  # says what N counts
    size: int  # the usual N
    model: Callable[[int], dict]  # saved as model.yaml
    command: str = "solve model.yaml --json"
    python: str = "model.solve_all()"  # the same job, given `model`
    files: Callable[[int], dict[str, str]] = lambda n: {}  # more inputs, by name


class Measured(NamedTuple):
    command_seconds: float
    command_bytes: int
    python_seconds: float
    python_bytes: int


def measure(job, size):
    """`{n}` in the command or the statement stands for the size."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        document = {"uncertc": 1, **job.model(size)}
        text = yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False, width=10**6)
        for name, content in {"model.yaml": text, **job.files(size)}.items():
            Path(name).write_text(content, "utf-8")
        arguments, statement = (s.replace("{n}", str(size)) for s in (job.command, job.python))
        arguments, _, fed = arguments.partition(" < ")
        with open(fed or os.devnull) as stdin:
            seconds, peak, _ = command(UNCERTC, *shlex.split(arguments), stdin=stdin)
        _, python_peak, printed = command(sys.executable, "-c", _PYTHON.format(statement))
    return Measured(seconds, peak, float(printed.split()[-1]), python_peak)
