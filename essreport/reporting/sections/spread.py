"""Analysis weights: their distribution."""

import numpy as np

from essreport.analysis import thresholds
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, citing
from essreport.reporting.document import Figure, Table
from essreport.reporting.figures.picture import LazyPicture
from essreport.reporting.figures.series import Panel, Series, Spread
from essreport.reporting.sections.overview import MOST_ROWS, concentration_figure, timeline
from essreport.reporting.view import WeightsView

_MOST_PANELS = 6
_MOST_CHARACTERS = 72
_QUANTILES = {
    "min": "Min.",
    "p01": "1st",
    "p25": "25th",
    "p50": "50th",
    "p75": "75th",
    "p99": "99th",
    "max": "Max.",
}


def distribution_section(page: Composer, view: WeightsView) -> None:
    page.heading("Distribution of the weights")
    quantiles = np.array([view.values(column) for column in _QUANTILES])
    figures = [] if np.isnan(quantiles).all() else [_spread_figure(page, view, quantiles)]
    if not view.over_time and len(view.groups) > 2:
        figures.append(concentration_figure(page, view))
    if view.over_time and view.has("stabilized-mean"):
        figures.append(_mean_figure(page, view))
    table = _spread_table(page, view) if np.isfinite(quantiles).any() else None
    page.say(
        f"{citing('describe', *figures, table)} the contributors’ weights as they were given, without "
        "rescaling."
        if table
        else "",
        *view.unsaid("concentration", "stabilized-mean", "out-of-range"),
    )
    page.add(*figures, table)


def _spread_figure(page: Composer, view: WeightsView, quantiles: np.ndarray) -> Figure:
    log = not (quantiles <= 0).any()
    cells = view.cells_shown()
    if view.over_time:
        line, times = timeline(view)
        styles = range(1, len(cells)) if 1 < len(cells) <= _MOST_PANELS + 1 else [0]
        spreads = [
            Spread(view.names.group(view.groups[cells[s]]), quantiles[:, times, cells[s]], s) for s in styles
        ]
        if len(cells) == 1:
            spreads = [spreads[0]._replace(label="Weight")]
        picture, note = (
            LazyPicture("ribbons", timeline=line, spreads=spreads, log=log),
            view.times_note(times),
        )
    else:
        spreads = [
            Spread(view.names.group(view.groups[c]), quantiles[:, 0, c], s) for s, c in enumerate(cells)
        ]
        picture, note = LazyPicture("ranges", spreads=spreads, log=log), view.groups_note(cells)
    axis = "on a logarithmic axis" if log else "on a linear axis, since some are negative"
    return page.figure(
        f"Distribution of the weights{view.when}{view.for_focus}, {axis}. {note}".strip(),
        f"Nested bands of the range, the 1st to 99th percentile and the quartiles of the weights{view.when}.",
        picture,
    )


def _mean_figure(page: Composer, view: WeightsView) -> Figure:
    line, times = timeline(view)
    tolerance = thresholds.STABILIZED_TOLERANCE
    band = 1 - tolerance, 1 + tolerance
    panel = Panel(
        "Mean weight",
        [Series("All", view.values("mean")[times, 0])],
        (1 - 1.5 * tolerance, 1 + 1.5 * tolerance),
    )
    return page.figure(
        f"Mean of the stabilized weights{view.when}{view.for_focus}, all contributors together. It should "
        f"stay near 1; the shading covers {band[0]:.2f} to {band[1]:.2f}.",
        f"Line chart of the mean weight{view.when}, against a band around 1.",
        LazyPicture("lines", timeline=line, panels=[panel], height=1.1, band=band),
    )


def _spread_table(page: Composer, view: WeightsView) -> Table:
    if view.over_time:
        times = view.times_shown(13)
        at, first, note = np.s_[times, 0], view.time_cells(view.times.iloc[times]), view.times_note(times)
    else:
        cells = view.cells_shown(MOST_ROWS)
        at, first, note = np.s_[0, cells], view.group_cells(cells), view.groups_note(cells)  # type: ignore[assignment]
    titles = {"mean": "Mean", "sd": "SD", **_QUANTILES}
    columns = [
        Cells(title, numbers.column(view.values(name)[at]), spanner="Percentile" if name[0] == "p" else "")
        for name, title in titles.items()
    ]
    if sum(max(len(str(value)) for value in column.values) for column in columns) > _MOST_CHARACTERS:
        columns = [column for column in columns if column.title not in ("25th", "75th")]
    pooled = ", all groups together" if view.over_time and len(view.groups) > 1 else ""
    return page.table(
        f"Distribution of the weights{view.when}{pooled}{view.for_focus}.",
        [first, *columns],
        "SD: standard deviation.",
        note,
        dash="too few contributors"
        + (", or a number beyond 64-bit range" if view.has("out-of-range") else ""),
    )


def overall_section(page: Composer, view: WeightsView) -> None:
    """All that can be shown where everyone has times of their own."""
    page.heading("Distribution of the weights")
    sets = view.tables["sets"].head(MOST_ROWS)
    columns = [Cells("Weights", [view.names.set(name) for name in sets["set"]], numeric=False)]
    columns.append(Cells("Contributing rows", numbers.fixed_column(sets["n"])))
    titles = {"mean": "Mean", "sd": "SD", "min": "Min.", "max": "Max."}
    columns += [Cells(title, numbers.column(sets[name])) for name, title in titles.items()]
    table = page.table("Distribution of the weights over all rows.", columns, "SD: standard deviation.")
    page.say(
        f"No ESS is shown, since one over all rows would count each person many times. {table.label} "
        "describes the weights.",
        *view.unsaid("own-times", "lookalike-labels", "negative-weights", "out-of-range"),
    )
    page.add(table)
