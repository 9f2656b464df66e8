"""Giving names to the numbers of `P(*)`. In a repeated call this costs more than the numbers do."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import accumulate, groupby
from operator import call, itemgetter
from typing import Any

from uncertc.runtime.discrete.model import Discrete


class Marginals:
    """For shares that list the states of each of `found` in turn. Other variables are observed."""

    def __init__(self, model: Discrete, found: Sequence[int]) -> None:
        sizes = model.sizes
        starts = dict(zip(found, accumulate([0, *(sizes[v] for v in found)]), strict=False))
        by_size = sorted(found, key=sizes.__getitem__)
        self._shares = _picker([starts[v] + s for v in by_size for s in range(sizes[v])])
        self._groups = [
            [model.variables[v].states for v in group]
            for _, group in groupby(by_size, sizes.__getitem__)
        ]
        self.observed = [v for v in range(len(sizes)) if v not in starts]
        self._states = [model.variables[v].states for v in self.observed]
        self._certain: dict[type, list[Callable[[int], dict[str, Any]]]] = {}
        self._names = [model.names[v] for v in (*by_size, *self.observed)]
        self._blank: dict[str, Any] = dict.fromkeys(model.names)  # keeps the declared order

    def named(self, shares: Sequence[Any], observed: Sequence[Any]) -> dict[str, Any]:
        """`observed` has the distribution of each of `self.observed`."""
        remaining = iter(self._shares(shares))
        found: list[Any] = []
        for group in self._groups:
            found += _distributions(group, remaining)
        found += observed
        named = self._blank.copy()
        named.update(zip(self._names, found))
        return named

    def certainties(self, states: Mapping[int, int], zero: Any, one: Any) -> list[dict[str, Any]]:
        """The distributions of the observed variables. Copying one is faster than making it."""
        if (made := self._certain.get(type(one))) is None:
            made = [cache(partial(_certain, names, zero, one)) for names in self._states]
            self._certain[type(one)] = made
        return list(map(dict.copy, map(call, made, map(states.__getitem__, self.observed))))


def _certain(names: Sequence[str], zero: Any, one: Any, state: int) -> dict[str, Any]:
    return dict.fromkeys(names, zero) | {names[state]: one}


def _picker(positions: Sequence[int]) -> Callable[[Sequence[Any]], Sequence[Any]]:
    in_place = all(i == position for i, position in enumerate(positions))
    return (lambda items: items) if in_place else itemgetter(*positions)


def _distributions(group: Sequence[Any], p: Iterator[Any]) -> list[dict[str, Any]]:
    """A dict display is four times as fast as `dict(zip(...))`, so the usual sizes have one."""
    # ruff: noqa: B905
    match len(group[0]):
        case 2:
            return [{a: w, b: x} for (a, b), w, x in zip(group, p, p)]
        case 3:
            return [{a: w, b: x, c: y} for (a, b, c), w, x, y in zip(group, p, p, p)]
        case 4:
            return [{a: w, b: x, c: y, d: z} for (a, b, c, d), w, x, y, z in zip(group, p, p, p, p)]
    return [dict(zip(states, p)) for states in group]
