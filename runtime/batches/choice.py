"""Which way a batch is run. A circuit is built once the work done without it would have paid."""

import sys
import threading
from contextlib import suppress

from uncertc.runtime import limits
from uncertc.runtime.batches.plan import BatchPlan, Shape
from uncertc.runtime.batches.runners import ByCircuit, ByLanes
from uncertc.runtime.discrete.model import JointTable, Network
from uncertc.runtime.discrete.questions import Situation
from uncertc.runtime.plan.arithmetic import Floats
from uncertc.runtime.plan.tree import DENSE, Prices

# A circuit pays for each multiply-add alike, and is run often enough to be worth a long search.
CIRCUIT = Prices(cell=1.0, matrix=0.0, operation=1.0, passes=300)
UNROLLED_OPERATIONS = 40_000_000  # zeros do not bring a larger plan within CIRCUIT_TERMS

# Nanoseconds, as measured.
IMPORT_TIME, BUILD_STEP_TIME, BUILD_OPERATION_TIME = 7e8, 4e5, 100


class Choice:
    """The ways to run one shape of batch. Raises NoAnswerError if it has no plan at all."""

    def __init__(
        self, model: Network | JointTable, shape: Shape, situation: Situation, floats: Floats
    ) -> None:
        self.model, self.shape, self.situation, self.floats = model, shape, situation, floats
        self.dense = ByLanes(BatchPlan(model, shape, situation, floats, DENSE, False), floats)
        self.circuit: ByCircuit | None = None
        self.tried = _operations(self.dense.plan) > 4 * UNROLLED_OPERATIONS
        self.spent, self._building = 0.0, threading.Lock()

    @property
    def price(self) -> float:
        """The time that it would take to build the circuit, once numba is loaded."""
        costs = (plan.cost for plan in self.dense.plan.plans)
        return sum(
            c.steps * BUILD_STEP_TIME + c.multiply_adds * BUILD_OPERATION_TIME for c in costs
        )

    def circuit_after(self, time: float) -> ByCircuit | None:
        """The circuit, if there is one once this much more would have been spent without it."""
        self.spent += time
        return self._built() if self.spent > self.price + start_up() else self.circuit

    def circuit_for(self, time: float) -> ByCircuit | None:
        """The same for a whole job, whatever went before, so that every worker runs it alike."""
        return self._built() if time > self.price + IMPORT_TIME else None

    def _built(self) -> ByCircuit | None:
        with self._building:  # a thread that came second would otherwise run without it
            if not self.tried:
                self.circuit = self.build()
                self.tried = True
        return self.circuit

    def build(self) -> ByCircuit | None:
        from uncertc.runtime.circuits.nodes import Overgrown

        plan = BatchPlan(self.model, self.shape, self.situation, self.floats, CIRCUIT, True)
        if _operations(plan) <= UNROLLED_OPERATIONS:
            with suppress(Overgrown, FloatingPointError):
                found = ByCircuit(plan, self.floats, limits.CIRCUIT_TERMS)
                return found if found.time < self.dense.time or plan.moving else None
        return None


def _operations(plan: BatchPlan) -> int:
    return sum(each.cost.multiply_adds for each in plan.plans)


def start_up() -> float:
    return IMPORT_TIME * ("uncertc.runtime.circuits.circuit" not in sys.modules)
