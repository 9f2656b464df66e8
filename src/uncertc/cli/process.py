"""The command as a process: its signals and its standard streams."""

import faulthandler
import io
import os
import signal
import sys
from contextlib import suppress
from typing import Any


def end_on_ctrl_c() -> None:
    """At once, even inside a kernel or a library. `uncertc.files` holds it up to remove a draft."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler or os.getpid() == 1:
        return  # a background job ignores it, and a container's first process has no default action
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform != "win32":
        # polars takes SIGINT over on import, and passes it on to a handler but not to the default
        # action. This handler takes that action, and needs no turn of the interpreter to do so.
        faulthandler.register(signal.SIGINT, _nowhere(os.O_WRONLY), all_threads=False, chain=True)


def prepare_streams() -> None:
    """A stream that was closed fails when it is used, and no file can take its number."""
    if sys.stdin is None:
        sys.stdin = io.TextIOWrapper(io.FileIO(_nowhere(os.O_WRONLY)))
    if sys.stdout is None:
        sys.stdout = io.TextIOWrapper(io.FileIO(_nowhere(os.O_RDONLY), "w"))
    if sys.stderr is None or not sys.stderr.isatty():
        number = sys.stderr.fileno() if sys.stderr else _nowhere(os.O_WRONLY)
        lossy = _Lossy(number, "w", closefd=False)
        sys.stderr = io.TextIOWrapper(lossy, sys.stdout.encoding, write_through=True)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def finish_output() -> None:
    """Output that failed has been reported. Python would try it again on the way out."""
    with suppress(OSError):
        sys.stdout.close()


class _Lossy(io.FileIO):
    """A warning that cannot be shown must not cost the answer, or change the exit status."""

    def write(self, data: Any) -> int:
        with suppress(OSError):
            super().write(data)
        return len(data)


def _nowhere(mode: int) -> int:
    return os.open(os.devnull, mode)
