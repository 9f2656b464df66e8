"""Gathering diagnostics, so that one run reports every error it can find."""

from collections.abc import Callable, Iterable
from types import TracebackType
from typing import TypeVar

from uncertc.runtime import limits
from uncertc.runtime.errors import Diagnostic, ModelError

S = TypeVar("S")
T = TypeVar("T")


class Problems:
    """`with problems:` records a ModelError and carries on after the block."""

    def __init__(self) -> None:
        self.errors: dict[Diagnostic, None] = {}
        self.warnings: dict[Diagnostic, None] = {}
        self.failures = 0  # blocks abandoned, including those whose cause was reported before

    def __enter__(self) -> None:
        if len(self.errors) >= limits.REPORTED_ERRORS:
            self.stop_if_any()

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> bool:
        if isinstance(error, ModelError):
            self.add(error)
        return isinstance(error, ModelError)

    def add(self, error: ModelError) -> None:
        self.failures += 1
        self.errors.update(dict.fromkeys(error.diagnostics))

    def warn(self, warning: ModelError) -> None:
        self.warnings.update(dict.fromkeys(warning.diagnostics))

    def stop_if_any(self) -> None:
        if self.failures:
            ordered = sorted(self.errors, key=lambda d: (d.line or 0, d.column or 0))
            raise ModelError(*ordered[: limits.REPORTED_ERRORS]) from None


def each(function: Callable[[S], T], items: Iterable[S]) -> list[T]:
    """`function` of every item, or one ModelError with the faults of all of them."""
    problems, results = Problems(), []
    for item in items:
        with problems:
            results.append(function(item))
    problems.stop_if_any()
    return results
