"""What a plan needs of its numbers, and the two arithmetics of the exact method."""

import math
from collections.abc import Callable, Sequence
from decimal import Context
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from uncertc.runtime.errors import impossible_evidence
from uncertc.runtime.formulas import Formula, Number, split_exponent
from uncertc.runtime.parameters import Binding
from uncertc.runtime.tables import Array, Table

Product: TypeAlias = Callable[[Array, Array], Array]

_LN2 = Fraction(Context(prec=40).ln(2))


class Weights(NamedTuple):
    """Unnormalised probabilities, and the tables that were multiplied to get them."""

    values: Array
    tables: Sequence[Table]


class Groups(NamedTuple):
    """Consecutive runs of a vector, each of them one distribution."""

    starts: Array
    sizes: Array

    @classmethod
    def of(cls, sizes: Sequence[int]) -> "Groups":
        return cls(np.cumsum([0, *sizes[:-1]]), np.array(sizes))


class Semiring(Protocol):
    """Enough to run a plan."""

    @property
    def cell_bytes(self) -> int: ...

    @property
    def boxed(self) -> bool:
        """Whether each number is a Python object, and so slow."""

    def lift(self, table: Table) -> Array:
        """The table as an array of this arithmetic's numbers."""

    def product(self, left: tuple[int, ...], right: tuple[int, ...]) -> Product:
        """The matrix product for operands of these shapes."""


class Arithmetic(Semiring, Protocol):
    """Enough to turn the result of a plan into an answer."""

    zero: Any
    one: Any

    def normalise(self, weights: Weights, groups: Groups) -> list[Any]:
        """Each weight over its group's sum, as it is handed out. Raises if that sum is zero."""

    def total(self, weights: Weights) -> Any:
        """The one weight of a plan that keeps no variable. Raises if it is zero."""

    def ratio(self, part: Any, whole: Any) -> Any: ...
    def log(self, total: Any) -> Any: ...


def in_pieces(product: Product, most: int, left: Array, right: Array) -> Array:
    """`product`, by calls of about `most` multiply-adds, between which Ctrl-C is heard."""
    shape = (*left.shape[:-1], right.shape[-1])
    if left.size * shape[-1] <= most or max(shape) == 1:
        return product(left, right)
    axis = shape.index(max(shape)) - len(shape)
    lefts = (left, left) if axis == -1 else np.array_split(left, 2, axis)
    rights = (right, right) if axis == -2 else np.array_split(right, 2, axis)
    halves = [in_pieces(product, most, a, b) for a, b in zip(lefts, rights, strict=True)]
    return np.concatenate(halves, axis)


boxed_product: Product = partial(in_pieces, np.matmul, 1 << 14)


class _Numeric:
    zero, one, boxed = 0.0, 1.0, False

    def __init__(self, binding: Binding) -> None:
        self.binding = binding

    def ratio(self, part: tuple[float, int], whole: tuple[float, int]) -> float:
        """Totals are a mantissa and an exponent."""
        return min(1.0, math.ldexp(part[0] / whole[0], max(part[1] - whole[1], -2000)))

    def log(self, total: tuple[float, int]) -> float:
        mantissa, exponent = total
        if abs(exponent) < 1000:
            return math.log(math.ldexp(mantissa, exponent))
        return math.log(mantissa) + exponent * math.log(2)


class Floats(_Numeric):
    """Plain doubles. Raises FloatingPointError wherever they might not be enough.

    Every partial sum of a network is at most 1, so underflow loses under 1e-308 an operation.
    That cannot matter to a total above TRUSTED_TOTAL. Likelihoods above 1 raise the bar in step.
    """

    cell_bytes = 8
    TRUSTED_TOTAL = 1e-250

    def __init__(self, binding: Binding, gain: float = 1.0) -> None:
        super().__init__(binding)
        self._trusted = self.TRUSTED_TOTAL * gain

    def lift(self, table: Table) -> Array:
        return table.spread(self.cells(table))

    def cells(self, table: Table) -> Array:
        cells = table.decimals.copy()
        for position, number in table.numbers.items():
            mantissa, exponent = _split(number, self.binding)
            if mantissa and abs(exponent) > 996:
                raise FloatingPointError
            cells[position] = math.ldexp(mantissa, exponent)
        return cells

    def product(self, left: tuple[int, ...], right: tuple[int, ...]) -> Product:
        if len(left) == 2:
            return np.ndarray.dot
        return np.multiply if left[-1] == 1 else np.matmul

    def normalise(self, weights: Weights, groups: Groups) -> list[float]:
        sums = np.add.reduceat(weights.values, groups.starts)
        self.trust(sums[0])
        return _shares(weights.values, sums, groups)

    def total(self, weights: Weights) -> tuple[float, int]:
        return math.frexp(self.trust(weights.values[0]))

    def trust(self, total: float) -> float:
        if not self._trusted < total < math.inf:
            raise FloatingPointError
        return total


