"""Work on several cores, or on several machines."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

T = TypeVar("T")


class Cluster(Protocol):
    def map(self, work: Callable[[Any, Any], T], shared: Any, jobs: Iterable[Any]) -> Iterator[T]:
        """`work(shared, job)` for each job, in order. All are pickled; a job may run twice."""


def cores() -> int:
    """Those that this process may use."""
    usable = getattr(os, "sched_getaffinity", None)
    return len(usable(0)) if usable else os.cpu_count() or 1


def spread(work: Callable[[Any], T], jobs: Sequence[Any], threads: int | None) -> list[T]:
    """For work that releases the interpreter. No thread outlives the call, so forks are safe."""
    if (count := min(threads or cores(), len(jobs))) <= 1:
        return list(map(work, jobs))
    return list(in_order(work, jobs, count))


def in_order(work: Callable[[Any], T], jobs: Iterable[Any], threads: int) -> Iterator[T]:
    """The same, with only a few results held at once."""
    from concurrent.futures import Future, ThreadPoolExecutor

    pool, pending = ThreadPoolExecutor(threads), deque[Future[T]]()
    try:
        for job in jobs:
            try:
                pending.append(pool.submit(work, job))
            except RuntimeError as error:  # there is no room for another thread's stack
                raise MemoryError from error
            if len(pending) > 4 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
