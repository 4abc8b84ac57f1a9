"""Balance after the first time."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from essreport.analysis.keyed import floats
from essreport.analysis.thresholds import FEW_CONTRIBUTORS, IMBALANCE
from essreport.analysis.topics.balance_over_time import judged_times
from essreport.model.result import Finding
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, Reference, citing, under
from essreport.reporting.document import Figure
from essreport.reporting.figures.picture import GREY_STYLE, LazyPicture, Panel, Series
from essreport.reporting.names import Names
from essreport.reporting.numbers import ess, fixed
from essreport.reporting.topics.balance import labelled, numerator_note
from essreport.reporting.view import MOST_ROWS, View, largest, some_shown

_MOST_PANELS = 6


def balance_over_time(f: Finding, x: Any, names: Names) -> str:
    def size(term: Any, smd: float) -> str:
        return f"{fixed(smd, 2)} ({names.covariate(term.covariate, term.level)})"

    overall = (
        "Over all times together, the largest standardized mean difference is "
        f"{size(x.unweighted, x.unweighted.smd_unweighted)} without weights and "
        f"{size(x.overall, x.overall.after)} with them."
    )
    if not x.worst:
        return overall
    return (
        f"{overall} At single times it reaches {size(x.worst, x.worst.after)}{names.at(x.worst.time)}, when "
        f"the smaller ESS is {ess(x.worst.ess)}."
    )


def has_section(view: View) -> bool:
    return (
        view.has_ess
        and "balance_over_time" in view.tables
        and view.rows("balance_over_time").dropna(subset="smd_weighted")["time"].isna().any()
    )


def _by_time(view: View, terms: pd.DataFrame, judged: np.ndarray) -> np.ndarray:
    """The differences by term, unweighted or weighted, and time."""
    rows = view.rows("balance_over_time").dropna(subset="time")
    smds = np.full((len(terms), 2, len(view.times)), np.nan)
    term = pd.Index(terms["term"]).get_indexer(rows["term"])
    time = pd.Index(view.times).get_indexer(rows["time"])
    kept = (term >= 0) & np.isin(time, judged)
    for side, name in enumerate(("smd_unweighted", "smd_weighted")):
        smds[term[kept], side, time[kept]] = floats(rows[name])[kept]
    return smds


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    page.heading("Balance over time")
    rows, judged = view.rows("balance_over_time").dropna(subset="term"), judged_times(view)
    terms = labelled(view, rows[rows["time"].isna()].sort_values("term"))
    smds = _by_time(view, terms, judged)
    worst = np.fmax(np.abs(smds[:, 1]), -1).argmax(axis=1)
    at_worst = smds[np.arange(len(terms)), :, worst]
    sizes = floats(terms["smd_weighted"]) if view.study.switching else at_worst[:, 1]
    treated, other = map(view.group_name, view.arms)
    contrast = f"{treated} minus {other}{view.for_focus}"
    judging = f"up to the horizon, while each group has an ESS of {FEW_CONTRIBUTORS} or more"
    figure = None
    if len(judged) > 1:
        drawn = {terms["label"].iloc[at]: smds[at] for at in largest(sizes, _MOST_PANELS)}
        note = f"The {len(drawn)} least balanced of {len(terms):,} terms are drawn." * (
            len(drawn) < len(terms)
        )
        figure = _figure(page, view, drawn, f"{contrast}, {judging}", note)
    shown = largest(sizes, MOST_ROWS)
    columns = [Cells("Covariate", terms["label"].iloc[shown].tolist(), numeric=False)]
    columns += under(
        "Over all times", *_pair(terms[["smd_unweighted", "smd_weighted"]].to_numpy(float)[shown])
    )
    if not view.study.switching and len(judged):
        times = view.time_cells(view.times.iloc[worst[shown]].where(~np.isnan(at_worst[shown, 1])))
        columns += under("At the worst time", times, *_pair(at_worst[shown]))
    table = page.table(
        f"Standardized mean differences over follow-up, {contrast}.",
        columns,
        f"The worst time is that of the largest weighted difference, {judging}." * (len(columns) > 3),
        some_shown(len(shown), len(terms), "terms", "least balanced", rest=""),
        numerator_note(view),
    )
    how = (
        "People change group, so each time’s values are compared among those who were in the same group "
        "before. Single times are noisy, and the figure over all times says more."
        if view.study.switching
        else "As people leave, the groups can drift apart even if they start alike. Each person’s first "
        "values are compared, since treatment may affect later ones."
    )
    page.say(how, f"{citing('give', figure, table)} the differences.", *view.tell(found))
    page.add(figure, table)


def _pair(smds: np.ndarray) -> list[Cells]:
    return [
        Cells(title, numbers.fixed_column(own, 3)) for title, own in zip(("Unweighted", "Weighted"), smds.T)
    ]


def _figure(page: Composer, view: View, smds: dict[str, np.ndarray], contrast: str, note: str) -> Figure:
    line, times = view.timeline(*judged_times(view)[[0, -1]])
    values = np.array(list(smds.values()))
    axis = (
        np.fmin.reduce(values, axis=None, initial=-1.5 * IMBALANCE),
        np.fmax.reduce(values, axis=None, initial=1.5 * IMBALANCE),
    )
    panels = [
        Panel(
            label, [Series("Unweighted", before[times], GREY_STYLE), Series("Weighted", after[times])], axis
        )
        for label, (before, after) in smds.items()
    ]
    return page.figure(
        f"Standardized mean differences{view.when}, {contrast}. The shading covers ±{IMBALANCE:.2f}.",
        f"Line charts of each covariate’s difference{view.when}, with and without weights.",
        LazyPicture("lines", timeline=line, panels=panels, height=1.3, band=(-IMBALANCE, IMBALANCE)),
        note,
    )


def methods(views: Sequence[View]) -> Iterator[str]:
    if shown := [view for view in views if has_section(view)]:
        strata = " and, where people change group, within their previous group (Jackson 2016)"
        yield (
            f"For balance over time, means were compared within each time{strata * _switching(shown)}, "
            "averaged as a weighted regression on group and stratum would, and divided by the denominator "
            "of the first time."
        )


def _switching(views: Sequence[View]) -> bool:
    return any(view.study.switching and has_section(view) for view in views)


def references(views: Sequence[View]) -> Iterator[Reference]:
    if _switching(views):
        yield Reference(
            "Jackson 2016",
            "Jackson JW. Diagnostics for confounding of time-varying and other joint exposures. Epidemiology "
            "2016;27(6):859–869.",
        )
