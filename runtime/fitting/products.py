"""The product of some factors for many rows side by side: in doubles, or else in logarithms."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from uncertc.runtime.answers import Settings
from uncertc.runtime.batches.runners import LANE_CELLS, MOST_LANES
from uncertc.runtime.discrete.readings import log_constant
from uncertc.runtime.fitting.records import Records
from uncertc.runtime.fitting.tally import FARTHEST, Tally
from uncertc.runtime.fitting.unknowns import Estimate, Term, Unknowns
from uncertc.runtime.plan.adjoints import Differentiated
from uncertc.runtime.plan.arithmetic import Floats, Product
from uncertc.runtime.plan.contraction import Factor
from uncertc.runtime.plan.lanes import Lanes
from uncertc.runtime.plan.plan import Plan
from uncertc.runtime.plan.tree import Prices
from uncertc.runtime.tables import Array, Table, joint_state
from uncertc.runtime.workers import spread

FEWEST_LANES = 8
STEP_CELLS = 2048  # for each step of a long plan, or else its calls would outweigh its sums
# Lanes pay for every multiply-add, and nothing for a matrix. A plan is run many times.
SIDE_BY_SIDE = Prices(cell=2.0, matrix=0.0, operation=1.0, passes=3000)


class LogLanes(Lanes):
    def lift(self, table: Table) -> Array:
        return self.packed(np.log(self.unpacked(super().lift(table))))

    def product(self, left: tuple[int, ...], right: tuple[int, ...]) -> Product:
        return self._in_logarithms

    def _in_logarithms(self, left: Array, right: Array) -> Array:
        a, b = self.unpacked(left)[..., None, :], self.unpacked(right)[..., None, :, :, :]
        terms = (a[..., k, :, :] + b[..., k, :, :] for k in range(left.shape[-1]))
        return self.packed(reduce(np.logaddexp, terms))


class _Supplied(Differentiated):
    """Each run supplies every factor, laid out as the plan reads it."""

    def __init__(self, plan: Plan, count: int, leaves: list[int]) -> None:
        factors = [Factor(layout.variables, None) for layout in plan.layouts[:count]]
        super().__init__(factors, plan.sizes, (), plan=plan)
        self.leaves, self.cost = leaves, plan.cost(backward=bool(leaves))


class Given(NamedTuple):
    """All that a run reads. A message has logarithms, with a row for each row of the records."""

    records: Records
    estimate: Estimate
    messages: Mapping[int, Array]


class _Feed(NamedTuple):
    term: Term
    by: tuple[int, ...]  # the variables that are sliced out
    positions: Array  # with a column for each of their joint states
    shape: tuple[int, ...]


class Products:
    """`certain` variables have a state in every row, and all others but `keep` are summed out."""

    _mostly_faint = False  # then a tally does not try doubles first

    def __init__(
        self,
        unknowns: Unknowns,
        settings: Settings,
        terms: Sequence[Term],
        sizes: Sequence[int],
        certain: Collection[int],
        keep: Sequence[int] = (),
        counting: bool = False,
    ) -> None:
        self.unknowns, self.sizes = unknowns, sizes
        self.threads, self.memory = settings.threads, settings.memory
        used = {v for term in terms for v in term.scope}
        terms = [*terms, *(evidence(v, sizes) for v in keep if v not in used)]
        scopes = [[v for v in term.scope if v not in certain] for term in terms]
        plan = Plan(scopes, sizes, keep, SIDE_BY_SIDE)
        self._feeds = [self._feed(t, plan.layouts[i].variables) for i, t in enumerate(terms)]
        counted = [i for i, t in enumerate(terms) if counting and t.kind in ("table", "normal")]
        self._plan = _Supplied(plan, len(terms), counted)
        self._ones = len(terms) - len([v for v in keep if v not in used])
        self.width = plan.layouts[-1].cells
        room = min(
            max(LANE_CELLS, STEP_CELLS * self._plan.cost.steps), (self.memory or 1 << 62) // 16
        )
        fitting = min(max(1, room // self._plan.cost.peak_cells), MOST_LANES)
        self._most = 1 << fitting.bit_length() - 1
        self._lanes: dict[tuple[bool, int], Lanes] = {}

    def logs(self, given: Given, rows: Array) -> Array:
        """For each of `rows`, the logarithms of its table over `keep`."""
        parts = _parts(len(rows), self._most)
        found = spread(lambda part: self._run(given, rows[part], None), parts, self.threads)
        return np.concatenate([np.zeros((0, self.width)), *found])

    def tally(self, given: Given, rows: Array, masses: Array) -> Tally:
        """The expected statistics, if each row occurs so often with each joint state of `keep`."""
        return self._summed(partial(self._of_part, given), rows, masses, self._most)

    def inputs(self, records: Records) -> list[Array]:
        """The columns by which one row's part in a tally can differ from another's."""
        assert records.informed is not None
        feeds = self._feeds[: self._ones]
        read = {feed.term.variable for feed in feeds if feed.term.kind in ("evidence", "normal")}
        read.update(*(feed.by for feed in feeds))
        counted = {feeds[leaf].term.variable for leaf in self._plan.leaves}
        return [*(records.columns[v] for v in sorted(read)), *records.informed[sorted(counted)]]

    def _feed(self, term: Term, rest: tuple[int, ...]) -> _Feed:
        by, shape = tuple(v for v in term.scope if v not in rest), [self.sizes[v] for v in rest]
        index = term.positions.transpose([term.scope.index(v) for v in (*rest, *by)])
        return _Feed(term, by, index.reshape(math.prod(shape), -1), tuple(shape))

    def _index(self, feed: _Feed, columns: "Taken") -> Array:
        """The positions of a factor's entries, with a column for each row or one for all."""
        by, positions = feed.by, feed.positions
        return positions.take(joint_state(by, columns, self.sizes), axis=1) if by else positions

    def _summed(
        self, work: Callable[[Array, Array], Tally], rows: Array, masses: Array, size: int
    ) -> Tally:
        whole, parts = Tally(self.unknowns), _parts(len(rows), size)
        for start in range(0, len(parts), 64):  # so that few tallies are held at once
            some = parts[start : start + 64]
            for own in spread(lambda part: work(rows[part], masses[part]), some, self.threads):
                whole.include(own)
        return whole

    def _of_part(self, given: Given, rows: Array, masses: Array) -> Tally:
        found = Tally(self.unknowns)
        for part in _parts(len(rows), self._most):
            logs = self._run(given, rows[part], (found, masses[part]), self._mostly_faint)
            found.loglik += float(logs[:, 0] @ masses[part, 0]) if self.width == 1 else 0
        return found

    @np.errstate(all="ignore")
    def _run(
        self, given: Given, rows: Array, into: tuple[Tally, Array] | None, faint: bool = False
    ) -> Array:
        """Rows that doubles cannot vouch for are run again as `faint`, in logarithms."""
        count = min(max(1 << (len(rows) - 1).bit_length(), FEWEST_LANES), self._most)
        made = (LogLanes if faint else Lanes)(Floats(self.unknowns.binding), count)
        lanes = self._lanes.setdefault((faint, count), made)
        padded = rows.take(np.arange(count), mode="clip")
        columns = Taken(given.records.columns, padded)
        indices = [self._index(feed, columns) for feed in self._feeds]
        shifts, values = np.zeros(count), []
        for leaf, index in enumerate(indices):
            own, is_log = self._values(leaf, index, given, columns)
            if is_log:
                shifts += (top := np.nan_to_num(own.max(axis=0), neginf=0))
                own = own - top if faint else np.exp(own - top)
            values.append(np.log(own) if faint and not is_log else own)
        supplied = [
            lanes.packed(np.broadcast_to(own, (len(own), count))).reshape(feed.shape)
            for own, feed in zip(values, self._feeds, strict=True)
        ]
        nodes = self._plan.forward(lanes, {}, supplied, into is not None, memory=self.memory)
        root = lanes.unpacked(nodes[-1].ravel())
        sound = faint | (root.min(axis=0) > Floats.TRUSTED_TOTAL)
        if into is not None:
            if faint:
                low = root[:, : len(rows)].min(axis=0) <= math.log(Floats.TRUSTED_TOTAL)
                into[0].faint += int(low.sum())
            masses = np.zeros(root.shape)
            masses[:, : len(rows)] = into[1].T * sound[: len(rows)]
            seed = np.where(masses > 0, np.log(masses) - root, -np.inf) if faint else masses / root
            seed = seed if faint else np.where(sound, seed, 0)
            adjoints = self._plan.adjoints(lanes, nodes, lanes.packed(seed))
            for leaf in self._plan.leaves:
                slope = lanes.unpacked(adjoints[leaf].ravel())
                shares = _shares(values[leaf] + slope, masses) if faint else values[leaf] * slope
                self._count(leaf, indices[leaf], shares, given.records, columns, into[0])
        logs: Array = ((root if faint else np.log(root)) + shifts).T[: len(rows)].copy()
        if len(again := np.flatnonzero(~sound[: len(rows)])):
            logs[again] = self._run(
                given, rows[again], into and (into[0], into[1][again]), faint=True
            )
        return logs

    def _count(
        self,
        leaf: int,
        index: Array,
        shares: Array,
        records: Records,
        taken: "Taken",
        into: Tally,
        masses: Array | float = 1.0,
    ) -> None:
        """`shares` are a factor's entries times their adjoints, with a column for each lane."""
        assert records.informed is not None
        term, by, _, _ = self._feeds[leaf]
        informed = records.informed[term.variable].take(taken.rows) * masses
        if term.kind == "normal":
            into.count(term, index, shares * informed, taken[term.variable])
        else:
            into.count(term, index, shares * informed if by else shares @ informed, None)

    def _values(
        self, leaf: int, index: Array, given: Given, columns: "Taken"
    ) -> tuple[Array, bool]:
        """A factor, with a column for each lane or one for all, and whether it is in logarithms."""
        (kind, v, _, _, span), (records, estimate, messages) = self._feeds[leaf].term, given
        if leaf >= self._ones:
            return np.ones(index.shape), False
        if kind == "message":
            return messages[v].take(columns.rows, axis=0).T.take(index[:, 0], axis=0), True
        if kind == "normal":
            x, sds = columns[v], estimate.sds[span].take(index)
            z = np.minimum(abs(x - estimate.means[span].take(index)) / sds, FARTHEST)
            logs = log_constant(1, symbolic=False) - np.log(sds) - z * z / 2
            return np.where(np.isnan(x), 0, logs), True
        if kind != "evidence":
            logs = estimate.logs[span]
            if logs.min(where=logs > -np.inf, initial=0) < math.log(Floats.TRUSTED_TOTAL):
                return logs.take(index), True
            return np.exp(logs).take(index), False
        codes, size = columns[v], self.sizes[v]
        allowed = ((codes == index) | (codes >= size)).astype(float)
        if v not in records.soft:
            return allowed, False
        weights = records.soft[v].take(codes.astype(int) - size - 1, axis=0, mode="clip").T
        return np.where(codes > size, weights, np.log(allowed)), True


def _shares(logs: Array, masses: Array) -> Array:
    """Scaled to each lane's mass, which the rounding of very large logarithms would miss."""
    weights = np.exp(logs - np.nan_to_num(logs.max(axis=0), neginf=0))
    return np.asarray(weights * masses.sum(axis=0) / np.maximum(weights.sum(axis=0), 1))


def _parts(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]


def evidence(v: int, sizes: Sequence[int]) -> Term:
    return Term("evidence", v, (v,), np.arange(sizes[v]))


def message(key: int, scope: Sequence[int], sizes: Sequence[int]) -> Term:
    shape = [sizes[v] for v in scope]
    return Term("message", key, tuple(scope), np.arange(math.prod(shape)).reshape(shape))


class Taken(dict[int, Any]):
    """Some rows of each column that is asked for, with codes wide enough for arithmetic."""

    def __init__(self, columns: Mapping[int, Array], rows: Array) -> None:
        self._columns, self.rows = columns, rows

    def __missing__(self, v: int) -> Array:
        cells = self._columns[v].take(self.rows)
        self[v] = cells = cells if cells.dtype == float else cells.astype(np.intp)
        return cells
