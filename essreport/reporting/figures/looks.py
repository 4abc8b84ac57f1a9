"""How a series looks. Series differ in colour, dash and marker, so they survive greyscale."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from essreport.reporting.figures.canvas import INK, Key
from essreport.reporting.figures.picture import Curve, Series

# Okabe and Ito's colours and then Paul Tol's, both chosen for colour-blind readers.
_COLOURS = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9",
    "#882255", "#117733", "#999933", "#332288", "#44AA99", "#777777",
)  # fmt: skip
_DASHES = ((4, 1.5), None, (1.2, 1.2), (5, 1.2, 1.2, 1.2), (8, 1.5), (4, 1, 1, 1, 1, 1))
_MARKERS = "s^DvPX<>ph*d"
MOST_MARKERS = 15


def look_of(style: int) -> dict[str, Any]:
    if not style:
        return {"color": INK, "linestyle": "-", "marker": "o", "linewidth": 1.5}
    index = (style - 1) % len(_COLOURS)
    dashes = _DASHES[index % len(_DASHES)]
    return {"color": _COLOURS[index], "linestyle": (0, dashes) if dashes else "-", "marker": _MARKERS[index]}


def legend_of(series: Iterable[Series | Curve], **overrides: Any) -> list[Key]:
    """Empty where there is only the main series, or the first group."""
    labels = {one.style: one.label for one in series}
    keys = [Key(labels[style], Line2D([], [], **look_of(style) | overrides)) for style in sorted(labels)]
    return keys if len(keys) > 1 or max(labels, default=0) > 1 else []


def between_gaps(values: np.ndarray) -> np.ndarray:
    """Where a value has no neighbour, so that a line or a band would not show it."""
    known = np.pad(np.isfinite(values), 1)
    return known[1:-1] & ~known[:-2] & ~known[2:]


def draw_line(axes: Axes, x: np.ndarray, values: np.ndarray, style: int, markers: bool) -> None:
    marked = between_gaps(values)
    if markers and len(x) > MOST_MARKERS:  # Staggered, so that those of two series do not cover each other.
        step = len(x) // 6
        marked[style % step :: step] = True
    marked &= np.cumsum(marked) <= 4 * MOST_MARKERS
    marked |= markers and len(x) <= MOST_MARKERS
    look = look_of(style)
    axes.plot(x, values, markevery=marked.tolist(), clip_on=False, zorder=3 if style else 2.5, **look)
