"""The arithmetic of polynomials, fully expanded."""

from functools import reduce
from typing import Any

import sympy
from flint import fmpq, fmpq_mpoly

from uncertc.runtime import limits
from uncertc.runtime.errors import NoAnswerError, impossible_evidence
from uncertc.runtime.plan.arithmetic import Groups, Product, Weights, boxed_product
from uncertc.runtime.symbolic.algebra import Algebra, Condition
from uncertc.runtime.symbolic.definitions import ASK_FOR_LESS
from uncertc.runtime.symbolic.ratio import Poly, Ratio
from uncertc.runtime.tables import Array, Table, objects

LONG_NUMBER = 1_000  # digits; up to here, the count of multiply-adds says enough about the time


class TooManyTerms(Exception):
    """An expanded polynomial has outgrown what its arithmetic allows."""


class Work:
    """Exact numbers gain digits at each step, so a long plan takes the square of its length."""

    def __init__(self) -> None:
        self._digits = 0

    def add(self, sample: Poly, operations: int) -> None:
        """Count operations that each made a number about as long as `sample`."""
        if (length := digits(sample)) > LONG_NUMBER:
            self._digits += operations * length
            if self._digits > limits.LONG_WORK:
                raise _too_many_digits(f"Working this out takes more than {limits.LONG_WORK:,}")


class Polynomials:
    """Each table is lifted with its denominators cleared, so that products need no gcd.

    One of these serves one answer, and remembers whether that could divide by zero.
    """

    cell_bytes, boxed = 200, True
    zero, one = sympy.S.Zero, sympy.S.One

    def __init__(self, algebra: Algebra, most_terms: int, work: Work | None = None) -> None:
        self.algebra, self.most_terms, self.work = algebra, most_terms, work or Work()
        self.evidence: list[Any] = []  # P(evidence), as each plan has found it
        self._denominators: dict[Table, Poly] = {}

    def lift(self, table: Table) -> Array:
        cells = [self.algebra.lift(cell) for cell in table.exact]
        ratios = [cell for cell in cells if type(cell) is Ratio]
        if denominators := [r.denominator for r in ratios if not r.denominator.is_one()]:
            common = reduce(lambda a, b: a * (b / b.gcd(a)), denominators)
            self._denominators[table] = common = -common if self.algebra.at(common) < 0 else common
            cells = [Ratio(common) * cell for cell in cells]
        cells = [cell.numerator if type(cell) is Ratio else cell for cell in cells]
        return table.spread(objects(cells))

    def product(self, left: tuple[int, ...], right: tuple[int, ...]) -> Product:
        return self._product

    def _product(self, left: Array, right: Array) -> Array:
        expands = self.algebra.ring.nvars()
        if expands and longest(left) * longest(right) > 16 * self.most_terms:
            raise TooManyTerms
        result = boxed_product(left, right)
        if expands and longest(result) > self.most_terms:
            raise TooManyTerms
        self.work.add(next(filter(None, result.flat), None), result.size * left.shape[-1])
        return result

    def normalise(self, weights: Weights, groups: Groups) -> list[Any]:
        whole = self._possible(weights.values[: groups.sizes[0]].sum())
        if sum(map(digits, weights.values)) > limits.ANSWER_DIGITS:
            raise _too_many_digits(f"The answer has more than {limits.ANSWER_DIGITS:,}")
        self.evidence.append(self.scaled(whole, weights.tables))
        return [self._quotient(part, whole) for part in weights.values]

    def total(self, weights: Weights) -> Any:
        self.evidence.append(self.scaled(self._possible(weights.values[0]), weights.tables))
        return self.evidence[-1]

    def ratio(self, part: Any, whole: Any) -> Any:
        return self.algebra.expression(part / whole)

    def log(self, total: Any) -> Any:
        return sympy.log(self.ratio(total, 1))

    def scaled(self, value: Poly, tables: Any) -> Any:
        """A weight from a plan over `tables`, with their denominators put back."""
        result = self.algebra.ratio(value)
        for table in tables if self._denominators else ():
            if table in self._denominators:
                result /= Ratio(self._denominators[table])
        return result

    def cleared(self, table: Table) -> bool:
        """Whether lifting it took out a denominator."""
        return table in self._denominators

    def signs(self) -> list[Condition]:
        """Where the cleared denominators are positive, so that larger weights are more probable."""
        return [Condition(Ratio(poly), ">") for poly in self._denominators.values()]

    def possibility(self) -> tuple[Any, ...]:
        """P(evidence) > 0, unless that holds whatever the parameters are."""
        return self.algebra.relations(Condition(value, ">") for value in self.evidence[:1])

    def _quotient(self, part: Poly, whole: Poly) -> Any:
        if isinstance(part, fmpq) and isinstance(whole, fmpq):
            return self.ratio(part, whole)
        return self.ratio(self.algebra.ratio(part), self.algebra.ratio(whole))

    def _possible(self, total: Poly) -> Poly:
        if not total:
            raise impossible_evidence()
        return total


def digits(value: Any) -> int:
    """About how many a number has. Each term of a polynomial has one for every exponent too."""
    if type(value) is fmpq_mpoly and value:
        return len(value) * (digits(value.leading_coefficient()) + value.context().nvars())
    return value.height_bits() * 3 // 10 if type(value) is fmpq else 0


def _too_many_digits(what: str) -> NoAnswerError:
    message = f"{what} digits, the limit for exact numbers."
    return NoAnswerError.of("too-large", f"{message} {ASK_FOR_LESS}")


def longest(array: Array) -> int:
    return max([len(entry) for entry in array.flat if type(entry) is fmpq_mpoly], default=1)
