"""The kinds of chart. A `LazyPicture` names one of these functions."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from essreport.reporting.figures.canvas import GREY, INK, LINE_HEIGHT, WIDTH, Canvas, Key, width_of, wrapped
from essreport.reporting.figures.looks import MOST_MARKERS, between_gaps, draw_line, legend_of, look_of
from essreport.reporting.figures.picture import Curve, Panel, Series, Spread, Timeline
from essreport.reporting.figures.scales import TimeAxis, extent, linear_axis, log_axis, set_axis

_MOST_WITHOUT_MARKERS = 4
_DASHED = (0, (3, 2))
_BANDS = (("Minimum to maximum", 0.13), ("1st to 99th percentile", 0.2), ("25th to 75th percentile", 0.42))


def _all_values(panel: Panel) -> list[Any]:
    arrays = [array for series in panel.series for array in (series.values, series.low, series.high)]
    return [panel.include, *(array for array in arrays if array is not None)]


def lines(
    canvas: Canvas,
    timeline: Timeline,
    panels: Sequence[Panel],
    height: float,
    band: tuple[float, float] | None = None,
    logs: int = 0,
    mark: float | None = None,
) -> None:
    """Series over time. `band` shades some values, `mark` is a time, and `logs` panels get a log axis."""
    time_axis = TimeAxis(timeline, len(panels))
    crowded = any(len(panel.series) > _MOST_WITHOUT_MARKERS for panel in panels)
    markers = crowded or len(timeline.x) <= MOST_MARKERS
    every = [series for panel in panels for series in panel.series]
    keys = legend_of(every) if markers else legend_of(every, marker="")
    titles = [panel.title for panel in panels]
    for index, axes in enumerate(canvas.panels(titles, height, keys, below=time_axis.below)):
        panel = _logarithms(panels[index]) if index < logs else panels[index]
        if mark is not None:
            axes.axvline(mark, color=GREY, linewidth=0.7, linestyle=":")
        if band:
            axes.axhspan(*band, color="#efefef", linewidth=0, zorder=0)
        if index >= logs and extent(*_all_values(panel))[0] < 0:
            axes.axhline(0, color=GREY, linewidth=0.6)
        for series in panel.series:
            if series.low is not None and series.high is not None:
                colour = look_of(series.style)["color"]
                axes.fill_between(timeline.x, series.low, series.high, color=colour, alpha=0.18, linewidth=0)
            draw_line(axes, timeline.x, series.values, series.style, markers)
        (log_axis if index < logs else linear_axis)(axes, "y", *_all_values(panel))
        time_axis.apply(axes)


def _logarithms(panel: Panel) -> Panel:
    def log(values: Any) -> Any:
        return None if values is None else np.log10(np.where(np.greater(values, 0), values, np.nan))

    series = [s._replace(values=log(s.values), low=log(s.low), high=log(s.high)) for s in panel.series]
    return Panel(panel.title, series, log(panel.include))


def risk_curves(
    canvas: Canvas,
    curves: Sequence[Curve],
    name: str,
    ticks: np.ndarray,
    labels: Sequence[str],
    beneath: Sequence[tuple[str, Sequence[Sequence[str]]]],
) -> None:
    """Steps above titled blocks of numbers, with a row for each curve."""
    names, height = [wrapped(curve.label, 1.6, lines=1) for curve in curves], 1.35
    rows: list[tuple[str, Sequence[str]]] = []
    for title, block in beneath:
        rows += [(title, block[0])] if len(curves) == 1 else [(title, []), *zip(names, block)]
    left, below = max(width_of(label) for label, _ in rows) + 0.45, 0.5 + LINE_HEIGHT * len(rows)
    keys = legend_of(curves, marker="")
    (axes,) = canvas.panels(["Risk (%)"], height, keys, left=left, below=below, width=WIDTH - 0.3)
    first, last = extent(ticks, *(curve.x for curve in curves))
    for curve in curves:
        x, risks = np.append(first, curve.x), np.append(0, curve.values)
        look: dict[str, Any] = look_of(curve.style) | {"marker": "", "clip_on": False}
        axes.step(x, risks, where="post", **look)
    linear_axis(axes, "y", 0, *(curve.values for curve in curves))
    margin = 0.02 * (last - first) or 0.5
    set_axis(axes, "x", first - margin, last + margin, list(ticks), [wrapped(one, 0.65, 1) for one in labels])
    axes.set_xlabel(wrapped(name, 3, lines=1))
    axes.xaxis.set_label_coords(0.5, -0.22 / height)
    inches_across = axes.get_position().width * WIDTH
    for index, (label, values) in enumerate(rows):
        y = -(0.53 + LINE_HEIGHT * index) / height
        weight = "normal" if values and len(curves) > 1 else "bold"
        axes.text(-left / inches_across, y, label, transform=axes.transAxes, weight=weight)
        for tick, value in zip(ticks, values):
            axes.text(tick, y, value, ha="center", transform=axes.get_xaxis_transform())


def _on_axis(spreads: Sequence[Spread], log: bool) -> list[np.ndarray]:
    return [np.log10(spread.quantiles) if log else spread.quantiles for spread in spreads]


def _colour(spread: Spread) -> str:
    return look_of(spread.style)["color"] if spread.style else GREY


def _spread_keys(spreads: Sequence[Spread], median: Line2D) -> list[Key]:
    alphas = np.cumsum([alpha for _, alpha in _BANDS]) * 0.85
    keys = [
        Key(label, Patch(color=GREY, alpha=alpha, linewidth=0)) for (label, _), alpha in zip(_BANDS, alphas)
    ]
    drawn = [any(np.isfinite(spread.quantiles[at]).any() for spread in spreads) for at in range(len(keys))]
    return [*compress(keys, drawn), Key("Median", median)]


def ribbons(canvas: Canvas, timeline: Timeline, spreads: Sequence[Spread], log: bool) -> None:
    """The distribution of the weights over time, a panel for each spread."""
    time_axis = TimeAxis(timeline, len(spreads))
    keys = _spread_keys(spreads, Line2D([], [], color=INK))
    panels = canvas.panels([spread.label for spread in spreads], 1.6, keys, below=time_axis.below)
    values = _on_axis(spreads, log)
    for axes, spread, quantiles in zip(panels, spreads, values):
        colour, alone = _colour(spread), between_gaps(quantiles[3])
        for index, (_, alpha) in enumerate(_BANDS):
            low, high = quantiles[index], quantiles[-1 - index]
            axes.fill_between(timeline.x, low, high, color=colour, alpha=alpha, linewidth=0)
            if alone.any():
                axes.vlines(
                    timeline.x[alone], low[alone], high[alone], color=colour, alpha=alpha, linewidth=3
                )
        axes.plot(timeline.x, quantiles[3], color=INK, linewidth=1, marker=".", markevery=alone.tolist())
        (log_axis if log else linear_axis)(axes, "y", *values)
        time_axis.apply(axes)


def _rows(
    canvas: Canvas, labels: Sequence[str], titles: Sequence[str], keys: Sequence[Key], width: float = WIDTH
) -> list[Axes]:
    """Panels that share one column of labels, the first at the top."""
    labels = [wrapped(label, 2.1) for label in labels]
    pitch = max(0.2, 0.06 + LINE_HEIGHT * max(label.count("\n") + 1 for label in labels))
    left = max(map(width_of, labels)) + 0.14
    height = max(pitch * len(labels), 0.5)
    panels = canvas.panels(
        titles, height, keys, left=left, gap=0.32, below=0.24, width=min(width + left, WIDTH)
    )
    for axes in panels:
        first = axes is panels[0]
        set_axis(axes, "y", len(labels) - 0.45, -0.55, range(len(labels) * first), labels * first)
        across = axes.get_yaxis_transform()
        axes.hlines(range(len(labels)), 0, 1, color="#f0f0f0", linewidth=0.5, zorder=0, transform=across)
    return panels


def dots(
    canvas: Canvas, labels: Sequence[str], panels: Sequence[Panel], guides: Sequence[float] = ()
) -> None:
    """A row per label. Within a panel, the second and later series are open markers."""

    def look(index: int, series: Series) -> dict[str, Any]:
        face = {"markerfacecolor": "none"} if index else {"zorder": 3}
        return look_of(series.style) | {"linestyle": "", "markersize": 4.6, "clip_on": False} | face

    keys = [Key(one.label, Line2D([], [], **look(at, one))) for at, one in enumerate(panels[0].series)]
    titles = [panel.title for panel in panels]
    rows = np.arange(len(labels))
    width = WIDTH if len(panels) > 1 else 4.2
    for axes, panel in zip(_rows(canvas, labels, titles, keys if len(keys) > 1 else [], width), panels):
        for guide in guides:
            axes.axvline(guide, color=GREY, linewidth=0.7, linestyle=_DASHED if guide else "-")
        for index, series in enumerate(panel.series):
            if series.low is not None and series.high is not None:
                axes.hlines(
                    rows, series.low, series.high, color=look_of(series.style)["color"], linewidth=1.2
                )
            axes.plot(series.values, rows, **look(index, series))
        linear_axis(axes, "x", *_all_values(panel), guides, bins=4 if len(panels) > 1 else 6)


def ranges(canvas: Canvas, spreads: Sequence[Spread], log: bool) -> None:
    """The distribution of the weights at one time, a row for each spread."""
    keys = _spread_keys(spreads, Line2D([], [], color=INK, marker="|", markersize=8, linestyle=""))
    (axes,) = _rows(canvas, [s.label for s in spreads], ["Weight (log scale)" if log else "Weight"], keys)
    quantiles, rows = np.column_stack(_on_axis(spreads, log)), np.arange(len(spreads))
    colours = list(map(_colour, spreads))
    for index, (_, alpha) in enumerate(_BANDS):
        axes.hlines(rows, quantiles[index], quantiles[-1 - index], color=colours, alpha=alpha, linewidth=8)
    axes.plot(quantiles[3], rows, color=INK, marker="|", markersize=8, linestyle="")
    (log_axis if log else linear_axis)(axes, "x", quantiles)


def concentration(canvas: Canvas, percents: np.ndarray, series: Sequence[Series]) -> None:
    markers = len(series) > _MOST_WITHOUT_MARKERS
    keys = legend_of(series) if markers else legend_of(series, marker="")
    keys.append(Key("Equal weights", Line2D([], [], color=GREY, linewidth=0.6)))
    (axes,) = canvas.panels(["Share of the total weight (%)"], 2.0, keys, width=4.0)
    axes.plot([0, 100], [0, 100], color=GREY, linewidth=0.6)
    for one in series:
        draw_line(axes, percents, one.values, one.style, markers)
    linear_axis(axes, "y", (0, 100), *(one.values for one in series))
    linear_axis(axes, "x", (0, 100))
    axes.set_xlabel("Contributors, heaviest first (%)")


def distribution(
    canvas: Canvas, edges: np.ndarray, counts: Sequence[Series], ranked: Sequence[Curve]
) -> None:
    """A histogram of individual ESS, and ESS per draw against rank."""
    titles = ["Number of individuals", "ESS per draw (log scale)"]
    histogram, by_rank = canvas.panels(titles, 2.0, legend_of(ranked, marker=""), gap=0.62)
    for series in counts:
        look = look_of(series.style)
        histogram.stairs(series.values, edges, fill=True, color=look["color"], alpha=0.22, linewidth=0)
        histogram.stairs(
            series.values, edges, color=look["color"], linestyle=look["linestyle"], linewidth=1.1
        )
    linear_axis(histogram, "y", 0, *(series.values for series in counts), whole=True)
    linear_axis(histogram, "x", edges)
    histogram.grid(False, axis="x")
    histogram.set_xlabel("ESS")
    for curve in ranked:
        draw_line(by_rank, curve.x, np.log10(curve.values), curve.style, len(curve.x) <= MOST_MARKERS)
    log_axis(by_rank, "y", 0, *(np.log10(curve.values) for curve in ranked))
    linear_axis(by_rank, "x", 1, 2, *(curve.x for curve in ranked), whole=True)
    by_rank.grid(False, axis="x")
    by_rank.set_xlabel("Individuals, lowest first")


def scatter(canvas: Canvas, points: Sequence[Curve], thresholds: Sequence[float]) -> None:
    """ESS per draw against Pareto k."""
    hollow = {"linestyle": "", "markerfacecolor": "none"}
    keys = legend_of(points, **hollow)
    (axes,) = canvas.panels(["ESS per draw (log scale)"], 2.0, keys, width=4.8)
    for threshold in thresholds:
        axes.axvline(threshold, color=GREY, linewidth=0.7, linestyle=_DASHED)
    for series in points:
        look: dict[str, Any] = look_of(series.style) | hollow | {"markeredgewidth": 0.6, "markersize": 3}
        axes.plot(series.x, np.log10(series.values), **look)
    log_axis(axes, "y", 0, *(np.log10(series.values) for series in points))
    linear_axis(axes, "x", thresholds, *(series.x for series in points))
    axes.set_xlabel("Pareto k")
