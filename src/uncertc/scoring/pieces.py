"""A table in pieces, each of which is scored on its own: here, or by the workers of a cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from uncertc.compiler.pipeline import compile_document
from uncertc.model import Model
from uncertc.runtime.errors import Diagnostic, Place
from uncertc.runtime.tables import Array
from uncertc.scoring.arrays import column_of
from uncertc.scoring.job import Job, Request
from uncertc.scoring.scorer import Batch
from uncertc.scoring.sequences import sequence_numbers

PIECE_CELLS = 1 << 22  # of answers
FIRST_ROWS = 16  # they show how many answers a row has, and whether they come one by one
FEWEST_ROWS, PIECES = 512, 64
_UNKNOWN_WIDTH = 256


class Piece(NamedTuple):
    """Consecutive rows, with the whole of any sequence that they are in."""

    size: int
    columns: Mapping[int, Any]  # by position in the table
    faults: Mapping[int, Diagnostic]  # by row
    total: int  # about how many rows the table has

    def part(self, start: int, stop: int) -> "Piece":
        columns = {p: getattr(c, "iloc", c)[start:stop] for p, c in self.columns.items()}
        faults = {row - start: fault for row, fault in self.faults.items() if start <= row < stop}
        return Piece(stop - start, columns, faults, self.total)


def scored(
    job: Job, blocks: Iterator[Piece], advance: Callable[[float], None] | None = None
) -> Iterator[tuple[Piece, Batch]]:
    """The blocks, of which there is at least one, in pieces of a good size and in order."""
    block = next(blocks)
    first = next(_split(job, block, FIRST_ROWS))
    ((_, batch),) = _each(job, [first], advance)
    yield first, batch
    width = sum(len(answers.columns) or _UNKNOWN_WIDTH for answers in batch.answers)
    remote = job.request.settings.cluster is not None

    def rows(total: int) -> int:
        """Pieces for a fast path are the same everywhere, so that even its rounding is."""
        most = PIECE_CELLS // (width + 4) + 1
        if not batch.slow:
            return min(most, max(total // PIECES, FEWEST_ROWS))
        return min(most, total // PIECES + 1) if remote else most  # equal rows are solved once

    rest = (each for each in chain([block.part(first.size, block.size)], blocks) if each.size)
    pieces = (piece for each in rest for piece in _split(job, each, rows(each.total)))
    yield from _each(job, pieces, advance)


def safe_cuts(firsts: Array, lasts: Array) -> Array:
    """The rows before which no sequence is open, from the first and the last row of each."""
    order = np.argsort(firsts)
    firsts, reach = firsts[order], np.maximum.accumulate(lasts[order])
    return firsts[1:][firsts[1:] > reach[:-1]]


def _split(job: Job, block: Piece, rows: int) -> Iterator[Piece]:
    one_sequence = job.stepwise and job.id is None
    starts = np.arange(rows, 0 if one_sequence else block.size, rows)
    if job.id is not None and len(starts):
        numbers = sequence_numbers(column_of(block.columns[job.id], Place()))
        found, firsts = np.unique(numbers, return_index=True)
        lasts = block.size - 1 - np.unique(numbers[::-1], return_index=True)[1]
        cuts = safe_cuts(firsts[found >= 0], lasts[found >= 0])
        after = np.searchsorted(cuts, starts)
        starts = np.unique(cuts[after[after < len(cuts)]])
    return (block.part(*span) for span in pairwise([0, *map(int, starts), block.size]))


def _each(
    job: Job, pieces: Iterable[Piece], advance: Callable[[float], None] | None
) -> Iterator[tuple[Piece, Batch]]:
    """Only the pieces that are being worked on are held."""
    if (cluster := job.request.settings.cluster) is None:
        yield from ((piece, _score(job, piece, advance)) for piece in pieces)
        return
    waiting = deque[Piece]()

    def needed() -> Iterator[Piece]:
        for piece in pieces:
            waiting.append(piece)
            yield piece._replace(columns={p: piece.columns[p] for p in job.positions.values()})

    for batch in cluster.map(_score_remotely, _Recipe(job.request, job.header), needed()):
        yield waiting.popleft(), batch


def _score(job: Job, piece: Piece, advance: Callable[[float], None] | None) -> Batch:
    batch = Batch(piece.size, piece.total)
    batch.advance = advance
    for row, fault in piece.faults.items():
        batch.reasons.add([row], fault)
    job.score(batch, piece.columns)
    batch.advance = None  # so that it can be pickled
    return batch


class _Recipe:
    """A job as plain data. A worker compiles the model for itself, once."""

    def __init__(self, request: Request, header: Sequence[str]) -> None:
        own = request.compiled.queries
        self.document, self.header, self.id = request.compiled.document, header, request.id
        self.queries = [
            next((i for i, each in enumerate(own) if each is query), query.text)
            for query, _ in request.queries
        ]
        self.evidence, self.options = request.evidence, request.options.copy()
        self.options.update({"cluster": None, "announce": None})
        self.options["threads"] = request.settings.threads or 1  # a worker has a job on each core

    @cached_property
    def job(self) -> Job:
        model = Model(compile_document(self.document))
        queries = [model.queries[q] if isinstance(q, int) else q for q in self.queries]
        request = model.score_request(queries, self.evidence, self.id, self.options)
        return Job(request, self.header, lambda _: Place())


def _score_remotely(recipe: _Recipe, piece: Piece) -> Batch:
    return _score(recipe.job, piece, None)
