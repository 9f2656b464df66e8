"""Peak memory and time of the whole command as the number of samples grows, on alarm.bif."""

import uncertc
from benchmarks.common import UNCERTC, cases, command, header, network_file, row

SAMPLES = (100_000, 1_000_000, 10_000_000)


def run():
    path = network_file("alarm")
    leaves = next(cases(uncertc.load(path)))
    observed = [part for item in leaves.items() for part in ("-e", "=".join(item))]
    header("Sampler", "Query", *(f"MB at {n:,}" for n in SAMPLES), f"Seconds at {SAMPLES[-1]:,}")
    for sampler, query, evidence in (
        ("forward", "P(*)", []),
        ("rejection", "P(*)", observed[:4]),
        ("weighting", "P(*)", observed),
        ("weighting", "MAP(*)", observed),
        ("gibbs", "P(*)", observed),
    ):
        call = [UNCERTC, "solve", path, "-q", query, "--sampler", sampler, "--seed", "1", *evidence]
        runs = [command(*call, "--samples", str(n)) for n in SAMPLES]
        row(sampler, f"`{query}`", *(peak / 1e6 for _, peak, _ in runs), runs[-1][0])
