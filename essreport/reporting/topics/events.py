"""Events, risks, and how precise the weights leave them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from essreport.analysis.keyed import floats
from essreport.analysis.topics.events import FEW_EVENTS, INFLUENTIAL_SHARE, by_cell, contrast, is_reliable
from essreport.errors import count
from essreport.model.result import Finding
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, Reference, citing, point, under
from essreport.reporting.document import Figure, Table, Text, Wording
from essreport.reporting.estimates import CALLED, in_words, measure_columns, points
from essreport.reporting.figures.picture import Curve, LazyPicture
from essreport.reporting.names import Names, listed, opening
from essreport.reporting.numbers import DASH, ess, percent
from essreport.reporting.view import MOST_ROWS, View, thinned

_MOST_CURVES, _MOST_STEPS, _MOST_TICKS = 6, 600, 8
_WHY_NONE = {
    "no_events": "there is no event",
    "risk_of_one": "everyone who was left had the event, so the risk is 100% and has no standard error",
    "nobody": "nobody is at risk any more, so the risk is unknown",
    "no_overlap": "one group has no event while both are at risk",
}
_EXITS = {
    "left_by_event": "Event",
    "left_by_weight": "Weight zero or missing",
    "left_otherwise": "No further row",
}


def events(f: Finding, x: Any, names: Names) -> str:
    def counted(arm: Any) -> str:
        worth = f" ({ess(arm.effective_events)} effective)" if arm.events > 1 else ""
        return (
            f"{count(arm.events, 'event') if arm.events else 'no events'}{worth}{names.in_group(arm.group)}"
        )

    more = f", and no fewer effective events in {count(x.more, 'other group')}" if x.more else ""
    meaning = " Effective events are the ESS of the events’ weights." * any(a.events > 1 for a in x.arms)
    verb = "is" if x.arms[0].events == 1 else "are"
    return f"Up to {names.moment(f.time)} there {verb} {listed(map(counted, x.arms))}{more}.{meaning}"


def comparison(f: Finding, x: Any, names: Names) -> str:
    said = []
    if x.risks:
        risks = listed(f"{points(arm.risk)}%{names.in_group(arm.group)}" for arm in x.risks)
        gap = (
            f", a difference of {in_words('risk_difference', x.risk_difference)}" if x.risk_difference else ""
        )
        said.append(f"The weighted risk{names.at(f.time)} is {risks}{gap}.")
    else:
        said.append(
            f"The weighted hazard ratio, {' against '.join(map(names.group, x.groups))}, is "
            f"{in_words('log_hazard_ratio', x.log_hazard_ratio)}."
        )
    sizes = [arm for arm in x.risks if arm.effective_size]
    if not x.reliable and (x.risk_difference or not x.risks):
        said.append(f"With fewer than {FEW_EVENTS} effective events in a group, that is unreliable.")
    elif sizes and len(sizes) == len(x.risks):
        people = listed(
            ess(arm.effective_size) + (" people" if arm.group is None else f" ({names.group(arm.group)})")
            for arm in sizes
        )
        said.append(
            f"A risk draws on all of follow-up. Without weights or losses, {people}"
            f"{' people' * (len(sizes) > 1)} would give the same precision."
        )
    if names.study.description.confounded and len(x.groups) > 1:
        said.append("The weights leave baseline confounding, so this is not the study’s estimate.")
    return " ".join(said)


def influential_person(f: Finding, x: Any, names: Names) -> str:
    return (
        f"One person, {names.who(f)}, accounts for {percent(x.share)} of the variance of the "
        f"{'log ' * (x.measure == 'log_hazard_ratio')}{CALLED[x.measure]}."
    )


def missing_events(f: Finding, x: Any, names: Names) -> str:
    return f"The event is missing in {count(x.missing, 'contributing row')}; such rows are not at risk."


def _column(rows: Sequence[dict[str, Any]], name: str) -> np.ndarray:
    return floats(pd.Series([row.get(name) for row in rows], dtype="Float64"))


def _events_table(page: Composer, view: View) -> Table:
    cells = list(view.in_order(shown := view.cells_shown(MOST_ROWS)))
    event = view.names.column(view.study.options.event or "")
    counts, risks = (
        [by_cell(view, name).get(cell, {}) for cell in cells] for name in ("events", "estimates")
    )
    columns = [view.group_cells(cells)]
    columns += under(
        "Events",
        Cells("Number", numbers.fixed_column(_column(counts, "events"))),
        Cells("Weighted", numbers.column(_column(counts, "weighted_events"))),
        Cells("Effective", numbers.ess_column(_column(counts, "effective_events"))),
        Cells("Largest (%)", numbers.percent_column(_column(counts, "max_share"))),
    )
    largest = "Largest: one event’s share of the weighted events." * (not view.study.suppressed)
    notes = ["Effective: the ESS of the events’ weights.", largest]
    if any(risks):
        sizes = np.where([is_reliable(view, c) for c in cells], _column(risks, "effective_size"), np.nan)
        columns += [*measure_columns("risk", risks), Cells("Effective size", numbers.ess_column(sizes))]
        notes.append(
            "SE: robust standard error. Effective size: the number of unweighted people, all followed to the "
            f"end, who would be as precise. Under {FEW_EVENTS} effective events it is not given, and the SE "
            "is unreliable."
        )
        notes += [
            f"{view.group_name(cell)}: {_WHY_NONE[row['reason']]}."
            for cell, row in zip(cells, risks)
            if pd.notna(row.get("reason"))
        ][:_MOST_CURVES]
    subject = f"Events (“{event}”){' and the weighted risk' * any(risks)}"
    caption = f"{subject} up to {view.names.moment(view.study.horizon)}{view.for_focus}."
    return page.table(caption, columns, *notes, view.groups_note(shown), dash="not given")


def _contrast_cells(row: dict[str, Any]) -> tuple[str, Wording, Wording]:
    estimate, error = (column.values[0] for column in measure_columns(row["measure"], [row]))
    if row["measure"] == "log_hazard_ratio":
        return "Hazard ratio", estimate, error
    return "Risk difference (percentage points)", estimate, error if error == DASH else f"SE {error}"


def _why_no_contrast(row: dict[str, Any]) -> str:
    where = "in one group, " * (row["reason"] != "no_overlap")
    return f"{opening(CALLED[row['measure']])}: {where}{_WHY_NONE[row['reason']]}."


def _contrasts_table(page: Composer, view: View) -> Table | None:
    rows = [row for measure in CALLED for row in contrast(view, measure).to_dict("records")]
    if not rows:
        return None
    titles, estimates, errors = zip(*map(_contrast_cells, rows))
    who = [view.people(pd.DataFrame([row])).values[0] if pd.notna(row["alias"]) else "" for row in rows]
    above = "Largest part of the variance"
    (treated, other), horizon = map(view.group_name, view.arms), view.names.moment(view.study.horizon)
    doubt = f"A group has fewer than {FEW_EVENTS} effective events, so these errors are unreliable."
    return page.table(
        f"Weighted comparison of {treated} against {other}, up to {horizon}{view.for_focus}.",
        [
            Cells("Measure", titles, numeric=False),
            Cells("Estimate", estimates),
            Cells("SE or 95% interval", errors),
            Cells("Share (%)", numbers.percent_column(_column(rows, "top_share")), spanner=above),
            Cells("Who", who, numeric=False, spanner=above) if any(who) else None,
        ],
        *(_why_no_contrast(row) for row in rows if pd.notna(row["reason"])),
        "" if is_reliable(view, *view.arms) else doubt,
        view.alias_note * any(who),
        dash="that it cannot be estimated",
    )


def _exits_table(page: Composer, view: View) -> Table:
    cells = list(view.in_order(view.cells_shown(MOST_ROWS)))
    rows, horizon = [by_cell(view, "events").get(cell, {}) for cell in cells], view.study.horizon
    columns = [view.group_cells(cells)]
    for name, title in (*_EXITS.items(), ("followed", "Followed to the end")):
        columns.append(
            Cells(title, numbers.fixed_column(_column(rows, name)), spanner="Left" * (name in _EXITS))
        )
    return page.table(
        f"Why follow-up ended, up to {view.names.moment(horizon)}{view.for_focus}.",
        columns,
        "Those who never have a positive weight are not counted." * bool(np.nansum(view.pooled("n_zero"))),
        "Each is counted once, in the group that they were in last." * view.study.switching,
    )


def _risk_figure(page: Composer, view: View) -> Figure | None:
    if "risks" not in view.tables or not np.nansum(floats(view.rows("risks")["risk"])):
        return None
    shown = view.cells_shown(_MOST_CURVES)
    cells = {cell: style for cell, style in view.in_order(shown).items() if cell or not view.study.has_arms}
    rows, reported = view.rows("risks"), view.on_axis(view.times)
    end = view.on_axis(view.rows("estimates")["time"].dropna()).max(initial=reported[view.horizon])
    x, curves = view.on_axis(rows["time"]), []
    for cell, style in cells.items():
        own = np.flatnonzero((rows["group"].array.codes + 1 == cell) & (x <= end))
        own = own[np.argsort(x[own])][thinned(len(own), _MOST_STEPS)]
        curves.append(Curve(view.group_name(cell), x[own], 100 * floats(rows["risk"])[own], style))
    ticks = thinned(view.horizon + 1, _MOST_TICKS)
    # Each tick needs room for its numbers, and the last one has it first.
    room = (end - min(x.min(), reported[0])) / (_MOST_TICKS + 3)
    ticks = ticks[np.diff(reported[ticks], append=np.inf) >= room]
    sizes = numbers.fixed_column if view.study.suppressed else numbers.ess_column
    beneath = [
        ("Number at risk", [numbers.fixed_column(view.values("n")[ticks, cell]) for cell in cells]),
        ("ESS", [sizes(view.values("ess")[ticks, cell]) for cell in cells]),
    ]
    labels = view.time_cells(view.times.iloc[ticks]).values
    axis = {"name": view.names.time_name, "ticks": reported[ticks], "labels": labels}
    event = view.names.column(view.study.options.event or "")
    return page.figure(
        f"Weighted risk of “{event}”{view.when}{view.for_focus}, with the number at risk and their ESS "
        "beneath.",
        f"Step curves of the weighted risk{view.when}, above rows of the number at risk and the ESS.",
        LazyPicture("risk_curves", curves=curves, beneath=beneath, **axis),
        "Each step joins several events, and is drawn at the end of their span." * view.study.suppressed,
        view.groups_note(shown),
    )


def has_section(view: View) -> bool:
    return bool(by_cell(view, "events"))


def summary(page: Composer, view: View) -> list[Table | None]:
    return [_events_table(page, view), _contrasts_table(page, view)] if has_section(view) else []


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    page.heading("Events")
    blocks = _events_table(page, view), _risk_figure(page, view), _contrasts_table(page, view)
    exits = _exits_table(page, view)
    page.say(
        "For an outcome in time, precision rests on the events more than on the people.",
        f"{citing('give', *blocks)} the events and what follows from them, and {exits.label} says why "
        "people left.",
        "People change group during follow-up, so the groups are no strategies and have no risk curves."
        * view.study.switching,
        *view.tell(found),
    )
    page.add(*blocks, exits)


def caveats(views: Sequence[View]) -> Iterator[Text]:
    yield point(
        "The estimates are a check on the weights, and not the study’s analysis.",
        "They are crude, in that they use the weights and no outcome model. Their errors treat the weights "
        "as known, and competing events count as censoring.",
    )


def methods(views: Sequence[View]) -> Iterator[str]:
    if any("risks" in view.tables for view in views):
        yield (
            "Risks are one minus the weighted Kaplan–Meier estimate (Kaplan and Meier 1958). The effective "
            "size for the outcome is risk × (1 − risk) over the risk’s variance."
        )
    if _has_ratio(views):
        yield "The hazard ratio is that of a weighted Cox model (Cox 1972) with Breslow’s rule for ties."
    unit = " or ".join(sorted({"cluster" if view.study.options.cluster else "person" for view in views}))
    yield f"Variances are robust: the sum of squares of each {unit}’s influence on the estimate."


def _has_ratio(views: Sequence[View]) -> bool:
    return any(len(contrast(view, "log_hazard_ratio")) for view in views)


def rules(views: Sequence[View]) -> Iterator[str]:
    yield f"fewer than {FEW_EVENTS} effective events"
    if _has_ratio(views):
        yield f"a person behind {INFLUENTIAL_SHARE:.0%} or more of a variance"


def references(views: Sequence[View]) -> Iterator[Reference]:
    if any("risks" in view.tables for view in views):
        yield Reference(
            "Kaplan and Meier 1958",
            "Kaplan EL, Meier P. Nonparametric estimation from incomplete observations. Journal of the "
            "American Statistical Association 1958;53(282):457–481.",
        )
    if _has_ratio(views):
        yield Reference(
            "Cox 1972",
            "Cox DR. Regression models and life-tables. Journal of the Royal Statistical Society, Series B "
            "1972;34(2):187–220.",
        )
