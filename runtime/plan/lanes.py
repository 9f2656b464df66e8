"""The arithmetic of several cases side by side: the dense plan with a batch axis."""

from typing import Any

import numpy as np

from uncertc.runtime.plan.arithmetic import WIDE, Floats, Product, wide_dot, wide_product, widen
from uncertc.runtime.tables import Array, Table

SPELT_SUM = 64  # a matrix product of up to this many multiply-adds is not worth a call to BLAS


class Lanes:
    """Each number is a record of `count` doubles, so a plan moves them as it moves any other."""

    boxed = False
    number: np.dtype[Any] = np.dtype(float)

    def __init__(self, floats: Floats, count: int) -> None:
        self.floats, self.count, self.cell_bytes = floats, count, self.number.itemsize * count
        self._record = np.dtype((np.void, self.cell_bytes)) if count > 1 else self.number

    def lift(self, table: Table) -> Array:
        return self.packed(np.repeat(self.floats.lift(table)[..., None], self.count, axis=-1))

    def packed(self, doubles: Array) -> Array:
        """From an array whose last axis is the lanes."""
        return np.ascontiguousarray(doubles).view(self._record)[..., 0]

    def unpacked(self, records: Array) -> Array:
        return records[..., None].view(self.number)

    def product(self, left: tuple[int, ...], right: tuple[int, ...]) -> Product:
        if self.count == 1:
            return self.floats.product(left, right)
        small = left[-2] * left[-1] * right[-1] <= SPELT_SUM
        return self._by_terms if small or left[-1] == 1 else self._by_matrices

    def _by_terms(self, left: Array, right: Array) -> Array:
        a, b = self.unpacked(left)[..., None, :], self.unpacked(right)[..., None, :, :, :]
        total: Any = a[..., 0, :, :] * b[..., 0, :, :]
        for k in range(1, left.shape[-1]):
            total += a[..., k, :, :] * b[..., k, :, :]
        return self.packed(total)

    def _by_matrices(self, left: Array, right: Array) -> Array:
        a, b = (np.moveaxis(self.unpacked(side), -1, 0).copy() for side in (left, right))
        return self.packed(np.moveaxis(a @ b, 0, -1))


class WideLanes(Lanes):
    """The same with an exponent for each number, for the cases that underflow in doubles."""

    number = WIDE

    def packed(self, doubles: Array) -> Array:
        return super().packed(doubles if doubles.dtype == WIDE else widen(doubles, 0))

    def product(self, left: tuple[int, ...], right: tuple[int, ...]) -> Product:
        small = left[-2] * left[-1] * right[-1] <= SPELT_SUM
        return self._by_terms if small else self._by_matrices

    def _by_terms(self, left: Array, right: Array) -> Array:
        a, b = self.unpacked(left)[..., None, :], self.unpacked(right)[..., None, :, :, :]
        return self.packed(wide_dot(a, b, -3))

    def _by_matrices(self, left: Array, right: Array) -> Array:
        a, b = (np.moveaxis(self.unpacked(side), -1, 0) for side in (left, right))
        return self.packed(np.moveaxis(wide_product(a, b), 0, -1))
