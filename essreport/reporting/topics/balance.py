"""Covariate balance: what the weights bought."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from essreport.analysis.keyed import floats
from essreport.analysis.topics.balance import IMBALANCE, in_order
from essreport.model.labels import plain_label
from essreport.model.result import Finding
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, citing, under
from essreport.reporting.document import Figure, Table, Text, maths, text
from essreport.reporting.figures.picture import GREY_STYLE, LazyPicture, Panel, Series, set_style
from essreport.reporting.names import Names, opening
from essreport.reporting.numbers import fixed, known
from essreport.reporting.view import View, largest, some_shown

_MOST_PLOTTED, _MOST_LISTED = 24, 120
_MOST_GROUPS_WITH_MEANS = 3


def balance(f: Finding, x: Any, names: Names) -> str:
    before, after = (
        f"{fixed(s.smd, 2)} ({names.covariate(s.covariate, s.level)})" for s in (x.before, x.after)
    )
    across = f" in any of the {names.sets_are}" if names.study.repeated else ""
    some = (
        f"{x.unbalanced:,} of {x.covariates:,} covariates"
        if x.unbalanced < x.covariates
        else "every covariate"
    )
    left = f", which leaves {some} imbalanced (above {IMBALANCE:.2f})"
    if pair := getattr(x, "pair", None):
        after = f"{after[:-1]}, {' against '.join(map(names.group, pair))})"
    return (
        f"The largest standardized mean difference{names.at(f.time)}{across} is {before} before weighting "
        f"and {after} after{left if x.unbalanced and x.covariates > 1 else ''}."
    )


def balance_unscalable(f: Finding, x: Any, names: Names) -> str:
    covariates = names.columns(x.covariates)
    return (
        f"After weighting, the groups differ in {covariates}. No standardized difference can be given, since "
        "the standard deviation that would scale it is 0."
    )


def has_section(view: View) -> bool:
    rows = view.rows("balance")
    hidden = view.study.suppressed and rows["smd_weighted"].isna().all()
    return view.has_ess and not (rows.empty or hidden)


def labelled(view: View, rows: pd.DataFrame) -> pd.DataFrame:
    """The terms in order, each with its label. Of a factor's two levels, the second says it all."""
    by_covariate = rows.groupby("covariate", sort=False)["level"]
    rows = rows[~((by_covariate.transform("count") == 2) & (by_covariate.cumcount() == 0))]
    marks = [" †" * (name in view.study.description.numerator) for name in rows["covariate"]]
    return rows.assign(
        label=[
            view.names.covariate(*term) + mark for *term, mark in zip(rows["covariate"], rows["level"], marks)
        ]
    )


def numerator_note(view: View) -> str:
    marked = set(view.study.description.numerator) & set(view.study.options.covariates)
    return "† In the numerator of the stabilized weights, which are not meant to balance it." * bool(marked)


def without_weights(view: View) -> str:
    return "Sampling weights only" if view.study.description.sampling_weight else "Unweighted"


def _least_balanced(after: Series, most: int) -> tuple[np.ndarray, str]:
    shown = largest(after.values, most)
    return shown, some_shown(len(shown), len(after.values), "terms", "least balanced")


def love_plot(
    page: Composer, subject: str, measure: str, labels: list[str], before: Series, *after: Series
) -> Figure:
    shown, note = _least_balanced(after[0], _MOST_PLOTTED)
    shown = shown[np.argsort(-np.abs(before.values[shown]), kind="stable")]
    panel = Panel(measure, [series.at(shown) for series in (*after, before._replace(style=GREY_STYLE))])
    guides = -IMBALANCE, 0, IMBALANCE
    return page.figure(
        f"{subject}. Dashed lines are at ±{IMBALANCE:.2f}.",
        f"Love plot: each covariate’s {measure.lower()} before and after weighting.",
        LazyPicture("dots", labels=[labels[row] for row in shown], panels=[panel], guides=guides),
        note,
    )


def _means(view: View, terms: pd.DataFrame, side: str) -> list[Cells]:
    """A column for each group: a percentage, or a mean with, before weighting, its standard deviation."""
    if "means" not in view.tables or not 2 <= len(view.arms) <= _MOST_GROUPS_WITH_MEANS:
        return []
    rows = view.rows("means")
    found = dict(
        zip(zip(rows["covariate"], rows["level"], rows["group"].array.codes + 1), rows.to_dict("records"))
    )
    lines = []
    for term in zip(terms["covariate"], terms["level"]):
        own = [found.get((*term, cell), {}) for cell in view.arms]
        sizes = [
            abs(value) for row in own for value in (row.get("unweighted"), row.get("sd")) if known(value)
        ]
        places = numbers.decimals_for(max(sizes, default=0) or 1, 3)
        lines.append([_mean(row, side, places) for row in own])
    return [Cells(view.group_name(cell), values) for cell, values in zip(view.arms, zip(*lines))]


def _mean(row: dict[str, Any], side: str, places: int) -> str:
    if row.get("binary") and known(row.get(side)):
        return f"{fixed(100 * row[side], 1)}%"
    spread = f" ({fixed(row['sd'], places)})" if side == "unweighted" and known(row.get("sd")) else ""
    return fixed(row.get(side), places) + spread


