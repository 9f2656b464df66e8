"""Running a plan: forwards for a table, and back again for every marginal."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.formulas import ONE, ZERO
from uncertc.runtime.plan.arithmetic import Groups, Product, Semiring, Weights
from uncertc.runtime.plan.plan import GATHER_CELLS, WHAT_TO_TRY, Plan
from uncertc.runtime.plan.tree import DENSE, Prices
from uncertc.runtime.tables import Array, Table

Watch: TypeAlias = Callable[[int, Array], None]  # is shown the value of each node

_ZERO_AND_ONE = Table.of((ZERO, ONE))
SLACK = 1.25  # as measured: what the allocator and BLAS hold on to, beyond the arrays themselves


class Factor(NamedTuple):
    """A table with an axis for each variable of `scope`; without one, each run supplies it."""

    scope: tuple[int, ...]
    table: Table | None
    origin: Any = None  # what it stands for, in a derivation


class _Prepared(NamedTuple):
    """Everything about a run that depends on the arithmetic but not on the case."""

    arithmetic: Semiring
    zero: Array
    one: Array
    nodes: list[Any]
    sliced: list[tuple[int, Array, Callable[[Mapping[int, int]], Any]]]
    forward: list[tuple[int, int, int, Product, Callable[[Array], Array]]]
    backward: list[tuple[int, int, int, Callable[[Array], Array], Product | None, Product | None]]


class Contraction:
    """A plan with its factors. `observed` variables are sliced out, at states given to each run.

    It answers with a table over `keep`, or with the marginal of each of `marginals`. One that is
    `traced` is run with every node retained.
    """

    def __init__(
        self,
        factors: Sequence[Factor],
        sizes: Sequence[int],
        observed: Collection[int],
        keep: Sequence[int] = (),
        marginals: Sequence[int] = (),
        prices: Prices = DENSE,
        traced: bool = False,
        plan: Plan | None = None,
    ) -> None:
        self.factors, self.observed, self.marginals = factors, observed, marginals
        scopes = [[v for v in factor.scope if v not in observed] for factor in factors]
        self.plan, self.traced = plan or Plan(scopes, sizes, keep, prices), traced
        self.cost = self.plan.cost(bool(marginals), traced)
        self.groups = Groups.of([sizes[v] for v in marginals] or [self.plan.layouts[-1].cells])
        self.tables = [factor.table for factor in factors if factor.table is not None]
        self._supplied = [leaf for leaf, factor in enumerate(factors) if factor.table is None]
        self._prepared: dict[type, _Prepared] = {}
        self.slicings: dict[type, tuple[int, Any]] = {}  # the latest, with its limit on memory

    def __reduce__(self) -> tuple[Any, ...]:
        """Without what it has prepared, which holds closures."""
        given = self.factors, self.plan.sizes, self.observed, (), self.marginals
        return Contraction, (*given, DENSE, self.traced, self.plan)

    def need(self, arithmetic: Semiring) -> int:
        """The bytes that a run takes at its peak."""
        cells, indices = self._held
        return int(SLACK * (cells * arithmetic.cell_bytes + 8 * indices))

    def refusal(self, arithmetic: Semiring, memory: int | None = None) -> NoAnswerError | None:
        """Why this cannot be run whole over `arithmetic`, if it cannot."""
        if limit := limits.exceeded(need := self.need(arithmetic), memory):
            return too_large(need, self.cost.largest_cells, limits.allowance(limit, memory))
        if arithmetic.boxed and self.cost.multiply_adds > limits.EXACT_OPERATIONS:
            message = (
                f"The plan takes {self.cost.multiply_adds:,} multiply-adds, and the limit in "
                f"rational or symbolic arithmetic is {limits.EXACT_OPERATIONS:,}. "
                "Ask about fewer variables, or use --method exact."
            )
            return NoAnswerError.of("too-large", message)
        return None

    def weights(
        self,
        arithmetic: Semiring,
        states: Mapping[int, int],
        supplied: Sequence[Table] = (),
        watch: Watch | None = None,
        memory: int | None = None,
    ) -> Weights:
        """The flat table over `keep`, or the marginals end to end, unnormalised."""
        values = self.run(arithmetic, states, [arithmetic.lift(t) for t in supplied], watch, memory)
        return Weights(values, [*self.tables, *supplied] if supplied else self.tables)

    def run(
        self,
        arithmetic: Semiring,
        states: Mapping[int, int],
        supplied: Sequence[Array],
        watch: Watch | None = None,
        memory: int | None = None,
    ) -> Array:
        """The same, from factors that are lifted already. The result is watched as a last node."""
        nodes = self.forward(arithmetic, states, supplied, bool(self.marginals), watch, memory)
        result = self._backward(self._prepare(arithmetic), nodes) if self.marginals else nodes[-1]
        if watch:
            watch(len(nodes), result)
        return result

    def forward(
        self,
        arithmetic: Semiring,
        states: Mapping[int, int],
        supplied: Sequence[Array],
        retain: bool,
        watch: Watch | None = None,
        memory: int | None = None,
    ) -> list[Any]:
        """The value of the root, which is last, and with `retain` of every other node too."""
        if refusal := self.refusal(arithmetic, memory):
            raise refusal
        prepared = self._prepare(arithmetic)
        nodes = prepared.nodes.copy()
        for leaf, array, pick in prepared.sliced:
            nodes[leaf] = array[pick(states)]
        for leaf, array in zip(self._supplied, supplied, strict=True):
            array, seen = self._arrange(leaf, array)
            nodes[leaf] = array[tuple(states[v] for v in seen)] if seen else array
        if watch:
            for leaf in range(self.plan.leaves):
                watch(leaf, nodes[leaf])
        for node, left, right, product, move in prepared.forward:
            nodes[node] = move(product(nodes[left], nodes[right]))
            if watch:
                watch(node, nodes[node])
            if not retain:
                nodes[left] = nodes[right] = None
        return nodes

    def forget(self, arithmetic: Semiring) -> None:
        """Let go of an arithmetic that will not be run again."""
        self._prepared.pop(type(arithmetic), None)

    def _descend(
        self, prepared: _Prepared, nodes: list[Any], seed: Array, kept: Collection[int]
    ) -> list[Any]:
        """Reverse-mode differentiation. Inner nodes and adjoints are let go, unless `kept`."""
        adjoints: list[Any] = [None] * len(nodes)
        adjoints[-1] = seed
        for node, left, right, move, to_left, to_right in prepared.backward:
            adjoint = move(adjoints[node])
            if node not in kept:
                nodes[node] = adjoints[node] = None
            if to_left:
                adjoints[left] = to_left(adjoint, nodes[right].mT)
            if to_right:
                adjoints[right] = to_right(nodes[left].mT, adjoint)
        return adjoints

    def _backward(self, prepared: _Prepared, nodes: list[Any]) -> Array:
        """A node times its adjoint is its variables' joint weight."""
        sources, gathers, order = self._reads
        adjoints = self._descend(prepared, nodes, prepared.one, sources)
        inside = np.concatenate([*[nodes[n] for n in sources], prepared.zero], axis=None)
        outside = np.concatenate([*[adjoints[n] for n in sources], prepared.zero], axis=None)
        sums = []
        for index in gathers:
            rows, columns = inside.take(index), outside.take(index).mT
            sums.append(prepared.arithmetic.product(rows.shape, columns.shape)(rows, columns))
        return np.concatenate(sums, axis=None).take(order)

    @cached_property
    def _held(self) -> tuple[int, int]:
        """The numbers of a run with its tables and the reading of marginals, and its indices."""
        layouts = self.plan.layouts
        read = 4 * sum(layouts[self._sources[v]].cells for v in self.marginals)  # with padding
        moved = sum(cells for step in self.plan.steps if (cells := step.made.cells) <= GATHER_CELLS)
        tables = sum(table.layout.size for table in self.tables)
        return self.cost.peak_cells + tables + read, read + moved * (1 + bool(self.marginals))

    @cached_property
    def _sources(self) -> dict[int, int]:
        """The smallest node that has each variable."""
        layouts, smallest = self.plan.layouts, dict[int, int]()
        for node in sorted(range(len(layouts)), key=lambda n: (-layouts[n].cells, n)):
            smallest.update(dict.fromkeys(layouts[node].variables, node))
        return smallest

    @cached_property
    def _reads(self) -> tuple[dict[int, int], list[Array], Array]:
        """How to read all marginals in a few products, each from the smallest node that has it.

        The source nodes are laid end to end, at the offsets returned, and followed by a zero. A
        gather has a row of positions for each state, padded with that zero to a common length.
        """
        layouts, sizes = self.plan.layouts, self.plan.sizes
        offsets: dict[int, int] = {}
        end = 0
        rows: dict[int, list[Array]] = defaultdict(list)
        places: dict[int, list[int]] = defaultdict(list)
        for v, start in zip(self.marginals, self.groups.starts.tolist(), strict=True):
            layout = layouts[node := self._sources[v]]
            if node not in offsets:
                offsets[node], end = end, end + layout.cells
            positions = np.arange(layout.cells).reshape([sizes[u] for u in layout.variables])
            by_state = positions.swapaxes(0, layout.variables.index(v)).reshape(sizes[v], 1, -1)
            length = 4
            while length < by_state.shape[-1]:
                length *= 4
            padded = np.full((sizes[v], 1, length), -1)
            padded[..., : by_state.shape[-1]] = by_state + offsets[node]
            rows[length].append(padded)
            places[length] += range(start, start + sizes[v])
        order = np.argsort([place for group in places.values() for place in group])
        return offsets, [np.concatenate(group) for group in rows.values()], order

    def _arrange(self, leaf: int, array: Array) -> tuple[Array, list[int]]:
        """A factor as its step reads it, behind an axis for each observed variable."""
        scope, layout = self.factors[leaf].scope, self.plan.layouts[leaf]
        seen = [v for v in scope if v in self.observed]
        array = array.transpose([scope.index(v) for v in (*seen, *layout.variables)])
        return np.ascontiguousarray(array).reshape(array.shape[: len(seen)] + layout.shape), seen

    def _prepare(self, arithmetic: Semiring) -> _Prepared:
        known = self._prepared.get(type(arithmetic))
        if known is not None and known.arithmetic is arithmetic:
            return known
        plan, layouts = self.plan, self.plan.layouts
        units = arithmetic.lift(_ZERO_AND_ONE)
        prepared = _Prepared(arithmetic, units[:1], units[1:], [None] * len(layouts), [], [], [])
        for leaf, factor in enumerate(self.factors):
            if factor.table is not None:
                array, seen = self._arrange(leaf, arithmetic.lift(factor.table))
                if seen:
                    prepared.sliced.append((leaf, array, itemgetter(*seen)))
                else:
                    prepared.nodes[leaf] = array
        for leaf in range(len(self.factors), plan.leaves):
            prepared.nodes[leaf] = units[np.ones(layouts[leaf].shape, int)]
        for node, left, right, move, restore in self._moves:
            a, b = layouts[left].shape, layouts[right].shape
            prepared.forward.append((node, left, right, arithmetic.product(a, b), move))
            if restore is not None:
                made = (*a[:-1], b[-1])
                to_left, to_right = (
                    arithmetic.product(*shapes) if child in self._differentiated else None
                    for child, shapes in ((left, (made, _turned(b))), (right, (_turned(a), made)))
                )
                prepared.backward.append((node, left, right, restore, to_left, to_right))
        prepared.backward.reverse()
        self._prepared[type(arithmetic)] = prepared
        return prepared

    def _wanted(self) -> Collection[int]:
        """The nodes whose adjoints the answer needs."""
        return self._reads[0] if self.marginals else ()

    @cached_property
    def _differentiated(self) -> set[int]:
        """Those, and all on the way to them."""
        needed = set(self._wanted())
        for step in self.plan.steps:
            if step.left in needed or step.right in needed:
                needed.add(step.node)
        return needed

    @cached_property
    def _moves(self) -> list[tuple[int, int, int, Any, Any]]:
        """For each step, the rearrangement of its result, and of its adjoint if that is needed."""
        plan, needed = self.plan, self._differentiated
        return [
            (
                node,
                left,
                right,
                plan.mover(made, plan.layouts[node]),
                plan.mover(plan.layouts[node], made) if needed & {left, right} else None,
            )
            for node, left, right, made, _ in plan.steps
        ]


def too_large(need: int, largest_cells: int, allowance: str, why: str = "") -> NoAnswerError:
    message = (
        f"The best exact plan found needs {limits.in_bytes(need)} of memory (its largest table "
        f"has {largest_cells:,} cells), and {allowance}. {why}{WHAT_TO_TRY}"
    )
    return NoAnswerError.of("too-large", message)


def _turned(shape: tuple[int, ...]) -> tuple[int, ...]:
    return (*shape[:-2], shape[-1], shape[-2])
