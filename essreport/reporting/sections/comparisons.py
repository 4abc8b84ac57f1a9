"""Analysis weights against other versions of themselves: sets and factors, truncation, and no weighting."""

import numpy as np
import pandas as pd

from essreport import limits
from essreport.analysis import thresholds
from essreport.analysis.grid import plain_label
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, citing
from essreport.reporting.document import Figure, Table, maths
from essreport.reporting.figures.picture import LazyPicture
from essreport.reporting.figures.series import Panel, Series
from essreport.reporting.sections.overview import timeline
from essreport.reporting.view import WeightsView, thinned

_MOST_SET_ROWS = 24
_MOST_COVARIATE_ROWS = 30
_MOST_GROUP_COLUMNS = 4
# Sets get the later colours, so that none is taken for one of the first groups.
_FIRST_SET_STYLE = 7


def sets_section(page: Composer, view: WeightsView) -> None:
    study, sets = view.study, view.tables["sets"]
    factors = (sets["role"] == "factor").any()
    if study.repeated:
        page.heading(f"Range over the {view.names.sets_are}")
        lead = (
            f"Each of the {len(study.weight_names)} {view.names.sets_are} is analysed by itself; "
            "they are never stacked."
        )
    elif factors:
        page.heading("Which step cost the precision")
        lead = "The weight is a product. The ESS of each factor by itself shows what that step costs."
    else:
        page.heading("Weight sets compared")
        lead = "Each set of weights is analysed by itself."
    drawn = view.over_time and not study.repeated and len(sets) <= limits.MAX_FIGURE_SERIES
    figure = _sets_figure(page, view) if drawn else None
    table = _sets_table(page, view, sets)
    page.say(
        lead,
        f"{citing('compare', figure, table)} them.",
        *view.unsaid("ess-range", "sets-compared", "factor-cost"),
    )
    page.add(figure, table)


def _sets_figure(page: Composer, view: WeightsView) -> Figure:
    line, times = timeline(view)
    fractions = view.by_set("ess_fraction")
    cells = range(len(view.groups)) if len(view.groups) <= 3 else [0]
    panels = [
        Panel(
            view.names.group(view.groups[cell]) if len(view.groups) > 1 else "ESS fraction",
            [
                Series(
                    view.names.set(name),
                    fractions[index, times, cell],
                    index and _FIRST_SET_STYLE + index - 1,
                )
                for index, (name, _) in enumerate(view.study.sets)
            ],
            (0, 1),
        )
        for cell in cells
    ]
    return page.figure(
        f"ESS fraction{view.when} for each set of weights.",
        f"Line charts of the ESS fraction{view.when}, one line for each set of weights.",
        LazyPicture("lines", timeline=line, panels=panels, height=1.5),
    )


