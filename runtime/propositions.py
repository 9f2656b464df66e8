"""Propositions about discrete variables, which are known here only by their numbers."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, Literal, NamedTuple

import numpy as np

from uncertc.runtime.tables import Array


class Proposition(NamedTuple):
    """`is` says that `variable` is in `state`. An empty `and` is true, an empty `or` false."""

    op: Literal["is", "not", "and", "or"]
    args: tuple["Proposition", ...] = ()
    variable: int = -1
    state: int = -1


TRUE, FALSE = Proposition("and"), Proposition("or")


def variables_in(*propositions: Proposition) -> tuple[int, ...]:
    """The variables mentioned, in order of first mention."""
    return tuple(dict.fromkeys(v for p in propositions for v in _mentions(p)))


def _mentions(proposition: Proposition) -> Iterator[int]:
    if proposition.op == "is":
        yield proposition.variable
    for arg in proposition.args:
        yield from _mentions(arg)


def conjuncts(proposition: Proposition) -> list[Proposition]:
    """Propositions that all hold exactly when this one does, split as finely as is plain."""
    if proposition.op == "and":
        return [part for arg in proposition.args for part in conjuncts(arg)]
    if proposition.op == "not" and (inner := proposition.args[0]).op == "or":
        return [part for arg in inner.args for part in conjuncts(Proposition("not", (arg,)))]
    if proposition.op == "not" and inner.op == "not":
        return conjuncts(inner.args[0])
    return [proposition]


def holds(proposition: Proposition, states: Mapping[int, Any]) -> Any:
    """Its truth value for each case. The arrays in `states` broadcast against each other."""
    args = (holds(arg, states) for arg in proposition.args)
    match proposition.op:
        case "is":
            return np.equal(states[proposition.variable], proposition.state)
        case "not":
            return np.logical_not(next(args))
        case "and":
            return reduce(np.logical_and, args, np.True_)
        case "or":
            return reduce(np.logical_or, args, np.False_)


def truth_table(
    proposition: Proposition, scope: Sequence[int], sizes: Sequence[int] | Mapping[int, int]
) -> Array:
    """Its truth value for every assignment, with one axis for each variable of `scope`."""
    shape = [sizes[v] for v in scope]
    grid = dict(zip(scope, np.indices(shape, sparse=True), strict=True))
    return np.broadcast_to(holds(proposition, grid), shape)
