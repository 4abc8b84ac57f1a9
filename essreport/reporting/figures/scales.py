"""The limits, ticks and tick labels of an axis."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from essreport.reporting import numbers
from essreport.reporting.figures.canvas import WIDTH, width_of, wrapped
from essreport.reporting.figures.picture import Timeline


def _tick_labels(ticks: Sequence[float], separators: bool = True) -> list[str]:
    largest = max(map(abs, ticks))
    if largest >= 1e10 or 0 < largest < 1e-4:
        return [f"{tick:.3g}".replace("-", "−") for tick in ticks]
    unit, suffix = (1e6, "M") if separators and largest >= 1e6 else (1, "")
    scaled = [tick / unit for tick in ticks]
    decimals = next((d for d in range(8) if np.allclose(np.round(scaled, d), scaled, rtol=0, atol=1e-9)), 8)
    labels = [numbers.fixed(tick, decimals) + (suffix if tick else "") for tick in scaled]
    return labels if separators else [label.replace(",", "") for label in labels]


def extent(*values: Any) -> tuple[float, float]:
    finite = np.concatenate([np.ravel(value) for value in values])
    finite = finite[np.isfinite(finite)]
    return (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)


def set_axis(
    axes: Axes, which: str, low: float, high: float, ticks: Sequence[float], labels: Sequence[str]
) -> None:
    (axes.xaxis if which == "x" else axes.yaxis).set_ticks(ticks, labels)
    (axes.set_xlim if which == "x" else axes.set_ylim)(low, high)


def linear_axis(axes: Axes, which: str, *values: Any, whole: bool = False, bins: int = 5) -> None:
    """Round ticks that cover the values, with grid lines."""
    low, high = extent(*values)
    if high - low <= 1e-9 * abs(high):
        low, high = (0, 1) if low == 0 else sorted((low * 0.9, high * 1.1))
    ticks = MaxNLocator(bins, steps=[1, 2, 2.5, 5, 10], integer=whole).tick_values(low, high)
    margin = 0.035 * (high - low)
    low, high = low - margin * (low != 0), high + margin
    shown = [float(tick) for tick in ticks if low - 1e-12 <= tick <= high] or [low, high]
    set_axis(axes, which, low, high, shown, _tick_labels(shown))
    axes.grid(axis=which)  # type: ignore[arg-type]


def log_axis(axes: Axes, which: str, *logs: Any) -> None:
    """For values that are plotted as their base-10 logarithms, which works for any size of weight."""
    low, high = extent(*logs)
    margin = max(0.05 * (high - low), 0.15 - (high - low) / 2)
    low, high = low - margin, high + margin
    decades = range(int(np.floor(low)), int(np.ceil(high)) + 1)
    for steps in ((1, 1.5, 2, 3, 4, 5, 6, 8), (1, 2, 5), (1, 3), (1,)):
        ticks = [
            (step, decade) for decade in decades for step in steps if low <= np.log10(step) + decade <= high
        ]
        if len(ticks) <= 7:
            break
    ticks = ticks[:: -(-len(ticks) // 7)]
    if low > -4 and high < 6:
        labels = [numbers.fixed(s * 10.0**d, max(-d + (s == 1.5), 0)) for s, d in ticks]
    else:
        labels = [
            ("" if step == 1 else f"{step:g}×") + numbers.power_of_ten(decade) for step, decade in ticks
        ]
    set_axis(axes, which, low, high, [np.log10(step) + decade for step, decade in ticks], labels)
    axes.grid(axis=which)  # type: ignore[arg-type]


class TimeAxis:
    def __init__(self, timeline: Timeline, n_panels: int) -> None:
        self._name = timeline.name
        x, room = timeline.x, WIDTH / min(n_panels, 3) - 0.6
        margin = 0.03 * (x[-1] - x[0]) or 0.5
        self._limits = x[0] - margin, x[-1] + margin
        if timeline.labels is None:
            months = x[-1] <= 120 and not x[-1] % 6
            locator = MaxNLocator(
                int(room / (0.36 if x[-1] >= 100 else 0.28)),
                steps=[1, 2, 3, 6, 10] if months else [1, 2, 5, 10],
                integer=bool((x % 1 == 0).all()),
            )
            ticks = x if len(x) <= 5 else locator.tick_values(x[0], x[-1])
            self._ticks = [float(tick) for tick in ticks if self._limits[0] <= tick <= self._limits[1]]
            self._labels = _tick_labels(self._ticks, separators=False)
        else:
            wanted = np.linspace(x[0], x[-1], int(room / 0.18)) if len(x) > room / 0.18 else x
            chosen = np.unique(np.minimum(np.searchsorted(x, wanted - 1e-9), len(x) - 1))
            chosen = chosen[np.diff(x[chosen], prepend=-np.inf) >= (x[-1] - x[0]) * 0.14 / room]
            self._ticks = x[chosen].tolist()
            self._labels = [wrapped(timeline.labels[index], 0.95, lines=1) for index in chosen]
        widest = max(map(width_of, self._labels))
        closest = np.diff(self._ticks).min(initial=np.inf) / (self._limits[1] - self._limits[0]) * room
        self._slanted = widest > min(closest, 0.5)
        self.below = 0.4 + (0.78 * widest if self._slanted else 0)

    def apply(self, axes: Axes) -> None:
        set_axis(axes, "x", *self._limits, self._ticks, self._labels)
        if self._slanted:
            for label in axes.get_xticklabels():
                label.set(rotation=55, ha="right", va="center_baseline", rotation_mode="anchor")
        axes.set_xlabel(wrapped(self._name, 1.9, lines=1))
