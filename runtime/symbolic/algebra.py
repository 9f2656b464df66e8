"""The free parameters as generators of a polynomial ring, and the way back to sympy."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cmp_to_key
from itertools import compress
from typing import Any, NamedTuple

import sympy
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from uncertc.runtime import limits
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.formulas import (
    Formula,
    Fractions,
    Number,
    brief,
    evaluate,
    rational_power,
)
from uncertc.runtime.parameters import Binding
from uncertc.runtime.scalars import NoClosedForm
from uncertc.runtime.symbolic.ratio import Poly, Ratio

EXPANDED_POWER = 64  # a sum raised to more than this stays a power
ROOT_ORDER = 20  # a higher root counts as transcendental
FACTORED_TERMS = 64  # longer polynomials are not worth factoring
WHOLE_COEFFICIENT = 10**15  # past this, coefficients are scaled to at most 1 so doubles hold them
ELIMINATED_DEGREE = 256  # of a polynomial that has been rid of its roots


class OutOfGenerators(Exception):
    """The ring has no room for one more irrational number."""


class Condition(NamedTuple):
    """`value relation 0`, where the relation is one of > >= == !=."""

    value: Ratio
    relation: str


class Algebra:
    """The field of rational functions in `free`, with other parameters at their bound values.

    A power that is not a polynomial, such as `x ^ 0.5`, becomes one more generator. The binding
    also gives a point, at which any function can be evaluated to make a choice.
    """

    def __init__(
        self, binding: Binding, free: Sequence[str], extra: Iterable[Number] = (), spare: int = 0
    ) -> None:
        """`extra` has the numbers outside the model, such as likelihoods. None is negative.

        `spare` generators are kept for irrational numbers that no formula foretells.
        """
        self.spare = spare
        self.binding, self.free, self.extra = binding, tuple(free), tuple(extra)
        formulas = [*map(binding.definition, binding.parameters), *self.extra]
        formulas += [bound.formula for bound in binding.bounds]
        powers = _powers_in(formulas)
        self.ring = fmpq_mpoly_ctx.get(("x", len(free) + len(powers) + spare), "lex")
        self.atoms: list[Any] = [sympy.Symbol(name) for name in free]
        self.point = [rational(binding.values[name]) for name in free] + [fmpq(0)] * (
            len(powers) + spare
        )
        self._equations: dict[int, Poly] = {}  # that the generators for roots satisfy
        self.values = {name: Ratio(self.ring.gen(i)) for i, name in enumerate(free)}
        for name in binding.parameters:
            if name not in self.values:
                self.values[name] = evaluate(binding.definition(name), self)

    def moved(self, value: Fraction, stay_free: bool) -> "Algebra":
        """The same, with its one free parameter at another value."""
        binding = self.binding.moved({self.free[0]: value})
        return Algebra(binding, self.free if stay_free else (), self.extra, self.spare)

    def lift(self, number: Number) -> Any:
        """A Ratio, or an fmpq if it is constant."""
        if not isinstance(number, Formula):
            return rational(number)
        value: Ratio = evaluate(number, self)
        return value if (constant := value.constant) is None else constant

    def margins(self) -> list[Ratio]:
        """Functions that are all at least zero exactly where the model and evidence are valid."""
        margins = [self.ratio(self.lift(number)) for number in self.extra]
        for formula, low, high, _, _ in self.binding.bounds:
            value = self.ratio(self.lift(formula))
            margins += [value - rational(low), *([] if high is None else [rational(high) - value])]
        return margins

    @property
    def univariate(self) -> bool:
        """Whether every number is a rational function of one and the same parameter."""
        return len(self.free) == 1 and all(map(self.is_rational, self.margins()))

    def is_rational(self, value: Ratio) -> bool:
        """Whether it is a rational function of the free parameters."""
        return all(i < len(self.free) for i in _generators(value.numerator, value.denominator))

    def keeps_sign(self, value: Ratio) -> bool:
        """Whether it plainly does, being made of exponentials with no subtraction."""
        polys = value.numerator, value.denominator
        return all(isinstance(self.atoms[i], sympy.exp) for i in _generators(*polys)) and all(
            len({c > 0 for c in poly.coeffs()}) == 1 for poly in polys
        )

    def varies(self, value: Ratio) -> bool:
        used = _generators(value.numerator, value.denominator)
        return any(self.atoms[i].free_symbols for i in used)

    def ratio(self, value: Any) -> Ratio:
        if isinstance(value, Ratio):
            return value
        return Ratio(value if isinstance(value, fmpq_mpoly) else self.ring.constant(value))

    def at(self, value: Any) -> fmpq:
        """The value at the point."""
        if isinstance(value, Ratio):
            return self.at(value.numerator) / self.at(value.denominator)
        return value(*self.point) if isinstance(value, fmpq_mpoly) else fmpq(value)

    def constant(self, number: Fraction) -> Ratio:
        return self.ratio(rational(number))

    def bounded(self, value: Ratio) -> Ratio:
        degree = max(value.numerator.total_degree(), value.denominator.total_degree())
        if value.terms > limits.FORMULA_TERMS:
            message = f"A formula expands to more than the limit of {limits.FORMULA_TERMS:,} terms."
        elif degree > limits.FORMULA_DEGREE:  # FLINT would end the process
            message = f"A formula has a degree above the limit of {limits.FORMULA_DEGREE:,}."
        else:
            return value
        raise NoAnswerError.of("too-large", f"{message} Fix some parameters with --set.")

    def power(self, base: Ratio, exponent: Ratio) -> Ratio:
        x, y = fraction(self.at(base)), fraction(self.at(exponent))
        if exponent.constant is not None:
            if base.constant is not None and (exact := rational_power(x, y)) is not None:
                return self.constant(exact)
            if base.constant is not None and abs(y) > EXPANDED_POWER:
                message = f"A power of {brief(y)} is too long to keep as an exact number."
                advice = "Write it as a decimal or, unless it is in a fact, use --method exact."
                raise NoAnswerError.of("too-large", f"{message} {advice}")
            if y.denominator == 1 and abs(y) <= EXPANDED_POWER and base.terms ** abs(y) < 1e30:
                result = self.constant(Fraction(1))
                for _ in range(abs(y.numerator)):
                    result = self.bounded(result * base if y > 0 else result / base)
                return result
            if (root := self._exact_root(base, y.denominator)) is not None:
                return self.power(root, self.constant(Fraction(y.numerator)))
        atom = sympy.Pow(self.expression(base), self.expression(exponent))
        generator = self.adjoin(atom, rational(Fractions({}).power(x, y)))
        if exponent.constant is not None and max(abs(y.numerator), y.denominator) <= ROOT_ORDER:
            equation = (generator**y.denominator - base**y.numerator).numerator
            self._equations.setdefault(self.atoms.index(atom), equation)
        return generator

    def exp(self, value: Ratio) -> Ratio:
        if not value:
            return value + 1
        try:
            near = Fractions({}).exp(fraction(self.at(value)))
        except OverflowError:
            message = "A reading is too many deviations from a mean for the symbolic method."
            raise NoAnswerError.of("too-large", f"{message} Use --method exact.") from None
        return self.adjoin(sympy.exp(self.expression(value)), rational(near))

    def _exact_root(self, base: Ratio, order: int) -> Ratio | None:
        """The root of a perfect power. It holds while no factor of `base` changes its sign."""
        if order == 1 or base.constant is not None or not self.spare:
            return None
        (top, above), (bottom, below) = map(self._factors, (base.numerator, base.denominator))
        factors = [*above, *((poly, -k) for poly, k in below)]
        if any(k % order for _, k in factors):
            return None
        root = self.power(self.ratio(top / bottom), self.constant(Fraction(1, order)))
        for poly, k in factors:
            root *= Ratio(poly) ** (k // order)
        return root

    def adjoin(self, atom: Any, value: fmpq) -> Ratio:
        """The generator for a sympy expression that has `value` at the point."""
        if atom not in self.atoms:
            if len(self.atoms) == len(self.point):
                raise OutOfGenerators
            self.point[len(self.atoms)] = value
            self.atoms.append(atom)
        return Ratio(self.ring.gen(self.atoms.index(atom)))

    def without_roots(self, poly: Poly) -> list[Poly]:
        """Polynomials in the free parameters alone, of which one is zero wherever `poly` is."""
        last = max(_generators(poly), default=-1)
        if last < len(self.free):
            return [poly]
        if last not in self._equations:
            raise NoClosedForm(
                f"its pieces would end at the roots of equations in {self.atoms[last]}"
            )
        equation, found = self._equations[last], []
        for factor, _ in poly.factor()[1]:
            if not self.varies(Ratio(factor)):
                continue
            if factor.degrees()[last]:
                if factor.total_degree() * equation.total_degree() > ELIMINATED_DEGREE:
                    raise NoClosedForm("its pieces would end at roots of too high a degree")
                factor = factor.resultant(equation, last)
            found += self.without_roots(factor)
        return found

    def expression(self, value: Any) -> Any:
        """As sympy, factored, with each factor positive at the point."""
        if isinstance(value, fmpq | int):
            return number(fmpq(value))
        value = self.ratio(value)
        if value.denominator.is_one() and value.numerator.total_degree() < 2:
            return self.expanded(value.numerator)  # sympy would multiply its one factor out again
        (top, above), (bottom, below) = map(self._factors, (value.numerator, value.denominator))
        factors = [*above, *((poly, -k) for poly, k in below)]
        return sympy.Mul(number(top / bottom), *(self.expanded(p) ** k for p, k in factors))

    def relation(self, condition: Condition) -> Any:
        """As a sympy relation, with a constant on the right where it is linear in one atom."""
        value, relation = condition
        top, bottom = value.numerator, value.denominator
        if bottom.is_one() and top.total_degree() == 1 == sum(top.degrees()):
            slope, atom = top.leading_coefficient(), self.atoms[top.degrees().index(1)]
            root = -top(*[fmpq(0)] * len(self.point)) / slope
            if root >= 0:  # q + 1 > 0 reads better than q > -1
                side = relation if slope > 0 else relation.replace(">", "<")
                return sympy.Rel(atom, number(root), side)
        left = self.expression(value / abs(self._factors(top)[0] / self._factors(bottom)[0]))
        return sympy.Rel(left, 0, relation, evaluate=not left.free_symbols)

    def relations(self, conditions: Iterable[Condition]) -> tuple[Any, ...]:
        """Those conditions that say something, each once."""
        found = (self.relation(c) for c in conditions if c.value.constant is None)
        return tuple(relation for relation in dict.fromkeys(found) if relation is not sympy.true)

    def expanded(self, poly: Poly) -> Any:
        if not isinstance(poly, fmpq_mpoly):
            return number(poly)
        # Distinct monomials in symbols have nothing to combine, and looking for it is slow.
        join = _assembled if len(self.atoms) == len(self.free) else _evaluated
        terms = []
        for powers, coefficient in poly.terms():
            used = compress(zip(self.atoms, powers, strict=False), powers)
            factors = [atom if k == 1 else atom ** int(k) for atom, k in used]
            terms.append(join(sympy.Mul, [number(coefficient), *factors]))
        return join(sympy.Add, terms)

    def _factors(self, poly: Poly) -> tuple[fmpq, list[tuple[Poly, int]]]:
        if poly.is_constant():
            return self.at(poly), []
        scale, factors = poly.factor() if len(poly) <= FACTORED_TERMS else (fmpq(1), [(poly, 1)])
        scaled = []
        for factor, power in factors:
            largest = max(map(abs, factor.coeffs()))
            whole = len(poly) <= FACTORED_TERMS and largest < WHOLE_COEFFICIENT
            unit = (fmpq(1) if whole else largest) * (-1 if self.at(factor) < 0 else 1)
            scale *= unit**power
            scaled.append((factor / unit, int(power)))
        return scale, scaled


def _powers_in(numbers: list[Number]) -> set[Formula]:
    """With the exponentials. Every call looks through the whole model, so this is a bare loop."""
    powers, pending = set(), numbers.copy()
    for part in pending:
        if type(part) is Formula:
            pending += part.args
            if part.op in ("power", "exp"):
                powers.add(part)
    return powers


def _evaluated(operation: Any, args: list[Any]) -> Any:
    return operation(*args)


def _assembled(operation: Any, args: list[Any]) -> Any:
    """What `operation(*args)` gives if no two of them combine: a number first, the rest sorted."""
    numbers = [arg for arg in args if arg.is_Number and arg is not operation.identity]
    others = sorted((arg for arg in args if not arg.is_Number), key=cmp_to_key(sympy.Basic.compare))
    return operation(*numbers, *others, evaluate=False)


def _generators(*polys: Poly) -> set[int]:
    return {i for poly in polys for i, degree in enumerate(poly.degrees()) if degree > 0}


def rational(value: Fraction) -> fmpq:
    return fmpq(*value.as_integer_ratio())


def fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def number(value: fmpq) -> Any:
    return sympy.Rational.from_coprime_ints(int(value.p), int(value.q))
