"""Each kind, method and command at a usual size and at ten times that."""

from importlib import import_module

from benchmarks.common import header, row
from benchmarks.growth.job import measure

AREAS = (
    "reading",
    "networks",
    "decisions",
    "sequences",
    "rules",
    "fuzzy",
    "queries",
    "commands",
    "converting",
)


def run(areas=AREAS):
    header(
        "Job", "N", "Command, s", "at 10 N", "MB", "at 10 N", "Python, s", "at 10 N", "MB at 10 N"
    )
    for area in areas:
        for job in import_module(f"benchmarks.growth.{area}").JOBS:
            usual, large = measure(job, job.size), measure(job, 10 * job.size)
            row(
                job.name,
                f"{job.size:,}",
                *(each.command_seconds for each in (usual, large)),
                *(each.command_bytes / 1e6 for each in (usual, large)),
                *(each.python_seconds for each in (usual, large)),
                large.python_bytes / 1e6,
            )
