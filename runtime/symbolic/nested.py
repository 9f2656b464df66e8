"""The arithmetic of named subexpressions, whose answers are only as large as the plan."""

from typing import Any

import sympy
from flint import fmpq, fmpq_mpoly

from uncertc.runtime import limits
from uncertc.runtime.plan.arithmetic import Groups, Weights
from uncertc.runtime.symbolic.algebra import Algebra, number
from uncertc.runtime.symbolic.definitions import Definitions, require_few_names, too_long
from uncertc.runtime.symbolic.polynomials import Polynomials
from uncertc.runtime.tables import Array, objects

UNNAMED_TERMS = 4


class _Sum:
    """A sum of products of two operands, which is never multiplied out."""

    __slots__ = ("counted", "terms")

    def __init__(self, terms: list[tuple[Any, Any]]) -> None:
        self.terms, self.counted = terms, False


class Nested(Polynomials):
    """Short polynomials stay as they are. Anything longer gets a name, if an answer uses it."""

    def __init__(self, algebra: Algebra) -> None:
        super().__init__(algebra, UNNAMED_TERMS)
        self.definitions = Definitions(algebra.binding.parameters)
        self._written: dict[int, tuple[Any, Any]] = {}  # by identity, with the object kept alive
        self._sums = self._terms = 0

    def _product(self, left: Array, right: Array) -> Array:
        if all(type(x) is fmpq for side in (left, right) for x in side.flat):
            return super()._product(left, right)
        rows, columns = (side.reshape(-1, *side.shape[-2:]).tolist() for side in (left, right.mT))
        pairs = zip(rows, columns, strict=True)
        sums = [self._counted(_dot(row, column)) for a, b in pairs for row in a for column in b]
        self.work.add(sums[0], len(sums) * left.shape[-1])
        return objects(sums).reshape(*left.shape[:-1], right.shape[-1])

    def _counted(self, value: Any) -> Any:
        """Sympy takes far longer to write a sum than this to make it, so refusals come here."""
        if type(value) is _Sum and not value.counted:
            value.counted = True
            self._sums, self._terms = self._sums + 1, self._terms + len(value.terms)
            require_few_names(self._sums)
            if self._terms > limits.NAMED_TERMS:
                raise too_long(f"{limits.NAMED_TERMS:,} terms in its named subexpressions")
        return value

    def normalise(self, weights: Weights, groups: Groups) -> list[Any]:
        parts = weights.values[: groups.sizes[0]]
        whole = self._possible(_dot(parts, [fmpq(1)] * len(parts)))
        self.evidence.append(self.scaled(whole, weights.tables))
        return [self._write(part) / self._write(whole) for part in weights.values]

    def ratio(self, part: Any, whole: Any) -> Any:
        return part / whole

    def scaled(self, value: Any, tables: Any) -> Any:
        return self._write(value) * self.algebra.expression(super().scaled(fmpq(1), tables))

    def possibility(self) -> tuple[Any, ...]:
        return tuple(sympy.Gt(p, 0, evaluate=False) for p in self.evidence[:1] if p.free_symbols)

    def _write(self, root: Any) -> Any:
        """The sympy atom for a value, after defining all that it needs, operands first."""
        written, pending = self._written, [root]
        while pending:
            value = pending.pop()
            if id(value) in written:
                continue
            if type(value) is not _Sum:
                expression = number(value) if type(value) is fmpq else self.algebra.expanded(value)
            elif missing := [x for term in value.terms for x in term if id(x) not in written]:
                pending += value, *missing
                continue
            else:
                factors = ((written[id(a)][0], written[id(b)][0]) for a, b in value.terms)
                expression = sympy.Add(*(a * b for a, b in factors))
            written[id(value)] = self.definitions.name(expression), value
        return written[id(root)][0]


def _dot(row: Any, column: Any) -> Any:
    terms = [(a, b) for a, b in zip(row, column, strict=True) if a and b]
    if len(terms) == 1 and type(terms[0][1]) is fmpq and terms[0][1] == 1:
        return terms[0][0]
    if all(_length(a) * _length(b) <= UNNAMED_TERMS for a, b in terms):
        expanded = sum((a * b for a, b in terms), fmpq(0))
        if _length(expanded) <= UNNAMED_TERMS:
            return expanded
    return _Sum(terms)


def _length(value: Any) -> int:
    if type(value) is _Sum:
        return UNNAMED_TERMS + 1
    return len(value) if type(value) is fmpq_mpoly else 1