def _after_weighting(view: View, rows: pd.DataFrame) -> list[Series]:
    """One series for each set. Of repeated sets, the one in focus, with the range over all."""
    # Over repeated sets the terms may differ, as when one imputation lacks a level.
    every, sets = view.tables["balance"], view.study.weight_names
    terms = list(zip(rows["covariate"], rows["level"]))
    smds = dict(zip(zip(every["set"], every["covariate"], every["level"]), floats(every["smd_weighted"])))
    by_set = np.array([[smds.get((name, *term), np.nan) for term in terms] for name in sets])
    if view.study.repeated:
        return [Series("Weighted", by_set[view.position], 0, np.fmin.reduce(by_set), np.fmax.reduce(by_set))]
    if len(sets) == 1:
        return [Series("Weighted", by_set[0])]
    return [Series(view.names.set(name), by_set[at], set_style(at)) for at, name in enumerate(sets)]


def _table(
    page: Composer, view: View, rows: pd.DataFrame, subject: str, before: Series, *after: Series
) -> Table:
    shown, note = _least_balanced(after[0], _MOST_LISTED)
    missing = rows["n_missing"]
    rows, sides = rows.iloc[shown], {"unweighted": before, "weighted": after[0]}
    means = {side: _means(view, rows, side) if len(after) == 1 else [] for side in sides}
    with_means = any(means.values())

    def smd(title: str, values: np.ndarray) -> Cells:
        return Cells(title, numbers.fixed_column(values[shown], 3))

    columns = [Cells("Covariate", rows["label"].tolist(), numeric=False)]
    if with_means:
        for side, series in sides.items():
            columns += under(series.label, *means[side], smd("SMD", series.values))
    else:
        columns += [smd(series.label, series.values) for series in (before, *after)]
    if after[0].low is not None and after[0].high is not None:
        columns += under("SMD" * with_means, smd("Lowest", after[0].low), smd("Highest", after[0].high))
    if missing.any():
        columns.append(Cells("Missing values", numbers.fixed_column(rows["n_missing"])))
    return page.table(
        f"Covariates and their {subject}." if with_means else f"{opening(subject)}.",
        columns,
        "Values are percentages, or means with the standard deviation in brackets. SMD: standardized mean "
        "difference." * with_means,
        note,
        "Unweighted values include the rows whose weight is zero." * bool(view.pooled("n_zero")[0] > 0),
        numerator_note(view),
        dash="undefined: the scaling standard deviation is 0, or a group has no weight",
    )


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    rows = labelled(view, in_order(view.rows("balance")))
    smds = Series(without_weights(view), floats(rows["smd_unweighted"])), *_after_weighting(view, rows)
    when = view.names.at(plain_label(rows["time"].iloc[0]))
    subject = f"standardized mean differences{when} before and after weighting, {_contrast(view)}"
    if view.study.repeated:
        subject += f"{view.for_focus}, with the range over all {view.names.sets_are}"
    table, figure = _table(page, view, rows, subject, *smds), None
    if "balance_over_time" in view.tables:
        page.heading("Covariates at the start")
        lead = f"{table.label} describes the groups{when}. Balance there says nothing of later times"
        lead += ", least of all where the groups start as copies of the same people." if view.cloned else "."
    else:
        page.heading("Covariate balance")
        figure = love_plot(
            page, opening(subject), "Standardized mean difference", rows["label"].tolist(), *smds
        )
        lead = (
            "The ESS is highest with no weighting at all, so its cost has to be set against what the weights "
            f"bought: {citing('show', figure, table)} how alike they make the groups."
        )
    page.say(lead, *view.tell(found))
    page.add(figure, table)


def _contrast(view: View) -> str:
    assert view.study.contrast
    groups = [view.group_name(at + 1) for at in view.study.contrast.groups]
    if len(groups) == 2:
        return f"{groups[1]} minus {groups[0]}"
    return "each for the pair of groups in which it is largest"


def methods(views: Sequence[View]) -> Iterable[Text]:
    return dict.fromkeys(_method(view) for view in views if view.has_ess)


def _method(view: View) -> Text:
    assert view.study.contrast
    scaled_by, estimand = view.study.contrast.scaled_by, view.study.options.estimand
    # Release 0.1, whose results have no means, scaled each pair by its own variances.
    two = len(view.arms) == 2 or "means" not in view.tables
    scale = f"the root of the mean of {'the two' if two else 'all the'} groups’ variances"
    if scaled_by is not None:
        scale = f"the standard deviation in {view.names.the_group(view.groups[scaled_by + 1])}"
    elif estimand in ("att", "atc"):  # Only in results of release 0.1.
        which = "later" if estimand == "att" else "earlier"
        scale = f"the standard deviation in the {which} group of each pair"
    base = "with the sampling weights alone" if view.study.description.sampling_weight else "without weights"
    return text(
        "Standardized mean differences before and after weighting share one denominator: ",
        f"{scale}, taken {base}. ",
        maths("The variance of a binary variable is *p*(1 − *p*), "),
        "and missing values are left out covariate by covariate.",
    )


def rules(views: Sequence[View]) -> Iterator[str]:
    if any(view.has_ess for view in views):
        yield f"a standardized mean difference above {IMBALANCE:.2f}"
