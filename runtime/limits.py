"""Every limit on size, in one place. docs/limits.md states them for users."""

import math
from contextlib import suppress
from pathlib import Path

from uncertc.runtime.errors import NoAnswerError

FILE_CHARACTERS = 256 << 20
NESTING = 100
DOCUMENT_VALUES = 50_000_000  # with aliases expanded
ALIASED_ENTRIES = 2_000_000  # mapping entries that merge keys may copy
NUMBER_CHARACTERS = 4_000
NUMBER_BITS = 200_000
PARENTS = 60
TABLE_CELLS = 1 << 25
ANSWER_CELLS = 1 << 20
FACT_ATOMS = 1 << 16
FACT_CELLS = 1 << 23  # facts times (joint states plus facts)
SIMPLEX_OPERATIONS = 20_000_000  # on rationals, for one bound
EXACT_OPERATIONS = 100_000_000  # multiply-adds over rationals or polynomials
CIRCUIT_TERMS = 4_000_000  # beyond this the dense plan is run, so it refuses nothing
CIRCUIT_BYTES = 600_000_000  # what numba and the largest take; under a lower limit none is built
SLICED_HOURS = 24  # on one core, as estimated, for a plan that does not fit in memory
FORMULA_TERMS = 2_000  # in one cell, expanded
COMPARED_TERMS = 5_000  # in the polynomials behind a symbolic MAP or independence
NAMED_SUBEXPRESSIONS = 200_000
SYMBOLIC_OPERATIONS = 2_000_000  # on formulas, for certainty, belief and fuzzy answers
SYMBOLIC_PIECES = 500
BOUNDING_OPERATIONS = 2_000_000  # on intervals, for one end of a range or the roots of one formula
COVERING_STEPS = 50_000  # points and resultants, for a range over pieces
DEVIATIONS = 10_000_000  # between a reading and a mean
STEPS = 100_000_000
SYMBOLIC_STEPS = 2_000
SEQUENCE_DRAWS = 20_000_000_000  # samples times steps times variables
UNROLLED_VARIABLES = 200_000
PINNED_PASSES = 5_000  # over the steps, for one P(X@t)
LINE_CHARACTERS = 1 << 20  # in what `track` reads
SKIPPED_STEPS = 10_000  # by `track`: each is worked through, so a slip in `step` would stall it
LINES_ABOVE = 100  # of titles and comments, before the search for a header ends
FOCAL_SETS = 2_000_000  # at any stage of a combination
FOCAL_PAIRS = 200_000_000  # intersections in one combination
EXTENSIONS = 10_000
CANDIDATE_EXTENSIONS = 50_000
SAT_CONFLICTS = 1_000_000  # in one proof
REPORTED_ERRORS = 100

# A plan smaller than this runs without asking the system what is free.
UNCHECKED_BYTES = 128 << 20
_UNITS = (1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1, "bytes")


def plan_memory() -> int:
    """The bytes that a plan may use: half of what is available to this process."""
    import psutil

    available = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # psutil does not see a container's cap
        available = min(available, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return available // 2


def exceeded(need: int, memory: int | None) -> int | None:
    """The limit on memory, if `need` is above it. `memory` is the user's own."""
    if memory is None and need > UNCHECKED_BYTES:
        memory = plan_memory()
    return memory if memory is not None and need > memory else None


def allows_circuits(memory: int | None) -> bool:
    return memory is None or memory >= CIRCUIT_BYTES


def counted(count: int) -> str:
    """A count of any size, in a few characters."""
    return f"{count:,}" if count < 10**15 else f"about 10^{math.log10(count):.0f}"


def in_bytes(size: float) -> str:
    if size >= 10**15:
        return f"{counted(int(size))} bytes"
    unit, name = next(pair for pair in _UNITS if size >= pair[0] or pair[0] == 1)
    return f"{size / unit:,.1f}".removesuffix(".0") + f" {name}"


def allowance(limit: int, memory: int | None) -> str:
    source = "half of what is available" if memory is None else "what --memory allows"
    return f"may use {in_bytes(limit)}, which is {source}"


def require_memory(
    need: int, memory: int | None = None, advice: str = "Ask about fewer steps, or use `track`."
) -> None:
    """For the arrays that grow with the steps of a sequence."""
    if limit := exceeded(need, memory):
        message = f"This takes {in_bytes(need)} of memory, and {allowance(limit, memory)}. {advice}"
        raise NoAnswerError.of("too-large", message)
