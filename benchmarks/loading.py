"""`uncertc.load` of munin written as YAML, checks included, against `yaml.load` in C alone."""

import statistics
import tempfile
from itertools import product
from pathlib import Path

import yaml

import uncertc
from benchmarks.common import header, network_file, row, timed

RUNS = 5


def as_yaml(model, spelling):
    variables = model.variables
    lines = ["uncertc: 1", "kind: network", "variables:"]
    for name, variable in variables.items():
        lines += [f"  {name}:", f"    states: [{', '.join(variable.states)}]"]
        rows = model.table(name).reshape(-1, len(variable.states)).tolist()
        cells = [dict(zip(variable.states, (f"{p:.8g}" for p in r), strict=True)) for r in rows]
        written = [f"[{', '.join(r.values())}]" for r in cells]
        if spelling == "keyed sparse mappings":
            written = [
                "{" + ", ".join(f"{s}: {p}" for s, p in r.items() if p != "0") + "}" for r in cells
            ]
        if not (parents := model.parents(name)):
            lines.append(f"    p: {written[0]}")
            continue
        lines += [f"    given: [{', '.join(parents)}]", "    table:"]
        keys = product(*(variables[parent].states for parent in parents))
        leads = ("-" if spelling == "plain lists" else f"{', '.join(key)}:" for key in keys)
        lines += [f"      {lead} {text}" for lead, text in zip(leads, written, strict=True)]
    return "\n".join(lines) + "\n"


def run():
    original = uncertc.load(network_file("munin"))
    header("Rows written as", "KB", "uncertc.load, s", "yaml.load, s", "Times faster")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "munin.yaml")
        for spelling in ("plain lists", "keyed lists", "keyed sparse mappings"):
            path.write_text(as_yaml(original, spelling))
            times = [
                (
                    timed(uncertc.load, path)[0],
                    timed(yaml.load, path.read_text(), yaml.CSafeLoader)[0],
                )
                for _ in range(RUNS)
            ]
            model = uncertc.load(path)
            assert all(
                abs(model.table(v) - original.table(v)).max() < 1e-7 for v in model.variables
            )
            ours, theirs = (statistics.median(column) for column in zip(*times, strict=True))
            row(spelling, path.stat().st_size / 1e3, ours, theirs, theirs / ours)
