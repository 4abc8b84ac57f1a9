"""Who dominates."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from essreport.analysis.thresholds import NOTICEABLE
from essreport.analysis.topics.dominance import (
    DOMINANT_GAIN,
    HEAVY_RATIO,
    MOST_TELLING,
    is_tied,
    most_often_heaviest,
)
from essreport.model.result import Finding
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, citing, under
from essreport.reporting.document import Table
from essreport.reporting.names import Names
from essreport.reporting.numbers import ess, percent, significant
from essreport.reporting.view import View

_MOST_PEOPLE = 5
_LEAST_RATIO = 2


def dominant_weight(f: Finding, x: Any, names: Names) -> str:
    return f"One weight, that of {names.who(f)}, {_influence(x, names)}."


def _influence(x: Any, names: Names) -> str:
    return (
        f"makes up {percent(x.max_share)} of the total{names.where(x)}; without it the "
        f"ESS{' there' * bool(names.where(x))} would be {ess(x.ess_without)} instead of {ess(x.ess)}"
    )


def dominant_person(f: Finding, x: Any, names: Names) -> str:
    worst = f" Their weight {_influence(x.worst, names)}." if x.worst else ""
    return (
        f"One contributor, {names.who(f)}, carries the largest weight at {x.times_heaviest:,} of "
        f"{names.visits(x.times)}, reaching {significant(x.max_over_mean, 2)} times the mean.{worst}"
    )


def has_section(view: View) -> bool:
    return view.unequal and not view.study.suppressed


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    page.heading("Who dominates")
    tables = [table for table in (_heaviest_table(page, view), _influence_table(page, view)) if table]
    lead = "No one contributor’s weight stands out."
    if tables:
        lead = f"{citing('show', *tables)} who carries most weight."
    if not view.over_time and is_tied(view)[0, 0]:
        tie = f"Several contributors share the largest weight, {significant(view.pooled('max')[0])}"
        lead = f"{tie}, so no one person dominates the whole. {lead * bool(tables)}".strip()
    page.say(lead, *view.tell(found))
    page.add(*tables)


def _heaviest_table(page: Composer, view: View) -> Table | None:
    if "heaviest" not in view.tables or view.cloned:
        return None
    rows, everyone = most_often_heaviest(view, _MOST_PEOPLE), len(view.rows("heaviest"))
    rows = rows[rows["max_over_mean"] >= _LEAST_RATIO]
    if not (rows["times_heaviest"] > 1).any():
        return None
    often = under(
        "Heaviest of all",
        Cells(view.names.visit.capitalize() + "s", numbers.fixed_column(rows["times_heaviest"])),
        view.time_cells(rows["first_time"], "First"),
        view.time_cells(rows["last_time"], "Last"),
    )
    highest = under(
        "Highest when heaviest",
        Cells("Weight", numbers.column(rows["max_weight"])),
        Cells("Ratio to mean", numbers.fixed_column(rows["max_over_mean"], 1)),
        Cells("Share (%)", numbers.percent_column(rows["max_share"])),
    )
    return page.table(
        "Contributors who carry the largest weight most often, over "
        f"{view.names.visits(len(view.times))}{view.for_focus}.",
        [view.people(rows), *often, *highest],
        f"Of {everyone:,} who are ever heaviest, the table has {len(rows)}." if everyone > len(rows) else "",
        view.alias_note,
    )


def _influence_table(page: Composer, view: View) -> Table | None:
    """Over time, each person's most telling cell; at one time, the heaviest overall and by group."""
    dominant, ess = view.tables["dominant"], view.values("ess").ravel()
    heaviest = view.locate("dominant", rank=1)[view.position].ravel()
    gain = view.to_horizon(view.values("ess_without", "dominant", rank=1)).ravel() / ess
    telling = np.flatnonzero((gain > 1 + NOTICEABLE) & ~is_tied(view).ravel())
    if view.over_time:
        cells = telling[pd.Series(gain[telling]).nlargest(MOST_TELLING).index]
        rows = (
            dominant.iloc[heaviest[cells]].assign(ess=ess[cells]).drop_duplicates("alias").head(_MOST_PEOPLE)
        )
        caption = "Weights that lower the ESS most, with each contributor listed once"
    else:
        telling = telling[(telling > 0) & (len(view.groups) > 2)]
        cells = np.sort(telling[pd.Series(gain[telling]).nlargest(_MOST_PEOPLE + 1).index])
        pooled = view.rows("dominant").loc[lambda rows: rows["group"].isna()].sort_values("rank")
        pooled = pooled[~pooled["share"].duplicated(keep=False).cummax() & (not view.cloned)]  # Up to a tie.
        rows = pd.concat([pooled.assign(ess=ess[0]), dominant.iloc[heaviest[cells]].assign(ess=ess[cells])])
        caption = f"The largest weights{view.when}"
        caption += ", and the largest in a group where it lowers that group’s ESS" if len(cells) else ""
    if rows.empty:
        return None
    columns = [view.people(rows), view.time_cells(rows["time"]) if view.over_time else None]
    if len(view.groups) > 2:
        columns.append(Cells("Among", [view.names.group(group) for group in rows["group"]], numeric=False))
    columns += [
        Cells("Weight", numbers.column(rows["weight"])),
        Cells("Share (%)", numbers.percent_column(rows["share"])),
        Cells("With it", numbers.ess_column(rows["ess"]), spanner="ESS"),
        Cells("Without it", numbers.ess_column(rows["ess_without"]), spanner="ESS"),
    ]
    return page.table(f"{caption}{view.for_focus}.", columns, "Share: of the total weight.", view.alias_note)


def rules(views: Sequence[View]) -> Iterator[str]:
    if all(view.study.suppressed for view in views):
        return
    heavy = f"a weight of at least {HEAVY_RATIO:g} times the mean"
    yield f"{heavy} without which the ESS is {DOMINANT_GAIN:.0%} higher"
    if any(view.has_ess and view.over_time for view in views):
        yield "a person who is heaviest at a third or more of the times"
