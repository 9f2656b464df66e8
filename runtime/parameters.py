"""A model's parameters, and their values in one call."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

from uncertc.runtime.errors import Diagnostic, ModelError, Place, first_few
from uncertc.runtime.formulas import (
    Formula,
    Fractions,
    Number,
    brief,
    cause_of,
    evaluate,
    parameters_in,
)

_SHOWN = 8


@dataclass(frozen=True)
class Parameter:
    """A named number. `value` is its declared value, exactly."""

    name: str
    value: Fraction
    definition: Number
    range: tuple[Fraction, Fraction] | None
    about: str
    place: Place

    @property
    def derived(self) -> bool:
        """Whether it is defined from other parameters, and so always substituted."""
        return bool(parameters_in(self.definition))

    @property
    def symbol(self) -> Any:
        """The sympy symbol that stands for it in symbolic answers."""
        import sympy

        return sympy.Symbol(self.name)


class Bound(NamedTuple):
    """A formula that must stay within limits, whatever its parameters are set to."""

    formula: Formula
    low: Fraction
    high: Fraction | None
    noun: str
    place: Place


class Binding:
    """The parameters' values in one call: the declared ones, except where `overrides` differ."""

    def __init__(
        self,
        parameters: Mapping[str, Parameter],
        bounds: tuple[Bound, ...],
        overrides: Mapping[str, Number],
    ) -> None:
        self.parameters = parameters  # each after those that it is defined from
        self.bounds = bounds
        self.overrides = overrides
        self.values: dict[str, Fraction] = {}
        for name, parameter in parameters.items():
            self.values[name] = self.value(self.definition(name), parameter.place)

    def definition(self, name: str) -> Number:
        return self.overrides.get(name, self.parameters[name].definition)

    def moved(self, overrides: Mapping[str, Number]) -> "Binding":
        return Binding(self.parameters, self.bounds, {**self.overrides, **overrides})

    def inputs(self, number: Number, known: Container[str] = ()) -> dict[str, Parameter]:
        """The parameters that `number` depends on, in order, as far back as those in `known`."""

        def unknown(number: Number) -> list[str]:
            return [name for name in parameters_in(number) if name not in known]

        needs: dict[str, list[str]] = {}
        pending = unknown(number)
        while pending:
            if (name := pending.pop()) not in needs:
                needs[name] = unknown(self.definition(name))
                pending += needs[name]
        return {name: self.parameters[name] for name in TopologicalSorter(needs).static_order()}

    def value(self, number: Number, place: Place | None = None) -> Fraction:
        if not isinstance(number, Formula):
            return number
        try:
            value: Fraction = evaluate(number, Fractions(self.values))
        except ArithmeticError as error:
            message = f"This number cannot be worked out{self.when(number)}: {cause_of(error)}."
            raise ModelError.of("bad-number", message, place or Place()) from None
        return value

    def check(self, bounds: Iterable[Bound]) -> None:
        """Raise a ModelError that lists every bound broken at these values."""
        broken: dict[Place, Diagnostic] = {}
        for formula, low, high, noun, place in bounds:
            value = self.value(formula, place)
            if value < low or (high is not None and value > high):
                message = out_of_bounds(noun, low, high, f"{brief(value)}{self.when(formula)}")
                broken.setdefault(place, Diagnostic("out-of-range", message, place))
        if broken:
            raise ModelError(*broken.values())

    def when(self, formula: Number) -> str:
        values = [f"{name} = {brief(self.values[name])}" for name in parameters_in(formula)]
        return f" when {first_few(values, _SHOWN)}" if values else ""


def out_of_bounds(noun: str, low: Fraction, high: Fraction | None, found: str) -> str:
    allowed = f"at least {low}" if high is None else f"between {low} and {high}"
    return f"{noun} must be {allowed}, but this is {found}."
