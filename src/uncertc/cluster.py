"""Work on several machines, through dask.distributed."""

import atexit
import logging
import os
import pickle
import re
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache
from importlib import import_module
from importlib.util import find_spec
from multiprocessing import resource_tracker
from typing import Any, TypeVar

import uncertc
from uncertc.compiler.document import quoted
from uncertc.runtime.errors import UncertcError, UsageError
from uncertc.runtime.workers import Cluster, cores

T = TypeVar("T")

LOCAL = "local"
PATIENCE = 60  # seconds without any worker, before a job is given up
JOBS_A_THREAD = 2  # in flight, so that no worker waits for the network
_INLINE_BYTES = 1 << 20  # what jobs share goes with each of them, unless it is larger
_ADDRESS = re.compile(r"(?:(?:tcp|tls)://)?(?:[\w.-]+|\[[0-9a-fA-F:]+\]):[0-9]{1,5}")
_LOOPBACK = "127.0.0.1"


def cluster_for(given: Any) -> Cluster:
    """From an address, `local` or a dask client. Nothing is contacted before it is needed."""
    if hasattr(given, "scheduler_info") and hasattr(given, "submit"):
        return Dask(given)
    if hasattr(given, "map"):
        own: Cluster = given
        return own
    if not isinstance(given, str) or (given != LOCAL and not _ADDRESS.fullmatch(given)):
        form = "a scheduler's address, such as tcp://10.0.0.1:8786, or `local`"
        raise UsageError.of("bad-option", f"--cluster takes {form}, not {quoted(str(given))}.")
    if find_spec("distributed") is None:
        message = "--cluster needs dask. Install it with: pip install 'uncertc[cluster]'"
        raise UsageError.of("bad-option", message)
    return _at(given, os.getpid())


@cache
def _at(address: str, process: int) -> "Dask":
    """One connection for all the calls of a process."""
    atexit.register((cluster := Dask(address)).close)
    return cluster


class Dask:
    """A job whose worker is lost runs again on another."""

    def __init__(self, given: Any) -> None:
        self._address = given if isinstance(given, str) else None
        self._client = None if self._address else given
        self._own, self._lock = ExitStack(), threading.Lock()

    def map(self, work: Callable[[Any, Any], T], shared: Any, jobs: Iterable[Any]) -> Iterator[T]:
        """`work(shared, job)` for each job, in order. Only a few are taken from `jobs` ahead."""
        client, pending = self.client(), deque[Any]()
        token, common = os.urandom(16).hex(), _pickled((work, shared))
        try:
            if len(common) > _INLINE_BYTES:  # as a result, since dask cannot restore scattered data
                common = self._submit(client, bytes, common)
            room = JOBS_A_THREAD * self._threads(client)
            for job in jobs:
                call = uncertc.__version__, token, common, _pickled(job)
                pending.append(self._submit(client, _run, *call))
                while len(pending) >= room:
                    yield self._result(client, pending)
                    room = JOBS_A_THREAD * self._threads(client)
            while pending:
                yield self._result(client, pending)
        finally:
            for future in pending:
                future.release()

    def client(self) -> Any:
        with self._lock:
            if self._address and (self._client is None or self._client.status != "running"):
                self.close()
                self._client = self._connect(self._address)
            return self._client

    def close(self) -> None:
        """End the connection and the workers that were started here, if any were."""
        log = logging.getLogger("distributed.client")
        was, log.disabled = log.disabled, True  # it prints a traceback if it was reconnecting
        try:
            self._own.close()
        finally:
            log.disabled = was

    def _connect(self, address: str) -> Any:
        distributed = import_module("distributed")
        try:
            target = self._own.enter_context(_local()) if address == LOCAL else address
            self._own.callback((client := distributed.Client(target, set_as_default=False)).close)
        except (OSError, RuntimeError, ValueError, TypeError, OverflowError) as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            raise _failure(f"The cluster at {address} cannot be reached: {cause}.") from None
        return client

    def _submit(self, client: Any, function: Callable[..., Any], *arguments: Any) -> Any:
        with _explained(client), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # so that it can be run again
            return client.submit(function, *arguments, pure=False)

    def _result(self, client: Any, pending: deque[Any]) -> Any:
        with _explained(client):
            while True:
                try:
                    found = pending[0].result(timeout=min(PATIENCE, 5))
                    break
                except TimeoutError:
                    self._threads(client)
        pending.popleft()
        succeeded, value = pickle.loads(found)
        if not succeeded:
            raise value
        return value

    def _threads(self, client: Any) -> int:
        """Those of all workers. It waits for a first one."""
        deadline = time.monotonic() + PATIENCE
        with _explained(client):
            while not (threads := sum(client.nthreads().values())):
                if time.monotonic() > deadline:
                    raise _failure(f"The cluster has had no workers for {PATIENCE} seconds.")
                time.sleep(0.1)
        return int(threads)


@contextmanager
def _local() -> Iterator[Any]:
    """A process for each core. Nothing listens beyond this machine, and there is no dashboard."""
    distributed = import_module("distributed")
    unserved = {"dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"}
    routes: Any = {f"distributed.{part}.http.routes": [] for part in ("scheduler", "worker")}
    with import_module("dask").config.set(routes), _shielding_children():
        cluster = distributed.LocalCluster(
            n_workers=cores(),
            threads_per_worker=1,
            host=_LOOPBACK,
            dashboard_address=None,
            scheduler_kwargs=unserved,
            memory_limit=0,  # plans keep to `--memory`
            silence_logs=logging.CRITICAL,
        )
    with cluster:
        yield cluster


@contextmanager
def _shielding_children() -> Iterator[None]:
    """Ctrl-C reaches every process of a terminal. Workers inherit a mask, and end with this one."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # now, since starting it clears the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _explained(client: Any) -> Iterator[None]:
    distributed = import_module("distributed")
    try:
        yield
    except UncertcError:
        raise
    except distributed.KilledWorker:
        message = "Each worker that took one part of this job died, perhaps for want of memory."
        raise UncertcError.of("too-large", message) from None
    except (Exception, CancelledError) as error:
        cause = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
        if isinstance(error, OSError | CancelledError) or client.status != "running":
            raise _failure("The connection to the cluster was lost.") from None
        advice = f"The scheduler and every worker need uncertc {uncertc.__version__}."
        raise _failure(f"The cluster cannot run this job: {cause}. {advice}") from None


def _failure(message: str) -> UncertcError:
    return UncertcError.of("cluster-failed", message)


def _run(version: str, token: str, common: bytes, job: bytes) -> bytes:
    """On a worker. The job's own errors are returned, to tell them from those of the cluster."""
    if version != uncertc.__version__:
        raise RuntimeError(f"a worker has uncertc {uncertc.__version__}")
    if not (held := _held(token, threading.get_ident())):
        held += pickle.loads(common)
    work, shared = held
    try:
        outcome = True, work(shared, pickle.loads(job))
    except Exception as error:
        outcome = False, error
    return _pickled(outcome)


def _pickled(value: Any) -> bytes:
    """Unlike pickle, dask's own pickler takes lambdas too."""
    return bytes(import_module("cloudpickle").dumps(value))


@lru_cache(max(2 * cores(), 4))
def _held(token: str, thread: int) -> list[Any]:
    """What the jobs of one map share. Each thread has its own copy, with its own plans."""
    return []
