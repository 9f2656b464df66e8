"""What `check` warns of in a valid model. Nothing here runs for `solve`."""

import dataclasses
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from uncertc.compiler.document import Node, quoted
from uncertc.compiler.numbers import Numbers
from uncertc.compiler.pipeline import Compiled
from uncertc.runtime.errors import Diagnostic, ModelError
from uncertc.runtime.formulas import Formula
from uncertc.runtime.parameters import Binding
from uncertc.runtime.tables import Table


def doubts(compiled: Compiled, binding: Binding) -> list[Diagnostic]:
    own = compiled.language.doubts(compiled.document, compiled.solver.model, binding)
    return [*_unused_parameters(compiled), *own]


def _unused_parameters(compiled: Compiled) -> Iterator[Diagnostic]:
    declared = compiled.binding
    if not declared.parameters:
        return
    lowered: list[Any] = [compiled.solver.model, compiled.evidence]
    numbers = Numbers(declared.parameters, declared)
    expected: dict[str, None] = {}
    for query in compiled.queries:
        lowered += [query.question, query.evidence, query.conditions]
        for key in ("expect", "within"):
            if query.entry and key in query.entry:
                expected.update(dict.fromkeys(_texts(query.entry.value[key])))
    for text in expected:  # otherwise read only beside its answer
        if text in declared.parameters or not text.isidentifier():
            with suppress(ModelError):  # a state, or a truth value
                lowered.append(numbers.number(Node(text)))
    named = tuple(Formula("parameter", name=name) for name in _names(lowered))
    known = tuple(formula for formula in named if formula.name in declared.parameters)
    used = declared.inputs(Formula("sum", known))
    section = compiled.document["parameters"]
    for name in section.value:
        if name not in used:
            message = f"The parameter {quoted(name)} is not used, so it changes no answer."
            yield from section.key(name).error("unused", message).diagnostics


def _texts(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        if isinstance(item := pending.pop(), str):
            yield item
        else:
            pending += item.values() if isinstance(item, dict) else item


def _names(lowered: Any) -> set[str]:
    """The names in every formula of these runtime objects, of whatever kind of model."""
    names, seen, pending = set[str](), dict[int, Any](), [lowered]
    while pending:
        item = pending.pop()
        if isinstance(item, str | int | float) or id(item) in seen:
            continue
        seen[id(item)] = item  # kept alive, so that its id is not reused
        if isinstance(item, Formula) and item.op == "parameter":
            names.add(item.name)
        elif isinstance(item, Table):
            pending += item.numbers.values()
        elif isinstance(item, np.ndarray):
            pending += item.flat if item.dtype == object else ()
        elif isinstance(item, Mapping):
            pending += item.values()
        elif isinstance(item, tuple | list | set | frozenset):
            pending += item
        elif dataclasses.is_dataclass(item):
            pending += (getattr(item, field.name) for field in dataclasses.fields(item))
    return names
