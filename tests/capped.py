"""Running the command in a process of its own, under a cap on memory and on time."""

import subprocess
import sys

import pytest

BYTES = 1_000_000_000
SECONDS = 20  # of the processor, so that a busy machine fails no test

_LAUNCHER = f"""
import resource
resource.setrlimit(resource.RLIMIT_DATA, ({BYTES}, {BYTES}))
resource.setrlimit(resource.RLIMIT_CPU, ({SECONDS}, {SECONDS}))
from uncertc.cli import main
main()
"""


def capped(*arguments, **keywords):
    pytest.importorskip("resource", reason="this system has no caps to set")
    command = [sys.executable, "-c", _LAUNCHER, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **keywords)
