"""Importance sampling: the random effects in which the proposal misses."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from essreport.analysis.keyed import floats, leading, rows_of_set
from essreport.analysis.topics.effects import FAULTS, OFF_CENTRE, TOO_NARROW, TOO_WIDE, judged
from essreport.errors import count
from essreport.model.result import Finding
from essreport.reporting import numbers
from essreport.reporting.composer import Cells, Composer, citing, under
from essreport.reporting.document import Figure
from essreport.reporting.figures.picture import LazyPicture, Panel, Series
from essreport.reporting.names import Names, listed, opening
from essreport.reporting.numbers import fixed
from essreport.reporting.topics.sampling import MOST_LISTED, for_set, has_individuals, set_cells, sets_drawn
from essreport.reporting.view import View

_WORDS = {name: name.replace("_", " ") for name in FAULTS}


def _name(effect: str, names: Names) -> str:
    """Without the part of a pattern that stands for the draw."""
    label = names.column(effect)
    return (label.replace("{draw}", "").strip("_. ") or label) if "{draw}" in label else label


def effect_missed(f: Finding, x: Any, names: Names) -> str:
    counts = {words: getattr(x, name) for name, words in _WORDS.items() if getattr(x, name)}
    found, whose = listed(counts), ""
    if names.study.people != 1:
        found = listed(f"{words} for {n:,}" for words, n in counts.items())
        found += f" of {count(x.individuals, 'individual')}"
        whose = f"for {names.who(f)}, " if f.people else ""
    others = f" The proposal is also a poor fit to {count(x.others, 'other effect')}." * (x.others > 0)
    if x.shift is not None:
        shift = (
            f"{'at worst, ' * (x.off_centre > 1)}{whose}the weights move the mean "
            f"{'up' if x.shift > 0 else 'down'} by {fixed(abs(x.shift), 2)} standard deviations of the draws"
        )
        found += f". {opening(shift)}"
    return opening(
        f"{names.in_set(f)}the draws of the random effect “{_name(x.effect, names)}” are {found}.{others}"
    )


def _set(view: View) -> str:
    return next((f.set for f in view.findings if f.code == "effect-missed" and f.set), view.focus)


def _own(view: View) -> pd.DataFrame:
    return judged(rows_of_set(view.tables["effects"], _set(view)))


def _figure(page: Composer, view: View) -> Figure | None:
    by_effect = _own(view).groupby("effect", observed=True)
    if not view.has("effect-missed") or not has_individuals(view) or not len(by_effect):
        return None
    panels = [
        Panel(
            name.title(),
            [Series("", floats(values.median()), 0, floats(values.min()), floats(values.max()))],
            (0, ideal),
        )
        for name, ideal, values in (("shift", 0, by_effect["shift"]), ("spread", 1, by_effect["spread"]))
    ]
    return page.figure(
        f"Shift and spread of each random effect{for_set(view, _set(view))}: the median and the range over"
        " the individuals. A proposal that fits has a shift of 0 and a spread of 1.",
        "Dot plots of the shift and the spread, with a row for each random effect.",
        LazyPicture(
            "dots", labels=[_name(name, view.names) for name in by_effect.size().index], panels=panels
        ),
    )


def has_section(view: View) -> bool:
    return "effects" in view.tables and len(_own(view)) > 0


def section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    page.heading("How the proposal fits the random effects")
    rows, sets = judged(view.tables["effects"]), [name for name, _ in sets_drawn(view, _set(view))]
    groups = rows[rows["set"].isin(sets)].groupby(["set", "effect"], observed=True)
    each = groups[["shift", "spread"]].median().join(groups[FAULTS].sum()).reset_index()
    columns = [set_cells(view, each["set"]) if len(sets) > 1 else None, _effect_cells(view, each)]
    if has_individuals(view):
        counts = (Cells(opening(words), numbers.fixed_column(each[name])) for name, words in _WORDS.items())
        columns += under("Median", *_measures(each)) + under("Individuals", *counts)
    else:
        columns += _measures(each)
    table = page.table(
        f"Fit of the proposal to each random effect{for_set(view, _set(view)) * (len(sets) == 1)}.",
        columns,
        "Shift: the weighted less the plain mean of the draws. Spread: their weighted standard deviation."
        " Both are in plain standard deviations, and are noisy where the ESS is low.",
    )
    own, worst = _own(view).sort_values("effect"), None
    shifted = leading(own, MOST_LISTED // 2, np.where(own["off_centre"], -own["distance"], np.nan))
    if len(shifted) and has_individuals(view):
        columns = [view.people(shifted), _effect_cells(view, shifted), *_measures(shifted)]
        worst = page.table(f"The largest shifts{for_set(view, _set(view))}.", columns, view.alias_note)
    figure = _figure(page, view)
    page.say(
        "The weights move the draws to where the integrand lies, and "
        f"{citing('show', table, worst, figure)} how far.",
        *view.tell(found),
    )
    page.add(table, worst, figure)


def _effect_cells(view: View, rows: pd.DataFrame) -> Cells:
    return Cells("Random effect", [_name(name, view.names) for name in rows["effect"]], numeric=False)


def _measures(rows: pd.DataFrame) -> list[Cells]:
    return [
        Cells("Shift", numbers.fixed_column(rows["shift"], 2, sign=True)),
        Cells("Spread", numbers.fixed_column(rows["spread"], 2)),
    ]


def methods(views: Sequence[View]) -> Iterator[str]:
    yield (
        f"The proposal was called off centre in a random effect if the shift exceeded {OFF_CENTRE} either"
        f" way, too narrow if the spread exceeded {TOO_NARROW}, and too wide if it was below {TOO_WIDE}. The"
        " standard deviations behind these divide by the sum of the weights, and by the number of draws."
    )
