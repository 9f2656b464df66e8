"""What has no closed form: the areas, crossings and turning points of curved sets."""

from collections.abc import Callable
from decimal import Decimal
from functools import partial
from itertools import pairwise

import numpy as np

from uncertc.runtime.fuzzy.forms import Curved, Form, Polynomial, Probe, value_of
from uncertc.runtime.fuzzy.gaussians import side_moments
from uncertc.runtime.fuzzy.search import root_between, turns_among
from uncertc.runtime.fuzzy.shapes import Smooth
from uncertc.runtime.quadrature import Panels, sign_change
from uncertc.runtime.scalars import Arrays, Scalars
from uncertc.runtime.tables import Array

_CLEAR_OF_END = 1e-13  # of a stretch; a nearer point is the end itself
_SAME_AS_END = Decimal("1e-40")  # likewise, in decimals
_MOST_LOOKS = 800
_LOOKS = np.array([0, 1e-9, 1e-3, *np.linspace(0, 1, 13)[1:-1], 1 - 1e-3, 1 - 1e-9])  # in a panel


class Numerics:
    """Samples in doubles or, if `careful`, in decimals, which a very faint set needs."""

    def __init__(self, scalars: Scalars, careful: bool) -> None:
        self.scalars, self.careful, self.used = scalars, careful, False
        self._arrays = Arrays(scalars.binding)

    def moments(self, form: Form, low: Decimal, high: Decimal) -> tuple[Decimal, Decimal]:
        shape = form.operation if isinstance(form, Curved) else None
        if isinstance(shape, Smooth) and shape.kind == "gaussian" and not self.careful:
            self.used = True
            return side_moments(shape, low, high)
        panels, unit = self._panels(low, high, form)
        area, width = Decimal(panels.areas().sum()) * unit * (high - low), high - low
        return area, Decimal(panels.moment()) * unit * width * width + low * area

    def quantile(self, form: Form, low: Decimal, high: Decimal, area: Decimal) -> Decimal:
        panels, unit = self._panels(low, high, form)
        return low + (high - low) * Decimal(panels.quantile(float(area / unit / (high - low))))

    def crossing(self, rising: Form, falling: Form, low: Decimal, high: Decimal) -> Decimal:
        """The only one, found by signs alone, and so however faint both are there."""
        sample, _ = self._sampler(low, high, rising, falling)
        return low + (high - low) * Decimal(sign_change(lambda t: np.subtract(*sample(t)), 1.0))

    def crossings(self, f: Form, g: Form, low: Decimal, high: Decimal) -> list[Decimal]:
        return _inside(self._panels(low, high, f, g)[0].crossings(), low, high)

    def turning_points(self, form: Form, low: Decimal, high: Decimal) -> list[Decimal]:
        return _inside(self._panels(low, high, form)[0].turning_points(), low, high)

    def outline(self, form: Form, low: Decimal, high: Decimal) -> tuple[Array, Array]:
        """Shares of the way from `low` to `high`, and its values there: enough to draw it."""
        shares = np.array([0.0, 1.0])
        if not isinstance(form, Polynomial) or form.degree > 1:
            panels, _ = self._panels(low, high, form)
            inside = panels.starts[:, None] + panels.widths[:, None] * np.arange(48) / 48
            shares = np.append(inside, 1.0)
        sample, unit = self._sampler(low, high, form)
        return shares, sample(shares)[0] * float(unit)

    def sharp_turns(self, form: Form, low: Decimal, high: Decimal) -> list[Decimal]:
        """Its turning points to full precision, also where doubles see it as level or as zero."""
        with np.errstate(all="ignore"):  # a formula that is not yet cut off at 1 may overflow
            used, (panels, _) = self.used, self._panels(low, high, form)
        self.used = used
        shares = (panels.starts[:, None] + panels.widths[:, None] * _LOOKS).ravel()
        shares = shares[:: 1 + len(shares) // _MOST_LOOKS]
        points = [low + (high - low) * Decimal(share) for share in shares.tolist()]
        return turns_among(partial(value_of, form, scalars=self.scalars), [*points, high])

    def sharp_roots(self, form: Form, low: Decimal, high: Decimal) -> tuple[list[Decimal], Decimal]:
        """Where it changes sign, strictly inside, and one of its values: not 0 unless all are."""
        f, margin = partial(value_of, form, scalars=self.scalars), (high - low) * _SAME_AS_END
        points = (low + margin, *self.sharp_turns(form, low, high), high - margin)
        signed = [(x, value) for x in points if (value := f(x))]
        roots = [root_between(f, a, b) for (a, p), (b, q) in pairwise(signed) if p * q < 0]
        return roots, signed[0][1] if signed else Decimal(0)

    def _panels(self, low: Decimal, high: Decimal, *forms: Form) -> tuple[Panels, Decimal]:
        sample, unit = self._sampler(low, high, *forms)
        return Panels.of(sample, 1.0), unit

    def _sampler(
        self, low: Decimal, high: Decimal, *forms: Form
    ) -> tuple[Callable[[Array], Array], Decimal]:
        """The forms as a function of the share of the way from `low` to `high`, and their unit."""
        self.used, width = True, high - low

        def precise(share: float) -> list[Decimal]:
            return list(map(Probe(self.scalars, low + width * Decimal(share)), forms))

        def slow(shares: Array) -> Array:
            values = [
                [float(value / unit) for value in precise(t)] for t in shares.ravel().tolist()
            ]
            return np.array(values).T.reshape(len(forms), *shares.shape)

        def quick(shares: Array) -> Array:
            values = np.empty((len(forms), *shares.shape))
            probe = Probe(self._arrays, low, float(width) * shares, float)
            with np.errstate(all="ignore"):
                for row, form in zip(values, forms, strict=True):
                    row[:] = probe(form)
            return slow(shares) if np.isnan(values.max()) else values  # a formula overflowed

        unit = Decimal(1)
        if self.careful:
            unit = max(abs(value) for share in (0, 0.5, 1) for value in precise(share)) or unit
        return slow if self.careful else quick, unit


def _inside(shares: list[float], low: Decimal, high: Decimal) -> list[Decimal]:
    kept = [0.0]
    for share in shares:
        if kept[-1] + _CLEAR_OF_END < share < 1 - _CLEAR_OF_END:
            kept.append(share)
    return [low + (high - low) * Decimal(share) for share in kept[1:]]
