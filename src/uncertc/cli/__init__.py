"""The `uncertc` command."""

import gc
import io
import sys

from uncertc.cli.commands import app


def main() -> None:
    gc.freeze()  # the imports are here to stay, so collections need not walk them
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    app(prog_name="uncertc")
