"""The one way in which a hot loop is compiled. Importing this takes longer than a small job."""

import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered, so that they use vector instructions. Infinities and NaN keep their rules.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def kernel(function: F) -> F:
    """Keep a kernel's helpers in its own file: the cache does not notice a change to another."""
    njit: Any = numba.njit
    compiled = njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no cache folder can be written
        compiled._cache = cast(Any, _Cache)(function)  # `cache=True` has no say in the class
    return cast(F, compiled)


class _Cache(FunctionCache):
    """A cache that is damaged, unreadable or on a full disk costs only the time to compile."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        return self._tried(super().load_overload, sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        self._tried(super().save_overload, sig, data)

    def _tried(self, action: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return action(*arguments)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                cast(Any, self).flush()  # the index is saved first, and may now name older code
            return None


_call: Any = np.frompyfunc(operator.call, 1, 1)


@np.errstate(all="ignore", under="raise", over="raise")
def checked(run: Callable[[], T]) -> T:
    """`run()`, raising FloatingPointError if a kernel in it underflowed or overflowed.

    A kernel sets the processor's flags as any code does, and numpy reads them after each ufunc.
    """
    result: T = _call(run)
    return result
