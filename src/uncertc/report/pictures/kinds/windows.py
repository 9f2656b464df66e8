"""Where to draw a fuzzy variable that has no range."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from uncertc.report.pictures.sweep import Stretch
from uncertc.runtime.fuzzy import views
from uncertc.runtime.fuzzy.degrees import Degrees
from uncertc.runtime.fuzzy.model import Clause, System
from uncertc.runtime.fuzzy.shapes import Polyline, Smooth, leaves
from uncertc.runtime.parameters import Binding
from uncertc.runtime.scalars import Scalars, precisely

WIDTHS = 3  # to each side of the centre of a smooth term


def window(system: System, binding: Binding, v: int) -> Stretch:
    """Its range, or else the stretch in which its terms change."""
    if ends := system.variables[v].range:
        return binding.value(ends[0]), binding.value(ends[1])
    with precisely():
        marks = list(map(Fraction, _landmarks(Degrees(system, Scalars(binding)), v)))
    low, high = min(marks, default=Fraction(0)), max(marks, default=Fraction(1))
    margin = (high - low) / 10 or Fraction(1)
    return low - margin, high + margin


def term_curves(system: System, binding: Binding, v: int) -> dict[str, views.Curve]:
    variables = list(system.variables)
    if not variables[v].is_sugeno:
        variables[v] = variables[v]._replace(range=window(system, binding, v))
    return views.term_curves(replace(system, variables=tuple(variables)), binding, v)


def _landmarks(degrees: Degrees, v: int) -> Iterator[Fraction]:
    for t in range(len(degrees.system.variables[v].terms)):
        for shape in leaves(degrees.shape(Clause(v, t))):
            if isinstance(shape, Smooth):
                yield from (shape.centre + side * WIDTHS * shape.width for side in (-1, 1))
            elif isinstance(shape, Polyline) and len(shape.corners) > 1:
                yield from shape.landmarks()
