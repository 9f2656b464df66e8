"""A plan: batched matrix products in a fixed order, with a cost known before any arithmetic."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from copy import copy
from operator import methodcaller
from typing import NamedTuple

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.plan.tree import DENSE, Prices, Tree, anneal, find_tree
from uncertc.runtime.tables import Array

# Up to this size, one gather through a stored index beats a transpose of many short axes.
GATHER_CELLS = 1 << 12

WHAT_TO_TRY = "Ask about fewer variables, observe more of them, or use --method sample."


class Layout(NamedTuple):
    """Variables in memory order, and the shape in which a product sees them."""

    variables: tuple[int, ...]
    shape: tuple[int, ...]

    @property
    def cells(self) -> int:
        return math.prod(self.shape)


class Step(NamedTuple):
    """`node = left @ right`: ([batch,] rows, summed) times ([batch,] summed, columns)."""

    node: int
    left: int
    right: int
    made: Layout
    summed: tuple[int, ...]


class Cost(NamedTuple):
    """What a plan will take. Cells are numbers held in memory."""

    steps: int
    multiply_adds: int
    largest_cells: int
    peak_cells: int


class Plan:
    """Sums the product of factors over every variable but `keep`.

    Nodes below `leaves` are inputs: first the given scopes, then a factor of ones for each of
    `padding`. `layouts[node]` is the arrangement in which the next step reads that node.
    """

    def __init__(
        self,
        scopes: Sequence[Sequence[int]],
        sizes: Sequence[int],
        keep: Sequence[int] = (),
        prices: Prices = DENSE,
    ) -> None:
        self.sizes = sizes
        # Sums happen only between two operands, so a variable in one factor gets a partner.
        uses = Counter(v for scope in scopes for v in scope)
        self.padding: list[tuple[int, ...]] = [
            (v,) for v, count in uses.items() if count == 1 and v not in keep
        ]
        if not scopes:
            self.padding.append(())
        leaves = [frozenset(scope) for scope in (*scopes, *self.padding)]
        tree = find_tree(leaves, sizes, frozenset(keep), prices)
        if tree is None:
            message = (
                "The best exact plan found has a table of more than the limit of "
                f"{limits.PLAN_CELLS:.0e} cells."
            )
            raise NoAnswerError.of("too-large", f"{message} {WHAT_TO_TRY}")
        self.leaves, self.root = len(leaves), tree.root
        self._lay_out(tree, keep)

    def narrowed(self, sizes: Sequence[int], rotations: int) -> "Plan":
        """The plan for variables with fewer states, improved for them by that much annealing."""
        tree = Tree([frozenset(layout.variables) for layout in self.layouts], sizes, DENSE)
        tree.children = {step.node: (step.left, step.right) for step in self.steps}
        anneal(tree, rotations if len(self.steps) > 1 else 0)
        plan = copy(self)
        plan.sizes = sizes
        plan._lay_out(tree, self.layouts[-1].variables)
        return plan

    def _lay_out(self, tree: Tree, keep: Sequence[int]) -> None:
        self.layouts = [Layout(tuple(keep), (tree.cells(keep),))] * len(tree.scopes)
        self.steps: list[Step] = []
        pending = [tree.root]
        while pending:
            if (node := pending.pop()) in tree.children:
                left, right = tree.children[node]
                self.steps.append(self._step(node, left, right, tree.scopes))
                pending += left, right
        self.steps.reverse()

    def _step(self, node: int, left: int, right: int, scopes: list[frozenset[int]]) -> Step:
        """Order each group of axes as the next step wants them, so that little has to move."""
        wanted = self.layouts[node].variables
        batch = tuple(v for v in wanted if v in scopes[left] and v in scopes[right])
        if wanted and wanted[-1] not in scopes[right]:
            left, right = right, left
        rows = tuple(v for v in wanted if v not in scopes[right])
        columns = tuple(v for v in wanted if v not in scopes[left])
        summed = tuple(sorted((scopes[left] & scopes[right]).difference(batch)))

        def layout(first: tuple[int, ...], second: tuple[int, ...]) -> Layout:
            groups = (batch, first, second) if batch else (first, second)
            shape = tuple(math.prod([self.sizes[v] for v in group]) for group in groups)
            return Layout(batch + first + second, shape)

        self.layouts[left], self.layouts[right] = layout(rows, summed), layout(summed, columns)
        return Step(node, left, right, layout(rows, columns), summed)

    def cost(self, backward: bool, retain: bool = False) -> Cost:
        """A backward pass retains every node too, and takes two more products for each step."""
        cells = [layout.cells for layout in self.layouts]
        live = peak = sum(cells[: self.leaves])
        operations = 0
        for node, left, right, _, _ in self.steps:
            operations += cells[node] * self.layouts[left].shape[-1]
            peak = max(peak, live + 2 * cells[node])
            live += cells[node] - (0 if backward or retain else cells[left] + cells[right])
        if backward or retain:
            operations, peak = operations * (3 if backward else 1), live + 3 * max(cells)
        return Cost(len(self.steps), operations, max(cells), peak)

    def mover(self, source: Layout, target: Layout) -> Callable[[Array], Array]:
        """A function that rearranges an array of any element type from `source` to `target`."""
        if source.variables == target.variables:
            return methodcaller("reshape", target.shape)
        full = [self.sizes[v] for v in source.variables]
        axes = [source.variables.index(v) for v in target.variables]

        def move(array: Array) -> Array:
            moved = array.reshape(full).transpose(axes)
            return np.ascontiguousarray(moved).reshape(target.shape)

        if source.cells > GATHER_CELLS:
            return move
        return methodcaller("take", move(np.arange(source.cells)), None, None, "wrap")
