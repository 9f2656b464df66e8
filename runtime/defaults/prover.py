"""Propositional proofs, by a SAT solver that is asked many times under different assumptions."""

from collections.abc import Callable, Iterator, Sequence

import pysolvers
from pysat.solvers import Glucose4

from uncertc.runtime import limits
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.propositions import Proposition


class Clauses:
    """A SAT solver with a limit on its effort."""

    def __init__(self) -> None:
        self._solver = Glucose4()
        self.variables = 0
        self.add, self.prefer = self._solver.add_clause, self._solver.set_phases

    def fresh(self) -> int:
        self.variables += 1
        self.add([self.variables, -self.variables])  # so that every model gives it a value
        return self.variables

    def satisfiable(self, assumptions: Sequence[int] = ()) -> bool:
        self._solver.conf_budget(limits.SAT_CONFLICTS)
        try:
            found: bool | None = self._solver.solve_limited(assumptions)
        except pysolvers.error:  # how the library reports Ctrl-C
            raise KeyboardInterrupt from None
        if found is None:
            message = (
                f"A proof takes more than the limit of {limits.SAT_CONFLICTS:,} SAT conflicts. "
                "Settle some of the names by evidence."
            )
            raise NoAnswerError.of("too-large", message)
        return found

    def model(self) -> set[int]:
        """The literals that hold, after a success."""
        return set(self._solver.get_model())

    def core(self) -> list[int]:
        """Assumptions that cannot all hold, after a failure."""
        return self._solver.get_core() or []


class Prover(Clauses):
    """Each proposition has a literal that is true exactly when it is (Tseitin, 1968)."""

    def __init__(self) -> None:
        super().__init__()
        self._atoms: dict[int, int] = {}
        self._gates: dict[frozenset[int], int] = {}
        self._inputs: dict[int, tuple[int, ...]] = {}  # each gate is the `and` of these

    def literal(self, proposition: Proposition) -> int:
        op, args, variable, state = proposition
        if op == "is":
            if variable not in self._atoms:
                self._atoms[variable] = self.fresh()
            return self._atoms[variable] * (-1 if state else 1)
        if op == "not":
            return -self.literal(args[0])
        sign = 1 if op == "and" else -1
        return sign * self._all_of(tuple(dict.fromkeys(sign * self.literal(arg) for arg in args)))

    def _all_of(self, inputs: tuple[int, ...]) -> int:
        if len(inputs) == 1:
            return inputs[0]
        if (key := frozenset(inputs)) not in self._gates:
            gate = self._gates[key] = self.fresh()
            self._inputs[gate] = inputs
            for clause in _definition(gate, inputs):
                self.add(clause)
        return self._gates[key]

    def definitions(self) -> Iterator[list[int]]:
        return (clause for gate in self._inputs.items() for clause in _definition(*gate))

    def conjuncts(self, literal: int) -> Iterator[int]:
        if literal not in self._inputs:
            yield literal
        for part in self._inputs.get(literal, ()):
            yield from self.conjuncts(part)

    def leaves(self, literal: int) -> Iterator[int]:
        """The literals of atoms whose truth can help `literal` to hold."""
        if abs(literal) not in self._inputs:
            yield literal
        for part in self._inputs.get(abs(literal), ()):
            yield from self.leaves(part if literal > 0 else -part)

    def is_settled(self, literal: int, by: set[int]) -> bool:
        """Whether the literals of atoms in `by` make it true, whatever the other atoms are."""
        if (inputs := self._inputs.get(abs(literal))) is None:
            return literal in by
        if literal > 0:
            return all(self.is_settled(part, by) for part in inputs)
        return any(self.is_settled(-part, by) for part in inputs)

    def reasons(self, literal: int, model: set[int], cost: Callable[[int], int]) -> list[int]:
        """Cheap literals of atoms that hold in `model`, and suffice for `literal`, which does."""
        if (inputs := self._inputs.get(abs(literal))) is None:
            return [literal]
        if literal > 0:
            return [leaf for part in inputs for leaf in self.reasons(part, model, cost)]
        options = (self.reasons(-part, model, cost) for part in inputs if -part in model)
        return min(options, key=lambda leaves: sum(map(cost, leaves)))


def _definition(gate: int, inputs: Sequence[int]) -> list[list[int]]:
    return [[gate, *(-literal for literal in inputs)], *([-gate, literal] for literal in inputs)]
