"""The options that commands share, and reading them."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any, cast

import typer

import uncertc
from uncertc.cli.command import Group
from uncertc.cli.output import complain, tell
from uncertc.compiler.document import quoted
from uncertc.compiler.logs import Log
from uncertc.options import Options
from uncertc.report.json import decoded
from uncertc.runtime.answers import DEFAULT_SAMPLES
from uncertc.runtime.errors import Diagnostic, UsageError

_SYMBOLIC, _SAMPLING, _LARGE = "Symbolic answers", "Sampling", "Large jobs"


def argument(metavar: str, help: str) -> Any:
    return typer.Argument(metavar=metavar, help=help, show_default=False)


def option(usage: str, help: str, panel: str | None = None, **more: Any) -> Any:
    """`usage` is its spellings and then the name of any value, as in `--query -q QUERY`."""
    names = usage.split()
    metavar = None if names[-1].startswith("-") else names.pop()
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel=panel, **more)


def naming(usage: str, help: str, panel: str | None = None) -> Any:
    """An option that names parts of a model."""
    return option(usage, help, panel, parser=decoded)


ModelFile = Annotated[str, argument("MODEL", "A model: YAML, or another tool's format.")]
ModelFiles = Annotated[list[str], argument("MODEL...", "Models: YAML, or other tools' formats.")]
Queries = Annotated[
    list[str] | None,
    naming("--query -q QUERY", "Ask this, such as P(X), and not the file's queries. Repeatable."),
]
DataFile = Annotated[
    str | None, option("--data FILE", "A log with one step a row: CSV, TSV or Parquet.")
]
IdColumn = Annotated[
    str | None, naming("--id COLUMN", "The column that separates sequences; `id` by default.")
]
AsJson = Annotated[bool, option("--json", "Print JSON, for scripts.")]
Threads = Annotated[
    int | None, option("--threads N", "How many cores to use; all of them by default.", _LARGE)
]
Memory = Annotated[
    str | None,
    option(
        "--memory SIZE",
        "The most that a plan may use, such as 2GB; half of what is available by default.",
        _LARGE,
    ),
]


def _evidence(
    evidence: Annotated[
        list[str] | None,
        naming(
            "--evidence -e NAME=VALUE",
            "Observe a state or a number. NAME=a,b means either state or, in a model with steps, "
            "one a step. NAME=null retracts the file's evidence. Repeatable.",
        ),
    ] = None,
) -> dict[str, str]:
    return pairs(evidence, "-e")


def _values(
    assignments: Annotated[
        list[str] | None, naming("--set NAME=VALUE", "Give a parameter another value. Repeatable.")
    ] = None,
) -> dict[str, str]:
    return pairs(assignments, "--set")


def _sampling(
    samples: Annotated[
        str | None,
        option("--samples N", f"How many to draw; {DEFAULT_SAMPLES:,} by default.", _SAMPLING),
    ] = None,
    seed: Annotated[
        int | None, option("--seed N", "The same seed draws the same samples.", _SAMPLING)
    ] = None,
    sampler: Annotated[
        str | None,
        option(
            "--sampler NAME",
            "forward, rejection, weighting (the default under evidence) or gibbs.",
            _SAMPLING,
        ),
    ] = None,
) -> Options:
    count = None if samples is None else _count(samples)
    return Options(samples=count, seed=seed, sampler=cast(Any, sampler))


Evidence = Annotated[dict[str, str], Group(_evidence)]
Values = Annotated[dict[str, str], Group(_values)]
Sampling = Annotated[Options, Group(_sampling)]


def _solving(
    *,
    method: Annotated[
        str | None, option("--method -m METHOD", "exact (the default), symbolic or sample.")
    ] = None,
    values: Values,
    free: Annotated[
        list[str] | None,
        naming("--free NAME", "Keep only these parameters as symbols, as in a,b.", _SYMBOLIC),
    ] = None,
    fractions: Annotated[
        bool, option("--fractions", "Fix all parameters, and give exact numbers.", _SYMBOLIC)
    ] = False,
    sampling: Sampling,
    threads: Threads = None,
    memory: Memory = None,
    cluster: Annotated[
        str | None,
        option(
            "--cluster ADDRESS",
            "Spread the work over this dask scheduler's workers; `local` starts some here.",
            _LARGE,
        ),
    ] = None,
) -> Options:
    if cluster:  # after Ctrl-C, Python's own helper would list each lock that it tidies away
        os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    return sampling | Options(
        method=cast(Any, method),
        set=values,
        free=[name.strip() for listed in free or () for name in listed.split(",")],
        fractions=fractions,
        threads=threads,
        memory=memory,
        cluster=cluster,
        announce=tell,
    )


Solving = Annotated[Options, Group(_solving)]


def _count(text: str) -> int:
    """A whole number, which may be written 1e6 or 100_000."""
    with suppress(ValueError):
        if float(text).is_integer():
            return int(float(text))
    raise UsageError.of("bad-option", f"--samples takes a whole number, not {quoted(text)}.")


def pairs(arguments: Sequence[str] | None, option: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for argument in arguments or ():
        name, _, value = (part.strip() for part in argument.partition("="))
        if not name or not value or name.endswith("!"):
            raise UsageError.of("bad-option", f"{option} takes NAME=VALUE, not {quoted(argument)}.")
        if found.setdefault(name, value) != value:
            raise UsageError.of("bad-option", f"{option} gives {quoted(name)} two values.")
    return found


def loaded(path: str, data: str | None) -> tuple[uncertc.Model, Log | None, list[Diagnostic]]:
    """A model, its log if there is one, and the warnings about both, which are shown at once."""
    model = uncertc.load(path)
    complain(model.warnings, "warning")
    if data is None:
        return model, None, [*model.warnings]
    log = model.read_data(data)
    complain(log.warnings, "warning")
    return model, log, [*model.warnings, *log.warnings]