def _sets_table(page: Composer, view: WeightsView, sets: pd.DataFrame) -> Table:
    note = ""
    if view.study.repeated:  # The ends and the middle of each kind of set stand for the range.
        size = (
            len(view.study.weight_names) // max(len(view.study.options.weight), 1)
            if view.study.options.set
            else len(view.study.weight_names)
        )
        kinds = [
            sets.iloc[start : start + size].sort_values("lowest_fraction", kind="stable")
            for start in range(0, len(sets), size)
        ]
        rows = pd.concat([kind.iloc[np.unique([0, (len(kind) - 1) // 2, len(kind) - 1])] for kind in kinds])
        note = (
            "Those with the lowest, the middle and the highest ESS fraction are shown"
            if len(rows) < len(sets)
            else ""
        )
    else:
        rows = sets.iloc[thinned(len(sets), _MOST_SET_ROWS)]
        note = f"Of {len(sets):,} sets, {len(rows)} are shown" if len(rows) < len(sets) else ""
    labels = [
        view.names.set(n) + (" (factor)" if r == "factor" else "") for n, r in zip(rows["set"], rows["role"])
    ]
    spanner = "Where the fraction is lowest" if view.over_time else ""
    columns = [Cells("Weights", labels, numeric=False)]
    if view.over_time:
        columns.append(view.time_cells(rows["time_of_lowest"])._replace(spanner=spanner))
    else:
        columns.append(Cells(maths("*n*"), numbers.fixed_column(rows["n"])))
    columns += [
        Cells("ESS", numbers.ess_column(rows["ess_at_lowest"]), spanner=spanner),
        Cells("Fraction", numbers.fraction_column(rows["lowest_fraction"]), spanner=spanner),
    ]
    if view.over_time:
        columns.append(Cells("Median fraction", numbers.fraction_column(rows["median_fraction"])))
    elif len(view.groups) <= _MOST_GROUP_COLUMNS + 1:
        ess = view.by_set("ess")[rows.index, 0]
        for cell, group in enumerate(view.groups[1:], 1):
            columns.append(
                Cells(view.names.group(group), numbers.ess_column(ess[:, cell]), spanner="ESS by group")
            )
    columns += [
        Cells(t, numbers.column(rows[name]), spanner="Weight")
        for t, name in (("Mean", "mean"), ("Max.", "max"))
    ]
    over = (
        " The median fraction, the mean and the maximum are taken over all times." if view.over_time else ""
    )
    return page.table(
        f"ESS of all contributors with each set of weights.{over}",
        columns,
        note and f"{note}; the JSON result has them all.",
    )


def truncation_section(page: Composer, view: WeightsView) -> None:
    page.heading("Truncation")
    rows = view.of_focus("truncation")
    if not rows["n_changed"].any():
        page.say("Truncation at the chosen percentiles would change no weight.")
        return
    given = view.of_focus("sets")
    time = int(np.nan_to_num(view.values("ess_fraction")[:, 0], nan=np.inf).argmin())
    cells = view.of_focus("truncated_cells").iloc[
        time * len(view.groups) :: len(view.groups) * len(view.times)
    ]
    ess = [*given["ess_at_lowest"], *cells["ess"]]
    fraction = [*given["lowest_fraction"], *cells["ess_fraction"]]
    spanner = view.names.at(plain_label(view.times.iloc[time])).strip() if view.over_time else ""
    spanner = spanner[:1].upper() + spanner[1:]
    tails = [f"{numbers.as_given(p)}%, {numbers.as_given(100 - p)}%" for p in rows["percent"]]
    columns = [
        Cells("Percentiles", ["None", *tails], numeric=False),
        Cells("Lower", ["", *numbers.column(rows["lower"])], spanner="Cut-off"),
        Cells("Upper", ["", *numbers.column(rows["upper"])], spanner="Cut-off"),
        Cells("Changed", numbers.fixed_column([0, *rows["n_changed"]]), spanner="Weights"),
        *(
            Cells(t, numbers.column([*given[n], *rows[n]]), spanner="Weights")
            for t, n in (("Mean", "mean"), ("SD", "sd"), ("Max.", "max"))
        ),
        Cells("ESS", numbers.ess_column(ess), spanner=spanner),
        Cells("Fraction", numbers.fraction_column(fraction), spanner=spanner),
    ]
    table = page.table(
        f"Sensitivity of the ESS to truncation of the weights{view.for_focus}, all contributors together.",
        columns,
        "Cut-offs and weights are over all times. "
        "The ESS is that of the time with the "
        "lowest fraction before "
        "truncation."
        if view.over_time
        else "",
        "SD: standard deviation.",
    )
    page.say(
        f"{table.label} shows the ESS if the weights beyond two percentiles were set to those percentiles.",
        *view.unsaid("truncation") or ["Truncation buys ESS at the price of bias."],
        "A higher ESS here does not mean a better estimate.",
    )
    page.add(table)


def balance_section(page: Composer, view: WeightsView) -> None:
    page.heading("Covariate balance")
    study, first = view.study, view.of_focus("balance")
    balance = view.tables["balance"]
    by_set = balance.set_index(["covariate", "level", "set"])["smd_weighted"].unstack("set")
    rows = first.loc[first["smd_weighted"].abs().fillna(0).nlargest(_MOST_COVARIATE_ROWS).index.sort_values()]
    after = by_set.reindex(pd.MultiIndex.from_frame(rows[["covariate", "level"]]))[study.weight_names]
    labels = [view.names.covariate(name, level) for name, level in zip(rows["covariate"], rows["level"])]
    before = rows["smd_unweighted"].to_numpy()
    if study.repeated:
        low, high = np.fmin.reduce(after.to_numpy(), axis=1), np.fmax.reduce(after.to_numpy(), axis=1)
        weighted = [Series("Weighted", rows["smd_weighted"].to_numpy(), 0, low, high)]
        columns = [("Weighted", weighted[0].values), ("Lowest", low), ("Highest", high)]
    else:
        several = len(study.weight_names) > 1
        weighted = [
            Series(
                view.names.set(name) if several else "Weighted",
                after[name].to_numpy(),
                i and _FIRST_SET_STYLE + i - 1,
            )
            for i, name in enumerate(study.weight_names)
        ]
        columns = [(series.label, series.values) for series in weighted]
    when = view.names.at(plain_label(view.times.iloc[0]))
    subject = f"Standardized mean differences{when} before and after weighting, {_contrast(view)}"
    if study.repeated:
        subject += f"{view.for_focus}, with the range over all {view.names.sets_are}"
    note = (
        f"Of {len(first):,} terms, the {len(rows)} least balanced are shown."
        if len(rows) < len(first)
        else ""
    )
    limit = thresholds.IMBALANCE
    panel = Panel("Standardized mean difference", [*weighted, Series("Unweighted", before, 12)])
    figure = page.figure(
        f"{subject}. Dashed lines are at ±{limit:.2f}. {note}".strip(),
        "Love plot: each covariate’s standardized mean difference before and after weighting.",
        LazyPicture("dots", labels=labels, panels=[panel], guides=(-limit, 0, limit)),
    )
    cells = [
        Cells(title, numbers.fixed_column(values, 3)) for title, values in [("Unweighted", before), *columns]
    ]
    if rows["n_missing"].any():
        cells.append(Cells("Missing values", numbers.fixed_column(rows["n_missing"])))
    table = page.table(
        f"{subject}.",
        [Cells("Covariate", labels, numeric=False), *cells],
        note,
        dash="undefined: the covariate does not vary, or a group has no weight",
    )
    page.say(
        "The ESS is highest with no weighting at all, "
        "so its cost has to be set against what the weights bought: "
        f"{figure.label} and {table.label} show how alike they make the groups.",
        *view.unsaid("balance"),
    )
    page.add(figure, table)


def _contrast(view: WeightsView) -> str:
    groups = [view.names.group(group) for group in view.groups[1:] if group != "(missing)"]
    return f"{groups[1]} minus {groups[0]}" if len(groups) == 2 else "for the two groups that differ most"
