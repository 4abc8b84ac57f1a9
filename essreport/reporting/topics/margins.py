"""What the weights make of the sample, beside what they should make of it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from essreport.analysis.keyed import floats
from essreport.analysis.topics.margins import MISSED_MEAN, MISSED_SHARE, in_order
from essreport.errors import count
from essreport.model.labels import plain_label
from essreport.model.result import Finding
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, citing
from essreport.reporting.document import Figure, Table
from essreport.reporting.figures.picture import GREY_STYLE, LazyPicture, Panel, Series
from essreport.reporting.names import Names, opening
from essreport.reporting.numbers import DASH, fixed, known
from essreport.reporting.view import View, largest, some_shown
from essreport.support.arrays import finite

_MOST_PLOTTED, _MOST_LISTED, _MOST_SETS = 24, 120, 5
_LIMITS = {True: f"{100 * MISSED_SHARE:g} percentage point", False: f"{MISSED_MEAN:g} standard deviations"}


def _shown(values: Sequence[Any], level: Any) -> list[str]:
    """One term's numbers: shares in percent, and means with the same decimals."""
    if isinstance(level, str):
        return [f"{fixed(100 * value, 1)}%" if known(value) else DASH for value in values]
    return numbers.column(values, 4, 1)


def target_gap(f: Finding, x: Any, names: Names) -> str:
    def gap(term: Any, side: str) -> str:
        value, target = _shown([getattr(term, side), term.target], term.level)
        return f"{value} against {target} ({names.covariate(term.covariate, term.level)})"

    start, every = f"The weighted sample{names.at(f.time)}", count(x.covariates, "variable")
    if not x.missed:
        before = gap(x.before, "unweighted")
        return f"{start} meets its targets for {every}. Unweighted, the widest gap is {before}."
    some = f"{x.missed:,} of {every}" if x.missed < x.covariates else every
    return f"{start} misses its targets for {some}. The widest gap is {gap(x.after, 'weighted')}."


def margin_shift(f: Finding, x: Any, names: Names) -> str:
    before, after = _shown([x.unweighted, x.weighted], x.level)
    what = f"the {'share' if x.level else 'mean'} of {names.covariate(x.covariate, x.level)}"
    return f"Weighting moves {what} most{names.at(f.time)}, from {before} to {after}."


def has_section(view: View) -> bool:
    return view.has_ess and not view.rows("margins").empty


def _worst(gaps: np.ndarray, most: int) -> tuple[np.ndarray, str]:
    shown = largest(gaps, most)
    return shown, some_shown(len(shown), len(gaps), "margins", "with the widest gap")


def _gaps(rows: pd.DataFrame, side: str, against: str) -> np.ndarray:
    """In percentage points, or in standard deviations."""
    gaps = floats((rows[side] - rows[against]) / rows["sd"].where(rows["level"].isna(), 0.01))
    return finite(gaps)


def _labels(view: View, rows: pd.DataFrame) -> list[str]:
    return list(map(view.names.covariate, rows["covariate"], rows["level"]))


def _figure(page: Composer, view: View, rows: pd.DataFrame, shares: bool) -> Figure | None:
    rows = rows[(rows["level"].notna() == shares) & np.isfinite(_gaps(rows, "weighted", "target"))]
    if rows.empty:
        return None
    shown, note = _worst(_gaps(rows, "weighted", "target"), _MOST_PLOTTED)
    rows, limit = rows.iloc[shown], 100 * MISSED_SHARE if shares else MISSED_MEAN
    series = [
        Series(opening(side), _gaps(rows, side, "target"), style)
        for side, style in (("weighted", 0), ("unweighted", GREY_STYLE))
    ]
    panel = Panel(f"Sample minus target ({'percentage points' if shares else 'standard deviations'})", series)
    return page.figure(
        f"How far the sample’s {'shares' if shares else 'means'} lie from their targets before and after "
        f"weighting{view.for_focus}. Dashed lines are at ±{_LIMITS[shares]}.",
        "Dot chart of each margin’s distance from its target. The next table has the values.",
        LazyPicture("dots", labels=_labels(view, rows), panels=[panel], guides=(-limit, 0, limit)),
        note,
    )


def _table(page: Composer, view: View, rows: pd.DataFrame) -> Table:
    study, every = view.study, view.tables["margins"]
    gaps = _gaps(rows, "weighted", "target" if study.has_targets else "unweighted")
    shown, note = _worst(gaps / np.where(rows["level"].isna(), MISSED_MEAN, 100 * MISSED_SHARE), _MOST_LISTED)
    rows, sets = rows.iloc[shown], study.weight_names
    values, sets_note = [("", "Unweighted", rows["unweighted"])], view.for_focus
    if 1 < len(sets) <= _MOST_SETS and not study.repeated:
        every = every.dropna(subset="n")
        by_key = dict(zip(zip(every["set"], every["covariate"], every["level"]), floats(every["weighted"])))
        for name in sets:
            own = [by_key.get((name, *term), np.nan) for term in zip(rows["covariate"], rows["level"])]
            values.append(("Weighted", view.names.set(name), own))
        sets_note = ""
        note = f"Unweighted: those who contribute with {view.names.the_set(view.focus)}. {note}".strip()
    else:
        values.append(("", "Weighted", rows["weighted"]))
    values += [("", "Target", rows["target"])] * study.has_targets
    lines = map(_shown, zip(*(own for *_, own in values)), rows["level"])
    columns = [
        Cells("Variable", _labels(view, rows), numeric=False),
        Cells(view.n_title, numbers.fixed_column(rows["n"])),
        *(Cells(title, own, spanner=above) for (above, title, _), own in zip(values, zip(*lines))),
    ]
    kinds = " and ".join(sorted({"shares" if isinstance(level, str) else "means" for level in rows["level"]}))
    when = view.names.at(plain_label(rows["time"].iloc[0]))
    targets = ", and their targets" * study.has_targets
    caption = f"The contributors’ {kinds}{when} before and after weighting{targets}{sets_note}."
    return page.table(caption, columns, note, dash="that there is no target, or no value")


def summary(page: Composer, view: View) -> list[Table]:
    return [_table(page, view, in_order(view))] if has_section(view) else []


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    targeted, rows = view.study.has_targets, in_order(view)
    page.heading("Margins against their targets" if targeted else "Margins before and after weighting")
    blocks = (*(_figure(page, view, rows, shares) for shares in (True, False)), _table(page, view, rows))
    page.say(
        f"{citing('show', *blocks)} what the weights bought: how "
        f"{'close they bring the sample to its targets' if targeted else 'they change the sample'}.",
        *view.tell(found),
    )
    page.add(*blocks)


def methods(views: Sequence[View]) -> Iterator[str]:
    counts = ", and targets that are counts were turned into shares" * any(v.study.has_targets for v in views)
    yield f"Margins leave out missing values variable by variable{counts}."


def rules(views: Sequence[View]) -> Iterator[str]:
    yield f"a margin that differs by more than {_LIMITS[True]}, or {_LIMITS[False]} for a mean"
