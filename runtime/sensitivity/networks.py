"""The gradient of `P` or `loglik` in a network or a joint table, by its plan's backward pass."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from uncertc.runtime.answers import Result, Settings
from uncertc.runtime.decisions.model import Diagram
from uncertc.runtime.discrete.questions import Question, situation_of
from uncertc.runtime.discrete.readings import Measured, resolved
from uncertc.runtime.discrete.solver import Solver
from uncertc.runtime.errors import Diagnostic, first_few, impossible_evidence
from uncertc.runtime.formulas import ZERO, log_of
from uncertc.runtime.plan.arithmetic import WIDE, Arithmetic, Semiring, Weights, Wide, narrow
from uncertc.runtime.sensitivity import chain
from uncertc.runtime.sensitivity.backward import Backward, seed_of
from uncertc.runtime.sensitivity.cells import Cells, ranked
from uncertc.runtime.sensitivity.questions import Ranking, Sensitivity, Slopes
from uncertc.runtime.tables import Array, Table, objects


def gradient(
    solver: Any, question: Sensitivity, evidence: Mapping[Any, Any], settings: Settings
) -> Result | None:
    """None if the question is not of that form, or needs the formula of its answer."""
    inner, binding = question.inner, settings.binding
    if question.goal != "gradient" or not isinstance(solver, Solver):
        return None
    if not isinstance(inner, Question) or inner.goal not in ("probability", "loglik"):
        return None
    if not binding.parameters:
        return Run(solver, question, evidence, settings).by_cell()
    on_a_cut = any(
        binding.value(cut) == binding.value(found.number)
        for v, found in evidence.items()
        if isinstance(found, Measured)
        for cut in solver.model.variables[v].cuts
    )
    if settings.method == "exact" and not on_a_cut:
        with suppress(ArithmeticError):
            return Run(solver, question, evidence, settings).by_parameter()
    return None


class Run:
    """`root` has the weights that the forward pass came to."""

    root: Array

    def __init__(
        self, solver: Any, question: Sensitivity, evidence: Mapping[Any, Any], settings: Settings
    ) -> None:
        self.solver, self.question, self.settings = solver, question, settings
        model, inner, binding = solver.model, question.inner, settings.binding
        if isinstance(model, Diagram):
            inner = solver.without_choices(inner, evidence, binding)
        self.situation = situation = situation_of(model, inner, resolved(model, evidence, binding))
        purpose = "gradient", inner.goal, inner.event
        self.plan: Backward = solver.engine.cached(
            purpose, situation, lambda: Backward(model, inner, situation)
        )

    def by_parameter(self) -> Result:
        def passes(arithmetic: Arithmetic) -> list[list[Array]]:
            nodes = self._checked(arithmetic)
            seed, zero = seed_of(self.root), arithmetic.lift(Table.of([ZERO]))
            parts = (np.where(own, seed, zero) for own in np.eye(len(seed), dtype=bool))
            return [self.plan.adjoints(arithmetic, nodes, part) for part in parts]

        binding = self.settings.binding
        found = self.solver.guarded(binding, self.situation, passes)
        links = list(chain.links(self.plan, found, self.situation, binding))
        value = Slopes(chain.totals(links, binding))
        if self.settings.working is not None:
            from uncertc.runtime.sensitivity.passes import parameter_steps

            self.settings.working.extend(parameter_steps(self, links, value))
        return Result(value)

    def by_cell(self) -> Result:
        cells = self.plan.cells = self.plan.cells or Cells(self.solver.model, self.plan)
        if self.settings.method == "symbolic":
            alone, slopes, sizes = self._in_fractions(cells)
        else:
            binding = self.settings.binding
            alone = self.solver.guarded(binding, self.situation, self._in_doubles)
            with np.errstate(all="ignore"):
                wide = Wide(binding)
                lift = lambda table: narrow(wide.lift(table), 0)  # noqa: E731
                slopes = sizes = cells.proportional(alone, lift) if cells.leaves else alone
        order = cells.listed.take(ranked(sizes.take(cells.listed)))
        value = Ranking(
            zip(cells.names.take(order).tolist(), slopes.take(order).tolist(), strict=True)
        )
        if self.settings.working is not None:
            from uncertc.runtime.sensitivity.passes import cell_steps

            self.settings.working.extend(cell_steps(self, alone[order], value))
        if not cells.unranked:
            return Result(value)
        message = (
            f"The weights of {first_few(list(cells.unranked), 5)} are not cells of a table, and "
            "are not ranked. Declare them as parameters."
        )
        return Result(value, warnings=(Diagnostic("unsupported", message),))

    def _in_doubles(self, arithmetic: Arithmetic) -> Array:
        adjoints = self._cell_adjoints(arithmetic, self._checked(arithmetic))
        if adjoints.dtype == WIDE:  # the largest doubles stand for anything beyond them
            adjoints["exponent"] = np.minimum(adjoints["exponent"], 1020)
            adjoints = narrow(adjoints, 0)
        return self._spread(adjoints, 0.0)

    def _in_fractions(self, cells: Cells) -> tuple[Array, Array, Array]:
        """The derivatives by each cell alone and in proportion, and the latter in doubles."""
        from uncertc.runtime.discrete.closed_form import algebra_for
        from uncertc.runtime.symbolic.algebra import fraction

        rationals = _Rationals(algebra := algebra_for(self.situation, self.settings))
        nodes = self._forward(rationals)
        if not self.root.sum():
            raise impossible_evidence()
        alone = self._spread(self._cell_adjoints(rationals, nodes), algebra.lift(ZERO))
        slopes = cells.proportional(alone, rationals.lift) if cells.leaves else alone
        logarithms = np.array([log_of(abs(fraction(algebra.at(x)))) for x in slopes])
        sizes = np.exp(np.clip(logarithms, -700, 700)) * (logarithms > -np.inf)
        self.root, alone, slopes = (
            objects(list(map(algebra.expression, each))) for each in (self.root, alone, slopes)
        )
        return alone, slopes, sizes

    def _cell_adjoints(self, arithmetic: Semiring, nodes: list[Any]) -> Array:
        adjoints = self.plan.adjoints(arithmetic, nodes, seed_of(self.root))
        own = [adjoints[leaf] for leaf in self.plan.cells.leaves]
        return np.concatenate(own or [self.root[:0]], axis=None)

    def _spread(self, adjoints: Array, zero: Any) -> Array:
        cells: Cells = self.plan.cells
        return cells.spread(adjoints, self.situation.states, zero)

    def _forward(self, arithmetic: Semiring) -> list[Any]:
        states, memory = self.situation.states, self.settings.memory
        supplied = list(map(arithmetic.lift, self.situation.likelihoods.values()))
        nodes = self.plan.forward(arithmetic, states, supplied, True, None, memory)
        self.root = nodes[-1].ravel()
        return nodes

    def _checked(self, arithmetic: Arithmetic) -> list[Any]:
        """Raises if the evidence is impossible, or too improbable for this arithmetic."""
        nodes = self._forward(arithmetic)
        arithmetic.normalise(Weights(self.root, ()), self.plan.groups)
        return nodes


class _Rationals:
    cell_bytes, boxed = 200, True

    def __init__(self, algebra: Any) -> None:
        self.algebra = algebra

    def lift(self, table: Table) -> Array:
        return table.spread(objects(list(map(self.algebra.lift, table.exact))))

    def product(self, left: tuple[int, ...], right: tuple[int, ...]) -> Any:
        return np.matmul
