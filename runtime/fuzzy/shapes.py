"""The shapes of terms, over any scalars."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from decimal import Decimal, Overflow
from functools import partial
from operator import itemgetter
from typing import NamedTuple, TypeAlias

import numpy as np

from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.formulas import ONE, ZERO, cause_of, evaluate
from uncertc.runtime.fuzzy.functions import Calculator, same
from uncertc.runtime.fuzzy.model import Term
from uncertc.runtime.fuzzy.norms import BENDS
from uncertc.runtime.scalars import Case, Scalar, Scalars

Convert: TypeAlias = Callable[[Scalar], Scalar]


class Corner(NamedTuple):
    """The degrees just before `x`, at it and just after. They differ at a vertical edge."""

    x: Scalar
    before: Scalar
    top: Scalar
    after: Scalar
    is_edge: bool


class Polyline(NamedTuple):
    corners: tuple[Corner, ...]

    def moved(self, origin: Scalar, convert: Convert) -> "Polyline":
        """The same shape, measured from `origin`, in another type of number."""
        return Polyline(
            tuple(
                Corner(
                    convert(c.x - origin),
                    convert(c.before),
                    convert(c.top),
                    convert(c.after),
                    c.is_edge,
                )
                for c in self.corners
            )
        )

    def degree(self, x: Scalar, scalars: Scalars) -> Scalar:
        if isinstance(x, np.ndarray):  # of random points, which miss the edges
            xs, ys = np.array(self.points()).T
            return np.interp(x, xs, ys)
        passed = bisect_left(self.corners, x, key=itemgetter(0)) if isinstance(x, Decimal) else 0
        return scalars.select(self._cases(x, passed))

    def _cases(self, x: Scalar, passed: int) -> Iterator[Case]:
        for i in range(passed, len(self.corners)):
            previous, corner = self.corners[i - 1] if i else None, self.corners[i]
            yield x < corner.x, partial(_between, previous, corner, x)
            if corner.is_edge:
                yield x <= corner.x, partial(same, corner.top)
        yield True, partial(same, self.corners[-1].after)

    def landmarks(self) -> list[Scalar]:
        return [corner.x for corner in self.corners]

    def points(self) -> list[tuple[Scalar, Scalar]]:
        """With two at a vertical edge."""
        return [(c.x, y) for c in self.corners for y in (c.before, c.after)[: 1 + c.is_edge]]


def _between(left: Corner | None, right: Corner, x: Scalar) -> Scalar:
    if left is None:
        return right.before
    return left.after + (right.before - left.after) * (x - left.x) / (right.x - left.x)


class Smooth(NamedTuple):
    """A shape in u = (x - centre) / width, which is monotone on each side of its centre.

    A sigmoid's width is 1 / slope, and so may be negative. Only a bell has an `order`.
    If `only` is -1 it curves only left of its centre and is 1 on the right; if 1, the reverse.
    """

    kind: str
    centre: Scalar
    width: Scalar
    order: Scalar = 0
    only: int = 0

    def moved(self, origin: Scalar, convert: Convert) -> "Smooth":
        centre, width = convert(self.centre - origin), convert(self.width)
        return Smooth(self.kind, centre, width, convert(self.order), self.only)

    def degree(self, x: Scalar, scalars: Scalars) -> Scalar:
        u = (x - self.centre) / self.width
        if self.only:
            u = scalars.maximum([scalars.constant(ZERO), self.only * u])
        if self.kind == "spike":
            return scalars.exp(-scalars.magnitude(u))
        if self.kind == "gaussian":
            return scalars.exp(-(u * u) / 2)
        if self.kind == "sigmoid":
            return 1 / (1 + scalars.exp(-u))
        try:
            return 1 / (1 + scalars.power(scalars.magnitude(u), self.order))
        except Overflow:  # so steep a bell is a rectangle
            return scalars.constant(ZERO)

    def position(self, degree: Scalar, side: int, scalars: Scalars) -> Scalar:
        """Where it has this degree, left of the centre if `side` is -1 and right of it if 1."""
        if self.kind == "sigmoid":
            return self.centre - self.width * scalars.log(1 / degree - 1)
        if self.kind == "gaussian":
            u = scalars.root_of(-2 * scalars.log(degree), 2)
        elif self.kind == "spike":
            u = -scalars.log(degree)
        else:
            u = scalars.root_of(1 / degree - 1, self.order)
        return self.centre + side * self.width * u

    def trend(self, side: int) -> int:
        return -side if self.kind != "sigmoid" else 1 if self.width > 0 else -1

    def landmarks(self) -> list[Scalar]:
        return [self.centre]


class Composite(NamedTuple):
    """One of `norms.BENDS` of a shape, or a `product`, `difference` or `distance` of two.

    Or the `op` is "height", and it is one shape times `height`.
    """

    op: str
    shapes: tuple["Shape", ...]
    height: Scalar = 0

    def moved(self, origin: Scalar, convert: Convert) -> "Composite":
        shapes = tuple(shape.moved(origin, convert) for shape in self.shapes)
        return Composite(self.op, shapes, convert(self.height))

    def degree(self, x: Scalar, scalars: Scalars) -> Scalar:
        if self.op == "height":
            return self.shapes[0].degree(x, scalars) * self.height
        return self.combined(scalars, *(shape.degree(x, scalars) for shape in self.shapes))

    def combined(self, scalars: Scalars, a: Scalar, b: Scalar = None) -> Scalar:
        if self.op in BENDS:
            return BENDS[self.op].forward(scalars, a)
        if self.op == "difference":
            return scalars.maximum([scalars.constant(ZERO), scalars.minus(a, b)])
        return scalars.magnitude(scalars.minus(a, b)) if self.op == "distance" else a * b


class Calculated(NamedTuple):
    """A term's formula. `values` has its parameters, and under "x" the origin."""

    term: Term
    values: dict[str, Scalar]

    def moved(self, origin: Scalar, convert: Convert) -> "Calculated":
        values = self.values | {"x": self.values["x"] + origin}
        return Calculated(self.term, {name: convert(value) for name, value in values.items()})

    def degree(self, x: Scalar, scalars: Scalars) -> Scalar:
        values = self.values | {"x": self.values["x"] + x}
        try:
            value = evaluate(self.term.numbers[0], Calculator(scalars, values))
        except ArithmeticError as error:
            raise no_value(self.term, error) from None
        zero, one = scalars.constant(ZERO), scalars.constant(ONE)
        return scalars.minimum([one, scalars.maximum([zero, value])])


Shape: TypeAlias = Polyline | Smooth | Composite | Calculated


def leaves(shape: Shape) -> list[Polyline | Smooth | Calculated]:
    if isinstance(shape, Composite):
        return [leaf for inner in shape.shapes for leaf in leaves(inner)]
    return [shape]


def no_value(term: Term, error: ArithmeticError) -> NoAnswerError:
    message = f"The value of {term.name} cannot be worked out here: {cause_of(error)}."
    return NoAnswerError.of("bad-number", message, term.place)
