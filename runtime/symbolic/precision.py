"""FLINT has one working precision for the whole process, so threads take turns at it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import flint

_TURN = threading.RLock()


@contextmanager
def working_bits(bits: int) -> Iterator[None]:
    with _TURN, flint.ctx.workprec(bits):
        yield
