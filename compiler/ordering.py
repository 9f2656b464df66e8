"""Putting things after what they depend on."""

from collections.abc import Callable, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from uncertc.compiler.document import Node

T = TypeVar("T")
_SHOWN = 12


def dependency_order(
    needs: Mapping[T, Iterable[T]], label: Callable[[T], Node], what: str
) -> list[T]:
    """`label` gives the node that names each thing, for the error if they form a cycle."""
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        cycle = error.args[1]
        names = [label(item).value for item in cycle[:_SHOWN]] + ["..."] * (len(cycle) > _SHOWN)
        raise label(cycle[0]).error(
            "cycle", f"These {what} form a cycle: {' -> '.join(names)}."
        ) from None
