"""Fuzzy sets over a range, cut at every knot and crossing. There is no grid."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from uncertc.runtime.fuzzy.degrees import Degrees
from uncertc.runtime.fuzzy.forms import Polynomial
from uncertc.runtime.fuzzy.model import T_NORMS, Operator
from uncertc.runtime.fuzzy.norms import POLYNOMIAL, RATIONAL
from uncertc.runtime.fuzzy.parts import Part
from uncertc.runtime.scalars import NoClosedForm, Scalar, in_pairs

if TYPE_CHECKING:
    from uncertc.runtime.fuzzy.numerics import Numerics


class Stretch(NamedTuple):
    low: Scalar
    high: Scalar
    part: Part


Set: TypeAlias = list[Stretch]  # from left to right, over the whole range


class Joining:
    """Without `numerics`, whatever has no closed form raises NoClosedForm."""

    def __init__(self, degrees: Degrees, numerics: "Numerics | None") -> None:
        self.degrees, self.scalars, self._numerics = degrees, degrees.scalars, numerics
        self.jumps: list[Scalar] = []  # where a norm that is not continuous has switched

    @property
    def numerics(self) -> "Numerics":
        if self._numerics is None:
            raise NoClosedForm("the set is not made of polynomials")
        return self._numerics

    @property
    def approximate(self) -> bool:
        return self._numerics is not None and self._numerics.used

    @property
    def is_quick(self) -> bool:
        """Whether curves may be worked out in doubles."""
        return self._numerics is not None and not self._numerics.careful

    def joined(self, name: Operator, sets: Sequence[Set]) -> Set:
        def both(f: Set, g: Set) -> Set:
            overlaid = self.overlaid(f, g)
            if name in POLYNOMIAL or name in RATIONAL:
                return [Stretch(a, b, p.joined(name, q)) for a, b, p, q in overlaid]
            if name in ("min", "max"):
                bits = (self._envelope(*bit, upper=name == "max") for bit in overlaid)
            else:
                bits = (self._switched(name, *bit) for bit in overlaid)
            return tidied(stretch for bit in bits for stretch in bit)

        result: Set = in_pairs(both, sets)
        return result

    def _switched(self, name: Operator, low: Scalar, high: Scalar, p: Part, q: Part) -> Set:
        """By a bounded, a drastic or a nilpotent norm."""
        zero, one = (Part.level(y, self.scalars) for y in (self.degrees.zero, self.degrees.one))
        meets, family = name in T_NORMS, name.partition("_")[0]
        self.jumps += [] if family == "bounded" else [low, high]
        for a, b in ((p, q), (q, p)):
            if a.is_level_at(int(meets)):
                return [Stretch(low, high, b)]
        absorbing = zero if meets else one
        if family == "drastic":
            return [Stretch(low, high, absorbing)]
        total, found = p.joined("sum", q), []
        # A tie goes to the first of the two, so `total` is kept only strictly on its side of 1.
        sides = self._envelope(low, high, *((one, total) if meets else (total, one)), upper=True)
        for a, b, higher in sides:
            if (higher is total) != meets:
                found.append(Stretch(a, b, absorbing))
            elif family == "nilpotent":
                found += self._envelope(a, b, p, q, upper=not meets)
            else:
                excess = Part(total.form - one.form, total.trend)
                found.append(Stretch(a, b, excess if meets else total))
        if family == "nilpotent":
            self.jumps += [*knots_of(sides), *self.turning_points(Stretch(low, high, total))]
        return found

    def overlaid(self, f: Set, g: Set) -> Iterator[tuple[Scalar, Scalar, Part, Part]]:
        """Stretches between the knots of both."""
        i = j = 0
        low = f[0].low
        while i < len(f) and j < len(g):
            gap = self.scalars.minus(f[i].high, g[j].high)
            ends_f, ends_g = gap <= 0, gap >= 0
            high = f[i].high if ends_f else g[j].high
            yield low, high, f[i].part, g[j].part
            low, i, j = high, i + ends_f, j + ends_g

    def _envelope(self, low: Scalar, high: Scalar, p: Part, q: Part, upper: bool) -> Set:
        scalars = self.scalars
        for least, other in ((p, q), (q, p)):
            if least.is_level_at(0):
                return [Stretch(low, high, other if upper else least)]

        def lead(x: Scalar) -> Scalar:
            return scalars.minus(p.at(x, scalars), q.at(x, scalars))

        def stretch(a: Scalar, b: Scalar, p_is_above: bool) -> Stretch:
            return Stretch(a, b, p if p_is_above == upper else q)

        gap = (
            p.form - q.form
            if isinstance(p.form, Polynomial) and isinstance(q.form, Polynomial)
            else None
        )
        opposed = p.trend is not None and q.trend is not None and p.trend * q.trend <= 0
        if opposed or (gap is not None and gap.degree <= 1):  # they cross once at most
            left, right = lead(low), lead(high)
            if (above := left >= 0 and right >= 0) or (left <= 0 and right <= 0):
                return [stretch(low, high, above)]
            x = self._crossing(*((q, p) if left > 0 else (p, q)), low, high)
            return [stretch(low, x, left > 0), stretch(x, high, right > 0)]
        if gap is None and p.trend and q.trend:  # they run the same way, and may be far apart
            foot, top = (low, high)[:: p.trend]
            for higher, lower in ((p, q), (q, p)):
                if higher.at(foot, scalars) >= lower.at(top, scalars):
                    return [stretch(low, high, higher is p)]
        cuts = (
            self.numerics.crossings(p.form, q.form, low, high)
            if gap is None
            else gap.roots(low, high)
        )
        return [stretch(a, b, lead((a + b) / 2) >= 0) for a, b in pairwise([low, *cuts, high])]

    def _crossing(self, gaining: Part, losing: Part, low: Scalar, high: Scalar) -> Scalar:
        for level, other in ((gaining, losing), (losing, gaining)):
            if level.trend == 0 and other.position:
                return other.position(level.at(low, self.scalars))
        if isinstance(gaining.form, Polynomial) and isinstance(losing.form, Polynomial):
            return (gaining.form - losing.form).rising_root(low, high)
        return self.numerics.crossing(gaining.form, losing.form, low, high)

    def turning_points(self, stretch: Stretch) -> list[Scalar]:
        low, high, (form, trend, _) = stretch
        if trend is not None:
            return []
        if isinstance(form, Polynomial):
            return form.turning_points(low, high)
        return self.numerics.turning_points(form, low, high)


def knots_of(whole: Set) -> list[Scalar]:
    return [whole[0].low, *(stretch.high for stretch in whole)]


def tidied(stretches: Iterable[Stretch]) -> Set:
    """Without empty stretches, or knots at which nothing changes."""
    found: Set = []
    for stretch in stretches:
        if found and found[-1].part is stretch.part:
            found[-1] = Stretch(found[-1].low, stretch.high, stretch.part)
        elif stretch.low < stretch.high:
            found.append(stretch)
    return found
