"""A compiled model laid open: its tables, its joint distribution and the cost of its plans."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.answers import Settings
from uncertc.runtime.discrete.factors import Factors
from uncertc.runtime.discrete.model import Conditional, Discrete, JointTable, Network
from uncertc.runtime.discrete.questions import Evidence, Question, Situation
from uncertc.runtime.discrete.solver import Solver
from uncertc.runtime.errors import NoAnswerError, UsageError
from uncertc.runtime.parameters import Binding
from uncertc.runtime.plan.arithmetic import Product, Wide, boxed_product, narrow
from uncertc.runtime.plan.contraction import Contraction
from uncertc.runtime.plan.plan import Cost
from uncertc.runtime.tables import Array, Table, objects

NOTHING_KNOWN = Situation({}, {}, (), frozenset())


class Rationals:
    """FLINT's rationals, with every parameter at its bound value. They need no sympy."""

    cell_bytes, boxed = 200, True

    def __init__(self, binding: Binding) -> None:
        self.binding = binding
        self._lifted: dict[Table, Array] = {}

    def lift(self, table: Table) -> Array:
        from flint import fmpq

        if table not in self._lifted:
            cells = [fmpq(*self.binding.value(cell).as_integer_ratio()) for cell in table.exact]
            self._lifted[table] = table.spread(objects(cells))
        return self._lifted[table]

    def product(self, left: tuple[int, ...], right: tuple[int, ...]) -> Product:
        return boxed_product


def as_fraction(rational: Any) -> Fraction:
    return Fraction(int(rational.p), int(rational.q))


def parents(model: Discrete, v: int) -> tuple[int, ...]:
    if not isinstance(model, Network):
        raise UsageError.of(
            "bad-option", "Only the variables of a network have parents and tables."
        )
    return model.distributions[v].parents


def conditional_table(model: Discrete, v: int, settings: Settings) -> Any:
    scope = (*parents(model, v), v)
    assert isinstance(model, Network)
    if v in getattr(model, "decisions", ()):
        raise UsageError.of("bad-option", f"{model.names[v]} is a decision, so it has no table.")
    factors = Factors(model)
    factors.add_variable(model, v)
    return _product(factors, scope, settings)


def expanded_table(network: Network, v: int, binding: Binding) -> Table:
    """Any distribution as an exact table, with the axes of `conditional_table`."""
    own = network.distributions[v]
    if isinstance(own, Conditional):
        return own.table
    shape = [network.sizes[u] for u in (*own.parents, v)]
    if math.prod(shape) > limits.ANSWER_CELLS or len(own.parents) > limits.PARENTS:
        message = (
            f"{network.names[v]} has {len(own.parents):,} parents, so its table would pass the "
            f"limits of {limits.ANSWER_CELLS:,} cells and {limits.PARENTS} parents."
        )
        raise NoAnswerError.of("too-large", message)
    factors = Factors(network)
    factors.add_variable(network, v)
    plan = Contraction(factors.items, factors.sizes, (), (*own.parents, v))
    cells = list(map(as_fraction, plan.weights(Rationals(binding), {}).values))
    return Table.of(cells, np.arange(len(cells)).reshape(shape))


def joint_table(model: Discrete, settings: Settings) -> Any:
    if not isinstance(model, Network | JointTable):
        raise _no_table()
    everything = range(len(model.variables))
    return _product(Factors.of(model, everything, NOTHING_KNOWN), everything, settings)


def plan_cost(solver: object, question: Question, evidence: Evidence, binding: Binding) -> Cost:
    if not isinstance(solver, Solver):
        raise _no_table()
    return solver.cost(question, evidence, binding)


def _no_table() -> UsageError:
    return UsageError.of(
        "bad-option", "Only a network or a joint table has a joint distribution and a plan."
    )


def _product(factors: Factors, scope: Sequence[int], settings: Settings) -> Any:
    shape = [factors.sizes[v] for v in scope]
    if math.prod(shape) > limits.TABLE_CELLS or len(shape) > limits.PARENTS + 1:
        raise NoAnswerError.of(
            "too-large", f"This table has more than the limit of {limits.TABLE_CELLS:,} cells."
        )
    if settings.method == "sample":
        raise UsageError.of("bad-option", "Tables are exact or symbolic, never sampled.")
    plan = Contraction(factors.items, factors.sizes, (), scope)
    if settings.method == "symbolic":
        from uncertc.runtime.discrete.closed_form import table

        return table(plan, shape, settings)
    with np.errstate(under="ignore"):
        weights = plan.weights(Wide(settings.binding), {}, memory=settings.memory)
        return narrow(weights.values, 0).reshape(shape)
