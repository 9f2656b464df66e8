"""Whether a matrix is a covariance, decided exactly."""

from decimal import Decimal
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import numpy as np

from uncertc.runtime.errors import ModelError, Place
from uncertc.runtime.formulas import ROOT_DIGITS, ZERO, Formula, Number, brief, parts
from uncertc.runtime.kalman.model import map_cells
from uncertc.runtime.parameters import Binding
from uncertc.runtime.scalars import precisely
from uncertc.runtime.tables import Array

ROOT_ROUNDING = Fraction(1, 10 ** (ROOT_DIGITS - 10))  # roots alone are not held exactly
EXACT_SIZE = 12  # the rationals in the factors of a larger matrix grow long
DIGITS, MARGIN = 57, Decimal("1e-40")  # of a variance: far more than those digits can be off by


class Factors(NamedTuple):
    """The matrix is lower diag(pivots) lower': exactly, or to within MARGIN of its variances."""

    lower: Array
    pivots: list[Fraction]

    @property
    def definite(self) -> bool:
        return all(self.pivots)


def factored(written: Array, binding: Binding, place: Place, cells: Array) -> Factors:
    """Raises at `place`, or at one of `cells`, unless it is symmetric and semi-definite."""
    matrix, size = map_cells(binding.value, written), len(written)
    slack = ROOT_ROUNDING * any(_has_root(number, binding) for number in written.flat)
    for i in range(size):
        if matrix[i, i] < 0:
            message = f"A variance cannot be negative, but this is {brief(matrix[i, i])}."
            raise ModelError.of("bad-matrix", message, cells[i, i])
    for i, j in combinations(range(size), 2):
        if (gap := abs(matrix[i, j] - matrix[j, i])) > slack * abs(matrix[i, j]):
            message = (
                f"A covariance must be symmetric, but row {j + 1}, column {i + 1} is "
                f"{brief(matrix[j, i])} and row {i + 1}, column {j + 1} is {brief(matrix[i, j])}."
            )
            if gap < abs(matrix[i, j]) / 10**8:
                message += f" They differ by {brief(gap)}."
            raise ModelError.of("bad-matrix", message, cells[j, i])
    return (size > EXACT_SIZE and _in_decimals(matrix, place)) or _eliminated(matrix, slack, place)


def _in_decimals(matrix: Array, place: Place) -> Factors | None:
    """None unless it stays definite, or stays indefinite, when its variances move by MARGIN."""
    with precisely() as context:
        context.prec = DIGITS
        rounded = map_cells(lambda x: Decimal(x.numerator) / x.denominator, matrix)
        margin = np.diag(rounded.diagonal() * MARGIN)
        try:
            lower, pivots = _eliminated(rounded - margin, ZERO, place)
        except ModelError:
            _eliminated(rounded + margin, ZERO, place)
            return None
    if list(map(bool, pivots)) != list(map(bool, matrix.diagonal())):
        return None
    return Factors(map_cells(Fraction, lower), list(map(Fraction, pivots)))


def _eliminated(matrix: Array, slack: Fraction, place: Place) -> Factors:
    rest, lower = matrix.copy(), np.identity(len(matrix), object)
    for i in range(len(matrix)):
        if slack:
            rest[i, abs(rest[i]) <= slack * abs(matrix[i])] = ZERO
        tied = i + 1 + np.flatnonzero(rest[i, i + 1 :])
        if rest[i, i] < 0 or (len(tied) and not rest[i, i]):
            rows = i + 1 if rest[i, i] else tied[0] + 1
            message = (
                "A covariance must be positive semi-definite, but in the first "
                f"{rows} rows of this one the covariances are too large for the variances."
            )
            raise ModelError.of("bad-matrix", message, place)
        lower[tied, i] = rest[i, tied] / rest[i, i]
        rest[np.ix_(tied, tied)] -= np.outer(lower[tied, i], rest[i, tied])
    return Factors(lower, list(rest.diagonal()))


def _has_root(number: Number, binding: Binding) -> bool:
    if not isinstance(number, Formula):
        return False
    formulas = [number, *map(binding.definition, binding.inputs(number))]
    powers = (part for formula in formulas for part in parts(formula) if part.op == "power")
    return any(binding.value(power.args[1]).denominator > 1 for power in powers)
