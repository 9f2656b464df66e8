"""The work that one question may take. It is counted and not timed, so it always ends the same."""

from collections.abc import Iterator
from contextlib import contextmanager

from uncertc.runtime import limits


class Spent(Exception):
    """The work has run out. Its text completes "This cannot be certified, because ..."."""

    def __str__(self) -> str:
        return f"that takes more than the limit of {limits.CERTIFYING_OPERATIONS:,} operations"


class Effort:
    """The unit is an operation on two intervals. Other work counts by how long it takes."""

    def __init__(self) -> None:
        self.left = limits.CERTIFYING_OPERATIONS

    def spend(self, operations: int) -> None:
        """Before the work. What is not affordable is not done, and so costs nothing."""
        if operations > self.left:
            raise Spent
        self.left -= operations

    @contextmanager
    def share(self, share: float) -> Iterator[None]:
        """A block that may take only this much of what is left."""
        reserve = int(self.left * (1 - share))
        self.left -= reserve
        try:
            yield
        finally:
            self.left += reserve
