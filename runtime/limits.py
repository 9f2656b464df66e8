"""Every limit on size, in one place. docs/limits.md states them for users."""

import math
from contextlib import suppress
from pathlib import Path

from uncertc.runtime.errors import NoAnswerError

# Files
FILE_CHARACTERS = 64 << 20  # after unzipping
NESTING = 100
DOCUMENT_VALUES = 5_000_000  # with aliases expanded
ENTITY_CHARACTERS = 10_000_000  # what XML entities and default attributes may add
EXPRESSION_TOKENS = 500_000
NUMBER_CHARACTERS = 4_000
NUMBER_BITS = 200_000
BIT_OPERATIONS = 1_000_000_000_000  # in all of a model's arithmetic on long fractions
ROW_CHARACTERS = 4 << 20  # in one line of a table
LINES_ABOVE = 100  # of titles and comments, before the search for a header ends
LINE_CHARACTERS = 1 << 20  # in what `track` reads
EXPORTED_CELLS = 1 << 22  # in all, beyond those that the model writes out
REPORTED_ERRORS = 100

# Networks and facts
PARENTS = 60
TABLE_CELLS = 1 << 25  # in all the tables of a model
ANSWER_CELLS = 1 << 20
PLAN_CELLS = 10**21  # in one table of a plan, however it is sliced
SLICED_HOURS = 24  # on one core, as estimated, for a plan that does not fit in memory
CIRCUIT_TERMS = 4_000_000  # beyond this the dense plan is run, so it refuses nothing
CIRCUIT_BYTES = 600_000_000  # what numba and the largest take; under a lower limit none is built
DEVIATIONS = 10_000_000  # between a reading and a mean
UTILITY_BITS = 400  # between the largest and smallest sampled, so that doubles hold their squares
FACT_ATOMS = 1 << 16
FACT_CELLS = 1 << 23  # facts times (joint states plus facts)
SIMPLEX_OPERATIONS = 20_000_000  # on rationals, for one bound

# The symbolic method
EXACT_OPERATIONS = 100_000_000  # multiply-adds over rationals or polynomials
LONG_WORK = 400_000_000  # digits, over all multiply-adds that make a long number
ANSWER_DIGITS = 30_000_000
FORMULA_TERMS = 2_000  # in one cell, expanded
FORMULA_DEGREE = 100_000
COMPARED_TERMS = 5_000  # in the polynomials behind a symbolic MAP or independence
NAMED_SUBEXPRESSIONS = 200_000
NAMED_TERMS = 1_000_000  # in all the named subexpressions of an answer
SYMBOLIC_OPERATIONS = 2_000_000  # on formulas, for certainty, belief and fuzzy answers
SYMBOLIC_PIECES = 500
SQUARED_DEGREES = 200_000  # of all polynomials whose roots end pieces
CERTIFYING_OPERATIONS = 1_500_000  # for one range, threshold or switches, beyond its first formula

# Sequences
STEPS = 100_000_000
SEQUENCE_MINUTES = 60  # as estimated, for one exact query over many steps
SYMBOLIC_STEPS = 2_000
SEQUENCE_DRAWS = 20_000_000_000  # samples times steps times variables
UNROLLED_VARIABLES = 200_000
PINNED_PASSES = 5_000  # over the steps, for one P(X@t)
SKIPPED_STEPS = 10_000  # by `track`: each is worked through, so a slip in `step` would stall it

# Beliefs, fuzzy sets and defaults
FOCAL_SETS = 2_000_000  # at any stage of a combination
FOCAL_WORDS = 8_000_000  # of 64 bits, in those sets
FOCAL_PAIRS = 200_000_000  # intersections in one combination
LISTED_CHARACTERS = 200_000_000  # in the names of one m(*)
FORMULA_PIECES = 500  # of a fuzzy term's formula
FORMULA_TURNS = 100  # between two of those pieces
REPEATED_SETS = 8  # in a written integral, under a norm whose formula repeats its arguments
EXTENSIONS = 10_000
LISTED_CONCLUSIONS = 10_000_000  # in all the extensions of one answer
CANDIDATE_EXTENSIONS = 50_000
CHECKED_DEFAULTS = 5_000_000  # candidates times defaults, in one search
SAT_CONFLICTS = 200_000  # in one proof

# Pictures
UNASKED_MULTIPLY_ADDS = 20_000_000_000  # for the posteriors that a graph shows beside a query
CURVED_NUMBERS = 10_000  # in the answer that --over follows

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
