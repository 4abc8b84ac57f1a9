"""Analysis weights: n, ESS and ESS fraction side by side, and the distribution of the weights."""

import numpy as np

from essreport.analysis import thresholds
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, citing
from essreport.reporting.document import Figure, Table, Text, maths, text
from essreport.reporting.figures.picture import LazyPicture
from essreport.reporting.figures.series import Panel, Series, Spread, Timeline
from essreport.reporting.view import WeightsView

NO_ESS = "undefined: no contributor has a positive weight"
_MOST_POINTS = 600
_MOST_ROWS = 40
_MOST_PANELS = 6
_MOST_GROUPS_BESIDE_THE_POOL = 4
_QUANTILES = {
    "min": "Min.",
    "p01": "1st",
    "p25": "25th",
    "p50": "50th",
    "p75": "75th",
    "p99": "99th",
    "max": "Max.",
}


def timeline(view: WeightsView) -> tuple[Timeline, np.ndarray]:
    """The time axis, and the positions of the times that are on it."""
    shown = view.times_shown(_MOST_POINTS)
    times, name = view.times.iloc[shown], view.names.time_name
    if times.dtype.kind in "if":
        return Timeline(name, times.to_numpy(float), None), shown
    x = (
        (times - times.iloc[0]).dt.total_seconds().to_numpy()
        if times.dtype.kind == "M"
        else shown.astype(float)
    )
    return Timeline(name, x, [view.names.time(time) for time in times]), shown


def n_title(view: WeightsView) -> Text:
    return maths("*n*_{t}" if view.over_time else "*n*")


def _fraction_is(view: WeightsView) -> Text:
    if view.study.options.denominator == "rows":
        return text("ESS divided by all rows, including those with a zero or missing weight")
    return text("ESS/", n_title(view))


def _subject(view: WeightsView) -> Text:
    """The caption that the headline figure and the main table share."""
    groups = f"{' and' if view.over_time else ' by'} {view.names.group_name}" if len(view.groups) > 1 else ""
    sets = view.for_focus
    if view.study.repeated:
        sets = f": medians of {len(view.study.weight_names)} {view.names.sets_are}"
    return text(
        "Contributors (",
        n_title(view),
        "), effective sample size (ESS) and ESS fraction (",
        _fraction_is(view),
        f"){view.when}{groups}{sets}.",
    )


def headline_figure(page: Composer, view: WeightsView) -> Figure | None:
    if np.isnan(view.typical("ess")).all():
        return None
    if not view.over_time and len(view.groups) == 1:
        return concentration_figure(page, view)
    cells = view.cells_shown(*([] if view.over_time else [20]))
    line, times = timeline(view) if view.over_time else (None, np.array([0]))
    # Beside many groups, the pooled count would squeeze them all to the bottom.
    crowded = view.over_time and len(cells) > _MOST_GROUPS_BESIDE_THE_POOL + 1
    panels = []
    for title, column in (("Contributors", "n"), ("ESS", "ess"), ("ESS fraction", "ess_fraction")):
        low, mid, high = view.spread(column) if view.study.repeated else (None, view.values(column), None)
        picks: list[tuple[str, tuple, int]] = [
            (view.names.group(view.groups[c]), np.s_[times, c], style) for style, c in enumerate(cells)
        ]
        if not view.over_time:
            picks = [("", np.s_[0, cells], 0)]
        series = [
            Series(label, mid[at], style, *(() if low is None or high is None else (low[at], high[at])))
            for label, at, style in picks[crowded and column != "ess_fraction" :]
        ]
        if column == "n":  # The ESS gets the same axis, so that the eye can compare the two.
            most = max(float(np.max(one.values if one.high is None else one.high)) for one in series)
        panels.append(Panel(title, series, (0, 1 if column == "ess_fraction" else most)))
    if view.over_time:
        picture = LazyPicture("lines", timeline=line, panels=panels, height=2.0)
    else:
        picture = LazyPicture("dots", labels=view.group_cells(cells).values, panels=panels)
    notes = [
        f"{'Bands' if view.over_time else 'Lines'} run from the lowest to the highest."
        if view.study.repeated
        else "",
        "The pooled line is drawn for the fraction only." if crowded else "",
        view.groups_note(cells),
        view.times_note(times),
    ]
    alt = (
        f"Three {'line' if view.over_time else 'dot'} charts of the number of contributors, "
        "the ESS and the ESS "
        f"fraction{view.when}. The next table has the values."
    )
    return page.figure(text(_subject(view), *(f" {note}" for note in notes if note)), alt, picture)


def concentration_figure(page: Composer, view: WeightsView) -> Figure:
    rows = view.of_focus("concentration")
    shares = 100 * rows["share"].to_numpy().reshape(len(view.groups), -1)
    cells = view.cells_shown()
    series = [Series(view.names.group(view.groups[c]), shares[c], style) for style, c in enumerate(cells)]
    percents = rows["heaviest_percent"].to_numpy(float)[: shares.shape[1]]
    return page.figure(
        f"Concentration curve: the share of the total weight that the heaviest contributors carry{view.when}"
        f"{view.for_focus}. The further a curve bends from the diagonal, the more unequal the weights. "
        f"{view.groups_note(cells)}".strip(),
        "Curves of the cumulative share of the weight against the share of contributors, "
        "with a diagonal for equal weights.",
        LazyPicture("concentration", percents=percents, series=series),
    )


