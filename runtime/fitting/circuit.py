"""A counting plan as a circuit, whose outputs are each table's cells times their adjoints."""

from collections.abc import Mapping, Sequence

import numpy as np

from uncertc.runtime.circuits.circuit import Circuit
from uncertc.runtime.circuits.nodes import Nodes
from uncertc.runtime.circuits.schedule import Schedule, schedule
from uncertc.runtime.plan.adjoints import Differentiated
from uncertc.runtime.plan.contraction import Contraction
from uncertc.runtime.tables import Array


class CountingCircuit(Circuit):
    def unroll(
        self,
        plans: Sequence[Contraction],
        nodes: Nodes,
        states: Mapping[int, int],
        supplied: Sequence[Array],
    ) -> tuple[Schedule, Array]:
        (plan,) = plans
        assert isinstance(plan, Differentiated)
        values = plan.forward(nodes, states, supplied, retain=True)
        adjoints = plan.adjoints(nodes, values, nodes.constant(np.ones(1)))
        times = nodes.product((), ())
        shares = [times(*(x[i].reshape(-1, 1, 1) for x in (values, adjoints))) for i in plan.leaves]
        sizes = np.array([own.size for own in shares])
        return schedule(nodes, np.concatenate(shares, axis=None)), sizes
