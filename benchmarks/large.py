"""The whole `uncertc solve --json` command for `P(*)`, on the hardest networks."""

import json

import uncertc
from benchmarks.common import UNCERTC, cases, command, header, network_file, row

NETWORKS = ("link", "munin1", "munin3", "munin4", "diabetes", "mildew")


def run():
    header("Network", "Leaves observed, s", "GB", "No evidence, s", "GB")
    for name in NETWORKS:
        path = network_file(name)
        figures = []
        for evidence in (next(cases(uncertc.load(path))), {}):
            observed = [part for item in evidence.items() for part in ("-e", "=".join(item))]
            seconds, peak, output = command(UNCERTC, "solve", path, "--json", *observed)
            value = json.loads(output)["answers"][0]["value"]
            assert all(abs(sum(shares.values()) - 1) < 1e-9 for shares in value.values())
            figures += seconds, peak / 1e9
        row(name, *figures)