def _block(view: WeightsView, at: tuple, spanner: str = "") -> list[Cells]:
    n, ess, fraction = (view.typical(column)[at] for column in ("n", "ess", "ess_fraction"))
    return [
        Cells(n_title(view), numbers.fixed_column(n, int((n % 1 != 0).any())), spanner=spanner),
        Cells("ESS", numbers.ess_column(ess), spanner=spanner),
        Cells("Fraction", numbers.fraction_column(fraction), spanner=spanner),
    ]


def _ranges(view: WeightsView, at: tuple, spanner: str = "") -> list[Cells]:
    if not view.study.repeated:
        return []
    low, _, high = (numbers.ess_column(values[at]) for values in view.spread("ess"))
    spans = [a if a == b else f"{a}–{b}" for a, b in zip(low, high)]
    return [Cells("ESS range", spans, spanner=spanner)]


def main_tables(page: Composer, view: WeightsView, most_rows: int = _MOST_ROWS) -> list[Table]:
    if not view.over_time:
        cells = view.cells_shown(most_rows)
        at = np.s_[0, cells]
        columns = [view.group_cells(cells), *_block(view, at), *_ranges(view, at)]
        note = ""
        if not view.study.repeated:
            columns += [
                Cells("Design effect", numbers.column(view.values("deff")[at])),
                Cells("Largest share (%)", numbers.percent_column(view.values("max_share")[at])),
                Cells("Carrying half", numbers.fixed_column(view.values("n_half")[at])),
            ]
            note = (
                "Design effect: n/ESS. Carrying half: "
                "the fewest contributors who together hold half of the weight."
            )
        return [page.table(_subject(view), columns, note, view.groups_note(cells), dash=NO_ESS)]
    cells = view.cells_shown()
    widest = 2 if view.study.repeated else 4 if view.typical("n").max() < 1e5 else 3
    parts = np.array_split(cells, -(-len(cells) // (widest + (view.study.repeated and len(cells) == 3))))
    times = view.times_shown(max(most_rows // len(parts), most_rows // 4 + 2))
    tables = []
    for number, part in enumerate(parts, 1):
        columns = [view.time_cells(view.times.iloc[times])]
        for cell in part:
            spanner = view.names.group(view.groups[cell]) if len(cells) > 1 else ""
            columns += _block(view, np.s_[times, cell], spanner) + _ranges(view, np.s_[times, cell], spanner)
        caption = text(_subject(view), f" Part {number} of {len(parts)}." if len(parts) > 1 else "")
        tables.append(
            page.table(caption, columns, view.times_note(times), view.groups_note(cells), dash=NO_ESS)
        )
    return tables


def ess_section(page: Composer, view: WeightsView) -> None:
    page.heading("Effective sample size" + (" over time" if view.over_time else ""))
    tables = main_tables(page, view)
    page.say(
        f"{citing('give', *tables)} the ESS beside the number of contributors: "
        f"those with a {'non-zero' if view.has('negative-weights') else 'positive'} weight.",
        *view.unsaid(
            "own-times",
            "equal-weights",
            "ess-lowest",
            "ess-overall",
            "lookalike-labels",
            "group-lowest",
            "undefined-cells",
            "few-contributors",
            "negative-weights",
        ),
    )
    page.add(*tables)


def distribution_section(page: Composer, view: WeightsView) -> None:
    page.heading("Distribution of the weights")
    quantiles = np.array([view.values(column) for column in _QUANTILES])
    figures = [] if np.isnan(quantiles).all() else [_spread_figure(page, view, quantiles)]
    if not view.over_time and len(view.groups) > 1:
        figures.append(concentration_figure(page, view))
    if view.over_time and view.has("stabilized-mean"):
        figures.append(_mean_figure(page, view))
    table = _spread_table(page, view) if np.isfinite(quantiles).any() else None
    page.say(
        f"{citing('describe', *figures, table)} the contributors’ weights as they were given, "
        "without rescaling."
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
        if len(view.groups) == 1:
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
        f"Mean of the stabilized weights{view.when}{view.for_focus}, "
        "all contributors together. It should stay "
        f"near 1; the shading covers {band[0]:.2f} to {band[1]:.2f}.",
        f"Line chart of the mean weight{view.when}, against a band around 1.",
        LazyPicture("lines", timeline=line, panels=[panel], height=1.1, band=band),
    )


def _spread_table(page: Composer, view: WeightsView) -> Table:
    if view.over_time:
        times = view.times_shown(13)
        at, first, note = np.s_[times, 0], view.time_cells(view.times.iloc[times]), view.times_note(times)
    else:
        cells = view.cells_shown(_MOST_ROWS)
        at, first, note = np.s_[0, cells], view.group_cells(cells), view.groups_note(cells)  # type: ignore[assignment]
    titles = {"mean": "Mean", "sd": "SD", **_QUANTILES}
    columns = [
        Cells(title, numbers.column(view.values(name)[at]), spanner="Percentile" if name[0] == "p" else "")
        for name, title in titles.items()
    ]
    if any(
        "×" in str(value) for column in columns for value in column.values
    ):  # Powers of ten need the room.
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
