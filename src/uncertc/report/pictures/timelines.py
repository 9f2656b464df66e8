"""Charts whose horizontal axis is the step. A long log is drawn in bins, so any length is quick."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from uncertc.report.pictures import style
from uncertc.report.pictures.bars import spelt
from uncertc.report.pictures.charts import SHARES, chart, mark
from uncertc.report.pictures.pen import Key, Panel, Pen
from uncertc.report.pictures.style import BLUE, ORANGE, PAPER
from uncertc.runtime.tables import Array

BINS = 360
BAND = "#cce3f0"  # as the band of a blue line looks
LOOSE = 30  # times the usual width, beyond which a band runs off its chart
MARKED = 45  # steps, up to which each has a dot
LABELLED = 6  # and up to which a lone line shows its values
MOST_ROWS = 16  # that are named


class Span(NamedTuple):
    """Steps 1 to `last`. Those after `known` are predicted."""

    last: int
    known: int

    @property
    def stride(self) -> int:
        return -(-self.last // BINS)

    def binned(self, values: Array) -> tuple[Array, Array, Array, Array]:
        """Each bin's middle step, and the least, mean and greatest of its values that are there."""
        values = np.asarray(values, float)[: self.last]
        starts, there = np.arange(0, len(values), self.stride), np.isfinite(values)
        counts = np.add.reduceat(there, starts, dtype=int)
        sums = np.add.reduceat(np.where(there, values / self.stride, 0), starts)
        means = sums / np.where(counts, counts, np.nan) * self.stride
        low, high = (
            f.reduceat(np.where(there, values, np.nan), starts) for f in (np.fmin, np.fmax)
        )
        return (starts + 1 + np.r_[starts[1:], len(values)]) / 2, low, means, high

    def chart(self, pen: Pen, heading: str, keys: Sequence[Key], height: float) -> Axes:
        axes = chart(pen, heading, keys, height)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.set_xlim(0.5, self.last + 0.5)
        if self.keys:
            mark(axes, self.known + 0.5)
        return axes

    @property
    def keys(self) -> list[Key]:
        start = Key("prediction starts", style.MUTED, "line", dashes=style.DASHES)
        return [start] * (0 < self.known < self.last)

    def trace(self, axes: Axes, values: Array, margin: Any, colour: str) -> None:
        """A line, in a band that reaches `margin` further than any value of its bin."""
        steps, low, means, high = self.binned(values)
        if margin is not None:
            low, high = self.binned(values - margin)[1], self.binned(values + margin)[3]
        if len(steps) == 1:
            axes.vlines(steps, low, high, color=colour, alpha=0.2, linewidth=24)
        elif margin is not None or self.stride > 1:
            axes.fill_between(steps, low, high, color=colour, alpha=0.2, linewidth=0)
        few = self.last <= MARKED
        axes.plot(steps, means, "o-" if few else "-", color=colour, ms=3.5, lw=1.6 if few else 1.1)


def chances(heading: str, shares: Mapping[str, Array], errors: Any, span: Span) -> Panel:
    """A line for each state, or shaded rows if there are too many states for that."""
    if len(shares) > len(style.SERIES):
        cells = np.array([span.binned(values)[2] for values in shares.values()])
        top = float(np.nanmax(cells)) or 1.0  # among many states, all may be unlikely
        heading = f"{heading}: darker is likelier, up to {spelt(top)}"
        return _strips(heading, list(shares), cells / top, span.last, span, BLUE)

    def paint(pen: Pen) -> None:
        keys = [Key(state, style.SERIES[i], "line") for i, state in enumerate(shares)]
        if errors:
            keys.append(Key("± 2 standard errors", BAND))
        axes = span.chart(pen, heading, keys + span.keys, 110)
        axes.set_ylim(*SHARES)
        for colour, (state, values) in zip(style.SERIES, shares.items(), strict=False):
            span.trace(axes, values, 2 * errors[state] if errors else None, colour)
            if len(shares) == 1 and not errors and span.last <= LABELLED:
                for step, p in enumerate(values.tolist(), 1):
                    y = p - 0.13 if p > 0.5 else p + 0.07
                    axes.text(step, y, spelt(p), ha="center", color=style.INK)

    return Panel(paint)


def estimates(
    heading: str, moments: tuple[Array, Array] | None, readings: Mapping[str, Array], span: Span
) -> Panel:
    """A mean with the band of its variance, and readings on the same scale."""
    colours = [ORANGE, style.GREEN, style.PURPLE, style.RED, style.SKY]
    dotted = list(zip(colours, readings, strict=False))

    def paint(pen: Pen) -> None:
        keys = [Key("mean", BLUE, "line"), Key("± 2 sd", BAND)] * bool(moments)
        keys += [Key(name, colour, "dot") for colour, name in dotted if name]
        axes = span.chart(pen, heading, keys + span.keys * bool(moments), 120 if moments else 70)
        axes.margins(y=0.1)
        if moments:
            _estimate(axes, *moments, span)
        size, layer = (4, 3) if span.last <= MARKED else (2, 1.5)
        for colour, name in dotted:
            steps, _, means, _ = span.binned(readings[name])
            axes.plot(steps, means, "o", color=colour, ms=size, mew=0, zorder=layer)

    return Panel(paint)


def _estimate(axes: Axes, means: Array, variances: Array, span: Span) -> None:
    """A vague prior would flatten all that follows it, so its band may run off the chart."""
    margins = 2 * np.sqrt(np.maximum(variances, 0))
    span.trace(axes, means, margins, BLUE)
    if margins.max() > (widest := LOOSE * np.median(margins)) > 0:
        firm = margins <= widest
        low, high = (means - margins)[firm].min(), (means + margins)[firm].max()
        if high > low:
            axes.set_ylim(low - (high - low) / 5, high + (high - low) / 5)


def _strips(
    heading: str, names: Sequence[str], cells: Array, length: int, span: Span, colour: str
) -> Panel:
    """A row for each state and a cell for each bin of `length` steps, from grey to `colour`."""
    edges = np.minimum(np.arange(cells.shape[1] + 1) * span.stride, length) + 0.5
    named = range(0, len(names), -(-len(names) // MOST_ROWS))

    def paint(pen: Pen) -> None:
        axes = span.chart(pen, heading, (), 14 * min(len(names), MOST_ROWS))
        few = span.last <= MARKED and len(names) <= MOST_ROWS
        axes.grid(False)
        axes.pcolormesh(
            edges,
            np.arange(len(names) + 1) - 0.5,
            cells,
            cmap=LinearSegmentedColormap.from_list("", [style.PALE_GREY, colour]),
            vmin=0,
            vmax=1,
            edgecolors=PAPER if few else "none",
            linewidth=1,
            rasterized=not few,
        )
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.set_yticks(named, [style.shortened(names[state], 80) for state in named])
        axes.tick_params(axis="y", length=0, pad=6)
        axes.spines["left"].set_visible(False)

    return Panel(paint)


def paths(heading: str, names: Sequence[str], codes: Array, span: Span, colour: str) -> Panel:
    """One state at each step, by its position among `names`. A negative code is a gap."""
    codes = codes[: span.last].astype(np.intp)
    bins, known = np.arange(len(codes)) // span.stride, codes >= 0
    sizes = np.bincount(bins)
    places = codes[known] * len(sizes) + bins[known]
    counts = np.bincount(places, minlength=len(names) * len(sizes)).reshape(len(names), -1)
    return _strips(heading, names, counts / sizes, len(codes), span, colour)
