"""Writing a file whole or not at all."""

import errno
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from uncertc.runtime.errors import Place, UncertcError, UsageError

STANDARD_OUTPUT = "/dev/stdout"
GRACE = 3  # seconds in which a signal lets the work that has a draft tidy up
_ENDING = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def write_whole(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Text goes as UTF-8."""
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    with writing_whole(path) as file:
        file.write(data)


@contextmanager
def writing_whole(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that gets its name only if the block ends well.

    A file that is there keeps its permissions, and a link stays a link.
    """
    with _reported(path):
        if (target := _replaceable(path)) is None:
            with Path(path).open("ab") as file:
                yield file
            return
        with _removed_afterwards(target.with_name(f".{os.urandom(8).hex()}.tmp")) as draft:
            with draft.open("xb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)


def require_output(out: str | None, *inputs: str | None) -> None:
    """Refuse before the work an output that would be refused after it."""
    require_apart(out, *inputs)
    if out is not None:
        with _reported(out):
            _replaceable(out)


def require_apart(out: str | None, *inputs: str | None) -> None:
    """Refuse an output that would take the place of what it is made from."""
    for source in filter(None, inputs):
        with suppress(OSError, ValueError):
            if out and os.path.isfile(source) and os.path.samefile(out, source):
                raise UsageError.of("bad-option", f"The output would overwrite {source}.")


def _replaceable(path: str | os.PathLike[str]) -> Path | None:
    """The file behind any links, or None for a stream. It raises if that cannot be written."""
    if "\0" in (name := os.fspath(path)):
        raise OSError("embedded null byte")
    if not os.path.basename(name) or os.path.isdir(name):
        raise _system_error(errno.EISDIR)
    is_open = os.path.abspath(name).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    if is_open or (os.path.exists(name) and not os.path.isfile(name)):
        return None
    target = Path(os.path.realpath(name))
    os.stat(os.path.join(target.parent, os.curdir))  # it must be there, and be a folder
    # A rename would replace even a file that is read-only.
    if not all(os.access(each, os.W_OK) for each in (target.parent, target) if each.exists()):
        raise _system_error(errno.EACCES)
    return target


def _system_error(number: int) -> OSError:
    return OSError(number, os.strerror(number))


@contextmanager
def _reported(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except (OSError, UnicodeEncodeError) as error:
        message = f"The file cannot be written: {getattr(error, 'strerror', None) or error}."
        raise UncertcError.of("unwritable-file", message, Place(os.fspath(path))) from None


@contextmanager
def _removed_afterwards(draft: Path) -> Iterator[Path]:
    """A signal that would end the process on the spot first unwinds the block, and then does."""
    received: list[int] = []

    def remove() -> None:
        with suppress(OSError):
            draft.unlink()

    def unwind(number: int, _: Any) -> None:
        if not received:
            received.append(number)
            remove()
            sys.unraisablehook = lambda _: None  # a callback from C may be what is interrupted
            threading.Timer(GRACE, os._exit, [128 + number]).start()
            raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()
    taken = [each for each in _ENDING if is_main and signal.getsignal(each) is signal.SIG_DFL]
    try:
        for each in taken:
            signal.signal(each, unwind)
        yield draft
    finally:
        remove()
        for each in taken:
            signal.signal(each, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
