"""Every zero of a formula in one parameter: by algebra if it is rational, else by intervals."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from flint import fmpq, fmpq_poly

from uncertc.runtime.scalars import NoClosedForm
from uncertc.runtime.sensitivity.effort import Effort
from uncertc.runtime.sensitivity.spans import Span, Undefined, enclose, spans_at
from uncertc.runtime.sensitivity.terms import Term
from uncertc.runtime.symbolic.algebra import fraction, number, rational
from uncertc.runtime.symbolic.pieces import between
from uncertc.runtime.symbolic.roots import Real, Roots

_ALGEBRAIC = fmpq(1, 2**240)  # the relative error of a `Real`
FINEST = fmpq(1, 2**120)  # of the stretch searched: zeros closer than this count as one
NAMED_DEGREE = 64  # the complex roots of a longer polynomial are too dear, so its own are bisected


class Spot(NamedTuple):
    """A real number within `radius` of `near`. If it is irrational, `root` may say which it is."""

    near: fmpq
    radius: fmpq = fmpq(0)
    root: Real | None = None

    @classmethod
    def of(cls, root: Real) -> "Spot":
        near = rational(root.near)
        return cls(near, abs(near) * _ALGEBRAIC, root) if root.coefficients else cls(near)

    @property
    def span(self) -> Span:
        return Span(self.near - self.radius, self.near + self.radius)

    def before(self, other: "Spot") -> bool:
        return bool(self.near + self.radius < other.near - other.radius)

    def meets(self, other: "Spot") -> bool:
        return not (self.before(other) or other.before(self))

    def towards(self, other: "Spot") -> "Spot":
        """A short rational between it and a greater one."""
        return Spot(rational(between(fraction(self.span.high), fraction(other.span.low))))

    def exact(self) -> Any:
        if self.radius and not self.root:
            raise NoClosedForm("it is the root of an equation that is not a short polynomial")
        return self.root.exact() if self.root else number(self.near)


def near(spot: Spot) -> fmpq:
    return spot.near


def roots_in(poly: fmpq_poly, whole: Span, roots: Roots, effort: Effort) -> list[Spot]:
    """At least those strictly inside. To factor is dear, so most are ruled out first."""
    effort.spend(10 + poly.degree() ** 2 // 20)
    if not _sign_changes(poly, whole):
        return []
    effort.spend(poly.degree() ** 2)
    if poly.degree() <= NAMED_DEGREE:
        return list(map(Spot.of, roots.of(poly)))
    found: list[Spot] = []
    for factor in (fmpq_poly(factor) for factor, _ in poly.factor()[1]):
        is_long = factor.degree() > NAMED_DEGREE
        found += _bisected(factor, whole, effort) if is_long else map(Spot.of, roots.of(factor))
    return found


def _sign_changes(poly: fmpq_poly, span: Span) -> int:
    """Descartes' rule of signs: no fewer than its roots inside, and as many if 0 or 1."""
    unit = poly(fmpq_poly([span.low, span.width]))
    turned = fmpq_poly(unit.coeffs()[::-1])(fmpq_poly([1, 1]))
    return sum(a != b for a, b in pairwise(c > 0 for c in turned.numer().coeffs() if c))


def _bisected(poly: fmpq_poly, whole: Span, effort: Effort) -> Iterator[Spot]:
    """The roots of an irreducible polynomial, which are simple and irrational."""
    pending = [whole]
    while pending:
        span = pending.pop()
        effort.spend(poly.degree() ** 2 // 20)
        if (changes := _sign_changes(poly, span)) > 1:
            pending += Span(span.low, span.middle), Span(span.middle, span.high)
        elif changes:
            rising, finest = poly(span.high) > 0, span.width * FINEST
            while span.width > finest:
                below = (poly(x := span.middle) > 0) == rising
                span = Span(span.low, x) if below else Span(x, span.high)
            yield Spot(span.middle, span.width / 2)


def isolated(
    term: Term, name: str, point: Mapping[str, fmpq], whole: Span, effort: Effort
) -> list[Spot]:
    """Tiny stretches of `whole`, outside which it is certainly not zero."""
    finest, runs = whole.width * FINEST, list[Span]()
    for span in _suspects(term, name, spans_at(point), whole, effort):
        if runs and span.low - runs[-1].high <= 16 * finest:
            span = Span(runs.pop().low, span.high)
        runs.append(span)
    return [_named(term, name, point, span) for span in runs]


def _suspects(
    term: Term, name: str, box: Mapping[str, Span], whole: Span, effort: Effort
) -> Iterator[Span]:
    def over(formula: Term, span: Span) -> Span:
        effort.spend(20 + len(formula.program.order))
        return enclose(formula, {**box, name: span})

    pending, finest = [whole], whole.width * FINEST
    while pending:
        span = pending.pop()
        try:
            if over(term, span).sign:
                continue
            slope, half = over(term.derivative(name), span), span.width / 2
            if (over(term, Span(span.middle)) + slope * Span(-half, half)).sign:
                continue
            if (
                slope.sign
                and over(term, Span(span.low)).sign * over(term, Span(span.high)).sign > 0
            ):
                continue
        except Undefined:
            continue
        except ArithmeticError:
            pass
        if span.width <= finest:
            yield span
        else:
            pending += Span(span.middle, span.high), Span(span.low, span.middle)


def _named(term: Term, name: str, point: Mapping[str, fmpq], span: Span) -> Spot:
    """A short rational, if one is there and is a zero to a hundred digits or so."""
    short = rational(fraction(span.middle).limit_denominator(10**9))
    try:
        missed = enclose(term, spans_at({**point, name: short})).sign
    except ArithmeticError:
        missed = 0
    inside = span.low <= short <= span.high
    return Spot(short) if inside and not missed else Spot(span.middle, span.width / 2)
