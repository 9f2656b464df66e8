"""`uncertc fit`."""

import sys
import time
from collections.abc import Iterable
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any

from uncertc.cli import arguments as arg
from uncertc.cli.command import command
from uncertc.cli.output import complain, note, say, tell
from uncertc.files import require_output
from uncertc.report import json
from uncertc.report.terminal.style import printable
from uncertc.runtime.errors import Diagnostic

if TYPE_CHECKING:
    from uncertc.fitting import Fit, Progress

LIVE_SECONDS, LOGGED_SECONDS = 0.1, 5.0  # between reports of progress
_EM = "EM, for empty cells and hidden variables"


@command(
    "uncertc fit alarm.yaml calls.csv -o fitted.yaml",
    "uncertc fit umbrella.yaml days.csv --id office --prior 0.5 -o fitted.yaml",
)
def fit(
    *,
    path: arg.ModelFile,
    data: Annotated[str, arg.argument("DATA", "CSV, TSV or Parquet, with one case or step a row.")],
    out: Annotated[str, arg.option("--output -o OUT", "The model file to write.")],
    prior: Annotated[
        float, arg.option("--prior COUNT", "Add this to the count of every cell.")
    ] = 1.0,
    id_column: arg.IdColumn = None,
    shared: Annotated[
        bool, arg.option("--shared", "Keep a table's row that covers several cases as one row.")
    ] = False,
    skip_bad_rows: Annotated[
        bool, arg.option("--skip-bad-rows", "Warn of bad rows of DATA, and fit the others.")
    ] = False,
    values: arg.Values,
    as_json: arg.AsJson = False,
    iterations: Annotated[
        int, arg.option("--iterations N", "The most iterations from one start.", _EM)
    ] = 500,
    tolerance: Annotated[
        float,
        arg.option("--tolerance GAIN", "Stop at this gain in log-likelihood for each row.", _EM),
    ] = 1e-8,
    restarts: Annotated[
        int | None,
        arg.option(
            "--restarts N",
            "Random starts to try too; by default 4 if hidden states start out alike.",
            _EM,
        ),
    ] = None,
    seed: Annotated[int, arg.option("--seed N", "Chooses the random starts.", _EM)] = 0,
    threads: arg.Threads = None,
    memory: arg.Memory = None,
) -> None:
    """Learn a model's tables from a table of cases."""
    require_output(out, path)
    model, _, cautions = arg.loaded(path, None)
    with closing(_Status()) as status:
        found = model.fit(
            data,
            out,
            prior=prior,
            id=id_column,
            shared=shared,
            skip_bad_rows=skip_bad_rows,
            iterations=iterations,
            tolerance=tolerance,
            restarts=restarts,
            seed=seed,
            set=values,
            threads=threads,
            memory=memory,
            progress=status.show,
            warn=status.warn,
        )
    note(found.notes)
    if not as_json:
        say(_summary(found, out))
        return
    fields: dict[str, Any] = {k: v for k, v in vars(found).items() if k != "model"}
    fields["kept"] = [each._asdict() for each in found.kept]
    fields["warnings"] = json.diagnostics([*cautions, *found.warnings])
    say(json.document(kind=model.kind, file=json.decoded(out), **fields))


def _summary(found: "Fit", out: str) -> str:
    data = _counted(found.rows, "row")
    if found.sequences is not None:
        data += f" in {_counted(found.sequences, 'sequence')}"
    how, steps = "counts", _counted(found.iterations, "iteration")
    if found.method == "em":
        how = f"EM, which converged in {steps}"
        if not found.converged:
            how = f"EM, which did NOT converge in {steps}; raise --iterations"
        how += f" (the best of {found.starts:,} starts)" * (found.starts > 1)
    return (
        f"Fitted {_counted(len(found.fitted), 'table')} to {data}, and wrote {printable(out)}.\n"
        f"method          {how}\n"
        f"prior           Dirichlet, adding {found.prior:g} to the count of each cell\n"
        f"log-likelihood  {found.loglik:,.4f}"
    )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


class _Status:
    """Progress on standard error: one line that a terminal rewrites, or a line now and then."""

    def __init__(self) -> None:
        self._live, self._shown, self._last = sys.stderr.isatty(), 0, time.monotonic()

    def show(self, now: "Progress") -> None:
        if time.monotonic() - self._last < (LIVE_SECONDS if self._live else LOGGED_SECONDS):
            return
        text, self._last = f"{_counted(now.rows, 'row')} read", time.monotonic()
        if now.start:
            start = f"start {now.start} of {now.starts}, " * (now.starts > 1)
            text = f"EM: {start}iteration {now.iteration:,}, log-likelihood {now.loglik:,.4f}"
        self.close()
        tell(text, end="" if self._live else "\n")
        self._shown = len(text) * self._live

    def warn(self, found: Iterable[Diagnostic]) -> None:
        self.close()
        complain(found, "warning")

    def close(self) -> None:
        if self._shown:
            tell(f"\r{' ' * self._shown}", end="\r")
        self._shown = 0
