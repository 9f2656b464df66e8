"""The `uncertc` command. Nothing slow is imported before the process can be interrupted cleanly."""

import gc
import sys
from typing import Any

from uncertc.cli import process

CLOSED_PIPE = 141  # as a shell reports SIGPIPE


def main() -> None:
    process.prepare_streams()
    process.end_on_ctrl_c()
    gc.disable()  # what is imported is here to stay, so collections need not walk it
    from uncertc.cli.application import application

    app = application(*sys.argv[1:2])
    gc.freeze()
    gc.enable()
    try:
        app(prog_name="uncertc")
    except BrokenPipeError:
        sys.exit(CLOSED_PIPE)
    except SystemExit as ending:  # typer and rich end with 1 when they meet a closed pipe
        sys.exit(CLOSED_PIPE if isinstance(ending.__context__, BrokenPipeError) else ending.code)
    except OSError as error:  # reading has diagnostics of its own, so this is the output
        sys.exit(f"error: the output cannot be written: {error.strerror or error}.")
    finally:
        process.finish_output()
        gc.freeze()  # or the last collection would walk all of sympy, polars and numba


def __getattr__(name: str) -> Any:
    """`app` is the typer application with every command, for running it inside another process."""
    if name != "app":
        raise AttributeError(name)
    from uncertc.cli.application import application

    return application()
