"""python -m fuzz TARGET [--seconds N] [--folder DIR] [--replay FILE...]"""

# ruff: noqa: T201

import argparse
import os
import re
import resource
import signal
import sys
import time
import traceback
import warnings
from collections import deque
from pathlib import Path
from random import Random
from tempfile import mkdtemp

import atheris

ROOT = Path(__file__).parent.parent
PATIENCE = 10  # CPU seconds for one input, which leaves room to compile a kernel
MEMORY = 4 << 30  # of address space
LONGEST = 40_000  # bytes


def modules_in(folder: str) -> list[str]:
    paths = (path.relative_to(ROOT).with_suffix("") for path in ROOT.glob(f"{folder}/**/*.py"))
    return [".".join(("uncertc", *path.parts)).removesuffix(".__init__") for path in paths]


class Hang(BaseException):
    """Not an Exception, so that nothing under test catches it."""


def _give_up(*_: object) -> None:
    raise Hang


def attempt(run, text: str, scratch: Path) -> BaseException | str:
    """The failure, or else how the input ended."""
    from uncertc import UncertcError

    signal.setitimer(signal.ITIMER_PROF, PATIENCE)
    try:
        run(text, scratch)
    except UncertcError as error:
        return error if isinstance(error.__context__, MemoryError) else "refused"
    except (Exception, Hang) as error:
        return error
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return "answered"


def name_of(failure: BaseException) -> str:
    """Failures of one type in one function of ours count as one."""
    frames = traceback.extract_tb(failure.__traceback__)
    own = [frame for frame in frames if "/uncertc/" in frame.filename]
    place = f"{Path(own[-1].filename).stem}.{own[-1].name}" if own else str(failure.args[:1])
    return re.sub(r"[^\w.]+", "-", f"{type(failure).__name__} {place}").strip("-")


def fuzz(name: str, target, seconds: float, folder: Path, scratch: Path) -> None:
    from fuzz.mutation import Mutator

    corpus, findings = folder / "corpus", folder / "findings"
    for made in (corpus, findings):
        made.mkdir(parents=True, exist_ok=True)
    seeds = list(target.seeds(scratch))
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed.encode())
    mutator, shortest = Mutator(seeds), dict[str, int]()
    counts, start = {"answered": 0, "refused": 0, "failed": 0}, time.process_time()

    answered = deque(seeds, maxlen=2_000)

    def mutate(data: bytes, size: int, seed: int) -> bytes:
        random = Random(seed)
        if (move := random.random()) < 0.05:
            return atheris.Mutate(data, size)
        text = data.decode(errors="ignore")
        if move > 0.4:  # most of libFuzzer's own corpus is refused early
            text = random.choice(seeds if move > 0.8 else answered)
        return mutator.mutate(text, random).encode()[:size]

    def run(data: bytes) -> None:
        outcome = attempt(target.run, text := data.decode(errors="ignore"), scratch)
        if outcome == "answered" and len(text) < LONGEST // 10:
            answered.append(text)
        counts[outcome if isinstance(outcome, str) else "failed"] += 1
        if not isinstance(outcome, str) and len(data) < shortest.get(key := name_of(outcome), 1e9):
            shortest[key] = len(data)
            (findings / f"{key}.input").write_bytes(data)
            trace = "".join(traceback.format_exception(outcome, limit=-12))
            (findings / f"{key}.txt").write_text(trace, "utf-8", "backslashreplace")
        if (spent := time.process_time() - start) > seconds:
            print(f"{name}: {spent:.0f} CPU s, {sum(counts.values())} runs, {counts}", end=", ")
            print(f"{len(shortest)} findings", *sorted(shortest), sep="\n  ", flush=True)
            os._exit(bool(shortest))  # libFuzzer can stop only by wall time or by count

    flags = [f"-max_len={LONGEST}", "-len_control=0", f"-artifact_prefix={findings}/"]
    flags += ["-timeout=3600", "-rss_limit_mb=0", "-report_slow_units=3600"]
    atheris.Setup([sys.argv[0], str(corpus), *flags], run, custom_mutator=mutate)
    atheris.Fuzz()


def main() -> None:
    with atheris.instrument_imports(include=["uncertc"], exclude=modules_in("runtime")):
        for module in modules_in("compiler"):
            __import__(module)
    from fuzz.targets import TARGETS

    parser = argparse.ArgumentParser(prog="python -m fuzz")
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=600, help="of CPU time")
    parser.add_argument("--folder", type=Path, default=ROOT / "build/fuzz")
    parser.add_argument("--replay", type=Path, nargs="+", help="run these inputs once each")
    given = parser.parse_args()
    target, folder = TARGETS[given.target], given.folder / given.target
    folder.mkdir(parents=True, exist_ok=True)
    scratch = Path(mkdtemp(prefix="scratch-", dir=folder))
    warnings.simplefilter("error")
    signal.signal(signal.SIGPROF, _give_up)
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    if not given.replay:
        fuzz(given.target, target, given.seconds, folder, scratch)
    for path in given.replay:
        outcome = attempt(target.run, path.read_bytes().decode(errors="ignore"), scratch)
        print(f"{path}: {outcome if isinstance(outcome, str) else 'failed'}", flush=True)
        if not isinstance(outcome, str):
            traceback.print_exception(outcome, limit=-6)


main()
