"""Run every benchmark, or those named, and print Markdown tables."""

import argparse
import os
import platform
from importlib import import_module, metadata

BENCHMARKS = (
    "posteriors",
    "circuits",
    "best",
    "files",
    "slices",
    "sensitivity",
    "information",
    "fitting",
    "explaining",
    "exports",
    "fuzzy_exports",
    "large",
    "startup",
    "loading",
    "symbolic",
    "sampling",
    "beliefs",
    "centroids",
    "decisions",
    "temporal",
    "kalman",
    "growth",
)
PACKAGES = ("uncertc", "numpy", "sympy", "python-flint", "pyyaml", "pyagrum", "pgmpy")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
names = parser.parse_args().names or BENCHMARKS
if unknown := set(names) - set(BENCHMARKS):
    parser.error(f"no benchmark is called {unknown.pop()}")

versions = ", ".join(f"{name} {metadata.version(name)}" for name in PACKAGES)
print(
    f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores; {versions}"
)
for name in names:
    module = import_module(f"benchmarks.{name}")
    print(f"\n## {name}\n\n{module.__doc__}\n", flush=True)
    module.run()
