"""The options of a call, checked and turned into the runtime's settings."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from typing import Any, TypedDict, get_args

from uncertc.compiler.document import Node, from_python, quoted
from uncertc.compiler.names import unknown
from uncertc.compiler.parameters import rebind, settable
from uncertc.runtime.answers import DEFAULT_SAMPLES, Method, Sampler, Settings
from uncertc.runtime.errors import UsageError
from uncertc.runtime.parameters import Binding

_SIZE = re.compile(r"(?i) *([0-9]{1,18}(?:\.[0-9]+)?) *([kmgt]?)(i?)(b?) *")


class Options(TypedDict, total=False):
    """The keywords of `Model.solve`: one for each option of `uncertc solve`."""

    method: Method | None
    set: Mapping[Any, Any] | None
    data: Any
    free: Any
    fractions: bool
    samples: int | None
    seed: int | None
    sampler: Sampler | None
    threads: int | None
    memory: int | str | None  # bytes, or text such as 500MB
    cluster: Any  # a scheduler's address, "local", or a dask client
    announce: Callable[[str], None] | None  # is told of long work; by default it is logged


def settings_for(binding: Binding, options: Options, logged: Mapping[str, str]) -> Settings:
    """`logged` has the values that a log gives to parameters, and `set` overrides those."""
    for name in options.keys() - Options.__annotations__.keys():
        require_choice(name, "an option", Options.__annotations__)
    values, free = options.get("set"), _names(options.get("free"))
    if not isinstance(values, Mapping | None):
        raise _wrong("set takes a mapping from parameters to numbers.")
    assigned = from_python(values or {}, "set")
    method = _method(options, symbolic=bool(free or options.get("fractions")))
    sampling, means = _sampling(options), _means(options)
    if free and options.get("fractions"):
        raise _wrong("--fractions fixes every parameter, so it cannot go with --free.")
    assigned.value = {**logged, **assigned.value}
    if both := [name for name in free if name in assigned]:
        source = " by the log" * (both[0] in logged)
        raise _wrong(f"{both[0]} cannot be both set{source} and free.")
    if assigned.value:
        binding = rebind(binding, assigned)
    for name in free:
        settable(Node(name, step="free"), binding.parameters)
    if method != "symbolic" or options.get("fractions"):
        return Settings(method, binding, (), *sampling, **means)
    open_ = (n for n, p in binding.parameters.items() if not p.derived and n not in assigned)
    symbols = tuple(name for name in open_ if not free or name in free)
    return Settings(method, binding, symbols, **means)


def _names(free: Any) -> list[str]:
    """One or several parameters, each by its name or its sympy symbol."""
    if free is None:
        return []
    return list(
        map(str, [free] if isinstance(free, str) or not isinstance(free, Iterable) else free)
    )


def seeded(options: Options, seed: int | None = None) -> Options:
    """With one seed for all the queries of a job, by default a new one."""
    if options.get("seed") is not None:
        return options
    return options | Options(seed=_fresh_seed() if seed is None else seed)


def log_notice(text: str) -> None:
    """Unless logging is set up otherwise, it goes to standard error."""
    import logging

    logging.getLogger("uncertc").warning("%s", text)


def _fresh_seed() -> int:
    return int.from_bytes(os.urandom(4))


def _method(options: Options, symbolic: bool) -> Method:
    drawn = options.get("samples") is not None or options.get("sampler") is not None
    method = options.get("method") or ("symbolic" if symbolic else "sample" if drawn else "exact")
    require_choice(method, "a method", get_args(Method))
    if symbolic and method != "symbolic":
        raise _wrong(f"--free and --fractions belong to the symbolic method, not to {method}.")
    return method


def _sampling(options: Options) -> tuple[int, int, Sampler | None]:
    samples, seed, sampler = options.get("samples"), options.get("seed"), options.get("sampler")
    if sampler is not None:
        require_choice(sampler, "a sampler", get_args(Sampler))
    _require_whole("samples", samples, 1)
    _require_whole("seed", seed, 0)
    seed = _fresh_seed() if seed is None else int(seed)
    return int(samples or DEFAULT_SAMPLES), seed, sampler


def _means(options: Options) -> dict[str, Any]:
    """What the work may use. None of it changes an answer."""
    threads, memory, cluster = options.get("threads"), options.get("memory"), options.get("cluster")
    _require_whole("threads", threads, 1)
    if cluster is not None:
        from uncertc.cluster import cluster_for

        cluster = cluster_for(cluster)
    return {
        "threads": threads and int(threads),
        "memory": None if memory is None else _bytes(memory),
        "cluster": cluster,
        "announce": options.get("announce", log_notice),
    }


def _bytes(size: int | str) -> int:
    """Text needs a unit, since `--memory 8` could mean anything."""
    found = int(size) if isinstance(size, Integral | float) and abs(size) < 1e30 else 0
    if isinstance(size, str) and (match := _SIZE.fullmatch(size)) and (match[2] or match[4]):
        power = " kmgt".index(match[2].lower() or " ")
        found = int(float(match[1]) * (1024 if match[3] else 1000) ** power)
    if found < 1:
        raise _wrong(f"--memory takes a size such as 500MB or 2GB, not {quoted(str(size))}.")
    return found


def _require_whole(name: str, value: object, least: int) -> None:
    if value is not None and (not isinstance(value, Integral) or int(value) < least):
        raise _wrong(f"--{name} must be a whole number, at least {least}.")


def require_choice(value: object, what: str, choices: Iterable[str]) -> None:
    if value not in list(choices):
        raise UsageError(
            *unknown(Node(None), str(value), what, choices, code="bad-option").diagnostics
        )


def _wrong(message: str) -> UsageError:
    return UsageError.of("bad-option", message)