WIDE = np.dtype([("mantissa", float), ("exponent", np.int64)])
_ZERO_EXPONENT = -(1 << 60)
_SAFE_SPREAD = 1000  # a product of two doubles is exact in range if it is above 2^-1000
_SPELT_TERMS = 256  # up to here, scaling each term takes less than scaling rows and columns


class Wide(_Numeric):
    """Doubles with a separate exponent for every number: they never underflow.

    Unlike logarithms, they lose no digits when the exponent is large.
    """

    cell_bytes = 64  # sixteen to keep, and the temporaries of a product

    def lift(self, table: Table) -> Array:
        cells = widen(np.nan_to_num(table.decimals), 0)
        for position, number in table.numbers.items():
            if (parts := _split(number, self.binding))[0]:
                cells[position] = parts
        return table.spread(cells)

    def product(self, left: tuple[int, ...], right: tuple[int, ...]) -> Product:
        return wide_product

    def normalise(self, weights: Weights, groups: Groups) -> list[float]:
        top = np.maximum.reduceat(weights.values["exponent"], groups.starts)
        if top[0] == _ZERO_EXPONENT:
            raise impossible_evidence()
        scaled = narrow(weights.values, top.repeat(groups.sizes))
        return _shares(scaled, np.add.reduceat(scaled, groups.starts), groups)

    def total(self, weights: Weights) -> tuple[float, int]:
        mantissa, exponent = weights.values[0].item()
        if not mantissa:
            raise impossible_evidence()
        return mantissa, exponent


def _split(number: Number, binding: Binding) -> tuple[float, int]:
    """`math.frexp`. The exponential in a density can be too small to hold even as a fraction."""
    if not isinstance(number, Formula) or number.op not in ("product", "exp"):
        return split_exponent(binding.value(number))
    if number.op == "exp":
        whole, rest = divmod(binding.value(number.args[0]), _LN2)
        return math.exp(rest) / 2, whole + 1
    if not any(isinstance(arg, Formula) and arg.op == "exp" for arg in number.args):
        return split_exponent(binding.value(number))
    (a, i), (b, j) = (_split(arg, binding) for arg in number.args)
    mantissa, shift = math.frexp(a * b)
    return mantissa, i + j + shift


def _shares(values: Array, sums: Array, groups: Groups) -> list[float]:
    shares: list[float] = (values / sums.repeat(groups.sizes)).tolist()
    return shares


def logarithms(values: Array) -> Array:
    """Of doubles, or of wide numbers."""
    with np.errstate(divide="ignore"):
        if values.dtype != WIDE:
            return np.asarray(np.log(values))
        return np.asarray(np.log(values["mantissa"]) + values["exponent"] * math.log(2))


def widen(values: Array, exponents: Array | int) -> Array:
    wide = np.empty(values.shape, WIDE)
    wide["mantissa"], shift = np.frexp(values)
    wide["exponent"] = np.where(values == 0, _ZERO_EXPONENT, shift.astype(np.int64) + exponents)
    return wide


def narrow(wide: Array, unit: Array | int) -> Array:
    """Doubles, in units of 2^unit."""
    shift = np.maximum(wide["exponent"] - unit, -2000).astype(np.int32)
    return np.asarray(np.ldexp(wide["mantissa"], shift))


def wide_dot(a: Array, b: Array, axis: int) -> Array:
    """The sum along `axis` of the products of two arrays that broadcast."""
    terms, exponents = a["mantissa"] * b["mantissa"], a["exponent"] + b["exponent"]
    if terms.shape[axis] == 1:
        return widen(terms.squeeze(axis), exponents.squeeze(axis))
    unit = exponents.max(axis, keepdims=True)
    scaled = np.ldexp(terms, np.maximum(exponents - unit, -2000).astype(np.int32))
    return widen(scaled.sum(axis), unit.squeeze(axis))


def wide_product(left: Array, right: Array) -> Array:
    if left.size * right.shape[-1] <= _SPELT_TERMS:
        return wide_dot(left[..., None], right[..., None, :, :], -2)
    rows = left["exponent"].max(-1, keepdims=True)
    columns = right["exponent"].max(-2, keepdims=True)
    spread = sum(
        (top - side["exponent"]).max(initial=0, where=side["mantissa"] != 0)
        for side, top in ((left, rows), (right, columns))
    )
    if spread < _SAFE_SPREAD:
        return widen(narrow(left, rows) @ narrow(right, columns), rows + columns)
    # One scale for a whole row is not enough, so halve the sum until it is.
    half = left.shape[-1] // 2
    a = wide_product(left[..., :half], right[..., :half, :])
    b = wide_product(left[..., half:], right[..., half:, :])
    return wide_sum(a, b)


def wide_sum(a: Array, b: Array) -> Array:
    unit = np.maximum(a["exponent"], b["exponent"])
    return widen(narrow(a, unit) + narrow(b, unit), unit)
