"""How the weights are spread."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from essreport.analysis.kernels.distribution import PERCENTILES
from essreport.analysis.keyed import floats
from essreport.analysis.topics.distribution import FEWEST_FOR_A_MEAN, STABILIZED_TOLERANCE
from essreport.model.result import Finding
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, citing
from essreport.reporting.document import Figure, Table, Text, maths
from essreport.reporting.figures.picture import LazyPicture, Panel, Series, Spread
from essreport.reporting.names import Names
from essreport.reporting.numbers import fixed, known, percent, significant, span
from essreport.reporting.view import MOST_ROWS, QUANTILE_TITLES, View

_MOST_PANELS, _MOST_ARMS = 6, 3
_MOST_CHARACTERS = 72
_QUANTILES = ("min", *PERCENTILES, "max")


def concentration(f: Finding, x: Any, names: Names) -> str:
    extent = f"; weights run from {span(x.min, x.max, significant)}" if known(x.min) and known(x.max) else ""
    return (
        f"Half of the total weight rests on {fixed(x.n_half)} of the {x.n:,} contributors "
        f"({percent(x.part)}){extent}."
    )


def stabilized_mean(f: Finding, x: Any, names: Names) -> str:
    tolerance = f"{STABILIZED_TOLERANCE:.2f}"
    judged = "" if x.all_times else f" with at least {FEWEST_FOR_A_MEAN} contributors"
    if judged and names.study.suppressed:
        judged += " and a mean that is not hidden"
    if x.times == 1:
        distance = f"more than {tolerance} from" if x.outside else f"within {tolerance} of"
        found = f"is {significant(x.mean)}{names.at(f.time)}, {distance} 1"
    elif x.outside:
        found = (
            f"is more than {tolerance} from 1 at {x.outside:,} of the {names.visits(x.times)}{judged}, and "
            f"furthest{names.at(f.time)} ({significant(x.mean, 4)})"
        )
    else:
        extent = span(x.lowest, x.highest, lambda mean: fixed(mean, 2))
        found = f"stays within {tolerance} of 1 at every {names.visit}{judged} ({extent})"
    moral = " That can point to a misspecified weight model or to near violations of positivity."
    return f"The mean of the stabilized weights {found}.{moral * (f.level == 'attention')}"


def out_of_range(f: Finding, x: Any, names: Names) -> str:
    return (
        "Some weights or their sums are too large or too small for a 64-bit number and are not shown. The "
        "ESS and the shares do not depend on the scale, and are not affected."
    )


def headline_figure(page: Composer, view: View) -> Figure | None:
    """A single cell has no other picture."""
    single = view.has_ess and not view.over_time and len(view.groups) <= 2
    single &= not (view.has("effective-size") or view.has("clusters"))
    return _concentration_figure(page, view) if single else None


def has_section(view: View) -> bool:
    return view.unequal or view.own_times


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    page.heading("Distribution of the weights")
    if view.own_times:
        _over_all_rows(page, view, found)
        return
    drawn = not all(np.isnan(view.values(column)).all() for column in _QUANTILES)
    figures = [_spread_figure(page, view)] if drawn else []
    if not view.over_time and len(view.groups) > 2:
        figures.append(_concentration_figure(page, view))
    if view.over_time and view.has("stabilized-mean"):
        figures.append(_mean_figure(page, view))
    table = _spread_table(page, view) if drawn else None
    what = "the contributors’ weights as they were given, without rescaling"
    page.say(f"{citing('describe', *figures, table)} {what}." if table else "", *view.tell(found))
    page.add(*figures, table)


def _concentration_figure(page: Composer, view: View) -> Figure:
    rows = view.rows("concentration")
    percents, point = np.unique(floats(rows["heaviest_percent"]), return_inverse=True)
    shares = np.full((len(view.groups), len(percents)), np.nan)
    shares[rows["group"].array.codes + 1, point] = 100 * floats(rows["share"])
    cells = view.cells_shown()
    series = [Series(view.group_name(c), shares[c], style) for c, style in view.in_order(cells).items()]
    return page.figure(
        "Concentration curve: the share of the total weight that the heaviest contributors "
        f"carry{view.when}{view.for_focus}. The further a curve bends from the diagonal, the more unequal "
        f"the weights.",
        "Curves of the cumulative share of the weight against the share of contributors, with a diagonal "
        "for equal weights.",
        LazyPicture("concentration", percents=percents, series=series),
        view.groups_note(cells),
    )


def _spread_figure(page: Composer, view: View) -> Figure:
    log, cells = not any((view.values(name) <= 0).any() for name in _QUANTILES), view.cells_shown()
    quantiles = np.array([view.values(column)[:, cells] for column in _QUANTILES])
    if view.over_time:
        line, times = view.timeline()
        styles = range(1, len(cells)) if 1 < len(cells) <= _MOST_PANELS + 1 else [0]
        spreads = [Spread(view.group_name(cells[s]), quantiles[:, times, s], s) for s in styles]
        if len(cells) == 1:
            spreads = [spreads[0]._replace(label="Weight")]
        picture = LazyPicture("ribbons", timeline=line, spreads=spreads, log=log)
        note = view.times_note(times)
    else:
        spreads = [Spread(view.group_name(c), quantiles[:, 0, s], s) for c, s in view.in_order(cells).items()]
        picture, note = LazyPicture("ranges", spreads=spreads, log=log), view.groups_note(cells)
    axis = "on a logarithmic axis" if log else "on a linear axis, since some are negative"
    return page.figure(
        f"Distribution of the weights{view.when}{view.for_focus}, {axis}.",
        f"Nested bands of the range, the 1st to 99th percentile and the quartiles of the weights{view.when}.",
        picture,
        note,
    )


def _mean_figure(page: Composer, view: View) -> Figure:
    line, times = view.timeline(0, view.horizon or None)
    band, axis = ((1 - half, 1 + half) for half in (STABILIZED_TOLERANCE, 1.5 * STABILIZED_TOLERANCE))
    panel = Panel("Mean weight", [Series("All", view.pooled("mean")[times])], axis)
    return page.figure(
        f"Mean of the stabilized weights{view.when}{view.for_focus}, all contributors together. It should "
        f"stay near 1; the shading covers {band[0]:.2f} to {band[1]:.2f}.",
        f"Line chart of the mean weight{view.when}, against a band around 1.",
        LazyPicture("lines", timeline=line, panels=[panel], height=1.1, band=band),
    )


def _spread_table(page: Composer, view: View) -> Table:
    shown = view.cells_shown(MOST_ROWS)
    cells, note = list(view.in_order(shown)), view.groups_note(shown)
    times = np.array([0])
    if view.over_time:
        cells = [c for c in cells if c] if view.study.has_arms and len(view.arms) <= _MOST_ARMS else [0]
        times = view.times_shown(max(16 // len(cells), 6))
        note = view.times_note(times)
    at = tuple(axis.ravel() for axis in np.meshgrid(times, cells))
    groups = view.group_cells(at[1].tolist()) if cells != [0] or not view.over_time else None
    first = list(filter(None, [groups, view.times_at(at[0])]))
    titles = {"mean": "Mean", "sd": "SD"} | {name: QUANTILE_TITLES[name] for name in _QUANTILES}
    columns = [
        Cells(title, numbers.column(view.values(name)[at]), spanner="Percentile" if name[0] == "p" else "")
        for name, title in titles.items()
    ]
    width = sum(max(len(str(value)) for value in column.values) for column in columns)
    if width > _MOST_CHARACTERS - 12 * (len(first) - 1):
        columns = [column for column in columns if column.title not in ("25th", "75th")]
    pooled = ", all groups together" if view.over_time and len(view.groups) > 1 and cells == [0] else ""
    dash = "too few contributors" + ", or a number beyond 64-bit range" * view.has("out-of-range")
    caption = f"Distribution of the weights{view.when}{pooled}{view.for_focus}."
    return page.table(caption, [*first, *columns], "SD: standard deviation.", note, dash=dash)


def _over_all_rows(page: Composer, view: View, found: Sequence[Finding]) -> None:
    """All that can be shown where everyone has times of their own."""
    sets = view.each_set("sets").head(MOST_ROWS)
    columns = [Cells("Weights", [view.names.set(name) for name in sets["set"]], numeric=False)]
    columns.append(Cells("Contributing rows", numbers.fixed_column(sets["n"])))
    titles = {"mean": "Mean", "sd": "SD", "min": "Min.", "max": "Max."}
    columns += [Cells(title, numbers.column(sets[name])) for name, title in titles.items()]
    table = page.table("Distribution of the weights over all rows.", columns, "SD: standard deviation.")
    lead = "No ESS is shown, since one over all rows would count each person many times."
    page.say(lead, f"{table.label} describes the weights.", *view.tell(found))
    page.add(table)


def methods(views: Sequence[View]) -> Iterator[Text]:
    if any(view.unequal for view in views):
        yield maths(
            "Quantiles are of type 7 (R’s default), and standard deviations divide by *n*\u00a0−\u00a01."
        )


def rules(views: Sequence[View]) -> Iterator[str]:
    if any(view.study.options.stabilized for view in views):
        yield f"a mean stabilized weight more than {STABILIZED_TOLERANCE:.2f} from 1"
